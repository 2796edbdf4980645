"""Rough paths in floats. They only guide: every segment is proved afterwards."""

from __future__ import annotations

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Floats
from symmorse.networks import Network
from symmorse.regions.estimates import Estimates, leads

_BENDS, _PUSHES, _SAMPLES = 60, 40, 33


class Lead:
    """How far one output is ahead of its best rival, on rows of inputs."""

    def __init__(self, network: Network, label: int, budget: Budget) -> None:
        self._model, self._label, self._budget = Estimates.of(network), label, budget
        self._shares = np.linspace(0, 1, _SAMPLES)[:, None]

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The leads and their gradients."""
        self._budget.charge(len(points))
        return leads(*self._model.forward(points), np.full(len(points), self._label))

    def worst(self, a: Floats, b: Floats) -> tuple[float, float]:
        """The least lead at samples of a segment, and how far along it that is."""
        along, _ = self.at(a + self._shares * (b - a))
        return float(along.min()), float(self._shares[along.argmin(), 0])


def scales_of(walls: Floats) -> Floats:
    """The unit of each input: its side of the domain, or 1."""
    sides = walls[1] - walls[0]
    return np.asarray(np.where(np.isfinite(sides), sides, 1.0))


def bent_path(lead: Lead, a: Floats, b: Floats, walls: Floats) -> list[Floats] | None:
    """Push the worst point of each segment sideways into the class, and make it a corner.

    `walls` has the lower and the upper ends of the domain as rows.
    """
    target = lead.at(np.array([a, b]))[0].min()
    scale = scales_of(walls)
    limits = (
        np.minimum(np.fmin(a, b), walls[0] + scale / 1000),
        np.maximum(np.fmax(a, b), walls[1] - scale / 1000),
    )
    done, ahead = [a], [b]
    while ahead:
        least, share = lead.worst(done[-1], ahead[-1])
        if least > target / 8:
            done.append(ahead.pop())
            continue
        chord = ahead[-1] - done[-1]
        corner = _pushed(lead, done[-1] + share * chord, chord / scale, target, limits, scale)
        if corner is None or len(done) + len(ahead) > _BENDS:
            return None
        ahead.append(corner)
    return done


def _pushed(
    lead: Lead,
    x: Floats,
    chord: Floats,
    target: float,
    limits: tuple[Floats, Floats],
    scale: Floats,
) -> Floats | None:
    """Uphill from x and across the chord, which is given in units of the scale."""
    length = np.linalg.norm(chord)
    for push in range(_PUSHES):
        (value,), (uphill,) = lead.at(x[None])
        if value >= target * (1 - push / _PUSHES / 2):
            return x
        uphill *= scale
        uphill -= chord * (uphill @ chord) / length**2
        uphill[((x <= limits[0]) & (uphill < 0)) | ((x >= limits[1]) & (uphill > 0))] = 0
        slope = np.linalg.norm(uphill)
        if not 0 < slope < np.inf:
            break
        stride = min((2 * target - value) / slope, length / 4)
        x = np.clip(x + scale * uphill / slope * stride, *limits)
    return None
