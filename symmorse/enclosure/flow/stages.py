"""Taylor models of products and functions, for a vector of nodes of one kind.

A stage first computes its polynomials in plain floats, degree by degree. Afterwards it bounds
their error: if each operand's true value is within a given distance of its polynomial, at some
point of the polydisc with 0 ≤ t ≤ dt, then the true result is within the bound of `value` there. A
finite bound also proves that the function is analytic at all such values, but for kinks.py.

Functions y = φ(z) use Euler's operator E, which multiplies each term by its degree. Since
Ey = φ′(z)·Ez, degree k of y follows from lower degrees of the slope. On the ray s ↦ su, 0 ≤ s ≤ 1,
E is s·d/ds, and z travels at most ‖z − z(0)‖, at a speed of at most ‖Ez‖.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow import functions
from symmorse.enclosure.flow.polynomials import Norms, Polydisc, Polynomials, truncated, up
from symmorse.enclosure.rounding import Ball, Mask
from symmorse.exact import Floats

Errors = Sequence[Floats]


class Remainder(NamedTuple):
    value: Floats
    factors: Errors


Remainders = Callable[[Errors, bool], Remainder]
"""From the operands' errors. With False, only what truncation causes, which proves nothing."""


class Stage(ABC):
    factors: Sequence[Polynomials] = ()
    """The partial derivatives with respect to the first operands."""

    def __init__(self, operands: Sequence[Polynomials]) -> None:
        self.operands, self.z = operands, operands[0]
        self.basis = self.z.basis
        self.value = self._blank()

    def _blank(self) -> Polynomials:
        return Polynomials(self.basis, self.z.shape)

    @abstractmethod
    def extend(self, degree: int) -> None:
        """Compute one more degree, once the operands have it."""

    @abstractmethod
    def remainders(self, disc: Polydisc) -> Remainders: ...


class Product(Stage):
    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands)
        self.factors = operands[::-1]

    def extend(self, degree: int) -> None:
        self.value.multiply(self.z, self.operands[1], degree)

    def remainders(self, disc: Polydisc) -> Remainders:
        a, b = map(disc.norms, self.operands)
        cut = truncated(a.by_degree, b.by_degree, self.basis.order)
        rounding = a.total * b.total * self.basis.rounding

        def remainder(errors: Errors, in_full: bool) -> Remainder:
            carried = carried_by_product(a, errors[0], b, errors[1])
            return Remainder(up(cut + rounding * in_full + carried), errors[::-1])

        return remainder


def carried_by_product(a: Norms, a_error: Floats, b: Norms, b_error: Floats) -> Floats:
    """What the errors of the factors add to that of a × b, but for rounding."""
    return a_error * (b.total + b_error) + a.total * b_error


class Copy(Stage):
    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands)
        self.value, self.factors = self.z, [self.value]
        self.factors[0].terms[0] = 1

    def extend(self, degree: int) -> None:
        """The operand's polynomial is the value."""

    def remainders(self, disc: Polydisc) -> Remainders:
        return lambda errors, _: Remainder(errors[0], [np.zeros(self.z.shape)])


class _Ray(NamedTuple):
    """Of z along the rays of a polydisc."""

    length: Floats
    speeds: Floats
    """The norms of Ez by degree."""
    speed: Floats

    def residual(self, slope: Norms, rounding: float) -> tuple[Floats, Floats]:
        """Of r = Ey − slope × Ez: ∫|r| ds/s for its rounding, and the norm of its other terms.

        Rounding leaves at most γ·i‖zᵢ‖‖slopeⱼ‖ in degree i + j, and i/(i + j) ≤ 1. The other terms
        have degrees above the order.
        """
        cut = truncated(slope.by_degree, self.speeds, len(self.speeds) - 1)
        return up(self.length * slope.total) * rounding, cut

    def gronwall(self, lipschitz: Floats | float, early: Floats, cut: Floats) -> Errors:
        """What each of the two leaves at s = 1, if |dδ| ≤ lipschitz·|δ dz| + |r| ds/s.

        The cut terms are under cut·sᵏ with k = order + 1, so they arise late. From s on, δ grows by
        at most s^−Λ with Λ = lipschitz·‖Ez‖, and ∫ s^(k − Λ) ds/s = 1/(k − Λ).
        """
        k, growth = len(self.speeds), functions.above_exp(up(lipschitz * self.length))
        room = np.maximum(k - up(lipschitz * self.speed), 0)
        return up(early * growth), up(cut * np.minimum(growth / k, 1 / room))


