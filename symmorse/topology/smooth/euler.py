"""The Euler characteristic of each component of a class, from first derivatives alone.

For a face σ of a box write μ(σ) for the Euler characteristic of the class in σ, relative to its
part in the lower facets of σ. Then μ adds up when σ is cut in two, and over the 2ⁿ faces at the
lowest corner of the box it adds up to χ. It is zero on a face that is wholly inside or outside the
class, unless that is a single point inside, which counts 1.

If all margins rise along a direction, the class retracts along it onto the facets ahead. Write I
for a side of σ and L and H for its ends, so that μ is the product of the I − L. The retraction says
that the product vanishes once I − H = (I − L) − (H − L) is put on the sides where the direction
grows. That gives μ(σ) as a signed sum of μ on lower faces, which is empty if the direction grows
nowhere. Each identity holds component by component, so in the end a component's χ is a signed count
of points.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import rounded_outward
from symmorse.enclosure.rounding import Ball, Indices, Mask, inflate
from symmorse.exact import Floats
from symmorse.networks import Box
from symmorse.regions.smooth.bounds import CellBounds, oblique_ascent
from symmorse.regions.smooth.enclosures import MarginEnclosure

_CUTS = np.array([0.4962917, 0.5071438, 0.4884651])
"""Off centre and different per axis, so that no cut is a typed network's plane of symmetry."""
_FINEST = 2.0**-36
"""The least share of a side of the box that is still cut."""
_SMALL = 2.0**-7
_FIRST_CUTS = 2
"""Per axis. A batch costs hardly more than one face."""
MAX_FACES = 2_000_000


class Faces(NamedTuple):
    """A row per face. A side that is not `free` is a point."""

    lower: Floats
    upper: Floats
    free: Mask
    weight: Indices

    def take(self, rows: Indices | Mask | slice) -> Faces:
        return Faces._make(column[rows] for column in self)

    @staticmethod
    def joined(parts: Sequence[Faces]) -> Faces:
        return Faces(*map(np.concatenate, zip(*parts, strict=True)))

    def end(self, axis: int, high: bool, sign: int) -> Faces:
        lower, upper, free = self.lower.copy(), self.upper.copy(), self.free.copy()
        lower[:, axis] = upper[:, axis] = (self.upper if high else self.lower)[:, axis]
        free[:, axis] = False
        return Faces(lower, upper, free, sign * self.weight)

    def collected(self) -> Faces:
        """Each face once, unless its weights cancel, as they do between neighbours."""
        if not len(self.weight):
            return self
        ordered = self.take(np.lexsort(np.hstack([self.lower, self.upper]).T))
        differs = (np.diff(ordered.lower, axis=0) != 0) | (np.diff(ordered.upper, axis=0) != 0)
        firsts = np.flatnonzero(np.r_[True, differs.any(1)])
        weights = np.add.reduceat(ordered.weight, firsts)
        return ordered.take(firsts)._replace(weight=weights).take(weights != 0)

    @property
    def balls(self) -> Ball:
        """They reach the next doubles, and so hold a true wall that was rounded outward."""
        return Ball.between(np.nextafter(self.lower, -np.inf), np.nextafter(self.upper, np.inf))

    def cut(self, axes: Indices) -> Faces:
        chosen, shares = np.arange(self.free.shape[1]) == axes[:, None], _CUTS[axes, None]
        middle = self.lower + shares * (self.upper - self.lower)
        first = self._replace(upper=np.where(chosen, middle, self.upper))
        return Faces.joined([first, self._replace(lower=np.where(chosen, middle, self.lower))])


class Singular(OutOfReach):
    """No direction was found round a point, however small the face."""

    def __init__(self, place: Floats) -> None:
        super().__init__("a boundary is singular or tangent to a wall")
        self.place = place


