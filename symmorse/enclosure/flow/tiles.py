"""Tiles: polynomials that enclose a network's outputs, and their derivatives, on small boxes."""

from __future__ import annotations

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.cells import inverse
from symmorse.enclosure.flow.polynomials import Basis, up
from symmorse.enclosure.rounding import Ball, Indices, gamma, inflate
from symmorse.exact import Floats


class Tiles(NamedTuple):
    """|Φ(x) − Σ terms·ξᵅ| ≤ error at x = frame·(centre + radius·ξ), for complex ξ with |ξᵢ| ≤ 1.

    The first axis runs over tiles, and the second of `terms` and `error` over outputs. Where the
    flow was not enclosed, the error is infinite. Past a kink, the bound holds for real ξ only.
    """

    frame: Floats
    centre: Floats
    radius: Floats
    terms: Floats
    error: Floats

    def in_frames(self, boxes: Ball) -> Ball:
        """A box in u for each box in x. An upright frame adds no rounding."""
        turned = np.flatnonzero((self.frame != np.eye(self.frame.shape[1])).any((1, 2)))
        image = (inverse(self.frame[turned]) @ boxes[turned, :, None])[..., 0]
        result = boxes.map(np.copy)
        result.mid[turned], result.rad[turned] = image.mid, image.rad
        return result


def partials(basis: Basis, tiles: Tiles, boxes: Ball, order: int) -> Ball:
    """The derivatives of this order over each box, from its tile: (box, output, input, …).

    Only order 0 holds past a kink.
    """
    u, n = tiles.in_frames(boxes), basis.variables
    result = polynomial_partials(basis, tiles, u, order).widened(
        error_partials(basis, tiles, u, order)
    )
    for _ in range(order if (tiles.frame != np.eye(n)).any() else 0):
        # Change the last axis, and move it to the front.
        changed = result @ inverse(tiles.frame)[:, *[None] * (order - 1)]
        result = changed.map(lambda entries: np.moveaxis(entries, -1, 2))
    return result


def polynomial_partials(basis: Basis, tiles: Tiles, u: Ball, order: int) -> Ball:
    """The polynomials' share of the derivatives by u."""
    sources, factors, counts = _derivative_table(basis, order)
    (count, outputs), scale = tiles.error.shape, Ball.exact(tiles.radius).reciprocal()
    terms = (tiles.terms[:, :, sources] * factors).reshape(
        count, outputs * len(counts), sources.shape[1]
    )
    result = _polynomial_range(basis, terms, (u - tiles.centre) * scale)
    result = result.map(lambda a: a.reshape(count, outputs, *[basis.variables] * order))
    for axis in range(order):
        result = result * scale[:, *[None] * (axis + 1), :, *[None] * (order - axis - 1)]
    return result


def error_partials(basis: Basis, tiles: Tiles, u: Ball, order: int) -> Floats:
    """Bounds of the errors' share. The error is holomorphic, and its modulus is bounded.

    In one variable, |e′| ≤ error/(1 − |ξ|²) by the Schwarz–Pick lemma, and
    |e⁽ᵏ⁾| ≤ k!·error/(1 − |ξ|)ᵏ by Cauchy's estimate. The variables are taken in turn.
    """
    counts, reach = _derivative_table(basis, order)[2], (u - tiles.centre).magnitude / tiles.radius
    reach = inflate(reach, 1)
    gap = np.where((reach < 1).all(1, keepdims=True), 1 - reach, np.nan) * tiles.radius
    by_count = [1 + 0 * gap, 1 / (gap * (1 + reach))]
    by_count += [math.factorial(k) / np.prod([gap] * k, 0) for k in range(2, order + 1)]
    factors = up(np.array(by_count)[counts, :, np.arange(basis.variables)].prod(1).T)
    bounds = up(tiles.error[:, :, None] * factors[:, None])
    return bounds.reshape(*tiles.error.shape, *[basis.variables] * order)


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
