"""Arrays of balls in double precision, with every rounding, underflow and overflow bounded.

The one assumption: +, −, × and ÷ round to nearest, so each returns x(1 + δ) + η with |δ| ≤ UNIT
and |η| ≤ 2⁻¹⁰²², and a matrix product adds its products in some order, fused or not. Overflow
leaves an infinity or a NaN, which means "unknown" and fails every test. NumPy warns of those, so
entry points are decorated with `quiet`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.exact.numbers import Floats, nearest_float
from symmorse.runtime import isolated

UNIT = 2.0**-53
TINY = 2.0**-960
"""Exceeds the underflow of 2⁶⁰ operations."""
LARGEST = 2.0**80
FLOOR = 2.0**-560
"""Exceeds 2⁶⁰ errors of TINY, each multiplied by four factors of LARGEST."""

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def quiet[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Run `isolated`, and without NumPy's warnings of overflow."""

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        with np.errstate(all="ignore"), isolated():
            return function(*arguments, **keywords)

    return checked


def doubles(values: Any) -> Floats:
    """The same numbers in double precision, which is the only one that these bounds hold in."""
    given = np.asarray(values)
    if given.dtype == np.float64:
        return given
    converted = given.astype(np.float64)
    if not ((converted.astype(object) == given.astype(object)) | np.isnan(converted)).all():
        raise InputError("some numbers are not doubles; round them outward first, or use Ball.of")
    return converted


def gamma(operations: int) -> float:
    """At least (1 − UNIT)⁻ⁿ − 1, the relative error of n roundings, for n below 2⁴⁰."""
    return operations * UNIT * (1 + 2.0**-10)


def inflate(bound: Any, operations: int = 4) -> Floats:
    """An upper bound of a sum of products of two non-negative numbers, given its computed value.

    No term may pass through more than n = `operations` roundings. With the two made here, it
    shrinks by at most (1 − UNIT)ⁿ⁺², which the exactly represented factor outweighs.
    """
    inflated: Floats = doubles(bound) * (1 + (operations + 2) * 2 * UNIT) + TINY
    return inflated


def generously(bound: Floats) -> Floats:
    """`inflate` for up to 2³⁰ roundings, and for underflows that factors under LARGEST magnify."""
    return bound * (1 + 2.0**-20) + FLOOR


def below(x: Any) -> Floats:
    """A lower bound of any number that rounds to x: the step is at least the spacing at x."""
    x = doubles(x)
    bound: Floats = np.fmax(x - (np.abs(x) * (2 * UNIT) + TINY), -np.inf)
    return bound


def above(x: Any) -> Floats:
    """An upper bound of any number that rounds to x."""
    x = doubles(x)
    bound: Floats = np.fmin(x + (np.abs(x) * (2 * UNIT) + TINY), np.inf)
    return bound


class Ends(NamedTuple):
    """Ends keep the sign of a range such as [10⁻⁴⁰, 1], which a ball loses."""

    lower: Floats
    upper: Floats

    @property
    def ball(self) -> Ball:
        return Ball.between(self.lower, self.upper)

    @property
    def least_size(self) -> Floats:
        """The mignitude: the least absolute value."""
        return np.fmax(np.maximum(self.lower, -self.upper), 0.0)

    @property
    def greatest_size(self) -> Floats:
        return np.maximum(-self.lower, self.upper)

    def times(self, other: Ends) -> Ends:
        a, b, c, d = (doubles(mine) * doubles(theirs) for mine in self for theirs in other)
        return Ends(
            below(np.minimum(np.minimum(a, b), np.minimum(c, d))),
            above(np.maximum(np.maximum(a, b), np.maximum(c, d))),
        )


