"""Le and Phung's Corollary 20: a convex last hidden image gives connected regions. It is false.

The claim is that every decision region of a network on Rᵈ is connected if the image of its last
hidden layer is convex, or has a polyhedron as its closure. An earlier layer can fold the space
before the last one sees it. The counterexamples here use leaky ReLU, so they stand even if the
activations must be injective, as in Theorem 18.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Case, Erratum, Standing, Step, Theorem, Verdict, conditions
from symmorse.exact.polyhedra import Polyhedra
from symmorse.regions.images import hidden_layers, layer_images
from symmorse.regions.set_images import image, is_within_reach
from symmorse.statements.strategies.classification import LEAKY
from symmorse.verdict import as_verdict, proved
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-20",
    "A convex last hidden image gives connected regions",
    paper=LP,
    label="Corollary 20",
    standing=Standing.FALSE,
    uses=("LP-14", "LP-17", "LP-18", "LP-19", "LP-19a", "LP-19b"),
    erratum=Erratum(
        "It rests on Theorem 18, which is false. With λ(t) = max(t/2, t), the outputs "
        "(λ(λ(x) + λ(−x)), 1) have the last hidden image [0, ∞), yet C₀ is |x| > 2.",
        "Ask the same of every hidden layer: that is Theorem A (LP-A).",
    ),
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)


@theorem.assume
def convex_last_image(network: MLP) -> Verdict:
    """The image of the last hidden layer is convex, or its closure is a polyhedron."""
    hidden = hidden_layers(network)
    if len(layer_images(network)) == len(hidden):
        return proved("the image of every hidden layer is convex")
    front = network.with_layers(hidden.values())
    reach = is_within_reach(front)
    if not reach.is_proved:
        return reach
    # The closure of a convex image is a polyhedron, so this one test covers both branches.
    is_polyhedron = image(front).closure().is_convex()
    return as_verdict(is_polyhedron, f"layer {max(hidden)}: the closure of its image is not convex")


theorem.conclude(shared.regions_are_connected)


@theorem.witness()
def a_fold() -> Case:
    """The first layer folds the line, and the second maps it onto a ray."""
    weights = [[[1], [-1]], [[1, 1]], [[1], [0]]]
    return {"network": MLP.of(weights, [[0, 0], [0], [0, 1]], LEAKY[0])}


@theorem.example
def the_fold_in_detail() -> Iterator[Step]:
    """Theorem A looks at the layer that Corollary 20 passes over."""
    network = a_fold()["network"]
    first, last = (image(MLP(network.layers[:depth])) for depth in (1, 2))
    yield Step("the last hidden image is [0, ∞)", last == Polyhedra.orthant([0]), last)
    yield Step("class 0 has two components", shared.has_components(network, 2, 1), network)
    yield Step("the first hidden image is not convex", not first.is_convex(), first)
