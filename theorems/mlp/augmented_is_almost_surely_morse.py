"""Augmented MLPs are almost surely Morse.

Let the widths be augmented and the activations $C²$ with $σ′ ≠ 0$. Then, outside a null set of
weights and biases, the network is of class C1 or C2.

This certifies no given network. Only a degenerate critical point that all nearby networks share
could refute it.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Architecture,
    Layer,
    Standing,
    Step,
    Symbolically,
    Theorem,
    architecture,
    conditions,
    decide,
)
from symmorse.lazy import sympy
from theorems.mlp.almost_all_weights import almost_surely_morse
from theorems.mlp.onto_mixed_derivatives_give_morse_functions import rank_condition
from theorems.mlp.surgery import centre, is_of_class, mlp_example

theorem = Theorem(
    "KK-3.22",
    "Augmented MLPs are almost surely Morse",
    paper=KK,
    label="Theorems 3.22 and B.1",
    standing=Standing.HOLDS,
    aliases=("KK-B.1",),
    uses=("KK-3.6", "KK-3.15", "KK-3.20", "KK-C.1"),
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)


@theorem.assume
def augmented(network: MLP) -> bool:
    """The widths rise above the input width and then never increase."""
    return architecture(network) == Architecture.AUGMENTED


theorem.assume(conditions.full_rank)
theorem.assume(conditions.regular_activations)
theorem.conclude(almost_surely_morse)


@theorem.derive
def rank_at_the_centre(network: MLP) -> Iterator[Step]:
    """The rank condition for this network."""
    verdict = rank_condition(network, centre(network))
    yield Step("At the centre of the domain, $∂∇Φ/∂v$ has rank $n$.", verdict)


def columns_of_one_layer() -> Iterator[Step]:
    """The identity, at the input layer."""
    network, x = MLP.symbolic([2, 3, 1]), sympy.symbols("x1:3", real=True)
    yield Step.given("Here $y = x$, $V = W₁$ and $c = b₁$.", network)
    value, first = network.formula(x), network.layers[0]
    gradient, V, c = value.jacobian(x).T, first.W.to_sympy(), first.b.to_sympy()
    columns = [gradient.diff(V[0, j]) - x[j] * gradient.diff(c[0]) for j in range(2)]
    yield Step(
        "$∂∇Φ/∂V_{1j} − x_j ∂∇Φ/∂c₁ = δ₁∇x_j$ for $j = 1, 2$, where $δ₁ = ∂Φ/∂c₁$.",
        decide.equal(sympy.Matrix.hstack(*columns), value.diff(c[0])[0] * sympy.eye(2)),
    )


theorem.step(
    "Let $y$ be the value of a layer $i$, after its activation if it has one, and let the next "
    "layer begin with $z = Vy + c$. With $δ = ∂Φ/∂z$, we have "
    "$∂∇Φ/∂V_{kj} − y_j ∂∇Φ/∂c_k = δ_k∇y_j$.",
    "$∂Φ/∂c_k = δ_k$ and $∂Φ/∂V_{kj} = δ_k y_j$. Take gradients in $x$, with the product rule; "
    "$Φ$ is $C²$ in $x$ and the weights together, so the derivatives commute.",
    Symbolically("widths 2-3-1", columns_of_one_layer),
)
theorem.step(
    "Let $Y = ∂y/∂x$ and $Z = ∂Φ/∂y = δV$. For almost all weights and biases $v$, no degenerate "
    "critical point has both $rank Y = n$ and $Z ≠ 0$.",
    "The pairs $(x, v)$ with both properties form an open set. On it some $δ_k$ is not zero and "
    "the $∇y_j$ span $ℝⁿ$, so by step 1 the matrix $∂∇Φ/∂v$ has rank $n$. The set is a countable "
    "union of products of open boxes, and each gives a null set of exceptions.",
    uses=["KK-3.20"],
)
theorem.step(
    "If $i$ is a widest layer and all matrices have full rank, then $rank Y = n$ and $Z ≠ 0$ at "
    "every point.",
    "The widths never decrease up to layer $i$ and never increase after it, and no slope is zero. "
    "So $Y$ and $Z$ are monotone products of matrices of full rank.",
    uses=["KK-3.15", "KK-C.1"],
)
theorem.step(
    "So almost all weights give a Morse function.",
    "The exceptions lie in the null set of step 2, or in the null set of deficient ranks.",
    uses=["KK-3.6"],
)


@theorem.example
def an_exception() -> Iterator[Step]:
    """The null set is not empty."""
    network = mlp_example("KK-3.22")
    yield Step.given("The augmented network $tanh 2x − 2 tanh x$:", network)
    yield Step("At 0, $∂∇Φ/∂v$ has rank 1.", rank_condition(network, centre(network)))
    yield Step("Yet it is of class C3, so it is an exception.", is_of_class(network, "C3"))
    nearby = MLP([network.layers[0], Layer([["-199/100", 1]])])
    yield Step("With $W̃₁ = (−1.99, 1)$ it is of class C2.", is_of_class(nearby, "C2"))
