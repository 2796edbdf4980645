"""The flow's Jacobian solves the variational equation.

For a C¹ field, Y(t) = ∂h(t)/∂h(0) is the solution of Y′ = A(t)Y with Y(0) = I, where A(t) is
∂f/∂h along the solution.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, Budget, Matrix, NeuralODE, Standing, Step, Theorem, Vector, Verdict, decide
from symmorse.calculus.flows import FlowSymbols, closed_form, variational_network
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-D.1",
    "The flow's Jacobian solves the variational equation",
    paper=KK,
    label="Lemma D.1",
    standing=Standing.CITED,
    about=NeuralODE,
)

theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def columns_solve_it(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """Each column of Y(T) is the solution of v′ = Av from its axis."""
    m, Y = network.states, shared.enclosed(network, x, budget).jacobian
    systems = (variational_network(network, axis) for axis in Matrix.identity(m).rows)
    columns = (shared.enclosed(system, x, budget).state[m:] for system in systems)
    return shared.agree(Y.transpose().entries(), [entry for column in columns for entry in column])


@theorem.derive
def on_a_closed_form(network: NeuralODE | None = None) -> Iterator[Step]:
    """The flow is differentiated by its initial state, and put into the equation."""
    network = network or NeuralODE([[1], [0]], ["h1**2", "h1*h2"], [[0, 1]])
    if (flow := closed_form(network)) is None:
        return
    h, Y = FlowSymbols.of(network).h, flow.jacobian
    A = network.field_formula(flow.t, h).jacobian(h).xreplace(dict(zip(h, flow.state, strict=True)))
    yield Step("Y(0) = I", decide.equal(Y.subs(flow.t, 0), sympy.eye(network.states)), Y)
    yield Step("Y′ = AY", decide.equal(Y.diff(flow.t), A * Y), A)
