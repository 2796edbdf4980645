"""A user's activation: a formula in t, read by Python's parser and never run."""

import ast
import operator
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from math import factorial
from typing import Any

from flint import arb, arb_series, fmpq, fmpq_poly

from symmorse.certificates.checker.outcomes import UndecidedError
from symmorse.certificates.checker.reading import expected, number

MAX_LENGTH = 10_000
MAX_DEPTH = 100
MAX_DEGREE = 64
MAX_BITS = 20_000

_RING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def _constant_term(series: Any) -> arb:
    return next(iter(series.coeffs()), arb(0))


def _inverse(series: Any) -> Any:
    if not _constant_term(series) != 0:
        raise ArithmeticError
    return series.inv()


def _log(series: Any) -> Any:
    if not _constant_term(series) > 0:
        raise ArithmeticError
    return series.log()


_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: operator.methodcaller(name) for name in ("exp", "sin", "cos", "atan", "erf")},
    "log": _log,
    "sqrt": lambda u: _power(u, fmpq_poly([fmpq(1, 2)])),
    "sinh": lambda u: (u.exp() - (-u).exp()) / 2,
    "cosh": lambda u: (u.exp() + (-u).exp()) / 2,
    "tanh": lambda u: 1 - 2 * _inverse(1 + (2 * u).exp()),
    "sigmoid": lambda u: _inverse(1 + (-u).exp()),
    "softplus": lambda u: _log(1 + u.exp()),
}


class Formula:
    def __init__(self, source: str, variables: Sequence[str] = ("t",)) -> None:
        self.variables = variables
        self.text = " ".join(source.replace("^", "**").split())
        if len(self.text) > MAX_LENGTH or not self.text.isascii():
            raise expected(f"a formula of at most {MAX_LENGTH} ASCII characters", source)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(self.text, mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            raise expected("a formula", source) from None
        self._validate(self._tree, MAX_DEPTH)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def _literal(self, node: ast.expr) -> fmpq:
        return number(self.text[node.col_offset : node.end_col_offset])

    def _validate(self, node: ast.expr, depth: int) -> None:
        parts: list[ast.expr] = []
        match node:
            case _ if depth < 0:
                raise expected(f"a formula nested at most {MAX_DEPTH} deep", self.text)
            case ast.Constant():
                self._literal(node)
            case ast.Name(id=name) if name == "pi" or name in self.variables:
                pass
            case ast.UnaryOp(op=ast.USub()):
                parts = [node.operand]
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow()):
                parts = [node.left, node.right]
            case ast.Call(func=ast.Name(id=name), args=[_], keywords=[]) if name in _FUNCTIONS:
                parts = node.args
            case _:
                names = ", ".join(self.variables)
                raise expected(f"arithmetic in {names} with {', '.join(_FUNCTIONS)}", self.text)
        for part in parts:
            self._validate(part, depth - 1)

    @cached_property
    def polynomial(self) -> fmpq_poly | None:
        """The formula as a small polynomial, if it is written as one."""
        with suppress(UndecidedError):
            return self._polynomial(self._tree)
        return None

    def _polynomial(self, node: ast.expr) -> fmpq_poly:
        result = None
        match node:
            case ast.Constant():
                result = fmpq_poly([self._literal(node)])
            case ast.Name(id="t"):
                result = fmpq_poly([0, 1])
            case ast.UnaryOp():
                result = -self._polynomial(node.operand)
            case ast.BinOp(op=sign):
                left, right = self._polynomial(node.left), self._polynomial(node.right)
                if type(sign) in _RING:
                    result = _RING[type(sign)](left, right)
                elif isinstance(sign, ast.Div) and right.degree() == 0:
                    result = left / right[0]
                elif isinstance(sign, ast.Pow) and right.degree() <= 0 and right[0].q == 1:
                    is_small = 0 <= right[0] * max(1, left.degree()) <= MAX_DEGREE
                    result = left ** int(right[0]) if is_small else None
        if result is None or result.degree() > MAX_DEGREE or bits(result) > MAX_BITS:
            raise UndecidedError("the formula is not a small polynomial")
        return result

    @cached_property
    def is_total(self) -> bool:
        """Whether it is plainly defined everywhere: no variable is in a log, root or divisor."""
        restricted: list[ast.expr] = []
        for node in ast.walk(self._tree):
            match node:
                case ast.Call(func=ast.Name(id="log" | "sqrt")):
                    restricted.append(node)
                case ast.BinOp(op=ast.Div()):
                    restricted.append(node.right)
                case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int())):
                    pass
                case ast.BinOp(op=ast.Pow()):
                    restricted.append(node)
        names = {getattr(part, "id", None) for node in restricted for part in ast.walk(node)}
        ones = [arb(1)] * len(self.variables)
        return names.isdisjoint(self.variables) and self.value(ones).is_finite()

    def value(self, point: Sequence[arb]) -> arb:
        return self._coefficients([arb_series([t], prec=1) for t in point], 1)[0]

    def derivatives(self, t: arb, order: int) -> list[arb]:
        coefficients = self._coefficients([arb_series([t, 1], prec=order + 1)], order + 1)
        return [c * factorial(k) for k, c in enumerate(coefficients)]

    def _coefficients(self, variables: list[Any], length: int) -> list[arb]:
        """NaN unless every operation is analytic on the whole ball, and FLINT kept every term."""
        with suppress(ArithmeticError, UndecidedError):
            series = self._series(self._tree, variables)
            if series.prec >= length:
                return [*series.coeffs(), *[arb(0)] * length][:length]
        return [arb.nan()] * length

    def _series(self, node: ast.expr, t: list[Any]) -> Any:
        match node:
            case ast.Name(id=name) if name != "pi":
                return t[self.variables.index(name)]
            case ast.UnaryOp():
                return -self._series(node.operand, t)
            case ast.Call(func=ast.Name(id=name)):
                return _FUNCTIONS[name](self._series(node.args[0], t))
            case ast.BinOp(op=ast.Pow()):
                return _power(self._series(node.left, t), self._polynomial(node.right))
            case ast.BinOp(op=sign):
                left, right = self._series(node.left, t), self._series(node.right, t)
                return (
                    _RING[type(sign)](left, right)
                    if type(sign) in _RING
                    else left * _inverse(right)
                )
        value = arb.pi() if isinstance(node, ast.Name) else arb(self._literal(node))
        return arb_series([value], prec=t[0].prec)


def bits(polynomial: fmpq_poly) -> int:
    return max((entry.height_bits() for entry in polynomial.coeffs()), default=0)


def _power(base: Any, exponent: fmpq_poly) -> Any:
    if exponent.degree() > 0:
        raise ArithmeticError
    power = exponent[0]
    if power > 0 and base.prec == 1 and _constant_term(base) == 0:
        return base  # A root of zero has a value, though no derivative.
    if power.q != 1 or abs(power) > MAX_DEGREE:
        return (_log(base) * arb(power)).exp()
    factor, result = (base if power >= 0 else _inverse(base)), 1 + 0 * base
    for _ in range(abs(int(power))):
        result = result * factor
    return result