class _Function(Stage):
    def __init__(self, operands: Sequence[Polynomials], at: Callable[[Floats], Ball]) -> None:
        super().__init__(operands)
        self._at, self._euler = at, self._blank()

    def _start(self) -> None:
        start = self._at(self.z.terms[0])
        self.value.terms[0], self._start_error = start.mid, start.rad

    def _scale_operand(self, degree: int) -> None:
        part = self.basis.degrees[degree]
        np.multiply(self.z.terms[part], degree, out=self._euler.terms[part])

    def _integrate(self, y: Polynomials, slope: Polynomials, degree: int, sign: int = 1) -> None:
        """Solve Ey = sign × slope × Ez in one degree."""
        y.multiply(slope, self._euler, degree)
        y.terms[self.basis.degrees[degree]] /= sign * degree

    def _ray(self, disc: Polydisc) -> _Ray:
        z = disc.norms(self.z)
        speeds = up(z.by_degree * np.arange(self.basis.order + 1.0)[:, None, None])
        return _Ray(z.variation, speeds, up(speeds.sum(0)))


class Riccati(_Function):
    """A solution of φ′ = bφ + cφ² with b in {0, 1} and c in {0, −1}: exp, sigmoid or 1/z."""

    TRIAL = 1 / 16
    LONG_RAY = 3
    """On a longer one, a function that is nearly constant there is bounded as such."""

    def __init__(
        self, operands: Sequence[Polynomials], at: Callable[[Floats], Ball], b: int, c: int
    ) -> None:
        super().__init__(operands, at)
        self.b, self.c = b, c
        self.slope = self._blank() if c else self.value
        self.factors = [self.slope]

    def extend(self, degree: int) -> None:
        y, part = self.value.terms, self.basis.degrees[degree]
        if degree:
            self._scale_operand(degree)
            self._integrate(self.value, self.slope, degree)
        else:
            self._start()
        if self.c:
            slope = self.slope.terms
            self.slope.multiply(self.value, self.value, degree)
            np.subtract(y[part] if self.b else 0.0, slope[part], out=slope[part])

    def remainders(self, disc: Polydisc) -> Remainders:
        """Grönwall's lemma for δ = y − φ, as z runs along the ray and on to its true value.

        On the ray, dδ = (b + 2cy − cδ)δ dz + r ds/s. On the last leg, of length e, y stands
        still, which adds (by + cy²)dz. While |cδ| × the path's length stays under TRIAL, the term
        in δ² costs a factor exp(TRIAL) at most. The bound confirms this, so φ meets no pole.
        """
        y, slope, ray = disc.norms(self.value), disc.norms(self.slope), self._ray(disc)
        square, unit = abs(self.c), self.basis.rounding
        lipschitz = up(np.abs(self.b + 2 * self.c * self.value.terms[0]) + 2 * square * y.variation)
        # These two bound the distance of the slope from by + cy².
        slope_cut = square * truncated(y.by_degree, y.by_degree, self.basis.order)
        slope_rounding = up(y.total * (y.total + self.b) * unit * square)
        low, high = ray.residual(slope, unit)
        early = up(self._start_error + low + slope_rounding * ray.length)
        rounding, cut = ray.gronwall(lipschitz, early, up(high + slope_cut * ray.speed))
        is_long = (ray.length > self.LONG_RAY) & bool(self.b)

        def remainder(errors: Errors, in_full: bool) -> Remainder:
            e = errors[0]
            slope_error = slope_cut + slope_rounding if in_full else slope_cut
            on_ray = cut + rounding if in_full else cut
            exponent = up(lipschitz * e + self.TRIAL)  # exp x ≤ 1/(1 − x)
            bound = up(up(on_ray + (slope.total + slope_error) * e) / (1 - exponent))
            confirmed = up(bound * (ray.length + e) * square) < self.TRIAL
            own = np.where(confirmed & (exponent < 1), bound, np.inf)
            of_slope = up(slope_error + (lipschitz + square * own) * own)
            if (is_far := is_long | ~np.isfinite(own)).any() and self.b:
                distance, tail = self._tail(up(ray.length + e), is_far)
                own = np.fmin(own, up(distance * in_full + y.variation + tail))
                of_slope = np.fmin(of_slope, up(slope.total + tail))
            return Remainder(own, [of_slope])

        return remainder

    def _tail(self, reach: Floats, wanted: Mask) -> tuple[Floats, Floats]:
        """How far y(0) is from the limit of φ on its side, and a bound of |φ − limit| and |φ′|.

        That is 3e⁻ᵈ, if the real part of z is beyond d ≥ 1 on a side where φ has a limit.
        """
        z, y = self.z.terms[0], self.value.terms[0]
        depth = (np.abs(z) if self.c else -z) - reach
        tail = np.where(wanted & (depth >= 1), 3 * functions.above_decay(depth), np.inf)
        return np.abs(y - (z > 0)), tail


