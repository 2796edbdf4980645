"""Deleting dependent columns ends in a matrix of full rank.

While a non-zero matrix lacks full rank, one of its columns can be deleted without changing the
rank. Doing so repeatedly ends in a matrix of full rank. The same holds for rows.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Case, Matrix, Standing, Step, Theorem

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
    """What is left of its columns, and of its rows, is not empty and has full rank, that of A."""
    return all(0 < min(B.shape) == B.rank() == A.rank() for B in (pruned(A), pruned(A.T)))


@theorem.example
def one_column_goes() -> Iterator[Step]:
    """The third column is twice the first plus the second."""
    A = Matrix([[1, 0, 2], [0, 2, 2], [1, -1, 1]])
    yield Step("the rank is 2", A.rank() == 2, A.to_sympy())
    yield Step("two independent columns are left", ends_in_full_rank(A), pruned(A).to_sympy())


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    return ({"A": layer.W} for layer in network.layers)
