"""A tensor that depends on the input: a node, and the place of each of its entries in an array.

An operand is a `Tensor` or a constant. The readers of ONNX and PyTorch both compute with these.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from symmorse.errors import InputError
from symmorse.networks.graph import Network
from symmorse.networks.layers import ActivationLike, Layer
from symmorse.networks.operations import Input, Node
from symmorse.networks.readers.entries import NOWHERE, Indices, doubles, exact, gathered
from symmorse.networks.readers.folding import network_of
from symmorse.networks.readers.sources import require_weights, require_width


class MixesSamples(InputError):
    """The first axis was taken for a batch, but its entries are not treated alike and apart."""

    def __init__(self, message: str = "treats the entries of a batch differently") -> None:
        super().__init__(message)


@dataclass
class Tally:
    """The numbers that were stored for one input so far, so that many large steps are refused."""

    count: int = 0

    def add(self, count: int) -> None:
        self.count += count
        require_weights(self.count)


@dataclass(frozen=True, eq=False)
class Tensor:
    """The node is one sample. An entry of `index` is sample × size + entry, and each occurs once.

    So reshaping and transposing move only indices, and NumPy does that.
    """

    node: Node
    index: Indices
    notes: tuple[str, ...] = ()
    dropped: str | None = None
    """A softmax that was left out, so that nothing more may be computed."""
    tally: Tally = field(default_factory=Tally)

    @staticmethod
    def input(shape: Sequence[int], samples: int = 1, notes: Sequence[str] = ()) -> Tensor:
        require_width(size := math.prod(shape) // samples)
        return Tensor(Input(size), numbered(shape), tuple(notes))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    @property
    def ndim(self) -> int:
        return self.index.ndim

    @property
    def samples(self) -> int:
        return self.index.size // self.node.size

    def noting(self, *notes: str) -> Tensor:
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

    def reshape(self, shape: Sequence[int]) -> Tensor:
        return replace(self, index=self.index.reshape(shape))

    def swapaxes(self, first: int, second: int) -> Tensor:
        return replace(self, index=self.index.swapaxes(first, second))

    def apply(self, activation: ActivationLike) -> Tensor:
        return self.following(self.node.apply(activation))

    def following(self, node: Node) -> Tensor:
        """Other values in the same places."""
        return _computed(node, self.index, [self])

    def times(self, weights: Any, index: Indices, is_dense: bool = True) -> Tensor:
        """index @ weights, for an arrangement of this tensor's indices and NOWHERE."""
        inputs, outputs = weights.shape
        if index.shape[-1] != inputs:
            raise InputError(f"takes {inputs} values, but {index.shape[-1]} come in")
        rows, size = self.of_first_sample(index.reshape(-1, inputs)), self.node.size
        self.tally.add(len(rows) * outputs * size)
        require_width(len(rows) * outputs)
        W = doubles(weights).T
        if not np.array_equal(rows, [np.arange(size)]):
            blocks = np.zeros((len(rows), outputs, size))
            for block, row in zip(blocks, rows, strict=True):
                block[:, row[row != NOWHERE]] = W[:, row != NOWHERE]
            W = blocks.reshape(-1, size)
        layer = Layer(np.ascontiguousarray(W))
        node = self.node.through(layer) if is_dense else self.node.affine(layer)
        return _computed(node, numbered((*index.shape[:-1], outputs)), [self])

    def rows(self, axes: Sequence[int]) -> Indices:
        """The indices, with these axes merged into one last axis."""
        index = np.moveaxis(self.index, axes, range(-len(axes), 0))
        return index.reshape(*index.shape[: self.ndim - len(axes)], -1)

    def along(self, axes: Sequence[int], function: Callable[[Node], Node]) -> Tensor:
        """A function that keeps the size, of each vector that runs along these axes."""
        rows = self.rows(axes)
        first = self.of_first_sample(rows.reshape(-1, rows.shape[-1]))
        self.tally.add((len(first) - 1) * self.node.size)
        parts = [function(gathered([self.node], row)) for row in first]
        return self.following(gathered(parts, np.argsort(first, axis=None)))

    def require_whole_sample(self, axes: Sequence[int]) -> None:
        """The axes must run over all the values of one sample."""
        rows = self.rows(axes)
        if len(self.of_first_sample(rows.reshape(-1, rows.shape[-1]))) > 1:
            raise InputError(f"acts on {rows.shape[-1]} of the {self.node.size} outputs at a time")

    def of_first_sample(self, rows: Indices) -> Indices:
        """The first sample's rows, provided that the others' follow in turn and are alike."""
        if len(rows) % self.samples:
            raise MixesSamples
        by_sample = rows.reshape(self.samples, -1, rows.shape[1])
        first: Indices = by_sample[0]
        starts = self.node.size * np.arange(self.samples)[:, None, None]
        expected = np.where(first == NOWHERE, NOWHERE, first + starts)
        if first.max() >= self.node.size or (by_sample != expected).any():
            raise MixesSamples
        return first

    def flat(self) -> Node:
        """One sample, in row-major order."""
        return gathered([self.node], self.of_first_sample(self.index.reshape(-1, 1)).ravel())

    def network(self) -> Network:
        return network_of(self.flat(), self.notes)


