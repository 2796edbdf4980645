"""Formulas as data: parsed into a small tree, never evaluated as Python."""

from __future__ import annotations

import ast
import operator
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np

from symmorse.errors import InputError, quoted
from symmorse.exact.numbers import nearest_float, rational
from symmorse.lazy import sympy

_SLOPES = {
    "exp": "exp(t)",
    "log": "1/t",
    "sqrt": "t**(-1/2)/2",
    "sin": "cos(t)",
    "cos": "-sin(t)",
    "sinh": "cosh(t)",
    "cosh": "sinh(t)",
    "tanh": "4*sigmoid(2*t)*sigmoid(-2*t)",
    "atan": "1/(1 + t**2)",
    "erf": "2*exp(-t**2)/sqrt(pi)",
    "sigmoid": "sigmoid(t)*sigmoid(-t)",
    "softplus": "sigmoid(t)",
}
FUNCTIONS = frozenset(_SLOPES)
ARITHMETIC: Mapping[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
MAX_LENGTH = 10_000
MAX_DEPTH = 100
LONG_SUM = 50
MAX_DEGREE = 1000
MAX_CONSTANT_BITS = 13_000


@dataclass(frozen=True)
class Expression:
    """A node of a formula.

    `head` is "number" or "symbol" (see `value`), "pi", one of + - * /, "**" (one argument, with
    the rational exponent in `value`), or a name in FUNCTIONS.
    """

    head: str
    arguments: tuple[Expression, ...] = ()
    value: Any = None

    @staticmethod
    def parse(source: Any, variables: Collection[str] | None = None) -> Expression:
        """Read text, a number or a SymPy expression. Names must be among `variables`, if given."""
        if source is None or isinstance(source, bool):  # as text they would pass for names
            raise InputError(f"expected a formula, got {source}")
        text = str(source)
        expression = source if isinstance(source, Expression) else _Parser(text).parse()
        if variables is not None and (unknown := expression.symbols - set(variables)):
            raise InputError(
                f"unknown name {quoted(min(unknown))} in {quoted(text)}; "
                f"the variables are {', '.join(variables)}"
            )
        return expression

    @cached_property
    def symbols(self) -> frozenset[str]:
        own = [self.value] if self.head == "symbol" else []
        return frozenset(own).union(*(argument.symbols for argument in self.arguments))

    @staticmethod
    def among_weights(text: str) -> Expression:
        """Read a formula in which e is a name like any other, as in [[a, b, c], [d, e, f]]."""
        return _Parser(text, euler=False).parse()

    @property
    def degree(self) -> int:
        """The largest product of nested exponents."""
        inner = max((argument.degree for argument in self.arguments), default=1)
        return inner * (max(1, abs(self.value.numerator)) if self.head == "**" else 1)

    def substituted(self, **formulas: Expression) -> Expression:
        if self.head == "symbol":
            return formulas.get(self.value, self)
        arguments = tuple(argument.substituted(**formulas) for argument in self.arguments)
        return Expression(self.head, arguments, self.value)

    @cached_property
    def derivative(self) -> Expression:
        """By t, wherever this formula is analytic."""
        if "t" not in self.symbols or not self.arguments:
            return _number("t" in self.symbols)
        u, v = self.arguments[0], self.arguments[-1]
        match self.head:
            case "+" | "-":
                return Expression(self.head, (u.derivative, v.derivative))
            case "*":
                return Expression("+", (_times(u.derivative, v), _times(u, v.derivative)))
            case "/":
                top = Expression("-", (u.derivative, _times(self, v.derivative)))
                return Expression("/", (top, v))
            case "**":
                outer = _times(_number(self.value), Expression("**", (u,), self.value - 1))
            case name:
                outer = slope_of(name).substituted(t=u)
        return _times(outer, u.derivative)

    def estimate(self, symbols: Mapping[str, Any]) -> Any:
        """In plain floats or arrays of them, which guide and draw but prove nothing."""
        return self.evaluate(symbols, lambda x: np.float64(nearest_float(x)), _apply_in_floats)

    def evaluate[V](
        self,
        symbols: Mapping[str, V],
        number: Callable[[Fraction], V],
        apply: Callable[[Expression, list[V]], V],
        constant: Callable[[Expression], V] | None = None,
    ) -> V:
        """Fold the tree in any type with + - * /; `apply` gets pi, powers and functions.

        `constant`, if given, gets each part without a symbol that is more than a number.
        """
        if self.head == "number":
            return number(self.value)
        if self.head == "symbol":
            return symbols[self.value]
        if constant and not self.symbols:
            return constant(self)
        values = [part.evaluate(symbols, number, apply, constant) for part in self.arguments]
        result: V = (
            ARITHMETIC[self.head](*values) if self.head in ARITHMETIC else apply(self, values)
        )
        return result

    def to_sympy(self, **symbols: Any) -> sympy.Expr:
        """In SymPy; a name that is not given becomes a real symbol."""
        real = {name: sympy.Symbol(name, real=True) for name in self.symbols}
        return self.evaluate(real | symbols, sympy.Rational, _apply_in_sympy)

    def __str__(self) -> str:
        """Text that parses back to this tree."""
        if self.head in ("number", "symbol"):
            return str(self.value)
        if self.head == "**":
            exponent = Expression("number", value=self.value)
            return f"{self.arguments[0]._within(4)}**{exponent._within(4)}"
        if self.head in ARITHMETIC:
            left, right = self.arguments
            sign = f" {self.head} " if self.head in "+-" else self.head
            return f"{left._within(self._binding)}{sign}{right._within(self._binding + 1)}"
        return f"{self.head}({self.arguments[0]})" if self.arguments else self.head

    @property
    def _binding(self) -> int:
        if self.head == "number" and (self.value < 0 or self.value.denominator > 1):
            return 2
        return {"+": 1, "-": 1, "*": 2, "/": 2, "**": 3}.get(self.head, 4)

    def _within(self, binding: int) -> str:
        return str(self) if self._binding >= binding else f"({self})"


T = Expression("symbol", value="t")


def _apply_in_sympy(node: Expression, values: list[Any]) -> Any:
    match node.head:
        case "pi":
            return sympy.pi
        case "**":
            return values[0] ** sympy.Rational(node.value)
        case "sigmoid":
            return 1 / (1 + sympy.exp(-values[0]))
        case "softplus":
            return sympy.log(1 + sympy.exp(values[0]))
    return getattr(sympy, node.head)(values[0])


def _number(value: Fraction | int) -> Expression:
    return Expression("number", value=Fraction(value))


def _times(left: Expression, right: Expression) -> Expression:
    if _number(0) in (left, right):
        return _number(0)
    return left if right == _number(1) else Expression("*", (left, right))


@cache
def slope_of(function: str) -> Expression:
    """The derivative of a function that a formula may name."""
    return Expression.parse(_SLOPES[function])


def _regrouped(node: ast.expr) -> ast.expr:
    """A long sum as a sum of sums, since Python nests it as deep as it is long.

    Printed, the result has no run of LONG_SUM terms, so it is read back as it is.
    """
    terms, rest = [], node
    while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add | ast.Sub):
        terms.append((isinstance(rest.op, ast.Add), rest.right))
        rest = rest.left
    return _halved([(True, rest), *reversed(terms)]) if len(terms) > LONG_SUM else node


