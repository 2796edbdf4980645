"""The whole line: where its two tails begin, and for which parameters they may have an event."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_balls, centres
from symmorse.enclosure.layers import alternating_layers
from symmorse.enclosure.rounding import Ball, Mask
from symmorse.exact import Floats
from symmorse.families.equations import GraphEquations, System
from symmorse.families.grid import Grid, Runs, union
from symmorse.families.symbols import symbol
from symmorse.families.tails import Findings, Tail
from symmorse.networks import MLP, Graph

_DOUBLINGS, _RUNGS = 10, 4
_SMALL_SHARE = {1: 1e-6, 2: 4e-3, 3: 5e-2}
"""By the number of parameters, what a few events leave open; longer tails would gain nothing."""
_TOLERABLE_SHARE = 0.02
_FIRST_BOXES, _BATCH, _WORTH_A_TAIL = 64, 4096, 32


class Reach(NamedTuple):
    """The tails are |x| ≥ start, and have no event outside the marked tiles."""

    start: float
    marked: Runs


class Line:
    def __init__(self, network: MLP, names: Sequence[str]) -> None:
        self._network, self._names = network, names
        self._tails = [Tail(network, names, direction) for direction in (-1, 1)]

    def _starts(self, values: Floats) -> Iterator[float]:
        """Powers of two, from about where the first layer has stopped bending."""
        first = alternating_layers(self._network)[0]
        at = dict(zip(map(symbol, self._names), values.tolist(), strict=True))
        w, b = (np.abs([complex(e.xreplace(at)) for e in M.to_sympy()]) for M in (first.W, first.b))
        bends = np.nan_to_num((b[w > 0] + 1) / w[w > 0], nan=1).clip(2.0**-200, 2.0**200)
        power = np.ceil(np.log2(np.median(bends))) if len(bends) else 0
        return (2.0 ** (power + k) for k in range(1, _DOUBLINGS + 1))

    def empty_from(self, budget: Budget) -> float:
        """Without parameters, a bound of all critical points."""
        nothing = Ball.exact(np.zeros((1, 0)))
        for start in self._starts(nothing.mid[0]):
            budget.charge()
            if all(tail(nothing, start).is_empty[0] for tail in self._tails):
                return start
        raise OutOfReach("the derivative is not shown to keep its sign far out")

    def reach(self, grid: Grid, budget: Budget) -> Reach:
        """Tails that start further out are simpler, but leave more to the search between them."""
        tried: list[tuple[float, Reach]] = []
        for start in self._starts(centres(grid.region)):
            marked = self._marked(grid, start, budget)
            tried.append((grid.share(marked), Reach(start, marked)))
            shares = [share for share, _ in tried]
            is_stuck = len(tried) > 2 and 0.9 * shares[-3] < shares[-1] and min(shares) < 1 / 4
            # Where a first weight passes 0, the open share only halves as the search doubles.
            is_slow = len(tried) > 1 and shares[-2] / 3 < shares[-1] < _TOLERABLE_SHARE
            if shares[-1] < _SMALL_SHARE[len(grid.region)] or is_stuck or is_slow:
                break
        least = min(share for share, _ in tried)
        return next(reach for share, reach in tried if share <= 1.1 * least)

    def _marked(self, grid: Grid, start: float, budget: Budget) -> Runs:
        """Bisection. A box whose corners all fail as points is marked whole."""
        boxes, marks = _cut(grid, grid.region[None], _FIRST_BOXES), []
        corners = np.array(list(product((0, 1), repeat=len(grid.region))))
        while len(boxes):
            budget.charge(len(batch := boxes[:_BATCH]))
            points = batch[:, np.arange(len(grid.region)), corners].reshape(-1, len(grid.region))
            quiet = self._is_quiet(Ball.concatenate([as_balls(batch), Ball.exact(points)]), start)
            has_hope = quiet[len(batch) :].reshape(len(batch), -1).any(1)
            has_hope &= np.diff(grid.tiles(batch)).max((1, 2)) > 1
            failed = ~quiet[: len(batch)]
            marks.append(grid.runs(batch[failed & ~has_hope]))
            boxes = np.concatenate([boxes[_BATCH:], _cut(grid, batch[failed & has_hope], 256)])
        return union(marks)

    def _is_quiet(self, boxes: Ball, start: float) -> Mask:
        left, right = (tail(boxes, start).is_quiet for tail in self._tails)
        return left & right

    def has_no_degenerate_point(self, boxes: Ball) -> Mask:
        """For boxes of (x, parameters): whether that holds from each one outward."""
        cleared = np.zeros(boxes.shape[0], bool)
        for tail, start in zip(self._tails, (-boxes.upper[:, 0], boxes.lower[:, 0]), strict=True):
            if (far := start > 0).any():
                # A rate that depends on a parameter is blurred by a late start, so try earlier.
                starts = np.outer(4.0 ** -np.arange(_RUNGS), start[far]).ravel()
                found = tail(Ball.concatenate([boxes[far, 1:]] * _RUNGS), starts)
                cleared[far] = (found.is_empty | found.is_regular).reshape(_RUNGS, -1).any(0)
        return cleared

    def leading_coefficients(self, box: Floats, start: float) -> list[Any] | None:
        """Formulas whose zeros are the only events of the tails in a box of parameters."""
        found: list[Findings] = [tail(as_balls(box[None]), start) for tail in self._tails]
        if not all(side.is_quiet[0] or side.is_regular[0] for side in found):
            return None
        return [side.leading[0] for side in found if not side.is_quiet[0]]


class LineEquations(GraphEquations):
    """Far out, a tail clears at once what would take Taylor models many boxes."""

    def __init__(self, graph: Graph, line: Line) -> None:
        super().__init__(graph, 1)
        self._line = line

    def system(self, boxes: Ball, on_wall: bool) -> System:
        found = super().system(boxes, on_wall)
        if len(found.alive) < _WORTH_A_TAIL:
            return found
        left = ~self._line.has_no_degenerate_point(boxes[found.alive])
        return System(found.alive[left], found.terms[left], found.error_by_side[left])


def _cut(grid: Grid, boxes: Floats, count: int) -> Floats:
    """Halved at least once, and until there are so many: a call costs more than a box."""
    while (can_split := (lengths := np.diff(grid.tiles(boxes))[..., 0]).max(1) > 1).any():
        halves = grid.halves(boxes[can_split], lengths[can_split].argmax(1))
        if len(boxes := np.concatenate([boxes[~can_split], halves])) >= count:
            break
    return boxes