def entrywise(function: Callable[..., Node], *operands: Any) -> Tensor:
    """A function of the operands once they are broadcast. It gets nodes, and exact numbers."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    shape = np.broadcast_shapes(*map(np.shape, operands))
    require_weights(math.prod(shape))
    largest = max(tensors, key=lambda tensor: tensor.index.size)
    # The neurons keep the order that they have in the largest operand.
    order = np.argsort(np.broadcast_to(largest.index, shape), axis=None, kind="stable")

    def argument(operand: Any) -> Any:
        if isinstance(operand, Tensor):
            index = np.broadcast_to(operand.index, shape).ravel()[order]
            return gathered([operand.node], operand.of_first_sample(index[:, None]).ravel())
        require_width(np.size(operand) // largest.samples)
        return _alike(np.broadcast_to(exact(operand), shape).ravel()[order], largest.samples)

    node = function(*map(argument, operands))
    return _computed(node, np.argsort(order).reshape(shape), tensors)


def moved(move: Callable[..., Any], *operands: Any) -> Any:
    """The result of a function that only copies entries, found by giving it their numbers."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not tensors:
        return np.asarray(move(*operands))
    sizes = [math.prod(np.shape(operand)) for operand in operands]
    numbers = np.split(numbered([sum(sizes)]), np.cumsum(sizes)[:-1])
    chosen = np.asarray(move(*map(np.reshape, numbers, map(np.shape, operands), strict=True)))
    if len(operands) == 1 and np.array_equal(np.sort(chosen, axis=None), numbers[0]):
        return replace(tensors[0], index=np.asarray(tensors[0].index.ravel()[chosen]))

    sample, entry, constant = (table[chosen.ravel()] for table in _pooled(operands))
    if (sample == NOWHERE).all():
        return constant.reshape(chosen.shape)
    samples = tensors[0].samples
    # A constant belongs to no sample, so then the samples must follow in turn.
    order = np.arange(chosen.size) if NOWHERE in sample else np.argsort(sample, kind="stable")
    entry, constant = _alike(entry[order], samples), _alike(constant[order], samples)
    turns = sample[order].reshape(samples, -1)
    if ((turns != NOWHERE) & (turns != np.arange(samples)[:, None])).any():
        raise MixesSamples
    node = gathered([tensor.node for tensor in tensors], entry, constant)
    return _computed(node, np.argsort(order).reshape(chosen.shape), tensors)


def numbered(shape: Sequence[int]) -> Indices:
    require_weights(size := math.prod(map(int, shape)))
    return np.arange(size).reshape(shape)


def _pooled(operands: Sequence[Any]) -> list[Any]:
    """For the entries of all operands: the sample, the entry of the nodes, and the constant."""
    tables, start = [], 0
    for operand in operands:
        if isinstance(operand, Tensor):
            sample, entry = np.divmod(operand.index.ravel(), operand.node.size)
            tables.append((sample, start + entry, np.zeros(len(entry))))
            start += operand.node.size
        else:
            nowhere = np.full(np.size(operand), NOWHERE)
            tables.append((nowhere, nowhere, np.ravel(operand)))
    return [np.concatenate(parts) for parts in zip(*tables, strict=True)]


def _alike(values: Any, samples: int) -> Any:
    if len(values) % samples:
        raise MixesSamples
    first, *others = values.reshape(samples, -1)
    if any((other != first).any() for other in others):
        raise MixesSamples
    return first


def _computed(node: Node, index: Indices, operands: Sequence[Tensor]) -> Tensor:
    for tensor in operands:
        if tensor.dropped:
            raise InputError(f"follows a {tensor.dropped}, which can be read only as the last step")
    operands[0].tally.add(node.size)
    notes = (note for tensor in operands for note in tensor.notes)
    return Tensor(node, index, tally=operands[0].tally).noting(*notes)
