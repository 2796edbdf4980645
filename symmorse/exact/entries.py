"""Checking and converting the entries of a matrix, with quick ways for large ones."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from symmorse.errors import InputError, at, quoted
from symmorse.exact.expressions import Expression
from symmorse.exact.formulas import real_formula
from symmorse.exact.numbers import Floats, Typed, rational
from symmorse.lazy import sympy
from symmorse.runtime import require_ieee_arithmetic

Table = tuple[tuple[Any, ...], ...]

LARGE = 1000
"""From this many entries on, arrays beat a Fraction per entry."""

_NUMERAL = re.compile(
    r"\s*[-+−]?(?:[\d.][\d_.]*(?:e[-+−]?[\d_]+)?(?:\s*/\s*\d+)?|nan|inf|infinity|n/a)?\s*",
    re.IGNORECASE,
)


def frozen(doubles: Floats) -> Floats:
    doubles.flags.writeable = False
    return doubles


def fits_doubles(array: Any) -> bool:
    if array.dtype.kind in "iu" and array.ndim == 2:
        return int(array.min(initial=0)) >= -(2**53) and int(array.max(initial=0)) <= 2**53
    return array.dtype.char in "efd"


def finite_doubles(array: Any) -> Floats:
    if array.ndim != 2:
        raise InputError(f"expected a matrix, got an array of shape {array.shape}")
    require_ieee_arithmetic()
    if not np.isfinite(array).all():
        i, j = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"row {i + 1}, entry {j + 1}: {array[i, j]} is not a finite number")
    return frozen(np.array(array, dtype=np.float64))


def typed_doubles(rows: Any) -> Floats | None:
    """The nearest doubles of a large table of plainly valid typed numbers; None for all else."""
    if type(rows) is not list or set(map(type, rows)) != {list}:
        return None
    if len(rows) * len(rows[0]) < LARGE or len(set(map(len, rows))) > 1:
        return None
    if not all({int, float, Decimal, Typed}.issuperset(map(type, row)) for row in rows):
        return None
    try:
        doubles = np.array([list(map(float, row)) for row in rows])
        # Only a number that overflows or vanishes can be past the limit on exponents.
        unusual = np.argwhere((doubles == 0) | ~np.isfinite(doubles)).tolist()
        for text in {str(rows[i][j]) for i, j in unusual}:
            rational(text)
    except OverflowError, ValueError:
        return None
    return frozen(doubles)


def items(value: Any, expected: str) -> list[Any]:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, str | bytes | dict) or not (
        isinstance(value, Iterable) or hasattr(value, "tolist")
    ):
        raise InputError(f"expected {expected}, got {quoted(value)}")
    return list(value)


def rectangular(entries: Any) -> Table:
    listed = entries.tolist() if getattr(entries, "is_Matrix", False) else entries
    rows: list[tuple[Any, ...]] = []
    for i, row in enumerate(items(listed, "a list of rows"), 1):
        with at(f"row {i}"):
            rows.append(tuple(map(_entry, items(row, "a list of numbers"))))
            if len(rows[-1]) != len(rows[0]):
                raise InputError(f"has {len(rows[-1])} entries, but row 1 has {len(rows[0])}")
    return tuple(rows)


def _entry(value: Any) -> Any:
    """A Fraction, or a SymPy expression for a formula in symbols or an irrational number."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str) and not _NUMERAL.fullmatch(value):
        return _formula(value)
    if hasattr(value, "free_symbols") and not getattr(value, "is_Rational", False):
        if getattr(value, "is_Matrix", False) or value.has(sympy.zoo):
            raise InputError(f"{quoted(value)} is not a finite number")
        if value.is_Number:
            return rational(str(value))
        return value.xreplace({x: sympy.Rational(str(x)) for x in value.atoms(sympy.Float)})
    return rational(value)


def _formula(text: str) -> Any:
    if text.isidentifier() and text != "pi":
        return sympy.Symbol(text, real=True)
    expression = Expression.among_weights(text)
    if expression.head == "number":
        return expression.value
    if expression.symbols & {"nan", "inf", "infinity"}:
        raise InputError(f"{quoted(text)} is not a finite number")
    formula = real_formula(expression)
    return rational(formula) if formula.is_Rational else formula


def integer_matrix(doubles: Floats) -> tuple[fmpz_mat, int]:
    """Integers N and a power of two d with N/d equal to the doubles."""
    mantissas, exponents = np.frexp(doubles.ravel())
    integers = np.ldexp(mantissas, 53).astype(np.int64)
    # Dropping each mantissa's trailing zeros keeps single precision within machine words.
    trailing = np.bitwise_count((integers & -integers) - (integers != 0)).astype(np.int64)
    exponents = np.where(integers == 0, 0, exponents - 53 + trailing)
    least = int(exponents.min(initial=0))
    shifted = map(
        int.__lshift__, (integers >> trailing).tolist(), (exponents - least).tolist(), strict=False
    )
    return fmpz_mat(doubles.shape[0], doubles.shape[1], list(shifted)), 1 << -least


def rational_matrix(doubles: Floats) -> fmpq_mat:
    if doubles.size < LARGE:
        entries = [fmpq(*x.as_integer_ratio()) for x in doubles.ravel().tolist()]
        return fmpq_mat(doubles.shape[0], doubles.shape[1], entries)
    integers, denominator = integer_matrix(doubles)
    return fmpq_mat(integers) / fmpz(denominator)


def is_single(doubles: Floats) -> bool:
    """Whether each is a float32, so that the product of two is exact in double precision."""
    with np.errstate(over="ignore"):
        return bool((doubles.astype(np.float32) == doubles).all())
