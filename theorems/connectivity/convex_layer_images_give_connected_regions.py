"""Convex layer images give connected regions.

Let a classifier have a convex domain $F₀$. For each hidden layer, let $A_l = W_l F_{l−1} + b_l$ be
its set of pre-activations, and $F_l = σ_l(A_l)$ its image. Suppose that in every hidden layer:

(a) each neuron's activation is ReLU, or is continuous and injective, and a layer may mix them;

(b) applying ReLU in the coordinates of the ReLU neurons, and nothing in the others, maps $A_l$ into
itself;

(c) $F_l$ is convex, or the layer has no activation but ReLU and the identity.

Then every decision region $C_m ⊂ F₀$ (LP-6) is path-connected, whatever the output layer.

This theorem is not in Le and Phung's paper. It replaces their Theorem 18 and Corollary 20, which
look at the last layer alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symmorse import (
    MLP,
    Budget,
    Fact,
    InCoq,
    Layer,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    decide,
    proved,
    undecided,
)
from symmorse.exact import Polyhedra
from symmorse.networks import IDENTITY, RELU
from symmorse.regions import hidden_layers, image, is_within_reach, layer_images
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-A",
    "Convex layer images give connected regions",
    label="Theorem A",
    standing=Standing.HOLDS,
    aliases=("A", "Theorem-A"),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)


@theorem.assume
def injective_or_relu(network: MLP) -> Verdict:
    """Every hidden activation is ReLU, or continuous and injective."""
    return shared.each_hidden_activation(network, lambda s: s == RELU or s.is_injective())


@theorem.assume
def invariant_images(network: MLP, budget: Budget | None = None) -> Verdict:
    """The ReLU neurons of each hidden layer map its set of pre-activations into itself."""

    def is_invariant(front: MLP, layer: Layer) -> Verdict:
        if RELU not in layer.sigmas:
            return proved()
        clipped = [RELU if sigma == RELU else IDENTITY for sigma in layer.sigmas]
        after = front.with_layers([*front.layers[:-1], Layer(layer.W, layer.b, clipped)])
        return _exactly(
            after, lambda F: image(front) >= F, "ReLU leaves the set of pre-activations"
        )

    return _each_image(network, budget, is_invariant)


@theorem.assume
def convex_images(network: MLP, budget: Budget | None = None) -> Verdict:
    """Each hidden layer with an activation besides ReLU and the identity has a convex image."""

    def is_convex(front: MLP, layer: Layer) -> Verdict:
        if set(layer.sigmas) <= {RELU, IDENTITY}:
            return proved()
        return has_convex_image(front.with_layers([*front.layers[:-1], layer]))

    return _each_image(network, budget, is_convex)


theorem.conclude(shared.regions_are_connected)

theorem.step(
    "Every activation is continuous and monotone.",
    "ReLU is. A continuous function that is not monotone takes some value twice, by the "
    "intermediate value theorem.",
    InCoq("admissible_continuous"),
    InCoq("injective_keeps_order"),
)
theorem.step(
    "Every $F_l$ is convex.",
    "Use induction from $F₀$. By (c), only a layer of ReLU and the identity needs an argument. Its "
    "$A_l$ is an affine image of a convex set. Let $A⁺$ be the convex part of $A_l$ where the ReLU "
    "coordinates are non-negative. Then $F_l ⊂ A⁺$ by (b), and $A⁺ ⊂ F_l$ as the layer's "
    "activations fix each point of $A⁺$.",
    InCoq("clipped_image_convex"),
    uses=["LP-14"],
)
theorem.step(
    "Let $g(x) = σ_l(W_l x + b_l)$ be a hidden layer. If $g(x)$ and $g(y)$ lie in a box, a product "
    "of open intervals, then $g$ maps the segment from $x$ to $y$ into that box.",
    "Along the segment each pre-activation is affine, and each activation is monotone. So each "
    "coordinate of $g$ stays between its values at the two ends.",
    InCoq("pull_back"),
)
theorem.step(
    "If $U$ is open and $F_l ∩ U$ is path-connected, then so is $F_{l−1} ∩ g⁻¹(U)$.",
    "Take two points $p$ and $q$ of that set, and a path $γ$ from $g(p)$ to $g(q)$ in $F_l ∩ U$. "
    "Boxes inside $U$ cover the path. By Lebesgue's number lemma there are times "
    "$0 = t₀ < ⋯ < tₙ = 1$ such that $γ(t_{j−1})$ and $γ(tⱼ)$ always share a box. Choose "
    "$xⱼ ∈ F_{l−1}$ with $g(xⱼ) = γ(tⱼ)$, $x₀ = p$ and $xₙ = q$. The polygon through these points "
    "lies in $F_{l−1}$ by step 2, and in $g⁻¹(U)$ by step 3.",
    InCoq("pull_back"),
)
theorem.step(
    "Let $U_l$ be the set of all vectors that the layers after $l$ send to outputs whose entry $m$ "
    "alone is largest. Each $U_l$ is open, and $F_{L−1} ∩ U_{L−1}$ is path-connected.",
    "Such outputs form an open convex set, and the layers are continuous. The output layer $L$ is "
    "affine, so $U_{L−1}$ is convex, and so is its intersection with $F_{L−1}$.",
    InCoq("region_open"),
    InCoq("convex_layer_images_give_connected_regions"),
)
theorem.step(
    "$C_m = F₀ ∩ U₀$ is path-connected.",
    "As $U_{l−1} = g⁻¹(U_l)$, step 4 carries this down from $l = L − 1$ to $l = 0$.",
    InCoq("convex_layer_images_give_connected_regions"),
)


@theorem.example
def beyond_the_printed_theorems() -> Iterator[Step]:
    """A network that none of the paper's theorems covers."""
    network = shared.example_mlp("LP-A")
    yield Step.given("It lives on the box $(−2, 2)²$, mixes activations, and widens.", network)
    yield from shared.by_theorem_a(network)
    yield Step("ReLU maps each set of pre-activations into itself.", invariant_images(network))
    yield Step(
        "An exact count finds each class in one piece.", shared.has_components(network, 1, 1)
    )


