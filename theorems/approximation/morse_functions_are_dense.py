"""On a bounded domain, Morse functions are dense among the smooth functions.

The usual proof tilts the function: Φ(x) + v·x is Morse for almost all v. A case tries a few small
tilts of a network.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symmorse import (
    KK,
    MLP,
    Budget,
    Matrix,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    undecided,
)
from theorems.mlp.surgery import is_of_class, one_block, with_shortcut

theorem = Theorem(
    "KK-2.2",
    "Morse functions are dense on bounded domains",
    paper=KK,
    label="Theorem 2.2",
    standing=Standing.CITED,
    irrefutable="a case tries a few tilts, and that none of them works refutes nothing",
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)

TILTS = 3


@theorem.setting
def bounded_domain(network: MLP) -> bool:
    """The domain is a box."""
    return network.domain is not None


@theorem.conclude
def a_tilt_is_morse(
    network: MLP, size: Fraction = Fraction(1, 1000), budget: Budget | None = None
) -> Verdict:
    """Φ(x) + v·x is Morse for some v whose entries are below the size."""
    for attempt in range(TILTS):
        v = [size / (2 + attempt + 3 * k) for k in range(network.inputs)]
        tilted = network.with_layers(with_shortcut(network.layers, Matrix([v])))
        verdict = is_of_class(tilted, "C1", "C2", budget=budget and budget.share(1 / TILTS))
        if verdict.is_proved:
            return verdict.at(f"v = ({', '.join(map(str, v))})")
    return undecided(f"none of {TILTS} tilts was proved Morse")


@theorem.example
def tilting_an_inflection() -> Iterator[Step]:
    """tanh 2x − 2 tanh x on (−1, 1)."""
    network = MLP(one_block([1, 2], [0, 0], [-2, 1], "tanh"), (-1, 1))
    yield Step("it is of class C3", is_of_class(network, "C3"))
    yield Step("a tilt below 1/1000 makes it Morse", a_tilt_is_morse(network))
