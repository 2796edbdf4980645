"""The field as formulas: which states feed which, and how."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from symmorse.calculus.flows.orders import interval_of
from symmorse.networks import IDENTITY, MLP, Activation, Custom, Expression, NeuralODE
from symmorse.networks.node import substituted

Formulas = Mapping[str, Expression]
"""The slope of each state, by its name."""

_MOST_PATHS, _MOST_DEPTH = 200, 250


@lru_cache(maxsize=64)
def field_formulas(network: NeuralODE) -> Formulas | None:
    """None for an MLP field that has a kink or a symbol, or is too large to write out."""
    names, field = network.state_names, network.field
    if not isinstance(field, MLP):
        return dict(zip(names, field, strict=True))
    is_analytic = all(isinstance(s, Custom) or s.is_smooth().is_proved for s in field.activations)
    if not is_analytic or field.is_symbolic or not _is_small(field):
        return None
    h = [Expression("symbol", value=name) for name in network.field_inputs("t", names)]
    for layer in field.layers:
        rows = zip(layer.sigmas, layer.W.rows, layer.b.entries, strict=True)
        h = [_activated(sigma, _affine(row, h, bias)) for sigma, row, bias in rows]
    return dict(zip(names, h, strict=True))


def _is_small(field: MLP) -> bool:
    """Written out, each layer repeats the one before for each weight and each use of t."""
    paths, depth = field.outputs, 0
    for layer in field.layers:
        trees = [_heads(s.expression) for s in set(layer.sigmas) if isinstance(s, Custom)]
        paths *= layer.inputs * max([1, *(heads.count("symbol") for heads in trees)])
        depth += 1 + layer.inputs + max([1, *map(len, trees)])
    return paths <= _MOST_PATHS and depth <= _MOST_DEPTH


def _heads(formula: Expression) -> list[str]:
    return [formula.head, *(head for argument in formula.arguments for head in _heads(argument))]


def _affine(row: Iterable[Fraction], h: list[Expression], bias: Fraction) -> Expression:
    # A weight of zero does not remove a singularity.
    pairs = ((w, x) for w, x in zip(row, h, strict=True) if w or not interval_of(x, {}))
    terms = (Expression("*", (Expression("number", value=w), x)) for w, x in pairs)
    return reduce(lambda a, b: Expression("+", (a, b)), terms, Expression("number", value=bias))


def _activated(sigma: Activation, argument: Expression) -> Expression:
    if isinstance(sigma, Custom):
        return substituted(sigma.expression, {"t": argument})
    return argument if sigma == IDENTITY else Expression(sigma.name, (argument,))


def needed_by(formulas: Formulas, states: Iterable[str]) -> frozenset[str]:
    """These states and all that feed them, directly or not."""
    return _upstream(formulas, states, {})


def blocks(formulas: Formulas) -> list[list[str]]:
    """The groups of states that feed each other, each after those that feed it."""
    groups: dict[frozenset[str], list[str]] = {}
    known: dict[str, frozenset[str]] = {}
    for name in formulas:
        known[name] = _upstream(formulas, [name], known)
        groups.setdefault(known[name], []).append(name)
    return [groups[needs] for needs in sorted(groups, key=len)]


def _upstream(
    formulas: Formulas, states: Iterable[str], known: Mapping[str, frozenset[str]]
) -> frozenset[str]:
    needed, waiting = set[str](), list(states)
    while waiting:
        if (name := waiting.pop()) in known and name not in needed:
            needed |= known[name]
        elif name not in needed:
            needed.add(name)
            waiting += sorted(formulas.keys() & formulas[name].symbols, key=known.__contains__)
    return frozenset(needed)


def polynomial_degree(formula: Expression, names: Collection[str]) -> float:
    """A bound on the degree in these names; infinite unless it is a polynomial in them."""
    degrees = [polynomial_degree(argument, names) for argument in formula.arguments]
    if not any(degrees):
        return formula.head == "symbol" and formula.value in names
    if formula.head in ("+", "-") or (formula.head == "/" and not degrees[1]):
        return max(degrees)
    if formula.head == "**" and formula.value > 0 and formula.value.denominator == 1:
        return degrees[0] * int(formula.value)
    return sum(degrees) if formula.head == "*" else math.inf


def read_states(network: NeuralODE) -> list[str]:
    """The states that the read-out uses."""
    W, columns = network.readout.W, enumerate(network.state_names)
    return [name for j, name in columns if W.is_symbolic or not W.select(columns=[j]).is_zero]


def is_affine(network: NeuralODE) -> bool:
    """Whether the field is affine in the states that reach the read-out, which makes Φ affine."""
    if isinstance(network.field, MLP):
        return all(layer.is_affine for layer in network.field.layers)
    formulas = dict(zip(network.state_names, network.field, strict=True))
    needed = needed_by(formulas, read_states(network))
    return all(polynomial_degree(formulas[name], needed) <= 1 for name in needed)
