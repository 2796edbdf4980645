"""The formulas among a network's weights, and where they stand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from symmorse.errors import InputError, quoted
from symmorse.exact.formulas import formula_text
from symmorse.lazy import sympy
from symmorse.networks import MLP, Layer, Network, NeuralODE, as_written
from symmorse.networks.operations import Affine


def symbol(name: str) -> Any:
    return sympy.Symbol(name, real=True)


def formulas_of(network: Network) -> Iterator[tuple[str, Any]]:
    """Each weight that is not rational, after its place."""
    network = as_written(network)
    if not network.is_symbolic:
        return
    if isinstance(network, MLP):
        for number, layer in enumerate(network.layers, 1):
            yield from _in_layer(f"layer {number}", layer)
    elif isinstance(network, NeuralODE):
        yield from _in_layer("the lift", network.lift)
        yield from _in_field(network)
        yield from _in_layer("the read-out", network.readout)
    else:
        affine = (node for node in network.nodes if isinstance(node, Affine))
        for number, node in enumerate(affine, 1):
            yield from _in_layer(f"affine step {number}", node.layer)
        for flow in network.flows:
            yield from formulas_of(flow.ode)


def _in_layer(place: str, layer: Layer) -> Iterator[tuple[str, Any]]:
    for (i, j), formula in layer.W.formulas.items():
        yield f"{place}, W row {i + 1}, entry {j + 1}", formula
    for (i, _), formula in layer.b.formulas.items():
        yield f"{place}, b entry {i + 1}", formula


def _in_field(network: NeuralODE) -> Iterator[tuple[str, Any]]:
    if isinstance(network.field, MLP):
        yield from ((f"the field, {place}", f) for place, f in formulas_of(network.field))
        return
    for number, formula in enumerate(network.field, 1):
        for name in sorted(formula.symbols - {"t", *network.state_names}):
            yield f"the field, formula {number}", symbol(name)


def symbols_of(network: Network) -> tuple[str, ...]:
    """Their names, in order of appearance."""
    found = (sorted(s.name for s in formula.free_symbols) for _, formula in formulas_of(network))
    return tuple(dict.fromkeys(name for names in found for name in names))


def require_no_symbols(network: Network, advice: str) -> None:
    """Refuse a network with symbols, and say where the first one stands."""
    for place, formula in formulas_of(network):
        if formula.free_symbols:
            kind = "symbol" if formula.is_Symbol else "formula"
            raise InputError(f"{place} is the {kind} {quoted(formula_text(formula))}; {advice}")


def member(network: Network, values: Mapping[Any, Any]) -> Network:
    """The network with exact numbers for symbols."""
    return network.substitute({str(name): value for name, value in values.items()})
