"""Bounds on a formula over an interval, which may be unbounded."""

from __future__ import annotations

import math
from fractions import Fraction

from flint import arb, fmpq_poly

from symmorse.exact import fraction, to_fmpq
from symmorse.exact.expressions import ARITHMETIC, MAX_DEGREE, Expression
from symmorse.exact.intervals import POSITIVE, Interval, MaybeUndefined, is_infinite
from symmorse.networks.activations import LOGISTIC
from symmorse.runtime import working_precision

MAX_POLYNOMIAL_BITS = 10**7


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


def formula_bounds(formula: Expression, t: Interval, analytic: bool = False) -> Interval:
    """Bounds on a formula in t. Raises MaybeUndefined unless it is continuous, or analytic."""

    def bounds(node: Expression) -> Interval:
        parts = [bounds(argument) for argument in node.arguments]
        match node.head:
            case "symbol":
                return t
            case "number":
                return Interval.point(node.value)
            case "pi":
                return Interval.around(arb.pi())
            case "+" | "-" | "*" | "/":
                plain: Interval = ARITHMETIC[node.head](*parts)
                return plain & _polynomial_bounds(node, t)
            case "**" | "sqrt":
                exponent = Fraction(1, 2) if node.head == "sqrt" else node.value
                if analytic and exponent.denominator > 1 and parts[0].sign <= 0:
                    raise MaybeUndefined
                return parts[0].__pow__(exponent)
        return _function(node.head, parts[0])

    with working_precision(64):
        return bounds(formula)


def _polynomial_bounds(formula: Expression, t: Interval) -> Interval:
    """Expanded at its end, a polynomial has one sign on a far half-line, unlike its terms."""
    if is_infinite(t.low) == is_infinite(t.high):
        return Interval()
    end, direction = (t.high, -1) if is_infinite(t.low) else (t.low, 1)
    expanded = as_polynomial(formula, fmpq_poly([to_fmpq(end), direction]))
    if expanded is None:
        return Interval()
    distance = Interval(Fraction(0), math.inf, True)
    terms = (distance.scaled(fraction(c)) for c in expanded.coeffs()[1:])
    return sum(terms, Interval.point(fraction(expanded[0])))


def _function(name: str, x: Interval) -> Interval:
    if name in LOGISTIC:
        return LOGISTIC[name].bounds(0, x)
    function, one = getattr(arb, name), Fraction(1)
    match name:
        case "sin" | "cos":
            return Interval.around(function(x.ball)) & Interval(-one, one, True, True)
        case "cosh":
            return abs(x).rising(function, Interval(one, math.inf, True))
        case "log" if x.sign <= 0:
            raise MaybeUndefined
        case "atan":
            right_angle = Interval.around(arb.pi() / 2).high
            return x.rising(function, Interval(-right_angle, right_angle))
    return x.rising(function, {"exp": POSITIVE, "erf": Interval(-one, one)}.get(name, Interval()))
