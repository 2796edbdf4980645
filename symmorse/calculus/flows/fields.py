"""The field as formulas: which states feed which, and how."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from symmorse.calculus.flows.orders import interval_of
from symmorse.lazy import nx
from symmorse.networks import MLP, Expression, NeuralODE

Formulas = Mapping[str, Expression]
"""The slope of each state, by its name."""

_MOST_PATHS, _MOST_DEPTH = 200, 250


@lru_cache(maxsize=64)
def field_formulas(network: NeuralODE) -> Formulas | None:
    """None for an MLP field that has a kink or a symbol, or is too large to write out."""
    names, field = network.state_names, network.field
    if not isinstance(field, MLP):
        return dict(zip(names, field, strict=True))
    if (
        any(sigma.has_kink for sigma in field.activations)
        or field.is_symbolic
        or not _is_small(field)
    ):
        return None
    h = [Expression("symbol", value=name) for name in network.field_inputs("t", names)]
    for layer in field.layers:
        rows = zip(layer.sigmas, layer.W.rows, layer.b.entries, strict=True)
        h = [sigma.written_out().substituted(t=_affine(row, h, bias)) for sigma, row, bias in rows]
    return dict(zip(names, h, strict=True))


def _is_small(field: MLP) -> bool:
    """Written out, each layer repeats the one before for each weight and each use of t."""
    paths, depth = field.outputs, 0
    for layer in field.layers:
        trees = [_heads(sigma.written_out()) for sigma in set(layer.sigmas)]
        paths *= layer.inputs * max(1, *(heads.count("symbol") for heads in trees))
        depth += 1 + layer.inputs + max(map(len, trees))
    return paths <= _MOST_PATHS and depth <= _MOST_DEPTH


def _heads(formula: Expression) -> list[str]:
    return [formula.head, *(head for argument in formula.arguments for head in _heads(argument))]


def _affine(row: Iterable[Fraction], h: list[Expression], bias: Fraction) -> Expression:
    # A weight of zero does not remove a singularity.
    pairs = ((w, x) for w, x in zip(row, h, strict=True) if w or not interval_of(x, {}))
    terms = (Expression("*", (Expression("number", value=w), x)) for w, x in pairs)
    return reduce(lambda a, b: Expression("+", (a, b)), terms, Expression("number", value=bias))


def needed_by(formulas: Formulas, states: Iterable[str]) -> frozenset[str]:
    """These states and all that feed them, directly or not."""
    needed = frontier = frozenset(states)
    while frontier:
        feeding = {name for state in frontier for name in formulas[state].symbols}
        frontier = frozenset(feeding & formulas.keys()) - needed
        needed |= frontier
    return needed


def blocks(formulas: Formulas) -> list[list[str]]:
    """The groups of states that feed each other, each after those that feed it."""
    names = list(formulas)
    place = {name: k for k, name in enumerate(names)}
    feeds: nx.DiGraph[int] = nx.empty_graph(len(names), nx.DiGraph)
    for name, formula in formulas.items():
        feeds.add_edges_from((place[s], place[name]) for s in formula.symbols & place.keys())
    groups = nx.condensation(feeds)
    members = {group: sorted(groups.nodes[group]["members"]) for group in groups}
    order = nx.lexicographical_topological_sort(groups, lambda group: members[group][0])
    return [[names[k] for k in members[group]] for group in order]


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
