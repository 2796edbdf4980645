"""What the arguments pass to one another: proved points, in Arb, and how much they settle."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import arb

from symmorse.exact import (
    Vector,
    ball,
    float_above,
    float_below,
    float_bounds,
    fraction,
    nearest_float,
)
from symmorse.exact.intervals import LINE, Interval
from symmorse.morse.result import Bounds, CriticalPoint, FloatBox
from symmorse.morse.structure.bounds import Region
from symmorse.networks import Box

PRECISION = 192
"""Bits for points and values, unless an argument sees that it needs more."""


@dataclass(frozen=True)
class Point:
    """Balls around a critical point; the index is None only if it is proved degenerate."""

    balls: tuple[arb, ...]
    index: int | None
    exact: Vector | None = None

    @staticmethod
    def at(x: Iterable[Fraction], index: int | None) -> Point:
        exact = tuple(x)
        return Point(tuple(map(ball, exact)), index, exact)

    @staticmethod
    def of(point: CriticalPoint) -> Point:
        return Point(balls_of(point.box), point.index, point.exact)

    def reported(self, value: Bounds) -> CriticalPoint:
        if self.exact is None:
            x, box = tuple(map(float, self.balls)), tuple(map(float_bounds, self.balls))
        else:
            x = tuple(map(nearest_float, self.exact))
            box = tuple((float_below(t), float_above(t)) for t in self.exact)
        return CriticalPoint(x, box, self.index, value, self.exact)

    def with_index(self, index: int | None) -> Point:
        return replace(self, index=index)

    def lies_in(self, region: Region) -> bool | None:
        if self.exact is not None:
            return all(t in side for t, side in zip(self.exact, region, strict=True))
        answers = {side.holds(t) for t, side in zip(self.balls, region, strict=True)}
        return False if False in answers else None if None in answers else True

    def overlaps(self, other: Point) -> bool:
        return all(a.overlaps(b) for a, b in zip(self.balls, other.balls, strict=True))


@dataclass(frozen=True)
class Findings:
    """Distinct critical points of a function in a region."""

    reason: str = ""
    """One sentence for the user: how the class is proved, or what stands in the way."""
    points: tuple[Point, ...] = ()
    complete: bool = False
    is_morse: bool = False
    """Every critical point is proved non-degenerate, although they are too many to list."""
    values: Interval = LINE
    """Outer bounds on the function."""
    is_exact: bool = False
    """No enclosure was needed."""
    notes: tuple[str, ...] = ()
    searched: Box | None = None
    open_boxes: tuple[FloatBox, ...] = ()

    @property
    def is_degenerate(self) -> bool:
        return any(point.index is None for point in self.points)

    @property
    def is_decided(self) -> bool:
        return self.complete or self.is_morse or self.is_degenerate

    @property
    def merit(self) -> tuple[bool, bool, int]:
        """For choosing among the findings of several arguments."""
        return self.complete, self.is_decided, len(self.points)


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The rational with the smallest denominator in a closed interval, by continued fractions."""
    if low <= 0:
        return Fraction(0) if high >= 0 else -simplest_between(-high, -low)
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while math.ceil(low) > high:
        whole = math.floor(low)
        p, q, previous_p, previous_q = whole * p + previous_p, whole * q + previous_q, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return Fraction(math.ceil(low) * p + previous_p, math.ceil(low) * q + previous_q)


def short_fraction_in(low: Fraction, high: Fraction) -> Fraction | None:
    """Any interval holds fractions with denominators near the inverse root of its width."""
    x = simplest_between(low, high)
    return x if x.denominator**2 * (high - low) < 2**-12 else None


def bits_of(x: Fraction | int) -> int:
    """About log₂|x|."""
    return x.numerator.bit_length() - x.denominator.bit_length()


def ends_of(x: arb) -> tuple[Fraction, Fraction]:
    middle, radius = fraction(x.mid()), fraction(x.rad())
    return middle - radius, middle + radius


def outward(x: arb) -> tuple[Fraction, Fraction]:
    """Rational ends around a finite ball, short even where its radius is astronomically small."""
    scale = 2**1024
    low, high = (x.lower() * scale).floor(), (x.upper() * scale).ceil()
    return fraction(low.lower()) / scale, fraction(high.upper()) / scale


def balls_of(box: FloatBox) -> tuple[arb, ...]:
    return tuple(arb(low).union(arb(high)) for low, high in box)


def sign_of(x: arb) -> int | None:
    return 1 if x > 0 else -1 if x < 0 else None
