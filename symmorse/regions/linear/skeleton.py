"""The vertices and edges of the linear regions, cut by one neuron after another.

An exact zero counts as negative, as if each cut were moved by an amount that is infinitesimal but
far greater than the move of the cut before. So the complex stays simple: d constraints meet at each
vertex. Several vertices may then sit at one true point, and a cell may be flat, but each cell is
still the convex hull of its vertices, and the network is linear on it.
"""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symmorse.budget import Budget
from symmorse.enclosure.rounding import Indices, Mask
from symmorse.exact import Floats
from symmorse.regions.limits import require_memory, require_time
from symmorse.regions.linear import anchoring, rounding
from symmorse.regions.linear.frames import Frame
from symmorse.regions.linear.patterns import WORD, Words, pack, pair_faces
from symmorse.regions.linear.rounding import Preactivations, blocks
from symmorse.regions.linear.stages import Ray
from symmorse.regions.linear.steps import CuttingStep


class Vertices(NamedTuple):
    positive: Words
    """A bit for each constraint that is positive here."""
    zeros: NDArray[np.int32]
    """The d constraints that define the vertex."""
    sites: Indices
    """Vertices with the same number sit at the same true point."""
    tied: Mask
    """False only if the true cells round the vertex are cones spanned by its edges."""
    values: Floats
    """The table of the current step's pre-activations."""
    radii: Floats


class Edges(NamedTuple):
    ends: Indices
    slots: NDArray[np.int8]
    """At each end, the position in `zeros` of the constraint that the edge leaves."""


class Sites:
    """Numbers for true points, and those that were needed exactly."""

    def __init__(self) -> None:
        self.rays: dict[int, Ray] = {}
        self._count = 0

    def new(self, count: int) -> Indices:
        self._count += count
        return np.arange(self._count - count, self._count)


