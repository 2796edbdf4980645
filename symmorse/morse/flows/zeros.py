"""The zeros of an analytic formula in t between two rationals, the multiple ones included.

They are counted by Rolle's theorem, with exact orders at rational points.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_poly, ctx

from symmorse.budget import Budget
from symmorse.calculus.flows.orders import REALS, interval_of
from symmorse.exact import ball
from symmorse.exact.intervals import Interval
from symmorse.morse.structure.findings import sign_of, simplest_between
from symmorse.networks import Expression
from symmorse.networks.closed_forms import ClosedForm
from symmorse.networks.formula_proofs import exact_derivative
from symmorse.networks.series import enclose_expression, taylor_coefficients
from symmorse.runtime import working_precision

_FINEST, _TINY = Fraction(1, 2**80), Fraction(1, 2**1000)
_HIGHEST_ORDER = 16
_STEPS_PER_PIECE = 100


class Zero(NamedTuple):
    low: Fraction
    high: Fraction
    is_multiple: bool = False


class _Contact(NamedTuple):
    """The order and the sign of the first derivative that is not zero at a point."""

    order: int
    sign: int


class Curve:
    """A formula in t. Its constants, which may be long, are enclosed once and then named."""

    def __init__(self, formula: Expression) -> None:
        self._exact = formula
        self._constants: dict[str, arb] = {}
        self._short = self._with_names(formula)

    def _with_names(self, node: Expression) -> Expression:
        if node.symbols or not node.arguments:
            return Expression(node.head, tuple(map(self._with_names, node.arguments)), node.value)
        self._constants[name := f"c{len(self._constants)}"] = _enclosed(node)
        return Expression("symbol", value=name)

    def series(self, x: arb, order: int) -> list[arb]:
        constants = {name: [value] for name, value in self._constants.items()}
        return taylor_coefficients(self._short, {"t": [x, arb(1)], **constants}, order)

    def values(self, side: Interval) -> Interval:
        constants = {name: Interval.around(value) for name, value in self._constants.items()}
        return interval_of(self._short, {"t": side, **constants}) or REALS

    def has_zero_derivative(self, x: Fraction, order: int) -> bool:
        return exact_derivative(self._exact, ClosedForm.of(x), order) == 0


def _enclosed(constant: Expression) -> arb:
    """With more bits where these cancel, as in (eᵃ − 1)/a for a tiny weight a."""
    for bits in (ctx.prec, 4 * ctx.prec, 16 * ctx.prec):
        with working_precision(bits):
            value = enclose_expression(constant, {})
        if value.rel_accuracy_bits() > ctx.prec // 2:
            break
    return value


def zeros_between(
    g: Curve, low: Fraction, high: Fraction, budget: Budget, with_low: bool = False
) -> Iterator[Zero | None]:
    """Each zero in the open interval, and at its low end if asked. None marks a part left open."""
    start = _contact(g, low)
    if with_low and (start is None or start.order):
        yield start and Zero(low, low, start.order > 1)
    pieces = [(low, start, high, _contact(g, high))] if low < high else []
    while pieces and not budget.exhausted:
        budget.spend(_STEPS_PER_PIECE)
        low, left, high, right = pieces.pop(0)
        most = _most_zeros(g, low, left, high, right)
        if most == 1 and left and right:
            if left.sign != right.sign * (-1) ** right.order:
                yield _narrowed(g, low, high, left.sign, budget)
        elif most and (cut := _cut(g, low, high)):
            pieces += [(low, left, *cut), (*cut, high, right)]
            if cut[1].order:
                yield Zero(cut[0], cut[0], cut[1].order > 1)
        elif most:
            yield None
    if pieces:
        yield None


def _contact(g: Curve, x: Fraction) -> _Contact | None:
    for order in range(_HIGHEST_ORDER + 1):
        term = g.series(ball(x), order)[order]
        if sign := sign_of(term):
            return _Contact(order, sign)
        if not (term.is_finite() and g.has_zero_derivative(x, order)):
            break
    return None


def _most_zeros(
    g: Curve, low: Fraction, left: _Contact | None, high: Fraction, right: _Contact | None
) -> float:
    """A bound on the zeros strictly inside, with multiplicity: g has at most k where g⁽ᵏ⁾ ≠ 0."""
    if g.values(Interval(low, high)).sign:
        return 0
    if left is None or right is None:
        return math.inf
    at_ends, centre = left.order + right.order, (low + high) / 2
    degree, offset = at_ends + 6, arb(0, ball(high - centre).upper())
    remainder = g.series(ball(centre) + offset, degree)[degree]
    # With Lagrange's remainder as its last coefficient, the series also encloses the derivatives.
    series = arb_poly([*g.series(ball(centre), degree - 1), remainder])
    for k in range(at_ends + 2):
        if sign_of(series(offset)):
            return max(0, k - at_ends)
        series = series.derivative()
    return math.inf


def _is_narrow(low: Fraction, high: Fraction) -> bool:
    return high - low < _FINEST * max(abs(low), abs(high), _TINY)


def _cut(g: Curve, low: Fraction, high: Fraction) -> tuple[Fraction, _Contact] | None:
    """A simple rational zero if there is one, else a point near the middle; None if too narrow."""
    width = high - low
    if _is_narrow(low, high):
        return None
    simplest = simplest_between(low + width / 1024, high - width / 1024)
    if (contact := _contact(g, simplest)) and contact.order:
        return simplest, contact
    cuts = ((x, _contact(g, x)) for x in (low + width / 2, low + width * 3 / 8))
    return next(((x, contact) for x, contact in cuts if contact), None)


def _narrowed(g: Curve, low: Fraction, high: Fraction, sign_on_left: int, budget: Budget) -> Zero:
    """The one zero strictly between the ends."""
    ends = low, high
    while not (_is_narrow(low, high) or budget.exhausted):
        # The middle may be the zero itself, so be ready to step aside.
        for middle in (low + (high - low) / 2, low + (high - low) * 3 / 8):
            if sign := sign_of(g.series(ball(middle), 0)[0]):
                low, high = (middle, high) if sign == sign_on_left else (low, middle)
                break
        else:
            break
    x = simplest_between(low, high)
    is_exact = x not in ends and (contact := _contact(g, x)) is not None and contact.order > 0
    return Zero(x, x) if is_exact else Zero(low, high)
