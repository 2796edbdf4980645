"""From a network and the user's options to the maps that are analysed."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from symmorse.budget import Budget
from symmorse.calculus.flows import flow_exists
from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, Number, Vector, rational, vector
from symmorse.families.members import with_rational_weights
from symmorse.networks import SIGMOID, ActivationLike, DomainLike, Graph, Network, has_flow, load
from symmorse.networks.operations import Apply
from symmorse.verdict import Verdict

Output = int | str | tuple[int, int]
"""An output counted from 0, or the difference of two: (2, 5) or "2-5"."""

SLICE_RANGE = (-1, 2)
SLICE_NOTE = (
    "This is the network on the line or plane through the given points, which have the "
    "coordinates 0, e₁ and e₂. Nothing here is claimed of the whole network."
)


def point_for(network: Network, x: Any) -> Vector:
    """An exact input, checked against the network's width. One input may be a bare number."""
    point = vector(x if hasattr(x, "__len__") and not isinstance(x, str) else [x])
    if len(point) != network.inputs:
        raise InputError(
            f"has {len(point)} coordinates, but the network has {network.inputs} inputs"
        )
    return point


def chosen_output(network: Network, output: Output | None) -> Network | None:
    """The scalar network to analyse; None if there are several outputs and none is chosen."""
    if output is None:
        return network if network.outputs == 1 else None
    signs = dict(zip(output_indices(network, output), (1, -1), strict=False))
    row = [signs.get(k, 0) for k in range(network.outputs)]
    return network if network.outputs == 1 else network.then([row])


def output_indices(network: Network, output: Output) -> tuple[int, ...]:
    text = "-".join(map(str, output)) if isinstance(output, tuple) else str(output)
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", text)
    indices = [int(index) for index in match.groups() if index] if match else []
    if not indices or max(indices) >= network.outputs or len(set(indices)) < len(indices):
        raise InputError(
            f"output: expected an index from 0 to {network.outputs - 1}, "
            f"or two different ones as in 0-1, got {quoted(output)}"
        )
    return tuple(indices)


def classifier_of(network: Network, level: Number | None) -> Network | None:
    """A network with a class per output. At a level, class 0 is below it and class 1 above."""
    if level is None:
        return network if network.outputs > 1 else None
    with at("level"):
        if network.outputs > 1:
            raise InputError(f"needs one output, but there are {network.outputs}; choose an output")
        return network.then([[0], [1]], [rational(level), 0])


def natural_level(network: Network) -> Fraction | None:
    """1/2 for a binary classifier, whose one output is a probability; else None."""
    last = Graph.of(network).output if network.outputs == 1 else None
    return Fraction(1, 2) if isinstance(last, Apply) and last.functions == (SIGMOID,) else None


def subject_of(
    network: Network, domain: DomainLike, output: Output | None, level: Number | None
) -> Network:
    """The one map that all the options together describe."""
    network = network if domain is None else network.on(domain)
    network = chosen_output(network, output) or network
    return classifier_of(network, level) or network


def sliced(network: Network, through: Sequence[Any], domain: DomainLike) -> Network:
    """The network on the line or plane through some points, which get coordinates 0, e₁, e₂…"""
    with at("through"):
        origin, *others = (point_for(network, point) for point in through)
        directions = [[b - a for a, b in zip(origin, point, strict=True)] for point in others]
        if not others or Matrix(directions).rank() < len(others):
            raise InputError("needs two different points, or three that are not on one line")
    return network.restricted(origin, directions, SLICE_RANGE if domain is None else domain)


def placed(network: Network, domain: DomainLike, through: Sequence[Any]) -> Network:
    """On the domain, or on the slice, that was asked for."""
    if len(through):
        return sliced(network, through, domain)
    return network if domain is None else network.on(domain)


def prepared(
    source: Any, domain: DomainLike, through: Sequence[Any], activation: ActivationLike = None
) -> Network:
    """Loaded and placed, for the engines that need numbers."""
    return placed(with_rational_weights(load(source, activation)), domain, through)


def required_scalar(network: Network, output: Output | None) -> Network:
    if (scalar := chosen_output(network, output)) is None:
        raise InputError(f"the network has {network.outputs} outputs; choose one with output=")
    return scalar


def required_classifier(network: Network, output: Output | None, level: Number | None) -> Network:
    subject = subject_of(network, None, output, natural_level(network) if level is None else level)
    if subject.outputs == 1:
        raise InputError("classes need several outputs, or one output and a level")
    return subject


def existence_of(network: Network, budget: Budget) -> Verdict | None:
    """Whether a flow reaches its end. One that is proved not to is bad input."""
    if not has_flow(network):
        return None
    verdict = flow_exists(network, budget.share(0.5))
    if verdict.is_refuted:
        raise InputError(f"neural ODE: {verdict.reason}")
    return verdict
