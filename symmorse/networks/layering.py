"""A branched network as an MLP with the same values, which is what the engines take.

Identity neurons carry a value past a layer, so every path crosses every layer, and a product is
xy = ((x + y)² − (x − y)²)/4. Every activation keeps its neuron, even behind a zero weight: the MLP
is undefined exactly where the graph is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.networks.activations import IDENTITY, Activation
from symmorse.networks.catalogue import SQUARE
from symmorse.networks.domain import DomainLike
from symmorse.networks.graph import Graph, Network
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.operations import Affine, Apply, Input, Node, Product


@dataclass(frozen=True, init=False)
class Layered(MLP):
    """The layered form of a graph. Reports describe its `source`."""

    source: Graph

    def __init__(self, source: Graph, layers: Sequence[Layer]) -> None:
        super().__init__(layers, source.domain, source.name, source.notes)
        object.__setattr__(self, "source", source)

    def on(self, domain: DomainLike) -> MLP:
        return Layered(self.source.on(domain), self.layers)

    def __str__(self) -> str:
        return str(self.source)


def layered(network: Network) -> MLP:
    """An MLP with the same values: the network itself, if it is one."""
    if isinstance(network, MLP):
        return network
    if has_flow(network):
        raise InputError("a neural ODE has no form as a chain of layers")
    assert isinstance(network, Graph)
    return Layered(network, _layers(network.on(None)))


def as_written(network: Network) -> Network:
    """The network as its author wrote it, if this is its layered form."""
    return network.source if isinstance(network, Layered) else network


def has_flow(network: Network) -> bool:
    return isinstance(network, NeuralODE) or (isinstance(network, Graph) and bool(network.flows))


class AroundFlow(NamedTuple):
    """x ↦ after(ode(before(x)))."""

    before: MLP
    ode: NeuralODE
    after: MLP


def around_flow(graph: Graph) -> AroundFlow:
    """The parts of a graph with one flow, which every path from the input crosses."""
    if len(graph.flows) != 1:
        raise InputError(f"a network may have one flow, but this one has {len(graph.flows)}")
    (flow,) = graph.flows
    end = Input(flow.size)
    output = graph.rebuilt(graph.nodes[0], lambda node: end if node.kind == "flow" else node)
    try:
        after = Graph(output)
    except InputError:
        raise InputError("a branch goes round the flow; every path must cross it") from None
    return AroundFlow(layered(Graph(flow.sources[0], graph.domain)), flow.ode, layered(after))


class _Neurons(NamedTuple):
    """Part of a layer: affine forms in the layer before, and their activations."""

    forms: Layer
    sigmas: tuple[Activation, ...]


@lru_cache(maxsize=8)
def _layers(written: Graph) -> tuple[Layer, ...]:
    graph = written.expanded
    depth = _depths(graph)
    # A nonlinear node reads its sources before its own layer, and an affine one after it.
    last_read = {graph.output: depth[graph.output]}
    for node in graph.nodes:
        for source in node.sources:
            read = depth[node] - (not isinstance(node, Affine))
            last_read[source] = max(read, last_read.get(source, 0))

    layers, forms = [], {graph.nodes[0]: Layer(Matrix.identity(graph.inputs))}
    for k in range(depth[graph.output] + 1):
        here = [node for node in graph.nodes[1:] if depth[node] == k]
        if k:
            carried = [node for node in forms if last_read[node] >= k]
            layer, forms = _layer([n for n in here if not isinstance(n, Affine)], carried, forms)
            layers.append(layer)
        for node in here:
            if isinstance(node, Affine):
                forms[node] = _composed(node, [forms[source] for source in node.sources])
    return (*layers, forms[graph.output])


def _depths(graph: Graph) -> dict[Node, int]:
    """Per node, the most nonlinear steps on a path from the input."""
    depth: dict[Node, int] = {}
    for node in graph.nodes:
        before = max((depth[source] for source in node.sources), default=0)
        depth[node] = before + isinstance(node, Apply | Product)
    return depth


def _composed(node: Affine, forms: Sequence[Layer]) -> Layer:
    terms = list(zip(node.matrices, forms, strict=True))
    W = reduce(add, (matrix @ form.W for matrix, form in terms))
    return Layer(W, reduce(add, (matrix @ form.b for matrix, form in terms), node.b))


def _layer(
    nonlinear: Sequence[Node], carried: Sequence[Node], forms: dict[Node, Layer]
) -> tuple[Layer, dict[Node, Layer]]:
    """The next layer, and the nodes as affine forms in it.

    A carried node that reads no more neurons than it has entries is carried by those neurons.
    """
    width = next(iter(forms.values())).inputs
    supports = {node: _support(forms[node].W) for node in carried}
    narrow = [node for node in carried if len(supports[node]) <= node.size]
    shared = sorted({column for node in narrow for column in supports[node]})
    parts = {node: _neurons(node, forms) for node in nonlinear}
    parts |= {node: _carrying(forms[node]) for node in carried if node not in narrow}
    neurons = [*parts.values(), *([_carrying(Layer(np.eye(width)[shared]))] if shared else [])]

    ends = np.cumsum([part.forms.outputs for part in neurons]).tolist()
    picks = list(map(Matrix, np.split(np.eye(ends[-1]), ends[:-1])))
    new = {node: Layer(pick) for node, pick in zip(parts, picks, strict=False)}
    for node in nonlinear:
        if new[node].outputs > node.size:
            plus, minus = (
                new[node].W.select(rows) for rows in np.arange(2 * node.size).reshape(2, -1)
            )
            new[node] = Layer((plus - minus) * Fraction(1, 4))
    for node in narrow:
        W, b = forms[node].W, forms[node].b
        kept = W.select(columns=shared) @ picks[-1] if shared else np.zeros((node.size, ends[-1]))
        new[node] = Layer(kept, b)
    stacked = _stacked([part.forms for part in neurons])
    return Layer(stacked.W, stacked.b, [s for part in neurons for s in part.sigmas]), new


def _neurons(node: Node, forms: dict[Node, Layer]) -> _Neurons:
    x, y = forms[node.sources[0]], forms[node.sources[-1]]
    if isinstance(node, Apply):
        return _Neurons(x, node.functions)
    if node.sources[0] is not node.sources[1]:
        x = _stacked([Layer(x.W + y.W, x.b + y.b), Layer(x.W - y.W, x.b - y.b)])
    return _Neurons(x, (SQUARE,) * x.outputs)


def _carrying(forms: Layer) -> _Neurons:
    return _Neurons(forms, (IDENTITY,) * forms.outputs)


def _stacked(forms: Sequence[Layer]) -> Layer:
    W = _above([form.W for form in forms])
    return Layer(W, reduce(Matrix.above, (form.b for form in forms)))


def _above(blocks: Sequence[Matrix]) -> Matrix:
    """In FLINT, which is far quicker than fractions for the products of weights."""
    if len(blocks) == 1 or any(block.is_symbolic for block in blocks):
        return reduce(Matrix.above, blocks)
    entries = [entry for block in blocks for entry in block.flint.entries()]
    return Matrix(fmpq_mat(len(entries) // blocks[0].shape[1], blocks[0].shape[1], entries))


def _support(W: Matrix) -> list[int]:
    """The columns that are not plainly zero."""
    columns = W.T.to_sympy().tolist() if W.is_symbolic else W.flint.transpose().tolist()
    return [j for j, column in enumerate(columns) if any(entry != 0 for entry in column)]
