"""The critical points of a scalar network with a flow, in a box.

The generic search runs on polynomials: one Taylor model of the flow serves all the boxes in its
tile. A better tile is integrated only where the model's error hides what the search needs.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_boxes, rounded_outward
from symmorse.enclosure.flow.atlas import Atlas, Found
from symmorse.enclosure.flow.cells import inverse, rows_of
from symmorse.enclosure.flow.propagation import box_generators
from symmorse.enclosure.flow.splitting import BoxFlow, tiling_problem
from symmorse.enclosure.flow.tiles import Tiles, error_partials, polynomial_partials
from symmorse.enclosure.rounding import Ball, Indices, Mask, inflate, quiet
from symmorse.enclosure.taylor_models import GradientModel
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
GUESS_RADIUS, GUESS_HALVINGS, GUESS_TIGHTENING = 2.0**-13, 8, 2.0**20
MOST_TIGHTENING = 2.0**24
BLUR = 2
"""A gradient under so many times its error asks for a better tile."""
LOCATED, STALLED = 1 / 16, 1 / 8
"""The doubt about a point's place beside its tile, and the size of a box beside that doubt."""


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
    return FlowProblem(atlas, accuracy=MAX_WIDTH / 5, finest=flow.tolerance / 100_000)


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


class _Local(NamedTuple):
    """Boxes in the frames of their tiles."""

    tiles: Tiles
    boxes: Ball
    gradient: Ball
    """Of the polynomial, at the centre."""
    hessian: Ball
    """Of the polynomial, over the box."""
    error: Floats
    """Of its gradient, over the box."""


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
        small = (found.boxes.rad < self.atlas.tiles.radius[found.tile] / 32).all(1)
        settled: Mask = found.is_final | (small & (found.tile > 0))
        return settled

    def values(self, boxes: Ball) -> Ball:
        return self.atlas.partials(self.atlas.find(boxes), boxes, 0)[:, 0]

    def derivatives(self, boxes: Ball) -> tuple[Ball, Ball]:
        found, centres = self._refined(boxes)[0], Ball.exact(boxes.mid)
        gradient, hessian = (
            self.atlas.partials(found, centres, 1),
            self.atlas.partials(found, boxes, 2),
        )
        return gradient[:, 0], hessian[:, 0]

    def linearize(self, boxes: Ball) -> GradientModel:
        """The mean value form for the polynomial, in the tile's frame, and Cauchy's for its error.

        With u = Gx, the gradient in x is Gᵀ times that in u. Applying Gᵀ last keeps the large
        errors across a ridge out of the slope along it.
        """
        found, known, local = self._refined(boxes)
        (count, n), G = boxes.shape, inverse(local.tiles.frame)
        slope = local.hessian @ G * boxes.rad[known, None]
        error = inflate(local.gradient.rad + local.error + slope.rad.sum(2), n + 2)
        parts = [local.gradient.mid[..., None], slope.mid, box_generators(error)]
        in_x = Ball.exact(G.mT) @ np.concatenate(parts, 2)
        rounding = box_generators(inflate(in_x.rad.sum(2), 2 * n + 1))
        terms = np.full((count, n, 1 + 3 * n), np.nan)
        terms[known] = np.concatenate([in_x.mid, rounding], 2)
        # A box that no tile holds is cut as its cell was.
        cells = rows_of(self.atlas.cells, found.cell)
        row = inverse(cells.frame)[np.arange(count), self.atlas.links.axis[found.cell]]
        by_side = np.abs(row) * boxes.rad * (self.atlas.links.axis[found.cell] >= 0)[:, None]
        by_side[known] = (local.hessian.rad @ np.abs(G)).sum(1) * boxes.rad[known] ** 2
        return GradientModel(terms, by_side)

    def _refined(self, boxes: Ball) -> tuple[Found, Indices, _Local]:
        """The tiles, once they are good enough; the boxes that have one; and what it says there."""
        atlas, basis = self.atlas, self.atlas.flow.basis
        if atlas.running or not atlas.has_tiles:
            atlas.integrate_waiting()
        while True:
            found = atlas.find(boxes)
            known = np.flatnonzero(found.tile)
            tiles = rows_of(atlas.tiles, found.tile[known])
            u, centres = (
                tiles.in_frames(boxes[known]),
                tiles.in_frames(Ball.exact(boxes.mid[known])),
            )
            gradient = polynomial_partials(basis, tiles, centres, 1)[:, 0]
            hessian = polynomial_partials(basis, tiles, u, 2)[:, 0]
            local = _Local(tiles, u, gradient, hessian, error_partials(basis, tiles, u, 1)[:, 0])
            if atlas.budget.exhausted or not self._request_tiles(boxes, found, known, local):
                return found, known, local
            atlas.integrate_waiting()

    def _request_tiles(self, boxes: Ball, found: Found, known: Indices, local: _Local) -> bool:
        """Ask for the tiles that would help, and say whether to integrate them now.

        All of this is guesswork: it affects the time taken, but not what is proved.
        """
        atlas, (tiles, u, gradient, hessian, error) = self.atlas, local
        solver, error = _inverse(hessian.mid), error + gradient.rad
        step, doubt = _times(solver, gradient.mid), _times(np.abs(solver), error)
        scale = np.minimum(np.maximum(1, np.abs(boxes.mid[known])), 16 * atlas.region.rad)
        excess = (_times(np.abs(tiles.frame), doubt) / (self.accuracy * scale)).max(1)
        curvature = _times(np.abs(solver), _times(hessian.rad, u.rad))
        is_near = (np.abs(step) <= u.rad + doubt) & (curvature <= u.rad / 2)
        is_located = np.asarray((is_near & (doubt < LOCATED * tiles.radius)).all(1))
        is_open = ~(excess <= 1) & found.can_improve[known]

        # A located point gets a much smaller tile at once.
        x, rows = _times(tiles.frame, u.mid - step), np.flatnonzero(is_located & is_open)
        is_located[rows] = atlas.find(Ball.exact(x[rows])).tile == found.tile[known[rows]]
        if len(rows := np.flatnonzero(is_located & is_open)):
            tightening = np.clip(excess[rows], atlas.flow.tightening, MOST_TIGHTENING)
            halvings = np.ceil(np.log2(tightening) / atlas.flow.basis.order).astype(np.intp) + 1
            atlas.request(x[rows], halvings, tightening)
        is_blurred = found.tile == 0
        is_blurred[known] = is_open & ~is_located & ~(np.abs(gradient.mid) > BLUR * error).any(1)
        is_blurred[known] &= atlas.cells.tolerance[found.cell[known]] > self.finest
        wanted = atlas.improve(found, boxes, is_blurred)
        wanted[known] |= is_located & is_open

        # Requests wait for company, until the search has little else to do or is getting nowhere.
        resolved = atlas.cells.radius[found.cell]
        resolved[known] = np.fmin(doubt, tiles.radius)
        is_stalled = wanted & (found.boxes.rad < STALLED * resolved).all(1)
        is_waiting = wanted.copy()
        is_waiting[known] |= is_located
        return bool(
            wanted.any() and atlas.waiting and (is_stalled.any() or is_waiting.mean() > 0.7)
        )


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.matvec(matrices, vectors))


def _inverse(matrices: Floats) -> Floats:
    """NaN where there is none."""
    regular = np.isfinite(np.linalg.slogdet(matrices)[1])[:, None, None]
    inverses = np.linalg.inv(np.where(regular, matrices, np.eye(matrices.shape[-1])))
    return np.where(regular, inverses, np.nan)
