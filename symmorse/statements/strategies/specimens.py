"""A drawn network with its points, in a form that can be taken apart and simplified."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from symmorse.exact import Vector
from symmorse.networks import (
    MLP,
    RELU,
    TANH,
    Box,
    Graph,
    Input,
    Layer,
    Network,
    NeuralODE,
    Node,
    layered,
)
from symmorse.networks.walk import estimates
from symmorse.statements.strategies.choices import Choices

NUDGES = tuple(Fraction(1, 2**k) for k in (0, 0, 1, 1, 2, 3, 4))
SCALINGS = (Fraction(2), Fraction(1, 2), Fraction(-1))


class Term(NamedTuple):
    """A summand of the slope of one state, counted from 0."""

    state: int
    factor: Fraction
    formula: str


def formulas(terms: tuple[Term, ...], states: int) -> list[str]:
    def written(term: Term) -> str:
        size = "" if abs(term.factor) == 1 else f"{abs(term.factor)}*"
        return ("-" if term.factor < 0 else "") + size + term.formula

    sums = (" + ".join(written(t) for t in terms if t.state == i) for i in range(states))
    return [text.replace("+ -", "- ") or "0" for text in sums]


@dataclass(frozen=True)
class Specimen:
    layers: tuple[Layer, ...]
    domain: Box | None
    points: tuple[Vector, ...]
    """The constructions are about the first."""
    skips: frozenset[int] = frozenset()
    """Each of these layers closes a residual block: it adds the input of the layer before."""
    field: tuple[Term, ...] | MLP | None = None
    """If there is one, its flow up to time T comes between the two layers."""
    T: Fraction = Fraction(1)

    @cached_property
    def network(self) -> Network:
        if self.field is not None:
            lift, readout = self.layers
            f = self.field if isinstance(self.field, MLP) else formulas(self.field, lift.outputs)
            return NeuralODE(
                lift.W, f, readout.W, b=lift.b, b_out=readout.b, T=self.T, domain=self.domain
            )
        if not self.skips:
            return MLP(self.layers, self.domain)
        values: list[Node] = [Input(self.layers[0].inputs)]
        for k, layer in enumerate(self.layers):
            value = values[-1].through(layer)
            values.append(values[-2] + value if k in self.skips else value)
        return Graph(values[-1], self.domain)

    @cached_property
    def looks_trivial(self) -> bool:
        """Whether it has no field, or the same value at a few points. A witness should not."""
        if self.field is not None:
            return not self.field or any(layer.W.is_zero for layer in self.layers)
        x = np.array(self.points[0], float)[:, None]
        around = x + np.random.default_rng(0).normal(scale=3, size=(len(x), 16))
        with np.errstate(all="ignore"):
            *_, (_, values) = estimates(layered(self.network).layers, around)
            return bool(np.ptp(values, axis=1).max() < 1e-12)

    def with_layer(self, k: int, layer: Layer) -> Specimen:
        return replace(self, layers=(*self.layers[:k], layer, *self.layers[k + 1 :]))

    def nudged(self, choices: Choices) -> Specimen:
        """With a weight, a bias or a coordinate of a point moved a little, or several."""
        step = choices.pick(NUDGES) * choices.pick([1, -1])
        if choices.chance(0.2):
            k, axis = choices.integer(0, 1), choices.integer(0, len(self.points[0]) - 1)
            point = tuple(t + step * (j == axis) for j, t in enumerate(self.points[k]))
            is_inside = self.domain is None or point in self.domain
            points = (*self.points[:k], point, *self.points[k + 1 :])
            moved = replace(self, points=points) if is_inside else self
        else:
            layer = self.layers[k := choices.integer(0, len(self.layers) - 1)]
            i, j = choices.integer(0, layer.outputs - 1), choices.integer(0, layer.inputs)
            entry = layer.W.beside(layer.b)[i, j]
            number = entry + step if choices.chance(0.75) else entry * choices.pick(SCALINGS)
            moved = self.with_layer(k, _with_entry(layer, i, j, number))
        return moved.nudged(choices) if choices.chance(0.4) else moved

    def simpler(self) -> Iterator[Specimen]:
        """Specimens that are one step simpler, the largest steps first."""
        if self.domain is not None:
            yield replace(self, domain=None)
        yield from self._with_a_neuron_fewer()
        yield from self._with_an_input_fewer()
        if isinstance(self.field, tuple):
            for k, term in enumerate(self.field):
                for factor in _simpler_numbers(term.factor):
                    kept = [term._replace(factor=factor)] if factor else []
                    yield replace(self, field=(*self.field[:k], *kept, *self.field[k + 1 :]))
        if self.T != 1:
            yield replace(self, T=Fraction(1))
        if self.domain is None and any(self.points[0]) and 1 not in self.skips:
            yield self._moved_to_the_origin()
        for k, layer in enumerate(self.layers):
            yield from (self.with_layer(k, simpler) for simpler in _simpler_layers(layer))

    def _with_a_neuron_fewer(self) -> Iterator[Specimen]:
        for k, layer in enumerate(self.layers[:-1]):
            is_free = self.field is None and (not self.skips or k + 1 in self.skips)
            for gone in range(layer.outputs if is_free and layer.outputs > 1 else 0):
                kept, after = [i for i in range(layer.outputs) if i != gone], self.layers[k + 1]
                sigmas = layer.activations and [layer.sigmas[i] for i in kept]
                narrower = Layer(layer.W.select(kept), layer.b.select(kept), sigmas)
                reader = Layer(after.W.select(columns=kept), after.b, after.activations)
                yield self.with_layer(k, narrower).with_layer(k + 1, reader)

    def _with_an_input_fewer(self) -> Iterator[Specimen]:
        """That input is held at its value in the first point."""
        first, x = self.layers[0], self.points[0]
        for gone in range(first.inputs if first.inputs > 1 and 1 not in self.skips else 0):
            kept = [j for j in range(first.inputs) if j != gone]
            b = first.b + first.W.select(columns=[gone]) * x[gone]
            yield replace(
                self.with_layer(0, Layer(first.W.select(columns=kept), b, first.activations)),
                domain=self.domain and Box(self.domain.sides[j] for j in kept),
                points=tuple(tuple(point[j] for j in kept) for point in self.points),
            )

    def _moved_to_the_origin(self) -> Specimen:
        x, first = self.points[0], self.layers[0]
        points = tuple(tuple(s - t for s, t in zip(p, x, strict=True)) for p in self.points)
        moved = self.with_layer(0, Layer(first.W, first.affine(x), first.activations))
        return replace(moved, points=points)


def _simpler_layers(layer: Layer) -> Iterator[Layer]:
    if layer.activations and set(layer.activations) not in ({TANH}, {RELU}):
        yield Layer(layer.W, layer.b, RELU if layer.sigmas[0].negative_slope else TANH)
    if not layer.b.is_zero:
        yield Layer(layer.W, None, layer.activations)
    for i, row in enumerate(layer.W.beside(layer.b).rows):
        for j, entry in enumerate(row):
            yield from (_with_entry(layer, i, j, number) for number in _simpler_numbers(entry))


def _with_entry(layer: Layer, i: int, j: int, number: Fraction) -> Layer:
    """The bias counts as the last column."""
    table = [[*row] for row in layer.W.beside(layer.b).rows]
    table[i][j] = number
    return Layer([row[:-1] for row in table], [row[-1] for row in table], layer.activations)


def _simpler_numbers(number: Fraction) -> list[Fraction]:
    """Zero, a unit, and a rounding, as far as each is shorter to write."""
    unit = Fraction(1 if number > 0 else -1)
    rounded = Fraction(round(number)) if number.denominator <= 4 else number.limit_denominator(4)
    options = dict.fromkeys([Fraction(0), unit, rounded])
    return [option for option in options if _height(option) < _height(number)]


def _height(number: Fraction) -> tuple[int, int]:
    return number.denominator, abs(number.numerator)
