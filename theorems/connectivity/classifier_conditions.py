"""What the theorems on decision regions have in common.

The notation is that of the definition LP-6. Hidden layers are those of `hidden_layers`, which folds
plain layers into the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

from symmorse import (
    MLP,
    Activation,
    Budget,
    Claim,
    Evidence,
    Layer,
    Network,
    Step,
    Verdict,
    as_verdict,
    conditions,
    decide,
    example,
    proved,
    refuted,
    regions,
    undecided,
)
from symmorse.exact import full_rank_condition, monotone_block
from symmorse.lazy import sympy
from symmorse.networks import RELU
from symmorse.regions import hidden_layers, layer_images

SEARCH_STEPS = 20_000


def each_layer(layers: Mapping[int, Layer], test: Callable[[Layer], Claim]) -> Verdict:
    """A property of every layer; a failure names its layer."""
    verdicts = ((number, as_verdict(test(layer))) for number, layer in layers.items())
    return decide.all(v if v.is_proved else v.at(f"layer {number}") for number, v in verdicts)


def each_hidden_activation(network: MLP, test: Callable[[Activation], Claim]) -> Verdict:
    return each_layer(
        hidden_layers(network), lambda layer: decide.all(map(test, dict.fromkeys(layer.sigmas)))
    )


def has_range(sigma: Activation, bounded_below: bool, bounded_above: bool) -> Verdict:
    if sigma.range is None:
        return undecided(f"the range of {sigma} is not known")
    lower, upper = sigma.range.finite_ends
    for side, end, wanted in (("below", lower, bounded_below), ("above", upper, bounded_above)):
        if (end is not None) != wanted:
            return refuted(f"{sigma} is {'not ' if wanted else ''}bounded {side}")
    return proved()


def has_nonnegative_inverse(layer: Layer, budget: Budget | None = None) -> Claim:
    """Without an invertible block there is no V to ask about."""
    has_block = layer.outputs <= layer.inputs and layer.W.has_full_rank()
    return not has_block or monotone_block(layer.W, None, budget)


def classifier(network: Network) -> Verdict:
    """The network has two or more outputs."""
    return as_verdict(network.outputs >= 2, "it has one output")


def pyramid(network: MLP) -> Verdict:
    """Widths never increase from the input to the last hidden layer."""
    return each_layer(
        hidden_layers(network),
        lambda k: as_verdict(k.outputs <= k.inputs, f"it widens from {k.inputs} to {k.outputs}"),
    )


def full_rank(network: MLP) -> Verdict:
    """The weight matrix of every hidden layer has full rank."""
    return each_layer(
        hidden_layers(network),
        lambda k: as_verdict(k.W.has_full_rank(), f"W is {k.W.size_text} of rank {k.W.rank()}"),
    )


@conditions.for_symbols(full_rank)
def where_full_rank(network: MLP) -> Any:
    return sympy.And(*(full_rank_condition(layer.W) for layer in hidden_layers(network).values()))


def relu(network: MLP) -> Verdict:
    """Every hidden activation is ReLU."""
    return each_hidden_activation(network, lambda s: as_verdict(s == RELU, f"{s} is not ReLU"))


def regions_are_connected(network: Network, budget: Budget | None = None) -> Verdict:
    """Every decision region is connected."""
    return classes_are_connected(network, range(network.outputs), budget)


def classes_are_connected(
    network: Network, labels: Iterable[int], budget: Budget | None
) -> Verdict:
    """Decided by counting components, with no theorem."""
    found = regions.decision_regions(network, budget or Budget(steps=SEARCH_STEPS))
    evidence = found.verdict.evidence or Evidence.ENCLOSURE

    def is_connected(label: int) -> Verdict:
        least, most = found.bounds[label]
        if least > 1:
            count = least if least == most else f"at least {least}"
            return refuted(f"class {label} has {count} components", evidence)
        if most is None or most > 1:
            return undecided(found.verdict.reason)
        return proved(evidence=evidence)

    return decide.all(map(is_connected, labels))


def example_mlp(name: str) -> MLP:
    return cast(MLP, example(name))


def has_components(network: MLP, *counts: int) -> bool:
    return regions.decision_regions(network, Budget(steps=SEARCH_STEPS)).counts == list(counts)


def by_theorem_a(network: MLP) -> Iterator[Step]:
    """The image of each hidden layer is convex, so Theorem A applies."""
    rules = {image.number: image.rule for image in layer_images(network)}
    for number in hidden_layers(network):
        known = number in rules
        yield Step(
            f"The image of layer {number} is convex" + (f": {rules[number]}." if known else "."),
            proved() if known else undecided("no rule of structure shows it"),
        )
