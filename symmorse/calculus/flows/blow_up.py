"""Proving blow-up by comparison, which no enclosure can do.

From a known state the dominant coordinate is written as u times its value there. Every other
coordinate is trapped in uʷ·B, for an exponent w and an interval B. If u′ ≥ c·uᵖ with p > 1
throughout that trap, then u is infinite within the time 1/(c(p − 1)).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product, takewhile

from symmorse.budget import Budget
from symmorse.calculus.flows.fields import Formulas
from symmorse.calculus.flows.orders import REALS, ZERO, Order, Ranges, interval_of, order_of
from symmorse.enclosure.flow import Stopped, flow_at
from symmorse.exact import Vector, ball, nearest_float
from symmorse.exact.intervals import Interval
from symmorse.networks import Expression, NeuralODE
from symmorse.verdict import Evidence, Verdict, refuted

Trap = dict[str, Order]

_ROUNDS, _MOST_DOMINANT, _MOST_DIRECTIONS = 12, 4, 32
_STEPS_PER_SLOPE = 20
_TOWARDS_CORNER = [1 - Fraction(1, n) for n in (2, 10, 10**3, 10**6, 10**18)]
_TOWARDS_INFINITY = [Fraction(n) for n in (1, 2, 10, 10**3, 10**12, 10**40)]


def find_blow_up(network: NeuralODE, formulas: Formulas, budget: Budget) -> Verdict | None:
    """Try points near the corners of the domain, first as they are and then after integrating."""
    largest = max(map(abs, network.lift.W.entries))
    unit = round(1 / largest) if 0 < largest < 1 else 1
    scales = _TOWARDS_CORNER if network.domain else [unit * s for s in _TOWARDS_INFINITY]
    for x in takewhile(lambda _: not budget.exhausted, _trial_points(network, scales)):
        start = [Interval.point(a) for a in network.lift.affine(x)]
        if (found := _from_state(network, formulas, x, Fraction(0), start, budget)) is not None:
            return found
    for x in _trial_points(network, scales[1:3]):
        if (found := blow_up_from(network, formulas, x, budget)) is not None:
            return found
    return None


def blow_up_from(
    network: NeuralODE, formulas: Formulas, x: Vector, budget: Budget
) -> Verdict | None:
    """Integrate from x as far as possible, and compare from there."""
    end = None if budget.exhausted else flow_at(network, x, budget.share(1 / 4), order=1)
    if not isinstance(end, Stopped):
        return None
    return _from_state(network, formulas, x, end.time, [*map(Interval.around, end.state)], budget)


def _trial_points(network: NeuralODE, scales: Sequence[Fraction]) -> Iterator[Vector]:
    n = network.inputs
    extremes = [
        tuple((w > 0) - (w < 0) for w in row) for row in network.lift.W.rows[:_MOST_DIRECTIONS]
    ]
    corners = list(product((1, -1), repeat=n)) if n <= 3 else [(1,) * n]
    directions = [tuple(s * d for d in signs) for signs in extremes + corners for s in (1, -1)]
    sides = network.domain.sides if network.domain else [(Fraction(-1), Fraction(1))] * n
    for scale, direction in product(scales, list(dict.fromkeys(directions))[:_MOST_DIRECTIONS]):
        steps = zip(sides, direction, strict=True)
        yield tuple((low + high + scale * d * (high - low)) / 2 for (low, high), d in steps)


def _from_state(
    network: NeuralODE,
    formulas: Formulas,
    x: Vector,
    time: Fraction,
    state: list[Interval],
    budget: Budget,
) -> Verdict | None:
    start = {"t": Interval.point(time), **dict(zip(formulas, state, strict=True))}
    if budget.exhausted or not all(side.is_bounded for side in state):
        return None
    slopes = {"t": Expression("number", value=Fraction(1)), **formulas}
    budget.spend(len(slopes))
    rates = {name: _rate(formulas[name], start, start[name]) for name in formulas}
    for dominant in sorted(filter(rates.get, formulas), key=lambda name: -rates[name])[
        :_MOST_DOMINANT
    ]:
        for trap in _first_traps(rates, start, dominant):
            end = _escape_time(slopes, start, dominant, trap, budget)
            if end is not None and end <= network.T:
                where = ", ".join(map(str, x[:8])) + ", …" * (len(x) > 8)
                return refuted(
                    f"blow-up: the solution from x = ({where}) becomes infinite no later than "
                    f"t ≈ {nearest_float(end):.4g}, so it does not reach T = {network.T}",
                    Evidence.ENCLOSURE,
                    x,
                )
    return None


def _rate(formula: Expression, start: Ranges, value: Interval) -> Fraction:
    """Roughly h′/h, where that is positive. It only guides the search."""
    slope = interval_of(formula, start)
    if slope is None or not slope.is_bounded or not value.sign:
        return Fraction(0)
    return Fraction(max(slope.low / value.low, 0))


def _first_traps(rates: dict[str, Fraction], start: Ranges, dominant: str) -> Iterator[Trap]:
    """Guess each exponent w from the present rates of growth; failing that, begin with w = 0."""
    guessed = {name: (rate / rates[dominant]).limit_denominator(4) for name, rate in rates.items()}
    for degrees in [guessed] + [{dominant: Fraction(1)}] * (sum(guessed.values()) > 1):
        yield {name: Order(side, degrees.get(name, Fraction(0))) for name, side in start.items()}


def _escape_time(
    slopes: Formulas, start: Ranges, dominant: str, trap: Trap, budget: Budget
) -> Fraction | None:
    """Widen the trap until nothing leaves it; then a time by which the solution has blown up."""
    for _ in range(_ROUNDS):
        budget.spend(_STEPS_PER_SLOPE * len(slopes))
        if budget.exhausted or any(order_of(slope, trap) is None for slope in slopes.values()):
            return None
        clock = _per_unit_of_u(slopes, "t", dominant, trap)
        if clock is None or (lapse := _drift(clock)) is None:
            return None
        wider = {
            name: _widened(slopes, start, name, dominant, trap) for name in trap if name != dominant
        }
        if wider.items() <= trap.items():
            return Fraction(start["t"].high + lapse.high)
        trap = trap | wider
    return None


def _per_unit_of_u(slopes: Formulas, name: str, dominant: str, trap: Trap) -> Order | None:
    """The derivative of a coordinate by u; None unless u is proved to increase."""
    slope, lead = order_of(slopes[name], trap), order_of(slopes[dominant], trap)
    if slope is None or lead is None:
        return None
    speed = lead / Order(trap[dominant].factor)
    return slope / speed if speed.factor.low > 0 else None


def _drift(rate: Order) -> Interval | None:
    """Every integral of the rate from u = 1 onward, if these are bounded."""
    if rate.factor == ZERO:
        return ZERO
    if rate.degree >= -1 or not rate.factor.is_bounded:
        return None
    return rate.factor * Interval(Fraction(0), -1 / (rate.degree + 1), True, True)


def _widened(slopes: Formulas, start: Ranges, name: str, dominant: str, trap: Trap) -> Order:
    """The coordinate's part of the trap: unchanged exactly if it is proved to stay there."""
    side, degree = trap[name].factor, trap[name].degree
    rate = _per_unit_of_u(slopes, name, dominant, trap)
    if rate is None or not side.is_bounded:
        return Order(REALS)
    if degree == 0:
        if (drift := _drift(rate)) is None:
            return Order(side, max(rate.degree + 1, Fraction(1, 4)))
        visited = start[name] + drift
        below, above = side.low - visited.low, visited.high - side.high
    else:
        # With h = uʷy, u·dy/du = u¹⁻ʷ·dh/du − wy. On both faces it must not point outward.
        pushes = []
        for face in map(Interval.point, (side.low, side.high)):
            there = _per_unit_of_u(slopes, name, dominant, trap | {name: Order(face, degree)})
            pushes.append(
                there.over(degree - 1) / Interval.point(degree) - face if there else REALS
            )
        if not all(push.is_bounded for push in pushes):
            return Order(REALS)
        below, above = -pushes[0].low, pushes[1].high
    if below <= 0 and above <= 0:
        return trap[name]
    low, high = side.low - 2 * max(below, 0), side.high + 2 * max(above, 0)
    # Rounding outward to doubles keeps the ends short.
    short = Interval.around(ball(low)), Interval.around(ball(high))
    return Order(replace(short[0], high=short[1].high, has_high=short[1].has_high), degree)
