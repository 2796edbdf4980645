"""Linear differential equations in SymPy, solved by residues because `dsolve` may never return.

Nothing here is trusted: callers check each solution by substitution.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from symmorse.budget import Budget, bounded
from symmorse.lazy import sympy

_CALLS, _CALLS_PER_INTEGRAL = 1_500_000, 600_000
_LARGEST_EXPONENT = 100


class Unsolved(Exception):
    """No closed form was found."""


def attempt[T](
    work: Callable[[], T], budget: Budget | None = None, calls: int = _CALLS
) -> T | None:
    """The result of SymPy work; None if it fails, takes too long, or is no real formula."""
    if (budget := budget or Budget()).exhausted:
        return None
    try:
        with budget.governing():
            result = bounded(work, budget, calls)
    except Unsolved, NotImplementedError, sympy.polys.polyerrors.BasePolynomialError:
        return None
    is_formula = isinstance(result, sympy.Basic | sympy.MatrixBase)
    return None if is_formula and _is_undefined(result) else result


def _is_undefined(formula: Any) -> bool:
    return bool(formula.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.AccumBounds))


def vanishes(formula: Any) -> bool:
    """Whether rewriting shows a formula to be zero wherever it is defined."""
    reduced = {
        roots: _over_roots(roots.poly, roots.fun.expr) for roots in formula.atoms(sympy.RootSum)
    }
    formula = sympy.expand(formula.xreplace(reduced))
    return bool(
        formula == 0 or sympy.expand(sympy.numer(sympy.together(formula.rewrite(sympy.exp)))) == 0
    )


def _long_exponents(formula: Any) -> list[Any]:
    """The numbers that stall `cancel` and `integrate`, which store e^(p/q) as a dense power p."""
    growing = formula.atoms(sympy.exp, sympy.sinh, sympy.cosh, sympy.tanh)
    numbers = {number for node in growing for number in node.atoms(sympy.Rational)}
    return sorted(number for number in numbers if max(abs(number.p), number.q) > _LARGEST_EXPONENT)


def cancelled(formula: Any) -> Any:
    return formula if _long_exponents(formula) else sympy.cancel(formula)


def linear_solution(A: sympy.Matrix, forcing: sympy.Matrix, start: Any, t: Any) -> sympy.Matrix:
    """The solution of h′ = Ah + forcing, where A is a constant matrix times a function of t."""
    pace = next((entry for entry in A if entry.has(t)), sympy.S.One)
    pace = sympy.factor_terms(pace).as_independent(t, as_Add=False)[1]
    constant = (A / pace).applyfunc(cancelled)
    if constant.has(t):
        raise Unsolved
    s, lapse = sympy.Dummy(real=True), sympy.Dummy(real=True)
    clock, exponential = integral(pace.xreplace({t: s}), s, t), _exponential(constant, lapse)
    free = exponential.xreplace({lapse: clock}) * sympy.Matrix(start)
    pushed = exponential.xreplace({lapse: clock - clock.xreplace({t: s})}) * forcing.xreplace(
        {t: s}
    )
    return free + pushed.applyfunc(lambda entry: integral(entry, s, t))


def _exponential(A: sympy.Matrix, t: Any) -> sympy.Matrix:
    """exp(tA) is the sum of the residues of eˢᵗ·adj(s − A)/det(s − A)."""
    if A.rows == 1:
        return sympy.Matrix([sympy.exp(A[0] * t)])
    if _long_exponents(A):
        raise Unsolved
    s, r = sympy.Dummy(), _root()
    coefficients = A.charpoly().all_coeffs()
    characteristic = sympy.Poly(coefficients, s).as_expr()
    result = sympy.zeros(A.rows)
    for q, multiplicity in sympy.factor_list(characteristic, s)[1]:
        at_root = q.xreplace({s: r})
        cofactor = sympy.cancel(characteristic / q**multiplicity)
        others = cofactor * sympy.cancel((q - at_root) / (s - r)) ** multiplicity
        # adj(s − A) = Σ Bₖsᵐ⁻¹⁻ᵏ, where B₀ = I and Bₖ = ABₖ₋₁ + cₖI.
        B = sympy.zeros(A.rows)
        for k, coefficient in enumerate(coefficients[:-1]):
            B = (A * B + coefficient * sympy.eye(A.rows)).expand()
            pole = s ** (A.rows - 1 - k) * sympy.exp(s * t) / others
            residue = pole.diff(s, multiplicity - 1) / math.factorial(multiplicity - 1)
            result += B * _over_roots(sympy.Poly(at_root, r), residue.xreplace({s: r}))
    return result.applyfunc(_by_function)


def _by_function(formula: Any) -> Any:
    """Collected by its exponentials and waves, each with a factored coefficient."""
    groups: dict[Any, Any] = {}
    for term in terms_of(formula):
        coefficient, function = term.as_independent(sympy.exp, sympy.sin, sympy.cos, sympy.RootSum)
        if not function:
            coefficient, function = term, 1
        groups[function] = groups.get(function, 0) + coefficient
    return sympy.Add(*(sympy.factor(c) * function for function, c in groups.items()))


def terms_of(formula: Any) -> list[Any]:
    # `expand` multiplies e⁻ᵗ into a denominator, and `factor_terms` takes it out again.
    return [sympy.factor_terms(term) for term in sympy.Add.make_args(sympy.expand(formula))]


@cache
def _root() -> sympy.Dummy:
    """One bound variable for all sums over roots, so that equal sums compare equal."""
    return sympy.Dummy("r")


def _over_roots(polynomial: sympy.Poly, body: Any) -> Any:
    """The sum of a formula in r over the roots of an irreducible polynomial, in real form."""
    r = _root()
    q = sympy.Poly(polynomial.all_coeffs(), r)
    if q.degree() == 1:
        return body.xreplace({r: -q.nth(0) / q.nth(1)})
    if q.degree() > 2 and not (q.domain.is_QQ or q.domain.is_ZZ):
        raise Unsolved
    total = sympy.S.Zero
    for term in terms_of(body):
        weight, rest = term.as_independent(r, as_Add=False)
        rate = sympy.expand(sum(e.exp for e in rest.atoms(sympy.exp)) / r)
        top, bottom = sympy.fraction(sympy.cancel(rest.replace(sympy.exp, lambda _: 1)))
        reduced = sympy.Poly(top * sympy.invert(bottom, q.as_expr(), r), r).rem(q)
        total += sum(weight * c * _mode(q, k, rate) for (k,), c in reduced.terms())
    return total


def _mode(q: sympy.Poly, k: int, t: Any) -> Any:
    """Σ rᵏeʳᵗ over the roots r of q, for k below its degree."""
    r = q.gen
    if q.degree() > 2:
        return sympy.RootSum(q, sympy.Lambda(r, r**k * sympy.exp(r * t)))
    centre = -q.nth(1) / (2 * q.nth(2))
    square = sympy.factor(centre**2 - q.nth(0) / q.nth(2))
    if not square.is_nonpositive:
        roots = centre + sympy.sqrt(square), centre - sympy.sqrt(square)
        return sum(root**k * sympy.exp(root * t) for root in roots)
    pitch = sympy.sqrt(-square)
    wave = centre**k * sympy.cos(pitch * t) - k * pitch * sympy.sin(pitch * t)
    return 2 * sympy.exp(centre * t) * wave


def integral(formula: Any, s: Any, end: Any) -> Any:
    """∫ from s = 0 to `end`."""
    if not formula.has(s):
        return formula * end
    formula = formula.replace(
        lambda node: isinstance(node, sympy.sinh | sympy.cosh) and node.has(s),
        lambda node: node.rewrite(sympy.exp),
    )
    total = sympy.S.Zero
    for term in terms_of(sympy.FU["TR8"](sympy.expand(formula))):
        weight, rest = term.as_independent(s, as_Add=False)
        if sums := rest.atoms(sympy.RootSum):
            roots = sums.pop()
            inner = integral(rest.xreplace({roots: roots.fun.expr}), s, end)
            total += weight * _over_roots(roots.poly, inner)
        else:
            primitive = _primitive(rest, s)
            total += weight * (primitive.xreplace({s: end}) - primitive.xreplace({s: 0}))
    if _is_undefined(total):
        raise Unsolved
    return total


def _primitive(term: Any, s: Any) -> Any:
    """By parts for sᵏeᵅˢcos θ and sᵏeᵅˢsin θ with θ affine."""
    exponent = sympy.Add(*(e.exp for e in sympy.Mul.make_args(term) if isinstance(e, sympy.exp)))
    wave = next(iter(term.atoms(sympy.sin, sympy.cos)), sympy.S.One)
    angle = wave.args[0] if wave.args else sympy.S.Zero
    unit, k = sympy.powsimp(term * sympy.exp(-exponent) / wave).as_coeff_exponent(s)
    alpha, beta = exponent.diff(s), angle.diff(s)
    if sympy.Tuple(unit, alpha, beta).has(s) or not (k.is_Integer and k >= 0):
        return _general_primitive(term, s)
    if alpha == beta == 0:
        return term * s / (k + 1)
    real, imaginary = sympy.cos(angle), sympy.sin(angle)
    total, size = 0, alpha**2 + beta**2
    for j in range(k + 1):  # each round divides e^(iθ) by α + iβ
        real, imaginary = (
            sympy.expand(alpha * real + beta * imaginary),
            sympy.expand(alpha * imaginary - beta * real),
        )
        part = imaginary if isinstance(wave, sympy.sin) else real
        total += (-1) ** j * math.perm(k, j) * s ** (k - j) * part / size ** (j + 1)
    return unit * sympy.exp(exponent) * total


def _general_primitive(term: Any, s: Any) -> Any:
    """SymPy gets a short try. Its answer may jump, which no derivative would show."""
    masks = {number: sympy.Dummy(positive=True) for number in map(abs, _long_exponents(term))}
    masked = term.xreplace(masks | {-number: -mask for number, mask in masks.items()})
    found = bounded(lambda: sympy.integrate(masked, s, conds="none"), None, _CALLS_PER_INTEGRAL)
    if found is None or found.has(sympy.Integral) or _may_jump(found, s):
        raise Unsolved
    # A logarithm that starts at log 1 is real for as long as its argument keeps its sign.
    found = found.replace(sympy.log, lambda u: sympy.log(sympy.cancel(u / u.xreplace({s: 0}))))
    return found.xreplace({mask: number for number, mask in masks.items()})


def _may_jump(formula: Any, s: Any) -> bool:
    """Whether it has a function that is not analytic, or one that may hide a pole, as atan(1/s)."""
    names = ("exp", "log", "sin", "cos", "sinh", "cosh", "tanh", "asinh", "atan", "erf", "erfi")
    return any(
        type(call).__name__ not in names
        or (isinstance(call, sympy.atan) and sympy.denom(sympy.together(call.args[0])).has(s))
        for call in formula.atoms(sympy.Function)
    )
