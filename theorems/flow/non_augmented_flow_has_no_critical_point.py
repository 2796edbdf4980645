"""A non-augmented neural ODE has no critical point.

Let Φ be a scalar neural ODE with a C¹ field whose flow reaches T. If it has no more states than
inputs, and W and W̃ have full rank, then its gradient vanishes nowhere: Φ is of class C1.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Fact,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    morse,
)
from symmorse.calculus.flows import derive_flow
from symmorse.lazy import sympy
from symmorse.verdict import as_verdict
from theorems.flow import shared

theorem = Theorem(
    "KK-4.11",
    "Non-augmented neural ODEs have no critical point",
    paper=KK,
    label="Theorem 4.11",
    standing=Standing.HOLDS,
    uses=("KK-4.9", "KK-4.10", "KK-C.1"),
    about=NeuralODE,
    certifies=Fact.NO_CRITICAL_POINT,
)

earlier_result = Theorem(
    "KK-4.12",
    "This extends an earlier result for W = I",
    paper=KK,
    label="Remark 4.12",
    standing=Standing.CITED,
    uses=("KK-4.11",),
    about=NeuralODE,
    statement="Theorem 4.11 extends the known result that a neural ODE with as many states as "
    "inputs and W = I is not of class C2.",
)

theorem.setting(conditions.scalar_output)
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)


@theorem.assume
def non_augmented(network: NeuralODE) -> Verdict:
    """There are no more states than inputs."""
    return as_verdict(network.states <= network.inputs, shared.shape_of(network))


theorem.assume(conditions.full_rank)


@theorem.conclude
def not_critical(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """The gradient at x is not zero."""
    return shared.gradient_is_nonzero(network, x, budget)


@theorem.conclude
def no_critical_point(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C1."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1")


@theorem.derive
def by_a_left_inverse() -> Iterator[Step]:
    """The read-out can be recovered from the gradient, so they are zero only together."""
    network = NeuralODE([["w1", "w2", "w3"], [0, "w4", "w5"]], ["h2", "-sin(h1)"], [["v1", "v2"]])
    gradient = derive_flow(network).gradient
    W, readout = (M.to_sympy() for M in network.weights)
    Y = sympy.Matrix(2, 2, sympy.symbols("Y1:3(1:3)", real=True))
    yield Step("∇Φ = WᵀYᵀW̃ᵀ", decide.equal(gradient, W.T * Y.T * readout.T), gradient)
    recovered = Y.T.adjugate() * (W * W.T).adjugate() * W * gradient
    scale = Y.det() * (W * W.T).det()
    yield Step(
        "adj(Yᵀ)·adj(WWᵀ)·W∇Φ = det Y · det(WWᵀ) · W̃ᵀ", decide.equal(recovered, scale * readout.T)
    )
