"""SymPy formulas as weights, such as 2*alpha or -exp(2): reading, enclosing and writing them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from flint import arb

from symmorse.budget import bounded
from symmorse.errors import InputError, quoted
from symmorse.exact.expressions import Expression
from symmorse.exact.numbers import ball, rational
from symmorse.lazy import sympy
from symmorse.runtime import working_precision

_IN_ARB = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "atanh", "erf")
_CALLS_TO_READ = 500_000
_BITS_TO_READ = 256
_BITS_FOR_SIGNS = (64, 256, 2048)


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


def real_formula(expression: Expression) -> Any:
    """In SymPy, if every constant part is a finite real number."""
    formula = bounded(expression.to_sympy, calls=_CALLS_TO_READ)
    if formula is None:
        raise InputError(f"{quoted(str(expression))} is too large to work with")
    with working_precision(_BITS_TO_READ):
        constants = (part for part in sympy.preorder_traversal(formula) if not part.free_symbols)
        if not all(enclose(constant).is_finite() for constant in constants):
            raise InputError(f"{quoted(str(expression))} is not a finite real number")
    return formula


def formula_text(formula: Any) -> str:
    """Text that a Matrix reads back as this formula."""
    return str(formula.xreplace({sympy.E: sympy.Symbol("exp(1)")}))


def sign_of(constant: Any) -> int | None:
    """The sign of a constant formula; None if it is undefined, or too near 0 to tell."""
    if constant.is_Rational:
        return int(sympy.sign(constant))
    for bits in _BITS_FOR_SIGNS:
        with working_precision(bits):
            value = enclose(constant)
        if value > 0 or value < 0:
            return 1 if value > 0 else -1
    return 0 if value.is_finite() and bounded(lambda: sympy.expand(constant)) == 0 else None


def holds_at(condition: Any, values: Mapping[Any, Any]) -> bool | None:
    """Whether a condition holds at exact SymPy numbers; None if enclosures cannot tell."""
    if isinstance(condition, bool | sympy.logic.boolalg.BooleanAtom):
        return bool(condition)
    if condition.is_Relational:
        sides = bounded(lambda: [side.xreplace(values) for side in condition.args])
        with working_precision(_BITS_TO_READ):
            if sides is None or not all(enclose(side).is_finite() for side in sides):
                return None
        sign = sign_of(sides[0] - sides[1])
        return None if sign is None else bool(condition.func(sign, 0))
    parts = [holds_at(part, values) for part in condition.args]
    unknown = (sympy.Dummy() if part is None else part for part in parts)
    whole = condition.func(*unknown)
    return bool(whole) if whole in (sympy.true, sympy.false) else None
