"""Mathematics as MathML, which browsers and Jupyter typeset with no script and no network."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from symmorse.calculus import Derivation
from symmorse.calculus.printing import LatexStyle
from symmorse.exact import Matrix
from symmorse.lazy import sympy
from symmorse.networks import MLP, Layer, Network

MOST_ENTRIES = 64


def _mathml(latex: str) -> Markup:
    tree = convert_to_element(latex)
    tree.set("displaystyle", "true")
    for node in tree.iter():
        # The converter writes entities as text. Serialising escapes whatever they stand for.
        node.text = node.text and html.unescape(node.text)
        for name in ("href", "class", "style", "xmlns"):
            node.attrib.pop(name, None)
    return Markup(tostring(tree, encoding="unicode"))


def formula(value: Any) -> Markup:
    """A SymPy object."""
    return _mathml(LatexStyle(()).write(value))


class _HtmlStyle(LatexStyle):
    width = 80

    def section(self, title: str, equations: Sequence[tuple[Any, Any]], note: str) -> str:
        rows = [
            Markup("<tr><td>{}</td><td>{}</td></tr>").format(
                _mathml(f"{self.write(name)} =") if k == 0 else "", _mathml(line)
            )
            for name, value in equations
            for k, line in enumerate(self.lines(value))
        ]
        template = Markup('<h3>{}</h3><p>{}</p><table class="equations">{}</table>')
        return template.format(title, note, Markup().join(rows))


def derivation(result: Derivation) -> Markup:
    return Markup(result.printed(_HtmlStyle))


def _matrix(matrix: Matrix, name: str) -> str:
    if matrix.shape[0] * matrix.shape[1] > MOST_ENTRIES:
        return rf"{name}_{{{matrix.shape[0]} \times {matrix.shape[1]}}}"
    entries = matrix.to_sympy()
    is_long = not matrix.is_symbolic and max(x.denominator for x in matrix.entries) > 1000
    return LatexStyle(()).write(entries.evalf(4) if is_long else entries)


def _layer(layer: Layer, argument: str) -> str:
    bias = "" if not layer.b.is_symbolic and layer.b.is_zero else f" + {_matrix(layer.b, 'b')}"
    affine = f"{_matrix(layer.W, 'W')} {argument}{bias}"
    names = ", ".join(dict.fromkeys(map(str, layer.activations or ())))
    return rf"\text{{{names}}}\left({affine}\right)" if names else affine


def _chain(network: MLP, first: str, hidden: str, last: str) -> list[str]:
    names = [first, *(f"{hidden}_{{{k}}}" for k in range(1, len(network.layers))), last]
    return [f"{names[k + 1]} = {_layer(layer, names[k])}" for k, layer in enumerate(network.layers)]


def network(source: Network) -> list[Markup]:
    """Its defining equations. Long numbers are rounded, and large matrices are named."""
    if isinstance(source, MLP):
        return [*map(_mathml, _chain(source, "x", "h", r"\Phi(x)"))]
    if isinstance(source.field, MLP):
        field = _chain(source.field, "(t, h)" if source.time else "h", "u", "h'")
    else:
        rates = sympy.Matrix([part.to_sympy() for part in source.field])
        field = [f"h' = {LatexStyle(()).write(rates)}"]
    end = rf"\Phi(x) = {_layer(source.readout, f'h({source.T})')}"
    return [*map(_mathml, [f"h(0) = {_layer(source.lift, 'x')}", *field, end])]
