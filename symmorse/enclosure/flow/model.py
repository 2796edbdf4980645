"""The outputs of a network with a flow, and their derivatives, over batches of boxes."""

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.flow.atlas import Atlas
from symmorse.enclosure.flow.estimates import estimate_flow
from symmorse.enclosure.flow.tiles import BoxFlow
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.errors import InputError
from symmorse.exact import Floats, Matrix
from symmorse.networks import Network, NeuralODE


class FlowModel:
    """For boxes in the network's domain. The flow is integrated on tiles, which are kept."""

    @quiet
    def __init__(self, network: Network, budget: Budget) -> None:
        if network.domain is None:
            raise InputError("a flow is enclosed on a box; give one with --domain")
        self.network, self.budget = network, budget
        region = as_balls(rounded_outward(network.domain))
        rows = Matrix.identity(network.outputs).rows if isinstance(network, NeuralODE) else ()
        self._atlases = [Atlas(BoxFlow(network.then([row])), region, budget) for row in rows]

    @quiet
    def enclose(self, boxes: Ball) -> tuple[Ball, Ball]:
        """Values at the centres (box, output) and Jacobians over the boxes (box, output, input).

        What is not finite is unknown, and may be known on a smaller box.
        """
        count, inputs = boxes.shape
        shape = count, self.network.outputs
        values = Ball(np.zeros(shape), np.full(shape, np.inf))
        slopes = Ball(np.zeros((*shape, inputs)), np.full((*shape, inputs), np.inf))
        for k, atlas in enumerate(self._atlases):
            while True:
                found = atlas.find(boxes)
                tiles = atlas.tiles.select(found.best)
                value = atlas.flow.enclose(tiles, Ball.exact(boxes.mid), 0)
                slope = atlas.flow.enclose(tiles, boxes, 1)
                levels = atlas.levels[found.deepest] + 1
                sharp = 8 * value.rad < (slope.magnitude * boxes.rad).sum(1)
                wanted = ~sharp & ~found.is_final & atlas.fits(levels, boxes) & (levels < 8)
                tolerances = atlas.tolerances[found.deepest] / 2
                atlas.request(levels[wanted], boxes.mid[wanted], tolerances[wanted])
                if self.budget.exhausted or not atlas.waiting:
                    break
                atlas.integrate_waiting()
            values.mid[:, k], values.rad[:, k] = value.mid, value.rad
            slopes.mid[:, k], slopes.rad[:, k] = slope.mid, slope.rad
        return values, slopes

    @quiet
    def estimate(self, points: Floats) -> Floats:
        """The outputs in plain floats, with a row per point."""
        return estimate_flow(self.network, points.T).T
