"""Every scalar neural ODE is of exactly one of three kinds.

With n inputs and m states, it is non-augmented if n ≥ m and augmented if n < m, provided that W
and W̃ have full rank. It is degenerate if one of them does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from symmorse import (
    KK,
    Architecture,
    Matrix,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    architecture,
    conditions,
    decide,
)
from symmorse.lazy import sympy

theorem = Theorem(
    "KK-4.5",
    "Three kinds partition the neural ODEs",
    paper=KK,
    label="Proposition 4.5",
    standing=Standing.HOLDS,
    about=NeuralODE,
)

degenerate_is_rare = Theorem(
    "KK-4.8",
    "Degenerate weights form a null set",
    paper=KK,
    label="Lemma 4.8",
    standing=Standing.HOLDS,
    uses=("KK-3.6",),
    about=NeuralODE,
    statement="The weights of the degenerate neural ODEs form a set of measure zero. By Fubini's "
    "theorem it is enough that each line in one direction meets that set finitely often, and this "
    "is what a case tests.",
)

for statement in (theorem, degenerate_is_rare):
    statement.setting(conditions.scalar_output)


@theorem.conclude
def has_one_kind(network: NeuralODE) -> bool:
    """Exactly one of the three definitions fits, and it is the kind that is reported."""
    (n, m, _), ranks = network.widths, tuple(W.rank() for W in network.weights)
    fits = {
        Architecture.NON_AUGMENTED: n >= m and ranks == (m, 1),
        Architecture.AUGMENTED: n < m and ranks == (n, 1),
        Architecture.DEGENERATE: ranks[0] < min(m, n) or ranks[1] == 0,
    }
    return [kind for kind, fit in fits.items() if fit] == [architecture(network)]


@theorem.example
def all_small_shapes() -> Iterator[Step]:
    """Every pair of ranks, for up to three inputs and states."""
    for n, m in product((1, 2, 3), repeat=2):
        ranks = product(range(min(m, n) + 1), (0, 1))
        family = (NeuralODE(_of_rank(m, n, r), ["0"] * m, _of_rank(1, m, s)) for r, s in ranks)
        yield Step(f"n = {n}, m = {m}: each has one kind", all(map(has_one_kind, family)))


def _of_rank(rows: int, columns: int, rank: int) -> Matrix:
    return Matrix([[int(i == j < rank) for j in range(columns)] for i in range(rows)])


@degenerate_is_rare.conclude
def few_are_degenerate(network: NeuralODE) -> bool:
    """With r = min(m, n), at most r + 1 of the weights (W + sI, W̃ + sI), |s| ≤ r + 1, are."""
    (W, readout), r = network.weights, min(network.widths[:2])
    line = (
        network.replace(
            W=W + s * _of_rank(*W.shape, r), W_out=readout + s * _of_rank(*readout.shape, 1)
        )
        for s in range(-r - 1, r + 2)
    )
    return sum(architecture(other) == Architecture.DEGENERATE for other in line) <= r + 1


@degenerate_is_rare.derive
def by_one_polynomial() -> Iterator[Step]:
    """For two inputs and states, the degenerate weights are the zeros of det W · |W̃|²."""
    s, W = sympy.Symbol("s"), sympy.Matrix(2, 2, sympy.symbols("w1:5"))
    readout = sympy.Matrix([sympy.symbols("v1:3")]) + s * sympy.eye(1, 2)
    along = sympy.Poly((W + s * sympy.eye(2)).det() * readout.dot(readout), s)
    yield Step("along each line it is monic in s", decide.equal(along.LC(), 1), along.as_expr())
    yield Step("so it has at most four zeros there", along.degree() == 4)
