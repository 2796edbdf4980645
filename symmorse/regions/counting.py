"""Exact counts of linear regions and of the components of each class."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure.rounding import quiet
from symmorse.networks import MLP, Network, has_flow, layered
from symmorse.overriding import overridable
from symmorse.regions.linear.borders import borders
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from symmorse.regions.points import class_points, require_classifier
from symmorse.regions.result import Component, Count, DecisionRegions
from symmorse.regions.smooth import smooth_regions
from symmorse.regions.smooth.margins import with_plain_outputs
from symmorse.runtime import isolated
from symmorse.verdict import proved, undecided


@overridable
@isolated()
def decision_regions(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> DecisionRegions:
    """The connected components of the open sets where one output alone is largest.

    A count that is out of reach is undecided, with bounds and a point of each class found.

    >>> from symmorse.networks import MLP
    >>> fold = MLP.of([[[1], [-1]], [[1, 1], [0, 0]]], [[0, 0], [0, 2]], "relu")  # |x| against 2
    >>> decision_regions(fold).counts
    [2, 1]
    """
    require_classifier(network)
    budget = Budget.of(timeout)
    found = _decision_regions(network, budget)
    budget.note("components", max(least for least, _ in found.bounds))
    return found


def _decision_regions(network: Network, budget: Budget) -> DecisionRegions:
    if has_flow(network):
        return smooth_regions(network, budget)
    given = layered(network)
    if given.is_piecewise_linear:
        return _linear_decision_regions(given, budget)
    if (plain := with_plain_outputs(given)).is_piecewise_linear:
        return replace(_linear_decision_regions(plain, budget), network=given, linear_regions=None)
    return replace(smooth_regions(plain, budget), network=given)


@quiet
@isolated()
def count_linear_regions(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> int | None:
    """How many activation patterns hold on an open set of the domain; None if out of reach.

    A neuron that is zero on the whole set is inactive there.
    """
    budget = Budget.of(timeout)
    with suppress(OutOfReach), budget.stopping():
        return Subdivision(layered(network), budget).count_linear_regions()
    return None


@quiet
def _linear_decision_regions(network: MLP, budget: Budget) -> DecisionRegions:
    finished: list[list[Component]] = []
    linear_regions, reason = None, ""
    try:
        # The rest of the budget is kept for the hunt.
        with budget.stopping():
            subdivision = Subdivision(network, budget.share(0.9))
            for label in range(network.outputs):
                budget.report("joining components", label / network.outputs)
                points = ClassPieces(subdivision, label).points()
                finished.append([Component(label, point) for point in points])
            linear_regions = subdivision.count_linear_regions()
    except OutOfReach as error:
        reason = str(error)
    bounds = [Count(len(pieces), len(pieces)) for pieces in finished]
    components = [component for pieces in finished for component in pieces]
    if len(finished) == network.outputs:
        verdict = proved("every linear region was cut out and joined to its neighbours")
        find_borders = partial(_borders, network)
        return DecisionRegions(
            network, tuple(bounds), verdict, tuple(components), linear_regions, find_borders
        )
    found = class_points(network, budget)
    for label in range(len(finished), network.outputs):
        bounds.append(Count(int(label in found), None))
        components += [Component(label, found[label])] if label in found else []
    return DecisionRegions(network, tuple(bounds), undecided(reason), tuple(components))


@quiet
def _borders(network: MLP, budget: Budget) -> list[tuple[int, int]]:
    """The subdivision is repeatable, so it is made again rather than kept in every result."""
    with budget.stopping():
        return borders(Subdivision(network, budget), network.outputs)
