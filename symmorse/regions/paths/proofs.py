"""Proof that segments stay in a class, for any activation and any number of inputs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.layers import FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Floats, Matrix, Vector
from symmorse.networks import MLP, Layer
from symmorse.regions.estimates import floats_of
from symmorse.regions.images import folded_layers
from symmorse.regions.linear.segments import ExactClass, decimal_near
from symmorse.regions.linear.stages import ray_of, stages_of
from symmorse.regions.paths.bending import Lead
from symmorse.regions.smooth.bounds import MarginBounds
from symmorse.regions.smooth.margins import margins_of
from symmorse.regions.walks import cut_corners

_PIECES, _LEVELS, _MOST_PIECES = 8, 17, 2**14
_EXACT_WEIGHTS = 30_000
"""Up to this size, a walk through the kinks costs about as little as enclosures."""
_DIGITS = (0, 1, 2, 3, 4, 6, 8, 12, 18, 30)


class Segments:
    """The closed segments that lie in one class."""

    def __init__(self, network: MLP, label: int, budget: Budget) -> None:
        self._network, self._label, self._budget = network, label, budget
        self.margins = margins_of(network, label, budget)
        self.lead = Lead(list(folded_layers(network).values()), label, budget)
        self._first, *rest = alternating_layers(self.margins)
        self._rest = list(map(FloatLayer, rest))
        self._arguments = cache(lambda x: self._first.W @ Matrix.column(x))
        self.holds = cache(self._holds)
        later_weights = sum(layer.inputs * layer.outputs for layer in rest)
        self.is_exact = network.is_piecewise_linear and later_weights <= _EXACT_WEIGHTS
        """Whether no enclosure is used."""

    def _holds(self, a: Vector, b: Vector) -> bool | None:
        """Whether the segment is in the class, whatever the domain; None if that is not known."""
        answer = None if self.is_exact else self._enclosed(a, b)
        if answer is None and self._network.is_piecewise_linear:
            return self._exact.escape(ray_of(a), ray_of(b)) is None
        return answer

    @cached_property
    def _exact(self) -> ExactClass:
        return ExactClass(stages_of(self._network, self._budget), self._label, self._budget)

    def _enclosed(self, a: Vector, b: Vector) -> bool | None:
        """Split [0, 1] until each piece is inside. The ends of the pieces are exact doubles."""
        start, end = self._arguments(a), self._arguments(b)
        line = Layer(end - start, start + self._first.b, self._first.activations)
        layers = [FloatLayer(line), *self._rest]
        batch = batch_size([line, *self.margins.layers[1:]])
        starts: Floats = np.zeros(1)
        width = 1.0
        for _ in range(_LEVELS):
            width /= _PIECES
            starts, left = (starts[:, None] + width * np.arange(_PIECES)).reshape(-1, 1), []
            for part in np.split(starts, range(batch, len(starts), batch)):
                self._budget.charge(len(part))
                bounds = MarginBounds(layers, Ball.between(part, part + width))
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
