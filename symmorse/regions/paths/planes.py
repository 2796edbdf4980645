"""Ways between two points in planes through both, for networks with many inputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flint import arb

from symmorse.budget import Budget, OutOfReach
from symmorse.exact import Floats, Matrix, Vector, vector
from symmorse.networks import MLP, Box
from symmorse.regions.estimates import floats_of
from symmorse.regions.paths.bending import Lead, scales_of
from symmorse.regions.smooth.cover import Cover

_PLANES = 24
_CELLS_PER_PLANE = 10_000


def routes_in_planes(
    margins: MLP, lead: Lead, a: Vector, b: Vector, walls: Floats, budget: Budget
) -> Iterator[list[Vector]]:
    """The corners between a and b. The first plane leans uphill, and later ones more at random."""
    ends, random = np.array([floats_of(a), floats_of(b)]), np.random.default_rng(0)
    scale = scales_of(walls)
    length = np.linalg.norm((ends[1] - ends[0]) / scale)
    uphill = scale * lead.at(ends[:1] + lead.worst(*ends)[1] * (ends[1] - ends[0]))[1][0]
    uphill = np.nan_to_num(uphill / np.linalg.norm(uphill))
    chord = tuple(y - x for x, y in zip(a, b, strict=True))
    # In a box, the parallelogram over the segment stays within the walls.
    room = 0.9 * (walls - [ends.min(0), ends.max(0)])
    window = Box([(0, 1), (0, 1)] if margins.domain else [(-3, 4), (-4, 4)])
    for attempt in range(_PLANES):
        budget.charge(0)
        budget.report("searching planes", attempt / _PLANES)
        noise = random.normal(size=len(chord)) / len(chord) ** 0.5
        sideways = (uphill + noise * attempt / 4) * length * scale
        axes = [chord, vector(np.nan_to_num(np.clip(sideways * 2 ** (attempt % 4), *room)))]
        corners, part = None, budget.share(steps=_CELLS_PER_PLANE)
        with suppress(OutOfReach):
            cover = Cover(margins.restricted(a, axes), window, part)
            corners = cover.route([arb(0), arb(0)], [arb(1), arb(0)], part)
        if corners:
            chart = Matrix([*axes, a]).T
            yield [chart @ (*corner, 1) for corner in corners]
