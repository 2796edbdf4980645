"""A map without critical points misses a paraboloid by r²/2.

Let Φ be of class C1, and let the closed ball of radius r about a point c lie in its domain. Then
Φ differs from |x − c|² by at least r²/2 somewhere. Otherwise Φ would be smaller at c than on the
whole sphere, and so have a minimum inside.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from flint import arb

from symmorse import (
    KK,
    MLP,
    Budget,
    Case,
    Evidence,
    InputError,
    Layer,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import jacobian_at, values_at
from symmorse.enclosure.point import Point
from symmorse.exact import ball, fraction
from symmorse.lazy import sympy
from theorems.mlp.surgery import centre, is_of_class

theorem = Theorem(
    "KK-2.6",
    "A C1 map misses a paraboloid by r²/2",
    paper=KK,
    label="Theorem 2.6",
    standing=Standing.HOLDS,
)
corollary = Theorem(
    "KK-2.7",
    "A family of C1 maps is not universal",
    paper=KK,
    label="Corollary 2.7",
    standing=Standing.HOLDS,
    uses=("KK-2.6",),
    statement="If every network of a family is of class C1, all of them miss one paraboloid by the "
    "same amount, so the family is no universal approximator. The text after the corollary also "
    "applies it to families that are not C1; for case (d) of Theorem 3.25 that goes too far.",
)

CELLS = 64


def ball_inside(network: MLP, x: Vector, radius: Fraction) -> bool:
    """The closed ball about x, of positive radius, lies in the domain."""
    corners = [t - radius for t in x], [t + radius for t in x]
    return radius > 0 and all(not network.domain or corner in network.domain for corner in corners)


def no_critical_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is of class C1."""
    return is_of_class(network, "C1", budget=budget)


def approximation_bound(network: MLP, x: Vector, radius: Fraction) -> Fraction:
    """A proved lower bound on the distance from Φ to the paraboloid about x."""
    verdict = no_critical_point(network) & ball_inside(network, x, radius)
    if not verdict.is_proved:
        raise InputError(f"KK-2.6 needs class C1 and the ball inside the domain ({verdict})")
    return radius**2 / 2


def _gap(network: MLP, x: Vector, place: Point) -> arb:
    offsets = [ball(p) - ball(t) for p, t in zip(place, x, strict=True)]
    return abs(values_at(network, place)[0] - sum(offset * offset for offset in offsets))


def _places(network: MLP, x: Vector, radius: Fraction) -> Iterator[Vector]:
    """The centre, the ends of the axes, and the way downhill."""
    yield x
    for axis in range(min(len(x), 8)):
        yield from ((*x[:axis], x[axis] + side, *x[axis + 1 :]) for side in (-radius, radius))
    gradient = jacobian_at(network, x).entries()
    length = sum((g * g for g in gradient), arb(0)).sqrt()
    if length > 0:
        steps = [fraction(g.mid()) / fraction(length.upper()) for g in gradient]
        yield tuple(t - radius * step for t, step in zip(x, steps, strict=True))


def misses(network: MLP, x: Vector, radius: Fraction) -> Verdict:
    """Somewhere in the domain, Φ differs from the paraboloid about x by at least r²/2."""
    bound = radius**2 / 2
    for place in _places(network, x, radius):
        if (not network.domain or place in network.domain) and _gap(network, x, place) >= ball(
            bound
        ):
            return proved(f"the gap is at least {bound}", Evidence.ENCLOSURE, place)
    if network.inputs == 1 and network.domain:
        ((low, high),) = network.domain.sides
        ends = [ball(low + (high - low) * k / CELLS) for k in range(CELLS + 1)]
        if all(_gap(network, x, [a.union(b)]) < ball(bound) for a, b in pairwise(ends)):
            return refuted(f"the gap stays below {bound}", Evidence.ENCLOSURE)
    return undecided("no point with so large a gap was found")


def a_large_ball(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    x = x or centre(network)
    sides = zip(x, network.domain.sides, strict=True) if network.domain else ()
    room = [min(t - low, high - t) * Fraction(99, 100) for t, (low, high) in sides]
    yield {"x": x, "radius": min(room, default=Fraction(1))}


for statement in (theorem, corollary):
    statement.setting(conditions.scalar_output)
    statement.setting(ball_inside)
    statement.assume(no_critical_point)
    statement.conclude(misses)
    statement.unpack(a_large_ball)


@theorem.example
def a_narrow_network() -> Iterator[Step]:
    """tanh(x₁ + x₂), on the ball of radius 2 about the origin."""
    network, radius = MLP.of([[[1, 1]], [[1]]]), Fraction(2)
    bound = approximation_bound(network, centre(network), radius)
    yield Step(
        "it misses by the bound", misses(network, centre(network), radius), f"r²/2 = {bound}"
    )


@corollary.example
def case_d_is_not_limited() -> Iterator[Step]:
    """Follow any augmented network by y ↦ y − δ tanh((y − y₀)/δ), where y₀ is one of its values."""
    y, y0, delta = (
        sympy.Symbol("y", real=True),
        sympy.Symbol("y0"),
        sympy.Symbol("delta", positive=True),
    )
    inner = Layer([[1], [1 / delta]], [0, -y0 / delta], ["identity", "tanh"])
    value = MLP([inner, Layer([[1, -delta]])]).formula([y])[0]
    yield Step(
        "the slope vanishes at y₀, so Z has a zero", decide.equal(value.diff(y).subs(y, y0), 0)
    )
    moved = decide.equal((y - value) / delta, sympy.tanh((y - y0) / delta))
    yield Step("the output moves by δ times a tanh, so by less than δ", moved, value)
