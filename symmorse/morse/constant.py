"""Whether a network is constant: two values or one slope refute it, and cancellation proves it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from random import Random

import numpy as np

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure import PRECISIONS, jacobian_at
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact import Matrix, Vector, find_point
from symmorse.morse.pointwise import exact_series, require_numbers
from symmorse.morse.structure.bounds import (
    has_kinks,
    is_defined,
    region_of,
    walls_of,
    without_unreached_kinks,
)
from symmorse.morse.structure.findings import sign_of
from symmorse.networks import IDENTITY, MLP, Custom, Network, NeuralODE, has_flow, layered
from symmorse.networks.circuit import Circuit, Form, Unit
from symmorse.networks.closed_forms import ClosedForm, NoClosedForm
from symmorse.overriding import overridable
from symmorse.runtime import isolated
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

FEW_WEIGHTS = 2000
MAX_CUT_INPUTS = 40


@overridable
@isolated()
def is_constant(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> Verdict:
    """Whether every output is constant on the domain."""
    require_numbers(network)
    budget = Budget.of(timeout)
    if isinstance(network, NeuralODE):
        from symmorse.morse.flows.constant import flow_is_constant

        return flow_is_constant(network, budget)
    if has_flow(network):
        return undecided("constancy is not decided for a flow between nonlinear layers")
    try:
        with budget.stopping():
            return _decide(layered(network), budget)
    except OutOfReach as stop:
        return undecided(str(stop))


def _decide(network: MLP, budget: Budget) -> Verdict:
    is_small = network.weight_count <= FEW_WEIGHTS
    if not is_small and (verdict := _two_values(network)).is_refuted:
        return verdict
    # Saturation hides differences of values, but slopes keep their relative accuracy.
    if (verdict := _one_slope(network, next(_points(network)), 64)).is_refuted:
        return verdict
    if (defined := is_defined(network, analytic=False)).is_proved:
        verdict = _cancels(network, budget)
        if not verdict.is_undecided:
            return verdict
    for precision in PRECISIONS:
        for x in islice(_points(network), 12):
            budget.charge(network.weight_count)
            if (verdict := _one_slope(network, x, precision)).is_refuted:
                return verdict
    if defined.is_undecided:
        return defined
    return undecided("no slope is separated from zero, yet the neurons are not shown to cancel")


def _points(network: MLP) -> Iterator[Vector]:
    """Scattered points of the domain; on all of Rⁿ they move further and further out."""
    random, reach = Random(0), 1
    while True:
        sides = network.domain.sides if network.domain else [(-reach, reach)] * network.inputs
        yield tuple(a + (b - a) * Fraction(random.randrange(1, 2**16), 2**16) for a, b in sides)
        reach *= 4


@quiet
def _two_values(network: MLP) -> Verdict:
    points = list(islice(_points(network), 4))
    values = BoxEnclosure(network).values(Ball.of(Matrix(points)))
    for i, j, _ in np.argwhere(values.upper[:, None] < values.lower[None, :]):
        return refuted("two of its values differ", Evidence.ENCLOSURE, (points[i], points[j]))
    return undecided("no two values are separated")


def _one_slope(network: MLP, x: Vector, precision: int) -> Verdict:
    if any(map(sign_of, jacobian_at(network, x, precision).entries())):
        return refuted("a derivative is not zero at one point", Evidence.ENCLOSURE, x)
    return undecided("no slope is separated from zero")


def _cancels(network: MLP, budget: Budget) -> Verdict:
    if any(layer.W.is_zero for layer in network.layers):
        return proved("a weight matrix is zero")
    if has_kinks(network):
        whole_domain = [side.ball for side in region_of(network)]
        if all(slope.is_zero() for slope in jacobian_at(network, whole_domain).entries()):
            return proved("every path to an output is inactive on the domain", Evidence.ENCLOSURE)
        if network.weight_count <= FEW_WEIGHTS:
            network = without_unreached_kinks(network)
    circuit = Circuit.of(network, lambda: budget.charge())
    if circuit.is_constant:
        return proved("its neurons cancel or reach no output")
    return _on_each_piece(network, circuit, budget)


def _on_each_piece(network: MLP, whole: Circuit, budget: Budget) -> Verdict:
    """Cut the domain along each kink whose argument is affine. The map is continuous."""
    if network.inputs > MAX_CUT_INPUTS:
        return undecided("there are too many inputs to write each piece out")
    is_small = whole.network.weight_count <= FEW_WEIGHTS
    may_differentiate = is_small and is_defined(network, analytic=True).is_proved
    pieces = [(whole, walls_of(region_of(network)))]
    while pieces:
        circuit, walls = pieces.pop()
        budget.charge(100)
        inside = None if circuit.is_constant else find_point(network.inputs, walls)
        if inside is None:
            continue
        kinks = [(v, unit) for v, unit in circuit.first_units.items() if unit.sigma.has_kink]
        if kinks:
            v, unit = kinks[0]
            wall = [*unit.argument.row(range(network.inputs)), unit.argument.bias]
            pieces.append((circuit.with_unit(v, Unit(IDENTITY, unit.argument)), [*walls, wall]))
            pieces.append((circuit.with_unit(v, _left_of(unit)), [*walls, [-w for w in wall]]))
        elif (verdict := _one_slope(circuit.network, inside, 256)).is_refuted:
            return verdict
        elif not (may_differentiate and _has_constant_closed_form(circuit.network)):
            return undecided("the neurons are not shown to cancel")
    return proved("its formula cancels on each smooth piece")


def _left_of(unit: Unit) -> Unit:
    if (slope := unit.sigma.negative_slope) is not None:
        return Unit(IDENTITY, Form.combination([(slope, unit.argument)]))
    assert unit.sigma.left_piece is not None
    return Unit(Custom(unit.sigma.left_piece), unit.argument)


def _has_constant_closed_form(network: MLP) -> bool:
    """Whether every partial derivative, written out in the variables, is zero."""
    x = [ClosedForm.variable(j) for j in range(network.inputs)]
    try:
        for j in range(network.inputs):
            direction = [int(i == j) for i in range(network.inputs)]
            if not all(slope.vanishes() for _, slope in exact_series(network, x, direction, 1)):
                return False
    except NoClosedForm:
        return False
    return True
