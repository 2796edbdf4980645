"""A C1 map misses a paraboloid by r²/2.

Let $Φ$ be continuously differentiable and of class C1, that is, without critical points. Let the
closed ball of radius $r$ about a point $y$ lie in its domain, and let $Ψ_y(x) = |x − y|²$. Then
$sup |Φ − Ψ_y| ≥ r²/2$.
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
    OnExample,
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
from symmorse.enclosure import Point, jacobian_at, values_at
from symmorse.exact import ball, fraction
from symmorse.lazy import sympy
from theorems.mlp.surgery import centre, is_of_class

CELLS = 64


def ball_inside(network: MLP, x: Vector, radius: Fraction) -> bool:
    """The closed ball about the point $x$, of positive radius, lies in the domain."""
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
    """Somewhere in the domain, $Φ$ differs from the paraboloid about $x$ by at least $r²/2$."""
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


theorem = Theorem(
    "KK-2.6",
    "A C1 map misses a paraboloid by r²/2",
    paper=KK,
    label="Theorem 2.6",
    standing=Standing.HOLDS,
)
theorem.setting(conditions.scalar_output)
theorem.setting(ball_inside)
theorem.assume(no_critical_point)
theorem.conclude(misses)
theorem.unpack(a_large_ball)


@theorem.example
def a_narrow_network() -> Iterator[Step]:
    """A non-augmented network."""
    network, radius = MLP.of([[[1, 1]], [[1]]]), Fraction(2)
    yield Step.given("The network $tanh(x₁ + x₂)$, with $y = 0$ and $r = 2$:", network)
    yield Step("It has no critical point.", no_critical_point(network))
    gap = misses(network, centre(network), radius)
    yield Step("At this point, $|Φ − Ψ_y| ≥ r²/2 = 2$.", gap, {"x": gap.witness})


theorem.step(
    "Suppose that $|Φ − Ψ_y| < r²/2$ throughout. Then $Φ(y) < r²/2 < Φ(x)$ for every $x$ on the "
    "sphere of radius $r$ about $y$.",
    "$Ψ_y$ is 0 at $y$, and $r²$ on that sphere.",
)
theorem.step(
    "Then $Φ$ has a critical point, against the hypothesis. So $|Φ − Ψ_y| ≥ r²/2$ somewhere.",
    "$Φ$ attains a minimum on the closed ball, and by step 1 not on the sphere. The gradient "
    "vanishes at an inner minimum.",
    OnExample(a_narrow_network),
)


corollary = Theorem(
    "KK-2.7",
    "A family of C1 maps is not universal",
    paper=KK,
    label="Corollary 2.7",
    standing=Standing.HOLDS,
    uses=("KK-2.6",),
    statement="If no network of a family on an open set $X$ has a critical point, the family is "
    "not a universal approximator of $Cᵏ(X, ℝ)$, for any $k ≥ 0$. The text after the corollary "
    "also applies it to families that are not of class C1; for case (d) of Theorem 3.25 that goes "
    "too far.",
)
corollary.setting(conditions.scalar_output)
corollary.setting(ball_inside)
corollary.assume(no_critical_point)
corollary.conclude(misses)
corollary.unpack(a_large_ball)

corollary.step(
    "Fix a closed ball in $X$, with centre $y$ and radius $r > 0$. No network of the family comes "
    "uniformly closer than $r²/2$ to $Ψ_y(x) = |x − y|²$.",
    "None has a critical point, and the bound does not depend on the network.",
    OnExample(a_narrow_network),
    uses=["KK-2.6"],
)
corollary.step(
    "So the family is not universal.",
    "$Ψ_y$ is a polynomial, so it lies in every $Cᵏ(X, ℝ)$, and it is not approximated to within "
    "any $ε < r²/2$.",
)


corollary.example(a_narrow_network)


@corollary.example
def case_d_is_not_limited() -> Iterator[Step]:
    """Case (d) of Theorem 3.25 approximates whatever augmented networks do."""
    u, u0 = sympy.symbols("u u0", real=True)
    delta = sympy.Symbol("delta", positive=True)
    inner = Layer([[1], [1 / delta]], [0, -u0 / delta], ["identity", "tanh"])
    g = MLP([inner, Layer([[1, -delta]])]).formula([u])[0]
    yield Step.given(
        "Follow an augmented network, which takes the value $u₀$, by this 1-2-1 block. Its output "
        "$u$ becomes a bottleneck.",
        {"g(u)": g},
    )
    yield Step(
        "$g′(u₀) = 0$, so $Z$ has a zero, and the whole is in case (d).",
        decide.equal(g.diff(u).subs(u, u0), 0),
    )
    yield Step(
        "$u − g(u)$ is $δ$ times a $tanh$, so the output moves by less than $δ$.",
        decide.equal(u - g, delta * sympy.tanh((u - u0) / delta)),
    )
