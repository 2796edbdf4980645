"""Single solutions of F(x) = 0 in Arb: damped Newton steps find one, Krawczyk's test proves it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from random import Random

import numpy as np
from flint import arb, arb_mat

from symmorse.budget import Budget
from symmorse.enclosure import jacobian_at, jet_at, values_at
from symmorse.exact import Matrix, Vector, ball
from symmorse.exact.intervals import Interval, is_infinite
from symmorse.morse.pointwise import is_critical
from symmorse.morse.structure.bounds import Region
from symmorse.morse.structure.findings import PRECISION, Point, outward, short_fraction_in
from symmorse.networks import MLP
from symmorse.networks.circuit import Circuit

System = Callable[[Sequence[arb]], tuple[list[arb], arb_mat]]
"""Encloses F and its Jacobian, which has no more rows than columns."""

MAX_STEPS = 60
MAX_CENTRED_INPUTS = 64
CONVERGED, NEGLIGIBLE = 2.0**-100, 2.0**-150
"""The length of a last step, beside that of x and by itself."""
LEAST_RADIUS = 2.0**-140
"""Of Krawczyk's cube, beside the length of x: well above the rounding errors."""


def centre_of(circuit: Circuit) -> Vector:
    """Where the first pre-activations are nearest zero; a centre of symmetry, if there is one."""
    forms = [unit.argument for unit in circuit.first_units.values()]
    if not forms or circuit.inputs > MAX_CENTRED_INPUTS:
        return (Fraction(0),) * circuit.inputs
    W = Matrix([form.row(range(circuit.inputs)) for form in forms])
    solution = (W.T @ W).solve(W.T @ Matrix.column([-form.bias for form in forms]))
    assert solution is not None  # normal equations are consistent
    return solution.entries


def starts(circuit: Circuit, region: Region) -> Iterator[Vector]:
    """Points of the region: the centre, then ever more scattered ones."""
    centre, random, spread = centre_of(circuit), Random(0), Fraction(0)
    while True:
        x = []
        for t, side in zip(centre, region, strict=True):
            moved = t + spread * Fraction(random.randint(-1000, 1000), 1000)
            if side.is_bounded and (spread or moved not in side):
                moved = side.low + (side.high - side.low) * Fraction(random.randint(1, 1023), 1024)
            x.append(moved if moved in side else side.middle)
        yield tuple(x)
        spread = spread * 3 / 2 + Fraction(1, 2)


def preimage(
    network: MLP, target: Sequence[arb], start: Vector, region: Region, budget: Budget
) -> tuple[arb, ...] | None:
    """Balls in the region that hold a preimage of each point in the target."""

    def system(x: Sequence[arb]) -> tuple[list[arb], arb_mat]:
        budget.charge(network.weight_count)
        values = zip(values_at(network, x, PRECISION), target, strict=True)
        return [y - wanted for y, wanted in values], jacobian_at(network, x, PRECISION)

    balls = _solve(system, list(map(ball, start)), region)
    return balls if balls and Point(balls, None).lies_in(region) else None


def critical_point_near(
    network: MLP, start: Sequence[Fraction | arb], budget: Budget
) -> Point | None:
    """A non-degenerate critical point, wherever Newton's method leads."""

    def system(x: Sequence[arb]) -> tuple[list[arb], arb_mat]:
        budget.charge(network.weight_count)
        return jet_at(network, x, PRECISION)[1:]

    balls = _solve(system, [ball(t).mid() for t in start], (Interval(),) * network.inputs)
    index = None if balls is None else index_on(network, balls)
    return None if balls is None or index is None else made_exact(network, Point(balls, index))


def index_on(network: MLP, balls: Sequence[arb]) -> int | None:
    """The index of every matrix in the Hessian's enclosure, if all are invertible.

    The gradient is then injective on the box, which holds at most one critical point.
    """
    hessian = jet_at(network, balls, PRECISION).hessian
    size = max(abs(entry).upper() for entry in hessian.entries())
    if not all(entry.is_finite() for entry in hessian.entries()) or not size > 0:
        return None
    # Sylvester's law: VᵀHV has the inertia of H, and non-zero pivots show that V is invertible.
    guess = np.array([[float(entry / size) for entry in row] for row in hessian.tolist()])
    V = arb_mat(np.linalg.eigh(guess)[1].tolist())
    rows, index = (V.transpose() * hessian * V).tolist(), 0
    while rows:
        (pivot, *top), *rest = rows
        if not (pivot > 0 or pivot < 0):
            return None
        index += pivot < 0
        rows = [
            [a - first * b / pivot for a, b in zip(row, top, strict=True)] for first, *row in rest
        ]
    return index


