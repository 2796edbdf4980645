"""A user's activation over arrays of intervals: from a table of Taylor models, or else by Arb."""

import math
from functools import lru_cache

import numpy as np
from flint import arb

from symmorse.enclosure.flow.expansion import Expansion
from symmorse.enclosure.flow.fields import graph_system
from symmorse.enclosure.flow.polynomials import basis_of, up
from symmorse.enclosure.flow.program import Program
from symmorse.enclosure.rounding import Ball, Ends, Indices, gamma, quiet
from symmorse.exact import Floats, float_bounds
from symmorse.networks import Custom
from symmorse.runtime import working_precision

_WIDTH, _DISC = 1 / 16, 1 / 8
"""Of a cell, and the radius of the complex disc around its centre on which its model holds."""
_SIDE = 1024
"""The number of cells on each side of the one at 0."""
_DEGREE, _DERIVATIVES = 16, 6
_ACCURACY = 1e-12


def custom_ranges(sigma: Custom, lower: Floats, upper: Floats, order: int) -> list[Ends]:
    """σ, σ′, … up to order 4, unknown where the formula may be undefined."""
    ends = Ends(np.fmax(lower.ravel(), -np.inf), np.fmin(upper.ravel(), np.inf))
    bounds = np.array(_table(sigma).ranges(ends, order))
    with working_precision(80):
        for k in np.flatnonzero(~np.isfinite(bounds).all((0, 1))):
            jet = sigma.jet(arb(ends.lower[k]).union(arb(ends.upper[k])), order)
            # A formula such as log t has a finite derivative where it has no value.
            terms = jet if jet[0].is_finite() else [arb.nan()] * len(jet)
            bounds[:, :, k] = np.transpose([float_bounds(term) for term in terms])
    return [Ends(*bounds[:, k].reshape(2, *lower.shape)) for k in range(order + 1)]


class _Table:
    """Per cell and derivative, a polynomial in the offset from the centre, and its error.

    The integrator bounds |σ − polynomial| on the disc. Cauchy's estimate then bounds the error of
    derivative k in the cell by k!/gapᵏ times that. The first and last cell stand for the rest of
    the line. They are unknown, as is each cell whose model is not accurate.
    """

    @quiet
    def __init__(self, sigma: Custom) -> None:
        centres = np.arange(-_SIDE, _SIDE + 1) * _WIDTH
        with working_precision(128):
            program = Program(graph_system(sigma))
        model = Expansion(program, basis_of(1, _DEGREE), np.stack([centres, 0 * centres])[None])
        model.disc.set_step(np.full(len(centres), _DISC))
        error, size = model.defect()[1], model.rates.norm[1]
        usual = np.median(np.nan_to_num(size[np.abs(centres) <= 1], posinf=0))
        error[~(error < _ACCURACY * (size + usual))] = error[[0, -1]] = np.nan
        self._terms = np.zeros((_DEGREE + 1, _DERIVATIVES, len(centres)))
        for k, j in zip(*np.triu_indices(_DERIVATIVES, 0, _DEGREE + 1), strict=True):
            self._terms[j - k, k] = model.rates.terms[j, 1] * math.perm(j, k)
        # Each term meets one rounding above, and at most 2·_DEGREE in Horner's rule.
        sizes = np.abs(self._terms) * (_WIDTH / 2) ** np.arange(_DEGREE + 1.0)[:, None, None]
        cauchy = [math.factorial(k) / (_DISC - _WIDTH / 2) ** k for k in range(_DERIVATIVES)]
        self._errors = up(np.outer(cauchy, error) + gamma(2 * _DEGREE + 1) * sizes.sum(0))
        # Level j has the ends over 2ʲ cells, with the lower one negated so that both are maxima.
        over_cell = Ball(self._terms[0], up(sizes[1:].sum(0) + self._errors))
        levels = [np.stack([-over_cell.lower, over_cell.upper])]
        while (span := 2 ** (len(levels) - 1)) <= _SIDE:
            levels.append(np.maximum(levels[-1], np.roll(levels[-1], -span, -1)))
        self._levels = np.concatenate(levels, -1)

    def ranges(self, x: Ends, order: int) -> Ends:
        """The mean value form, cut down to the range over the cells met; a row per derivative."""
        first, last, ball = _cell(x.lower), _cell(x.upper), x.ball
        level = np.frexp(last - first + 1)[1] - 1
        levels, start = self._levels[:, : order + 2], level * (2 * _SIDE + 1)
        hull = np.maximum(
            levels.take(start + first, 2), levels.take(start + last + 1 - 2**level, 2)
        )
        cell = _cell(ball.mid)
        offset = ball.mid - (cell - _SIDE) * _WIDTH  # exact, by Sterbenz's lemma
        value = np.zeros((order + 1, len(cell)))
        for terms in self._terms[::-1, : order + 1]:
            value = value * offset + terms.take(cell, 1)
        spread = up(self._errors[: order + 1].take(cell, 1) + hull[:, 1:].max(0) * ball.rad)
        lower, upper = Ball(value, spread).ends
        return Ends(np.maximum(lower, -hull[0, :-1]), np.minimum(upper, hull[1, :-1]))


_table = lru_cache(maxsize=16)(_Table)


def _cell(x: Floats) -> Indices:
    cell: Indices = np.fmin(np.fmax(np.rint(x / _WIDTH), -_SIDE), _SIDE).astype(np.intp) + _SIDE
    return cell
