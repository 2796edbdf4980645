"""The tiles of one network on the cells of a binary tree, integrated when they are asked for.

Nothing here needs to be exact: `partials` checks that a box lies inside its tile.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.flow.cells import Cells, inverse, rows_of, stacked
from symmorse.enclosure.flow.integrator import Obstacle
from symmorse.enclosure.flow.scheduling import Scheduler
from symmorse.enclosure.flow.splitting import (
    MAX_DEPTH,
    BoxFlow,
    Branching,
    Cohort,
    Progress,
    by_leg,
)
from symmorse.enclosure.flow.tiles import Tiles, partials
from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.exact import Floats

BOX_SHARE = 0.975
"""How far out in a disc a box may reach."""
LAST_TOLERANCE = 1e-15
PROBE_DEPTH = 4
"""Each time that the cells have been halved so much more, the flow is tried from a point."""
ENOUGH_COMPANY = 256
MOST_CELLS = 2_000_000
_TOO_MANY = f"the flow needs over {MOST_CELLS:,} tiles"


class Links(NamedTuple):
    """Per cell. −1 stands for none."""

    axis: Indices
    """Along which it was halved."""
    child: Indices
    """The lower half, which the upper one follows; or else the cell's cover in another frame."""
    tile: Indices
    runs: Indices
    """How often the flow has been started on this cell or on one around it."""
    is_final: Mask
    """Whether smaller cells would be no better."""


class Found(NamedTuple):
    """Per box, from the cells that hold it."""

    tile: Indices
    """The one with about the least error in the gradient."""
    cell: Indices
    """The smallest."""
    can_improve: Mask
    """Whether that cell has no halves, and starting the flow on it again may help."""
    is_final: Mask
    boxes: Ball
    """About the boxes, in the frames of their cells."""


