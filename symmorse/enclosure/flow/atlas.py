"""Taylor models of a neural ODE on the cells of nested grids, integrated when first asked for.

Nothing here needs to be exact: `BoxFlow.enclose` checks that a box lies inside its tile.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.flow.tiles import BoxFlow, Tiles
from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.exact import Floats

CELL_SHARE = 0.8
"""A cell's radius over its tile's. Cauchy's estimates need the margin."""
BOX_SHARE = 0.95
"""How far out in a tile a box may reach."""
LAST_TOLERANCE = 1e-14
FIRST_CUTS = {1: 4, 2: 3, 3: 2, 4: 1, 5: 1, 6: 1}
"""How often level 0 halves each side, by number of inputs."""
PROBE_LEVEL, LAST_LEVEL = 2, 42
"""From the first on, the centre of a failed cell is tried before the cell is split."""


class Found(NamedTuple):
    """Per box, from the cells that hold it and have been tried. −1 stands for none."""

    best: Indices
    """The tile with about the least error in the gradient."""
    deepest: Indices
    is_final: Mask
    """Whether smaller cells would be no better."""


class Atlas:
    def __init__(self, flow: BoxFlow, region: Ball, budget: Budget) -> None:
        self.flow, self.region, self.budget = flow, region, budget
        inputs, spread = len(region.mid), np.log2(flow.stretch * region.rad)
        # An input that hardly moves the initial state is cut less often.
        lag = np.nan_to_num(np.floor(spread.max() - spread), nan=0, posinf=2 * LAST_LEVEL)
        self._cuts = FIRST_CUTS.get(inputs, 0) - lag
        self._cells: dict[int, dict[bytes, int]] = {}
        self.waiting: dict[tuple[int, bytes], tuple[Floats, float]] = {}
        """The centre and tolerance of each requested cell: a batch costs hardly more than one."""
        self.obstacle: str | None = None
        """Why the flow stops at some point of the region, once that is seen."""
        # Entry −1 of each table describes the absence of a tile; new entries go before it.
        origin, terms = np.zeros((1, inputs)), np.zeros((1, flow.basis.size))
        self.tiles = Tiles(origin, origin + 1, terms, np.array([np.inf]))
        self.levels, self.tolerances = np.array([-1]), np.array([flow.tolerance])
        self._is_last = np.array([False])

    def _cell(self, levels: Indices | int, x: Floats) -> Ball:
        counts = 2.0 ** np.maximum(self._cuts + np.reshape(levels, (-1, 1)), 0)
        radius, corner = self.region.rad / counts, self.region.mid - self.region.rad
        position = np.floor((x - corner) / (2 * radius)).clip(0, counts - 1)
        return Ball(corner + (2 * position + 1) * radius, np.broadcast_to(radius, x.shape))

    def fits(self, levels: Indices | int, boxes: Ball) -> Mask:
        return _fits(self._cell(levels, boxes.mid), boxes)

    def find(self, boxes: Ball) -> Found:
        best, deepest = np.full((2, boxes.shape[0]), -1)
        least = np.full(len(best), np.inf)
        for level, known in sorted(self._cells.items()):
            cells = self._cell(level, boxes.mid)
            rows = np.flatnonzero(_fits(cells, boxes))
            tiles = np.array([known.get(key, -1) for key in _keys(cells.mid[rows])], dtype=np.intp)
            rows, tiles = rows[tiles >= 0], tiles[tiles >= 0]
            deepest[rows] = tiles
            blur = self.tiles.error[tiles] * 2.0**level
            better = blur < least[rows] / 1.5
            best[rows[better]], least[rows[better]] = tiles[better], blur[better]
        only_rounding = (
            (self.tolerances[deepest] == LAST_TOLERANCE) & (best != deepest) & (best >= 0)
        )
        return Found(best, deepest, only_rounding | self._is_last[deepest])

    def request(self, levels: Indices, x: Floats, tolerances: Floats) -> Mask:
        """Put the cells around these points on the waiting list. False where one has been tried."""
        centres = self._cell(levels, x).mid
        names = list(zip(levels.tolist(), _keys(centres), strict=True))
        new = np.array([key not in self._cells.get(level, ()) for level, key in names], dtype=bool)
        for row in np.flatnonzero(new):
            self.waiting.setdefault(names[row], (centres[row], tolerances[row]))
        return new

    def integrate_waiting(self) -> None:
        new, self.waiting = self.waiting, {}
        levels = np.array([level for level, _ in new])
        centres, tolerances = map(np.array, zip(*new.values(), strict=True))
        cells = self._cell(levels, centres)
        tolerances = np.fmax(tolerances, LAST_TOLERANCE)
        tiles = self._integrate(cells, levels, tolerances)
        known = np.isfinite(tiles.error)
        final = levels >= LAST_LEVEL
        if self.obstacle:  # the search cannot be complete, so its edge is not worth tracing
            final |= ~known & (levels > PROBE_LEVEL + 1)
        probed = ~known & ~final & (levels >= PROBE_LEVEL)
        final[probed] |= self._stops(cells.mid[probed])
        first = len(self.levels) - 1
        self.tiles, self.levels, self.tolerances, self._is_last = (
            Tiles(*map(_extended, self.tiles, tiles, strict=False)),
            _extended(self.levels, levels),
            _extended(self.tolerances, tolerances),
            _extended(self._is_last, final),
        )
        for index, (level, key) in enumerate(new, first):
            self._cells.setdefault(level, {})[key] = index

    def _integrate(self, cells: Ball, levels: Indices, tolerances: Floats) -> Tiles:
        discs, patience = Ball(cells.mid, cells.rad / CELL_SHARE), np.ldexp(0.25, -levels)
        parts = [
            self.flow.tiles(discs[rows], tolerances[rows], patience[rows], self.budget)
            for rows in self._batches(len(levels))
        ]
        return Tiles(*map(np.concatenate, zip(*parts, strict=True)))

    def _stops(self, points: Floats) -> Mask:
        stops = np.zeros(len(points), dtype=bool)
        for rows in self._batches(len(points)):
            obstacles = self.flow.obstacles_at(points[rows], self.budget)
            for row, obstacle in zip(rows, obstacles, strict=True):
                if obstacle:
                    stops[row], self.obstacle = True, self.obstacle or obstacle.near(points[row])
        return stops

    def _batches(self, count: int) -> list[Indices]:
        return np.array_split(np.arange(count), -(-count // self.flow.batch)) if count else []


def _fits(cells: Ball, boxes: Ball) -> Mask:
    reach = np.abs(boxes.mid - cells.mid) + boxes.rad
    return np.asarray((reach <= cells.rad * (BOX_SHARE / CELL_SHARE)).all(1))


def _keys(centres: Floats) -> list[bytes]:
    return [centre.tobytes() for centre in centres]


def _extended(table: np.ndarray, entries: np.ndarray) -> np.ndarray:
    return np.concatenate([table[:-1], entries, table[-1:]])
