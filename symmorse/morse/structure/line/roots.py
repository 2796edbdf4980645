"""Every critical point of a function of one variable, on an interval or on the whole line."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

from flint import arb, arb_poly, ctx

from symmorse.budget import Budget, OutOfReach
from symmorse.exact import ball, float_above, float_below, fraction
from symmorse.exact.intervals import Interval, is_infinite
from symmorse.morse.pointwise import exact_series
from symmorse.morse.search import search_mlp
from symmorse.morse.structure.findings import Findings, Point, sign_of, simplest_between
from symmorse.morse.structure.line.series import LineFunction
from symmorse.morse.structure.line.tails import Stretch
from symmorse.morse.structure.slopes import by_slopes
from symmorse.networks import Box, Custom
from symmorse.networks.circuit import Circuit
from symmorse.networks.closed_forms import ClosedForm, NoClosedForm
from symmorse.runtime import working_precision

MAX_MULTIPLICITY = 24
MAX_WAITING = 1000
"""More pieces than this at once mean a flat stretch, or more roots than anyone would read."""
MAX_HALVINGS = 200
MAX_DOUBLINGS = 80
"""A tail is given up this many doublings past every scale that the weights can express."""
MAX_CUSTOM_STEPS = 100_000
"""On the whole line, where a user's formula may have tails that never settle."""
ROOT_BITS = 80
FEW_WEIGHTS = 12
"""With more, the batched search in doubles is quicker wherever it succeeds."""

_MULTIPLE_ROOT = "the first two derivatives are exactly zero at one point"


def on_line(circuit: Circuit, side: Interval, budget: Budget) -> Findings:
    if not side.is_bounded and any(isinstance(u.sigma, Custom) for u in circuit.units.values()):
        budget = budget.share(steps=MAX_CUSTOM_STEPS)
    return _Isolation(circuit, side, budget).run()


def at_right_angles(circuit: Circuit, side: Interval, budget: Budget) -> Findings | None:
    """A degenerate point where a first pre-activation is a multiple of π/2, as for t + sin t."""
    function = LineFunction(circuit)
    for sigma, form in circuit.first_units.values():
        if not (isinstance(sigma, Custom) and ("sin(" in sigma.name or "cos(" in sigma.name)):
            continue
        w, b = form.weights[0], form.bias
        nearest = round((w * side.middle + b) * Fraction(226, 355))
        for k in sorted(range(nearest - 8, nearest + 9), key=lambda k: abs(k - nearest)):
            budget.charge(function.cost)
            x = (ClosedForm.pi() * Fraction(k, 2) - b) * (1 / w)
            point = Point((x.enclose(),), None) if k else Point.at([-b / w], None)
            terms = function.derivatives(point.balls[0], 1)
            if point.lies_in((side,)) and all(t.is_finite() and t.contains(0) for t in terms):
                with suppress(NoClosedForm):
                    if all(t.vanishes() for t in exact_series(circuit.network, [x], [1], 2)[0][1:]):
                        return Findings(_MULTIPLE_ROOT, (point,))
    return None


def _bits(x: Fraction | int) -> int:
    """About log₂|x|."""
    return x.numerator.bit_length() - x.denominator.bit_length()


