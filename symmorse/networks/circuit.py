"""A network reduced exactly: its distinct live neurons, each fed by a sparse affine form.

Affine layers fold away, and neurons that are equal up to an identity of their activations become
one, in whichever layers they stood. The map is unchanged wherever it was defined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from symmorse.exact import Matrix
from symmorse.networks.activations import IDENTITY, Activation
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP

_ZERO, _ONE = Fraction(0), Fraction(1)


class Form(NamedTuple):
    """An affine function of variables: the inputs come first, then the units."""

    weights: Mapping[int, Fraction]
    bias: Fraction = _ZERO

    @staticmethod
    def variable(number: int) -> Form:
        return Form({number: _ONE})

    @staticmethod
    def combination(terms: Iterable[tuple[Fraction, Form]], bias: Fraction = _ZERO) -> Form:
        weights: dict[int, Fraction] = {}
        for factor, form in terms:
            if form.bias:
                bias += factor * form.bias
            for v, w in form.weights.items():
                term = factor if w is _ONE else factor * w
                weights[v] = weights[v] + term if v in weights else term
        return Form({v: w for v, w in weights.items() if w}, bias)

    def at(self, values: Mapping[int, Form]) -> Form:
        return Form.combination(((w, values[v]) for v, w in self.weights.items()), self.bias)

    def row(self, variables: Iterable[int]) -> list[Fraction]:
        return [self.weights.get(v, _ZERO) for v in variables]


class Unit(NamedTuple):
    sigma: Activation
    argument: Form


@dataclass(frozen=True, eq=False)
class Circuit:
    """`units` maps each variable after the inputs to its neuron, in order of evaluation."""

    inputs: int
    units: Mapping[int, Unit]
    outputs: tuple[Form, ...]

    @staticmethod
    def of(network: MLP, checkpoint: Callable[[], None] = lambda: None) -> Circuit:
        """The checkpoint is called for each neuron, and may raise to abandon the work."""
        builder = _Builder(network.inputs)
        h = [Form.variable(j) for j in range(network.inputs)]
        for layer in network.layers:
            before, h = h, []
            for i, (sigma, bias) in enumerate(zip(layer.sigmas, layer.b.entries, strict=True)):
                checkpoint()
                terms = zip(layer.W.select([i]).rows[0], before, strict=True)
                h.append(builder.neuron(sigma, Form.combination(terms, bias)))
        return builder.finish(h)

    @cached_property
    def levels(self) -> dict[int, int]:
        """Per variable that depends on an input, the most neurons on a path to it."""
        levels = dict.fromkeys(range(self.inputs), 0)
        for v, unit in self.units.items():
            if below := [levels[u] for u in unit.argument.weights if u in levels]:
                levels[v] = max(below) + 1
        return levels

    @property
    def depth(self) -> int:
        return max(self.levels.values())

    @property
    def is_constant(self) -> bool:
        """True proves it. A constant can still hide in a custom or kinked activation."""
        return not any(v in self.levels for form in self.outputs for v in form.weights)

    @cached_property
    def first_units(self) -> dict[int, Unit]:
        """The units that are fed by inputs alone."""
        return {
            v: unit
            for v, unit in self.units.items()
            if 0 <= max(unit.argument.weights, default=-1) < self.inputs
        }

    def with_outputs(self, outputs: Iterable[Form]) -> Circuit:
        return _without_dead_units(self.inputs, self.units, tuple(outputs))

    def substituted(self, inputs: int, values: Mapping[int, Form]) -> Circuit:
        """Replace variables, all inputs among them, by forms in new inputs, and reduce again."""
        builder, known = _Builder(inputs), dict(values)
        for v, unit in self.units.items():
            if v not in known:
                known[v] = builder.neuron(unit.sigma, unit.argument.at(known))
        return builder.finish([form.at(known) for form in self.outputs])

    def with_unit(self, variable: int, unit: Unit) -> Circuit:
        changed = Circuit(self.inputs, {**self.units, variable: unit}, self.outputs)
        return changed.substituted(self.inputs, {j: Form.variable(j) for j in range(self.inputs)})

    @cached_property
    def network(self) -> MLP:
        """The same map in layers. Identity neurons carry a variable past a layer."""
        layer_of = dict.fromkeys(range(self.inputs), 0)
        last_use: dict[int, int] = {}
        for v, unit in self.units.items():
            layer_of[v] = 1 + max((layer_of[u] for u in unit.argument.weights), default=0)
        hidden = max(layer_of.values())
        for v in sorted(self.units, key=layer_of.__getitem__):
            last_use |= dict.fromkeys(self.units[v].argument.weights, layer_of[v])
        last_use |= {v: hidden + 1 for form in self.outputs for v in form.weights}

        layers, before = [], list(range(self.inputs))
        for k in range(1, hidden + 1):
            here = [v for v in layer_of if layer_of[v] <= k < last_use.get(v, 0)]
            units = [
                self.units[v] if layer_of[v] == k else Unit(IDENTITY, Form.variable(v))
                for v in here
            ]
            layers.append(_layer([u.argument for u in units], before, [u.sigma for u in units]))
            before = here
        return MLP([*layers, _layer(self.outputs, before, None)])


def _layer(forms: Sequence[Form], variables: list[int], sigmas: list[Activation] | None) -> Layer:
    return Layer(Matrix([form.row(variables) for form in forms]), [f.bias for f in forms], sigmas)


def _without_dead_units(
    inputs: int, units: Mapping[int, Unit], outputs: tuple[Form, ...]
) -> Circuit:
    live = {v for form in outputs for v in form.weights}
    for v in reversed(list(units)):
        if v in live:
            live.update(units[v].argument.weights)
    return Circuit(inputs, {v: unit for v, unit in units.items() if v in live}, outputs)


class _Builder:
    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.units: dict[int, Unit] = {}
        self._parallel: dict[Any, list[tuple[int, Fraction]]] = {}

    def finish(self, outputs: Iterable[Form]) -> Circuit:
        return _without_dead_units(self.inputs, self.units, tuple(outputs))

    def neuron(self, sigma: Activation, argument: Form) -> Form:
        """σ(argument), through an earlier unit if an identity allows it."""
        if sigma == IDENTITY:
            return argument
        if not argument.weights and (value := sigma.exact(argument.bias)) is not None:
            return Form({}, value)
        support = sorted(argument.weights)
        scale = argument.weights[support[0]] if support else argument.bias or _ONE
        # Parallel forms agree in this key; a full comparison settles the rare false match.
        key = (tuple(support), *(w / scale for w in [*argument.row(support[-4:]), argument.bias]))
        for v, other_scale in self._parallel.setdefault(key, []):
            other, ratio = self.units[v], scale / other_scale
            relation = _relation(sigma, other.sigma, ratio)
            if relation and Form.combination([(ratio, other.argument)]) == argument:
                times, linear, constant = relation
                return Form.combination([(times, Form.variable(v)), (linear, argument)], constant)
        v = self.inputs + len(self.units)
        self.units[v] = Unit(sigma, argument)
        self._parallel[key].append((v, scale))
        return Form.variable(v)


def _relation(
    sigma: Activation, tau: Activation, ratio: Fraction
) -> tuple[Fraction, Fraction, Fraction] | None:
    """(p, q, r) such that σ(a) = p τ(a/ratio) + q a + r for all a, if an identity gives them."""
    if sigma == tau and ratio == 1:
        return _ONE, _ZERO, _ZERO
    if sigma == tau and ratio == -1 and sigma.odd_slope is not None:
        return _ONE, Fraction(sigma.odd_slope), _ZERO
    if sigma.as_tanh and tau.as_tanh:
        (k, c), (m, d) = sigma.as_tanh, tau.as_tanh
        times = k / m if ratio > 0 else -k / m
        return (times, _ZERO, c - d * times) if k * abs(ratio) == m else None
    alpha, beta = sigma.negative_slope, tau.negative_slope
    if alpha is None or beta is None:
        return None
    # Both are ((1 + α)t + (1 − α)|t|)/2 for their own α.
    times = abs(ratio) * (1 - alpha) / (1 - beta)
    return times, (1 + alpha - times * (1 + beta) / ratio) / 2, _ZERO
