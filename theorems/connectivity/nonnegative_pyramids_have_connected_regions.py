"""Le and Phung's Theorem 24, on pyramids with non-negative weights and non-negative inverses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from symmorse import (
    LP,
    MLP,
    Budget,
    Erratum,
    Fact,
    InCoq,
    Layer,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    conditions,
    decide,
)
from symmorse.exact import monomial_block, signs
from symmorse.lazy import sympy
from symmorse.regions import folded_layers
from theorems.connectivity import classifier_conditions as shared
from theorems.connectivity import symbolic_blocks as symbolic
from theorems.connectivity.paths_and_walls import no_wall_separates, points_are_joined

_OPENING = (
    "Let a network on $ℝᵈ$ have widths that never increase up to the last hidden layer, hidden "
    "matrices of full rank, and continuous, strictly increasing activations. From the second layer "
    "on, let $W_l = [W¹ | W²] ≥ 0$ up to the order of its columns, where the square block $W¹$ has "
    "an inverse $V ≥ 0$. "
)
_RECONSTRUCTED = (
    "\n\nThe opening of the theorem is missing from the text consulted, and is reconstructed from "
    "the printed proof. Our proof asks nothing of the output layer."
)


def _later_layers(network: MLP) -> dict[int, Layer]:
    return dict(list(folded_layers(network).items())[1:])


def nonnegative_weights(network: MLP) -> Verdict:
    """$W ≥ 0$ from the second layer on."""
    return shared.each_layer(_later_layers(network), _is_nonnegative)


def nonnegative_inverse(network: MLP, budget: Budget | None = None) -> Verdict:
    """From the second layer on, if $W$ has invertible square blocks, one has an inverse $V ≥ 0$."""
    return shared.each_layer(
        _later_layers(network), lambda layer: shared.has_nonnegative_inverse(layer, budget)
    )


unbounded = Theorem(
    "LP-24i",
    "Non-negative pyramids with softplus or ELU have connected regions",
    paper=LP,
    label="Theorem 24(i)",
    standing=Standing.FAULTY,
    uses=("LP-17", "LP-20", "LP-22"),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false.",
        "The image of every hidden layer is an open orthant, so Theorem A (LP-A) applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
    statement=_OPENING + "If each activation ranges over some $(a, ∞)$, as softplus and ELU do, "
    "then every decision region is open and path-connected." + _RECONSTRUCTED,
)


def half_bounded_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and bounded only below."""
    return shared.each_hidden_activation(
        network, lambda sigma: shared.has_range(sigma, True, False) & sigma.is_increasing()
    )


unbounded.setting(shared.classifier)
unbounded.assume(conditions.whole_space)
unbounded.assume(shared.pyramid)
unbounded.assume(half_bounded_activations)
unbounded.assume(nonnegative_weights)
unbounded.assume(shared.full_rank)
unbounded.assume(nonnegative_inverse)
unbounded.conclude(no_wall_separates)
unbounded.conclude(points_are_joined)
unbounded.conclude(shared.regions_are_connected)
unbounded.derive(shared.by_theorem_a)


@unbounded.example
def orthants_throughout() -> Iterator[Step]:
    """A spare column does no harm."""
    network = shared.example_mlp("LP-24i")
    yield Step.given("A 3-3-2-2 network, with $W¹ = I$ in its second layer:", network)
    yield Step(
        "$W ≥ 0$ and $V ≥ 0$ from the second layer on.",
        nonnegative_weights(network) & nonnegative_inverse(network),
    )
    yield from shared.by_theorem_a(network)


unbounded.step(
    "The affine map $h$ of a later hidden layer takes an open orthant ${x > u}$ onto ${y > h(u)}$.",
    "It maps into that set, as $W_l ≥ 0$ has no zero row. Given $y > h(u)$, choose $u′ > u$ so "
    "near to $u$ that $y ≥ h(u′)$. By Corollary 22, $y = h(x)$ for some $x ≥ u′$.",
    uses=["LP-22"],
)
unbounded.step(
    "The image of every hidden layer is an open orthant, and so convex.",
    "The first pre-activations fill the whole space, as $W₁$ has rank $n₁$. An activation maps $ℝ$ "
    "onto $(a, ∞)$, and $(c, ∞)$ onto $(σ(c), ∞)$. Step 1 carries this from layer to layer.",
    OnExample(orthants_throughout),
)
unbounded.step(
    "Every decision region is open and path-connected.",
    "The network is continuous. Its activations are injective, so Theorem A applies.",
    InCoq("open_and_connected", "LP-21"),
    uses=["LP-A"],
)


