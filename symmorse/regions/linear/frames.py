"""The two complexes that a subdivision starts from: a cube, and the orthants of all space."""

from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symmorse.enclosure.rounding import Indices, Mask
from symmorse.regions.linear.patterns import WORD, Words, pack, words_for
from symmorse.regions.linear.stages import Ray, identity


class Frame(NamedTuple):
    """The constraints as `rows`, the vertices as `rays`, and the arrays of a `Skeleton`."""

    bounded: bool
    rows: list[Ray]
    sides: Mask
    rays: NDArray[np.int8]
    positive: Words
    zeros: NDArray[np.int32]
    ends: Indices
    slots: NDArray[np.int8]

    def gauge(self, ray: Ray) -> int:
        """A size that is linear on each cell and 1 at each vertex, so 1 at all later vertices."""
        return ray[-1] if self.bounded else sum(map(abs, ray))

    def gauge_form(self, positive: int) -> Ray:
        """The gauge as a linear form, on the cell with these positive constraints."""
        axes = range(self.zeros.shape[1])
        return (*(0 if self.bounded else 1 if positive >> axis & 1 else -1 for axis in axes), 1)

    def oriented(self, ray: Ray, positive: int) -> Ray:
        """The ray or its opposite, whichever is in the cell with these positive constraints."""
        size = sum(u * t for u, t in zip(self.gauge_form(positive), ray, strict=True))
        return ray if size > 0 else tuple(-t for t in ray)


def _sides(axes: int, walls: int) -> Mask:
    sides = np.ones((WORD * words_for(axes + walls), 2), dtype=bool)
    sides[axes:, 0] = False
    return sides


def cube(dimension: int) -> Frame:
    """[−1, 1]ᵈ. Constraint 2i is 1 + yᵢ, and 2i + 1 is 1 − yᵢ."""
    axes = np.arange(dimension)
    upper = (np.arange(2**dimension)[:, None] >> axes & 1).astype(bool)
    rays = np.ones((len(upper), dimension + 1), dtype=np.int8)
    rays[:, :-1][~upper] = -1
    corner, axis = np.nonzero(~upper)
    return Frame(
        bounded=True,
        rows=[(*(sign * t for t in row), 1) for row in identity(dimension) for sign in (1, -1)],
        sides=_sides(0, 2 * dimension),
        rays=rays,
        positive=pack(np.stack([upper, ~upper], axis=2).reshape(len(upper), -1)),
        zeros=(2 * axes + upper).astype(np.int32),
        ends=np.stack([corner, corner + (1 << axis)], axis=1),
        slots=np.stack([axis, axis], axis=1).astype(np.int8),
    )


@cache
def orthants(dimension: int) -> Frame:
    """The origin and both ends of each axis. Constraint i is yᵢ, and d is the wall at infinity."""
    tips = list(product(range(dimension), (1, -1)))
    rays = np.zeros((1 + len(tips), dimension + 1), dtype=np.int8)
    rays[0, -1] = 1
    zeros = np.tile(np.arange(dimension, dtype=np.int32), (len(rays), 1))
    edges = []
    for tip, (axis, sign) in enumerate(tips, 1):
        rays[tip, axis], zeros[tip, axis] = sign, dimension
        edges.append((0, tip, axis, axis))
    for (a, (i, _)), (b, (j, _)) in combinations(enumerate(tips, 1), 2):
        if i != j:
            edges.append((a, b, j, i))
    table = np.array(edges)
    return Frame(
        bounded=False,
        rows=list(map(tuple, identity(dimension + 1))),
        sides=_sides(dimension, 1),
        rays=rays,
        positive=pack(rays > 0),
        zeros=zeros,
        ends=table[:, :2].copy(),
        slots=table[:, 2:].astype(np.int8),
    )
