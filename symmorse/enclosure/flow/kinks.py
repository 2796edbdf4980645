"""The ramp max(z, 0) and its slope, from which every activation with a kink is made.

Each is expanded on the side of the kink where z starts. While the real part of z stays there, that
is exact, and analytic. Once it may not, the bounds hold for real ξ only.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from symmorse.enclosure.flow.polynomials import Polydisc, Polynomials, flat, up
from symmorse.enclosure.flow.stages import Errors, Remainder, Remainders, Stage
from symmorse.exact import Floats

APPROACH = 0.99
"""How much of the way to a kink one step may go."""
CROSSING = 1 / 2
"""Near a kink, how far one step moves z, beside how uncertain z is."""
SHORTENINGS = 8


class Kinked(Stage):
    @cached_property
    def _side(self) -> Floats:
        return np.asarray(self.z.terms[0] > 0, np.float64)

    @cached_property
    def _by_power(self) -> Floats:
        """The size of z − z(0) by powers of t."""
        sums = self.basis.groups.by_power[:, 1:] @ flat(self.z.sizes[1:], 1)
        return np.asarray(sums.reshape(-1, *self.z.shape))

    @cached_property
    def _escape(self) -> Floats:
        """The speed at which z leaves the kink at first; zero if it comes closer."""
        return np.asarray(np.maximum((2 * self._side - 1) * self.z.terms[1], 0))

    def _travel(self, disc: Polydisc) -> Floats:
        return up(np.einsum("knb,kb->nb", self._by_power[1:], disc.powers[1:]))

    def _approach(self, disc: Polydisc) -> Floats:
        """How much nearer to the kink the terms in t can bring z.

        At time t it is at most travel(t) − 2t·escape, which is convex, and zero at t = 0.
        """
        return np.maximum(self._travel(disc) - 2 * self._escape * disc.dt, 0)

    def overshoot(self, disc: Polydisc, error: Floats) -> Floats:
        """How far z may get beyond the kink. It is negative only if z keeps clear of it."""
        reach = up(self._by_power[0] + self._approach(disc) + error)
        return np.asarray(reach - np.abs(self.z.terms[0]))

    def shortened(self, dt: Floats, error: Floats) -> Floats:
        """Steps that end before a kink, or move z by less than it is uncertain. A guess."""
        width = self._by_power[0] + error
        gap = np.abs(self.z.terms[0]) - width
        room, is_leaving = (
            np.maximum(APPROACH * gap, CROSSING * width),
            (gap > 0) & (self._escape > 0),
        )
        for _ in range(SHORTENINGS):
            disc = Polydisc(dt, self.basis.order)
            share = room / np.where(gap > 0, self._approach(disc), self._travel(disc))
            share = np.fmin(np.where(is_leaving, np.maximum(share, 1 / 2), share), 1).min(0)
            if (share > APPROACH).all():
                break
            dt = dt * share
        return dt


class Ramp(Kinked):
    """max(z, 0), whose difference quotients lie in [0, 1]."""

    def __init__(self, operands: Sequence[Polynomials]) -> None:
        super().__init__(operands)
        self.factors = [self._blank()]

    def extend(self, degree: int) -> None:
        part = self.basis.degrees[degree]
        self.value.terms[part] = self.z.terms[part] * self._side
        if degree == 1:
            straddles = np.abs(self.z.terms[0]) < np.abs(self.z.terms[part][1:]).sum(0)
            self.factors[0].terms[0] = np.where(straddles, 1 / 2, self._side)

    def remainders(self, disc: Polydisc) -> Remainders:
        slope = self.factors[0].terms[0]

        def remainder(errors: Errors, in_full: bool) -> Remainder:
            beyond = self.overshoot(disc, errors[0])
            own = up(self._side * errors[0] + np.maximum(beyond, 0) * in_full)
            anywhere = np.maximum(slope, 1 - slope)
            return Remainder(own, [np.where(beyond < 0, np.abs(slope - self._side), anywhere)])

        return remainder


class Jump(Kinked):
    """The slope of the ramp, which only variational equations read.

    Near the kink it counts as an unknown function of time with values in [0, 1]. So it has no
    slope of its own, and its error is that on the whole tube, also in the defect.
    """

    def extend(self, degree: int) -> None:
        self.value.terms[0] = self._side

    def remainders(self, disc: Polydisc) -> Remainders:
        def remainder(errors: Errors, in_full: bool) -> Remainder:
            return Remainder(np.where(self.overshoot(disc, errors[0]) < 0, 0.0, in_full), ())

        return remainder
