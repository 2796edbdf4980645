"""The nodes of a graph. Each is a vector, and arithmetic on them builds new ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, MatrixLike, Number, rational
from symmorse.networks.activations import RELU, Activation
from symmorse.networks.catalogue import INVERSE_SQRT
from symmorse.networks.layers import ActivationLike, Layer, per_neuron
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE

if TYPE_CHECKING:
    from symmorse.networks.graph import Network

Operand = Any
"""A node, or a constant: a number, a symbol or a list of them. One entry serves for all."""


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A vector that is computed from its `sources`."""

    sources: tuple[Node, ...]
    size: int

    __array_ufunc__ = None  # so that NumPy leaves `W @ node` and `b + node` to this class

    @property
    def kind(self) -> str | None:
        """What a description of the network calls it, if it is worth a mention."""
        return None

    @property
    def parameters(self) -> tuple[Any, ...]:
        return tuple(getattr(self, f.name) for f in fields(self) if f.name != "sources")

    def reading(self, sources: Iterable[Node]) -> Self:
        """The same operation on other nodes of the same sizes."""
        return replace(self, sources=tuple(sources))

    def substitute(self, values: Mapping[Any, Any]) -> Self:
        return self

    def dense(self, W: MatrixLike, b: MatrixLike = None, activation: ActivationLike = None) -> Node:
        """σ(W self + b)."""
        return self.through(Layer(W, b, activation))

    def through(self, function: Layer | Network) -> Node:
        """A layer or a whole network, applied to this vector."""
        if function.inputs != self.size:
            raise InputError(f"a map of {function.inputs} inputs cannot take {self.size} values")
        match function:
            case Layer():
                a = Affine((self,), function.outputs, (function.W,), function.b, is_dense=True)
                return a.apply(function.activations) if function.activations else a
            case MLP():
                h = self
                for layer in function.layers:
                    h = h.through(layer)
                return h
            case NeuralODE():
                return Flow((self,), function.outputs, function.on(None))
        return function.rebuilt(self)

    def affine(self, layer: Layer) -> Node:
        """W self + b, as a step that is not one of the network's dense layers."""
        if layer.inputs != self.size:
            raise InputError(f"W has {layer.inputs} columns for {self.size} values")
        return Affine((self,), layer.outputs, (layer.W,), layer.b)

    def apply(self, activation: ActivationLike) -> Node:
        """An activation, or a list with one per entry."""
        return Apply((self,), self.size, per_neuron(activation, self.size))

    def clip(self, lower: Number, upper: Number) -> Node:
        """min(max(self, lower), upper), as in ReLU6 and Hardtanh."""
        if rational(lower) >= rational(upper):
            raise InputError(f"clip: the range from {lower} to {upper} is empty or reversed")
        return Clip((self,), self.size, rational(lower), rational(upper))

    def layer_norm(self, epsilon: Number = "1e-5") -> Node:
        """(x − mean)/√(variance + ε). Multiply and add for the learnt scale and shift."""
        return Normalize((self,), self.size, _positive(epsilon), is_centred=True)

    def rms_norm(self, epsilon: Number = "1e-5") -> Node:
        """x/√(mean of x² + ε)."""
        return Normalize((self,), self.size, _positive(epsilon), is_centred=False)

    def sum(self) -> Node:
        return self.affine(Layer(np.ones((1, self.size))))

    def mean(self) -> Node:
        return self.affine(Layer([[Fraction(1, self.size)] * self.size]))

    def __getitem__(self, entries: int | slice | Sequence[int]) -> Node:
        """Entries by their number from 0, a slice, or a list of numbers."""
        if isinstance(entries, slice):
            entries = range(self.size)[entries]
        chosen = list(entries) if isinstance(entries, Iterable) else [entries]
        for i in chosen:
            if (
                isinstance(i, bool)
                or not isinstance(i, Integral)
                or not -self.size <= i < self.size
            ):
                raise InputError(f"{quoted(i)} is not an entry from 0 to {self.size - 1}")
        if not chosen:
            raise InputError("selects no entry")
        return self.affine(Layer(Matrix.identity(self.size).select(chosen)))

    def __iter__(self) -> Iterator[Node]:
        return (self[i] for i in range(self.size))

    def __rmatmul__(self, W: MatrixLike) -> Node:
        return self.dense(W)

    def __add__(self, other: Operand) -> Node:
        if not isinstance(other, Node):
            b = _constant(other, self.size)
            return self._spread(b.shape[0]).affine(Layer(Matrix.identity(b.shape[0]), b))
        size = max(self.size, other.size)
        sources, identity = (self._spread(size), other._spread(size)), Matrix.identity(size)
        return Affine(sources, size, (identity, identity), Matrix.zeros(size, 1), is_sum=True)

    def __mul__(self, other: Operand) -> Node:
        if not isinstance(other, Node):
            factors = _constant(other, self.size)
            entries = factors.to_sympy() if factors.is_symbolic else factors.entries
            return self._spread(len(entries)).affine(Layer(Matrix.diagonal(entries)))
        size = max(self.size, other.size)
        return Product((self._spread(size), other._spread(size)), size)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Node:
        return self * -1

    def __sub__(self, other: Operand) -> Node:
        negated = -other if isinstance(other, Node) else -_constant(other, self.size)
        return self.__add__(negated)

    def __rsub__(self, other: Operand) -> Node:
        return (-self).__add__(other)

    def __truediv__(self, divisor: Number) -> Node:
        if not rational(divisor):
            raise InputError("divides by zero")
        return self * (1 / rational(divisor))

    def __pow__(self, exponent: int) -> Node:
        return self * self if exponent == 2 else self.apply({"expr": f"t**({rational(exponent)})"})

    def _spread(self, size: int) -> Node:
        if self.size == size:
            return self
        if self.size != 1:
            raise InputError(f"cannot combine vectors of {self.size} and {size} values")
        return self.affine(Layer(np.ones((size, 1))))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.size} values>"


