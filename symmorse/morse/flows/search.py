"""The critical points of a scalar network with a flow, in a box.

The generic search runs on polynomials: one Taylor model of the flow serves all the boxes in its
tile. A better tile is integrated only where the model's error hides what the search needs.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_boxes, rounded_outward
from symmorse.enclosure.flow.atlas import Atlas, Found
from symmorse.enclosure.flow.splitting import BoxFlow, tiling_problem
from symmorse.enclosure.rounding import Ball, Mask, quiet
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.morse.flows.guesses import likely_critical_points
from symmorse.morse.result import CriticalPoint
from symmorse.morse.search import BoxSearch, Problem, search_box
from symmorse.morse.search.isolation import MAX_WIDTH, ProvedPoints
from symmorse.networks import Box, Network

QUICK_STEPS, QUICK_SHARE = 400_000, 1 / 8
"""If the tiles need more, the points that floats find are proved first."""
GUESS_SHARE, TILING_SHARE = 1 / 2, 15 / 16
GUESS_RADIUS, GUESS_HALVINGS, GUESS_TIGHTENING = 2.0**-13, 8, 2.0**16
TIGHTENING, MOST_TIGHTENING = 16, 2.0**16


@quiet
def search_flow(network: Network, box: Box, budget: Budget) -> BoxSearch:
    """A complete result also proves that the flow reaches T from every point of the box."""
    if network.outputs != 1:
        raise InputError(f"critical points need one output, not {network.outputs}")
    if reason := tiling_problem(network):
        return BoxSearch.not_started(box, reason)
    problem, early = flow_problem(network, box, budget), []
    atlas = problem.atlas
    atlas.integrate_waiting(budget.share(QUICK_SHARE, QUICK_STEPS))
    if atlas.running:
        early = _guessed_points(network, box, budget.share(GUESS_SHARE))
        atlas.integrate_waiting(budget.share(TILING_SHARE))
    found = search_box(problem, box, budget)
    if found.complete:
        return found
    missed = [point for point in early if not any(_meet(point, other) for other in found.points)]
    points = tuple(sorted([*found.points, *missed], key=lambda point: point.x))
    return replace(found, points=points, reason=atlas.obstacle or found.reason)


@quiet
def flow_problem(network: Network, box: Box, budget: Budget) -> FlowProblem:
    """For a scalar network that `tiling_problem` lets through."""
    flow = BoxFlow(network, box)
    atlas = Atlas(flow, flow.tolerance, budget)
    return FlowProblem(atlas, accuracy=MAX_WIDTH / 5, finest=flow.tolerance / 10_000)


def _guessed_points(network: Network, box: Box, budget: Budget) -> list[CriticalPoint]:
    """Those that Newton's method finds in floats, each proved on a small tile of its own."""
    problem = flow_problem(network, box, budget)
    atlas, proved = problem.atlas, ProvedPoints(rounded_outward(box), lambda: budget.exhausted)
    with suppress(OutOfReach), budget.stopping():
        budget.report("proving the critical points that are easy to find")
        if len(x := likely_critical_points(network, atlas.region, budget)):
            atlas.request_around(x, GUESS_HALVINGS, atlas.flow.tolerance / GUESS_TIGHTENING)
            proved.absorb(problem, as_boxes(Ball(x, 0 * x + GUESS_RADIUS * atlas.region.rad)))
    points = proved.by_box.values()
    return [point for point in points if all(end in box for end in zip(*point.box, strict=True))]


def _meet(one: CriticalPoint, other: CriticalPoint) -> bool:
    return all(a <= d and c <= b for (a, b), (c, d) in zip(one.box, other.box, strict=True))


class FlowProblem(Problem):
    """Tiles are refined until a critical point is located to within the relative `accuracy`, and
    around a gradient that cannot be told from zero until their tolerance is `finest`."""

    def __init__(self, atlas: Atlas, accuracy: float, finest: float) -> None:
        self.atlas, self.accuracy, self.finest = atlas, accuracy, finest
        basis = atlas.flow.basis
        self.batch = max(1, min(4096, 2**20 // (basis.size * basis.variables**2)))

    def sharper(self) -> FlowProblem | None:
        return FlowProblem(self.atlas, accuracy=1e-13, finest=0) if self.finest else None

    def is_settled(self, boxes: Ball) -> Mask:
        found = self.atlas.find(boxes)
        small = (boxes.rad < self.atlas.tiles.radius[found.tile] / 32).all(1)
        settled: Mask = found.is_final | (small & (found.tile > 0))
        return settled

    def values(self, boxes: Ball) -> Ball:
        return self.atlas.partials(self.atlas.find(boxes), boxes, 0)[:, 0]

    def derivatives(self, boxes: Ball) -> tuple[Ball, Ball]:
        atlas = self.atlas
        if atlas.running or not atlas.has_tiles:
            atlas.integrate_waiting()
        while True:
            found = atlas.find(boxes)
            gradient = atlas.partials(found, Ball.exact(boxes.mid), 1)[:, 0]
            hessian = atlas.partials(found, boxes, 2)[:, 0]
            if atlas.budget.exhausted or not self._request_tiles(boxes, found, gradient, hessian):
                return gradient, hessian
            atlas.integrate_waiting()

    def _request_tiles(self, boxes: Ball, found: Found, gradient: Ball, hessian: Ball) -> bool:
        """Ask for the tiles that would help, and say whether to integrate them now.

        All of this is guesswork: it affects the time taken, but not what is proved.
        """
        atlas, inverse = self.atlas, _inverse(hessian.mid)
        step, doubt = _times(inverse, gradient.mid), _times(np.abs(inverse), gradient.rad)
        scale = np.minimum(np.maximum(1, np.abs(boxes.mid)), 16 * atlas.region.rad)
        excess = (doubt / (self.accuracy * scale)).max(1)
        curvature = _times(np.abs(inverse), _times(hessian.rad, boxes.rad))
        is_located = (
            (np.abs(step) <= boxes.rad + doubt)
            & (curvature <= boxes.rad / 2)
            & (doubt < atlas.tiles.radius[found.tile] / 64)
        ).all(1)
        is_blurred = ~np.asarray((np.abs(gradient.mid) > 5 * gradient.rad).any(1))
        is_blurred &= (found.tile == 0) | (atlas.cells.tolerance[found.cell] > self.finest)
        is_open = ~(excess <= 1) & found.can_improve

        # A located point gets a much smaller tile at once.
        if len(rows := np.flatnonzero(is_located & is_open)):
            x = np.where(is_blurred[:, None], boxes.mid, boxes.mid - step)[rows]
            tightening = np.clip(4 * excess[rows], TIGHTENING, MOST_TIGHTENING)
            atlas.request(x, np.full(len(rows), 2), tightening)
        wanted = atlas.improve(found, boxes, is_blurred & ~is_located & is_open, TIGHTENING)
        wanted |= is_located & is_open

        # Requests wait for company, until the search has little else to do or is getting nowhere.
        resolved = np.where(np.isfinite(doubt), doubt, atlas.cells.radius[found.cell])
        is_stalled = wanted & (boxes.rad < resolved / 8).all(1)
        is_due = is_stalled.any() or (is_located | wanted).mean() > 0.7
        return bool(wanted.any() and atlas.waiting and is_due)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.matvec(matrices, vectors))


def _inverse(matrices: Floats) -> Floats:
    """NaN where there is none."""
    regular = np.isfinite(np.linalg.slogdet(matrices)[1])[:, None, None]
    inverses = np.linalg.inv(np.where(regular, matrices, np.eye(matrices.shape[-1])))
    return np.where(regular, inverses, np.nan)
