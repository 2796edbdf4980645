"""Carry errors through many layers, with the cancellation in the weights kept.

A box round the errors grows by |W| in every layer: the wrapping effect. An ellipsoid is mapped to
an ellipsoid, so it loses something only where a new error joins it.
"""

from collections.abc import Sequence

import numpy as np

from symmorse.enclosure.rounding import FLOOR, LARGEST, Ball, gamma, generously
from symmorse.exact import Floats

_BALANCE = 2.0**20
"""The most by which the free weights below differ from 1."""


class Ellipsoid:
    """Per box, the vectors δ with (v·δ)² ≤ m · vᵀQv for every v. At first δ is zero.

    Q has the axes neuron, box and neuron. Rounding leaves it unsymmetric, but always with
    |vᵀQw|² ≤ 9 vᵀQv · wᵀQw. That survives congruences and sums. It also holds of E + κB² if
    |Eᵢⱼ| ≤ ε bᵢbⱼ, B = diag(b) and κ ≥ 2nε, as |vᵀEw| ≤ nε|Bv||Bw|; and that matrix is positive.
    """

    def __init__(self) -> None:
        self._Q: Floats | None = None
        self._m = np.zeros(1)

    def push(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        """Replace δ by W(slope·δ + e) for all |e| ≤ error, and bound its entries.

        For any positive c and nⱼ, the Cauchy–Schwarz inequality gives the middle term the matrix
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
