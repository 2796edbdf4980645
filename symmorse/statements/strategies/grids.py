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
CORE = 2
"""Half of each axis of a grid on the whole space lies within this distance."""
HINT = 0.05
"""The worth of something that often comes before a higher count, and so breaks ties."""

Measure = Callable[[Floats], Floats]
"""From outputs of shape (networks, outputs, *grid) to a number per network."""


def grid(inputs: int, domain: Box | None, reach: float) -> Any:
    """Coordinates of shape (inputs, *grid). Without a domain they thin out towards the reach."""
    steps = np.linspace(-1, 1, POINTS_PER_AXIS[inputs])
    cube = np.stack(np.meshgrid(*[steps] * inputs, indexing="ij"))
    if domain is None:
        # Stretched along rays, so that far out the directions are still evenly covered.
        radius = np.maximum(np.abs(cube).max(0), NOISE)
        return np.asarray(cube / radius * CORE * np.tan(radius * np.arctan(reach / CORE)) + SHIFT)
    low, high = (
        np.array(end, float).reshape(-1, *[1] * inputs) for end in (domain.lower, domain.upper)
    )
    return np.asarray(low + (high - low) * (cube * (1 - SHIFT) + SHIFT / 2 + 1) / 2)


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


def _margins(outputs: Floats) -> Any:
    """Each output less the largest of the others."""
    if outputs.shape[1] == 2:
        return outputs - outputs[:, ::-1]
    *_, second, first = np.split(np.sort(outputs, axis=1), outputs.shape[1], axis=1)
    return outputs - np.where(outputs == first, second, first)


def _pieces(outputs: Floats) -> tuple[Any, Any]:
    """Per network and class, the components, and those of them that keep off the grid's rim.

    Evolution would exploit any miscount. A thin wedge falls apart on a grid, so a component needs
    an inner point. A thin bridge slips through, so one is assumed along a crest of the margin
    that could reach zero between two points.
    """
    from scipy import ndimage

    count, classes, *sides = outputs.shape
    margins = _margins(outputs).reshape(count * classes, *sides)
    wins = margins > NOISE
    inner, possible = wins.copy(), wins.copy()
    for axis in range(1, wins.ndim):
        m, seen, kept, bridged = (np.moveaxis(a, axis, 0) for a in (margins, wins, inner, possible))
        kept[1:] &= seen[:-1]
        kept[:-1] &= seen[1:]
        left, right = m[1:-1] - m[:-2], m[1:-1] - m[2:]
        is_crest = np.minimum(left, right) >= 0
        bridged[1:-1] |= is_crest & (m[1:-1] + np.maximum(left, right) > NOISE)
    touching = np.zeros((3,) * wins.ndim, bool)
    touching[1] = True
    labels, total = ndimage.label(possible, touching)
    rim = np.zeros(total + 1, bool)
    for axis in range(1, wins.ndim):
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
