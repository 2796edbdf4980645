"""What is known about the critical points of a family of networks."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any

from symmorse.morse.result import Bounds, CriticalPoints, FloatBox, MorseClass
from symmorse.networks import Box, Network
from symmorse.verdict import Verdict

Counts = tuple[int, ...]
"""The number of critical points of index 0 to n."""


def counts_of(found: CriticalPoints) -> Counts | None:
    """None unless every critical point is known and non-degenerate."""
    indices = [point.index for point in found.points]
    if not found.complete or None in indices:
        return None
    return tuple(map(indices.count, range(found.network.inputs + 1)))


def class_of(counts: Counts) -> MorseClass:
    return MorseClass.C2 if any(counts) else MorseClass.C1


class Cause(StrEnum):
    """Why the counts change between two cells."""

    FOLD = "fold"
    DEGENERATE = "degenerate point"
    WALL = "wall"
    INFINITY = "infinity"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Cell:
    """At every parameter in the closed box, the critical points are non-degenerate and so many."""

    box: FloatBox
    morse_class: MorseClass
    indices: Counts


@dataclass(frozen=True)
class Gap:
    """With one parameter, a stretch that no cell covers."""

    range: Bounds
    cause: Cause
    """Any but `UNDECIDED` is proved to occur in the range."""
    exact: Any = None
    """A SymPy number, if the cells on both sides are proved to keep their counts up to it."""
    near: tuple[float, ...] | None = None
    """About where in the domain it happens."""


@dataclass(frozen=True)
class Diagram:
    """A bifurcation diagram: cells of parameters with disjoint interiors, and what is between."""

    network: Network = field(repr=False)
    symbols: tuple[str, ...]
    ranges: Box
    cells: tuple[Cell, ...] = field(repr=False)
    gaps: tuple[Gap, ...] = field(repr=False)
    open_share: float
    """An upper bound of the share of the ranges' volume that no cell covers."""
    verdict: Verdict
    """Proved if the search ran to its end; the cells hold either way."""

    def at(self, *values: float | Fraction) -> Cell | None:
        """A cell that holds these values of the symbols."""
        inside = (
            cell
            for cell in self.cells
            if all(low <= t <= high for t, (low, high) in zip(values, cell.box, strict=True))
        )
        return next(inside, None)

    def interval(self, cell: Cell) -> tuple[Any, Any]:
        """With one symbol, the ends of the open interval that has a cell's counts.

        An end is a SymPy number where it is known exactly, and otherwise the cell's own float.
        """
        ((low, high),) = cell.box
        exact = {end: gap.exact for gap in self.gaps if gap.exact is not None for end in gap.range}
        return exact.get(low, low), exact.get(high, high)


@dataclass(frozen=True)
class Member:
    """One network of a family."""

    values: dict[str, Any]
    morse_class: MorseClass
    network: Network = field(repr=False)


@dataclass(frozen=True)
class CommonClass:
    """The verdict is refuted when two members differ in class."""

    morse_class: MorseClass | None
    verdict: Verdict
    members: tuple[Member, ...] = ()
    """One of each class that was met."""


@dataclass(frozen=True)
class Stability:
    """Whether all networks with each weight and bias within the radius have the same counts."""

    radius: Fraction
    verdict: Verdict
    """The witness of a refutation is a network that differs."""
    indices: Counts | None
    other: CriticalPoints | None = field(default=None, repr=False)
    """Those of the network that differs."""
