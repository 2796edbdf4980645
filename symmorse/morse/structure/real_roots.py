"""The real roots of a rational polynomial, by Descartes' rule of signs and bisection.

FLINT's own root finder is not used, since nothing can stop it on a tight cluster of roots.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from flint import fmpq, fmpq_poly

from symmorse.budget import Budget
from symmorse.exact import fraction, to_fmpq
from symmorse.exact.intervals import Interval
from symmorse.morse.structure.findings import bits_of, short_fraction_in

Bracket = tuple[Fraction, Fraction]
"""A rational root twice, or ends that are no roots and hold one root between them."""


def real_roots(p: fmpq_poly, side: Interval, bits: int, budget: Budget) -> Iterator[Bracket]:
    """Of a square-free polynomial in an open interval, each to this relative accuracy."""
    # By Cauchy's bound, each root but 0 lies between 1/reach and reach in size.
    reach = Fraction(2 ** (p.numer().height_bits() + 1))
    pieces = [(max(side.low, -reach), min(side.high, reach))]
    while pieces:
        low, high = pieces.pop()
        budget.charge(len(p))
        count = _sign_changes(p, low, high) if low < high else 0
        if count == 1 and not low < 0 < high:
            yield _narrowed(p, to_fmpq(low), to_fmpq(high), bits, budget)
        elif count:
            cut = _cut(low, high, 1 / reach)
            pieces += [(cut, high), (low, cut)]
            if p(to_fmpq(cut)) == 0:
                yield cut, cut


def _sign_changes(p: fmpq_poly, low: Fraction, high: Fraction) -> int:
    """At least the roots strictly between the ends, and of their parity."""
    on_unit_interval = p(fmpq_poly([to_fmpq(low), to_fmpq(high - low)]))
    on_half_line = fmpq_poly(on_unit_interval.numer().coeffs()[::-1])(fmpq_poly([1, 1]))
    return sum(a != b for a, b in pairwise(c > 0 for c in on_half_line.numer().coeffs() if c))


def _cut(low: Fraction, high: Fraction, tiny: Fraction) -> Fraction:
    """Zero, or else the middle, which is taken among the exponents if those are far apart."""
    if low < 0:
        return Fraction(0) if high > 0 else -_cut(-high, -low, tiny)
    first, last = bits_of(max(low, tiny)), bits_of(high)
    return Fraction(2) ** ((first + last) // 2) if last - first > 4 else (low + high) / 2


def _narrowed(p: fmpq_poly, low: fmpq, high: fmpq, bits: int, budget: Budget) -> Bracket:
    """Abbott's quadratic refinement: a secant picks a cell, in a grid that grows while it hits."""
    ends, cells = (low, high), 4
    for end in ends:
        p = p if p(end) else p // fmpq_poly([-end, 1])
    at_low, at_high = p(low), p(high)
    while low in ends or high in ends or (high - low) * 2**bits > abs(low + high):
        budget.charge(len(p))
        width = (high - low) / cells
        start = low + width * (cells * at_low / (at_low - at_high)).floor()
        for x in (start, start + width):
            if low < x < high:
                if not (value := p(x)):
                    return fraction(x), fraction(x)
                if (value > 0) == (at_low > 0):
                    low, at_low = x, value
                else:
                    high, at_high = x, value
        cells = min(cells**2, 2**bits) if high - low == width else max(math.isqrt(cells), 4)
    bracket = fraction(low), fraction(high)
    guess = short_fraction_in(*bracket)
    return (guess, guess) if guess is not None and p(to_fmpq(guess)) == 0 else bracket
