"""Take a reduced network apart as far as its structure allows, and search what is left."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from symmorse.budget import Budget, OutOfReach
from symmorse.exact.intervals import Interval
from symmorse.morse.structure.bounds import Region, box_of
from symmorse.morse.structure.composition import Composition, value_range
from symmorse.morse.structure.convexity import by_convexity
from symmorse.morse.structure.findings import Findings, Point
from symmorse.morse.structure.last_resort import by_search
from symmorse.morse.structure.line.roots import at_right_angles, on_line
from symmorse.morse.structure.polynomials import by_algebra
from symmorse.morse.structure.slopes import by_slopes, is_submersion
from symmorse.morse.structure.splitting import Cut, summands
from symmorse.networks.circuit import Circuit

MAX_LISTED = 2000
MAX_CHAIN = 8
MAX_NEWTON_INPUTS = 64
MAX_COORDINATES = 16
"""Changing more coordinates exactly makes the weights very long."""


def solve(circuit: Circuit, region: Region, budget: Budget) -> Findings:
    """The first argument that decides the class, or else the one that proves the most points."""
    best = None
    try:
        for findings in _arguments(circuit, region, budget):
            if findings and findings.is_decided and (findings.complete or circuit.inputs > 1):
                return findings
            if findings and (best is None or _merit(findings) >= _merit(best)):
                best = findings
            budget.charge()
    except KeyboardInterrupt:
        budget.interrupt()
    except OutOfReach:
        pass
    return best or Findings(budget.reason)


def _merit(findings: Findings) -> tuple[bool, int]:
    return findings.is_decided, len(findings.points)


def _solve_with_values(circuit: Circuit, region: Region, budget: Budget) -> Findings:
    findings = solve(circuit, region, budget)
    if circuit.inputs > 1 or not findings.complete:
        return findings
    return replace(findings, values=value_range(circuit, region[0], findings))


def _arguments(circuit: Circuit, region: Region, budget: Budget) -> Iterator[Findings | None]:
    def through(cut: Cut, share: float) -> Findings:
        return Composition(cut, region, _solve_with_values, budget.share(share)).findings()

    n = circuit.inputs
    if circuit.is_constant:
        point = Point.at((side.middle for side in region), None)
        yield Findings("the function is constant", (point,), is_exact=True)
        return
    yield by_slopes(circuit.network, region, budget)
    linear = Cut(circuit, 0) if n > 1 else None
    if linear and linear.rank < n and linear.rank <= MAX_COORDINATES:
        yield through(linear, 1)
        return
    parts = list(summands(circuit))
    if len(parts) > 1:
        yield _of_sum(parts, region, budget)
        return
    if cut := _narrowest_cut(circuit, region, budget):
        yield through(cut, 0.9)
    if linear is None:
        yield by_algebra(circuit, region, budget)
        if degenerate := at_right_angles(circuit, region[0], budget):
            yield degenerate
        else:
            yield on_line(circuit, region[0], budget)
        return
    if n <= MAX_NEWTON_INPUTS:
        yield by_convexity(circuit, region, budget)
    if n <= MAX_COORDINATES and len(list(summands(linear.outer))) > 1:
        yield through(linear, 0.5)
    yield by_algebra(circuit, region, budget.share(0.3))
    yield by_search(circuit, region, budget)


def _narrowest_cut(circuit: Circuit, region: Region, budget: Budget) -> Cut | None:
    """A narrowest cut, if it is a bottleneck or folds Rⁿ into a smaller region."""
    # Last first, which drops a final sigmoid; but halve a long chain, to keep the recursion short.
    cuts, best = [], circuit.depth if circuit.depth <= MAX_CHAIN else circuit.depth // 2
    for level in sorted(range(1, circuit.depth), key=lambda level: abs(level - best)):
        budget.charge()
        cuts.append(Cut(circuit, level))
        if cuts[-1].rank == 1:
            break
    cut = min(cuts, key=lambda cut: cut.rank, default=None)
    if cut is None or cut.rank == 1 or cut.rank < circuit.inputs:
        return cut
    square = (cut for cut in cuts if cut.rank == circuit.inputs and box_of(region) is None)
    return next((cut for cut in square if is_submersion(cut.inner.network)), None)


def _of_sum(parts: list[tuple[list[int], Circuit]], region: Region, budget: Budget) -> Findings:
    """The critical points of a sum in separate variables are the tuples of its parts' points."""
    solved = []
    for k, (axes, part) in enumerate(parts):
        sides = tuple(region[j] for j in axes)
        findings = _solve_with_values(part, sides, budget.share(1 / min(2, len(parts) - k)))
        if findings.complete and not findings.points:
            reason = "the variables separate, and one part has no critical point"
            return Findings(reason, complete=True, is_exact=findings.is_exact)
        solved.append(findings)
    order = [j for axes, _ in parts for j in axes]
    choices = [sorted(part.points, key=lambda point: point.index is not None) for part in solved]
    points = tuple(
        _joined(tuple(choice), order) for choice in islice(product(*choices), MAX_LISTED)
    )
    count = math.prod(map(len, choices))
    all_known = all(part.complete for part in solved)
    notes = [note for part in solved for note in part.notes]
    if count > MAX_LISTED:
        notes.append(f"Only {MAX_LISTED} of {count} proved critical points are listed.")
    if points and points[0].index is None:
        reason = "the variables separate, and one part has a degenerate critical point"
    elif all_known:
        reason = f"the variables separate into {len(parts)} parts, each solved completely"
    else:
        reason = "the variables separate, but one part may have further critical points"
    return Findings(
        reason,
        points,
        complete=all_known and count <= MAX_LISTED,
        is_morse=all_known and not any(part.is_degenerate for part in solved),
        values=sum((part.values for part in solved), Interval.point(0)),
        notes=tuple(dict.fromkeys(notes)),
    )


def _joined(choice: tuple[Point, ...], order: list[int]) -> Point:
    """The Hessian is block diagonal, so the indices add."""
    places = sorted(range(len(order)), key=order.__getitem__)
    balls = [t for point in choice for t in point.balls]
    exact = [t for point in choice for t in point.exact or ()]
    indices = [point.index for point in choice if point.index is not None]
    return Point(
        tuple(balls[k] for k in places),
        sum(indices) if len(indices) == len(choice) else None,
        tuple(exact[k] for k in places) if len(exact) == len(order) else None,
    )
