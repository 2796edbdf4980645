"""Truncated power series, whose coefficients are Arb balls or closed forms.

Each series carries its own length. FLINT's series type is not used, since it takes its length from
a setting of the whole process.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import cycle, islice
from typing import Any, Self

from flint import arb, arb_poly, ctx

from symmorse.exact import ball
from symmorse.exact.expressions import Expression, slope_of
from symmorse.networks.activations import LOGISTIC, Activation, logistic_jet, logistic_pair
from symmorse.networks.closed_forms import ZERO, ClosedForm, NoClosedForm
from symmorse.runtime import working_precision

_KINK_BITS = 256
"""For telling on which side of a kink a closed form lies."""


class Series[T: Any](ABC):
    """A subclass says how to make a number, a power and a function's value."""

    def __init__(self, terms: Iterable[T]) -> None:
        self.terms: list[T] = list(terms)

    @staticmethod
    @abstractmethod
    def _number(value: Any) -> T: ...

    @staticmethod
    @abstractmethod
    def _power(x: T, exponent: Fraction) -> T: ...

    @staticmethod
    @abstractmethod
    def _call(function: str, x: T) -> T: ...

    @staticmethod
    @abstractmethod
    def _constant(formula: Expression) -> T: ...

    @classmethod
    def _logistic_pair(cls, x: T) -> tuple[T, T]:
        return (s := cls._call("sigmoid", x)), -s + 1

    @classmethod
    def line(cls, value: T | Fraction, slope: Fraction | int, order: int) -> Self:
        """value + slope·s, whose further terms are truly zero."""
        terms = [cls._number(value), cls._number(slope), *[cls._number(0)] * order]
        return cls(terms[: order + 1])

    def __add__(self, other: Self) -> Self:
        return type(self)(a + b for a, b in zip(self.terms, other.terms, strict=True))

    def __sub__(self, other: Self) -> Self:
        return type(self)(a - b for a, b in zip(self.terms, other.terms, strict=True))

    @abstractmethod
    def __mul__(self, other: Self) -> Self: ...

    def __truediv__(self, other: Self) -> Self:
        return self * other._raised(Fraction(-1))

    def composed(self, jet: Sequence[T]) -> Self:
        """f(self), given f, f′, … at the constant term, by Horner's rule."""
        zero, order = self._number(0), len(self.terms) - 1
        step, total = type(self)([zero, *self.terms[1:]]), self.line(zero, 0, order)
        for n in range(order, 0, -1):
            total.terms[0] = jet[n] * self._number(Fraction(1, math.factorial(n)))
            total *= step
        return type(self)([jet[0], *total.terms[1:]])

    def inside(self, formula: Expression) -> Self:
        """The formula, with this series for t."""
        return self.of(formula, {"t": self}, len(self.terms) - 1)

    @classmethod
    def of(cls, formula: Expression, symbols: Mapping[str, Self], order: int) -> Self:
        return formula.evaluate(
            symbols,
            lambda x: cls.line(x, 0, order),
            cls._apply,
            lambda part: cls.line(cls._constant(part), 0, order),
        )

    @classmethod
    def _apply(cls, node: Expression, arguments: list[Self]) -> Self:
        (series,) = arguments
        if node.head in ("**", "sqrt"):
            return series._raised(node.value if node.head == "**" else Fraction(1, 2))
        return series.composed(cls._jet(node.head, series.terms[0], len(series.terms) - 1))

    def _raised(self, exponent: Fraction) -> Self:
        jet, falling = [], Fraction(1)
        for n in range(len(self.terms)):
            factor = self._number(falling)
            jet.append(factor * self._power(self.terms[0], exponent - n) if falling else factor)
            falling *= exponent - n
        return self.composed(jet)

    @classmethod
    def _jet(cls, function: str, x: T, order: int) -> list[T]:
        """The derivatives of a function that a formula may name."""
        value = cls._call(function, x)
        match function if order else "exp":
            case "exp":
                return [value] * (order + 1)
            case "sin" | "cos" | "sinh" | "cosh":
                slope = cls.line(x, 0, 0).inside(slope_of(function)).terms[0]
                turn = [value, slope] if function[-1] == "h" else [value, slope, -value, -slope]
                return list(islice(cycle(turn), order + 1))
            case "sigmoid":
                return logistic_jet(*cls._logistic_pair(x), order)
            case "tanh":
                logistic = logistic_jet(*cls._logistic_pair(x * 2), order)
                return [value, *(logistic[n] * (2 << n) for n in range(1, order + 1))]
        slopes = cls.line(x, 1, order - 1).inside(slope_of(function)).terms
        return [value, *(term * math.factorial(n) for n, term in enumerate(slopes))]

    @classmethod
    def _folded(cls, constant: Expression, pi: T) -> T:
        def apply(node: Expression, arguments: list[Any]) -> Series[T]:
            return cls._apply(node, arguments) if arguments else cls([pi])

        folded: Series[T] = constant.evaluate({}, lambda x: cls.line(x, 0, 0), apply)
        return folded.terms[0]


