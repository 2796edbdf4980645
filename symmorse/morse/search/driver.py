"""Find every critical point in a box, and prove that none is missed."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_tuples, halves, joined, merged, radii, rounded_outward
from symmorse.enclosure.rounding import quiet
from symmorse.exact import Floats, float_above, float_below, fraction
from symmorse.morse.result import CriticalPoint, FloatBox
from symmorse.morse.search.isolation import ProvedPoints, likely_zeros
from symmorse.morse.search.problem import Problem
from symmorse.morse.search.pruning import Pruner
from symmorse.networks import Box

_FIRST_BOXES = 128
_LONG_SEARCH = 64
"""After so many batches, the points that are easy to find are proved, in case time runs out."""
_GRACE_SECONDS = 0.3
"""Time after a time-out or Ctrl-C for proving the points that are already located."""
_SHARPER_STEPS_SMALL, _SHARPER_STEPS_LARGE, _SHARPER_FAILURES = 400, 4000, 3
"""Steps with a sharper problem on a small and a large box, and the boxes on which it may fail."""

_BLURRED = (
    "the gradient could not be told from zero in the open boxes: they may hold a degenerate "
    "critical point, a curve of critical points or a kink"
)
_ON_WALL = "a critical point lies on the boundary of the domain, or too near it to tell"
_TOO_LARGE = "the domain reaches beyond the range of double precision"


@dataclass(frozen=True)
class BoxSearch:
    """Non-degenerate critical points, each proved and listed once. Others are in `open_boxes`."""

    points: tuple[CriticalPoint, ...]
    open_boxes: tuple[FloatBox, ...] = ()
    reason: str | None = None
    """Why boxes are open."""

    @staticmethod
    def not_started(box: Box, reason: str) -> BoxSearch:
        return BoxSearch((), tuple(as_tuples(rounded_outward(box)[None])), reason)

    @property
    def complete(self) -> bool:
        return not self.open_boxes


_Sides = Iterable[tuple[float | Fraction, float | Fraction]]


@quiet
def search_box(problem: Problem, box: Box, budget: Budget) -> BoxSearch:
    """The critical points in the open box, sorted by their coordinates."""
    region = rounded_outward(box)
    if np.abs(region).max() > sys.float_info.max / 16:
        return BoxSearch.not_started(box, _TOO_LARGE)
    search = _Search(region, budget)
    left = search.explore(problem, _grid(region, min(_FIRST_BOXES, problem.batch)), budget)
    left = search.sharpen(problem, left)
    reason = None if not len(left) else budget.reason if budget.exhausted else _BLURRED
    points, doubtful = [], []
    inner = [(float_above(low), float_below(high)) for low, high in box.sides]  # quick to compare
    for point in sorted(search.points.by_box.values(), key=lambda point: point.x):
        inside = _is_inside(point.box, inner) or _is_inside(point.box, box.sides)
        if inside is None:
            inside = search.decide_at_wall(problem, point, box)
        if inside is None:
            doubtful.append(point.box)
        elif inside:
            points.append(point)
    open_boxes = tuple(sorted([*as_tuples(left), *doubtful]))
    return BoxSearch(tuple(points), open_boxes, reason or (_ON_WALL if doubtful else None))


def _grid(region: Floats, count: int) -> Floats:
    """A batch costs hardly more than one box, so start with many."""
    boxes = region[None]
    while 2 * len(boxes) <= count:
        boxes = halves(boxes, (radii(boxes) / radii(region)).round(6).argmax(1))
    return boxes


def _is_inside(sides: _Sides, walls: _Sides) -> bool | None:
    """Whether a closed box is in the open one or misses it, exactly; None if neither."""
    pairs = list(zip(sides, walls, strict=True))
    if all(start < low and high < end for (low, high), (start, end) in pairs):
        return True
    return (
        False if any(high <= start or end <= low for (low, high), (start, end) in pairs) else None
    )


class _Search:
    def __init__(self, region: Floats, budget: Budget) -> None:
        self.region, self.budget = region, budget
        self.points = ProvedPoints(region, self._out_of_time)
        self._grace: Budget | None = None

    def explore(self, problem: Problem, boxes: Floats, budget: Budget) -> Floats:
        """Prove the points in the boxes, and return the parts that stay open."""
        pruner, inputs = Pruner(problem, boxes, self.region, budget), len(self.region)
        with suppress(OutOfReach), budget.stopping():
            while pruner.queue and not budget.exhausted:
                pruner.step()
                if budget is self.budget:
                    budget.report("searching for critical points", min(1.0, pruner.finished))
                    if pruner.rounds == _LONG_SEARCH and problem.is_cheap_at_points:
                        # What this leaves open is no loss: the pruner still covers it.
                        self._absorb(problem, likely_zeros(problem, self.region, budget))
        blurred = merged(joined(pruner.blurred, inputs), self.region)
        located = joined([*pruner.converging, blurred], inputs)
        left = [self._absorb(problem, part) for part in _batches(located, problem.batch)]
        return merged(self._clipped(joined([*left, *pruner.queue], inputs)), self.region)

    def _absorb(self, problem: Problem, boxes: Floats) -> Floats:
        if not len(boxes) or self._out_of_time():
            return boxes
        before = self.points.by_box
        with suppress(OutOfReach), self.budget.stopping():
            return self.points.absorb(problem, boxes)
        self.points.by_box = before
        return boxes

    def _out_of_time(self) -> bool:
        if self._grace is None and (self.budget.interrupted or not self.budget.seconds_left):
            self._grace = Budget(_GRACE_SECONDS)
        return self._grace is not None and self._grace.exhausted

    def _clipped(self, boxes: Floats) -> Floats:
        lower, upper = self.region.T
        meets = ((boxes[..., 0] <= upper) & (boxes[..., 1] >= lower)).all(1)
        clipped: Floats = boxes[meets].clip(lower[:, None], upper[:, None])
        return clipped

    def sharpen(self, problem: Problem, boxes: Floats) -> Floats:
        """Try again with more accuracy, the smallest boxes first, but not for long."""
        sharper = problem.sharper() if len(boxes) and not self.budget.exhausted else None
        if sharper is None:
            return boxes
        sizes = radii(boxes) / radii(self.region)
        left, failures = [], 0
        for k in np.argsort(sizes.max(1), kind="stable"):
            rest = boxes[k : k + 1]
            if failures < _SHARPER_FAILURES and not self.budget.exhausted:
                steps = _SHARPER_STEPS_LARGE if sizes[k].min() > 1 / 4 else _SHARPER_STEPS_SMALL
                rest = self.explore(sharper, rest, self.budget.share(steps=steps))
                if len(rest):  # a piece of a curve says that the larger boxes will fail too
                    failures += 1 if sizes[k].max() < 1 / 256 else _SHARPER_FAILURES
            left.append(rest)
        return self.sharpen(sharper, merged(joined(left, len(self.region)), self.region))

    def decide_at_wall(self, problem: Problem, point: CriticalPoint, box: Box) -> bool | None:
        """Whether the point is in the open box, if more digits tell."""
        with suppress(OutOfReach), self.budget.stopping():
            for x in () if self._out_of_time() else problem.refinements(point.box):
                ends = [(fraction(t.mid()), fraction(t.rad())) for t in x]
                inside = _is_inside([(mid - rad, mid + rad) for mid, rad in ends], box.sides)
                if inside is not None or self._out_of_time():
                    return inside
        return None


def _batches(boxes: Floats, size: int) -> list[Floats]:
    return [boxes[start : start + size] for start in range(0, len(boxes), size)]
