"""Paths lifted through layers whose images are convex, as in the proof of Theorem A.

A class is convex in the last hidden image, so the straight segment will do there. Back through an
activation a polygon becomes a curve, which is sampled until its chords stay in the class. Back
through an affine map, any preimages of the corners will do if they lie in the convex image before.
All of this is in floats, and proves nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ends
from symmorse.exact import Floats, Matrix
from symmorse.networks import MLP, RELU, Layer
from symmorse.regions.images import LayerImage, Rule, folded_layers
from symmorse.regions.paths.bending import Lead
from symmorse.regions.walks import cut_corners

_HALVINGS = 24


class _Corner(NamedTuple):
    share: float
    """How far along the segment in the last image it lies."""
    point: Floats


def lifted_path(
    network: MLP,
    images: Sequence[LayerImage],
    ends: Floats,
    walls: Floats,
    label: int,
    budget: Budget,
    samples: int,
) -> list[Floats] | None:
    """`images` covers every hidden layer. `ends` and `walls` have two rows each."""
    layers = list(folded_layers(network).values())
    curves, values, arguments = [_Activations(image.layer) for image in images], [ends], []
    for image, curve in zip(images, curves, strict=True):
        arguments.append(values[-1] @ image.layer.W.floats.T + image.layer.b.floats.T)
        values.append(curve.at(arguments[-1]))
    least_lead = Lead(layers[-1:], label, budget).at(values[-1])[0].min()
    polygon = [_Corner(0, values[-1][0]), _Corner(1, values[-1][1])]
    for k, image in reversed(list(enumerate(images))):
        layer = image.layer
        entrance = Layer(Matrix.identity(layer.outputs), None, layer.activations)
        lead = Lead([entrance, *layers[k + 1 :]], label, budget, samples)
        # Each layer may lose a little more of the lead.
        floor = least_lead * (k + 1) / (len(images) + 1)
        if (chords := _through_activation(polygon, curves[k], arguments[k], lead, floor)) is None:
            return None
        limits = _limits(images[k - 1]) if k else walls
        polygon = [_Corner(0, values[k][0])]
        for share, point in chords[1:-1]:
            budget.charge(100)
            guess = (1 - share) * values[k][0] + share * values[k][1]
            # A rising image is known to hold what lies above the segment between the ends.
            within = np.array([guess, guess + np.inf]) if image.rule == Rule.RISING else limits
            polygon.append(_Corner(share, _preimage(layer, point, guess, within)))
        polygon.append(_Corner(1, values[k][1]))
    return [corner.point for corner in polygon]


class _Activations:
    """The activations of a layer, on rows of points."""

    def __init__(self, layer: Layer) -> None:
        self._layer = FloatLayer(layer)
        self._is_relu = np.array([sigma == RELU for sigma in layer.sigmas])

    def at(self, points: Floats) -> Floats:
        return self._layer.ranges(Ends(points.T, points.T), 0)[0].upper.T

    def inverse(self, point: Floats) -> Floats:
        """By bisection of the inverse sinh. ReLU's values are their own preimages."""
        ones = np.ones((1, len(point)))
        sign = np.sign(self.at(ones) - self.at(-ones))
        # A value at the end of a saturating range would have an infinite preimage.
        wanted, u = point + (self.at(0 * ones) - point) * 1e-14, 0 * ones
        for step in 32 * 0.5 ** np.arange(56):
            u += step * np.where(self.at(np.sinh(u)) < wanted, sign, -sign)
        return np.where(self._is_relu, point, np.sinh(u[0]))


def _through_activation(
    polygon: Sequence[_Corner], curve: _Activations, ends: Floats, lead: Lead, floor: float
) -> list[_Corner] | None:
    def visible(a: _Corner, b: _Corner) -> bool:
        return lead.worst(a.point, b.point)[0] > floor

    def pulled_back(corner: _Corner) -> _Corner:
        return _Corner(corner.share, curve.inverse(corner.point))

    walk = [_Corner(0, ends[0]), pulled_back(polygon[0])]
    for here, there in pairwise(polygon):
        ahead = [(there, pulled_back(there))]
        while ahead:
            if visible(walk[-1], ahead[-1][1]):
                here, reached = ahead.pop()
                walk.append(reached)
            elif len(ahead) > _HALVINGS:
                return None
            else:
                far = ahead[-1][0]
                middle = _Corner((here.share + far.share) / 2, (here.point + far.point) / 2)
                ahead.append((middle, pulled_back(middle)))
    return cut_corners([*walk, _Corner(1, ends[1])], visible)


def _limits(image: LayerImage) -> Floats:
    """The lower and upper ends of a product image, as rows; infinite where they are unknown."""
    unknown = np.array([[-np.inf], [np.inf]]).repeat(image.layer.outputs, 1)
    if image.after is None:
        return unknown
    ends = np.array([list(map(float, side)) for side in image.after]).T
    return np.where(np.isnan(ends), unknown, ends)


def _preimage(layer: Layer, target: Floats, guess: Floats, limits: Floats) -> Floats:
    """A point near the guess, and as far within the limits as can be, that maps to the target."""
    from scipy.optimize import lsq_linear

    W = layer.W.floats
    missing = target - layer.b.floats[:, 0] - W @ guess
    room = np.array([np.fmin(limits[0] - guess, -1e-300), np.fmax(limits[1] - guess, 1e-300)])
    for share in (0.9, 0.999, 1 - 1e-6, 1 - 1e-12):
        step: Floats = lsq_linear(W, np.nan_to_num(missing), tuple(share * room), "bvls").x
        if np.abs(W @ step - missing).max() <= 1e-9 * np.abs(missing).max():
            break
    return guess + step
