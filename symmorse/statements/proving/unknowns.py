"""Unknown numbers, matrices and activations, which put each question to the current branch.

Whatever they do not define is unreadable. In particular no SymPy object reaches a statement's
code, where `!=` would compare formulas rather than values.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NoReturn

from symmorse.errors import InputError
from symmorse.exact import Matrix, rational
from symmorse.exact.intervals import LINE, Interval
from symmorse.lazy import sympy
from symmorse.networks import Activation
from symmorse.statements.decide import Ordered
from symmorse.statements.proving.branches import RankAtLeast, current, unreadable
from symmorse.verdict import Verdict, as_verdict, proved

REGULAR = "σ′ never vanishes"


def formula_of(value: Any) -> Any:
    if isinstance(value, Unknown):
        return value._formula()
    if isinstance(value, float):  # Python compares a Fraction with the dyadic value
        return sympy.Rational(Fraction(value))
    return sympy.Rational(rational(value))


def _arithmetic(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def method(self: Unknown, other: Any) -> Unknown:
        if isinstance(other, float):
            unreadable("arithmetic in floats")
        left, right = (other, self) if is_reflected else (self, other)
        if operation is operator.truediv and not right:
            unreadable("a division by zero")
        return Unknown.of(operation(formula_of(left), formula_of(right)))

    return method


class Unknown(Ordered):
    """A real number that depends on the weights."""

    def __init__(self, formula: Callable[[], Any], is_nonzero: Callable[[], bool] | None = None):
        """`is_nonzero` lets a determinant be asked about as a rank, without expanding it."""
        self._formula, self._is_nonzero = formula, is_nonzero

    @staticmethod
    def of(formula: Any) -> Unknown:
        return Unknown(lambda: formula)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)

    def __neg__(self) -> Unknown:
        return Unknown.of(-self._formula())

    def __abs__(self) -> Unknown:
        return Unknown.of(sympy.Abs(self._formula(), evaluate=False))

    def __pow__(self, exponent: int) -> Unknown:
        if not isinstance(exponent, int) or exponent < 0:
            unreadable("a power that is not a whole number")
        return Unknown.of(self._formula() ** exponent)

    def __bool__(self) -> bool:
        return self._is_nonzero() if self._is_nonzero else _holds(sympy.Ne, self, 0, "=", "≠")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | Fraction) and other == 0:
            return not self
        return not _holds(sympy.Ne, self, other, "=", "≠")

    def __gt__(self, other: Any) -> bool:
        return _holds(sympy.Gt, self, other, "≤", ">")

    def __lt__(self, other: Any) -> bool:
        return _holds(sympy.Lt, self, other, "≥", "<")

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __str__(self) -> str:
        return "an unknown number"


def _holds(relation: Any, left: Any, right: Any, no: str, yes: str) -> bool:
    a, b = formula_of(left), formula_of(right)
    if (a - b).is_Rational:
        return bool(relation(a - b, 0))
    return current().ask(relation(a, b, evaluate=False), f"{a} {no} {b}", f"{a} {yes} {b}")


class UnknownMatrix(Matrix):
    """A product of SymPy matrices, kept apart so that ranks can be compared factor by factor."""

    def __init__(self, factors: Iterable[Any], name: str = "a matrix") -> None:
        self._factors, self._name = tuple(map(sympy.ImmutableMatrix, factors)), name

    def __getattribute__(self, name: str) -> Any:
        if name in vars(UnknownMatrix) or name in ("_factors", "_name", "__class__"):
            return super().__getattribute__(name)
        unreadable(f"Matrix.{name}")
        return None

    @property
    def shape(self) -> tuple[int, int]:
        return self._factors[0].rows, self._factors[-1].cols

    @property
    def size_text(self) -> str:
        return "×".join(map(str, self.shape))

    @property
    def is_symbolic(self) -> bool:
        """It stands for one matrix of numbers."""
        return False

    @property
    def rows(self) -> Any:
        return tuple(tuple(map(Unknown.of, row)) for row in written_out(self).tolist())

    @property
    def entries(self) -> Any:
        return tuple(entry for row in self.rows for entry in row)

    def __getitem__(self, position: tuple[int, int]) -> Any:
        return self.rows[position[0]][position[1]]

    def select(self, rows: Any = None, columns: Any = None) -> Matrix:
        down = list(range(self.shape[0]) if rows is None else rows)
        across = list(range(self.shape[1]) if columns is None else columns)
        return UnknownMatrix([written_out(self).extract(down, across)], f"part of {self._name}")

    def beside(self, other: Matrix) -> Matrix:
        return UnknownMatrix([written_out(self).row_join(written_out(other))])

    def above(self, other: Matrix) -> Matrix:
        return UnknownMatrix([written_out(self).col_join(written_out(other))])

    @property
    def T(self) -> Matrix:
        return UnknownMatrix([factor.T for factor in reversed(self._factors)], f"{self._name}ᵀ")

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Matrix):
            return (self @ UnknownMatrix([list(map(formula_of, other))])).entries
        return _product(self, other)

    def __rmatmul__(self, other: Matrix) -> Matrix:
        return _product(other, self)

    def __add__(self, other: Matrix) -> Matrix:
        return UnknownMatrix([written_out(self) + written_out(other)])

    def __mul__(self, factor: Any) -> Matrix:
        return UnknownMatrix([written_out(self) * formula_of(factor)])

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Matrix:
        return self * -1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.shape == other.shape and (-self + other).is_zero

    def has_rank(self, rank: int) -> bool:
        """Whether the rank is at least this."""
        name, is_full = self._name, rank == min(self.shape)
        no, yes = f"{name} has rank below {rank}", f"{name} has rank {rank} or more"
        if is_full or rank == 1:
            no, yes = (f"{name} = 0", f"{name} ≠ 0") if rank == 1 else (no, f"{name} has full rank")
        return current().ask(RankAtLeast(self._factors, rank), no, yes)

    def rank(self) -> int:
        return next((k for k in range(min(self.shape), 0, -1) if self.has_rank(k)), 0)

    def has_full_rank(self) -> bool:
        return self.has_rank(min(self.shape))

    @property
    def is_zero(self) -> bool:
        return not self.has_rank(1)

    def det(self) -> Any:
        if self.shape[0] != self.shape[1]:
            raise InputError(f"a {self.size_text} matrix has no determinant")
        return Unknown(lambda: written_out(self).det(method="laplace"), self.has_full_rank)

    def __repr__(self) -> str:
        return self._name


def factors_of(matrix: Matrix) -> tuple[Any, ...]:
    return matrix._factors if isinstance(matrix, UnknownMatrix) else (matrix.to_sympy(),)


def written_out(matrix: Matrix | Sequence[Any]) -> Any:
    """A matrix, or a list of factors, as one SymPy matrix."""
    return reduce(operator.mul, factors_of(matrix) if isinstance(matrix, Matrix) else matrix)


def _product(left: Matrix, right: Matrix) -> Matrix:
    if left.shape[1] != right.shape[0]:
        raise InputError(f"cannot multiply a {left.size_text} by a {right.size_text} matrix")
    names = (repr(part) if isinstance(part, UnknownMatrix) else "A" for part in (left, right))
    return UnknownMatrix([*factors_of(left), *factors_of(right)], "".join(names))


class AnyActivation(Activation):
    """Any C¹ function whose slopes lie in an interval, and never vanish if it is `regular`."""

    def __init__(self, words: str, slopes: Interval = LINE, regular: bool = False) -> None:
        self._words, self._slopes, self.regular = words, slopes, regular or bool(slopes.sign)

    @property
    def name(self) -> str:
        return self._words

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        return self._slopes if order == 1 else LINE

    def is_smooth(self, order: float = math.inf) -> Verdict:
        return proved() if order <= 1 else _supposed(f"σ is C^{order}")

    def is_regular(self) -> Verdict:
        return proved() if self.regular else _supposed(REGULAR)

    def is_increasing(self) -> Verdict:
        sign = self._slopes.sign
        return as_verdict(sign > 0) if sign else _supposed("σ is strictly increasing")

    def is_injective(self) -> Verdict:
        return proved() if self.is_regular().is_proved else _supposed("σ is strictly monotone")

    def __eq__(self, other: object) -> bool:
        return self is other or _supposed(f"σ is {other}").is_proved

    def __hash__(self) -> int:
        return hash(self._words)

    def _unknown(self, *_: Any, **__: Any) -> NoReturn:
        unreadable("a value of the activation")

    formula = jet = exact = estimate = written_out = _unknown
    range = negative_slope = property(_unknown)


def _supposed(claim: str) -> Verdict:
    return as_verdict(current().ask(claim, f"it is false that {claim}", claim))
