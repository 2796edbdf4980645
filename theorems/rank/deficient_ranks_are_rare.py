"""Almost all weights give matrices of full rank.

The m×n matrices that lack full rank form a set of measure zero. By Fubini's theorem it is enough
that every line in one direction meets that set only finitely often, and this is what a case
tests: if B has full rank, A + tB is deficient for at most min(m, n) values of t.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Case, Matrix, Standing, Step, Theorem, decide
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
    """B has full rank."""
    return B.has_full_rank()


@theorem.conclude
def few_deficient(A: Matrix, B: Matrix) -> bool:
    """With r = min(m, n), at most r of the matrices A + tB for t = −r, …, r are deficient."""
    r = min(A.shape)
    return sum(not (A + t * B).has_full_rank() for t in range(-r, r + 1)) <= r


@theorem.derive
def by_a_minor() -> Iterator[Step]:
    """A deficient matrix is a root of each maximal minor, which is a non-zero polynomial in t."""
    t, A = sympy.Symbol("t"), sympy.Matrix(2, 3, sympy.symbols("a1:7"))
    minor = sympy.Poly((A + t * sympy.eye(2, 3))[:, :2].det(), t)
    yield Step("the leading minor of A + tI is monic", decide.equal(minor.LC(), 1), minor.as_expr())
    yield Step("it has degree 2, so at most two roots", minor.degree() == 2)


@theorem.unpack
def weight_matrices(network: MLP) -> Iterator[Case]:
    for layer in network.layers:
        identity = Matrix.identity(max(layer.W.shape))
        yield {"A": layer.W, "B": identity.select(range(layer.outputs), range(layer.inputs))}
