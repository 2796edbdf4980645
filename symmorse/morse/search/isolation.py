"""From small boxes to proved critical points: existence, uniqueness, index and value."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import (
    as_balls,
    as_boxes,
    as_tuples,
    centres,
    clusters,
    hulls,
    joined,
    radii,
)
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Floats
from symmorse.morse.result import CriticalPoint, FloatBox
from symmorse.morse.search.problem import Problem
from symmorse.morse.search.pruning import resolution
from symmorse.morse.search.zero_tests import approximate_inverse, morse_indices, newton_image

MAX_WIDTH = 1e-6
"""Of a reported box, relative to max(1, |x|)."""
_NEWTON_STEPS = 10
_TIGHT = 2.0**12
"""Newton's method stops at this multiple of the resolution."""


class ProvedPoints:
    """Disjoint boxes, each with exactly one critical point, which is non-degenerate."""

    def __init__(self, region: Floats, out_of_time: Callable[[], bool]) -> None:
        self.region, self._out_of_time = region, out_of_time
        self.by_box: dict[FloatBox, CriticalPoint] = {}

    def absorb(self, problem: Problem, boxes: Floats) -> Floats:
        """Add the critical points in these boxes. Any that are missed lie in the boxes returned."""
        inputs = len(self.region)
        occupied, failed = _enclose_zeros(problem, boxes, self.region, self._out_of_time)
        if not len(occupied):
            return failed
        # Boxes that meet may hold the same point, as when it lies on a splitting plane.
        known = np.array(list(self.by_box)).reshape(-1, inputs, 2)
        occupied = np.concatenate([known, occupied])
        occupied = hulls(occupied, clusters(occupied))
        keys = as_tuples(occupied)
        points = {key: self.by_box[key] for key in keys if key in self.by_box}
        fresh = occupied[[key not in points for key in keys]]
        points |= {point.box: point for point in _identify(problem, fresh)}
        self.by_box = points
        return joined([failed, occupied[[key not in points for key in keys]]], inputs)


def likely_zeros(problem: Problem, region: Floats, budget: Budget) -> Floats:
    """Tiny boxes where damped Newton steps from scattered starts settle. Only a guess."""
    reach, (lower, upper) = radii(region) / 8, region.T
    x = np.random.default_rng(0).uniform(lower, upper, (max(problem.batch, 64), len(region)))
    for _ in range(2 * _NEWTON_STEPS):
        gradient, hessian = problem.derivatives(Ball.exact(x))
        step = (approximate_inverse(hessian.mid) @ gradient.mid[..., None])[..., 0]
        length = np.abs(step / reach).max(1)
        x = np.clip(x - np.nan_to_num(step / np.maximum(length, 1)[:, None]), lower, upper)
        if budget.exhausted:
            break
    return as_boxes(Ball.exact(x[length < 1e-7]))


def _enclose_zeros(
    problem: Problem, boxes: Floats, region: Floats, out_of_time: Callable[[], bool]
) -> tuple[Floats, Floats]:
    """Tight boxes that hold a zero of any continuous gradient, and the boxes where that failed.

    Each Newton step starts from a box twice as wide as one that holds all the zeros sought.
    """
    limit = 8 * radii(boxes) + MAX_WIDTH * np.minimum(radii(region), 1 + np.abs(centres(boxes)))
    current, occupied = boxes.copy(), np.zeros(len(boxes), dtype=bool)
    empty, active = np.zeros_like(occupied), np.arange(len(boxes))
    for _ in range(_NEWTON_STEPS):
        balls, finest = as_balls(current[active]), resolution(current[active], region)
        balls = Ball(balls.mid, 2 * balls.rad + finest)
        image = newton_image(problem.linearize(balls).terms)
        zeros = as_boxes(image * balls.rad + balls.mid)
        inside, proved = (image.magnitude < 1).all(1), occupied[active]
        apart = (zeros[..., 0] > current[active, :, 1]) | (zeros[..., 1] < current[active, :, 0])
        empty[active] = apart.any(1)
        usable = inside | (~proved & (radii(zeros) < limit[active]).all(1))
        current[active[usable]] = zeros[usable]
        occupied[active] |= inside
        improving = ((image.rad < 1 / 8) & (radii(zeros) > _TIGHT * finest)).any(1)
        active = active[usable & ~empty[active] & (improving | ~inside)]
        if not len(active) or out_of_time():
            break
    return current[occupied & ~empty], boxes[~occupied & ~empty]


def _identify(problem: Problem, boxes: Floats) -> list[CriticalPoint]:
    """The points of those boxes that are narrow and on which the Hessian is regular.

    There the gradient is one to one, since the mean of the Hessian along a segment is regular too.
    """
    narrow = radii(boxes) < 0.499 * MAX_WIDTH * np.maximum(1, np.abs(centres(boxes)))
    boxes = boxes[np.all(narrow, axis=1)]
    if not len(boxes):
        return []
    balls = as_balls(boxes)
    indices = morse_indices(problem.derivatives(balls)[1]).tolist()
    values = as_boxes(problem.values(balls)).tolist()
    found = zip(balls.mid.tolist(), as_tuples(boxes), indices, values, strict=True)
    return [
        CriticalPoint(tuple(x), box, index, (low, high))
        for x, box, index, (low, high) in found
        if index >= 0
    ]
