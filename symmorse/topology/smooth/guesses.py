"""Where the extrema seem to be, in plain floats. This guides, and proves nothing."""

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Floats
from symmorse.networks import Network
from symmorse.regions.estimates import Estimates

_WALKERS, _STEPS = 32, 40


def likely_extrema(network: Network, region: Floats, budget: Budget) -> Floats:
    """A low and a high point of the box, by steps that grow while the slope keeps its sign."""
    model, (lower, upper) = Estimates.of(network), region.T
    signs = np.repeat([[1.0], [-1.0]], _WALKERS, 0)
    x = lower + (upper - lower) * np.random.default_rng(0).random((len(signs), len(region)))
    steps, before = np.tile((upper - lower) / 8, (len(x), 1)), np.zeros(x.shape)
    for _ in range(_STEPS):
        budget.charge(len(x))
        way = -np.sign(np.nan_to_num(model.forward(x)[1](signs)))
        steps = np.minimum(steps * np.where(way * before < 0, 0.5, 1.2), (upper - lower) / 4)
        x, before = np.clip(x + steps * way, lower, upper), way
    heights = np.nan_to_num(signs * model.forward(x)[0], nan=np.inf).reshape(2, _WALKERS)
    best: Floats = x.reshape(2, _WALKERS, -1)[[0, 1], heights.argmin(1)]
    return best
