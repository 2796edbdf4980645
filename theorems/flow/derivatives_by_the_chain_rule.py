"""The gradient is a product through the flow's Jacobian.

Let $Φ(x) = W̃h_a(T) + b̃$, with $a = Wx + b$, be a scalar neural ODE with a $C¹$ field whose flow
reaches $T$. With the Jacobian $Y(T) = ∂h_a(T)/∂a$, its gradient is $∇Φ(x) = WᵀY(T)ᵀW̃ᵀ$.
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
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
)
from symmorse.calculus.flows import (
    FlowSymbols,
    closed_form,
    derive_flow,
    flow_formula,
    variational_network,
)
from symmorse.enclosure import ball_matrix
from symmorse.enclosure.flow import FlowAt
from symmorse.lazy import sympy
from theorems.flow import shared


def _partial_derivatives(network: NeuralODE, x: Vector, budget: Budget | None) -> list[FlowAt]:
    """Each ∂Φ/∂xⱼ as the output of a network, so integrated with no product of Jacobians."""
    partials = (variational_network(network, column) for column in network.lift.W.T.rows)
    return [shared.enclosed(partial, x, budget) for partial in partials]


def _solvable() -> tuple[NeuralODE, sympy.Matrix]:
    """A network with symbols for all weights, and its h(T) in terms of a."""
    network = shared.with_tildes(shared.stored("KK-4.19")).replace(field=["0", "h1*h2"])
    flow = closed_form(network)
    assert flow is not None
    return network, flow.time_map


theorem = Theorem(
    "KK-4.9",
    "The gradient is a product through the flow's Jacobian",
    paper=KK,
    label="Lemma 4.9",
    standing=Standing.HOLDS,
    uses=("KK-4.3",),
    about=NeuralODE,
)
theorem.setting(conditions.scalar_output)
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def gradient_is_the_product(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """$W̃Y(T)W$ is the row of the partial derivatives, each integrated on its own."""
    W, readout = map(ball_matrix, network.weights)
    product = readout * shared.enclosed(network, x, budget).jacobian * W
    direct = [partial.values[0] for partial in _partial_derivatives(network, x, budget)]
    return shared.agree(product.entries(), direct)


@theorem.derive
def gradient_by_the_chain_rule(network: NeuralODE) -> Iterator[Step]:
    """The product against the derivative of the closed form, where there is one."""
    derivation = derive_flow(network)
    if (value := flow_formula(network, derivation.x)) is not None:
        product = derivation.expand(derivation.gradient)
        is_equal = decide.equal(product, value.jacobian(derivation.x))
        yield Step("The gradient of the closed form is $WᵀY(T)ᵀW̃ᵀ$.", is_equal, {"∇Φ": product})


def gradient_of_a_solved_flow() -> Iterator[Step]:
    """The product is compared with the derivative of the solved network."""
    network, state = _solvable()
    names, (W, readout) = FlowSymbols.of(network), (M.to_sympy() for M in network.weights)
    Y = state.jacobian(names.a)
    yield Step.given("The network:", network)
    yield Step.given("Its flow from $a$, and the Jacobian:", {"h_a(1)": state, "Y(1)": Y})
    product = (readout * Y * W).xreplace(names.lifted(network, names.x))
    direct = [shared.solved(network, *names.x).diff(x) for x in names.x]
    yield Step(
        "At $a = Wx + b$, the row $W̃Y(1)W$ is $(∂Φ/∂x₁, ∂Φ/∂x₂)$.", decide.equal(product, direct)
    )


theorem.step(
    "$Φ$ is composed of $x ↦ Wx + b$, $a ↦ h_a(T)$ and $h ↦ W̃h + b̃$. These are $C¹$, with the "
    "Jacobians $W$, $Y(T)$ and $W̃$.",
    "Two are affine, and the flow is as smooth as its field.",
    uses=["KK-4.1"],
)
theorem.step(
    "So $∇Φ(x)ᵀ = W̃Y(T)W$, whose transpose is the claim.",
    "This is the chain rule.",
    Symbolically("widths 2-2-1 and one field", gradient_of_a_solved_flow),
)


hessian = Theorem(
    "KK-4.16",
    "The Hessian is a product through the states",
    paper=KK,
    label="Lemma 4.16",
    standing=Standing.HOLDS,
    uses=("KK-4.1", "KK-4.9"),
    about=NeuralODE,
    statement="Let $Φ$ be a scalar neural ODE with a $C²$ field whose flow reaches $T$, and let "
    "$η(a) = W̃h_a(T)$. Then the Hessian of $Φ$ is $H_Φ(x) = WᵀH_η(a)W$, where $a = Wx + b$.",
)
hessian.setting(conditions.scalar_output)
hessian.setting(shared.twice_differentiable_field)
hessian.setting(shared.flow_reaches_end)
hessian.unpack(shared.at_a_point)


@hessian.conclude
@shared.by_enclosures
def hessian_is_the_product(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """$WᵀH_η W$ is the matrix of the gradients of the partial derivatives."""
    eta = network.replace(W=Matrix.identity(network.states), b=None, domain=None)
    H = shared.enclosed(eta, network.lift.affine(x), budget, order=2).hessians[0]
    W = ball_matrix(network.lift.W)
    rows = (partial.gradients.entries() for partial in _partial_derivatives(network, x, budget))
    return shared.agree((W.transpose() * H * W).entries(), [entry for row in rows for entry in row])


@hessian.derive
def hessian_by_the_chain_rule(network: NeuralODE) -> Iterator[Step]:
    """The product against the second derivative of the closed form, where there is one."""
    derivation = derive_flow(network)
    if (value := flow_formula(network, derivation.x)) is not None:
        direct = value.jacobian(derivation.x).jacobian(derivation.x)
        product = derivation.expand(derivation.hessian)
        is_equal = decide.equal(product, direct)
        yield Step("The Hessian of the closed form is $WᵀH_η W$.", is_equal, {"H_Φ": product})


def hessian_of_a_solved_flow() -> Iterator[Step]:
    """The product is compared with the second derivative of the solved network."""
    network, state = _solvable()
    names, (W, readout) = FlowSymbols.of(network), (M.to_sympy() for M in network.weights)
    eta = readout.dot(state)
    H = sympy.hessian(eta, names.a)
    yield Step.given("The network:", network)
    yield Step.given("Its flow from $a$ gives:", {"η(a)": eta, "H_η(a)": H})
    product = (W.T * H * W).xreplace(names.lifted(network, names.x))
    direct = sympy.hessian(shared.solved(network, *names.x), names.x)
    yield Step(
        "At $a = Wx + b$, the matrix $WᵀH_η W$ is the Hessian of $Φ$.",
        decide.equal(product, direct),
    )


hessian.step(
    "$Φ(x) = η(Wx + b) + b̃$, and $η$ is $C²$ on an open set that holds every $Wx + b$.",
    "The flow is as smooth as its field.",
    uses=["KK-4.1"],
)
hessian.step(
    "So $∇Φ(x) = Wᵀ∇η(Wx + b)$, and its Jacobian is $WᵀH_η(Wx + b)W$.",
    "Apply the chain rule twice. The inner map has the constant Jacobian $W$.",
    Symbolically("widths 2-2-1 and one field", hessian_of_a_solved_flow),
)