def made_exact(network: MLP, point: Point) -> Point:
    """Recognise a rational point. The balls must hold no other critical point."""
    guess = [short_fraction_in(*outward(t)) for t in point.balls]
    x = [
        t for t, b in zip(guess, point.balls, strict=True) if t is not None and b.contains(ball(t))
    ]
    is_exact = len(x) == len(guess) and is_critical(network, x).is_proved
    return Point.at(x, point.index) if is_exact else point


def newton_step(centre: Sequence[arb], residual: Sequence[arb], jacobian: arb_mat) -> list[arb]:
    """The interval Newton operator, from F at a point of a box and its Jacobian over the box.

    The result holds every zero of F in the box. It is not finite if the Jacobian may be singular.
    """
    step = jacobian.solve(_column(residual), nonstop=True).entries()
    return [t - change for t, change in zip(centre, step, strict=True)]


def _solve(system: System, x: list[arb], region: Region) -> tuple[arb, ...] | None:
    residual, jacobian = system(x)
    reach = arb(4)
    for _ in range(MAX_STEPS):
        inverse = _right_inverse(jacobian, x, region)
        if inverse is None:
            return None
        step = [-t.mid() for t in (inverse * _column(residual)).entries()]
        length = _norm(step)
        if length <= CONVERGED * _norm(x) or length < NEGLIGIBLE:
            break
        fraction = min(arb(1), (reach / length).mid(), *map(_room, x, step, region, strict=False))
        trial = [(t + fraction * d).mid() for t, d in zip(x, step, strict=True)]
        trial_residual, trial_jacobian = system(trial)
        # In saturation a good step may not show in the residual, so a tie counts as progress.
        if _norm(trial_residual) <= _norm(residual):
            x, residual, jacobian = trial, trial_residual, trial_jacobian
            reach = max(reach, (4 * fraction * length).mid())
        else:
            reach = (fraction * length / 4).mid()
    else:
        return None
    return _krawczyk(system, x, residual, inverse)


def _krawczyk(
    system: System, x: list[arb], residual: list[arb], inverse: arb_mat
) -> tuple[arb, ...] | None:
    """If s ↦ s − F(x + Rs) maps a cube into itself, it has a fixed point (Brouwer)."""
    if not all(r.is_finite() for r in residual):
        return None
    gain = _norm(inverse.entries())
    radii = [(4 * abs(r) + LEAST_RADIUS * (1 + _norm(x)) / gain).upper() for r in residual]
    radius = max(radii)
    cube = _column([arb(0, radius)] * len(residual))
    balls = tuple((_column(x) + inverse * cube).entries())
    identity = arb_mat(np.eye(len(residual)).tolist())
    image = (identity - system(balls)[1] * inverse) * cube - _column(residual)
    return balls if all(abs(t) < radius for t in image.entries()) else None


def _right_inverse(jacobian: arb_mat, x: list[arb], region: Region) -> arb_mat | None:
    """Approximate, and slow to move a coordinate that is near a wall."""
    if not all(entry.is_finite() for entry in jacobian.entries()):
        return None
    J = jacobian.mid()
    weights = [min(arb(1), *_gaps(t, side)) ** 2 for t, side in zip(x, region, strict=True)]
    columns = zip(weights, J.transpose().tolist(), strict=True)
    moves = arb_mat([[weight * entry for entry in column] for weight, column in columns]).mid()
    try:
        return (J.inv() if J.nrows() == J.ncols() else moves * (J * moves).mid().inv()).mid()
    except ZeroDivisionError:
        return None


def _gaps(t: arb, side: Interval) -> list[arb]:
    return [
        arb.pos_inf() if is_infinite(e) else abs(t - ball(e)).mid() for e in (side.low, side.high)
    ]


def _room(t: arb, step: arb, side: Interval) -> arb:
    """The fraction of a step that stops short of the wall."""
    gap = _gaps(t, side)[step > 0]
    return (gap * 0.9 / abs(step)).mid() if abs(step) >= gap else arb(1)


def _column(entries: Sequence[arb]) -> arb_mat:
    return arb_mat(len(entries), 1, list(entries))


def _norm(entries: Sequence[arb]) -> arb:
    return sum((t * t for t in (entry.mid() for entry in entries)), arb(0)).sqrt().mid()
