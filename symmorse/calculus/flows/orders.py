"""How large a formula in several names can be: its range, and its order of growth."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from symmorse.exact.intervals import Interval, MaybeUndefined, is_infinite
from symmorse.networks import Expression
from symmorse.networks.formula_bounds import formula_bounds

Ranges = Mapping[str, Interval]
Degree = Fraction | float
"""An exact exponent, or infinity where no polynomial bound is known."""

REALS, ZERO = Interval(), Interval.point(0)
_SHRINKING = Interval(Fraction(0), Fraction(1), has_high=True)
_GROWING = Interval(Fraction(1), has_low=True)
_T = (Expression("symbol", value="t"),)
_ANY_SMALL_POWER = Fraction(1, 10**6)
_FAR = 2**40


def interval_of(formula: Expression, ranges: Ranges) -> Interval | None:
    """The values of a formula; None unless it is proved analytic. Other names range over R."""
    values = {name: ranges.get(name, REALS) for name in formula.symbols}
    try:
        return formula.evaluate(values, Interval.point, _on_interval)
    except MaybeUndefined:
        return None


def _on_interval(node: Expression, values: list[Interval]) -> Interval:
    if not values:
        return formula_bounds(node, REALS)
    return formula_bounds(Expression(node.head, _T, node.value), values[0], analytic=True)


@dataclass(frozen=True)
class Order:
    """uᵈ times a number in `factor`, for each u ≥ 1. Unlike intervals, it keeps h² − h positive."""

    factor: Interval
    degree: Fraction = Fraction(0)

    def over(self, degree: Fraction | int) -> Interval:
        """The values of this quantity divided by u**degree."""
        if degree == self.degree:
            return self.factor
        return self.factor * (_SHRINKING if degree > self.degree else _GROWING)

    def __neg__(self) -> Order:
        return Order(-self.factor, self.degree)

    def __add__(self, other: Order) -> Order:
        degree = max((term.degree for term in (self, other) if term.factor != ZERO), default=0)
        return Order(self.over(degree) + other.over(degree), Fraction(degree))

    def __sub__(self, other: Order) -> Order:
        return self + -other

    def __mul__(self, other: Order) -> Order:
        return Order(self.factor * other.factor, self.degree + other.degree)

    def __truediv__(self, other: Order) -> Order:
        return Order(self.factor / other.factor, self.degree - other.degree)


def _on_order(node: Expression, values: list[Order]) -> Order:
    if not values:
        return Order(_on_interval(node, []))
    factor, degree = values[0].factor, values[0].degree
    if node.head in ("**", "sqrt"):
        exponent = node.value if node.head == "**" else Fraction(1, 2)
        return Order(_on_interval(node, [factor]), degree * exponent)
    size = factor if node.head == "exp" else abs(factor)
    if node.head in ("exp", "sinh", "cosh") and degree > 0 and size.low >= 3:
        # For each of the three, f(a)/a² increases on a ≥ 3, so f(uᵈa) ≥ u²ᵈf(a).
        return Order(_on_interval(node, [factor]) * _GROWING, 2 * degree)
    return Order(_on_interval(node, [values[0].over(0)]))


def order_of(formula: Expression, symbols: Mapping[str, Order]) -> Order | None:
    """None unless the formula is proved analytic for every u ≥ 1."""
    try:
        return formula.evaluate(symbols, lambda number: Order(Interval.point(number)), _on_order)
    except MaybeUndefined:
        return None


def growth(formula: Expression, degrees: Mapping[str, Degree], ranges: Ranges) -> Degree:
    """A degree d with |formula| ≤ C·Nᵈ, if each name is at most C·N**degrees[name], with N ≥ 1.

    The formula must be analytic on the ranges. A name of degree 0, or of none, stays in a compact
    part of its range, and the others in a closed part.
    """
    moving = [name for name in formula.symbols if degrees.get(name)]
    if not moving:
        return 0
    inner = [growth(argument, degrees, ranges) for argument in formula.arguments]
    match formula.head:
        case "symbol":
            return 0 if ranges.get(formula.value, REALS).is_bounded else degrees[formula.value]
        case "+" | "-" | "softplus":
            return max(inner)
        case "*":
            return sum(inner)
        case "**" if formula.value > 0:
            return inner[0] * Fraction(formula.value)
        case "sqrt":
            return inner[0] * Fraction(1, 2)
        case "exp" | "sinh" | "cosh" if not inner[0]:
            return 0
    if (interval_of(formula, ranges) or REALS).is_bounded:
        return 0
    last = formula.arguments[-1]
    clear_of_zero = (
        last.symbols.isdisjoint(moving) or abs(interval_of(last, ranges) or REALS).low > 0
    )
    if formula.head == "log" and clear_of_zero:
        return inner[0] * _ANY_SMALL_POWER
    bound = inner[0] if formula.head == "/" and clear_of_zero else math.inf
    if len(moving) == 1 and (far := _degree_at_infinity(formula, moving[0], ranges)) < math.inf:
        return min(bound, far * degrees[moving[0]]) if far > 0 else 0
    return bound


def _degree_at_infinity(formula: Expression, name: str, ranges: Ranges) -> Degree:
    """Sees that h³/(1 + h²) grows linearly."""
    others = {symbol: Order(ranges.get(symbol, REALS)) for symbol in formula.symbols}
    ends = ((others[name].factor.low, -_FAR), (others[name].factor.high, _FAR))
    tails = (Order(Interval.point(start), Fraction(1)) for end, start in ends if is_infinite(end))
    orders = [order_of(formula, {**others, name: tail}) for tail in tails]
    return max((o.degree if o and o.factor.is_bounded else math.inf for o in orders), default=0)
