"""Networks whose activations are all polynomials, which algebra solves on any region."""

from __future__ import annotations

from typing import Any

from flint import arb_poly, fmpq_poly

from symmorse.budget import Budget, bounded
from symmorse.exact import fraction, to_fmpq
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.morse.structure.bounds import Region
from symmorse.morse.structure.findings import Findings, Point, sign_of
from symmorse.morse.structure.groebner import of_polynomial
from symmorse.networks.circuit import Circuit, Form

MAX_DEGREE = 200
MAX_ROOTS, MAX_INPUTS = 30, 12
"""Limits in several variables, where Bézout's theorem bounds the complex roots."""


def by_algebra(circuit: Circuit, region: Region, budget: Budget) -> Findings | None:
    sigmas, degree = {}, dict.fromkeys(range(circuit.inputs), 1)
    for v, (sigma, form) in circuit.units.items():
        own = sigma.polynomial
        if own is None:
            return None
        sigmas[v] = own
        degree[v] = own.degree() * max((degree[u] for u in form.weights), default=0)
    n, highest = circuit.inputs, max(degree.values())
    if n == 1 and highest <= MAX_DEGREE:
        return _in_one_variable(_expanded(circuit, sigmas).derivative(), region[0])
    if n > MAX_INPUTS or (highest - 1) ** n > MAX_ROOTS:
        return None
    x = sympy.symbols(f"x:{n}", real=True)
    polynomial = bounded(lambda: sympy.Poly(circuit.network.formula(x)[0], *x), budget)
    return None if polynomial is None else of_polynomial(polynomial, region, budget)


def _expanded(circuit: Circuit, sigmas: dict[int, fmpq_poly]) -> fmpq_poly:
    known = {0: fmpq_poly([0, 1])}

    def value(form: Form) -> fmpq_poly:
        terms = (known[v] * to_fmpq(w) for v, w in form.weights.items())
        return sum(terms, fmpq_poly([to_fmpq(form.bias)]))

    for v, unit in circuit.units.items():
        known[v] = sigmas[v](value(unit.argument))
    return value(circuit.outputs[0])


def _in_one_variable(slope: fmpq_poly, side: Interval) -> Findings:
    reason = "algebra finds every root of the derivative, with its multiplicity"
    if slope.is_zero():
        return Findings(reason, (Point.at([side.middle], None),), is_exact=True)
    roots: list[tuple[Point, int]] = []
    for factor, multiplicity in slope.factor()[1]:
        if factor.degree() == 1:
            roots.append((Point.at([fraction(-factor[0] / factor[1])], None), multiplicity))
        else:
            every: Any = factor.complex_roots()
            real = (z.real for z, _ in every if z.imag.is_zero())
            roots += [(Point((x,), None), multiplicity) for x in real]
    points, complete = [], True
    for point, multiplicity in roots:
        inside = point.lies_in((side,))
        bend = sign_of(arb_poly(slope.derivative().coeffs())(point.balls[0]))
        if inside and (multiplicity > 1 or bend):
            points.append(point.with_index(None if multiplicity > 1 else int(bend == -1)))
        elif inside is not False:
            complete = False
    return Findings(reason, tuple(points), complete, is_exact=True)
