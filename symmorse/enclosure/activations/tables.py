"""Any activation, from proved tables of its Taylor polynomials, made on first use."""

from __future__ import annotations

import math

import numpy as np
from flint import arb

from symmorse.enclosure.activations.kernel import Kernel, Quadratics
from symmorse.enclosure.activations.remainders import Remainders, cell_ends, nearest_cell
from symmorse.enclosure.activations.series import taylor_series
from symmorse.enclosure.rounding import Ball, Ends, Indices, Mask, gamma, inflate
from symmorse.exact import Floats
from symmorse.networks import Activation, Custom
from symmorse.runtime import working_precision

_WIDTH = 1 / 16
"""Of a cell."""
_EXTENTS = (12, 24, 64, 256)
"""The cells cover the arguments up to the first of these that suffices."""
_FAR_CELLS = 64
"""On each side, ever wider cells that give ranges only."""
_DEGREE, _DERIVATIVES = 10, 6
_ACCURACY = 1e-13
"""A polynomial is not used if its error is a larger share of the usual size of σ."""
_FACTORIALS = np.array([math.factorial(k) for k in range(_DEGREE + 2)], dtype=float)[:, None]


class Tabulated(Kernel):
    """Where the table is not accurate, as near a pole, σ is differentiated afresh."""

    def __init__(self, sigma: Activation) -> None:
        self._sigma = sigma
        self._tables: dict[int, _Table] = {}

    def _table(self, arguments: Floats) -> _Table:
        sizes = np.abs(arguments)
        largest = sizes.max(initial=0, where=sizes < _EXTENTS[-1])
        extent = next((extent for extent in _EXTENTS if largest < extent - 1), _EXTENTS[-1])
        if extent not in self._tables:
            self._tables[extent] = _Table(self._sigma, extent)
        return self._tables[extent]

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        found = self._table(z).quadratics(z, radius)
        missing = np.isfinite(z + radius) & ~np.isfinite(found.value_error + found.slope_error)
        if missing.any():
            others = super().quadratics(z[missing], radius[missing])
            for part, other in zip(found, others, strict=True):
                part[missing] = other
        return found

    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        shape, x = x.lower.shape, Ends(x.lower.ravel(), x.upper.ravel())
        ball = x.ball
        is_narrow = ball.rad < 1
        (lower, upper), is_accurate = self._table(ball.mid[is_narrow]).ranges(x, ball, order)
        is_bounded = np.isfinite(upper - lower).all(0)
        if (again := ball.is_finite & (~is_bounded | (is_narrow & ~is_accurate))).any():
            afresh = (_series(self._sigma, ball[again], order + 1) * _FACTORIALS[: order + 1]).ends
            lower[:, again] = np.fmax(lower[:, again], afresh.lower)
            upper[:, again] = np.fmin(upper[:, again], afresh.upper)
            # Doubles may have overflowed, and Arb does not.
            for k in np.flatnonzero(is_narrow & ~np.isfinite(upper - lower).all(0)):
                lower[:, k], upper[:, k] = _jet_in_arb(self._sigma, ball[k], order).ends
        return [Ends(lower[k].reshape(shape), upper[k].reshape(shape)) for k in range(order + 1)]


def _series(sigma: Activation, x: Ball, length: int) -> Ball:
    if isinstance(sigma, Custom):
        return taylor_series(sigma.expression, x, length)
    jets = Ball.concatenate([_jet_in_arb(sigma, x[k], length - 1)[None] for k in range(*x.shape)])
    return jets.map(np.transpose) * Ball.exact(_FACTORIALS[:length]).reciprocal()


def _jet_in_arb(sigma: Activation, x: Ball, order: int) -> Ball:
    with working_precision(80):
        t = arb(float(x.mid), float(x.rad))
        # A formula such as log t has a finite derivative where it has no value.
        is_defined = sigma.jet(t, 0)[0].is_finite()
        return Ball.of_arbs(sigma.jet(t, order) if is_defined else [arb.nan()] * (order + 1))


