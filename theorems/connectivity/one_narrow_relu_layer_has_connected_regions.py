"""One ReLU layer of full rank, no wider than the input, gives connected decision regions.

The network is on all of Rᵈ, and its output layer is arbitrary. Each hypothesis is necessary.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Erratum, Fact, Standing, Step, Theorem, Verdict, conditions
from symmorse.networks import RELU
from symmorse.regions.images import hidden_layers
from symmorse.verdict import as_verdict
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-30",
    "One narrow ReLU layer of full rank has connected regions",
    paper=LP,
    label="Theorem 30",
    standing=Standing.FAULTY,
    uses=("LP-28",),
    erratum=Erratum(
        "The proof rests on Theorem 28, whose printed proof uses the false Lemma 12.",
        "The pre-activations fill the whole space, which ReLU keeps, so Theorem A applies.",
    ),
    certifies=Fact.CONNECTED_REGIONS,
)
theorem.setting(shared.classifier)
theorem.assume(conditions.whole_space)


@theorem.assume
def one_hidden_layer(network: MLP) -> Verdict:
    """There is one hidden layer."""
    depth = len(hidden_layers(network))
    return as_verdict(depth == 1, f"it has {depth} hidden layers")


theorem.assume(shared.relu)
theorem.assume(shared.pyramid)
theorem.assume(shared.full_rank)
theorem.conclude(shared.regions_are_connected)
theorem.derive(shared.by_theorem_a)


@theorem.example
def ties_split_nothing() -> Iterator[Step]:
    """The outputs ReLU(x₁) and ReLU(x₂) tie on a whole quadrant."""
    network = MLP.of([[[1, 0], [0, 1]]] * 2, activation=RELU)
    yield from shared.by_theorem_a(network)
    yield Step("each class is one piece", shared.has_components(network, 1, 1), network)
