"""Deficient ranks form a null set.

For fixed widths, the weights for which some matrix lacks full rank have measure zero.

A case tests the heart of the proof: if $B$ is an $m×n$ matrix of full rank, then $A + tB$ is
deficient for at most $min(m, n)$ values of $t$.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Case, Matrix, Standing, Step, Symbolically, Theorem, decide
from symmorse.lazy import sympy

theorem = Theorem(
    "KK-3.6",
    "Deficient ranks form a null set",
    paper=KK,
    label="Lemma 3.6",
    standing=Standing.HOLDS,
)

LARGEST_TESTED = 32


@theorem.setting
def small(A: Matrix) -> bool:
    """The rank is at most 32, since a case takes twice that many ranks."""
    return min(A.shape) <= LARGEST_TESTED


@theorem.assume
def full_rank_direction(B: Matrix) -> bool:
    """$B$ has full rank."""
    return B.has_full_rank()


@theorem.conclude
def few_deficient(A: Matrix, B: Matrix) -> bool:
    """With $r = min(m, n)$, at most $r$ of the $A + tB$ for $t = −r, …, r$ are deficient."""
    r = min(A.shape)
    return sum(not (A + t * B).has_full_rank() for t in range(-r, r + 1)) <= r


def leading_minor() -> Iterator[Step]:
    """A minor along a line of matrices."""
    t, A = sympy.Symbol("t"), sympy.Matrix(2, 3, sympy.symbols("a11:14 a21:24"))
    line = A + t * sympy.eye(2, 3)
    yield Step.given("The line through $A$:", {"A + tB": line})
    monic = t**2 + A[:, :2].trace() * t + A[:, :2].det()
    yield Step(
        "The minor of the first two columns is monic of degree 2, so it has at most two roots.",
        decide.equal(line[:, :2].det(), monic),
        monic,
    )


theorem.step(
    "Let $B$ be the $m×n$ matrix with ones on its diagonal and zeros elsewhere. For every $A$, "
    "the matrix $A + tB$ is deficient for at most $r = min(m, n)$ values of $t$.",
    "Its leading $r×r$ minor is a monic polynomial of degree $r$ in $t$, and vanishes where the "
    "matrix is deficient.",
    Symbolically("2×3 matrices", leading_minor),
)
theorem.step(
    "The deficient $m×n$ matrices form a null set.",
    "The set is closed, and every line in the direction $B$ meets it finitely often, so Fubini's "
    "theorem applies.",
)
theorem.step(
    "The weights with a deficient matrix form a null set.",
    "They are a finite union, with one set for each matrix, of products of a null set with a "
    "Euclidean space.",
)


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    for layer in network.layers:
        identity = Matrix.identity(max(layer.W.shape))
        yield {"A": layer.W, "B": identity.select(range(layer.outputs), range(layer.inputs))}
