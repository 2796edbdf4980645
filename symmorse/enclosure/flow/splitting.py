"""The flow from boxes, by automatic domain splitting (Wittig and others, 2015).

A model that has become too wide for its tolerance is halved where it stands, so the halves share
the steps that came before. Their discs lie inside its own. Where another frame would need far fewer
tiles, the flow is started again in that.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.flow.cells import CELL_SHARE, Cells, rows_of, stacked
from symmorse.enclosure.flow.control import Accuracy
from symmorse.enclosure.flow.frames import better_frames
from symmorse.enclosure.flow.integrator import (
    Models,
    Obstacle,
    advance,
    integrate_points,
    models_per_batch,
)
from symmorse.enclosure.flow.legs import legs_of
from symmorse.enclosure.flow.polynomials import Basis, basis_of, flat, up
from symmorse.enclosure.flow.program import compiled, size_problem
from symmorse.enclosure.flow.propagation import box_generators
from symmorse.enclosure.flow.tiles import Tiles
from symmorse.enclosure.rounding import UNIT, Ball, Indices, Mask, gamma, quiet
from symmorse.exact import Floats
from symmorse.networks import Box, Layer, Network

ORDERS = {1: 14, 2: 8, 3: 6, 4: 5, 5: 4, 6: 4, 7: 3, 8: 3}
"""By number of inputs, and 2 for more."""
TOLERANCES = {14: 3e-5, 8: 1.5e-2, 6: 1.5e-2}
ROUGH_TOLERANCE = 2e-2
KINKED_ORDER = 4
"""A kink leaves an error of order 2 in any case."""
MAX_INPUTS = 16
CROWDED = 1 / 10
"""The share of its tolerance from which on a model is halved; the rest is for the step."""
EARLY, KINKED_EARLY = 400.0, 10.0
"""How much smaller the tolerance is at time 0, since early errors grow."""
SIZE_WEIGHT = 1e-3
FINEST_CELL = 2.0**13 * UNIT
"""Relative to the region's reach from the origin."""
MAX_DEPTH = 160
TIGHTENING, KINKED_TIGHTENING = 16, 1.5
"""Of the tolerance, when a tile is redone. Past a kink, it is halving the tile that helps."""
BATCHES_PER_COHORT = 8
RIDGE_TIGHTENING = 2
"""Where a new frame pays, the flow also magnifies errors most."""
FIRST_TURN, TURN_PERIOD = 3, 1
"""After so many halvings for each input, and then every so many, other frames are weighed."""


def tiling_problem(network: Network) -> str | None:
    """Why the flow cannot be enclosed from boxes at all, if that is so."""
    problems = [size_problem(leg) for leg in legs_of(network)]
    if network.inputs > MAX_INPUTS:
        return f"boxes are integrated for at most {MAX_INPUTS} inputs, not {network.inputs}"
    return next(filter(None, problems), None)


class Cohort(NamedTuple):
    """Models that have tried the same number of steps of one leg."""

    cells: Cells
    models: Models
    leg: int = 0
    steps: int = 0

    @property
    def size(self) -> int:
        return len(self.cells.number)

    def part(self, index: Indices | Mask) -> Cohort:
        return self._replace(cells=rows_of(self.cells, index), models=rows_of(self.models, index))

    def parts(self, count: int) -> list[Cohort]:
        """Neighbours stay together, so that a run that is cut short has finished whole areas."""
        x = self.cells.middle
        order = x[:, np.ptp(x / self.cells.extent.mean(0), axis=0).argmax()].argsort(kind="stable")
        return [self.part(rows) for rows in np.array_split(order, min(count, self.size))]


def joined(cohorts: list[Cohort]) -> Cohort:
    cells, models = stacked(c.cells for c in cohorts), stacked(c.models for c in cohorts)
    return cohorts[0]._replace(cells=cells, models=models)


def by_leg(starting: list[Cohort]) -> list[Cohort]:
    legs = sorted({cohort.leg for cohort in starting})
    return [joined([cohort for cohort in starting if cohort.leg == leg]) for leg in legs]


class Ending(NamedTuple):
    cells: Cells
    tiles: Tiles
    obstacle: Indices


class Branching(NamedTuple):
    """Cells that were halved along these axes or, with the axis −1, covered in a new frame."""

    parents: Indices
    axes: Indices
    children: Cells


@dataclass
class Progress:
    """What a run has done. The cells that it makes are numbered −1, −2, … in their order."""

    waiting: list[Cohort]
    starting: list[Cohort] = field(default_factory=list)
    """These wait for company."""
    branchings: list[Branching] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)
    made: int = 0
    finished: float = 0.0
    """A share of the region's volume."""

    def branch(self, parents: Cells, axes: Indices, children: Cells) -> Cells:
        children = children._replace(number=-1 - self.made - np.arange(len(children.number)))
        self.made += len(children.number)
        self.branchings.append(Branching(parents.number.copy(), axes, children))
        return children._replace(number=children.number.copy())


