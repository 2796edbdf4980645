"""Monotone products of full-rank matrices have full rank.

Let $A₁A₂⋯A_J$ be a product of matrices of full rank whose dimensions never increase, or never
decrease, from left to right. Then the product has full rank.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import matmul

from symmorse import KK, MLP, ByProve, Case, InCoq, Matrix, Standing, Step, Theorem

theorem = Theorem(
    "KK-C.1",
    "Monotone products of full-rank matrices have full rank",
    paper=KK,
    label="Lemma C.1",
    standing=Standing.HOLDS,
)


@theorem.assume
def monotone(factors: list[Matrix]) -> bool:
    """The dimensions never increase, or never decrease."""
    sizes = [factors[0].shape[0], *(A.shape[1] for A in factors)]
    return sizes in (sorted(sizes), sorted(sizes, reverse=True))


@theorem.assume
def full_rank(factors: list[Matrix]) -> bool:
    """Every factor has full rank."""
    return all(A.has_full_rank() for A in factors)


@theorem.conclude
def product_has_full_rank(factors: list[Matrix]) -> bool:
    """The product has full rank."""
    return reduce(matmul, factors).has_full_rank()


theorem.step(
    "If no factor has more rows than columns, the rank of the product is its number of rows.",
    "Such a matrix has full rank exactly when it is onto, and a composition of maps that are onto "
    "is onto.",
    InCoq("wide_product"),
    ByProve("4-3-2-1"),
)
theorem.step(
    "If no factor has fewer rows than columns, the rank of the product is its number of columns.",
    "Such a matrix has full rank exactly when it is injective, and a composition of injective "
    "maps is injective.",
    InCoq("tall_product"),
)
theorem.step(
    "So the product has full rank.",
    "Monotone dimensions put it in one of these two cases.",
    InCoq("monotone_products_have_full_rank"),
)


@theorem.example
def two_products() -> Iterator[Step]:
    """The order of the dimensions matters."""
    row, wide, column = Matrix([[1, -2]]), Matrix([[1, 2, 3], [0, 1, -1]]), Matrix([[2], [1]])
    yield Step.given("Three matrices of full rank:", {"A": row, "B": wide, "C": column})
    yield Step(
        "The dimensions of $AB$ run 1, 2, 3, and it has full rank.",
        product_has_full_rank([row, wide]),
        {"AB": row @ wide},
    )
    yield Step("Those of $AC$ run 1, 2, 1, and it is zero.", (row @ column).is_zero)


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    yield {"factors": list(reversed(network.weights))}
