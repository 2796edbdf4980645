"""The critical points of one member of a family, whose weights may be irrational."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symmorse import morse
from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.rounding import quiet
from symmorse.families.lifting import lifted
from symmorse.families.line import Line
from symmorse.families.symbols import require_no_symbols
from symmorse.morse.result import CriticalPoints
from symmorse.networks import Network, has_flow, layered


def with_rational_weights(network: Network) -> Network:
    """The same map, with a neuron for each irrational weight. Symbols are refused."""
    require_no_symbols(network, "this needs numbers, so substitute some")
    return lifted(network, ()).on(network.domain) if network.is_symbolic else network


@quiet
def critical_points_of_member(network: Network, budget: Budget) -> CriticalPoints:
    rational = with_rational_weights(network)
    if network.is_symbolic and not (network.domain or has_flow(network)) and network.inputs == 1:
        with suppress(OutOfReach):
            bound = Line(layered(network), ()).empty_from(budget)
            rational = rational.on((-bound, bound))
    return replace(morse.critical_points(rational, budget), network=network)
