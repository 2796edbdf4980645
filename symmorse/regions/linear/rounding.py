"""Pre-activations at vertices in floats, with proved error bounds.

A table holds a value and a radius for each vertex and neuron. Either both are zero and so is the
true value, or the radius is at least TINY and exceeds the error. So the sign of a value is right
whenever |value| ≥ radius. Stages are scaled so that true values lie in [−1, 1]: values cannot
overflow, and a radius that does only makes a sign doubtful. The unit roundoff is written u.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.rounding import UNIT, Ball, Mask
from symmorse.exact import Floats
from symmorse.regions.linear.stages import IntegerStage

TINY = 2.0**-300
"""A product of three such numbers does not underflow, and TINY dwarfs every underflow error."""

BLOCK_ENTRIES = 2**14
"""Tables are handled in blocks that fit the processor's cache."""


class Preactivations(NamedTuple):
    values: Floats
    radii: Floats

    def rows(self, block: slice) -> Preactivations:
        return Preactivations(self.values[block], self.radii[block])


def blocks(start: int, stop: int, width: int) -> Iterator[slice]:
    size = max(64, BLOCK_ENTRIES // width)
    return (slice(low, min(low + size, stop)) for low in range(start, stop, size))


def quotients(numerators: Sequence[int] | Sequence[Sequence[int]], denominator: int) -> Floats:
    """The nearest floats, except that a non-zero quotient is kept at least TINY in size."""
    integers = np.array(numerators, dtype=object)
    nearest: Floats = (integers / denominator).astype(float)
    small = np.abs(nearest) < TINY
    nearest[small] = np.sign(integers[small]) * TINY
    return nearest


def rounded_radii(values: Floats) -> Floats:
    """Radii for `quotients`. None exceeds its value, so every sign is certain."""
    sizes = np.abs(values)
    return np.minimum(sizes, np.maximum(sizes * (2 * UNIT), TINY))


class RoundedStage:
    """One move of a table: the activations of `before`, then the matrix of `stage`."""

    def __init__(self, before: IntegerStage | None, stage: IntegerStage) -> None:
        self.divisor = max(sum(map(abs, row)) for row in stage.rows) or 1
        """The float move is the integer one divided by this."""
        self._weights = quotients(stage.rows, self.divisor).T.copy()
        # A sum of n products errs by at most about nu times the sum of their sizes, in any order.
        # The slope, the weight and the product by the slope add 3u.
        self._roundoff = 2 * (len(self._weights) + 8) * UNIT
        self._sizes = np.abs(self._weights) * (1 + self._roundoff)
        self._falls: Floats | None = None
        if before and before.kinked:
            steepest = max(map(abs, before.falls))
            self._falls = quotients(before.falls, steepest)
            self.divisor *= steepest

    def apply(self, source: Preactivations, target: Preactivations) -> None:
        """Write the next table."""
        values, errors = source.values, np.abs(source.values)
        errors *= self._roundoff
        errors += source.radii
        if self._falls is not None:
            errors *= _lipschitz(source, self._falls)
            values = _activated(values, self._falls)
        np.matmul(values, self._weights, out=target.values)
        radii = np.matmul(errors, self._sizes, out=target.radii)
        # A weight or slope raised to TINY errs by less than TINY, and multiplies at most 1.
        radii += (radii > 0) * (2 * len(self._weights) * TINY)

    def carry(self, forms: Ball, active: Mask | None) -> Ball:
        """The same move for linear forms, a row per coordinate, given which neurons are active."""
        values, errors = forms.mid, np.abs(forms.mid) * self._roundoff + forms.rad
        if self._falls is not None and active is not None:
            slopes = np.where(active, self._falls[-1], self._falls)
            values, errors = values * slopes, errors * np.abs(slopes)
        # A weight or slope raised to TINY errs by less than TINY, and multiplies at most 1.
        return Ball(values @ self._weights, errors @ self._sizes + 2 * len(self._weights) * TINY)


def _activated(values: Floats, falls: Floats) -> Floats:
    """The last fall, that of w, is the rise. Branching with np.where is several times slower."""
    above = np.maximum(values, np.zeros(values.shape))
    activated: Floats = values - above
    activated *= falls
    above *= falls[-1]
    activated += above
    return activated


def _lipschitz(table: Preactivations, falls: Floats) -> Floats:
    """The steepest slope within each radius: zero for a ReLU that is certainly off."""
    rises = (~(table.values <= -table.radii)).astype(float)
    rises *= falls[-1]
    np.maximum(rises, np.abs(falls), out=rises)
    return rises


def crossing_weights(p: Floats, p_radii: Floats, q: Floats, q_radii: Floats) -> tuple[Floats, ...]:
    """Where a value that falls from p > 0 to −q ≤ 0 is zero: t = p/(p + q), and a radius for t.

    The signs must be certain. With errors δp and δq, the true t differs by exactly
    (δp·(1 − t) − δq·t)/(p + δp + q + δq). The radius bounds this, with 8u to spare.
    """
    total = p + q
    t = p / total
    t_radius = (q / total * p_radii + t * q_radii) / ((p - p_radii) + (q - q_radii))
    return t, np.fmin(t_radius, 1) * (1 + 16 * UNIT) + 12 * UNIT


def interpolate(
    a: Preactivations, b: Preactivations, t: Floats, t_radius: Floats, target: Preactivations
) -> None:
    """Write a + t(b − a), using `a` and `b` as scratch space.

    The true weights exceed 1 − t and t by at most `t_radius`. The error in t multiplies |b − a|,
    which keeps the bound small on short edges. The spare 8u in `t_radius` covers rounding the
    difference and the product, u·|value| the sum, and the last factor the bound itself.
    """
    step, a_radii, b_radii = b.values, a.radii, b.radii
    values, radii = target
    step -= a.values
    np.multiply(step, t, out=values)
    values += a.values
    np.abs(step, out=radii)
    radii *= t_radius
    a_radii *= 1 - t + t_radius
    b_radii *= t + t_radius
    radii += a_radii
    radii += b_radii
    np.abs(values, out=step)
    step *= UNIT
    radii += step
    radii *= 1 + 16 * UNIT
    radii += (radii > 0).astype(float) * TINY
