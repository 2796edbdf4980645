"""Hypotheses that many theorems share. Pass one to `theorem.assume` or `theorem.setting`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from symmorse.exact.rank_conditions import full_rank_condition
from symmorse.lazy import sympy
from symmorse.morse.result import CriticalPoints
from symmorse.networks import MLP, Activation, Graph, Network
from symmorse.networks.architecture import dense_matrices
from symmorse.networks.operations import Affine, Apply, Input
from symmorse.verdict import Verdict, all_of, as_verdict, proved, refuted, undecided

Relation = Callable[[Any], Any]

RELATIONS: dict[Callable[..., Any], Relation] = {}


def for_symbols(hypothesis: Callable[..., Any]) -> Callable[[Relation], Relation]:
    """Register the SymPy condition on symbolic weights that is equivalent to a hypothesis."""
    return lambda relation: RELATIONS.setdefault(hypothesis, relation)


def each_activation(network: MLP | Graph, test: Callable[[Activation], Verdict]) -> Verdict:
    """A property of every activation; a failure names its layer, if it is in an MLP."""
    for number, layer in enumerate(network.layers if isinstance(network, MLP) else (), 1):
        verdict = all_of(map(test, dict.fromkeys(layer.activations or ())))
        if verdict.is_refuted:
            return verdict.at(f"layer {number}")
    nodes = network.nodes if isinstance(network, Graph) else ()
    is_plain = all(isinstance(node, Input | Affine | Apply) for node in nodes)
    rest = proved() if is_plain else undecided("some non-linear step is not an activation")
    return all_of([*map(test, network.activations), rest])


def scalar_output(network: Network) -> Verdict:
    """The network has one output."""
    return as_verdict(network.outputs == 1, f"it has {network.outputs} outputs")


def whole_space(network: Network) -> Verdict:
    """The domain is the whole input space."""
    return as_verdict(network.domain is None, f"it is the box {network.domain}")


def non_augmented(network: MLP) -> Verdict:
    """Widths never increase."""
    for number, (before, after) in enumerate(pairwise(network.layer_widths), 1):
        if after > before:
            return refuted(f"layer {number} widens from {before} to {after}")
    return proved()


def full_rank(network: Network) -> Verdict:
    """Every weight matrix has full rank."""
    for number, W in enumerate(dense_matrices(network), 1):
        if not W.has_full_rank():
            return refuted(f"layer {number} is {W.size_text} of rank {W.rank()}")
    return proved()


@for_symbols(full_rank)
def where_full_rank(network: Network) -> Any:
    return sympy.And(*map(full_rank_condition, dense_matrices(network)))


def regular_activations(network: MLP | Graph) -> Verdict:
    """Each activation is C¹ and its derivative never vanishes."""
    return each_activation(network, lambda sigma: sigma.is_regular())


def differentiable(network: MLP) -> Verdict:
    """Each activation is C¹."""
    return each_activation(network, lambda sigma: sigma.is_smooth(1))


def twice_differentiable(network: MLP) -> Verdict:
    """Each activation is C²."""
    return each_activation(network, lambda sigma: sigma.is_smooth(2))


def has_class(found: CriticalPoints, *classes: str) -> Verdict:
    """Whether the class that an engine found is one of these."""
    if found.morse_class is None:
        return undecided(found.verdict.reason)
    verdict = found.verdict.at(f"the class is {found.morse_class}")
    return verdict if found.morse_class in classes else ~verdict
