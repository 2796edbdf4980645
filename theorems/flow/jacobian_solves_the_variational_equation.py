"""The flow's Jacobian solves the variational equation.

Let $f$ be $C¹$ in the state, and let $h_a$ solve $h′ = f(t, h)$ with $h_a(0) = a$. Then $h_a(t)$ is
defined on an open set of pairs $(t, a)$, and is $C¹$ in $a$. Its Jacobian $Y(t) = ∂h_a(t)/∂a$
solves $Y′ = A(t)Y$ with $Y(0) = I$, where $A(t)$ is $∂f/∂h$ at $(t, h_a(t))$.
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
    """Each column of $Y(T)$ is the solution of $v′ = Av$ from its axis."""
    m, Y = network.states, shared.enclosed(network, x, budget).jacobian
    systems = (variational_network(network, axis) for axis in Matrix.identity(m).rows)
    columns = (shared.enclosed(system, x, budget).state[m:] for system in systems)
    return shared.agree(Y.transpose().entries(), [entry for column in columns for entry in column])


@theorem.derive
def on_a_closed_form(network: NeuralODE) -> Iterator[Step]:
    """The flow is differentiated by its initial state, and put into the equation."""
    if (flow := closed_form(network)) is None:
        return
    h, Y = FlowSymbols.of(network).h, flow.jacobian
    A = network.field_formula(flow.t, h).jacobian(h).xreplace(dict(zip(h, flow.state, strict=True)))
    yield Step.given("The solution from $a$:", {"h_a(t)": flow.state})
    starts = decide.equal(Y.subs(flow.t, 0), sympy.eye(network.states))
    yield Step("Its Jacobian by $a$ starts at $Y(0) = I$.", starts, {"Y(t)": Y})
    solves = decide.equal(Y.diff(flow.t), A * Y)
    yield Step("With $A = ∂f/∂h$ along the solution, $Y′ = AY$.", solves, {"A(t)": A})


@theorem.example
def a_quadratic_field() -> Iterator[Step]:
    """A flow that can be solved."""
    network = NeuralODE(Matrix.identity(2), ["h1**2", "h1*h2"], [[0, 1]])
    yield Step.given("The solutions exist while $a₁t < 1$.", network)
    yield from on_a_closed_form(network)
