"""Proof that segments stay in a class, for any activation and any number of inputs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.layers import FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Floats, Matrix, Vector
from symmorse.networks import MLP, Layer, Network, has_flow, layered
from symmorse.regions.estimates import floats_of
from symmorse.regions.linear.segments import ExactClass, decimal_near
from symmorse.regions.linear.stages import ray_of, stages_of
from symmorse.regions.paths.bending import Lead
from symmorse.regions.smooth.bounds import CellBounds, MarginBounds
from symmorse.regions.smooth.charts import MAX_DIMENSION, Chart, chart_of, chart_of_flow
from symmorse.regions.smooth.enclosures import FlowClasses
from symmorse.regions.smooth.margins import margins_of
from symmorse.regions.walks import cut_corners

_PIECES, _LEVELS, _MOST_PIECES = 8, 17, 2**14
_EXACT_WEIGHTS = 30_000
"""Up to this size, a walk through the kinks costs about as little as enclosures."""
_DIGITS = (0, 1, 2, 3, 4, 6, 8, 12, 18, 30)


class Segments(ABC):
    """The closed segments that lie in one class."""

    is_exact = False
    """Whether no enclosure is used."""

    def __init__(self, network: Network, label: int, budget: Budget) -> None:
        self._network, self._label, self._budget = network, label, budget
        self.lead = Lead(network, label, budget)
        self.holds = cache(self._holds)

    @staticmethod
    def of(network: Network, label: int, budget: Budget) -> Segments:
        if has_flow(network):
            return _FlowSegments(network, label, budget)
        return _LayerSegments(layered(network), label, budget)

    @property
    @abstractmethod
    def has_one_direction(self) -> bool:
        """Whether the class depends on one linear function of the input."""

    @abstractmethod
    def chart(self) -> Chart | None:
        """For a complete search, if one is possible."""

    @abstractmethod
    def _holds(self, a: Vector, b: Vector) -> bool | None:
        """Whether the segment is in the class, whatever the domain; None if that is not known."""

    def _enclosed(self, along: Callable[[Ball], CellBounds], batch: int) -> bool | None:
        """Split [0, 1] until each piece is inside. The ends of the pieces are exact doubles."""
        starts: Floats = np.zeros(1)
        width = 1.0
        for _ in range(_LEVELS):
            width /= _PIECES
            starts, left = (starts[:, None] + width * np.arange(_PIECES)).reshape(-1, 1), []
            for part in np.split(starts, range(batch, len(starts), batch)):
                self._budget.charge(len(part))
                bounds = along(Ball.between(part, part + width))
                if bounds.outside.any():
                    return False
                left.append(part[~bounds.inside, 0])
            starts = np.concatenate(left)
            if not 0 < len(starts) <= _MOST_PIECES:
                break
        return None if len(starts) else True

    def visible(self, a: Vector, b: Vector) -> bool:
        """Whether the segment is proved to lie in the class and the open domain."""
        box = self._network.domain
        if box and not (a in box and b in box):
            return False
        # A glance at samples saves most of the enclosures that would fail.
        if not self.is_exact and self.lead.worst(floats_of(a), floats_of(b))[0] <= 0:
            return False
        return bool(self.holds(a, b))

    def proved_path(self, walk: Sequence[Vector]) -> tuple[Vector, ...] | None:
        """A proved path along the walk, with few corners and few digits."""
        if (corners := cut_corners(walk, self.visible)) is None:
            return None
        for i in range(1, len(corners) - 1):
            before, corner, after = corners[i - 1 : i + 2]
            for digits in _DIGITS:
                near = decimal_near(ray_of(corner), digits, self._network.domain)
                if self.visible(before, near) and self.visible(near, after):
                    corners[i] = near
                    break
        return tuple(cut_corners(corners, self.visible) or corners)


class _LayerSegments(Segments):
    def __init__(self, network: MLP, label: int, budget: Budget) -> None:
        super().__init__(network, label, budget)
        self._layered, self._margins = network, margins_of(network, label, budget)
        self._first, *rest = alternating_layers(self._margins)
        self._rest = list(map(FloatLayer, rest))
        self._arguments = cache(lambda x: self._first.W @ Matrix.column(x))
        later_weights = sum(layer.inputs * layer.outputs for layer in rest)
        self.is_exact = network.is_piecewise_linear and later_weights <= _EXACT_WEIGHTS

    @property
    def has_one_direction(self) -> bool:
        return self._margins.layers[0].W.rank() == 1

    def chart(self) -> Chart | None:
        return chart_of(self._margins)

    def _holds(self, a: Vector, b: Vector) -> bool | None:
        answer = None
        if not self.is_exact:
            start, end = self._arguments(a), self._arguments(b)
            line = Layer(end - start, start + self._first.b, self._first.activations)
            along = partial(MarginBounds, [FloatLayer(line), *self._rest])
            answer = self._enclosed(along, batch_size([line, *self._margins.layers[1:]]))
        if answer is None and self._layered.is_piecewise_linear:
            return self._exact.escape(ray_of(a), ray_of(b)) is None
        return answer

    @cached_property
    def _exact(self) -> ExactClass:
        return ExactClass(stages_of(self._layered, self._budget), self._label, self._budget)


class _FlowSegments(Segments):
    @property
    def has_one_direction(self) -> bool:
        return self._network.inputs == 1

    def chart(self) -> Chart | None:
        network = self._network
        if network.domain is None or network.inputs > MAX_DIMENSION:
            return None
        return chart_of_flow(network, FlowClasses(network, self._budget).margins(self._label))

    def _holds(self, a: Vector, b: Vector) -> bool | None:
        chord = [end - start for start, end in zip(a, b, strict=True)]
        line = self._network.restricted(a, [chord], (0, 1))
        margins = FlowClasses(line, self._budget).margins(self._label)
        return self._enclosed(margins.on, margins.batch)
