"""Every critical point of a formula in one variable, the degenerate ones included.

The derivative is factored, so that a repeated factor shows degeneracy even at an irrational point.
On the whole line, the leading term of an exponential polynomial excludes zeros in each tail.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from symmorse.budget import Budget
from symmorse.calculus.flows.from_sympy import as_expression
from symmorse.calculus.flows.linear import attempt, terms_of
from symmorse.exact import ball
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.morse.flows.zeros import Curve, Zero, zeros_between
from symmorse.morse.structure.findings import Findings, Point, sign_of
from symmorse.networks.formula_bounds import formula_bounds
from symmorse.networks.formula_proofs import holds_on, is_defined
from symmorse.runtime import working_precision

WINDOW = Fraction(5)
"""How far an unbounded domain is searched when nothing bounds the critical points."""

_BITS, _HIGHEST_DEGREE = 384, 100
_WIDEST = Fraction(1, 10**9)
_ONE = Fraction(1)


def on_line(value: sympy.Expr, x: sympy.Symbol, side: Interval, budget: Budget) -> Findings:
    """For a formula that is analytic on `side`, which is an open interval or the whole line."""
    t = sympy.Symbol("t", real=True)
    points: list[Point] = []
    complete = True
    with working_precision(_BITS):
        curve = attempt(lambda: _curve(value.xreplace({x: t})), budget)
        slope = attempt(lambda: value.diff(x).xreplace({x: t}), budget)
        if curve is None or slope is None:
            return Findings()
        factors = attempt(partial(_factors, slope, side, budget), budget) or [(slope, 1)]
        for factor, power in factors:
            for zero in _zeros(factor, t, side, budget):
                point = zero and _classified(curve, zero, power > 1)
                twin = next((other for other in points if point and point.overlaps(other)), None)
                if point and not twin:
                    points.append(point)
                else:
                    complete &= bool(point and twin and point.exact and point.exact == twin.exact)
    reason = "the zeros of the closed form's derivative were isolated"
    return Findings(reason, tuple(sorted(points, key=lambda p: p.balls[0].mid())), complete)


def _curve(function: Any) -> Curve | None:
    formula = as_expression(function, ["t"])
    return Curve(formula) if formula else None


def _classified(curve: Curve, zero: Zero, is_repeated: bool) -> Point | None:
    if zero.high - zero.low > _WIDEST * max(_ONE, abs(zero.low)):
        return None
    x = ball(zero.low).union(ball(zero.high))
    exact = (zero.low,) if zero.low == zero.high else None
    if bend := sign_of(curve.series(x, 2)[2]):
        return Point((x,), int(bend < 0), exact)
    is_flat = exact is not None and curve.has_zero_derivative(zero.low, 2)
    return Point((x,), None, exact) if is_repeated or zero.is_multiple or is_flat else None


def _factors(slope: Any, side: Interval, budget: Budget) -> list[tuple[Any, int]] | None:
    """Factors with the same zeros as the slope, to the same orders."""
    plain = sympy.expand(slope.rewrite([sympy.tanh, sympy.sinh, sympy.cosh], sympy.exp))
    powers, restored = _exponentials_as_powers(plain)

    def factors_of(part: Any) -> list[tuple[Any, int]]:
        content, found = sympy.factor_list(part)
        if not content.is_Rational or content == 0:  # it may be a zero in disguise
            found.append((content, 1))
        return [(f.xreplace(restored), k) for f, k in found]

    factors, divisors = map(factors_of, sympy.fraction(sympy.together(plain.xreplace(powers))))
    if not all(_keeps_sign(divisor, side, budget) for divisor, _ in divisors):
        return None
    formulas = (as_expression(factor, ["t"]) for factor, _ in factors)
    return factors if all(f and is_defined(f, side, True) for f in formulas) else None


def _exponentials_as_powers(formula: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Substitutions there and back that write e^(t/2) and eᵗ as u and u², if degrees stay low."""
    families: dict[Any, dict[Any, Any]] = defaultdict(dict)
    for call in sorted(formula.atoms(sympy.exp) | {sympy.E}, key=sympy.default_sort_key):
        rate, argument = call.as_base_exp()[1].as_coeff_Mul(rational=True)
        if formula.has(call):
            families[argument][call] = rate
    names: dict[Any, Any] = defaultdict(partial(sympy.Dummy, positive=True))
    powers = {}
    for argument, rates in families.items():
        unit = abs(sympy.gcd_list(list(rates.values())))
        is_low = max(map(abs, rates.values())) <= _HIGHEST_DEGREE * unit
        for call, rate in rates.items():
            step = unit if is_low else rate
            powers[call] = names[sympy.exp(step * argument)] ** (rate / step)
    return powers, {name: call for call, name in names.items()}


