"""Deciding claims about numbers, matrices and SymPy formulas. No float decides anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from random import Random
from typing import Any

from flint import arb

from symmorse.budget import bounded
from symmorse.enclosure import PRECISIONS
from symmorse.exact import Matrix, ball, rational
from symmorse.lazy import sympy
from symmorse.runtime import working_precision
from symmorse.verdict import (
    Claim,
    Evidence,
    Verdict,
    all_of,
    any_of,
    as_verdict,
    proved,
    refuted,
    undecided,
)

__all__ = ["all", "any", "enclose", "equal", "implies", "less", "nonzero", "positive"]

all = all_of
any = any_of

_IN_ARB = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "atanh", "erf")


def implies(premise: Claim, consequence: Claim) -> Verdict:
    """Proved if the premise is refuted or the consequence proved."""
    return ~as_verdict(premise) | consequence


def enclose(formula: Any, values: Mapping[Any, arb] | None = None) -> arb:
    """A real SymPy formula in Arb at the working precision; NaN for anything else."""
    known: dict[Any, arb] = dict(values or {})

    def value(node: Any) -> arb:
        if node not in known:
            known[node] = evaluate(node)
        return known[node]

    def evaluate(node: Any) -> arb:
        if node.is_Rational:
            return ball(rational(node))
        if node in (sympy.pi, sympy.E):
            return arb.pi() if node == sympy.pi else arb.const_e()
        if node.is_Add or node.is_Mul:
            terms = map(value, node.args)
            return sum(terms, arb(0)) if node.is_Add else math.prod(terms, start=arb(1))
        if node.is_Pow:
            base = value(node.base)
            if node.exp.is_Integer:
                return base ** int(node.exp)
            return base ** value(node.exp) if base > 0 else arb.nan()
        name = type(node).__name__
        if name in _IN_ARB and type(node) is getattr(sympy, name):
            return getattr(value(node.args[0]), name)()  # type: ignore[no-any-return]
        return abs(value(node.args[0])) if isinstance(node, sympy.Abs) else arb.nan()

    return value(sympy.sympify(formula, strict=True))


def positive(number: Any) -> Verdict:
    """Whether a number is positive: a constant formula, a ball, or a function that makes a ball.

    A function is called again at higher working precisions while the sign is in doubt.
    """
    sign = _sign(number)
    if sign is None:
        return undecided("the sign is not decided")
    exact = isinstance(number, int | Fraction) or sign == 0
    return (proved if sign > 0 else refuted)("", Evidence.EXACT if exact else Evidence.ENCLOSURE)


def less(left: Any, right: Any) -> Verdict:
    """Whether left < right, for exact numbers, constant formulas or balls."""
    return positive(right - left)


def nonzero(number: Any) -> Verdict:
    """Whether a number, as `positive` takes it, or some entry of a list or matrix is not zero."""
    if isinstance(number, Matrix | list | tuple) or getattr(number, "is_Matrix", False):
        return any_of(map(nonzero, number.entries if isinstance(number, Matrix) else number))
    sign = _sign(number)
    if sign is None:
        return undecided("a value is not separated from zero")
    return proved("", Evidence.ENCLOSURE) if sign else refuted("it is exactly zero")


def _sign(number: Any) -> int | None:
    if isinstance(number, int | Fraction):
        return (number > 0) - (number < 0)
    if isinstance(number, arb):
        return 1 if number > 0 else -1 if number < 0 else 0 if number.is_zero() else None
    is_formula = hasattr(number, "free_symbols")
    if not (is_formula or callable(number)):
        raise TypeError(f"expected an exact number, a formula or a ball, got {number!r}")
    for precision in PRECISIONS:
        with working_precision(precision):
            sign = _sign(enclose(number) if is_formula else number())
        if sign is not None:
            return sign
    return 0 if is_formula and _vanishes(number) else None


def equal(left: Any, right: Any) -> Verdict:
    """Whether two formulas, or matrices of them, agree wherever both are defined.

    Rewriting the difference to zero proves it, and one enclosed value refutes it.
    """
    a, b = _entries(left), _entries(right)
    if (shape := _shape(left)) != (other := _shape(right)):
        return refuted(f"the shapes are {shape} and {other}")
    return all_of(_is_zero(p - q) for p, q in zip(a, b, strict=True))


def _shape(value: Any) -> Any:
    """A matrix has the shape of the list of its rows. A row, a column and a list are alike."""
    if isinstance(value, Matrix) or getattr(value, "is_Matrix", False):
        rows, columns = value.shape
        return rows * columns if 1 in (rows, columns) else (columns,) * rows
    if not isinstance(value, list | tuple):
        return 1
    parts = tuple(map(_shape, value))
    return len(parts) if set(parts) <= {1} else parts[0] if len(parts) == 1 else parts


def _entries(value: Any) -> list[Any]:
    value = value.to_sympy() if isinstance(value, Matrix) else value
    if isinstance(value, list | tuple) or getattr(value, "is_Matrix", False):
        return [entry for item in value for entry in _entries(item)]
    formula = sympy.sympify(value, strict=True)
    if formula.has(sympy.Float):
        raise TypeError(f"{formula} holds a float; use a Fraction or a sympy.Rational")
    return [formula]


def _is_zero(difference: Any) -> Verdict:
    if difference == 0:
        return proved()
    for point in _trial_points(difference):
        with working_precision(128):
            value = enclose(difference, {symbol: ball(x) for symbol, x in point.items()})
        if value > 0 or value < 0:
            where = ", ".join(f"{symbol} = {x}" for symbol, x in point.items())
            return refuted(f"they differ at {where}" if where else "", Evidence.ENCLOSURE, point)
    return proved() if _vanishes(difference) else undecided("no rewriting made the two sides equal")


def _trial_points(formula: Any) -> Iterator[dict[Any, Fraction]]:
    """Points that respect the assumptions of the symbols."""
    symbols, random = sorted(formula.free_symbols, key=str), Random(0)
    for _ in range(3):
        point = {}
        for symbol in symbols:
            sign = -1 if symbol.is_nonpositive else 1 if symbol.is_nonnegative else 0
            size = Fraction(random.randint(1, 30), 1 if symbol.is_integer else 17)
            point[symbol] = size * (sign or random.choice([-1, 1]))
        allowed = (sympy.check_assumptions(sympy.Rational(x), s) for s, x in point.items())
        if math.prod(answer is True for answer in allowed):
            yield point


def _vanishes(formula: Any) -> bool:
    def as_rational_function(f: Any) -> Any:
        return sympy.expand(sympy.numer(sympy.together(f.rewrite(sympy.exp))))

    rewritings: list[Callable[[Any], Any]] = [sympy.expand, as_rational_function, sympy.simplify]
    return 0 in (bounded(lambda r=rewrite: r(formula)) for rewrite in rewritings)  # type: ignore[misc]
