"""Exclude saturated boxes, where the neurons' slopes differ by more than doubles can hold.

The gradient is Σ uⱼ σ′(aⱼ) ∇aⱼ over any one layer. It has no zero if that sum keeps its sign along
some direction, which may depend on the point. The directions are the axes, and then ones exactly
orthogonal to the strongest ∇aⱼ. These reach along a ridge, where one neuron's term changes sign and
rounding would drown the others.
"""

from __future__ import annotations

import numpy as np

from symmorse.enclosure.elementary import exp_range
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends, Mask, above, below, inflate
from symmorse.exact import Floats


def is_dominated(layer: FloatLayer, a: Ends, u: Ends, along: Ball | None = None) -> Mask:
    """Per box, whether the gradient is proved non-zero; a and u have a column per box.

    `along` is ∇a, with the axes direction, neuron and box. For the first layer it is left out.
    """
    factor, depth = layer.split_slopes(a)
    weight, count = u.times(factor), a.lower.shape[1]
    if along is None:
        along = layer.W.map(lambda W: np.repeat(W.T[:, :, None], count, 2))
        present = np.repeat(layer.connections.T[:, :, None], count, 2)
    else:
        present = np.ones(along.shape, dtype=bool)
    dominated = np.zeros(count, dtype=bool)
    while True:
        terms = weight.times(along.ends)
        dominated |= _keeps_sign(terms, present, depth).any(0)
        if len(present) == 1 or dominated.all():
            return dominated
        strength = np.log(np.maximum(-terms.lower, terms.upper)) - depth.lower
        along, present = _eliminate(along, present, np.where(present, strength, -np.inf))


def _keeps_sign(terms: Ends, present: Mask, depth: Ends) -> Mask:
    """Whether Σ termsⱼ exp(−depthⱼ), over the neurons that are present, cannot be zero."""
    least = np.where(present, depth.lower, np.inf).min(1, keepdims=True)
    scaled = terms.times(exp_range(below(least - depth.upper), above(least - depth.lower)))
    lower, upper = (np.where(present, end, 0.0) for end in scaled)
    return _sum_is_positive(lower) | _sum_is_positive(-upper)


def _sum_is_positive(terms: Floats) -> Mask:
    gains, losses = np.maximum(terms, 0).sum(1), np.maximum(-terms, 0).sum(1)
    positive: Mask = (gains > inflate(losses, 2 * terms.shape[1])) & np.isfinite(gains)
    return positive


def _eliminate(along: Ball, present: Mask, strength: Floats) -> tuple[Ball, Mask]:
    """One direction fewer, each exactly orthogonal to the strongest row.

    Direction v becomes (w·p) v − (w·v) p, where w is that row and p the direction it favours.
    """
    directions, neurons, count = along.shape
    pivot, row = np.divmod(strength.reshape(-1, count).argmax(0), neurons)
    boxes, others = np.arange(count), np.arange(directions - 1)[:, None]
    others = others + (others >= pivot)
    kept = others[:, None, :], np.arange(neurons)[:, None], boxes
    dropped = pivot, np.arange(neurons)[:, None], boxes
    crossing = others[:, None, :], row, boxes
    combined = along[kept] * along[pivot, row, boxes] - along[dropped] * along[crossing]
    present = present[kept] | (present[dropped] & present[crossing])
    present[:, row, boxes] = False
    return combined, present
