"""What enclosures prove about the margins of a class on batches of closed cells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends, Mask, inflate
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.exact import Floats

_ASCENT_ROUNDS = 8
_THINNEST = 2.0**-200


class CellBounds(ABC):
    """The margins on a batch of closed cells, and on a neighbourhood of each."""

    def __init__(self, values: Ends) -> None:
        """`values` has a row per cell, and is not finite where a margin may be undefined."""
        self.values = values
        self.defined: Mask = np.all(np.isfinite(values.upper - values.lower), axis=1)
        self.inside: Mask = self.defined & (values.lower > 0).all(1)
        self.outside: Mask = self.defined & (values.upper <= 0).any(1)
        least = values.upper.min(1, keepdims=True)
        self.active: Mask = ~(values.lower > least) & ~self.outside[:, None]
        """Per cell and margin, whether the margin may be the least one somewhere in the cell."""

    def slopes(self, wanted: Mask) -> Slopes:
        """The gradients that matter in the wanted cells."""
        active = self.active & wanted[:, None]
        needed = np.flatnonzero(active.any(0)).tolist() or [0]
        return Slopes(needed, active[:, needed], self.gradients(needed), self.zonotopes)

    @abstractmethod
    def gradients(self, margins: Sequence[int]) -> Ends:
        """By cell, margin and input, times a positive factor per cell."""

    @abstractmethod
    def zonotopes(self, margin: int) -> Floats:
        """The terms of a `GradientModel`, with the same factors for every margin."""


class MarginBounds(CellBounds):
    """Of a chain of layers, by intervals and Taylor models."""

    def __init__(self, layers: Sequence[FloatLayer], cells: Ball) -> None:
        cells = cells.widened(_THINNEST)
        self._plain = IntervalPass(layers, cells, 1, rescale=True)
        self._taylor = TaylorPass(layers, cells)
        modelled = self._taylor.values()
        lower, upper = self._plain.values().intersection(modelled).ends
        # A bounded activation would hide that the one before it is undefined.
        defined = np.ones((len(lower), 1), dtype=bool)
        for a in self._plain.preactivations:
            defined[:, 0] &= np.isfinite(a.upper - a.lower).all(0)
        # Behind a few normalisations intervals overflow, but a Taylor model proves as much.
        defined |= modelled.is_finite.all(1, keepdims=True)
        super().__init__(Ends(np.where(defined, lower, -np.inf), np.where(defined, upper, np.inf)))

    def gradients(self, margins: Sequence[int]) -> Ends:
        return Ends(*np.array(list(map(self._plain.gradient, margins))).transpose(1, 2, 0, 3))

    def zonotopes(self, margin: int) -> Floats:
        return self._taylor.gradient(margin).terms


class MeanValueBounds(CellBounds):
    """Of any map, from its values at the centres and its Jacobians over the cells."""

    def __init__(self, cells: Ball, centres: Ball, jacobians: Ball) -> None:
        self._jacobians = jacobians
        steps = Ball(np.zeros(cells.shape), cells.rad)
        super().__init__((centres + (jacobians * steps[:, None]).sum(2)).ends)

    def gradients(self, margins: Sequence[int]) -> Ends:
        return self._jacobians[:, list(margins)].ends

    def zonotopes(self, margin: int) -> Floats:
        gradient = self._jacobians[:, margin]
        sides = gradient.rad[..., None] * np.eye(gradient.shape[1])
        return np.concatenate([gradient.mid[..., None], sides], axis=2)


class Slopes(NamedTuple):
    """The gradients of some margins; arrays are indexed by cell, margin and input."""

    margins: list[int]
    active: Mask
    """All False for a cell that was not wanted."""
    box: Ends
    """The gradients, times a positive factor per cell that keeps them from underflowing."""
    zonotopes: Callable[[int], Floats]

    def unless(self, known: Mask) -> Slopes:
        return self._replace(active=self.active & ~known[:, None])

    def rise(self, may_grow: Mask, may_shrink: Mask) -> Mask:
        """Whether all active margins strictly increase along one allowed direction."""
        wanted, idle = self.active.any(1), ~self.active[:, :, None]
        up, down = ((self.box.lower > 0) | idle).all(1), ((self.box.upper < 0) | idle).all(1)
        found: Mask = wanted & np.any((up & may_grow) | (down & may_shrink), axis=1)
        if (rest := np.flatnonzero(wanted & ~found)).size:
            active = self.active[rest]
            used = np.flatnonzero(active.any(0))
            terms = np.stack([self.zonotopes(self.margins[k])[rest] for k in used], 1)
            terms[~active[:, used]] = 0
            ascent = oblique_ascent(terms, active[:, used], may_grow[rest], may_shrink[rest])
            found[rest] = ascent.any(1)
        return found


def bends_up(layers: Sequence[FloatLayer], cells: Ball, margin: int, free: Mask) -> Mask:
    """Whether the margin is strictly convex along some line that moves only the free inputs."""
    around = IntervalPass(layers, cells.widened(_THINNEST), 2, is_narrow=True)
    hessian = around.gradient_and_hessian(margin)[1]
    guess = np.where(free[:, None] & free[:, :, None] & np.isfinite(hessian.mid), hessian.mid, 0)
    d = np.linalg.eigh(_unit(guess.reshape(len(free), -1)).reshape(guess.shape))[1][..., -1] * free
    convex: Mask = (d[:, None] @ hessian @ d[..., None]).lower[:, 0, 0] > 0
    return convex


def oblique_ascent(terms: Floats, active: Mask, may_grow: Mask, may_shrink: Mask) -> Floats:
    """Per cell, a direction in which all active margins rise, or zero if none is found.

    It is guessed and tested. The gradients that are worst for one guess steer the next.
    `terms` holds a zonotope about each gradient, its centre first, with the inputs rescaled.
    """
    found, left = np.zeros(may_grow.shape), np.arange(len(terms))
    walls = np.eye(terms.shape[2]) * (may_grow.astype(float) - may_shrink)[:, None]
    normals = np.concatenate([walls, _unit(terms[..., 0])], 1)
    for _ in range(_ASCENT_ROUNDS):
        if not len(left):
            break
        d = _most_inward(normals)
        d *= np.where(d > 0, may_grow[left], may_shrink[left])
        along = d[:, None, None] @ Ball.exact(terms)
        spread = inflate(along[:, :, 0, 1:].magnitude.sum(2), terms.shape[3])
        rises = ((along[:, :, 0, 0].lower > spread) | ~active[left]).all(1)
        found[left[rises]] = d[rises]
        worst = terms[..., 0] - (terms[..., 1:] * np.sign(along.mid[..., 1:])).sum(3)
        # Halving helps more than guessing does, unless the spread comes from a kink.
        smooth = np.abs(along.mid[:, :, 0, 1 : 1 + d.shape[1]]).sum(2)
        hopeful = along.mid[:, :, 0, 0] >= np.minimum(spread / 3, 30 * smooth)
        again = ~rises & hopeful.all(1) & d.any(1)
        normals = np.concatenate([normals, _unit(worst)], 1)[again]
        left, terms = left[again], terms[again]
    return found


def _unit(vectors: Floats) -> Floats:
    scaled = vectors / np.abs(vectors).max(-1, keepdims=True)
    unit: Floats = np.nan_to_num(scaled / np.linalg.norm(scaled, axis=-1, keepdims=True))
    return unit


def _most_inward(normals: Floats) -> Floats:
    """Per cell, d with u·d about 1 or more for each normal u: Newton's method on the shortfalls."""
    ridge, binding = 1e-14 * normals.shape[1] * np.eye(normals.shape[2]), normals
    for _ in range(3):
        d = np.linalg.solve(binding.mT @ binding + ridge, binding.sum(1)[..., None])
        binding = normals * (normals @ d < 1.001)
    direction: Floats = d[..., 0]
    return direction
