"""Every root of a function of one variable, on an interval or on the whole line."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

from flint import arb, arb_mat, arb_poly, ctx

from symmorse.budget import OutOfReach
from symmorse.exact import ball, float_above, float_below
from symmorse.exact.intervals import LINE, Interval, is_infinite
from symmorse.morse.result import FloatBox
from symmorse.morse.search import search_mlp
from symmorse.morse.structure.findings import (
    Findings,
    Point,
    bits_of,
    ends_of,
    short_fraction_in,
    sign_of,
    simplest_between,
)
from symmorse.morse.structure.line.function import LineFunction
from symmorse.morse.structure.newton import newton_step
from symmorse.morse.structure.slopes import by_slopes
from symmorse.networks import Box
from symmorse.runtime import working_precision

MAX_MULTIPLICITY = 24
MAX_WAITING = 1000
"""More pieces than this at once mean a flat stretch, or more roots than anyone would read."""
MAX_HALVINGS, MAX_HALVINGS_TO_ZERO = 200, 1000
"""Of a piece one unit long; and further ones, by which it may close in on x = 0."""
BASE_BITS, DOUBTFUL_BITS, ROOT_BITS = 128, 1024, 80
"""The least precision, the extra for a sign that it leaves open, and the accuracy of a root."""
FEW_WEIGHTS, SEARCH_UNITS, SEARCH_STEPS = 12, 48, 3000
"""With more weights, a batched search in doubles is tried first, so far around 0 and so long."""
ORDERS, PIECES_PER_ORDER = (5, 11, 23), 48
"""Many pieces at once are a sign of cancellation, which higher orders see through."""
FIRST_SUSPICION, SUSPECT_NEURONS = 8, 12
"""After so many halvings, exact roots are sought where some of the first neurons meet."""
RATIOS = (1, -1, 2, -2, Fraction(1, 2), Fraction(-1, 2))
PROBES = (Fraction(1, 2), Fraction(3, 8))
"""Places in a bracket: the middle may be the root itself, where no sign can be told."""


def roots(function: LineFunction, side: Interval) -> Findings:
    """The roots of g, as the critical points of its integral: a multiple root has no index."""
    return _Isolation(function, side).run()


class _Isolation:
    """Bisection. A piece is an open interval; its ends are examined on their own."""

    def __init__(self, function: LineFunction, side: Interval) -> None:
        self.g, self.side, self.unit = function, side, function.unit
        self.points: list[Point] = []
        self.signs: dict[Fraction, int | None] = {}
        self.multiplicities: dict[Fraction, int] = {}
        self.settles: dict[int, bool] = {}
        self.is_large = function.cost > FEW_WEIGHTS and not function.has_formula
        self.waiting = deque((piece, 0) for piece in self._first_pieces())
        self.abandoned: list[Interval] = []

    def _first_pieces(self) -> list[Interval]:
        if not self.is_large or self.side.is_bounded:
            return [self.side]
        reach = SEARCH_UNITS * self.unit
        pieces = [Interval(-reach, reach), Interval(high=-reach), Interval(reach)]
        return [part for piece in pieces if (part := piece & self.side).low < part.high]

    def run(self) -> Findings:
        with suppress(OutOfReach), self.g.budget.stopping():
            # A root of unknown multiplicity can never be isolated, and may begin a flat stretch.
            while 0 < len(self.waiting) <= MAX_WAITING and all(self.multiplicities.values()):
                piece, depth = self.waiting[0]
                with working_precision(self._precision(piece)):
                    if piece == LINE or not self._is_settled(piece, depth):
                        self._split(piece, depth)
                self.waiting.popleft()
        left = _merged([*self.abandoned, *(piece for piece, _ in self.waiting)])
        points = sorted(self.points, key=lambda point: point.balls[0].mid())
        return Findings(self._summary(left), tuple(points), not left, open_boxes=left)

    def _summary(self, left: Sequence[FloatBox]) -> str:
        if any(point.index is None for point in self.points):
            return "the first two derivatives are exactly zero at one point"
        if not left:
            tails = "" if self.side.is_bounded else ", and the tails have none"
            return f"Taylor enclosures isolate every root of the derivative{tails}"
        places = " and ".join(f"[{low:.6g}, {high:.6g}]" for ((low, high),) in left[:3])
        unclear = f"the sign of the derivative is unclear in {places}{', …' * (len(left) > 3)}"
        return f"{unclear} ({self.g.budget.reason})" if self.g.budget.exhausted else unclear

    def _precision(self, piece: Interval) -> int:
        width = piece.high - piece.low if piece.is_bounded else self.unit
        far = max(0, bits_of(piece.middle / self.unit)) if piece.middle else 0
        fine = 3 * max(0, bits_of(self.unit / width)) + max(0, bits_of(self.unit))
        return BASE_BITS + far + fine + len(self.waiting) // 4

    def _split(self, piece: Interval, depth: int) -> None:
        cut = piece.middle if piece.is_bounded else self._next_out(piece)
        value, rate = self.g.coefficients(ball(cut), 1)
        if sign := sign_of(value):
            self.signs[cut] = sign
        elif sign_of(rate) and self._sign(cut) is None:
            # A simple root is too near to tell its side, so keep it well inside one half.
            cut += min(piece.high - cut, self.unit) / 8
        if depth >= FIRST_SUSPICION and depth % 4 == 0:
            cut = next((x for x in self._suspects(piece) if self._sign(x) == 0 and x in piece), cut)
        if self._is_too_narrow(piece) if piece.is_bounded else self._never_settles(piece):
            self.abandoned.append(piece)
        else:
            depth = depth + 1 if piece.is_bounded else 0
            self.waiting += [(Interval(piece.low, cut), depth), (Interval(cut, piece.high), depth)]

    def _is_too_narrow(self, piece: Interval) -> bool:
        # A formula's weights do not tell its scale, which may be far below the unit.
        finest = self.unit / 2**MAX_HALVINGS_TO_ZERO if self.g.has_formula else self.unit
        scale = min(self.unit, max(abs(piece.middle), finest))
        return bits_of(scale / (piece.high - piece.low)) > MAX_HALVINGS

    def _never_settles(self, tail: Interval) -> bool:
        """Past every bend, a half-line is followed only if g is known to end with one sign."""
        outward, end = (-1, tail.high) if is_infinite(tail.low) else (1, tail.low)
        if tail == LINE or outward * end <= self.g.last_bend:
            return False
        if outward not in self.settles:
            self.settles[outward] = self.g.at_infinity(outward)[self.g.order].sign != 0
        return not self.settles[outward]

    def _next_out(self, piece: Interval) -> Fraction:
        if piece == LINE:
            return Fraction(0)
        end, outward = (piece.high, -1) if is_infinite(piece.low) else (piece.low, 1)
        return Fraction(end + outward * max(2 * self.unit, abs(end)))

    def _suspects(self, piece: Interval) -> Iterator[Fraction]:
        """Where an exact root can hide: a pre-activation is 0, or two are in a simple ratio."""
        pairs = combinations(self.g.lines[:SUSPECT_NEURONS], 2)
        crossings = [(w + k * v, b + k * c) for (w, b), (v, c) in pairs for k in RATIOS]
        yield from (piece.low, piece.high, simplest_between(piece.low, piece.high))
        yield from (-b / w for w, b in self.g.lines + crossings if w and -b / w in piece)

    def _is_settled(self, piece: Interval, depth: int) -> bool:
        """Whether all roots in the closed piece are known, after recording any new one."""
        width = piece.high - piece.low if piece.is_bounded else math.inf
        is_long = width > 2 * self.unit or (self.g.has_formula and 2 * width > abs(piece.middle))
        if is_long and self.g.has_one_sign(piece):
            return True
        if not piece.is_bounded:
            return self._never_settles(piece) and self._has_bounded_slopes(piece)
        if self.is_large and depth == 0 and self._is_searched(piece):
            return True
        order = ORDERS[min(len(self.waiting) // PIECES_PER_ORDER, len(ORDERS) - 1)]
        at_root = [self.multiplicities.get(end, 0) for end in (piece.low, piece.high)]
        over = self.g.coefficients(piece.ball, max(order, *at_root))
        # Next to a root of multiplicity m, g is (x − root)ᵐ times a value of its m-th coefficient.
        if any(sign_of(over[m]) for m in at_root):
            return True
        if not over[0].is_finite():
            return self._has_bounded_slopes(piece)
        model = arb_poly([*self.g.coefficients(ball(piece.middle), order - 1), over[order]])
        reach = arb(0, ball(piece.high - piece.middle).upper())
        is_smooth = over[order].is_finite()
        if is_smooth and sign_of(model(reach)):
            return True
        rise = sign_of(over[1]) or (is_smooth and sign_of(model.derivative()(reach)))
        return bool(rise) and self._is_monotone_piece_settled(piece, int(rise or 0))

    def _is_monotone_piece_settled(self, piece: Interval, rise: int) -> bool:
        first, last = self._sign(piece.low), self._sign(piece.high)
        if first is None or last is None:
            return False
        if first * last < 0:
            self.points.append(self._refined(piece.low, piece.high, rise, self._grain(piece)))
        return True

    def _is_searched(self, piece: Interval) -> bool:
        if self._sign(piece.low) is None or self._sign(piece.high) is None:
            return False
        box = Box([(piece.low, piece.high)])
        found = search_mlp(self.g.network, box, self.g.budget.share(steps=SEARCH_STEPS))
        if found.complete:
            grain = self._grain(piece)
            self.points += [
                self._refined(Fraction(low), Fraction(high), -1 if point.index else 1, grain)
                for point in found.points
                for low, high in point.box
            ]
        return found.complete

    def _has_bounded_slopes(self, piece: Interval) -> bool:
        """At an end of the domain a formula may blow up, which intervals with open ends allow."""
        has_low, has_high = piece.low != self.side.low, piece.high != self.side.high
        if (has_low and has_high) or not (self.g.has_formula and self.g.order):
            return False
        self.g.budget.charge(self.g.cost)
        closed = Interval(piece.low, piece.high, has_low, has_high)
        return by_slopes(self.g.network, (closed,), self.g.budget) is not None

    def _sign(self, x: Fraction) -> int | None:
        """The sign of g(x). An exact root is recorded when it is first seen."""
        if x not in self.signs:
            sign = sign_of(self.g.coefficients(ball(x), 0)[0])
            self.signs[x] = self._doubtful_sign(x) if sign is None else sign
        return self.signs[x]

    def _doubtful_sign(self, x: Fraction) -> int | None:
        with working_precision(ctx.prec + DOUBTFUL_BITS):
            terms = self.g.coefficients(ball(x), 1)
            if all(term.contains(0) for term in terms):
                terms = self.g.coefficients(ball(x), MAX_MULTIPLICITY)
        multiplicity = next((m for m, term in enumerate(terms) if not term.contains(0)), None)
        if multiplicity == 0:
            return sign_of(terms[0])
        # Without a non-zero term in sight, two exact zeros still show a multiple root.
        zeros = multiplicity or 2
        exists = all(term.is_finite() for term in terms[: max(zeros, 2)])
        if not (exists and self.g.vanishes(x, zeros)):
            return None
        self.multiplicities[x] = multiplicity or 0
        if x in self.side:
            self.points.append(Point.at([x], int(terms[1] < 0) if zeros == 1 else None))
        return 0

    def _grain(self, piece: Interval) -> Fraction:
        return Fraction(2) ** (bits_of(min(piece.high - piece.low, self.unit, 1)) - ROOT_BITS)

    def _refined(self, low: Fraction, high: Fraction, rise: int, grain: Fraction) -> Point:
        """The one root in a bracket, where g′ has the sign `rise`, by Newton steps and halving."""
        stalls = 0
        while (width := high - low) > grain and stalls < len(PROBES):
            probe, bracket = low + width * PROBES[stalls], ball(low).union(ball(high))
            (value,) = self.g.coefficients(ball(probe), 0)
            if sign := sign_of(value):
                low, high = (low, probe) if sign == rise else (probe, high)
            rate = self.g.coefficients(bracket, 1)[1]
            (x,) = newton_step([ball(probe)], [value], arb_mat([[rate]]))
            if x.is_finite():
                start, end = ends_of(x.intersection(bracket) + arb(0, ball(grain / 4)))
                low, high = max(low, start), min(high, end)
            stalls = 0 if sign or 2 * (high - low) <= width else stalls + 1
        bends = [-b / w for w, b in self.g.lines if low < -b / w < high]
        for root in (short_fraction_in(low, high), *bends):
            if root is not None and self.g.vanishes(root):
                return Point.at([root], int(rise < 0))
        return Point((ball(low).union(ball(high)),), int(rise < 0))


def _merged(pieces: list[Interval]) -> tuple[FloatBox, ...]:
    spans: list[list[float]] = []
    for piece in sorted(pieces, key=lambda piece: piece.low):
        low = piece.low if is_infinite(piece.low) else float_below(piece.low)
        high = piece.high if is_infinite(piece.high) else float_above(piece.high)
        if spans and low <= spans[-1][1]:
            spans[-1][1] = max(high, spans[-1][1])
        else:
            spans.append([low, high])
    return tuple(((low, high),) for low, high in spans)
