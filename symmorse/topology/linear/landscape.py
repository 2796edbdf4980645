"""A scalar piecewise-linear function on its skeleton: exact extrema and the merge tree."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure import values_at
from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.exact import Vector, float_bounds
from symmorse.morse.result import Bounds
from symmorse.networks import MLP, Layer, Network, has_flow, layered
from symmorse.regions.images import folded_layers
from symmorse.regions.linear.skeleton import Edges, take
from symmorse.regions.linear.stages import point_of, preactivations
from symmorse.regions.linear.subdivision import Subdivision
from symmorse.topology.linear.descent import Descent, Height
from symmorse.topology.merge_tree import bars_of
from symmorse.topology.result import Bar, Connection, Extremum, FacePoint, bounds_of

_PRECISION = 256


def linear_core(network: Network) -> MLP | None:
    """A piecewise-linear network of which this one is an increasing function, such as a sigmoid."""
    if has_flow(network):
        return None
    if (given := layered(network)).is_piecewise_linear:
        return given
    *hidden, last = folded_layers(given).values()
    is_squashed = hidden and hidden[-1].outputs == 1 and last.W[0, 0] > 0
    if is_squashed and hidden[-1].sigmas[0].is_increasing().is_proved:
        squashed = hidden.pop()
        last = Layer(squashed.W, squashed.b)
    core = given.with_layers([*hidden, last])
    return core if core.is_piecewise_linear else None


class Landscape:
    """Of a network with a `linear_core`. Values are the core's; bounds are on the network's."""

    def __init__(self, given: Network, budget: Budget) -> None:
        network, self._given = linear_core(given), layered(given)
        assert network
        self.network = network
        # The table holds the outputs less the first, so these give the columns Φ and 1.
        subdivision = Subdivision(network.then([[0], [1], [0]], [0, 0, 1]), budget)
        self.skeleton, self.chart = subdivision.skeleton, subdivision.chart
        _, self._column, self._unit = subdivision.columns
        self.value, self.point = cache(self._value), cache(self._point)

    @cached_property
    def finite(self) -> Mask:
        """Per vertex. A vertex at infinity lies between two such, so its zero stays exact."""
        finite: Mask = self.skeleton.vertices.radii[:, self._unit] != 0
        return finite

    @cached_property
    def edges(self) -> Edges:
        """Those that do not lie at infinity."""
        at_ends = self.finite.take(self.skeleton.edges.ends)
        return take(self.skeleton.edges, np.flatnonzero(at_ends[:, 0] | at_ends[:, 1]))

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.skeleton, self.edges, Height(self._column, unit=self._unit))

    def _value(self, vertex: int) -> Fraction:
        z = preactivations(self.skeleton.step.stages, self.skeleton.ray(vertex))
        return Fraction(int(z[self._column]), int(z[self._unit]))

    def _point(self, vertex: int) -> Vector:
        return point_of(self.chart.lift(self.skeleton.ray(vertex)))

    def _bounds(self, vertex: int) -> Bounds:
        if self._given.is_piecewise_linear:
            return bounds_of(self.value(vertex))
        return float_bounds(values_at(self._given, self.point(vertex), _PRECISION)[0])

    def extremum(self, sign: int) -> Extremum:
        """The least value of sign·Φ on the closed box is taken at a vertex."""
        vertices = self.skeleton.vertices
        table = Ball(sign * vertices.values[:, self._column], vertices.radii[:, self._column])
        rivals = np.flatnonzero(table.lower <= table.upper.min()).tolist()
        best = min(rivals, key=lambda vertex: sign * self.value(vertex))
        exact = self.value(best) if self._given.is_piecewise_linear else None
        return Extremum(self.point(best), self._bounds(best), True, exact)

    def merge_tree(self) -> tuple[list[Bar], list[Connection]]:
        """On the closed box. A bar of length zero comes from the tilt alone, and is left out."""
        descent, onward = self.descent, self._onward()
        sinks = onward
        while not np.array_equal(further := sinks[sinks], sinks):
            sinks = further
        minima, saddles = (np.flatnonzero(descent.indices == k).tolist() for k in (0, 1))
        starts = {s: descent.below[s][descent.below[s] >= 0].tolist() for s in saddles}
        links = {s: (int(sinks[a]), int(sinks[b])) for s, (a, b) in starts.items()}
        links = {s: ends for s, ends in links.items() if ends[0] != ends[1]}
        values = {vertex: (self.value(vertex),) * 2 for vertex in (*minima, *links)}
        place = cache(self._face_point)
        bars, used = bars_of(minima, links, values, place)
        connections = [
            Connection(
                place(s),
                (place(links[s][0]), place(links[s][1])),
                tuple(self._way_down(s, start, onward) for start in starts[s]),
            )
            for s in used
        ]
        bars = [replace(bar, birth=bar.minimum.value) for bar in bars]
        return [replace(b, death=b.saddle.value) if b.saddle else b for b in bars], connections

    def _onward(self) -> Indices:
        """Per vertex, its lowest neighbour below it; a minimum stays where it is."""
        descent, heights = self.descent, self.skeleton.vertices.values[:, self._column]
        onward, order = np.arange(len(heights)), np.argsort(-heights[descent.lower])
        onward[descent.upper[order]] = descent.lower[order]
        return onward

    def _way_down(self, saddle: int, start: int, onward: Indices) -> tuple[tuple[float, ...], ...]:
        way = [saddle, start]
        while onward[way[-1]] != way[-1]:
            way.append(int(onward[way[-1]]))
        return tuple(tuple(map(float, self.point(vertex))) for vertex in way)

    def _face_point(self, vertex: int) -> FacePoint:
        assert self.network.domain
        x, sides = self.point(vertex), self.network.domain.sides
        walls = tuple((t == high) - (t == low) for t, (low, high) in zip(x, sides, strict=True))
        value, index = self._bounds(vertex), int(self.descent.indices[vertex])
        return FacePoint(tuple(map(float, x)), tuple(map(bounds_of, x)), value, index, walls, x)
