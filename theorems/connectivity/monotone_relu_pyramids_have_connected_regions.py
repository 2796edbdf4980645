"""ReLU pyramids with monotone blocks have connected regions.

Let a ReLU network on $ℝᵈ$ have widths that never increase up to the last hidden layer, and hidden
matrices of full rank. Suppose that each of these has a square block of columns whose inverse $V_l$
satisfies $V_l ≥ 0$ and $V_l b_l ≤ 0$. Then every decision region is open and path-connected.

Theorem A needs less. With $V_l ≥ 0$ alone, the pre-activations hold every point above one of their
own, and ReLU only moves points up. Nor is anything needed of $V₁$.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from symmorse import (
    LP,
    MLP,
    Budget,
    Fact,
    Layer,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    decide,
)
from symmorse.exact import Polyhedra, monotone_block
from symmorse.regions import hidden_layers, image
from theorems.connectivity import classifier_conditions as shared
from theorems.connectivity import symbolic_blocks as symbolic

theorem = Theorem(
    "LP-29",
    "ReLU pyramids with monotone blocks have connected regions",
    paper=LP,
    label="Theorem 29",
    standing=Standing.HOLDS,
    uses=("LP-25", "LP-28"),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)
theorem.assume(shared.relu)
theorem.assume(shared.pyramid)
theorem.assume(shared.full_rank)


@theorem.assume
def nonnegative_inverse(network: MLP, budget: Budget | None = None) -> Verdict:
    """If a hidden $W$ has invertible square blocks of columns, one has an inverse $V ≥ 0$."""
    return shared.each_layer(
        hidden_layers(network), lambda layer: shared.has_nonnegative_inverse(layer, budget)
    )


@theorem.assume
def nonpositive_shift(network: MLP, budget: Budget | None = None) -> Verdict:
    """If a hidden $W$ has blocks with an inverse $V ≥ 0$, one of them has $Vb ≤ 0$ as well."""
    return shared.each_layer(hidden_layers(network), lambda layer: _shifts_down(layer, budget))


theorem.conclude(shared.regions_are_connected)
theorem.derive(shared.by_theorem_a)


@theorem.example
def an_m_matrix() -> Iterator[Step]:
    """The second layer has negative weights but a non-negative inverse."""
    network = shared.example_mlp("LP-29")
    first, second, last = network.layers
    yield Step.given("A 2-2-2-2 network:", network)
    yield Step(
        "$V_l ≥ 0$ and $V_l b_l ≤ 0$ in both hidden layers.",
        nonnegative_inverse(network) & nonpositive_shift(network),
        {"V₂": second.W.inverse()},
    )
    yield Step(
        "The pre-activations $A₂$ contain the orthant.",
        image(MLP([first, Layer(second.W, second.b)])) >= Polyhedra.orthant([0, 0]),
    )
    yield Step(
        "An exact count finds each class in one piece.", shared.has_components(network, 1, 1)
    )
    shifted = MLP([first, Layer(second.W, [1, 1], "relu"), Layer(last.W, [0, 5])])
    yield Step(
        "With $b₂ = (1, 1)$ and the output bias $(0, 5)$ instead, $V₂b₂ ≤ 0$ fails, yet each class "
        "is still one piece.",
        ~nonpositive_shift(shifted) & shared.has_components(shifted, 1, 1),
    )


theorem.step(
    "In every hidden layer, the set $A_l$ of pre-activations is convex and contains the orthant "
    "${y ≥ 0}$, and $ReLU(A_l)$ is that orthant.",
    "Use induction. $A₁$ is the whole space, as $W₁$ has rank $n₁$. If $A_l$ contains the orthant, "
    "ReLU maps it onto the orthant. Then $A_{l+1}$ is an affine image of the orthant, so it is "
    "convex, and it contains the next orthant by Corollary 25.",
    OnExample(an_m_matrix),
    uses=["LP-14", "LP-25"],
)
theorem.step(
    "Every decision region is open and path-connected.",
    "The network is continuous, and $ReLU(A_l) ⊂ A_l$, so Theorem 28 applies.",
    OnExample(an_m_matrix),
    uses=["LP-28"],
)


def _shifts_down(layer: Layer, budget: Budget | None = None) -> Verdict:
    shifted = monotone_block(layer.W, layer.b.entries, budget)
    return decide.implies(monotone_block(layer.W, None, budget), shifted)


@conditions.for_symbols(nonnegative_inverse)
def where_nonnegative_inverse(network: MLP) -> Any:
    return symbolic.where_each_layer(
        hidden_layers(network), shared.has_nonnegative_inverse, symbolic.nonnegative_inverse
    )


@conditions.for_symbols(nonpositive_shift)
def where_nonpositive_shift(network: MLP) -> Any:
    return symbolic.where_each_layer(
        hidden_layers(network), _shifts_down, symbolic.nonpositive_shift, with_bias=True
    )
