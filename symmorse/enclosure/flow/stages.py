"""Taylor models of products and functions, for a vector of nodes of one kind.

A stage first computes its polynomials in plain floats, degree by degree. Afterwards it bounds
their error: if each operand's true value is within a given distance of its polynomial, at some
point of the polydisc, then the true result is within `error` of `value` there. A finite bound also
proves that the function is analytic at all such values.

Functions y = φ(z) use Euler's operator E, which multiplies each term by its degree. Since
Ey = φ′(z)·Ez, degree k of y follows from lower degrees of the slope. On the ray s ↦ su, 0 ≤ s ≤ 1,
E is s·d/ds, and z travels at most ‖z − z(0)‖, at a speed of at most ‖Ez‖.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from symmorse.enclosure.elementary import exp
from symmorse.enclosure.flow import functions
from symmorse.enclosure.flow.polynomials import Polynomials, truncated, up
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Floats

Errors = Sequence[Floats]


class Stage(ABC):
    factors: Sequence[Polynomials] = ()
    """The partial derivatives with respect to the first operands."""

    def __init__(self, operands: Sequence[Polynomials]) -> None:
        self.operands, self.z = operands, operands[0]
        self.basis = self.z.basis
        self.value = self._blank()

    def _blank(self) -> Polynomials:
        return Polynomials(self.z.disc, self.z.terms.shape[1:])

    @abstractmethod
    def extend(self, degree: int) -> None:
        """Compute one more degree, once the operands have it."""

    @abstractmethod
    def error(self, errors: Errors) -> Floats: ...

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        """The errors of `factors`, given those of the operands and of `value`."""
        return ()

    def pace(self) -> Floats | float:
        """The error bound grows like exp(pace × dt), so steps should not be much over 1/pace."""
        return 0.0


class Product(Stage):
    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands)
        self.factors = operands[::-1]

    def extend(self, degree: int) -> None:
        self.basis.product(self.z.terms, self.operands[1].terms, degree, self.value.terms)

    def error(self, errors: Errors) -> Floats:
        return product_error(self.z, errors[0], self.operands[1], errors[1])

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        return errors[::-1]


def product_error(a: Polynomials, a_error: Floats, b: Polynomials, b_error: Floats) -> Floats:
    """Of the computed a × b, cut at the order of b: truncation, rounding and the given errors."""
    own = truncated(a.by_degree, b.by_degree) + a.norm * b.norm * b.basis.rounding
    return up(own + a_error * (b.norm + b_error) + a.norm * b_error)


class Copy(Stage):
    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands)
        self.value, self.factors = self.z, [self.value]
        self.factors[0].terms[0] = 1

    def extend(self, degree: int) -> None:
        """The operand's polynomial is the value."""

    def error(self, errors: Errors) -> Floats:
        return errors[0]

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        return [np.zeros(own.shape)]


class Step(Stage):
    """1 for positive z and 0 for negative z: constant wherever the real part keeps its sign."""

    def extend(self, degree: int) -> None:
        self.value.terms[0] = self.z.terms[0] > 0

    def error(self, errors: Errors) -> Floats:
        is_clear = np.abs(self.z.terms[0]) > up(self.z.variation + errors[0])
        return np.asarray(np.where(is_clear, 0.0, np.inf))


class _Function(Stage):
    def __init__(self, operands: Sequence[Polynomials], at: Callable[[Floats], Ball]) -> None:
        super().__init__(operands)
        self._at, self._euler = at, np.zeros(self.z.terms.shape)

    def _start(self) -> None:
        start = self._at(self.z.terms[0])
        self.value.terms[0], self._start_error = start.mid, start.rad

    def _scale_operand(self, degree: int) -> None:
        part = self.basis.degrees[degree]
        np.multiply(self.z.terms[part], degree, out=self._euler[part])

    def _integrate(self, y: Polynomials, slope: Polynomials, degree: int, sign: int = 1) -> None:
        """Solve Ey = sign × slope × Ez in one degree."""
        self.basis.product(slope.terms, self._euler, degree, y.terms)
        y.terms[self.basis.degrees[degree]] /= sign * degree

    @cached_property
    def _euler_norms(self) -> Floats:
        return up(self.z.by_degree * np.arange(self.basis.order + 1.0)[:, None, None])

    @cached_property
    def _speed(self) -> Floats:
        return up(self._euler_norms.sum(0))

    def _residual(self, slope: Polynomials) -> tuple[Floats, Floats]:
        """Of r = Ey − slope × Ez: ∫|r| ds/s for its rounding, and the norm of its other terms.

        Rounding leaves at most γ·i‖zᵢ‖‖slopeⱼ‖ in degree i + j, and i/(i + j) ≤ 1. The other terms
        have degrees above the order.
        """
        rounding = up(self.z.variation * slope.norm) * self.basis.rounding
        return rounding, truncated(slope.by_degree, self._euler_norms)

    def _on_ray(self, lipschitz: Floats | float, rounding: Floats, cut: Floats) -> Floats:
        """Grönwall's bound at s = 1, if |dδ| ≤ lipschitz·|δ dz| + |r| ds/s with such a residual.

        The cut terms are under cut·sᵏ with k = order + 1, so they arise late. From s on, δ grows by
        at most s^−Λ with Λ = lipschitz·‖Ez‖, and ∫ s^(k − Λ) ds/s = 1/(k − Λ).
        """
        k, growth = self.basis.order + 1, up(exp(up(lipschitz * self.z.variation)))
        room = np.maximum(k - up(lipschitz * self._speed), 0)
        return up((self._start_error + rounding) * growth + cut * np.minimum(growth / k, 1 / room))