def signed_points(margins: MarginEnclosure, box: Box, budget: Budget) -> tuple[Floats, Indices]:
    """Points of the class with weights, which add up in each component to its χ."""
    region = rounded_outward(box)
    sizes = region[:, 1] - region[:, 0]
    finest = np.maximum(_FINEST * sizes, 64 * np.spacing(np.abs(region).max(1)))
    waiting, points = _first_faces(region), []
    while len(waiting.weight):
        if len(waiting.weight) > MAX_FACES:
            raise OutOfReach(f"more than {MAX_FACES:,} cells are needed")
        # The newest first: that bounds memory, and soon reaches a singular point if there is one.
        faces = waiting.take(slice(-margins.batch, None))
        waiting = waiting.take(slice(-margins.batch))
        budget.charge(len(faces.weight))
        bounds = margins.on(faces.balls)
        points.append(faces.take(bounds.inside & ~faces.free.any(1)))
        crossed = ~(bounds.inside | bounds.outside)
        is_small = ((faces.upper - faces.lower) / sizes).max(1) < _SMALL
        ascent, steepness = _ascent(bounds, crossed & bounds.defined, faces, is_small)
        unknown = crossed & ~ascent.any(1)
        widths = (faces.upper - faces.lower)[unknown]
        scores = faces.free[unknown] * (widths > finest) * widths / sizes * steepness[unknown]
        if (stuck := ~scores.any(1)).any():
            raise Singular(faces.lower[unknown][stuck.argmax()])
        halves = faces.take(unknown).cut(scores.argmax(1))
        children = Faces.joined([*_ahead(faces, ascent > 0), halves]).collected()
        waiting = Faces.joined([waiting, children])
    found = Faces.joined(points).collected()
    return found.lower, found.weight


def _first_faces(region: Floats) -> Faces:
    lower, upper = region.T[:, None]
    whole = Faces(lower, upper, np.ones((1, len(region)), dtype=bool), np.ones(1, np.intp))
    for axis in range(len(region)):
        parts = whole
        for _ in range(_FIRST_CUTS):
            parts = parts.cut(np.full(len(parts.weight), axis))
        whole = Faces.joined([parts, whole.end(axis, high=False, sign=1)])
    return whole


def _ahead(faces: Faces, grows: Mask) -> list[Faces]:
    """The lower faces that stand for those which retract along a growing direction."""
    parts = []
    for pattern in product((False, True), repeat=grows.shape[1]):
        if any(pattern) and (rows := (grows == pattern).all(1)).any():
            terms = [faces.take(rows)._replace(weight=-faces.weight[rows])]
            for axis in np.flatnonzero(pattern).tolist():
                terms += [t.end(axis, high, 1 - 2 * high) for t in terms for high in (True, False)]
            parts += terms[1:]
    return parts


def _ascent(
    bounds: CellBounds, wanted: Mask, faces: Faces, is_small: Mask
) -> tuple[Floats, Floats]:
    """Per face, a direction in it along which the margins rise, or zero; and what to cut if so."""
    slopes, free = bounds.slopes(wanted & faces.free.any(1)), faces.free
    active = slopes.active & ~(bounds.values.lower[:, slopes.margins] > 0)
    terms = np.stack([slopes.zonotopes(margin) for margin in slopes.margins], 1)
    terms = np.where(active[..., None, None] & free[:, None, :, None], terms, 0)
    centre, spread = terms[..., 0], inflate(np.abs(terms[..., 1:]).sum(3), terms.shape[3])
    idle, usable = ~active[..., None], free & active.any(1, keepdims=True)
    up = usable & ((slopes.box.lower > 0) | (centre > spread) | idle).all(1)
    down = usable & ((slopes.box.upper < 0) | (-centre > spread) | idle).all(1)

    sizes = np.maximum(-slopes.box.lower, slopes.box.upper) * (faces.upper - faces.lower)[:, None]
    shares = np.nan_to_num(sizes / sizes.max(2, keepdims=True), nan=1.0)
    steepness = (shares * (active | ~active.any(1, keepdims=True))[..., None]).max(1) + 2.0**-8
    # The steepest axis leaves facets that the boundary hardly meets.
    steepest = np.where(up, np.nan_to_num(np.abs(centre).sum(1)), -1).argmax(1)
    along = np.arange(free.shape[1]) == steepest[:, None]
    ascent = np.where(down.any(1, keepdims=True), -1.0 * down, along & up)
    # A slanted way leaves many faces, so one margin gets it only at a kink, where no axis will do.
    if (
        rest := np.flatnonzero(~ascent.any(1) & (active.sum(1) + is_small > 1) & usable.any(1))
    ).size:
        ascent[rest] = oblique_ascent(terms[rest], active[rest], free[rest], free[rest])
    return ascent, steepness