class Sine(_Function):
    """sin z, together with its slope cos z."""

    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands, functions.sine_and_cosine)
        self.cosine = self._blank()
        self.factors = [self.cosine]

    def extend(self, degree: int) -> None:
        if degree:
            self._scale_operand(degree)
            self._integrate(self.value, self.cosine, degree)
            self._integrate(self.cosine, self.value, degree, -1)
        else:
            both = self._at(self.z.terms[0])
            self.value.terms[0], self.cosine.terms[0] = both.mid
            self._start_error = both.rad.max(0)

    def remainders(self, disc: Polydisc) -> Remainders:
        """As for `Riccati`: the larger of the two errors obeys |dδ| ≤ δ|dz| + the same terms."""
        sine, cosine, ray = disc.norms(self.value), disc.norms(self.cosine), self._ray(disc)
        low, high = np.maximum(*(ray.residual(p, self.basis.rounding) for p in (sine, cosine)))
        rounding, cut = ray.gronwall(1, self._start_error + low, high)
        size = np.maximum(sine.total, cosine.total)

        def remainder(errors: Errors, in_full: bool) -> Remainder:
            e = errors[0]
            own = np.where(e < 1, up(up(cut + rounding * in_full + size * e) / (1 - e)), np.inf)
            return Remainder(own, [own])

        return remainder


class Antiderivative(_Function):
    """A function whose slope is the second operand, computed from the same polynomial z.

    The slope's error bound then holds for every value within the error of z, so on the whole path.
    """

    def __init__(self, operands: Sequence[Polynomials], at: Callable[[Floats], Ball]) -> None:
        super().__init__(operands, at)
        self.factors = operands[1:]

    def extend(self, degree: int) -> None:
        if degree:
            self._scale_operand(degree)
            self._integrate(self.value, self.operands[1], degree)
        else:
            self._start()

    def remainders(self, disc: Polydisc) -> Remainders:
        slope, ray = disc.norms(self.operands[1]), self._ray(disc)
        low, high = ray.residual(slope, self.basis.rounding)
        rounding, cut = self._start_error + low, high / (self.basis.order + 1)

        def remainder(errors: Errors, in_full: bool) -> Remainder:
            e, slope_error = errors
            on_ray = cut + rounding * in_full + slope_error * ray.length
            return Remainder(up(on_ray + (slope.total + slope_error) * e), [slope_error])

        return remainder
