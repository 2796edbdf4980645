"""Flows in plain floats, which guide and draw but prove nothing."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from symmorse.enclosure.flow.legs import parts_of
from symmorse.exact import Floats
from symmorse.networks import MLP, Layer, Network, NeuralODE
from symmorse.networks.walk import estimates

TIME_STEPS = 64


def trajectories(ode: NeuralODE, x: Floats, steps: int = TIME_STEPS) -> Iterator[Floats]:
    """The states at equal time steps from 0 to T, with a column per point, by Runge and Kutta."""

    def field(t: float, h: Floats) -> Floats:
        inputs = np.full(h.shape[1], t)
        if isinstance(ode.field, MLP):
            return _through(ode.field.layers, np.array(ode.field_inputs(inputs, h)))
        symbols = {"t": inputs, **dict(zip(ode.state_names, h, strict=True))}
        return np.array([f.estimate(symbols) + np.zeros(h.shape[1]) for f in ode.field])

    h, dt = _through((ode.lift,), x), float(ode.T) / steps
    yield h
    for t in dt * np.arange(steps):
        k1 = field(t, h)
        k2 = field(t + dt / 2, h + dt / 2 * k1)
        k3 = field(t + dt / 2, h + dt / 2 * k2)
        h = h + dt / 6 * (k1 + 2 * k2 + 2 * k3 + field(t + dt, h + dt * k3))
        yield h


def estimate_flow(network: Network, x: Floats, steps: int = TIME_STEPS) -> Floats:
    """The outputs of a network with a flow, with a column per point."""
    if isinstance(network, NeuralODE):
        return _through((network.readout,), deque(trajectories(network, x, steps), 1)[0])
    before, ode, after = parts_of(network)
    return _through(after.layers, estimate_flow(ode, _through(before.layers, x), steps))


def _through(layers: tuple[Layer, ...], x: Floats) -> Floats:
    return np.asarray(deque(estimates(layers, x), 1)[0][1])
