"""Whether all networks near one have the same critical points by index.

The weights within a radius form a connected set. So the counts are the same throughout if no
network in it has a critical point that is degenerate or on a wall. The weights are enclosed whole.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.box_sets import as_balls, centres, halves, radii, rounded_outward
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact import Floats
from symmorse.families.equations import NearbyEquations
from symmorse.families.perturbations import likely_to_differ
from symmorse.families.pruning import first_boxes, thickness, walls
from symmorse.families.result import Stability, counts_of
from symmorse.morse import CriticalPoints, critical_points
from symmorse.networks import MLP, Graph, Network, as_written, has_flow
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

_STEPS_PER_NEIGHBOUR = 300_000
_STEPS_PER_RADIUS = 200_000
_EXPONENTS = -15.0, 2.0
"""The powers of ten between which the largest radius is sought."""
_CLOSE_ENOUGH = math.log10(1.1)


@quiet
def stability(found: CriticalPoints, radius: Fraction, budget: Budget) -> Stability:
    """`found` is the ordinary analysis of a network with rational weights."""
    network, counts = as_written(found.network), counts_of(found)
    if counts is None:
        return Stability(radius, undecided("the network itself has no counts by index"), None)
    verdict = _is_stable(network, radius, budget.share(1 / 2))
    if verdict.is_undecided:
        with suppress(OutOfReach), budget.stopping():
            for other in _neighbours(found, radius, verdict.witness, budget):
                if counts_of(other) not in (None, counts) or other.morse_class == "C3":
                    reason = "a network within the radius has other critical points"
                    return Stability(
                        radius, refuted(reason, Evidence.ENCLOSURE, other.network), counts, other
                    )
    return Stability(radius, undecided(verdict.reason) if verdict.is_undecided else verdict, counts)


@quiet
def largest_stability(found: CriticalPoints, budget: Budget) -> Stability:
    """By bisection on a logarithmic scale, to within a tenth. The radius is 0 if none is proved."""
    network, counts, (low, high) = as_written(found.network), counts_of(found), _EXPONENTS
    best = Stability(Fraction(0), undecided("the network itself has no counts by index"), counts)
    while counts is not None and high - low > _CLOSE_ENOUGH and not budget.exhausted:
        middle = (low + high) / 2
        radius = Fraction(f"{10**middle:.1e}")
        verdict = _is_stable(network, radius, budget.share(1 / 2, _STEPS_PER_RADIUS))
        low, high = (middle, high) if verdict.is_proved else (low, middle)
        if verdict.is_proved:
            best = Stability(radius, verdict, counts)
        elif not best.radius:
            best = Stability(best.radius, undecided(verdict.reason), counts)
    return best


def _neighbours(
    found: CriticalPoints, radius: Fraction, place: Floats | None, budget: Budget
) -> Iterator[CriticalPoints]:
    places = [*([] if place is None else [place]), *(np.array(point.x) for point in found.points)]
    for network in likely_to_differ(as_written(found.network), radius, places):
        budget.charge()
        yield critical_points(network, budget.share(1 / 4, _STEPS_PER_NEIGHBOUR))


def _is_stable(network: Network, radius: Fraction, budget: Budget) -> Verdict:
    """Proved, or undecided. The witness of the latter is a point at which the proof fails."""
    if has_flow(network):
        return undecided("the weights of a flow are not enclosed; vary some of them as symbols")
    if isinstance(network, MLP) and _stays_a_submersion(network, radius):
        return proved(
            "every matrix keeps full rank, so no critical point arises", Evidence.ENCLOSURE
        )
    if network.domain is None:
        return undecided("a radius is proved on a box; give one with --domain")
    if network.inputs > MAX_TAYLOR_INPUTS:
        return undecided(f"a search takes at most {MAX_TAYLOR_INPUTS} inputs")
    domain, equations = rounded_outward(network.domain), NearbyEquations(Graph.of(network), radius)
    try:
        with budget.stopping():
            for boxes, on_wall in ((first_boxes(domain), False), (walls(domain), True)):
                if (x := _doubtful_point(equations, domain, boxes, on_wall, budget)) is not None:
                    event = "lie on a wall" if on_wall else "be degenerate"
                    near = ", ".join(f"{t:.4g}" for t in x)
                    reason = f"within this radius a critical point may {event} near ({near})"
                    return Verdict(undecided(reason).status, reason, witness=x)
    except OutOfReach as stop:
        return undecided(str(stop))
    reason = "no network within the radius has a critical point that is degenerate or on a wall"
    return proved(reason, Evidence.ENCLOSURE)


def _stays_a_submersion(network: MLP, radius: Fraction) -> bool:
    """A change of at most r in each of k entries has a spectral norm of at most r√k."""
    return all(sigma.is_regular().is_proved for sigma in network.activations) and all(
        layer.outputs <= layer.inputs
        and radius**2 * layer.inputs * layer.outputs
        < Fraction(layer.W.distance_to_lower_rank()) ** 2
        for layer in network.layers
    )


def _doubtful_point(
    equations: NearbyEquations, domain: Floats, boxes: Floats, on_wall: bool, budget: Budget
) -> Floats | None:
    """None if the boxes hold no event. Splitting ends where even a centre cannot be cleared."""
    while len(boxes):
        boxes, batch = boxes[: -equations.batch], boxes[-equations.batch :]
        budget.charge(len(batch))
        batch = batch[equations.system(as_balls(batch), on_wall).alive]
        if not len(batch):
            continue
        sample = centres(batch[:: len(batch) // 16 + 1])
        failed = equations.system(Ball.exact(sample), on_wall).alive
        if len(failed) or (radii(batch) < 4 * thickness(domain)).all(1).any():
            return np.asarray(sample[failed[0] if len(failed) else 0])
        boxes = np.concatenate([boxes, halves(batch, (radii(batch) / radii(domain)).argmax(1))])
    return None
