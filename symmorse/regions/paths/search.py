"""A polygonal path between two inputs inside one class, for any classifier."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TypeGuard

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure import PRECISIONS, values_at
from symmorse.enclosure.rounding import quiet
from symmorse.errors import InputError, at
from symmorse.exact import Floats, Vector, fraction, vector
from symmorse.networks import MLP, Box, Network, has_flow, layered
from symmorse.networks.circuit import Circuit
from symmorse.regions.estimates import floats_of
from symmorse.regions.linear.routes import linear_route
from symmorse.regions.paths.bending import bent_path
from symmorse.regions.paths.exact_lifting import exactly_lifted, is_invertible_pyramid
from symmorse.regions.paths.proofs import Segments
from symmorse.regions.paths.roadmap import sampled_route
from symmorse.regions.points import input_point, label_at, require_classifier
from symmorse.regions.result import DecisionPath
from symmorse.regions.smooth.charts import MAX_DIMENSION
from symmorse.regions.smooth.cover import Cover
from symmorse.regions.smooth.margins import with_plain_outputs
from symmorse.verdict import Evidence, proved, refuted, undecided

Polygon = tuple[Vector, ...]
_FEW_INPUTS = 3
"""With no more than this, subdivision usually finishes."""


@quiet
def find_path(network: Network, start: Vector, end: Vector, budget: Budget) -> DecisionPath:
    """A path whose segments are proved to stay in one class, or proof that there is none.

    >>> ring = MLP.of([[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, 1, 1], [0, 0, 0, 0]]],
    ...               [[0, 0, 0, 0], [0, 3]], "softplus")
    >>> len(find_path(ring, (-2, 0), (2, 0), Budget()).vertices)
    3
    """
    require_classifier(network)
    a, b = _inside(network, start, "the start"), _inside(network, end, "the end")
    plain = network
    if not has_flow(network):
        network = layered(network)
        plain = with_plain_outputs(network)
    result = partial(DecisionPath, network, ends=(a, b))
    evidence = Evidence.EXACT if _is_linear(plain) else Evidence.ENCLOSURE
    with budget.governing():
        labels = {"start": label_at(plain, a), "end": label_at(plain, b)}
    label, other = labels.values()
    try:
        with budget.stopping():
            if label is None or other is None:
                unclassed = [name for name in labels if labels[name] is None]
                for name in unclassed:
                    if isinstance(plain, MLP) and _is_tie(
                        plain, a if name == "start" else b, budget
                    ):
                        return result(refuted(f"the {name} is a tie, in no class", evidence))
                raise OutOfReach(f"the outputs at the {name} are undefined or too close to compare")
            if label != other:
                reason = f"the start is in class {label} and the end in class {other}"
                return result(refuted(reason, evidence))
            search = _Search(plain, a, b, label, budget)
            vertices = search.run()
    except OutOfReach as error:
        return result(undecided(str(error)), label=label if label == other else None)
    evidence = Evidence.EXACT if search.segments.is_exact else Evidence.ENCLOSURE
    if vertices is None:
        reason = f"the start and the end are in different components of class {label}"
        return result(refuted(reason, evidence), label=label)
    reason = f"class {label} wins all along each segment"
    return result(proved(reason, evidence), vertices, label)


def _is_linear(network: Network) -> TypeGuard[MLP]:
    return isinstance(network, MLP) and network.is_piecewise_linear


def _inside(network: Network, x: Vector, name: str) -> Vector:
    with at(name):
        point = input_point(network, x)
    if network.domain and point not in network.domain:
        raise InputError(f"{name} is outside the open domain {network.domain}")
    return point


def _is_tie(network: MLP, x: Vector, budget: Budget) -> bool:
    """For a point without a proved winner: whether the best outputs reduce to the same form."""
    if network.exact_value(x) is not None:
        return True
    constant = network.restricted(x, [[0] * network.inputs])
    forms = Circuit.of(constant, partial(budget.charge, 0)).outputs
    values = values_at(network, x, PRECISIONS[-1])
    best = [form for form, v in zip(forms, values, strict=True) if not any(w > v for w in values)]
    return all(v.is_finite() for v in values) and all(best.count(form) > 1 for form in best)


class _Search:
    """The ways to join two points of one class, the cheapest first."""

    def __init__(self, network: Network, a: Vector, b: Vector, label: int, budget: Budget) -> None:
        self.network, self.a, self.b, self.label, self.budget = network, a, b, label, budget
        self.segments = Segments.of(network, label, budget)
        self.walls = np.array([[-np.inf], [np.inf]]).repeat(network.inputs, 1)
        if box := network.domain:
            self.walls = np.array([floats_of(box.lower), floats_of(box.upper)])

    def run(self) -> Polygon | None:
        """None proves that there is no path."""
        a, b, segments = self.a, self.b, self.segments
        if straight := segments.holds(a, b):
            return a, b
        # With one essential input, every path passes through all the values on the segment.
        if straight is False and segments.has_one_direction:
            return None
        if path := self._along_any(self._guesses()):
            return path
        return self._by_subdivision(self.budget)

    def _along_any(self, guesses: Iterable[Sequence[Vector] | None]) -> Polygon | None:
        """A proved path along the first list of corners that gives one."""
        walks = ([self.a, *corners, self.b] for corners in guesses if corners is not None)
        return next(filter(None, map(self.segments.proved_path, walks)), None)

    def _guesses(self) -> Iterator[list[Vector] | None]:
        network, label, budget = self.network, self.label, self.budget
        ends = np.array([floats_of(self.a), floats_of(self.b)])
        budget.report("bending the segment")
        yield _corners(bent_path(self.segments.lead, ends[0], ends[1], self.walls))
        if isinstance(network, MLP) and is_invertible_pyramid(network):
            budget.report("lifting a path through the layers")
            yield exactly_lifted(network, self.a, self.b, label, budget)
        if network.inputs > _FEW_INPUTS:
            budget.report("linking random points")
            yield sampled_route(self.segments, self.a, self.b, self.walls)

    def _by_subdivision(self, budget: Budget) -> Polygon | None:
        """The complete methods, which can also prove that there is no path."""
        if _is_linear(self.network):
            return linear_route(self.network, self.a, self.b, self.label, budget)
        if (chart := self.segments.chart()) is None:
            raise OutOfReach(
                f"a complete search needs at most {MAX_DIMENSION} dimensions, and for a flow a box"
            )
        a, b = chart.coordinates(self.a), chart.coordinates(self.b)
        reach = max(fraction(abs(t).upper()) for t in (*a, *b)) // 1 + 1
        windows = [Box([(-k * reach, k * reach)] * len(a)) for k in (2, 8, 64)]
        for box in [chart.image] if chart.image else windows:
            cover = Cover(chart.margins, box, budget)
            if (corners := cover.route(a, b, budget)) is not None:
                if path := self._along_any([list(map(chart.input_near, corners))]):
                    return path
                raise OutOfReach("the class is too narrow for double precision")
            if chart.image or cover.encloses(a) or cover.encloses(b):
                return None
        raise OutOfReach("the ends may be joined far away; give a box with --domain")


def _corners(polygon: Sequence[Floats] | None) -> list[Vector] | None:
    return (
        list(map(vector, polygon[1:-1]))
        if polygon and np.isfinite(np.array(polygon)).all()
        else None
    )
