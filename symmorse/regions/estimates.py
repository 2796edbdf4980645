"""Values and gradients in plain floats. They guide, and prove nothing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ends, Indices
from symmorse.exact import Floats, nearest_float
from symmorse.networks import MLP, Network, has_flow, layered
from symmorse.regions.images import folded_layers

type PullBack = Callable[[Floats], Floats]
"""From weights of the outputs to the gradient of their weighted sum, a row per point."""


def floats_of(x: Sequence[Fraction]) -> Floats:
    return np.array(list(map(nearest_float, x)))


class Estimates(ABC):
    """A classifier on rows of inputs."""

    @staticmethod
    def of(network: Network) -> Estimates:
        return _OfFlow(network) if has_flow(network) else _OfLayers(layered(network))

    @abstractmethod
    def forward(self, x: Floats) -> tuple[Floats, PullBack]: ...


def leads(outputs: Floats, pull_back: PullBack, labels: Indices) -> tuple[Floats, Floats]:
    """How far each row's label leads its best rival, and the gradient of that lead."""
    rows, others = np.arange(len(labels)), outputs.copy()
    others[rows, labels] = -np.inf
    rivals = others.argmax(axis=1)
    weights = np.zeros_like(outputs)
    weights[rows, labels], weights[rows, rivals] = 1, -1
    return outputs[rows, labels] - outputs[rows, rivals], pull_back(weights)


class _OfLayers(Estimates):
    def __init__(self, network: MLP) -> None:
        self._layers = list(map(FloatLayer, folded_layers(network).values()))

    def forward(self, x: Floats) -> tuple[Floats, PullBack]:
        h, slopes = x.T, []
        for layer in self._layers:
            a = layer.W.mid @ h + layer.b.mid
            value, slope = layer.ranges(Ends(a, a), 1)
            h = value.upper
            slopes.append(slope.upper.T)

        def pull_back(gradient: Floats) -> Floats:
            for layer, slope in zip(reversed(self._layers), reversed(slopes), strict=True):
                gradient = (gradient * slope) @ layer.W.mid
            return gradient

        return h.T, pull_back


class _OfFlow(Estimates):
    """Gradients by finite differences."""

    _STEP = 1e-6

    def __init__(self, network: Network) -> None:
        self._network = network

    def _outputs(self, x: Floats) -> Floats:
        from symmorse.enclosure.flow import estimate_flow  # the integrator is slow to load

        return estimate_flow(self._network, x.reshape(-1, x.shape[-1]).T).T

    def forward(self, x: Floats) -> tuple[Floats, PullBack]:
        outputs = self._outputs(x)

        def pull_back(weights: Floats) -> Floats:
            moved = self._outputs(x[:, None] + self._STEP * np.eye(x.shape[1]))
            changes = moved.reshape(*x.shape, -1) - outputs[:, None]
            return np.asarray(np.matvec(changes, weights) / self._STEP)

        return outputs, pull_back
