"""The box search as a last resort, and exact arguments for the boxes that it leaves open."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from flint import arb

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure import jacobian_at
from symmorse.exact import Vector
from symmorse.exact.intervals import Interval
from symmorse.morse import schedule
from symmorse.morse.pointwise import is_critical, is_degenerate
from symmorse.morse.result import FloatBox
from symmorse.morse.search import search_mlp
from symmorse.morse.structure.bounds import Region, box_of
from symmorse.morse.structure.far_field import box_around_critical_points
from symmorse.morse.structure.findings import (
    Findings,
    Point,
    balls_of,
    bits_of,
    sign_of,
    simplest_between,
)
from symmorse.morse.structure.newton import centre_of, critical_point_near, index_on
from symmorse.networks import MLP, Box
from symmorse.networks.circuit import Circuit

MAX_SEARCH_INPUTS = 12
BRIEF_STEPS = 20_000
BRIEF_WORK = 4 * 10**8
"""In the units of `brief_steps`, which are about nanoseconds."""
FAR_SEARCHES = 5
"""An unbounded region is given this many times the steps of a brief search."""
CONFINED_SEARCHES = 3
"""And so many times that again, once a box is proved to hold every critical point."""
FEW_INPUTS = 4
"""With at most this many, a search of a box usually finishes."""
MAX_POLISHED_WEIGHTS = 2000
MAX_EXAMINED_BOXES = 32

SEARCHED = "a rigorous search of the whole box isolates every critical point"


def without_search(network: MLP, region: Region) -> Findings:
    """For too many inputs. One enclosure may still settle a small box."""
    if box_of(region) and any(
        map(sign_of, jacobian_at(network, [s.ball for s in region]).entries())
    ):
        return Findings("one partial derivative keeps its sign on the whole box", complete=True)
    reason = f"no structure settles it, and a search in {network.inputs} dimensions cannot finish"
    return Findings(reason)


def brief_steps(network: MLP) -> float:
    """The boxes of a search that nobody has to wait for."""
    sigmas = [sigma for layer in network.layers for sigma in layer.sigmas]
    per_box = math.comb(network.inputs + 2, 2) * (network.weight_count + 35 * len(sigmas))
    per_box *= 1 + len(network.layers) // 8
    per_box += 10**5 * sum(sigma.is_formula for sigma in sigmas)
    return min(BRIEF_STEPS, 100 + BRIEF_WORK / per_box)


def by_search(circuit: Circuit, region: Region, budget: Budget) -> Findings:
    network, centre = circuit.network, centre_of(circuit)
    suspects = [centre, (Fraction(0),) * circuit.inputs, tuple(side.middle for side in region)]
    degenerate = _degenerate_among(network, suspects, region, budget)
    if circuit.inputs > MAX_SEARCH_INPUTS:
        return _with_degenerate(without_search(network, region), degenerate)
    box, steps = box_of(region), brief_steps(network)
    brief = budget.share(schedule.BRIEF_SEARCH, steps)
    findings = _search(network, box or _likely_box(circuit, centre, region), region, brief, budget)
    findings = _with_degenerate(findings, degenerate)
    if findings.is_degenerate:
        return replace(findings, complete=False)
    if box is None:
        return _beyond(network, findings, region, FAR_SEARCHES * steps, budget)
    if findings.complete or not brief.exhausted or budget.exhausted:
        return findings
    longer = _search(network, box, region, budget.share(schedule.LONG_SEARCH), budget)
    return max(longer, findings, key=lambda found: found.merit)


def _beyond(network: MLP, near: Findings, region: Region, steps: float, budget: Budget) -> Findings:
    """On an unbounded region, after a search of the box where the neurons bend."""
    core, partial = near.searched, replace(near, complete=False)
    assert core is not None
    if not near.complete:
        return replace(
            partial, reason=f"the domain is unbounded, and even {_named(core)} is not settled"
        )
    whole = box_around_critical_points(network, core, budget.share(schedule.FAR_FIELD, steps / 2))
    if whole is None:
        return replace(
            partial, reason=f"the domain is unbounded, and only {_named(core)} is settled"
        )
    sides = [Interval(*ends) & side for ends, side in zip(whole.sides, region, strict=True)]
    whole = Box((side.low, side.high) for side in sides)
    share = budget.share(schedule.FAR_SEARCH, CONFINED_SEARCHES * steps)
    far = near if whole == core else _search(network, whole, region, share, budget)
    if far.is_degenerate:
        return far
    confined = f"the gradient can vanish only in {_named(whole)}"
    if far.complete:
        return replace(far, reason=f"{confined}, which a rigorous search settles")
    obstacle = "which is too large to search quickly" if share.exhausted else f"but {far.reason}"
    return replace(partial, reason=f"{confined}, {obstacle}")


def _named(box: Box) -> str:
    return str(box) if len(str(box)) <= 60 else "a bounded box"


def _likely_box(circuit: Circuit, centre: Vector, region: Region) -> Box:
    """Around the centre, out to where a typical first neuron has saturated."""
    sides = []
    for j, (t, side) in enumerate(zip(centre, region, strict=True)):
        weights = [abs(w) for u in circuit.first_units.values() if (w := u.argument.weights.get(j))]
        reach = 3 * len(weights) / sum(weights, Fraction(0)) if weights else Fraction(1)
        grain = Fraction(2) ** (bits_of(reach) - 1)
        middle = round(t / grain) * grain if t in side else side.middle
        reach = round(reach / grain) * grain
        near = side if side.is_bounded else side & Interval(middle - reach, middle + reach)
        sides.append((near.low, near.high))
    return Box(sides)


def _search(network: MLP, box: Box, region: Region, share: Budget, budget: Budget) -> Findings:
    found = search_mlp(network, box, share)
    points = list(map(Point.of, found.points))
    left = list(found.open_boxes)
    degenerate: list[Point] = []
    with suppress(OutOfReach):
        points = [_polished(network, point, budget) for point in points]
        for open_box in filter(_is_finite, sorted(left, key=_width)[:MAX_EXAMINED_BOXES]):
            if _settle(network, open_box, region, points, budget):
                left.remove(open_box)
            elif not degenerate:
                degenerate = _degenerate_among(network, _simple_points(open_box), region, budget)
    reason = str(found.reason) if left else SEARCHED
    findings = Findings(reason, tuple(points), not left, searched=box, open_boxes=tuple(left))
    return _with_degenerate(findings, degenerate)


def _width(box: FloatBox) -> float:
    return max(high - low for low, high in box)


def _is_finite(box: FloatBox) -> bool:
    return math.isfinite(_width(box))


def _polished(network: MLP, rough: Point, budget: Budget) -> Point:
    """More digits, and the exact point if it is rational."""
    fine = (
        critical_point_near(network, rough.balls, budget)
        if network.weight_count < MAX_POLISHED_WEIGHTS
        else None
    )
    return fine if fine and _hold_one_point(network, rough.balls, fine.balls) else rough


def _hold_one_point(network: MLP, first: Iterable[arb], second: Iterable[arb]) -> bool:
    return index_on(network, [a.union(b) for a, b in zip(first, second, strict=True)]) is not None


def _settle(
    network: MLP, box: FloatBox, region: Region, points: list[Point], budget: Budget
) -> bool:
    """Whether the box is shown to hold no unlisted critical point, after listing a new one."""
    balls = balls_of(box)
    budget.charge(network.weight_count)
    point = (
        None if index_on(network, balls) is None else critical_point_near(network, balls, budget)
    )
    if point is None or not _hold_one_point(network, balls, point.balls):
        return False
    inside = point.lies_in(region)
    if inside is None:
        return False
    near = [other for other in points if other.overlaps(point)]
    if inside and not near:
        points.append(point)
    return all(_hold_one_point(network, other.balls, point.balls) for other in near)


def _simple_points(box: FloatBox) -> list[Vector]:
    """The simplest rational points of a box and of ever smaller boxes about its centre."""
    sides = [(Fraction(low), Fraction(high)) for low, high in box]
    return [
        tuple(simplest_between(a + (b - a) * cut, b - (b - a) * cut) for a, b in sides)
        for cut in (Fraction(0), Fraction(3, 8), Fraction(63, 128))
    ]


def _degenerate_among(
    network: MLP, suspects: Iterable[Vector], region: Region, budget: Budget
) -> list[Point]:
    for x in dict.fromkeys(suspects):
        budget.charge(network.weight_count)
        point = Point.at(x, None)
        if (
            point.lies_in(region)
            and is_critical(network, x).is_proved
            and is_degenerate(network, x).is_proved
        ):
            return [point]
    return []


def _with_degenerate(findings: Findings, degenerate: list[Point]) -> Findings:
    if not degenerate or findings.is_degenerate:
        return findings
    reason = "the gradient is exactly zero and the Hessian singular at a rational point"
    return replace(findings, reason=reason, points=(*findings.points, *degenerate))
