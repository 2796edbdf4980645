"""Equations as plain text and as LaTeX, with long sums broken between their terms."""

from __future__ import annotations

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from symmorse.calculus.tex import escaped, letter, mathematics
from symmorse.exact.numbers import exact_decimal
from symmorse.lazy import sympy

ROWS_PER_DISPLAY = 12


class Partial(NamedTuple):
    """Φ differentiated once by each of these variables."""

    variables: tuple[sympy.Symbol, ...]


class Style(ABC):
    """Writes a term as number, weights, quantities; the quantities are x and the defined names."""

    width: int
    times: str
    brackets: str

    def __init__(self, quantities: Collection[Any]) -> None:
        self._quantities = quantities

    @abstractmethod
    def section(self, title: str, equations: Sequence[tuple[Any, Any]], note: str) -> str: ...

    @abstractmethod
    def write(self, expression: Any) -> str: ...

    def _length(self, term: str) -> int:
        return len(term)

    def lines(self, value: Any) -> list[str]:
        terms = sorted(map(self._term, sympy.Add.make_args(sympy.S(value, strict=True))))
        if [sign for _, sign, _ in terms] == ["-", "+"] and terms[1][2] == "1":
            terms.reverse()  # 1 − tanh² is easier to read than −tanh² + 1
        lines, used = [""], 0
        for _, sign, term in terms:
            if used and used + self._length(term) > self.width:
                lines.append("")
                used = 0
            lines[-1] += f" {sign} {term}"
            used += self._length(term) + 3
        lines[0] = re.sub(r"^ (\+|(-)) ", r"\2", lines[0])
        return [line.strip() for line in lines]

    def _term(self, term: sympy.Expr) -> tuple[Any, str, str]:
        """A key that sorts terms by their indices, the sign, and the term without its sign."""
        number, rest = term.as_coeff_Mul(rational=True)
        factors = [] if rest == 1 else sympy.Mul.make_args(rest)
        if any(factor.is_Pow and factor.exp.is_negative for factor in factors):
            factors = [rest]  # SymPy sets a quotient as one fraction
        weights: list[str] = []
        quantities: list[str] = []
        for factor in factors:
            text = self.brackets % self.write(factor) if factor.is_Add else self.write(factor)
            is_quantity = any(symbol in self._quantities for symbol in factor.free_symbols)
            (quantities if is_quantity else weights).append(text)
        size = exact_decimal(abs(Fraction(number.p, number.q))) or self.write(abs(number))
        shown = ([] if size == "1" and factors else [size]) + weights + quantities
        indices = [int(digits) for digits in re.findall(r"\d{1,9}", " ".join(quantities))]
        return (not quantities, indices), "-" if number.p < 0 else "+", self.times.join(shown)


class TextStyle(Style):
    width, times, brackets = 76, "*", "(%s)"

    def section(self, title: str, equations: Sequence[tuple[Any, Any]], note: str) -> str:
        lines = [title, *(f"  {line}" for line in textwrap.wrap(note, self.width))]
        for name, value in equations:
            left = self.write(name)
            first, *rest = self.lines(value)
            lines += [f"  {left} = {first}", *(f"  {' ' * len(left)}   {line}" for line in rest)]
        return "\n".join(map(_printable, lines))

    def write(self, expression: Any) -> str:
        if isinstance(expression, Partial):
            below = "".join(f"∂{t}" for t in expression.variables)
            return ["Φ", f"∂Φ/{below}", f"∂²Φ/{below}"][len(expression.variables)]
        return expression.name if type(expression) is sympy.Symbol else str(expression)


class LatexStyle(Style):
    width, times, brackets = 54, r"\,", r"\left(%s\right)"

    def __init__(self, quantities: Collection[Any]) -> None:
        super().__init__(quantities)
        self._owners: dict[str, str] = {}

    def section(self, title: str, equations: Sequence[tuple[Any, Any]], note: str) -> str:
        heading = [rf"\textbf{{{escaped(title)}}}"]
        heading += [rf"\text{{{escaped(line)}}}" for line in textwrap.wrap(note, self.width + 10)]
        rows = []
        for name, value in equations:
            first, *rest = self.lines(value)
            rows += [f"{self.write(name)} &= {first}", *(rf"&\quad {line}" for line in rest)]
        # TeX holds a whole display in memory, so a wide layer needs many short ones.
        pages = [rows[k : k + ROWS_PER_DISPLAY] for k in range(0, len(rows), ROWS_PER_DISPLAY)]
        return "\n".join([_display("gather*", heading), *(_display("align*", p) for p in pages)])

    def _length(self, term: str) -> int:
        stacked = re.sub(r"\^\{\(\d+\)\}|\\left|\\right|\\frac\{\d+\}", "", term)
        return len(re.sub(r"[{}_^ ]", "", stacked.replace(r"\,", "")))

    def write(self, expression: Any) -> str:
        if isinstance(expression, Partial):
            below = r"\,".join(rf"\partial {self.write(t)}" for t in expression.variables)
            above = ["", r"\partial", r"\partial^2"][len(expression.variables)]
            return rf"\frac{{{above} \Phi}}{{{below}}}" if below else r"\Phi"
        if isinstance(expression, sympy.Symbol):
            return self._symbol(expression.name)
        names = {symbol: self._symbol(symbol.name) for symbol in expression.atoms(sympy.Symbol)}
        written: str = sympy.latex(expression, symbol_names=names)
        return written

    def _symbol(self, name: str) -> str:
        """w1_2_3 becomes w⁽¹⁾₂,₃. Any other name, or one that would look like another, is text."""
        if marked := re.fullmatch(r"(\w+)(′|\(t\))", name):  # a flow's h1′ and h1(t)
            return self._symbol(marked[1]) + marked[2].replace("′", "{}'")
        parts = re.fullmatch(r"([^\W\d_]+)_?(\d+(?:_\d+)*)?", name)
        if parts and (parts[2] or "").isascii() and (stem := letter(parts[1])):
            layer, _, indices = (parts[2] or "").partition("_")
            if indices:
                stem = f"{{{stem}^{{({layer})}}_{{{indices.replace('_', ',')}}}}}"
            elif layer:
                stem = f"{stem}_{{{layer}}}"
            if self._owners.setdefault(stem, name) == name:
                return stem
        if not name.isascii() and not re.search(
            "[A-Za-z]{2}", name
        ):  # already notation, such as σ′₁
            return f"{{{mathematics(name)}}}"
        return rf"\text{{{escaped(name)}}}"


def _display(environment: str, rows: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{{environment}}}", " \\\\\n".join(rows), rf"\end{{{environment}}}"])


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
