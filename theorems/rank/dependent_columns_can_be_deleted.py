"""Deleting dependent columns ends in full rank.

While a non-zero matrix lacks full rank, one of its columns can be deleted without changing the
rank. Doing so repeatedly ends in a matrix of full rank. The same holds for rows.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Case, Matrix, OnExample, Standing, Step, Theorem

theorem = Theorem(
    "KK-C.2",
    "Deleting dependent columns ends in full rank",
    paper=KK,
    label="Lemma C.2",
    standing=Standing.HOLDS,
)


def pruned(A: Matrix) -> Matrix:
    """A without the dependent columns that stand between it and full rank."""
    return A if A.has_full_rank() else A.select(columns=A.pivots())


@theorem.assume
def nonzero(A: Matrix) -> bool:
    """The matrix is not zero."""
    return not A.is_zero


@theorem.conclude
def ends_in_full_rank(A: Matrix) -> bool:
    """What is left of its columns, and of its rows, has full rank, the same as before."""
    return all(0 < min(B.shape) == B.rank() == A.rank() for B in (pruned(A), pruned(A.T)))


@theorem.example
def one_column_goes() -> Iterator[Step]:
    """The matrix $W₂$ of Example 3.12."""
    A = Matrix([[1, 0, 2], [0, 2, 2], [1, -1, 1]])
    yield Step.given("The third column is twice the first plus the second.", {"A₀": A})
    yield Step("Its rank is 2, which is not full.", A.rank() == 2)
    yield Step("Without that column the rank is full.", ends_in_full_rank(A), {"A₁": pruned(A)})


theorem.step(
    "A matrix of rank $p > 0$ that lacks full rank has a column that can go without changing the "
    "rank.",
    "It has more than $p$ columns, so one of them is a combination of the others.",
)
theorem.step(
    "The deleting ends, in a matrix of full rank.",
    "Each round takes a column and keeps the rank $p$, and a matrix of rank $p$ with $p$ columns "
    "has full rank. For rows, transpose.",
    OnExample(one_column_goes),
)


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    return ({"A": layer.W} for layer in network.layers)
