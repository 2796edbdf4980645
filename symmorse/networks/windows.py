"""A box in which a network does its bending. Floats choose it; nothing is claimed of it."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from symmorse.exact import Floats
from symmorse.networks.activations import IDENTITY
from symmorse.networks.domain import Box
from symmorse.networks.graph import Graph, Network
from symmorse.networks.layering import around_flow, has_flow, layered
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.walk import estimates

_BEND = 2.0
"""About how far from 0 the usual activations stop bending."""
_UNEVEN = 8.0
"""Inputs whose weights differ in size by more than this get sides of their own."""
_NEAR = 8.0
"""A window grows up to this much to hold a point of interest."""
_FAR = 1e30


def window_of(network: Network, zoom: float = 1, holding: Iterable[Sequence[float]] = ()) -> Box:
    """About the point nearest to the first neurons' bends, with round ends, and past most bends."""
    with np.errstate(all="ignore"):
        W, b = _first_neurons(network)
        units = 1 / np.sqrt(np.square(W).mean(0))
        if not np.isfinite(units).all() or units.max() < _UNEVEN * units.min():
            units = np.ones(network.inputs)
        sizes = np.linalg.norm(W * units, axis=1)
        # Steep neurons count most: weight decay leaves idle ones flat, with far bends.
        centre = np.linalg.lstsq(W * units, -b, rcond=0.1)[0]
        reaches = (np.abs((W * units) @ centre + b) + _BEND) / sizes
        reach = zoom * np.quantile(reaches, 0.75, weights=sizes**2, method="inverted_cdf")
    if (np.abs(centre) < reach).all():  # people expect a window about 0
        centre = 0 * centre
    distances = (1.25 * np.abs(np.array(x, float) / units - centre).max() for x in holding)
    reach = max([reach, *(distance for distance in distances if distance < _NEAR * reach)])
    return Box(map(_round_side, centre * units, reach * units, strict=True))


def _first_neurons(network: Network) -> tuple[Floats, Floats]:
    """The weights and biases of the first neurons that bend, as functions of the input."""
    probes = np.hstack([np.eye(network.inputs), np.zeros((network.inputs, 1))])
    chain = _front(network)
    for layer, (a, _) in zip(chain.layers, estimates(chain.layers, probes), strict=True):
        W, b = a[:, :-1] - a[:, -1:], a[:, -1]
        sizes = np.abs(W).max(1)
        bends = np.array([sigma != IDENTITY for sigma in layer.sigmas])
        if (rows := bends & (sizes > 1 / _FAR) & (sizes < _FAR) & (np.abs(b) < _FAR)).any():
            return W[rows], b[rows]
    return probes[:, :-1], probes[:, -1]


def _front(network: Network) -> MLP:
    """The layers that the input meets first; for a flow, those of its field at time 0."""
    if not has_flow(network):
        return layered(network)
    before, ode, _ = around_flow(Graph.of(network))
    return MLP([*before.layers, ode.lift, *_field_layers(ode)])


def _field_layers(ode: NeuralODE) -> list[Layer]:
    if isinstance(ode.field, tuple):
        return []
    states = np.eye(ode.field.inputs)[-ode.states :].tolist()
    return list(layered(ode.field).restricted([0] * ode.field.inputs, states).layers)


def _round_side(centre: float, reach: float) -> tuple[Fraction, Fraction]:
    unit = Fraction(10) ** math.floor(math.log10(reach))
    middle, half = round(Fraction(centre) / unit), math.ceil(Fraction(reach) / unit)
    return (middle - half) * unit, (middle + half) * unit
