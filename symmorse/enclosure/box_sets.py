"""Sets of closed boxes, as arrays of shape (boxes, inputs, 2) that hold lower and upper ends."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from symmorse.enclosure.rounding import Ball, Indices
from symmorse.exact import Floats, float_above, float_below
from symmorse.networks import Box

MAX_OPEN_BOXES = 256


def rounded_outward(box: Box) -> Floats:
    return np.array([(float_below(low), float_above(high)) for low, high in box.sides])


def as_balls(boxes: Floats) -> Ball:
    return Ball.between(boxes[..., 0], boxes[..., 1])


def as_boxes(balls: Ball) -> Floats:
    return np.stack(balls.ends, -1)


def as_tuples(boxes: Floats) -> list[tuple[tuple[float, float], ...]]:
    return [tuple(map(tuple, box)) for box in boxes.tolist()]


def radii(boxes: Floats) -> Floats:
    """Approximate, and finite for finite ends."""
    return boxes[..., 1] / 2 - boxes[..., 0] / 2


def centres(boxes: Floats) -> Floats:
    return boxes[..., 0] / 2 + boxes[..., 1] / 2


def joined(parts: Iterable[Floats], inputs: int) -> Floats:
    return np.concatenate([np.empty((0, inputs, 2)), *parts])


def halves(boxes: Floats, sides: Indices) -> Floats:
    """Each box cut across one side. The halves of a box stay next to each other."""
    rows, pairs = np.arange(len(boxes)), np.repeat(boxes, 2, 0)
    pairs[2 * rows, sides, 1] = pairs[2 * rows + 1, sides, 0] = centres(boxes[rows, sides])
    return pairs


def hulls(boxes: Floats, labels: Indices) -> Floats:
    """The smallest box around the boxes of each label 0, 1, …"""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    lower = np.minimum.reduceat(boxes[order, :, 0], starts)
    return np.stack([lower, np.maximum.reduceat(boxes[order, :, 1], starts)], -1)


def clusters(boxes: Floats) -> Indices:
    """Indices of groups with disjoint hulls, found by cutting wherever a plane misses a group."""
    count, inputs, _ = boxes.shape
    labels = np.zeros(count, dtype=np.intp)
    side = groups = unchanged = 0
    while groups < count and unchanged < inputs:
        # Ranks in place of ends let each group have a stretch of the line to itself.
        ranks = np.unique(boxes[:, side], return_inverse=True)[1].reshape(count, 2)
        ranks += 2 * count * labels[:, None]
        order = np.argsort(ranks[:, 0])
        gaps = ranks[order[1:], 0] > np.maximum.accumulate(ranks[order[:-1], 1])
        labels[order] = np.concatenate([[0], np.cumsum(gaps)])
        unchanged = unchanged + 1 if gaps.sum() + 1 == groups else 0
        side, groups = (side + 1) % inputs, int(gaps.sum()) + 1
    return labels


def merged(boxes: Floats, region: Floats) -> Floats:
    """At most MAX_OPEN_BOXES boxes that cover these, which lie in the box `region`.

    A small or solid cluster becomes one box. Others, such as curves, become one per grid cell.
    """
    if len(boxes) < 2:
        return boxes
    scale = radii(region)
    margins = np.minimum(16 * radii(boxes), scale / 1024)
    labels = clusters(boxes + margins[..., None] * [-1, 1])
    extents = radii(hulls(boxes, labels)) / scale
    volumes = np.bincount(labels, (radii(boxes) / scale).prod(1))
    whole = (extents.max(1) < 1 / 32) | (extents.prod(1) < 1.5 * volumes)
    position = (centres(boxes) / 2 - region[:, 0] / 2) / scale
    cells = np.nan_to_num(position * 32).clip(0, 31).astype(np.intp)
    keys = np.column_stack([labels, cells * ~whole[labels, None]])
    while (labels := _numbered(keys)).max() >= MAX_OPEN_BOXES:
        keys, cells = cells, cells // 2
    return hulls(boxes, labels)


def _numbered(keys: Indices) -> Indices:
    """Equal rows get equal numbers 0, 1, …; far faster than np.unique along an axis."""
    order, labels = np.lexsort(keys.T), np.empty(len(keys), dtype=np.intp)
    labels[order] = np.concatenate([[0], np.cumsum(np.diff(keys[order], axis=0).any(1))])
    return labels
