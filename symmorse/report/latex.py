"""An outline as a LaTeX document that plain pdflatex compiles. Text stays text."""

import re
from collections.abc import Iterator
from typing import Any

from symmorse.calculus import tex
from symmorse.calculus.printing import LatexStyle
from symmorse.exact import Matrix
from symmorse.networks import Network
from symmorse.report import notation
from symmorse.report.outline import Cell, Formula, Marked, Outline, Prose, Table

_LONGEST_LABEL = 24
"""A column with longer text is set as a paragraph."""
_GUTTER = 0.02


def of_value(value: Any, name: str = "") -> str:
    """A matrix or a SymPy object, in math mode. Long numbers are rounded, and marked so."""
    sign = "="
    if isinstance(value, Matrix):
        rows, columns = value.shape
        if max(rows, columns) > notation.LONGEST_SIDE:
            return rf"{tex.mathematics(name)} \in \mathbb{{R}}^{{{rows} \times {columns}}}"
        is_long = not value.is_symbolic and max(x.denominator for x in value.entries) > 1000
        sign, value = (
            (r"\approx", value.to_sympy().evalf(4)) if is_long else (sign, value.to_sympy())
        )
    written = LatexStyle(()).write(value)
    return f"{tex.mathematics(name)} {sign} {written}" if name else written


def lines_of(formula: Formula) -> tuple[list[str], list[str]]:
    """In math mode: what stands on a line of its own, and what may stand side by side."""
    if not isinstance(formula.value, Network):
        return [of_value(formula.value, formula.name)], []
    equations, values = notation.definition(formula.value)
    return [*map(tex.mathematics, equations)], [of_value(value, name) for name, value in values]


def _words(text: str) -> str:
    """Code between backticks is set in a typewriter font, which also keeps `--` apart."""
    parts = enumerate(map(tex.escaped, re.split(r"`([^`]*)`", text)))
    return "".join(rf"\texttt{{{part}}}" if k % 2 else part for k, part in parts)


def _cell(cell: Cell) -> str:
    match cell:
        case Marked():
            return rf"\textbf{{{tex.escaped(cell.text)}}}"
        case Prose():
            parts = enumerate(notation.pieces(cell.text))
            return "".join(f"${tex.mathematics(t)}$" if k % 2 else _words(t) for k, t in parts)
        case Formula():
            alone, beside = ([rf"$\displaystyle {t}$" for t in part] for part in lines_of(cell))
            return r"\par ".join(filter(None, [*alone, r",\quad ".join(beside)]))
    return r"\par ".join(map(_words, cell.split("\n")))


def _table(table: Table) -> Iterator[str]:
    """Row by row, so that a long table breaks between pages."""
    rows = [[Marked(name, None) for name in table.header]] * bool(table.header) + [*table.rows]
    count = max(map(len, rows), default=0)
    longest = [max(_length(row[k]) for row in rows if k < len(row)) for k in range(count)]
    sizes = [min(length, 2 * _LONGEST_LABEL) + 2 for length in longest]
    spare = max(0, 100 - sum(sizes))
    sizes[-1:] = [size + spare for size in sizes[-1:]]
    unit = (1 - _GUTTER * count) / (sum(sizes) or 1)
    for row in rows:
        boxes = (
            rf"\parbox[t]{{{unit * size:.3f}\linewidth}}{{\raggedright\strut {_cell(cell)}}}"
            for cell, size in zip(row, sizes, strict=False)
        )
        yield f"\\hspace{{{_GUTTER}\\linewidth}}%\n".join(boxes)


def _length(cell: Cell) -> int:
    if isinstance(cell, Formula):
        return 2 * _LONGEST_LABEL
    return len(cell if isinstance(cell, str) else cell.text)


def _paragraphs(outline: Outline) -> Iterator[str]:
    yield rf"\section*{{{tex.escaped(outline.title)}}}"
    yield from map(_cell, outline.answer)
    for section in outline.sections:
        if section.title:
            yield rf"\subsection*{{{tex.escaped(section.title)}}}"
        for item in section.items:
            yield from _table(item) if isinstance(item, Table) else [_cell(item)]


def document(*outlines: Outline) -> str:
    """Each outline starts a page."""
    pages = ("\n\n".join(filter(None, _paragraphs(outline))) for outline in outlines)
    return tex.DOCUMENT.replace("BODY", "\n\n\\newpage\n".join(pages), 1)
