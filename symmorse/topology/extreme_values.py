"""The least and the greatest value of a scalar network on its closed box."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from symmorse import morse
from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure import PRECISIONS, values_at
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.rounding import quiet
from symmorse.exact import float_bounds
from symmorse.networks import MLP, Box, Network, has_flow, layered
from symmorse.networks.walk import estimates
from symmorse.regions.smooth.charts import chart_of
from symmorse.regions.smooth.margins import is_continuous
from symmorse.topology.landscapes import box_of
from symmorse.topology.linear.landscape import Landscape, linear_core
from symmorse.topology.result import Extrema, Extremum
from symmorse.topology.smooth.extrema import smooth_extrema
from symmorse.topology.smooth.guesses import likely_extrema
from symmorse.topology.smooth.surface import Surface
from symmorse.verdict import Evidence, proved, undecided

_FEW_INPUTS = 3
"""With no more than this, cutting out every linear region is quicker than bounding."""


@quiet
def extrema(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> Extrema:
    """The least and the greatest value on the closed box, each with a point.

    >>> from symmorse.networks import MLP
    >>> found = extrema(MLP.of([[[1], [-1]], [[1, 2]]], activation="relu", domain=(-1, 3)))
    >>> found.minimum.x, found.maximum.x, found.maximum.value
    ((0.0,), (3.0,), (3.0, 3.0))
    """
    box, budget = box_of(network, "extrema are taken"), Budget.of(timeout)
    if linear_core(network):
        share = budget.share(0.8 if network.inputs <= _FEW_INPUTS else 0.5)
        with suppress(OutOfReach), budget.stopping():
            landscape = Landscape(network, share)
            verdict = proved("the vertices of all linear regions were compared")
            return Extrema(network, landscape.extremum(1), landscape.extremum(-1), verdict)
    if has_flow(network):
        return _by_bounding(network, box, budget)
    chain = layered(network)
    if _seems_constant(chain, box) and morse.is_constant(chain, budget.share(0.5)).is_proved:
        value = float_bounds(values_at(chain, box.centre, PRECISIONS[1])[0])
        anywhere = Extremum(box.centre, value, True)
        return Extrema(network, anywhere, anywhere, proved("the network is constant"))
    # Inputs that act only through one sum would make a valley of each extremum.
    if chain.layers[0].W.rank() < chain.inputs and (chart := chart_of(chain)):
        assert isinstance(chart.margins, MLP)
        assert chart.image
        found = _by_bounding(chart.margins, chart.image, budget)
        least, greatest = (
            replace(end, point=chart.back.affine(end.point))
            for end in (found.minimum, found.maximum)
        )
        return Extrema(network, least, greatest, found.verdict)
    return _by_bounding(network, box, budget)


def _seems_constant(network: MLP, box: Box) -> bool:
    x = np.random.default_rng(0).random((8, box.dimension))
    lower, upper = rounded_outward(box).T
    *_, (_, values) = estimates(network.layers, (lower + x * (upper - lower)).T)
    return bool(np.ptp(values) < 1e-12)


def _by_bounding(network: Network, box: Box, budget: Budget) -> Extrema:
    try:
        least, greatest, reason = smooth_extrema(Surface(network, box, budget))
    except OutOfReach as error:
        (least, greatest), reason = _roughly(network, box, budget), str(error)
    found = proved("by branch and bound on the closed box", Evidence.ENCLOSURE)
    verdict = found if least.tight and greatest.tight else undecided(reason)
    return Extrema(network, least, greatest, verdict)


def _roughly(network: Network, box: Box, budget: Budget) -> list[Extremum]:
    """Where no search is possible: between a bound on the whole box and the best point found."""
    region = rounded_outward(box)
    if not has_flow(network) and is_continuous(layered(network)) and np.isfinite(region).all():
        with suppress(OutOfReach), budget.stopping():
            guesses = likely_extrema(network, region, budget)
            least, greatest = (
                tuple(min(max(Fraction(t), a), b) for t, (a, b) in zip(x, box.sides, strict=True))
                for x in guesses.tolist()
            )
            # A point moves onto the true wall by less than a step to the next double.
            near = np.nextafter(guesses[..., None], [-np.inf, np.inf])
            values = BoxEnclosure(network).values(as_balls(np.concatenate([region[None], near])))
            lower, upper = values.lower[:, 0].tolist(), values.upper[:, 0].tolist()
            return [
                Extremum(least, (lower[0], upper[1]), False),
                Extremum(greatest, (lower[2], upper[0]), False),
            ]
    return [Extremum(box.centre, (-math.inf, math.inf), False)] * 2
