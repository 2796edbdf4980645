"""Taylor series of formulas and activations, with closed forms for coefficients."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction

from symmorse.exact.expressions import Expression
from symmorse.networks.activations import Activation, Elu, PiecewiseLinear
from symmorse.networks.closed_forms import ONE, ZERO, ClosedForm, NoClosedForm
from symmorse.networks.series import slope_of
from symmorse.runtime import working_precision


class ExactSeries:
    """A power series, truncated after its last term."""

    def __init__(self, terms: Iterable[ClosedForm]) -> None:
        self.terms = list(terms)

    @staticmethod
    def line(value: ClosedForm | Fraction, slope: Fraction | int, order: int) -> ExactSeries:
        terms = [ClosedForm.of(value), ClosedForm.of(slope), *[ZERO] * order]
        return ExactSeries(terms[: order + 1])

    def constant(self, value: ClosedForm | Fraction) -> ExactSeries:
        return ExactSeries.line(value, 0, len(self.terms) - 1)

    def __add__(self, other: ExactSeries) -> ExactSeries:
        return ExactSeries(a + b for a, b in zip(self.terms, other.terms, strict=True))

    def __sub__(self, other: ExactSeries) -> ExactSeries:
        return ExactSeries(a - b for a, b in zip(self.terms, other.terms, strict=True))

    def __mul__(self, other: ExactSeries) -> ExactSeries:
        return ExactSeries(
            ClosedForm.combination((1, self.terms[k] * other.terms[n - k]) for k in range(n + 1))
            for n in range(len(self.terms))
        )

    def __truediv__(self, other: ExactSeries) -> ExactSeries:
        return self * other ** Fraction(-1)

    def __pow__(self, exponent: Fraction) -> ExactSeries:
        if exponent.denominator == 1 and exponent >= 0:
            return math.prod([self] * int(exponent), start=self.constant(ONE))
        slope = Expression("**", (_T,), exponent - 1)
        factor = Expression("number", value=exponent)
        return self._integral(self.terms[0] ** exponent, Expression("*", (factor, slope)))

    def _integral(self, start: ClosedForm, slope: Expression) -> ExactSeries:
        """f(s) = f(s₀) + ∫ f′(s) s′, which needs one term less of f′(s)."""
        if len(self.terms) == 1:
            return ExactSeries([start])
        speed = ExactSeries(term * n for n, term in enumerate(self.terms[1:], 1))
        rate = ExactSeries(self.terms[:-1]).inside(slope) * speed
        return ExactSeries([start, *(t * Fraction(1, n) for n, t in enumerate(rate.terms, 1))])

    def inside(self, formula: Expression) -> ExactSeries:
        """The formula, with this series for t."""

        def apply(node: Expression, arguments: list[ExactSeries]) -> ExactSeries:
            if node.head == "pi":
                return self.constant(ClosedForm.pi())
            (series,) = arguments
            if node.head == "**":
                return series.__pow__(node.value)
            return series._integral(series.terms[0].apply(node.head), slope_of(node.head))

        return formula.evaluate({"t": self}, self.constant, apply)

    def activated(self, sigma: Activation) -> ExactSeries:
        if not isinstance(sigma, Elu | PiecewiseLinear):
            return self.inside(sigma.written_out())
        at_kink = self.terms[0] == ZERO
        if sigma.negative_slope == 1 or (at_kink and len(self.terms) <= sigma.smoothness + 1):
            return self
        with working_precision(256):
            start = self.terms[0].enclose()
        if start > 0:
            return self
        if not start < 0:
            raise NoClosedForm
        left = self.inside(Expression.parse("exp(t) - 1")) if isinstance(sigma, Elu) else self
        return left * self.constant(sigma.alpha)


_T = Expression("symbol", value="t")
