"""Cells: the parallelepipeds into which a region of inputs is cut.

A cell has coordinates u with x = Su, where its frame S is the identity but for one row with a unit
diagonal. So S⁻¹ = 2I − S exactly. Its disc is the set of u = centre + radius·ξ with all |ξᵢ| ≤ 1,
which reaches an eighth beyond the cell, as Cauchy's estimates need that margin.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.exact import Floats

CELL_SHARE = Fraction(8, 9)
"""A cell's radius over its disc's."""


def rows_of[T: tuple[Any, ...]](table: T, index: Any) -> T:
    """Of a named tuple of arrays."""
    return type(table)(*(array[index] for array in table))


def stacked[T: tuple[Any, ...]](tables: Iterable[T]) -> T:
    first, *rest = tables
    return type(first)(*map(np.concatenate, zip(first, *rest, strict=True))) if rest else first


def inverse(frames: Floats) -> Floats:
    return 2 * np.eye(frames.shape[-1]) - frames


class Cells(NamedTuple):
    number: Indices
    frame: Floats
    centre: Floats
    radius: Floats
    depth: Indices
    share: Floats
    """Of the region's volume."""
    tolerance: Floats
    needed: Floats
    """The ends (cell, input, 2) of a box in x, outside which other cells serve."""

    @staticmethod
    def of(boxes: Ball, tolerance: float) -> Cells:
        count, n = boxes.shape
        return Cells(
            np.arange(count),
            np.tile(np.eye(n), (count, 1, 1)),
            boxes.mid.copy(),
            boxes.rad / float(CELL_SHARE),
            np.zeros(count, dtype=np.intp),
            np.full(count, 1 / count),
            np.full(count, tolerance),
            np.stack(boxes.ends, -1),
        )

    @property
    def middle(self) -> Floats:
        """In x."""
        return np.asarray(np.matvec(self.frame, self.centre))

    @property
    def extent(self) -> Floats:
        """The radius of the cell's bounding box in x."""
        return np.asarray(np.matvec(np.abs(self.frame), self.radius) * float(CELL_SHARE))

    @property
    def is_needed(self) -> Mask:
        (lower, upper), middle, extent = self.needed.transpose(2, 0, 1), self.middle, self.extent
        return np.asarray(((middle + extent >= lower) & (middle - extent <= upper)).all(1))

    def halves(self, axes: Indices) -> Cells:
        """The lower and the upper half of the first cell, then of the second, and so on."""
        twice = rows_of(self, np.arange(len(axes)).repeat(2))
        at, signs = (np.arange(2 * len(axes)), axes.repeat(2)), np.tile([-1.0, 1.0], len(axes))
        twice.centre[at] += signs * twice.radius[at] * float(CELL_SHARE / 2)
        twice.radius[at] /= 2
        return twice._replace(depth=twice.depth + 1, share=twice.share / 2)

    def covers(self, frames: Floats) -> Cells:
        """The least cells with these frames around the present ones."""
        change, middle, extent = inverse(frames) @ self.frame, self.middle, self.extent
        lower = np.maximum(self.needed[..., 0], middle - extent)
        upper = np.minimum(self.needed[..., 1], middle + extent)
        return self._replace(
            frame=frames,
            centre=np.matvec(change, self.centre),
            radius=np.matvec(np.abs(change), self.radius),
            depth=self.depth + 1,
            needed=np.stack([lower, upper], -1),
        )
