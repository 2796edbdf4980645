"""Pyramids with non-negative weights and monomial blocks have connected decision regions.

Let a network on Rᵈ have widths that never increase up to the last hidden layer, hidden matrices
of full rank, and continuous, strictly increasing activations. From the second layer on let W ≥ 0,
with a square block of columns whose inverse V is non-negative too. Then every decision region
is connected if (i) each activation ranges over some (a, ∞), as softplus and ELU do, or (ii) each
is bounded, as sigmoid and tanh are, and the columns outside the block are zero.

The opening of the theorem is missing from the text consulted, and is reconstructed from the proof.
Every hypothesis has a stored witness. But nothing need be asked of the output layer, and W ≥ 0 is
not necessary for softplus or for ELU with α ≤ 1. Theorem A's check asks for neither.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from symmorse import LP, MLP, Budget, Erratum, Fact, Layer, Standing, Step, Theorem, Verdict
from symmorse.exact import Matrix
from symmorse.exact.blocks import monomial_block, signs
from symmorse.regions.images import folded_layers
from symmorse.statements import conditions
from symmorse.verdict import as_verdict
from theorems.connectivity import classifier_conditions as shared
from theorems.connectivity.paths_and_walls import no_wall_separates, points_are_joined

unbounded = Theorem(
    "LP-24i",
    "Non-negative pyramids with softplus or ELU have connected regions",
    paper=LP,
    label="Theorem 24(i)",
    standing=Standing.FAULTY,
    uses=("LP-17", "LP-20", "LP-22"),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false.",
        "The image of every hidden layer is an open orthant, so Theorem A applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)
bounded = Theorem(
    "LP-24ii",
    "Pyramids that select and rescale, with sigmoid or tanh, have connected regions",
    paper=LP,
    label="Theorem 24(ii)",
    standing=Standing.FAULTY,
    uses=("LP-17", "LP-20", "LP-23"),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false. The condition on U is printed with "
        "an empty range of indices, and the formula printed for tanh is that of −tanh.",
        "Apply U to the sides of the previous layer's box that lie outside the block. As U ≥ 0, "
        "the condition says that the columns outside the block are zero. Every hidden image is "
        "then an open box, so Theorem A applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)


def _later_layers(network: MLP) -> dict[int, Layer]:
    return dict(list(folded_layers(network).items())[1:])


def half_bounded_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and bounded only below."""
    return shared.each_hidden_activation(
        network, lambda sigma: shared.has_range(sigma, True, False) & sigma.is_increasing()
    )


def bounded_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and bounded."""
    return shared.each_hidden_activation(
        network, lambda sigma: shared.has_range(sigma, True, True) & sigma.is_increasing()
    )


def nonnegative_weights(network: MLP) -> Verdict:
    """W ≥ 0 from the second layer on."""
    return shared.each_layer(
        _later_layers(network),
        lambda layer: as_verdict(bool(signs(layer.W).min() >= 0), "W has a negative entry"),
    )


def nonnegative_inverse(network: MLP, budget: Budget | None = None) -> Verdict:
    """From the second layer on, if W has invertible square blocks, one has an inverse V ≥ 0."""
    return shared.have_nonnegative_inverses(_later_layers(network), budget)


def no_spare_columns(network: MLP) -> Verdict:
    """From the second layer on, W is zero outside its block: it selects and rescales (UΔu ≤ 0)."""

    def test(layer: Layer) -> Verdict:
        terms = np.count_nonzero(signs(layer.W), axis=1)
        reason = (
            f"neuron {terms.argmax() + 1} combines {terms.max()} inputs instead of selecting one"
        )
        return as_verdict(bool(terms.max() <= 1) or not monomial_block(layer.W), reason)

    return shared.each_layer(_later_layers(network), test)


for _theorem, _activations in (unbounded, half_bounded_activations), (bounded, bounded_activations):
    _theorem.setting(shared.classifier)
    _theorem.assume(conditions.whole_space)
    _theorem.assume(shared.pyramid)
    _theorem.assume(_activations)
    _theorem.assume(nonnegative_weights)
    _theorem.assume(shared.full_rank)
    _theorem.assume(nonnegative_inverse)
    _theorem.conclude(no_wall_separates)
    _theorem.conclude(points_are_joined)
    _theorem.conclude(shared.regions_are_connected)
    _theorem.derive(shared.by_theorem_a)
bounded.assume(no_spare_columns)

_IDENTITY, _SPARE = Matrix.identity(2), [[1, 0, 3], [0, 1, 3]]


@unbounded.example
def orthants_throughout() -> Iterator[Step]:
    """A 3-3-2-2 softplus network with a spare column."""
    network = MLP.of([Matrix.identity(3), _SPARE, _IDENTITY], activation="softplus")
    yield Step("the first two columns are a monomial block", nonnegative_inverse(network), network)
    yield from shared.by_theorem_a(network)


@bounded.example
def boxes_throughout() -> Iterator[Step]:
    """A 3-3-2-2 tanh network whose second layer selects and rescales."""
    network = MLP.of([Matrix.identity(3), [[0, 0, 2], [3, 0, 0]], _IDENTITY], activation="tanh")
    yield Step("each later neuron selects one input", no_spare_columns(network), network)
    yield from shared.by_theorem_a(network)
