"""The class that every member of a family has, or two members that differ."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from random import Random
from typing import Any

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import halves, radii, rounded_outward
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.exact.conditions import QUICK_STEPS
from symmorse.exact.formulas import holds_at
from symmorse.exact.reals import implies, satisfiable, values_text
from symmorse.families.diagrams import MOST_PARAMETERS, diagram
from symmorse.families.gradients import always_constant, leads, never_critical
from symmorse.families.members import critical_points_of_member
from symmorse.families.result import Cause, Cell, CommonClass, Diagram, Member
from symmorse.families.solved_flows import class_by_closed_form
from symmorse.families.symbols import member, symbol, symbols_of
from symmorse.lazy import sympy
from symmorse.morse.result import MorseClass
from symmorse.networks import Box, Network, has_flow, layered
from symmorse.verdict import Evidence, proved, refuted, undecided

_RANDOM_MEMBERS = 24
_STEPS_PER_MEMBER = 200_000
_LARGEST_BOUND = 2**10
_BISECTIONS = 12
_MOST_BOXES = 400
_LONGEST_REASON = 240
_SOLVED = "the closed form of the gradient is nowhere zero, or zero throughout"
_IN_CELLS = "the parameters lie in cells that all have this class"


def common_class(
    network: Network, assumptions: Sequence[Any], budget: Budget, known: Diagram | None = None
) -> CommonClass:
    """For a scalar network and consistent assumptions, within the ranges of a `known` diagram."""
    family = _Family(network, assumptions, budget)
    try:
        with budget.stopping():
            return family.settled(known)
    except OutOfReach as stop:
        return CommonClass(None, undecided(str(stop)), tuple(family.members.values()))


def class_of_diagram(found: Diagram) -> CommonClass:
    """Over all of its ranges."""
    members = tuple(_representatives(found).values())
    if len(members) > 1:
        return _differing(members)
    if members and found.open_share == 0:
        return CommonClass(members[0].morse_class, proved(_IN_CELLS, Evidence.ENCLOSURE), members)
    for gap in found.gaps:
        if gap.cause in (Cause.FOLD, Cause.DEGENERATE):
            place = f"{found.symbols[0]} = {gap.range[0]:.7g}"
            reason = f"a member near {place} is C3, unlike those in the cells"
            return CommonClass(None, refuted(reason, Evidence.ENCLOSURE), members)
    return CommonClass(None, undecided("the class is not known between the cells"), members)


def _differing(members: Sequence[Member]) -> CommonClass:
    reason = ", but ".join(f"{values_text(m.values)} gives {m.morse_class}" for m in members[:2])
    if len(reason) > _LONGEST_REASON:
        kinds = " and ".join(m.morse_class for m in members[:2])
        reason = f"there are members of {kinds}, whose values --json lists"
    return CommonClass(
        None, refuted(reason, Evidence.ENCLOSURE, tuple(members[:2])), tuple(members)
    )


def _representatives(found: Diagram) -> dict[MorseClass, Member]:
    members = {}
    for kind in sorted({cell.morse_class for cell in found.cells}):
        boxes = np.array([cell.box for cell in found.cells if cell.morse_class == kind])
        sides = boxes[(radii(boxes) / radii(boxes).max(0)).min(1).argmax()].tolist()
        values = dict(zip(found.symbols, map(_simple_number, sides), strict=True))
        members[kind] = Member(values, kind, member(found.network, values))
    return members


def _simple_number(ends: Sequence[float]) -> Fraction:
    """A short decimal strictly between the ends."""
    low, high = map(Fraction, ends)
    roundings = (round((low + high) / 2, digits) for digits in range(400))
    return next(x for x in roundings if low < x < high)


class _Family:
    def __init__(self, network: Network, assumptions: Sequence[Any], budget: Budget) -> None:
        self.network, self.assumptions, self.budget = network, list(assumptions), budget
        self.names = symbols_of(network)
        self.members: dict[MorseClass, Member] = {}
        self._tried: set[tuple[Fraction, ...]] = set()

    def settled(self, known: Diagram | None) -> CommonClass:
        network, assumptions, budget = self.network, self.assumptions, self.budget
        if not self.names:
            only = critical_points_of_member(network, budget)
            return CommonClass(only.morse_class, only.verdict)
        budget.charge()
        witness = satisfiable(assumptions, budget.share(1 / 4)).witness
        if witness is None:
            raise OutOfReach("the assumptions are not shown to be consistent")
        likely: Iterable[Any] = ()
        if not has_flow(network) and any(
            s.is_smooth(1).is_refuted for s in layered(network).activations
        ):
            raise OutOfReach("an activation is not differentiable, so there is no Morse class")
        if not has_flow(network):
            if (
                verdict := never_critical(layered(network), assumptions, budget.share(1 / 3))
            ).is_proved:
                return CommonClass(MorseClass.C1, verdict)
            if always_constant(layered(network), assumptions, budget.share(1 / 4)):
                return CommonClass(
                    MorseClass.C3, proved("every member is constant", Evidence.REAL_ARITHMETIC)
                )
            likely = leads(layered(network), assumptions, budget.share(1 / 4))
        elif kind := class_by_closed_form(network, assumptions, budget.share(1 / 3)):
            return CommonClass(kind, proved(_SOLVED, Evidence.REAL_ARITHMETIC))
        if self._differ(chain([witness], likely, self._random_values()), budget.share(1 / 3)):
            return _differing(list(self.members.values()))
        if found := known or self._diagram():
            if kind := self._class_in(found):
                return CommonClass(kind, proved(_IN_CELLS, Evidence.REAL_ARITHMETIC))
            if self._differ(self._values_in_cells(found), budget):
                return _differing(list(self.members.values()))
        budget.charge()
        met = "".join(f"; every member that was decided is {kind}" for kind in self.members)
        raise OutOfReach(f"no argument covers all members{met}")

    def _differ(self, candidates: Iterable[dict[Any, Any]], budget: Budget) -> bool:
        for candidate in candidates:
            self.budget.charge()
            if budget.exhausted:
                return False
            # A symbol that z3 gives no value for is in no assumption.
            values = {name: candidate.get(symbol(name), Fraction(1)) for name in self.names}
            key = tuple(values.values())
            if key in self._tried or not all(isinstance(x, Fraction) for x in key):
                continue
            self._tried.add(key)
            with suppress(InputError):  # its flow may blow up
                network = member(self.network, values)
                found = critical_points_of_member(network, budget.share(1 / 4, _STEPS_PER_MEMBER))
                if kind := found.morse_class:
                    self.members.setdefault(kind, Member(values, kind, network))
            if len(self.members) > 1:
                return True
        return False

    def _random_values(self) -> Iterator[dict[Any, Any]]:
        """Small numbers; z3 repairs as few of them as it must to meet the assumptions."""
        random = Random(0)
        for _ in range(_RANDOM_MEMBERS):
            scale = random.choice([1, 2, 8])
            values = {symbol(name): Fraction(random.randint(-6, 6), scale) for name in self.names}
            exact = {s: sympy.Rational(x) for s, x in values.items()}
            if all(holds_at(assumption, exact) for assumption in self.assumptions):
                yield values
                continue
            pins = [sympy.Eq(s, x) for s, x in random.sample(list(exact.items()), len(exact))]
            while pins := pins[: len(pins) // 2]:
                if repaired := self._meets(pins).witness:
                    yield values | repaired
                    break

    def _meets(self, conditions: list[Any]) -> Any:
        self.budget.charge()
        return satisfiable([*self.assumptions, *conditions], self.budget.share(steps=QUICK_STEPS))

    def _diagram(self) -> Diagram | None:
        """Over a box that holds all values that meet the assumptions."""
        if len(self.names) > MOST_PARAMETERS or not (
            self.network.domain or self.network.inputs == 1
        ):
            return None
        bounds = [(self._bound(-symbol(name)), self._bound(symbol(name))) for name in self.names]
        sides = [
            (-_LARGEST_BOUND if low is None else -low, high or _LARGEST_BOUND * (high is None))
            for low, high in bounds
        ]
        if None in chain(*bounds) and len(self.names) > 1:
            return None
        # An unbounded symbol has no proof this way, but its cells may show two classes.
        return diagram(self.network, self.names, Box(sides), self.budget.share(3 / 4))

    def _bound(self, x: Any) -> Fraction | None:
        """A number that x stays below."""
        low, high = Fraction(-_LARGEST_BOUND), Fraction(_LARGEST_BOUND)
        if not self._meets([x >= high]).is_refuted:
            return None
        for _ in range(_LARGEST_BOUND.bit_length() + _BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if self._meets([x >= middle]).is_refuted else (middle, high)
        return high

    def _class_in(self, found: Diagram) -> MorseClass | None:
        for kind in sorted({cell.morse_class for cell in found.cells}):
            cells = [cell for cell in found.cells if cell.morse_class == kind]
            if len(self.names) == 1:
                choices = sympy.Or(*(_in_interval(found, cell) for cell in cells))
                if implies(self.assumptions, choices, self.budget.share(1 / 4)).is_proved:
                    return kind
            elif self._is_covered(found, np.array([cell.box for cell in cells])):
                return kind
        return None

    def _is_covered(self, found: Diagram, cells: Floats) -> bool:
        """Whether each part of the ranges is filled by the cells or breaks an assumption."""
        region = rounded_outward(found.ranges)
        boxes = [region]
        for _ in range(_MOST_BOXES):
            box = boxes.pop(0)
            if not (
                _is_filled(box, cells)
                or self._meets(in_box(found.symbols, box.tolist())).is_refuted
            ):
                boxes.extend(halves(box[None], (radii(box) / radii(region)).argmax()[None]))
            if not boxes:
                return True
        return False

    def _values_in_cells(self, found: Diagram) -> Iterator[dict[Any, Any]]:
        cells = sorted(found.cells, key=lambda cell: -radii(np.array(cell.box)).prod())
        for cell in cells[:_MOST_BOXES]:
            if cell.morse_class not in self.members:
                middle = [
                    sympy.Eq(symbol(n), _simple_number(side))
                    for n, side in zip(found.symbols, cell.box, strict=True)
                ]
                choices = (
                    self._meets(c).witness for c in (middle, in_box(found.symbols, cell.box))
                )
                yield from filter(None, choices)


def in_box(names: Sequence[str], sides: Iterable[Sequence[Any]]) -> list[Any]:
    ends = zip(
        map(symbol, names),
        ([sympy.Rational(Fraction(e)) for e in side] for side in sides),
        strict=True,
    )
    return [condition for p, (low, high) in ends for condition in (p >= low, p <= high)]


def _in_interval(found: Diagram, cell: Cell) -> Any:
    p, (low, high) = symbol(*found.symbols), found.interval(cell)
    above, below = in_box(found.symbols, cell.box)
    return (above if isinstance(low, float) else p > low) & (
        below if isinstance(high, float) else p < high
    )


def _is_filled(box: Floats, cells: Floats) -> bool:
    """The cells have disjoint interiors, so their exact volumes tell."""
    parts = cells.clip(box[:, :1], box[:, 1:])
    parts = parts[(parts[..., 0] < parts[..., 1]).all(1)]
    if radii(parts).prod(1).sum() < 0.999999 * radii(box).prod():
        return False
    return sum(map(_volume, parts)) == _volume(box)


def _volume(box: Floats) -> Fraction | int:
    return math.prod(Fraction(high) - Fraction(low) for low, high in box.tolist())
