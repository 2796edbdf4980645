"""Counting critical points and components on a grid, in floats. The counts only guide a search."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from symmorse.exact import Floats
from symmorse.networks import Box

POINTS_PER_AXIS = {1: 161, 2: 31, 3: 11}
NOISE = 1e-7
"""A difference below this is taken for rounding, or for a saturated tail."""
SHIFT = 0.0137
"""Keeps the grid off the kinks and the centres of symmetry, which have short coordinates."""
HINT = 0.05
"""The worth of something that often comes before a higher count, and so breaks ties."""

Measure = Callable[[Floats], Floats]
"""From outputs of shape (networks, outputs, *grid) to a number per network."""


def grid(inputs: int, domain: Box | None, reach: float) -> Floats:
    """Coordinates of shape (inputs, *grid). Without a domain they thin out towards the reach."""
    steps = np.linspace(-1, 1, POINTS_PER_AXIS[inputs])
    if domain is None:
        core = 2.5 if inputs > 1 else 1.5
        axes = [core * np.tan(steps * np.arctan(reach / core)) + SHIFT] * inputs
    else:
        inside = (steps * (1 - SHIFT) + SHIFT / 2 + 1) / 2
        axes = [float(low) + inside * float(high - low) for low, high in domain.sides]
    return np.stack(np.meshgrid(*axes, indexing="ij"))


def _sign_changes(slopes: Floats) -> tuple[Any, Any]:
    """How often each row rises through zero, and how often it falls."""
    up, down = slopes > NOISE, slopes < -NOISE
    return (down[..., :-1] & up[..., 1:]).sum(-1), (up[..., :-1] & down[..., 1:]).sum(-1)


def _by_index(outputs: Floats) -> tuple[Any, Any, Any]:
    """The minima, saddles and maxima of the first output, of one or two inputs."""
    values = outputs[:, 0]
    if values.ndim == 2:
        minima, maxima = _sign_changes(np.diff(values))
        return minima, 0, maxima
    gx, gy = np.gradient(values, axis=(1, 2))
    low, high = slice(None, -1), slice(1, None)
    corners = [
        (gx[:, i, j], gy[:, i, j]) for i, j in [(low, low), (high, low), (high, high), (low, high)]
    ]
    minima, saddles, maxima = np.zeros((3, len(values)), int)
    # A triangle holds a zero of the interpolated gradient if that turns one way along all sides.
    for a, b, c in (corners[:3], [*corners[2:], corners[0]]):
        turns = np.stack([p[0] * q[1] - p[1] * q[0] for p, q in ((a, b), (b, c), (c, a))])
        is_extreme, is_saddle = (turns > NOISE).all(0), (turns < -NOISE).all(0)
        rises = corners[1][0] + corners[2][0] > corners[0][0] + corners[3][0]
        minima += (is_extreme & rises).sum((1, 2))
        maxima += (is_extreme & ~rises).sum((1, 2))
        saddles += is_saddle.sum((1, 2))
    return minima, saddles, maxima


def _most_on_a_line(counts: Any) -> Any:
    return counts.reshape(len(counts), -1).max(1)


def _bends(outputs: Floats) -> Any:
    """Turning points along the axes: a critical point needs one on each."""
    values = outputs[:, 0]
    if values.ndim == 2:
        return 0
    lines = (np.moveaxis(values, axis, -1) for axis in range(1, values.ndim))
    return HINT * sum(_most_on_a_line(sum(_sign_changes(np.diff(line)))) for line in lines)


def _counting(*weights: float) -> Measure:
    def measure(outputs: Floats) -> Any:
        counts = zip(weights, _by_index(outputs), strict=True)
        return sum(weight * count for weight, count in counts) + _bends(outputs)

    return measure


def _pieces(outputs: Floats) -> tuple[Any, Any]:
    """Per network and class, the components, and those of them that keep off the grid's rim.

    A component counts only if it has an inner point, since a thin wedge falls apart on a grid.
    """
    from scipy import ndimage

    count, classes, *sides = outputs.shape
    ranked = np.sort(outputs, axis=1) if classes > 2 else None
    second = outputs.min(1, keepdims=True) if ranked is None else ranked[:, -2:-1]
    wins = (outputs > second + NOISE).reshape(count * classes, *sides)
    touching = np.zeros((3,) * wins.ndim, bool)
    touching[1] = True
    labels, total = ndimage.label(wins, touching)
    inner, rim = wins.copy(), np.zeros(total + 1, bool)
    for axis in range(1, wins.ndim):
        kept, seen = np.moveaxis(inner, axis, 0), np.moveaxis(wins, axis, 0)
        kept[1:] &= seen[:-1]
        kept[:-1] &= seen[1:]
        rim[np.take(labels, [0, -1], axis)] = True
    owner = np.full(total + 1, len(wins))
    owner[labels[inner]] = np.nonzero(inner)[0]

    def tally(owners: Any) -> Any:
        return np.bincount(owners, minlength=len(wins) + 1)[:-1].reshape(count, classes)

    return tally(owner), tally(owner[~rim])


def _crossings(outputs: Floats) -> Any:
    """Changes of class along the axes: a split class needs two on some line."""
    labels = outputs.argmax(1) if outputs.shape[1] > 2 else outputs[:, 0] < outputs[:, 1]
    changes = ((np.diff(labels, axis=axis) != 0).sum(axis) for axis in range(1, labels.ndim))
    return HINT * sum(np.minimum(_most_on_a_line(change), 6) for change in changes)


def _largest_class(outputs: Floats) -> Any:
    return _pieces(outputs)[0].max(1) + _crossings(outputs)


def _all_classes(outputs: Floats) -> Any:
    return _pieces(outputs)[0].sum(1) + _crossings(outputs)


def _smallest_class(outputs: Floats) -> Any:
    pieces = _pieces(outputs)[0]
    return pieces.min(1) + pieces.mean(1) + _crossings(outputs)


def _islands(outputs: Floats) -> Any:
    """Each is a hole in what surrounds it."""
    return _pieces(outputs)[1].max(1) + _crossings(outputs)


def _around_zero(measure: Measure) -> Measure:
    """For one output, its classes are where it is positive and where it is negative."""
    return lambda outputs: measure(np.concatenate([outputs[:, :1], 0 * outputs[:, :1]], axis=1))


OF_CRITICAL_POINTS = (_counting(1, 1, 1), _counting(1, 0.2, 0.2), _counting(0.2, 0.2, 1))
OF_THE_PLANE = (_counting(1, 1, 1), _counting(0.2, 1, 0), _counting(1, -1, 1), _counting(-1, 1, -1))
OF_CLASSES = (_largest_class, _all_classes, _largest_class, _islands, _smallest_class)
OF_SIGNS = tuple(map(_around_zero, OF_CLASSES))


def measures(inputs: int, outputs: int, is_smooth: bool) -> tuple[Measure, ...]:
    """What is worth making large in such a network; nothing if its grid would be too large."""
    if inputs not in POINTS_PER_AXIS:
        return ()
    if outputs > 1:
        return OF_CLASSES
    if not is_smooth or inputs > 2:
        return OF_SIGNS
    return OF_CRITICAL_POINTS + (OF_THE_PLANE if inputs == 2 else OF_CRITICAL_POINTS[:1])
