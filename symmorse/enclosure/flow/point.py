"""The flow from one point, with its first and second derivatives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement
from operator import add, mul
from typing import Any

import numpy as np
from flint import arb, arb_mat

from symmorse.budget import Budget
from symmorse.enclosure.flow.integrator import (
    POINT_ORDER,
    Obstacle,
    integrate_points,
    models_per_batch,
)
from symmorse.enclosure.flow.legs import parts_of
from symmorse.enclosure.flow.polynomials import basis_of
from symmorse.enclosure.flow.program import compiled_jet, size_problem
from symmorse.enclosure.point import Jet, ball_matrix, jacobian_at, jet_at, values_at
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.errors import InputError
from symmorse.exact import Matrix, Vector, vector
from symmorse.networks import MLP, Network, NeuralODE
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
    met_kink: bool = False
    """Whether the solution may touch a kink. The derivatives then hold all their limits at x."""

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
    network: Network, x: Iterable[Any], budget: Budget | None = None, order: int = 2
) -> FlowAt | Stopped:
    """Integrate the variational equations from a rational point.

    Order 1 is much the cheaper, and it alone follows a solution through a kink.
    """
    budget, point = budget or Budget(), vector(x)
    if len(point) != network.inputs:
        raise InputError(f"the point has {len(point)} coordinates for {network.inputs} inputs")
    with working_precision(128):
        if isinstance(network, NeuralODE):
            initial = ball_matrix(Matrix.column(network.lift.affine(point)))
            return _from_state(network, initial, budget, order)
        before, ode, after = parts_of(network)
        inputs = arb_mat([values_at(before, point)]).transpose()
        initial = ball_matrix(ode.lift.W) * inputs + ball_matrix(ode.lift.b)
        end = _from_state(ode, initial, budget, order)
        return end if isinstance(end, Stopped) else _between(before, point, end, after)


def _from_state(ode: NeuralODE, initial: arb_mat, budget: Budget, order: int) -> FlowAt | Stopped:
    if problem := size_problem(ode):
        return Stopped(Fraction(0), initial.entries(), problem)
    program, ends, m = compiled_jet(ode, order), list[list[arb]](), ode.states
    # Second derivatives are taken along the inputs or the states, whichever are fewer.
    W = ode.lift.W
    axes, chart = (W, Matrix.identity(ode.inputs)) if ode.inputs <= m else (Matrix.identity(m), W)
    start = _initial_states(initial, axes, program.states)[: m if order == 1 else None]
    batch, met_kink = models_per_batch(program, basis_of(1, POINT_ORDER)), False
    for first in range(0, start.shape[0], batch):
        models = integrate_points(program, start[first : first + batch], budget, order == 1)
        states = list(map(_balls, models.terms[:, 0].tolist(), models.error.tolist(), strict=True))
        stops = np.flatnonzero((models.time < 1) | (models.obstacle != Obstacle.NONE))
        if len(stops):
            k = stops[models.time[stops].argmin()]
            reason = str(Obstacle(models.obstacle[k])) or budget.reason
            return Stopped(Fraction(models.time[k]) * ode.T, states[k][:m], reason)
        ends, met_kink = ends + states, met_kink or bool(models.met_kink.any())
    return replace(_assemble(ode, ends, ball_matrix(chart), order), met_kink=met_kink)


def _pairs(count: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(count), 2))


def _initial_states(h: arb_mat, axes: Matrix, size: int) -> Ball:
    """A row along each state, then one along the mean of each two columns of `axes`."""
    (m, count), columns = axes.shape, Ball.of(axes.T)
    left, right = np.array(_pairs(count)).T
    lines = Ball.concatenate([Ball.exact(np.eye(m)), (columns[left] + columns[right]) * 0.5])
    rows = lines.shape[0]
    states = Ball.of_arbs([h.entries()]).map(lambda row: row.repeat(rows, 0))
    return Ball.concatenate([states, lines, Ball.exact(np.zeros((rows, size - 2 * m)))], 1)


def _balls(middles: list[float], radii: list[float]) -> list[arb]:
    return list(map(arb, middles, radii, strict=True))


def _between(before: MLP, x: Vector, end: FlowAt, after: MLP) -> FlowAt:
    """The chain rule through the layers on both sides of a flow."""
    inner, outer = jacobian_at(before, x), jacobian_at(after, end.values)
    middle, hessians = end.gradients * inner, []
    if end.hessians:
        bends = [jet_at(before, x, output=k).hessian for k in range(before.outputs)]
        of_flow = [
            _weighted(row, bends) + inner.transpose() * H * inner
            for row, H in zip(end.gradients.tolist(), end.hessians, strict=True)
        ]
        for k, row in enumerate(outer.tolist()):
            own = jet_at(after, end.values, output=k).hessian
            hessians.append(_weighted(row, of_flow) + middle.transpose() * own * middle)
    values = values_at(after, end.values)
    return replace(end, values=values, gradients=outer * middle, hessians=hessians)


def _weighted(weights: list[arb], matrices: list[arb_mat]) -> arb_mat:
    total: arb_mat = reduce(add, map(mul, matrices, weights, strict=True))
    return total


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
