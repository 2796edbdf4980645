"""exp, log1p and the sigmoid on arrays with proved errors. NumPy promises none for its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symmorse.enclosure.rounding import TINY, UNIT, Ends
from symmorse.exact.numbers import Floats

EXP_ERROR = 5 * UNIT
"""`exp` is off by at most EXP_ERROR × its result + TINY."""
LOG_ERROR = 8 * UNIT
"""`log1p` is off by at most LOG_ERROR × its result + TINY."""
LOGISTIC_ERROR = 20 * UNIT

# log(2)/64 to within 2⁻⁹⁰, split so that the head has only 32 bits.
_STEP_HEAD = float.fromhex("0x1.62e42feep-7")
_STEP_TAIL = float.fromhex("0x1.a39ef35793c76p-39")
_EXP_SERIES = (1.0, 1.0, 1 / 2, 1 / 6, 1 / 24, 1 / 120)
_ATANH_SERIES = tuple(2 / (2 * k + 1) for k in range(17))


@cache
def _roots_of_two() -> NDArray[np.int64]:
    """The bits of 2^(j/64), rounded down: six nested integer square roots give the exact floor."""
    roots = [1 << (j + 52 * 64) for j in range(64)]
    for _ in range(6):
        roots = [math.isqrt(root) for root in roots]
    return (np.array(roots, dtype=np.float64) * 2.0**-52).view(np.int64)


def _horner(coefficients: Sequence[float], x: Floats) -> Floats:
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total


def exp(x: Floats) -> Floats:
    """eˣ, and infinity above 709.

    Write x = k·log(2)/64 + r with |r| < 0.0055 and |k| < 2¹⁷. Then k·head is exact, and so is its
    difference from x, by Sterbenz's lemma. Relative errors, in UNITs: r, 0.02; the series' tail
    r⁶/720, 0.36; Horner's last sum, 1.01, and its earlier steps, which r damps, 0.03; the table,
    2; the product, 1. Below −700, both eˣ and the result are under TINY.
    """
    clipped = np.minimum(np.maximum(x, -700.0), 709.0)
    steps = np.rint(clipped * (1 / _STEP_HEAD))
    rest = (clipped - steps * _STEP_HEAD) - steps * _STEP_TAIL
    k = steps.astype(np.int64)
    power = (_roots_of_two().take(k & 63) + ((k >> 6) << 52)).view(np.float64)
    return np.where(x > 709, np.inf, _horner(_EXP_SERIES, rest) * power)


def log1p(x: Floats) -> Floats:
    """log(1 + x) for 0 ≤ x ≤ 1, as 2 atanh y with y = x/(2 + x) ≤ 1/3.

    Relative errors, in UNITs: y, 2, which atanh magnifies by at most 1.09; the series' tail, 0.02;
    Horner's last sum, 1; its other terms, which are positive and under 4% of the whole, 0.3; the
    product, 1.
    """
    y = x / (2 + x)
    return y * _horner(_ATANH_SERIES, y * y)


def around(lower: Floats, upper: Floats, error: float) -> Ends:
    """Widen non-negative ends that are off by a relative `error` of at least UNIT, plus 2 TINY."""
    slack = error + 4 * UNIT  # for the three roundings made here
    return Ends(np.fmax(lower * (1 - slack) - 4 * TINY, 0.0), upper * (1 + slack) + 4 * TINY)


def exp_range(lower: Floats, upper: Floats) -> Ends:
    return around(exp(np.minimum(lower, 709.0)), exp(upper), EXP_ERROR)


class Logistic(NamedTuple):
    """The sigmoid s and its slope q = s(1 − s), at points.

    With e = exp(−|x|), off by 5 UNITs, 1/(1 + e) is off by 4.5, s by 10.5 and q by 16: both by
    under LOGISTIC_ERROR, relatively, plus 2 TINY.
    """

    decay: Floats
    value: Floats
    slope: Floats

    @staticmethod
    def at(x: Floats) -> Logistic:
        decay = exp(-np.abs(x))
        large = 1 / (1 + decay)
        small = decay * large
        return Logistic(decay, np.where(x > 0, large, small), small * large)

    def softplus(self, x: Floats) -> Floats:
        """Off by 5 UNITs from e, 8 from log1p and 1 from the sum: under LOGISTIC_ERROR."""
        return np.maximum(x, 0) + log1p(self.decay)

    def shifted(self, x: Floats, shift: Floats) -> Logistic:
        """e^shift q, and e^shift s for x ≤ 0, with the same errors.

        The difference shift − |x| is exact, unless it is so negative that `exp` clips it.
        """
        large = 1 / (1 + self.decay)
        small = exp(shift - np.abs(x)) * large
        return Logistic(self.decay, np.where(x > 0, large, small), small * large)
