"""Bounds on a formula over an interval, which may be unbounded."""

from __future__ import annotations

import math
from fractions import Fraction

from flint import arb, fmpq_poly

from symmorse.exact import fraction, to_fmpq
from symmorse.exact.expressions import ARITHMETIC, Expression
from symmorse.exact.intervals import LINE, POSITIVE, Interval, MaybeUndefined, is_infinite
from symmorse.networks.activations import LOGISTIC, Activation
from symmorse.networks.series import as_polynomial
from symmorse.runtime import working_precision


def rising_image(sigma: Activation, x: Interval) -> Interval:
    """The image under a strictly increasing activation."""
    return x.rising(lambda t: sigma.jet(t, 0)[0], sigma.range or LINE)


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
        return rising_image(LOGISTIC[name], x)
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
