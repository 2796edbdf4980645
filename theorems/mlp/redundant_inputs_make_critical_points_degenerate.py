"""Redundant inputs keep C1 and turn C2 into C3.

Let $Φ(x) = Φ̄(Ax)$ on $X$, where $A$ has full row rank and $Φ̄$ is $C²$ on $A(X)$. Then $x$ is
critical for $Φ$ exactly when $Ax$ is critical for $Φ̄$. If $A$ is square, both have the same class.
Otherwise every critical point of $Φ$ is degenerate.

In a case, the network is $Φ̄$, on its whole space.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    Case,
    Layer,
    Matrix,
    OnExample,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    morse,
    normal_form,
    undecided,
)
from symmorse.lazy import sympy
from theorems.mlp.surgery import classified, is_of_class, mlp_example

theorem = Theorem(
    "KK-3.13",
    "Redundant inputs keep C1 and turn C2 into C3",
    paper=KK,
    label="Theorem 3.13",
    standing=Standing.HOLDS,
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)


def composed(network: MLP, A: Matrix) -> MLP:
    """x ↦ Φ̄(Ax)."""
    return MLP([network.layers[0].after(Layer(A)), *network.layers[1:]])


def _same(left: Verdict, right: Verdict | bool) -> Verdict:
    return decide.implies(left, right) & decide.implies(right, left)


@theorem.assume
def onto(A: Matrix) -> bool:
    """$A$ has full row rank."""
    return A.rank() == A.shape[0]


@theorem.conclude
def point_transfers(network: MLP, A: Matrix, x: Vector) -> Verdict:
    """$x$ is critical just when $Ax$ is, and degenerate just when $Ax$ is or $A$ is wide."""
    whole, y, is_wide = composed(network, A), A @ x, A.shape[0] < A.shape[1]
    critical = _same(morse.is_critical(whole, x), morse.is_critical(network, y))
    return critical & _same(
        morse.is_degenerate(whole, x), morse.is_degenerate(network, y) | is_wide
    )


@theorem.conclude
def class_transfers(network: MLP, A: Matrix, budget: Budget) -> Verdict:
    """$Φ$ has the class of $Φ̄$, except that a wide $A$ turns C2 into C3."""
    reduced = classified(network, budget.share(0.5))
    if reduced.morse_class is None:
        return undecided(reduced.verdict.reason)
    is_spread = A.shape[0] < A.shape[1] and reduced.morse_class != "C1"
    return is_of_class(
        composed(network, A), "C3" if is_spread else reduced.morse_class, budget=budget
    )


def by_the_chain_rule() -> Iterator[Step]:
    """Two inputs that act as one."""
    x, A = sympy.Matrix(sympy.symbols("x1:3")), sympy.Matrix([sympy.symbols("a1:3")])
    yield Step.given("Let $Φ̄$ be any $C²$ function of one variable, and $Φ(x) = Φ̄(Ax)$.", {"A": A})
    y, reduced = sympy.Symbol("y"), sympy.Function("f")
    whole, slope, bend = (reduced(y).diff(y, k).subs(y, (A * x)[0]) for k in range(3))
    hessian = sympy.hessian(whole, x)
    yield Step("$∇Φ = Φ̄′Aᵀ$.", decide.equal([whole.diff(t) for t in x], A.T * slope))
    yield Step("$H_Φ = Φ̄″AᵀA$.", decide.equal(hessian, A.T * bend * A), {"AᵀA": A.T * A})
    yield Step("So $det H_Φ = 0$.", decide.equal(hessian.det(), 0))


theorem.step(
    "$∇Φ(x) = Aᵀ∇Φ̄(Ax)$, and $H_Φ(x) = AᵀH̄A$, where $H̄$ is the Hessian of $Φ̄$ at $Ax$.",
    "This is the chain rule.",
    Symbolically("two inputs reduced to one", by_the_chain_rule),
)
theorem.step(
    "$x$ is critical for $Φ$ exactly when $Ax$ is critical for $Φ̄$. So both are of class C1, or "
    "neither is.",
    "$Aᵀ$ is injective, and every point of $A(X)$ is some $Ax$.",
)
theorem.step(
    "If $A$ is square, $H_Φ(x)$ is singular exactly when $H̄$ is. Otherwise it is always singular.",
    "A square $A$ is invertible. A wide $A$ has a kernel, which lies in that of $AᵀH̄A$.",
)


@theorem.unpack
def its_normal_form(network: MLP) -> Iterator[Case]:
    if form := normal_form(network):
        yield {"network": form.network.on(None), "A": form.coordinates}


critical_line = Theorem(
    "KK-3.14",
    "A critical line reduces to a maximum",
    paper=KK,
    label="Example 3.14",
    standing=Standing.HOLDS,
    uses=("KK-3.10", "KK-3.13"),
    statement="With zero biases, the softplus network $Φ$ with $W₁ = (1, 2; 2, 4)$ and "
    "$W̃₁ = (2, −1)$ has a line of degenerate critical points. Its normal form "
    "$Φ̄(y) = 2 softplus(y) − softplus(2y)$, in $y = x₁ + 2x₂$, has one critical point, a "
    "non-degenerate maximum.",
)


@critical_line.example
def line_and_maximum() -> Iterator[Step]:
    """The network and its normal form."""
    network, y = mlp_example("KK-3.14"), sympy.Symbol("y", real=True)
    yield Step.given("$W₁$ has rank 1.", network)
    form = normal_form(network)
    assert form is not None
    value, e = form.network.formula([y])[0], sympy.exp(y)
    yield Step(
        "$Φ(x) = Φ̄(x₁ + 2x₂)$.",
        composed(form.network, Matrix([[1, 2]])) == network,
        {"Φ̄(y)": value},
    )
    slope = 2 * e * (1 - e) / ((1 + e) * (1 + e**2))
    yield Step("$Φ̄′$ vanishes only at 0.", decide.equal(value.diff(y), slope), {"Φ̄′(y)": slope})
    bend = value.diff(y, 2).subs(y, 0)
    yield Step("$Φ̄″(0) = −1/2$.", decide.equal(2 * bend, -1), printed="$−0.5$")
    whole, reduced = classified(network), classified(form.network)
    yield Step(
        "$Φ$ is of class C3.", conditions.has_class(whole, "C3"), whole, figure="Figure 3.5(a)"
    )
    yield Step(
        "$Φ̄$ is of class C2.", conditions.has_class(reduced, "C2"), reduced, figure="Figure 3.5(b)"
    )


critical_line.step(
    "$Φ̄′(y) = 2e^y(1 − e^y)/((1 + e^y)(1 + e^{2y}))$ vanishes only at 0, and $Φ̄″(0) = −1/2$.",
    "Differentiate. The derivative of softplus is $e^y/(1 + e^y)$.",
    OnExample(line_and_maximum),
)
critical_line.step(
    "The critical points of $Φ$ form the line $x₁ + 2x₂ = 0$, and all are degenerate.",
    "$W₁ = (1; 2)A$ with the wide matrix $A = (1, 2)$, so $Φ(x) = Φ̄(Ax)$.",
    uses=["KK-3.13"],
)
