"""Claims about the Betti numbers and the extrema of a piecewise-linear network.

A class is an open subset of Rⁿ, and a union of relatively open faces of the linear regions. By
Poincaré duality, its bₖ is the homology of those faces in codimension k. So ties, walls and
infinity need no special case: a face that lies in one of them is simply not there.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from flint import fmpq

from symmorse.certificates.checker import reading
from symmorse.certificates.checker.cells import Subdivision, cells, essential, margins, walls
from symmorse.certificates.checker.claim import (
    COMPONENTS,
    Claim,
    Implied,
    Known,
    Subject,
    exactly,
    require_equal,
    shown,
)
from symmorse.certificates.checker.classes import subdivision
from symmorse.certificates.checker.cones import Cone, dot
from symmorse.certificates.checker.outcomes import Clock, FalseClaimError, limit
from symmorse.certificates.checker.reading import Fields, Vector, list_of, record
from symmorse.certificates.checker.segments import outputs_at, require_in_class
from symmorse.errors import InputError

MOST_FACES = 1_000_000

Face = tuple[int, int]
"""The cuts that are positive on it, and those that vanish."""


class Complex:
    """The faces of one component by codimension, each with its facets in the component."""

    def __init__(self, inputs: int) -> None:
        self.faces: list[dict[Face, list[Face]]] = [{} for _ in range(inputs + 1)]
        self.is_bounded = True

    def add(self, part: Cone, outside: int, clock: Clock) -> None:
        """The faces of a part on which no cut of the mask `outside` vanishes."""
        waiting = [(reduce(and_, part.zeros), part.zeros, 0)]
        while waiting:
            clock.tick()
            zeros, rays, codimension = waiting.pop()
            if (name := (part.positive & ~zeros, zeros)) in self.faces[codimension]:
                continue
            rays = [ray for ray in rays if ray & zeros == zeros]
            lower = [z for z in part._replace(zeros=rays).faces() if not z & outside]
            facets = [z for z in lower if not any(z != y and z & y == y for y in lower)]
            self.faces[codimension][name] = [(part.positive & ~z, z) for z in facets]
            waiting += [(z, rays, codimension + 1) for z in facets]
        limit(sum(map(len, self.faces)), MOST_FACES, "faces of a component")

    def betti(self, clock: Clock) -> list[int]:
        ranks = [0, *(_rank_modulo_2(level.values(), clock) for level in self.faces)]
        return [len(level) - ranks[k] - ranks[k + 1] for k, level in enumerate(self.faces[:-1])]


def _rank_modulo_2(columns: Iterable[list[Face]], clock: Clock) -> int:
    pivots: dict[Face, set[Face]] = {}
    for column in map(set, columns):
        while column and (pivot := max(column)) in pivots:
            clock.tick()
            column ^= pivots[pivot]
        if column:
            pivots[pivot] = column
    return len(pivots)


def complexes(found: Subdivision) -> dict[tuple[int, int], Complex]:
    """One for each component, under the name that the subdivision gives it."""
    network, reduced = found.network, essential(found.network)
    on_walls = (1 << len(walls(network))) - 1
    result: dict[tuple[int, int], Complex] = defaultdict(lambda: Complex(network.inputs))
    for cell, outputs in cells(reduced, found.clock):
        for label in range(network.outputs):
            if part := cell.where_positive(margins(outputs, label)):
                component = result[found.component_in(label, cell)]
                component.add(part, on_walls | -1 << cell.cuts, found.clock)
                if part.lines or reduced is not network or reduce(or_, part.zeros) & on_walls:
                    component.is_bounded = False
    return result


class Piece(NamedTuple):
    label: int
    x: Vector
    betti: list[int] | None
    is_bounded: bool | None


class BettiNumbers(Claim):
    kind = "betti_numbers"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.classifier
        self._numbers = list_of(reading.count, self.network.inputs)
        self.classes = fields.take("classes", list_of(self._numbers, self.network.outputs))
        self.pieces = fields.optional("components", list_of(record(self._piece))) or []
        listed = ", ".join(f"({', '.join(map(str, numbers))})" for numbers in self.classes)
        self.statement = f"the classes have Betti numbers {listed} modulo 2 {subject.classes}"
        if self.pieces:
            self.statement += ", and the listed components are distinct and shaped as listed"

    def _piece(self, fields: Fields) -> Piece:
        return Piece(
            fields.take("class", reading.below(self.network.outputs)),
            fields.take("x", reading.vector(self.network.inputs)),
            fields.optional("betti", self._numbers),
            fields.optional("bounded", reading.flag),
        )

    def check(self, known: Known) -> None:
        for piece in self.pieces:
            require_in_class(self.network, piece.x, piece.label, known.clock)
        found = subdivision(self.network, known)
        components = complexes(found)
        betti = {name: component.betti(known.clock) for name, component in components.items()}
        for label, claimed in enumerate(self.classes):
            own = [numbers for name, numbers in betti.items() if name[0] == label]
            total = [sum(numbers[k] for numbers in own) for k in range(self.network.inputs)]
            require_equal(claimed, total, f"those of class {label}")
        names = [found.component_of(piece.label, piece.x) for piece in self.pieces]
        if len(set(names)) < len(names):
            raise FalseClaimError("two listed points lie in one component")
        for piece, name in zip(self.pieces, names, strict=True):
            place = f"the component of {shown(piece.x)}"
            require_equal(piece.betti or betti[name], betti[name], place)
            if piece.is_bounded is not None:
                require_equal(
                    piece.is_bounded, components[name].is_bounded, f"if {place} is bounded"
                )

    def implies(self) -> Implied:
        counts = [numbers[0] for numbers in self.classes]
        each: Implied = {(COMPONENTS, label): exactly(n) for label, n in enumerate(counts)}
        return each | {COMPONENTS: exactly(max(counts))}


class Extremum(Claim):
    """An affine function is least and greatest on a polytope at its vertices."""

    kind = "extremum"
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.scalar
        if self.network.domain is None:
            raise InputError("this claim needs a domain")
        self.which = fields.take("which", reading.one_of(["minimum", "maximum"]))
        self.x = fields.take("x", reading.vector(self.network.inputs))
        self.low, self.high = fields.take("value", reading.vector(2))
        ends = shown([self.low] if self.low == self.high else [self.low, self.high])[1:-1]
        self.statement = (
            f"the {self.which} of {subject.name} {subject.place}, walls included, and its value at "
            f"{shown(self.x)} are both {ends if self.low == self.high else f'in [{ends}]'}"
        )

    def check(self, known: Known) -> None:
        sides = zip(self.x, self.network.domain or (), strict=True)
        if not all(low <= t <= high for t, (low, high) in sides):
            raise FalseClaimError("the point is not in the closed domain")
        (value,) = outputs_at(self.network, self.x, known.clock)
        if value < self.low or value > self.high:
            raise FalseClaimError("its value at the point is another")
        for cell, (scale, output) in cells(self.network, known.clock):
            for vertex in cell.rays:
                value = fmpq(dot(output, vertex), dot(scale, vertex))
                if value < self.low if self.which == "minimum" else value > self.high:
                    raise FalseClaimError(f"it also takes the value {shown([value])[1:-1]}")
