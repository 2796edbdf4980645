"""Liouville's formula: the flow scales volume by the exponential of its divergence.

Let Y′ = A(t)Y, with A continuous and Y(0) = I. Then det Y(T) = exp ∫₀ᵀ tr A(t) dt. For a neural
ODE, A is ∂f/∂h along the solution.
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb

from symmorse import KK, Budget, NeuralODE, Standing, Step, Theorem, Vector, Verdict, decide
from symmorse.budget import bounded
from symmorse.calculus.flows import FlowSymbols, closed_form, liouville_determinant
from symmorse.exact import vector
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-D.2",
    "Liouville's formula for the determinant of the flow",
    paper=KK,
    label="Lemma D.2",
    standing=Standing.CITED,
    about=NeuralODE,
)

jacobian_is_invertible = Theorem(
    "KK-4.10",
    "The flow's Jacobian is invertible",
    paper=KK,
    label="Proposition 4.10",
    irrefutable="an enclosure can show that a determinant is not zero, but not that it is",
    standing=Standing.HOLDS,
    uses=("KK-4.1", "KK-D.1", "KK-D.2"),
    about=NeuralODE,
    statement="For a C¹ field whose flow reaches T, the Jacobian Y(T) = ∂h(T)/∂h(0) has full rank.",
)

for statement in (theorem, jacobian_is_invertible):
    statement.setting(shared.differentiable_field)
    statement.setting(shared.flow_reaches_end)
    statement.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def formula_holds(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """det Y(T) equals exp ∫ tr A. Each is integrated on its own."""
    flow = shared.enclosed(network, x, budget)
    return shared.agree([flow.determinant / flow.trace_integral.exp()], [arb(1)])


@theorem.derive
def by_differentiating_the_determinant() -> Iterator[Step]:
    """The determinant solves a scalar linear equation."""
    for m in (2, 3):
        A, Y = (sympy.Matrix(m, m, sympy.symbols(f"{stem}:{m * m}")) for stem in "ay")
        det = Y.det()
        slope = sum(det.diff(y) * rate for y, rate in zip(Y, A * Y, strict=True))
        yield Step(f"(det Y)′ = tr A · det Y for {m} states", decide.equal(slope, A.trace() * det))


@theorem.derive
def on_a_closed_form(network: NeuralODE | None = None) -> Iterator[Step]:
    """The determinant of the closed form's Jacobian against the integral of the trace."""
    network = network or NeuralODE([[1], [2]], ["h1**2", "(h1 - t)*h2"], [[0, 1]], T="1/2")
    flow, by_trace = closed_form(network), liouville_determinant(network)
    if flow is not None and by_trace is not None:
        symbols = FlowSymbols.of(network)
        Y = flow.time_map.jacobian(flow.a).xreplace(symbols.lifted(network, symbols.x))
        if (determinant := bounded(lambda: Y.det(method="berkowitz"))) is not None:
            yield Step("det Y(T) = exp ∫ tr A", decide.equal(determinant, by_trace), by_trace)


@theorem.example
def without_a_closed_form() -> Iterator[Step]:
    """The damped pendulum has no elementary flow, but its trace is constant."""
    by_trace = liouville_determinant(shared.pendulum())
    yield Step(
        "det Y(1) = e^(−1/10)", decide.equal(by_trace, sympy.exp(-sympy.S.One / 10)), by_trace
    )
    flow = shared.enclosed(shared.pendulum(), [2])
    yield Step(
        "the integrator agrees to six decimals",
        shared.nearly_equal([flow.determinant], [decide.enclose(by_trace)]),
    )


@jacobian_is_invertible.conclude
@shared.by_enclosures
def determinant_is_nonzero(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """The determinant of the enclosed Y(T) is not zero."""
    return decide.nonzero(shared.enclosed(network, x, budget).determinant)


@jacobian_is_invertible.derive
def as_an_exponential() -> Iterator[Step]:
    """By Liouville's formula the determinant is the exponential of a real number."""
    determinant = liouville_determinant(NeuralODE([[1], [0]], ["0", "sin(h1)*h2 + t*h1"], [[0, 1]]))
    positive = sympy.exp(sympy.sin(sympy.Symbol("x1", real=True)))
    yield Step("with trace sin h₁, it is e^(sin x)", decide.equal(determinant, positive), positive)


@jacobian_is_invertible.example
def along_a_pendulum() -> Iterator[Step]:
    """The enclosed Jacobian of the damped pendulum."""
    for x in (0, 3):
        yield Step(
            f"det Y(1) ≠ 0 from x = {x}", determinant_is_nonzero(shared.pendulum(), vector([x]))
        )
