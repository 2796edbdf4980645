"""What is known about the shape of classes and of landscapes."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

from symmorse.exact import Vector, float_above, float_below
from symmorse.morse.result import Bounds, FloatBox
from symmorse.networks import Network
from symmorse.verdict import Verdict


def euler_characteristic(betti: tuple[int, ...]) -> int:
    return sum(betti[::2]) - sum(betti[1::2])


def bounds_of(value: Fraction) -> Bounds:
    return float_below(value), float_above(value)


@dataclass(frozen=True)
class Piece:
    """One connected component of the open set where output `label` alone is largest."""

    label: int
    point: Vector
    """Proved to lie in the piece, and in the domain."""
    betti: tuple[int, ...] | None
    """b₀ to bₙ₋₁, modulo 2."""
    bounded: bool | None
    """Whether it stays away from infinity and, on a box, from the walls."""

    @property
    def euler(self) -> int | None:
        return None if self.betti is None else euler_characteristic(self.betti)


@dataclass(frozen=True)
class BettiNumbers:
    """The homology, modulo 2, of each class and of each of its components."""

    network: Network = field(repr=False)
    classes: tuple[tuple[int, ...] | None, ...]
    """Per class, b₀ to bₙ₋₁; None if undecided."""
    verdict: Verdict
    components: tuple[Piece, ...] = ()
    """Pieces proved to be distinct: all those of each decided class."""

    @property
    def complete(self) -> bool:
        return None not in self.classes

    @property
    def betti(self) -> list[list[int]] | None:
        """Per class, b₀ to bₙ₋₁; None unless all are proved."""
        return [list(numbers or ()) for numbers in self.classes] if self.complete else None

    @property
    def euler(self) -> list[int | None]:
        """The Euler characteristic of each class."""
        return [None if b is None else euler_characteristic(b) for b in self.classes]


@dataclass(frozen=True)
class Extremum:
    """`value` encloses both the extreme value on the closed box and the value at `point`."""

    point: Vector
    value: Bounds
    tight: bool
    """Whether `value` is exact, or narrower than 10⁻⁸ of the largest |Φ|."""
    exact: Fraction | None = None
    """The value itself, which is then attained at `point`."""

    @property
    def x(self) -> tuple[float, ...]:
        return tuple(map(float, self.point))


@dataclass(frozen=True)
class Extrema:
    """The least and the greatest value on the closed box. After a time-out, wider bounds."""

    network: Network = field(repr=False)
    minimum: Extremum
    maximum: Extremum
    verdict: Verdict

    @property
    def complete(self) -> bool:
        return self.minimum.tight and self.maximum.tight


@dataclass(frozen=True)
class FacePoint:
    """A critical point on a face of the closed box, where Φ rises from that face into the box.

    These are the points at which the sublevel sets change. The box itself counts as a face.
    """

    x: tuple[float, ...]
    box: FloatBox
    value: Bounds
    index: int
    """The number of directions within the face in which Φ falls."""
    walls: tuple[int, ...]
    """Per input: −1 on the lower wall, 1 on the upper, 0 between them."""
    exact: Vector | None = None
    """The point itself, for a piecewise-linear network."""


@dataclass(frozen=True)
class Bar:
    """A component of the sublevel sets, from its minimum until it joins a deeper one."""

    birth: Bounds
    death: Bounds | None
    """None for the deepest minimum."""
    minimum: FacePoint
    saddle: FacePoint | None
    joins: int | None
    """The position of the bar whose component this one joins at the saddle."""
    tied: bool = False
    """Whether its birth or death equals another, or is too close to it to be ordered. The bars are
    right even so, but which of these minima or saddles belongs to which bar is a choice."""

    @property
    def barrier(self) -> Bounds | None:
        """How far one must climb from the minimum to reach a deeper one."""
        if self.death is None:
            return None
        (low, high), (least, most) = map(Fraction, self.birth), map(Fraction, self.death)
        return max(0.0, float_below(least - high)), float_above(most - low)


@dataclass(frozen=True)
class Connection:
    """The two ways down from a saddle of index 1. No point of either is above the saddle."""

    saddle: FacePoint
    minima: tuple[FacePoint, FacePoint]
    ways: tuple[tuple[tuple[float, ...], ...], ...] = field(default=(), repr=False)
    """The corners of a polygon to each minimum, rounded to doubles."""


@dataclass(frozen=True)
class Barcode:
    """The merge tree of the sublevel sets on the closed box, as bars that know what they join."""

    network: Network = field(repr=False)
    verdict: Verdict
    bars: tuple[Bar, ...] = ()
    """By birth; empty unless `complete`."""
    connections: tuple[Connection, ...] = field(default=(), repr=False)
    """Each is proved, even if the barcode is not."""
    points: tuple[FacePoint, ...] = field(default=(), repr=False)
    """By value. For a smooth network, every critical point that changes the sublevel sets (all of
    them if `complete`); for a piecewise-linear one, the ends of the bars."""

    @property
    def complete(self) -> bool:
        return self.verdict.is_proved


@dataclass(frozen=True)
class CriticalCell:
    """A critical vertex of a piecewise-linear function, or a connected union of flat cells."""

    point: Vector
    """A point of it in the open domain."""
    value: Fraction
    indices: tuple[int, ...]
    """It counts as `indices[k]` critical points of index k: the ranks of its local homology."""
    flat: bool
    """Whether it is more than one point."""
    plateau: bool = False
    """Whether it has interior points, so that the gradient vanishes on an open set."""

    @property
    def index(self) -> int | None:
        """The Morse index, if it counts as exactly one critical point."""
        return self.indices.index(1) if sum(self.indices) == 1 else None


@dataclass(frozen=True)
class CriticalCells:
    """The critical vertices and flat critical cells that meet the open domain, by value."""

    network: Network = field(repr=False)
    verdict: Verdict
    cells: tuple[CriticalCell, ...] = ()

    @property
    def complete(self) -> bool:
        return self.verdict.is_proved


@dataclass(frozen=True)
class SampleGroups:
    """Which samples are proved to share a component of their class."""

    network: Network = field(repr=False)
    labels: tuple[int | None, ...] = field(repr=False)
    """Per sample, its class; None on a tie, or if that was not decided."""
    groups: tuple[tuple[int, ...], ...]
    """The positions of samples that share a component, by class and then the largest first."""
    verdict: Verdict
    """Proved if, besides, different groups lie in different components."""

    @property
    def complete(self) -> bool:
        return self.verdict.is_proved

    def together(self, first: int, second: int) -> bool | None:
        """Whether two samples share a component; None if that is undecided."""
        if any(first in group and second in group for group in self.groups):
            return True
        labels = {self.labels[first], self.labels[second]}
        return False if self.complete or (len(labels) == 2 and None not in labels) else None
