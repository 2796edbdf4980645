"""A region is connected if and only if its output image is.

Let $f_L$ be a network on $ℝᵈ$ whose hidden activations are continuous bijections onto their ranges.
Let $D_m$ be the set of outputs whose entry $m$ alone is largest, so that the decision region of
class $m$ is $C_m = f_L⁻¹(D_m)$. The claim is that $C_m$ is open and path-connected exactly when
$f_L(ℝᵈ) ∩ D_m$ is.

This is false. The direction from the outputs to the region fails, because a network can fold two
pieces onto one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

from symmorse import (
    LP,
    MLP,
    Budget,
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
)
from symmorse.exact import Polyhedra, vector
from symmorse.regions import image, is_within_reach, preimage, winning_outputs
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-18",
    "A region is connected if and only if its output image is",
    paper=LP,
    label="Theorem 18",
    standing=Standing.FALSE,
    uses=("LP-12", "LP-15", "LP-16"),
    erratum=Erratum(
        "The proof pulls a connected set back through each affine map, as Lemma 12 would allow. "
        "That needs a convex domain, and the domain here, the image of the layer before, need not "
        "be convex.",
        "Only the direction from the region to the outputs holds (LP-18-corrected). To prove a "
        "region connected, use Theorem A (LP-A), which controls every layer.",
    ),
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)


@theorem.assume
def injective_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous and injective."""
    return shared.each_hidden_activation(network, lambda sigma: sigma.is_injective())


@lru_cache(maxsize=1)
def _outputs(network: MLP, label: int) -> Polyhedra:
    return image(network) & winning_outputs(network.outputs, label)


def _outputs_are(word: str, test: Callable[[Polyhedra], bool], network: MLP, label: int) -> Verdict:
    reach = is_within_reach(network)
    if not reach.is_proved:
        return reach
    return as_verdict(
        test(_outputs(network, label)), f"the outputs of class {label} are not {word}"
    )


@theorem.assume
def connected_image(network: MLP, label: int) -> Verdict:
    """The outputs of the class, $f_L(ℝᵈ) ∩ D_m$, form a connected set."""
    return _outputs_are("connected", Polyhedra.is_connected, network, label)


@theorem.assume
def open_image(network: MLP, label: int) -> Verdict:
    """The outputs of the class form an open set. (Relative to $f_L(ℝᵈ)$, they always do.)"""
    return _outputs_are("open", Polyhedra.is_open, network, label)


@theorem.conclude
def region_is_connected(network: MLP, label: int, budget: Budget | None = None) -> Verdict:
    """The decision region of the class is connected."""
    return shared.classes_are_connected(network, [label], budget)


@theorem.unpack
def each_class(network: MLP) -> Iterator[Case]:
    for label in range(network.outputs):
        yield {"network": network, "label": label}


@theorem.witness()
def a_fold() -> Case:
    """Two neurons with the leaky ReLU $λ(t) = max(t/2, t)$ fold the plane. In the paper's notation,
    $Φ$ is $f₂$, $W̃₁$ and $b̃₁$ are $W₂$ and $b₂$, and the label 0 is the class $m = 1$.
    """
    return {"network": shared.example_mlp("LP-18"), "label": 0}


@theorem.example
def the_fold_in_detail() -> Iterator[Step]:
    """The outputs of the first class are one half-plane, and its region is two."""
    network, D = a_fold()["network"], winning_outputs(2, 0)
    yield Step.given(
        "The hidden layer is $f₁(x) = (λ(x₁), λ(−x₁), λ(x₂))$, and $λ(t) + λ(−t) = |t|/2$. So the "
        "outputs are $o₁ = |x₁|/2 + λ(x₂)$ and $o₂ = 1 + λ(x₂)$, and $o₁ − o₂ = |x₁|/2 − 1$.",
        erratum=True,
    )
    yield Step(
        "$f₂(ℝ²) ∩ D₁$ is the whole half-plane $D₁ = {o₁ > o₂}$, which is open and path-connected.",
        _outputs(network, 0) == D,
        erratum=True,
    )
    yield Step(
        "$C₁ = {x₁ < −2} ∪ {x₁ > 2}$, which has two pieces.",
        preimage(network, D)
        == Polyhedra.where(2, [[1, 0, -2]]) | Polyhedra.where(2, [[-1, 0, -2]]),
        printed="$C₁$ is path-connected.",
        erratum=True,
    )


