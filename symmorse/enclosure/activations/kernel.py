"""What the passes over a network need of one activation σ.

In saturation the derivatives underflow. Given a `shift`, they (but not the value) are multiplied
by e^shift. It must be a whole number between 0 and `saturation`, and below 2⁵⁰.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.rounding import Ends, above, below
from symmorse.exact import Floats


class Quadratics(NamedTuple):
    """Taylor polynomials about z, where sk is close to σ⁽ᵏ⁾(z). For every |h| ≤ radius:

        |σ(z + h)  − s0 − s1 h − s2 h²/2| ≤ value_error
        |σ′(z + h) − s1 − s2 h − s3 h²/2| ≤ slope_error
        |σ′(z + h) − s1 − s2 h|           ≤ tangent_error

    The errors are computed from non-negative numbers in at most 16 roundings, and may underflow:
    the caller inflates them. With a shift, the last two lines hold for e^shift σ′, and the first
    is void.
    """

    s0: Floats
    s1: Floats
    s2: Floats
    s3: Floats
    value_error: Floats
    slope_error: Floats
    tangent_error: Floats


class Kernel(ABC):
    """Bounds of σ, entry by entry. They are not finite where it may be undefined."""

    @abstractmethod
    def ranges(self, x: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        """σ, σ′, … up to order 4. At a kink, σ′ is the hull of the slopes and the rest unknown."""

    def saturation(self, x: Ends) -> Floats:
        """A number d ≥ 0 such that σ′ is of the order of e⁻ᵈ or less."""
        return np.zeros(x.lower.shape)

    def split_slope(self, x: Ends) -> list[Floats]:
        """The lower and upper ends of c and of d in σ′ = c·e⁻ᵈ, which do not underflow."""
        return [*self.ranges(x, 1)[1], *np.zeros((2, *x.lower.shape))]

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        """By Lagrange's form of the remainder. Across a kink only the first order is kept."""
        both = Ends(np.stack([z, below(z - radius)]), np.stack([z, above(z + radius)]))
        jet = [bound.ball for bound in self.ranges(both, 3, shift)]
        at_centre, over = [ball[0] for ball in jet], [ball[1] for ball in jet]
        smooth = np.isfinite(over[2].rad + over[3].rad)
        s0, s1 = at_centre[0].mid, np.where(smooth, at_centre[1].mid, over[1].mid)
        s2, s3 = (np.where(smooth, ball.mid, 0.0) for ball in at_centre[2:])
        e0, e1, e2 = (ball.rad for ball in at_centre[:3])
        half_square = radius * radius / 2
        slope_spread, third = (over[1] - s1).magnitude, over[3].magnitude
        slope_start = e1 + e2 * radius
        value = e1 * radius + e2 * half_square + third * half_square * radius / 3
        slope = slope_start + (over[3] - s3).magnitude * half_square
        return Quadratics(
            s0,
            s1,
            s2,
            s3,
            e0 + np.where(smooth, value, slope_spread * radius),
            np.where(smooth, slope, slope_spread),
            np.where(smooth, slope_start + third * half_square, slope_spread),
        )
