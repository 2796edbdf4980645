"""A non-degenerate critical point survives small changes of the weights.

If a C² network has a non-degenerate critical point, so has every network whose weights are close
enough. Such weights therefore have positive measure.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

from flint import arb, arb_mat

from symmorse import (
    KK,
    MLP,
    Box,
    Budget,
    Evidence,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import jet_at
from symmorse.exact import ball
from symmorse.runtime import working_precision
from theorems.mlp.surgery import classified, is_of_class, one_block

theorem = Theorem(
    "KK-3.19",
    "Non-degenerate critical points persist",
    paper=KK,
    label="Theorem 3.19",
    standing=Standing.HOLDS,
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)

PRECISION = 128


class Persistence(NamedTuple):
    """If no weight or bias moves by more than the radius, the box keeps exactly one critical
    point, and it is non-degenerate."""

    radius: Fraction
    box: Box


def persistence(network: MLP, x: Sequence[float | Fraction]) -> Persistence | None:
    """A proved radius of weights, given a close approximation x of a critical point."""
    point = [Fraction(t) for t in x]
    for reach in (Fraction(1, 4**k) for k in range(1, 20)):
        box = Box((t - reach, t + reach) for t in point)
        is_inside = not network.domain or (
            box.lower in network.domain and box.upper in network.domain
        )
        if is_inside and _krawczyk(network, point, 2 * reach, Fraction(0)):
            for radius in (reach / 4**k for k in range(20)):
                if _krawczyk(network, point, reach, radius):
                    return Persistence(radius, box)
    return None


def _krawczyk(network: MLP, x: Sequence[Fraction], reach: Fraction, radius: Fraction) -> bool:
    """Whether x − Y∇Φ(x) maps the box into its interior, for all weights within the radius.

    That makes it a contraction, and every Hessian on the box invertible.
    """
    with working_precision(PRECISION):
        n, offsets = len(x), [arb(0, 1) * ball(reach)] * len(x)
        around = [ball(t) + offset for t, offset in zip(x, offsets, strict=True)]
        at_centre = jet_at(network, x, PRECISION, spread=radius)
        hessian = jet_at(network, around, PRECISION, spread=radius).hessian
        Y = at_centre.hessian.mid().solve(arb_mat(n, n) + 1, nonstop=True).mid()
        step = (1 - Y * hessian) * arb_mat(n, 1, offsets) - Y * arb_mat(n, 1, at_centre.gradient)
        return all(abs(entry) < ball(reach) for entry in step.entries())


def shaken(network: MLP, radius: Fraction, seed: int) -> MLP:
    """A corner of the cube of weights."""
    random = Random(seed)

    def moved(matrix: Matrix) -> Matrix:
        return Matrix([[w + random.choice([-radius, radius]) for w in row] for row in matrix.rows])

    return network.with_layers(Layer(moved(k.W), moved(k.b), k.activations) for k in network.layers)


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
def persists(network: MLP, seed: int = 0, budget: Budget | None = None) -> Verdict:
    """Krawczyk's test proves a radius, and a search finds the point at a corner of that cube."""
    start = nondegenerate_point(network, budget)
    if not start.is_proved:  # every neighbourhood holds the given weights
        return start
    found = persistence(network, start.witness)
    if found is None:
        return undecided("no radius was proved")
    corner = shaken(network, found.radius, seed).on(found.box)
    return is_of_class(corner, "C2", budget=budget).at(f"weights may move by {found.radius}")


@theorem.example
def a_maximum() -> Iterator[Step]:
    """2 softplus(x) − softplus(2x)."""
    network = MLP(one_block([1, 2], [0, 0], [2, -1], "softplus"))
    found = persistence(network, [0])
    text = found and f"within {found.radius} of these weights, it stays in {found.box}"
    yield Step("the maximum at 0 persists", persists(network), text)
