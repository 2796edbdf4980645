"""Deciding whether two points of a smooth classifier's class are joined, by enclosures alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from symmorse import (
    MLP,
    Budget,
    Evidence,
    Layer,
    Vector,
    Verdict,
    decide,
    path,
    refuted,
    regions,
    undecided,
)
from symmorse.enclosure import values_at
from symmorse.exact import ball, fraction, maximize
from symmorse.regions import Extent, activation_bounds, affine_bounds, domain_extents

PATH_STEPS = 5000


@dataclass(frozen=True)
class Wall:
    """The inputs at which the pre-activations a of a hidden layer satisfy normal·a = level."""

    layer: int
    normal: tuple[int, ...]
    level: Fraction = Fraction(0)

    def __str__(self) -> str:
        return f"{self.normal}·a = {self.level} in layer {self.layer}"


def _margins(network: MLP, label: int) -> MLP:
    """Output `label` less each of the others."""
    outputs = range(network.outputs)
    return network.then([[(k == label) - (k == j) for k in outputs] for j in outputs if j != label])


def _shared_label(network: MLP, u: Vector, v: Vector) -> int | None:
    inside = network.domain is None or (u in network.domain and v in network.domain)
    label = regions.label_at(network, u)
    return label if inside and label == regions.label_at(network, v) else None


def points_are_joined(network: MLP, u: Vector, v: Vector) -> Verdict:
    """The points $u$ and $v$ of one class are joined inside it."""
    if _shared_label(network, u, v) is None:
        return undecided("the points are not proved to share a class")
    return path(network, u, v, timeout=Budget(steps=PATH_STEPS)).verdict


def no_wall_separates(network: MLP, u: Vector, v: Vector, wall: Wall) -> Verdict:
    """The points $u$ and $v$ of one class are joined inside it, across the given wall."""
    label = _shared_label(network, u, v)
    monotone = decide.all(sigma.is_injective() for sigma in network.activations)
    if label is None or not monotone.is_proved:
        return undecided("a wall needs monotone activations and two points of one class")
    layers = _margins(network, label).layers
    *front, last = layers[: wall.layer]
    side = Layer([wall.normal], [-wall.level]).after(last)
    (at_u,), (at_v,) = (values_at(MLP([*front, side]), x) for x in (u, v))

    product = domain_extents(network)
    for number, layer in enumerate(layers, 1):
        on_wall = number == wall.layer
        before = _bounds_on_wall(layer, product, side) if on_wall else affine_bounds(layer, product)
        product = tuple(map(activation_bounds, layer.sigmas, before, strict=False))
    if at_u * at_v < 0 and any(margin.upper < 0 for margin in product):
        reason = f"class {label} avoids the wall {wall} and has points on both sides"
        return refuted(reason, Evidence.ENCLOSURE)
    return undecided("the wall is not proved to part them")


def _bounds_on_wall(layer: Layer, product: tuple[Extent, ...], side: Layer) -> tuple[Extent, ...]:
    """Bounds on the pre-activations over the points of the product at which `side` is zero."""
    faces: list[list[Fraction | int]] = [
        [*(sign * (j == k) for k in range(layer.inputs)), fraction((-sign * end).upper())]
        for j, interval in enumerate(product)
        for sign, end in zip((1, -1), interval, strict=True)
        if isinstance(end, arb)
    ]

    def end(row: Vector, sign: int) -> arb | float:
        best = maximize([sign * entry for entry in row], faces, side.W.beside(side.b).rows)
        return sign * math.inf if best is None or best.value is None else ball(sign * best.value)

    return tuple(Extent(end(row, -1), end(row, 1)) for row in layer.W.beside(layer.b).rows)