class _Table:
    """Per cell, the Taylor polynomial about its centre, and the ranges of the derivatives.

    The first and the last cell stand for the rest of the line, and have no polynomial.
    """

    def __init__(self, sigma: Activation, extent: int) -> None:
        self._side = round(extent / _WIDTH)
        inner = cell_ends(_WIDTH, self._side).upper[:-1]
        far = inner[-1] * 2 ** (np.arange(1, _FAR_CELLS + 1) / 2)
        self._edges = np.concatenate([-far[::-1], inner, far])
        centres = np.arange(-self._side, self._side + 1) * _WIDTH
        cells = Ball.between(np.append(np.nan, self._edges), np.append(self._edges, np.nan))
        series = _series(sigma, Ball.concatenate([Ball.exact(centres), cells]), _DEGREE + 2)
        at_centres, over_cells = series[:-1, : len(centres)], series[:, len(centres) :]
        near = slice(_FAR_CELLS, -_FAR_CELLS)
        last = over_cells[-1:, near].magnitude
        last[:, [0, -1]] = np.nan

        # Derivative k is Σ perm(j, k) cⱼ hʲ⁻ᵏ, where Lagrange's form takes the last cⱼ on the cell.
        j, k = np.arange(_DEGREE + 2), np.arange(_DERIVATIVES)[:, None]
        weights = np.vectorize(math.perm)(j, k) * (_WIDTH / 2) ** (j - k)
        sizes = np.abs(at_centres.mid)
        slack = at_centres.rad + gamma(2 * _DEGREE + _DERIVATIVES) * sizes  # see `_derivatives`
        self._coefficients = at_centres.mid
        errors = inflate(weights @ np.vstack([slack, last]), _DEGREE + 6)
        moves = inflate(np.triu(weights, 1)[:, :-1] @ sizes + errors, _DEGREE + 3)
        size = sizes[:2].sum(0)
        usual = np.nan_to_num(size[np.abs(centres) <= 1], posinf=0)
        is_accurate = errors[0] < _ACCURACY * (size + np.sort(usual)[len(usual) // 2])
        self._errors = np.where(is_accurate, errors, np.nan)

        factorials = _FACTORIALS[:_DERIVATIVES]
        lower, upper = (over_cells[:_DERIVATIVES] * factorials).ends
        tight = (Ball.exact(at_centres.mid[:_DERIVATIVES]) * factorials).widened(moves).ends
        lower[:, near] = np.fmax(lower[:, near], tight.lower)
        upper[:, near] = np.fmin(upper[:, near], tight.upper)
        self._maxima = _RangeMaxima(np.stack([-lower, upper]))
        low, high = self._hull(cell_ends(_WIDTH, self._side))
        self._remainders = Remainders(Ends(low[3], high[3]), Ends(low[4], high[4]), _WIDTH)

    def _hull(self, x: Ends, order: int = _DERIVATIVES - 1) -> Ends:
        """The ranges over the cells that x meets; a row per derivative."""
        first, last = self._cell(np.fmax(x.lower, -np.inf)), self._cell(np.fmin(x.upper, np.inf))
        negated, upper = self._maxima.between(first, last, order + 1)
        return Ends(-negated, upper)

    def _cell(self, x: Floats) -> Indices:
        cell = nearest_cell(x, _WIDTH, self._side) + _FAR_CELLS
        if (is_far := np.abs(x) >= self._edges[-1 - _FAR_CELLS]).any():
            cell[is_far] = np.searchsorted(self._edges, x[is_far])
        return cell

    def _derivatives(self, z: Floats, order: int) -> tuple[Floats, Floats]:
        """σ, σ′, … at z and their errors, by the complete Horner scheme.

        A term meets two roundings for each power that it loses, and one for each further pass.
        """
        cell = nearest_cell(z, _WIDTH, self._side)
        offset = z - (cell - self._side) * _WIDTH  # exact, by Sterbenz's lemma
        terms = self._coefficients.take(cell, 1)
        for k in range(order + 1):
            for j in reversed(range(k, _DEGREE)):
                terms[j] += offset * terms[j + 1]
            terms[k] *= math.factorial(k)
        return terms[: order + 1].copy(), self._errors[: order + 1].take(cell, 1)

    def quadratics(self, z: Floats, radius: Floats) -> Quadratics:
        (s0, s1, s2, s3), (e0, e1, e2, e3) = self._derivatives(z, 3)
        value, slope, tangent = self._remainders.factors(z, radius)
        square, start = radius * radius, e1 + e2 * radius
        value_error = e0 + radius * (start + value * square)
        slope_error = start + square * (e3 + slope * radius)
        return Quadratics(s0, s1, s2, s3, value_error, slope_error, start + square * tangent)

    def ranges(self, x: Ends, ball: Ball, order: int) -> tuple[Ends, Mask]:
        """The mean value form cut down to the hull, and where the former is accurate."""
        hull = self._hull(x, order + 1)
        values, errors = self._derivatives(ball.mid, order)
        spread = inflate(errors + hull.greatest_size[1:] * ball.rad, 2)
        lower, upper = Ball(values, spread).ends
        narrowed = Ends(np.fmax(lower, hull.lower[:-1]), np.fmin(upper, hull.upper[:-1]))
        return narrowed, np.isfinite(errors[0])


class _RangeMaxima:
    """A sparse table: level j has the maxima over 2ʲ neighbours along the last of three axes."""

    def __init__(self, values: Floats) -> None:
        self._count, levels = values.shape[-1], [values]
        while 2 * (span := 2 ** (len(levels) - 1)) <= self._count:
            levels.append(np.maximum(levels[-1], np.roll(levels[-1], -span, -1)))
        self._levels = np.concatenate(levels, -1)

    def between(self, first: Indices, last: Indices, rows: int) -> Floats:
        last = np.maximum(first, last)  # a point on an edge is in either cell
        level = np.frexp(last - first + 1)[1] - 1
        starts = level * self._count + [first, last + 1 - (1 << level)]
        return np.array([side[:rows].take(starts, 1).max(1) for side in self._levels])
