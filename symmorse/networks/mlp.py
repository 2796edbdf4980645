"""The multilayer perceptron of both papers: a chain of layers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from symmorse.errors import InputError, at
from symmorse.exact import Matrix, MatrixLike, Vector, vector
from symmorse.lazy import nx, sympy
from symmorse.networks.activations import Activation
from symmorse.networks.domain import Box, DomainLike
from symmorse.networks.layers import ActivationLike, Layer
from symmorse.networks.walk import Formulas, NotRational, Rationals


class Block(NamedTuple):
    """Kuehn and Kuntz's layer h ↦ W̃σ(Wh + b) + b̃: `inner` holds W, b, σ and `outer` W̃, b̃."""

    inner: Layer
    outer: Layer


@dataclass(frozen=True, init=False)
class MLP:
    """An immutable network with exact or symbolic weights, on an open box or on all of Rⁿ.

    >>> MLP([Layer([[1], [2]], activation="softplus"), Layer([[2, -1]])]).widths
    (1, 2, 1)
    """

    layers: tuple[Layer, ...]
    domain: Box | None
    name: str | None = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    """What a reader did to the source, such as dropping a final softmax."""

    def __init__(
        self,
        layers: Iterable[Layer],
        domain: DomainLike = None,
        name: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        chain = tuple(layers)
        if not chain:
            raise InputError("layers: a network needs at least one layer")
        if not all(isinstance(layer, Layer) for layer in chain):
            raise InputError("layers: expected Layer objects; MLP.of takes bare matrices")
        for number, (before, layer) in enumerate(pairwise(chain), 2):
            if layer.inputs != before.outputs:
                fits_flipped = before.inputs in layer.W.shape or layer.outputs == before.outputs
                hint = "; a matrix may be transposed: W needs a row per neuron" * fits_flipped
                raise InputError(
                    f"layer {number}: W has {layer.inputs} columns, "
                    f"but layer {number - 1} has {before.outputs} outputs{hint}"
                )
        object.__setattr__(self, "layers", chain)
        object.__setattr__(self, "domain", Box.of(domain, chain[0].inputs))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "notes", tuple(notes))

    @staticmethod
    def of(
        weights: Sequence[MatrixLike],
        biases: Sequence[MatrixLike] | None = None,
        activation: ActivationLike = "tanh",
        domain: DomainLike = None,
    ) -> MLP:
        """The usual network: the activation follows every matrix but the last."""
        if biases is not None and len(biases) != len(weights):
            raise InputError(f"{len(biases)} biases for {len(weights)} weight matrices")
        layers = []
        for k, W in enumerate(weights):
            with at(f"layer {k + 1}"):
                b = None if biases is None else biases[k]
                layers.append(Layer(W, b, activation if k + 1 < len(weights) else None))
        return MLP(layers, domain)

    @staticmethod
    def symbolic(widths: Sequence[int], activation: ActivationLike = "tanh") -> MLP:
        """The usual network with a symbol for each weight (w1_2_3) and bias (b1_2)."""
        shapes = list(enumerate(pairwise(widths), 1))
        weights = [
            [[f"w{k}_{i + 1}_{j + 1}" for j in range(n)] for i in range(m)] for k, (n, m) in shapes
        ]
        biases = [[f"b{k}_{i + 1}" for i in range(m)] for k, (_, m) in shapes]
        return MLP.of(weights, biases, activation)

    @property
    def inputs(self) -> int:
        return self.layers[0].inputs

    @property
    def outputs(self) -> int:
        return self.layers[-1].outputs

    @property
    def layer_widths(self) -> tuple[int, ...]:
        """The input width, then the width of each layer as given."""
        return (self.inputs, *(layer.outputs for layer in self.layers))

    @property
    def weight_count(self) -> int:
        """Biases left out."""
        return sum(layer.inputs * layer.outputs for layer in self.layers)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Each layer takes the next plain one as its W̃, or the identity if there is none."""
        blocks, rest = [], list(reversed(self.layers))
        while rest:
            inner = rest.pop()
            plain_follows = rest and rest[-1].activations is None
            outer = rest.pop() if plain_follows else Layer(Matrix.identity(inner.outputs))
            blocks.append(Block(inner, outer))
        return tuple(blocks)

    @property
    def weights(self) -> tuple[Matrix, ...]:
        """Kuehn and Kuntz's matrices W₁, W̃₁, …, W_L, W̃_L."""
        return tuple(layer.W for block in self.blocks for layer in block)

    @property
    def widths(self) -> tuple[int, ...]:
        """Kuehn and Kuntz's widths d₀…d₂L: an ordinary 2-8-8-1 network has 2-8-8-8-1."""
        return (self.inputs, *(W.shape[0] for W in self.weights))

    @cached_property
    def activations(self) -> tuple[Activation, ...]:
        """The distinct activations, in order of appearance."""
        return tuple(dict.fromkeys(s for layer in self.layers for s in layer.activations or ()))

    @property
    def is_symbolic(self) -> bool:
        return any(layer.W.is_symbolic or layer.b.is_symbolic for layer in self.layers)

    @property
    def is_piecewise_linear(self) -> bool:
        return all(sigma.negative_slope is not None for sigma in self.activations)

    def on(self, domain: DomainLike) -> MLP:
        """The same map on another domain; None is all of Rⁿ."""
        return MLP(self.layers, domain, self.name, self.notes)

    def with_layers(self, layers: Iterable[Layer]) -> MLP:
        return MLP(layers, self.domain, self.name, self.notes)

    def then(self, W: MatrixLike, b: MatrixLike = None) -> MLP:
        """x ↦ WΦ(x) + b, folded into the last layer if that is plain."""
        *front, last = self.layers
        tail = [Layer(W, b).after(last)] if last.activations is None else [last, Layer(W, b)]
        return self.with_layers([*front, *tail])

    def restricted(
        self, origin: Sequence[Any], directions: Sequence[Sequence[Any]], domain: DomainLike = None
    ) -> MLP:
        """s ↦ Φ(origin + Σ sᵢ directionᵢ): the network on a line or plane."""
        chart = Layer(Matrix(directions).T, origin)
        return MLP([self.layers[0].after(chart), *self.layers[1:]], domain, self.name, self.notes)

    def substitute(self, values: Mapping[Any, Any]) -> MLP:
        """Put numbers or expressions for symbols, which are given by name."""
        return self.with_layers(
            Layer(k.W.substitute(values), k.b.substitute(values), k.activations)
            for k in self.layers
        )

    def formula(self, x: Sequence[Any]) -> sympy.Matrix:
        """Φ(x) written out in SymPy. It grows exponentially with depth; `derive` does not."""
        return sympy.Matrix(Formulas().run(self, x))

    def exact_value(self, x: Iterable[Any]) -> Vector | None:
        """Φ(x) if every neuron is known to be rational there, as piecewise-linear ones are."""
        try:
            return tuple(Rationals().run(self, vector(x)))
        except NotRational:
            return None

    def graph(self) -> nx.DiGraph[tuple[int, int]]:
        """Neurons (layer, index), inputs in layer 0, with an edge for each non-zero weight."""
        graph: nx.DiGraph[tuple[int, int]] = nx.DiGraph()
        graph.add_nodes_from(((0, j) for j in range(self.inputs)), layer=0)
        for k, layer in enumerate(self.layers, 1):
            table = layer.W.beside(layer.b)
            rows = table.to_sympy().tolist() if table.is_symbolic else table.rows
            for i, ((*row, bias), sigma) in enumerate(zip(rows, layer.sigmas, strict=True)):
                graph.add_node((k, i), layer=k, bias=bias, activation=sigma)
                edges: list[Any] = [((k - 1, j), (k, i), w) for j, w in enumerate(row) if w != 0]
                graph.add_weighted_edges_from(edges)
        return graph

    def __str__(self) -> str:
        shape = "-".join(map(str, self.layer_widths))
        return f"{shape} {', '.join(map(str, self.activations)) or 'affine'} MLP"