class Ball:
    """The numbers within `rad` of `mid`, entry by entry. A plain operand is taken as exact."""

    __slots__ = ("mid", "rad")
    __array_ufunc__ = None

    def __init__(self, mid: Floats, rad: Floats) -> None:
        self.mid, self.rad = doubles(mid), doubles(rad)

    @staticmethod
    def exact(values: Any) -> Ball:
        mid = doubles(values)
        return Ball(mid, np.zeros(mid.shape))

    @staticmethod
    def between(lower: Floats, upper: Floats) -> Ball:
        lower, upper = doubles(lower), doubles(upper)
        mid = 0.5 * lower + 0.5 * upper
        return Ball(mid, inflate(np.maximum(upper - mid, mid - lower), 1))

    @staticmethod
    def of(value: Matrix | Fraction) -> Ball:
        """Rationals, which need not be doubles, and may have been rounded in any direction."""
        if isinstance(value, Matrix) and value.is_stored_floats:
            return Ball.exact(value.floats)
        mid = value.floats if isinstance(value, Matrix) else np.array(nearest_float(value))
        return Ball(mid, inflate(2 * UNIT * np.abs(mid), 1))

    @staticmethod
    def of_arbs(balls: Any) -> Ball:
        """From nested lists of Arb balls."""
        table = np.array(balls, dtype=object)
        mid = np.array([float(entry) for entry in table.flat]).reshape(table.shape)
        rad = np.array([float(entry.rad()) for entry in table.flat]).reshape(table.shape)
        return Ball(mid, inflate(rad + 2 * UNIT * np.abs(mid)))

    @staticmethod
    def concatenate(balls: Sequence[Ball], axis: int = 0) -> Ball:
        mids, rads = [b.mid for b in balls], [b.rad for b in balls]
        return Ball(np.concatenate(mids, axis), np.concatenate(rads, axis))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mid.shape

    @property
    def lower(self) -> Floats:
        return below(self.mid - self.rad)

    @property
    def upper(self) -> Floats:
        return above(self.mid + self.rad)

    @property
    def ends(self) -> Ends:
        return Ends(self.lower, self.upper)

    @property
    def magnitude(self) -> Floats:
        """An upper bound of the absolute value."""
        return inflate(np.abs(self.mid) + self.rad, 1)

    @property
    def is_finite(self) -> Mask:
        return np.isfinite(self.mid + self.rad)

    def __getitem__(self, index: Any) -> Ball:
        return Ball(self.mid[index], self.rad[index])

    def map(self, rearrange: Callable[[Floats], Floats]) -> Ball:
        """Apply a function that only moves entries, such as a transposition."""
        return Ball(rearrange(self.mid), rearrange(self.rad))

    def widened(self, error: Floats | float) -> Ball:
        return Ball(self.mid, inflate(self.rad + doubles(error), 1))

    def intersection(self, other: Ball) -> Ball:
        """Of two enclosures of the same numbers."""
        lower, upper = np.maximum(self.lower, other.lower), np.minimum(self.upper, other.upper)
        return Ball.between(lower, upper)

    def __neg__(self) -> Ball:
        return Ball(-self.mid, self.rad)

    def __add__(self, other: Operand) -> Ball:
        other = _as_ball(other)
        mid = self.mid + other.mid
        return Ball(mid, inflate(self.rad + other.rad + UNIT * np.abs(mid)))

    def __sub__(self, other: Operand) -> Ball:
        return self + -_as_ball(other)

    def __rsub__(self, other: Operand) -> Ball:
        return -self + other

    def __mul__(self, other: Operand) -> Ball:
        if isinstance(other, Ball):
            mid, size = self.mid * other.mid, np.abs(other.mid) + other.rad
            spread = np.abs(self.mid) * other.rad + self.rad * size
        else:
            other = doubles(other)
            mid, spread = self.mid * other, self.rad * np.abs(other)
        return Ball(mid, inflate(spread + UNIT * np.abs(mid)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __matmul__(self, other: Operand) -> Ball:
        # In any order, each of the n products is rounded at most n times, so the midpoints'
        # product is off by at most γₙ|A||B|. TINY is added before |A| can magnify an underflow.
        other, terms = _as_ball(other), self.shape[-1]
        size = np.abs(other.mid)
        spread = np.abs(self.mid) @ (gamma(terms) * size + other.rad + TINY)
        return Ball(
            self.mid @ other.mid, inflate(spread + self.rad @ (size + other.rad), terms + 4)
        )

    def __rmatmul__(self, other: Floats) -> Ball:
        return Ball.exact(other) @ self

    def sum(self, axis: int) -> Ball:
        terms = self.shape[axis]
        spread = (self.rad + gamma(terms) * np.abs(self.mid)).sum(axis)
        return Ball(self.mid.sum(axis), inflate(spread, terms + 2))

    def reciprocal(self) -> Ball:
        """Unknown where the ball may hold zero."""
        lower, upper = self.ends
        safe = np.where((lower > 0) | (upper < 0), 1.0, np.nan)
        return Ball.between(below(safe / upper), above(safe / lower))

    def __repr__(self) -> str:
        return f"Ball({self.mid!r}, {self.rad!r})"


Operand = Ball | Floats | float


def _as_ball(value: Operand) -> Ball:
    return value if isinstance(value, Ball) else Ball.exact(value)
