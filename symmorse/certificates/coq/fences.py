"""Finding a fence: a convex polygon around one component, whose boundary the class avoids.

The polygon may be unbounded, down to a single line or, with one input, a single point.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import gcd
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq, fmpq_mat

from symmorse import networks
from symmorse.certificates.checker.cells import Subdivision, cells, margins, walls
from symmorse.certificates.checker.cones import Row, dot, inequalities, negated
from symmorse.certificates.checker.network import Layer, Network, column
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.checker.reading import Vector
from symmorse.certificates.coq.activations import in_files
from symmorse.certificates.coq.bisection import Rehearsal
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.rounding import Ball

Wall = tuple[int, ...]
"""(c, a, b) for c + ax + by, which is positive inside."""
End = fmpq | None
Outline = tuple[Vector, Sequence[Row]]
"""A point of a component, and homogeneous points whose hull holds the component."""

GRID = 200
MOST_REGIONS = 20_000
MOST_COMPONENTS_TRIED = 6


class Edge(NamedTuple):
    """The points origin + t·direction of a wall, for low ≤ t ≤ high, where t is a coordinate."""

    origin: tuple[fmpq, ...]
    direction: tuple[fmpq, ...]
    low: End
    high: End

    @property
    def layer(self) -> Layer:
        """The map from t to the point."""
        return Layer(column(self.direction), column(self.origin))


Evidence = list[fmpq] | int
"""That a class avoids an edge: where to cut it into linear stretches, or how deep to bisect it."""


class Fence(NamedTuple):
    inside: Vector
    outside: Vector
    edges: dict[Wall, tuple[Edge, Evidence] | None]
    """None for a wall that has no point on the boundary of the polygon."""


def _height(wall: Row, x: Sequence[fmpq], weight: int = 1) -> fmpq:
    """Of a point or, with weight 0, of a direction."""
    return sum((a * t for a, t in zip(wall[1:], x, strict=True)), fmpq(weight * wall[0]))


def _edge(wall: Wall, limits: Sequence[Row]) -> Edge | None:
    zero, one = fmpq(0), fmpq(1)
    if len(wall) == 2:
        line = Edge((fmpq(-wall[0], wall[1]),), (zero,), zero, zero)
    elif wall[2]:
        line = Edge((zero, fmpq(-wall[0], wall[2])), (one, fmpq(-wall[1], wall[2])), None, None)
    else:
        line = Edge((fmpq(-wall[0], wall[1]), zero), (zero, one), None, None)
    lows, highs = ([] if end is None else [end] for end in (line.low, line.high))
    for row in limits:
        value, slope = _height(row, line.origin), _height(row, line.direction, 0)
        if slope:
            (lows if slope > 0 else highs).append(-value / slope)
        elif value < 0:
            return None
    if lows and highs and max(lows) > min(highs):
        return None
    return line._replace(low=max(lows, default=None), high=min(highs, default=None))


def _as_mlp(network: Network) -> networks.MLP:
    return networks.MLP(
        networks.Layer(k.W, k.b.entries(), [*map(in_files, k.sigmas)]) for k in network.layers
    )


class FenceSearch:
    def __init__(self, network: Network, label: int, points: list[Vector], clock: Clock) -> None:
        self.network, self.label, self.points, self.clock = network, label, points, clock
        self._evidence = cache(
            self._exact_evidence if network.is_piecewise_linear else self._smooth_evidence
        )

    def find(self) -> Fence:
        outlines = (
            self._exact_outlines() if self.network.is_piecewise_linear else self._sampled_outlines()
        )
        outlines = sorted(outlines, key=lambda pair: len(pair[1]))[:MOST_COMPONENTS_TRIED]
        # Plain polygons come first, around any component, as they give the shortest proofs.
        for attempts in zip(*(self._polygons(rays) for _, rays in outlines), strict=True):
            for (inside, _), polygon in zip(outlines, attempts, strict=True):
                if fence := self._fence(polygon, inside):
                    for wall in polygon:
                        fence = self._fence([w for w in fence.edges if w != wall], inside) or fence
                    return fence
        raise UndecidedError("no convex fence around a component was found")

    def _fence(self, polygon: list[Wall], inside: Vector) -> Fence | None:
        outside = next((x for x in self.points if any(_height(w, x) < 0 for w in polygon)), None)
        if outside is None or any(_height(wall, inside) <= 0 for wall in polygon):
            return None
        edges: dict[Wall, tuple[Edge, Evidence] | None] = {}
        for wall in polygon:
            self.clock.tick()
            edges[wall] = None
            if edge := _edge(wall, [*polygon, *walls(self.network)]):
                if (evidence := self._evidence(edge)) is None:
                    return None
                edges[wall] = edge, evidence
        return Fence(inside, outside, edges)

    def _polygons(self, rays: Sequence[Row]) -> Iterator[list[Wall]]:
        """Ever tighter polygons around these homogeneous points; the last is their hull."""
        n, points = self.network.inputs, [ray for ray in rays if ray[0]]
        for size, digits in (1, 0), (1, 1), (2, 1), (2, 2), (4, 3), (4, 6), (4, None):
            polygon = []
            for normal in product(range(-size, size + 1), repeat=n):
                if gcd(*normal) == 1 and all(r[0] or dot(normal, r[1:]) >= 0 for r in rays):
                    offset = max(fmpq(-dot(normal, ray[1:]), ray[0]) for ray in points)
                    if digits is not None:
                        offset = fmpq((offset * 10**digits).ceil(), 10**digits)
                    wall = (int(offset.p), *(entry * int(offset.q) for entry in normal))
                    if not self._is_beyond_domain(wall):
                        polygon.append(wall)
            yield polygon
        hull = map(tuple, inequalities(rays))
        yield [wall for wall in hull if any(wall[1:]) and not self._is_beyond_domain(wall)]

    def _is_beyond_domain(self, wall: Wall) -> bool:
        corners = product(*self.network.domain or ())
        return bool(self.network.domain) and all(_height(wall, x) >= 0 for x in corners)

    # Piecewise-linear networks

    def _exact_outlines(self) -> list[Outline]:
        found = Subdivision.of(self.network, self.clock, MOST_REGIONS)
        if found.regions > MOST_REGIONS:
            raise UndecidedError(f"there are over {MOST_REGIONS} linear regions")
        rays: dict[tuple[int, int], set[Wall]] = {}
        for cell, outputs in cells(self.network, self.clock):
            if part := cell.where_positive(margins(outputs, self.label)):
                name = found.component_in(self.label, cell)
                rays.setdefault(name, set()).update(map(tuple, part.generators))
        return [(x, sorted(rays[found.component_of(self.label, x)])) for x in self.points]

    def _exact_evidence(self, edge: Edge) -> Evidence | None:
        limits = [[-edge.low.p, edge.low.q]] if edge.low is not None else []
        limits += [[edge.high.p, -edge.high.q]] if edge.high is not None else []
        cuts = set() if limits else {fmpq(0)}
        line = self.network.along([*edge.origin], [*edge.direction])
        for cell, outputs in cells(line, self.clock):
            rows = margins(outputs, self.label)
            stretch = cell.where([[*map(int, row)] for row in limits])
            if stretch.where_positive([[1, 0], *rows]):
                return None
            ends = [ray for ray in stretch.rays if ray[0]]
            for row in rows:
                ends += [ray for ray in stretch.where([row, negated(row)]).rays if ray[0]]
            cuts |= {fmpq(t, scale) for scale, t in ends}
        return sorted(cuts - {edge.low, edge.high})

    # Smooth networks

    def _sampled_outlines(self) -> list[Outline]:
        """Grid points on and just around each component. They only guide the search."""
        from scipy import ndimage

        n = self.network.inputs
        reach = 2 * max(abs(t) for x in self.points for t in x) + 4
        box = self.network.domain or [[-reach, reach]] * n
        steps = GRID if n == 2 else 20 * GRID
        axes = [[low + (high - low) * k / steps for k in range(steps + 1)] for low, high in box]
        grid = np.array(list(product(*([float(arb(t)) for t in axis] for axis in axes))))
        values = BoxEnclosure(_as_mlp(self.network)).values(Ball.exact(grid)).mid
        pieces, _ = ndimage.label((values.argmax(axis=1) == self.label).reshape([steps + 1] * n))
        outlines: list[Outline] = []
        for x in self.points:
            nearest = tuple(
                int(((t - low) / (high - low) * steps + fmpq(1, 2)).floor())
                for t, (low, high) in zip(x, box, strict=True)
            )
            if pieces[nearest]:
                piece = pieces == pieces[nearest]
                rim = ndimage.binary_dilation(piece, iterations=2) & ~ndimage.binary_erosion(piece)
                corners = fmpq_mat(
                    [
                        [1, *(axis[k] for axis, k in zip(axes, index, strict=True))]
                        for index in np.argwhere(rim)
                    ]
                )
                outlines.append(
                    (x, [[*map(int, row)] for row in corners.numer_denom()[0].tolist()])
                )
        return outlines

    def _smooth_evidence(self, edge: Edge) -> Evidence | None:
        if edge.low is None or edge.high is None:
            return None
        classes, layers = range(self.network.outputs), (edge.layer, *self.network.layers)
        rows = ([int(k == j) - int(k == self.label) for k in classes] for j in classes)
        leads = [Network((*layers, Layer(fmpq_mat([r]), column([0])))) for r in rows if any(r)]
        try:
            return len(Rehearsal(self.clock).cuts(leads, 0, [[edge.low, edge.high]]))
        except UndecidedError:
            self.clock.tick()
            return None