@theorem.example
def where_the_proof_breaks() -> Iterator[Step]:
    """The printed proof breaks at its first step back, through the output layer."""
    hidden, last = a_fold()["network"].layers
    F, p, q = image(MLP([hidden])), vector([3, "-3/2", 0]), vector(["-3/2", 3, 0])
    yield Step.given("Let $h₂(y) = W₂y + b₂$ be the output layer.", erratum=True)
    yield Step(
        "The hidden image $f₁(ℝ²)$ is not convex. It holds $f₁(3, 0) = (3, −3/2, 0)$ and "
        "$f₁(−3, 0) = (−3/2, 3, 0)$, but not their midpoint $(3/4, 3/4, 0)$.",
        p in F and q in F and vector(["3/4", "3/4", 0]) not in F,
        erratum=True,
    )
    B = F & winning_outputs(2, 0).preimage(last.W, last.b.entries)
    yield Step(
        "$B₁ = f₁(C₁)$, the preimage of $D₁$ under $h₂$ in $f₁(ℝ²)$, has two pieces.",
        B.count_components() == 2,
        printed="$B_{L−1}$ is path-connected, as the affine preimage of a path-connected set.",
        erratum=True,
    )


theorem.step(
    "The leaky ReLU $λ(t) = max(t/2, t)$ is a continuous bijection of $ℝ$. So the theorem covers "
    "the network with the hidden layer $f₁(x) = (λ(x₁), λ(−x₁), λ(x₂))$ and the outputs "
    "$o₁ = λ(x₁) + λ(−x₁) + λ(x₂)$ and $o₂ = 1 + λ(x₂)$.",
    "The inverse of $λ$ is $min(2t, t)$. The theorem asks nothing of widths or weights.",
    InCoq("leaky_layer"),
)
theorem.step(
    "$o₁ − o₂ = |x₁|/2 − 1$.",
    "For $t ≥ 0$, $λ(t) + λ(−t) = t − t/2$, and this sum is even in $t$.",
    InCoq("outputs18"),
)
theorem.step(
    "$f₂(ℝ²) ∩ D₁$ is the whole half-plane $D₁ = {o₁ > o₂}$.",
    "A point $o ∈ D₁$ is the output at $x₁ = 2(o₁ − o₂ + 1)$ and $x₂ = λ⁻¹(o₂ − 1)$.",
    InCoq("class_outputs18"),
    OnExample(the_fold_in_detail),
)
theorem.step(
    "That set is open and path-connected, yet $C₁ = {|x₁| > 2}$ is not path-connected. So the "
    "theorem is false.",
    "By the intermediate value theorem, a path from $(−3, 0)$ to $(3, 0)$ meets $x₁ = 0$.",
    InCoq("theorem_18_is_false"),
    OnExample(the_fold_in_detail),
)


corrected = Theorem(
    "LP-18-corrected",
    "A connected region has a connected output image",
    standing=Standing.HOLDS,
    statement="If the decision region $C_m$ of a continuous network $f_L$ is path-connected, so is "
    "the set $f_L(ℝᵈ) ∩ D_m$ of its outputs. That set is open in $f_L(ℝᵈ)$, though perhaps not in "
    "$ℝᴹ$.\n\n"
    "A split image thus refutes connectedness, but a connected one proves nothing.",
)
corrected.setting(shared.classifier)
corrected.assume(region_is_connected)
corrected.conclude(connected_image)
corrected.unpack(each_class)


@corrected.example
def a_split_image() -> Iterator[Step]:
    """A split image shows a split region."""
    network = shared.example_mlp("LP-18-corrected")
    yield Step.given(
        "The outputs $(2 ReLU(x) − 1, x)$ run along a bent line that enters $D₁$ twice.", network
    )
    yield Step("The outputs of the first class are split.", ~connected_image(network, 0))
    yield Step("So is its region.", ~region_is_connected(network, 0))


corrected.step(
    "$f_L(ℝᵈ) ∩ D_m$ is path-connected, and open in $f_L(ℝᵈ)$.",
    "As $C_m = f_L⁻¹(D_m)$, it is the continuous image $f_L(C_m)$. The set $D_m$ is open.",
    OnExample(a_split_image),
    uses=["LP-4"],
)
