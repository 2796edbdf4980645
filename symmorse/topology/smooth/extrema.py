"""The least and the greatest value on a closed box, by branch and bound.

A box is dropped once its bound is worse than a value that is known to be taken. Where Φ is monotone
along an axis, a box is dropped too, or flattened onto the wall that it touches. So no critical
point need be isolated or even smooth.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from symmorse.budget import OutOfReach
from symmorse.enclosure.box_sets import centres, halves, radii
from symmorse.enclosure.rounding import UNIT, Ends, Mask
from symmorse.exact import Floats
from symmorse.topology.result import Extremum
from symmorse.topology.smooth.surface import Surface

TIGHT = 1e-8
"""The gap, as a share of the largest |Φ|, at which an extremum counts as found."""
_AIM, _FEW = 1e-11, 64
"""The gap that is sought while no more than a few boxes are left."""
_LEAST_BATCH, _MOST_BOXES = 96, 2_000_000


def smooth_extrema(surface: Surface) -> tuple[Extremum, Extremum, str]:
    """The minimum, the maximum, and why the search ended in case they are not tight."""
    searches = [_Search(surface, 1), _Search(surface, -1)]
    reason = "the outputs cannot be enclosed more tightly"
    try:
        with surface.budget.stopping():
            while _advance(surface, searches):
                surface.budget.report("bounding the extrema")
    except OutOfReach as error:
        reason = str(error)
    least, greatest = (search.extremum(_size(searches)) for search in searches)
    return least, greatest, reason


def _size(searches: list[_Search]) -> float:
    """At most the largest |Φ|."""
    return max(0.0, *(-search.ceiling for search in searches))


def _advance(surface: Surface, searches: list[_Search]) -> bool:
    """One round of both searches, in one batch."""
    size = _size(searches)
    wanted = [search.propose(size) for search in searches]
    if not (count := sum(map(len, wanted))):
        return False
    values, slopes = surface.values_and_slopes(np.concatenate(wanted))
    shares = slice(len(wanted[0])), slice(len(wanted[0]), count)
    for search, boxes, rows in zip(searches, wanted, shares, strict=True):
        if len(boxes):
            search.absorb(boxes, *(Ends(low[rows], high[rows]) for low, high in (values, slopes)))
    return True


class _Search:
    """For the least value of sign·Φ, which lies in `boxes` at every instant."""

    def __init__(self, surface: Surface, sign: int) -> None:
        self._surface, self._sign = surface, sign
        self._boxes, self._floors = surface.region[None], np.array([-np.inf])
        self._scores = np.ones((1, len(surface.region)))
        """Per box and side, how much halving would help."""
        self._best, self.ceiling = surface.region, np.inf
        """A box on all of which the value is at most the ceiling."""
        self._noise = 0.0
        """The width of an enclosure at a single point."""
        self._chosen = np.zeros(0, dtype=np.intp)

    def propose(self, size: float) -> Floats:
        """Parts of the most promising boxes, and last the centres of two."""
        gap = max((_AIM if len(self._boxes) <= _FEW else TIGHT / 2) * size, 4 * self._noise)
        is_open = ~(self._floors >= self.ceiling - gap) & self._scores.any(1)
        order = np.flatnonzero(is_open)[np.argsort(self._floors[is_open])]
        self._chosen = order[: max(self._surface.batch, len(self._boxes) // 8)]
        boxes, scores = self._boxes[self._chosen], self._scores[self._chosen]
        if not len(boxes):
            return boxes
        probes = np.stack([self._best, boxes[0]])
        probes = np.where(self._is_thin(probes)[..., None], probes, centres(probes)[..., None])
        while True:
            sides = scores.argmax(1)
            scores[np.arange(len(scores)), sides] /= 2
            boxes, scores = halves(boxes, sides), np.repeat(scores, 2, 0)
            if 2 * len(boxes) > _LEAST_BATCH:
                return self._surface.touching(np.concatenate([boxes, probes]))

    def absorb(self, boxes: Floats, values: Ends, slopes: Ends) -> None:
        if self._sign < 0:
            values, slopes = (Ends(-high, -low) for low, high in (values, slopes))
        if values.upper.min() < self.ceiling:
            self._best, self.ceiling = boxes[values.upper.argmin()], float(values.upper.min())
        noise = float(values.upper[-1] - values.lower[-1])
        if not np.isfinite(noise) and (radii(boxes[0]) < 1e-3 * self._surface.sizes).all():
            place = ", ".join(f"{t:.6g}" for t in centres(boxes[-1]))
            raise OutOfReach(f"the network may be undefined near ({place})")
        self._noise = noise if np.isfinite(noise) else 0.0

        boxes, floors = boxes[:-2].copy(), values.lower[:-2]
        alive = floors <= self.ceiling
        for side, monotone in enumerate((slopes.lower[:-2] > 0, slopes.upper[:-2] < 0)):
            wall = self._surface.wall(side)
            touches = (boxes[..., 0] <= wall[:, 1]) & (boxes[..., 1] >= wall[:, 0])
            alive &= (touches | ~monotone).all(1)
            boxes = np.where(monotone[..., None], wall, boxes)
        steepness = np.maximum(-slopes.lower, slopes.upper)[:-2] * radii(boxes)
        shares = np.nan_to_num(steepness / steepness.max(1, keepdims=True), nan=1.0)
        scores = ~self._is_thin(boxes) * (shares + 2.0**-8 * radii(boxes) / self._surface.sizes)
        # A box that was flattened to a corner is bounded once more, as that corner.
        scores[:, 0] += ~scores.any(1) & (values.upper - values.lower > 4 * self._noise)[:-2]

        kept = self._floors <= self.ceiling
        kept[self._chosen] = False
        self._boxes, self._floors, self._scores = (
            np.concatenate([old[kept], new[alive]])
            for old, new in ((self._boxes, boxes), (self._floors, floors), (self._scores, scores))
        )
        if len(self._boxes) > _MOST_BOXES:
            raise OutOfReach(f"more than {_MOST_BOXES:,} boxes are needed")

    def _is_thin(self, boxes: Floats) -> Mask:
        thin: Mask = radii(boxes) <= 4 * UNIT * np.abs(self._surface.region).max(1)
        return thin

    def extremum(self, size: float) -> Extremum:
        sides = zip(centres(self._best).tolist(), self._surface.box.sides, strict=True)
        point = [min(max(Fraction(t), low), high) for t, (low, high) in sides]
        for side, ends in enumerate((self._surface.box.lower, self._surface.box.upper)):
            for axis in np.flatnonzero((self._best == self._surface.wall(side)).all(1)):
                point[axis] = ends[axis]
        floor = float(self._floors.min())
        low, high = sorted((self._sign * floor, self._sign * self.ceiling))
        return Extremum(tuple(point), (low, high), self.ceiling - floor <= TIGHT * size)