class Input(Node):
    """The vector x, from which a graph is built."""

    def __init__(self, size: int) -> None:
        if type(size) is not int or size < 1:
            raise InputError(f"an Input needs a positive whole size, got {quoted(size)}")
        super().__init__((), size)


@dataclass(frozen=True, eq=False, repr=False)
class Affine(Node):
    """Σ matrixᵢ · sourceᵢ + b."""

    matrices: tuple[Matrix, ...]
    b: Matrix
    is_dense: bool = False
    """Whether it is a layer of weights, rather than a step that moves or scales entries."""
    is_sum: bool = False

    @property
    def kind(self) -> str | None:
        return "skip connection" if self.is_sum else "join" if len(self.sources) > 1 else None

    @property
    def layer(self) -> Layer:
        """The same map of the sources, one after another."""
        W, *others = self.matrices
        for other in others:
            W = W.beside(other)
        return Layer(W, self.b)

    def substitute(self, values: Mapping[Any, Any]) -> Self:
        matrices = tuple(W.substitute(values) for W in self.matrices)
        return replace(self, matrices=matrices, b=self.b.substitute(values))


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Node):
    """An activation per entry."""

    functions: tuple[Activation, ...]


class Product(Node):
    """Its two sources, multiplied entry by entry."""

    @property
    def kind(self) -> str:
        return "square" if self.sources[0] is self.sources[1] else "product"


@dataclass(frozen=True, eq=False, repr=False)
class Flow(Node):
    """A neural ODE, applied to its source."""

    ode: NeuralODE

    @property
    def kind(self) -> str:
        return "flow"

    def substitute(self, values: Mapping[Any, Any]) -> Self:
        return replace(self, ode=self.ode.substitute(values))


class Composite(Node, ABC):
    """One step to its author, and several to the engines."""

    @abstractmethod
    def written_out(self) -> Node: ...


@dataclass(frozen=True, eq=False, repr=False)
class Clip(Composite):
    lower: Fraction
    upper: Fraction

    @property
    def kind(self) -> str:
        return "clip"

    def written_out(self) -> Node:
        (x,) = self.sources
        return (x - self.lower).apply(RELU) - (x - self.upper).apply(RELU) + self.lower


@dataclass(frozen=True, eq=False, repr=False)
class Normalize(Composite):
    epsilon: Fraction
    is_centred: bool

    @property
    def kind(self) -> str:
        return "LayerNorm" if self.is_centred else "RMSNorm"

    def written_out(self) -> Node:
        (x,) = self.sources
        deviation = x - x.mean() if self.is_centred else x
        return deviation * ((deviation**2).mean() + self.epsilon).apply(INVERSE_SQRT)


def concatenate(parts: Iterable[Node]) -> Node:
    """One vector with the entries of several, in order."""
    sources = () if isinstance(parts, Node) else tuple(parts)
    if not sources or not all(isinstance(part, Node) for part in sources):
        raise InputError("concatenate: expected a list of vectors computed from an Input")
    ends = np.cumsum([part.size for part in sources]).tolist()
    blocks = np.split(np.eye(ends[-1]), ends[:-1], axis=1)
    return Affine(sources, ends[-1], tuple(map(Matrix, blocks)), Matrix.zeros(ends[-1], 1))


def _constant(value: Any, size: int) -> Matrix:
    """A column; a single number is repeated to the size."""
    if isinstance(value, Matrix):
        return value
    column = Matrix.column(value if isinstance(value, list | tuple) or np.ndim(value) else [value])
    return column.select([0] * size) if column.shape[0] == 1 else column


def _positive(epsilon: Number) -> Fraction:
    with at("epsilon"):
        if rational(epsilon) <= 0:
            raise InputError(f"must be positive, got {epsilon}")
        return rational(epsilon)
