"""The class and the critical points of a scalar network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure import jet_at, values_at
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.layers import alternating_layers
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact import float_bounds
from symmorse.morse import schedule
from symmorse.morse.constant import is_constant
from symmorse.morse.pointwise import require_scalar
from symmorse.morse.result import Bounds, CriticalPoints, MorseClass
from symmorse.morse.search import search_mlp
from symmorse.morse.structure.arguments import solve
from symmorse.morse.structure.bounds import (
    has_kinks,
    is_defined,
    region_of,
    without_unreached_kinks,
)
from symmorse.morse.structure.findings import PRECISION, Findings, Point
from symmorse.morse.structure.last_resort import (
    FEW_INPUTS,
    MAX_SEARCH_INPUTS,
    SEARCHED,
    without_search,
)
from symmorse.morse.structure.slopes import by_slopes
from symmorse.networks import IDENTITY, MLP, Box, Network, has_flow, layered
from symmorse.networks.catalogue import SQUARE
from symmorse.networks.circuit import Circuit
from symmorse.overriding import overridable
from symmorse.runtime import isolated, working_precision
from symmorse.verdict import Evidence, Verdict, proved, undecided

MANY_WEIGHTS = 20_000
FEW_NEURONS, TYPED_DENOMINATOR = 12, 1000
"""So small a network, with such weights, was typed by hand and may well have exact structure."""

_NOT_C1 = "A critical point is proved, so the class is C2 or C3."
_GIVE_A_DOMAIN = "Give a box with --domain to have it searched completely."
_TAKE_A_SLICE = (
    "Restrict the network to a line or plane through two or three points, "
    "giving --through=POINT for each."
)
_ELU = "ELU is only C¹ at 0, so a critical point on a kink has no Hessian and no index."


@overridable
@isolated()
def critical_points(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> CriticalPoints:
    """Decide whether a scalar network is C1, C2 or C3, and enclose its critical points.

    On a time-out or Ctrl-C the result holds what has been proved.
    """
    require_scalar(network)
    budget = Budget.of(timeout)
    result = _of_network(network, budget)
    budget.note("critical points", len(result.points))
    if result.morse_class:
        budget.note("class", str(result.morse_class))
    return result


def _of_network(network: Network, budget: Budget) -> CriticalPoints:
    if has_flow(network):
        from symmorse.morse.flows.critical import flow_critical_points

        return flow_critical_points(network, budget)
    try:
        with budget.stopping(), working_precision(PRECISION):
            return _of_mlp(layered(network), budget)
    except OutOfReach as stop:
        return CriticalPoints(network, None, undecided(str(stop)))


def _of_mlp(network: MLP, budget: Budget) -> CriticalPoints:
    if (smooth := _is_differentiable(network)).is_undecided:
        return CriticalPoints(network, None, smooth, constant=is_constant(network, budget).answer)
    folded = network.with_layers(alternating_layers(network))
    box = network.domain
    searched = _search_at_once(network, box, budget) if box and _looks_generic(folded) else None
    if searched and (searched.complete or budget.interrupted):
        return searched
    constant = is_constant(network, budget.share(schedule.CONSTANCY))
    if constant.is_proved:
        reason = f"the network is constant, since {constant.reason}"
        notes = ("Every point is critical, and degenerate.",)
        return CriticalPoints(
            network, MorseClass.C3, replace(constant, reason=reason), constant=True, notes=notes
        )
    try:
        result = _reported(network, _by_structure(folded, budget))
    except OutOfReach:
        result = CriticalPoints(network, None, undecided(budget.reason))
    if searched and result.morse_class is None and len(searched.points) >= len(result.points):
        result = searched
    varies = constant.is_refuted or result.morse_class in (MorseClass.C1, MorseClass.C2)
    return replace(result, constant=False) if varies else result


def _is_differentiable(network: MLP) -> Verdict:
    for sigma in network.activations:
        if sigma.has_kink and sigma.is_smooth(1).is_refuted:
            return undecided(f"{sigma} is not differentiable at 0, so there is no Morse class")
    return is_defined(network, analytic=True)


@quiet
def _looks_generic(network: MLP) -> bool:
    """Whether to try the search before looking for structure. Only speed depends on the answer."""
    hidden, n = list(network.layers[:-1]), network.inputs
    if hidden and hidden[-1].outputs == 1:  # the search drops a final sigmoid itself
        hidden.pop()
    if n > FEW_INPUTS or not hidden or any(sigma.is_formula for sigma in network.activations):
        return False
    ends = (*hidden[0].W.select([0]).entries, *network.layers[-1].W.entries)
    is_typed = all(w.denominator <= TYPED_DENOMINATOR for w in ends)
    if is_typed and sum(layer.outputs for layer in hidden) <= FEW_NEURONS:
        return False
    sizes = [np.abs(layer.W.floats) for layer in network.layers]
    if not all(np.isfinite(size).all() and size.any(0).mean() > 0.5 for size in sizes):
        return False
    if any(IDENTITY in layer.sigmas or SQUARE in layer.sigmas for layer in hidden):
        # The layered form of a graph is sparse, and repeats its rows by design.
        is_wide = all(layer.outputs >= n for layer in hidden)
        return is_wide and np.linalg.matrix_rank(hidden[0].W.floats) == n
    corners = [layer.W.floats[: n + 1, : n + 1] for layer in hidden]
    return all(len(set(size.sum(1).tolist())) > 0.9 * len(size) for size in sizes) and all(
        np.linalg.matrix_rank(corner) >= n + (k > 0) for k, corner in enumerate(corners)
    )


def _search_at_once(network: MLP, box: Box, budget: Budget) -> CriticalPoints:
    found = search_mlp(network, box, budget.share(schedule.SEARCH_AT_ONCE))
    morse_class = MorseClass.C2 if found.points else MorseClass.C1
    return CriticalPoints(
        network,
        morse_class if found.complete else None,
        proved(SEARCHED, Evidence.ENCLOSURE) if found.complete else undecided(str(found.reason)),
        found.points,
        found.complete,
        False if found.complete or found.points else None,
        box,
        found.open_boxes,
        notes=(_NOT_C1,) if found.points and not found.complete else (),
    )


def _by_structure(network: MLP, budget: Budget) -> Findings:
    region = region_of(network)
    # Before merging neurons, which is slower and may mix the signs of the weights.
    if findings := by_slopes(network, region, budget):
        return findings
    if sum(np.count_nonzero(layer.W.floats) for layer in network.layers) > MANY_WEIGHTS:
        wide = [layer.W for layer in network.layers if layer.inputs > 1]
        if all(W.rank() > MAX_SEARCH_INPUTS for W in [network.layers[0].W, *wide[:-1]]):
            return without_search(network, region)
    elif has_kinks(network):
        network = without_unreached_kinks(network)
    circuit = Circuit.of(network, lambda: budget.charge())
    return _away_from_kinks(circuit.network, solve(circuit, region, budget))


def _away_from_kinks(network: MLP, findings: Findings) -> Findings:
    if not has_kinks(network):
        return findings
    smooth = tuple(point for point in findings.points if _has_hessian(network, point))
    if len(smooth) < len(findings.points):
        reason = "a critical point lies on a kink of ELU, or too near one to tell"
        findings = replace(findings, reason=reason, points=smooth, complete=False)
    findings = replace(findings, is_morse=False)
    return findings if findings.is_decided else replace(findings, notes=(*findings.notes, _ELU))


def _reported(network: MLP, findings: Findings) -> CriticalPoints:
    notes = list(findings.notes)
    if findings.is_decided:
        has_points = MorseClass.C2 if findings.points else MorseClass.C1
        morse_class = MorseClass.C3 if findings.is_degenerate else has_points
        verdict = proved(
            findings.reason, Evidence.EXACT if findings.is_exact else Evidence.ENCLOSURE
        )
    else:
        morse_class, verdict = None, undecided(findings.reason)
        notes += [_NOT_C1] * bool(findings.points)
        if network.inputs <= MAX_SEARCH_INPUTS and network.domain is None:
            notes.append(_GIVE_A_DOMAIN)
        elif network.inputs > FEW_INPUTS:
            notes.append(_TAKE_A_SLICE)
    points = map(Point.reported, findings.points, _values(network, findings.points), strict=False)
    return CriticalPoints(
        network,
        morse_class,
        verdict,
        tuple(sorted(points, key=lambda point: point.x)),
        findings.complete,
        searched=findings.searched,
        open_boxes=findings.open_boxes,
        notes=tuple(notes),
    )


def _has_hessian(network: MLP, point: Point) -> bool:
    return all(h.is_finite() for h in jet_at(network, point.balls, PRECISION).hessian.entries())


@quiet
def _values(network: MLP, points: Sequence[Point]) -> list[Bounds]:
    if len(points) < 2 or len(points) * network.weight_count <= MANY_WEIGHTS:
        return [float_bounds(values_at(network, point.balls, PRECISION)[0]) for point in points]
    values = BoxEnclosure(network).values(Ball.of_arbs([point.balls for point in points]))[:, 0]
    return list(zip(values.lower.tolist(), values.upper.tolist(), strict=True))
