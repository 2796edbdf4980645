"""The critical points of a scalar neural ODE in a box.

The generic search runs on polynomials: one Taylor model of the flow serves all the boxes in its
tile. A smaller tile is integrated only where the model's error hides what the search needs.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.flow.atlas import Atlas, Found
from symmorse.enclosure.flow.tiles import BoxFlow, tiling_problem
from symmorse.enclosure.rounding import Ball, Mask, quiet
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.morse.search import BoxSearch, Problem, search_box
from symmorse.morse.search.isolation import MAX_WIDTH
from symmorse.networks import Box, NeuralODE


@quiet
def search_flow(network: NeuralODE, box: Box, budget: Budget) -> BoxSearch:
    """A complete result also proves that the flow reaches T from every point of the box."""
    if network.outputs != 1:
        raise InputError(f"critical points need one output, not {network.outputs}")
    if reason := tiling_problem(network):
        return BoxSearch.not_started(box, reason)
    atlas = Atlas(BoxFlow(network), as_balls(rounded_outward(box)), budget)
    problem = FlowProblem(atlas, accuracy=MAX_WIDTH / 5, finest=atlas.flow.tolerance / 1000)
    found = search_box(problem, box, budget)
    return replace(found, reason=atlas.obstacle) if atlas.obstacle and found.reason else found


class FlowProblem(Problem):
    """Tiles are refined until a critical point is located to within the relative `accuracy`, and
    around a gradient that cannot be told from zero until their tolerance is `finest`."""

    def __init__(self, atlas: Atlas, accuracy: float, finest: float) -> None:
        self.atlas, self.accuracy, self.finest = atlas, accuracy, finest
        basis = atlas.flow.basis
        self.batch = max(1, min(2048, 2**20 // (basis.size * basis.variables**2)))

    def sharper(self) -> FlowProblem | None:
        return FlowProblem(self.atlas, accuracy=1e-13, finest=0) if self.finest else None

    def is_settled(self, boxes: Ball) -> Mask:
        found = self.atlas.find(boxes)
        small = (boxes.rad < self.atlas.tiles.radius[found.best] / 32).all(1)
        settled: Mask = found.is_final | (small & (found.best >= 0))
        return settled

    def values(self, boxes: Ball) -> Ball:
        tiles = self.atlas.tiles.select(self.atlas.find(boxes).best)
        return self.atlas.flow.enclose(tiles, boxes, 0)

    def derivatives(self, boxes: Ball) -> tuple[Ball, Ball]:
        atlas = self.atlas
        while True:
            found = atlas.find(boxes)
            tiles = atlas.tiles.select(found.best)
            gradient = atlas.flow.enclose(tiles, Ball.exact(boxes.mid), 1)
            hessian = atlas.flow.enclose(tiles, boxes, 2)
            if atlas.budget.exhausted or not self._request_tiles(boxes, found, gradient, hessian):
                return gradient, hessian
            atlas.integrate_waiting()

    def _request_tiles(self, boxes: Ball, found: Found, gradient: Ball, hessian: Ball) -> bool:
        """Ask for the tiles that would help, and say whether to integrate them now.

        All of this is guesswork: it affects the time taken, but not what is proved.
        """
        atlas, inverse = self.atlas, _inverse(hessian.mid)
        step, doubt = _times(inverse, gradient.mid), _times(np.abs(inverse), gradient.rad)
        scale = np.minimum(np.maximum(1, np.abs(boxes.mid)), 16 * atlas.region.rad)
        excess = (doubt / (self.accuracy * scale)).max(1)
        curvature = _times(np.abs(inverse), _times(hessian.rad, boxes.rad))
        is_located = (
            (np.abs(step) <= boxes.rad + doubt)
            & (curvature <= boxes.rad / 2)
            & (doubt < atlas.tiles.radius[found.best] / 256)
        ).all(1)
        is_blurred = ~np.asarray((np.abs(gradient.mid) > 5 * gradient.rad).any(1))

        # A located point gets a much smaller tile at once.
        levels = atlas.levels[found.deepest] + np.where(is_located, 2, 1)
        x = np.where(is_blurred[:, None], boxes.mid, boxes.mid - step)
        tolerances = atlas.tolerances[found.deepest]
        tightening = np.where(found.best < 0, 2, 8)
        tightening = np.where(is_located, np.minimum(32 * excess, 2.0**14), tightening)
        is_blurred &= (found.best < 0) | (tolerances > self.finest)
        wanted = is_located | (is_blurred & atlas.fits(levels, boxes))
        wanted &= ~(excess <= 1) & ~found.is_final
        wanted[wanted] = atlas.request(levels[wanted], x[wanted], (tolerances / tightening)[wanted])

        # Requests wait for company, until the search has little else to do or is getting nowhere.
        resolved = np.where(np.isfinite(doubt), doubt, atlas.tiles.radius[found.deepest] / 4)
        is_stalled = wanted & (boxes.rad < resolved / 8).all(1)
        due = is_stalled.any() or (is_located | wanted).mean() > 0.7
        return bool(wanted.any() and (due or len(atlas.waiting) >= atlas.flow.batch))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.matvec(matrices, vectors))


def _inverse(matrices: Floats) -> Floats:
    """NaN where there is none."""
    regular = np.isfinite(np.linalg.slogdet(matrices)[1])[:, None, None]
    inverses = np.linalg.inv(np.where(regular, matrices, np.eye(matrices.shape[-1])))
    return np.where(regular, inverses, np.nan)
