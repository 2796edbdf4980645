"""A ReLU pyramid whose layers have monotone blocks has connected decision regions.

Let a ReLU network on Rᵈ have widths that never increase up to the last hidden layer, and hidden
matrices of full rank. Suppose each has a square block of columns whose inverse V satisfies
V ≥ 0 and Vb ≤ 0. Then every decision region is connected.

Vb ≤ 0 is not necessary. With V ≥ 0 alone, each layer's image holds every point above one of its
own, and ReLU only moves points up. Nor is anything needed of V in the first layer. Theorem A's
check asks for neither.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Budget, Erratum, Fact, Layer, Standing, Step, Theorem, Verdict
from symmorse.exact.blocks import monotone_block
from symmorse.networks import RELU
from symmorse.regions.images import hidden_layers
from symmorse.statements import conditions, decide
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-29",
    "ReLU pyramids with monotone blocks have connected regions",
    paper=LP,
    label="Theorem 29",
    standing=Standing.FAULTY,
    uses=("LP-25", "LP-28"),
    erratum=Erratum(
        "The proof rests on Theorem 28, whose printed proof uses the false Lemma 12.",
        "Each layer's image is the closed orthant and lies among its pre-activations, by "
        "Corollary 25, so Theorem A applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)
theorem.assume(shared.relu)
theorem.assume(shared.pyramid)
theorem.assume(shared.full_rank)


@theorem.assume
def nonnegative_inverse(network: MLP, budget: Budget | None = None) -> Verdict:
    """If a hidden W has invertible square blocks of columns, one has an inverse V ≥ 0."""
    return shared.have_nonnegative_inverses(hidden_layers(network), budget)


@theorem.assume
def nonpositive_shift(network: MLP, budget: Budget | None = None) -> Verdict:
    """If a hidden W has blocks with an inverse V ≥ 0, one of them has Vb ≤ 0 as well."""

    def test(layer: Layer) -> Verdict:
        shifted = monotone_block(layer.W, layer.b.entries, budget)
        return decide.implies(monotone_block(layer.W, None, budget), shifted)

    return shared.each_layer(hidden_layers(network), test)


theorem.conclude(shared.regions_are_connected)
theorem.derive(shared.by_theorem_a)


@theorem.example
def an_m_matrix() -> Iterator[Step]:
    """The second layer has negative weights but a non-negative inverse."""
    weights = [[[1, 0], [0, 1]], [[2, -1], [-1, 2]], [[1, 1], [0, 0]]]
    network = MLP.of(weights, [[0, 0], [-1, -1], [0, 1]], RELU)
    V = network.layers[1].W.inverse()
    yield Step("V ≥ 0 and Vb ≤ 0", nonnegative_inverse(network) & nonpositive_shift(network), V)
    yield from shared.by_theorem_a(network)
    yield Step("each class is one piece", shared.has_components(network, 1, 1), network)
    shifted = MLP.of(weights, [[0, 0], [1, 1], [0, 5]], RELU)
    yield Step("with b = (1, 1) instead, Vb ≤ 0 fails", ~nonpositive_shift(shifted))
    yield Step("and each class is still one piece", shared.has_components(shifted, 1, 1))
