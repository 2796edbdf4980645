"""A full-rank pyramid whose activations are bijections of the line has connected regions."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    LP,
    MLP,
    Activation,
    Erratum,
    Fact,
    InCoq,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
)
from theorems.connectivity import classifier_conditions as shared


def _is_onto(sigma: Activation) -> Verdict:
    return shared.has_range(sigma, bounded_below=False, bounded_above=False)


bijective = Theorem(
    "LP-21",
    "Full-rank pyramids with bijective activations have connected regions",
    paper=LP,
    label="Theorem 21",
    standing=Standing.FAULTY,
    uses=("LP-20",),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false.",
        "The image of every hidden layer is a whole space, so Theorem A (LP-A) applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
    statement="Let the widths of a network on $ℝᵈ$ never increase up to the last hidden layer, "
    "$d ≥ n₁ ≥ ⋯ ≥ n_{L−1}$. Let the hidden weight matrices have full rank, and let each hidden "
    "activation be a continuous bijection of $ℝ$, as leaky ReLU is. Then every decision region is "
    "open and path-connected.",
)


def bijective_activations(network: MLP) -> Verdict:
    """Every hidden activation is a continuous bijection of $ℝ$."""
    return shared.each_hidden_activation(network, lambda s: _is_onto(s) & s.is_injective())


bijective.setting(shared.classifier)
bijective.assume(conditions.whole_space)
bijective.assume(shared.pyramid)
bijective.assume(bijective_activations)
bijective.assume(shared.full_rank)
bijective.conclude(shared.regions_are_connected)
bijective.derive(shared.by_theorem_a)

bijective.step(
    "The image of every hidden layer is a whole space, and so convex.",
    "$W_l$ has rank $n_l$, so its affine map is onto. So is the activation, in each coordinate. "
    "Hence each layer maps a whole space onto a whole space.",
    InCoq("every_image_is_everything"),
)
bijective.step(
    "Every decision region is open and path-connected.",
    "The network is continuous. Its activations are injective, so Theorem A applies.",
    InCoq("bijective_pyramids_have_connected_regions"),
    uses=["LP-A"],
)


@bijective.example
def only_on_the_whole_space() -> Iterator[Step]:
    """A pyramid has connected regions on the plane, but not on every box."""
    network = shared.example_mlp("LP-21")
    yield Step.given("A 2-2-2 network with leaky ReLU:", network)
    yield from shared.by_theorem_a(network)
    yield Step("On the plane each class is one piece.", shared.has_components(network, 1, 1))
    yield Step(
        "On the box $|x₁| < 4$, $|x₂| < 1/10$, the first class has two pieces.",
        shared.has_components(network.on([(-4, 4), ("-1/10", "1/10")]), 2, 1),
    )


increasing = Theorem(
    "LP-7",
    "Full-rank pyramids with increasing bijections have connected regions",
    paper=LP,
    label="Theorem 7",
    standing=Standing.HOLDS,
    certifies=Fact.CONNECTED_REGIONS,
    statement="Let the widths of a network on $ℝᵈ$ never increase up to the last hidden layer, let "
    "the hidden weight matrices have full rank, and let each hidden activation be continuous, "
    "strictly increasing and onto $ℝ$. Then every decision region is open and path-connected.\n\n"
    "Le and Phung quote this from Nguyen, Mukkamala and Hein.",
)


def increasing_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and onto $ℝ$."""
    return shared.each_hidden_activation(network, lambda s: _is_onto(s) & s.is_increasing())


increasing.setting(shared.classifier)
increasing.assume(conditions.whole_space)
increasing.assume(shared.pyramid)
increasing.assume(increasing_activations)
increasing.assume(shared.full_rank)
increasing.conclude(shared.regions_are_connected)
increasing.derive(shared.by_theorem_a)
increasing.example(only_on_the_whole_space)

increasing.step(
    "Every decision region is open and path-connected.",
    "A strictly increasing function onto $ℝ$ is a bijection, so this is a case of Theorem 21.",
    InCoq("bijective_pyramids_have_connected_regions", "LP-21"),
    uses=["LP-21"],
)
