"""The outputs of any MLP over batches of boxes."""

import numpy as np

from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS, FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.networks import Network, layered


class BoxEnclosure:
    """Taylor models of order two, intersected with intervals, which are better on wide boxes.

    `boxes` has a row per box, and its radii may be zero. To compare two outputs, enclose the
    network that subtracts them.

    >>> from symmorse import MLP
    >>> line = BoxEnclosure(MLP.of([[[1], [1]], [[1, -1]]], [[1, 0], [0]]))
    >>> bool(line.values(Ball.between(np.array([[-0.5]]), np.array([[0.0]]))).lower > 0.7)
    True
    """

    @quiet
    def __init__(self, network: Network) -> None:
        layers = alternating_layers(layered(network))
        self._layers = [FloatLayer(layer) for layer in layers]
        self._inputs, self._outputs = network.inputs, network.outputs
        self.batch = batch_size(layers)
        """Boxes are treated this many at a time."""

    @quiet
    def values(self, boxes: Ball) -> Ball:
        """Shape (boxes, outputs)."""
        parts = [Ball.exact(np.empty((0, self._outputs)))]
        for start in range(0, boxes.shape[0], self.batch):
            part = boxes[start : start + self.batch]
            values = IntervalPass(self._layers, part, 0).values()
            if self._inputs <= MAX_TAYLOR_INPUTS:
                values = values.intersection(TaylorPass(self._layers, part).values())
            parts.append(values)
        return Ball.concatenate(parts)
