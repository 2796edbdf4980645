"""Whether a given point of a neural ODE is critical or degenerate.

An enclosure of the flow refutes. A zero is proved at an equilibrium, or from a closed form.
"""

from __future__ import annotations

from collections.abc import Callable

from flint import arb

from symmorse.budget import Budget
from symmorse.calculus.flows import field_is_smooth
from symmorse.calculus.flows.linear import attempt, vanishes
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.exact import Matrix, Vector
from symmorse.lazy import sympy
from symmorse.morse.flows.formulas import OutputFormula
from symmorse.networks import Network, NeuralODE
from symmorse.runtime import working_precision
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

STEPS = 200_000


def flow_is_critical(network: Network, x: Vector) -> Verdict:
    def is_zero(ode: NeuralODE, budget: Budget) -> bool:
        if any(W.is_zero for W in ode.weights) or _is_flat_at_rest(ode, x, budget):
            return True
        formula = OutputFormula.of(ode, budget)
        return formula is not None and _vanish(formula, x, lambda: formula.gradient, budget)

    return _decided("the gradient", network, x, 1, lambda flow: flow.gradients.entries(), is_zero)


def flow_is_degenerate(network: Network, x: Vector) -> Verdict:
    def is_zero(ode: NeuralODE, budget: Budget) -> bool:
        # The Hessian is WᵀHW, where H is linear in the read-out.
        if ode.lift.W.rank() < ode.inputs or ode.readout.W.is_zero:
            return True
        if (rest := _at_rest(ode, x, budget)) and rest[1]:
            return True
        formula = OutputFormula.of(ode, budget)
        return formula is not None and _vanish(
            formula, x, lambda: [formula.gradient.jacobian(formula.x).det("berkowitz")], budget
        )

    subject = "the determinant of the Hessian"
    return _decided(subject, network, x, 2, lambda flow: [flow.hessians[0].det()], is_zero)


def _decided(
    subject: str,
    network: Network,
    x: Vector,
    order: int,
    entries: Callable[[FlowAt], list[arb]],
    is_zero: Callable[[NeuralODE, Budget], bool],
) -> Verdict:
    """The enclosure comes first, since it also proves that the solution reaches T."""
    budget = Budget(steps=STEPS)
    if not isinstance(flow := flow_at(network, x, budget, order), FlowAt):
        return flow.verdict
    if flow.met_kink:
        return undecided(f"{subject} may not exist there: the solution meets a kink")
    with working_precision(128):
        if any(entry.is_finite() and not entry.contains(0) for entry in entries(flow)):
            return refuted(f"{subject} is not zero", Evidence.ENCLOSURE)
    if (
        isinstance(network, NeuralODE)
        and field_is_smooth(network, order, budget).is_proved
        and is_zero(network, budget)
    ):
        return proved(f"{subject} is exactly zero")
    return undecided(f"{subject} is neither separated from zero nor shown to be zero")


def _vanish(
    formula: OutputFormula, x: Vector, entries: Callable[[], sympy.Matrix], budget: Budget
) -> bool:
    """The closed form is known to equal Φ on the domain only."""
    if not all(t in side for t, side in zip(x, formula.region, strict=True)):
        return False
    place = dict(zip(formula.x, map(sympy.Rational, x), strict=True))
    return bool(attempt(lambda: all(vanishes(e.xreplace(place)) for e in entries()), budget))


def _at_rest(network: NeuralODE, x: Vector, budget: Budget) -> tuple[Matrix, bool] | None:
    """If Wx + b is an equilibrium with a constant rational Jacobian A: A, and whether the field's
    second derivatives vanish there. If they do, so do the flow's, by the variational equation."""

    def expanded() -> tuple[Matrix, bool] | None:
        t, *h = sympy.symbols(["t", *network.state_names], real=True)
        place = dict(zip(h, map(sympy.Rational, network.lift.affine(x)), strict=True))
        f = network.field_formula(t, h)
        if not all(entry == 0 for entry in f.xreplace(place)):
            return None
        A = f.jacobian(h)
        if not all(entry.is_Rational for entry in A.xreplace(place)):
            return None
        bends = (entry.diff(state).xreplace(place) for entry in A for state in h)
        return Matrix(A.xreplace(place)), all(bend == 0 for bend in bends)

    return attempt(expanded, budget)


def _is_flat_at_rest(network: NeuralODE, x: Vector, budget: Budget) -> bool:
    """The gradient is W̃ exp(AT) W = Σ W̃AᵏW Tᵏ/k!.

    Call mₖ = W̃AᵏW. If as many of them in a row are zero as there are states, so are all later
    ones, by the Cayley–Hamilton theorem, and the sum is finite.
    """
    if (rest := _at_rest(network, x, budget)) is None:
        return False
    row, terms = network.readout.W, []
    for k in range(1, 2 * network.states + 1):
        terms.append(row @ network.lift.W)
        row = row @ rest[0] * (network.T / k)
    is_finite = all(term.is_zero for term in terms[network.states :])
    return is_finite and sum(terms[1:], terms[0]).is_zero
