"""Networks whose activations are all polynomials, which algebra solves on any region."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import compress

from flint import fmpq_poly

from symmorse.budget import Budget, bounded
from symmorse.exact import ball, to_fmpq
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.morse.structure.bounds import Region
from symmorse.morse.structure.findings import PRECISION, Findings, Point
from symmorse.morse.structure.groebner import of_polynomial
from symmorse.morse.structure.real_roots import real_roots
from symmorse.networks import MLP, Activation, Layer
from symmorse.networks.walk import Arithmetic

MAX_DEGREE, MAX_BITS = 200, 10**7
"""Limits in one variable, on the degree and on all the coefficients together."""
MAX_ROOTS, MAX_INPUTS = 30, 12
"""Limits in several variables, where Bézout's theorem bounds the complex roots."""


class _TooLarge(Exception):
    """An activation is no polynomial, or the result would be too large to work with."""


class _Polynomials(Arithmetic[fmpq_poly]):
    def number(self, value: Fraction) -> fmpq_poly:
        return fmpq_poly([to_fmpq(value)])

    def apply(self, sigma: Activation, a: fmpq_poly) -> fmpq_poly:
        if (p := sigma.polynomial) is None or (degree := p.degree() * a.degree()) > MAX_DEGREE:
            raise _TooLarge
        bits = a.numer().height_bits() + a.denom().bit_length()
        if bits * p.degree() * max(degree, 1) > MAX_BITS:
            raise _TooLarge
        return p(a)


class _Degrees(Arithmetic[int]):
    def affine(self, layer: Layer, h: Sequence[int]) -> list[int]:
        return [max(compress(h, row), default=0) for row in layer.W.rows]

    def apply(self, sigma: Activation, a: int) -> int:
        if (p := sigma.polynomial) is None:
            raise _TooLarge
        return max(p.degree(), 0) * a


def by_algebra(network: MLP, region: Region, budget: Budget) -> Findings | None:
    n = network.inputs
    try:
        if n == 1:
            (polynomial,) = _Polynomials().run(network, [fmpq_poly([0, 1])])
            return _in_one_variable(polynomial.derivative(), region[0], budget)
        if n > MAX_INPUTS or (_Degrees().run(network, [1] * n)[0] - 1) ** n > MAX_ROOTS:
            return None
    except _TooLarge:
        return None
    x = sympy.symbols(f"x:{n}", real=True)
    written = bounded(lambda: sympy.Poly(network.formula(x)[0], *x), budget)
    return None if written is None else of_polynomial(written, region, budget)


def _in_one_variable(slope: fmpq_poly, side: Interval, budget: Budget) -> Findings:
    reason = "algebra finds every root of the derivative, with its multiplicity"
    if slope.is_zero():
        return Findings(reason, (Point.at([side.middle], None),), is_exact=True)
    bend = slope.derivative()
    simple = slope // slope.gcd(bend)
    multiple = simple.gcd(bend)
    points = []
    for low, high in sorted(real_roots(simple, side, PRECISION, budget)):
        is_multiple = multiple(to_fmpq(low)) * multiple(to_fmpq(high)) <= 0
        falls = (bend if low == high else slope)(to_fmpq(high)) < 0
        balls, exact = (ball(low).union(ball(high)),), (low,) if low == high else None
        points.append(Point(balls, None if is_multiple else int(falls), exact))
    return Findings(reason, tuple(points), complete=True, is_exact=True)
