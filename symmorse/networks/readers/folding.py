"""From the steps that a reader recorded to the plainest network with the same values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.networks.domain import DomainLike
from symmorse.networks.graph import Graph, Network, in_order
from symmorse.networks.layering import around_flow
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.operations import Affine, Apply, Flow, Input, Node
from symmorse.networks.readers.entries import NOWHERE, Entries, Indices, column, gathered
from symmorse.networks.readers.sources import require_weights


def network_of(output: Node, notes: Iterable[str] = (), domain: DomainLike = None) -> Network:
    """An MLP for a chain, a NeuralODE for one flow between affine maps, and otherwise a Graph."""
    graph = Graph(_folded(output), domain, notes=notes)
    steps = graph.nodes[1:]
    if all(isinstance(node, Affine | Apply) and len(node.sources) == 1 for node in steps):
        return MLP(_layers(graph), domain, notes=graph.notes)
    if [type(node) for node in steps if not isinstance(node, Affine)] == [Flow]:
        with suppress(InputError):  # raised if a branch goes round the flow
            before, ode, after = around_flow(graph)
            lift, readout = ode.lift.after(*before.layers), after.layers[0].after(ode.readout)
            ends = {"W": lift.W, "b": lift.b, "W_out": readout.W, "b_out": readout.b}
            return ode.replace(**ends, domain=domain, notes=graph.notes)
    return graph


def _layers(chain: Graph) -> list[Layer]:
    layers: list[Layer] = []
    for node in chain.nodes[1:]:
        if isinstance(node, Affine):
            layers.append(node.layer)
        elif isinstance(node, Apply):
            is_open = layers and layers[-1].activations is None
            plain = layers.pop() if is_open else Layer(_identity(node.size))
            layers.append(Layer(plain.W, plain.b, node.functions))
    return layers or [Layer(_identity(chain.inputs))]


def _folded(output: Node) -> Node:
    """Each `Entries` joins the matrix before it, or else the one after it, or else becomes one."""
    nodes = in_order(output)
    matrices = (W for node in nodes if isinstance(node, Affine) for W in node.matrices)
    require_weights(sum(W.shape[0] * W.shape[1] for W in matrices))
    readers = Counter(source for node in nodes for source in node.sources)
    is_chain = all(len(node.sources) <= 1 for node in nodes)
    written = cache(_written)
    new: dict[Node, Node] = {}
    for node in nodes:
        sources = [new[source] for source in node.sources]
        match node:
            case Input():
                new[node] = node
            case Entries():
                step = node.reading(sources).opened()
                match sources:
                    case _ if is_chain:
                        new[node] = _in_chain(step)
                    case [Affine(size=size)] if readers[node.sources[0]] == 1 and size >= step.size:
                        new[node] = _after(step)
                    case _:
                        new[node] = step
            case Affine():
                new[node] = _before(node.reading(sources))
            case _:
                new[node] = node.reading(map(written, sources))
    return written(new[output])


def _in_chain(step: Entries) -> Node:
    """In a chain, to select entries is to select the neurons of the layer before."""
    (source,) = step.sources
    if isinstance(source, Affine):
        return _after(step)
    if step.is_in_place or NOWHERE in step.order:
        return step
    if not isinstance(source, Apply):
        return _written(step)
    chosen = gathered(source.sources, step.order)
    assert isinstance(chosen, Entries)
    functions = tuple(source.functions[i] for i in step.order)
    arguments = _after(chosen) if isinstance(chosen.sources[0], Affine) else _written(chosen)
    neurons = Apply((arguments,), step.size, functions)
    return replace(step, sources=(neurons,), order=np.arange(step.size))


def _after(step: Entries) -> Affine:
    """The step as part of the affine map that it reads."""
    (affine,) = step.sources
    assert isinstance(affine, Affine)

    def rows(W: Matrix) -> Matrix:
        return _rows(W, step.order).scale_rows(step.scale.tolist())

    matrices, b = tuple(map(rows, affine.matrices)), rows(affine.b) + column(step.shift)
    return replace(affine, size=step.size, matrices=matrices, b=b)


def _before(affine: Affine) -> Affine:
    """The affine map, with the steps that it reads as part of it."""
    terms: dict[Node, Matrix] = {}
    b = affine.b
    for step, W in zip(affine.sources, affine.matrices, strict=True):
        parts = {step: W}
        if isinstance(step, Entries):
            b += W @ column(step.shift)
            scaled = W if (step.scale == 1).all() else W.T.scale_rows(step.scale.tolist()).T
            parts = {
                source: _columns(scaled, order, source.size)
                for source, order in zip(step.sources, step.orders(), strict=True)
            }
        for source, part in parts.items():
            terms[source] = terms[source] + part if source in terms else part
    is_sum = affine.is_sum and len(terms) > 1
    return replace(affine, sources=tuple(terms), matrices=(*terms.values(),), b=b, is_sum=is_sum)


def _written(node: Node) -> Node:
    if not isinstance(node, Entries):
        return node
    if node.is_in_place and (node.scale == 1).all() and not node.shift.any():
        return node.sources[0]
    return _before(Affine((node,), node.size, (_identity(node.size),), Matrix.zeros(node.size, 1)))


def _rows(W: Matrix, order: Indices) -> Matrix:
    """These rows, and zeros for each NOWHERE."""
    if np.array_equal(order, np.arange(W.shape[0])):
        return W
    require_weights(len(order) * W.shape[1])
    return (W.above(Matrix.zeros(1, W.shape[1])) if NOWHERE in order else W).select(order.tolist())


def _columns(W: Matrix, order: Indices, size: int) -> Matrix:
    """The matrix of y ↦ W y[order], for y of this size."""
    if np.array_equal(order, np.arange(size)):
        return W
    (live,) = np.nonzero(order != NOWHERE)
    if len(set(order[live])) < len(live):
        return W @ _rows(_identity(size), order)
    inverse = np.full(size, NOWHERE)
    inverse[order[live]] = live
    return _rows(W.T, inverse).T


def _identity(size: int) -> Matrix:
    require_weights(size**2)
    return Matrix.identity(size)
