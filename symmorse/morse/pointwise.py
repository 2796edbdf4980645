"""Whether a given point is critical or degenerate. Arb refutes, and closed forms prove."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import Any

from flint import arb

from symmorse.budget import Budget
from symmorse.enclosure import PRECISIONS, jacobian_at, jet_at
from symmorse.errors import InputError, at, quoted
from symmorse.exact import Vector, rational, vector
from symmorse.exact.entries import items
from symmorse.exact.expressions import Expression
from symmorse.exact.matrix import NeedsNumbers
from symmorse.networks import MLP, Activation, Layer, Network, has_flow, layered
from symmorse.networks.closed_forms import ONE, ClosedForm, NoClosedForm
from symmorse.networks.series import ExactSeries, enclose_expression
from symmorse.networks.walk import Arithmetic
from symmorse.overriding import overridable
from symmorse.runtime import isolated, working_precision
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

ExactPoint = Sequence[Fraction | ClosedForm]

MAX_WORK = 200_000
"""Weights times passes through the network: closed forms cannot be stopped, so they stay short."""
MAX_TERMS = 20_000
EXACT_AT = PRECISIONS[1]
"""Closed forms are tried once this many bits have failed to show a sign."""


def require_numbers(network: Network) -> None:
    if network.is_symbolic:
        raise NeedsNumbers("this needs numbers, but the weights hold symbols")


def require_scalar(network: Network) -> None:
    require_numbers(network)
    if network.outputs != 1:
        raise InputError(
            f"critical points need a scalar network, but this one has {network.outputs} outputs; "
            "choose one, or a difference of two"
        )


@overridable
@isolated()
def is_critical(network: Network, x: Iterable[Any]) -> Verdict:
    """Whether the gradient vanishes at a point, whose coordinates may be formulas like log(2)."""
    point = _checked(network, x)
    if has_flow(network):
        from symmorse.morse.pointwise_flows import flow_is_critical

        return flow_is_critical(network, _rational(point))
    mlp = layered(network)

    def vanishes() -> bool:
        slopes = (partial_derivative(mlp, point, j) for j in range(len(point)))
        is_short = len(point) * mlp.weight_count <= MAX_WORK
        return is_short and all(slope.vanishes() for slope in slopes)

    return _all_zero(
        "the gradient",
        lambda precision: jacobian_at(mlp, _balls(point, precision), precision).entries(),
        vanishes,
    )


@overridable
@isolated()
def is_degenerate(network: Network, x: Iterable[Any]) -> Verdict:
    """Whether the Hessian is singular at a point, critical or not."""
    point = _checked(network, x)
    if has_flow(network):
        from symmorse.morse.pointwise_flows import flow_is_degenerate

        return flow_is_degenerate(network, _rational(point))
    mlp = layered(network)

    def determinant(precision: int) -> list[arb]:
        hessian = jet_at(mlp, _balls(point, precision), precision).hessian
        with working_precision(precision):
            return [hessian.det() if all(h.is_finite() for h in hessian.entries()) else arb.nan()]

    def is_singular() -> bool:
        # The Hessian is W₁ᵀ S W₁ for some S.
        if mlp.layers[0].W.rank() < len(point):
            return True
        is_short = len(point) ** 2 * mlp.weight_count <= MAX_WORK
        return is_short and _is_singular(_hessian(mlp, point))

    return _all_zero("the determinant of the Hessian", determinant, is_singular)


def _checked(network: Network, x: Iterable[Any]) -> ExactPoint:
    require_scalar(network)
    with at("the point"):
        point = list(map(_coordinate, items(x, "a list of numbers")))
        if len(point) != network.inputs:
            raise InputError(f"has {len(point)} coordinates for {network.inputs} inputs")
    return point


def _coordinate(value: Any) -> Fraction | ClosedForm:
    if not isinstance(value, str) and not hasattr(value, "free_symbols"):
        return rational(value)
    formula = Expression.parse(value, [])
    with suppress(NoClosedForm), working_precision(EXACT_AT):
        if enclose_expression(formula, {}).is_finite():
            form = ExactSeries.of(formula, {}, 0).terms[0]
            return form if form.rational is None else form.rational
    raise InputError(f"{quoted(value)} is not a finite real number of moderate size")


def _balls(x: ExactPoint, precision: int) -> list[Fraction | arb]:
    with working_precision(precision):
        return [t.enclose() if isinstance(t, ClosedForm) else t for t in x]


def _rational(x: ExactPoint) -> Vector:
    if any(isinstance(t, ClosedForm) for t in x):
        raise InputError("the point: a flow is followed from rational coordinates only")
    return vector(x)


def _all_zero(
    subject: str, enclose: Callable[[int], list[arb]], vanishes: Callable[[], bool]
) -> Verdict:
    exists = False
    for precision in PRECISIONS:
        balls = enclose(precision)
        if not all(entry.is_finite() for entry in balls):
            continue
        exists = True
        if not all(entry.contains(0) for entry in balls):
            return refuted(f"{subject} is not zero", Evidence.ENCLOSURE)
        with suppress(NoClosedForm):
            if all(entry.is_zero() for entry in balls) or (precision == EXACT_AT and vanishes()):
                return proved(f"{subject} is exactly zero")
    if not exists:
        return undecided(f"{subject} may not exist there: an activation is at a kink or undefined")
    return undecided(f"{subject} is neither separated from zero nor shown to be zero")


class _ExactJets(Arithmetic[ExactSeries]):
    def __init__(self, budget: Budget) -> None:
        self.budget, self.size = budget, 0

    def affine(self, layer: Layer, h: Sequence[ExactSeries]) -> list[ExactSeries]:
        by_order, sums = list(zip(*(series.terms for series in h), strict=True)), []
        for row, bias in zip(layer.W.rows, layer.b.entries, strict=True):
            a = [ClosedForm.combination(zip(row, terms, strict=True)) for terms in by_order]
            sums.append(ExactSeries([a[0] + bias, *a[1:]]))
        return sums

    def apply(self, sigma: Activation, a: ExactSeries) -> ExactSeries:
        if self.budget.exhausted:
            raise NoClosedForm
        value = a.activated(sigma)
        self.size += sum(len(term.terms) for term in value.terms)
        if self.size > MAX_TERMS:
            raise NoClosedForm
        return value


def exact_series(
    network: MLP, x: ExactPoint, direction: Sequence[int], order: int, budget: Budget | None = None
) -> list[list[ClosedForm]]:
    """Per output, the Taylor coefficients of s ↦ Φ(x + s·direction), given that they exist."""
    line = [ExactSeries.line(t, v, order) for t, v in zip(x, direction, strict=True)]
    return [series.terms for series in _ExactJets(budget or Budget()).run(network, line)]


def _along(network: MLP, x: ExactPoint, axes: set[int], order: int) -> ClosedForm:
    return exact_series(network, x, [int(j in axes) for j in range(len(x))], order)[0][order]


def partial_derivative(network: MLP, x: ExactPoint, axis: int) -> ClosedForm:
    return _along(network, x, {axis}, 1)


def _hessian(network: MLP, x: ExactPoint) -> list[list[ClosedForm]]:
    """By polarisation: the second coefficient along v is vᵀHv/2."""
    halves = [_along(network, x, {i}, 2) for i in range(len(x))]
    hessian = [[half * 2] * len(x) for half in halves]
    for i, j in combinations(range(len(x)), 2):
        hessian[i][j] = hessian[j][i] = _along(network, x, {i, j}, 2) - halves[i] - halves[j]
    return hessian


def _is_singular(matrix: list[list[ClosedForm]]) -> bool:
    """Expand the determinant row by row, keeping the non-zero minors by their columns."""
    minors = {frozenset[int](): ONE}
    for row in matrix:
        larger: dict[frozenset[int], ClosedForm] = {}
        for columns, minor in minors.items():
            for j in set(range(len(row))) - columns:
                term = minor * row[j] * (-1) ** sum(k > j for k in columns)
                larger[columns | {j}] = term + larger.get(columns | {j}, 0)
        minors = {columns: minor for columns, minor in larger.items() if minor.terms}
        if sum(len(minor.terms) for minor in minors.values()) > MAX_TERMS // 10:
            raise NoClosedForm
    return all(minor.vanishes() for minor in minors.values())
