"""How the margins of a network with one input behave towards the ends of the line."""

from __future__ import annotations

from fractions import Fraction

from symmorse.budget import Budget
from symmorse.exact.intervals import Interval
from symmorse.networks import MLP
from symmorse.networks.walk import Tails
from symmorse.regions.smooth.margins import is_continuous
from symmorse.runtime import working_precision


def tail_start(margins: MLP, side: int, budget: Budget) -> int | None:
    """A point of the line beyond which, on this side, the class holds everything or nothing."""
    for power in range(0, 200, 2) if is_continuous(margins) else ():
        budget.charge(1)
        with working_precision(128 + power):
            far = Interval(Fraction(2**power)).scaled(Fraction(side))
            tails = [dual.value for dual in Tails.of(margins, far)]
            if all(t.sign > 0 for t in tails) or any(
                t.sign < 0 or t.values.high <= 0 for t in tails
            ):
                return side << power
    return None
