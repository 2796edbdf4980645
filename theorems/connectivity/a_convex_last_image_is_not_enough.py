"""A convex last hidden image gives connected regions.

Let $A = f_{L−1}(ℝᵈ)$ be the image of the last hidden layer of a network. The claim is that every
decision region is open and path-connected if $A$ is convex, or its closure is a polyhedron.

This is false: an earlier layer can fold the space before the last one sees it. The counterexample
uses leaky ReLU, so it stands even if the activations must be bijections, as in Theorem 18.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    LP,
    MLP,
    Case,
    Erratum,
    InCoq,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    conditions,
    proved,
)
from symmorse.exact import Polyhedra
from symmorse.regions import (
    hidden_layers,
    image,
    is_within_reach,
    layer_images,
    preimage,
    winning_outputs,
)
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-20",
    "A convex last hidden image gives connected regions",
    paper=LP,
    label="Corollary 20",
    standing=Standing.FALSE,
    uses=("LP-14", "LP-17", "LP-18", "LP-19", "LP-19a", "LP-19b"),
    erratum=Erratum(
        "The proof rests on Theorem 18, which is false.",
        "Ask for a convex image in every hidden layer: that is Theorem A (LP-A).",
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
    """With the leaky ReLU $λ(t) = max(t/2, t)$, the outputs are $(λ(λ(x) + λ(−x)), 1)$. The label 0
    is the paper's class $m = 1$.
    """
    return {"network": shared.example_mlp("LP-20")}


@theorem.example
def the_fold_in_detail() -> Iterator[Step]:
    """The first layer bends the line, and the second folds it onto a ray."""
    network = a_fold()["network"]
    first, last = (image(MLP(network.layers[:depth])) for depth in (1, 2))
    yield Step.given("As $λ(x) + λ(−x) = |x|/2$, the outputs are $(|x|/2, 1)$.", erratum=True)
    yield Step(
        "$A = [0, ∞)$, which is convex and a closed polyhedron.",
        last == Polyhedra.orthant([0]),
        erratum=True,
    )
    yield Step(
        "$C₁ = (−∞, −2) ∪ (2, ∞)$.",
        preimage(network, winning_outputs(2, 0))
        == Polyhedra.box([(None, -2)]) | Polyhedra.box([(2, None)]),
        printed="$C₁$ is path-connected.",
        erratum=True,
    )
    yield Step(
        "Theorem A does not apply: the image of the first layer is a bent line, and not convex.",
        not first.is_convex(),
    )


theorem.step(
    "With $λ(t) = max(t/2, t)$, take the hidden layers $f₁(x) = (λ(x), λ(−x))$ and "
    "$f₂(x) = λ(λ(x) + λ(−x))$, and the outputs $(f₂(x), 1)$. Then $f₂(x) = |x|/2$.",
    "The sum $λ(x) + λ(−x)$ is $|x|/2$, and $λ$ fixes non-negative numbers.",
    InCoq("run20"),
)
theorem.step(
    "The last hidden image is $A = [0, ∞)$.",
    "Each $y ≥ 0$ is $f₂(2y)$.",
    InCoq("image20"),
    OnExample(the_fold_in_detail),
)
theorem.step(
    "$A$ is convex and a closed polyhedron, yet $C₁ = {|x| > 2}$ is not path-connected. So the "
    "corollary is false.",
    "By the intermediate value theorem, a path from $−3$ to 3 meets 0.",
    InCoq("corollary_20_is_false"),
    OnExample(the_fold_in_detail),
)
