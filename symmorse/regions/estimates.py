"""Values, gradients and inverse activations in plain floats. They guide, and prove nothing."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ends, Indices
from symmorse.exact import Floats, nearest_float
from symmorse.networks import Layer


def floats_of(x: Sequence[Fraction]) -> Floats:
    return np.array(list(map(nearest_float, x)))


class Estimates:
    """A chain of layers, on rows of inputs."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = list(map(FloatLayer, layers))

    def forward(self, x: Floats) -> tuple[Floats, list[Floats]]:
        """The outputs, and the slopes of each layer's activations."""
        h, slopes = x.T, []
        for layer in self._layers:
            a = layer.W.mid @ h + layer.b.mid
            value, slope = layer.ranges(Ends(a, a), 1)
            h = value.upper
            slopes.append(slope.upper.T)
        return h.T, slopes

    def margins(
        self, outputs: Floats, slopes: list[Floats], labels: Indices
    ) -> tuple[Floats, Floats]:
        """How far each row's label leads its best rival, and the gradient of that lead."""
        rows, others = np.arange(len(labels)), outputs.copy()
        others[rows, labels] = -np.inf
        rivals = others.argmax(axis=1)
        gradient = np.zeros_like(outputs)
        gradient[rows, labels], gradient[rows, rivals] = 1, -1
        for layer, slope in zip(reversed(self._layers), reversed(slopes), strict=True):
            gradient = (gradient * slope) @ layer.W.mid
        return outputs[rows, labels] - outputs[rows, rivals], gradient
