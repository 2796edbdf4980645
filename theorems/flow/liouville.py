"""Liouville's formula for the determinant of the flow.

Let the $m×m$ matrix $A(t)$ be continuous on an open interval, and let $Y′ = A(t)Y$ there. For any
two times in it, $det Y(t) = det Y(t₀) · exp ∫_{t₀}^t tr A(r) dr$.

For a neural ODE, $Y(t) = ∂h_a(t)/∂a$ is the Jacobian of the flow, $A(t)$ is $∂f/∂h$ along the
solution, and $Y(0) = I$. So the flow scales volume by the exponential of the integrated divergence
of its field. That $Y$ exists is part (a) of the lemma, KK-D.2a.
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb

from symmorse import (
    KK,
    Budget,
    InCoq,
    NeuralODE,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    decide,
)
from symmorse.calculus.flows import FlowSymbols, attempt, closed_form, liouville_determinant
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-D.2",
    "Liouville's formula for the determinant of the flow",
    paper=KK,
    label="Lemma D.2(b)",
    standing=Standing.CITED,
    about=NeuralODE,
)
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def formula_holds(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """$det Y(T)$ equals $exp ∫ tr A$. Each is integrated on its own."""
    flow = shared.enclosed(network, x, budget)
    return shared.agree([flow.determinant / flow.trace_integral.exp()], [arb(1)])


@theorem.derive
def on_a_closed_form(network: NeuralODE) -> Iterator[Step]:
    """The determinant of the closed form's Jacobian against the integral of the trace."""
    flow, by_trace = closed_form(network), liouville_determinant(network)
    if flow is not None and by_trace is not None:
        symbols = FlowSymbols.of(network)
        Y = flow.time_map.jacobian(flow.a).xreplace(symbols.lifted(network, symbols.x))
        if (determinant := attempt(lambda: Y.det(method="berkowitz"))) is not None:
            is_equal = decide.equal(determinant, by_trace)
            yield Step("$det Y(T) = exp ∫ tr A$.", is_equal, {"det Y(T)": by_trace})


def slope_of_the_determinant() -> Iterator[Step]:
    """The determinant solves a scalar linear equation."""
    A = sympy.Matrix(2, 2, shared.symbols("A₁₁ A₁₂ A₂₁ A₂₂"))
    Y = sympy.Matrix(2, 2, shared.symbols("Y₁₁ Y₁₂ Y₂₁ Y₂₂"))
    yield Step.given("At one time, let:", {"A": A, "Y": Y})
    yield Step.given("Then:", {"Y′": A * Y, "det Y": Y.det()})
    slope = sum(Y.det().diff(entry) * rate for entry, rate in zip(Y, A * Y, strict=True))
    expected = A.trace() * Y.det()
    yield Step(
        "In $(det Y)′$, by the product rule, the terms with $A₁₂$ and $A₂₁$ cancel.",
        decide.equal(slope, expected),
        {"(det Y)′": expected},
    )


theorem.step(
    "$(det Y)′ = tr(Y′C)$, where $C$ is the adjugate of $Y$.",
    "The derivative of $det Y$ by the entry $Y_{ij}$ is its cofactor, which is $C_{ji}$: expand "
    "along row $i$. The chain rule gives the sum of all $Y′_{ij}C_{ji}$, which is this trace.",
    InCoq("det_derive"),
)
theorem.step(
    "So $d(t) = det Y(t)$ solves the scalar equation $d′ = tr A · d$.",
    "$Y′C = AYC$, and $YC = d · I$ by Cramer's rule, whether or not $Y$ is invertible.",
    InCoq("liouville"),
    Symbolically("two states", slope_of_the_determinant),
)
theorem.step(
    "With $S(t) = ∫_{t₀}^t tr A(r) dr$, it follows that $d(t) = d(t₀) exp S(t)$.",
    "$S′ = tr A$, since $A$ is continuous. So $d · exp(−S)$ has the derivative "
    "$(d′ − tr A · d) exp(−S) = 0$, and keeps its value $d(t₀)$ on the interval.",
    InCoq("scalar_equation"),
)


@theorem.example
def both_sides_by_hand() -> Iterator[Step]:
    """Both sides, for a field whose flow can be solved."""
    network, h = shared.stored("KK-D.2"), shared.symbols("h1 h2")
    t, a1, a2 = shared.symbols("t a1 a2")
    f, a = network.field_formula(t, h), sympy.Matrix([a1, a2])
    yield Step.given(
        "Take $t₀ = 0$, times with $a₁t < 1$, and the field of `example:KK-D.2`:", {"f(t, h)": f}
    )
    room, decay = 1 - a1 * t, sympy.exp(-(t**2) / 2)
    state = sympy.Matrix([a1 / room, a2 * decay / room])
    along = dict(zip(h, state, strict=True))
    solves = decide.equal([state.diff(t), state.subs(t, 0)], [f.xreplace(along), a])
    yield Step("This solves $h′ = f(t, h)$ with $h(0) = a$.", solves, {"h_a(t)": state})
    Y = sympy.Matrix([[1 / room**2, 0], [a2 * t * decay / room**2, decay / room]])
    A = f.jacobian(h).xreplace(along)
    yield Step(
        "With $Y = ∂h_a/∂a$, and $A = ∂f/∂h$ at $h_a(t)$, we have $Y′ = AY$ and $Y(0) = I$.",
        decide.equal([Y, Y.diff(t), Y.subs(t, 0)], [state.jacobian(a), A * Y, sympy.eye(2)]),
        {"Y(t)": Y, "∂f/∂h": f.jacobian(h)},
    )
    determinant, integral = decay / room**3, -3 * sympy.log(room) - t**2 / 2
    yield Step(
        "The left side is the product of the diagonal of $Y$.",
        decide.equal(Y.det(), determinant),
        {"det Y(t)": determinant},
    )
    yield Step(
        "For the right side, $tr A = 3h₁ − t$ has the integral $S$ from 0 to $t$.",
        decide.equal([integral.diff(t), integral.subs(t, 0)], [A.trace(), 0]),
        {"tr A(t)": A.trace(), "S(t)": integral},
    )
    yield Step(
        "So $det Y(t) = exp S(t)$, as the formula says.",
        decide.equal(determinant, sympy.exp(integral)),
    )


@theorem.example
def without_a_closed_form() -> Iterator[Step]:
    """The formula gives the determinant even where the flow cannot be written down."""
    network, (t, *h) = shared.pendulum(), shared.symbols("t h1 h2")
    f, trace = network.field_formula(t, h), sympy.Rational(-1, 10)
    yield Step.given("The field of a damped pendulum:", {"f(t, h)": f})
    yield Step(
        "The trace of $∂f/∂h$ is $−1/10$ everywhere, so the formula gives $det Y(1) = exp(−1/10)$.",
        decide.equal(f.jacobian(h).trace(), trace),
        {"∂f/∂h": f.jacobian(h)},
    )
    determinant = shared.enclosed(network, [2]).determinant
    yield Step(
        "Integrating $Y$ itself, from $a = (2, 0)$, gives a determinant within $10⁻⁶$ of that.",
        shared.nearly_equal([determinant], [decide.enclose(sympy.exp(trace))]),
        {"det Y(1)": determinant.str(7, radius=False) + "…"},
    )
