"""The remainders of `Quadratics` in their integral form, which is tighter than Lagrange's."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from symmorse.enclosure.rounding import Ends, Indices, inflate
from symmorse.exact import Floats

_RADII_PER_OCTAVE = 4


def nearest_cell(x: Floats, width: float, side: int) -> Indices:
    """Among 2·side + 1 cells whose centres are multiples of `width`, a power of two."""
    cell: Indices = np.fmin(np.fmax(np.rint(x / width), -side), side).astype(np.intp) + side
    return cell


def cell_ends(width: float, side: int) -> Ends:
    """Of those cells. The first and the last stand for the rest of the line."""
    edges = (np.arange(-side, side) + 0.5) * width
    return Ends(np.append(-np.inf, edges), np.append(edges, np.inf))


class Remainders:
    """Built from the ranges of σ‴ and σ⁗ on the cells of `cell_ends`.

    The remainder of order p of f is hᵖ/p! times the mean of f⁽ᵖ⁾(z + th) with the density
    p(1 − t)ᵖ⁻¹ on [0, 1]. If |h| is at most m cells and t ≤ k/m, then z + th is within k cells of
    the cell of z. The tables have a row for each m among some radii, and a column for each cell.
    """

    def __init__(self, third: Ends, fourth: Ends, width: float) -> None:
        self._width, self._cells = width, len(third.lower)
        radii = [0]
        while radii[-1] < self._cells:
            radii.append(radii[-1] + max(1, radii[-1] // _RADII_PER_OCTAVE))
        self._row = np.searchsorted(radii[1:], np.arange(radii[-1] + 1), "right") * self._cells
        thirds, fourths = (_running_maxima(f.greatest_size, radii) for f in (third, fourth))
        orders = (thirds, 3), (fourths, 3), (thirds, 2)
        self._tables = [_means(largest, radii, p).ravel() for largest, p in orders]

    def factors(self, z: Floats, radius: Floats) -> list[Floats]:
        """Bounds of the three remainders divided by |h|³, |h|³ and h²."""
        whole_cells = np.fmin(radius / self._width, len(self._row) - 1).astype(np.intp)
        entry = self._row.take(whole_cells) + nearest_cell(z, self._width, self._cells // 2)
        return [table.take(entry) for table in self._tables]


def _running_maxima(sizes: Floats, radii: list[int]) -> Floats:
    """Per positive radius and cell, the largest size within that many cells."""
    rows, cells = [sizes], np.arange(len(sizes))
    for before, radius in pairwise(radii):
        left, right = (rows[-1].take(cells + s * (radius - before), mode="clip") for s in (-1, 1))
        rows.append(np.maximum(rows[-1], np.maximum(left, right)))
    return np.array(rows[1:])


def _means(largest: Floats, radii: list[int], p: int) -> Floats:
    """With a last row that holds for any radius."""
    m, known = np.array(radii[1:])[:, None], np.isfinite(largest)
    beyond = np.maximum(m - radii, 0) ** p
    weights = -np.diff(beyond) / m**p
    means = np.where(known, weights @ np.where(known, largest, 0), np.nan)
    return inflate(np.vstack([means, largest[-1]]) / math.factorial(p), len(radii) + 2)
