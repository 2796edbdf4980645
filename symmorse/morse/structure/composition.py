"""Critical points of Φ = g∘h from those of g and h, by the chain rule ∇Φ = Dhᵀ ∇g(h)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

from flint import arb

from symmorse.budget import Budget
from symmorse.enclosure import jacobian_at, values_at
from symmorse.exact import ball, find_point
from symmorse.exact.intervals import Interval
from symmorse.morse import schedule
from symmorse.morse.pointwise import exact_series, partial_derivative
from symmorse.morse.structure.bounds import Region, image_bounds, walls_of
from symmorse.morse.structure.findings import (
    PRECISION,
    Findings,
    Point,
    ends_of,
    outward,
    sign_of,
    simplest_between,
)
from symmorse.morse.structure.last_resort import brief_steps
from symmorse.morse.structure.line.function import LineFunction
from symmorse.morse.structure.newton import preimage, starts
from symmorse.morse.structure.slopes import is_submersion
from symmorse.morse.structure.splitting import Cut
from symmorse.networks import MLP
from symmorse.networks.circuit import Circuit
from symmorse.networks.closed_forms import ClosedForm, NoClosedForm

Solver = Callable[[Circuit, Region, Budget], Findings]

MAX_PROGRAMME_INPUTS = 32
STARTS = 12
MAX_HALVINGS, CROSSING_WIDTH = 4000, Fraction(1, 2**80)


class Value(NamedTuple):
    """A value or limit of a scalar function."""

    ball: arb
    exact: ClosedForm | None = None


def value_at(network: MLP, point: Point) -> Value:
    enclosed = values_at(network, point.balls, PRECISION)[0]
    with suppress(NoClosedForm):
        if point.exact is not None and enclosed.is_finite():
            return Value(
                enclosed, exact_series(network, point.exact, [0] * network.inputs, 0)[0][0]
            )
    return Value(enclosed)


def end_value(network: MLP, end: Fraction | float, budget: Budget) -> Value:
    """At an end of an interval, for one input."""
    if isinstance(end, Fraction):
        return value_at(network, Point.at([end], None))
    tail = LineFunction(network, 0, budget).at_infinity(1 if end > 0 else -1).value
    if isinstance(limit := tail.limit, Fraction):
        return Value(ball(limit), ClosedForm.of(limit))
    return Value(tail.ball if limit is None else arb(limit))


def value_range(network: MLP, side: Interval, findings: Findings, budget: Budget) -> Interval:
    """For one input and all critical points known: the extremes are there or at the ends."""
    values = [value_at(network, point) for point in findings.points]
    values += [end_value(network, end, budget) for end in (side.low, side.high)]
    bounds = [_around(value) for value in values]
    return (
        Interval(min(b.low for b in bounds), max(b.high for b in bounds), True, True) & Interval()
    )


def _around(value: Value) -> Interval:
    if not value.ball.is_finite() and sign_of(value.ball):
        return Interval(float(value.ball), float(value.ball))
    return Interval.around(value.ball)


class Composition:
    def __init__(self, cut: Cut, region: Region, solve: Solver, budget: Budget) -> None:
        self.cut, self.region, self.solve, self.budget = cut, region, solve, budget
        self.inner, self.outer = cut.inner.network, cut.outer.network
        self.image = image_bounds(self.inner, region)

    def findings(self) -> Findings:
        if self.cut.rank == 1 and self.cut.level > 0:
            of_inner = self.solve(
                self.cut.inner, self.region, self.budget.share(schedule.FACTOR_OF_COMPOSITION)
            )
            self.image = (self.image[0] & of_inner.values.opened(),)
        else:
            of_inner = Findings(complete=is_submersion(self.inner), is_exact=True)
        # Unless the inner points are known, only a degenerate point can come of the outer ones.
        is_hopeful = of_inner.is_decided or self.cut.rank == 1
        steps = math.inf if is_hopeful else 4 * brief_steps(self.outer)
        self.of_outer = self.solve(
            self.cut.outer, self.image, self.budget.share(schedule.FACTOR_OF_COMPOSITION, steps)
        )
        points, complete = self._lifted(of_inner)
        if self.inner.inputs == 1:
            more, all_found = self._crossings(of_inner)
        else:
            more, all_found = self._preimages(of_inner)
        notes = self.of_outer.notes if self.cut.rank == self.inner.inputs and more else ()
        if more and self.cut.rank < self.inner.inputs:
            notes = (f"One point of the critical {self._level_set} is listed.",)
        no_outer_points = self.of_outer.complete and not self.of_outer.points
        found = replace(
            of_inner,
            points=(*points, *more),
            complete=complete and all_found and of_inner.complete and self.of_outer.complete,
            is_morse=of_inner.is_morse and complete and no_outer_points,
            values=Interval(),
            is_exact=of_inner.is_exact and self.of_outer.is_exact and not points and not more,
            notes=(*of_inner.notes, *notes),
        )
        if not found.is_decided:
            return replace(found, reason=self._obstacle(of_inner))
        return replace(found, reason=self._proof(found, of_inner, bool(more)))

    def _proof(self, found: Findings, of_inner: Findings, is_reached: bool) -> str:
        """The step that decides. A factor's own reason is kept where it is all there is to say."""
        if is_reached and self.cut.rank < self.inner.inputs:
            cause = f"{self._waist} spreads" if self.cut.level else "redundant inputs spread"
            return f"{cause} a critical point over a whole {self._level_set}"
        if of_inner.is_degenerate or (of_inner.reason and not self.of_outer.points):
            return of_inner.reason
        if (is_reached and self.of_outer.is_degenerate) or self._is_change_of_coordinates:
            return self.of_outer.reason
        if found.is_degenerate:
            return "two factors of the gradient vanish at the same point"
        if self.cut.level == 0:
            return "without its redundant inputs, it has no critical point in the domain"
        return f"the layers before and after {self._waist} are solved completely"

    def _obstacle(self, of_inner: Findings) -> str:
        if of_inner.reason and not of_inner.is_decided:
            return of_inner.reason
        if self.budget.exhausted:
            return self.budget.reason
        if self.of_outer.complete and self.of_outer.points:
            return "the later layers have a critical point, which an input may or may not reach"
        if self.cut.level == 0:
            return f"a change to {self.cut.rank} coordinates leaves the critical points unsettled"
        part = "before" if self.of_outer.complete else "after"
        return f"the critical points of the layers {part} {self._waist} are not all known"

    @property
    def _is_change_of_coordinates(self) -> bool:
        return self.cut.level == 0 and self.cut.rank == self.inner.inputs

    @property
    def _waist(self) -> str:
        return f"a layer of rank {self.cut.rank}"

    @property
    def _level_set(self) -> str:
        size = self.inner.inputs - self.cut.rank
        names = ("line", "plane") if self.cut.level == 0 else ("curve", "surface")
        return names[size - 1] if size <= 2 else f"set of dimension {size}"

    def _lifted(self, of_inner: Findings) -> tuple[list[Point], bool]:
        """Where ∇h = 0, the Hessian of Φ is g′ times that of h."""
        points = []
        for point in of_inner.points:
            value = value_at(self.inner, point)
            sign = sign_of(jacobian_at(self.outer, [value.ball], PRECISION)[0, 0])
            if point.index is None or (sign is None and self._is_outer_critical(value)):
                points.append(point.with_index(None))
            elif sign:
                points.append(
                    point if sign > 0 else point.with_index(len(point.balls) - point.index)
                )
        return points, len(points) == len(of_inner.points)

    def _is_outer_critical(self, value: Value) -> bool:
        with suppress(NoClosedForm):
            if value.exact and jacobian_at(self.outer, [value.ball], PRECISION)[0, 0].is_finite():
                return partial_derivative(self.outer, [value.exact], 0).vanishes()
        return False

    def _compare(self, value: Value, target: Point) -> int | None:
        """The sign of a value of h minus a critical point of g."""
        if value.ball > target.balls[0] or value.ball < target.balls[0]:
            return 1 if value.ball > target.balls[0] else -1
        if value.exact and target.exact:
            return 0 if (value.exact - target.exact[0]).vanishes() else None
        near = [p for p in self.of_outer.points if p.balls[0].overlaps(value.ball)]
        is_listed = self.of_outer.complete and self.image[0].holds(value.ball)
        return 0 if is_listed and len(near) == 1 and self._is_outer_critical(value) else None

    def _crossings(self, of_inner: Findings) -> tuple[list[Point], bool]:
        """With one input, h is strictly monotone between its critical points."""
        if not self.of_outer.points or not of_inner.complete:
            return [], not self.of_outer.points
        (side,) = self.region
        turns = sorted(of_inner.points, key=lambda point: point.balls[0].mid())
        first_value, last_value = (
            end_value(self.inner, e, self.budget) for e in (side.low, side.high)
        )
        values = [first_value, *(value_at(self.inner, point) for point in turns), last_value]
        ends = [side.low, *(end for point in turns for end in ends_of(point.balls[0])), side.high]
        if ends != sorted(ends):
            return [], False
        points, complete = [], True
        for target in self.of_outer.points:
            signs = [self._compare(value, target) for value in values]
            for k, (first, last) in enumerate(pairwise(signs)):
                if first == 0 or last == 0 or (first and first == last):
                    continue
                piece = Interval(ends[2 * k], ends[2 * k + 1])
                point = self._crossing(piece, first, target) if first and last else None
                points += [point] if point else []
                complete &= point is not None
        return points, complete

    def _crossing(self, piece: Interval, first: int, target: Point) -> Point | None:
        """Bisect for the one x in the piece with h(x) = target, where Φ″ = g″h′²."""
        for _ in range(MAX_HALVINGS):
            self.budget.charge(self.inner.weight_count)
            if piece.is_bounded and piece.high - piece.low < CROSSING_WIDTH:
                break
            # The middle may be the crossing itself, where no sign can be told.
            for x in (
                piece.middle,
                Interval(piece.low, piece.middle).middle,
                Interval(piece.middle, piece.high).middle,
            ):
                if sign := sign_of(values_at(self.inner, [x], PRECISION)[0] - target.balls[0]):
                    piece = Interval(x, piece.high) if sign == first else Interval(piece.low, x)
                    break
            else:
                break
        if not piece.is_bounded:
            return None
        x = simplest_between(piece.low, piece.high)
        guess = Point.at([x], target.index)
        if x in piece and self._compare(value_at(self.inner, guess), target) == 0:
            return guess
        return Point((piece.ball,), target.index)

    def _preimages(self, of_inner: Findings) -> tuple[list[Point], bool]:
        """With several inputs: one point of each level set, or all if h is injective."""
        is_injective = self.cut.rank == self.inner.inputs and of_inner.complete
        points, complete = [], True
        for k, target in enumerate(self._nearest_targets_first()):
            tries = STARTS if is_injective else STARTS // (k + 1)
            found = self._preimage(target, tries)
            if isinstance(found, Point) and not is_injective:
                return [found.with_index(None)], False
            points += [found] if isinstance(found, Point) else []
            complete &= found is not None
        return points, complete

    def _nearest_targets_first(self) -> Sequence[Point]:
        if len(targets := self.of_outer.points) < 2:
            return targets
        typical = list(map(float, values_at(self.inner, next(starts(self.cut.inner, self.region)))))
        return sorted(targets, key=lambda point: math.dist(list(map(float, point.balls)), typical))

    def _preimage(self, target: Point, tries: int) -> Point | bool | None:
        """A point that h takes to the target; False if there is none, None if that is unknown."""
        if self.cut.level == 0 and self.inner.inputs <= MAX_PROGRAMME_INPUTS:
            self.budget.charge(self.inner.inputs**3)
            x = _in_fibre(self.inner, self.region, target)
            if x is None or target.exact is not None:
                return x is not None and Point.at(x, target.index)
            guesses = [x]
        else:
            guesses = list(islice(starts(self.cut.inner, self.region), tries))
        for start in guesses:
            if balls := preimage(self.inner, target.balls, start, self.region, self.budget):
                return Point(balls, target.index)
        return None


def _in_fibre(linear: MLP, region: Region, target: Point) -> tuple[Fraction, ...] | None:
    """A point of the open region that the linear map takes into the target's box."""
    spans = [(y, y) for y in target.exact] if target.exact else list(map(outward, target.balls))
    slabs = [
        [*(sign * w for w in row), -sign * end]
        for row, span in zip(linear.layers[0].W.rows, spans, strict=True)
        for sign, end in zip((1, -1), span, strict=True)
    ]
    return find_point(linear.inputs, walls_of(region), slabs)
