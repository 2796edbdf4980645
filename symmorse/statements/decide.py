"""Deciding claims about numbers, matrices and SymPy formulas. No float decides anything."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from random import Random
from typing import Any

from flint import arb

from symmorse.budget import DEFAULT_SECONDS, Budget, bounded
from symmorse.enclosure import PRECISIONS
from symmorse.errors import InputError, quoted
from symmorse.exact import Matrix, ball, reals
from symmorse.exact.formulas import enclose
from symmorse.lazy import sympy
from symmorse.runtime import isolated, working_precision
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

__all__ = ["all", "any", "enclose", "equal", "holds", "implies", "less", "nonzero", "positive"]

all = all_of
any = any_of


def implies(premise: Claim, consequence: Claim) -> Verdict:
    """Proved if the premise is refuted or the consequence proved."""
    return ~as_verdict(premise) | consequence


class Ordered(ABC):
    """An exact number that answers comparisons by itself, as the unknowns of `prove` do."""

    @abstractmethod
    def __gt__(self, other: Any) -> bool: ...

    @abstractmethod
    def __lt__(self, other: Any) -> bool: ...

    @abstractmethod
    def __bool__(self) -> bool: ...


@isolated()
def holds(claim: Any, assuming: Iterable[Any] = ()) -> Verdict:
    """Whether a SymPy condition is true for all real symbols that meet the assumptions.

    >>> a, b = sympy.symbols("a b")
    >>> holds(a * b < 1, assuming=[a**2 + b**2 < 2]).is_proved
    True
    """
    budget, assumptions = Budget(DEFAULT_SECONDS), list(assuming)
    if assumptions and reals.satisfiable(assumptions, budget).is_refuted:
        raise InputError(f"the assumptions contradict each other: {quoted(assumptions)}")
    return reals.implies(assumptions, claim, budget)


def _has_symbols(value: Any) -> bool:
    return bool(getattr(value, "free_symbols", False))


@isolated()
def positive(number: Any, assuming: Iterable[Any] = ()) -> Verdict:
    """Whether a number is positive: a formula, a ball, or a function that makes a ball.

    A formula with symbols must be so wherever the assumptions hold. A function is called again at
    higher working precisions while the sign is in doubt.
    """
    if _has_symbols(number):
        return holds(sympy.Gt(number, 0, evaluate=False), assuming)
    sign = _sign(number)
    if sign is None:
        return undecided("the sign is not decided")
    exact = isinstance(number, int | Fraction) or sign == 0
    return (proved if sign > 0 else refuted)("", Evidence.EXACT if exact else Evidence.ENCLOSURE)


def less(left: Any, right: Any, assuming: Iterable[Any] = ()) -> Verdict:
    """Whether left < right, for exact numbers, formulas or balls."""
    if _has_symbols(left) or _has_symbols(right):
        return holds(sympy.Lt(left, right, evaluate=False), assuming)
    return positive(right - left)


@isolated()
def nonzero(number: Any, assuming: Iterable[Any] = ()) -> Verdict:
    """Whether a number, as `positive` takes it, or some entry of a list or matrix is not zero."""
    if isinstance(number, Matrix) and not number.is_symbolic:
        return as_verdict(not number.is_zero, "it is exactly zero")
    entries = _flattened(number)
    if formulas := list(filter(_has_symbols, entries)):
        if (constant := nonzero([e for e in entries if not _has_symbols(e)])).is_proved:
            return constant
        somewhere = sympy.Or(*(sympy.Ne(entry, 0, evaluate=False) for entry in formulas))
        return constant | holds(somewhere, assuming)
    return any_of(map(_is_nonzero, entries))


def _is_nonzero(number: Any) -> Verdict:
    if isinstance(number, Ordered):
        return as_verdict(bool(number))
    sign = _sign(number)
    if sign is None:
        return undecided("a value is not separated from zero")
    return proved("", Evidence.ENCLOSURE) if sign else refuted("it is exactly zero")


def _sign(number: Any) -> int | None:
    if isinstance(number, int | Fraction | Ordered):
        return 1 if number > 0 else -1 if number < 0 else 0
    if isinstance(number, arb):
        return 1 if number > 0 else -1 if number < 0 else 0 if number.is_zero() else None
    is_formula = hasattr(number, "free_symbols")
    if not (is_formula or callable(number)):
        raise TypeError(f"expected an exact number, a formula or a ball, got {number!r}")
    for precision in PRECISIONS:
        with working_precision(precision):
            value = enclose(number) if is_formula else number()
        if (sign := _sign(value)) is not None:
            return sign
    # Rewriting would cancel a division by a hidden zero, so the value must be enclosed too.
    return 0 if is_formula and value.is_finite() and _vanishes(number) else None


@isolated()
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


def _flattened(value: Any) -> list[Any]:
    value = value.to_sympy() if isinstance(value, Matrix) else value
    if isinstance(value, list | tuple) or getattr(value, "is_Matrix", False):
        return [entry for item in value for entry in _flattened(item)]
    return [value]


def _entries(value: Any) -> list[Any]:
    formulas = [sympy.sympify(entry, strict=True) for entry in _flattened(value)]
    for formula in formulas:
        if formula.has(sympy.Float):
            raise TypeError(f"{formula} holds a float; use a Fraction or a sympy.Rational")
    return formulas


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
