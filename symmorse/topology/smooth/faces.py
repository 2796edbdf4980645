"""The critical points on the faces of a closed box that change the sublevel sets.

A box is a manifold with corners. Let Φ have only non-degenerate critical points on each open face,
and a non-zero slope off each wall at them. A point where Φ rises off all its walls attaches a cell
of its index within the face to the sublevel set. Any other point changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from symmorse import morse
from symmorse.budget import OutOfReach
from symmorse.enclosure.box_sets import as_tuples, centres
from symmorse.exact import Floats
from symmorse.topology.result import FacePoint
from symmorse.topology.smooth.surface import Surface

MAX_INPUTS = 8
"""A box has 3ⁿ faces."""


def face_points(surface: Surface) -> Iterator[FacePoint]:
    """Face by face, the whole box first. Raises `OutOfReach` where the list may be incomplete."""
    inputs = surface.network.inputs
    if inputs > MAX_INPUTS:
        raise OutOfReach(f"the faces of a box are searched for at most {MAX_INPUTS} inputs")
    for number, walls in enumerate(product((0, -1, 1), repeat=inputs)):
        surface.budget.report("searching the faces of the box", number / 3**inputs)
        boxes, indices = _critical_boxes(surface, walls)
        if not indices:
            continue
        values, slopes = surface.values_and_slopes(boxes)
        on_low, on_high = np.array(walls) < 0, np.array(walls) > 0
        rises = (on_low & (slopes.lower > 0)) | (on_high & (slopes.upper < 0))
        falls = ((on_low & (slopes.upper < 0)) | (on_high & (slopes.lower > 0))).any(1)
        counts = (rises == (on_low | on_high)).all(1)
        if (level := ~counts & ~falls).any() or not np.isfinite(values.upper - values.lower).all():
            place = ", ".join(f"{t:.6g}" for t in centres(boxes[level.argmax()]))
            raise OutOfReach(f"at ({place}) the slope off a wall cannot be told from zero")
        for row in np.flatnonzero(counts).tolist():
            value = float(values.lower[row]), float(values.upper[row])
            x, (box,) = tuple(centres(boxes[row]).tolist()), as_tuples(boxes[row, None])
            yield FacePoint(x, box, value, indices[row], walls)


def _critical_boxes(surface: Surface, walls: tuple[int, ...]) -> tuple[Floats, list[int]]:
    """Boxes round the critical points of one open face, and their indices in it."""
    free, sides = [axis for axis, wall in enumerate(walls) if not wall], surface.box.sides
    corner = np.where(np.array(walls)[:, None] < 0, surface.wall(0), surface.wall(1))
    if not free:
        return corner[None], [0]
    face = surface.network
    if any(walls):
        origin = [side[wall > 0] if wall else 0 for side, wall in zip(sides, walls, strict=True)]
        axes = np.eye(len(walls), dtype=int)[free].tolist()
        face = face.restricted(origin, axes, [sides[axis] for axis in free])
    found = morse.critical_points(face, surface.budget)
    indices = [point.index for point in found.points if point.index is not None]
    if not found.complete or len(indices) < len(found.points):
        surface.budget.charge(0)
        fixed = (f"x{k + 1} = {sides[k][wall > 0]}" for k, wall in enumerate(walls) if wall)
        place = f"on the face {', '.join(fixed)}" if any(walls) else "inside the box"
        is_degenerate = found.morse_class == morse.MorseClass.C3
        why = "there is a degenerate critical point" if is_degenerate else found.verdict.reason
        raise OutOfReach(f"{place}, {why}")
    boxes = np.repeat(corner[None], len(indices), 0)
    boxes[:, free] = np.array([point.box for point in found.points]).reshape(-1, len(free), 2)
    return boxes, indices
