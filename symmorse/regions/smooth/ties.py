"""Exact ties where typed networks have them: at the origin, at corners and on whole walls.

No enclosure shows that a margin is at most zero beside a point where it is zero. The exact value
there and the slopes around it do.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends, Mask
from symmorse.exact import Floats, Matrix, Vector, find_point, float_above, float_below, vector
from symmorse.networks import MLP, Box
from symmorse.networks.circuit import Circuit
from symmorse.regions.smooth.bounds import MarginBounds, Slopes


class Ties:
    def __init__(
        self, margins: MLP, box: Box, layers: Sequence[FloatLayer], budget: Budget
    ) -> None:
        self._box, n = box, box.dimension
        points: list[Vector] = list(product(*box.sides))
        if all(low <= 0 <= high for low, high in box.sides):
            points.append((Fraction(0),) * n)
        walls = [(i, side) for i in range(n) for side in (0, 1)]
        centres = [(*box.centre[:i], box.sides[i][side], *box.centre[i + 1 :]) for i, side in walls]
        values = MarginBounds(layers, Ball.of(Matrix([*points, *centres]))).values
        near_zero = [row.any() for row in (values.lower <= 0) & (values.upper >= 0)]

        def tied(point: Vector, free: list[int]) -> Mask:
            """Which margins are identically zero as the free inputs move from the point."""
            directions = [[int(i == k and i in free) for i in range(n)] for k in range(n)]
            face = Circuit.of(margins.restricted(point, directions), partial(budget.charge, 0))
            return np.array([not form.weights and not form.bias for form in face.outputs])

        self._points = {p: tied(p, []) for p, near in zip(points, near_zero, strict=False) if near}
        self._walls = {
            (i, side): tied(centre, [k for k in range(n) if k != i])
            for (i, side), centre, near in zip(walls, centres, near_zero[-2 * n :], strict=True)
            if near
        }

    def rule_out(self, lower: Floats, upper: Floats, slopes: Slopes, doubtful: Mask) -> Mask:
        """Which of the doubtful cells hold no point of the class inside the domain."""
        empty = np.zeros(len(lower), dtype=bool)
        for (i, side), tied in self._walls.items():
            low, high = self._box.sides[i]
            touches = upper[:, i] >= float_above(high) if side else lower[:, i] <= float_below(low)
            falls = slopes.box.lower[..., i] >= 0 if side else slopes.box.upper[..., i] <= 0
            empty |= doubtful & touches & (falls & tied[slopes.margins]).any(1)
        for point, tied in self._points.items():
            floor, ceiling = list(map(float_below, point)), list(map(float_above, point))
            holds = doubtful & ((lower <= floor) & (upper >= ceiling)).all(1)
            for cell in np.flatnonzero(holds):
                ways = [
                    [1] * (t < min(high, Fraction(b))) + [-1] * (t > max(low, Fraction(a)))
                    for t, (low, high), a, b in zip(
                        point, self._box.sides, lower[cell], upper[cell], strict=True
                    )
                ]
                gradients = Ends(*(end[cell, tied[slopes.margins]] for end in slopes.box))
                empty[cell] |= not any(_may_rise(gradients, signs) for signs in product(*ways))
        return empty


def _may_rise(gradients: Ends, signs: Sequence[int]) -> bool:
    """Whether, by the mean value theorem, a step into an orthant could raise all these margins."""
    steepest = np.where(np.array(signs) > 0, gradients.upper, -gradients.lower)
    rows = [vector([*row, 0]) for row in steepest if np.isfinite(row).all()]
    orthant = np.eye(len(signs), len(signs) + 1, dtype=int).tolist()
    return find_point(len(signs), rows, orthant) is not None
