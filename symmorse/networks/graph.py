"""A network with branches: a directed acyclic graph whose nodes are vectors.

>>> x = Input(2)
>>> block = x.dense([[1, 2], [0, 1], [3, 1]], activation="tanh").dense([[1, 0, 1], [0, 1, 0]])
>>> print(Graph((x + block).dense([[1, -1]])))
2-3-2-1 tanh network with 1 skip connection
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from symmorse.errors import InputError, quoted
from symmorse.exact import Matrix, MatrixLike
from symmorse.networks.activations import IDENTITY, Activation
from symmorse.networks.domain import Box, DomainLike
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.operations import Affine, Apply, Composite, Flow, Input, Node, Product


@dataclass(frozen=True, init=False, eq=False)
class Graph:
    """The map from the one `Input` to the `output`, on an open box or on all of Rⁿ."""

    nodes: tuple[Node, ...] = field(repr=False)
    """Each after its sources: the input first, and the output last."""
    domain: Box | None
    name: str | None
    notes: tuple[str, ...]

    def __init__(
        self,
        output: Node,
        domain: DomainLike = None,
        name: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        if not isinstance(output, Node):
            raise InputError(f"expected a vector computed from an Input, got {quoted(output)}")
        nodes = in_order(output)
        if (count := sum(isinstance(node, Input) for node in nodes)) != 1:
            raise InputError(f"a network has one Input, but this one has {count}")
        self.__dict__.update(nodes=nodes, domain=Box.of(domain, nodes[0].size))
        self.__dict__.update(name=name, notes=tuple(notes))

    @staticmethod
    def of(network: Network) -> Graph:
        """Any network as a graph."""
        if isinstance(network, Graph):
            return network
        output = Input(network.inputs).through(network)
        return Graph(output, network.domain, network.name, network.notes)

    @property
    def output(self) -> Node:
        return self.nodes[-1]

    @property
    def inputs(self) -> int:
        return self.nodes[0].size

    @property
    def outputs(self) -> int:
        return self.output.size

    @cached_property
    def expanded(self) -> Graph:
        """The same map, with each clip and normalisation written out."""
        if not any(isinstance(node, Composite) for node in self.nodes):
            return self
        return self._like(self.rebuilt(Input(self.inputs), _written_out), self.domain)

    @property
    def weights(self) -> tuple[Matrix, ...]:
        """The matrices of the dense layers, without those that only move or scale entries."""
        dense = (node for node in self.nodes if isinstance(node, Affine) and node.is_dense)
        return tuple(W for node in dense for W in node.matrices)

    @property
    def weight_count(self) -> int:
        return sum(W.shape[0] * W.shape[1] for W in self.weights)

    @property
    def widths(self) -> tuple[int, ...]:
        """The input width, then the width of each dense layer in the order of evaluation."""
        inner = [node for node in self.nodes[1:-1] if isinstance(node, Affine) and node.is_dense]
        return (self.inputs, *(node.size for node in inner), self.outputs)

    @cached_property
    def activations(self) -> tuple[Activation, ...]:
        """The distinct activations, in order of appearance."""
        applied = (node.functions for node in self.nodes if isinstance(node, Apply))
        return tuple(dict.fromkeys(s for sigmas in applied for s in sigmas if s != IDENTITY))

    @property
    def flows(self) -> tuple[Flow, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Flow))

    @property
    def is_symbolic(self) -> bool:
        affine = (node for node in self.nodes if isinstance(node, Affine))
        matrices = (matrix for node in affine for matrix in (*node.matrices, node.b))
        return any(m.is_symbolic for m in matrices) or any(f.ode.is_symbolic for f in self.flows)

    @property
    def is_piecewise_linear(self) -> bool:
        if any(isinstance(node, Product | Flow) for node in self.expanded.nodes):
            return False
        return all(sigma.negative_slope is not None for sigma in self.activations)

    def rebuilt(self, x: Node, change: Any = lambda node: node) -> Node:
        """The output with x for the input, and with `change` applied to each new node."""
        new = {self.nodes[0]: x}
        for node in self.nodes[1:]:
            new[node] = change(node.reading([new[source] for source in node.sources]))
        return new[self.output]

    def on(self, domain: DomainLike) -> Graph:
        """The same map on another domain; None is all of Rⁿ."""
        return self._like(self.output, domain)

    def then(self, W: MatrixLike, b: MatrixLike = None) -> Graph:
        """x ↦ WΦ(x) + b."""
        return self._like(self.output.affine(Layer(W, b)), self.domain)

    def restricted(
        self, origin: Sequence[Any], directions: Sequence[Sequence[Any]], domain: DomainLike = None
    ) -> Graph:
        """s ↦ Φ(origin + Σ sᵢ directionᵢ): the network on a line or plane."""
        chart = Layer(Matrix(directions).T, origin)
        return self._like(self.rebuilt(Input(chart.inputs).affine(chart)), domain)

    def substitute(self, values: Mapping[Any, Any]) -> Graph:
        """Put numbers or expressions for symbols, which are given by name."""
        output = self.rebuilt(self.nodes[0], lambda node: node.substitute(values))
        return self._like(output, self.domain)

    def _like(self, output: Node, domain: DomainLike) -> Graph:
        return Graph(output, domain, self.name, self.notes)

    @cached_property
    def _structure(self) -> tuple[Any, ...]:
        position = {node: k for k, node in enumerate(self.nodes)}
        links = ([position[source] for source in node.sources] for node in self.nodes)
        shape = zip(map(type, self.nodes), map(tuple, links), strict=True)
        return self.domain, tuple(shape), tuple(node.parameters for node in self.nodes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._structure == other._structure

    def __hash__(self) -> int:
        return hash(self._structure)

    def __str__(self) -> str:
        widths = [*map(str, self.widths)]
        shape = "-".join(widths if len(widths) <= 10 else [*widths[:5], "…", *widths[-3:]])
        kinds = Counter(node.kind for node in self.nodes if node.kind)
        parts = [f"{count} {kind}{'s' * (count > 1)}" for kind, count in kinds.items()]
        words = [shape, ", ".join(map(str, self.activations)), "network"]
        return " ".join(filter(None, words)) + (f" with {', '.join(parts)}" if parts else "")


Network = MLP | NeuralODE | Graph


def _written_out(node: Node) -> Node:
    return node.written_out() if isinstance(node, Composite) else node


def in_order(output: Node) -> tuple[Node, ...]:
    """Depth first, without recursion, which a few hundred blocks would exhaust."""
    done: dict[Node, None] = {}
    stack = [output]
    while stack:
        waiting = [source for source in stack[-1].sources if source not in done]
        if waiting:
            stack.append(waiting[0])
        else:
            done[stack.pop()] = None
    return tuple(done)
