"""The critical points of a function of one input, on an interval or on the whole line."""

import math

from symmorse.budget import Budget
from symmorse.exact.intervals import Interval
from symmorse.morse import schedule
from symmorse.morse.structure.bounds import has_kinks
from symmorse.morse.structure.findings import Findings
from symmorse.morse.structure.line.function import LineFunction
from symmorse.morse.structure.line.roots import roots
from symmorse.morse.structure.polynomials import by_algebra
from symmorse.networks import MLP

MAX_FACTORED_NEURONS, MAX_FACTORED_DEGREE = 8, 100
BRIEF_EVALUATIONS = 1000
"""Before SymPy is asked for factors. Isolating simple roots seldom takes more."""


def on_line(network: MLP, side: Interval, budget: Budget) -> Findings:
    """For a scalar network that is analytic on the open interval, apart from C¹ kinks."""
    if exact := by_algebra(network, (side,), budget):
        return exact
    slope = LineFunction(network, 1, budget)
    if not _may_be_factored(network):
        return roots(slope, side)
    brief = budget.share(schedule.BEFORE_FACTORING, BRIEF_EVALUATIONS * slope.cost)
    attempts = [roots(LineFunction(network, 1, brief), side)]
    was_cut_short = brief.exhausted
    if not (attempts[-1].complete or budget.exhausted):
        from symmorse.morse.structure.line.factors import by_factors  # it loads the calculus

        attempts.append(by_factors(network, side, budget.share(schedule.FACTORING)))
    if was_cut_short and not attempts[-1].complete:
        attempts.insert(0, roots(slope, side))
    return max(attempts, key=lambda findings: findings.merit)


def _may_be_factored(network: MLP) -> bool:
    neurons = sum(len(layer.activations or ()) for layer in network.layers)
    degree = math.prod(max(sigma.degree for sigma in layer.sigmas) for layer in network.layers)
    is_small = neurons <= MAX_FACTORED_NEURONS and degree <= MAX_FACTORED_DEGREE
    return is_small and not has_kinks(network)