def _keeps_sign(function: Any, side: Interval, budget: Budget) -> bool:
    if (formula := as_expression(function, ["t"])) is None:
        return False
    # Once the budget has run out every piece passes, which only ends the bisection.
    ended = holds_on(
        side, lambda piece: budget.exhausted or formula_bounds(formula, piece, True).sign != 0
    )
    return ended and not budget.exhausted


def _zeros(factor: Any, t: Any, side: Interval, budget: Budget) -> Iterator[Zero | None]:
    """None marks a part where further zeros are not excluded."""

    def between(function: Any, low: Fraction, high: Fraction, with_low: bool) -> Iterable[Any]:
        g = attempt(lambda: _curve(_collected(function, t)), budget)
        return zeros_between(g, low, high, budget, with_low) if g else [None]

    if side.is_bounded:
        yield from between(factor, side.low, side.high, False)
        return
    yield from between(factor, -_ONE, _ONE, False)
    for sign in (1, -1):
        mirrored = factor.xreplace({t: sign * t})
        tail = attempt(partial(_tail, mirrored, t), budget)
        if not (tail or _keeps_sign(mirrored, Interval(WINDOW, has_low=True), budget)):
            yield None
        function, radius = tail or (mirrored, WINDOW)
        for zero in between(function, _ONE, radius, True):
            yield zero if sign > 0 or not zero else Zero(-zero.high, -zero.low, zero.is_multiple)


def _by_function(terms: Iterable[Any], t: Any) -> dict[Any, Any]:
    """The constant coefficient of each function of t."""
    groups = defaultdict(list)
    for term in terms:
        coefficient, function = term.as_independent(t, as_Add=False)
        groups[function].append(coefficient)
    return {function: sympy.Add(*coefficients) for function, coefficients in groups.items()}


def _collected(function: Any, t: Any) -> Any:
    groups = _by_function(sympy.Add.make_args(function), t)
    return sympy.Add(*(c * part for part, c in groups.items()))


def _tail(function: Any, t: Any) -> tuple[Any, Fraction] | None:
    """The function over its leading exponential, and a radius from which on it has no zero.

    It must be a sum of terms c·tᵏe^(λt), where each c is constant or bounded for t ≥ 1.
    """
    groups: dict[tuple[Any, int], Any] = defaultdict(int)
    for part, coefficient in _by_function(terms_of(function), t).items():
        powers = part.as_powers_dict()
        k = int(powers[t]) if sympy.S(powers[t]).is_Integer else 0
        rate = sympy.expand(powers[sympy.E]).coeff(t)
        groups[rate, k] += coefficient * sympy.powsimp(part / t**k * sympy.exp(-rate * t))
    rates = {key: _far_out(key[0]) for key in groups}
    sizes = {key: abs(_far_out(c)) for key, c in groups.items()}
    if any(rate.has(t) for rate, _ in groups) or not all(r.is_finite() for r in rates.values()):
        return None
    lead = max(groups, key=lambda key: (rates[key].mid(), key[1]))
    gaps = {key: arb(0) if key[0] == lead[0] else rates[lead] - rates[key] for key in groups}
    others = [(sizes[key], key[1] - lead[1], gaps[key]) for key in groups if key != lead]
    for doublings in range(sys.float_info.max_exp):
        radius = arb(2) ** doublings
        # tᵏe^(−gt) decreases from the radius on if g ≥ 0 and k ≤ g·radius.
        decrease = all(gap >= 0 and k <= gap * radius for _, k, gap in others)
        rest = sum((c * radius**k * (-gap * radius).exp() for c, k, gap in others), arb(0))
        if decrease and rest < sizes[lead]:
            terms = (c * t**k * sympy.exp((rate - lead[0]) * t) for (rate, k), c in groups.items())
            return sympy.Add(*terms), Fraction(2**doublings)
    return None


def _far_out(function: Any) -> arb:
    """A ball around its values for t ≥ 1."""
    if (curve := _curve(function)) is None:
        return arb.nan()
    if function.free_symbols:
        return curve.values(Interval(_ONE, has_low=True)).ball
    return curve.series(arb(1), 0)[0]
