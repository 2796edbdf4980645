"""A small network as the formulas that one would write by hand."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symmorse.networks import (
    IDENTITY,
    MLP,
    Activation,
    Arithmetic,
    Custom,
    Layer,
    Network,
    NeuralODE,
    layered,
)
from symmorse.networks.catalogue import NAMED

Sum = dict[str, Fraction]
"""The factor of each term; that of "" is the constant."""


def _text(terms: Sum) -> str:
    def term(name: str, size: Fraction) -> str:
        return name if size == 1 and name else f"{size} {name}".strip()

    ordered = sorted((item for item in terms.items() if item[1]), key=lambda item: not item[0])
    text = "".join(f" {'−' if c < 0 else '+'} {term(name, abs(c))}" for name, c in ordered)
    return ("−" if text.startswith(" −") else "") + text[3:] or "0"


class _Writer(Arithmetic[Sum]):
    """With a `stem`, each neuron gets a name and a line of its own."""

    def __init__(self, stem: str | None) -> None:
        self.stem, self.lines = stem, list[str]()

    def affine(self, layer: Layer, h: Sequence[Sum]) -> list[Sum]:
        sums: list[Sum] = [{"": bias} for bias in layer.b.entries]
        for total, row in zip(sums, layer.W.rows, strict=True):
            for weight, terms in zip(row, h, strict=True):
                for name, factor in terms.items():
                    total[name] = total.get(name, 0) + weight * factor
        return sums

    def apply(self, sigma: Activation, a: Sum) -> Sum:
        if sigma == IDENTITY:
            return a
        text = f"{_name(sigma)}({_text(a)})"
        if self.stem is None:
            return {text: Fraction(1)}
        self.lines.append(f"{self.stem}{len(self.lines) + 1} = {text}")
        return {f"{self.stem}{len(self.lines)}": Fraction(1)}


def _name(sigma: Activation) -> str:
    if sigma.name in NAMED and str(sigma) == sigma.name:
        return sigma.name
    return f"[t ↦ {sigma.written_out()}]" if isinstance(sigma, Custom) else str(sigma)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{k + 1}" for k in range(count)]


def _equations(network: MLP, inputs: Sequence[str], outputs: Sequence[str]) -> Iterator[str]:
    depth = sum(not layer.is_affine for layer in network.layers)
    first = network.layers[0]
    has_twins = len(set(first.W.beside(first.b).rows)) < first.outputs  # they would cancel unseen
    writer = _Writer(None if depth == 1 == network.outputs and not has_twins else "u")
    values = writer.run(network, [{name: Fraction(1)} for name in inputs])
    yield from writer.lines
    yield from (f"{name} = {_text(value)}" for name, value in zip(outputs, values, strict=True))


def formulas(network: Network) -> list[str]:
    """The equations that define it, and its domain. Classes are counted from 0."""
    x = _numbered("x", network.inputs) if network.inputs > 1 else ["x"]
    outputs = [f"output {k}" for k in range(network.outputs)] if network.outputs > 1 else ["Φ"]
    domain = [f"on {network.domain}"] if network.domain else []
    if not isinstance(network, NeuralODE):
        return [*_equations(layered(network), x, outputs), *domain]
    h = network.state_names
    rates = [f"{name}′" for name in h]
    if isinstance(network.field, tuple):
        field = [f"{rate} = {formula}" for rate, formula in zip(rates, network.field, strict=True)]
    else:
        field = [*_equations(layered(network.field), ["t"] * network.time + h, rates)]
    return [
        *_equations(MLP([network.lift]), x, [f"{name}(0)" for name in h]),
        *field,
        *_equations(MLP([network.readout]), [f"{name}({network.T})" for name in h], outputs),
        *domain,
    ]
