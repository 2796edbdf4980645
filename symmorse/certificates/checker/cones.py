"""Polyhedral cones in integers, cut one half-space at a time: the double description method.

The point x is the ray (1, x), and a direction at infinity is (0, x). A polyhedron, bounded or
not, is then a cone, and an affine function is a row that acts on rays.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import gcd
from operator import and_, mul, or_
from typing import NamedTuple

from symmorse.certificates.checker.outcomes import Clock, limit

Row = Sequence[int]

MOST_RAYS = 5000
MOST_DIMENSIONS = 64


def dot(left: Row, right: Row) -> int:
    total: int = sum(map(mul, left, right, strict=False))
    return total


def negated(row: Row) -> Row:
    return [-entry for entry in row]


def _combined(a: int, left: Row, b: int, right: Row) -> Row:
    entries = [a * x + b * y for x, y in zip(left, right, strict=True)]
    divisor = gcd(*entries)
    return [entry // divisor for entry in entries]


class Cone(NamedTuple):
    """The span of `lines` plus the non-negative span of its extreme `rays`.

    Every row that has cut it keeps one weak sign on it. Sets of cuts are bit masks.
    """

    lines: list[Row]
    rays: list[Row]
    zeros: list[int]
    """For each ray, the cuts that vanish on it."""
    cuts: int = 0
    positive: int = 0
    """The cuts that are positive somewhere on it."""

    @staticmethod
    def everything(size: int) -> Cone:
        limit(size - 1, MOST_DIMENSIONS, "dimensions of a cell")
        return Cone([[int(i == j) for j in range(size)] for i in range(size)], [], [])

    @property
    def generators(self) -> list[Row]:
        return [*self.rays, *self.lines, *map(negated, self.lines)]

    def split(self, row: Row) -> tuple[Cone | None, Cone | None]:
        """The closures of the parts where the row is positive, and negative; None if empty.

        A row that vanishes on the whole cone counts as negative.
        """
        bit, cuts = 1 << self.cuts, self.cuts + 1
        values = [sum(map(mul, row, ray, strict=False)) for ray in self.rays]
        for line in self.lines:
            if slope := dot(row, line):
                return self._split_line(row, values, line, slope)
        zeros = self.zeros
        if 0 in values:
            zeros = [z if value else z | bit for z, value in zip(zeros, values, strict=True)]
        if max(values, default=0) <= 0:
            return None, Cone(self.lines, self.rays, zeros, cuts, self.positive)
        if min(values) >= 0:
            return Cone(self.lines, self.rays, zeros, cuts, self.positive | bit), None
        edges = list(self._crossing_edges(values, len(row) - len(self.lines)))
        new = [_combined(values[i], self.rays[j], -values[j], self.rays[i]) for i, j in edges]
        new_zeros = [zeros[i] & zeros[j] | bit for i, j in edges]

        def part(kept: list[int], positive: int) -> Cone:
            rays = [self.rays[i] for i in kept] + new
            return Cone(self.lines, rays, [zeros[i] for i in kept] + new_zeros, cuts, positive)

        return (
            part([i for i, value in enumerate(values) if value >= 0], self.positive | bit),
            part([i for i, value in enumerate(values) if value <= 0], self.positive),
        )

    def _split_line(self, row: Row, values: list[int], line: Row, slope: int) -> tuple[Cone, Cone]:
        """Slide every other generator along the line until the row vanishes on it."""
        bit, size = 1 << self.cuts, abs(slope)
        up = line if slope > 0 else negated(line)
        lines = [_combined(size, k, -dot(row, k), up) for k in self.lines if k is not line]
        rays = [_combined(size, r, -v, up) for r, v in zip(self.rays, values, strict=True)]
        zeros = [*(z | bit for z in self.zeros), bit - 1]
        return (
            Cone(lines, [*rays, up], zeros, self.cuts + 1, self.positive | bit),
            Cone(lines, [*rays, negated(up)], zeros, self.cuts + 1, self.positive),
        )

    def _crossing_edges(self, values: list[int], rank: int) -> Iterator[tuple[int, int]]:
        """Two rays span an edge if no third vanishes on all the cuts that they share.

        That needs rank − 2 shared cuts, which is enough if the cuts of one ray are independent.
        """
        limit(len(values), MOST_RAYS, "vertices of a cell")
        below = [(j, self.zeros[j]) for j, value in enumerate(values) if value < 0]
        least = rank - 2
        for i, mine in enumerate(self.zeros):
            if values[i] > 0:
                is_simple = mine.bit_count() == rank - 1
                for j in [j for j, theirs in below if (mine & theirs).bit_count() >= least]:
                    shared = mine & self.zeros[j]
                    if is_simple or sum(z & shared == shared for z in self.zeros) == 2:
                        yield i, j

    def where(self, rows: Iterable[Row]) -> Cone:
        """The part where all rows are non-negative. It may be of lower dimension."""
        cone = self
        for row in rows:
            upper, lower = cone.split(row)
            cone = upper or _last_face(lower or cone)
        return cone

    def where_positive(self, rows: Iterable[Row]) -> Cone | None:
        """The closure of the part where all rows are positive; None if there is none."""
        cone: Cone | None = self
        for row in rows:
            cone = cone and cone.split(row)[0]
        return cone

    def faces(self) -> set[int]:
        """For each face that one cut bounds, the cuts that vanish on it. All facets occur."""
        touching = reduce(or_, self.zeros, 0) & ~reduce(and_, self.zeros, -1)
        faces = set()
        while touching:
            bit = touching & -touching
            faces.add(reduce(and_, [z for z in self.zeros if z & bit]))
            touching ^= bit
        return faces


def _last_face(cone: Cone) -> Cone:
    kept = [i for i, z in enumerate(cone.zeros) if z >> (cone.cuts - 1)]
    return cone._replace(rays=[cone.rays[i] for i in kept], zeros=[cone.zeros[i] for i in kept])


def inequalities(generators: Sequence[Row]) -> list[Row]:
    """Rows whose non-negative side is the cone with these generators: those of its dual."""
    return Cone.everything(len(generators[0])).where(generators).generators


def is_covered(cone: Cone, others: Sequence[Sequence[Row]], clock: Clock) -> bool:
    """Whether a cone lies in the union of others, which are given by their inequalities.

    The union is closed, so only what is left with the cone's own dimension counts.
    """
    left = [(cone, 0)]
    while left:
        clock.tick()
        part, k = left.pop()
        if k == len(others):
            return False
        for row in others[k]:
            outside, inside = part.split(negated(row))
            if outside:
                left.append((outside, k + 1))
            if inside is None:
                break
            part = inside
    return True
