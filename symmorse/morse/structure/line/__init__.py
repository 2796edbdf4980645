"""The critical points of a function of one input, on an interval or on the whole line."""

from symmorse.budget import Budget
from symmorse.exact.intervals import Interval
from symmorse.morse import schedule
from symmorse.morse.structure.bounds import has_kinks
from symmorse.morse.structure.findings import Findings
from symmorse.morse.structure.line.function import LineFunction
from symmorse.morse.structure.line.roots import roots
from symmorse.morse.structure.polynomials import by_algebra
from symmorse.networks import MLP

MAX_FACTORED_NEURONS = 8


def on_line(network: MLP, side: Interval, budget: Budget) -> Findings:
    """For a scalar network that is analytic on the open interval, apart from C¹ kinks."""
    if exact := by_algebra(network, (side,), budget):
        return exact
    neurons = sum(len(layer.activations or ()) for layer in network.layers)
    if neurons > MAX_FACTORED_NEURONS or has_kinks(network):
        return roots(LineFunction(network, 1, budget), side)
    found = roots(LineFunction(network, 1, budget.share(schedule.BEFORE_FACTORING)), side)
    if found.complete or budget.exhausted:
        return found
    from symmorse.morse.structure.line.factors import by_factors  # it loads the calculus

    return max(found, by_factors(network, side, budget), key=lambda findings: findings.merit)
