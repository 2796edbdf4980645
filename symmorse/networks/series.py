"""Formulas evaluated in Arb, on balls and on truncated power series."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache

from flint import arb, arb_poly, fmpq_poly

from symmorse.exact import ball, to_fmpq
from symmorse.exact.expressions import ARITHMETIC, MAX_DEGREE, Expression
from symmorse.networks.activations import LOGISTIC

MAX_POLYNOMIAL_BITS = 10**7


class _Series:
    """A truncated series. FLINT's own type takes its length from a process-wide setting."""

    def __init__(self, terms: Sequence[arb], length: int) -> None:
        self.terms = [*terms[:length], *[arb(0)] * (length - len(terms))]

    def __add__(self, other: _Series) -> _Series:
        return self._like([a + b for a, b in zip(self.terms, other.terms, strict=True)])

    def __sub__(self, other: _Series) -> _Series:
        return self._like([a - b for a, b in zip(self.terms, other.terms, strict=True)])

    def __mul__(self, other: _Series) -> _Series:
        product = self._like((arb_poly(self.terms) * arb_poly(other.terms)).coeffs())
        return product._known_as_far_as(self.terms, other.terms)

    def __truediv__(self, other: _Series) -> _Series:
        return self * other.inside(_power(other.terms[0], Fraction(-1), len(self.terms)))

    def _like(self, terms: Sequence[arb]) -> _Series:
        return _Series(terms, len(self.terms))

    def _known_as_far_as(self, *sources: Sequence[arb]) -> _Series:
        """FLINT drops terms that are 0 × undefined, but they must stay undefined."""
        length = len(self.terms)
        unknown = (n for terms in sources for n, term in enumerate(terms) if not term.is_finite())
        return self._like(self.terms[: min(unknown, default=length)] + [arb.nan()] * length)

    def inside(self, outer: Sequence[arb]) -> _Series:
        """f(self), given the Taylor coefficients of f at the constant term."""
        step = arb_poly([arb(0), *self.terms[1:]])
        total = arb_poly([])
        for coefficient in reversed(outer[1:]):
            total = arb_poly(((total + coefficient) * step).coeffs()[: len(self.terms)])
        return self._like([outer[0], *total.coeffs()[1:]])._known_as_far_as(outer, self.terms)


def taylor_coefficients(
    expression: Expression, symbols: Mapping[str, Sequence[arb]], order: int
) -> list[arb]:
    """The series of a formula whose symbols are series; not finite where it may be undefined."""
    length = order + 1

    def apply(node: Expression, arguments: list[_Series]) -> _Series:
        if node.head == "pi":
            return _Series([arb.pi()], length)
        x = arguments[0].terms[0]
        if not x.is_finite():
            return _Series([arb.nan()] * length, length)
        if node.head == "**":
            return arguments[0].inside(_power(x, node.value, length))
        return arguments[0].inside(_function(node.head, x, length))

    series = {name: _Series(terms, length) for name, terms in symbols.items()}
    return expression.evaluate(series, lambda x: _Series([ball(x)], length), apply).terms


def enclose_expression(expression: Expression, symbols: Mapping[str, arb]) -> arb:
    return taylor_coefficients(expression, {name: [x] for name, x in symbols.items()}, 0)[0]


def as_polynomial(expression: Expression, t: fmpq_poly) -> fmpq_poly | None:
    """The formula at a polynomial, if it is itself a rational polynomial of moderate size."""
    parts = [as_polynomial(argument, t) for argument in expression.arguments]
    match expression.head, parts:
        case "symbol", _:
            return t
        case "number", _:
            return fmpq_poly([to_fmpq(expression.value)])
        case "**", [fmpq_poly() as base] if expression.value in range(MAX_DEGREE + 1):
            power, bits = (
                int(expression.value),
                base.numer().height_bits() + base.denom().bit_length(),
            )
            return base**power if power**2 * len(base) * bits <= MAX_POLYNOMIAL_BITS else None
        case head, [fmpq_poly() as left, fmpq_poly() as right]:
            return ARITHMETIC[head](left, right) if head != "/" or right.degree() == 0 else None
    return None


def _power(x: arb, exponent: Fraction, length: int) -> list[arb]:
    if exponent.denominator > 1 and not x > 0:  # it is undefined to the left of 0
        return [arb(0) if x == 0 and exponent > 0 else arb.nan(), *[arb.nan()] * (length - 1)]
    terms, binomial = [], Fraction(1)
    for n in range(length):
        terms.append(ball(binomial) * _real_power(x, exponent - n) if binomial else arb(0))
        binomial *= (exponent - n) / (n + 1)
    return terms


def _real_power(x: arb, exponent: Fraction) -> arb:
    if exponent.denominator > 1:
        return x ** ball(exponent)
    if exponent < 0 and not (x > 0 or x < 0):
        return arb.nan()
    # Powers are monotone on each side of zero, which is tighter than multiplying a wide ball.
    ends = (x.lower() ** int(exponent)).union(x.upper() ** int(exponent))
    return ends if x > 0 or x < 0 or exponent == 0 else ends.union(arb(0))


def _function(name: str, x: arb, length: int) -> list[arb]:
    if name == "sqrt":
        return _power(x, Fraction(1, 2), length)
    if name in ("log", "atan", "erf"):
        slope = taylor_coefficients(slope_of(name), {"t": [x, arb(1)]}, max(length - 2, 0))
        return [getattr(x, name)(), *(term / n for n, term in enumerate(slope, 1))][:length]
    if name in LOGISTIC:
        cycle = LOGISTIC[name].jet(x, length - 1)
    elif name in ("sin", "cos"):
        sine, cosine = x.sin(), x.cos()
        cycle = [sine, cosine, -sine, -cosine] if name == "sin" else [cosine, -sine, -cosine, sine]
    elif name in ("sinh", "cosh"):
        cycle = [x.sinh(), x.cosh()] if name == "sinh" else [x.cosh(), x.sinh()]
    else:
        cycle = [x.lower().exp().union(x.upper().exp())]
    return [cycle[n % len(cycle)] / math.factorial(n) for n in range(length)]


_SLOPES = {
    "exp": "exp(t)",
    "log": "1/t",
    "sqrt": "t**(-1/2)/2",
    "sin": "cos(t)",
    "cos": "-sin(t)",
    "sinh": "cosh(t)",
    "cosh": "sinh(t)",
    "tanh": "1 - tanh(t)**2",
    "atan": "1/(1 + t**2)",
    "erf": "2*exp(-t**2)/sqrt(pi)",
    "sigmoid": "(1 - tanh(t/2)**2)/4",
    "softplus": "sigmoid(t)",
}


@cache
def slope_of(function: str) -> Expression:
    """The derivative of a function that a formula may name."""
    return Expression.parse(_SLOPES[function])
