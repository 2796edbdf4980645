"""An immutable matrix of exact rationals, or of formulas such as 2*alpha and -exp(2)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

import numpy as np
from flint import fmpq_mat

from symmorse.budget import Budget, OutOfReach
from symmorse.errors import InputError, quoted
from symmorse.exact import entries as tables
from symmorse.exact.distance import (
    distance_if_well_conditioned,
    distance_in_balls,
    distance_in_floats,
)
from symmorse.exact.formulas import formula_text
from symmorse.exact.numbers import (
    Floats,
    Vector,
    float_below,
    fraction,
    nearest_float,
    to_fmpq,
    vector,
)
from symmorse.exact.rank import distinct_rows, has_full_rank_modulo_prime, modular_rank
from symmorse.lazy import sympy

MatrixLike = Any
"""Rows of numbers, a NumPy array, a SymPy or FLINT matrix, or a Matrix."""


class NeedsNumbers(InputError):
    """Only a matrix of rationals can answer this."""


class Matrix:
    """Keeps the form it was given; `rows`, `flint` and `floats` are made when first needed."""

    __array_ufunc__ = None

    _stored: Floats | None = None
    _typed: tables.Table | None = None
    _symbolic: Any = None
    _shape: tuple[int, int]

    def __init__(self, entries: MatrixLike) -> None:
        if isinstance(entries, Matrix):
            self.__dict__.update(entries.__dict__)
        elif isinstance(entries, fmpq_mat):
            self._shape = entries.nrows(), entries.ncols()
            self.flint = fmpq_mat(entries)
        elif isinstance(entries, np.ndarray) and tables.fits_doubles(entries):
            self._stored = tables.finite_doubles(entries)
            self._shape = self._stored.shape[0], self._stored.shape[1]
        elif (nearest := tables.typed_doubles(entries)) is not None:
            self._typed, self.floats = tuple(map(tuple, entries)), nearest
            self._shape = nearest.shape[0], nearest.shape[1]
        else:
            rows = tables.rectangular(entries)
            self._shape = len(rows), len(rows[0]) if rows else 0
            if all(isinstance(entry, Fraction) for row in rows for entry in row):
                self.rows = rows
            else:
                self._symbolic = sympy.ImmutableMatrix(rows)

    @staticmethod
    def column(entries: Any) -> Matrix:
        """A column from a flat sequence, or from a matrix with one row or column."""
        if isinstance(entries, Matrix):
            return entries if entries.shape[1] == 1 else entries.T
        if isinstance(entries, np.ndarray) and entries.size == max(entries.shape, default=1):
            return Matrix(entries.reshape(-1, 1))
        return Matrix([[entry] for entry in tables.items(entries, "a list of numbers")])

    @staticmethod
    def zeros(rows: int, columns: int) -> Matrix:
        return Matrix(np.zeros((rows, columns)))

    @staticmethod
    def identity(size: int) -> Matrix:
        return _Identity(size)

    @staticmethod
    def diagonal(entries: Iterable[Any]) -> Matrix:
        values = list(entries)
        return Matrix(
            [[v if i == j else 0 for j in range(len(values))] for i, v in enumerate(values)]
        )

    # Views

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def is_symbolic(self) -> bool:
        return self._symbolic is not None

    @property
    def symbols(self) -> frozenset[str]:
        """The names in its formulas. An irrational constant is symbolic, but has none."""
        return (
            frozenset(s.name for s in self._symbolic.free_symbols)
            if self.is_symbolic
            else frozenset()
        )

    @property
    def formulas(self) -> dict[tuple[int, int], Any]:
        """The entries that are not rational, by position."""
        found = self._symbolic.todok().items() if self.is_symbolic else ()
        return {position: entry for position, entry in sorted(found) if not entry.is_Rational}

    @property
    def is_stored_floats(self) -> bool:
        """Whether it was given as an array that fits doubles, so that `floats` is exact."""
        return self._stored is not None

    @cached_property
    def rows(self) -> tuple[Vector, ...]:
        if self._symbolic is not None:
            (i, j), formula = next(iter(self.formulas.items()))
            kind = "formula" if formula.free_symbols else "irrational number"
            raise NeedsNumbers(
                f"this needs rational weights, but row {i + 1}, entry {j + 1} of a "
                f"{self.size_text} matrix is the {'symbol' if formula.is_Symbol else kind} "
                f"{quoted(formula_text(formula))}"
            )
        if self._stored is not None:
            return tuple(tuple(map(Fraction, row)) for row in self._stored.tolist())
        if self._typed is not None:
            return tuple(map(vector, self._typed))
        return tuple(tuple(map(fraction, row)) for row in self.flint.tolist())

    @property
    def entries(self) -> Vector:
        """All entries, row by row."""
        return tuple(entry for row in self.rows for entry in row)

    @cached_property
    def flint(self) -> fmpq_mat:
        """Shared with the matrix: copy it before changing it."""
        if self._stored is not None:
            return tables.rational_matrix(self._stored)
        return fmpq_mat(*self.shape, [to_fmpq(entry) for entry in self.entries])

    @cached_property
    def floats(self) -> Floats:
        """The nearest doubles, read-only; infinite where an entry overflows."""
        if self._stored is not None:
            return self._stored
        exact = self.flint.entries() if "flint" in vars(self) else self.entries
        return tables.frozen(np.array([nearest_float(x) for x in exact]).reshape(self.shape))

    def to_sympy(self) -> sympy.ImmutableMatrix:
        if self._symbolic is not None:
            return self._symbolic
        return sympy.ImmutableMatrix(*self.shape, [sympy.Rational(x) for x in self.entries])

    def substitute(self, values: Mapping[Any, Any]) -> Matrix:
        """Put numbers or expressions for symbols, which are given by name."""
        if not self.is_symbolic:
            return self
        by_name = {str(name): value for name, value in values.items()}
        known = (s for s in self._symbolic.free_symbols if s.name in by_name)
        return Matrix(
            self._symbolic.xreplace({s: Matrix([[by_name[s.name]]]).to_sympy()[0] for s in known})
        )

    def __getitem__(self, position: tuple[int, int]) -> Fraction:
        if self._stored is not None:
            return Fraction(self._stored[position])
        return self.rows[position[0]][position[1]]

    def select(
        self, rows: Iterable[int] | None = None, columns: Iterable[int] | None = None
    ) -> Matrix:
        """The submatrix on these rows and columns, by default all."""
        down = list(range(self.shape[0]) if rows is None else rows)
        across = list(range(self.shape[1]) if columns is None else columns)
        if not down or not across:
            return Matrix.zeros(len(down), len(across))
        if self._stored is not None:
            return Matrix(self._stored[np.ix_(down, across)])
        table = self._table()
        return Matrix([[table[i][j] for j in across] for i in down])

    def beside(self, other: Matrix) -> Matrix:
        """The block matrix [self other]."""
        if self._stored is not None and other._stored is not None:
            return Matrix(np.hstack([self._stored, other._stored]))
        return Matrix([[*a, *b] for a, b in zip(self._table(), other._table(), strict=True)])

    def above(self, other: Matrix) -> Matrix:
        return self.T.beside(other.T).T

    def scale_rows(self, factors: Sequence[Fraction]) -> Matrix:
        """diag(factors) @ self, at the cost of one pass."""
        if all(factor == 1 for factor in factors):
            return self
        if self._stored is not None and tables.is_single(self._stored):
            column = Matrix.column(factors).floats
            if tables.is_single(column) and column.ravel().tolist() == list(factors):
                return Matrix(self._stored * column)
        rows = zip(map(to_fmpq, factors), self.flint.tolist(), strict=True)
        return Matrix(fmpq_mat(*self.shape, [factor * x for factor, row in rows for x in row]))

    def _table(self) -> Sequence[Sequence[Any]]:
        return self._symbolic.tolist() if self.is_symbolic else self.rows

    # Arithmetic

    @cached_property
    def T(self) -> Matrix:
        if self._stored is not None:
            return Matrix(self._stored.T)
        return Matrix(self._symbolic.T if self.is_symbolic else self.flint.transpose())

    @overload
    def __matmul__(self, other: Matrix) -> Matrix: ...
    @overload
    def __matmul__(self, other: Sequence[Fraction | int]) -> Vector: ...
    def __matmul__(self, other: Matrix | Sequence[Fraction | int]) -> Matrix | Vector:
        if not isinstance(other, Matrix):
            return (self @ Matrix.column(vector(other))).entries
        if self.shape[1] != other.shape[0]:
            raise InputError(f"cannot multiply a {self.size_text} by a {other.size_text} matrix")
        if isinstance(self, _Identity):
            return other
        if isinstance(other, _Identity):
            return self
        if self.is_symbolic or other.is_symbolic:
            return Matrix(self.to_sympy() * other.to_sympy())
        if self.is_zero or other.is_zero:
            return Matrix.zeros(self.shape[0], other.shape[1])
        return Matrix(self.flint * other.flint)

    def __add__(self, other: Matrix) -> Matrix:
        if self.shape != other.shape:
            raise InputError(f"cannot add a {self.size_text} and a {other.size_text} matrix")
        if self.is_symbolic or other.is_symbolic:
            return Matrix(self.to_sympy() + other.to_sympy())
        if self.is_zero or other.is_zero:
            return other if self.is_zero else self
        return Matrix(self.flint + other.flint)

    def __mul__(self, factor: Fraction | int) -> Matrix:
        if self.is_symbolic:
            return Matrix(self._symbolic * sympy.Rational(factor))
        return Matrix(self.flint * to_fmpq(factor))

    __rmul__ = __mul__

    def __neg__(self) -> Matrix:
        return self * -1 if self._stored is None else Matrix(-self._stored)

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    @cached_property
    def is_zero(self) -> bool:
        if self.is_symbolic:
            return False
        if self._stored is not None:
            return not self._stored.any()
        if "flint" in vars(self):
            return bool(self.flint == fmpq_mat(*self.shape))
        return not any(map(any, self._typed or self.rows))

    # Linear algebra

    @cached_property
    def _quick_distance(self) -> Fraction:
        return distance_if_well_conditioned(self.floats)

    @cached_property
    def _distance_in_floats(self) -> Fraction:
        return self._quick_distance or distance_in_floats(self.floats)

    @cached_property
    def _rank(self) -> int:
        if self.is_symbolic:
            from symmorse.exact.rank_conditions import rank_under  # it is built on this class

            with suppress(OutOfReach):
                if (rank := rank_under(self, (), Budget())[0]) is not None:
                    return rank
        if self.shape[0] * self.shape[1] < tables.LARGE:
            tall = self.flint if self.shape[0] >= self.shape[1] else self.flint.transpose()
            return int(tall.numer_denom()[0].rank())
        if self._stored is not None:
            core = distinct_rows(distinct_rows(self._stored).T)
            if core.size < self._stored.size:
                return Matrix(core).rank()
        if self._stored is not None:
            if self._quick_distance or has_full_rank_modulo_prime(self._stored):
                return min(self.shape)
        elif self._distance_in_floats:
            return min(self.shape)
        if self._stored is not None:
            return modular_rank(tables.integer_matrix(self._stored)[0])
        return modular_rank(self.flint.numer_denom()[0])

    def rank(self) -> int:
        """Of formulas, only if it is the same for all real values of their symbols."""
        return self._rank

    def has_full_rank(self) -> bool:
        return self.rank() == min(self.shape)

    def distance_to_lower_rank(self) -> float:
        """A proved lower bound on the spectral distance to losing full rank; 0 if it is lost."""
        if 0 in self.shape or not self.has_full_rank():
            return 0.0
        return float_below(self._distance_in_floats) or distance_in_balls(self.flint)

    @cached_property
    def _echelon(self) -> tuple[Matrix, tuple[int, ...]]:
        size = self.shape[1]
        if self.shape[0] >= size and self.shape[0] * size >= tables.LARGE and self.has_full_rank():
            return Matrix.identity(size), tuple(range(size))
        reduced, rank = self.flint.rref()
        rows = Matrix(reduced).select(range(rank))
        return rows, tuple(next(j for j, x in enumerate(row) if x) for row in rows.rows)

    def pivots(self) -> tuple[int, ...]:
        """The first columns that form a basis of the column space."""
        return self._echelon[1]

    def factor(self) -> tuple[Matrix, Matrix]:
        """P and Q with PQ = self: P is the pivot columns and Q has full row rank."""
        return self.select(columns=self.pivots()), self._echelon[0]

    def kernel(self) -> Matrix:
        """A matrix whose columns are a basis of the kernel; it may have none."""
        reduced, pivots = self._echelon
        free = sorted(set(range(self.shape[1])) - set(pivots))
        basis = fmpq_mat(self.shape[1], len(free))
        for k, j in enumerate(free):
            basis[j, k] = 1
            for i, pivot in enumerate(pivots):
                basis[pivot, k] = to_fmpq(-reduced[i, j])
        return Matrix(basis)

    def solve(self, right: Matrix) -> Matrix | None:
        """Some X with self @ X = right, or None if there is none."""
        unknowns = self.shape[1]
        reduced, pivots = self.beside(right)._echelon
        if pivots and pivots[-1] >= unknowns:
            return None
        solution = fmpq_mat(unknowns, right.shape[1])
        for i, pivot in enumerate(pivots):
            for k in range(right.shape[1]):
                solution[pivot, k] = to_fmpq(reduced[i, unknowns + k])
        return Matrix(solution)

    def inverse(self) -> Matrix:
        if self.shape[0] != self.shape[1] or not self.has_full_rank():
            raise InputError(f"a {self.size_text} matrix of rank {self.rank()} has no inverse")
        return Matrix(self.flint.inv())

    def det(self) -> Fraction:
        return fraction(self.flint.det())

    # Identity and display

    @property
    def size_text(self) -> str:
        return f"{self.shape[0]}×{self.shape[1]}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix):
            return NotImplemented
        if self.shape != other.shape or self.is_symbolic or other.is_symbolic:
            return self.shape == other.shape and bool(self._symbolic == other._symbolic)
        if self._stored is not None and other._stored is not None:
            return bool(np.array_equal(self._stored, other._stored))
        return self.rows == other.rows

    def __hash__(self) -> int:
        # Adding 0.0 turns -0.0 into 0.0.
        return hash(self._symbolic if self.is_symbolic else (self.floats + 0.0).tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_symbolic:
            return Matrix, (self._symbolic,)
        return Matrix, (self.floats if self.is_stored_floats or 0 in self.shape else self.rows,)

    def __repr__(self) -> str:
        if self.shape[0] * self.shape[1] > 400:
            return f"<Matrix {self.size_text}>"
        rows = [[int(x) if x % 1 == 0 else str(x) for x in row] for row in self._table()]
        return f"Matrix({rows})"


class _Identity(Matrix):
    """Known to be the identity, so that products and ranks cost nothing."""

    def __init__(self, size: int) -> None:
        # Each row is a window on one line with a single 1, so memory is linear in the size.
        line = np.zeros(2 * size + 1)
        line[size] = 1
        self._stored = np.lib.stride_tricks.sliding_window_view(line, size)[size:0:-1]
        self._shape = size, size
        self._rank, self._distance_in_floats = size, Fraction(1)
