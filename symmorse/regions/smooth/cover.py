"""A cover of one class by cells, refined until it settles the components.

Cells that are proved to miss the class are dropped. The class is open, so a path in it can cross
from cell to cell through facets: separate pieces of the cover hold separate components. And each
component holds a maximum of the least margin on the closed domain. Once every cell is inside the
class or free of such maxima, there are no more components than clusters of inside cells that may
hold one. Refinement makes the two counts meet, unless the class changes shape under the slightest
change of the weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import count, pairwise

import numpy as np
from flint import arb

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.rounding import Indices, Mask
from symmorse.exact import Floats, Vector, float_bounds
from symmorse.networks import MLP, Box
from symmorse.regions.smooth.cells import Cells, Examiner
from symmorse.regions.smooth.enclosures import MarginEnclosure
from symmorse.regions.walks import component_roots, fewest_edges

MAX_CELLS = 1_000_000
_ROUND = 4096
"""The cells halved at a time, or an eighth of all if that is more."""
_PATIENCE = 10_000
"""The cells still halved, for the lower bound, once the upper bound is lost."""
_NEIGHBOURS = 64
"""The points that are located at a time."""


class Cover:
    """Of the set where all outputs of `margins` are positive. Work can stop and be resumed."""

    def __init__(self, margins: MLP | MarginEnclosure, box: Box, budget: Budget) -> None:
        self.box = box
        self._examiner = examiner = Examiner(margins, box, budget)
        lower, upper = examiner.lower[None], examiner.upper[None]
        whole = examiner.examine(lower, upper, np.array([False]), budget)
        self.cells = whole.take(~whole.outside)
        self.edges: Indices = np.empty((0, 2), dtype=np.intp)
        """The pairs of cells that share part of a facet."""

    def settle(self, budget: Budget) -> None:
        """Refine until the bounds meet, or double precision cannot bring them closer."""
        patience = _PATIENCE
        while (rows := np.flatnonzero(self.cells.doubtful & ~self.cells.stuck)).size:
            if (self.cells.doubtful & self.cells.stuck).any():
                patience -= len(rows)
            if patience < 0:
                return
            self._halve(rows, budget)
        while (rows := self._between(self._peaks(), budget)).size:
            self._halve(rows, budget)

    def witnesses(self, walls_separate: bool = True) -> list[Box]:
        """Boxes inside the class, each in another component.

        Unless the walls separate, the components that reach them may join beyond the box.
        """
        cells, inside = self.cells, np.flatnonzero(self.cells.inside)
        sizes = np.log(cells.upper - cells.lower).sum(1)
        ranked = inside[np.lexsort((-sizes[inside], cells.climbs[inside]))]
        pieces = self._pieces()
        if not walls_separate:
            pieces[np.isin(pieces, pieces[self._at_walls()])] = -1
        _, first = np.unique(pieces[ranked], return_index=True)
        return [Box(self._common_sides([row])) for row in ranked[first]]

    def most_components(self) -> int | None:
        if self.cells.doubtful.any():
            return None
        return len(np.unique(self._clusters()[self._peaks()]))

    def sticking_point(self) -> Vector | None:
        """A point near which halving cells tells no more."""
        rank = self.cells.stuck * (1 + self.cells.doubtful)
        return self._centre([int(rank.argmax())]) if rank.any() else None

    def route(self, a: Sequence[arb], b: Sequence[arb], budget: Budget) -> list[Vector] | None:
        """The corners of a way through inside cells between two points of the class.

        None proves that the class has no path between them.
        """
        while True:
            starts, ends, pieces = self._near(a), self._near(b), self._pieces()
            if not np.isin(pieces[starts], pieces[ends]).any():
                return None
            inside = self.cells.inside
            pair = np.array([rows[inside[rows].argmax()] for rows in (starts, ends)])
            if not inside[pair].all():
                rows = np.unique(pair[~inside[pair] & ~self.cells.stuck[pair]])
            elif len(set(self._clusters()[pair])) == 1:
                walk = fewest_edges(len(inside), self._inner_edges(), *pair.tolist())
                return list(map(self._centre, pairwise(walk)))
            else:
                rows = self._between(pair, budget)
            if not rows.size:
                raise OutOfReach("the class is too narrow for double precision")
            self._halve(rows, budget)

    def encloses(self, x: Sequence[arb]) -> bool:
        """Whether the component of a point of the class is proved to stay off the walls."""
        pieces = self._pieces()
        return not np.isin(pieces[self._near(x)], pieces[self._at_walls()]).any()

    def pieces_at(self, points: Floats) -> Indices:
        """Per point of the class, the name of its piece. A name lasts until cells are halved."""
        cells, pieces = self.cells, self._pieces()
        names, order = np.empty(len(points), dtype=np.intp), np.lexsort(points.T)
        for rows in np.split(order, range(_NEIGHBOURS, len(order), _NEIGHBOURS)) * bool(len(order)):
            x = points[rows]
            near = np.flatnonzero(((cells.lower <= x.max(0)) & (cells.upper >= x.min(0))).all(1))
            holds = ((cells.lower[near] <= x[:, None]) & (cells.upper[near] >= x[:, None])).all(2)
            assert holds.any(1).all(), "a point of the class is not covered"
            names[rows] = pieces[near[holds.argmax(1)]]
        return names

    def enclosed_pieces(self, budget: Budget) -> dict[int, bool | None]:
        """Once each piece holds one component: by name, whether that stays off the walls."""
        while True:
            cells, pieces, at_walls = self.cells, self._pieces(), self._at_walls()
            names, reaching = np.unique(pieces[cells.inside]), pieces[at_walls & cells.inside]
            unsure = at_walls & np.isin(pieces, np.setdiff1d(names, reaching))
            rows = np.flatnonzero(unsure & ~np.isin(pieces, pieces[unsure & cells.stuck]))
            if not 0 < len(rows) < _PATIENCE:
                break
            self._halve(rows, budget)
        enclosed = dict.fromkeys(names.tolist(), True) | dict.fromkeys(reaching.tolist(), False)
        return enclosed | dict.fromkeys(pieces[unsure].tolist())

    def tip(self, name: int) -> Floats:
        """The middle of the facet by which a piece reaches furthest along the first axis."""
        rows = np.flatnonzero(self._pieces() == name)
        cell = self.cells.take(rows[self.cells.upper[rows, 0].argmax()][None])
        return np.r_[cell.upper[0, 0], 0.5 * cell.lower[0, 1:] + 0.5 * cell.upper[0, 1:]]

    def _near(self, x: Sequence[arb]) -> Indices:
        """The cells that may hold the point."""
        floor, ceiling = np.array(list(map(float_bounds, x))).T
        return np.flatnonzero(((self.cells.lower <= ceiling) & (self.cells.upper >= floor)).all(1))

    def _at_walls(self) -> Mask:
        cells, whole = self.cells, self._examiner
        touches: Mask = ((cells.lower <= whole.lower) | (cells.upper >= whole.upper)).any(1)
        return touches

    def _peaks(self) -> Indices:
        """The inside cells that may hold a maximum."""
        return np.flatnonzero(self.cells.inside & ~self.cells.climbs)

    def _common_sides(self, rows: Sequence[int]) -> list[tuple[Fraction, Fraction]]:
        """Of the part of the box that lies in all these cells."""
        cells = self.cells.take(np.array(rows))
        sides = zip(self.box.sides, cells.lower.max(0), cells.upper.min(0), strict=True)
        return [(max(low, Fraction(a)), min(high, Fraction(b))) for (low, high), a, b in sides]

    def _centre(self, rows: Sequence[int]) -> Vector:
        return tuple((low + high) / 2 for low, high in self._common_sides(rows))

    def _inner_edges(self) -> Indices:
        edges: Indices = self.edges[self.cells.inside[self.edges].all(1)]
        return edges

    def _pieces(self) -> Indices:
        return component_roots(len(self.cells.inside), self.edges)

    def _clusters(self) -> Indices:
        return component_roots(len(self.cells.inside), self._inner_edges())

    def _between(self, anchors: Indices, budget: Budget) -> Indices:
        """The boundary cells on the shortest ways between the clusters of these inside cells."""
        cells, clusters = self.cells, self._clusters()
        seeds = np.unique(clusters[anchors])
        pieces = self._pieces()
        contested = np.bincount(pieces[seeds], minlength=len(pieces))[pieces] > 1
        usable = contested & (cells.inside | ~cells.stuck)
        edges = clusters[self.edges[usable[self.edges].all(1)]]
        ways = _meeting_ways(len(pieces), edges[edges[:, 0] != edges[:, 1]], seeds, budget)
        return np.flatnonzero(ways & ~cells.inside)

    def _halve(self, rows: Indices, budget: Budget) -> None:
        """The lower half takes the place of a cell, and the upper half goes to the end."""
        size = len(self.cells.inside)
        if size > MAX_CELLS:
            raise OutOfReach(f"more than {MAX_CELLS:,} cells are needed")
        if len(rows) > (most := max(_ROUND, size // 8)):
            volumes = np.log(self.cells.upper[rows] - self.cells.lower[rows]).sum(1)
            rows = rows[np.argsort(-volumes, kind="stable")[:most]]
        parents = self.cells.take(rows)
        halved = np.arange(self.box.dimension) == parents.axis[:, None]
        middle = 0.5 * parents.lower + 0.5 * parents.upper
        halves = self._examiner.examine(
            np.concatenate([parents.lower, np.where(halved, middle, parents.lower)]),
            np.concatenate([np.where(halved, middle, parents.upper), parents.upper]),
            np.tile(parents.climbs, 2),
            budget,
        )
        order = np.r_[:size, size + len(rows) : size + 2 * len(rows)]
        order[rows] = size + np.arange(len(rows))
        cells = Cells.joined([self.cells, halves]).take(order)
        edges, kept = _inherited(self.edges, rows, cells), ~cells.outside
        edges = (np.cumsum(kept) - 1)[edges[kept[edges].all(1)]]
        self.cells, self.edges = cells.take(kept), edges


def _inherited(edges: Indices, rows: Indices, cells: Cells) -> Indices:
    """The edges after halving, when the upper halves of `rows` are the last cells."""
    size = len(cells.inside)
    twin = np.full(size, -1)
    twin[rows] = np.arange(size - len(rows), size)
    changed = (twin[edges] >= 0).any(1)
    a, b = edges[changed].T
    a, b = np.concatenate([a, twin[a], a, twin[a]]), np.concatenate([b, b, twin[b], twin[b]])
    pairs = np.stack([a, b], 1)[(a >= 0) & (b >= 0)]
    low, high = cells.lower[pairs].max(1), cells.upper[pairs].min(1)
    meet = (low <= high).all(1) & ((low == high).sum(1) == 1)
    return np.concatenate([edges[~changed], pairs[meet], np.stack([rows, twin[rows]], 1)])


def _meeting_ways(size: int, edges: Indices, seeds: Indices, budget: Budget) -> Mask:
    """Grow a tree from each seed, and mark the branches along which two of them soon meet."""
    owner, parent = np.full(size, -1), np.arange(size)
    owner[seeds] = seeds
    tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
    meetings, last_depth = [seeds[:0]], np.inf
    for depth in count():
        budget.charge(0)
        reached, free = owner[tails] >= 0, owner[heads] < 0
        meet = reached & ~free & (owner[tails] != owner[heads])
        meetings.append(np.concatenate([tails[meet], heads[meet]]))
        if meetings[-1].size:
            last_depth = min(last_depth, 2 * depth + 1)
        if depth >= last_depth or not (growing := reached & free).any():
            break
        parent[heads[growing]] = tails[growing]
        owner[heads[growing]] = owner[parent[heads[growing]]]
        tails, heads = tails[free], heads[free]
    marked, tips = np.zeros(size, dtype=bool), np.concatenate(meetings)
    while tips.size:
        marked[tips] = True
        tips = np.unique(parent[tips][~marked[parent[tips]]])
    return marked
