"""SymPy conditions as terms of z3. Nothing passes through text.

Quotients, roots and absolute values are translated exactly. Any other function, and any
transcendental constant, becomes an unknown of which only true facts are stated: a relaxation.
A relation is false wherever one of its sides is undefined.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import z3

from symmorse.errors import InputError, quoted
from symmorse.exact.formulas import enclose
from symmorse.exact.numbers import fraction, rational
from symmorse.lazy import sympy
from symmorse.runtime import working_precision

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONSTANT_BITS = 128
_LARGEST_CONSTANT = 2**1000

# What is true of y = f(t). Each function here but the last three is strictly increasing.
_FACTS: dict[str, Callable[[Any, Any], list[Any]]] = {
    "exp": lambda t, y: [y > 0, y >= 1 + t, (y == 1 + t) == (t == 0), (y < 1) == (t < 0)],
    "log": lambda t, y: [z3.Implies(t > 0, z3.And(y <= t - 1, y * t >= t - 1))],
    "tanh": lambda t, y: [y > -1, y < 1, y * y <= t * t, *_same_sign(t, y)],
    "atan": lambda t, y: [y > -2, y < 2, y * y <= t * t, *_same_sign(t, y)],
    "erf": lambda t, y: [y > -1, y < 1, *_same_sign(t, y)],
    "sinh": lambda t, y: [y * y >= t * t, *_same_sign(t, y)],
    "cosh": lambda t, y: [2 * y >= 2 + t * t],
    "sin": lambda t, y: [y >= -1, y <= 1, y * y <= t * t],
    "cos": lambda t, y: [y >= -1, y <= 1, 2 * y >= 2 - t * t],
}
_INCREASING = ("exp", "log", "tanh", "atan", "erf", "sinh")


def _same_sign(t: Any, y: Any) -> list[Any]:
    return [(y > 0) == (t > 0), (y < 0) == (t < 0)]


@dataclass(frozen=True)
class _Term:
    value: Any
    defined_if: tuple[Any, ...] = ()


class Translation:
    """Terms in a context of their own, with the `facts` that tie their unknowns together."""

    def __init__(self) -> None:
        self.context = z3.Context()
        z3.Z3_enable_concurrent_dec_ref(self.context.ref())  # the solver runs in another thread
        self.symbols: dict[Any, Any] = {}
        self.facts: list[Any] = []
        self.is_relaxed = False
        self.increasing: list[tuple[Any, Any, Any]] = []
        """Each increasing function that was relaxed, with its argument and its unknown."""
        self._terms: dict[Any, _Term] = {}
        self._unknowns = 0

    def number(self, value: Fraction) -> Any:
        return z3.RatVal(value.numerator, value.denominator, self.context)

    def condition(self, node: Any) -> Any:
        if isinstance(node, bool | sympy.logic.boolalg.BooleanAtom):
            return z3.BoolVal(bool(node), self.context)
        if getattr(node, "is_Relational", False):
            left, right = self._term(node.lhs), self._term(node.rhs)
            relation = RELATIONS[node.rel_op](left.value, right.value)
            return z3.And(relation, *left.defined_if, *right.defined_if)
        for name in ("And", "Or", "Not", "Implies"):
            if isinstance(node, getattr(sympy, name)):
                return getattr(z3, name)(*map(self.condition, node.args))
        raise InputError(f"expected a relation such as a**2 < 1, got {quoted(node)}")

    def _unknown(self) -> Any:
        self._unknowns += 1
        return z3.Real(self._unknowns, self.context)

    def _term(self, node: Any) -> _Term:
        if node not in self._terms:
            self._terms[node] = self._translated(node)
        return self._terms[node]

    def _translated(self, node: Any) -> _Term:
        if node.is_Rational:
            return _Term(self.number(rational(node)))
        if node.is_Float:
            raise InputError(f"{node} is a float; use a Fraction or a sympy.Rational")
        if node.is_Symbol:
            return _Term(self._symbol(node))
        if node.is_Pow and node.exp.is_Rational:
            return self._power(self._term(node.base), rational(node.exp))
        name = type(node).__name__ if type(node).__module__.startswith("sympy.") else ""
        exact: dict[str, Callable[..., Any]] = {
            "Add": z3.Sum,
            "Mul": z3.Product,
            "Abs": lambda x: z3.If(x < 0, -x, x),
            "Max": lambda *xs: reduce(lambda a, b: z3.If(a < b, b, a), xs),
            "Min": lambda *xs: reduce(lambda a, b: z3.If(a < b, a, b), xs),
        }
        if name in exact:
            parts = list(map(self._term, node.args))
            value = exact[name](*(part.value for part in parts))
            return _Term(value, tuple(c for part in parts for c in part.defined_if))
        self.is_relaxed = True
        if not node.free_symbols and (constant := self._constant(node)):
            return constant
        if name in _FACTS:
            return self._function(node.func, self._term(node.args[0]))
        # Nothing is known of it, not even where it is defined; an abstract σ(t) always is.
        is_abstract = isinstance(node, sympy.core.function.AppliedUndef)
        total = is_abstract and all(not self._term(part).defined_if for part in node.args)
        return _Term(self._unknown(), () if total else (self._unknown() > 0,))

    def _symbol(self, symbol: Any) -> Any:
        x = self.symbols[symbol] = self._unknown()
        declared = {"nonnegative": x >= 0, "nonpositive": x <= 0, "nonzero": x != 0}
        self.facts += [fact for name, fact in declared.items() if getattr(symbol, f"is_{name}")]
        self.is_relaxed |= symbol.is_rational is not None
        return x

    def _power(self, base: _Term, exponent: Fraction) -> _Term:
        value, defined_if = base.value, base.defined_if
        if exponent.denominator > 1:
            root = self._unknown()
            power = z3.Product([root] * exponent.denominator)
            self.facts.append(z3.Implies(value >= 0, z3.And(root >= 0, power == value)))
            value, defined_if = root, (*defined_if, value >= 0)
        if exponent < 0:
            inverse = self._unknown()
            self.facts.append(z3.Implies(value != 0, inverse * value == 1))
            value, defined_if = inverse, (*defined_if, value != 0)
        factors = [value] * abs(exponent.numerator)
        return _Term(z3.Product(factors or [self.number(Fraction(1))]), defined_if)

    def bounds(self, constant: Any) -> tuple[Any, Any] | None:
        """Rational terms below and above a constant."""
        with working_precision(_CONSTANT_BITS):
            value = enclose(constant)
            if not (abs(value) < _LARGEST_CONSTANT and abs(value) * _LARGEST_CONSTANT > 1):
                return None
            return self.number(fraction(value.lower())), self.number(fraction(value.upper()))

    def _constant(self, node: Any) -> _Term | None:
        if (bounds := self.bounds(node)) is None:
            return None
        y = self._unknown()
        self.facts += [y >= bounds[0], y <= bounds[1]]
        return _Term(y)

    def _function(self, function: Any, argument: _Term) -> _Term:
        t, y, name = argument.value, self._unknown(), function.__name__
        self.facts += _FACTS[name](t, y)
        domain = (t > 0,) if name == "log" else ()
        if name in _INCREASING:
            for other, s, z in self.increasing:
                if other is function:
                    ordered = z3.And((s < t) == (z < y), (s > t) == (z > y))
                    self.facts.append(
                        z3.Implies(z3.And(s > 0, t > 0), ordered) if domain else ordered
                    )
            self.increasing.append((function, t, y))
        return _Term(y, (*argument.defined_if, *domain))

    def tighten(self, function: Any, t: Any, y: Any, near: Fraction) -> None:
        """State the value of an increasing function at one argument, and so on either side."""
        if (bounds := self.bounds(function(sympy.Rational(near)))) is not None:
            at = self.number(near)
            self.facts += [z3.Implies(t >= at, y >= bounds[0]), z3.Implies(t <= at, y <= bounds[1])]