class _Isolation:
    """Bisection of f′. A piece is an open interval; its ends are examined on their own."""

    def __init__(self, circuit: Circuit, side: Interval, budget: Budget) -> None:
        self.circuit, self.side, self.budget = circuit, side, budget
        self.function = LineFunction(circuit)
        forms = [unit.argument for unit in circuit.first_units.values()]
        self.lines = [(form.weights[0], form.bias) for form in forms]
        self.steepness = max((abs(w) for w, _ in self.lines), default=Fraction(1))
        self.unit = Fraction(2) ** -_bits(self.steepness)
        self.has_custom = any(isinstance(u.sigma, Custom) for u in circuit.units.values())
        if self.has_custom:  # nothing is known of its tails, so stop soon after the last bend
            self.horizon = max(((abs(b) + 32) / abs(w) for w, b in self.lines), default=self.unit)
        else:
            heights = (abs(x.numerator) * x.denominator for line in self.lines for x in line)
            self.horizon = self.unit * max(heights, default=1) ** 2 * 2**MAX_DOUBLINGS
        self.points: list[Point] = []
        self.signs: dict[Fraction, int | None] = {}
        self.multiplicities: dict[Fraction, int] = {}
        self.is_large = self.function.cost > FEW_WEIGHTS and not self.has_custom
        self.waiting = deque((piece, 0) for piece in self._first_pieces())
        self.abandoned: list[Interval] = []

    def _first_pieces(self) -> list[Interval]:
        if not self.is_large or self.side.is_bounded:
            return [self.side]
        reach = 48 * self.unit
        pieces = [Interval(-reach, reach), Interval(high=-reach), Interval(reach)]
        return [part for piece in pieces if (part := piece & self.side).low < part.high]

    def run(self) -> Findings:
        try:
            # A root of unknown multiplicity can never be isolated, and may begin a flat stretch.
            while 0 < len(self.waiting) <= MAX_WAITING and all(self.multiplicities.values()):
                piece, depth = self.waiting[0]
                with working_precision(self._precision(piece)):
                    if not self._is_settled(piece, depth):
                        self._split(piece, depth)
                self.waiting.popleft()
        except KeyboardInterrupt:
            self.budget.interrupt()
        except OutOfReach:
            pass
        left = _merged([*self.abandoned, *(piece for piece, _ in self.waiting)])
        return Findings(self._summary(left), tuple(self.points), not left, open_boxes=left)

    def _summary(self, left: tuple[tuple[tuple[float, float]], ...]) -> str:
        if any(point.index is None for point in self.points):
            return _MULTIPLE_ROOT
        if not left:
            tails = "" if self.side.is_bounded else ", and the tails have none"
            return f"Taylor enclosures isolate every root of the derivative{tails}"
        places = " and ".join(f"[{low:.6g}, {high:.6g}]" for ((low, high),) in left[:3])
        unclear = f"the sign of the derivative is unclear in {places}{', …' * (len(left) > 3)}"
        return f"{unclear} ({self.budget.reason})" if self.budget.exhausted else unclear

    def _precision(self, piece: Interval) -> int:
        width = piece.high - piece.low if piece.is_bounded else self.unit
        far = max(0, _bits(piece.middle / self.unit)) if piece.middle else 0
        fine = 3 * max(0, _bits(self.unit / width)) + max(0, _bits(self.unit))
        return 128 + far + fine + len(self.waiting) // 4

    def _split(self, piece: Interval, depth: int) -> None:
        cut = piece.middle if piece.is_bounded else self._next_out(piece)
        value, rate = self._derivatives(ball(cut), 1)
        if value.contains(0) and sign_of(rate) and self._sign(cut) is None:
            # A simple root is too near to tell its side, so keep it well inside one half.
            cut += min(piece.high - cut, self.unit) / 8
        if depth >= 8 and depth % 4 == 0:
            cut = next((x for x in self._suspects(piece) if self._sign(x) == 0 and x in piece), cut)
        if piece.is_bounded:
            hopeless = _bits(self.unit / (piece.high - piece.low)) > MAX_HALVINGS
        else:
            hopeless = abs(cut) > 2 * self.horizon
        if hopeless:
            self.abandoned.append(piece)
        else:
            depth = depth + 1 if piece.is_bounded else 0
            self.waiting += [(Interval(piece.low, cut), depth), (Interval(cut, piece.high), depth)]

    def _next_out(self, piece: Interval) -> Fraction:
        if is_infinite(piece.low) and is_infinite(piece.high):
            return Fraction(0)
        end, outward = (piece.high, -1) if is_infinite(piece.low) else (piece.low, 1)
        return Fraction(end + outward * max(2 * self.unit, abs(end)))

    def _suspects(self, piece: Interval) -> Iterator[Fraction]:
        """Where an exact root can hide: a pre-activation is 0, or two agree up to sign."""
        pairs = combinations(self.lines[:12], 2)
        crossings = [(w + k * v, b + k * c) for (w, b), (v, c) in pairs for k in _RATIOS]
        yield from (piece.low, piece.high, simplest_between(piece.low, piece.high))
        yield from (-b / w for w, b in self.lines + crossings if w and -b / w in piece)

    def _derivatives(self, x: arb, order: int) -> list[arb]:
        self.budget.charge(self.function.cost * (1 + order**2 // 64))
        return self.function.derivatives(x, order)

    def _is_settled(self, piece: Interval, depth: int) -> bool:
        """Whether all roots of f′ in the closed piece are known, after recording any new one."""
        if is_infinite(piece.low) and is_infinite(piece.high):
            return False
        if not piece.is_bounded or piece.high - piece.low > 2 * self.unit:
            self.budget.charge(self.function.cost)
            if Stretch(piece).has_no_root(self.function):
                return True
        if self.has_custom and self._has_bounded_slopes(piece):
            return True
        if not piece.is_bounded:
            return self._has_no_root_past_cancellation(piece)
        if self.is_large and depth == 0 and self._is_searched(piece):
            return True
        # Many pieces at once are a sign of cancellation, which higher orders see through.
        order = 5 if len(self.waiting) < 48 else 11 if len(self.waiting) < 96 else 23
        at_root = [self.multiplicities.get(end, 0) for end in (piece.low, piece.high)]
        over = self._derivatives(piece.ball, max(order, *at_root))
        # Next to a root of multiplicity m, f′ is (x − root)ᵐ times a value of its m-th coefficient.
        if any(sign_of(over[m]) for m in at_root):
            return True
        model = arb_poly([*self._derivatives(ball(piece.middle), order - 1), over[order]])
        reach = arb(0, ball(piece.high - piece.middle).upper())
        is_smooth = over[order].is_finite()
        if is_smooth and sign_of(model(reach)):
            return True
        bend = sign_of(over[1]) or (is_smooth and sign_of(model.derivative()(reach)))
        if not bend:
            return False
        first, last = self._sign(piece.low), self._sign(piece.high)
        if first is None or last is None:
            return False
        if first * last < 0:
            self.points.append(self._refined(piece.low, piece.high, bend, self._grain(piece)))
        return True

    def _is_searched(self, piece: Interval) -> bool:
        if self._sign(piece.low) is None or self._sign(piece.high) is None:
            return False
        box = Box([(piece.low, piece.high)])
        found = search_mlp(self.circuit.network, box, self.budget.share(steps=3000))
        if found.complete:
            grain = self._grain(piece)
            self.points += [
                self._refined(Fraction(low), Fraction(high), -1 if point.index else 1, grain)
                for point in found.points
                for low, high in point.box
            ]
        return found.complete

    def _has_bounded_slopes(self, piece: Interval) -> bool:
        """For a piece that reaches an end of the domain, where a formula may blow up."""
        has_low, has_high = piece.low != self.side.low, piece.high != self.side.high
        closed = Interval(piece.low, piece.high, has_low, has_high)
        if has_low and has_high:
            return False
        self.budget.charge(20 * self.function.cost)
        return by_slopes(self.circuit.network, (closed,), self.budget) is not None

    def _has_no_root_past_cancellation(self, tail: Interval) -> bool:
        is_far = abs(tail.middle) > 64 * self.unit and len(self.circuit.units) <= 16
        stretch = Stretch(tail)
        return is_far and any(
            stretch.has_no_root_past_cancellation(self.circuit, k) for k in (2, 9)
        )

    def _sign(self, x: Fraction) -> int | None:
        """The sign of f′(x). An exact root is recorded when it is first seen."""
        if x not in self.signs:
            sign = sign_of(self._derivatives(ball(x), 0)[0])
            self.signs[x] = self._doubtful_sign(x) if sign is None else sign
        return self.signs[x]

    def _doubtful_sign(self, x: Fraction) -> int | None:
        with working_precision(ctx.prec + 1024):
            terms = self._derivatives(ball(x), MAX_MULTIPLICITY)
        multiplicity = next((m for m, term in enumerate(terms) if not term.contains(0)), None)
        if multiplicity == 0:
            return sign_of(terms[0])
        # Without a non-zero term in sight, two exact zeros still show a degenerate point.
        zeros = multiplicity or 2
        with suppress(NoClosedForm):
            if all(term.is_finite() for term in terms[: max(zeros, 2)]):
                series = exact_series(self.circuit.network, [x], [1], zeros)[0]
                if all(term.vanishes() for term in series[1:]):
                    self.multiplicities[x] = multiplicity or 0
                    if x in self.side:
                        self.points.append(Point.at([x], int(terms[1] < 0) if zeros == 1 else None))
                    return 0
        return None

    def _grain(self, piece: Interval) -> Fraction:
        return Fraction(2) ** (_bits(min(piece.high - piece.low, self.unit, 1)) - ROOT_BITS)

    def _refined(self, low: Fraction, high: Fraction, bend: int, grain: Fraction) -> Point:
        """The one root in a bracket, where f″ has the sign `bend`, by safeguarded Newton steps."""
        x = (low + high) / 2
        for attempt in range(4 * ctx.prec):
            value, rate = self._derivatives(ball(x), 1)
            if side := sign_of(value):
                low, high = (low, x) if side == bend else (x, high)
            if high - low <= 16 * grain or (side is None and attempt > 40):
                break
            step = (value / rate / ball(grain)).mid()
            is_usable = step.is_finite() and abs(step) < 2**ctx.prec and attempt < 40
            grains = fraction(step.floor()) if is_usable else Fraction(0)
            if is_usable and abs(grains) < 4:  # converged: step across, to close the bracket
                grains += 4 if high - x < x - low else -4
            x = (
                x - grains * grain
                if low < x - grains * grain < high and grains
                else (low + high) / 2
            )
        index = int(bend < 0)
        guess = simplest_between(low, high)
        suspects = [guess] * (guess.denominator**2 * (high - low) < 2**-12)
        for root in [*suspects, *(-b / w for w, b in self.lines if low < -b / w < high)]:
            with suppress(NoClosedForm):
                if exact_series(self.circuit.network, [root], [1], 1)[0][1].vanishes():
                    return Point.at([root], index)
        return Point((ball(low).union(ball(high)),), index)


_RATIOS = (1, -1, 2, -2, Fraction(1, 2), Fraction(-1, 2))


def _merged(pieces: list[Interval]) -> tuple[tuple[tuple[float, float]], ...]:
    spans: list[list[float]] = []
    for piece in sorted(pieces, key=lambda piece: piece.low):
        low = piece.low if is_infinite(piece.low) else float_below(piece.low)
        high = piece.high if is_infinite(piece.high) else float_above(piece.high)
        if spans and low <= spans[-1][1]:
            spans[-1][1] = max(high, spans[-1][1])
        else:
            spans.append([low, high])
    return tuple(((low, high),) for low, high in spans)