bounded = Theorem(
    "LP-24ii",
    "Pyramids that select and rescale, with sigmoid or tanh, have connected regions",
    paper=LP,
    label="Theorem 24(ii)",
    standing=Standing.FAULTY,
    uses=("LP-17", "LP-20", "LP-23"),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false. The condition on $U$ is printed with "
        "an empty range of indices, and the formula printed for tanh is that of $−tanh$.",
        "Apply $U$ to the sides of the previous layer's box that lie outside the block. Every "
        "hidden image is then an open box, so Theorem A (LP-A) applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
    statement=_OPENING + "Let each activation be bounded, as sigmoid and tanh are. Suppose that "
    "$UΔu ≤ 0$, where $U = VW²$ and $Δu$ lists the sides, along the columns of $W²$, of the box "
    "that the layer receives. Then every decision region is open and path-connected."
    + _RECONSTRUCTED,
)


def bounded_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and bounded."""
    return shared.each_hidden_activation(
        network, lambda sigma: shared.has_range(sigma, True, True) & sigma.is_increasing()
    )


def no_spare_columns(network: MLP) -> Verdict:
    """From the second layer on, $W$ is zero outside its block, which is what $UΔu ≤ 0$ says."""
    return shared.each_layer(_later_layers(network), _selects)


bounded.setting(shared.classifier)
bounded.assume(conditions.whole_space)
bounded.assume(shared.pyramid)
bounded.assume(bounded_activations)
bounded.assume(nonnegative_weights)
bounded.assume(shared.full_rank)
bounded.assume(nonnegative_inverse)
bounded.assume(no_spare_columns)
bounded.conclude(no_wall_separates)
bounded.conclude(points_are_joined)
bounded.conclude(shared.regions_are_connected)
bounded.derive(shared.by_theorem_a)


@bounded.example
def boxes_throughout() -> Iterator[Step]:
    """The second layer selects and rescales."""
    network = shared.example_mlp("LP-24ii")
    yield Step.given("A 3-3-2-2 network:", network)
    yield Step("Each later neuron reads one input.", no_spare_columns(network))
    yield from shared.by_theorem_a(network)


@bounded.example
def the_sign_of_tanh() -> Iterator[Step]:
    """The formula for tanh in Section 2.2 has the wrong sign."""
    t = sympy.Symbol("t", real=True)
    printed = (sympy.exp(-t) - sympy.exp(t)) / (sympy.exp(-t) + sympy.exp(t))
    yield Step(
        "$(e^{−t} − eᵗ)/(e^{−t} + eᵗ) = −tanh t$, which decreases.",
        decide.equal(printed, -sympy.tanh(t)),
        printed="This fraction is $tanh t$.",
        erratum=True,
    )


bounded.step(
    "In a later hidden layer, each row of $W¹$ has one non-zero entry, in a column of its own.",
    "If the entry $(k, j)$ of $W¹$ is positive, then $VW¹ = I$ forces $V_{ik} = 0$ for all "
    "$i ≠ j$, as no term is negative. Two positive entries in row $k$ would make column $k$ of "
    "$V$ zero. And as $W¹$ is invertible, it has no zero row or column.",
)
bounded.step(
    "If such a layer receives an open box, its pre-activations form an open box.",
    "The sides $Δu$ are positive and $U = VW² ≥ 0$, so $UΔu ≤ 0$ gives $U = 0$ and $W² = W¹U = 0$. "
    "By step 1, each neuron then rescales and shifts a coordinate of its own.",
)
bounded.step(
    "The image of every hidden layer is an open box, and so convex.",
    "The first pre-activations fill the whole space, as $W₁$ has rank $n₁$. An activation maps "
    "each open interval, $ℝ$ too, onto a bounded open interval. Step 2 carries this from layer to "
    "layer.",
    OnExample(boxes_throughout),
)
bounded.step(
    "Every decision region is open and path-connected.",
    "The network is continuous. Its activations are injective, so Theorem A applies.",
    InCoq("open_and_connected", "LP-21"),
    uses=["LP-A"],
)


def _is_nonnegative(layer: Layer) -> Verdict:
    return as_verdict(bool(signs(layer.W).min() >= 0), "W has a negative entry")


def _selects(layer: Layer) -> Verdict:
    terms = np.count_nonzero(signs(layer.W), axis=1)
    reason = f"neuron {terms.argmax() + 1} combines {terms.max()} inputs instead of selecting one"
    return as_verdict(bool(terms.max() <= 1) or not monomial_block(layer.W), reason)


@conditions.for_symbols(nonnegative_weights)
def where_nonnegative_weights(network: MLP) -> Any:
    return symbolic.where_each_layer(
        _later_layers(network), _is_nonnegative, symbolic.nonnegative_weights
    )


@conditions.for_symbols(nonnegative_inverse)
def where_nonnegative_inverse(network: MLP) -> Any:
    return symbolic.where_each_layer(
        _later_layers(network), shared.has_nonnegative_inverse, symbolic.nonnegative_inverse
    )


@conditions.for_symbols(no_spare_columns)
def where_no_spare_columns(network: MLP) -> Any:
    return symbolic.where_each_layer(_later_layers(network), _selects, symbolic.no_spare_columns)
