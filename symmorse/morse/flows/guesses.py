"""Where a scalar network with a flow is likely to be critical. Floats, which prove nothing."""

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.flow import estimate_flow
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Floats
from symmorse.morse.search.zero_tests import approximate_inverse
from symmorse.networks import Network

STARTS = 512
TIME_STEPS = [16] * 12 + [48] * 3 + [128] * 2
"""Of Runge and Kutta's method, in each of Newton's steps."""
SPACING, LONGEST_STEP, SETTLED, SAME = 2.0**-14, 1 / 8, 2.0**-12, 2.0**-7
"""In units of the region's radius."""


def likely_critical_points(network: Network, region: Ball, budget: Budget) -> Floats:
    """By damped Newton steps from scattered starts, with a row per point. Raises `OutOfReach`."""
    n = network.inputs
    u = np.random.default_rng(0).uniform(-1, 1, (STARTS, n))
    for time_steps in TIME_STEPS:
        budget.charge(len(u) * n * n * time_steps // 4)
        gradient, hessian = _differences(network, region, u, time_steps)
        step = np.matvec(approximate_inverse(hessian), gradient)
        length = np.abs(step).max(1)
        u = u - step * np.minimum(1, LONGEST_STEP / length)[:, None]
        inside = np.flatnonzero((np.abs(u) < 1).all(1))
        kept = inside[np.unique(np.rint(u[inside] / SAME), axis=0, return_index=True)[1]]
        u, length = u[kept], length[kept]
        if not len(u):
            break
    return np.asarray(region.mid + region.rad * u[length < SETTLED])


def _differences(network: Network, region: Ball, u: Floats, steps: int) -> tuple[Floats, Floats]:
    """The gradient and Hessian in u, where x = centre + radius·u."""
    n = network.inputs
    i, j = np.triu_indices(n, 1)
    axes = np.eye(n)
    offsets = SPACING * np.vstack([np.zeros(n), axes, -axes, axes[i] + axes[j]])
    x = region.mid + region.rad * (u + offsets[:, None])
    values = estimate_flow(network, x.reshape(-1, n).T, steps).reshape(len(offsets), -1).T
    ahead, behind, mixed = np.split(values[:, 1:] - values[:, :1], [n, 2 * n], axis=1)
    hessian = (ahead + behind)[:, :, None] * axes
    hessian[:, i, j] = hessian[:, j, i] = mixed - ahead[:, i] - ahead[:, j]
    return (ahead - behind) / (2 * SPACING), hessian / SPACING**2
