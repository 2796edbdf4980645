"""A user's own activation. Its properties are proved from the formula or left undecided."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, fmpq_poly

from symmorse.exact import ball
from symmorse.exact.expressions import Expression
from symmorse.exact.intervals import LINE, Interval, MaybeUndefined
from symmorse.networks import formula_proofs as proofs
from symmorse.networks.activations import Activation
from symmorse.networks.formula_bounds import as_polynomial, formula_bounds
from symmorse.networks.series import exact_derivative, jet_of
from symmorse.runtime import working_precision
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided


@dataclass(frozen=True)
class Custom(Activation):
    """A formula in t. It may be undefined somewhere: `is_smooth(0)` says whether it is not."""

    expression: Expression
    is_formula = True

    @property
    def name(self) -> str:
        return str(self.expression)

    def written_out(self) -> Expression:
        return self.expression

    def jet(self, x: arb, order: int) -> list[arb]:
        if x.is_nan():  # even a constant formula has no value where its argument has none
            return [x] * (order + 1)
        return jet_of(self.expression, x, order)

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        with working_precision(256):
            exists = all(term.is_finite() for term in self.jet(ball(x), order))
        return exact_derivative(self.expression, x, order) if exists else None

    @property
    def range(self) -> Interval | None:
        return proofs.image(self.expression) if self.is_smooth(0).is_proved else None

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        if order == 0:
            try:
                return formula_bounds(self.expression, on)
            except MaybeUndefined:
                return LINE
        if not self.is_defined(on, analytic=True):
            return LINE
        everywhere = proofs.derivative_sign(self.expression, order)
        return everywhere & proofs.derivative_bounds(self.expression, on, order)

    def is_defined(self, on: Interval = LINE, analytic: bool = False) -> bool:
        return proofs.is_defined(self.expression, on, analytic)

    @property
    def polynomial(self) -> fmpq_poly | None:
        return as_polynomial(self.expression, fmpq_poly([0, 1]))

    @property
    def degree(self) -> int:
        return self.expression.degree

    def is_smooth(self, order: float = math.inf) -> Verdict:
        if self.is_defined(analytic=True):
            return proved(f"{self} is analytic", Evidence.ENCLOSURE)
        if place := proofs.where_undefined(self.expression):
            return refuted(f"{self} is undefined {place}", Evidence.ENCLOSURE)
        if order == 0 and self.is_defined():
            return proved(f"{self} is continuous", Evidence.ENCLOSURE)
        if (kink := proofs.find_kink(self.expression)) and kink[1] <= order:
            return refuted(f"{self} is not C^{kink[1]} at {kink[0]}", Evidence.ENCLOSURE)
        return undecided(f"{self} is not proved {'smooth' if order else 'continuous'} on R")

    def is_increasing(self) -> Verdict:
        return self._is_monotone(1)

    def is_injective(self) -> Verdict:
        rises, falls = self._is_monotone(1), self._is_monotone(-1)
        if rises.is_refuted and falls.is_refuted and rises != falls:
            return refuted(f"{rises.reason}, and {falls.reason}", Evidence.ENCLOSURE)
        return rises | falls

    def _is_monotone(self, sign: int) -> Verdict:
        if (continuous := self.is_smooth(0)).is_refuted:
            return continuous
        trend, against = ("increasing", "falls") if sign > 0 else ("decreasing", "rises")
        if x := proofs.sample_with(self.expression, 1, -sign):
            return refuted(f"{self} {against} at {x}", Evidence.ENCLOSURE)
        slopes = proofs.derivative_sign(self.expression, 1).scaled(Fraction(sign))
        # An analytic derivative that is not zero throughout has isolated zeros.
        if slopes.low >= 0 and proofs.sample_with(self.expression, 1, sign):
            return proved(f"{self} is strictly {trend}", Evidence.ENCLOSURE)
        if proofs.derivative_bounds(self.expression, Interval(), 1) == Interval.point(0):
            return refuted(f"{self} is constant")
        return undecided(f"{self} is not proved {trend}")

    def is_regular(self) -> Verdict:
        if (smooth := self.is_smooth(1)).is_refuted:
            return smooth
        falls, flat, rises = (proofs.sample_with(self.expression, 1, s) for s in (-1, 0, 1))
        if flat:
            return refuted(f"the derivative of {self} vanishes at {flat}")
        if falls and rises:
            return refuted(f"{self} falls at {falls} and rises at {rises}", Evidence.ENCLOSURE)
        if sign := proofs.derivative_sign(self.expression, 1).sign:
            kind = "positive" if sign > 0 else "negative"
            return proved(f"{self} has a {kind} derivative", Evidence.ENCLOSURE)
        return undecided(f"the derivative of {self} is not proved non-zero")
