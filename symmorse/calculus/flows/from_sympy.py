"""SymPy's formulas as our own, which intervals and series can evaluate."""

from __future__ import annotations

from collections.abc import Collection
from fractions import Fraction
from itertools import count
from typing import Any

from symmorse.calculus.flows.linear import vanishes
from symmorse.calculus.flows.orders import REALS, Ranges, interval_of
from symmorse.exact.expressions import FUNCTIONS, MAX_CONSTANT_BITS, MAX_DEGREE, Expression
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy

_MOST_NODES = 8000


def as_expression(formula: sympy.Expr, variables: Collection[str]) -> Expression | None:
    """None if it is too large, or holds what a network's formula could not, such as i."""
    nodes = count()

    def convert(node: Any, power: int) -> Expression:
        """`power` is the product of the exponents above the node."""
        if next(nodes) > _MOST_NODES or power > MAX_DEGREE:
            raise ValueError
        if node.is_Rational and power * (node.p * node.q).bit_length() <= MAX_CONSTANT_BITS:
            return Expression("number", value=Fraction(node.p, node.q))
        if node.is_Symbol and node.name in variables:
            return Expression("symbol", value=node.name)
        if node in (sympy.pi, sympy.E):
            return Expression.parse(node)
        if node.is_Add or node.is_Mul:
            return _balanced("+" if node.is_Add else "*", [convert(a, power) for a in node.args])
        if node.is_Pow and node.exp.is_Rational and node.exp.q <= MAX_DEGREE:
            base = convert(node.base, power * abs(node.exp.p))
            return Expression("**", (base,), Fraction(node.exp.p, node.exp.q))
        if node.is_Pow:
            logarithm = Expression("log", (convert(node.base, power),))
            return Expression("exp", (Expression("*", (convert(node.exp, power), logarithm)),))
        if type(node).__name__ in FUNCTIONS:
            return Expression(type(node).__name__, (convert(node.args[0], power),))
        raise ValueError

    try:
        return convert(formula, 1)
    except ValueError:
        return None


def _balanced(head: str, parts: list[Expression]) -> Expression:
    """A long sum or product as a shallow tree."""
    if half := len(parts) // 2:
        return Expression(head, (_balanced(head, parts[:half]), _balanced(head, parts[half:])))
    return parts[0]


def has_doubtful_pole(formula: Any) -> bool:
    """Whether it divides by what may be zero throughout, as SymPy does by sin² 1 + cos² 1 − 1."""
    bases = {power.base for power in formula.atoms(sympy.Pow) if not power.exp.is_nonnegative}
    factors = (factor for base in bases for factor in sympy.Mul.make_args(base))
    return any(vanishes(f) if f.free_symbols else not values_of(f, {}).sign for f in factors)


def values_of(formula: sympy.Expr, ranges: Ranges) -> Interval:
    """Bounds on a formula in the names of the ranges; all reals if none are found."""
    expression = as_expression(formula, ranges)
    return (expression and interval_of(expression, ranges)) or REALS
