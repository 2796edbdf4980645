"""A full-rank pyramid whose activations are bijections of R has connected decision regions.

Let the widths of a network on Rᵈ never increase up to the last hidden layer, let the hidden
weight matrices have full rank, and let each hidden activation be a continuous bijection of R, as
leaky ReLU is. Then every decision region is connected. Each hypothesis is necessary.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Activation, Erratum, Fact, Standing, Step, Theorem, Verdict
from symmorse.statements import conditions
from symmorse.statements.strategies.classification import LEAKY
from theorems.connectivity import classifier_conditions as shared

increasing = Theorem(
    "LP-7",
    "Full-rank pyramids with increasing bijections have connected regions",
    paper=LP,
    label="Theorem 7",
    standing=Standing.HOLDS,
    certifies=Fact.CONNECTED_REGIONS,
    statement="A network on Rᵈ whose widths never increase up to the last hidden layer, with "
    "hidden matrices of full rank and continuous, strictly increasing activations onto R, has "
    "connected decision regions. Le and Phung quote this from Nguyen, Mukkamala and Hein.",
)
bijective = Theorem(
    "LP-21",
    "Full-rank pyramids with bijective activations have connected regions",
    paper=LP,
    label="Theorem 21",
    standing=Standing.FAULTY,
    uses=("LP-20",),
    erratum=Erratum(
        "The proof ends with Corollary 20, which is false.",
        "The image of every hidden layer is a whole space, so Theorem A applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)


def _is_onto(sigma: Activation) -> Verdict:
    return shared.has_range(sigma, bounded_below=False, bounded_above=False)


def increasing_activations(network: MLP) -> Verdict:
    """Every hidden activation is continuous, strictly increasing and onto R."""
    return shared.each_hidden_activation(network, lambda s: _is_onto(s) & s.is_increasing())


def bijective_activations(network: MLP) -> Verdict:
    """Every hidden activation is a continuous bijection of R."""
    return shared.each_hidden_activation(network, lambda s: _is_onto(s) & s.is_injective())


def only_on_the_whole_space() -> Iterator[Step]:
    """A leaky-ReLU pyramid has connected regions on the plane, but not on every box."""
    network = MLP.of([[[1, 1], [-1, 1]], [[1, 1], [0, 0]]], [[0, 0], [0, 1]], LEAKY[0])
    yield from shared.by_theorem_a(network)
    yield Step(
        "on the plane each class is one piece", shared.has_components(network, 1, 1), network
    )
    boxed = network.on(shared.FLAT_BOX)
    yield Step(f"on {boxed.domain} class 0 is two", shared.has_components(boxed, 2, 1))


for _theorem, _fit in ((increasing, increasing_activations), (bijective, bijective_activations)):
    _theorem.setting(shared.classifier)
    for _hypothesis in (conditions.whole_space, shared.pyramid, _fit, shared.full_rank):
        _theorem.assume(_hypothesis)
    _theorem.conclude(shared.regions_are_connected)
    _theorem.derive(shared.by_theorem_a)
    _theorem.example(only_on_the_whole_space)