class Atlas:
    def __init__(self, flow: BoxFlow, tolerance: float, budget: Budget) -> None:
        region = flow.region
        self.flow, self.region, self.budget = flow, region, budget
        self.cells, none = Cells.of(region[None], tolerance), np.array([-1])
        self.links = Links(none, none.copy(), none.copy(), none + 1, none > 0)
        # The first tile stands for the absence of one.
        terms, error = (
            np.zeros((1, flow.outputs, flow.basis.size)),
            np.full((1, flow.outputs), np.inf),
        )
        self.tiles = Tiles(self.cells.frame, self.cells.centre, self.cells.radius, terms, error)
        self.waiting: set[int] = {0}
        """The requested cells: a batch costs hardly more than one."""
        self.trouble: tuple[Floats, Obstacle] | None = None
        """A point of the region from which the flow stops, once that is seen."""
        self.running: list[Cohort] = []
        self._starting: list[Cohort] = []
        self._requested = self._finished = 0.0
        self._scheduler, self._probed_depth = Scheduler(flow), 0

    @property
    def obstacle(self) -> str | None:
        if len(self.cells.number) > MOST_CELLS:
            return _TOO_MANY
        return self.trouble[1].near(self.trouble[0]) if self.trouble else None

    @property
    def has_tiles(self) -> bool:
        return len(self.tiles.error) > 1

    def find(self, boxes: Ball) -> Found:
        count, links = boxes.shape[0], self.links
        cells, tiles = np.zeros((2, count), dtype=np.intp)
        least, rows = np.full(count, np.inf), np.arange(count)
        mid, rad = boxes.mid.copy(), boxes.rad.copy()
        while len(rows):
            here = cells[rows]
            if (has_tile := links.tile[here] >= 0).any():
                at, new = rows[has_tile], links.tile[here[has_tile]]
                blur = self._blur(new)
                better = blur < least[at] / 1.5
                tiles[at[better]], least[at[better]] = new[better], blur[better]
            rows, here = rows[links.child[here] >= 0], here[links.child[here] >= 0]
            axes, child = links.axis[here], links.child[here]
            if len(turned := rows[axes < 0]):
                G = inverse(self.cells.frame[child[axes < 0]])
                mid[turned] = np.matvec(G, boxes.mid[turned])
                rad[turned] = np.matvec(np.abs(G), boxes.rad[turned])
            u = mid[rows, axes]
            child = child + ((axes >= 0) & (u > self.cells.centre[here, axes]))
            reach = np.abs(u - self.cells.centre[child, axes]) + rad[rows, axes]
            fits = (axes < 0) | (reach <= BOX_SHARE * self.cells.radius[child, axes])
            rows = rows[fits]
            cells[rows] = child[fits]
        own = links.tile[cells]
        only_rounding = (self.cells.tolerance[cells] <= LAST_TOLERANCE) & (own != tiles) & (own > 0)
        is_final = links.is_final[cells] | (only_rounding & (tiles > 0))
        can_improve = (links.child[cells] < 0) & ~is_final & (not self.running)
        return Found(tiles, cells, can_improve, is_final, Ball(mid, rad))

    def _blur(self, tiles: Indices) -> Floats:
        """About the error in the gradient. Past a kink, the smaller tile is the better."""
        sizes, error = self.tiles.radius[tiles] / self.region.rad, self.tiles.error[tiles].max(1)
        if self.flow.past_kinks:
            return np.asarray(np.where(np.isfinite(error), sizes.prod(1), np.inf))
        return np.asarray(error / sizes.min(1))

    def partials(self, found: Found, boxes: Ball, order: int) -> Ball:
        """Shape (box, output, input, …)."""
        known = np.flatnonzero(found.tile)
        shape = len(found.tile), self.flow.outputs, *[self.flow.basis.variables] * order
        result = Ball(np.zeros(shape), np.full(shape, np.inf))
        if len(known):
            part = partials(
                self.flow.basis, rows_of(self.tiles, found.tile[known]), boxes[known], order
            )
            result.mid[known], result.rad[known] = part.mid, part.rad
        return result

    def improve(self, found: Found, boxes: Ball, wanted: Mask) -> Mask:
        """Ask for better tiles around the wanted boxes, and say for which of them that was done.

        A tile from the first run has inherited the errors of wider models, so a fresh start on the
        same cell gains much. Otherwise the cell is halved, once the box would fit in a half.
        """
        is_inherited = (self.links.runs[found.cell] == 1) & (not self.flow.past_kinks)
        halves = (self.links.tile[found.cell] >= 0) & ~(is_inherited & (found.tile > 0))
        fits = (2 * found.boxes.rad <= BOX_SHARE * self.cells.radius[found.cell]).all(1)
        rows = np.flatnonzero(wanted := wanted & found.can_improve & (fits | ~halves))
        self.request(
            boxes.mid[rows], halves[rows].astype(np.intp), np.full(len(rows), self.flow.tightening)
        )
        return wanted

    def request(self, x: Floats, halvings: Indices, tightening: Floats) -> None:
        """Put the smallest cells around these points on the waiting list, to be done more finely.

        Each is first halved so often for each input.
        """
        if not len(x):
            return
        cells = self.find(Ball.exact(x)).cell
        cells, first = np.unique(cells, return_index=True)
        x, halvings, tightening = x[first], halvings[first], tightening[first]
        is_new = ~np.isin(cells, list(self.waiting)) & ~self.links.is_final[cells]
        left = halvings * is_new * x.shape[1]
        finer = np.fmax(self.cells.tolerance[cells] / tightening, LAST_TOLERANCE)
        # The shape of a cell that was halved in flight suits the flow, and is kept.
        is_shaped = (self.links.runs[cells] > 0) & (self.cells.depth[cells] >= 2 * x.shape[1])
        stretch = np.where(is_shaped[:, None], 1 / self.cells.radius[cells], self.flow.stretch)
        while len(rows := np.flatnonzero(left)):
            old = rows_of(self.cells, cells[rows])
            axes = (old.radius * stretch[rows]).argmax(1)
            can = self.flow.can_halve(old, axes)
            self.links.is_final[cells[rows[~can]]], left[rows[~can]] = True, 0
            rows, axes = rows[can], axes[can]
            u = np.matvec(inverse(old.frame[can]), x[rows])[np.arange(len(rows)), axes]
            is_upper = u > self.cells.centre[cells[rows], axes]
            cells[rows], left[rows] = self._halve(cells[rows], axes) + is_upper, left[rows] - 1
        self.cells.tolerance[cells[is_new]] = finer[is_new]
        self.waiting.update(cells[is_new].tolist())

    def request_around(self, x: Floats, halvings: int, tolerance: float) -> None:
        """In an atlas that is still empty, ask only for small cells around these points."""
        for _ in range(halvings * x.shape[1]):
            cells = rows_of(self.cells, np.unique(self.find(Ball.exact(x)).cell))
            axes = (cells.radius * self.flow.stretch).argmax(1)
            can = self.flow.can_halve(cells, axes)
            self._halve(cells.number[can], axes[can])
        self.waiting = set(self.find(Ball.exact(x)).cell.tolist())
        self.cells.tolerance[:] = tolerance

    def _halve(self, cells: Indices, axes: Indices) -> Indices:
        self._branch([Branching(cells, axes, rows_of(self.cells, cells).halves(axes))])
        return self.links.child[cells]

    def _branch(self, branchings: list[Branching]) -> None:
        """Their children get the next numbers."""
        first = len(self.cells.number)
        cells = stacked([self.cells, *(branching.children for branching in branchings)])
        self.cells = cells._replace(number=np.arange(len(cells.number)))
        none = np.full(len(cells.number) - first, -1)
        self.links = links = stacked([self.links, Links(none, none, none, none + 1, none > 0)])
        for parents, axes, _ in branchings:
            counts = np.where(axes < 0, 1, 2)
            links.axis[parents], links.child[parents] = axes, first + counts.cumsum() - counts
            links.runs[first : first + counts.sum()] = links.runs[parents].repeat(counts)
            first += int(counts.sum())

    def integrate_waiting(self, budget: Budget | None = None, until_trouble: bool = False) -> None:
        """What is left when the budget ends stays in `running`, for the next call."""
        budget, cells = budget or self.budget, np.array(sorted(self.waiting), dtype=np.intp)
        self.waiting = set()
        if len(cells := cells[self.links.child[cells] < 0]):
            self.links.runs[cells] += 1
            self.running.append(self.flow.start(rows_of(self.cells, cells)))
            self._requested += self.running[-1].cells.share.sum()
        with suppress(OutOfReach), budget.stopping(), self._scheduler.working():
            while self.running and not budget.exhausted and len(self.cells.number) <= MOST_CELLS:
                results, rest = self._scheduler.run(self.running, self._next_probe, budget)
                for progress in results:
                    self._record(progress, budget)
                    rest += progress.waiting
                    self._starting += progress.starting
                rest = self._probed(rest, budget)
                if not rest or sum(cohort.size for cohort in self._starting) > ENOUGH_COMPANY:
                    rest, self._starting = rest + by_leg(self._starting), []
                self.running = rest
                budget.report("enclosing the flow", min(self._finished / self._requested, 1.0))
                if until_trouble and self.trouble:
                    return

    def gaps(self) -> Cells:
        """The cells without halves that have no tile of their own. The other tiles cover the rest.

        The centre of a cell is off by a rounding for each halving, which the margin of its disc
        outweighs: see FINEST_CELL.
        """
        is_known = np.isfinite(self.tiles.error).all(1)[np.maximum(self.links.tile, 0)]
        return rows_of(self.cells, (self.links.child < 0) & ~is_known)

    def _record(self, progress: Progress, budget: Budget) -> None:
        """Take over the cells and tiles of a run."""
        first = len(self.cells.number)

        def renumbered(numbers: Indices) -> Indices:
            return np.where(numbers < 0, first - 1 - numbers, numbers)

        self._branch([b._replace(parents=renumbered(b.parents)) for b in progress.branchings])
        for cohort in progress.waiting + progress.starting:
            cohort.cells.number[:] = renumbered(cohort.cells.number)
        self._finished += progress.finished
        if progress.endings:
            cells, tiles, obstacles = zip(*progress.endings, strict=True)
            numbers = renumbered(np.concatenate([ended.number for ended in cells]))
            self.links.tile[numbers] = len(self.tiles.error) + np.arange(len(numbers))
            self.tiles = stacked([self.tiles, *tiles])
            self._note_failures(numbers, np.concatenate(obstacles), budget)

    def _note_failures(self, cells: Indices, obstacles: Indices, budget: Budget) -> None:
        """A cell is given up if it is as small as can be, or if the flow stops from its centre."""
        hopeless = obstacles == Obstacle.NEARBY
        if hopeless.any() and not self.trouble:
            self.trouble = rows_of(self.cells, cells[hopeless]).middle[0], Obstacle.NEARBY
        self.links.is_final[cells[hopeless]] = True
        again = cells[(obstacles != Obstacle.NONE) & ~hopeless & (self.links.runs[cells] > 2)]
        if self.trouble:  # the answer cannot be complete, so its edge is not worth tracing
            self.links.is_final[again] = True
        elif len(again):
            self.links.is_final[
                again[self._stops(rows_of(self.cells, again[:8]).middle, budget)]
            ] = True

    def _stops(self, points: Floats, budget: Budget) -> Indices:
        """The points from which the flow does not reach T."""
        obstacles = self.flow.obstacles_at(points, budget)
        if len(stops := np.flatnonzero(obstacles)) and not self.trouble:
            self.trouble = points[stops[0]], Obstacle(obstacles[stops[0]])
        return stops

    @property
    def _next_probe(self) -> int:
        if all(program.is_lipschitz for program in self.flow.programs):
            return MAX_DEPTH + 1
        return self._probed_depth + PROBE_DEPTH + 2 * len(self.region.mid)

    def _probed(self, cohorts: list[Cohort], budget: Budget) -> list[Cohort]:
        """Near a blow-up, halving would never end. So deep cells are dropped once one is seen."""
        deep = [c.cells.depth >= self._next_probe for c in cohorts]
        if not any(rows.any() for rows in deep):
            return cohorts
        cells = stacked(rows_of(c.cells, rows) for c, rows in zip(cohorts, deep, strict=True))
        sample = cells.middle[np.unique(np.linspace(0, len(cells.number) - 1, 4).astype(np.intp))]
        if not self.trouble and not len(self._stops(sample, budget)):
            self._probed_depth = int(cells.depth.max())
            return cohorts
        self.links.is_final[cells.number] = True
        rest = (cohort.part(~rows) for cohort, rows in zip(cohorts, deep, strict=True))
        return [cohort for cohort in rest if cohort.size]