class Riccati(_Function):
    """A solution of φ′ = bφ + cφ² with b in {0, 1} and c in {0, −1}: exp, sigmoid or 1/z."""

    TRIAL = 1 / 16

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
            self.basis.product(y, y, degree, slope)
            np.subtract(y[part] if self.b else 0.0, slope[part], out=slope[part])

    def pace(self) -> Floats:
        growth: Floats = self.b + 2 * self.c * self.value.terms[0]
        return np.abs(growth * self.z.terms[1, :])

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats, Floats]:
        """L = ‖b + 2cy‖, the distance of the slope from by + cy², and the error on the ray."""
        y, z, square = self.value, self.z, abs(self.c)
        lipschitz = up(np.abs(self.b + 2 * self.c * y.terms[0]) + 2 * square * y.variation)
        cut = square * truncated(y.by_degree, y.by_degree)
        rounded = up(y.norm * (y.norm + self.b) * self.basis.rounding * square)
        low, high = self._residual(self.slope)
        on_ray = self._on_ray(
            lipschitz, up(low + rounded * z.variation), up(high + cut * self._speed)
        )
        return lipschitz, up(cut + rounded), on_ray

    def error(self, errors: Errors) -> Floats:
        """Grönwall's lemma for δ = y − φ, as z runs along the ray and on to its true value.

        On the ray, dδ = (b + 2cy − cδ)δ dz + r ds/s. On the last leg, of length e, y stands
        still, which adds (by + cy²)dz. While |cδ| × the path's length stays under TRIAL, the term
        in δ² costs a factor exp(TRIAL) at most. The bound confirms this, so φ meets no pole.
        """
        (lipschitz, slope_error, on_ray), e = self._bounds, errors[0]
        exponent = up(lipschitz * e + self.TRIAL)  # exp x ≤ 1/(1 − x)
        bound = up(up(on_ray + (self.slope.norm + slope_error) * e) / (1 - exponent))
        confirmed = up(bound * (self.z.variation + e) * abs(self.c)) < self.TRIAL
        return np.where(confirmed & (exponent < 1), bound, np.inf)

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        lipschitz, slope_error, _ = self._bounds
        return [up(slope_error + (lipschitz + abs(self.c) * own) * own)]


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

    def pace(self) -> Floats:
        return np.abs(self.z.terms[1, :])

    @cached_property
    def _bound(self) -> Floats:
        return self._on_ray(1, *np.maximum(self._residual(self.value), self._residual(self.cosine)))

    def error(self, errors: Errors) -> Floats:
        """As for `Riccati`: the larger of the two errors obeys |dδ| ≤ δ|dz| + the same terms."""
        e, size = errors[0], np.maximum(self.value.norm, self.cosine.norm)
        return np.where(e < 1, up(up(self._bound + size * e) / (1 - e)), np.inf)

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        return [own]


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

    def error(self, errors: Errors) -> Floats:
        (e, slope_error), slope = errors, self.operands[1]
        on_ray = self._on_ray(0, *self._residual(slope)) + slope_error * self.z.variation
        return up(on_ray + (slope.norm + slope_error) * e)

    def factor_errors(self, errors: Errors, own: Floats) -> Errors:
        return errors[1:]


STAGES: dict[str, Callable[[Sequence[Polynomials]], Stage]] = {
    "product": Product,
    "copy": Copy,
    "step": Step,
    "sin": Sine,
    "exp": partial(Riccati, at=functions.exponential, b=1, c=0),
    "sigmoid": partial(Riccati, at=functions.sigmoid, b=1, c=-1),
    "reciprocal": partial(Riccati, at=functions.reciprocal, b=0, c=-1),
    "softplus": partial(Antiderivative, at=functions.softplus),
    **{
        name: partial(Antiderivative, at=partial(functions.through_arb, name))
        for name in ("log", "atan", "erf")
    },
}
