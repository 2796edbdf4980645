"""Families of neural ODEs whose flow has a closed form, for all real values of their symbols.

The gradient and the Hessian are then formulas, about which real arithmetic can be asked.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symmorse.budget import Budget
from symmorse.calculus.flows import FlowSymbols, flow_exists, flow_formula
from symmorse.calculus.flows.closed import solution_ranges
from symmorse.calculus.flows.linear import attempt
from symmorse.exact.reals import implies, satisfiable
from symmorse.lazy import sympy
from symmorse.morse.result import MorseClass
from symmorse.networks import Network, NeuralODE
from symmorse.runtime import isolated

_STEPS_PER_QUESTION = 100_000


@dataclass(frozen=True)
class _Solved:
    """A gradient that is proved analytic, and that of every member, on the whole domain."""

    x: tuple[Any, ...]
    gradient: Any
    in_domain: list[Any]

    @staticmethod
    def of(network: Network, budget: Budget) -> _Solved | None:
        if not isinstance(network, NeuralODE) or network.outputs > 1:
            return None
        if not solution_ranges(network, network.state_names, budget):
            return None
        x = FlowSymbols.of(network).x
        value = flow_formula(network, x, budget)
        if value is None or not flow_exists(network, budget).is_proved:
            return None
        if (gradient := attempt(lambda: value.jacobian(x), budget)) is None:
            return None
        sides = zip(x, network.domain.sides, strict=True) if network.domain else ()
        in_domain = [(t > sympy.Rational(a)) & (t < sympy.Rational(b)) for t, (a, b) in sides]
        return _Solved(x, gradient, in_domain)

    def never_vanish(self, formulas: Any, assumptions: Sequence[Any], budget: Budget) -> bool:
        """Whether they have no common zero in the domain, for any member."""
        conditions = [*assumptions, *self.in_domain, _all_zero(formulas)]
        return satisfiable(conditions, _question(budget)).is_refuted

    def is_constant(self, assumptions: Sequence[Any], budget: Budget) -> bool:
        given = [*assumptions, *self.in_domain]
        return implies(given, _all_zero(self.gradient), _question(budget)).is_proved

    def coefficients(self) -> list[Any]:
        """The gradient's, as a combination of the functions of x that occur in it."""
        found: list[Any] = []
        for slope in self.gradient:
            by_function: dict[Any, Any] = {}
            for term in sympy.Add.make_args(sympy.expand(slope, power_exp=False)):
                coefficient, function = term.as_independent(*self.x, as_Add=False)
                by_function[function] = by_function.get(function, 0) + coefficient
            found += by_function.values()
        return [_without_constant_factor(coefficient) for coefficient in found if coefficient != 0]


def _without_constant_factor(formula: Any) -> Any:
    return sympy.factor(formula).as_independent(*formula.free_symbols, as_Add=False)[1]


def _all_zero(formulas: Any) -> Any:
    return sympy.And(*(sympy.Eq(formula, 0, evaluate=False) for formula in formulas))


def _question(budget: Budget) -> Budget:
    return budget.share(1 / 2, _STEPS_PER_QUESTION)


def class_by_closed_form(
    network: Network, assumptions: Sequence[Any], budget: Budget
) -> MorseClass | None:
    """C1 if no member has a critical point, C3 if all are constant; None if neither is proved."""
    if (solved := _Solved.of(network, budget)) is None:
        return None
    if solved.never_vanish(solved.gradient, assumptions, budget):
        return MorseClass.C1
    return MorseClass.C3 if solved.is_constant(assumptions, budget) else None


@isolated()
def exceptional_set(network: Network, budget: Budget) -> Any | None:
    """The SymPy condition on its symbols under which a scalar neural ODE is of class C3.

    SymPy proposes that these members are the constant ones. Real arithmetic must confirm that they
    are constant, and that no other has a degenerate critical point; otherwise the answer is None.
    """
    if (solved := _Solved.of(network, budget)) is None:
        return None
    proposal = attempt(lambda: sympy.And(*(sympy.Eq(c, 0) for c in solved.coefficients())), budget)
    determinant = attempt(lambda: solved.gradient.jacobian(solved.x).det("berkowitz"), budget)
    if proposal is None or determinant is None or not solved.is_constant([proposal], budget):
        return None
    others_are_morse = solved.never_vanish([*solved.gradient, determinant], [~proposal], budget)
    return proposal if others_are_morse else None
