"""Networks in plain floats. Pictures use these; no verdict does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symmorse.enclosure.flow import estimate_flow
from symmorse.enclosure.rounding import Mask
from symmorse.exact import Floats, nearest_float
from symmorse.networks import (
    Box,
    Network,
    has_flow,
    layered,
)
from symmorse.networks.walk import estimates
from symmorse.networks.windows import window_of

POINTS_AT_ONCE = 8192
LARGEST = 1e300


def values(network: Network, x: Floats) -> Floats:
    """The outputs, with a column per point."""
    if x.shape[1] > POINTS_AT_ONCE:
        return np.hstack([values(network, half) for half in np.array_split(x, 2, axis=1)])
    if has_flow(network):
        return estimate_flow(network, x)
    *_, (_, outputs) = estimates(layered(network).layers, x)
    return np.asarray(outputs)


def resolution(network: Network, finest: int) -> int:
    """The ticks per side that can be afforded."""
    return finest // 4 if has_flow(network) and network.inputs > 1 else finest


def may_vanish(field: Floats) -> Mask:
    """The pixels in which a vector field, with its entries along axis 0, seems to reach zero.

    That is where it is smaller than its change to a neighbour. It need not change sign there.
    """
    change = np.zeros(field.shape[1:])
    for axis in range(change.ndim):
        steps = np.linalg.norm(np.diff(field, axis=axis + 1), axis=0)
        for ends in ((0, 1), (1, 0)):
            padding = [ends if k == axis else (0, 0) for k in range(change.ndim)]
            change = np.fmax(change, np.pad(steps, padding))
    return np.asarray(np.linalg.norm(field, axis=0) <= 0.6 * change)


def on_central_plane(network: Network) -> tuple[Network, str]:
    """The network in its first two inputs, with the others at the middle of the window."""
    sides = (network.domain or window_of(network)).sides
    origin = [0, 0, *((low + high) / 2 for low, high in sides[2:])]
    plane = network.restricted(origin, np.eye(network.inputs)[:2].tolist(), sides[:2])
    return plane, f"on the central plane of R^{network.inputs} in x₁ and x₂"


def floats(points: Sequence[Sequence[Any]], dimension: int) -> Floats:
    """A row per point."""
    table = np.array([[nearest_float(t) for t in point] for point in points], dtype=float)
    return table.reshape(-1, dimension).clip(-LARGEST, LARGEST)


def window(subject: Network | Box | None, shown: Floats) -> Floats:
    """A row (low, high) per input: the domain, or else around the bends and the points."""
    domain = subject.domain if isinstance(subject, Network) else subject
    if domain:
        return floats(domain.sides, 2)
    if isinstance(subject, Network):
        corners = floats(window_of(subject).sides, 2).T / 1.8
        shown = np.vstack([shown, corners])
    low, high = (shown.min(0), shown.max(0)) if len(shown) else np.zeros((2, shown.shape[1]))
    margin = np.maximum(2 * (high == low), np.maximum(0.4 * (high - low), 1e-6 * abs(high)))
    return np.column_stack([low - margin, high + margin])


def grid(sides: Floats, count: int) -> tuple[list[Floats], Floats]:
    """The ticks on each side, and all points as columns, with the first input running fastest."""
    ticks = [np.linspace(low, high, count) for low, high in sides]
    return ticks, np.array([axis.ravel() for axis in np.meshgrid(*ticks)])
