"""The exact rank of a large matrix that floats could not prove full."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz, fmpz_mat, nmod_mat

from symmorse.exact.numbers import Floats
from symmorse.runtime import isolated

_SMALL_PRIME = 2**20 - 3
_MOST_ROWS = 8000
"""A sum of so many products of two residues is below 2⁵³, so doubles hold it exactly."""
_BLOCK = 32


@isolated()
def has_full_rank_modulo_prime(doubles: Floats) -> bool:
    """True proves full rank. Gauss–Jordan elimination by blocks, so that BLAS does the work.

    A double is an integer times a power of two, and 2 is a unit modulo the prime.
    """
    wide = doubles if doubles.shape[0] <= doubles.shape[1] else doubles.T
    if len(wide) > _MOST_ROWS:
        return False
    mantissas, exponents = np.frexp(np.ascontiguousarray(wide))
    powers = np.array([pow(2, k, _SMALL_PRIME) for k in range(np.ptp(exponents) + 1)])
    rest = _residues(_residues(np.ldexp(mantissas, 53)) * powers[exponents - exponents.min()])
    while len(rest):
        block, rest, pivots = _residues(rest[:_BLOCK]), rest[_BLOCK:], []
        for i in range(len(block)):
            row = _residues(block[i])
            if not row[pivot := int(row.argmax())]:
                return False
            row = _residues(row * pow(int(row[pivot]), -1, _SMALL_PRIME))
            block -= np.outer(_residues(block[:, pivot]), row)
            block[i] = row
            pivots.append(pivot)
        rest -= _residues(rest[:, pivots]) @ _residues(block)
    return True


def _residues(integers: Floats) -> Floats:
    return (integers.astype(np.int64) % _SMALL_PRIME).astype(np.float64)


def distinct_rows(doubles: Floats) -> Floats:
    """Without the rows that are zero or repeat another up to sign: dead and duplicate neurons."""
    live = doubles[doubles.any(axis=1)]
    if not live.size:
        return live
    leading = live[np.arange(len(live)), (live != 0).argmax(axis=1)]
    signed = live * np.sign(leading)[:, None] + 0.0  # adding 0.0 turns -0.0 into 0.0
    return live[list({row.tobytes(): i for i, row in enumerate(signed)}.values())]


def modular_rank(matrix: fmpz_mat) -> int:
    """The rank modulo a prime is a lower bound; exact kernel vectors show that it is attained.

    That fails only for the finitely many primes that divide every largest non-zero minor.
    """
    tall = matrix if matrix.nrows() >= matrix.ncols() else matrix.transpose()
    primes = _primes()
    while True:
        residues = nmod_mat(tall, next(primes))
        rank = int(residues.rank())
        if rank == tall.ncols() or _has_kernel(tall, residues):
            return rank


def _primes() -> Iterator[int]:
    return (number for number in count(2**61 - 1, 2) if fmpz(number).is_prime())


def _has_kernel(matrix: fmpz_mat, residues: nmod_mat) -> bool:
    """Whether the columns, or the rows, that span the others modulo the prime do so exactly."""
    columns, column_height = _basis(residues)
    rows, row_height = _basis(residues.transpose())
    if not rows:
        return bool(matrix.is_zero())
    # Dependent rows often have simple coefficients where the columns' have thousands of digits.
    if row_height < 2**20 < column_height:
        matrix, rows, columns = matrix.transpose(), columns, rows
    table = matrix.tolist()
    others = sorted(set(range(matrix.ncols())) - set(columns))
    basis = [table[i] for i in rows]
    square, right = fmpq_mat(_columns(basis, columns)), fmpq_mat(_columns(basis, others))
    numerators, denominator = square.solve(right, algorithm="dixon").numer_denom()  # type: ignore[call-arg]
    rest = [table[i] for i in sorted(set(range(len(table))) - set(rows))]
    return bool(_columns(rest, columns) * numerators == _columns(rest, others) * denominator)


def _columns(table: Sequence[Sequence[Any]], columns: Sequence[int]) -> fmpz_mat:
    return fmpz_mat(len(table), len(columns), [row[j] for row in table for j in columns])


def _basis(residues: nmod_mat) -> tuple[list[int], int]:
    """The pivot columns, and a guess at the size of the fractions that give the other columns."""
    reduced, rank = residues.rref()
    pivots: list[int] = []
    others: list[int] = []
    for j in range(residues.ncols()):
        is_pivot = len(pivots) < rank and int(reduced[len(pivots), j]) != 0
        (pivots if is_pivot else others).append(j)
    sample = {int(reduced[i, j]) for i in range(rank) for j in (others[0], others[-1])}
    return pivots, max((_height(r, int(residues.modulus())) for r in sample), default=0)


def _height(residue: int, prime: int) -> int:
    """The least max(|p|, |q|) with p/q equal to the residue, by Euclid's algorithm."""
    (before, p), (q_before, q) = (prime, residue), (0, 1)
    best = max(p, 1)
    while p:
        best = min(best, max(p, abs(q)))
        quotient = before // p
        before, p, q_before, q = p, before - quotient * p, q, q_before - quotient * q
    return best
