"""Branch and prune: discard boxes without a critical point, and shrink or split the others."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import as_balls, halves, joined, merged, radii
from symmorse.enclosure.rounding import UNIT, Ball, Mask
from symmorse.exact import Floats
from symmorse.morse.search.problem import Problem
from symmorse.morse.search.zero_tests import has_constant_sign, has_no_zero, newton_image

_MAX_ENDS = 2**20
"""Lists of boxes are kept to about this many numbers."""
_CONVERGING = 2.0**-6
"""A Newton step that shrinks every side by this factor will go on to converge."""
_SPELL = 32
_SHORT_SEARCH, _FEW_INPUTS, _USEFUL_SHARE = 8, 4, 1 / 16
"""The rounds and inputs up to which `Problem.excludes` must exclude this share to be kept."""
_PROBE_PERIOD, _PROBE_SAMPLE, _PROBE_STEPS = 6, 16, 6


class Pruner:
    """Every critical point of the first boxes stays in `queue`, `converging` or `blurred`.

    That holds at every instant, so Ctrl-C may arrive anywhere.
    """

    def __init__(self, problem: Problem, boxes: Floats, region: Floats, budget: Budget) -> None:
        self.problem, self.region, self.budget = problem, region, budget
        self.queue = deque([boxes])
        self.converging: list[Floats] = []
        self.blurred: list[Floats] = []
        """Boxes in which the problem's accuracy cannot tell the gradient from zero."""
        self.finished = 0.0
        """The share of the region's volume that has left the queue."""
        self._waiting, self.rounds, self._probing = len(boxes), 0, False
        self._second_test_helps = True

    def step(self) -> None:
        """Treat one batch.

        Spells of the oldest boxes keep one hard place from starving the rest. Spells of the newest
        reach some points early, and bound memory.
        """
        newest = self.rounds // _SPELL % 2 or self._waiting * self.region.size > _MAX_ENDS
        size = math.ceil(min(self.problem.batch, self.budget.steps_left))
        parts: list[Floats] = []
        for part in reversed(self.queue) if newest else self.queue:
            parts.append(part)
            if sum(map(len, parts)) >= size:
                break
        taken = np.concatenate(parts[::-1] if newest else parts)
        boxes, spare = (taken[-size:], taken[:-size]) if newest else (taken[:size], taken[size:])
        children = self._treat(boxes)
        queue = self.queue.copy()
        for _ in parts:
            queue.pop() if newest else queue.popleft()
        if len(spare):
            queue.append(spare) if newest else queue.appendleft(spare)
        if len(children):
            queue.append(children)
        self.queue = queue
        self._waiting += len(children) - len(boxes)
        self.finished += self._volume(boxes) - self._volume(children)
        self.budget.spend(len(boxes))

    def _volume(self, boxes: Floats) -> float:
        return float((radii(boxes) / radii(self.region)).prod(1).sum())

    def _treat(self, boxes: Floats) -> Floats:
        """The boxes that replace these in the queue."""
        self.rounds += 1
        balls, count = as_balls(boxes), len(boxes)
        terms, errors = self.problem.linearize(balls)
        alive = np.flatnonzero(~has_constant_sign(terms))
        if not len(alive):
            return boxes[:0]
        boxes, balls, terms, errors = boxes[alive], balls[alive], terms[alive], errors[alive]
        image = newton_image(terms)
        lower, upper = (image * balls.rad + balls.mid).ends
        boxes = np.stack([np.maximum(lower, boxes[..., 0]), np.minimum(upper, boxes[..., 1])], -1)
        keep = np.asarray((boxes[..., 0] <= boxes[..., 1]).all(1))
        contraction = image.rad.max(1)
        converging = keep & (contraction < _CONVERGING)
        if converging.any():
            self.converging.append(boxes[converging])
        keep &= ~converging
        if (stubborn := keep & ~(contraction < 1)).any():
            keep[stubborn] = ~has_no_zero(terms[stubborn])
            stubborn &= keep
            if stubborn.any() and self._needs_second_test(stubborn.sum() / count):
                excluded = self.problem.excludes(balls[stubborn])
                keep[stubborn] = ~excluded
                self._second_test_helps = bool(excluded.mean() > _USEFUL_SHARE)
        shrinkage = radii(boxes[keep]) / balls.rad[keep]
        return self._branch(boxes[keep], errors[keep] * shrinkage, shrinkage)

    def _needs_second_test(self, stubborn_share: float) -> bool:
        """It costs as much as the first, and a short search seldom has a use for it."""
        is_long = self.rounds > _SHORT_SEARCH or len(self.region) > _FEW_INPUTS
        return is_long or (stubborn_share > 3 / 4 and self._second_test_helps)

    def _branch(self, boxes: Floats, errors: Floats, shrinkage: Floats) -> Floats:
        """Split each box on the side with the most error, unless Newton's step has done better."""
        sizes = radii(boxes)
        splittable = sizes > resolution(boxes, self.region)
        blurred = ~splittable.any(1) | self._probe(boxes)
        if blurred.any():
            self._set_aside(boxes[blurred])
        again = ~blurred & (np.where(splittable, shrinkage, 0) < 0.5).all(1)
        split = ~blurred & ~again
        informed = np.isfinite(errors).all(1, keepdims=True) & errors.any(1, keepdims=True)
        scores = np.where(splittable, np.where(informed, errors, sizes / radii(self.region)), -1)
        return np.concatenate([boxes[again], halves(boxes[split], scores[split].argmax(1))])

    def _set_aside(self, boxes: Floats) -> None:
        self.blurred.append(boxes)
        if sum(part.size for part in self.blurred) > _MAX_ENDS:
            self.blurred = [merged(joined(self.blurred, len(self.region)), self.region)]

    def _probe(self, boxes: Floats) -> Mask:
        """Sample the boxes now and then, and try all of them for as long as some are blurred."""
        suspicious = self.rounds > _PROBE_PERIOD or len(boxes) > 8 * _PROBE_SAMPLE
        due = suspicious and self.rounds % (_PROBE_PERIOD * min(1 + self.rounds // 48, 8)) == 0
        blurred = np.zeros(len(boxes), dtype=bool)
        if not (len(boxes) and (due or self._probing)):
            return blurred
        settled = np.flatnonzero(self.problem.is_settled(as_balls(boxes)))
        if not len(settled):
            return blurred
        sample = boxes[settled[:: len(settled) // _PROBE_SAMPLE + 1]]
        if self._probing or _looks_blurred(self.problem, sample, self.budget).any():
            blurred[settled] = _looks_blurred(self.problem, boxes[settled], self.budget)
        self._probing = bool(blurred.any())
        return blurred


def resolution(boxes: Floats, region: Floats) -> Floats:
    """The radius below which a side is not worth splitting."""
    floor: Floats = np.maximum(np.abs(boxes).max(-1), np.minimum(radii(region), 1) / 256)
    return floor * (8 * UNIT)


def _looks_blurred(problem: Problem, boxes: Floats, budget: Budget) -> Mask:
    """A guess at whether splitting would never end. It only ever leaves a box undecided.

    Start off centre, and take Levenberg–Marquardt steps in every direction but the flattest. That
    misses an isolated zero, but lands on a critical curve or surface, or where rounding drowns
    the gradient.
    """
    balls, inputs = as_balls(boxes), boxes.shape[1]
    t = np.tile(np.sin(np.arange(1.0, inputs + 1) ** 2) / 2, (len(boxes), 1))
    blurred = np.zeros(len(boxes), dtype=bool)
    for _ in range(_PROBE_STEPS if inputs > 1 else 1):
        x = balls.mid + balls.rad * t
        spots = Ball(x, balls.rad * 2.0**-30)
        terms = problem.linearize(spots).terms
        gradient, slope = terms[:, :, :1], terms[:, :, 1 : inputs + 1] * 2.0**30
        spacing = np.abs(slope) @ (UNIT * np.abs(x) / balls.rad)[:, :, None]
        noise = np.abs(terms[:, :, inputs + 1 :]).sum(2, keepdims=True) + spacing
        drowned = ~blurred & ~(np.abs(gradient) > 4 * noise).any((1, 2))
        blurred[drowned] = ~problem.excludes(spots[drowned])
        if blurred.all() or budget.exhausted:
            break
        system = np.concatenate([gradient, slope], 2)
        system = np.nan_to_num(system / np.abs(system).max((1, 2), keepdims=True), posinf=0)
        left, values, right = np.linalg.svd(system[:, :, 1:])
        residual = (left.mT @ system[:, :, :1])[:, :, 0]
        step = residual * values / (values**2 + (residual**2).sum(1, keepdims=True) / 4 + 1e-300)
        t = np.clip(t - (step[:, None, :-1] @ right[:, :-1])[:, 0], -2, 2)
    return blurred
