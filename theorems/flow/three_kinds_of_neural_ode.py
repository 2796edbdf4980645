"""Three kinds partition the neural ODEs.

A scalar neural ODE with $n$ inputs and $m$ states is non-augmented if $n ≥ m$, $rank W = m$ and
$W̃ ≠ 0$. It is augmented if $n < m$, $rank W = n$ and $W̃ ≠ 0$. It is degenerate if
$rank W < min(m, n)$ or $W̃ = 0$. Each is of exactly one of these kinds.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from symmorse import (
    KK,
    Architecture,
    Matrix,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    architecture,
    conditions,
    decide,
)
from symmorse.lazy import sympy
from theorems.flow import shared


def _of_rank(rows: int, columns: int, rank: int) -> Matrix:
    return Matrix([[int(i == j < rank) for j in range(columns)] for i in range(rows)])


theorem = Theorem(
    "KK-4.5",
    "Three kinds partition the neural ODEs",
    paper=KK,
    label="Proposition 4.5",
    standing=Standing.HOLDS,
    about=NeuralODE,
)
theorem.setting(conditions.scalar_output)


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


def all_small_shapes() -> Iterator[Step]:
    """The kind depends only on the sizes and the ranks."""
    networks = [
        NeuralODE(_of_rank(m, n, first), ["0"] * m, _of_rank(1, m, last))
        for n, m in product((1, 2, 3), repeat=2)
        for first, last in product(range(min(m, n) + 1), (0, 1))
    ]
    yield Step.given("Take every $n, m ≤ 3$, with every rank of $W$ and of $W̃$.")
    text = f"Each of these {len(networks)} cases fits exactly one definition."
    yield Step(text, all(map(has_one_kind, networks)))


theorem.step(
    "A neural ODE is degenerate, or else $rank W = min(m, n)$ and $W̃ ≠ 0$, and never both.",
    "The rank of $W$ is at most $min(m, n)$.",
)
theorem.step(
    "In the second case it is non-augmented or augmented, and not both.",
    "Either $n ≥ m$, and that minimum is $m$, or $n < m$, and it is $n$.",
    OnExample(all_small_shapes),
)


degenerate_is_rare = Theorem(
    "KK-4.8",
    "Degenerate weights form a null set",
    paper=KK,
    label="Lemma 4.8",
    standing=Standing.HOLDS,
    uses=("KK-3.6",),
    about=NeuralODE,
    statement="Among all weights $(W, W̃, b, b̃)$, those of the degenerate neural ODEs form a set "
    "of measure zero.",
)
degenerate_is_rare.setting(conditions.scalar_output)


@degenerate_is_rare.conclude
def few_are_degenerate(network: NeuralODE) -> bool:
    """With $r = min(m, n)$, the weights $(W + sI, W̃ + sI)$ are degenerate for at most $r + 1$
    integers $|s| ≤ r + 1$. A closed set that meets each such line finitely often is null."""
    (W, readout), r = network.weights, min(network.widths[:2])
    line = (
        network.replace(
            W=W + s * _of_rank(*W.shape, r), W_out=readout + s * _of_rank(*readout.shape, 1)
        )
        for s in range(-r - 1, r + 2)
    )
    return sum(architecture(other) == Architecture.DEGENERATE for other in line) <= r + 1


degenerate_is_rare.step(
    "The matrices $W$ that lack full rank form a null set, and so does the single row $W̃ = 0$.",
    "Deficient matrices of any one size form a null set.",
    uses=["KK-3.6"],
)
degenerate_is_rare.step(
    "So the degenerate weights form a null set.",
    "They are the union of two sets, each the product of one of these with the space of the other "
    "weights. Such a product is null by Fubini's theorem.",
)


@degenerate_is_rare.example
def zeros_of_one_polynomial() -> Iterator[Step]:
    """With two inputs and two states."""
    network = shared.with_tildes(shared.stored("KK-4.19"))
    W, readout = (M.to_sympy() for M in network.weights)
    p, where = W.det() * readout.dot(readout), shared.where_degenerate(network)
    yield Step.given("The field and the biases play no part.", {"W": W, "W̃": readout})
    yield Step(
        "The weights are degenerate exactly where $p = det W · |W̃|²$ is zero.",
        shared.equivalent(where, sympy.Eq(p, 0)),
        {"p": p},
    )
    at_identity = p.subs(zip([*W, *readout], (1, 0, 0, 1, 1, 0), strict=True))
    yield Step(
        "It is 1 at $W = I$ and $W̃ = (1, 0)$, and only the zero polynomial vanishes on more than a "
        "null set.",
        decide.equal(at_identity, 1),
    )
