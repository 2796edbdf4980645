"""Prove by enclosure that the flow reaches T from every point of a box."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import rounded_outward
from symmorse.enclosure.flow.atlas import Atlas
from symmorse.enclosure.flow.legs import has_kinks
from symmorse.enclosure.flow.splitting import BoxFlow, tiling_problem
from symmorse.enclosure.rounding import quiet
from symmorse.networks import Box, Network
from symmorse.verdict import Evidence, Verdict, proved, undecided

COARSENESS = 2


@quiet
def flow_reaches_end(network: Network, box: Box, budget: Budget) -> Verdict:
    """Proved for the closed box, or undecided. The witness is then a point near the trouble."""
    if problem := tiling_problem(network):
        return undecided(problem)
    if not np.isfinite(2 * rounded_outward(box)).all():
        return undecided("the domain reaches beyond the range of double precision")
    flow = BoxFlow(network, box, has_kinks(network), existence=True)
    atlas = Atlas(flow, COARSENESS * flow.tolerance, budget)
    while True:
        atlas.integrate_waiting(until_trouble=True)
        gaps = atlas.gaps()
        if not len(gaps.number):
            return proved(f"the flow is enclosed up to T from all of {box}", Evidence.ENCLOSURE)
        if atlas.trouble:
            ends = zip(atlas.trouble[0].tolist(), box.sides, strict=True)
            witness = tuple(min(max(Fraction(t), low), high) for t, (low, high) in ends)
            return replace(undecided(atlas.trouble[1].near(atlas.trouble[0])), witness=witness)
        ones = np.ones(len(gaps.number), dtype=np.intp)
        atlas.request(gaps.middle, ones, np.full(len(ones), float(flow.tightening)))
        if budget.exhausted or atlas.obstacle or not atlas.waiting:
            reason = atlas.obstacle or budget.reason
            return undecided(
                f"{reason}, with the flow enclosed from {1 - gaps.share.sum():.0%} of {box}"
            )
