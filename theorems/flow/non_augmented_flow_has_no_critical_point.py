"""Non-augmented neural ODEs have no critical point.

Let $Φ$ be a scalar neural ODE with a $C¹$ field whose flow reaches $T$. If it has no more states
than inputs, and $W$ and $W̃$ have full rank, then $∇Φ$ is nowhere zero: $Φ$ is of class C1.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Fact,
    InCoq,
    NeuralODE,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    as_verdict,
    conditions,
    decide,
    morse,
)
from symmorse.lazy import sympy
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
theorem.setting(conditions.scalar_output)
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)


@theorem.assume
def non_augmented(network: NeuralODE) -> Verdict:
    """There are no more states than inputs."""
    return as_verdict(network.states <= network.inputs, shared.shape_of(network))


theorem.assume(conditions.full_rank)


@theorem.conclude
def not_critical(network: NeuralODE, x: Vector) -> Verdict:
    """The gradient at $x$ is not zero."""
    return ~morse.is_critical(network, x)


@theorem.conclude
def no_critical_point(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C1."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1")


def readout_from_the_gradient() -> Iterator[Step]:
    """The read-out can be recovered from the gradient, so they are zero only together."""
    W = sympy.Matrix(2, 3, shared.symbols("w₁₁ w₁₂ w₁₃ w₂₁ w₂₂ w₂₃"))
    Y = sympy.Matrix(2, 2, shared.symbols("Y₁₁ Y₁₂ Y₂₁ Y₂₂"))
    readout = sympy.Matrix([shared.symbols("w̃1 w̃2")])
    yield Step.given("The factors of $∇Φᵀ$:", {"W̃": readout, "Y": Y, "W": W})
    recovered = readout * Y * W * W.T * (W * W.T).adjugate() * Y.adjugate()
    yield Step(
        "Multiplying $∇Φᵀ$ by $Wᵀ$, and then by the adjugates of $WWᵀ$ and $Y$, gives "
        "$det(WWᵀ) · det Y · W̃$. None of these three is zero.",
        decide.equal(recovered, (W * W.T).det() * Y.det() * readout),
    )


theorem.step(
    "$∇Φ(x)ᵀ = W̃Y(T)W$, where $Y(T)$ is the Jacobian of the flow at $Wx + b$.",
    "This is the chain rule.",
    uses=["KK-4.9"],
)
theorem.step(
    "Each factor has full rank, and their sizes are $1×m$, $m×m$ and $m×n$, with $1 ≤ m ≤ n$.",
    "The Jacobian of a flow is invertible. The rest is the hypotheses.",
    uses=["KK-4.10"],
)
theorem.step(
    "So the row $∇Φ(x)ᵀ$ has rank 1, and is not zero.",
    "A product of matrices of full rank with monotone dimensions has full rank.",
    InCoq("monotone_products_have_full_rank", "KK-C.1"),
    Symbolically("widths 3-2-1", readout_from_the_gradient),
    uses=["KK-C.1"],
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
    "inputs and $W = I$ is not of class C2.",
)
