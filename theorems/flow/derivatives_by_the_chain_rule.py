"""The gradient of a neural ODE is a product of three matrices.

With Y(T) = ∂h(T)/∂h(0) at h(0) = Wx + b, the gradient is ∇Φ(x) = WᵀY(T)ᵀW̃ᵀ.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Matrix,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
)
from symmorse.calculus.flows import derive_flow, flow_formula, variational_network
from symmorse.enclosure import ball_matrix
from symmorse.enclosure.flow import FlowAt
from theorems.flow import shared

theorem = Theorem(
    "KK-4.9",
    "The gradient is a product through the flow's Jacobian",
    paper=KK,
    label="Lemma 4.9",
    standing=Standing.HOLDS,
    uses=("KK-4.3",),
    about=NeuralODE,
)

hessian = Theorem(
    "KK-4.16",
    "The Hessian is a product through the states",
    paper=KK,
    label="Lemma 4.16",
    standing=Standing.HOLDS,
    uses=("KK-4.1", "KK-4.9"),
    about=NeuralODE,
    statement="Let η(a) = W̃h(T) for h(0) = a. The Hessian of Φ at x is WᵀHW, where H is the "
    "Hessian of η at Wx + b.",
)

theorem.setting(shared.differentiable_field)
hessian.setting(shared.twice_differentiable_field)
for statement in (theorem, hessian):
    statement.setting(conditions.scalar_output)
    statement.setting(shared.flow_reaches_end)
    statement.unpack(shared.at_a_point)


def _partial_derivatives(network: NeuralODE, x: Vector, budget: Budget | None) -> list[FlowAt]:
    """Each ∂Φ/∂xⱼ as the output of a network, so integrated with no product of Jacobians."""
    partials = (variational_network(network, column) for column in network.lift.W.T.rows)
    return [shared.enclosed(partial, x, budget) for partial in partials]


@theorem.conclude
@shared.by_enclosures
def gradient_is_the_product(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """W̃Y(T)W is the row of the partial derivatives, each integrated on its own."""
    W, readout = map(ball_matrix, network.weights)
    product = readout * shared.enclosed(network, x, budget).jacobian * W
    direct = [partial.values[0] for partial in _partial_derivatives(network, x, budget)]
    return shared.agree(product.entries(), direct)


@hessian.conclude
@shared.by_enclosures
def hessian_is_the_product(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """WᵀHW is the matrix of the gradients of the partial derivatives."""
    eta = network.replace(W=Matrix.identity(network.states), b=None, domain=None)
    H = shared.enclosed(eta, network.lift.affine(x), budget, order=2).hessians[0]
    W = ball_matrix(network.lift.W)
    rows = (partial.gradients.entries() for partial in _partial_derivatives(network, x, budget))
    return shared.agree((W.transpose() * H * W).entries(), [entry for row in rows for entry in row])


def _general() -> NeuralODE:
    return NeuralODE(
        [["w11", "w12"], ["w21", "w22"]], ["h1", "h1**2 - h2"], [["v1", "v2"]], b=["b1", "b2"]
    )


@theorem.derive
def gradient_by_the_chain_rule(network: NeuralODE | None = None) -> Iterator[Step]:
    """The product against the derivative of the closed form, where there is one."""
    derivation = derive_flow(network := network or _general())
    if (value := flow_formula(network, derivation.x)) is not None:
        product = derivation.expand(derivation.gradient)
        yield Step("∇Φ = WᵀY(T)ᵀW̃ᵀ", decide.equal(product, value.jacobian(derivation.x)), product)


@hessian.derive
def hessian_by_the_chain_rule(network: NeuralODE | None = None) -> Iterator[Step]:
    """The product against the second derivative of the closed form, where there is one."""
    derivation = derive_flow(network := network or _general())
    if (value := flow_formula(network, derivation.x)) is not None:
        direct = value.jacobian(derivation.x).jacobian(derivation.x)
        product = derivation.expand(derivation.hessian)
        yield Step("the Hessian is WᵀHW", decide.equal(product, direct), product)
