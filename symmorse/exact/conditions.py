"""Conditions on real symbols, such as "a**2 < 1": reading, deciding and wording them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

from symmorse.budget import Budget
from symmorse.errors import InputError, at, quoted
from symmorse.exact.expressions import Expression
from symmorse.exact.formulas import formula_text, real_formula
from symmorse.exact.reals import implies, satisfiable
from symmorse.lazy import sympy
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

ConditionLike = Any
"""Text such as "0 < a <= 1 or b != 0", or a SymPy relation."""

QUICK_STEPS = 20_000
"""Enough for z3 to see the obvious."""

LONG_NUMBER = 10**9

_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_RELATION = re.compile(r"(==|!=|<=|>=|[<>=≠≤≥])")
_SPELLED = {shown: sign for sign, shown in _SIGNS.items()}
_LONGEST_TEXT = 300


def parse_condition(source: ConditionLike) -> Any:
    """In SymPy, with real symbols. `and` binds more tightly than `or`."""
    if isinstance(source, str):
        choices = (re.split(r"\band\b", choice) for choice in re.split(r"\bor\b", source))
        return sympy.Or(*(sympy.And(*map(_chain, chains)) for chains in choices))
    if not isinstance(source, sympy.logic.boolalg.Boolean) or source.is_Symbol:
        raise InputError(f"expected a condition such as 'a**2 < 1', got {quoted(source)}")
    declared = [
        relation(real, 0)
        for symbol in source.free_symbols
        for real in [sympy.Symbol(symbol.name, real=True)]
        for fact, relation in (
            ("nonnegative", sympy.Ge),
            ("nonpositive", sympy.Le),
            ("nonzero", sympy.Ne),
        )
        if getattr(symbol, f"is_{fact}")
    ]
    plain = {symbol: sympy.Symbol(symbol.name, real=True) for symbol in source.free_symbols}
    floats = {x: sympy.Rational(str(x)) for x in source.atoms(sympy.Float)}
    return sympy.And(source.xreplace(plain | floats), *declared)


def _chain(text: str) -> Any:
    parts = _RELATION.split(text)
    if len(parts) < 3:
        raise InputError(f"{quoted(text.strip())} compares nothing; use <, <=, >, >=, == or !=")
    sides = pairwise(real_formula(Expression.among_weights(part)) for part in parts[::2])
    links = zip(sides, parts[1::2], strict=True)
    # Unevaluated, so that a false condition or a stray name is still there to be named.
    return sympy.And(*(sympy.Rel(*pair, _SPELLED.get(s, s), evaluate=False) for pair, s in links))


def read_assumptions(
    sources: ConditionLike | Iterable[ConditionLike], symbols: Collection[str], budget: Budget
) -> tuple[Any, ...]:
    """Conditions on these symbols. Contradictory ones are refused, as they would prove anything."""
    is_one = isinstance(sources, str) or not isinstance(sources, Iterable)
    assumptions = []
    for source in [sources] if is_one else sources:
        with at(f"assume {quoted(source)}"):
            assumptions.append(parse_condition(source))
            require_known((symbol.name for symbol in assumptions[-1].free_symbols), symbols)
    require_consistent(assumptions, budget)
    return tuple(assumptions)


def require_known(names: Iterable[str], symbols: Collection[str]) -> None:
    if unknown := set(names) - set(symbols):
        known = quoted(", ".join(sorted(symbols)), 100) if symbols else "none"
        raise InputError(f"unknown symbol {quoted(min(unknown))}; the weights hold {known}")


def require_consistent(assumptions: Sequence[Any], budget: Budget) -> None:
    if assumptions and satisfiable(assumptions, budget.share(1 / 4)).is_refuted:
        whole = " and ".join(map(condition_text, assumptions))
        raise InputError(f"the assumptions are contradictory: no real values have {whole}")


def decided(condition: Any, assumptions: Sequence[Any], budget: Budget) -> Verdict:
    """Proved if it holds wherever the assumptions do, and refuted if it holds nowhere there."""
    if condition in (sympy.true, sympy.false):
        return proved() if condition else refuted()
    if assumptions and not satisfiable(assumptions, budget.share(1 / 4)).is_proved:
        return undecided("the assumptions are not shown to be consistent")
    text = condition_text(condition)
    if implies(assumptions, condition, budget.share(1 / 2)).is_proved:
        return proved(f"always {text}", Evidence.REAL_ARITHMETIC)
    if satisfiable([*assumptions, condition], budget.share(1 / 2)).is_refuted:
        return refuted(f"never {text}", Evidence.REAL_ARITHMETIC)
    return undecided(f"holds if {text}")


def condition_text(condition: Any) -> str:
    """Such as "a*d - b*c ≠ 0 and v ≠ 0". A long fraction is rounded, and marked with ≈."""
    text = _text(condition)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _text(condition: Any) -> str:
    if condition.is_Relational:
        long = (x for x in condition.atoms(sympy.Rational) if min(abs(x.p), x.q) > LONG_NUMBER)
        short = {x: sympy.sign(x) * sympy.Symbol(f"≈{sympy.Float(abs(x), 7)}") for x in long}
        left, right = (formula_text(side.xreplace(short)) for side in condition.args)
        return f"{left} {_SIGNS[condition.rel_op]} {right}"
    if isinstance(condition, sympy.And | sympy.Or):
        parts = (_text(p) if p.is_Relational else f"({_text(p)})" for p in condition.args)
        return f" {type(condition).__name__.lower()} ".join(
            sorted(parts, key=lambda t: t[0] == "(")
        )
    return str(condition)