def _halved(terms: list[tuple[bool, ast.expr]]) -> ast.expr:
    """The sum of terms with these signs, times the sign of the first."""
    if len(terms) == 1:
        return terms[0][1]
    left, right = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    sign = ast.Add() if left[0][0] == right[0][0] else ast.Sub()
    return ast.BinOp(_halved(left), sign, _halved(right))


class _Parser:
    """Python's own parser gives the syntax tree; only arithmetic is accepted from it."""

    def __init__(self, text: str, euler: bool = True) -> None:
        self.euler = euler
        self.original = text
        self.text = " ".join(text.replace("^", "**").replace("−", "-").split())

    def source(self, node: ast.expr) -> str:
        return self.text.encode()[node.col_offset : node.end_col_offset].decode()

    def error(self, cause: str) -> InputError:
        return InputError(f"expression {quoted(self.original)}: {cause}")

    def parse(self) -> Expression:
        if len(self.text) > MAX_LENGTH:
            raise self.error(f"is over {MAX_LENGTH} characters long")
        if "#" in self.text:
            raise self.error("'#' is not arithmetic")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text, mode="eval")
        except RecursionError, MemoryError:
            raise self.error("is nested too deeply, or has too many terms") from None
        except (SyntaxError, ValueError) as error:
            raise self.error(f"is not a formula ({error.args[0]})") from None
        expression = self.convert(tree.body, 0)
        if expression.degree > MAX_DEGREE:
            raise self.error(f"its powers multiply to over {MAX_DEGREE}")
        return expression

    def convert(self, node: ast.expr, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise self.error(f"is nested more than {MAX_DEPTH} deep")
        signs = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
        match node := _regrouped(node):
            case ast.Constant(value=int() | float()):
                return _number(rational(self.source(node)))
            case ast.Name(id="pi"):
                return Expression("pi")
            case ast.Name(id="e" | "E") if self.euler:
                return Expression("exp", (_number(1),))
            case ast.Name(id=name) if name not in (*FUNCTIONS, "NaN", "Infinity"):
                return Expression("symbol", value=name)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.convert(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return self.combine("*", _number(-1), self.convert(node.operand, depth + 1))
            case ast.BinOp(op=sign) if isinstance(sign, ast.Pow) or type(sign) in signs:
                left, right = (self.convert(side, depth + 1) for side in (node.left, node.right))
                if isinstance(sign, ast.Pow):
                    return self.power(left, right)
                return self.combine(signs[type(sign)], left, right)
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                name = {"ln": "log", "arctan": "atan"}.get(name.lower(), name.lower())
                if name in FUNCTIONS:
                    return Expression(name, (self.convert(argument, depth + 1),))
        raise self.error(
            f"{quoted(self.source(node))} is not allowed; use numbers, "
            f"names, + - * / ** and {', '.join(sorted(FUNCTIONS))} of one argument"
        )

    def combine(self, sign: str, left: Expression, right: Expression) -> Expression:
        if sign == "/" and right == _number(0):
            raise self.error("divides by zero")
        if left.head == right.head == "number":
            return self.constant(ARITHMETIC[sign](left.value, right.value))
        return Expression(sign, (left, right))

    def power(self, base: Expression, exponent: Expression) -> Expression:
        if base == Expression("exp", (_number(1),)):
            return Expression("exp", (exponent,))
        if exponent.head != "number":
            return Expression("exp", (Expression("*", (exponent, Expression("log", (base,)))),))
        if max(abs(exponent.value.numerator), exponent.value.denominator) > MAX_DEGREE:
            raise self.error(f"an exponent is beyond ±{MAX_DEGREE} or too fine a fraction")
        if base == _number(0) and exponent.value < 0:
            raise self.error("divides by zero")
        if base.head == "number" and exponent.value.denominator == 1:
            return self.constant(base.value**exponent.value)
        return Expression("**", (base,), exponent.value)

    def constant(self, value: Fraction) -> Expression:
        if value.numerator.bit_length() + value.denominator.bit_length() > MAX_CONSTANT_BITS:
            raise self.error(f"a constant needs over {MAX_CONSTANT_BITS} bits")
        return _number(value)


def _apply_in_floats(node: Expression, values: list[Any]) -> Any:
    match node.head:
        case "pi":
            return np.pi
        case "**":
            return np.power(values[0], float(node.value))
        case "sigmoid":
            return np.exp(-np.logaddexp(0, -values[0]))
        case "softplus":
            return np.logaddexp(0, values[0])
        case "erf":
            from scipy.special import erf  # SciPy is slow to load

            return erf(values[0])
    return getattr(np, node.head)(values[0])
