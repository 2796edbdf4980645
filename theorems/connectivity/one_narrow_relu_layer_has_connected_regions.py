"""One narrow ReLU layer of full rank has connected regions.

Let a network on $ℝᵈ$ have one hidden layer, of $n₁ ≤ d$ ReLU neurons, whose matrix $W₁$ has full
rank. Then every decision region is open and path-connected, whatever the output layer.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Fact, InCoq, Standing, Step, Theorem, Verdict, as_verdict, conditions
from symmorse.regions import hidden_layers
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-30",
    "One narrow ReLU layer of full rank has connected regions",
    paper=LP,
    label="Theorem 30",
    standing=Standing.HOLDS,
    uses=("LP-28",),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)


@theorem.assume
def one_hidden_layer(network: MLP) -> Verdict:
    """There is one hidden layer."""
    depth = len(hidden_layers(network))
    return as_verdict(depth == 1, f"it has {depth} hidden layers")


theorem.assume(shared.relu)
theorem.assume(shared.pyramid)
theorem.assume(shared.full_rank)
theorem.conclude(shared.regions_are_connected)
theorem.derive(shared.by_theorem_a)

theorem.step(
    "The set $A₁$ of pre-activations is the whole space.",
    "$W₁$ has rank $n₁$.",
    InCoq("affine_onto"),
)
theorem.step(
    "Every decision region is open and path-connected.",
    "The network is continuous. The set $A₁$ is convex and contains $ReLU(A₁)$, so Theorem 28 "
    "applies.",
    InCoq("one_narrow_relu_layer_has_connected_regions"),
    uses=["LP-28"],
)


@theorem.example
def ties_split_nothing() -> Iterator[Step]:
    """Ties split nothing."""
    network = shared.example_mlp("LP-30")
    yield Step.given("The outputs $ReLU(x₁)$ and $ReLU(x₂)$ tie on a whole quadrant.", network)
    yield from shared.by_theorem_a(network)
    yield Step(
        "An exact count finds each class in one piece.", shared.has_components(network, 1, 1)
    )
