"""Whether a neural ODE is constant: one enclosed slope refutes it, and cancellation proves it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from random import Random

from flint import arb

from symmorse.budget import Budget, OutOfReach
from symmorse.calculus.flows import FlowSymbols, field_is_smooth, flow_exists
from symmorse.calculus.flows.fields import (
    field_formulas,
    needed_by,
    read_states,
)
from symmorse.calculus.flows.linear import attempt, vanishes
from symmorse.calculus.flows.memory import remembered
from symmorse.calculus.flows.orders import interval_of
from symmorse.enclosure import PRECISIONS
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.enclosure.flow.legs import legs_of
from symmorse.errors import InputError
from symmorse.exact import Matrix, Vector, ball
from symmorse.lazy import sympy
from symmorse.morse.flows.formulas import OutputFormula, rational_span
from symmorse.networks import MLP, Network, NeuralODE
from symmorse.networks.series import enclose_expression
from symmorse.runtime import working_precision
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided


def require_numbers(network: Network) -> None:
    if network.is_symbolic:
        raise InputError("the network has symbols, which only derivations take; substitute numbers")


def felt_rows(network: NeuralODE) -> Matrix:
    """The rows of W for the states that reach the read-out. Φ sees x only through them."""
    formulas, names = field_formulas(network), network.state_names
    read = read_states(network)
    needed = needed_by(formulas, read) if formulas else names if read else ()
    return network.lift.W.select([j for j, name in enumerate(names) if name in needed])


@remembered
def flow_is_constant(network: Network, budget: Budget) -> Verdict:
    """Whether every output is constant on the domain."""
    require_numbers(network)
    if not (exists := flow_exists(network, budget)).is_proved:
        return undecided(f"the flow is not proved to reach T: {exists.reason}")
    legs = legs_of(network)
    with suppress(OutOfReach), budget.stopping():
        verdict = _of_ode(legs[0], budget) if len(legs) == 1 else _by_slopes(network, budget)
        if verdict is not None:
            return verdict
    return undecided(budget.reason if budget.exhausted else "no slope was told apart from zero")


def _of_ode(network: NeuralODE, budget: Budget) -> Verdict | None:
    if felt_rows(network).is_zero:
        return proved("no state that reaches the read-out depends on the input")
    if network.lift.W.rank() == network.states:
        return refuted("the states at time T fill an open set, and the read-out is not zero")
    for argument in (_by_slopes, _by_invariant_subspace, _by_closed_form):
        if (verdict := argument(network, budget)) is not None:
            return verdict
    return None


def _trial_points(network: Network) -> Iterator[Vector]:
    random = Random(0)
    sides = (
        network.domain.sides if network.domain else [(Fraction(-1), Fraction(1))] * network.inputs
    )
    for _ in range(4):
        yield tuple(low + (high - low) * Fraction(random.randint(1, 63), 64) for low, high in sides)


def _by_slopes(network: Network, budget: Budget) -> Verdict | None:
    for x in _trial_points(network):
        end = flow_at(network, x, budget.share(1 / 4), order=1)
        if isinstance(end, FlowAt) and any(s > 0 or s < 0 for s in end.gradients.entries()):
            return refuted("the gradient is not zero at a point", Evidence.ENCLOSURE, x)
    return None


def _by_closed_form(network: NeuralODE, budget: Budget) -> Verdict | None:
    outputs = [network.then([row]) for row in Matrix.identity(network.outputs).rows]
    read = [output for output in outputs if read_states(output)]
    formulas = [formula for output in read if (formula := OutputFormula.of(output, budget))]
    if any(_takes_two_values(network, formula) for formula in formulas):
        return refuted("the closed form takes two values", Evidence.ENCLOSURE)
    slopes = [slope for formula in formulas for slope in formula.gradient]
    if len(formulas) == len(read) and attempt(lambda: all(map(vanishes, slopes)), budget):
        return proved("the input cancels in the closed form")
    return None


def _takes_two_values(network: NeuralODE, formula: OutputFormula) -> bool:
    with working_precision(PRECISIONS[-1]):
        values: list[arb] = []
        for x in _trial_points(network):
            at_point = dict(zip(map(str, formula.x), map(ball, x), strict=True))
            values.append(enclose_expression(formula.expression, at_point))
        return any(value < values[0] or value > values[0] for value in values)


def _is_analytic_everywhere(network: NeuralODE) -> bool:
    """Then a subspace to which the field is tangent is invariant, and identities hold on it."""
    if isinstance(network.field, MLP):
        return field_is_smooth(network).is_proved
    return all(interval_of(formula, {}) for formula in network.field)


def _by_invariant_subspace(network: NeuralODE, budget: Budget) -> Verdict | None:
    """The solutions stay in one subspace, and their differences in one that the read-out kills."""
    W, readout = network.weights
    if not ((readout @ W).is_zero and _is_analytic_everywhere(network)):
        return None

    def is_killed() -> bool:
        t, h = (symbols := FlowSymbols.of(network)).t, symbols.h
        field = network.field_formula(t, h)
        states = _closure(
            W.beside(network.lift.b), lambda u: field.xreplace(dict(zip(h, u, strict=True)))
        )
        A = field.jacobian(h).xreplace(dict(zip(h, _general_vector(states), strict=True)))
        return (readout @ _closure(W, lambda v: A * v)).is_zero

    if attempt(is_killed, budget):
        return proved("the input moves the states only in directions that the read-out ignores")
    return None


def _closure(columns: Matrix, image: Callable[[sympy.Matrix], sympy.Matrix]) -> Matrix:
    """A basis of a subspace that holds the columns, and the image of each of its vectors."""
    basis = columns.factor()[0]
    while True:
        wider = basis.beside(rational_span(list(image(_general_vector(basis)))).T).factor()[0]
        if wider.shape == basis.shape:
            return basis
        basis = wider


def _general_vector(basis: Matrix) -> sympy.Matrix:
    return basis.to_sympy() * sympy.Matrix([sympy.Dummy(real=True) for _ in range(basis.shape[1])])
