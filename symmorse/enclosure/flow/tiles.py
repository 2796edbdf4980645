"""Tiles: polynomials that enclose a network's outputs, and their derivatives, on small boxes."""

from __future__ import annotations

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.polynomials import Basis, up
from symmorse.enclosure.rounding import Ball, Indices, gamma, inflate
from symmorse.exact import Floats


class Tiles(NamedTuple):
    """|Φ(centre + radius·ξ) − Σ terms·ξᵅ| ≤ error for all complex ξ with every |ξᵢ| ≤ 1.

    The first axis runs over tiles, and the second of `terms` and `error` over outputs. Where the
    flow was not enclosed, the error is infinite. Past a kink, the bound holds for real ξ only.
    """

    centre: Floats
    radius: Floats
    terms: Floats
    error: Floats


def partials(basis: Basis, tiles: Tiles, boxes: Ball, order: int) -> Ball:
    """The derivatives of this order over each box, from its tile: (box, output, input, …).

    Only order 0 holds past a kink.
    """
    n, scale = basis.variables, Ball.exact(tiles.radius).reciprocal()
    xi = (boxes - tiles.centre) * scale
    sources, factors, counts = _derivative_table(basis, order)
    count, outputs = tiles.error.shape
    terms = (tiles.terms[:, :, sources] * factors).reshape(count, outputs * len(counts), -1)
    cauchy = up(tiles.error[:, :, None] * _cauchy_factors(xi.magnitude, counts)[:, None])
    result = _polynomial_range(basis, terms, xi).map(lambda a: a.reshape(cauchy.shape))
    result = result.widened(cauchy).map(lambda a: a.reshape(count, outputs, *[n] * order))
    for axis in range(order):
        result = result * scale[(slice(None), *[None] * (axis + 1), ..., *[None] * (order - axis - 1))]
    return result


@cache
def _derivative_table(basis: Basis, order: int) -> tuple[Indices, Floats, Indices]:
    """Per partial derivative and monomial, the term that gives its coefficient, and the factor.

    Also how often each partial derivative takes each variable.
    """
    sources, factors, counts = [], [], []
    monomials = basis.exponents[: basis.degrees[max(basis.order - order, 0)].stop]
    for variables in product(range(basis.variables), repeat=order):
        exponents, factor = monomials.copy(), np.ones(len(monomials))
        for variable in variables:
            exponents[:, variable] += 1
            factor *= exponents[:, variable]
        is_present = order <= basis.order
        sources.append(basis.positions(exponents * is_present))
        factors.append(factor * is_present)
        counts.append(exponents[0])
    return np.array(sources), np.array(factors), np.array(counts)


def _polynomial_range(basis: Basis, terms: Floats, xi: Ball) -> Ball:
    """Polynomials (box, polynomial, monomial) over boxes.

    With M the polynomial of absolute coefficients, |p(u + d) − p(u)| ≤ M(|u| + |d|) − M(|u|) term
    by term. Each of the three values is off by at most γM(|u| + |d|), plus underflow, which the
    coefficients may magnify.
    """
    centre, outer = _monomials(basis.exponents[: terms.shape[2]], np.stack([xi.mid, xi.magnitude]))
    sizes = np.abs(terms)
    value = np.einsum("bpk,bk->bp", terms, centre)
    near, far = (np.einsum("bpk,bk->bp", sizes, at) for at in (np.abs(centre), inflate(outer)))
    rounding = 4 * gamma(basis.size + basis.order + basis.variables + 2)
    return Ball(value, inflate(np.abs(far - near) + rounding * far))


def _monomials(exponents: Indices, x: Floats) -> Floats:
    """From (…, variable) to (…, monomial)."""
    columns = np.moveaxis(x, -1, 0)
    powers = np.ones((exponents.max() + 1, *columns.shape))
    for k in range(1, len(powers)):
        np.multiply(powers[k - 1], columns, out=powers[k])
    monomials = powers[exponents[:, 0], 0]
    for variable in range(1, len(columns)):
        monomials *= powers[exponents[:, variable], variable]
    return np.ascontiguousarray(np.moveaxis(monomials, 0, -1))


def _cauchy_factors(reach: Floats, counts: Indices) -> Floats:
    """Bounds (box, derivative) for a function that is holomorphic and at most 1 in modulus.

    In one variable, |e′| ≤ 1/(1 − |ξ|²) by the Schwarz–Pick lemma, and |e⁽ᵏ⁾| ≤ k!/(1 − |ξ|)ᵏ by
    Cauchy's estimate. The variables are taken in turn.
    """
    gap = np.where((reach < 1).all(1, keepdims=True), 1 - reach, np.nan)
    by_count = [1 + 0 * gap, 1 / (gap * (1 + reach))]
    by_count += [math.factorial(k) / math.prod([gap] * k) for k in range(2, counts.max() + 1)]
    return np.asarray(np.array(by_count)[counts, :, np.arange(gap.shape[1])].prod(1).T)
