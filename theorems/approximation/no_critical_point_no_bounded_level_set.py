"""No critical point, no bounded level set.

Let $Φ$ be a $C¹$ function without critical points on all of $ℝⁿ$, with $n ≥ 2$, such as a
non-augmented MLP of full rank. Then every non-empty level set of $Φ$ is unbounded.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from symmorse import (
    KK,
    MLP,
    Case,
    Erratum,
    Evidence,
    OnExample,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import values_at
from theorems.approximation.no_critical_point_no_paraboloid import no_critical_point
from theorems.mlp.surgery import centre

theorem = Theorem(
    "KK-2.8",
    "No critical point, no bounded level set",
    paper=KK,
    label="Remark 2.8",
    standing=Standing.READING,
    uses=("KK-3.16",),
    erratum=Erratum(
        "The closing claim names no dimension or domain. It fails with one input, where $tanh$ "
        "has one-point level sets and no critical point, and on a bounded domain.",
        "Keep the $n ≥ 2$ and the domain $ℝⁿ$ with which the remark opens.",
    ),
)
theorem.setting(conditions.scalar_output)


@theorem.assume
def two_inputs(network: MLP) -> bool:
    """There are at least two inputs."""
    return network.inputs >= 2


theorem.assume(conditions.whole_space)
theorem.assume(no_critical_point)


@theorem.conclude
def leaves_the_cube(network: MLP, x: Vector, radius: int = 10) -> Verdict:
    """The level set through $x$ has a point outside the open cube of this radius about $x$."""
    if network.domain:
        sides = zip(x, network.domain.sides, strict=True)
        if all(t - radius <= low and high <= t + radius for t, (low, high) in sides):
            return refuted("the whole domain lies in the cube")
        return undecided("only the whole space is searched")
    if network.inputs == 1:
        if no_critical_point(network).is_proved:
            return refuted(
                "Φ is strictly monotone, so the level set is x alone", Evidence.ENCLOSURE
            )
        return undecided("the outside of an interval is not connected")
    level, shifts = values_at(network, x, 512)[0], product(range(min(len(x), 8)), (-radius, radius))
    places = [(*x[:axis], x[axis] + side, *x[axis + 1 :]) for axis, side in shifts]
    values = [values_at(network, place, 512)[0] for place in places]
    if any(value < level for value in values) and any(value > level for value in values):
        return proved("the connected surface of the cube has both signs", Evidence.ENCLOSURE)
    return undecided("the surface of the cube showed only one sign")


@theorem.example
def in_the_plane() -> Iterator[Step]:
    """A non-augmented network in the plane."""
    network = MLP.of([[[1, 2], [0, 1]], [[1, -1]]])
    yield Step.given("The network $tanh(x₁ + 2x₂) − tanh x₂$:", network)
    yield Step("It has no critical point.", no_critical_point(network))
    yield Step(
        "On the boundary of the square $[−1000, 1000]²$ it takes values on both sides of $Φ(0)$, "
        "so the level set through 0 reaches that boundary.",
        leaves_the_cube(network, centre(network), 1000),
    )


theorem.step(
    "Suppose that the level set $Φ = c$ is not empty and lies in a closed ball $K$. Then $Φ − c$ "
    "has one sign outside $K$, say the positive one.",
    "It is continuous and has no zero there, and the outside of a ball is connected since "
    "$n ≥ 2$. For the other sign, take $−Φ$.",
)
theorem.step(
    "Then $Φ$ has a critical point, against the hypothesis.",
    "On a larger closed ball, $Φ$ exceeds $c$ on the boundary and equals $c$ somewhere inside. So "
    "it attains its minimum inside.",
)
theorem.step(
    "This applies to non-augmented MLPs of full rank whose activations have $σ′ ≠ 0$.",
    "They have no critical point.",
    OnExample(in_the_plane),
    uses=["KK-3.16"],
)


@theorem.unpack
def through_a_point(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    yield {"x": x or centre(network)}
