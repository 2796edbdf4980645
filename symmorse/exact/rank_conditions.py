"""For which values of its symbols a matrix has full rank."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import combinations
from typing import Any, NamedTuple

from symmorse.budget import Budget, OutOfReach, bounded
from symmorse.exact.conditions import LONG_NUMBER, QUICK_STEPS, decided
from symmorse.exact.formulas import sign_of
from symmorse.exact.matrix import Matrix
from symmorse.exact.reals import implies
from symmorse.lazy import sympy

MOST_TERMS = 500
"""In all the minors together, if every entry were one symbol."""


class _Core(NamedTuple):
    """The rank of the whole is `rank` plus that of `rest`."""

    rank: int
    rest: Matrix


def full_rank_condition(W: Matrix) -> Any:
    """A SymPy condition, wherever the entries are defined. Raises OutOfReach if it is too long."""
    if not W.is_symbolic:
        return sympy.true if W.has_full_rank() else sympy.false
    return rank_at_least(W, min(W.shape))


@lru_cache(maxsize=64)
def rank_at_least(W: Matrix, rank: int) -> Any:
    """Some minor of that size is not zero."""
    known, rest = _core(W)
    size = rank - known
    if not rest.is_symbolic or not 0 < size <= min(rest.shape):
        return sympy.S(size <= (min(rest.shape) if rest.is_symbolic else rest.rank()))
    count = math.comb(rest.shape[0], size) * math.comb(rest.shape[1], size)
    is_short = count * (math.factorial(size) if len(rest.symbols) > size else size) <= MOST_TERMS
    condition = bounded(lambda: _some_minor(rest.to_sympy(), size)) if is_short else None
    if condition is None:
        raise OutOfReach(f"the minors of a {W.size_text} matrix of symbols are too long to write")
    return _without_the_obvious(condition)


def rank_under(W: Matrix, assumptions: Sequence[Any], budget: Budget) -> tuple[int | None, Any]:
    """The rank if it is the same wherever the assumptions hold, or else when it is full."""
    if not W.is_symbolic:
        return W.rank(), None
    for rank in range(min(W.shape), 0, -1):
        verdict = decided(rank_at_least(W, rank), assumptions, budget.share(steps=10 * QUICK_STEPS))
        if not verdict.is_refuted:
            return (rank, None) if verdict.is_proved else (None, full_rank_condition(W))
    return 0, None


@lru_cache(maxsize=16)
def _core(W: Matrix) -> _Core:
    """Rows R of numbers leave rank [R; S] = rank R + rank SK, for a basis K of the kernel of R."""
    rank = 0
    for _ in range(2):
        if 0 in W.shape or not W.is_symbolic:
            break
        symbolic = sorted({i for i, _ in W.formulas})
        numbers = W.select(i for i in range(W.shape[0]) if i not in symbolic)
        if numbers.shape[0]:
            kernel = numbers.kernel()
            rank += numbers.rank()
            W = W.select(symbolic) @ kernel if kernel.shape[1] else Matrix.zeros(1, 1)
        W = W.T
    return _Core(rank, W)


def _some_minor(M: Any, size: int) -> Any:
    minors = set()
    for rows in combinations(range(M.rows), size):
        for columns in combinations(range(M.cols), size):
            minor = sympy.numer(sympy.together(M[rows, columns].det("berkowitz"))).expand()
            if not minor.free_symbols and sign_of(minor):
                return sympy.true
            minors.add(minor)
    if not (minors := minors - {sympy.S.Zero}):
        return sympy.false
    ordered = sorted(minors, key=sympy.default_sort_key)
    shared = reduce(sympy.gcd, ordered)
    return _nonzero(shared) & sympy.Or(*(_nonzero(sympy.cancel(m / shared)) for m in ordered))


def _nonzero(formula: Any) -> Any:
    """Factor by factor."""
    powers = sympy.Mul.make_args(sympy.factor(formula))
    factors = (p.base if p.is_Pow and p.exp.is_Integer else p for p in powers if not p.is_Rational)
    return sympy.And(*map(_differs, factors))


def _differs(factor: Any) -> Any:
    """Solved for its symbol if it is linear in just one, and scaled if its numbers are long."""
    if (
        len(factor.free_symbols) == 1
        and (slope := factor.diff(*factor.free_symbols)).is_Rational
        and slope
    ):
        (x,) = factor.free_symbols
        return sympy.Ne(x, sympy.expand(x - factor / slope), evaluate=False)
    largest = max(map(abs, factor.as_coefficients_dict().values()))
    return sympy.Ne(factor / largest if largest > LONG_NUMBER else factor, 0, evaluate=False)


def _without_the_obvious(condition: Any) -> Any:
    """Such as a² + 1 ≠ 0."""
    parts = sympy.And.make_args(condition)
    return sympy.And(*(part for part in parts if not _always_holds(part)))


def _always_holds(condition: Any) -> bool:
    if condition in (sympy.true, sympy.false):
        return bool(condition)
    return implies([], condition, Budget(steps=QUICK_STEPS)).is_proved
