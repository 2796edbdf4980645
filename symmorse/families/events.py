"""The parameters at which a critical point may be degenerate, or lie on a wall.

The work is cut into tasks that own a part of the parameters. Those that promise the most volume
for the fewest boxes go first, so one hard place starves nothing. A long run uses every core.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from concurrent.futures import Executor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import joined
from symmorse.enclosure.rounding import quiet
from symmorse.exact import Floats
from symmorse.families.equations import Equations
from symmorse.families.grid import Grid, Runs, union
from symmorse.families.pruning import Pruner, first_boxes, walls
from symmorse.families.result import Cause
from symmorse.parallel import finished, local_pool

_BATCHES_PER_TASK = 16
_BATCHES_TO_SHARE = 4
"""A task that has more than this waiting is cut in two."""
_MOST_BOXES_PER_SHARE = 2**28
"""A large task that needs more boxes than this for the share that it would gain is left open."""
_SECONDS_ALONE = 3
_TASKS_PER_ROUND = 64


class Marks(NamedTuple):
    """Closed tiles that hold all events of one cause."""

    cause: Cause
    runs: Runs
    spots: Floats
    """With one parameter, boxes of (x, parameter) that hold the events."""


class Space(NamedTuple):
    """Where events are sought. It travels to the workers, which make their own equations."""

    equations: Callable[[Floats, Budget], Equations]
    """For a region of (x, parameters)."""
    domain: Floats
    grid: Grid


@dataclass(frozen=True)
class _Task:
    cause: Cause
    boxes: Floats
    marked: Runs


class _Progress(NamedTuple):
    task: _Task
    spots: Floats
    steps: int
    batch: int


def search_events(space: Space, has_walls: bool, given_up: Runs, budget: Budget) -> list[Marks]:
    """Whatever is left when the budget ends is marked as undecided. `given_up` is not searched."""
    starts = {Cause.DEGENERATE: first_boxes(space.domain), Cause.WALL: walls(space.domain)}
    causes = list(starts) if has_walls else [Cause.DEGENERATE]
    tasks = [_Task(cause, _over(starts[cause], space.grid.region), given_up) for cause in causes]
    marks: list[Marks] = []
    with suppress(OutOfReach), budget.stopping():
        _run(space, tasks, marks, budget)
    return [*marks, *(_left_open(space, task) for task in tasks)]


def _over(boxes: Floats, region: Floats) -> Floats:
    return np.concatenate([boxes, np.broadcast_to(region, (len(boxes), *region.shape))], 1)


def _run(space: Space, tasks: list[_Task], marks: list[Marks], budget: Budget) -> None:
    """Every event stays in `tasks` or in `marks` at every instant, so Ctrl-C may come anywhere."""
    # Under a limit of steps the outcome must be repeatable, so the work stays in this process.
    alone, pool = Budget(_SECONDS_ALONE) if math.isinf(budget.steps_left) else None, None
    with ExitStack() as stack:
        while tasks:
            budget.charge(0)
            budget.report("searching for bifurcations")
            if alone is not None and alone.exhausted and len(tasks) > 1:
                alone, pool = None, stack.enter_context(local_pool())
            tasks.sort(key=lambda task: len(task.boxes) / _share(space, task))
            with closing(_round(space, tasks, pool, budget)) as results:
                for task, (rest, spots, steps, batch) in results:
                    budget.spend(steps)
                    marks.append(Marks(task.cause, rest.marked, spots))
                    for part in _parts(space, rest, batch):
                        if _is_hopeless(space, part, batch):
                            marks.append(_left_open(space, part))
                        else:
                            tasks.append(part)
                    tasks[:] = [other for other in tasks if other is not task]
                    budget.charge(0)


def _round(
    space: Space, tasks: list[_Task], pool: Executor | None, budget: Budget
) -> Generator[tuple[_Task, _Progress]]:
    work = partial(_advance, space, budget.seconds_left, budget.steps_left)
    yield from finished(work, tasks[: _TASKS_PER_ROUND if pool else 1], pool)


@quiet
def _advance(space: Space, seconds: float, steps: float, task: _Task) -> _Progress:
    """Work on a task for a while, its oldest boxes first."""
    budget, n = Budget(seconds, steps), len(space.domain)
    equations = space.equations(_hull(task.boxes), budget)
    pruner, size = Pruner(equations, space.domain, space.grid), equations.batch
    boxes, marked, spots, count = task.boxes, task.marked, [], 0
    while len(boxes) and count < _BATCHES_PER_TASK * size and not budget.exhausted:
        outcome = pruner.step(boxes[:size], task.cause is Cause.WALL)
        count += len(boxes[:size])
        budget.spend(len(boxes[:size]))
        marked = union([marked, outcome.marked]) if len(outcome.marked) else marked
        boxes = np.concatenate([boxes[size:], outcome.children])
        is_marked = space.grid.covers(marked, boxes[:, n:])
        if len(space.grid.region) == 1:
            spots += [outcome.spots, boxes[is_marked]]
        boxes = boxes[~is_marked]
    rest = replace(task, boxes=boxes, marked=marked)
    return _Progress(rest, joined(spots, boxes.shape[1]), count, size)


def _hull(boxes: Floats) -> Floats:
    return np.column_stack([boxes[..., 0].min(0), boxes[..., 1].max(0)])


def _parts(space: Space, task: _Task, batch: int) -> list[_Task]:
    """A large task cut in two across its longest parameter."""
    if len(task.boxes) <= _BATCHES_TO_SHARE * batch:
        return [task] if len(task.boxes) else []
    n, grid = len(space.domain), space.grid
    hull = _hull(task.boxes[:, n:])[None]
    lengths = np.diff(grid.tiles(hull))[..., 0]
    if lengths.max() == 1:
        return [task]
    parts = []
    for half in grid.halves(hull, lengths.argmax(1)):
        boxes = task.boxes.copy()
        boxes[:, n:] = boxes[:, n:].clip(half[:, :1], half[:, 1:])
        parts.append(replace(task, boxes=boxes[(boxes[:, n:, 0] < boxes[:, n:, 1]).all(1)]))
    return [part for part in parts if len(part.boxes)]


def _share(space: Space, task: _Task) -> float:
    return space.grid.volume(_hull(task.boxes[:, len(space.domain) :])[None])


def _is_hopeless(space: Space, task: _Task, batch: int) -> bool:
    return len(task.boxes) > max(
        _BATCHES_TO_SHARE * batch, _MOST_BOXES_PER_SHARE * _share(space, task)
    )


def _left_open(space: Space, task: _Task) -> Marks:
    shadows = np.unique(task.boxes[:, len(space.domain) :], axis=0)
    return Marks(Cause.UNDECIDED, space.grid.runs(shadows), task.boxes[:0])
