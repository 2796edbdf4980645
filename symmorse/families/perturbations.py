"""Networks within a radius of one that are likely to have other critical points. Floats guide."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np

from symmorse.enclosure import jet_at
from symmorse.exact import Floats, Matrix
from symmorse.networks import MLP, Graph, Layer, Network, has_flow
from symmorse.networks.operations import Affine, Apply, Node

Direction = list[list[Floats]]
"""Per dense layer, an array for each of its matrices and for its bias."""

_MOST_PLACES = 12
_RANDOM_CORNERS = 6
_STEP = 1e-4


def likely_to_differ(
    network: Network, radius: Fraction, places: Sequence[Floats]
) -> Iterator[Network]:
    """Corners of the cube of weights: those that tilt Φ most at each place, then random ones."""
    if has_flow(network):
        return
    graph = Graph.of(network).expanded
    for x in islice(places, _MOST_PLACES):
        for v in _soft_directions(network, x):
            ahead, behind = (_sensitivities(graph, x + side * _STEP * v) for side in (1, -1))
            for sign in (1, -1):
                layers = zip(ahead, behind, strict=True)
                tilt = [[sign * (p - q) for p, q in zip(*pair, strict=True)] for pair in layers]
                yield _moved(network, radius, tilt)
    random = np.random.default_rng(0)
    shapes = [[M.shape for M in (*node.matrices, node.b)] for node in _dense(graph)]
    for _ in range(_RANDOM_CORNERS):
        yield _moved(network, radius, [[random.normal(size=s) for s in layer] for layer in shapes])


def _dense(graph: Graph) -> list[Affine]:
    return [node for node in graph.nodes if isinstance(node, Affine) and node.is_dense]


def _soft_directions(network: Network, x: Floats) -> Iterator[Floats]:
    """That of least curvature, and the gradient's unless the point is critical."""
    _, gradient, hessian = jet_at(network, list(map(Fraction, x.tolist())), 64)
    values, vectors = np.linalg.eigh(np.nan_to_num(np.array(hessian.tolist(), dtype=float)))
    yield vectors[:, np.abs(values).argmin()]
    slope = np.array(gradient, dtype=float)
    if len(x) > 1 and np.linalg.norm(slope) > _STEP * np.abs(values).min():
        yield slope / np.linalg.norm(slope)


def _sensitivities(graph: Graph, x: Floats) -> Direction:
    """The derivatives of Φ(x) by the weights, by back-propagation."""
    values: dict[Node, Floats] = {graph.nodes[0]: x[:, None]}
    for node in graph.nodes[1:]:
        values[node] = _value(node, [values[source] for source in node.sources])
    pulls = {node: np.zeros((node.size, 1)) + (node is graph.output) for node in graph.nodes}
    for node in reversed(graph.nodes[1:]):
        for k, source in enumerate(node.sources):
            if isinstance(node, Affine):
                pulls[source] += node.matrices[k].floats.T @ pulls[node]
            elif isinstance(node, Apply):
                ahead, behind = (_value(node, [values[source] + h]) for h in (_STEP, -_STEP))
                pulls[source] += pulls[node] * (ahead - behind) / (2 * _STEP)
            else:
                pulls[source] += pulls[node] * values[node.sources[1 - k]]
    return [[*(pulls[n] @ values[s].T for s in n.sources), pulls[n]] for n in _dense(graph)]


def _value(node: Node, sources: list[Floats]) -> Floats:
    if isinstance(node, Affine):
        return sum(
            (W.floats @ h for W, h in zip(node.matrices, sources, strict=True)), node.b.floats
        )
    if isinstance(node, Apply):
        return np.array(
            [sigma.estimate(a) for sigma, a in zip(node.functions, sources[0], strict=True)]
        )
    return sources[0] * sources[1]


def _moved(network: Network, radius: Fraction, direction: Direction) -> Network:
    """Each weight moved by exactly the radius, with the sign of the direction's entry."""
    layers = iter(direction)

    def shifted(matrices: Sequence[Matrix]) -> list[Matrix]:
        signs = (Matrix(np.sign(np.nan_to_num(entries))) for entries in next(layers))
        return [M + sign * radius for M, sign in zip(matrices, signs, strict=True)]

    def change(node: Node) -> Node:
        if not (isinstance(node, Affine) and node.is_dense):
            return node
        *matrices, b = shifted([*node.matrices, node.b])
        return replace(node, matrices=tuple(matrices), b=b)

    if isinstance(network, MLP):
        pairs = ((shifted([k.W, k.b]), k.activations) for k in network.layers)
        return network.with_layers([Layer(W, b, sigmas) for (W, b), sigmas in pairs])
    graph = Graph.of(network)
    return Graph(graph.rebuilt(graph.nodes[0], change), graph.domain, graph.name)
