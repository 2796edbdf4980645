"""The class of one point, and a hunt for a point of each class. Any activation will do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach
from symmorse.enclosure import PRECISIONS, values_at
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.errors import InputError, at
from symmorse.exact import Floats, Matrix, Vector, vector
from symmorse.networks import MLP, Box, Network, has_flow, layered
from symmorse.regions.estimates import Estimates, floats_of, leads
from symmorse.regions.linear.segments import decimal_near
from symmorse.regions.linear.stages import ray_of
from symmorse.runtime import isolated

ROUNDS, STEPS, WALKERS = 3, 30, 64
_ARB_WEIGHTS = 2000
"""With more, an enclosure in doubles is quicker than one in Arb."""


def require_classifier(network: Network) -> None:
    if network.outputs < 2:
        raise InputError("decision regions need at least 2 outputs, but the network has 1")


def input_point(network: Network, x: Iterable[Any]) -> Vector:
    point = vector(x)
    if len(point) != network.inputs:
        raise InputError(
            f"has {len(point)} coordinates, but the network has {network.inputs} inputs"
        )
    return point


@isolated()
def label_at(network: Network, x: Iterable[Any]) -> int | None:
    """The output proved to be alone the largest at x, whatever the domain.

    None means a tie for a piecewise-linear network, and for any other a tie or too close to tell.
    """
    require_classifier(network)
    with at("the point"):
        point = input_point(network, x)
    if has_flow(network):
        return _label_by_flow(network, point)
    network = layered(network)
    is_large = network.weight_count > _ARB_WEIGHTS
    if is_large and (label := _label_in_doubles(network, point)) is not None:
        return label
    for precision in PRECISIONS:
        if (label := _winner(values_at(network, point, precision))) is not None:
            return label
        if (exact := network.exact_value(point)) is not None:
            return _winner(exact)
    return None


@quiet
def _label_by_flow(network: Network, x: Vector) -> int | None:
    from symmorse.enclosure.flow import FlowModel  # the integrator is slow to load

    at_x = network.restricted(x, [[0] * network.inputs], (-1, 1))
    values, _ = FlowModel(at_x, Budget(DEFAULT_SECONDS)).enclose(Ball.exact(np.zeros((1, 1))))
    return _winner_of(values[0]) if np.isfinite(values.rad).all() else None


@quiet
def _label_in_doubles(network: MLP, x: Vector) -> int | None:
    h = Ball.of(Matrix.column(x))
    for layer in map(FloatLayer, network.layers):
        h = layer.ranges((layer.W @ h + layer.b).ends, 0)[0].ball
        if not np.isfinite(h.rad).all():
            return None
    return _winner_of(h)


def _winner_of(outputs: Ball) -> int | None:
    best = int(outputs.mid.argmax())
    return best if (np.delete(outputs.upper, best) < outputs.lower[best]).all() else None


def _winner(values: Sequence[Any]) -> int | None:
    best = 0
    for i, value in enumerate(values):
        if value > values[best]:
            best = i
    return best if sum(values[best] > rival for rival in values) == len(values) - 1 else None


@isolated()
def class_points(network: Network, budget: Budget) -> dict[int, Vector]:
    """A proved point of the open domain for each class that a short gradient ascent reaches.

    A class that is missing may still have points.
    """
    require_classifier(network)
    found: dict[int, Vector] = {}
    with suppress(OutOfReach), budget.stopping(), budget.governing():
        _hunt(network, budget, found)
    return dict(sorted(found.items()))


@quiet
def _hunt(network: Network, budget: Budget, found: dict[int, Vector]) -> None:
    """Walkers climb the margin of a missing class, with steps that grow while the margin does."""
    model, random = Estimates.of(network), np.random.default_rng(0)
    cube = network.domain or Box([(-1, 1)] * network.inputs)
    centre, radius = floats_of(cube.centre), floats_of([(b - a) / 2 for a, b in cube.sides])
    failures = np.zeros(network.outputs, dtype=int)
    for _ in range(ROUNDS):
        u = random.uniform(-1, 1, (WALKERS, network.inputs))
        sizes = 10 ** random.uniform(-2, 0 if network.domain else 3, (WALKERS, 1))
        sizes[::2] = 1
        u *= sizes
        u[0] = 0
        strides, before = sizes / 4, np.full(WALKERS, -np.inf)
        for _ in range(STEPS):
            budget.charge(WALKERS)
            u = np.clip(u, -0.999, 0.999) if network.domain else u
            outputs, pull_back = model.forward(centre + radius * u)
            ranked = np.sort(outputs, axis=1)
            gaps = ranked[:, -1] - ranked[:, -2]
            for walker in np.flatnonzero((gaps > 0) & np.isfinite(u).all(axis=1)):
                label = int(outputs[walker].argmax())
                # Where rounding misleads the floats, proofs fail again and again.
                if label not in found and failures[label] < 8 and not budget.exhausted:
                    failures[label] += 1
                    if (point := _proved_near(network, u[walker], label)) is not None:
                        found[label] = point
            missing = [label for label in range(network.outputs) if label not in found]
            if not missing:
                return
            margins, uphill = leads(outputs, pull_back, np.resize(missing, WALKERS))
            uphill *= radius
            if network.domain:
                uphill[(np.abs(u) >= 0.999) & (uphill * u > 0)] = 0
            strides *= np.where(margins > before, 1.6, 0.5)[:, None]
            strides, before = np.minimum(strides, 2 if network.domain else np.inf), margins
            u = u + strides * np.nan_to_num(uphill / np.abs(uphill).max(axis=1, keepdims=True))


def _proved_near(network: Network, u: Floats, label: int) -> Vector | None:
    """The walker's place in the domain, with short numbers if those are in the class too."""
    x, box = tuple(map(Fraction, u.tolist())), network.domain
    if box:
        x = tuple((a + b + (b - a) * t) / 2 for t, (a, b) in zip(x, box.sides, strict=True))
    for point in (decimal_near(ray_of(x), 3, box), x):
        if (box is None or point in box) and label_at(network, point) == label:
            return point
    return None
