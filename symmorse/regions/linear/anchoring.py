"""Fresh error bounds for the vertices of a deep network.

A new vertex inherits the errors of both ends of its edge, magnified by the angle of the cut, so the
bounds compound from one generation to the next. The true errors do not: a vertex is where its own d
constraints vanish. Here it is solved for in floats, from the linear maps of its cell. Those keep
their signs, so a skip connection and its block cancel in them as they do in the network.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from symmorse.enclosure.rounding import Ball, Indices, Mask, inflate
from symmorse.regions.linear.patterns import Words, unpack
from symmorse.regions.linear.rounding import TINY, Preactivations
from symmorse.regions.linear.steps import CuttingStep

LEAST_DEPTH = 6
"""With fewer layers, a doubtful sign is nearly always a true zero."""
_LOOSE = 2.0**-16
"""The share of a vertex's largest value from which a radius is worth renewing."""


def loose_rows(table: Preactivations) -> Indices:
    return np.flatnonzero(~(table.radii.max(1) <= _LOOSE * np.abs(table.values).max(1)))


def anchored(
    step: CuttingStep, positive: Words, zeros: NDArray[np.int32], old: Preactivations
) -> Preactivations:
    """The table of these vertices, with each entry replaced where the new radius is smaller."""
    signs, (count, dimension), frame = unpack(positive), zeros.shape, step.frame
    system = Ball.exact(np.zeros((count, dimension + 1, dimension + 1)))
    rows, slots = np.nonzero(zeros < len(frame.rows))
    system.mid[rows, slots] = np.array(frame.rows)[zeros[rows, slots]]
    system.mid[:, -1] = 1
    system.mid[:, -1, :-1] = 0 if frame.bounded else 2 * signs[:, :dimension] - 1

    forms = Ball.exact(np.tile(np.eye(dimension + 1), (count, 1)))
    active: Mask | None = None
    for link in step.chain:
        forms = link.floats.carry(forms, active)
        by_vertex = forms.map(lambda table: table.reshape(count, dimension + 1, -1))
        rows, slots = np.nonzero((zeros >= link.offset) & (zeros < link.offset + link.stage.width))
        own = by_vertex[rows, :, zeros[rows, slots] - link.offset]
        system.mid[rows, slots], system.rad[rows, slots] = own.mid, own.rad
        active = np.repeat(link.active(signs), dimension + 1, 0)

    new = (_last_column_of_inverse(system)[:, None] @ by_vertex)[:, 0]
    radii = inflate(new.rad) + TINY
    is_better = radii < old.radii
    return Preactivations(
        np.where(is_better, new.mid, old.values), np.where(is_better, radii, old.radii)
    )


def _last_column_of_inverse(M: Ball) -> Ball:
    """The r with Mr = e, the last unit vector; unknown where M may be singular.

    For any R and any guess, the error x = r − guess satisfies x = R(e − M guess) + (I − RM)x. So if
    no row of I − RM has a sum of sizes above 1/2, then |x| ≤ 2 max |R(e − M guess)|.
    """
    unit, scales = np.eye(M.shape[1]), 1 / (np.abs(M.mid).max(2, keepdims=True) + TINY)
    R = np.linalg.pinv(np.nan_to_num(M.mid * scales)) * scales.mT
    guess = R[..., -1:]
    residual = (R @ (unit[:, -1:] - M @ guess)).magnitude.max(1)
    contracts = inflate((unit - R @ M).magnitude.sum(2), len(unit)).max(1, keepdims=True) <= 0.5
    return Ball.exact(guess[..., 0]).widened(np.where(contracts, 2 * residual, np.nan))
