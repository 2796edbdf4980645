"""The numbers of components below and above every level at once, from two barcodes."""

import math
from itertools import pairwise
from typing import NamedTuple

from symmorse import topology
from symmorse.budget import Budget
from symmorse.networks import Network
from symmorse.topology import Bar


class LevelRange(NamedTuple):
    """At each level strictly between the ends, the sets below and above have so many pieces."""

    low: float
    high: float
    below: int
    above: int


def level_ranges(network: Network, budget: Budget) -> list[LevelRange]:
    """For one output on a box; empty if a barcode is undecided."""
    wells = topology.barcode(network, budget.share(0.5))
    hills = topology.barcode(network.then([[-1]]), budget) if wells.complete else wells
    if not hills.complete:
        return []
    events = [(-math.inf, -math.inf), (math.inf, math.inf)]
    events += (end for bar in wells.bars for end in (bar.birth, bar.death) if end)
    events += ((-end[1], -end[0]) for bar in hills.bars for end in (bar.birth, bar.death) if end)
    ranges, low = [], -math.inf
    for (_, before), (high, _) in pairwise(sorted(events)):
        if (low := max(low, before)) < high:
            ranges.append(LevelRange(low, high, _alive(wells.bars, low), _alive(hills.bars, -high)))
    return ranges


def _alive(bars: tuple[Bar, ...], level: float) -> int:
    """Just above a level that no enclosure of an end reaches across."""
    return sum(bar.birth[1] <= level and not (bar.death and bar.death[1] <= level) for bar in bars)
