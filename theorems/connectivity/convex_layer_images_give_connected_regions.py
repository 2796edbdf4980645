"""If the image of every hidden layer is convex, every decision region is connected.

Let the domain be convex, A_l the set of pre-activations of hidden layer l, and F_l = σ(A_l).
Suppose that each hidden layer either has continuous injective activations and convex F_l, or is
ReLU with F_l ⊂ A_l. A layer may mix the two kinds: its ReLU neurons alone must then map A_l into
itself, and F_l must be convex. Then every decision region is connected.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symmorse import MLP, Budget, Erratum, Fact, Layer, Standing, Step, Theorem, Verdict
from symmorse.exact.polyhedra import Polyhedra
from symmorse.networks import IDENTITY, RELU, SOFTPLUS
from symmorse.regions.images import folded_layers, hidden_layers, layer_images
from symmorse.regions.set_images import image, is_within_reach
from symmorse.statements import LP, conditions, decide
from symmorse.statements.strategies.classification import (
    LEAKY,
)
from symmorse.verdict import as_verdict, proved, undecided
from theorems.connectivity import classifier_conditions as shared

# Proof. By induction every A_l and F_l is convex, since ReLU cuts A_l by an orthant. The outputs
# that choose a class form a convex set. Pull it back through affine maps by LP-P, through
# injective activations by LP-16 and through ReLU by LP-27. Continuity keeps it relatively open.
theorem_a = Theorem(
    "LP-A",
    "Convex layer images give connected regions",
    label="Theorem A",
    standing=Standing.HOLDS,
    aliases=("A", "Theorem-A"),
    uses=("LP-14", "LP-16", "LP-27", "LP-P"),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem_a.setting(shared.classifier)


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


def _is_convex(network: MLP) -> Verdict:
    if network.outputs == 1:  # a continuous image of a convex set is then an interval
        return decide.all(sigma.is_smooth(0) for sigma in network.activations)
    return _exactly(network, Polyhedra.is_convex, "its image is not convex")


@theorem_a.assume
def injective_or_relu(network: MLP) -> Verdict:
    """Every hidden activation is ReLU, or continuous and injective."""
    return shared.each_hidden_activation(network, lambda s: s == RELU or s.is_injective())


@theorem_a.assume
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


@theorem_a.assume
def convex_images(network: MLP, budget: Budget | None = None) -> Verdict:
    """Each hidden layer with an activation besides ReLU and the identity has a convex image."""

    def is_convex(front: MLP, layer: Layer) -> Verdict:
        if set(layer.sigmas) <= {RELU, IDENTITY}:
            return proved()
        return _is_convex(front.with_layers([*front.layers[:-1], layer]))

    return _each_image(network, budget, is_convex)


theorem_a.conclude(shared.regions_are_connected)


@theorem_a.example
def beyond_the_printed_theorems() -> Iterator[Step]:
    """A network on a box, which widens and mixes activations."""
    layers = [
        Layer([[2, 0], [0, -1]], [0, 1], [RELU, LEAKY[0]]),
        Layer([[1, 0], [0, 3], [0, 0]], [-1, 0, 1], RELU),
        Layer([[1, -1, 1], [0, 0, 0]]),
    ]
    network = MLP(layers, (-2, 2))
    yield from shared.by_theorem_a(network)
    yield Step("the exact count agrees", shared.has_components(network, 1, 1), network)
    smooth = MLP.of([[[1, 0], [0, 1]], [[2, -1], [-1, 2]], [[1, 1], [0, 0]]], None, SOFTPLUS)
    yield Step("softplus allows negative weights if V ≥ 0", convex_images(smooth), smooth)


relu_theorem = Theorem(
    "LP-28",
    "Convex layer images that ReLU keeps give connected regions",
    paper=LP,
    label="Theorem 28",
    standing=Standing.FAULTY,
    uses=("LP-12", "LP-27"),
    erratum=Erratum(
        "The proof pulls a connected set back through an affine map by Lemma 12, which is false.",
        "Each of these maps has a convex domain, so LP-P applies. This is Theorem A for ReLU.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
    statement="Let a ReLU network on Rᵈ have pre-activation images A_l that are convex, with "
    "ReLU(A_l) ⊂ A_l in every hidden layer. Then every decision region is connected. Convexity "
    "need not be assumed: it follows from the inclusions, layer by layer.",
)
relu_theorem.setting(shared.classifier)
relu_theorem.assume(conditions.whole_space)
relu_theorem.assume(shared.relu)


@relu_theorem.assume
def relu_keeps_images(network: MLP, budget: Budget | None = None) -> Verdict:
    """ReLU(A_l) ⊂ A_l, where A_l is the set of pre-activations of hidden layer l on all of Rᵈ."""
    return invariant_images(network.on(None), budget)


@relu_theorem.assume
def convex_preactivations(network: MLP, budget: Budget | None = None) -> Verdict:
    """Every set of pre-activations A_l is convex."""
    if (shared.relu(network) & relu_keeps_images(network, budget)).is_proved:
        return proved("ReLU cuts each A_l by an orthant")
    layers = folded_layers(network)
    return decide.all(
        _is_convex(MLP([*(layers[k] for k in layers if k < n), Layer(last.W, last.b)])).at(f"A_{n}")
        for n, last in list(layers.items())[1:]
    )


relu_theorem.conclude(shared.regions_are_connected)


@relu_theorem.example
def a_layer_that_widens() -> Iterator[Step]:
    """The diagonal of the plane is convex, and ReLU keeps it."""
    network = MLP.of([[[1], [1]], [[1, 2], [0, 0]]], [[0, 0], [0, 1]], RELU)
    yield Step("ReLU(A₁) ⊂ A₁", relu_keeps_images(network), network)
    yield Step("each class is one piece", shared.has_components(network, 1, 1))
