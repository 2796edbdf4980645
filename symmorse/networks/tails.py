"""Functions of one variable far from where they bend: on half-lines and on long intervals.

With s = ±x running outward, a function is a sum of terms c·sᵏe^(ρs). Where c is rational it is kept
exact, so that such terms cancel exactly. Otherwise c is a ball, which holds a function of s. A sum
is divided by its leading scale sᵏe^(ρs) before it is bounded, which gives its sign and its limit.
Every result assumes that the function is defined on the interval.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from flint import arb, fmpq

from symmorse.exact import ball, fraction, to_fmpq
from symmorse.exact.expressions import Expression, T
from symmorse.exact.intervals import LINE, Interval, MaybeUndefined, is_infinite
from symmorse.networks.activations import LOGISTIC, Activation, Asymptote
from symmorse.networks.formula_bounds import formula_bounds
from symmorse.networks.series import enclose_expression, exact_derivative, jet_of

Scale = tuple[Any, Any]
"""(ρ, k) for sᵏe^(ρs). Both are rational, except that ρ may be a ball if the factor is one."""
Term = tuple[Scale, Any]

CONSTANT, LINEAR = (0, 0), (0, 1)
MAX_EXACT_TERMS, MAX_EXACT_BITS = 16, 2**14
"""Beyond these a product is rounded, since each layer of squares would double its size."""


class Stretch:
    """A closed interval with a finite end, as low ≤ s ≤ high for s = side·x."""

    def __init__(self, piece: Interval) -> None:
        self.is_bounded = piece.is_bounded
        self.side = -1 if is_infinite(piece.low) or (self.is_bounded and piece.middle < 0) else 1
        outward = piece if self.side > 0 else -piece
        self.low, self.middle = ball(outward.low), ball(outward.middle)
        self.high = ball(outward.high) if self.is_bounded else arb.pos_inf()

    def bounds(self, scale: Scale) -> arb:
        """Of sᵏe^(ρs); not finite if it is unbounded."""
        rate, power = scale
        if not power:
            if rate == 0:
                return arb(1)
            far = (self.high * rate).exp() if self.is_bounded else arb(0) if rate < 0 else arb.nan()
            return arb(self.low * rate).exp().union(far)
        if self.is_bounded and (self.low > 0 or (power > 0 and power == int(power))):
            powers = arb(self.low**power).union(self.high**power)
            return self.bounds((rate, 0)) * (powers if self.low > 0 else powers.union(arb(0)))
        decreases = self.low > 0 and rate <= 0 and power + self.low * rate <= 0
        return (
            arb(self.low**power * (self.low * rate).exp()).union(arb(0)) if decreases else arb.nan()
        )

    def leading(self, terms: Sequence[Term]) -> Term:
        """The term that seems largest. Any choice is sound."""
        if not self.is_bounded:
            return max(terms, key=lambda term: (_centre(term[0][0]), term[0][1]))

        def log_size(term: Term) -> arb:
            (rate, power), factor = term
            size = arb(factor).abs_upper().log() + self.middle * rate
            return arb(size + self.middle.log() * power if power else size).mid()

        return max(terms, key=log_size)

    def collapsed(self, terms: Sequence[Term]) -> Term:
        """The sum as one term, of the leading scale."""
        lead = self.leading(terms)[0] if len(terms) > 1 else terms[0][0]
        total = arb(0)
        for scale, factor in terms:
            gap = CONSTANT if scale == lead else (scale[0] - lead[0], scale[1] - lead[1])
            total += self.bounds(gap) * factor
        return lead, total


def _centre(rate: Any) -> Any:
    return rate.mid() if isinstance(rate, arb) else rate


class Tail:
    """A function on a stretch, as exact terms by their scales and rough terms with balls."""

    def __init__(self, on: Stretch, terms: Iterable[Term]) -> None:
        exact: dict[Scale, Any] = {}
        rough = []
        for scale, factor in terms:
            if not isinstance(factor, arb):
                exact[scale] = exact.get(scale, 0) + factor
            elif not factor.is_zero():
                rough.append((scale, factor))
        self.on, self.exact = on, {scale: c for scale, c in exact.items() if c}
        self.terms = [*self.exact.items(), *([on.collapsed(rough)] if len(rough) > 1 else rough)]

    @staticmethod
    def variable(piece: Interval) -> Tail:
        """x itself, on the closure of an interval that is not the whole line."""
        return Tail(on := Stretch(piece), [(LINEAR, fmpq(on.side))])

    def constant(self, value: Fraction | int | arb) -> Tail:
        return Tail(self.on, [(CONSTANT, value if isinstance(value, arb) else to_fmpq(value))])

    @cached_property
    def lead(self) -> Term:
        return self.on.collapsed(self.terms or [(CONSTANT, 0)])

    @cached_property
    def ball(self) -> arb:
        """Its values; not finite if they may be unbounded."""
        return sum((self.on.bounds(scale) * factor for scale, factor in self.terms), arb(0))

    @property
    def values(self) -> Interval:
        if self.ball.is_finite():
            return Interval.around(self.ball)
        (rate, power), factor = self.lead
        if not (reciprocal := self.on.bounds((-rate, -power))).is_finite():
            return LINE
        most = Interval.around(reciprocal).high
        return Interval.around(factor) / Interval(Fraction(0), most, has_high=not is_infinite(most))

    @property
    def sign(self) -> int:
        """1 or −1 if it is proved to have that sign throughout, else 0."""
        (_, power), factor = self.lead
        return (factor > 0) - (factor < 0) if not power or self.on.low > 0 else 0

    @property
    def limit(self) -> Fraction | float | None:
        """At the far end of a half-line, if it is proved to be rational or infinite."""
        rest = self._without(CONSTANT)
        (rate, power), factor = rest.lead
        if not rest.terms or (factor.is_finite() and (rate < 0 or (rate == 0 and power < 0))):
            return fraction(self.exact.get(CONSTANT, fmpq(0)))
        grows = rate > 0 or (rate == 0 and power > 0)
        return rest.sign * math.inf if grows and rest.sign else None

    def _without(self, scale: Scale) -> Tail:
        return Tail(self.on, [*self.terms, (scale, -self.exact.get(scale, 0))])

    def _times(self, scale: Scale, factor: Any = 1) -> Tail:
        rate, power = scale
        if isinstance(rate, arb):
            factor = arb(factor)
        return Tail(self.on, (((r + rate, k + power), c * factor) for (r, k), c in self.terms))

    def __add__(self, other: Tail) -> Tail:
        return Tail(self.on, self.terms + other.terms)

    def __sub__(self, other: Tail) -> Tail:
        return self + other._times(CONSTANT, -1)

    def __mul__(self, other: Tail) -> Tail:
        terms = [
            ((rate + r, power + k), factor * c)
            for (rate, power), factor in self.terms
            for (r, k), c in other.terms
        ]
        product = Tail(self.on, terms)
        bits = max((c.height_bits() for c in product.exact.values()), default=0)
        is_short = len(product.exact) <= MAX_EXACT_TERMS and bits <= MAX_EXACT_BITS
        return product if is_short else Tail(self.on, [product.lead])

    def __truediv__(self, other: Tail) -> Tail:
        return self * other._apply(Expression("**", (T,), Fraction(-1)))

    def inside(self, formula: Expression) -> Tail:
        """The formula, with this function for t."""
        return formula.evaluate(
            {"t": self},
            self.constant,
            lambda node, parts: parts[0]._apply(Expression(node.head, (T,), node.value)),
            lambda part: self.constant(enclose_expression(part, {})),
        )

    def _apply(self, function: Expression) -> Tail:
        """One function or power of t."""
        is_far = not self.ball.is_finite() or LINEAR in self.exact
        match function.head:
            case name if name in LOGISTIC:
                return self.activated(LOGISTIC[name])[0]
            case "**" if function.value.denominator == 1 and 0 <= function.value <= MAX_EXACT_TERMS:
                return math.prod([self] * int(function.value), start=self.constant(1))
            case "**" | "sqrt" | "log" if self.on.low > 0:
                return self._by_leading_scale(function)
            case "exp" if is_far:
                return self._exp()
            case "sinh" | "cosh" if is_far:
                return self.inside(_HYPERBOLIC[function.head])
            case "erf" if is_far and (near := self._nearing(_erf_asymptote)):
                return near[0]
        return self._gently(function)

    def _gently(self, function: Expression) -> Tail:
        if self.ball.is_finite():
            exact = partial(exact_derivative, function, order=0)
            return self._by_mean_value(partial(jet_of, function), exact)
        with suppress(MaybeUndefined):
            return self.constant(formula_bounds(function, self.values).ball)
        return self.constant(arb.nan())

    def _by_mean_value(
        self, jet: Callable[[arb, int], list[arb]], exact: Callable[[Fraction], Fraction | None]
    ) -> Tail:
        """f(c + u) = f(c) + u·f′(ξ), which keeps a rational limit, and how fast it is neared."""
        start = None if self.on.is_bounded else self.limit
        if isinstance(start, Fraction) and (value := exact(start)) is not None:
            slope = jet(self.ball.union(ball(start)), 1)[1]
            if slope.is_finite():
                return self.constant(value) + self._without(CONSTANT)._times(CONSTANT, slope)
        return self.constant(jet(self.ball, 0)[0])

    def _by_leading_scale(self, function: Expression) -> Tail:
        """For s > 0, (m·u)ᵖ = mᵖuᵖ and log(m·u) = log m + log u, with m the leading scale."""
        (rate, power), _ = self.lead
        of_rest = self._times((-rate, -power))._gently(function)
        if function.head != "log":
            exponent = to_fmpq(function.value) if function.head == "**" else fmpq(1, 2)
            return of_rest._times((rate * exponent, power * exponent))
        # For s ≥ 1, 0 ≤ log s ≤ √s.
        share = arb(0).union(arb(power)) if self.on.low >= 1 or not power else arb.nan()
        linear = rate if isinstance(rate, arb) else fmpq(rate)
        return of_rest + Tail(self.on, [(LINEAR, linear), ((0, fmpq(1, 2)), share)])

    def _exp(self) -> Tail:
        slope, rest = self.exact.get(LINEAR, 0), self._without(LINEAR)
        if not rest.terms:
            return Tail(self.on, [((slope, 0), fmpq(1))])
        if (offset := rest.ball).is_finite():
            return Tail(self.on, [((slope, 0), offset.lower().exp().union(offset.upper().exp()))])
        if not self.on.low > 0:
            return self.constant(arb.nan())
        # a = (a/s)·s, where the rate a/s is enclosed, or at least bounded above.
        rates = self._times((0, -1))
        if rates.ball.is_finite():
            return Tail(self.on, [((rates.ball, 0), arb(1))])
        if is_infinite(most := rates.values.high):
            return self.constant(arb.nan())
        return Tail(self.on, [((to_fmpq(most), 0), arb(0).union(arb(1)))])

    def activated(self, sigma: Activation) -> tuple[Tail, Tail]:
        """σ and σ′ of this function."""
        if sigma.asymptote(1) is None:
            formula = sigma.written_out()
            return self.inside(formula), self.inside(formula.derivative)
        is_far = LINEAR in self.exact or not self.ball.is_finite()
        if is_far and (near := self._nearing(sigma.asymptote)):
            return near
        if not self.ball.is_finite():
            return self.constant(sigma.bounds(0, self.values).ball), self.constant(arb.nan())
        return self._by_mean_value(sigma.jet, sigma.exact), self.constant(
            sigma.jet(self.ball, 1)[1]
        )

    def _nearing(self, asymptote: Callable[[int], Asymptote | None]) -> tuple[Tail, Tail] | None:
        """A function and its slope at this one, if this keeps to one side of the bend."""
        heading = self.ball if self.on.is_bounded else arb(self.on.leading(self.terms)[1])
        side = 1 if heading.mid() > 0 else -1
        if (line := asymptote(side)) is None:
            return None
        q = self._times(CONSTANT, -side * line.rate)._exp()
        if not q.ball < 1:
            return None
        least, most = line.factors(max(q.ball.lower(), arb(0))), line.factors(q.ball.upper())
        u, v = (q._times(CONSTANT, a.union(b)) for a, b in zip(least, most, strict=True))
        slope = to_fmpq(line.slope)
        value = [*self._times(CONSTANT, slope).terms, (CONSTANT, to_fmpq(line.offset)), *u.terms]
        return Tail(self.on, value), Tail(self.on, [(CONSTANT, slope), *v.terms])


_HYPERBOLIC = {
    "sinh": Expression.parse("(exp(t) - exp(-t))/2"),
    "cosh": Expression.parse("(exp(t) + exp(-t))/2"),
}


def _erf_asymptote(side: int) -> Asymptote:
    """For t ≥ 0, both erfc t and erf′ t are at most 1.13·e^(−t²) ≤ 2e^(−t)."""
    return Asymptote(0, side, 1, lambda _: (arb(0, 2), arb(0, 2)))
