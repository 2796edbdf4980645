"""Closed cells with double corners, and the tests that sort them for one class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import rounded_outward
from symmorse.enclosure.rounding import Ball, Ends, Indices, Mask
from symmorse.exact import Floats
from symmorse.networks import MLP, Box
from symmorse.regions.smooth.bounds import CellBounds, Slopes
from symmorse.regions.smooth.enclosures import LayerMargins, MarginEnclosure

_FINEST = 2.0**-100
"""The least share of a side of the domain that is still halved."""
_FAINT = 1e-6
"""A cell may be singular once its least margin varies by less, or a side is a smaller share."""
_UNDEFINED = 2.0**-9
"""The share of the volume below which a cell with an undefined centre is given up."""


class Cells(NamedTuple):
    """Each array has a row per cell. A cell stands for its part of the closed domain."""

    lower: Floats
    upper: Floats
    inside: Mask
    outside: Mask
    climbs: Mask
    """Proved to hold no local maximum of the least margin on the closed domain."""
    stuck: Mask
    """Halving it would tell no more."""
    axis: Indices
    """The side to halve."""

    def take(self, rows: Indices | Mask) -> Cells:
        return Cells._make(column[rows] for column in self)

    @staticmethod
    def joined(parts: Sequence[Cells]) -> Cells:
        return Cells(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def doubtful(self) -> Mask:
        return ~(self.inside | self.outside | self.climbs)


class Examiner:
    """Sorts the cells of a box, whose walls are rounded outward to `lower` and `upper`."""

    def __init__(self, margins: MLP | MarginEnclosure, box: Box, budget: Budget) -> None:
        self.lower, self.upper = rounded_outward(box).T
        if not np.isfinite(self.upper - self.lower).all():
            raise OutOfReach("the domain is too large for double precision")
        self._margins = LayerMargins(margins, box, budget) if isinstance(margins, MLP) else margins

    def examine(self, lower: Floats, upper: Floats, climbs: Mask, budget: Budget) -> Cells:
        """Sort the cells, of which some are known to climb."""
        parts = []
        for start in range(0, len(lower), self._margins.batch):
            rows = slice(start, start + self._margins.batch)
            budget.charge(len(lower[rows]))
            parts.append(self._examine(lower[rows], upper[rows], climbs[rows]))
        return Cells.joined(parts)

    def _examine(self, lower: Floats, upper: Floats, climbs: Mask) -> Cells:
        cells = Ball.between(lower, upper)
        bounds = self._margins.on(cells)
        share = (upper - lower) / (self.upper - self.lower)
        spread = bounds.values.upper.min(1) - bounds.values.lower.min(1)
        faint = (spread < _FAINT) | (share.min(1) < _FAINT)
        # More margins than this hardly ever rise together until the cell is smaller.
        few = bounds.active.sum(1) <= len(self.lower) + 2
        slopes = bounds.slopes(bounds.defined & (few | faint))
        may_grow, may_shrink = upper < self.upper, lower > self.lower
        climbs = climbs | slopes.unless(climbs).rise(may_grow, may_shrink)
        unsettled = ~(bounds.inside | bounds.outside)
        saddles = unsettled & ~climbs & bounds.defined & faint & (bounds.active.sum(1) == 1)
        for margin in np.flatnonzero(bounds.active[saddles].any(0)).tolist():
            rows = np.flatnonzero(saddles & bounds.active[:, margin])
            climbs[rows] = self._margins.bends_up(
                cells[rows], margin, (may_grow & may_shrink)[rows]
            )
        tied = self._margins.ties_rule_out(
            lower, upper, slopes, unsettled & ~climbs & bounds.defined
        )

        middle = 0.5 * lower + 0.5 * upper
        divisible = (lower < middle) & (middle < upper) & (share > _FINEST)
        stuck = ~divisible.any(1)
        suspect = faint | (~bounds.defined & (share.prod(1) < _UNDEFINED))
        if (rows := np.flatnonzero(unsettled & ~tied & suspect)).size:
            stuck[rows] |= self._is_blurred(cells, bounds, slopes, climbs, rows)
        axis = (divisible * share * self._steepness(slopes)).argmax(1)
        return Cells(lower, upper, bounds.inside, bounds.outside | tied, climbs, stuck, axis)

    def _steepness(self, slopes: Slopes) -> Floats:
        """How much each input matters, within limits so that every side shrinks in the end."""
        sizes = np.maximum(-slopes.box.lower, slopes.box.upper) * (self.upper - self.lower)
        shares = np.nan_to_num(sizes / sizes.max(2, keepdims=True), nan=1.0)
        counted = slopes.active | ~slopes.active.any(1, keepdims=True)
        steepness: Floats = (shares * counted[..., None]).max(1) + 2.0**-8
        return steepness

    def _is_blurred(
        self, cells: Ball, bounds: CellBounds, slopes: Slopes, climbs: Mask, rows: Indices
    ) -> Mask:
        """Whether the enclosures are hardly wider than rounding makes them at the centre."""
        centre = self._margins.on(Ball.exact(cells.mid[rows]))
        blurred = _width(bounds.values)[rows] <= 4 * _width(centre.values)
        rounding = _width(centre.gradients(slopes.margins))
        flat = (_width(slopes.box)[rows] <= 4 * rounding).all(2) | ~slopes.active[rows]
        settled = (blurred | (bounds.values.lower[rows] > 0)).all(1) & (climbs[rows] | flat.all(1))
        return ~centre.defined | settled


def _width(interval: Ends) -> Floats:
    return interval.upper - interval.lower
