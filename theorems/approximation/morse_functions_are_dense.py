"""Morse functions are dense on bounded domains.

Let $X ⊂ ℝⁿ$ be open and bounded, and let $k ≥ n + 1$. Among the $Cᵏ$ functions on $X$ whose
derivatives up to order $k$ extend continuously to its closure, the Morse functions are dense in
the $Cᵏ$ norm.

The usual proof tilts the function: by Sard's theorem, $Φ(x) + v·x$ is Morse for almost all $v$. A
case tries a few small tilts of a network.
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
from theorems.mlp.surgery import is_of_class, mlp_example, with_shortcut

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


@theorem.assume
def smooth_enough(network: MLP) -> Verdict:
    """Each activation is $C^{n+1}$, where $n$ is the number of inputs."""
    return conditions.each_activation(network, lambda sigma: sigma.is_smooth(network.inputs + 1))


@theorem.conclude
def a_tilt_is_morse(
    network: MLP, size: Fraction = Fraction(1, 1000), budget: Budget | None = None
) -> Verdict:
    """$Φ(x) + v·x$ is Morse for some $v$ whose entries are below the size."""
    for attempt in range(TILTS):
        v = [size / (2 + attempt + 3 * k) for k in range(network.inputs)]
        tilted = network.with_layers(with_shortcut(network.layers, Matrix([v])))
        verdict = is_of_class(tilted, "C1", "C2", budget=budget and budget.share(1 / TILTS))
        if verdict.is_proved:
            return verdict.at(f"v = ({', '.join(map(str, v))})")
    return undecided(f"none of {TILTS} tilts was proved Morse")


@theorem.example
def tilting_an_inflection() -> Iterator[Step]:
    """Tilting an inflection."""
    network = mlp_example("KK-3.22").on((-1, 1))
    yield Step.given("The network $tanh 2x − 2 tanh x$, on $(−1, 1)$:", network)
    yield Step("It has a degenerate critical point.", is_of_class(network, "C3"))
    yield Step("Adding $vx$ with some $|v| < 1/1000$ makes it Morse.", a_tilt_is_morse(network))
