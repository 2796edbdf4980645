"""Networks and formulas in the papers' notation, in Unicode. `typeset` sets the same in TeX."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from symmorse.calculus.tex import letter
from symmorse.exact import Matrix
from symmorse.lazy import sympy
from symmorse.networks import (
    IDENTITY,
    MLP,
    Activation,
    Graph,
    Layer,
    Network,
    NeuralODE,
    as_written,
)
from symmorse.networks import operations as nodes

LONGEST_SIDE = 8
"""A larger matrix is named and not written out."""
_SCRIPT_LETTERS = {
    "_": "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ",
    "^": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉⁱʲᵏˡᵐⁿᵖʳˢᵗˣᴸᵀ",
}


def scripted(mark: str, text: str) -> str:
    """As a subscript ("_") or superscript ("^"), where Unicode has the letters."""
    small = {unicodedata.normalize("NFKC", small): small for small in _SCRIPT_LETTERS[mark]}
    letters = text.replace("-", "−")
    if all(character in small for character in letters):
        return "".join(small[character] for character in letters)
    return mark + (text if len(text) == 1 else f"{{{text}}}")


def pieces(prose: str) -> list[str]:
    """Words and mathematics in turn. The mathematics stands between dollar signs."""
    return re.split(r"\$([^$]+)\$", prose)


def plain(prose: str) -> str:
    return "".join(unicode(part) if k % 2 else part for k, part in enumerate(pieces(prose)))


def unicode(mathematics: str) -> str:
    return re.sub(
        r"([_^])(?:\{([^{}]*)\}|(\S))", lambda m: scripted(m[1], m[2] or m[3] or ""), mathematics
    )


def _symbol_name(name: str) -> str:
    """w1_2_3 is w⁽¹⁾₂₃, and x1 is x₁."""
    if not (parts := re.fullmatch(r"((?:[^\W\d_][\u0300-\u036f]?)+)_?([0-9]+)((?:_[0-9])*)", name)):
        return _greek(name)
    stem, first, rest = _greek(parts[1]), parts[2], parts[3]
    if rest:
        return stem + scripted("^", f"({first})") + scripted("_", rest.replace("_", ""))
    return stem + scripted("_", first)


def _greek(name: str) -> str:
    if len(name) == 1 or not letter(name):
        return name
    case = "SMALL" if name.islower() else "CAPITAL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


def inline(value: Any) -> str:
    """A number or a SymPy formula on one line."""
    if isinstance(value, Fraction):
        is_decimal = value.denominator > 64 and 10**6 % value.denominator == 0
        is_short = not is_decimal and max(abs(value.numerator), value.denominator) < 10**5
        return (str(value) if is_short else _decimal(value)).replace("-", "−")
    text = _printer().doprint(value)
    text = re.sub(r"\*\*(?:([0-9]+)|\((-[0-9]+)\))", lambda m: scripted("^", m[1] or m[2]), text)
    return text.replace("**", "^").replace("*", "·").replace("-", "−").replace("sqrt", "√")


def _decimal(value: Fraction) -> str:
    rounded = Context(prec=6).divide(value.numerator, value.denominator)
    return f"{'' if rounded == value else '≈'}{rounded:g}"


@cache
def _printer() -> Any:
    class Printer(sympy.StrPrinter):  # type: ignore[misc]
        def _print_Symbol(self, symbol: Any) -> str:
            return _symbol_name(symbol.name)

        def _print_Exp1(self, _: Any) -> str:
            return "e"

        def _print_Relational(self, relation: Any) -> str:
            signs = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
            sign = signs.get(relation.rel_op, relation.rel_op)
            return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    return Printer()


def block(value: Any, name: str = "") -> str:
    """A matrix between tall brackets, or any other formula on one line."""
    prefix = f"{unicode(name)} = " if name else ""
    if not isinstance(value, Matrix) and not getattr(value, "is_Matrix", False):
        return prefix + inline(value)
    if max(value.shape) > LONGEST_SIDE:
        return f"{prefix}a {value.shape[0]}×{value.shape[1]} matrix"
    value = value.to_sympy() if isinstance(value, Matrix) and value.is_symbolic else value
    rows = [
        list(map(inline, row))
        for row in (value.rows if isinstance(value, Matrix) else value.tolist())
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    brackets = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
    lines = []
    for k, (row, pair) in enumerate(zip(rows, brackets, strict=True)):
        cells = (" " * (w - _width(cell)) + cell for cell, w in zip(row, widths, strict=True))
        start = prefix if k == (len(rows) - 1) // 2 else " " * _width(prefix)
        lines.append(f"{start}{pair[0]}{'  '.join(cells)}{pair[1]}")
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in text)


class Definition(NamedTuple):
    """A network: equations in named weights, and then the value of each name."""

    equations: list[str]
    values: list[tuple[str, Any]]


def definition(network: Network) -> Definition:
    writer, source = _Writer(), as_written(network)
    if isinstance(source, NeuralODE):
        return Definition(list(writer.flow(source)), writer.values)
    return Definition(list(writer.function(source, "x", "h", "Φ(x)")), writer.values)


class _Writer:
    def __init__(self) -> None:
        self.values: list[tuple[str, Any]] = []
        self._formulas: dict[Activation, str] = {}

    def _named(self, name: str, value: Any) -> str:
        self.values.append((name, value))
        return name

    def _affine(self, layer: Layer, argument: str, mark: str, W: str = "W", b: str = "b") -> str:
        product = f"{self._named(W + mark, layer.W)} {argument}"
        has_bias = layer.b.is_symbolic or not layer.b.is_zero
        return f"{product} + {self._named(b + mark, layer.b)}" if has_bias else product

    def _applied(self, sigmas: Sequence[Activation], argument: str) -> str:
        names = list(map(self._activation, sigmas))
        if set(sigmas) == {IDENTITY}:
            return argument
        distinct = list(dict.fromkeys(names))
        if len(distinct) == 1:
            return f"{names[0]}({argument})"
        return f"({', '.join(names if len(names) <= 8 else [*distinct, '…'])})({argument})"

    def _activation(self, sigma: Activation) -> str:
        if not sigma.is_formula:
            return "id" if sigma == IDENTITY else str(sigma).replace("leaky_relu", "leaky")
        if sigma not in self._formulas:
            name = "σ" + (scripted("_", str(len(self._formulas) + 1)) if self._formulas else "")
            self._formulas[sigma] = name
            self._named(f"{name}(t)", sigma.formula(sympy.Symbol("t", real=True)))
        return self._formulas[sigma]

    def function(
        self, network: Network, x: str, h: str, result: str, W: str = "W"
    ) -> Iterator[str]:
        if isinstance(network, Graph):
            yield from self._graph(network, x, h, result, W)
            return
        assert isinstance(network, MLP)
        b = "b" if W == "W" else "c"
        for k, (inner, outer) in enumerate(network.blocks, 1):
            mark = scripted("_", str(k))
            x = self._applied(inner.sigmas, self._affine(inner, x, mark, W, b))
            if any(outer is layer for layer in network.layers):
                x = self._affine(outer, x, "\u0303" + mark, W, b)
            name = result if k == len(network.blocks) else h + mark
            yield f"{name} = {x}"
            x = name

    def flow(self, ode: NeuralODE, x: str = "x", result: str = "Φ(x)") -> Iterator[str]:
        yield f"h(0) = {self._affine(ode.lift, x, '')}"
        if isinstance(ode.field, MLP):
            argument = "(t, h)" if ode.time else "h"
            yield from self.function(as_written(ode.field), argument, "u", "h′", "V")
        else:
            yield f"h′ = {self._named('f(t, h)', sympy.Matrix([f.to_sympy() for f in ode.field]))}"
        yield f"{result} = {self._affine(ode.readout, f'h({ode.T})', '\u0303')}"

    def _graph(self, graph: Graph, x: str, h: str, result: str, W: str) -> Iterator[str]:
        """A step that is read once is written into the one that reads it, up to an activation."""
        reads = [source for node in graph.nodes for source in node.sources]
        texts, count = {graph.nodes[0]: x}, 0
        for node in graph.nodes[1:]:
            terms = [texts[source] for source in node.sources]
            is_shown = reads.count(node) > 1 or not isinstance(node, nodes.Affine) or node.kind
            count += bool(is_shown)
            name = (
                result
                if node is graph.output
                else ("z" if graph.flows else h) + scripted("_", str(count))
            )
            if isinstance(node, nodes.Flow):
                yield from self.flow(node.ode, _grouped(terms[0]), name)
                texts[node] = name
            elif is_shown or node is graph.output:
                yield f"{name} = {self._step(node, terms, W)}"
                texts[node] = name
            else:
                texts[node] = self._step(node, terms, W)

    def _step(self, node: nodes.Node, terms: list[str], W: str) -> str:
        match node:
            case nodes.Apply():
                return self._applied(node.functions, terms[0])
            case nodes.Product():
                return " ⊙ ".join(map(_grouped, terms))
            case nodes.Clip():
                return f"clip({terms[0]}, {inline(node.lower)}, {inline(node.upper)})"
            case nodes.Affine() if node.is_sum and node.b.is_zero:
                return " + ".join(terms)
            case nodes.Affine():
                stem = W if node.is_dense else "A"
                mark = scripted("_", str(1 + sum(name[0] in (W, "A") for name, _ in self.values)))
                argument = _grouped(terms[0]) if len(terms) == 1 else f"({', '.join(terms)})"
                return self._affine(node.layer, argument, mark, stem)
        return f"{node.kind}({terms[0]})"


def _grouped(term: str) -> str:
    return f"({term})" if " " in term else term
