"""The outputs of a network with a flow, and their derivatives, over batches of boxes."""

from collections.abc import Callable

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.flow.atlas import Atlas, Found
from symmorse.enclosure.flow.estimates import estimate_flow
from symmorse.enclosure.flow.legs import has_kinks
from symmorse.enclosure.flow.splitting import BoxFlow, tiling_problem
from symmorse.enclosure.rounding import Ball, Mask, quiet
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.networks import Network

FEW_POINTS = 8
ERROR_SHARE = 1 / 2
"""A tile is redone once its error is this share of the variation over a box."""


class FlowModel:
    """For boxes in the network's domain. The flow is integrated on tiles, which are kept.

    What is not finite is unknown, and may be known on a smaller box.
    """

    @quiet
    def __init__(self, network: Network, budget: Budget) -> None:
        if network.domain is None:
            raise InputError("a flow is enclosed on a box; give one with --domain")
        self.network, self.budget = network, budget
        self._problem, self._atlas = tiling_problem(network), None
        if not self._problem:
            flow = BoxFlow(network, network.domain, has_kinks(network))
            self._atlas = Atlas(flow, flow.tolerance, budget)

    @property
    def obstacle(self) -> str | None:
        """Why some part of the domain will stay unknown, if that has been seen."""
        return self._atlas.obstacle if self._atlas else self._problem

    @quiet
    def enclose(self, boxes: Ball) -> tuple[Ball, Ball]:
        """Values at the centres (box, output) and Jacobians over the boxes (box, output, input).

        At a kink, the Jacobian holds every limit of derivatives, so the mean value form is valid.
        """
        return self._refined(boxes, 0, lambda array: array)

    @quiet
    def derivatives(self, boxes: Ball, rows: int | None = None) -> tuple[Ball, Ball]:
        """Of the first output: the gradients at the centres, and the Hessians over the boxes.

        Tiles are refined for the sake of the first `rows` entries of the gradient.
        """
        gradients, hessians = self._refined(boxes, 1, lambda array: array[:, 0, :rows])
        return gradients[:, 0], hessians[:, 0]

    @quiet
    def partials(self, boxes: Ball, order: int) -> Ball:
        """Over the boxes, from the tiles that there are: (box, output, input, …, input)."""
        return self._partials(self._atlas.find(boxes) if self._atlas else None, boxes, order)

    @quiet
    def estimate(self, points: Floats) -> Floats:
        """The outputs in plain floats, with a row per point."""
        return estimate_flow(self.network, points.T).T

    def _partials(self, found: Found | None, boxes: Ball, order: int) -> Ball:
        count, n = boxes.shape
        outputs, atlas = self.network.outputs, self._atlas
        if atlas is None or found is None or (atlas.flow.past_kinks and order > 1):
            shape = count, outputs, *[n] * order
            return Ball(np.zeros(shape), np.full(shape, np.inf))
        if not atlas.flow.past_kinks:
            return atlas.partials(found, boxes, order)
        both = atlas.partials(found, boxes, 0).map(lambda a: a.reshape(count, 1 + n, outputs))
        return both[:, 1:].map(lambda a: a.mT) if order else both[:, 0]

    def _refined(
        self, boxes: Ball, order: int, relevant: Callable[[Floats], Floats]
    ) -> tuple[Ball, Ball]:
        """This order at the centres and the next over the boxes."""
        atlas, centres = self._atlas, Ball.exact(boxes.mid)
        while True:
            if atlas:
                atlas.integrate_waiting()
            found = atlas.find(boxes) if atlas else None
            own, slopes = (
                self._partials(found, centres, order),
                self._partials(found, boxes, order + 1),
            )
            if not atlas or not found or self.budget.exhausted:
                return own, slopes
            is_sharp = _is_sharp(relevant(own.rad), relevant(slopes.magnitude), boxes)
            if not order:
                is_sharp |= ~boxes.rad.any(1) & _is_telling(own)
            if atlas.flow.past_kinks:
                if order:
                    return own, slopes
                is_large = (8 * found.boxes.rad > atlas.tiles.radius[found.tile]).any(1)
                is_sharp &= is_large | ~boxes.rad.any(1)
            atlas.improve(found, boxes, ~is_sharp)
            if not atlas.waiting:
                return own, slopes


def _is_telling(values: Ball) -> Mask:
    """Whether values at points will do. A large batch is a sample, and may leave some in doubt.

    Otherwise the outputs must be told from zero, and from each other.
    """
    if len(values.mid) > FEW_POINTS:
        return np.asarray(np.isfinite(values.rad).all(1))
    gaps = np.diff(np.sort(np.pad(values.mid, ((0, 0), (0, 1))), 1))
    return np.asarray(gaps.min(1) > 4 * values.rad.max(1))


def _is_sharp(errors: Floats, slopes: Floats, boxes: Ball) -> Mask:
    """Whether halving the box would help more than a better tile."""
    variation = np.einsum("bki,bi->bk", slopes, boxes.rad)
    return np.asarray(np.isfinite(errors).all(1) & (errors.max(1) < ERROR_SHARE * variation.max(1)))
