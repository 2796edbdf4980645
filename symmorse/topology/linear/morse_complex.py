"""The Morse complex of a descent, modulo 2.

A cell is named by its top vertex and, per axis there, the side of its falling edge or None. The
cells with one top vertex are paired along an axis with one falling edge. At a critical vertex they
are paired too, except for the cell on the positive side of each falling axis. This is a discrete
gradient in Forman's sense, so the unpaired cells carry the homology.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from heapq import heappop, heappush
from itertools import count

import numpy as np

from symmorse.enclosure.rounding import Indices
from symmorse.topology.linear.descent import Descent

Sides = tuple[int | None, ...]
Cell = tuple[int, Sides]


class MorseComplex:
    """Of each group of vertices, relative to the vertices that are below the group."""

    def __init__(self, descent: Descent, groups: Indices) -> None:
        self._descent, self._groups, self._skeleton = descent, groups, descent.skeleton
        self._star = cache(self._star_of)

    def homology(self, critical: Indices, degrees: int) -> list[int]:
        """The ranks in the first degrees, given the critical vertices of one group."""
        indices = self._descent.indices[critical]
        cells = [critical[indices == k].tolist() for k in range(degrees + 1)]
        ranks = [0, *(self._rank(cells[k + 1]) if cells[k] else 0 for k in range(degrees))]
        return [len(cells[k]) - ranks[k] - ranks[k + 1] for k in range(degrees)]

    def _rank(self, sources: Sequence[int]) -> int:
        """Of the boundary map on critical vertices of one index.

        All their boundaries flow down together: each cell carries a bit per source.
        """
        chain: dict[Cell, int] = {}
        queue: list[tuple[int, int, Cell]] = []
        arrivals = count()

        def add(cells: Iterable[Cell], bits: int) -> None:
            for cell in cells:
                if cell not in chain:
                    heappush(queue, (self._depths[cell[0]], next(arrivals), cell))
                chain[cell] = chain.get(cell, 0) ^ bits

        for bit, vertex in enumerate(sources):
            sides = tuple(1 if min(ends) >= 0 else None for ends in self._star(vertex)[1])
            add(self._facets((vertex, sides)), 1 << bit)
        while queue:
            self._skeleton.budget.charge(1)
            cell = heappop(queue)[2]
            if (partner := self._partner(cell)) is None:
                continue
            if (bits := chain.pop(cell)) and partner[1].count(None) < cell[1].count(None):
                add((facet for facet in self._facets(partner) if facet != cell), bits)
        return rank_modulo_two(chain.values())

    def _partner(self, cell: Cell) -> Cell | None:
        """None for a critical cell."""
        vertex, sides = cell
        falling = [[side for side in (0, 1) if ends[side] >= 0] for ends in self._star(vertex)[1]]
        single = (axis for axis, ways in enumerate(falling) if len(ways) == 1)
        double = (axis for axis, ways in enumerate(falling) if ways and sides[axis] != 1)
        if (axis := next(single, None)) is None and (axis := next(double, None)) is None:
            return None
        return vertex, _with(sides, axis, falling[axis][0] if sides[axis] is None else None)

    def _facets(self, cell: Cell) -> Iterator[Cell]:
        """Those whose top is in the group. A vertex tops a facet if all its edges there fall."""
        top, sides = cell
        pairs = list(zip(self._star(top)[0], sides, strict=True))
        fixed = {constraint for constraint, side in pairs if side is None}
        pattern = self._skeleton.pattern(top) | sum(1 << c for c, side in pairs if side)
        group, seen, waiting = self._groups[top], {top}, [top]
        while waiting:
            zeros, below = self._star(vertex := waiting.pop())
            own = tuple(None if c in fixed else pattern >> c & 1 for c in zeros)
            ends = {axis: below[axis][side] for axis, side in enumerate(own) if side is not None}
            rising = [axis for axis, end in ends.items() if end < 0]
            if len(rising) < 2:
                yield from ((vertex, _with(own, axis, None)) for axis in rising or ends)
            for end in ends.values():
                if end >= 0 and end not in seen and self._groups[end] == group:
                    seen.add(end)
                    waiting.append(end)

    def _star_of(self, vertex: int) -> tuple[list[int], list[list[int]]]:
        return self._skeleton.vertices.zeros[vertex].tolist(), self._descent.below[vertex].tolist()

    @cached_property
    def _depths(self) -> list[int]:
        """Per vertex, the most edges on a way down to it. In that order, no cell flows twice."""
        below = self._descent.below
        above = np.bincount(self._descent.lower, minlength=len(below))
        depths, front = np.zeros(len(below), dtype=np.intp), np.flatnonzero(above == 0)
        while len(front):
            self._skeleton.budget.charge(0)
            ends = below[front].ravel()
            reached, edges = np.unique(ends[ends >= 0], return_counts=True)
            above[reached] -= edges
            depths[reached] = depths[front[0]] + 1
            front = reached[above[reached] == 0]
        found: list[int] = depths.tolist()
        return found


def _with(sides: Sides, axis: int, side: int | None) -> Sides:
    return (*sides[:axis], side, *sides[axis + 1 :])


def rank_modulo_two(rows: Iterable[int]) -> int:
    pivots: dict[int, int] = {}
    for row in rows:
        while row.bit_length() in pivots:
            row ^= pivots[row.bit_length()]
        if row:
            pivots[row.bit_length()] = row
    return len(pivots)


def by_group(vertices: Indices, groups: Indices) -> dict[int, Indices]:
    """The vertices of each group that has any."""
    ordered = vertices[np.argsort(groups[vertices], kind="stable")]
    names, starts = np.unique(groups[ordered], return_index=True)
    return dict(zip(names.tolist(), np.split(ordered, starts[1:]), strict=False))
