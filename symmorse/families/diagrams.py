"""Bifurcation diagrams. docs/methods/families.md gives the method.

Between events the counts of critical points by index are constant, by the implicit function
theorem. So the events are enclosed, and one ordinary analysis settles each piece that is left.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_tuples, centres, radii, rounded_outward
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS
from symmorse.enclosure.rounding import quiet
from symmorse.errors import InputError
from symmorse.exact import Floats, Vector, float_above, float_below
from symmorse.families.equations import Equations, FlowEquations, GraphEquations
from symmorse.families.events import Marks, Space, search_events
from symmorse.families.gaps import EventFormulas, Gaps, slopes_at_walls
from symmorse.families.grid import TILES_PER_SIDE, Grid, Runs, union
from symmorse.families.lifting import lifted
from symmorse.families.line import Line, LineEquations
from symmorse.families.members import critical_points_of_member
from symmorse.families.reduction import without_monotone_end
from symmorse.families.result import Cause, Cell, Counts, Diagram, Gap, class_of, counts_of
from symmorse.families.symbols import member
from symmorse.morse.result import MorseClass
from symmorse.networks import Box, Graph, Network, has_flow, layered
from symmorse.verdict import Evidence, Verdict, proved, undecided

MOST_PARAMETERS = max(TILES_PER_SIDE)

_LARGEST = 1e100
_NARROW = 64
_SLIVER = 1e-5
"""With several parameters, a piece of a smaller share is not worth an analysis."""
_GRACE_SECONDS = 2
"""After Ctrl-C, for counting in the pieces that are already free of events."""
_GENERIC = ((0.3819, 0.6473, 0.4291), (0.7236, 0.2764, 0.8541))
"""Places in the ranges at which nothing special is likely to happen."""


@quiet
def diagram(network: Network, names: Sequence[str], ranges: Box, budget: Budget) -> Diagram:
    """For a scalar network with just these symbols, each in its closed range."""
    if len(names) > MOST_PARAMETERS:
        raise InputError(f"at most {MOST_PARAMETERS} symbols can vary, not {len(names)}")
    region = rounded_outward(ranges)
    if not (np.abs(region).max() < _LARGEST and radii(region).min() > 1 / _LARGEST):
        raise InputError(f"a range is wider than {_LARGEST:g} or narrower than {1 / _LARGEST:g}")
    try:
        with budget.stopping():
            family = _Family(without_monotone_end(network, budget), tuple(names), ranges)
            return replace(family.diagram(budget), network=network)
    except OutOfReach as stop:
        return without_cells(network, names, ranges, str(stop))


def without_cells(network: Network, names: Sequence[str], ranges: Box, reason: str) -> Diagram:
    whole = as_tuples(rounded_outward(ranges)[None])[0]
    gaps = (Gap(whole[0], Cause.UNDECIDED),) if len(names) == 1 else ()
    return Diagram(network, tuple(names), ranges, (), gaps, 1.0, undecided(reason))


def without_critical_points(
    network: Network, names: Sequence[str], ranges: Box, verdict: Verdict
) -> Diagram:
    """One cell, where the verdict proves that every member in the ranges is C1."""
    sides = tuple((float_above(low), float_below(high)) for low, high in ranges.sides)
    cell = Cell(sides, MorseClass.C1, (0,) * (network.inputs + 1))
    return Diagram(network, tuple(names), ranges, (cell,), (), 0.0, verdict)


class _Family:
    def __init__(self, network: Network, names: tuple[str, ...], ranges: Box) -> None:
        self.network, self.names, self.ranges = network, names, ranges
        self.grid = Grid(rounded_outward(ranges))
        self._counted: dict[Vector, Counts] = {}

    def diagram(self, budget: Budget) -> Diagram:
        network, grid, n = self.network, self.grid, self.network.inputs
        if n + len(self.names) > MAX_TAYLOR_INPUTS:
            raise OutOfReach(f"a search takes at most {MAX_TAYLOR_INPUTS} inputs and symbols")
        line = None if network.domain else self._line()
        self._require_morse_member(budget.share(1 / 2))
        equations = partial(_equations, lifted(network, self.names), n, line)
        formulas: EventFormulas
        if line is None:
            assert network.domain
            space, marks = Space(equations, rounded_outward(network.domain), grid), []
            formulas = lambda _: slopes_at_walls(network)  # noqa: E731
        else:
            start, marked = line.reach(grid, budget.share(1 / 2))
            space = Space(equations, np.array([[-start, start]]), grid)
            marks = [Marks(Cause.INFINITY, marked, np.empty((0, 1 + len(self.names), 2)))]
            formulas = partial(line.leading_coefficients, start=start)
        if not np.abs(space.domain).max() < _LARGEST:
            raise OutOfReach(f"the domain reaches beyond {_LARGEST:g}")
        searching = budget.share(0.85)
        marks += search_events(space, line is None, _wide_runs(marks), searching)
        stop = _reason(searching, budget)
        budget = Budget(_GRACE_SECONDS) if budget.interrupted else budget
        cells = sorted(self._cells(marks, budget), key=lambda cell: cell.box)
        gaps: tuple[Gap, ...] = ()
        if len(self.names) == 1:
            boundary = Cause.INFINITY if line else Cause.WALL
            gaps = Gaps(space, marks, boundary, formulas, self.names[0]).between(cells, budget)
        stop = stop or (budget.reason if budget.exhausted else None)
        reason = "no critical point is degenerate, or leaves the domain, within a cell"
        verdict = undecided(stop) if stop else proved(reason, Evidence.ENCLOSURE)
        return Diagram(
            network, self.names, self.ranges, tuple(cells), gaps, self._open_share(cells), verdict
        )

    def _line(self) -> Line:
        advice = "give a box with --domain"
        if self.network.inputs > 1 or has_flow(self.network):
            raise OutOfReach(f"without a domain, a diagram needs one input and no flow; {advice}")
        try:
            return Line(layered(self.network), self.names)
        except OutOfReach as obstacle:
            raise OutOfReach(f"{obstacle}; {advice}") from None

    def _require_morse_member(self, budget: Budget) -> None:
        """If typical members have no counts, the search for events would never end."""
        for place in _GENERIC:
            sides = zip(self.ranges.sides, place, strict=False)
            values = tuple(low + (high - low) * Fraction(str(t)) for (low, high), t in sides)
            if isinstance(reason := self._count(values, budget), tuple):
                return
        raise OutOfReach(f"typical members have no counts by index ({reason})")

    def _count(self, values: Vector, budget: Budget) -> Counts | str:
        """Or the reason why there is none."""
        network = member(self.network, dict(zip(self.names, values, strict=True)))
        try:
            found = critical_points_of_member(network, budget)
        except InputError as error:  # its flow may blow up
            return str(error)
        if (counts := counts_of(found)) is None:
            return found.verdict.reason
        return self._counted.setdefault(values, counts)

    def _cells(self, marks: list[Marks], budget: Budget) -> Iterator[Cell]:
        grid = self.grid
        pieces = grid.components(grid.complement(union(m.runs for m in marks)))
        for piece in sorted(pieces, key=grid.share, reverse=True):
            if len(self.names) > 1 and grid.share(piece) < _SLIVER:
                return
            boxes = grid.cells(piece)
            with suppress(OutOfReach), budget.stopping():
                if counts := self._counts_on(boxes, budget):
                    yield from [Cell(box, class_of(counts), counts) for box in as_tuples(boxes)]

    def _counts_on(self, boxes: Floats, budget: Budget) -> Counts | None:
        for values, counts in self._counted.items():
            point = np.array(values, dtype=float)  # strictly inside, so its rounding is harmless
            if ((boxes[..., 0] < point) & (point < boxes[..., 1])).all(1).any():
                return counts
        budget.charge()
        roomiest = boxes[(radii(boxes) / radii(self.grid.region)).min(1).argmax()]
        values = tuple(map(Fraction, centres(roomiest).tolist()))
        found = self._count(values, budget.share(1 / 2))
        return found if isinstance(found, tuple) else None

    def _open_share(self, cells: list[Cell]) -> float:
        """Of the exact ranges, which the region may exceed by a rounding."""
        grid = self.grid
        covered = grid.runs(np.array([cell.box for cell in cells]).reshape(-1, len(self.names), 2))
        excess = math.prod(
            (Fraction(high) - Fraction(low)) / (b - a)
            for (low, high), (a, b) in zip(grid.region.tolist(), self.ranges.sides, strict=True)
        )
        return min(1.0, grid.share(grid.complement(covered)) * float(excess) * (1 + 1e-9))


def _wide_runs(marks: list[Marks]) -> Runs:
    """Narrow ones are still searched, since their ends may then be known exactly."""
    runs = union(m.runs for m in marks)
    return runs[runs[:, 1] - runs[:, 0] > _NARROW]


def _reason(share: Budget, whole: Budget) -> str | None:
    """Why the search stopped short. The rest of the time is kept for counting."""
    if not share.exhausted:
        return None
    return (
        whole.reason
        if whole.exhausted
        else f"the {'time' if share.steps_left else 'step'} limit was reached"
    )


def _equations(
    network: Network, inputs: int, line: Line | None, region: Floats, budget: Budget
) -> Equations:
    if has_flow(network):
        return FlowEquations(network, inputs, region, budget)
    graph = Graph.of(network)
    return LineEquations(graph, line) if line else GraphEquations(graph, inputs)
