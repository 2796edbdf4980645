"""Bounded memory: a skeleton whose table grows too large is finished in two halves.

The halves are the two sides of a cut that was made already. Later cuts subdivide their common wall
in the same way, so they are glued back by the patterns of its vertices once the table is narrow.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symmorse.enclosure.rounding import Mask
from symmorse.regions.linear.patterns import number_patterns, unpack
from symmorse.regions.linear.skeleton import Edges, Skeleton, concatenate, take
from symmorse.regions.linear.steps import CuttingStep

MOST_ENTRIES = 2**22
"""Of a table, before it is halved."""

SAMPLE = 512


def refine(skeleton: Skeleton, steps: Sequence[CuttingStep]) -> None:
    """Make every cut of the steps."""
    tasks = [(step, neuron) for step in steps for neuron in (None, *step.cuts)]
    _Refinement(tasks).finish(skeleton, 0, 1.0)


class _Refinement:
    def __init__(self, tasks: Sequence[tuple[CuttingStep, int | None]]) -> None:
        self.tasks = tasks
        """Enter a step (None), or cut by one of its neurons."""
        self.finished_vertices = 0
        self.finished_share = 0.0

    def finish(self, skeleton: Skeleton, start: int, share: float) -> None:
        """Do the tasks from `start` on, for a patch that is about `share` of the whole."""
        for position in range(start, len(self.tasks)):
            step, neuron = self.tasks[position]
            if skeleton.vertex_count * step.stage.width > MOST_ENTRIES and not step.is_wall:
                self._look_ahead(skeleton, share)
                if (constraint := _balanced_constraint(skeleton)) is not None:
                    self._finish_halves(skeleton, constraint, position, share)
                    return
            if neuron is None:
                skeleton.enter(step)
            else:
                skeleton.cut(neuron)
                if step.is_wall and neuron == step.cuts[-1]:
                    drop_clipped(skeleton)
        self.finished_vertices += skeleton.vertex_count
        self.finished_share += share
        skeleton.require_room(self.finished_vertices, self.tasks[-1][0].stage.width)
        skeleton.budget.report("cutting linear regions", self.finished_share)

    def _finish_halves(self, skeleton: Skeleton, constraint: int, start: int, share: float) -> None:
        other = skeleton.twin()
        _keep_side(other, constraint, positive=False)
        _keep_side(skeleton, constraint, positive=True)
        share /= skeleton.vertex_count + other.vertex_count
        for half in (skeleton, other):
            self.finish(half, start, share * half.vertex_count)
        _glue(skeleton, other, constraint)

    def _look_ahead(self, skeleton: Skeleton, share: float) -> None:
        """Give up when the whole is plainly too large, judging by this patch.

        Each sign change of a pending neuron along an edge is a vertex still to come. The estimate
        is rough, so it must be three times the limit.
        """
        ends = skeleton.edges.ends[:: 1 + skeleton.edge_count // SAMPLE]
        signs = skeleton.vertices.positive[ends] & ~skeleton.made
        coming = np.bitwise_count(signs[:, 0] ^ signs[:, 1]).sum() * skeleton.edge_count / len(ends)
        skeleton.require_room((skeleton.vertex_count + coming) / share / 3, 0)


def _balanced_constraint(skeleton: Skeleton) -> int | None:
    """The cut whose larger side is smallest, if that side is much smaller than the whole."""
    sample = slice(None, None, 1 + skeleton.vertex_count // SAMPLE)
    positive, zeros = skeleton.vertices.positive[sample], skeleton.vertices.zeros[sample]
    above = unpack(positive).sum(axis=0)
    on = np.bincount(zeros.ravel(), minlength=len(above))
    larger = np.maximum(above + on, len(zeros) - above) / len(zeros)
    larger[~(unpack(skeleton.made[None])[0] & skeleton.sides.all(axis=1))] = 1
    return int(larger.argmin()) if larger.min() < 0.85 else None


def _lies_on(skeleton: Skeleton, constraint: int) -> Mask:
    on = np.zeros(skeleton.vertex_count, dtype=bool)
    on[np.flatnonzero(skeleton.vertices.zeros == constraint) // skeleton.dimension] = True
    return on


def _keep(skeleton: Skeleton, kept: Mask) -> None:
    """Only these vertices, in the same order, and the edges between them."""
    skeleton.budget.charge(0)
    inside = kept.take(skeleton.edges.ends)
    ends, slots = take(skeleton.edges, (inside[:, 0] & inside[:, 1]).nonzero()[0])
    edges = Edges((kept.cumsum() - 1).take(ends), slots)
    skeleton.replace(take(skeleton.vertices, kept.nonzero()[0]), edges)


def drop_clipped(skeleton: Skeleton) -> None:
    """Forget the vertices that walls have left without edges."""
    live = np.zeros(skeleton.vertex_count, dtype=bool)
    live[skeleton.edges.ends] = True
    _keep(skeleton, live)


def _keep_side(skeleton: Skeleton, constraint: int, positive: bool) -> None:
    _keep(skeleton, (skeleton.is_positive(constraint) == positive) | _lies_on(skeleton, constraint))
    skeleton.sides[constraint, int(not positive)] = False


def _glue(skeleton: Skeleton, other: Skeleton, constraint: int) -> None:
    """Add the other side of the constraint to the skeleton."""
    skeleton.budget.charge(0)
    ours, theirs = skeleton.vertices, other.vertices
    here, shared = _lies_on(skeleton, constraint).nonzero()[0], _lies_on(other, constraint)
    there, rest = shared.nonzero()[0], (~shared).nonzero()[0]
    # Both halves list a shared vertex's zeros in the same order, as they made it in the same way.
    names = [
        np.hstack([v.positive[i], v.zeros[i].view(np.uint32)])
        for v, i in ((ours, here), (theirs, there))
    ]
    numbers, _ = number_patterns(np.concatenate(names))
    moved = np.empty(other.vertex_count, dtype=np.intp)
    moved[there] = here[numbers[: len(here)].argsort()][numbers[len(here) :]]
    moved[rest] = skeleton.vertex_count + np.arange(len(rest))
    ours.tied[moved[there]] |= theirs.tied[there]

    in_wall = shared.take(other.edges.ends)
    ends, slots = take(other.edges, (~(in_wall[:, 0] & in_wall[:, 1])).nonzero()[0])
    edges = concatenate(skeleton.edges, Edges(moved[ends], slots))
    skeleton.replace(concatenate(ours, take(theirs, rest)), edges)
    skeleton.sides[constraint] = True
