"""Enclosures of a scalar network on parts of its closed box, whether or not it has a flow."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS, FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball, Ends
from symmorse.exact import Floats
from symmorse.morse.search.isolation import MAX_WIDTH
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
        if has_flow(network):
            flow = FlowClasses(network.then([[0], [1]]), budget).margins(1)
            self._on, self.batch = flow.on, flow.batch
        else:
            layers = alternating_layers(layered(network))
            floats, self.batch = list(map(FloatLayer, layers)), batch_size(layers)
            self._on = lambda cells: MarginBounds(floats, cells)

    def values(self, boxes: Floats) -> Ends:
        """Infinite where Φ may be undefined."""
        return _stacked([_values(part) for part in self._bounds(boxes)])

    def values_and_slopes(self, boxes: Floats) -> tuple[Ends, Ends]:
        """The gradient is multiplied by a positive factor per box."""
        parts = [(_values(part), _slopes(part)) for part in self._bounds(boxes)]
        values, slopes = zip(*parts, strict=True)
        return _stacked(list(values)), _stacked(list(slopes))

    def hessians(self, boxes: Floats) -> Ball:
        """Of an increasing function of Φ, times a positive factor per box."""
        self.budget.charge(len(boxes))
        return self._problem.derivatives(as_balls(boxes))[1]

    @cached_property
    def _problem(self) -> Problem:
        if has_flow(self.network):
            from symmorse.enclosure.flow.atlas import Atlas  # the integrator is slow to load
            from symmorse.enclosure.flow.tiles import BoxFlow
            from symmorse.morse.flows.search import FlowProblem

            atlas = Atlas(BoxFlow(self.network), as_balls(self.region), self.budget)
            return FlowProblem(atlas, accuracy=MAX_WIDTH, finest=atlas.flow.tolerance)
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

    def touching(self, boxes: Floats) -> Floats:
        """Widened where they would lie between a true wall and the double beyond it."""
        lower = np.minimum(boxes[..., 0], self.wall(1)[:, 0])
        return np.stack([lower, np.maximum(boxes[..., 1], self.wall(0)[:, 1])], -1)


def _values(bounds: CellBounds) -> Ends:
    (lower,), (upper,) = (end.T for end in bounds.values)
    return Ends(np.where(bounds.defined, lower, -np.inf), np.where(bounds.defined, upper, np.inf))


def _slopes(bounds: CellBounds) -> Ends:
    known = np.where(bounds.defined[:, None], 1.0, np.nan)
    return Ends(*(end[:, 0] * known for end in bounds.gradients([0])))


def _stacked(parts: list[Ends]) -> Ends:
    return Ends(*map(np.concatenate, zip(*parts, strict=True)))
