"""Properties of a formula in t on the whole line: intervals prove them and sample points refute."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, fmpq_poly

from symmorse.budget import bounded
from symmorse.errors import InputError
from symmorse.exact import fraction
from symmorse.exact.expressions import Expression
from symmorse.exact.intervals import Interval, MaybeUndefined
from symmorse.lazy import sympy
from symmorse.networks.closed_forms import ClosedForm
from symmorse.networks.formula_bounds import as_polynomial, formula_bounds
from symmorse.networks.series import exact_derivative, jet_of
from symmorse.networks.tails import Tail
from symmorse.runtime import working_precision

MAX_PIECES = 300
SYMPY_CALLS = 300_000
MAX_KINK_ORDER = 4
FAR_BITS = (6, 64, 4096)
"""Limits are sought on the half-lines that start at these powers of two."""


def holds_on(whole: Interval, test: Callable[[Interval], bool]) -> bool:
    """Whether bisection finds a few pieces that cover the interval and all pass the test."""
    pieces = deque([whole])
    for _ in range(MAX_PIECES):
        piece = pieces.popleft()
        try:
            passed = test(piece)
        except MaybeUndefined:
            passed = False
        if not passed:
            pieces.append(Interval(piece.low, piece.middle, piece.has_low, True))
            pieces.append(Interval(piece.middle, piece.high, True, piece.has_high))
        if not pieces:
            return True
    return False


@lru_cache(maxsize=1024)
def is_defined(formula: Expression, on: Interval, analytic: bool) -> bool:
    """Whether the formula is proved continuous, or analytic, on the interval."""
    return holds_on(on, lambda piece: formula_bounds(formula, piece, analytic) is not None)


def derivative_bounds(formula: Expression, on: Interval, order: int) -> Interval:
    """Bounds on a derivative, where the formula is analytic."""
    bounds = Interval()
    for form in _derivatives(formula, order):
        with suppress(MaybeUndefined):
            bounds &= formula_bounds(form, on)
    if on.is_bounded:
        bounds &= Interval.around(jet_of(formula, on.ball, order)[order])
    return bounds


@lru_cache(maxsize=256)
def derivative_sign(formula: Expression, order: int) -> Interval:
    """The smallest half-line from 0 proved to hold a derivative on all of R, else the line."""
    signs = set(sampled_signs(formula, order).values())
    if {-1, 1} <= signs or not is_defined(formula, Interval(), True):
        return Interval()
    for closed in (False, True):
        half = Interval(Fraction(0), math.inf, closed)
        half = -half if -1 in signs else half

        def lies_in_half(piece: Interval, half: Interval = half) -> bool:
            bounds = derivative_bounds(formula, piece, order)
            return bounds & half == bounds

        if holds_on(Interval(), lies_in_half):
            return half
    return Interval()


@lru_cache(maxsize=256)
def _derivatives(formula: Expression, order: int) -> list[Expression]:
    """A derivative written in several ways, since each gives different bounds."""
    if order == 0:
        return [formula]
    t = sympy.Symbol("t", real=True)
    plain = bounded(lambda: formula.to_sympy().diff(t, order), calls=SYMPY_CALLS)
    if plain is None:
        return []
    forms = [plain, *(bounded(lambda: _factored(plain), calls=SYMPY_CALLS) or [])]
    return [parsed for form in dict.fromkeys(forms) if (parsed := _from_sympy(form))]


def _factored(form: Any) -> list[Any]:
    """Factored in each eᵃ, and in each e⁻ᵃ, since one of them is small on each tail.

    Calls are hidden first, or SymPy would read exp(10⁹t) as a power of degree 10⁹.
    """
    hidden = {call: sympy.Dummy() for call in form.atoms(sympy.Function)}
    forms = []
    for power in (1, -1):
        powers = {call: power if call.func == sympy.exp else 1 for call in hidden}
        factored = sympy.factor(form.xreplace({c: v ** powers[c] for c, v in hidden.items()}))
        forms.append(factored.xreplace({v: c ** powers[c] for c, v in hidden.items()}))
    return forms


def _from_sympy(form: Any) -> Expression | None:
    try:
        return Expression.parse(form, ["t"])
    except InputError:
        return None


def _rational_roots(formula: Expression) -> Iterator[Fraction]:
    """Of each polynomial in the formula, and of its derivative."""
    polynomial = as_polynomial(formula, fmpq_poly([0, 1]))
    if polynomial is not None and 0 < polynomial.degree() <= 30:
        for root, _ in polynomial.roots() + polynomial.derivative().roots():
            yield fraction(root)
    for argument in formula.arguments:
        yield from _rational_roots(argument)


def _samples(formula: Expression) -> list[Fraction]:
    sizes = [Fraction(k, 4) for k in range(1, 17)] + [Fraction(1, 3), Fraction(2, 3)]
    sizes += [Fraction(3, 2) ** k for k in (*range(-12, 0, 2), *range(4, 36))]
    usual = [sign * size for size in sizes for sign in (1, -1)]
    return list(dict.fromkeys([Fraction(0), *_rational_roots(formula), *usual]))


@lru_cache(maxsize=256)
def sampled_signs(formula: Expression, order: int) -> dict[str, int]:
    """The proved sign of a derivative at simple points, which are given as text."""
    points = {str(x): ClosedForm.of(x) for x in _samples(formula)}
    for text, multiple in {"π/2": "1/2", "-π/2": "-1/2", "π": 1, "-π": -1}.items():
        points[text] = ClosedForm.pi() * Fraction(str(multiple))
    signs = {}
    for text, x in points.items():
        term = jet_of(formula, x.enclose(), order)[order]
        if term > 0 or term < 0:
            signs[text] = 1 if term > 0 else -1
        elif term.is_finite() and exact_derivative(formula, x, order) == 0:
            signs[text] = 0
    return signs


def sample_with(formula: Expression, order: int, sign: int) -> str | None:
    return next((x for x, s in sampled_signs(formula, order).items() if s == sign), None)


def _guarded(formula: Expression) -> Iterator[tuple[Expression, bool, bool]]:
    """Each argument that is restricted: whether it may be negative, and whether zero."""
    for argument in formula.arguments:
        yield from _guarded(argument)
    if formula.head in ("log", "sqrt"):
        yield formula.arguments[0], False, formula.head == "sqrt"
    elif formula.head == "/":
        yield formula.arguments[1], True, False
    elif formula.head == "**" and (formula.value < 0 or formula.value.denominator > 1):
        yield formula.arguments[0], formula.value.denominator == 1, formula.value > 0


def where_undefined(formula: Expression) -> str | None:
    for argument, may_be_negative, may_be_zero in _guarded(formula):
        negative, zero, positive = (sample_with(argument, 0, sign) for sign in (-1, 0, 1))
        if zero and not may_be_zero:
            return f"at {zero}"
        if negative and not may_be_negative:
            return f"at {negative}"
        if negative and positive:  # a divisor is continuous wherever it is defined
            return f"somewhere between {negative} and {positive}"
    return None


@lru_cache(maxsize=256)
def find_kink(formula: Expression) -> tuple[Fraction, int] | None:
    """A point where a root is taken of zero, and an order whose one-sided derivatives differ."""
    for argument, _, _ in _guarded(formula):
        for x in _samples(argument):
            if sampled_signs(argument, 0).get(str(x)) == 0:
                left, right = (_one_sided_series(formula, x, side) for side in (-1, 1))
                for order, (a, b) in enumerate(zip(left, right, strict=False)):
                    if not a.overlaps(b):
                        return x, order
    return None


def _one_sided_series(formula: Expression, x: Fraction, side: int) -> list[arb]:
    """With a positive step, SymPy writes √(t²) as t, which is analytic at 0."""
    t = sympy.Rational(x) + side * sympy.Symbol("t", positive=True)
    branch = _from_sympy(bounded(lambda: formula.to_sympy(t=t), calls=SYMPY_CALLS))
    jet = jet_of(branch, arb(0), MAX_KINK_ORDER) if branch else []
    return [term * side**order for order, term in enumerate(jet)]


@lru_cache(maxsize=256)
def image(formula: Expression) -> Interval | None:
    """The image of a continuous formula: its outer bounds, where limits or values reach them."""
    limits: list[Any] = [_limit(formula, side) for side in (-1, 1)]
    slope = derivative_sign(formula, 1)
    if slope != Interval() and None not in limits and limits[0] != limits[1]:
        bounds = Interval(min(limits), max(limits))
    else:
        try:
            bounds = formula_bounds(formula, Interval())
        except MaybeUndefined:
            return None
    if bounds.has_low:
        values = (exact_derivative(formula, x, 0) for x in _samples(formula)[:40])
        reaches_low = bounds.low in values
    else:
        reaches_low = bounds.low in limits
    if not reaches_low or bounds.has_high or bounds.high not in limits:
        return None
    return bounds


def _limit(formula: Expression, side: int) -> Fraction | float | None:
    """As side·t → ∞, if it is proved to be rational or infinite."""
    for bits in FAR_BITS:
        with working_precision(128 + bits):
            far = Tail.variable(Interval(Fraction(2**bits)).scaled(Fraction(side)))
            if (limit := far.inside(formula).limit) is not None:
                return limit
    return None
