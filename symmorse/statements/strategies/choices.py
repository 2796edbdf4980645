"""Random choices that Hypothesis can steer and shrink, or that a plain generator makes quickly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from random import Random

from symmorse.exact import Vector
from symmorse.lazy import st
from symmorse.networks import Box

ODDS = 20


@cache
def _integers(low: int, high: int) -> st.SearchStrategy[int]:
    return st.integers(low, high)


class Choices:
    """Every choice is an integer between two ends, and the one nearest to 0 is the simplest."""

    def __init__(self, integer: Callable[[int, int], int]) -> None:
        self.integer = integer

    @staticmethod
    def drawn_by(draw: st.DrawFn) -> Choices:
        return Choices(lambda low, high: draw(_integers(low, high)))

    def scrambled(self) -> Choices:
        """Uniform choices from one drawn seed, for work in which a near choice gives nothing near.

        Hypothesis favours small and repeated numbers, and would keep redoing the same work.
        """
        return Choices(Random(str([self.integer(0, 99) for _ in range(3)])).randint)

    def pick[T](self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def chance(self, probability: float) -> bool:
        return self.integer(0, ODDS - 1) >= ODDS * (1 - probability)

    def nonzero(self, most: int = 3) -> int:
        return self.integer(1, most) * self.pick([1, -1])

    def direction(self, size: int) -> list[int]:
        """A vector of small integers that is not zero."""
        entries = [self.integer(-2, 2) for _ in range(size)]
        return entries if any(entries) else [1] * size

    def point(self, inputs: int, domain: Box | None) -> Vector:
        """A point of the domain, often its centre."""
        steps = [0] * inputs
        if self.chance(0.6):
            steps = [self.integer(-7, 7) for _ in range(inputs)]
        if domain is None:
            return tuple(Fraction(step, 2) for step in steps)
        sides = zip(steps, domain.sides, strict=True)
        return tuple((low + high) / 2 + step * (high - low) / 16 for step, (low, high) in sides)
