"""The flow is as smooth as its field.

Let $f(t, h)$ be $Cᵏ$ in the state, for some $k ≥ 1$, and let $h_a$ solve $h′ = f(t, h)$ with
$h_a(0) = a$. Then $h_a$ is unique. The states $a$ whose solution lasts until $T$ form an open set,
and on it $h_a(T)$ is a $Cᵏ$ function of $a$.
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb

from symmorse import (
    KK,
    MLP,
    Budget,
    Evidence,
    Layer,
    Matrix,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    decide,
    proved,
    undecided,
)
from symmorse.calculus.flows import flow_exists
from symmorse.enclosure.flow import FlowAt
from symmorse.lazy import sympy
from theorems.flow import shared

ONLY_PROVES = "an enclosure can show that a derivative exists, but not that it is missing"


def _has_derivatives(flow: FlowAt) -> Verdict:
    entries = [entry for matrix in (flow.gradients, *flow.hessians) for entry in matrix.entries()]
    if all(entry.is_finite() for entry in entries):
        return proved("the variational equations reach T", Evidence.ENCLOSURE)
    return undecided("a derivative is not enclosed")


theorem = Theorem(
    "KK-4.1",
    "The flow is as smooth as its field",
    paper=KK,
    label="Lemma 4.1",
    standing=Standing.HOLDS,
    irrefutable=ONLY_PROVES,
    about=NeuralODE,
)
theorem.setting(shared.twice_differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def state_has_derivatives(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """Every coordinate of $h_a(T)$ has an enclosed first and second derivative at $a = Wx + b$."""
    identity = Matrix.identity(network.states)
    flow_itself = network.replace(W=identity, b=None, W_out=identity, b_out=None, domain=None)
    return _has_derivatives(shared.enclosed(flow_itself, network.lift.affine(x), budget, order=2))


theorem.step(
    "The solution $h_a$ is unique.",
    "The derivative $∂f/∂h$ is continuous, so $f$ is Lipschitz in $h$ on each compact set.",
    uses=["KK-4.4"],
)
theorem.step(
    "The states $a$ whose solution lasts until $T$ form an open set. There $h_a(T)$ is $C¹$ in "
    "$a$, and its Jacobian is $Y(T)$, where $Y′ = (∂f/∂h)Y$ and $Y(0) = I$.",
    "This is the classical theorem on dependence on the initial state. It settles $k = 1$.",
    uses=["KK-D.1"],
)
theorem.step(
    "For $k ≥ 2$, the pair $(h, Y)$ solves an equation whose field is $C^{k−1}$ in the state, and "
    "it lasts as long as $h$ does.",
    "That field is $(f, (∂f/∂h)Y)$. Once $h$ is known, the equation for $Y$ is linear.",
    uses=["KK-D.2a"],
)
theorem.step(
    "So $h_a(T)$ is $Cᵏ$ in $a$.",
    "By induction on $k$, applied to the pair, its Jacobian $Y(T)$ is $C^{k−1}$ in $a$.",
)


@theorem.example
def solutions_must_last() -> Iterator[Step]:
    """A smooth field does not make the solutions last."""
    network, x = NeuralODE([[1]], ["h1**2"], [[1]]), shared.symbols("x")
    yield Step.given("The solution from $x > 0$ ends at the time $1/x$.", network)
    value = shared.solved(network, x)
    yield Step("For $x < 1$ the map is smooth.", decide.equal(value, x / (1 - x)), {"Φ(x)": value})
    yield Step("Every solution from $0 < x < 1$ reaches $T = 1$.", flow_exists(network.on((0, 1))))
    yield Step("Some solution from $0 < x < 2$ does not.", ~flow_exists(network.on((0, 2))))


@theorem.example
def no_smoother_than_the_field() -> Iterator[Step]:
    """A kink of the field is passed on to the flow."""
    network = NeuralODE([[1]], MLP([Layer([[1]], activation="relu")]), [[1]])
    yield Step.given("Positive states grow like $exp(t)$, and negative ones rest.", network)
    right, left = (shared.enclosed(network, [x]).jacobian.entries() for x in (1, -1))
    yield Step("$Φ′(1)$ is within $10⁻⁶$ of $e$.", shared.nearly_equal(right, [arb(1).exp()]))
    yield Step("$Φ′(−1)$ is within $10⁻⁶$ of 1.", shared.nearly_equal(left, [arb(1)]))


network_is_smooth = Theorem(
    "KK-4.3",
    "A neural ODE is as smooth as its field",
    paper=KK,
    label="Lemma 4.3",
    standing=Standing.HOLDS,
    irrefutable=ONLY_PROVES,
    uses=("KK-4.1",),
    about=NeuralODE,
    statement="If the field is $Cᵏ$ in the state, with $k ≥ 1$, and the flow reaches $T$, then "
    "$Φ(x) = W̃h_{Wx+b}(T) + b̃$ is $Cᵏ$.",
)
network_is_smooth.setting(shared.twice_differentiable_field)
network_is_smooth.setting(shared.flow_reaches_end)
network_is_smooth.unpack(shared.at_a_point)


@network_is_smooth.conclude
@shared.by_enclosures
def output_has_derivatives(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """$Φ$ has an enclosed gradient and Hessian at $x$."""
    return _has_derivatives(shared.enclosed(network, x, budget, order=2))


def between_affine_maps() -> Iterator[Step]:
    """The affine maps only scale the derivatives of the flow."""
    x, w, readout, b = shared.symbols("x w w̃ b")
    network = NeuralODE([[w]], ["h1**2"], [[readout]], b=[b])
    yield Step.given("This flow reaches $T = 1$ where $wx + b < 1$.", network)
    value = shared.solved(network, x)
    slopes = {
        name: readout * w**k * sympy.factorial(k) / (1 - w * x - b) ** (k + 1)
        for k, name in enumerate(("Φ′(x)", "Φ″(x)", "Φ‴(x)"), 1)
    }
    found = [value.diff(x, k) for k in (1, 2, 3)]
    yield Step(
        "There $Φ$ and its first derivatives are:",
        decide.equal(found, [*slopes.values()]),
        {"Φ(x)": value, **slopes},
    )


network_is_smooth.step(
    "The map $a ↦ h_a(T)$ is $Cᵏ$ on an open set that holds every $Wx + b$.",
    "The flow is as smooth as its field.",
    uses=["KK-4.1"],
)
network_is_smooth.step(
    "So $Φ$ is $Cᵏ$.",
    "It is that map between two affine maps, and the chain rule applies.",
    OnExample(between_affine_maps),
)
