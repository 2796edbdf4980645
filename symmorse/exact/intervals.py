"""Interval arithmetic with rational, infinite and open ends.

Balls cannot say that eᵗ > 0 on the whole line, or that tanh t < 1; these intervals can.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from symmorse.exact.numbers import ball, float_bounds

End = Any
"""A Fraction, or an infinite float."""


def is_infinite(end: End) -> bool:
    return isinstance(end, float)


class MaybeUndefined(Exception):
    """An argument may be outside the domain of its function."""


@dataclass(frozen=True)
class Interval:
    """By default the whole line, and open at the ends given."""

    low: End = -math.inf
    high: End = math.inf
    has_low: bool = False
    has_high: bool = False

    @staticmethod
    def point(x: Fraction | int) -> Interval:
        return Interval(Fraction(x), Fraction(x), True, True)

    @staticmethod
    def around(x: arb) -> Interval:
        low, high = (Fraction(e) if math.isfinite(e) else e for e in float_bounds(x))
        return Interval(low, high, not is_infinite(low), not is_infinite(high))

    @staticmethod
    def closed(low: Any, high: Any) -> Interval:
        """With the ends that are given; None is an infinite end."""
        lower = -math.inf if low is None else Fraction(low)
        upper = math.inf if high is None else Fraction(high)
        return Interval(lower, upper, low is not None, high is not None)

    @property
    def finite_ends(self) -> tuple[Fraction | None, Fraction | None]:
        """None stands for an infinite end."""
        return (None if is_infinite(self.low) else self.low), (
            None if is_infinite(self.high) else self.high
        )

    @property
    def is_bounded(self) -> bool:
        return not (is_infinite(self.low) or is_infinite(self.high))

    @property
    def ball(self) -> arb:
        return ball(self.low).union(ball(self.high)) if self.is_bounded else arb.nan()

    @property
    def sign(self) -> int:
        """1 if it is positive throughout, −1 if negative, else 0."""
        return 0 if 0 in self else 1 if self.low >= 0 else -1

    @property
    def middle(self) -> Fraction:
        """The midpoint, or on a half-line a point about twice as far out as its end."""
        if self.is_bounded:
            return Fraction(self.low + self.high) / 2
        if is_infinite(self.low):
            return Fraction(0) if is_infinite(self.high) else -(-self).middle
        return Fraction(self.low + max(1, abs(self.low)))

    def opened(self) -> Interval:
        """An open interval that holds this one."""
        low = self.low - (1 + abs(self.low)) / 2**20 if self.has_low else self.low
        high = self.high + (1 + abs(self.high)) / 2**20 if self.has_high else self.high
        return Interval(low, high)

    def __contains__(self, x: Fraction | int) -> bool:
        above = self.low <= x if self.has_low else self.low < x
        return bool(above and (x <= self.high if self.has_high else x < self.high))

    def holds(self, x: arb) -> bool | None:
        """Whether a ball lies inside or outside; None if it meets an end."""
        low, high = (arb(e) if is_infinite(e) else ball(e) for e in (self.low, self.high))
        return True if low < x < high else False if x < low or x > high else None

    def __and__(self, other: Interval) -> Interval:
        low, open_low = max((self.low, not self.has_low), (other.low, not other.has_low))
        high, has_high = min((self.high, self.has_high), (other.high, other.has_high))
        return Interval(low, high, not open_low, has_high)

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.has_high, self.has_low)

    def __abs__(self) -> Interval:
        if self.low >= 0 or self.high <= 0:
            return self if self.low >= 0 else -self
        return _hull([(Fraction(0), True), (-self.low, self.has_low), (self.high, self.has_high)])

    def __add__(self, other: Interval) -> Interval:
        low, high = _sum(self.low, other.low), _sum(self.high, other.high)
        return Interval(low, high, self.has_low and other.has_low, self.has_high and other.has_high)

    def __sub__(self, other: Interval) -> Interval:
        return self + -other

    def __mul__(self, other: Interval) -> Interval:
        return _hull(
            [
                (_product(a, b), (has_a and (has_b or a == 0)) or (has_b and b == 0))
                for a, has_a in self._ends
                for b, has_b in other._ends
            ]
        )

    def scaled(self, factor: Fraction) -> Interval:
        if factor <= 0:
            return (-self).scaled(-factor) if factor else Interval.point(0)
        low, high = (e if is_infinite(e) else e * factor for e in (self.low, self.high))
        return Interval(low, high, self.has_low, self.has_high)

    def __truediv__(self, other: Interval) -> Interval:
        if not other.sign:
            raise MaybeUndefined
        inverses = [
            (Fraction(0) if is_infinite(e) else 1 / e if e else other.sign * math.inf, has)
            for e, has in other._ends
        ]
        return self * _hull(inverses)

    def __pow__(self, exponent: Fraction) -> Interval:
        if exponent <= 0:
            return Interval.point(1) / self**-exponent if exponent else Interval.point(1)
        if exponent.denominator > 1 and self.low < 0:
            raise MaybeUndefined
        power = ball(exponent)
        if exponent.denominator == 1 and exponent % 2:
            return self.rising(lambda x: x**power, Interval())
        positive = Interval(Fraction(0), math.inf, 0 in self)
        return abs(self).rising(lambda x: x if x.is_zero() else x**power, positive)

    def rising(self, function: Callable[[arb], arb], image: Interval) -> Interval:
        """Under a strictly increasing function whose values lie in `image`."""
        low, high = (
            Interval() if is_infinite(e) else Interval.around(function(ball(e)))
            for e in (self.low, self.high)
        )
        has_low, has_high = self.has_low and low.has_low, self.has_high and high.has_high
        return Interval(low.low, high.high, has_low, has_high) & image

    @property
    def _ends(self) -> list[tuple[End, bool]]:
        return [(self.low, self.has_low), (self.high, self.has_high)]


LINE = Interval()
POSITIVE = Interval(Fraction(0))


def _sum(a: End, b: End) -> End:
    return a if is_infinite(a) else b if is_infinite(b) else a + b


def _product(a: End, b: End) -> End:
    if a == 0 or b == 0:
        return Fraction(0)
    if is_infinite(a) or is_infinite(b):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b


def _hull(ends: list[tuple[End, bool]]) -> Interval:
    low, open_low = min((end, not has) for end, has in ends)
    high, has_high = max(ends)
    return Interval(low, high, not open_low, has_high)
