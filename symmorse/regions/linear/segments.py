"""Exact tests along a segment, and short numbers for points that pass them."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil

from flint import fmpz, fmpz_mat

from symmorse.budget import Budget
from symmorse.exact import Vector
from symmorse.networks import Box
from symmorse.regions.linear.stages import (
    IntegerStage,
    Ray,
    apply,
    combine,
    preactivations,
    primitive,
    ray_of,
)


class ExactClass:
    """The open set of rays where output `label` alone is largest."""

    def __init__(self, stages: Sequence[IntegerStage], label: int, budget: Budget) -> None:
        self.stages, self.label, self.budget = stages, label, budget

    def _wins(self, outputs: Sequence[fmpz]) -> bool:
        own = outputs[self.label]
        return sum(rival >= own for rival in outputs[:-1]) == 1

    def __contains__(self, ray: Ray) -> bool:
        return self._wins(preactivations(self.stages, ray))

    def escape(self, a: Ray, b: Ray) -> Ray | None:
        """A ray of the closed segment that is outside the class, or None if there is none.

        The outputs are linear between consecutive kinks, so it is enough to test the kinks. A knot
        (s, t) stands for s·a + t·b, and is kept with its pre-activations.
        """
        line = fmpz_mat([list(pair) for pair in zip(a, b, strict=True)])
        stages = [self.stages[0].after(line), *self.stages[1:]]
        ends: list[Ray] = [(1, 0), (0, 1)]
        knots = [(end, apply(stages[0].matrix, end)) for end in ends]
        for depth, (stage, following) in enumerate(pairwise(stages), 1):
            refined = knots[:1]
            for (left, at_left), (right, at_right) in pairwise(knots):
                kinks = {
                    combine(at_right[i], left, at_left[i], right)
                    for i in stage.kinked
                    if at_left[i] * at_right[i] < 0
                }
                for kink in sorted(kinks, key=lambda knot: Fraction(knot[1], knot[0])):
                    self.budget.charge(1)
                    refined.append((kink, preactivations(stages[:depth], kink)))
                refined.append((right, at_right))
            knots = []
            for knot, z in refined:
                self.budget.charge(0)
                knots.append((knot, apply(following.matrix, stage.activate(z))))
        return next((primitive(apply(line, knot)) for knot, z in knots if not self._wins(z)), None)

    def short_point(
        self, ray: Ray, neighbours: Sequence[Ray], domain: Box | None, digits: int = 0
    ) -> Vector:
        """A point of the open domain, with few digits, that is joined to each of the neighbours.

        The ray may be on a wall or at infinity, but must itself be joined to them inside the class.
        The candidates tend to it and the class is open, so one of them succeeds.
        """
        while True:
            self.budget.charge(digits)
            point = decimal_near(ray, digits, domain)
            if domain is None or point in domain:
                near = ray_of(point)
                if near in self and all(self.escape(near, end) is None for end in neighbours):
                    return point
            digits += 1 + digits // 4


def decimal_near(ray: Ray, digits: int, domain: Box | None) -> Vector:
    """The nearest decimal inside the domain, if it has one; far along the ray if at infinity."""
    *x, w = ray
    scale = 10**digits
    if not w:
        x, w = [entry * scale for entry in x], max(map(abs, x))
    ticks = [(2 * entry * scale + w) // (2 * w) for entry in x]
    if domain is not None:
        ticks = [
            min(max(tick, low * scale // 1 + 1), ceil(high * scale) - 1)
            for tick, (low, high) in zip(ticks, domain.sides, strict=True)
        ]
    return tuple(Fraction(tick, scale) for tick in ticks)
