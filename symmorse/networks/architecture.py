"""Kuehn and Kuntz's kinds of architecture (Propositions 3.3 and 4.5)."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise

from symmorse.errors import InputError, quoted
from symmorse.exact import Matrix
from symmorse.networks.graph import Graph, Network
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE


class Architecture(StrEnum):
    NON_AUGMENTED = "non-augmented"
    AUGMENTED = "augmented"
    BOTTLENECK = "bottleneck"
    DEGENERATE = "degenerate"


def bottlenecks(widths: Sequence[int]) -> list[int]:
    """The positions j with a wider layer somewhere before and somewhere after."""
    inner = range(1, len(widths) - 1)
    return [j for j in inner if max(widths[:j]) > widths[j] < max(widths[j + 1 :])]


def architecture(network: Network | Sequence[int]) -> Architecture:
    """The kind of a network as given, or of an MLP with these widths."""
    if isinstance(network, Graph):
        raise InputError("the kinds of architecture are defined for MLPs and neural ODEs only")
    if isinstance(network, NeuralODE) and not all(W.has_full_rank() for W in network.weights):
        return Architecture.DEGENERATE
    if isinstance(network, NeuralODE):
        widths: Sequence[int] = network.widths[:2]
    else:
        widths = network.widths if isinstance(network, MLP) else network
    if all(before >= after for before, after in pairwise(widths)):
        return Architecture.NON_AUGMENTED
    return Architecture.BOTTLENECK if bottlenecks(widths) else Architecture.AUGMENTED


def dense_matrices(network: Network) -> list[Matrix]:
    """The weight matrices that the author wrote, without the paper's identity matrices."""
    return [layer.W for layer in network.layers] if isinstance(network, MLP) else [*network.weights]


def given_widths(network: Network) -> tuple[int, ...]:
    """The widths that the author wrote, where the paper may count a layer twice."""
    return network.layer_widths if isinstance(network, MLP) else network.widths


def read_widths(widths: str | Sequence[int], most_weights: int) -> tuple[int, ...]:
    """Read "2-5-1" or [2, 5, 1]: the input width, then that of each layer."""
    text = widths if isinstance(widths, str) else "-".join(map(str, widths))
    if not re.fullmatch(r"[1-9][0-9]{0,6}([-–,][1-9][0-9]{0,6})+", text := text.replace(" ", "")):
        raise InputError(f"widths: expected positive widths as in 2-5-1, got {quoted(widths)}")
    sizes = tuple(map(int, re.findall("[0-9]+", text)))
    if sum(n * m for n, m in pairwise(sizes)) > most_weights:
        raise InputError(f"widths: {quoted(widths)} gives over {most_weights:,} weights")
    return sizes
