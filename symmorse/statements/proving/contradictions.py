"""Showing that no network takes a branch: by ranks, by signs, or by real arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

from symmorse.budget import Budget
from symmorse.exact import Matrix, rational
from symmorse.exact.intervals import LINE, Interval, is_infinite
from symmorse.exact.reals import satisfiable
from symmorse.lazy import sympy
from symmorse.statements.proving.branches import Branch, RankAtLeast
from symmorse.statements.proving.unknowns import REGULAR, AnyActivation, written_out
from symmorse.verdict import Verdict

_STEPS_PER_TERM = 20


def by_ranks(branch: Branch) -> bool:
    """Sylvester: rank A + rank B − (inner size) ≤ rank AB ≤ min(rank A, rank B)."""
    asked = [(q, answer) for q, answer in branch.answers.items() if isinstance(q, RankAtLeast)]
    nonzero = _nonzero_slopes(branch)

    @cache
    def ranks(factors: tuple[Any, ...]) -> tuple[int, int]:
        bounds = [(0, min(factors[0].rows, factors[-1].cols))]
        if len(factors) == 1:
            bounds.append(_plain_rank(factors[0], nonzero))
        for k in range(1, len(factors)):
            (a, most_a), (b, most_b) = ranks(factors[:k]), ranks(factors[k:])
            bounds.append((a + b - factors[k].rows, min(most_a, most_b)))
        transposed = tuple(factor.T for factor in reversed(factors))
        for question, answer in asked:
            if question.factors in (factors, transposed):
                bounds.append((question.rank, bounds[0][1]) if answer else (0, question.rank - 1))
        return max(least for least, _ in bounds), min(most for _, most in bounds)

    return any(least > most for least, most in (ranks(q.factors) for q, _ in asked))


def _plain_rank(matrix: Any, nonzero: set[Any]) -> tuple[int, int]:
    if all(entry.is_Rational for entry in matrix):
        rank = Matrix(matrix).rank()
        return rank, rank
    places = matrix.todok()
    if all(i == j for i, j in places):
        return sum(e in nonzero or (e.is_Rational and e != 0) for e in places.values()), len(places)
    return 0, min(matrix.shape)


def _nonzero_slopes(branch: Branch) -> set[Any]:
    def is_regular(sigma: Any) -> bool:
        if isinstance(sigma, AnyActivation):
            return sigma.regular or branch.answers.get(REGULAR, False)
        return bool(sigma.is_regular().is_proved)

    return {jet[1] for sigma, jet in branch.neurons.values() if is_regular(sigma)}


def _ranges(branch: Branch) -> dict[Any, Interval]:
    """What the activations say of their own values and derivatives."""
    bounds = cache(lambda sigma, order: sigma.bounds(order))
    neurons = branch.neurons.values()
    return {s: bounds(sigma, order) for sigma, jet in neurons for order, s in enumerate(jet)}


def by_signs(branch: Branch) -> bool:
    """Whether interval arithmetic keeps an entry from 0 in a product that is supposed to vanish."""
    ranges = _ranges(branch)
    for question, answer in branch.answers.items():
        if isinstance(question, sympy.Gt | sympy.Lt) and question.rhs.is_Rational:
            end, is_above = rational(question.rhs), isinstance(question, sympy.Gt) == answer
            side = (
                Interval(end, math.inf, not answer)
                if is_above
                else -Interval(-end, math.inf, not answer)
            )
            ranges[question.lhs] = ranges.get(question.lhs, LINE) & side
    if any(side.low >= side.high and side.low not in side for side in ranges.values()):
        return True

    def enclosed(entry: Any) -> Interval:
        return Interval.point(rational(entry)) if entry.is_Rational else ranges.get(entry, LINE)

    for question, answer in branch.answers.items():
        if isinstance(question, RankAtLeast) and question.rank == 1 and not answer:
            first, *rest = question.factors
            rows = [list(map(enclosed, row)) for row in first.tolist()]
            for factor in rest:
                columns = [list(map(enclosed, column)) for column in factor.T.tolist()]
                rows = [[_dot(row, column) for column in columns] for row in rows]
            if any(entry.sign for row in rows for entry in row):
                return True
    return False


def _dot(left: list[Interval], right: list[Interval]) -> Interval:
    return sum((a * b for a, b in zip(left, right, strict=True)), Interval.point(Fraction(0)))


def conditions_of(branch: Branch, values: dict[Any, Any], budget: Budget) -> Iterator[Any]:
    """The answers as polynomial conditions, with these values put in. Other claims are left out."""
    for question, answer in branch.answers.items():
        if isinstance(question, RankAtLeast):
            factors = [factor.xreplace(values) for factor in question.factors]
            minors = _minors(written_out(factors), question.rank, budget)
            condition = sympy.Or(
                *(sympy.Ne(minor, 0, evaluate=minor.is_Rational) for minor in minors)
            )
        elif isinstance(question, sympy.Basic):
            condition = question.xreplace(values)
        else:
            continue
        yield condition if answer else sympy.Not(condition)


def _minors(matrix: Any, size: int, budget: Budget) -> Iterator[Any]:
    """By Laplace's expansion, unexpanded, so that SymPy has nothing to simplify."""

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Any:
        budget.charge(_STEPS_PER_TERM * len(rows))
        if not rows:
            return sympy.S.One
        rest = (minor(rows[1:], columns[:k] + columns[k + 1 :]) for k in range(len(columns)))
        terms = enumerate(zip(columns, rest, strict=True))
        return sympy.Add(*((-1) ** k * matrix[rows[0], j] * below for k, (j, below) in terms))

    for rows in combinations(range(matrix.rows), size):
        yield from (minor(rows, columns) for columns in combinations(range(matrix.cols), size))


def by_real_arithmetic(branch: Branch, budget: Budget) -> Verdict:
    """Proved if even the relaxation, with each neuron free in its range, has no solution."""
    conditions = list(conditions_of(branch, {}, budget))
    used = set().union(*(condition.free_symbols for condition in conditions))
    conditions += [sympy.Ne(slope, 0) for slope in _nonzero_slopes(branch) & used]
    for symbol, side in _ranges(branch).items():
        if symbol in used and not is_infinite(side.low):
            conditions.append((sympy.Ge if side.has_low else sympy.Gt)(symbol, side.low))
        if symbol in used and not is_infinite(side.high):
            conditions.append((sympy.Le if side.has_high else sympy.Lt)(symbol, side.high))
    return ~satisfiable(conditions, budget)
