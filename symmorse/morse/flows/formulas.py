"""The critical points of a neural ODE whose output has a closed form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import TYPE_CHECKING, Any

from symmorse.budget import Budget, OutOfReach
from symmorse.calculus.flows import FlowSymbols, flow_formula
from symmorse.calculus.flows.closed import solution_ranges
from symmorse.calculus.flows.fields import read_states
from symmorse.calculus.flows.from_sympy import as_expression, values_of
from symmorse.calculus.flows.linear import attempt, cancelled, terms_of, vanishes
from symmorse.calculus.flows.reach import input_ranges
from symmorse.exact import Matrix, float_bounds, rational
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.morse.result import CriticalPoint, FloatBox
from symmorse.morse.structure.findings import PRECISION, Findings, Point, simplest_between
from symmorse.morse.structure.groebner import of_polynomial
from symmorse.morse.structure.line import on_line
from symmorse.morse.structure.line.factors import as_neuron
from symmorse.morse.structure.splitting import of_sum
from symmorse.networks import Expression, NeuralODE
from symmorse.networks.series import enclose_expression
from symmorse.runtime import working_precision

if TYPE_CHECKING:  # a dataclass looks `sympy.X` up, which would load SymPy
    from sympy import Expr, MutableDenseMatrix

_MOST_INPUTS = 12


@dataclass(frozen=True)
class OutputFormula:
    """Φ for a scalar network, proved analytic and equal to it on the whole region."""

    value: Expr
    gradient: MutableDenseMatrix
    expression: Expression
    x: tuple[sympy.Symbol, ...]
    region: tuple[Interval, ...]

    @staticmethod
    def of(network: NeuralODE, budget: Budget) -> OutputFormula | None:
        states = read_states(network)
        if network.inputs > _MOST_INPUTS or not solution_ranges(network, states, budget):
            return None
        x, region = FlowSymbols.of(network).x, tuple(input_ranges(network))
        if (value := flow_formula(network, x, budget)) is None:
            return None

        def described() -> OutputFormula | None:
            if (expression := as_expression(value[0], [*map(str, x)])) is None:
                return None
            return OutputFormula(value[0], value.jacobian(x), expression, x, region)

        return attempt(described, budget)

    def findings(self, budget: Budget) -> Findings:
        signs = attempt(lambda: [self._sign(slope) for slope in self.gradient], budget) or []
        if x := list(compress(self.x, signs)):
            return Findings(f"the closed form is strictly monotone in {x[0]}", complete=True)
        if len(self.x) == 1:
            return self._along(0, self.value, budget)
        if (terms := attempt(lambda: terms_of(self.value), budget)) is None:
            return Findings()
        if all(len(term.free_symbols) <= 1 for term in terms):
            sums = (sympy.Add(*(term for term in terms if term.has(x))) for x in self.x)
            parts = (self._along(axis, part, budget) for axis, part in enumerate(sums))
            return of_sum(parts, range(len(self.x)))
        polynomial = attempt(lambda: self._rational_polynomial(sympy.Add(*terms)), budget)
        return Findings() if polynomial is None else of_polynomial(polynomial, self.region, budget)

    def _sign(self, formula: sympy.Expr) -> int:
        """Its sign on the whole region, or 0 if none is proved."""
        return values_of(formula, dict(zip(map(str, self.x), self.region, strict=True))).sign

    def _rational_polynomial(self, value: sympy.Expr) -> sympy.Poly | None:
        """Neither a constant term nor a common positive factor moves a critical point."""
        polynomial = sympy.Poly(value, *self.x)
        polynomial -= polynomial.coeff_monomial(1)
        if not (sign := self._sign(lead := polynomial.LC())):
            return None
        scaled = {m: cancelled(sign * c / lead) for m, c in polynomial.terms()}
        return sympy.Poly(scaled, *self.x) if all(c.is_Rational for c in scaled.values()) else None

    def _along(self, axis: int, part: sympy.Expr, budget: Budget) -> Findings:
        neuron = as_neuron(part, self.x[axis], budget)
        with suppress(OutOfReach), working_precision(PRECISION):
            if neuron:
                return on_line(neuron, self.region[axis], budget)
        return Findings()

    def degenerate_point(self, boxes: Iterable[FloatBox], budget: Budget) -> Point | None:
        """Tries the simplest rational point of each box."""

        def is_degenerate(point: Sequence[Fraction]) -> bool:
            values = dict(zip(self.x, map(sympy.Rational, point), strict=True))
            if not all(map(vanishes, self.gradient.xreplace(values))):
                return False
            return vanishes(self.gradient.jacobian(self.x).xreplace(values).det(method="berkowitz"))

        def first() -> Point | None:
            for box in boxes:
                x = [simplest_between(Fraction(low), Fraction(high)) for low, high in box]
                if (point := Point.at(x, None)).lies_in(self.region) and is_degenerate(x):
                    return point
            return None

        return attempt(first, budget)

    def reported(self, point: Point) -> CriticalPoint:
        with working_precision(PRECISION):
            at_point = dict(zip(map(str, self.x), point.balls, strict=True))
            return point.reported(float_bounds(enclose_expression(self.expression, at_point)))


def rational_span(vector: Sequence[Any]) -> Matrix:
    """Rational rows whose span holds every value of a vector of formulas."""
    rows: dict[Any, list[Fraction]] = {sympy.S.One: [Fraction(0)] * len(vector)}
    for j, entry in enumerate(vector):
        for term in terms_of(entry):
            coefficient, function = term.as_coeff_Mul(rational=True)
            rows.setdefault(function, [Fraction(0)] * len(vector))[j] += rational(coefficient)
    return Matrix(list(rows.values()))
