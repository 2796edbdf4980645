"""The Taylor coefficients of a formula about arrays of balls, by automatic differentiation.

A series is a Ball with a row per power and a column per argument. Rows that are left out are
exactly zero. Wherever the constant term is finite, the formula is analytic on the ball.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from flint import arb

from symmorse.enclosure.activations.logistic import Sigmoid, Softplus
from symmorse.enclosure.elementary import exp_range
from symmorse.enclosure.rounding import Ball, Ends, Mask, above, below
from symmorse.exact import Floats
from symmorse.exact.expressions import Expression, slope_of
from symmorse.runtime import working_precision

_ARB_BITS = 60


def taylor_series(formula: Expression, x: Ball, length: int) -> Ball:
    """Shape (length, arguments); unknown where the formula may be undefined or overflows."""

    def series(node: Expression) -> Ball:
        parts = [series(argument) for argument in node.arguments]
        match node.head:
            case "symbol":
                return Ball.concatenate([x[None], Ball.exact(np.ones((1, *x.shape)))])[:length]
            case "number":
                return Ball.of(node.value).map(lambda t: np.full((1, *x.shape), t))
            case "pi":  # the radius covers the double's distance from π
                return Ball.of(Fraction(math.pi)).map(lambda t: np.full((1, *x.shape), t))
            case "+" | "-":
                return _sum(parts[0], parts[1] if node.head == "+" else -parts[1])
            case "*":
                return _product(parts[0], parts[1], length)
        u = parts[-1]
        outer = _outer(node, u[0], length if u.shape[0] > 1 else 1)
        composed = _composed(_only(u[0].is_finite, outer), u, length)
        return _product(parts[0], composed, length) if node.head == "/" else composed

    found = _padded(series(formula), length)
    return _only(found[0].is_finite & x.is_finite, found)


def _only(known: Mask, series: Ball) -> Ball:
    return series.map(lambda part: np.where(known, part, np.nan))


def _padded(series: Ball, length: int) -> Ball:
    rows, count = series.shape
    return Ball.concatenate([series, Ball.exact(np.zeros((length - rows, count)))])


def _sum(left: Ball, right: Ball) -> Ball:
    length = max(left.shape[0], right.shape[0])
    return _padded(left, length) + _padded(right, length)


def _product(left: Ball, right: Ball, length: int) -> Ball:
    short, long = sorted((left, right), key=lambda series: series.shape[0])
    if short.shape[0] == 1:
        return short * long
    powers = np.arange(min(length, short.shape[0] + long.shape[0] - 1))
    partners = powers - np.arange(short.shape[0])[:, None]  # the negative ones find zeros
    return (short[:, None] * _padded(long, 2 * length)[partners]).sum(0)


def _composed(outer: Ball, u: Ball, length: int) -> Ball:
    """f(u), given the coefficients of f about u's constant term, by Horner's rule."""
    total = outer[-1:]
    for n in reversed(range(outer.shape[0] - 1)):
        rest = length - 1 - n
        total = Ball.concatenate([outer[n : n + 1], _product(total, u[1 : rest + 1], rest)])
    return total


def _outer(node: Expression, x: Ball, length: int) -> Ball:
    """The coefficients about x of the function that this node applies."""
    match node.head:
        case "**" | "sqrt" | "/":
            exponents = {"**": node.value, "sqrt": Fraction(1, 2), "/": Fraction(-1)}
            return _power(x, exponents[node.head], length)
        case "sigmoid":
            return _sigmoid(x, length)
        case "tanh":
            doubled = _sigmoid(x * 2.0, length) * 2.0 ** np.arange(1, length + 1)[:, None]
            return Ball.concatenate([doubled[:1] - 1.0, doubled[1:]])
        case "exp":
            return _cyclic([exp_range(*x.ends).ball], length)
        case "sinh" | "cosh":
            rising, falling = (exp_range(*t.ends).ball * 0.5 for t in (x, -x))
            cycle = [rising - falling, rising + falling]
            return _cyclic(cycle if node.head == "sinh" else cycle[::-1], length)
        case "sin" | "cos":
            sine, cosine = _in_arb(arb.sin, x), _in_arb(arb.cos, x)
            half = [sine, cosine] if node.head == "sin" else [cosine, -sine]
            return _cyclic([*half, -half[0], -half[1]], length)
        case "softplus":
            value = Softplus().ranges(x.ends, 0)[0].ball
        case _:
            value = _increasing(getattr(arb, node.head), x)
    if length == 1:
        return value[None]
    slope = taylor_series(slope_of(node.head), x, length - 1)
    return Ball.concatenate([value[None], slope * _reciprocals(list(range(1, length)))])


def _reciprocals(numbers: list[int]) -> Ball:
    return Ball.exact(np.array(numbers, dtype=float)[:, None]).reciprocal()


def _cyclic(derivatives: list[Ball], length: int) -> Ball:
    rows = Ball.concatenate([derivatives[n % len(derivatives)][None] for n in range(length)])
    return rows * _reciprocals([math.factorial(n) for n in range(length)])


def _sigmoid(x: Ball, length: int) -> Ball:
    """From s′ = q and q′ = q(1 − 2s), which keep the relative accuracy of q."""
    s, q = (bound.ball[None] for bound in Sigmoid().ranges(x.ends, 1))
    factor, inverses = 1.0 - s * 2.0, _reciprocals(list(range(1, length + 1)))
    for n in range(length - 2):
        next_q = (q * factor[::-1]).sum(0) * inverses[n]
        factor = Ball.concatenate([factor, (q[n] * (inverses[n] * -2.0))[None]])
        q = Ball.concatenate([q, next_q[None]])
    return Ball.concatenate([s, q[: length - 1] * inverses[: length - 1]])


def _power(x: Ball, p: Fraction, length: int) -> Ball:
    """Each power is monotone on either side of zero, so it is taken at the ends."""
    is_polynomial = p.denominator == 1 and p >= 0
    length = min(length, int(p) + 1) if is_polynomial else length
    lowest, (lower, upper) = p - length + 1, x.ends
    ends = Ball.exact(np.stack([lower, upper]))
    powers = [_integer_power(_root(ends, p.denominator), lowest.numerator)]
    for _ in range(length - 1):
        powers.append(powers[-1] * ends)
    low, high = Ball.concatenate([power[None] for power in reversed(powers)]).ends
    low, high, meets_zero = low.min(1), high.max(1), (lower <= 0) & (upper >= 0)
    if is_polynomial:
        low = np.where(meets_zero & (np.arange(length)[:, None] < int(p)), np.minimum(low, 0), low)
    else:
        low[:, meets_zero] = np.nan
    binomials = [Fraction(1)]
    for n in range(length - 1):
        binomials.append(binomials[-1] * (p - n) / (n + 1))
    return Ends(low, high).ball * Ball.concatenate([Ball.of(c)[None, None] for c in binomials])


def _root(points: Ball, degree: int) -> Ball:
    if degree == 1:
        return points
    positive: Floats = np.where(points.mid > 0, points.mid, np.nan)
    if degree == 2:  # IEEE 754 rounds it correctly
        return Ball.between(below(np.sqrt(positive)), above(np.sqrt(positive)))
    return _in_arb(lambda t: t.root(degree), Ball.exact(positive))


def _integer_power(x: Ball, n: int) -> Ball:
    if n < 0:
        return _integer_power(x.reciprocal(), -n)
    if n < 2:
        return x if n else Ball.exact(np.ones(x.shape))
    half = _integer_power(x * x, n // 2)
    return half * x if n % 2 else half


def _increasing(function: Callable[[arb], arb], x: Ball) -> Ball:
    lower, upper = _in_arb(function, Ball.exact(np.stack(x.ends))).ends
    return Ball.between(lower[0], upper[1])


def _in_arb(function: Callable[[arb], arb], x: Ball) -> Ball:
    with working_precision(_ARB_BITS):
        arguments = map(arb, x.mid.ravel().tolist(), x.rad.ravel().tolist(), strict=True)
        return Ball.of_arbs(list(map(function, arguments))).map(lambda t: t.reshape(x.shape))
