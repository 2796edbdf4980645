"""AB = C has a solution of full rank.

Let $A$ be a non-zero row of length $n$, and $C$ a non-zero row of length $m ≥ n$. Then some $n×m$
matrix $B$ of rank $n$ has $AB = C$.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Case, Matrix, OnExample, Standing, Step, Theorem, Verdict, refuted

theorem = Theorem(
    "KK-C.3",
    "AB = C has a solution of full rank",
    paper=KK,
    label="Lemma C.3",
    standing=Standing.HOLDS,
)


def completed(row: Matrix) -> Matrix:
    """An invertible matrix whose first row is this one."""
    size, (pivot,) = row.shape[1], row.pivots()
    return row.above(Matrix.identity(size).select(k for k in range(size) if k != pivot))


def solution(A: Matrix, C: Matrix) -> Matrix:
    """Complete both rows to bases, and send the first basis onto the start of the second."""
    return completed(A).inverse() @ completed(C).select(range(A.shape[1]))


@theorem.assume
def nonzero_rows(A: Matrix, C: Matrix) -> bool:
    """Neither $A$ nor $C$ is zero."""
    return not (A.is_zero or C.is_zero)


@theorem.assume
def no_longer(A: Matrix, C: Matrix) -> bool:
    """$A$ is no longer than $C$."""
    return A.shape[1] <= C.shape[1]


@theorem.conclude
def solvable(A: Matrix, C: Matrix) -> Verdict | bool:
    """Some $B$ of rank $n$ has $AB = C$."""
    if not no_longer(A, C):
        return refuted("B has fewer than n columns")
    if A.is_zero or C.is_zero:  # n independent rows combine to zero only trivially
        return A.is_zero and C.is_zero
    B = solution(A, C)
    return B.rank() == A.shape[1] and A @ B == C


@theorem.example
def with_a_zero_entry() -> Iterator[Step]:
    """Rows of lengths 2 and 3."""
    A, C = Matrix([[0, 2]]), Matrix([[1, 0, -3]])
    yield Step.given("The rows:", {"A": A, "C": C})
    yield Step("$B$ has rank 2, and $AB = C$.", solvable(A, C), {"B": solution(A, C)})


theorem.step(
    "There are an invertible $n×n$ matrix $P$ with first row $A$, and an $n×m$ matrix $Q$ of rank "
    "$n$ with first row $C$.",
    "A non-zero row is the start of a basis. For $Q$, take the first $n ≤ m$ rows of one.",
)
theorem.step(
    "$B = P⁻¹Q$ has rank $n$, and $AB = C$.",
    "An invertible factor keeps the rank, and $AB$ is the first row of $PB = Q$.",
    OnExample(with_a_zero_entry),
)


@theorem.unpack
def last_two_layers(network: MLP) -> Iterator[Case]:
    *_, inner, outer = network.weights
    yield {"A": outer.select([0]), "C": outer.select([0]) @ inner}
