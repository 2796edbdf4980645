"""The least and the greatest value on a closed box, by branch and bound.

A box is dropped once its bound is worse than a value that is known to be taken. Where Φ is monotone
along an axis, a box is dropped too, or flattened onto the wall that it touches. Newton steps shrink
the rest, but no critical point need be isolated or even smooth.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from symmorse.budget import OutOfReach
from symmorse.enclosure.box_sets import as_balls, centres, halves, radii
from symmorse.enclosure.rounding import UNIT, Ends, Mask, inflate
from symmorse.exact import Floats
from symmorse.morse.search.zero_tests import has_no_zero, newton_image
from symmorse.topology.result import Extremum
from symmorse.topology.smooth.guesses import likely_extrema
from symmorse.topology.smooth.surface import Surface

TIGHT = 1e-8
"""The gap, as a share of the largest |Φ|, at which an extremum counts as found."""
_AIM, _FEW = 1e-11, 64
"""The gap that is sought while no more than a few boxes are left."""
_FEW_INPUTS = 3
"""With no more than this, the first boxes find good values by themselves."""
_LEAST_BATCH, _MOST_BOXES = 64, 2_000_000


def smooth_extrema(surface: Surface) -> tuple[Extremum, Extremum, str]:
    """The minimum, the maximum, and why the search ended in case they are not tight."""
    searches = [_Search(surface, 1), _Search(surface, -1)]
    reason = "the outputs cannot be enclosed more tightly"
    try:
        with surface.budget.stopping():
            if surface.network.inputs > _FEW_INPUTS:
                guesses = likely_extrema(surface.network, surface.region, surface.budget)
                for search, guess in zip(searches, guesses, strict=True):
                    search.best = surface.with_true_walls(np.stack([guess, guess], -1))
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
    spread = -sum(search.ceiling for search in searches)
    (lower, upper), terms = surface.linearized(np.concatenate(wanted), coarse=spread)
    shares = slice(len(wanted[0])), slice(len(wanted[0]), count)
    for search, boxes, rows in zip(searches, wanted, shares, strict=True):
        if len(boxes):
            search.absorb(boxes, Ends(lower[rows], upper[rows]), terms[rows])
    return True


class _Search:
    """For the least value of sign·Φ, which lies in `boxes` at every instant."""

    def __init__(self, surface: Surface, sign: int) -> None:
        self._surface, self._sign = surface, sign
        self._boxes, self._floors = surface.region[None], np.array([-np.inf])
        self._scores = np.ones((1, len(surface.region)))
        """Per box and side, how much halving would help."""
        self.best, self.ceiling = surface.region, np.inf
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
        probes = np.stack([self.best, boxes[0]])
        probes = np.where(self._is_thin(probes)[..., None], probes, centres(probes)[..., None])
        while True:
            sides = scores.argmax(1)
            scores[np.arange(len(scores)), sides] /= 2
            boxes, scores = halves(boxes, sides), np.repeat(scores, 2, 0)
            if 2 * len(boxes) > _LEAST_BATCH:
                return self._surface.with_true_walls(np.concatenate([boxes, probes]))

    def absorb(self, boxes: Floats, values: Ends, terms: Floats) -> None:
        if self._sign < 0:
            values, terms = Ends(-values.upper, -values.lower), -terms
        if values.upper.min() < self.ceiling:
            self.best, self.ceiling = boxes[values.upper.argmin()], float(values.upper.min())
        noise = float(values.upper[-1] - values.lower[-1])
        if not np.isfinite(noise) and (radii(boxes[0]) < 1e-3 * self._surface.sizes).all():
            place = ", ".join(f"{t:.6g}" for t in centres(boxes[-1]))
            raise OutOfReach(f"the network may be undefined near ({place})")
        self._noise = noise if np.isfinite(noise) else 0.0

        rows = np.flatnonzero(values.lower[:-2] <= self.ceiling)
        floors, terms, before = values.lower[rows], terms[rows], radii(boxes[rows])
        boxes, alive = self._contracted(boxes[rows], terms)
        steepness = np.abs(terms).sum(2) * radii(boxes) / before
        shares = np.nan_to_num(steepness / np.fmax.reduce(steepness, 1, keepdims=True), nan=1.0)
        scores = ~self._is_thin(boxes) * (shares + 2.0**-8 * radii(boxes) / self._surface.sizes)
        # A box that has shrunk to a point is bounded once more, as that point.
        scores[:, 0] += ~scores.any(1) & (radii(boxes) < before / 2).any(1)

        kept = self._floors <= self.ceiling
        kept[self._chosen] = False
        self._boxes, self._floors, self._scores = (
            np.concatenate([old[kept], new[alive]])
            for old, new in ((self._boxes, boxes), (self._floors, floors), (self._scores, scores))
        )
        if len(self._boxes) > _MOST_BOXES:
            raise OutOfReach(f"more than {_MOST_BOXES:,} boxes are needed")

    def _contracted(self, boxes: Floats, terms: Floats) -> tuple[Floats, Mask]:
        """The part of each box that may hold a minimum, and whether there is any.

        At a minimum the slope vanishes along each axis on which it is not at a wall.
        """
        balls, unit = as_balls(boxes), np.eye(boxes.shape[1])
        spread = inflate(np.abs(terms[..., 1:]).sum(2), terms.shape[2])
        at_wall, alive = np.zeros(spread.shape, dtype=bool), np.ones(len(boxes), dtype=bool)
        for side, sign in enumerate((1, -1)):
            wall, monotone = self._surface.wall(side), sign * terms[..., 0] > spread
            touches = self._surface.at_walls(boxes, side)
            alive &= (touches | ~monotone).all(1)
            boxes, at_wall = np.where(monotone[..., None], wall, boxes), at_wall | touches
        # At a wall the equation tᵢ + ε = 0, which always has a solution, stands in for the slope.
        loose = at_wall[..., None] * unit
        terms = np.concatenate([np.where(at_wall[..., None], 0, terms), loose], 2)
        terms[..., 1 : 1 + len(unit)] += loose
        alive &= ~has_no_zero(terms)
        lower, upper = (newton_image(terms) * balls.rad + balls.mid).ends
        boxes = np.stack([np.maximum(lower, boxes[..., 0]), np.minimum(upper, boxes[..., 1])], -1)
        return boxes, alive & (boxes[..., 0] <= boxes[..., 1]).all(1)

    def _is_thin(self, boxes: Floats) -> Mask:
        thin: Mask = radii(boxes) <= 4 * UNIT * np.abs(self._surface.region).max(1)
        return thin

    def extremum(self, size: float) -> Extremum:
        sides = zip(centres(self.best).tolist(), self._surface.box.sides, strict=True)
        point = [min(max(Fraction(t), low), high) for t, (low, high) in sides]
        for side, ends in enumerate((self._surface.box.lower, self._surface.box.upper)):
            for axis in np.flatnonzero((self.best == self._surface.wall(side)).all(1)):
                point[axis] = ends[axis]
        floor = float(self._floors.min())
        low, high = sorted((self._sign * floor, self._sign * self.ceiling))
        return Extremum(tuple(point), (low, high), self.ceiling - floor <= TIGHT * size)
