"""Proved lower bounds on the least singular value, which is the distance to losing full rank."""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from symmorse.exact.numbers import Floats, float_bounds
from symmorse.runtime import isolated, working_precision

UNIT_ROUNDOFF = 2.0**-53
MAX_SHIFT = 800
MAX_PRECISION = 2**15
MAX_WORK = 2**36
"""The most that the ball arithmetic may cost, as size³ × bits."""


def distance_if_well_conditioned(nearest: Floats) -> Fraction:
    """A lower bound for any matrix whose entries round to these doubles; 0 if none is found."""
    with np.errstate(all="ignore"), isolated():
        return _by_cholesky(nearest if nearest.shape[0] >= nearest.shape[1] else nearest.T)


def distance_in_floats(nearest: Floats) -> Fraction:
    """The same, with slower ways to follow where that one fails."""
    if not np.isfinite(nearest).all():
        return Fraction(0)
    tall = nearest if nearest.shape[0] >= nearest.shape[1] else nearest.T
    with np.errstate(all="ignore"), isolated():
        if bound := _by_cholesky(tall) or _with_scaled_columns(tall, MAX_SHIFT):
            return bound
        # Rows of very different sizes hide the rank; scaling them costs at most the least factor.
        exponents = np.frexp(np.abs(tall).max(axis=1))[1]
        least = int(exponents.min())
        if np.ptp(exponents) < 16:
            return Fraction(0)
        scaled = np.ldexp(tall, -exponents[:, None])
        return _with_scaled_columns(scaled, MAX_SHIFT + min(least, 0)) * Fraction(2) ** least


def _by_cholesky(tall: Floats) -> Fraction:
    """The quickest way, for condition numbers up to about 10⁵, and within a factor of 3.

    If AᵀA − sI = LLᵀ + E, the least singular value σ has σ² ≥ s − ‖E‖.
    L is only a guess, and E is measured. With u the unit roundoff and ‖·‖ the Frobenius norm, the
    measurement errs by at most (m + 2)u‖A‖² from rounding A and its Gram matrix, u‖A‖² from the
    shift, and nu‖L‖² from LLᵀ, to first order and in any order of summation. Doubling covers
    higher orders, and underflow too, as ‖A‖² > 2⁻⁴⁰⁰. An overflow fails the last test.
    """
    m, n = tall.shape
    gram = tall.T @ tall
    diagonal = gram.diagonal().copy()
    if not 2.0**-400 < diagonal.sum() < 2.0**400:
        return Fraction(0)
    factors: dict[float, Floats] = {}

    def is_definite(shift: float) -> bool:
        np.fill_diagonal(gram, diagonal - shift)
        try:
            factors[shift] = np.asarray(np.linalg.cholesky(gram.T), np.float64)
        except np.linalg.LinAlgError:
            return False
        return True

    bisect_left(0.98 * diagonal.min() / 5.0 ** np.arange(15), True, key=is_definite)
    if not factors:
        return Fraction(0)
    shift = max(factors)
    L = factors[shift]
    np.fill_diagonal(gram, diagonal - shift)
    norm = np.linalg.norm
    rounding = UNIT_ROUNDOFF * ((m + 3) * diagonal.sum() + n * norm(L) ** 2)
    error = 2 * (norm(gram - L @ L.T) + rounding)
    return Fraction(0.99 * math.sqrt(shift - error)) if error < shift / 2 else Fraction(0)


def _with_scaled_columns(tall: Floats, max_shift: int) -> Fraction:
    """Write A = BD with D diagonal, and find X that makes the columns of Q = BX orthonormal.

    Then A(D⁻¹X) = Q, so σ(A) ≥ σ(Q)/‖D⁻¹X‖, where σ is the least singular value. With u the unit
    roundoff, in any order of summation, and ‖·‖ the Frobenius norm:

    - Rounding A and the n-term products moves Q by at most (n + 2)u‖B‖‖X‖, to first order.
    - The m-term products move QᵀQ by at most mu‖Q‖², and σ(Q) ≥ σ(Q)² ≥ 1 − ‖QᵀQ − I‖ if σ(Q) < 1.

    Both terms are doubled, which covers higher orders, the rounding of the norms, and underflow:
    that is 2⁻¹⁰⁷⁴ an operation, magnified by at most 2^MAX_SHIFT, while ‖B‖ ≥ 1/2. An overflow
    gives inf or NaN, which fails the test. The remaining steps are each accurate to n²u relative
    to their result, which the factor 0.99 covers.
    """
    m, n = tall.shape
    exponents = np.frexp(np.abs(tall).max(axis=0))[1]
    least = int(exponents.min())
    if max(-least, 0) > max_shift:
        return Fraction(0)
    B = np.ldexp(tall, -exponents)
    try:
        X = np.linalg.inv(np.linalg.qr(B, mode="r"))
    except np.linalg.LinAlgError:
        return Fraction(0)
    norm = np.linalg.norm
    Q = B @ X
    rounding = 2 * UNIT_ROUNDOFF * ((n + 2) * norm(B) * norm(X) + m * norm(Q) ** 2)
    defect = float(norm(Q.T @ Q - np.eye(n)) + rounding)
    if not defect < 0.5:
        return Fraction(0)
    Y = np.ldexp(X, (least - exponents)[:, None])
    gram = Y.T @ Y  # its spectral norm, ‖Y‖₂², is at most either of these two norms
    spectral = math.sqrt(min(float(norm(gram)), float(norm(gram, 1))))
    return Fraction(0.99 * (1 - defect) / spectral) * Fraction(2) ** least


def distance_in_balls(matrix: fmpq_mat) -> float:
    """A lower bound for a matrix of full rank that is too ill-conditioned or large for doubles.

    The inverse of the Gram matrix has the eigenvalues 1/σᵢ², so its trace is at least 1/σ².
    """
    tall = matrix if matrix.nrows() >= matrix.ncols() else matrix.transpose()
    size = tall.ncols()
    gram = tall.transpose() * tall
    precision = 192
    while precision <= min(MAX_PRECISION, MAX_WORK // size**3):
        with working_precision(precision):
            trace: arb = arb_mat(gram).inv(nonstop=True).trace()
            if trace.is_finite() and trace.rel_accuracy_bits() > 8:
                return max(0.0, float_bounds(trace.rsqrt())[0])
        precision *= 2
    return 0.0
