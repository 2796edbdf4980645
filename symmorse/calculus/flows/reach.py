"""Intervals that no solution can leave, found from the signs and sizes of the slopes."""

from __future__ import annotations

from fractions import Fraction

from symmorse.budget import Budget
from symmorse.calculus.flows.fields import Formulas, blocks
from symmorse.calculus.flows.orders import REALS, ZERO, Ranges, interval_of
from symmorse.exact.intervals import Interval, is_infinite
from symmorse.networks import NeuralODE

_NONNEGATIVE = Interval(Fraction(0), has_low=True)


def input_ranges(network: NeuralODE) -> list[Interval]:
    if network.domain is None:
        return [REALS] * network.inputs
    return [Interval(*side) for side in network.domain.sides]


def time_range(network: NeuralODE) -> Interval:
    return Interval(Fraction(0), network.T, True, True)


def reach(network: NeuralODE, formulas: Formulas, budget: Budget) -> Ranges:
    """Ranges that hold t and every solution for as long as it exists.

    Each single solution stays in a closed part of them, so it cannot run into an open end.
    """
    start = _initial_ranges(network)
    ordered = [name for block in blocks(formulas) for name in block]

    def visited(name: str, ranges: Ranges) -> Interval:
        """Where one state stays for as long as all stay in the ranges."""
        if budget.exhausted or (slope := interval_of(formulas[name], ranges)) is None:
            return REALS
        closed = Interval(
            slope.low, slope.high, not is_infinite(slope.low), not is_infinite(slope.high)
        )
        bound = start[name] + ranges["t"] * closed
        # No solution crosses 0 if the slope there points back, since the slope is Lipschitz.
        at_zero = interval_of(formulas[name], {**ranges, name: ZERO}) or REALS
        if start[name].low >= 0 and at_zero.low >= 0:
            bound &= _NONNEGATIVE
        if start[name].high <= 0 and at_zero.high <= 0:
            bound &= -_NONNEGATIVE
        return bound

    def narrowed(ranges: dict[str, Interval]) -> dict[str, Interval]:
        for name in ordered * 2:
            ranges[name] &= visited(name, ranges)
        return ranges

    ranges = narrowed({"t": time_range(network), **dict.fromkeys(formulas, REALS)})
    for guess in (_side_of_zero, _away_from_zero):
        # A guess holds if, while all guesses hold, each state is kept in a closed part of its own.
        trap = ranges | {name: ranges[name] & guess(start[name]) for name in formulas}
        while escaping := [
            name
            for name in formulas
            if trap[name] != ranges[name]
            and not _is_within(ranges[name] & visited(name, trap), trap[name])
        ]:
            trap |= {name: ranges[name] for name in escaping}
        if trap != ranges:
            ranges = narrowed(trap)
    return ranges


def _initial_ranges(network: NeuralODE) -> dict[str, Interval]:
    lift, sides = network.lift, input_ranges(network)
    if lift.W.is_symbolic or lift.b.is_symbolic:
        return dict.fromkeys(network.state_names, REALS)
    return {
        name: sum(map(Interval.scaled, sides, row, strict=False), Interval.point(bias))
        for name, row, bias in zip(network.state_names, lift.W.rows, lift.b.entries, strict=True)
    }


def _side_of_zero(start: Interval) -> Interval:
    return _NONNEGATIVE if start.low >= 0 else -_NONNEGATIVE if start.high <= 0 else REALS


def _away_from_zero(start: Interval) -> Interval:
    return start + _side_of_zero(start)


def _is_within(inner: Interval, outer: Interval) -> bool:
    return inner & outer == inner