@theorem.example
def negative_weights_under_softplus() -> Iterator[Step]:
    """Softplus allows negative weights, which Theorem 24 does not."""
    network = MLP.of([[[1, 0], [0, 1]], [[2, -1], [-1, 2]], [[1, 1], [0, 0]]], None, "softplus")
    yield Step.given("Here $W₂$ has a non-negative inverse.", network)
    yield from shared.by_theorem_a(network)


def _each_image(
    network: MLP, budget: Budget | None, test: Callable[[MLP, Layer], Verdict]
) -> Verdict:
    """Structure settles the leading hidden layers; `test` gets each later one with its A_l."""
    layers = list(hidden_layers(network).items())

    def verdicts() -> Iterator[Verdict]:
        for k in range(len(layer_images(network, budget)), len(layers)):
            if budget and budget.exhausted:
                yield undecided(budget.reason)
                return
            number, layer = layers[k]
            front = [*(earlier for _, earlier in layers[:k]), Layer(layer.W, layer.b)]
            verdict = test(network.with_layers(front), layer)
            yield verdict if verdict.is_proved else verdict.at(f"layer {number}")

    return decide.all(verdicts())


def _exactly(network: MLP, test: Callable[[Polyhedra], bool], otherwise: str) -> Verdict:
    reach = is_within_reach(network, size=6**3)  # one test of one image can afford more
    return as_verdict(test(image(network)), otherwise) if reach.is_proved else reach


def has_convex_image(network: MLP) -> Verdict:
    if network.outputs == 1:  # a continuous image of a convex set is then an interval
        return decide.all(sigma.is_smooth(0) for sigma in network.activations)
    return _exactly(network, Polyhedra.is_convex, "its image is not convex")
