"""What a `GradientModel` proves: no zero, where the zeros are, and that one exists.

Guesses (an inverse, a direction, eigenvectors) come from plain floating point. Any guess is sound,
because the test that uses it is bounded.
"""

from __future__ import annotations

import numpy as np

from symmorse.enclosure.rounding import Ball, Indices, Mask, gamma, inflate
from symmorse.exact import Floats

_FEW_ROWS = 4
"""With so few, the first direction is nearly the best."""


def _finite(matrices: Floats) -> Floats:
    return np.where(np.isfinite(matrices), matrices, 0.0)


def approximate_inverse(matrices: Floats) -> Floats:
    """Also of singular and unknown matrices, for which it is merely some matrix."""
    scale = 1 / (np.abs(matrices).max(2, keepdims=True) + 1e-300)
    balanced = _finite(matrices * scale) + 2.0**-50 * np.eye(matrices.shape[1])
    try:
        inverse = np.linalg.inv(balanced)
    except np.linalg.LinAlgError:
        inverse = np.linalg.pinv(balanced)
    rescaled: Floats = inverse * scale.mT
    return rescaled


def _combine(rows: Floats, terms: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """rows @ terms, and per row the sum of its rounding errors. `totals` is Σ|terms| by row."""
    _, inputs, count = terms.shape
    spread = inflate((np.abs(rows) @ totals[:, :, None])[:, :, 0], count + inputs)
    return rows @ terms, gamma(inputs + 1) * spread


def _excludes_zero(sizes: Floats, rounding: Floats | float = 0.0) -> Mask:
    """Whether in some row the constant outweighs all other terms."""
    others = inflate(sizes[:, :, 1:].sum(2) + rounding, sizes.shape[2])
    return np.asarray(((sizes[:, :, 0] > others) & np.isfinite(sizes[:, :, 0])).any(1))


def has_constant_sign(terms: Floats) -> Mask:
    """Whether some entry of terms @ (1, ε) keeps its sign for all ε in [−1, 1]ᵐ."""
    return _excludes_zero(np.abs(terms))


def has_no_zero(terms: Floats) -> Mask:
    """Look for a direction in which terms @ (1, ε) keeps its sign for all ε in [−1, 1]ᵐ.

    After the axes, try v with v·g = 1 and Σ|v·column| least, by reweighted least squares.
    """
    sizes = np.abs(terms)
    excluded = _excludes_zero(sizes)
    if terms.shape[1] == 1 or excluded.all():
        return excluded
    totals = sizes.sum(2)
    scale = 1 / totals[:, :, None]
    balanced, lengths = terms * scale, scale.mT @ sizes
    constant, columns = balanced[:, :, :1], balanced[:, :, 1:]
    for _ in range(1 if terms.shape[1] <= _FEW_ROWS else 2):
        weights = 1 / (lengths[:, :, 1:] + 1e-6 * lengths.mean(2, keepdims=True))
        direction = approximate_inverse((columns * weights) @ columns.mT) @ constant * scale
        projected, rounding = _combine(direction.mT, terms, totals)
        lengths = np.abs(projected)
        excluded |= _excludes_zero(lengths, rounding)
    return excluded


def newton_image(terms: Floats) -> Ball:
    """Encloses t − Y·F(t) on [−1, 1]ⁿ, where F is the model and Y inverts its linear part.

    Every zero of F is in the image. If the image is strictly inside the cube, then Y is regular,
    and F has a zero if it is continuous on the image, by Brouwer's theorem.
    """
    _, inputs, count = terms.shape
    inverse = approximate_inverse(terms[:, :, 1 : inputs + 1])
    solved, rounding = _combine(inverse, terms, np.abs(terms).sum(2))
    solved[:, :, 1 : inputs + 1] -= np.eye(inputs)
    radius = inflate(np.abs(solved[:, :, 1:]).sum(2) + rounding, count + 1)
    return Ball(-solved[:, :, 0], radius)


def morse_indices(hessians: Ball) -> Indices:
    """The number of negative eigenvalues of all symmetric matrices in each ball, else −1.

    If VᵀHV, with its columns scaled, is strictly diagonally dominant, then it is regular all the
    way to its diagonal, whose signs are therefore those of H by Sylvester's law of inertia.
    """
    largest = np.abs(hessians.mid).max((1, 2), keepdims=True)
    _, vectors = np.linalg.eigh(_finite(hessians.mid / largest))
    congruent = vectors.mT @ hessians @ vectors
    diagonal = congruent.map(lambda matrices: np.diagonal(matrices, 0, 1, 2))
    scale = np.abs(diagonal.mid) ** -0.5
    off_diagonal = congruent.magnitude * (1 - np.eye(hessians.shape[1]))
    others = inflate((off_diagonal * scale[:, None, :]).sum(2), hessians.shape[1] + 1)
    lower, upper = (diagonal * scale).ends
    regular = ((lower > others) | (upper < -others)).all(1)
    return np.where(regular, (upper < 0).sum(1), -1)
