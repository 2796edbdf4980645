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
from symmorse.calculus.tex import mathematics
from symmorse.report import latex, notation
from symmorse.report.outline import Formula, Prose


def _mathml(source: str, is_display: bool = True) -> Markup:
    tree = convert_to_element(source or "{}")
    tree.set("displaystyle", str(is_display).lower())
    for node in tree.iter():
        # The converter writes entities as text. Serialising escapes whatever they stand for.
        node.text = node.text and html.unescape(node.text)
        for name in ("href", "class", "style", "xmlns"):
            node.attrib.pop(name, None)
    return Markup(tostring(tree, encoding="unicode"))


def formula(cell: Formula) -> Markup:
    alone, beside = ([*map(_mathml, lines)] for lines in latex.lines_of(cell))
    return Markup("<br>").join(filter(None, [*alone, Markup(" &emsp; ").join(beside)]))


def prose(cell: Prose) -> Markup:
    parts = enumerate(notation.pieces(cell.text))
    return Markup().join(_mathml(mathematics(t), False) if k % 2 else t for k, t in parts)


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
