"""Which minima a saddle of index 1 joins.

Near the saddle, the points below it form two cones. A short segment along which Φ is proved concave
leads into each. From there the gradient is followed in plain floats to some minimum, and the
polygon is proved to stay below the saddle. So that minimum lies in the same component as that cone.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symmorse.budget import OutOfReach
from symmorse.enclosure.box_sets import radii
from symmorse.enclosure.rounding import Ball, Indices, Mask, above, below
from symmorse.exact import Floats
from symmorse.regions.estimates import Estimates
from symmorse.topology.result import Connection, FacePoint
from symmorse.topology.smooth.surface import Surface

_FIRST_STEPS = 4.0 ** -np.arange(2, 14)
_STRIDES = (2.0**-5, 2.0**-8)
"""The longest step, as a share of the box. A long one may leap a ridge, and fail the proof."""
_STRAIGHT = 0.7
"""The cosine of the turn beyond which steps get shorter, lest they zigzag."""
_LEGS, _SAMPLES = 24, 33
_MOST_PIECES = 20_000
"""Of one polygon, at a time."""


def connections(
    surface: Surface, saddles: Sequence[FacePoint], minima: Sequence[FacePoint]
) -> dict[int, Connection]:
    """By the position of the saddle. One that could not be proved is missing."""
    exits = {k: two for k, s in enumerate(saddles) if (two := _exits(surface, s)) is not None}
    found: dict[int, Connection] = {}
    for stride in _STRIDES:
        if not (left := [k for k in exits if k not in found]):
            break
        tops = [saddles[k] for k in left for _ in range(2)]
        starts = np.concatenate([exits[k] for k in left])
        ways, ends = _descend(surface, tops, starts, minima, stride)
        proved = _stay_below(surface, ways, tops, [minima[end] for end in ends])
        for row, k in enumerate(left):
            if proved[pair := slice(2 * row, 2 * row + 2)].all():
                polygons = tuple((saddles[k].x, *map(tuple, way.tolist())) for way in ways[pair])
                first, second = (minima[end] for end in ends[pair])
                found[k] = Connection(saddles[k], (first, second), polygons)
    return found


def _exits(surface: Surface, saddle: FacePoint) -> Floats | None:
    """A point in each cone, in the saddle's face.

    Φ is concave along each u in a box of directions, so it falls from the saddle to both points.
    The box is convex and holds the way to one and the reverse of the way to the other, so the
    points are in opposite cones.
    """
    box, x, free = np.array(saddle.box), np.array(saddle.x), np.array(saddle.walls) == 0
    scales = surface.sizes * free
    hessian = np.nan_to_num(surface.hessians(box[None]).mid[0]) * scales * scales[:, None]
    steps = _FIRST_STEPS[:, None] * np.linalg.eigh(hessian)[1][:, 0] * scales
    ahead, behind = x + steps, x - steps
    lower, upper = np.minimum(ahead, behind), np.maximum(ahead, behind)
    fits = (~free | ((lower > surface.wall(0)[:, 1]) & (upper < surface.wall(1)[:, 0]))).all(1)
    if not fits.any():
        return None
    ahead, behind = ahead[fits], behind[fits]
    hulls = np.stack([np.minimum(lower[fits], box[:, 0]), np.maximum(upper[fits], box[:, 1])], -1)
    least = below(np.minimum(ahead - box[:, 1], box[:, 0] - behind))
    most = above(np.maximum(ahead - box[:, 0], box[:, 1] - behind))
    u = Ball.between(least[:, free], most[:, free])
    hessians = surface.hessians(hulls)[:, free][:, :, free]
    concave = (u[:, None] @ hessians @ u[..., None]).upper[:, 0, 0] < 0
    return np.stack([ahead, behind])[:, concave.argmax()] if concave.any() else None


def _descend(
    surface: Surface,
    tops: Sequence[FacePoint],
    starts: Floats,
    minima: Sequence[FacePoint],
    stride: float,
) -> tuple[list[Floats], Indices]:
    """A guess: from each start, a polygon of steepest descent and the minimum that ends it."""
    model, sizes, (lower, upper) = Estimates.of(surface.network), surface.sizes, surface.region.T

    def heights(x: Floats) -> Floats:
        return model.forward(x.reshape(-1, len(sizes)))[0].reshape(x.shape[:-1])

    def height_and_way_down(x: Floats) -> tuple[Floats, Floats]:
        values, pull_back = model.forward(x)
        way = -pull_back(np.ones_like(values)) * sizes
        way[((x <= lower) & (way < 0)) | ((x >= upper) & (way > 0))] = 0
        way = np.nan_to_num(way / np.abs(way).max(1, keepdims=True))
        way /= np.maximum(1, np.linalg.norm(way, axis=1, keepdims=True))
        return values[:, 0], way * sizes

    goals, saddles = (np.array([point.x for point in points]) for points in (minima, tops))
    levels, x, trail = heights(saddles), starts, [starts]
    (height, way), steps = height_and_way_down(x), np.abs((x - saddles) / sizes).max(1)
    ends, arrived = np.zeros(len(x), dtype=np.intp), np.zeros(len(x), dtype=bool)
    shares = np.linspace(0, 1, _SAMPLES)[:, None, None]
    for _ in range(_LEGS):
        for _ in range(round(2 / stride)):
            surface.budget.charge(len(x))
            trial = np.clip(x + steps[:, None] * way, lower, upper)
            there, onward = height_and_way_down(trial)
            moves = (there < height) & ~arrived
            is_straight = (way * onward / sizes**2).sum(1) > _STRAIGHT
            x, way = (np.where(moves[:, None], *pair) for pair in ((trial, x), (onward, way)))
            height = np.where(moves, there, height)
            steps = np.minimum(steps * np.where(moves & is_straight, 1.5, 0.5), stride)
            trail.append(x)
        nearest = np.abs((x[:, None] - goals) / sizes).sum(2).argmin(1)
        ends = np.where(arrived, ends, nearest)
        highest = heights(x + shares * (goals[ends] - x)).max(0)
        arrived |= highest <= height + (levels - height) / 16
        if arrived.all():
            break
    polygons = np.stack([*trail, goals[ends]], 1)
    return [way[np.r_[True, (way[1:] != way[:-1]).any(1)]] for way in polygons], ends


def _stay_below(
    surface: Surface, ways: Sequence[Floats], tops: Sequence[FacePoint], ends: Sequence[FacePoint]
) -> Mask:
    """Which polygons stay below their saddle. The pieces are widened to hold the minimum."""
    ways = [np.concatenate([way, way[-1:]]) for way in ways]
    owners = np.repeat(np.arange(len(ways)), [len(way) - 1 for way in ways])
    a, b = np.concatenate([way[:-1] for way in ways]), np.concatenate([way[1:] for way in ways])
    levels = np.array([saddle.value[0] for saddle in tops])
    slack = 4 * radii(np.array([end.box for end in ends])) + 4 * np.spacing(
        abs(surface.region).max(1)
    )
    holds = np.ones(len(ways), dtype=bool)
    while len(owners):
        boxes = np.stack([np.minimum(a, b) - slack[owners], np.maximum(a, b) + slack[owners]], -1)
        values = surface.values(boxes.clip(*surface.region.T[..., None]))
        unsure = ~(values.upper < levels[owners])
        is_point = (np.abs(a - b) <= slack[owners]).all(1)
        holds[owners[unsure & (is_point | (values.lower >= levels[owners]))]] = False
        holds &= np.bincount(owners[unsure], minlength=len(ways)) <= _MOST_PIECES
        unsure &= holds[owners]
        a, b, owners = a[unsure], b[unsure], np.tile(owners[unsure], 2)
        middle = 0.5 * a + 0.5 * b
        a, b = np.concatenate([a, middle]), np.concatenate([middle, b])
    return holds


def unjoined(saddle: FacePoint) -> OutOfReach:
    place = ", ".join(f"{t:.6g}" for t in saddle.x)
    return OutOfReach(f"the ways down from the saddle at ({place}) are too shallow to be proved")
