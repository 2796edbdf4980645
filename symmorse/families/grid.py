"""Sets of parameters as unions of the closed tiles of a fine grid.

Tiles are numbered along the last axis first, with one unused number between two lines. A set is
an array of *runs* [start, stop) of such numbers, so its cost grows with its boundary only.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from symmorse.enclosure.rounding import Indices, Mask
from symmorse.exact import Floats

Runs = NDArray[np.intp]

TILES_PER_SIDE = {1: 2**24, 2: 2**11, 3: 2**7}
"""By the number of parameters; a side gets at least so many, and under twice as many."""
_FINEST = 2.0**-50


class Grid:
    """Its lines are the multiples of a power of two, so they are exact. The region clips them."""

    def __init__(self, region: Floats) -> None:
        self.region = region
        widths = (region[:, 1] - region[:, 0]) / TILES_PER_SIDE[len(region)]
        self.step = 2.0 ** np.floor(np.log2(np.maximum(widths, np.abs(region).max(1) * _FINEST)))
        self._first = np.floor(region[:, 0] / self.step)
        self.counts = (np.ceil(region[:, 1] / self.step) - self._first).astype(np.intp)
        self._shape = (*self.counts[:-1].tolist(), int(self.counts[-1]) + 1)

    def tiles(self, boxes: Floats) -> Indices:
        """Per box and side, the range [first, stop) of the tiles whose interiors it meets."""
        ends = np.stack(
            [np.floor(boxes[..., 0] / self.step), np.ceil(boxes[..., 1] / self.step)], -1
        )
        tiles: Indices = (ends - self._first[:, None]).clip(0, self.counts[:, None]).astype(np.intp)
        return tiles

    def boxes(self, tiles: Indices) -> Floats:
        ends: Floats = (tiles + self._first[:, None]) * self.step[:, None]
        return ends.clip(self.region[:, :1], self.region[:, 1:])

    def halves(self, boxes: Floats, sides: Indices) -> Floats:
        """Each box cut along a grid line. The halves of a box stay next to each other."""
        rows, pairs = np.arange(len(boxes)), np.repeat(self.tiles(boxes), 2, 0)
        middles = pairs[2 * rows, sides].sum(1) // 2
        pairs[2 * rows, sides, 1] = pairs[2 * rows + 1, sides, 0] = middles
        return self.boxes(pairs)

    def lines(self, boxes: Floats) -> tuple[Indices, Floats]:
        """The boxes cut into strips one tile thick along the last axis, and whose each one is."""
        owners, tiles = np.arange(len(boxes)), self.tiles(boxes)
        for side in range(len(self.region) - 1):
            rows, positions = _ranges(tiles[:, side, 0], tiles[:, side, 1])
            owners, tiles = owners[rows], tiles[rows]
            tiles[:, side] = positions[:, None] + [0, 1]
        return owners, self.boxes(tiles)

    def runs(self, boxes: Floats) -> Runs:
        tiles = self.tiles(self.lines(boxes)[1])
        tiles = tiles[tiles[:, -1, 0] < tiles[:, -1, 1]]
        starts = np.ravel_multi_index(tuple(tiles[:, :, 0].T), self._shape)
        return union([np.column_stack([starts, starts + np.diff(tiles[:, -1])[:, 0]])])

    def covers(self, runs: Runs, boxes: Floats) -> Mask:
        """Which boxes are strips that lie within one run."""
        if not len(runs):
            return np.zeros(len(boxes), bool)
        tiles = self.tiles(boxes)
        first, last = (
            np.ravel_multi_index(tuple(t.T), self._shape)
            for t in (tiles[..., 0], tiles[..., 1] - 1)
        )
        run = runs[np.searchsorted(runs[:, 0], first, "right") - 1]
        return np.asarray((run[:, 0] <= first) & (last < run[:, 1]))

    def complement(self, runs: Runs) -> Runs:
        ends = np.arange(1, np.prod(self.counts[:-1]) + 1) * self._shape[-1]
        closed = union([runs, np.column_stack([ends - 1, ends])])
        free = np.column_stack([np.append(0, closed[:-1, 1]), closed[:, 0]])
        return np.asarray(free[free[:, 0] < free[:, 1]])

    def share(self, runs: Runs) -> float:
        return self.volume(self.boxes(self._tiles_of(runs)))

    def volume(self, boxes: Floats) -> float:
        """As a share of the region."""
        return float((np.diff(boxes)[..., 0] / np.diff(self.region)[:, 0]).prod(1).sum())

    def components(self, runs: Runs) -> list[Runs]:
        """The parts that hang together across the faces of tiles."""
        if len(self.region) == 1 or not len(runs):
            return list(runs[:, None])
        from scipy.sparse import coo_array, csgraph  # SciPy is slow to load

        lines, links = self._tiles_of(runs)[:, :, 1], []
        for side in range(len(self.region) - 1):
            moved = runs + np.prod(self._shape[side + 1 :])
            first = np.searchsorted(runs[:, 1], moved[:, 0], "right")
            stop = np.searchsorted(runs[:, 0], moved[:, 1])
            links.append(_ranges(first, np.where(lines[:, side] < self.counts[side], stop, first)))
        ends = np.concatenate(links, 1)
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(runs), len(runs)))
        labels = csgraph.connected_components(graph, directed=False)[1]
        return np.split(runs[np.argsort(labels, kind="stable")], np.bincount(labels).cumsum()[:-1])

    def cells(self, runs: Runs) -> Floats:
        """Few boxes with disjoint interiors that make up the set."""
        tiles = self._tiles_of(runs)
        for side in reversed(range(len(self.region) - 1)):
            others = np.delete(tiles, side, 1).reshape(len(tiles), -1)
            order = np.lexsort([tiles[:, side, 0], *others.T])
            tiles, others = tiles[order], others[order]
            continues = (others[1:] == others[:-1]).all(1) & (
                tiles[1:, side, 0] == tiles[:-1, side, 1]
            )
            stops = tiles[np.append(~continues, True), side, 1]
            tiles = tiles[np.append(True, ~continues)]
            tiles[:, side, 1] = stops
        return self.boxes(tiles)

    def _tiles_of(self, runs: Runs) -> Indices:
        first = np.column_stack(np.unravel_index(runs[:, 0], self._shape))
        tiles = first[:, :, None] + [0, 1]
        tiles[:, -1, 1] += runs[:, 1] - runs[:, 0] - 1
        return np.asarray(tiles)


def union(sets: Iterable[Runs]) -> Runs:
    """Sorted, with runs that touch joined."""
    runs = np.concatenate([np.empty((0, 2), np.intp), *sets])
    if not len(runs):
        return runs
    starts, stops = np.sort(runs, 0).T
    gaps = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.append(True, gaps)], stops[np.append(gaps, True)]])


def _ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """All pairs (row, k) with starts[row] ≤ k < stops[row]."""
    lengths = np.maximum(stops - starts, 0)
    rows = np.repeat(np.arange(len(starts)), lengths)
    return rows, np.arange(len(rows)) + (starts - lengths.cumsum() + lengths)[rows]
