"""Turning cells along the thin ridges across which a flow stretches. Floats guide this.

A trained flow pulls its classes apart along curves. Upright cells there must be tiny in every
direction, but slanted ones only across the curve.
"""

from collections.abc import Sequence

import numpy as np

from symmorse.enclosure.flow.cells import CELL_SHARE, Cells, inverse
from symmorse.enclosure.flow.estimates import estimate_flow, trajectories
from symmorse.enclosure.rounding import Mask
from symmorse.exact import Floats
from symmorse.networks import NeuralODE

SAMPLES, TIME_STEPS, SPACING = 6, 16, 2.0**-12
GAIN, RESTART = 1.3, 2.0
"""A new frame must save this factor of tiles, and so many more to pay for starting again."""


def better_frames(
    legs: Sequence[NeuralODE], cells: Cells, time: Floats, width: Floats
) -> tuple[Floats, Mask]:
    """Frames, and where they pay, for models of the last leg that have become too wide.

    `width` is the sum over ξ of the lengths of their linear terms.
    """
    n = cells.centre.shape[1]
    slopes = _steepest_slopes(legs, cells, time)
    # The direction across the ridge, as a linear form in x.
    across = np.linalg.eigh(np.nan_to_num((slopes.mT @ slopes).sum(1), posinf=0, neginf=0))[1]
    form = np.vecmat(across[..., -1] / cells.radius, inverse(cells.frame))
    rows, pivot = np.arange(len(form)), np.abs(form * cells.extent).argmax(1)
    frames = np.tile(np.eye(n), (len(form), 1, 1))
    frames[rows, pivot] = -form / form[rows, pivot, None]
    frames[rows, pivot, pivot] = 1
    change = inverse(cells.frame) @ frames * cells.covers(frames).radius[:, None]

    def tiles(slopes: Floats) -> Floats:
        pieces = n * np.linalg.norm(slopes, axis=2) / width[:, None, None]
        return np.asarray(np.maximum(pieces, 1).prod(2).mean(1))

    turned = slopes @ (change / cells.radius[:, :, None])[:, None]
    return frames, tiles(slopes) > GAIN * tiles(turned) + RESTART


def _steepest_slopes(legs: Sequence[NeuralODE], cells: Cells, time: Floats) -> Floats:
    """∂h/∂ξ when it is largest from now on: (cell, sample, state, input)."""
    count, n = cells.centre.shape
    spots = np.random.default_rng(0).permuted(np.tile(np.linspace(-1, 1, SAMPLES), (n, 1)), axis=1)
    xi = spots.T[:, None] * float(CELL_SHARE) + SPACING * np.eye(n + 1, n, -1)
    u = cells.centre[:, None] + cells.radius[:, None] * xi.reshape(-1, n)
    x = (u @ cells.frame.mT).reshape(-1, n).T
    for leg in legs[:-1]:
        x = estimate_flow(leg, x, TIME_STEPS)
    paths = np.array(list(trajectories(legs[-1], x, TIME_STEPS)))
    paths = paths.reshape(TIME_STEPS + 1, -1, count, SAMPLES, n + 1).transpose(0, 2, 3, 1, 4)
    slopes = (paths[..., 1:] - paths[..., :1]) / SPACING
    is_ahead = np.linspace(0, 1, TIME_STEPS + 1)[:, None] >= time
    when = ((slopes**2).sum((3, 4)) * is_ahead[..., None]).argmax(0)
    return np.asarray(np.take_along_axis(slopes, when[None, ..., None, None], 0)[0])
