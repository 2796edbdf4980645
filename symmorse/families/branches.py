"""Curves of critical points over one parameter, for a picture. Only their vertices are proved."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Floats
from symmorse.families.members import critical_points_of_member
from symmorse.families.result import Diagram, counts_of
from symmorse.families.symbols import member
from symmorse.runtime import isolated

_SAMPLES = 5, 9, 17, 33
"""Per cell, in rounds, so that a short budget still reaches every cell."""


@isolated()
def branches(diagram: Diagram, budget: Budget) -> list[tuple[int, Floats]]:
    """Each index with a curve, whose rows are (parameter, x)."""
    cells = [cell for cell in diagram.cells if any(cell.indices)]
    samples: list[dict[float, Floats]] = [{} for _ in cells]
    for count in _SAMPLES:
        for cell, known in zip(cells, samples, strict=True):
            ((low, high),) = cell.box
            # Denser towards the ends, where branches turn.
            for t in (1 - 0.999 * np.cos(np.linspace(0, np.pi, count))).round(9) / 2:
                if (p := float(low + (high - low) * t)) not in known and not budget.exhausted:
                    network = member(diagram.network, {diagram.symbols[0]: Fraction(p)})
                    found = critical_points_of_member(network, budget.share(1 / 4))
                    if counts_of(found):
                        known[p] = np.array([(point.index, p, *point.x) for point in found.points])
    return [
        curve for known in samples if known for curve in _joined([known[p] for p in sorted(known)])
    ]


def _joined(samples: list[Floats]) -> Iterator[tuple[int, Floats]]:
    """Within a cell no branch ends, so the points of one sample are matched with the next."""
    from scipy.optimize import linear_sum_assignment  # SciPy is slow to load

    rows = samples[:1]
    for points in samples[1:]:
        distances = np.square(rows[-1][:, None] - points).sum(2)
        distances[rows[-1][:, :1] != points[:, 0]] = np.inf
        rows.append(points[linear_sum_assignment(distances)[1]])
    return ((int(curve[0, 0]), curve[:, 1:]) for curve in np.stack(rows, 1))