class BallSeries(Series[arb]):
    """A coefficient that may not exist is not finite, and nor is any that follows it."""

    _number = staticmethod(ball)
    _logistic_pair = staticmethod(logistic_pair)

    @staticmethod
    def _power(x: arb, exponent: Fraction) -> arb:
        if not x.is_finite() or (exponent < 0 and x.contains(0)):
            return arb.nan()
        if exponent.denominator > 1:
            return x ** ball(exponent) if x > 0 else x if x == 0 else arb.nan()
        # Powers are monotone on each side of zero, which is tighter than multiplying a wide ball.
        ends = (x.lower() ** int(exponent)).union(x.upper() ** int(exponent))
        return ends.union(arb(0)) if exponent and x.contains(0) else ends

    @staticmethod
    def _call(function: str, x: arb) -> arb:
        if not x.is_finite():
            return arb.nan()
        if function in LOGISTIC:
            return LOGISTIC[function].jet(x, 0)[0]
        return (
            x.lower().exp().union(x.upper().exp()) if function == "exp" else getattr(x, function)()
        )

    @staticmethod
    def _constant(formula: Expression) -> arb:
        return _enclosed(formula, ctx.prec)

    def _raised(self, exponent: Fraction) -> Self:
        power = super()._raised(exponent)
        if exponent.denominator > 1 and not self.terms[0] > 0:  # it is undefined to the left of 0
            power.terms[1:] = [arb.nan()] * (len(self.terms) - 1)
        return power

    def __mul__(self, other: Self) -> Self:
        return self._truncated(
            arb_poly(self.terms) * arb_poly(other.terms), self._known(other.terms)
        )

    def composed(self, jet: Sequence[arb]) -> Self:
        """Horner's rule again, without leaving FLINT at each step."""
        step, total = arb_poly([0, *self.terms[1:]]), arb_poly([])
        for n in range((known := self._known(jet)) - 1, 0, -1):
            total = ((total + jet[n] / math.factorial(n)) * step).truncate(len(self.terms))
        return self._truncated(total + jet[0], known)

    def _known(self, other: Sequence[arb]) -> int:
        """How many leading terms are finite in both."""
        for n, (a, b) in enumerate(zip(self.terms, other, strict=True)):
            if not (a.is_finite() and b.is_finite()):
                return n
        return len(self.terms)

    def _truncated(self, result: arb_poly, known: int) -> Self:
        """FLINT takes 0 × undefined for 0, so what depends on an undefined term is marked here."""
        return type(self)(result[n] if n < known else arb.nan() for n in range(len(self.terms)))


@lru_cache(maxsize=1024)
def _enclosed(constant: Expression, bits: int) -> arb:
    """With more bits where these cancel, as in (eᵃ − 1)/a for a tiny weight a."""
    for working_bits in (bits, 4 * bits, 16 * bits):
        with working_precision(working_bits):
            value = BallSeries._folded(constant, arb.pi())
        if value.rel_accuracy_bits() > bits // 2:
            break
    return value


def enclose_expression(expression: Expression, symbols: Mapping[str, arb]) -> arb:
    series = {name: BallSeries([x]) for name, x in symbols.items()}
    return BallSeries.of(expression, series, 0).terms[0]


class ExactSeries(Series[ClosedForm]):
    """Right wherever the coefficients exist, which is for the caller to check."""

    _number = staticmethod(ClosedForm.of)

    @staticmethod
    def _power(x: ClosedForm, exponent: Fraction) -> ClosedForm:
        return x**exponent

    @staticmethod
    def _call(function: str, x: ClosedForm) -> ClosedForm:
        return x.apply(function)

    @staticmethod
    def _constant(formula: Expression) -> ClosedForm:
        return ExactSeries._folded(formula, ClosedForm.pi())

    def __mul__(self, other: Self) -> Self:
        return type(self)(
            ClosedForm.combination((1, self.terms[k] * other.terms[n - k]) for k in range(n + 1))
            for n in range(len(self.terms))
        )

    def activated(self, sigma: Activation) -> Self:
        if sigma.left_piece is None:
            return self.inside(sigma.written_out())
        if self.terms[0] == ZERO and sigma.is_smooth(len(self.terms) - 1).is_proved:
            return self
        with working_precision(_KINK_BITS):
            start = self.terms[0].enclose()
        if start.contains(0):
            raise NoClosedForm
        return self if start > 0 else self.inside(sigma.left_piece)


def exact_derivative(formula: Expression, x: ClosedForm | Fraction, order: int) -> Fraction | None:
    """A derivative that is known to exist, if it is shown to be rational."""
    try:
        term = ExactSeries.line(x, 1, order).inside(formula).terms[order] * math.factorial(order)
    except NoClosedForm:
        return None
    return Fraction(0) if term.vanishes() else term.rational


def jet_of(formula: Expression, x: arb, order: int) -> list[arb]:
    """A formula in t and its derivatives, on a ball."""
    terms = BallSeries.line(x, 1, order).inside(formula).terms
    return [term * math.factorial(n) for n, term in enumerate(terms)]
