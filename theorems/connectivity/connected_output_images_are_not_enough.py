"""Le and Phung's Theorem 18: a region is connected if and only if its outputs are. It is false.

Let f be a network on Rᵈ whose hidden activations are continuous and injective, and let D_m be the
set of outputs whose entry m alone is largest. The claim is that C_m is open and connected exactly
when f(Rᵈ) ∩ D_m is. The direction tested here, from the outputs to the region, fails: a layer
can fold two pieces onto one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

from symmorse import LP, MLP, Budget, Case, Erratum, Standing, Step, Theorem, Verdict
from symmorse.exact.polyhedra import Polyhedra
from symmorse.networks import RELU
from symmorse.regions.set_images import image, is_within_reach, preimage, winning_outputs
from symmorse.statements import conditions
from symmorse.statements.strategies.classification import LEAKY
from symmorse.verdict import as_verdict
from theorems.connectivity import classifier_conditions as shared

theorem = Theorem(
    "LP-18",
    "A region is connected if and only if its output image is",
    paper=LP,
    label="Theorem 18",
    standing=Standing.FALSE,
    uses=("LP-12", "LP-15", "LP-16"),
    erratum=Erratum(
        "The proof pulls a connected set back through each affine map, whose domain, the image "
        "of the layer before, need not be convex. With λ(t) = max(t/2, t), the outputs "
        "(λ(x₁) + λ(−x₁) + λ(x₂), 1 + λ(x₂)) cover all of D₀, yet C₀ is |x₁| > 2.",
        "Only the other direction holds (LP-18-corrected). To prove a region connected, use "
        "Theorem A, which controls every layer.",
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
    """The outputs of the class, f(Rᵈ) ∩ D_m, form a connected set."""
    return _outputs_are("connected", Polyhedra.is_connected, network, label)


@theorem.assume
def open_image(network: MLP, label: int) -> Verdict:
    """The outputs of the class form an open set. (Relative to f(Rᵈ), they always do.)"""
    return _outputs_are("open", Polyhedra.is_open, network, label)


@theorem.conclude
def region_is_connected(network: MLP, label: int, budget: Budget | None = None) -> Verdict:
    """The decision region of the class is connected."""
    return shared.classes_are_connected(network, [label], budget)


@theorem.witness()
def a_fold() -> Case:
    """Two leaky-ReLU neurons add up to |x₁|/2, which folds the plane."""
    weights = [[[1, 0], [-1, 0], [0, 1]], [[1, 1, 1], [0, 0, 1]]]
    return {"network": MLP.of(weights, [[0, 0, 0], [0, 1]], LEAKY[0]), "label": 0}


@theorem.example
def the_fold_in_detail() -> Iterator[Step]:
    """The outputs of class 0 are a half-plane, and its region is two."""
    network, D = a_fold()["network"], winning_outputs(2, 0)
    yield Step("the outputs cover all of D₀", _outputs(network, 0) == D, D)
    far = Polyhedra.where(2, [[1, 0, -2]]) | Polyhedra.where(2, [[-1, 0, -2]])
    yield Step("the region is |x₁| > 2", preimage(network, D) == far, far)


@theorem.unpack
def each_class(network: MLP) -> Iterator[Case]:
    for label in range(network.outputs):
        yield {"network": network, "label": label}


corrected = Theorem(
    "LP-18-corrected",
    "A connected region has a connected output image",
    standing=Standing.HOLDS,
    uses=("LP-4",),
    statement="If the decision region C_m of a continuous network is connected, so is the set of "
    "its outputs. A split image thus refutes connectedness, but a connected one proves nothing.",
)
corrected.setting(shared.classifier)
corrected.assume(region_is_connected)
corrected.conclude(connected_image)
corrected.unpack(each_class)


@corrected.example
def a_split_image() -> Iterator[Step]:
    """The outputs (2 ReLU(x) − 1, x) run along a bent line that enters D₀ twice."""
    network = MLP.of([[[1], [-1]], [[2, 0], [1, -1]]], [[0, 0], [-1, 0]], RELU)
    yield Step("the outputs of class 0 are split", ~connected_image(network, 0), network)
    yield Step("so is its region", ~region_is_connected(network, 0))
