"""Enclosures of functions at arrays of doubles: the constant terms of Taylor models."""

import math

import numpy as np
from flint import arb

from symmorse.enclosure.elementary import EXP_ERROR, LOGISTIC_ERROR, Logistic, exp
from symmorse.enclosure.rounding import TINY, UNIT, Ball, inflate
from symmorse.exact import Floats
from symmorse.runtime import working_precision

_SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(12))]


def _within(value: Floats, relative_error: float) -> Ball:
    return Ball(value, inflate(relative_error * np.abs(value) + 2 * TINY))


def exponential(x: Floats) -> Ball:
    """Zero where it underflows, so that no Taylor coefficient magnifies a made-up value."""
    return _within(np.where(x < -700, 0.0, exp(x)), EXP_ERROR)


def above_exp(x: Floats) -> Floats:
    """A quick upper bound of eˣ for x ≥ 0, by eˣ ≤ (1 − x/16)⁻¹⁶."""
    power = 16 / np.maximum(16 - x, 0)
    for _ in range(4):
        power *= power
    return inflate(power, 64)


def above_decay(x: Floats) -> Floats:
    """A quick upper bound of e⁻ˣ for x ≥ 0, even after some roundings: e > 2^1.44."""
    return np.ldexp(1.0, -np.fmin(np.fmax(1.44 * x, 0), 1000).astype(np.int32))


def sigmoid(x: Floats) -> Ball:
    return _within(np.where(x < -700, 0.0, Logistic.at(x).value), LOGISTIC_ERROR)


def softplus(x: Floats) -> Ball:
    return _within(Logistic.at(x).softplus(x), LOGISTIC_ERROR)


def reciprocal(x: Floats) -> Ball:
    return _within(1 / x, UNIT)


def sine_and_cosine(x: Floats) -> Ball:
    """Both, on a new first axis, as ±sin r with r = y − kπ, for y = x and y = x + π/2.

    Then |r| ≤ min(|y|, 1.58) and |kπ| ≤ 2|y|. In UNITs: the double π is off by 0.36 relatively, so
    r is off by 3.8|y|. Term j of the series passes through at most 3j + 3 roundings, which makes
    Σ(3j + 3)|r|²ʲ⁺¹/(2j + 1)! < 6.1|r|, and the tail is under 0.01|r|. The shift costs |y| + 0.6.
    """
    y = np.stack([x, x + math.pi / 2])
    k = np.rint(y / math.pi)
    r = y - k * math.pi
    value = r * np.polyval(_SINE_SERIES, r * r) * (1 - 2 * (k % 2))
    error = 12 * np.abs(y)
    error[1] += 1
    return Ball(value, np.where(np.abs(r) <= 1.58, inflate(error * UNIT), np.inf))


def through_arb(name: str, x: Floats) -> Ball:
    with working_precision(64):
        values = [getattr(arb(entry), name)() for entry in x.ravel().tolist()]
    return Ball.of_arbs(values).map(lambda array: array.reshape(x.shape))
