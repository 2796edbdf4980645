"""A convex function's critical points are its minima, so a non-degenerate one is alone."""

from fractions import Fraction
from itertools import islice

from symmorse.budget import Budget
from symmorse.enclosure import values_at
from symmorse.exact.intervals import Interval
from symmorse.morse.structure.bounds import Region
from symmorse.morse.structure.findings import PRECISION, Findings
from symmorse.morse.structure.newton import critical_point_near, starts
from symmorse.networks.circuit import Circuit, Form

_FLAT, _UP = Interval.point(0), Interval(Fraction(0), has_low=True)


def by_convexity(circuit: Circuit, region: Region, budget: Budget) -> Findings | None:
    bend = _curvature(circuit)
    if bend.low < 0 < bend.high:
        return None
    for start in islice(starts(circuit, region), 3):
        point = critical_point_near(circuit.network, start, budget)
        if point and (inside := point.lies_in(region)) is not None:
            extreme = Interval.around(values_at(circuit.network, point.balls, PRECISION)[0])
            shape = "convexity" if bend.low >= 0 else "concavity"
            place = "in" if inside else "outside"
            reason = f"{shape} allows only one critical point, which lies {place} the domain"
            return Findings(reason, (point,) * inside, True, values=extreme + bend)
    return None


def _curvature(circuit: Circuit) -> Interval:
    """The signs that a second derivative along a line can have: (σ∘a)″ = σ″a′² + σ′a″."""
    bends = dict.fromkeys(circuit.units, _FLAT) | dict.fromkeys(range(circuit.inputs), _FLAT)

    def of(form: Form) -> Interval:
        return sum((bends[v].scaled(w) for v, w in form.weights.items()), _FLAT)

    for v, (sigma, form) in circuit.units.items():
        if v in circuit.levels:
            bends[v] = sigma.curvature * _UP + sigma.bounds(1) * of(form)
    return of(circuit.outputs[0])
