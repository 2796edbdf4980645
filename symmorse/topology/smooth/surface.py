"""Enclosures of a scalar network on parts of its closed box, whether or not it has a flow."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS, FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball, Ends, Mask
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.exact import Floats
from symmorse.morse.search.mlp import MlpProblem
from symmorse.morse.search.problem import Problem
from symmorse.networks import Box, Network, has_flow, layered
from symmorse.regions.smooth.bounds import CellBounds, MarginBounds
from symmorse.regions.smooth.enclosures import FlowClasses


class Surface:
    """Boxes have the shape (boxes, inputs, 2), and lie in `region`: the box, rounded outward."""

    def __init__(self, network: Network, box: Box, budget: Budget) -> None:
        self.network, self.box, self.budget = network, box, budget
        self.region = rounded_outward(box)
        self.sizes: Floats = self.region[:, 1] - self.region[:, 0]
        if not np.isfinite(self.sizes).all():
            raise OutOfReach("the domain is too large for double precision")
        if network.inputs > MAX_TAYLOR_INPUTS:
            raise OutOfReach(f"a search takes at most {MAX_TAYLOR_INPUTS} inputs")
        self._layers: list[FloatLayer] = []
        if has_flow(network):
            flow = FlowClasses(network.then([[0], [1]]), budget).margins(1)
            self._on, self.batch = flow.on, flow.batch
        else:
            layers = alternating_layers(layered(network))
            self._layers, self.batch = list(map(FloatLayer, layers)), batch_size(layers)
            self._on = lambda cells: MarginBounds(self._layers, cells)

    def values(self, boxes: Floats) -> Ends:
        """Infinite where Φ may be undefined."""
        return _stacked([_values(part) for part in self._bounds(boxes)])

    def values_and_slopes(self, boxes: Floats) -> tuple[Ends, Ends]:
        """The gradient is multiplied by a positive factor per box."""
        parts = [(_values(part), _slopes(part)) for part in self._bounds(boxes)]
        values, slopes = zip(*parts, strict=True)
        return _stacked(list(values)), _stacked(list(slopes))

    def linearized(self, boxes: Floats, coarse: float) -> tuple[Ends, Floats]:
        """The values, and the terms of a `GradientModel`.

        Plain intervals are tried too where a Taylor model is wider than `coarse`.
        """
        if not self._layers:
            values, slopes = self.values_and_slopes(boxes)
            gradient, unit = slopes.ball * as_balls(boxes).rad, np.eye(len(self.region))
            errors = gradient.rad[..., None] * unit
            return values, np.concatenate(
                [gradient.mid[..., None], np.zeros_like(errors), errors], 2
            )
        parts = []
        for start in range(0, len(boxes), self.batch):
            balls = as_balls(boxes[start : start + self.batch])
            self.budget.charge(balls.shape[0])
            taylor = TaylorPass(self._layers, balls)
            lower, upper = taylor.values()[:, 0].ends
            if (wide := ~(upper - lower < coarse)).any():
                plain = IntervalPass(self._layers, balls[wide], 0)
                defined = np.all(
                    [np.isfinite(a.upper - a.lower).all(0) for a in plain.preactivations], 0
                )
                low, high = (plain.values()[:, 0] * np.where(defined, 1.0, np.nan)).ends
                lower[wide], upper[wide] = (
                    np.maximum(lower[wide], low),
                    np.minimum(upper[wide], high),
                )
            parts.append((lower, upper, taylor.gradient().terms))
        lower, upper, terms = map(np.concatenate, zip(*parts, strict=True))
        return Ends(lower, upper), terms

    def hessians(self, boxes: Floats) -> Ball:
        """Of an increasing function of Φ, times a positive factor per box."""
        self.budget.charge(len(boxes))
        return self._problem.derivatives(as_balls(boxes))[1]

    @cached_property
    def _problem(self) -> Problem:
        if has_flow(self.network):
            from symmorse.morse.flows.search import flow_problem  # the integrator is slow to load

            return flow_problem(self.network, self.box, self.budget)
        return MlpProblem(layered(self.network))

    def _bounds(self, boxes: Floats) -> Iterator[CellBounds]:
        for start in range(0, len(boxes), self.batch):
            part = boxes[start : start + self.batch]
            self.budget.charge(len(part))
            yield self._on(as_balls(part))

    def wall(self, side: int) -> Floats:
        """Per input, two neighbouring doubles that hold the lower (0) or upper (1) end."""
        outer = self.region[:, side]
        return np.sort(np.stack([outer, np.nextafter(outer, self.region[:, 1 - side])], 1))

    def at_walls(self, boxes: Floats, side: int) -> Mask:
        wall = self.wall(side)
        touches: Mask = (boxes[..., 0] <= wall[:, 1]) & (boxes[..., 1] >= wall[:, 0])
        return touches

    def with_true_walls(self, boxes: Floats) -> Floats:
        """Widened to hold both doubles of a wall where they hold one."""
        for side in (0, 1):
            (low, high), (lower, upper) = self.wall(side).T, np.moveaxis(boxes, -1, 0)
            hulls = np.stack([np.minimum(lower, low), np.maximum(upper, high)], -1)
            boxes = np.where(self.at_walls(boxes, side)[..., None], hulls, boxes)
        return boxes


def _values(bounds: CellBounds) -> Ends:
    (lower,), (upper,) = (end.T for end in bounds.values)
    return Ends(np.where(bounds.defined, lower, -np.inf), np.where(bounds.defined, upper, np.inf))


def _slopes(bounds: CellBounds) -> Ends:
    known = np.where(bounds.defined[:, None], 1.0, np.nan)
    return Ends(*(end[:, 0] * known for end in bounds.gradients([0])))


def _stacked(parts: list[Ends]) -> Ends:
    return Ends(*map(np.concatenate, zip(*parts, strict=True)))
