"""Taylor models in ξ carried from time 0 to time 1, many at once, each with its own steps.

The true solution is h(t, ξ) = p(t, ξ) + e(t, ξ) for every complex ξ with |ξᵢ| ≤ 1, or for every
real one once a kink has been met. The polynomial p is a float approximation. The error e is kept in
a zonotope, so that it turns with the flow instead of being wrapped in a larger box at each step.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.flow.cells import rows_of, stacked
from symmorse.enclosure.flow.control import Accuracy, choose_step, up_to_kinks
from symmorse.enclosure.flow.expansion import Expansion, jacobian_basis
from symmorse.enclosure.flow.polynomials import Basis, basis_of, up
from symmorse.enclosure.flow.program import Program
from symmorse.enclosure.flow.propagation import box_generators, hull, reduced, transition
from symmorse.enclosure.rounding import Ball, Indices, Mask
from symmorse.exact import Floats

SHORTEST_STEP = 2.0**-38
MAX_STEPS = 20_000
MOST_FAILURES, FORGIVEN = 4, 1 / 4
"""A step whose tube is not confirmed is cut to a third. Each good step makes up for a share."""
POINT_ORDER, POINT_TOLERANCE = 16, 1e-15
BATCH_SIZE = 450_000
"""Doubles in the largest arrays of a step."""


class Obstacle(IntEnum):
    NONE, KINK, SPEED, ERROR, LENGTH, NEARBY = range(6)

    def __str__(self) -> str:
        return _REASONS[self]

    def near(self, x: Floats) -> str:
        place = ", ".join(f"{t:.6g}" for t in x)
        return f"the flow could not be enclosed up to T near x = ({place}): {self!s}"


_REASONS = {
    Obstacle.NONE: "",
    Obstacle.KINK: "the solution may meet a kink of an activation, where the field is not analytic",
    Obstacle.SPEED: "the steps became too short, as the field varies too fast or is singular there",
    Obstacle.ERROR: "the bound of the error grew too large, as the solution is so sensitive",
    Obstacle.LENGTH: f"it needs over {MAX_STEPS} steps",
    Obstacle.NEARBY: "the solutions that start very close to it could not be enclosed together",
}


class Models(NamedTuple):
    """The first axis runs over models. Each solution exists up to its `time`."""

    terms: Floats
    """(model, monomial in ξ, state)"""
    generators: Floats
    """Of the error's zonotope. The last block of columns is always diagonal."""
    time: Floats
    dt: Floats
    """The step to try next."""
    failures: Floats
    met_kink: Mask
    obstacle: Indices

    @staticmethod
    def starting(terms: Floats, error: Floats) -> Models:
        zeros = np.zeros(len(terms))
        counts = zeros.astype(np.intp)
        return Models(
            terms, box_generators(error), zeros, zeros + 1, zeros.copy(), zeros > 0, counts
        )

    @property
    def error(self) -> Floats:
        """(model, state)"""
        return hull(self.generators)

    @property
    def is_running(self) -> Mask:
        return np.asarray((self.time < 1) & (self.obstacle == Obstacle.NONE))


class Advance(NamedTuple):
    models: Models
    crowding: Floats
    worst_axis: Indices


def advance(
    program: Program, basis: Basis, models: Models, accuracy: Accuracy, steps: int, budget: Budget
) -> Advance:
    """Try one more step in each model, after so many. Raises `OutOfReach`."""
    count, parts = len(models.time), []
    size = -(-count // -(-count // models_per_batch(program, basis)))
    for first in range(0, count, size):
        rows = slice(first, first + size)
        batch = rows_of(models, rows)
        budget.charge(step_cost(program, basis, len(batch.time)))
        parts.append(_advance(program, basis, batch, rows_of(accuracy, rows)))
    moved, crowding, axes = zip(*parts, strict=True)
    models = stacked(moved)
    models = models._replace(generators=reduced(models.generators, steps + 2))
    if steps >= MAX_STEPS:
        models.obstacle[models.is_running] = Obstacle.LENGTH
    return Advance(models, np.concatenate(crowding), np.concatenate(axes))


def _advance(program: Program, basis: Basis, models: Models, accuracy: Accuracy) -> Advance:
    error = models.error.T
    expansion = Expansion(program, basis, models.terms.transpose(1, 2, 0), models.time)
    choice = choose_step(expansion, accuracy, models.dt, 1 - models.time, error)
    step, found = choice.step, transition(choice.step, error)
    if program.has_jumps and (in_doubt := step.meets_kink(found.tube)).any():
        # A slope that is in doubt over a long step would spoil the derivatives for good.
        shorter = up_to_kinks(step, 1 - models.time, found.tube)
        if (in_doubt & (2 * shorter.dt < step.dt)).any():
            step, found = shorter, transition(shorter, error)
    final, rounding = step.final()
    local = up(found.local + rounding)
    is_confirmed = found.valid & np.isfinite(local).all(0)
    moves, fails = choice.is_accurate & is_confirmed, choice.is_accurate & ~is_confirmed
    carried = np.where(moves[:, None, None], found.matrix @ models.generators, models.generators)
    dt = np.where(fails, step.dt / 3, choice.next_dt)
    failures = np.maximum(models.failures + fails - FORGIVEN * moves, 0)
    time = models.time + step.dt * moves
    obstacle = np.where((dt < SHORTEST_STEP) & (time < 1), Obstacle.SPEED, Obstacle.NONE)
    moved = Models(
        np.where(moves[:, None, None], final.transpose(2, 0, 1), models.terms),
        np.concatenate([carried, box_generators(np.where(moves, local, 0).T)], 2),
        time,
        dt,
        failures,
        models.met_kink | (moves & step.meets_kink(found.tube)),
        np.where(failures > MOST_FAILURES, Obstacle.ERROR, obstacle),
    )
    return Advance(moved, choice.crowding, choice.worst_axis)


def integrate_points(program: Program, start: Ball, budget: Budget, past_kinks: bool) -> Models:
    """From initial states (model, state), to nearly full precision, or until the budget ends."""
    basis, count = basis_of(1, POINT_ORDER), start.shape[0]
    models, rows = Models.starting(start.mid[:, None], start.rad), np.arange(count)
    ended, places = [], []
    for steps in range(MAX_STEPS + 1):
        accuracy = Accuracy(np.full(len(rows), POINT_TOLERANCE), np.ones(len(rows)))
        # A batch is never left half done, so that every model has a time that it has reached.
        if not budget.exhausted:
            budget.spend(step_cost(program, basis, len(rows)))
            models = advance(program, basis, models, accuracy, steps, Budget()).models
        if not past_kinks:
            models.obstacle[models.met_kink] = Obstacle.KINK
        if (stops := ~models.is_running | budget.exhausted).any():
            done = rows_of(models, stops)
            ended.append(done._replace(generators=box_generators(done.error)))
            places.append(rows[stops])
            models, rows = rows_of(models, ~stops), rows[~stops]
        if not len(rows):
            break
    return rows_of(stacked(ended), np.concatenate(places).argsort())


def step_cost(program: Program, basis: Basis, count: int) -> int:
    """In budget steps, of some microseconds each."""
    return 100 + count * program.size * (basis.size + 4 * program.states) // 400


def models_per_batch(program: Program, basis: Basis) -> int:
    tangents = program.states * jacobian_basis(basis).size
    return max(1, min(512, BATCH_SIZE // (program.size * max(basis.size, tangents))))
