"""The critical points of a neural ODE: existence first, then structure, then a box search."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from symmorse.budget import Budget, OutOfReach
from symmorse.calculus.flows import flow_exists
from symmorse.calculus.flows.fields import is_affine
from symmorse.calculus.flows.linear import attempt
from symmorse.calculus.flows.reach import input_ranges
from symmorse.enclosure.flow.legs import legs_of
from symmorse.errors import InputError
from symmorse.exact import (
    Matrix,
    Vector,
    find_point,
    float_above,
    float_below,
    nearest_float,
)
from symmorse.exact.intervals import Interval
from symmorse.morse.flows.constant import felt_rows, flow_is_constant, require_numbers
from symmorse.morse.flows.formulas import OutputFormula, rational_span
from symmorse.morse.flows.search import search_flow
from symmorse.morse.result import CriticalPoint, CriticalPoints, FloatBox, MorseClass
from symmorse.networks import MLP, Box, Network, NeuralODE
from symmorse.verdict import Evidence, proved, undecided

WINDOW = Fraction(5)
"""Without a domain, the box within this distance of the origin is searched."""
_SHARE_OF_WINDOW = 1 / 8
_STEPS_ON_A_BOX, _STEPS_WITHOUT_ONE = 30_000, 500_000
"""For a closed form. On a box the integrator can take over, so it gives up sooner."""


def flow_critical_points(network: Network, budget: Budget) -> CriticalPoints:
    """For a scalar network. A proved blow-up is refused, since Φ is then not defined."""
    require_numbers(network)
    exists = flow_exists(network, budget.share(1 / 2))
    if exists.is_refuted:
        raise InputError(exists.reason)
    if exists.is_undecided:
        return CriticalPoints(network, None, exists.at("the flow is not proved to reach T"))
    legs = legs_of(network)
    try:
        with budget.stopping():
            found = _of_existing(legs[0], budget) if len(legs) == 1 else _searched(network, budget)
        found = replace(found, network=network)
    except OutOfReach:
        found = CriticalPoints(network, None, undecided(budget.reason))
    if found.morse_class is MorseClass.C1 or any(p.index is not None for p in found.points):
        return replace(found, constant=False)
    return replace(found, constant=flow_is_constant(network, budget.share(1 / 4)).answer)


def _of_existing(network: NeuralODE, budget: Budget) -> CriticalPoints:
    if _is_hardly_constant(network):
        return _of_varying(network, budget.share(15 / 16))
    constant = flow_is_constant(network, budget.share(1 / 4))
    if constant.is_proved:
        verdict = constant.at("the network is constant")
        notes = ("Every point is critical, and degenerate.",)
        return CriticalPoints(network, MorseClass.C3, verdict, notes=notes)
    if constant.is_refuted and is_affine(network):
        reason = "the field is linear, so Φ is affine, and it is not constant"
        return _concluded(network, (), True, reason)
    return _of_varying(network, budget)


def _is_hardly_constant(network: NeuralODE) -> bool:
    """Then the search goes first, which saves an integration. It decides nothing."""
    if not isinstance(field := network.field, MLP) or is_affine(network):
        return False
    W, readout = network.weights
    return not (any(s.is_formula for s in field.activations) or (readout @ W).is_zero)


def _concluded(
    network: Network, points: tuple[CriticalPoint, ...], complete: bool, reason: str
) -> CriticalPoints:
    if any(point.index is None for point in points):
        kind = MorseClass.C3
    elif complete:
        kind = MorseClass.C2 if points else MorseClass.C1
    else:
        return CriticalPoints(network, None, undecided(reason), points)
    return CriticalPoints(network, kind, proved(reason, Evidence.ENCLOSURE), points, complete)


def _of_varying(network: NeuralODE, budget: Budget) -> CriticalPoints:
    felt = felt_rows(network)
    if 0 < felt.rank() < network.inputs:
        return _through(felt.factor()[1], network, budget)
    formula = OutputFormula.of(network, budget.share(1 / 4))
    if formula is None:
        return _searched(network, budget)
    # Fewer coordinates may lead outside the domain, so the closed form must hold there too.
    span = attempt(lambda: rational_span(list(formula.gradient)), budget)
    if span and 0 < span.rank() < network.inputs and OutputFormula.of(network.on(None), budget):
        return _through(span.factor()[1], network, budget)
    steps = _STEPS_ON_A_BOX if network.domain else _STEPS_WITHOUT_ONE
    findings = formula.findings(budget.share(1 / 2, steps))
    if findings.is_decided:
        points = tuple(map(formula.reported, findings.points))
        found = _concluded(network, points, findings.complete, findings.reason)
        return replace(found, notes=findings.notes)
    found = _searched(network, budget.share(7 / 8))
    if point := formula.degenerate_point(found.open_boxes, budget):
        points = (*found.points, formula.reported(point))
        reason = "the gradient and the Hessian's determinant vanish exactly at a rational point"
        return replace(found, points=points, morse_class=MorseClass.C3, verdict=proved(reason))
    return found


def _searched(network: Network, budget: Budget) -> CriticalPoints:
    box = network.domain or Box([(-WINDOW, WINDOW)] * network.inputs)
    search = search_flow(network, box, budget if network.domain else budget.share(_SHARE_OF_WINDOW))
    reason = (
        search.reason or f"the flow was enclosed on all of {box}, and every critical point isolated"
    )
    notes: tuple[str, ...] = ()
    if network.domain is None:
        extent = "completely" if search.complete else f"in part ({search.reason})"
        reason = f"the domain is unbounded, and only {box} was searched, {extent}"
        notes = ("Give a box with --domain to have it searched completely.",)
    found = _concluded(network, search.points, search.complete and not notes, reason)
    return replace(found, searched=box, open_boxes=search.open_boxes, notes=notes)


def _through(Q: Matrix, network: NeuralODE, budget: Budget) -> CriticalPoints:
    """Φ(x) = Ψ(Qx), for Q in reduced echelon form with fewer rows than columns.

    Q is onto, so x is critical exactly if Qx is; and Φ is flat along the kernel, so degenerate.
    """
    hull = None
    if network.domain:
        sides = input_ranges(network)
        spans = (
            sum(map(Interval.scaled, sides, row, strict=False), Interval.point(0)) for row in Q.rows
        )
        hull = Box((span.low, span.high) for span in spans)
    axes = Matrix.identity(network.inputs).select(Q.pivots())
    reduced = _of_varying(network.restricted([0] * network.inputs, axes.rows, hull), budget)
    step = f"Φ depends only on {Q.shape[0]} of {network.inputs} input directions"
    complete = reduced.complete
    for point in reduced.points:
        if lifted := _lifted(point, Q, network.domain):
            found = _concluded(
                network, (lifted,), False, f"{step}, so its critical points are degenerate"
            )
            note = f"The point lies in a flat critical set of dimension {Q.shape[1] - Q.shape[0]}."
            return replace(found, notes=(note,))
        complete = complete and _is_missed(point, Q, network.domain)
    reason = reduced.verdict.reason
    if reduced.morse_class and not complete:
        reason = "a critical point of those is not placed inside or outside the domain"
    found = _concluded(network, (), complete, f"{step}; in those, {reason}")
    return replace(found, notes=() if complete else reduced.notes)


def _ends(point: CriticalPoint) -> list[tuple[Fraction, Fraction]]:
    if point.exact is not None:
        return list(zip(point.exact, point.exact, strict=True))
    return [(Fraction(low), Fraction(high)) for low, high in point.box]


def _preimage(Q: Matrix, ends: list[tuple[Fraction, Fraction]], domain: Box) -> Vector | None:
    """Some x in the open domain with Qx between the ends."""

    def walls(
        rows: tuple[Vector, ...], sides: Sequence[tuple[Fraction, Fraction]]
    ) -> Iterator[Vector]:
        for row, (low, high) in zip(rows, sides, strict=True):
            yield (*row, -low)
            yield (*(-entry for entry in row), high)

    inside = walls(Matrix.identity(domain.dimension).rows, domain.sides)
    return find_point(domain.dimension, list(inside), list(walls(Q.rows, ends)))


def _is_missed(point: CriticalPoint, Q: Matrix, domain: Box | None) -> bool:
    return domain is not None and _preimage(Q, _ends(point), domain) is None


def _lifted(point: CriticalPoint, Q: Matrix, domain: Box | None) -> CriticalPoint | None:
    """A critical point of Φ that is proved to lie in the domain and over this one of Ψ."""
    ends = _ends(point)
    x = _preimage(Q, ends, domain) if domain else (Fraction(0),) * Q.shape[1]
    if x is None:
        return None
    sides = [(t, t) for t in x]
    for pivot, y, (low, high) in zip(Q.pivots(), Q @ x, ends, strict=True):
        sides[pivot] = x[pivot] + low - y, x[pivot] + high - y
    lower, upper = zip(*sides, strict=True)
    if domain and not (lower in domain and upper in domain):
        return None
    centre = tuple(nearest_float((low + high) / 2) for low, high in sides)
    return CriticalPoint(
        centre, _outward(sides), None, point.value, lower if lower == upper else None
    )


def _outward(sides: Iterable[tuple[Fraction, Fraction]]) -> FloatBox:
    return tuple((float_below(low), float_above(high)) for low, high in sides)
