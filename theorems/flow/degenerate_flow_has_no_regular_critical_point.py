"""A degenerate neural ODE has only degenerate critical points.

Let Φ be a scalar neural ODE with a C² field whose flow reaches T. If W or W̃ lacks full rank, then
Φ is of class C1 or C3.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    Fact,
    Matrix,
    Network,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    decide,
    morse,
    undecided,
)
from symmorse.calculus.flows import derive_flow
from symmorse.morse.flows.constant import flow_is_constant
from symmorse.verdict import as_verdict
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

hidden_bottleneck = Theorem(
    "KK-4.6",
    "A degenerate neural ODE hides a bottleneck",
    paper=KK,
    label="Remark 4.6",
    standing=Standing.HOLDS,
    about=NeuralODE,
    statement="If W lacks full rank, the input passes through fewer dimensions than there are "
    "inputs or states; if W̃ does, the output is constant. Either way Φ ignores some direction.",
)

as_for_mlps = Theorem(
    "KK-4.18",
    "A deficient first or last matrix excludes C2",
    paper=KK,
    label="Remark 4.18",
    standing=Standing.HOLDS,
    uses=("KK-3.10", "KK-3.13", "KK-3.25d", "KK-4.17"),
    about=(NeuralODE, MLP),
    statement="For a smooth scalar neural ODE or MLP alike, a first or last matrix that lacks full "
    "rank rules out class C2.",
)


def degenerate(network: Network) -> Verdict:
    """The first or the last weight matrix lacks full rank."""
    ends = network.weights[0], network.weights[-1]
    return as_verdict(not all(W.has_full_rank() for W in ends), "both have full rank")


for statement in (theorem, hidden_bottleneck, as_for_mlps):
    statement.setting(conditions.scalar_output)
    statement.assume(degenerate)
theorem.setting(shared.twice_differentiable_field)
theorem.setting(shared.flow_reaches_end)
hidden_bottleneck.setting(shared.flow_reaches_end)


@as_for_mlps.setting
def twice_differentiable(network: Network, budget: Budget | None = None) -> Verdict:
    """The network is defined, and built from C² parts."""
    if isinstance(network, MLP):
        return conditions.twice_differentiable(network)
    tests = shared.twice_differentiable_field, shared.flow_reaches_end
    return decide.all(test(network, budget) for test in tests)


@theorem.conclude
@as_for_mlps.conclude
def no_regular_critical_point(network: Network, budget: Budget | None = None) -> Verdict:
    """The class is C1 or C3."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1", "C3")


@hidden_bottleneck.conclude
def ignores_a_direction(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """Φ is constant on some line through the middle of the domain."""
    n, box = network.inputs, network.domain
    direction = network.lift.W.kernel().beside(Matrix.identity(n)).T.rows[0]
    if box is None:
        line = network.restricted([0] * n, [direction])
    else:
        length = min(high - low for low, high in box.sides) / (2 * max(map(abs, direction)))
        line = network.restricted(box.centre, [direction], (-length, length))
    constant = flow_is_constant(line, shared.limited(budget))
    return undecided("the line tried is not one") if constant.is_refuted and n > 1 else constant


@theorem.derive
def by_a_kernel_vector() -> Iterator[Step]:
    """Whatever the field, a vector that W sends to zero is in the kernel of the Hessian WᵀHW."""
    network = shared.pendulum().replace(W=[[1, 2], [3, 6]], W_out=[["v1", "v2"]])
    derivation, kernel = derive_flow(network), network.lift.W.kernel().to_sympy()
    hessian = derivation.expand(derivation.hessian)
    yield Step(
        "the Hessian sends the kernel of W to zero", decide.equal(hessian * kernel, [0, 0]), kernel
    )
    yield Step("so it is singular", decide.equal(hessian.det(), 0))


@hidden_bottleneck.example
def through_one_dimension() -> Iterator[Step]:
    """Three inputs reach two states through one number."""
    network = shared.pendulum().replace(W=[[1, 2, 3], [2, 4, 6]])
    P, Q = network.lift.W.factor()
    yield Step(
        "W = PQ, where Q has one row", P @ Q == network.lift.W and Q.shape[0] == 1, Q.to_sympy()
    )
    yield Step("Φ ignores a direction", ignores_a_direction(network))
    yield Step("with W̃ = 0 it is constant", flow_is_constant(network.replace(W_out=[[0, 0]])))


@as_for_mlps.example
def side_by_side() -> Iterator[Step]:
    """A parabola's worth of curvature behind a first matrix of rank 1, in both architectures."""
    flow = shared.parabola().replace(W=[[1, 1], [0, 0]])
    layers = MLP.of([[[1, 1], [-1, -1]], [[1, 1]]], activation="softplus")
    for network in (flow, layers):
        found = morse.critical_points(network, shared.limited(None))
        yield Step(f"the {network} is C3", conditions.has_class(found, "C3"), network)
