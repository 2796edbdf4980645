"""A map without critical points has no bounded level set.

Let Φ be of class C1 on all of Rⁿ, with n ≥ 2. Then every non-empty level set is unbounded, since a
compact one would enclose an extremum. A case asks whether the level set through x leaves a cube.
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
        "The closing claim fails with one input, where tanh has one-point level sets and no "
        "critical point, and on a bounded domain.",
        "Keep the n ≥ 2 and the domain Rⁿ with which the remark opens.",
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
    """The level set through x has a point outside the open cube of this radius about x."""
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
    """tanh(x₁ + 2x₂) − tanh x₂."""
    network = MLP.of([[[1, 2], [0, 1]], [[1, -1]]])
    verdict = leaves_the_cube(network, centre(network), 1000)
    yield Step("the level set through the origin leaves the cube of radius 1000", verdict)


@theorem.unpack
def through_a_point(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    yield {"x": x or centre(network)}