class BoxFlow:
    """Integrates one network from boxes.

    With `past_kinks`, the variational equations run along, and the outputs of the tiles are Φ, then
    ∂Φ/∂x₁, and so on. Otherwise a model stops at a kink, and every tile is holomorphic. For
    `existence` alone, there are no derivatives, and no cell gets a new frame.
    """

    def __init__(
        self, network: Network, box: Box, past_kinks: bool = False, existence: bool = False
    ) -> None:
        self.region = as_balls(rounded_outward(box))
        legs, n = legs_of(network), network.inputs
        self.past_kinks, self.tangents = past_kinks, n * (past_kinks and not existence)
        self.legs, self._turns = legs, n > 1 and not existence
        self.programs = [compiled(leg, directions=self.tangents) for leg in legs]
        order = min(ORDERS.get(n, 2), KINKED_ORDER if past_kinks else math.inf)
        self.basis, self._with_time = basis_of(n, int(order)), basis_of(n + 1, int(order))
        joints = [after.lift.after(leg.readout) for leg, after in pairwise(legs)]
        self._maps = [self._blocks(layer) for layer in (legs[0].lift, *joints, legs[-1].readout)]
        """The affine maps before, between and after the legs."""
        self.outputs = network.outputs * (1 + self.tangents)
        self.stretch = np.abs(legs[0].lift.W.floats).max(0)
        """How far each input moves the initial state."""
        self.tolerance = TOLERANCES.get(self.basis.order, ROUGH_TOLERANCE)
        """Gives tiles of a size that suits the order."""
        self.tightening = KINKED_TIGHTENING if past_kinks else TIGHTENING

    def can_halve(self, cells: Cells, axes: Indices) -> Mask:
        at = np.arange(len(axes)), axes
        reach = np.maximum(self.region.magnitude[axes], np.abs(cells.centre[at]))
        is_wide = cells.radius[at] > FINEST_CELL * reach + 2.0**-900
        return np.asarray(is_wide & (cells.depth < MAX_DEPTH))

    def _blocks(self, layer: Layer) -> tuple[Ball, Ball]:
        copies, b = np.eye(1 + self.tangents), Ball.of(layer.b)
        W = Ball.of(layer.W).map(lambda entries: np.kron(copies, entries))
        return W, b.map(lambda column: np.kron(copies[0], column[:, 0]))

    def _mapped(self, k: int, models: Models) -> Models:
        """The models after an affine map, at time 0 of the next leg."""
        W, b = self._maps[k]
        image = models.terms @ W.map(np.transpose)
        image = Ball.concatenate([image[:, :1] + b, image[:, 1:]], 1)
        error = up((W @ models.generators).magnitude.sum(2) + image.rad.sum(1))
        return Models.starting(image.mid, error)._replace(met_kink=models.met_kink)

    def start(self, cells: Cells) -> Cohort:
        """From x = S(centre + radius·ξ)."""
        count, n = cells.centre.shape
        u = np.zeros((count, self.basis.size, n))
        u[:, 0], u[:, 1 : n + 1] = cells.centre, box_generators(cells.radius)
        x = Ball.exact(u) @ cells.frame.mT
        terms = np.zeros((count, self.basis.size, 1 + self.tangents, n))
        terms[:, :, 0], terms[:, 0, 1:] = x.mid, np.eye(n)[: self.tangents]
        error = np.pad(up(x.rad.sum(1)), ((0, 0), (0, n * self.tangents)))
        return Cohort(cells, self._mapped(0, Models.starting(flat(terms, 2), error)))

    def obstacles_at(self, points: Floats, budget: Budget) -> Indices:
        """What stops the flow from single points, so that no smaller box would help. A guess."""
        models = self.start(Cells.of(Ball.exact(points), 0)).models
        models, obstacles = models._replace(terms=models.terms[:, :1]), models.obstacle.copy()
        for k, program in enumerate(self.programs, 1):
            start = Ball(models.terms[:, 0], models.error)
            models = integrate_points(program, start, budget, self.past_kinks)
            obstacles = np.where(obstacles == Obstacle.NONE, models.obstacle, obstacles)
            models = self._mapped(k, models)
        return obstacles

    @quiet
    def run(self, cohorts: list[Cohort], depth: int, budget: Budget) -> Progress:
        """Carry on, last first, until the budget ends or a cell is halved to this depth."""
        progress = Progress(list(cohorts))
        waiting = progress.waiting
        with suppress(OutOfReach):
            while waiting and waiting[-1].cells.depth.max() < depth:
                waiting[-1:] = self._after_a_step(waiting[-1], progress, budget)
        return progress

    def _after_a_step(self, cohort: Cohort, progress: Progress, budget: Budget) -> list[Cohort]:
        cells, models, leg, steps = cohort
        program = self.programs[leg]
        most = BATCHES_PER_COHORT * models_per_batch(program, self._with_time)
        if cohort.size > most:
            return cohort.parts(2)
        tolerance = cells.tolerance * (KINKED_EARLY if self.past_kinks else EARLY) ** (
            models.time - 1
        )
        accuracy = Accuracy(tolerance, SIZE_WEIGHT * 0.5 ** (cells.depth / self.basis.variables))
        models, crowding, axes = advance(program, self._with_time, models, accuracy, steps, budget)
        if not self.past_kinks:
            models.obstacle[models.met_kink] = Obstacle.KINK
        is_crowded = models.is_running & (crowding > CROWDED)
        models.obstacle[is_crowded & ~self.can_halve(cells, axes)] = Obstacle.NEARBY
        is_crowded &= models.is_running
        cohort = Cohort(cells, models, leg, steps + 1)
        if not (stays := models.is_running).all():
            self._finish(cohort.part(~stays), progress)
        n = self.basis.variables
        is_due = (
            is_crowded & (cells.depth >= FIRST_TURN * n) & (cells.depth % (TURN_PERIOD * n) == 0)
        )
        if self._turns and is_due.any():
            stays[is_due] = ~self._turn(cohort.part(is_due), progress)
        if (is_crowded := is_crowded & stays).any():
            halves = self._halved(cohort.part(is_crowded), axes[is_crowded], progress)
            cohort = joined([cohort.part(stays & ~is_crowded), halves])
        elif not stays.all():
            cohort = cohort.part(stays)
        return [cohort] if cohort.size else []

    def _finish(self, cohort: Cohort, progress: Progress) -> None:
        """Record the tiles of the models that end here. The others start the next leg."""
        is_through = cohort.models.obstacle == Obstacle.NONE
        goes_on = is_through & (cohort.leg + 1 < len(self.programs))
        mapped = Cohort(cohort.cells, self._mapped(cohort.leg + 1, cohort.models), cohort.leg + 1)
        if goes_on.any():
            progress.starting.append(mapped.part(goes_on))
        if not goes_on.all():
            cells, models, *_ = mapped.part(~goes_on)
            terms = np.zeros((len(models.time), self.outputs, self.basis.size))
            error = np.full(terms.shape[:2], np.inf)
            if (known := is_through[~goes_on]).any():
                terms[known], error[known] = models.terms[known].mT, models.error[known]
            tiles = Tiles(cells.frame, cells.centre, cells.radius, terms, np.fmin(error, np.inf))
            progress.endings.append(Ending(cells, tiles, cohort.models.obstacle[~goes_on]))
            progress.finished += cells.share.sum()

    def _turn(self, cohort: Cohort, progress: Progress) -> Mask:
        """Start again in a better frame, where that pays."""
        cells, models, leg, _ = cohort
        linear = models.terms[:, 1 : self.basis.variables + 1, : self.legs[leg].states]
        width = np.linalg.norm(linear, axis=2).sum(1)
        frames, pays = better_frames(self.legs[: leg + 1], cells, models.time, width)
        if pays.any():
            cells = rows_of(cells._replace(tolerance=cells.tolerance / RIDGE_TIGHTENING), pays)
            covers = progress.branch(cells, np.full(pays.sum(), -1), cells.covers(frames[pays]))
            progress.starting.append(self.start(covers))
        return pays

    def _halved(self, cohort: Cohort, axes: Indices, progress: Progress) -> Cohort:
        """Put ξ = ±CELL_SHARE/2 + η/2. The centre of a half is off by a rounding, δ in units of ξ.

        That moves a polynomial p by at most δ·order·‖p − p(0)‖, as long as |ξ| ≤ 1. A column of the
        substitution adds up to at most 1 in absolute value, which bounds its own rounding.
        """
        at = np.arange(2 * len(axes)), axes.repeat(2)
        cells = progress.branch(cohort.cells, axes, cohort.cells.halves(axes))
        models, order = rows_of(cohort.models, at[0] // 2), self.basis.order
        sizes = np.abs(models.terms)
        delta = up(UNIT * (np.abs(cells.centre[at]) / cells.radius[at] + 2))
        moved = delta[:, None] * order * sizes[:, 1:].sum(1) + gamma(order + 3) * sizes.sum(1)
        last = models.generators[..., -moved.shape[1] :]
        last[:] = box_generators(up(np.einsum("bii->bi", last) + moved))
        terms = _substitutions(self.basis)[at[1], at[0] % 2] @ models.terms
        progress.finished += cells.share[~cells.is_needed].sum()
        return cohort._replace(cells=cells, models=models._replace(terms=terms)).part(
            cells.is_needed
        )


@cache
def _substitutions(basis: Basis) -> Floats:
    """By axis and side, the matrix that takes a polynomial to a half. Entries are rounded once."""
    matrices = np.zeros((basis.variables, 2, basis.size, basis.size))
    for axis in range(basis.variables):
        for column, monomial in enumerate(basis.exponents.tolist()):
            power = monomial[axis]
            for kept in range(power + 1):
                row = basis.index[(*monomial[:axis], kept, *monomial[axis + 1 :])]
                entry = math.comb(power, kept) * (CELL_SHARE / 2) ** (power - kept) / 2**kept
                matrices[axis, :, row, column] = float(entry) * (-1) ** (power - kept), float(entry)
    return matrices
