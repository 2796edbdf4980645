"""The network of a certificate, and the maps that are derived from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from random import Random
from typing import Any

from flint import arb_mat, ctx, fmpq, fmpq_mat, fmpz, nmod_mat

from symmorse.certificates.checker import reading
from symmorse.certificates.checker.activations import IDENTITY, Activation, read_activation
from symmorse.certificates.checker.formulas import Formula
from symmorse.certificates.checker.outcomes import Clock, UndecidedError, limit
from symmorse.certificates.checker.reading import Fields, Vector, list_of, record
from symmorse.errors import InputError

Box = list[Vector]
"""A lower and an upper end per coordinate."""

PRIME = 2**61 - 1
MOST_ELIMINATION = 5 * 10**14
SAMPLES = 40


def _bits(matrix: fmpq_mat) -> int:
    integers, denominator = matrix.numer_denom()
    return max(map(fmpz.bit_length, [denominator, *integers.entries()]))


def eliminable(matrix: fmpq_mat, effort: int = 1) -> fmpq_mat:
    """The matrix, unless exact elimination on it, which no clock stops, could take very long."""
    rows, columns = matrix.nrows(), matrix.ncols()
    bits_of_a_minor = min(rows, columns) * _bits(matrix)
    if effort * rows * columns * bits_of_a_minor**2 > MOST_ELIMINATION:
        raise UndecidedError("a matrix is too large for exact elimination")
    return matrix


def rank(matrix: fmpq_mat) -> int:
    full = min(matrix.nrows(), matrix.ncols())
    # A minor that is not zero modulo a prime is not zero.
    if nmod_mat(matrix.numer_denom()[0], PRIME).rank() == full:
        return full
    tall = matrix if matrix.ncols() == full else matrix.transpose()
    return eliminable(tall).rank()


def product(left: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    size = left.nrows() * right.ncols() * (128 + _bits(left) + _bits(right))
    limit(size, reading.MAX_BITS, "bits in a product of matrices")
    return left * right


def column(entries: Sequence[fmpq | int]) -> fmpq_mat:
    return fmpq_mat(len(entries), 1, entries)


def identity(size: int) -> fmpq_mat:
    limit(size, 1024, "rows of an identity matrix")
    return fmpq_mat([[int(i == j) for j in range(size)] for i in range(size)])


@dataclass(frozen=True)
class Layer:
    """h ↦ σ(Wh + b); a plain layer has no activations."""

    W: fmpq_mat
    b: fmpq_mat
    activations: tuple[Activation, ...] | None = None
    _balls: dict[int, arb_mat] = field(default_factory=dict, init=False, compare=False)

    @property
    def inputs(self) -> int:
        return self.W.ncols()

    @property
    def outputs(self) -> int:
        return self.W.nrows()

    @property
    def sigmas(self) -> tuple[Activation, ...]:
        return self.activations or (IDENTITY,) * self.outputs

    @cached_property
    def rows(self) -> list[Vector]:
        return self.W.tolist()

    @property
    def balls(self) -> arb_mat:
        """W at the working precision."""
        if ctx.prec not in self._balls:
            self._balls[ctx.prec] = arb_mat(self.W)
        return self._balls[ctx.prec]

    @cached_property
    def rank(self) -> int:
        return rank(self.W)

    @property
    def has_full_rank(self) -> bool:
        return self.rank == min(self.inputs, self.outputs)

    def activated(self, a: Vector) -> Vector:
        """σ(a), for piecewise-linear activations."""
        return [t if t > 0 else sigma.alpha * t for sigma, t in zip(self.sigmas, a, strict=True)]

    def after(self, inner: Layer) -> Layer:
        """This layer composed with the affine part of `inner`."""
        return Layer(product(self.W, inner.W), self.W * inner.b + self.b, self.activations)


@dataclass(frozen=True)
class Network:
    """An MLP on an open box or, without one, on the whole space."""

    layers: tuple[Layer, ...]
    domain: Box | None = None

    @property
    def inputs(self) -> int:
        return self.layers[0].inputs

    @property
    def outputs(self) -> int:
        return self.layers[-1].outputs

    @property
    def widths(self) -> list[int]:
        return [self.inputs, *(layer.outputs for layer in self.layers)]

    @cached_property
    def activations(self) -> list[Activation]:
        """Each once, in order."""
        return [*dict.fromkeys(sigma for layer in self.layers for sigma in layer.activations or ())]

    @property
    def is_piecewise_linear(self) -> bool:
        return all(sigma.name == "linear" for sigma in self.activations)

    @cached_property
    def is_total(self) -> bool:
        return all(sigma.formula.is_total for sigma in self.activations if sigma.formula)

    @property
    def blocks(self) -> list[tuple[Layer, Layer | None]]:
        """Kuehn and Kuntz's pairs (W, W̃). W̃ is the next layer if that is plain, else None: I."""
        blocks, rest = [], list(reversed(self.layers))
        while rest:
            inner = rest.pop()
            blocks.append((inner, rest.pop() if rest and not rest[-1].activations else None))
        return blocks

    def holds(self, x: Sequence[Any]) -> bool:
        """Whether a point, or all of a box of balls, is proved to lie in the open domain."""
        sides = zip(x, self.domain, strict=True) if self.domain else ()
        return all(t > low and t < high for t, (low, high) in sides)

    def then(self, W: fmpq_mat, b: fmpq_mat | None = None) -> Network:
        """x ↦ WΦ(x) + b, folded into the last layer if that is plain."""
        *front, last = self.layers
        b = fmpq_mat(W.nrows(), 1) if b is None else b
        end = [last, Layer(W, b)] if last.activations else [Layer(W * last.W, W * last.b + b)]
        return Network((*front, *end), self.domain)

    def outputs_exactly(self, x: Vector, clock: Clock) -> tuple[Vector, Vector]:
        """Of a piecewise-linear network: the outputs, and the inputs of the neurons with a kink."""
        kinks = []
        for layer in self.layers:
            clock.tick()
            a = (layer.W * column(x) + layer.b).entries()
            kinks += [t for sigma, t in zip(layer.sigmas, a, strict=True) if sigma != IDENTITY]
            x = layer.activated(a)
        return x, kinks

    def along(self, start: Vector, direction: Vector) -> Network:
        """t ↦ Φ(start + t·direction)."""
        line = Layer(column(direction), column(start))
        return Network((self.layers[0].after(line), *self.layers[1:]))


