"""Growth bounds that keep every solution finite.

States are settled in groups, each of which may use those settled before in any way. A group is
settled by Grönwall's inequality, applied to its norm or to an energy.
"""

from __future__ import annotations

import math

from symmorse.budget import Budget
from symmorse.calculus.flows.energy import has_bounded_energy
from symmorse.calculus.flows.fields import Formulas, blocks, field_formulas
from symmorse.calculus.flows.orders import Degree, Ranges, growth, interval_of
from symmorse.calculus.flows.reach import reach
from symmorse.networks import MLP, Activation, NeuralODE
from symmorse.verdict import Verdict, proved, undecided


def bounded_growth(network: NeuralODE, budget: Budget) -> Verdict:
    """Proved if a growth bound gives unique solutions up to T, for all values of any symbols."""
    if isinstance(network.field, MLP) and _mlp_growth(network.field) <= 1:
        return proved("the field is locally Lipschitz and grows at most linearly")
    if budget.exhausted:
        return undecided(budget.reason)
    if (formulas := field_formulas(network)) is None:
        return undecided("no growth bound is known for the activations of the field")
    ranges = reach(network, formulas, budget)
    for name, formula in formulas.items():
        if interval_of(formula, ranges) is None:
            return undecided(f"a solution may meet a singularity in the slope of {name}")
    groups, unsettled = [], dict(formulas)
    while unsettled:
        if group := _linear_group(unsettled, ranges, budget):
            groups.append(_listed(group))
        elif group := _energy_group(unsettled, ranges, budget):
            groups.append(f"an energy of {_listed(group)}")
        else:
            return undecided(f"no growth bound was found for {_listed(list(unsettled))}")
        unsettled = {name: slope for name, slope in unsettled.items() if name not in group}
    order = ", then ".join(groups) if len(groups) <= 4 else "each group of states in turn"
    return proved(f"Grönwall's inequality bounds {order}")


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= 6 else [*names[:2], "…", names[-1]]
    return names[0] if len(names) == 1 else f"({', '.join(shown)})"


def _mlp_growth(field: MLP) -> Degree:
    degree: Degree = 1
    for layer in field.layers:
        degrees = [_activation_growth(sigma, degree) for sigma in set(layer.sigmas)]
        if None in degrees:
            return math.inf
        degree = max(d for d in degrees if d is not None)
    return degree


def _activation_growth(sigma: Activation, degree: Degree) -> Degree | None:
    """None if it may be singular."""
    if not sigma.has_kink and interval_of(sigma.written_out(), {}) is None:
        return None
    if sigma.bounds(0).is_bounded:
        return 0
    if sigma.has_kink:
        return degree if sigma.bounds(1).is_bounded else None
    by_formula = growth(sigma.written_out(), {"t": degree}, {})
    return degree if by_formula > degree and sigma.bounds(1).is_bounded else by_formula


def _linear_group(unsettled: Formulas, ranges: Ranges, budget: Budget) -> list[str]:
    """The largest group whose slopes grow linearly in it, whatever the other states do."""
    group = list(unsettled)
    while not budget.exhausted:
        degrees = dict.fromkeys(unsettled, math.inf) | dict.fromkeys(group, 1)
        kept = [name for name in group if growth(unsettled[name], degrees, ranges) <= 1]
        if kept == group:
            return group
        group = kept
    return []


def _energy_group(unsettled: Formulas, ranges: Ranges, budget: Budget) -> list[str]:
    for group in blocks(unsettled):
        others = [name for name in unsettled if name not in group]
        if has_bounded_energy({name: unsettled[name] for name in group}, others, ranges, budget):
            return group
    return []
