"""Carry errors through many layers, with the cancellation in the weights kept.

A box round the errors grows by |W| in every layer: the wrapping effect. A zonotope or an ellipsoid
is mapped to another one instead. The zonotope is exact, but gains generators in every layer; the
ellipsoid keeps its size, and loses a little where a new error joins it.

Both hold a vector δ per box, which is zero at first. `push(W, slope, error)` replaces it by
W(slope·δ + e) for all |e| ≤ error, and bounds its entries. Arrays have a column per box.
"""

from collections.abc import Sequence

import numpy as np

from symmorse.enclosure.rounding import FLOOR, LARGEST, Ball, gamma, generously
from symmorse.exact import Floats

_BALANCE = 2.0**20
"""The most by which the free weights below differ from 1."""


class Zonotope:
    """The generators are the columns of the Jacobians from all earlier layers."""

    def __init__(self, count: int) -> None:
        self._signed, self._errors = np.empty((count, 0, 0)), np.empty((count, 0))
        self._sizes: list[Floats] = []
        self._rounding = _Rounding()

    def push(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        count, earlier = self._errors.shape
        signed = np.empty((count, len(W), earlier + len(error)))
        signed[..., earlier:] = W
        if earlier:
            np.matmul(W * slope.T[:, None], self._signed, out=signed[..., :earlier])
        self._signed, self._errors = signed, np.concatenate([self._errors, error.T], 1)
        self._sizes.append(np.abs(signed))
        total = np.matvec(self._sizes[-1], self._errors).T
        return generously(total + self._rounding.push(W, slope, error))

    def transposed(self) -> TransposedZonotope:
        return TransposedZonotope(list(self._sizes))


class TransposedZonotope:
    """For the same layers and slopes from the last to the first, whose Jacobians are known."""

    def __init__(self, sizes: list[Floats]) -> None:
        self._sizes, self._rounding = sizes, _Rounding()
        self._pending: Floats | float = 0.0

    def push(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        total = np.vecmat(error.T, self._sizes.pop()).T + self._pending
        self._pending = total[: -len(W)]
        return generously(total[-len(W) :] + self._rounding.push(W, slope, error))


class _Rounding:
    """Of a product of Jacobians: a small share of the same sums taken through |W|."""

    def __init__(self) -> None:
        self._wrapped: Floats | float = 0.0
        self._roundings = 0

    def push(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        self._wrapped = generously(np.abs(W) @ (np.abs(slope) * self._wrapped + error))
        self._roundings += sum(W.shape) + 2
        return gamma(self._roundings) * self._wrapped


class Ellipsoid:
    """Per box, the vectors δ with (v·δ)² ≤ m · vᵀQv for every v.

    Q has the axes neuron, box and neuron. Rounding leaves it unsymmetric, but always with
    |vᵀQw|² ≤ 9 vᵀQv · wᵀQw. That survives congruences and sums. It also holds of E + κB² if
    |Eᵢⱼ| ≤ ε bᵢbⱼ, B = diag(b) and κ ≥ 2nε, as |vᵀEw| ≤ nε|Bv||Bw|; and that matrix is positive.
    """

    def __init__(self) -> None:
        self._Q: Floats | None = None
        self._m = np.zeros(1)

    def push(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        """For any positive c and nⱼ, the Cauchy–Schwarz inequality gives slope·δ + e the matrix
        c² SQS + diag(errorⱼ/nⱼ) with m/c² + Σ errorⱼnⱼ. The choice here makes the trace least.
        """
        (rows, columns), count = W.shape, slope.shape[1]
        magnitudes, squares = np.abs(W), W * W
        lengths = np.sqrt(squares.sum(0)).clip(1 / _BALANCE, _BALANCE)[:, None]
        new = diagonal = error / lengths
        old_m: Floats | float = 0.0
        if self._Q is None:
            half = (new.T * W[:, None]).reshape(-1, columns)
            Q = (half @ W.T).reshape(rows, count, rows)
        else:
            trace = (np.square(slope * lengths) * _diagonal(self._Q)).sum(0)
            c = np.sqrt(np.sqrt(self._m / (trace + FLOOR))).clip(1 / _BALANCE, _BALANCE)
            middle, scale, old_m = self._Q, slope * c, self._m / (c * c)
            middle *= scale[:, :, None]
            middle *= np.ascontiguousarray(scale.T)
            diagonal = _diagonal(middle)
            diagonal += new
            half = (middle.reshape(-1, columns) @ W.T).reshape(columns, -1)
            Q = (W @ half).reshape(rows, count, rows)
        # Each term has met at most 2·columns + 6 roundings, so ε is under 4 times their γ, and κ
        # leaves as much again for the subtraction below.
        b, sizes = magnitudes @ np.sqrt(diagonal), _diagonal(Q)
        sizes += 16 * rows * gamma(2 * columns + 8) * b * b + FLOOR
        # Larger factors could magnify an underflow beyond FLOOR.
        is_moderate = sizes.max(0) + (np.abs(slope) + error).max(0) + magnitudes.max() < LARGEST
        known = np.where(is_moderate, 1.0, np.nan)
        self._Q, self._m = Q, generously(old_m + (error * lengths).sum(0)) * known
        # The new error is still a box, which is tighter than the ellipsoid round it.
        old = np.sqrt(sizes - squares @ new) * np.sqrt(old_m + FLOOR)
        return generously(old + magnitudes @ error) * known

    def transposed(self) -> Ellipsoid:
        return Ellipsoid()


def signed_chain(matrices: Sequence[Ball], slopes: Sequence[Ball], start: Ball) -> list[Ball]:
    """v₀ = start and vₖ₊₁ = matrixₖ (slopeₖ · vₖ), with a column per box."""
    found, ellipsoid, rounding = [start], Ellipsoid(), start.rad
    for W, slope in zip(matrices, slopes, strict=True):
        # v is its midpoint, plus a vector of the ellipsoid, plus at most `rounding`.
        product = found[-1] * slope
        error = (Ball(found[-1].mid, rounding) * slope).rad
        error = generously(error + slope.rad * found[-1].rad)
        rounding = generously((W @ product.mid).rad + W.rad @ product.rad)
        image, tighter = W @ product, generously(ellipsoid.push(W.mid, slope.mid, error) + rounding)
        found.append(Ball(image.mid, np.fmin(image.rad, tighter)))
    return found


def _diagonal(Q: Floats) -> Floats:
    """A view, with a row per neuron."""
    view: Floats = np.einsum("ibi->ib", Q)
    return view
