"""The sigmoid s, tanh and softplus. With q = s′: s″ = q(1 − 2s), s‴ = q(1 − 6q), s⁗ = s″(1 − 12q).

Their slopes keep a small relative error, however deep the saturation.
"""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property

import numpy as np

from symmorse.enclosure.activations.kernel import Kernel, Quadratics
from symmorse.enclosure.activations.remainders import Remainders, cell_ends
from symmorse.enclosure.elementary import LOGISTIC_ERROR, Logistic, around, exp
from symmorse.enclosure.rounding import TINY, Ends, above, below
from symmorse.exact import Floats

_WIDTH, _SIDE = 1 / 8, 256
"""The cells of the remainders."""
_TAIL = 16.0
"""Beyond this, e^−|x| bounds the sigmoid's derivatives well, and no table is needed."""


class _FromSigmoid(Kernel):
    @abstractmethod
    def _jet(self, z: Floats, plain: Logistic, scaled: Logistic) -> list[Floats]:
        """σ, and its first three derivatives with the shift, of which the first is the largest."""

    @cached_property
    def _remainders(self) -> Remainders:
        third, fourth = self.ranges(cell_ends(_WIDTH, _SIDE), 4)[3:]
        return Remainders(third, fourth, _WIDTH)

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        plain = Logistic.at(z)
        s0, s1, s2, s3 = self._jet(z, plain, plain if shift is None else plain.shifted(z, shift))
        # The factors 1 − 2s and 1 − 6q are at most 1 and off by under 30 UNITs, so each derivative
        # is off by under 3 LOGISTIC_ERROR s1, and each polynomial by (1 + radius)² times that.
        rounding = 3 * LOGISTIC_ERROR * np.square(1 + radius) * s1
        value, slope, tangent = self._remainder_factors(z, radius, shift)
        square = radius * radius
        cube = square * radius
        value_error = value * cube + rounding + LOGISTIC_ERROR * s0
        return Quadratics(
            s0, s1, s2, s3, value_error, slope * cube + rounding, tangent * square + rounding
        )

    def _remainder_factors(self, z: Floats, radius: Floats, shift: Floats | None) -> list[Floats]:
        factors, gap = self._remainders.factors(z, radius), radius - np.abs(z)
        far = gap < -_TAIL
        if shift is not None:
            far |= shift > 0
        if far.any():
            # Lagrange's form. |s⁽ᵏ⁾(x)| ≤ q ≤ e^−|x| for k = 1…4, because (1 − 2s)² = 1 − 4q and
            # (1 − 4q)(1 − 12q)² ≤ 1 on [0, 1/4]. Dividing by 5 and 1.9, not 3! and 2!, covers exp.
            exponent = above(gap[far]) if shift is None else above(above(gap) + shift)[far]
            tail = exp(exponent) + TINY
            for factor, divisor in zip(factors, (5, 5, 1.9), strict=True):
                factor[far] = tail / divisor
        return factors

    def split_slope(self, x: Ends) -> list[Floats]:
        # With e = exp(−|x|): s′ = e·s(|x|)², and s is e·s(|x|) or s(|x|).
        least, most = self._factor(Logistic.at(np.stack([x.least_size, x.greatest_size])).value)
        deepest = np.maximum(*(self.saturation(Ends(end, end)) for end in x))
        return [*around(least, most, 3 * LOGISTIC_ERROR), self.saturation(x), deepest]

    @abstractmethod
    def _factor(self, s: Floats) -> Floats:
        """The c of `split_slope`, from s(|x|)."""


class Sigmoid(_FromSigmoid):
    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        ends = np.stack(x)
        at_ends = Logistic.at(ends)
        scaled = at_ends if shift is None else at_ends.shifted(ends, shift)
        return [_widened(at_ends.value), *_slopes(x, at_ends, scaled, order)]

    def _jet(self, z: Floats, plain: Logistic, scaled: Logistic) -> list[Floats]:
        q = scaled.slope
        return [plain.value, q, q * (1 - 2 * plain.value), q * (1 - 6 * plain.slope)]

    def saturation(self, x: Ends) -> Floats:
        return x.least_size

    def _factor(self, s: Floats) -> Floats:
        return s * s


class Softplus(_FromSigmoid):
    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        ends = np.stack(x)
        at_ends = Logistic.at(ends)
        scaled = at_ends if shift is None else at_ends.shifted(ends, shift)
        value, slope = _widened(at_ends.softplus(ends)), _widened(scaled.value)
        return [value, slope, *_slopes(x, at_ends, scaled, order - 1)][: order + 1]

    def _jet(self, z: Floats, plain: Logistic, scaled: Logistic) -> list[Floats]:
        return [plain.softplus(z), scaled.value, scaled.slope, scaled.slope * (1 - 2 * plain.value)]

    def saturation(self, x: Ends) -> Floats:
        return np.fmax(-x.upper, 0.0)

    def _factor(self, s: Floats) -> Floats:
        return s


class Tanh(Kernel):
    """tanh x = 2s(2x) − 1, where only the subtraction rounds."""

    def __init__(self) -> None:
        self._sigmoid = Sigmoid()

    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        s, *slopes = self._sigmoid.ranges(_scaled(x, 2), order, shift)
        value = Ends(below(2 * s.lower - 1), above(2 * s.upper - 1))
        return [value, *(_scaled(slope, 2**k) for k, slope in enumerate(slopes, 2))]

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        s = self._sigmoid.quadratics(2 * z, 2 * radius, shift)
        errors = 2 * s.value_error + LOGISTIC_ERROR, 4 * s.slope_error, 4 * s.tangent_error
        return Quadratics(2 * s.s0 - 1, 4 * s.s1, 8 * s.s2, 16 * s.s3, *errors)

    def saturation(self, x: Ends) -> Floats:
        return 2 * x.least_size

    def split_slope(self, x: Ends) -> list[Floats]:
        least, most, *depths = self._sigmoid.split_slope(_scaled(x, 2))
        return [4 * least, 4 * most, *depths]


def _scaled(x: Ends, power_of_two: int) -> Ends:
    return Ends(x.lower * power_of_two, x.upper * power_of_two)


def _widened(at_ends: Floats) -> Ends:
    """The range of an increasing function."""
    return around(at_ends[0], at_ends[1], LOGISTIC_ERROR)


def _slopes(x: Ends, plain: Logistic, scaled: Logistic, count: int) -> list[Ends]:
    """The ranges of the first derivatives of s, with the shift."""
    slopes = [_bell_range(x, scaled.slope)] if count > 0 else []
    if count > 1:
        slopes.append(slopes[0].times(_one_minus(2, _widened(plain.value))))
    if count > 2:
        q = _bell_range(x, plain.slope)
        slopes += [slopes[0].times(_one_minus(6, q)), slopes[1].times(_one_minus(12, q))]
    return slopes[:count]


def _bell_range(x: Ends, q: Floats) -> Ends:
    """q rises to 1/4 at 0 and then falls."""
    top = np.where((x.lower < 0) & (x.upper > 0), 0.25, np.maximum(q[0], q[1]))
    return around(np.minimum(q[0], q[1]), top, LOGISTIC_ERROR)


def _one_minus(factor: int, x: Ends) -> Ends:
    return Ends(below(1 - above(factor * x.upper)), above(1 - below(factor * x.lower)))
