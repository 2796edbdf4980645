"""Critical points by the factors of the derivative, which SymPy proposes.

A repeated factor shows a degenerate point even at an irrational place, and expanding the
derivative lets its leading exponentials cancel exactly.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import Any

from symmorse.budget import Budget
from symmorse.calculus.flows.from_sympy import as_expression
from symmorse.calculus.flows.linear import attempt
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.morse.structure.findings import Findings, Point, sign_of
from symmorse.morse.structure.line.function import LineFunction
from symmorse.morse.structure.line.roots import roots
from symmorse.networks import MLP, Custom, Layer
from symmorse.networks.formula_bounds import formula_bounds
from symmorse.networks.formula_proofs import holds_on

_HIGHEST_DEGREE = 100
_MOST_CALLS, _CALLS_PER_STEP = 1_500_000, 100


def as_neuron(formula: Any, x: Any, budget: Budget) -> MLP | None:
    """A formula in x as a network. Its constants are collected, since they may cancel."""

    def written() -> MLP | None:
        t, groups = sympy.Symbol("t", real=True), defaultdict(list)
        for term in sympy.Add.make_args(formula.xreplace({x: t})):
            coefficient, function = term.as_independent(t, as_Add=False)
            groups[function].append(coefficient)
        collected = sympy.Add(*(sympy.Add(*c) * function for function, c in groups.items()))
        expression = as_expression(collected, ["t"])
        return MLP([Layer([[1]], None, Custom(expression))]) if expression else None

    return attempt(written, budget)


def by_factors(network: MLP, side: Interval, budget: Budget) -> Findings:
    t, slope = sympy.Symbol("t", real=True), LineFunction(network, 1, budget)
    calls = int(min(_MOST_CALLS, _CALLS_PER_STEP * budget.steps_left))
    factors = attempt(
        lambda: _factors(network.formula([t])[0].diff(t), side, budget), budget, calls
    )
    points: list[Point] = []
    complete = factors is not None
    for factor, power in factors or ():
        neuron = as_neuron(factor, t, budget)
        if neuron is None or not neuron.activations[0].is_defined(side, analytic=True):
            return Findings()
        found = roots(LineFunction(neuron, 0, budget), side)
        complete &= found.complete
        for root in found.points:
            point = _classified(slope, root if power == 1 else root.with_index(None))
            twin = next((other for other in points if root.overlaps(other)), None)
            if point and not twin:
                points.append(point)
            else:
                complete &= bool(twin and root.exact and root.exact == twin.exact)
    points.sort(key=lambda point: point.balls[0].mid())
    reason = "the derivative was factored, and the roots of its factors isolated"
    return Findings(reason, tuple(points), complete)


def _classified(slope: LineFunction, root: Point) -> Point | None:
    """A root of one factor. If it is simple there, only the second derivative can tell."""
    if root.index is None:
        return root
    if bend := sign_of(slope.coefficients(root.balls[0], 1)[1]):
        return root.with_index(int(bend < 0))
    return root.with_index(None) if root.exact and slope.vanishes(root.exact[0], 2) else None


def _factors(slope: Any, side: Interval, budget: Budget) -> list[tuple[Any, int]] | None:
    """Factors with the same zeros as the slope, to the same orders, if they are analytic."""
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
    return [(f, k) for f, k in factors if not _keeps_sign(f, side, budget)]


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
