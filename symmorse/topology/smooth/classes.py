"""The Betti numbers of the components of a smooth class, in up to three dimensions.

The cover of the class gives its components, and `signed_points` the Euler characteristic of each.
In the plane that is all. In space, Alexander duality makes b₂ the number of cavities: components of
the complement that stay off the walls. A cover of the complement finds them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.rounding import Ball, Ends, Mask, above
from symmorse.exact import Floats, nearest_float, vector
from symmorse.networks import MLP, Box
from symmorse.regions.estimates import floats_of
from symmorse.regions.smooth.bounds import CellBounds, Slopes
from symmorse.regions.smooth.charts import Chart
from symmorse.regions.smooth.counting import ClassCount
from symmorse.regions.smooth.cover import Cover
from symmorse.regions.smooth.enclosures import LayerMargins, MarginEnclosure
from symmorse.topology.result import Piece
from symmorse.topology.smooth.euler import Singular, signed_points

MAX_DIMENSION = 3


def may_fill_a_cavity(count: ClassCount, budget: Budget) -> bool:
    """False if a cover proves that each component of this class reaches a wall.

    A cavity has interior points where some other class wins or ties for first place. No cover
    settles a class that ties on an open set, so if all do, the cavity holds a whole component.
    """
    if count.begun is None or len(count.points) != count.most:
        return True
    return any(off is not False for off in count.begun[1].enclosed_pieces(budget).values())


def smooth_pieces(
    chart: Chart, cover: Cover, label: int, may_be_hollow: bool, budget: Budget
) -> list[Piece]:
    """For a cover that has settled the number of components."""
    inputs, dimension = chart.front.inputs, chart.front.outputs
    if dimension > MAX_DIMENSION:
        raise OutOfReach(
            f"Betti numbers of smooth networks are proved in at most {MAX_DIMENSION} dimensions; "
            "take a line or plane with --through"
        )
    cells = cover.witnesses()
    enclosed = cover.enclosed_pieces(budget)
    names = cover.pieces_at(np.array([floats_of(cell.centre) for cell in cells])).tolist()
    eulers, cavities = Counter[int](), Counter[int]()
    if dimension > 1:
        margins, box = chart.margins, cover.box
        margins = LayerMargins(margins, box, budget) if isinstance(margins, MLP) else margins
        eulers = _euler_characteristics(margins, chart, cover, budget)
        if dimension > 2 and (may_be_hollow or dimension < inputs):
            cavities.update(cover.pieces_at(_beside_cavities(margins, box, budget)).tolist())
    pieces = []
    for name, cell in zip(names, cells, strict=True):
        betti = (1, 1 + cavities[name] - eulers[name], cavities[name])[:dimension]
        assert min(betti) >= 0, "the Euler characteristic contradicts the components"
        # The fibres of a chart with fewer dimensions lead to infinity or to the walls.
        bounded = dimension == inputs and enclosed[name]
        padded = (*betti, *[0] * (inputs - dimension))
        pieces.append(Piece(label, chart.input_inside(cell), padded, bounded))
    return sorted(pieces, key=lambda piece: piece.point)


def _euler_characteristics(
    margins: MarginEnclosure, chart: Chart, cover: Cover, budget: Budget
) -> Counter[int]:
    try:
        points, weights = signed_points(margins, cover.box, budget)
    except Singular as error:
        lower, upper = np.array(list(map(floats_of, (cover.box.lower, cover.box.upper))))
        inner = error.place + 1e-9 * ((lower + upper) / 2 - error.place)
        x = (f"{round(nearest_float(t), 6) + 0:g}" for t in chart.input_near(vector(inner)))
        raise OutOfReach(
            f"near ({', '.join(x)}) {error}, or the outputs are too close for doubles"
        ) from None
    eulers = Counter[int]()
    for name, weight in zip(cover.pieces_at(points).tolist(), weights.tolist(), strict=True):
        eulers[name] += weight
    return eulers


def _beside_cavities(margins: MarginEnclosure, box: Box, budget: Budget) -> Floats:
    """Per cavity, a point of the component that surrounds it.

    The tip of its piece is in the class. The piece holds nothing else of the complement, so the tip
    lies in a component that borders the cavity, and a ray from it leaves the box without meeting
    the cavity, so that component is the outer one.
    """
    cover = Cover(_Complement(margins), box, budget)
    cover.settle(budget)
    is_counted = cover.most_components() == len(cover.witnesses())
    if not is_counted or None in (enclosed := cover.enclosed_pieces(budget)).values():
        raise OutOfReach("a cavity is too thin or too near a wall for double precision")
    tips = [cover.tip(name) for name, is_enclosed in enclosed.items() if is_enclosed]
    return np.array(tips).reshape(-1, box.dimension)


class _Complement(MarginEnclosure):
    """One margin: the negative of the least of these."""

    def __init__(self, margins: MarginEnclosure) -> None:
        self._margins, self.batch = margins, margins.batch

    def on(self, cells: Ball) -> CellBounds:
        return _ComplementBounds(self._margins.on(cells))


class _ComplementBounds(CellBounds):
    """It rises where all the margins fall that may be least, so the gradients stay theirs."""

    def __init__(self, bounds: CellBounds) -> None:
        self._bounds = bounds
        lower, upper = (end.min(1, keepdims=True) for end in bounds.values)
        self._may_be_least = ~(bounds.values.lower > upper)
        # Strictly above, so that a cell with a tie, which is in the complement, is never dropped.
        lower = np.where(bounds.defined[:, None], lower, -np.inf)
        super().__init__(Ends(-upper, above(-lower)))

    def slopes(self, wanted: Mask) -> Slopes:
        active = self._may_be_least & (wanted & ~self.outside)[:, None]
        needed = np.flatnonzero(active.any(0)).tolist() or [0]
        return Slopes(needed, active[:, needed], self.gradients(needed), self.zonotopes)

    def gradients(self, margins: Sequence[int]) -> Ends:
        lower, upper = self._bounds.gradients(margins)
        return Ends(-upper, -lower)

    def zonotopes(self, margin: int) -> Floats:
        return -self._bounds.zonotopes(margin)
