"""Whether the flow reaches T from the whole domain, as every theorem on neural ODEs assumes."""

from __future__ import annotations

import math
from fractions import Fraction

from symmorse.budget import Budget, OutOfReach
from symmorse.calculus.flows.blow_up import blow_up_from, find_blow_up
from symmorse.calculus.flows.closed import solution_ranges
from symmorse.calculus.flows.fields import Formulas, field_formulas
from symmorse.calculus.flows.growth import bounded_growth
from symmorse.calculus.flows.memory import remembered
from symmorse.calculus.flows.orders import interval_of
from symmorse.calculus.flows.reach import time_range
from symmorse.enclosure.flow import flow_reaches_end
from symmorse.enclosure.flow.legs import legs_of, parts_of
from symmorse.networks import MLP, Box, Network, NeuralODE
from symmorse.verdict import Verdict, all_of, proved, undecided

_JUST_INSIDE = 1 - Fraction(1, 10**6)


@remembered
def flow_exists(network: Network, budget: Budget) -> Verdict:
    """Whether each input has exactly one solution on [0, T].

    It is refuted only by a proved blow-up, and the witness is then an input that has one.
    """
    try:
        with budget.stopping():
            if not isinstance(network, NeuralODE):
                return _of_graph(network, budget)
            if (by_growth := bounded_growth(network, budget.share(1 / 2))).is_proved:
                return by_growth
            budget.charge(0)
            budget.report("following the flow to T")
            return _without_growth_bound(network, by_growth.reason, budget)
    except OutOfReach as reason:
        return undecided(str(reason))


def _of_graph(network: Network, budget: Budget) -> Verdict:
    before, ode, _ = parts_of(network)
    if all(layer.is_affine for layer in before.layers):
        return flow_exists(legs_of(network)[0], budget)
    everywhere = flow_exists(ode.on(None), budget.share(1 / 2))
    if everywhere.is_proved and all_of(s.is_smooth(0) for s in before.activations).is_proved:
        return everywhere
    if network.domain is None or network.is_symbolic:
        return undecided("the flow is not proved to exist from all that the layers before it give")
    return flow_reaches_end(network, network.domain, budget)


def field_is_smooth(
    network: NeuralODE, order: float = math.inf, budget: Budget | None = None
) -> Verdict:
    """Whether f is `order` times continuously differentiable in h wherever the solutions run."""
    if isinstance(network.field, MLP):
        return all_of(sigma.is_smooth(order) for sigma in network.field.activations)
    if all(interval_of(formula, {}) for formula in network.field):
        return proved("the field is analytic")
    # Each proof of existence keeps the solutions where the formulas are analytic.
    if flow_exists(network, budget).is_proved:
        return proved("the field is analytic where the solutions run")
    return undecided("a solution may meet a singularity of the field")


def _without_growth_bound(network: NeuralODE, reason: str, budget: Budget) -> Verdict:
    formulas, box = field_formulas(network), network.domain
    if formulas and not network.is_symbolic:
        blow_up = find_blow_up(network, formulas, budget.share(1 / 2))
        if blow_up is not None:
            return blow_up
    if formulas and _has_analytic_solution(network, formulas, budget.share(1 / 2)):
        return proved("the closed form of the flow is analytic up to T")
    if network.is_symbolic:
        return undecided(f"{reason} that holds for all values of the symbols")
    if box is None:
        return undecided(f"{reason}; on a box (--domain) the flow can be enclosed instead")
    enclosed = flow_reaches_end(network, box, budget)
    if enclosed.is_proved or enclosed.witness is None or not formulas:
        return enclosed
    blow_up = blow_up_from(network, formulas, _inside(box, enclosed.witness), budget)
    return enclosed if blow_up is None else blow_up


def _has_analytic_solution(network: NeuralODE, formulas: Formulas, budget: Budget) -> bool:
    """Unlike an enclosure, this allows a blow-up exactly on the wall of the open domain."""
    if (ranges := solution_ranges(network, formulas, budget)) is None:
        return False
    ranges["t"] = time_range(network)
    return all(interval_of(slope, ranges) for slope in formulas.values())


def _inside(box: Box, x: tuple[Fraction, ...]) -> tuple[Fraction, ...]:
    return tuple(c + (t - c) * _JUST_INSIDE for t, c in zip(x, box.centre, strict=True))
