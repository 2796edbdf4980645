"""Convex layer images that ReLU keeps give connected regions.

Let a ReLU network on $ℝᵈ$ have convex sets of pre-activations $A_l$, with $ReLU(A_l) ⊂ A_l$ in
every hidden layer. Then every decision region is path-connected.

Convexity need not be assumed: it follows from the inclusions, layer by layer.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    LP,
    MLP,
    Budget,
    Erratum,
    Fact,
    InCoq,
    Layer,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    decide,
    proved,
)
from symmorse.regions import folded_layers
from theorems.connectivity import classifier_conditions as shared
from theorems.connectivity.convex_layer_images_give_connected_regions import (
    has_convex_image,
    invariant_images,
)

theorem = Theorem(
    "LP-28",
    "Convex layer images that ReLU keeps give connected regions",
    paper=LP,
    label="Theorem 28",
    standing=Standing.FAULTY,
    uses=("LP-12", "LP-27"),
    erratum=Erratum(
        "The proof pulls a connected set back through an affine map merely because that map is "
        "onto. This is Lemma 12, which is false.",
        "Each of these maps has a convex domain, so LP-P mends the step. The result is Theorem A "
        "(LP-A) for ReLU.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)
theorem.assume(shared.relu)


@theorem.assume
def relu_keeps_images(network: MLP, budget: Budget | None = None) -> Verdict:
    """$ReLU(A_l) ⊂ A_l$ for the pre-activations $A_l$ of each hidden layer, on all of $ℝᵈ$."""
    return invariant_images(network.on(None), budget)


@theorem.assume
def convex_preactivations(network: MLP, budget: Budget | None = None) -> Verdict:
    """Every set of pre-activations $A_l$ is convex."""
    if (shared.relu(network) & relu_keeps_images(network, budget)).is_proved:
        return proved("ReLU cuts each A_l by an orthant")
    layers = folded_layers(network)
    return decide.all(
        has_convex_image(MLP([*(layers[k] for k in layers if k < n), Layer(last.W, last.b)])).at(
            f"A_{n}"
        )
        for n, last in list(layers.items())[1:]
    )


theorem.conclude(shared.regions_are_connected)

theorem.step(
    "Every decision region is path-connected.",
    "Theorem A applies. The domain $ℝᵈ$ is convex, its (a) and (c) hold as every activation is "
    "ReLU, and its (b) is the inclusion $ReLU(A_l) ⊂ A_l$.",
    InCoq("convex_layer_images_give_connected_regions", "LP-A"),
    uses=["LP-A"],
)


@theorem.example
def a_layer_that_widens() -> Iterator[Step]:
    """The widths may increase."""
    network = shared.example_mlp("LP-28")
    yield Step.given("Here $A₁$ is the diagonal of the plane.", network)
    yield Step("$ReLU(A₁) ⊂ A₁$.", relu_keeps_images(network))
    yield Step(
        "An exact count finds each class in one piece.", shared.has_components(network, 1, 1)
    )
