"""A derivation: named definitions that lead to a gradient and a Hessian."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any, NamedTuple

from symmorse.calculus.printing import LatexStyle, Partial, Style, TextStyle
from symmorse.calculus.tex import DOCUMENT
from symmorse.lazy import sympy

if TYPE_CHECKING:  # a dataclass looks `sympy.X` up, which would load SymPy
    from sympy import Expr, ImmutableMatrix


class Equation(NamedTuple):
    """A definition. The value may use x, symbolic weights and the names defined before it."""

    name: Any
    value: sympy.Expr


class Section(NamedTuple):
    title: str
    equations: tuple[Equation, ...]
    note: str = ""


@dataclass(frozen=True, repr=False)
class Derivation:
    """Φ's value, gradient (a column) and Hessian in the quantities that `equations` define."""

    x: tuple[sympy.Symbol, ...]
    equations: tuple[Section, ...]
    gradient: ImmutableMatrix
    hessian: ImmutableMatrix | None
    value: Expr | None = None

    def expand(self, expression: Any) -> Any:
        """An expression or matrix with every definition substituted, so in x alone.

        Written out, the result grows exponentially with the depth of the network.
        """
        return sympy.S(expression, strict=True).xreplace(self._expanded)

    @cached_property
    def _expanded(self) -> dict[sympy.Symbol, sympy.Expr]:
        known: dict[sympy.Symbol, sympy.Expr] = {}
        for section in self.equations:
            for name, value in section.equations:
                if isinstance(name, sympy.Symbol):
                    known[name] = sympy.S(value, strict=True).xreplace(known)
        return known

    def text(self) -> str:
        return self.printed(TextStyle)

    def latex(self) -> str:
        """Displays that need only amsmath, each short enough for a slide."""
        return self.printed(LatexStyle)

    def latex_document(self) -> str:
        return DOCUMENT.replace("BODY", self.latex())

    def printed(self, style_type: type[Style]) -> str:
        defined = [name for section in self.equations for name, _ in section.equations]
        style = style_type({*self.x, *defined})
        sections = (*self.equations, *self._results())
        return "\n\n".join(style.section(*section) for section in sections)

    def _results(self) -> Iterator[Section]:
        if self.value is not None:
            yield Section("Value", (Equation(Partial(()), self.value),))
        slopes = zip(self.x, self.gradient, strict=True)
        yield Section("Gradient", tuple(Equation(Partial((t,)), slope) for t, slope in slopes))
        if self.hessian is None:
            return
        if not any(self.hessian.todok()):
            yield Section("Hessian", (), "Every entry is zero.")
            return
        pairs = combinations_with_replacement(range(len(self.x)), 2)
        entries = (Equation(Partial((self.x[i], self.x[j])), self.hessian[i, j]) for i, j in pairs)
        yield Section("Hessian", tuple(entries))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        count = sum(len(section.equations) for section in self.equations)
        return f"<Derivation in {len(self.x)} variables with {count} definitions>"

    def _repr_latex_(self) -> str:
        return self.latex()
