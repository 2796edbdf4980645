"""The hypotheses on signs and blocks, as conditions on weights that hold symbols.

A square W is its own only block, and det W · adj W = (det W)² V. So that matrix has the signs of
the inverse V, and is zero if there is no inverse, in which case the hypotheses ask nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from symmorse import Claim, Layer, Matrix, OutOfReach, as_verdict
from symmorse.lazy import sympy

LARGEST_BLOCK = 3


def where_each_layer(
    layers: Mapping[int, Layer],
    test: Callable[[Layer], Claim],
    relation: Callable[[Layer], Any],
    with_bias: bool = False,
) -> Any:
    """`test` decides the layers of numbers, and `relation` speaks for the others."""

    def condition(layer: Layer) -> Any:
        if layer.W.is_symbolic or (with_bias and layer.b.is_symbolic):
            return relation(layer)
        if (verdict := as_verdict(test(layer))).is_undecided:
            raise OutOfReach(verdict.reason)
        return sympy.S(verdict.is_proved)

    return sympy.And(*map(condition, layers.values()))


def nonnegative_weights(layer: Layer) -> Any:
    return sympy.And(*_compared(layer.W.to_sympy(), ">="))


def nonnegative_inverse(layer: Layer) -> Any:
    return sympy.And(*_compared(_scaled_inverse(layer.W), ">="))


def nonpositive_shift(layer: Layer) -> Any:
    V = _scaled_inverse(layer.W)
    return sympy.Or(*_compared(V, "<"), sympy.And(*_compared(V * layer.b.to_sympy(), "<=")))


def no_spare_columns(layer: Layer) -> Any:
    _square(layer.W)
    return sympy.true


def _compared(matrix: Any, sign: str) -> list[Any]:
    """Each entry against zero. SymPy decides only those that are rational numbers."""
    entries = (sympy.factor(entry).primitive()[1] for entry in matrix)
    return [sympy.Rel(entry, 0, sign, evaluate=entry.is_Rational) for entry in entries]


def _square(W: Matrix) -> Any:
    if W.shape[0] != W.shape[1] or W.shape[0] > LARGEST_BLOCK:
        raise OutOfReach(
            f"with symbols, W must be square with at most {LARGEST_BLOCK} rows, not {W.size_text}"
        )
    return W.to_sympy()


def _scaled_inverse(W: Matrix) -> Any:
    square = _square(W)
    return square.det("berkowitz") * square.adjugate()
