"""The identity and the square, and the activations that are the identity for t > 0."""

from __future__ import annotations

from abc import abstractmethod
from fractions import Fraction

import numpy as np

from symmorse.enclosure.activations.kernel import Kernel, Quadratics
from symmorse.enclosure.elementary import exp_range
from symmorse.enclosure.rounding import UNIT, Ball, Ends, above, below
from symmorse.exact import Floats


def _constants(x: Ends, *values: float) -> list[Ends]:
    return [Ends(*np.full((2, *x.lower.shape), value, dtype=float)) for value in values]


class Identity(Kernel):
    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        return [x, *_constants(x, *(1, 0, 0, 0)[:order])]

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        zero = np.zeros(z.shape)
        return Quadratics(z, zero + 1, zero, zero, zero, zero, zero)


class Square(Kernel):
    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        value = Ends(np.fmax(below(np.square(x.least_size)), 0), above(np.square(x.greatest_size)))
        slope = Ends(below(2 * x.lower), above(2 * x.upper))
        return [value, slope, *_constants(x, 2, 0, 0)][: order + 1]

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        zero, value = np.zeros(z.shape), z * z
        return Quadratics(value, 2 * z, zero + 2, zero, 2 * UNIT * value, zero, zero)


class _Kinked(Kernel):
    def __init__(self, alpha: Fraction) -> None:
        self._alpha = Ball.of(alpha).ends

    @abstractmethod
    def _left(self, x: Ends, shift: Floats | None) -> list[Ends]:
        """`ranges` to order 4, for x ≤ 0."""

    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        lefts = self._left(Ends(x.lower, np.minimum(x.upper, 0)), shift)
        rights = Identity().ranges(Ends(np.maximum(x.lower, 0), x.upper), order)
        is_left, is_right, found = x.upper < 0, x.lower > 0, []
        for k, (left, right) in enumerate(zip(lefts, rights, strict=False)):
            hull = np.minimum(left.lower, right.lower), np.maximum(left.upper, right.upper)
            across = hull if k < 2 else (np.array(-np.inf), np.array(np.inf))
            sides = zip(right, left, across, strict=True)
            found.append(
                Ends(*(np.where(is_right, r, np.where(is_left, s, a)) for r, s, a in sides))
            )
        return found


class Leaky(_Kinked):
    """αt for t ≤ 0."""

    def _left(self, x: Ends, shift: Floats | None) -> list[Ends]:
        return [self._alpha.times(x), self._alpha, *_constants(x, 0) * 3]


class ExponentialLinear(_Kinked):
    """α(eᵗ − 1) for t ≤ 0."""

    def _left(self, x: Ends, shift: Floats | None) -> list[Ends]:
        power = exp_range(*x)
        value = self._alpha.times(Ends(below(power.lower - 1), above(power.upper - 1)))
        if shift is not None:
            power = exp_range(x.lower + shift, x.upper + shift)
        return [value, *[self._alpha.times(power)] * 4]

    def saturation(self, x: Ends) -> Floats:
        return np.fmax(-x.upper, 0.0)
