"""Non-degenerate critical points persist.

If an MLP with $C²$ activations has a non-degenerate critical point, so has every network whose
weights and biases are close enough. Such weights therefore have positive measure.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symmorse import (
    KK,
    MLP,
    Budget,
    Evidence,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    families,
    proved,
    refuted,
    undecided,
)
from symmorse.exact import vector
from theorems.mlp.surgery import around, classified, one_block

theorem = Theorem(
    "KK-3.19",
    "Non-degenerate critical points persist",
    paper=KK,
    label="Theorem 3.19",
    standing=Standing.HOLDS,
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)

REACHES = [Fraction(1, 16**k) for k in range(1, 6)]
"""The half-widths of the boxes that are tried about a point."""
STEPS_FOR_A_RADIUS = 400_000


@theorem.assume
def nondegenerate_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network has a non-degenerate critical point."""
    found = classified(network, budget)
    for point in found.points:
        if point.index is not None:
            return proved(f"one is near {point.x}", Evidence.ENCLOSURE, point.x)
    if found.complete or found.constant:
        return refuted("it has none")
    return undecided(found.verdict.reason)


@theorem.conclude
def persists(network: MLP, budget: Budget | None = None) -> Verdict:
    """All weights within some proved radius keep a non-degenerate critical point near that one."""
    start = nondegenerate_point(network, budget)
    if not start.is_proved:  # every neighbourhood holds the given weights
        return start
    for reach in REACHES:
        box = around(network, vector(start.witness), reach)
        if radius := persistence(network.on(box), budget):
            return proved(f"each weight and bias may move by {radius}", Evidence.ENCLOSURE, radius)
    return undecided("no radius was proved")


def persistence(network: MLP, budget: Budget | None = None) -> Fraction:
    """A radius of weights within which the network stays of class C2 on its box, or else 0."""
    found = classified(network, budget and budget.share(1 / 4))
    if found.morse_class != "C2":
        return Fraction(0)
    share = budget.share(1 / 2) if budget else Budget(steps=STEPS_FOR_A_RADIUS)
    return families.largest_stability(found, share).radius


@theorem.example
def a_maximum() -> Iterator[Step]:
    """The maximum of Example 3.14."""
    network = MLP(one_block([1, 2], [0, 0], [2, -1], "softplus"), (-1, 1))
    yield Step.given("The network $2 softplus(x) − softplus(2x)$, on $(−1, 1)$:", network)
    yield Step("It has a non-degenerate critical point.", nondegenerate_point(network))
    radius = persistence(network)
    yield Step(
        "So has every network whose weights and biases are each within $r$ of these.",
        radius > 0,
        {"r": radius},
    )


theorem.step(
    "Let $x₀$ be a non-degenerate critical point for the weights and biases $v₀$. The map "
    "$F(x, v) = ∇Φ_v(x)$ is $C¹$, it vanishes at $(x₀, v₀)$, and $∂F/∂x$ is invertible there.",
    "$Φ_v(x)$ is a composition of polynomials in $(x, v)$ and $C²$ activations, and $∂F/∂x$ is "
    "the Hessian.",
)
theorem.step(
    "For all $v$ near $v₀$ there is a critical point $x(v)$, which depends continuously on $v$, "
    "with $x(v₀) = x₀$.",
    "This is the implicit function theorem.",
)
theorem.step(
    "It is non-degenerate on a smaller open neighbourhood of $v₀$, and that has positive measure.",
    "The determinant of the Hessian at $x(v)$ is continuous in $v$, and is not zero at $v₀$.",
    OnExample(a_maximum),
)