def samples(network: Network) -> Iterator[Vector]:
    """Points of the open domain, the same every time. Without a box they spread ever wider."""
    random = Random(0)
    for size in (fmpq(2**k) for k in range(SAMPLES)):
        sides = network.domain or [[-size, size]] * network.inputs
        yield [low + (high - low) * random.randrange(1, 1024) / 1024 for low, high in sides]


@dataclass(frozen=True)
class Flow:
    """A neural ODE. It is not integrated: only claims about its two matrices are rechecked."""

    layers: tuple[Layer, Layer]
    field: Network | list[Formula]
    """Formulas in t and the states, or a network of the states that may read t before them."""
    domain: Box | None

    @property
    def lift(self) -> Network:
        return Network(self.layers[:1], self.domain)


def read_network(value: Any) -> Network | Flow:
    return record(_network)(value)


def _network(fields: Fields) -> Network | Flow:
    kind = fields.optional("kind", reading.one_of(["mlp", "node"]))
    fields.optional("version", reading.below(3, least=1))
    fields.optional("name", reading.text)
    if kind == "node":
        first, last = _affine(fields), _affine(fields, "_out")
        if first.outputs != last.inputs:
            raise InputError("expected as many columns in W_out as rows in W")
        field = fields.take("field", lambda value: _field(value, first.outputs))
        if (end := fields.optional("T", reading.number)) is not None and end <= 0:
            raise InputError("T: expected a positive number")
        domain = fields.optional("domain", lambda box: _domain(box, first.inputs))
        return Flow((first, last), field, domain)
    layers = fields.take("layers", read_layers)
    return Network(layers, fields.optional("domain", lambda box: _domain(box, layers[0].inputs)))


def _field(value: Any, states: int) -> Network | list[Formula]:
    def formula(source: Any) -> Formula:
        text = source if isinstance(source, str) else str(reading.number(source))
        return Formula(text, names)

    def network(fields: Fields) -> Network:
        field = Network(fields.take("layers", read_layers))
        inputs = states + bool(fields.optional("time", reading.flag))
        if (field.inputs, field.outputs) != (inputs, states):
            raise InputError(f"expected a network of {inputs} inputs and {states} outputs")
        return field

    names = ["t", *(f"h{k + 1}" for k in range(states))]
    return record(network)(value) if isinstance(value, dict) else list_of(formula, states)(value)


def read_layers(value: Any) -> tuple[Layer, ...]:
    layers = reading.some(record(_layer))(value)
    for number, (before, layer) in enumerate(pairwise(layers), 2):
        if layer.inputs != before.outputs:
            raise InputError(f"entry {number}: W needs {before.outputs} columns")
    return tuple(layers)


def _affine(fields: Fields, suffix: str = "") -> Layer:
    W = fields.take(f"W{suffix}", reading.matrix)
    b = fields.optional(f"b{suffix}", reading.vector(W.nrows()))
    return Layer(W, column(b or [0] * W.nrows()))


def _layer(fields: Fields) -> Layer:
    affine = _affine(fields)

    def per_neuron(value: Any) -> tuple[Activation, ...]:
        if not isinstance(value, list):
            return (read_activation(value),) * affine.outputs
        sigmas = list_of(read_activation, affine.outputs)(value)
        reading.with_small_denominator([sigma.alpha for sigma in sigmas])
        return tuple(sigmas)

    return Layer(affine.W, affine.b, fields.optional("activation", per_neuron))


def _domain(value: Any, inputs: int) -> Box:
    sides = list_of(reading.vector(2), inputs)(value)
    if any(low >= high for low, high in sides):
        raise InputError("a range is empty or reversed")
    return sides
