"""An MLP and its derivatives in plain interval arithmetic, on batches of boxes.

This is the better method on very wide boxes, and enough on very narrow ones. `layers` comes from
`alternating_layers`, and `boxes` has a row per box. With `rescale`, a box's derivatives are
multiplied by an unreported positive factor, which keeps them from underflowing.

In a deep network plain intervals wrap even on the narrowest box. With `is_narrow`, the
pre-activations are cut down to their Taylor models, and the derivatives carried in ellipsoids.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from symmorse.enclosure.layers import FloatLayer, is_deep
from symmorse.enclosure.rounding import Ball, Ends
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.enclosure.wrapping import signed_chain
from symmorse.exact import Floats


class IntervalPass:
    """The forward pass, from which the derivatives of any output are pulled back."""

    def __init__(
        self,
        layers: Sequence[FloatLayer],
        boxes: Ball,
        order: int,
        rescale: bool = False,
        is_narrow: bool = False,
    ) -> None:
        *self._hidden, self._last = layers
        self._count, self._inputs = boxes.shape
        self._jets: list[list[Ends]] = []
        self._is_rescaled = False
        self._is_signed = is_narrow and is_deep([layer.width for layer in self._hidden])
        self.preactivations: list[Ends] = []
        h = boxes.map(np.transpose)
        tighter = TaylorPass(layers, boxes).preactivations() if self._is_signed else []
        for k, layer in enumerate(self._hidden):
            a = layer.W @ h + layer.b
            self.preactivations.append((a.intersection(tighter[k]) if tighter else a).ends)
            shift = layer.shift(self.preactivations[k]) if rescale else None
            self._jets.append(layer.ranges(self.preactivations[k], order, shift))
            self._is_rescaled |= shift is not None
            h = self._jets[k][0].ball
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
        jets = self._jets[:-1]
        if self._is_rescaled:
            jets = list(map(FloatLayer.ranges, self._hidden[:-1], self.preactivations, repeat(1)))
        return self._tangents([jet[1].ball for jet in jets])

    def _tangents(self, slopes: Sequence[Ball]) -> list[Ball]:
        first, *others = (layer.W for layer in self._hidden)
        # A column for each pair of an input and a box.
        start = first.map(lambda W: W.repeat(self._count, 1))
        slopes = [slope.map(lambda s: np.tile(s, self._inputs)) for slope in slopes]
        return [
            v.map(lambda x: x.reshape(len(x), self._inputs, self._count).swapaxes(0, 1))
            for v in self._chain(others, slopes, start)
        ]

    def gradient_and_hessian(self, output: int = 0) -> tuple[Ball, Ball]:
        """Shapes (boxes, inputs) and (boxes, inputs, inputs). Needs order 2.

        The Hessian is Σ ∇a uσ″(a) ∇aᵀ over the neurons. One ∇a has the earlier layers' factors.
        """
        slopes = [jet[1].ball for jet in self._jets]
        transposed = [layer.W.map(np.transpose) for layer in self._hidden]
        gradient, *u = self._chain(transposed[::-1], slopes[::-1], self._seed(output))[::-1]
        if not u:
            zero = np.zeros((self._count, self._inputs, self._inputs))
            return gradient.map(np.transpose), Ball.exact(zero)
        left = Ball.concatenate(self._tangents(slopes[:-1]), 1)
        right = Ball.concatenate(self.tangents(), 1) if self._is_rescaled else left
        weights = Ball.concatenate(u) * Ball.concatenate([jet[2].ball for jet in self._jets])
        left = (left * weights).map(lambda x: x.transpose(2, 0, 1))
        return gradient.map(np.transpose), left @ right.map(np.transpose)

    def _chain(self, matrices: Sequence[Ball], slopes: Sequence[Ball], start: Ball) -> list[Ball]:
        """v₀ = start and vₖ₊₁ = matrixₖ (slopeₖ · vₖ)."""
        if self._is_signed:
            return signed_chain(matrices, slopes, start)
        found = [start]
        for W, slope in zip(matrices, slopes, strict=True):
            found.append(W @ (found[-1] * slope))
        return found

    def _seed(self, output: int) -> Ball:
        return self._last.W[output].map(lambda row: np.repeat(row[:, None], self._count, 1))