class Skeleton:
    """`enter` a step, then `cut` by its neurons."""

    step: CuttingStep

    def __init__(self, frame: Frame, budget: Budget) -> None:
        self.budget = budget
        count, self.dimension = frame.zeros.shape
        self.sides = frame.sides.copy()
        """Per constraint, whether this complex has a negative and a positive side."""
        self.made = np.full(frame.positive.shape[1], 2**WORD - 1, dtype=np.uint32)
        """Clear for the pending neurons, which are still to be cut. Their signs are all certain."""
        self._sites = Sites()
        values, tied = frame.rays.astype(float), np.zeros(count, dtype=bool)
        sites, radii = self._sites.new(count), rounding.rounded_radii(values)
        self.replace(
            Vertices(frame.positive, frame.zeros, sites, tied, values, radii),
            Edges(frame.ends, frame.slots),
        )

    def twin(self) -> Skeleton:
        """A copy that shares its vertices and edges, until it enters a step or replaces them."""
        twin = copy(self)
        twin.sides, twin.made = self.sides.copy(), self.made.copy()
        return twin

    def replace(self, vertices: Vertices, edges: Edges) -> None:
        """The arrays have no spare rows, so a cut copies them before it changes them."""
        self._vertices, self.vertex_count = vertices, len(vertices.zeros)
        self._replace_edges(edges)

    def _replace_edges(self, edges: Edges) -> None:
        self._edges, self.edge_count = edges, len(edges.ends)
        self._crossed = np.zeros(0, dtype=np.uint32)
        """Per edge, the bits of word `_word` in which its ends differ."""
        self._word = -1

    @property
    def vertices(self) -> Vertices:
        return Vertices._make(array[: self.vertex_count] for array in self._vertices)

    @property
    def edges(self) -> Edges:
        return Edges._make(array[: self.edge_count] for array in self._edges)

    def is_positive(self, constraint: int) -> Mask:
        word, bit = divmod(constraint, WORD)
        return (self._vertices.positive[: self.vertex_count, word] & (1 << bit)).astype(bool)

    def ray(self, vertex: int) -> Ray:
        """The exact position of a vertex."""
        zeros, sites = self._vertices[1:3]
        site, rays = int(sites[vertex]), self._sites.rays
        if site not in rays:
            self.budget.charge(0)
            rays[site] = self.step.vertex(self.pattern(vertex), zeros[vertex].tolist())
        return rays[site]

    def pattern(self, vertex: int) -> int:
        """A bit for each constraint that is positive at the vertex."""
        return int.from_bytes(self._vertices.positive[vertex].tobytes(), "little")

    def require_room(self, vertices: float, columns: int) -> None:
        """The bytes per vertex allow for the copies and scratch space of later work."""
        require_memory(vertices * (20 * columns + 80 * self.dimension + 12 * len(self.made) + 60))

    def enter(self, step: CuttingStep) -> None:
        """Move the table on by one stage."""
        old, count, width = self.vertices, self.vertex_count, step.stage.width
        self.require_room(count, width)
        self.step = step
        self.sides = np.concatenate([self.sides, step.sides[step.offset :]])
        self.made = np.concatenate([self.made, ~step.cut_bits])
        positive = np.zeros((count, len(self.made)), dtype=np.uint32)
        positive[:, : old.positive.shape[1]] = old.positive
        table = Preactivations(np.empty((count, width)), np.empty((count, width)))
        self.replace(old._replace(positive=positive, **table._asdict()), self.edges)
        is_deep = len(step.chain) >= anchoring.LEAST_DEPTH
        for block in blocks(0, count, max(width, old.values.shape[1])):
            self.budget.charge(0)
            step.floats.apply(
                Preactivations(old.values[block], old.radii[block]), table.rows(block)
            )
            if not is_deep:  # while the block is in the cache
                self._settle_signs(block, table.rows(block))
        if is_deep:
            self._anchor(table)
            for block in blocks(0, count, width):
                self._settle_signs(block, table.rows(block))

    def _anchor(self, table: Preactivations) -> None:
        """Renew the bounds that have grown loose."""
        (positive, zeros), (values, radii) = self._vertices[:2], table
        loose = anchoring.loose_rows(table)
        for block in blocks(0, len(loose), values.shape[1] * (self.dimension + 1)):
            self.budget.charge(0)
            rows = loose[block]
            old = Preactivations(values[rows], radii[rows])
            values[rows], radii[rows] = anchoring.anchored(
                self.step, positive[rows], zeros[rows], old
            )

    def cut(self, neuron: int) -> None:
        """Split the edges where a pending neuron changes sign, and join the new vertices.

        The vertices outside a wall stay, without edges.
        """
        constraint = self.step.offset + neuron
        word, bit = divmod(constraint, WORD)
        if self.step.is_wall:
            inside = self.is_positive(constraint).take(self.edges.ends)
            self._replace_edges(take(self.edges, (inside[:, 0] | inside[:, 1]).nonzero()[0]))
        if word != self._word:
            self._word = word
            self._crossed = self._differences(self.edges.ends)
        crossed = (self._crossed[: self.edge_count] & (1 << bit)).astype(bool).nonzero()[0]
        if len(crossed):
            # Half-edge 2e + i is end i of edge e.
            heads = self._edges.ends[:, 1][crossed]
            self._split(2 * crossed + (self._vertices.positive[:, word][heads] >> bit & 1), neuron)
        self.made[word] |= 1 << bit

    def _differences(self, ends: Indices) -> Words:
        signs = self._vertices.positive[:, self._word][ends]
        return signs[:, 0] ^ signs[:, 1]

    def _split(self, inner: Indices, neuron: int) -> None:
        """Cut the edges whose positive halves are `inner`."""
        count, last = len(inner), self.dimension - 1
        require_time(count * last * 3e-7, self.budget)
        self.budget.charge(count)
        new, added = self._make_room(count)
        (ends, slots), (positive, zeros) = self._edges, self._vertices[:2]
        outer, numbers = inner ^ 1, np.arange(new.start, new.stop)
        a, b = ends.take(inner), ends.take(outer)

        zeros[new] = zeros.take(a, 0)
        zeros[numbers, slots.take(inner)] = zeros[new, last]
        zeros[new, last] = self.step.offset + neuron
        positive[new] = patterns = (positive.take(a, 0) | positive.take(b, 0)) & self.made
        self._place(new, a, b, neuron)

        if not self.step.is_wall:
            halves = self._add_edges(count)
            ends[halves, 0], slots[halves, 0] = b, slots.take(outer)
            ends[halves, 1], slots[halves, 1] = numbers, last
        ends.put(outer, numbers)
        slots.put(outer, last)
        if last:
            rows, leaving = pair_faces(patterns, zeros[new, :last], self.sides)
            across = self._add_edges(len(rows))
            ends[across], slots[across] = rows + new.start, leaving
        signs = positive[:, self._word]
        self._crossed[inner >> 1] = signs[a] ^ signs[new]
        self._crossed[added : self.edge_count] = self._differences(ends[added : self.edge_count])

    def _place(self, new: slice, a: Indices, b: Indices, neuron: int) -> None:
        """Put the new vertices where the neuron vanishes between a (positive) and b."""
        _, _, sites, tied, values, radii = self._vertices
        z, radius = values[:, neuron], radii[:, neuron]
        below = z[b]
        t, t_radius = rounding.crossing_weights(z[a], radius[a], -below, radius[b])
        sites[new], tied[new] = self._sites.new(len(a)), tied[a] & tied[b]
        if np.count_nonzero(below) < len(below):
            ties = (below == 0).nonzero()[0]
            a = np.where(below == 0, b, a)
            sites[new.start + ties] = sites[b[ties]]
            tied[new.start + ties] = tied[b[ties]] = True
        for part in blocks(0, len(a), values.shape[1]):
            block = slice(new.start + part.start, new.start + part.stop)
            left, right, target = a[part], b[part], Preactivations(values[block], radii[block])
            rounding.interpolate(
                Preactivations(values.take(left, 0), radii.take(left, 0)),
                Preactivations(values.take(right, 0), radii.take(right, 0)),
                t[part, None],
                t_radius[part, None],
                target,
            )
            z[block] = radius[block] = 0
            self._settle_signs(block, target)

    def _settle_signs(self, block: slice, table: Preactivations) -> None:
        """Record the signs of the pending neurons, from integers where the floats leave a doubt."""
        self.budget.charge(0)
        if not self.step.cuts:
            return
        values, radii = table
        word = self.step.offset // WORD
        pending = ~self.made[word:]
        certain = np.abs(values) >= radii
        if np.count_nonzero(certain) < certain.size:
            rows = np.flatnonzero((pack(~certain) & pending).any(axis=1))
            rays = [self.ray(vertex) for vertex in (rows + block.start).tolist()]
            exact = {ray: self._rounded_values(ray) for ray in set(rays)}
            for row, ray in zip(rows.tolist(), rays, strict=True):
                values[row] = exact[ray]
            radii[rows] = rounding.rounded_radii(values[rows])
        self._vertices.positive[block, word:] |= pack(values > 0) & pending

    def _rounded_values(self, ray: Ray) -> Floats:
        self.budget.charge(0)
        return self.step.rounded_values(ray)

    def _make_room(self, count: int) -> tuple[slice, int]:
        """For a cut with `count` vertices: their rows, and the row of its first edge."""
        new = slice(self.vertex_count, self.vertex_count + count)
        if new.stop > len(self._vertices.zeros):
            self.require_room(new.stop + count, self.step.stage.width)
            self._vertices = Vertices._make(_roomier(x, new.stop) for x in self.vertices)
        most_edges = self.edge_count + count * self.dimension
        if most_edges > len(self._crossed):
            self._crossed = _roomier(self._crossed[: self.edge_count], most_edges)
            self._edges = Edges._make(_roomier(x, most_edges) for x in self.edges)
        self.vertex_count = new.stop
        return new, self.edge_count

    def _add_edges(self, count: int) -> slice:
        self.edge_count += count
        return slice(self.edge_count - count, self.edge_count)


def take[Columns: (Vertices, Edges)](columns: Columns, rows: Indices) -> Columns:
    taken: list[Any] = [array.take(rows, 0) for array in columns]
    return type(columns)(*taken)


def concatenate[Columns: (Vertices, Edges)](first: Columns, second: Columns) -> Columns:
    pairs: Iterable[Any] = zip(first, second, strict=True)
    return type(first)(*map(np.concatenate, pairs))


def _roomier(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """A copy with spare rows, which take no real memory until they are written."""
    larger = np.empty((2 * rows + min(4 * rows + 64, 2**14), *array.shape[1:]), dtype=array.dtype)
    larger[: len(array)] = array
    return larger
