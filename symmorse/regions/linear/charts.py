"""Coordinates in which the domain is a frame, with no more dimensions than the first layer sees.

The network is constant on the fibres of the projection. These are convex and the projection is
open, so linear regions, components and their borders are the same in the chart as in the domain.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from math import lcm

from flint import fmpq_mat, fmpz, fmpz_mat

from symmorse.budget import OutOfReach
from symmorse.networks import MLP, Box
from symmorse.regions.limits import MAX_BOX_DIMENSION, MAX_DIMENSION, MAX_WALLS
from symmorse.regions.linear import zonotopes
from symmorse.regions.linear.frames import Frame, cube, orthants
from symmorse.regions.linear.stages import IntegerStage, Ray, apply, point_of, primitive, ray_of

_small_cube = cache(cube)


@dataclass(frozen=True)
class Chart:
    frame: Frame
    projection: fmpz_mat
    """From rays of the domain to rays of the chart."""
    section: fmpz_mat
    """A linear right inverse of the projection."""
    kinks: Sequence[int] = ()
    """The coordinates that are kinked neurons, so that the frame has made their cuts."""

    def project(self, ray: Ray) -> Ray:
        return primitive(apply(self.projection, ray))

    def lift(self, ray: Ray) -> Ray:
        """A ray of the closed domain with this projection."""
        return primitive(apply(self.section, ray))

    @property
    def facets(self) -> Sequence[Ray]:
        """Linear functions that must be positive too, besides the walls of the frame."""
        return ()

    def walls_at(self, ray: Ray) -> int:
        """A bit for each wall of the domain that holds the ray."""
        walls = [*self.frame.rows, *self.facets] if self.frame.bounded else self.frame.rows[-1:]
        heights = (sum(u * t for u, t in zip(row, ray, strict=True)) for row in walls)
        return sum(1 << i for i, height in enumerate(heights) if not height)


@dataclass(frozen=True, kw_only=True)
class _ZonotopeChart(Chart):
    """The image of a box under a first layer of low rank, inside the cube that bounds it."""

    columns: Sequence[Ray]
    extents: Sequence[int]
    slanted: Sequence[Ray]
    from_cube: fmpz_mat

    def lift(self, ray: Ray) -> Ray:
        y = [t * extent for t, extent in zip(point_of(ray), self.extents, strict=True)]
        return primitive(apply(self.from_cube, ray_of(zonotopes.preimage(self.columns, y))))

    @property
    def facets(self) -> Sequence[Ray]:
        return self.slanted


def check_dimension(network: MLP) -> None:
    """Refuse a wide network before any exact product is formed."""
    if network.inputs > MAX_DIMENSION:
        plain = len(list(takewhile(lambda layer: layer.is_affine, network.layers)))
        _require_dimension(min(layer.W.rank() for layer in network.layers[: plain + 1]))


def _require_dimension(dimension: int, limit: int = MAX_DIMENSION) -> None:
    if dimension > limit:
        raise OutOfReach(f"the linear regions fill {dimension} dimensions; the limit is {limit}")


def chart_of(first: IntegerStage, domain: Box | None) -> Chart:
    return _whole_space(first) if domain is None else _box(first, domain)


def _echelon(rows: Sequence[Sequence[int | fmpz]]) -> list[Ray]:
    reduced, _, rank = fmpz_mat(rows).rref()
    return [primitive(row) for row in reduced.tolist()[:rank]]


def _pivots(rows: Sequence[Sequence[int]]) -> list[int]:
    return [next(j for j, entry in enumerate(row) if entry) for row in _echelon(rows)]


def _right_inverse(projection: Sequence[Sequence[int]]) -> fmpz_mat:
    pivots = _pivots(projection)
    square = fmpq_mat([[row[j] for j in pivots] for row in projection])
    inverse = dict(zip(pivots, square.inv().numer_denom()[0].tolist(), strict=True))
    return fmpz_mat([inverse.get(j, [0] * len(pivots)) for j in range(len(projection[0]))])


def _whole_space(first: IntegerStage) -> Chart:
    """Independent neurons are the coordinates, kinked ones where possible."""
    *rows, unit = first.rows
    order = [*first.kinked, *sorted(set(range(len(rows))) - set(first.kinked))]
    chosen = _pivots([[rows[i][j] for i in order] for j in range(len(unit) - 1)])
    _require_dimension(len(chosen))
    projection = [*([rows[order[k]] for k in chosen] or [unit[::-1]]), unit]
    kinks = [axis for axis, k in enumerate(chosen) if k < len(first.kinked)]
    return Chart(
        orthants(len(projection) - 1), fmpz_mat(projection), _right_inverse(projection), kinks
    )


def _cube(dimension: int) -> Frame:
    _require_dimension(dimension, MAX_BOX_DIMENSION)
    return _small_cube(dimension) if dimension <= 8 else cube(dimension)


def _box(first: IntegerStage, box: Box) -> Chart:
    size = box.dimension
    *numbers, scale = ray_of([*box.lower, *box.upper])
    from_cube, to_cube = fmpz_mat(size + 1, size + 1), fmpz_mat(size + 1, size + 1)
    *shrinks, span = ray_of([1 / (high - low) for low, high in box.sides])
    for i, (low, high) in enumerate(zip(numbers[:size], numbers[size:], strict=True)):
        from_cube[i, i], from_cube[i, size] = high - low, high + low
        to_cube[i, i], to_cube[i, size] = 2 * scale * shrinks[i], -(high + low) * shrinks[i]
    from_cube[size, size], to_cube[size, size] = 2 * scale, span * scale
    if size > 3:
        seen = _echelon([row[:-1] for row in (first.matrix * from_cube).tolist()])
        seen = seen or [(1, *[0] * (size - 1))]
        walls = zonotopes.most_facets(list(zip(*seen, strict=True)), len(seen))
        # Clipping the facets pays only where they are far fewer than the corners of the box.
        if len(seen) < size and walls <= min(MAX_WALLS, max(2 * len(seen), 2**size // 8)):
            return _zonotope(seen, from_cube, to_cube)
        if len(seen) <= MAX_BOX_DIMENSION < size:
            raise OutOfReach(
                f"the first layer maps the box to a polytope of up to {walls:,} facets; "
                f"the limit is {MAX_WALLS:,}"
            )
    return Chart(_cube(size), to_cube, from_cube)


def _zonotope(seen: Sequence[Ray], from_cube: fmpz_mat, to_cube: fmpz_mat) -> Chart:
    """Coordinate i is row i of `seen`, applied to the cube and divided by its extent there."""
    frame = _cube(len(seen))
    columns = list(zip(*seen, strict=True))
    extents = [sum(map(abs, row)) for row in seen]
    common = lcm(*extents)
    projection = [
        [t * (common // e) for t in (*row, 0)] for row, e in zip(seen, extents, strict=True)
    ]
    projection.append([0] * len(columns) + [common])
    slanted = [
        primitive([*(sign * u * e for u, e in zip(normal, extents, strict=True)), height])
        for normal, height in zonotopes.facets(tuple(columns), ())
        for sign in (1, -1)
        if sum(map(bool, normal)) > 1
    ]
    return _ZonotopeChart(
        frame,
        fmpz_mat(projection) * to_cube,
        from_cube * _right_inverse(projection),
        columns=columns,
        extents=extents,
        slanted=slanted,
        from_cube=from_cube,
    )
