"""An MLP and its derivatives in plain interval arithmetic, on batches of boxes.

This is the better method on very wide boxes, and enough on very narrow ones. `layers` comes from
`alternating_layers`, and `boxes` has a row per box. With `rescale`, a box's derivatives are
multiplied by an unreported positive factor, which keeps them from underflowing.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends
from symmorse.exact import Floats


class IntervalPass:
    """The forward pass, from which the derivatives of any output are pulled back."""

    def __init__(
        self, layers: Sequence[FloatLayer], boxes: Ball, order: int, rescale: bool = False
    ) -> None:
        *self._hidden, self._last = layers
        self._count, self._inputs = boxes.shape
        self._jets: list[list[Ends]] = []
        self._rescaled: list[bool] = []
        self.preactivations: list[Ends] = []
        h = boxes.map(np.transpose)
        for layer in self._hidden:
            a = (layer.W @ h + layer.b).ends
            self.preactivations.append(a)
            shift = layer.shift(a) if rescale else None
            jet = layer.ranges(a, order, shift)
            self._jets.append(jet)
            self._rescaled.append(shift is not None)
            h = jet[0].ball
        self._top = h

    def values(self) -> Ball:
        """Shape (boxes, outputs)."""
        return (self._last.W @ self._top + self._last.b).map(np.transpose)

    def gradient(self, output: int = 0) -> Ends:
        """Shape (boxes, inputs). Needs order 1."""
        lower, upper = self.sensitivities(output)[0]
        return Ends(lower.T, upper.T)

    def sensitivities(self, output: int = 0) -> list[Ends]:
        """The derivatives by the inputs and by each hidden layer's values; a column per box."""
        found = [self._seed(output).ends]
        for layer, jet in zip(self._hidden[::-1], self._jets[::-1], strict=True):
            found.append(layer.pull_back(found[-1].times(jet[1])))
        return found[::-1]

    def gradient_zonotope(self, u: Ends) -> Floats:
        """The gradient as `FloatLayer.zonotope`, given the first hidden layer's sensitivity."""
        return self._hidden[0].zonotope(u.times(self._jets[0][1]))

    def tangents(self) -> list[Ball]:
        """∇a for each hidden layer, with the shape (inputs, neurons, boxes). Needs order 1."""
        found: list[Ball] = []
        tangent = Ball.exact(np.eye(self._inputs)[:, :, None])
        for k, layer in enumerate(self._hidden):
            found.append(layer.W @ tangent)
            jet = layer.ranges(self.preactivations[k], 1) if self._rescaled[k] else self._jets[k]
            tangent = found[-1] * jet[1].ball
        return found

    def gradient_and_hessian(self, output: int = 0) -> tuple[Ball, Ball]:
        """Shapes (boxes, inputs) and (boxes, inputs, inputs). Needs order 2."""
        # Axis 0 of `du` is the input by which the pass is differentiated.
        tangents, u = self.tangents(), self._seed(output)
        du = Ball.exact(np.zeros((self._inputs, *u.shape)))
        for k in reversed(range(len(self._hidden))):
            slope, bend = self._jets[k][1].ball, self._jets[k][2].ball
            transposed = self._hidden[k].W.map(np.transpose)
            du = transposed @ (du * slope + tangents[k] * (u * bend))
            u = transposed @ (u * slope)
        return u.map(np.transpose), du.map(np.transpose)

    def _seed(self, output: int) -> Ball:
        return self._last.W[output].map(lambda row: np.repeat(row[:, None], self._count, 1))
