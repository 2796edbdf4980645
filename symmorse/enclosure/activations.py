"""The ranges of an activation and its derivatives over arrays of intervals.

In saturation the derivatives underflow. Given a `shift`, they (but not the value) are multiplied
by e^shift. It must be a whole number between 0 and `saturation`, and below 2⁵⁰.
"""

from __future__ import annotations

import numpy as np

from symmorse.enclosure.elementary import LOGISTIC_ERROR, Logistic, around, exp_range
from symmorse.enclosure.rounding import Ball, Ends, above, below
from symmorse.exact.numbers import Floats
from symmorse.networks import (
    IDENTITY,
    SIGMOID,
    SOFTPLUS,
    TANH,
    Activation,
    Custom,
    Elu,
    PiecewiseLinear,
)

LOGISTIC_FAMILY = (SIGMOID, TANH, SOFTPLUS)


def saturation(sigma: Activation, lower: Floats, upper: Floats) -> Floats:
    """A number d ≥ 0 such that σ′ is of the order of e⁻ᵈ or less."""
    if sigma in (SIGMOID, TANH):
        return np.fmax(np.maximum(lower, -upper), 0.0) * (2 if sigma == TANH else 1)
    if sigma == SOFTPLUS or isinstance(sigma, Elu):
        return np.fmax(-upper, 0.0)
    return np.zeros(lower.shape)


def split_slope(sigma: Activation, lower: Floats, upper: Floats) -> list[Floats]:
    """The lower and upper ends of c and of d in σ′ = c·e⁻ᵈ, which never underflow."""
    if sigma not in LOGISTIC_FAMILY:
        return [*ranges(sigma, lower, upper, 1)[1], *np.zeros((2, *lower.shape))]
    # With e = exp(−|x|): s′ = e·s(|x|)², and s is e·s(|x|) or s(|x|).
    scale = 2 if sigma == TANH else 1
    nearest = np.fmax(np.maximum(lower, -upper), 0.0)
    large = Logistic.at(scale * np.stack([nearest, np.maximum(-lower, upper)])).value
    least, most = large if sigma == SOFTPLUS else np.square(scale * large)
    c = around(least, most, 3 * LOGISTIC_ERROR)
    deepest = np.maximum(saturation(sigma, lower, lower), saturation(sigma, upper, upper))
    return [*c, saturation(sigma, lower, upper), deepest]


def ranges(
    sigma: Activation, lower: Floats, upper: Floats, order: int, shift: Floats | None = None
) -> list[Ends]:
    """σ, σ′, … up to order 4. At a kink, σ′ is the hull of the slopes and the rest are unknown."""
    if sigma in LOGISTIC_FAMILY:
        return _logistic_ranges(sigma, np.stack([lower, upper]), order, shift)[: order + 1]
    if isinstance(sigma, PiecewiseLinear | Elu):
        return _kinked_ranges(sigma, lower, upper, order, shift)
    from symmorse.enclosure.custom import custom_ranges  # it loads the integrator

    assert isinstance(sigma, Custom)
    return custom_ranges(sigma, lower, upper, order)


def _logistic_ranges(
    sigma: Activation, ends: Floats, order: int, shift: Floats | None
) -> list[Ends]:
    if sigma == TANH:
        # tanh x = 2s(2x) − 1. Scaling by a power of two is exact.
        s, *slopes = _logistic_ranges(SIGMOID, 2 * ends, order, shift)
        doubled = [Ends(low * 2**k, high * 2**k) for k, (low, high) in enumerate(slopes, 2)]
        return [Ends(below(2 * s.lower - 1), above(2 * s.upper - 1)), *doubled]
    at_ends = Logistic.at(ends)
    s = around(at_ends.value[0], at_ends.value[1], LOGISTIC_ERROR)
    q = scaled_q = _bell_range(ends, at_ends.slope)
    scaled_s = s
    if shift is not None:
        scaled = at_ends.shifted(ends, shift)
        scaled_s = around(scaled.value[0], scaled.value[1], LOGISTIC_ERROR)
        scaled_q = _bell_range(ends, scaled.slope)
    # s″ = q(1 − 2s), s‴ = q(1 − 6q) and s⁗ = s″(1 − 12q).
    slopes, needed = [scaled_q], order - (sigma == SOFTPLUS)
    if needed > 1:
        slopes.append(scaled_q.times(_one_minus(2, s)))
    if needed > 2:
        slopes += [scaled_q.times(_one_minus(6, q)), slopes[1].times(_one_minus(12, q))]
    if sigma == SIGMOID:
        return [s, *slopes]
    softplus = at_ends.softplus(ends)
    return [around(softplus[0], softplus[1], LOGISTIC_ERROR), scaled_s, *slopes]


def _bell_range(ends: Floats, q: Floats) -> Ends:
    """q rises to 1/4 at 0 and then falls."""
    top = np.where((ends[0] < 0) & (ends[1] > 0), 0.25, np.maximum(q[0], q[1]))
    return around(np.minimum(q[0], q[1]), top, LOGISTIC_ERROR)


def _one_minus(factor: int, x: Ends) -> Ends:
    return Ends(below(1 - above(factor * x.upper)), above(1 - below(factor * x.lower)))


def _kinked_ranges(
    sigma: PiecewiseLinear | Elu, lower: Floats, upper: Floats, order: int, shift: Floats | None
) -> list[Ends]:
    zero, one = np.zeros(lower.shape), np.ones(lower.shape)
    flat = Ends(zero, zero)
    right = [Ends(np.maximum(lower, 0), upper), Ends(one, one), flat, flat, flat]
    if sigma == IDENTITY:
        return [Ends(lower, upper), *right[1 : order + 1]]
    alpha, x = Ball.of(sigma.alpha).ends, Ends(lower, np.minimum(upper, 0))
    if isinstance(sigma, Elu):
        power = exp_range(*x)
        value = alpha.times(Ends(below(power.lower - 1), above(power.upper - 1)))
        if shift is not None:
            power = exp_range(x.lower + shift, x.upper + shift)
        left = [value, *[alpha.times(power)] * 4]
    else:
        left = [alpha.times(x), alpha, flat, flat, flat]

    def joined(k: int) -> Ends:
        low, high = np.minimum(left[k][0], right[k][0]), np.maximum(left[k][1], right[k][1])
        across = Ends(low, high) if k < 2 else Ends(zero - np.inf, zero + np.inf)
        sides = zip(right[k], left[k], across, strict=True)
        return Ends(*(np.where(lower > 0, r, np.where(upper < 0, s, a)) for r, s, a in sides))

    return [joined(k) for k in range(order + 1)]
