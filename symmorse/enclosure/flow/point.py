"""The flow from one point, with its first and second derivatives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from flint import arb, arb_mat

from symmorse.budget import Budget
from symmorse.enclosure.flow.integrator import (
    POINT_ORDER,
    Models,
    integrate_points,
    lanes_per_batch,
)
from symmorse.enclosure.flow.polynomials import basis_of
from symmorse.enclosure.flow.program import compiled, size_problem
from symmorse.enclosure.point import Jet, ball_matrix
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.errors import InputError
from symmorse.exact import Matrix, vector
from symmorse.networks import NeuralODE
from symmorse.runtime import working_precision
from symmorse.verdict import Verdict, undecided


@dataclass(frozen=True)
class FlowAt:
    """Enclosures at a point x from which the flow is proved to reach T."""

    values: list[arb]
    """Φ(x)."""
    state: list[arb]
    """h(T)."""
    jacobian: arb_mat
    """Y(T) = ∂h(T)/∂h(0)."""
    determinant: arb
    """det Y(T), computed from Y."""
    trace_integral: arb
    """The integral of tr ∂f/∂h along the solution, which does not use Y."""
    gradients: arb_mat
    """∂Φ/∂x, with a row per output."""
    hessians: list[arb_mat]
    """In x, one per output; none if only order 1 was asked for."""

    @property
    def tight_determinant(self) -> arb:
        """Liouville's exp ∫ tr stays accurate where a contracting flow makes det Y cancel."""
        with working_precision(128):
            return min(self.determinant, self.trace_integral.exp(), key=arb.rad)

    def jet(self, output: int = 0) -> Jet:
        return Jet(self.values[output], self.gradients.tolist()[output], self.hessians[output])


@dataclass(frozen=True)
class Stopped:
    """The solution is proved to exist up to `time`, where it lies in `state`, but not up to T."""

    time: Fraction
    state: list[arb]
    reason: str

    @property
    def verdict(self) -> Verdict:
        return undecided(
            f"the flow is enclosed only up to t = {float(self.time):.6g}: {self.reason}"
        )


@quiet
def flow_at(
    network: NeuralODE, x: Iterable[Any], budget: Budget | None = None, order: int = 2
) -> FlowAt | Stopped:
    """Integrate the variational equations from a rational point. Order 1 is much the cheaper."""
    budget, point = budget or Budget(), vector(x)
    if len(point) != network.inputs:
        raise InputError(f"the point has {len(point)} coordinates for {network.inputs} inputs")
    problem, m = size_problem(network), network.states
    initial = Matrix.column(network.lift.affine(point))
    with working_precision(128):
        if problem:
            return Stopped(Fraction(0), ball_matrix(initial).entries(), problem)
        program, ends = compiled(network, order), list[list[arb]]()
        # Second derivatives are taken along the inputs or the states, whichever are fewer.
        W = network.lift.W
        axes, chart = (
            (W, Matrix.identity(len(point))) if len(point) <= m else (Matrix.identity(m), W)
        )
        start = _initial_states(initial, axes, program.states)[:, : m if order == 1 else None]
        batch = lanes_per_batch(program, basis_of(1, POINT_ORDER))
        for first in range(0, start.shape[1], batch):
            models = integrate_points(program, start[:, first : first + batch], budget)
            lane = int(models.time.argmin())
            if models.time[lane] < 1:
                reason = str(models.obstacles[lane] or budget.reason)
                time = Fraction(models.time[lane]) * network.T
                return Stopped(time, _balls(models, lane)[:m], reason)
            ends += [_balls(models, lane) for lane in range(len(models.time))]
        return _assemble(network, ends, ball_matrix(chart), order)


def _pairs(count: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(count), 2))


def _initial_states(h: Matrix, axes: Matrix, size: int) -> Ball:
    """A lane along each state, then one along the mean of each two columns of `axes`."""
    (m, count), columns = axes.shape, Ball.of(axes)
    left, right = np.array(_pairs(count)).T
    means = (columns[:, left] + columns[:, right]) * 0.5
    lines = Ball.concatenate([Ball.exact(np.eye(m)), means], 1)
    lanes = lines.shape[1]
    states = Ball.of(h).map(lambda column: column.repeat(lanes, 1))
    return Ball.concatenate([states, lines, Ball.exact(np.zeros((size - 2 * m, lanes)))])


def _balls(models: Models, lane: int) -> list[arb]:
    pairs = zip(models.terms[0, :, lane].tolist(), models.error[:, lane].tolist(), strict=True)
    return [arb(middle, radius) for middle, radius in pairs]


def _assemble(network: NeuralODE, ends: list[list[arb]], chart: arb_mat, order: int) -> FlowAt:
    m, readout = network.states, ball_matrix(network.readout.W)
    state, trace = ends[0][:m], ends[0][(order + 1) * m]
    values = readout * arb_mat(m, 1, state) + ball_matrix(network.readout.b)
    jacobian = arb_mat([end[m : 2 * m] for end in ends[:m]]).transpose()
    gradients = readout * jacobian * ball_matrix(network.lift.W)
    hessians = []
    if order == 2:
        curvatures = readout * arb_mat([end[2 * m : 3 * m] for end in ends[m:]]).transpose()
        for row in curvatures.tolist():
            hessians.append(chart.transpose() * _polarized(row, chart.nrows()) * chart)
    return FlowAt(values.entries(), state, jacobian, jacobian.det(), trace, gradients, hessians)


def _polarized(curvatures: list[arb], size: int) -> arb_mat:
    """H, from the second derivatives (Hᵢᵢ + 2Hᵢⱼ + Hⱼⱼ)/4 along (eᵢ + eⱼ)/2."""
    along, H = dict(zip(_pairs(size), curvatures, strict=True)), arb_mat(size, size)
    for (i, j), value in along.items():
        H[i, j] = H[j, i] = value if i == j else 2 * value - (along[i, i] + along[j, j]) / 2
    return H
