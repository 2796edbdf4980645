"""Degenerate neural ODEs are C1 or C3.

Let $Φ$ be a scalar neural ODE with a $C²$ field whose flow reaches $T$. If $W$ or $W̃$ lacks full
rank, then every critical point of $Φ$ is degenerate.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    Fact,
    Network,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    decide,
    morse,
)
from symmorse.calculus.flows import derive_flow
from theorems.flow import shared

theorem = Theorem(
    "KK-4.17",
    "Degenerate neural ODEs are C1 or C3",
    paper=KK,
    label="Theorem 4.17",
    standing=Standing.HOLDS,
    uses=("KK-4.16",),
    about=NeuralODE,
    certifies=Fact.NO_REGULAR_CRITICAL_POINT,
)
theorem.setting(conditions.scalar_output)
theorem.setting(shared.twice_differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.assume(shared.degenerate)


@theorem.conclude
def no_regular_critical_point(network: Network, budget: Budget | None = None) -> Verdict:
    """The class is C1 or C3."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1", "C3")


def a_kernel_vector() -> Iterator[Step]:
    """The flow need not be known."""
    network = shared.pendulum().replace(W=[[1, 2], [3, 6]])
    derivation, kernel = derive_flow(network), network.lift.W.kernel().to_sympy()
    hessian = derivation.expand(derivation.hessian)
    yield Step.given("A damped pendulum behind a matrix of rank 1.", network)
    yield Step(
        "With unknowns for the derivatives of the flow, $H_Φ v = 0$.",
        decide.equal(hessian * kernel, [0, 0]),
        {"v": kernel},
    )


theorem.step(
    "If $W̃$ lacks full rank, the Hessian $H_Φ$ is zero.",
    "A row that lacks full rank is zero, so $Φ$ is the constant $b̃$.",
)
theorem.step(
    "If $W$ lacks full rank, there is a $v ≠ 0$ with $H_Φ(x)v = 0$ for every $x$.",
    "The rank of $W$ is below $n$, so $Wv = 0$ for some $v ≠ 0$. And $H_Φ = WᵀH_η W$.",
    OnExample(a_kernel_vector),
    uses=["KK-4.16"],
)
theorem.step(
    "So $Φ$ is of class C3 if it has a critical point, and of class C1 if it has none.",
    "In both cases the Hessian is singular everywhere.",
)


as_for_mlps = Theorem(
    "KK-4.18",
    "A deficient first or last matrix excludes C2",
    paper=KK,
    label="Remark 4.18",
    standing=Standing.HOLDS,
    uses=("KK-3.10", "KK-3.13", "KK-3.25d", "KK-4.17"),
    about=(NeuralODE, MLP),
    statement="Let $Φ$ be a scalar neural ODE or MLP built from $C²$ parts. If its first or its "
    "last matrix lacks full rank, it is not of class C2.",
)
as_for_mlps.setting(conditions.scalar_output)


@as_for_mlps.setting
def twice_differentiable(network: MLP | NeuralODE, budget: Budget | None = None) -> Verdict:
    """The network is defined, and built from $C²$ parts."""
    if isinstance(network, MLP):
        return conditions.twice_differentiable(network)
    tests = shared.twice_differentiable_field, shared.flow_reaches_end
    return decide.all(test(network, budget) for test in tests)


as_for_mlps.assume(shared.degenerate)
as_for_mlps.conclude(no_regular_critical_point)

as_for_mlps.step("The claim holds for a neural ODE.", "It is degenerate.", uses=["KK-4.17"])
as_for_mlps.step(
    "An MLP whose last matrix lacks full rank is of class C3.",
    "That matrix is a row, so it is zero, and $Φ$ is constant.",
)
as_for_mlps.step(
    "An MLP whose first matrix $W₁$ lacks full rank has a singular Hessian everywhere, so it is "
    "not of class C2.",
    "It is $g(W₁x + b₁)$ for a $C²$ function $g$, so its Hessian is $W₁ᵀH_g W₁$. And $W₁v = 0$ for "
    "some $v ≠ 0$.",
    uses=["KK-3.1"],
)


@as_for_mlps.example
def side_by_side() -> Iterator[Step]:
    """A valley along $x₁ + x₂ = 0$, behind a first matrix of rank 1."""
    flow = shared.parabola().replace(W=[[1, 1], [0, 0]])
    layers = MLP.of([[[1, 1], [-1, -1]], [[1, 1]]], activation="softplus")
    for text, network in (("As a neural ODE:", flow), ("As an MLP:", layers)):
        found = morse.critical_points(network, shared.limited(None))
        yield Step.given(text, network)
        yield Step("Its class is C3.", conditions.has_class(found, "C3"))
