"""Redundant inputs keep class C1 and turn C2 into C3.

Let Φ(x) = Φ̄(Ax), where A has full row rank and Φ̄ is C². Then x is critical for Φ exactly when Ax
is critical for Φ̄. If A is square the class is the same; otherwise every critical point of Φ is
degenerate. In a case, the network is Φ̄ on its whole space.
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
    Standing,
    Step,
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
from theorems.mlp.surgery import classified, is_of_class, one_block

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
    """A has full row rank."""
    return A.rank() == A.shape[0]


@theorem.conclude
def point_transfers(network: MLP, A: Matrix, x: Vector) -> Verdict:
    """x is critical just when Ax is, and degenerate just when Ax is or A is wide."""
    whole, y, is_wide = composed(network, A), A @ x, A.shape[0] < A.shape[1]
    critical = _same(morse.is_critical(whole, x), morse.is_critical(network, y))
    return critical & _same(
        morse.is_degenerate(whole, x), morse.is_degenerate(network, y) | is_wide
    )


@theorem.conclude
def class_transfers(network: MLP, A: Matrix, budget: Budget) -> Verdict:
    """Φ has the class of Φ̄, except that a wide A turns C2 into C3."""
    reduced = classified(network, budget.share(0.5))
    if reduced.morse_class is None:
        return undecided(reduced.verdict.reason)
    is_spread = A.shape[0] < A.shape[1] and reduced.morse_class != "C1"
    return is_of_class(
        composed(network, A), "C3" if is_spread else reduced.morse_class, budget=budget
    )


@theorem.derive
def by_the_chain_rule() -> Iterator[Step]:
    """One reduced input and two given ones."""
    x, A = sympy.Matrix(sympy.symbols("x1:3")), sympy.Matrix([sympy.symbols("a1:3")])
    y, reduced = sympy.Symbol("y"), sympy.Function("f")
    whole, slope, bend = (reduced(y).diff(y, k).subs(y, (A * x)[0]) for k in range(3))
    hessian = sympy.hessian(whole, x)
    yield Step("∇Φ = Aᵀ∇Φ̄", decide.equal([whole.diff(t) for t in x], A.T * slope))
    yield Step("the Hessian is AᵀH̄A", decide.equal(hessian, A.T * bend * A), A.T * A)
    yield Step("which is singular", decide.equal(hessian.det(), 0))


@theorem.unpack
def its_normal_form(network: MLP) -> Iterator[Case]:
    if form := normal_form(network):
        yield {"network": form.network.on(None), "A": form.coordinates}


example = Theorem(
    "KK-3.14",
    "A critical line reduces to a maximum",
    paper=KK,
    label="Example 3.14",
    standing=Standing.HOLDS,
    uses=("KK-3.10", "KK-3.13"),
    statement="With zero biases, 2 softplus(y) − softplus(2y) has one critical point, a maximum. "
    "In the inputs y = x₁ + 2x₂ it becomes a line of degenerate ones.",
)


@example.example
def line_and_maximum() -> Iterator[Step]:
    """W₁ = (1, 2; 2, 4) and W̃₁ = (2, −1)."""
    reduced, A = MLP(one_block([1, 2], [0, 0], [2, -1], "softplus")), Matrix([[1, 2]])
    y = sympy.Symbol("y", real=True)
    value, e, form = reduced.formula([y])[0], sympy.exp(y), normal_form(composed(reduced, A))
    slope = 2 * e * (1 - e) / ((1 + e) * (1 + e**2))
    yield Step("the normal form is Φ̄", form is not None and form.network == reduced, value)
    yield Step("Φ̄′ vanishes only at 0", decide.equal(value.diff(y), slope), slope)
    bend = value.diff(y, 2).subs(y, 0)
    yield Step("Φ̄″(0) = −1/2", decide.equal(2 * bend, -1), bend, printed="−0.5")
    yield Step("Φ̄ is of class C2", is_of_class(reduced, "C2"))
    yield Step("Φ is of class C3", is_of_class(composed(reduced, A), "C3"))
