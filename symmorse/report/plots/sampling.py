"""Networks in plain floats. Pictures use these; no verdict does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from symmorse.exact import Floats, nearest_float
from symmorse.networks import (
    MLP,
    Box,
    Layer,
    Network,
    NeuralODE,
    layered,
)
from symmorse.networks.walk import estimates

TIME_STEPS = 200
POINTS_AT_ONCE = 8192
LARGEST = 1e300


def _affine(layer: Layer, h: Floats) -> Floats:
    return np.asarray(layer.W.floats @ h + layer.b.floats)


def layer_values(network: MLP, x: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each layer before and after its activations, with a column per point."""
    return estimates(network.layers, x)


def trajectories(network: NeuralODE, x: Floats) -> Iterator[Floats]:
    """The states at equal time steps from 0 to T, by the classical Runge–Kutta method."""

    def field(t: float, h: Floats) -> Floats:
        if isinstance(network.field, MLP):
            return values(network.field, h)
        symbols = {"t": np.float64(t), **dict(zip(network.state_names, h, strict=True))}
        return np.array([f.estimate(symbols) + np.zeros(h.shape[1]) for f in network.field])

    h, dt = _affine(network.lift, x), float(network.T) / TIME_STEPS
    yield h
    for t in dt * np.arange(TIME_STEPS):
        k1 = field(t, h)
        k2 = field(t + dt / 2, h + dt / 2 * k1)
        k3 = field(t + dt / 2, h + dt / 2 * k2)
        h = h + dt / 6 * (k1 + 2 * k2 + 2 * k3 + field(t + dt, h + dt * k3))
        yield h


def values(network: Network, x: Floats) -> Floats:
    """The outputs, with a column per point."""
    if x.shape[1] > POINTS_AT_ONCE:
        return np.hstack([values(network, half) for half in np.array_split(x, 2, axis=1)])
    if isinstance(network, NeuralODE):
        for h in trajectories(network, x):
            end = h
        return _affine(network.readout, end)
    for _, h in layer_values(layered(network), x):
        end = h
    return end


def floats(points: Sequence[Sequence[Any]], dimension: int) -> Floats:
    """A row per point."""
    table = np.array([[nearest_float(t) for t in point] for point in points], dtype=float)
    return table.reshape(-1, dimension).clip(-LARGEST, LARGEST)


def window(domain: Box | None, shown: Floats) -> Floats:
    """A row (low, high) per input: the domain, or else a margin around the points to be shown."""
    if domain:
        return floats(domain.sides, 2)
    low, high = (shown.min(0), shown.max(0)) if len(shown) else np.zeros((2, shown.shape[1]))
    margin = np.maximum(2, np.maximum(0.4 * (high - low), 1e-6 * abs(high)))
    return np.column_stack([low - margin, high + margin])


def grid(sides: Floats, count: int) -> tuple[list[Floats], Floats]:
    """The ticks on each side, and all points as columns, with the first input running fastest."""
    ticks = [np.linspace(low, high, count) for low, high in sides]
    return ticks, np.array([axis.ravel() for axis in np.meshgrid(*ticks)])
