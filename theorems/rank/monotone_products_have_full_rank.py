"""A product of full-rank matrices has full rank if their dimensions run one way.

Let A₁A₂⋯Aₖ be a product of matrices of full rank whose dimensions never increase, or never
decrease, from left to right. Then the product has full rank.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import matmul

from symmorse import KK, MLP, Case, Matrix, Standing, Step, Theorem, decide
from symmorse.lazy import sympy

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


@theorem.derive
def by_right_inverses() -> Iterator[Step]:
    """Wide factors have right inverses, and these compose."""
    A, B = sympy.Matrix([sympy.symbols("a1:3")]), sympy.Matrix(2, 3, sympy.symbols("b1:7"))
    right_of_A, right_of_B = (M.T * (M * M.T).adjugate() / (M * M.T).det() for M in (A, B))
    yield Step("Aᵀ(AAᵀ)⁻¹ is a right inverse of A", decide.equal(A * right_of_A, 1), right_of_A)
    yield Step("likewise for B", decide.equal(B * right_of_B, sympy.eye(2)))
    yield Step("so AB is onto", decide.equal(A * B * right_of_B * right_of_A, 1), A * B)


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    yield {"factors": list(reversed(network.weights))}
