"""Which way each edge of a skeleton falls, and the vertices that this makes critical.

The skeleton is simple, so a vertex has d axes, each with an edge on one side or on both. A function
that is linear on each cell is there a sum of one function per axis. Its lower link is the join of
the falling edges of the axes: contractible if some axis has exactly one, and otherwise a sphere.
The vertex is then critical, and its index is the number of axes on which both edges fall.

A level edge is tilted by comparing the gauge and then the coordinates, which is an infinitesimal
change of the function. An edge of length zero has the direction that the moved cuts give it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat

from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.regions.linear.patterns import has_bit
from symmorse.regions.linear.skeleton import Edges, Skeleton
from symmorse.regions.linear.stages import apply, preactivations

REGULAR = -1
"""In place of an index."""


class Height(NamedTuple):
    """±(a column of the skeleton's table), divided by the gauge or by the column `unit`."""

    column: int
    sign: int = 1
    unit: int | None = None


class Descent:
    """The given edges, directed downhill. At their vertices, all other edges must rise."""

    def __init__(self, skeleton: Skeleton, edges: Edges, height: Height) -> None:
        self.skeleton, self._height = skeleton, height
        self._exact = cache(self._exact_at)
        rises, doubtful = self._rises_in_floats(edges.ends)
        self.level: Mask = np.zeros(len(rises), dtype=bool)
        """Per edge, whether the true function is constant on it."""
        sites = skeleton.vertices.sites
        for edge in np.flatnonzero(doubtful).tolist():
            skeleton.budget.charge(1)
            a, b = edges.ends[edge].tolist()
            change = self._change(a, b) if sites[a] != sites[b] else [0]
            self.level[edge] = change[0] == 0
            if not any(change):
                change = self._slopes(a, b, int(edges.slots[edge, 0]))
            rises[edge] = next(filter(None, change)) > 0
        top = 2 * np.arange(len(rises)) + rises
        self.upper: Indices = edges.ends.take(top)
        self.lower: Indices = edges.ends.take(top ^ 1)
        self._places: Indices = self.upper * skeleton.dimension + edges.slots.take(top)

    @cached_property
    def indices(self) -> Indices:
        """Per vertex, its index or REGULAR."""
        count, axes = self.skeleton.vertex_count, self.skeleton.dimension
        falling = np.bincount(self._places, minlength=count * axes)
        found: Indices = np.bincount(self.upper, minlength=count) // 2
        found[np.flatnonzero(falling == 1) // axes] = REGULAR
        return found

    @cached_property
    def below(self) -> Indices:
        """Per vertex, axis and side, the end of the edge if it falls, and otherwise −1."""
        positive, zeros = self.skeleton.vertices[:2]
        table = np.full((*zeros.shape, 2), -1)
        sides = has_bit(positive, self.lower, zeros.take(self._places))
        table.put(2 * self._places + sides, self.lower)
        return table

    def _rises_in_floats(self, ends: Indices) -> tuple[Mask, Mask]:
        """Whether each edge rises from end 0 to end 1, and where that is in doubt."""
        (column, sign, unit), (a, b) = self._height, ends.T
        vertices = self.skeleton.vertices
        f = Ball(sign * vertices.values[:, column], vertices.radii[:, column])
        if unit is None or self.skeleton.step.frame.bounded:
            low, high = f.ends
            rises, falls = low[b] > high[a], high[b] < low[a]
        else:
            w = Ball(vertices.values[:, unit], vertices.radii[:, unit])
            low, high = (f[b] * w[a] - f[a] * w[b]).ends
            rises, falls = low > 0, high < 0
        return rises, ~(rises | falls)

    def _exact_at(self, vertex: int) -> tuple[list[int], int]:
        """The numerators of the height and of what breaks its ties, and their denominator."""
        (column, sign, unit), step = self._height, self.skeleton.step
        ray = self.skeleton.ray(vertex)
        gauge = step.frame.gauge(ray)
        value = sign * int(preactivations(step.stages, ray)[column])
        return [value, gauge, *ray], gauge if unit is None else ray[-1]

    def _change(self, a: int, b: int) -> Sequence[int | fmpz]:
        """A positive multiple of the change from a to b, which is zero only at one true point."""
        (at_a, scale_a), (at_b, scale_b) = self._exact(a), self._exact(b)
        return [q * scale_a - p * scale_b for p, q in zip(at_a, at_b, strict=True)]

    def _slopes(self, a: int, b: int, slot: int) -> Sequence[int | fmpz]:
        """The same from the edge's direction, along which only the constraint in `slot` moves."""
        skeleton, (column, sign, unit) = self.skeleton, self._height
        step, zeros = skeleton.step, skeleton.vertices.zeros[a].tolist()
        pattern = skeleton.pattern(a) | skeleton.pattern(b)
        *rows, height = step.forms(pattern, [*zeros, step.offset + column])
        leaving, gauge = rows.pop(slot), step.frame.gauge_form(pattern)
        scale = gauge if unit is None else (*[0] * len(zeros), 1)
        kernel, _ = fmpz_mat([*rows, scale]).nullspace()
        direction = kernel.transpose().entries()[: len(scale)]
        away, slope, growth = apply(fmpz_mat([leaving, height, gauge]), direction)
        forward = 1 if (away > 0) == bool(pattern >> zeros[slot] & 1) else -1
        return [forward * t for t in (sign * slope, growth, *direction)]
