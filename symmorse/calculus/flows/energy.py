"""Energies V = Σ wᵢhᵢ^pᵢ/pᵢ with V′ ≤ C(1 + V), which bound dissipative and conservative fields."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import chain

from symmorse.budget import Budget
from symmorse.calculus.flows.fields import Formulas
from symmorse.calculus.flows.orders import REALS, Degree, Ranges, growth, interval_of
from symmorse.exact import find_point
from symmorse.exact.expressions import ARITHMETIC
from symmorse.exact.intervals import Interval
from symmorse.networks import Expression
from symmorse.networks.closed_forms import ClosedForm, NoClosedForm

Monomial = frozenset[tuple[Expression, int]]
"""Powers of parts that cannot be multiplied out, such as h1 and sin(t)."""
Polynomial = Mapping[Monomial, Fraction]

_MOST_STATES, _MOST_TERMS, _MOST_CONSTRAINTS = 64, 400, 150
_HIGHEST_EXPANDED_POWER = 16


def has_bounded_energy(
    group: Formulas, unbounded: list[str], ranges: Ranges, budget: Budget
) -> bool:
    """Whether an energy is found. The slopes may use the `unbounded` states in bounded ways."""
    if len(group) > _MOST_STATES:
        return False
    try:
        return any(
            not budget.exhausted and _has_weights(group, powers, unbounded, ranges)
            for powers in _powers(group, ranges)
        )
    except NoClosedForm:
        return False


def _powers(slopes: Formulas, ranges: Ranges) -> Iterator[dict[str, int]]:
    """Squares; the powers of a mechanical energy; and a total mass, where states are positive."""
    powers = dict.fromkeys(slopes, 2)
    yield powers
    for other, slope in slopes.items():
        for name, k in chain.from_iterable(map(_exponents, _expand(slope))):
            if name in slopes and name != other:
                powers[name] = max(powers[name], 2 * (k // 2 + 1))
    yield powers
    yield {name: 1 if ranges[name].low >= 0 else 2 for name in slopes}


def _exponents(monomial: Monomial) -> list[tuple[str, int]]:
    return [(part.value, k) for part, k in monomial if part.head == "symbol"]


def _has_weights(
    slopes: Formulas, powers: dict[str, int], unbounded: list[str], ranges: Ranges
) -> bool:
    """A linear programme picks w > 0 that cancels, or makes negative, each term of V′ beyond V."""
    terms: dict[Monomial, list[Fraction]] = defaultdict(lambda: [Fraction(0)] * len(slopes))
    for i, (name, slope) in enumerate(slopes.items()):
        lever = Expression("**", (Expression("symbol", value=name),), Fraction(powers[name] - 1))
        for monomial, coefficient in _expand(Expression("*", (lever, slope))).items():
            terms[monomial][i] = coefficient

    def sign(monomial: Monomial) -> int:
        parts = ((interval_of(part, ranges) or REALS) ** Fraction(k) for part, k in monomial)
        values = math.prod(parts, start=Interval.point(1))
        return 1 if values.low >= 0 else -1 if values.high <= 0 else 0

    def size(monomial: Monomial, scale: dict[str, int]) -> Degree:
        degrees: dict[str, Degree] = {name: Fraction(1, power) for name, power in scale.items()}
        degrees |= dict.fromkeys(unbounded, math.inf)
        return sum(k * growth(part, degrees, ranges) for part, k in monomial)

    # By Young's inequality a term −c|h|ᵏ absorbs all terms of lower order.
    damping = dict(powers)
    negative = {m for m, row in terms.items() if (s := sign(m)) and all(s * c <= 0 for c in row)}
    for name, k in chain.from_iterable(_exponents(m) for m in negative if len(m) == 1):
        if name in damping:
            damping[name] = max(damping[name], k)
    risky = [m for m in terms if m not in negative]
    large = [m for m in risky if size(m, powers) > 1 and size(m, damping) >= 1]
    if len(large) > _MOST_CONSTRAINTS:
        return False
    point = find_point(
        len(slopes),
        positive=[[int(i == j) for j in range(len(slopes) + 1)] for i in range(len(slopes))],
        nonnegative=[[*(-sign(m) * c for c in terms[m]), 0] for m in large if sign(m)],
        zero=[[*terms[m], 0] for m in large if not sign(m)],
    )
    return point is not None


def _expand(formula: Expression) -> Polynomial:
    parts: dict[Expression, ClosedForm] = {}

    def fold(node: Expression) -> ClosedForm:
        match node.head, node.arguments:
            case "number", _:
                return ClosedForm.of(node.value)
            case "+" | "-" | "*", (left, right):
                combined: ClosedForm = ARITHMETIC[node.head](fold(left), fold(right))
                return combined
            case "/", (left, Expression(head="number", value=divisor)):
                return fold(left) * Fraction(1 / divisor)
            case "**", (base,) if node.value in range(_HIGHEST_EXPANDED_POWER + 1):
                return fold(base) ** int(node.value)
        return parts.setdefault(node, ClosedForm.variable(len(parts)))

    terms = fold(formula).terms
    if len(terms) > _MOST_TERMS:
        raise NoClosedForm
    part_of = {form.atoms[0]: part for part, form in parts.items()}
    return {frozenset((part_of[atom], int(k)) for atom, k in m): c for m, c in terms.items()}
