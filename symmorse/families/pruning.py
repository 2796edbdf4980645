"""One step of branch and prune in the space of (x, parameters).

Any combination of a box's equations holds at its events. One that leaves mostly a single variable
shrinks the box, and one that leaves only parameters confines them to a slab. Floats choose the
combinations; they are then evaluated in balls, so a poor choice costs time but not truth.

The parameter sides of a box end on grid lines. Every event in a closed tile that is not marked
stays in some box that holds that tile, so a tile never marked has no event, even on its rim.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symmorse.enclosure.box_sets import as_balls, halves, radii
from symmorse.enclosure.rounding import Ball, Ends, Indices, Mask, gamma, inflate
from symmorse.exact import Floats
from symmorse.families.equations import Equations, is_informative
from symmorse.families.grid import Grid, Runs
from symmorse.morse.search.zero_tests import approximate_inverse

THINNEST = 2.0**-40
"""Relative to the domain: the radius of a wall, and the least that a side in x shrinks to."""
_WELL_RESOLVED = 1 / 4
"""A tile is given up once each side in x matters this much less than a parameter does."""


class Outcome(NamedTuple):
    children: Floats
    marked: Runs
    spots: Floats
    """The boxes that gave the marks."""


class Pruner:
    def __init__(self, equations: Equations, domain: Floats, grid: Grid) -> None:
        self.equations, self.grid, self.n = equations, grid, len(domain)
        self._scale = radii(np.concatenate([domain, grid.region]))
        self._thinnest = thickness(domain)

    def step(self, boxes: Floats, on_wall: bool) -> Outcome:
        alive, terms, error_by_side = self.equations.system(as_balls(boxes), on_wall)
        before, n = boxes[alive], self.n
        balls, sides = as_balls(before), boxes.shape[1]
        balanced = np.nan_to_num(
            terms / np.abs(terms[:, :, 1:]).sum(2, keepdims=True), posinf=0, neginf=0
        )
        boxes, keep = self._contracted(before, balls, terms, balanced)
        slab = _slab(terms, balanced, n, sides)

        shrinkage = radii(boxes) / balls.rad
        scores = self._scores(boxes, balanced, error_by_side * shrinkage, shrinkage)
        scores[self._fails_by_parameter(boxes, terms), :n] = 0
        can_split = np.column_stack(
            [
                radii(boxes[:, :n]) > 4 * self._thinnest,
                np.diff(self.grid.tiles(boxes[:, n:]))[..., 0] > 1,
            ]
        )
        useful = np.where(can_split, scores, -1)
        tile = (np.abs(slab[:, 1:-1]) * self.grid.step / balls.rad[:, n:]).sum(1)
        is_tile = ~can_split[:, n:].any(1)
        is_resolved = useful.max(1) <= _WELL_RESOLVED * scores[:, n:].max(1)
        done = keep & ((slab[:, -1] < tile / 2) | (is_tile & is_resolved))
        again = keep & ~done & (np.where(can_split, shrinkage, 0) < 1 / 2).all(1) & can_split.any(1)
        split = keep & ~done & ~again
        children = np.concatenate(
            [boxes[again], self._halves(boxes[split], useful[split].argmax(1))]
        )
        return Outcome(children, self._marks(boxes[done], balls[done], slab[done]), boxes[done])

    def _contracted(
        self, boxes: Floats, balls: Ball, terms: Floats, balanced: Floats
    ) -> tuple[Floats, Mask]:
        """The part of each box that may hold an event, and whether there is one."""
        n, sides = self.n, boxes.shape[1]
        moving = balanced[:, :, 1:]
        rows = (approximate_inverse(moving @ moving.mT) @ moving[:, :, :sides]).mT
        combined, rounding = _combined(rows, terms)
        own = np.diagonal(combined[:, :, 1:], 0, 1, 2)
        others = np.where(
            np.eye(sides, terms.shape[2] - 1, dtype=bool), 0, np.abs(combined[:, :, 1:])
        )
        rest = Ball(-combined[:, :, 0], inflate(others.sum(2) + rounding, terms.shape[2]))
        lower, upper = (rest * Ball.exact(own).reciprocal() * balls.rad + balls.mid).ends
        keep = np.asarray(((lower <= boxes[..., 1]) & (upper >= boxes[..., 0])).all(1))
        margin = np.concatenate([2 * self._thinnest, 0 * self.grid.step])
        shrunk = np.stack([lower - margin, upper + margin], -1).clip(boxes[..., :1], boxes[..., 1:])
        shrunk[:, n:] = self.grid.boxes(self.grid.tiles(shrunk[:, n:]))
        return shrunk, keep & (shrunk[..., 0] < shrunk[..., 1]).all(1)

    def _scores(
        self, boxes: Floats, balanced: Floats, error_by_side: Floats, shrinkage: Floats
    ) -> Floats:
        """How much cutting each side would help."""
        sides = boxes.shape[1]
        sizes = radii(boxes) / self._scale
        blamed = _shares(error_by_side, _shares(sizes, sizes))
        linear = np.abs(balanced[:, :, 1 : sides + 1]).sum(1) * shrinkage
        is_linear = is_informative(balanced, sides)[:, None]
        return np.where(is_linear, blamed + _shares(linear, blamed), blamed)

    def _fails_by_parameter(self, boxes: Floats, terms: Floats) -> Mask:
        """Where nothing is known even at one x, as for √p near 0, cutting x is of no use."""
        unknown = np.asarray(~np.isfinite(terms).all((1, 2)))
        if unknown.any():
            thin = as_balls(boxes[unknown])
            thin.rad[:, : self.n] = self._thinnest
            unknown[unknown] = ~np.isfinite(self.equations.gradient(thin)[0]).all((1, 2))
        return unknown

    def _halves(self, boxes: Floats, sides: Indices) -> Floats:
        pairs, in_grid = halves(boxes, sides), sides >= self.n
        cut = self.grid.halves(boxes[in_grid, self.n :], sides[in_grid] - self.n)
        pairs[np.repeat(in_grid, 2), self.n :] = cut
        return pairs

    def _marks(self, boxes: Floats, balls: Ball, slab: Floats) -> Runs:
        """The tiles of each box that its slab meets, line by line."""
        owners, strips = self.grid.lines(boxes[:, self.n :])
        frame, slab = balls[owners, self.n :], slab[owners]
        t = (as_balls(strips) - frame.mid) * Ball.exact(frame.rad).reciprocal()
        rest = (t * slab[:, 1:-1])[:, :-1].sum(1) + Ball(slab[:, 0], slab[:, -1])
        last = -rest * Ball.exact(slab[:, -2]).reciprocal()
        ends = Ends(*(last * frame.rad[:, -1] + frame.mid[:, -1]).ends)
        misses = np.maximum(rest.lower, -rest.upper) > np.abs(slab[:, -2])
        misses |= (ends.lower > strips[:, -1, 1]) | (ends.upper < strips[:, -1, 0])
        strips[:, -1] = np.column_stack(ends).clip(strips[:, -1, :1], strips[:, -1, 1:])
        return self.grid.runs(strips[~misses])


def thickness(domain: Floats) -> Floats:
    """Per side in x, the radius of a wall."""
    radius: Floats = np.abs(domain).max(1) * THINNEST
    return radius


def first_boxes(region: Floats, count: int = 64) -> Floats:
    """A batch costs hardly more than one box, so start with many."""
    boxes = region[None]
    while 2 * len(boxes) <= count:
        boxes = halves(boxes, (radii(boxes) / radii(region)).round(6).argmax(1))
    return boxes


def walls(domain: Floats) -> Floats:
    """Thin boxes round the faces of a box whose ends were rounded outward by at most one unit."""
    n = len(domain)
    boxes = np.repeat(domain[None], 2 * n, 0)
    for k, (side, end) in enumerate(np.ndindex(n, 2)):
        boxes[k, side] = domain[side, end] + thickness(domain)[side] * np.array([-1, 1])
    return boxes


def _shares(sizes: Floats, otherwise: Floats) -> Floats:
    shares = sizes / sizes.sum(1, keepdims=True)
    return np.where(np.isfinite(shares).all(1, keepdims=True), shares, otherwise)


def _combined(rows: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """Combinations of the balanced equations, and per combination all its rounding errors."""
    totals = np.abs(terms).sum(2)
    rows = rows / np.abs(terms[:, :, 1:]).sum(2)[:, None]
    spread = inflate(np.matvec(np.abs(rows), totals), sum(terms.shape[1:]))
    return rows @ terms, inflate(gamma(terms.shape[1] + 1) * spread)


def _slab(terms: Floats, balanced: Floats, inputs: int, sides: int) -> Floats:
    """(c, b, e) with |c + b·t| ≤ e at every event, where t are the parameters' coordinates."""
    parameters = np.s_[inputs + 1 : sides + 1]
    unwanted = np.delete(balanced, parameters, 2)[:, :, 1:]
    rows = (approximate_inverse(unwanted @ unwanted.mT) @ balanced[:, :, parameters]).mT
    best = np.nan_to_num(np.diagonal(rows @ balanced[:, :, parameters], 0, 1, 2)).argmax(1)
    combined, rounding = (
        part[:, 0] for part in _combined(rows[np.arange(len(best)), best, None], terms)
    )
    error = np.abs(np.delete(combined, parameters, 1)[:, 1:]).sum(1) + rounding
    return np.column_stack(
        [combined[:, 0], combined[:, parameters], inflate(error, terms.shape[2])]
    )
