"""The critical points of a rational polynomial in several variables, by Gröbner bases.

A finite complex solution set is written as xᵢ = pᵢ(u) over the roots of one polynomial q(u).
Modulo each irreducible factor of q, whether the Hessian is singular is an exact question.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, pairwise
from typing import Any

from flint import arb, arb_poly, fmpq_poly

from symmorse.budget import Budget, bounded
from symmorse.exact import ball, fraction, rational, to_fmpq
from symmorse.exact.intervals import LINE, Interval
from symmorse.lazy import sympy
from symmorse.morse.structure.findings import Findings, Point, simplest_between
from symmorse.morse.structure.real_roots import real_roots
from symmorse.runtime import working_precision

_BITS, _WIDEST = 1024, 1e-20
_CALLS = 3_000_000


def of_polynomial(polynomial: sympy.Poly, region: Sequence[Interval], budget: Budget) -> Findings:
    found = bounded(lambda: _Solver(polynomial, region, budget).findings(), budget, _CALLS)
    return found or Findings()


class _Solver:
    def __init__(self, polynomial: sympy.Poly, region: Sequence[Interval], budget: Budget) -> None:
        self.budget = budget
        self.x, self.region, self.complete = polynomial.gens, region, True
        self.gradient = [polynomial.diff(x).as_expr() for x in self.x]
        characteristic = sympy.Matrix(self.gradient).jacobian(self.x).charpoly().all_coeffs()
        self.characteristic = [sympy.Poly(c, *self.x) for c in characteristic]

    def findings(self) -> Findings:
        step = "the closed form is a polynomial, whose critical points were solved for exactly"
        points = []
        with working_precision(_BITS):
            for point in self._points(self.gradient, 0):
                if not self.complete and point.index is None:
                    return Findings(
                        step, (point,), notes=("There may be further critical points.",)
                    )
                points.append(point)
        points.sort(key=lambda point: [float(x) for x in point.balls])
        return Findings(step, tuple(points), True) if self.complete else Findings()

    def _points(self, equations: list[Any], first_free: int) -> Iterator[Point]:
        """Real solutions in the region. An infinite set is only sampled, by fixing coordinates."""
        basis = sympy.groebner(equations, *self.x, order="grevlex", domain="QQ")
        if basis.exprs == [1]:
            return
        if basis.is_zero_dimensional:
            yield from self._finitely_many(basis.exprs)
            return
        self.complete = False
        for i in range(first_free, len(self.x)):
            for value in _samples(self.region[i]):
                yield from self._points([*basis.exprs, self.x[i] - sympy.Rational(value)], i + 1)

    def _finitely_many(self, equations: list[Any]) -> Iterator[Point]:
        q, coordinates = _parametrised(equations, self.x)
        for factor, _ in q.factor()[1]:
            reduced = [p % factor for p in coordinates]
            characteristic = [_composed(c, reduced) % factor for c in self.characteristic]
            for low, high in real_roots(factor, LINE, _BITS, self.budget):
                root = ball(low).union(ball(high))
                balls = tuple(_at(p, root) for p in reduced)
                exact = [fraction(p[0]) if p.degree() < 1 else None for p in reduced]
                sides = zip(self.region, balls, exact, strict=True)
                inside = {side.holds(b) if x is None else x in side for side, b, x in sides}
                signs = [_at(c, root) for c in characteristic if not c.is_zero()]
                if False in inside:
                    continue
                if (
                    None in inside
                    or any(s.contains(0) for s in signs)
                    or max(b.rad() for b in balls) > _WIDEST
                ):
                    self.complete = False
                    continue
                # Descartes' rule is exact for a symmetric matrix: it counts positive eigenvalues.
                positive = sum((a > 0) != (b > 0) for a, b in pairwise(signs))
                index = None if characteristic[-1].is_zero() else len(self.x) - positive
                point = tuple(x for x in exact if x is not None)
                yield Point(balls, index, point if len(point) == len(balls) else None)


def _samples(side: Interval) -> list[Fraction]:
    if not side.is_bounded:
        return [Fraction(k) for k in (0, 1, -1, 3, -3)]
    eighth = (side.high - side.low) / 8
    return [simplest_between(side.low + k * eighth, side.low + (k + 1) * eighth) for k in (3, 1, 6)]


def _parametrised(equations: list[Any], x: Sequence[Any]) -> tuple[fmpq_poly, list[fmpq_poly]]:
    """q and the pᵢ, for equations with finitely many solutions."""

    def triangular(system: list[Any], *variables: Any) -> list[Any]:
        basis = sympy.groebner(system, *variables, order="grevlex", domain="QQ")
        return list(basis.fglm("lex").exprs)

    # With a square-free polynomial in each variable the ideal is radical (Seidenberg).
    eliminants = [triangular(equations, *(y for y in x if y != last), last)[-1] for last in x]
    radical, u = [*equations, *map(sympy.sqf_part, eliminants)], sympy.Dummy()
    for base in count(1):  # all but finitely many of these forms u separate the solutions
        form = sum(base**i * y for i, y in enumerate(x))
        *rows, q = triangular([*radical, u - form], *x, u)
        solved = [sympy.expand(y - row) for y, row in zip(x, rows, strict=False)]
        if len(rows) == len(x) and not any(p.has(*x) for p in solved):
            break
    return _in_flint(q, u), [_in_flint(p, u) for p in solved]


def _in_flint(polynomial: Any, u: Any) -> fmpq_poly:
    coefficients = sympy.Poly(polynomial, u).all_coeffs()
    return fmpq_poly([to_fmpq(rational(c)) for c in reversed(coefficients)])


def _composed(polynomial: sympy.Poly, values: Sequence[fmpq_poly]) -> fmpq_poly:
    total = fmpq_poly([])
    for exponents, c in polynomial.terms():
        powers = (value**k for value, k in zip(values, exponents, strict=True))
        total += math.prod(powers, start=fmpq_poly([to_fmpq(rational(c))]))
    return total


def _at(polynomial: fmpq_poly, x: arb) -> arb:
    return arb_poly(polynomial.coeffs())(x)
