"""Take a reduced network apart as far as its structure allows, and search what is left."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symmorse.budget import Budget, OutOfReach
from symmorse.morse import schedule
from symmorse.morse.structure.bounds import Region, box_of
from symmorse.morse.structure.composition import Composition, value_range
from symmorse.morse.structure.convexity import by_convexity
from symmorse.morse.structure.findings import Findings, Point
from symmorse.morse.structure.last_resort import by_search
from symmorse.morse.structure.line import on_line
from symmorse.morse.structure.polynomials import by_algebra
from symmorse.morse.structure.slopes import by_slopes, is_submersion
from symmorse.morse.structure.splitting import Cut, of_sum, summands
from symmorse.networks.circuit import Circuit

MAX_CHAIN = 8
MAX_NEWTON_INPUTS = 64
MAX_COORDINATES = 16
"""Changing more coordinates exactly makes the weights very long."""


def solve(circuit: Circuit, region: Region, budget: Budget) -> Findings:
    """The first argument that decides the class, or else the one that proves the most points."""
    best = None
    with suppress(OutOfReach), budget.stopping():
        for findings in _arguments(circuit, region, budget):
            if findings and findings.is_decided and (findings.complete or circuit.inputs > 1):
                return findings
            if findings and (best is None or findings.merit >= best.merit):
                best = findings
            budget.charge()
    return best or Findings(budget.reason)


def _solve_with_values(circuit: Circuit, region: Region, budget: Budget) -> Findings:
    findings = solve(circuit, region, budget)
    if circuit.inputs > 1 or not findings.complete:
        return findings
    return replace(findings, values=value_range(circuit.network, region[0], findings, budget))


def _arguments(circuit: Circuit, region: Region, budget: Budget) -> Iterator[Findings | None]:
    def through(cut: Cut, share: float) -> Findings:
        with suppress(OutOfReach):  # its share may end while the whole budget lasts
            return Composition(cut, region, _solve_with_values, budget.share(share)).findings()
        return Findings(budget.reason if budget.exhausted else "the layers' points were not joined")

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
        yield through(cut, schedule.BOTTLENECK)
    if linear is None:
        yield on_line(circuit.network, region[0], budget)
        return
    if n <= MAX_NEWTON_INPUTS:
        yield by_convexity(circuit, region, budget)
    if n <= MAX_COORDINATES and len(list(summands(linear.outer))) > 1:
        yield through(linear, schedule.OTHER_COORDINATES)
    yield by_algebra(circuit.network, region, budget.share(schedule.ALGEBRA))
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
    def solved() -> Iterator[Findings]:
        for k, (axes, part) in enumerate(parts, 1):
            share = budget.share(1 if k == len(parts) else schedule.SUMMAND)
            yield _solve_with_values(part, tuple(region[j] for j in axes), share)

    return of_sum(solved(), [j for axes, _ in parts for j in axes])
