"""Reading numbers exactly, and moving them between Fraction, FLINT and floats."""

import math
import re
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpz
from numpy.typing import NDArray

from symmorse.errors import InputError, quoted
from symmorse.runtime import require_ieee_arithmetic

Number = int | float | str | Fraction | Decimal
Vector = tuple[Fraction, ...]
Floats = NDArray[np.float64]

MAX_NUMBER_LENGTH = 4000
MAX_EXPONENT = 1000

_SIMPLE = re.compile(r"(-?[0-9]+)(?:\.([0-9]+)|/([1-9][0-9]*))?")


class Typed(Decimal):
    """A decimal from a file, which a message shows as it stood there."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def rational(value: Any) -> Fraction:
    """The exact value of a number.

    Typed 0.1, as text or a Python float, is 1/10. A NumPy float is stored data: it is the dyadic
    rational that it holds.
    """
    if isinstance(value, Fraction):
        return value
    if type(value) is int:
        return Fraction(value)
    if isinstance(value, str | Decimal):
        return _typed(str(value))
    if isinstance(value, bool | np.bool_):
        raise InputError(f"expected a number, got {value}")
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, fmpq | fmpz):
        return fraction(fmpq(value))
    if isinstance(value, np.floating) and np.isfinite(value):
        require_ieee_arithmetic()
        return Fraction(*np.longdouble(value).as_integer_ratio())
    if isinstance(value, float | np.floating):
        return _typed(str(value))
    raise InputError(f"expected a number, got {quoted(value)}")


def _typed(text: str) -> Fraction:
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(f"the number {quoted(text)} is over {MAX_NUMBER_LENGTH} characters long")
    if simple := _SIMPLE.fullmatch(text):  # nearly every number in a file, and much quicker
        whole, places, denominator = simple.groups("")
        return Fraction(int(whole + places), int(denominator or 10 ** len(places)))
    plain = re.sub(r"\s*/\s*", "/", text.replace("−", "-").strip())
    written = re.search(r"[eE][-+]?([\d_]*\d)$", plain)
    exponent = int(written[1].replace("_", "")) if written else 0
    if exponent > MAX_EXPONENT:
        raise InputError(f"the exponent of {quoted(text)} is beyond ±{MAX_EXPONENT}")
    if len(text) + exponent > MAX_NUMBER_LENGTH:  # Python would not print its digits
        raise InputError(f"written out, {quoted(text)} is over {MAX_NUMBER_LENGTH} characters long")
    try:
        return Fraction(plain)
    except ZeroDivisionError:
        raise InputError(f"{quoted(text)} divides by zero") from None
    except ValueError:
        raise InputError(f"{quoted(text)} is not a finite number") from None


def exact_decimal(value: Fraction) -> str | None:
    """The value as an integer, or as a decimal of at most 20 places if that is exact."""
    if value.denominator == 1:
        return str(fmpz(value.numerator))  # FLINT has no limit on the digits of an integer
    if 10**20 % value.denominator:
        return None
    whole, places = divmod(int(abs(value) * 10**20), 10**20)
    return f"{'-' * (value < 0)}{fmpz(whole)}.{places:020}".rstrip("0")


def vector(values: Iterable[Any]) -> Vector:
    return tuple(map(rational, values))


def dot(left: Iterable[Fraction], right: Iterable[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True)), Fraction(0))


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def fraction(value: fmpq | arb) -> Fraction:
    """A FLINT rational, or an Arb ball of radius zero such as `x.lower()`, as a Fraction."""
    if isinstance(value, arb):
        mantissa, exponent = value.man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)
    return Fraction(int(value.p), int(value.q))


def ball(value: Fraction | int | arb) -> arb:
    """An Arb ball, at the working precision, that holds the value."""
    return value if isinstance(value, arb) else arb(to_fmpq(value))


def nearest_float(value: Fraction | fmpq) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def float_below(value: Fraction) -> float:
    """The largest double that is at most the value."""
    nearest = nearest_float(value)
    return nearest if nearest <= value else math.nextafter(nearest, -math.inf)


def float_above(value: Fraction) -> float:
    return 0.0 - float_below(-value)


def float_bounds(value: arb) -> tuple[float, float]:
    """Doubles that enclose the ball."""
    if not value.is_finite():
        return -math.inf, math.inf
    return _float_below_point(value.lower()), 0.0 - _float_below_point(-value.upper())


def _float_below_point(point: arb) -> float:
    # Compared in Arb, since the exponent may be too large to expand into a Fraction.
    guess = min(float(point), sys.float_info.max)
    while guess > -math.inf and not arb(guess) <= point:
        guess = math.nextafter(guess, -math.inf)
    return guess
