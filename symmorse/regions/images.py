"""The images of a network's hidden layers, where structure alone shows them to be convex.

A layer maps the image F of the one before to its pre-activations A = WF + b, and then to σ(A).
Two shapes are followed at any size: products of intervals, and convex sets that *rise*, which
means that they hold every point above one of theirs.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb

from symmorse.budget import Budget
from symmorse.exact import Matrix, ball
from symmorse.exact.blocks import covers_orthant, monotone_block, signs
from symmorse.networks import MLP, RELU, Activation, Layer

FOLDING_LIMIT = 64**3
"""The most multiplications that folding a plain layer into the next may take."""

End = arb | float
"""A ball about a finite end; or ±inf; or NaN if it is not known whether the end is finite."""


class Extent(NamedTuple):
    """How far one coordinate of an image reaches. Each end may be open or closed."""

    lower: End
    upper: End


LINE = Extent(-math.inf, math.inf)
Product = tuple[Extent, ...]


class Rule(StrEnum):
    """Why the image of a layer is convex."""

    ONTO = "its pre-activations fill the whole space"
    PRODUCT = "it maps a product of intervals onto one"
    RISING = "its pre-activations hold every point above one of them"
    AFFINE = "it is affine"


@dataclass(frozen=True)
class LayerImage:
    """A layer whose image is convex, and whose ReLU neurons map A into itself."""

    number: int
    layer: Layer
    rule: Rule
    before: Product | None = None
    """A, if it is a product."""
    after: Product | None = None
    """σ(A), if it is a product."""


def folded_layers(network: MLP) -> dict[int, Layer]:
    """Layers, by their numbers, that give the same classes and end in a plain one.

    A plain layer is folded into the next unless they are large. An increasing activation that all
    outputs share changes no class and is dropped; any other one makes a further hidden layer.
    """
    *layers, last = network.layers
    if len(set(last.sigmas)) == 1 and last.sigmas[0].is_increasing().is_proved:
        layers.append(Layer(last.W, last.b))
    else:
        layers += [last, Layer(Matrix.identity(last.outputs))]
    folded: dict[int, Layer] = {}
    for number, layer in enumerate(layers, 1):
        inner = folded.get(number - 1)
        if inner and inner.is_affine and inner.inputs * math.prod(layer.W.shape) <= FOLDING_LIMIT:
            layer = _folded(layer, folded.pop(number - 1))
        folded[number] = layer
    return folded


_folded = lru_cache(maxsize=64)(Layer.after)


def hidden_layers(network: MLP) -> dict[int, Layer]:
    """The folded layers but the last."""
    return dict(list(folded_layers(network).items())[:-1])


def domain_extents(network: MLP) -> Product:
    if network.domain is None:
        return (LINE,) * network.inputs
    return tuple(Extent(ball(low), ball(high)) for low, high in network.domain.sides)


def layer_images(network: MLP, budget: Budget | None = None) -> list[LayerImage]:
    """The hidden layers, up to the first that no rule covers."""
    product: Product | None = domain_extents(network)
    rises = network.domain is None
    images = []
    for number, layer in hidden_layers(network).items():
        image = _next_image(number, layer, product, rises, budget)
        if image is None:
            break
        images.append(image)
        product = image.after
        rises = (
            all(_is(s.upper, math.inf) for s in product) if product else image.rule == Rule.RISING
        )
    return images


def _next_image(
    number: int, layer: Layer, product: Product | None, rises: bool, budget: Budget | None
) -> LayerImage | None:
    kinds = set(layer.sigmas)
    if not all(sigma == RELU or sigma.is_injective().is_proved for sigma in kinds):
        return None
    if product and (rule := _product_rule(layer.W, product)):
        before = (LINE,) * layer.outputs if rule == Rule.ONTO else affine_bounds(layer, product)
        neurons = list(zip(layer.sigmas, before, strict=True))
        # ReLU maps an interval into itself if that reaches beyond 0.
        if all(side.upper > 0 for sigma, side in neurons if sigma == RELU):
            after = tuple(activation_bounds(sigma, side) for sigma, side in neurons)
            return LayerImage(number, layer, rule, before, after)
    # If W maps the orthant over the orthant then A rises too. ReLU only moves points up, so it
    # cuts A by an orthant. The other activations have concave inverses, so σ(A) is convex.
    if rises and all(map(_is_convex_and_unbounded, kinds)) and _keeps_rising(layer, budget):
        return LayerImage(number, layer, Rule.RISING)
    return LayerImage(number, layer, Rule.AFFINE) if layer.is_affine else None


def _is_convex_and_unbounded(sigma: Activation) -> bool:
    return sigma == RELU or (sigma.is_increasing().is_proved and sigma.curvature.low >= 0)


def _keeps_rising(layer: Layer, budget: Budget | None) -> bool:
    verdict = covers_orthant(layer.W, budget)
    if verdict.is_undecided:  # the bias narrows the search for a block
        verdict = monotone_block(layer.W, layer.b.entries, budget)
    return verdict.is_proved


def _product_rule(W: Matrix, product: Product) -> Rule | None:
    if _absorbs_shared_columns(W, product):
        return Rule.PRODUCT
    lines = [j for j, side in enumerate(product) if all(map(_is, side, LINE, strict=False))]
    if len(lines) < W.shape[0]:
        return None
    free = W if len(lines) == len(product) else W.select(columns=lines)
    return Rule.ONTO if free.has_full_rank() else None


def _absorbs_shared_columns(W: Matrix, product: Product) -> bool:
    """Whether each row can reach all its values, whatever the others do, with its own columns.

    A column is *shared* if it has two non-zero entries. Leave it at, or just inside, a finite end
    from which it could only move rows in directions that their own columns follow without bound.
    Those columns then make up the rest. A row that they move both ways needs no such care.
    """
    pattern = signs(W)
    shared = np.count_nonzero(pattern, axis=0) > 1
    to_below, to_above = (np.array([_is(side[k], LINE[k]) for side in product]) for k in (0, 1))
    plus, minus = (pattern > 0) & ~shared, (pattern < 0) & ~shared
    rises = ((plus & to_above) | (minus & to_below)).any(axis=1, keepdims=True)
    falls = ((plus & to_below) | (minus & to_above)).any(axis=1, keepdims=True)
    up, down = (
        ((rises | (moves <= 0)) & (falls | (moves >= 0))).all(axis=0)
        for moves in (pattern, -pattern)
    )
    has_lower, has_upper = np.array([[isinstance(end, arb) for end in side] for side in product]).T
    return bool((~shared | (up & down) | (up & has_lower) | (down & has_upper)).all())


def _is(end: End, infinity: End) -> bool:
    return isinstance(end, float) and end == infinity


def affine_bounds(layer: Layer, product: Sequence[Extent]) -> Product:
    """The least product that holds the pre-activations of the layer on a product."""
    W, bounds = layer.W, []
    for i, row in enumerate(signs(W)):
        terms = [(j, int(row[j])) for j in np.flatnonzero(row).tolist()]
        weights = W.floats[i].tolist() if W.is_stored_floats else list(map(ball, W.rows[i]))
        ends: list[End] = []
        for direction in (-1, 1):
            extremes = [(j, sign, product[j][sign == direction]) for j, sign in terms]
            infinite = [sign * end for _, sign, end in extremes if isinstance(end, float)]
            finite = (weights[j] * end for j, _, end in extremes)
            ends.append(sum(infinite) if infinite else sum(finite, ball(layer.b[i, 0])))
        bounds.append(Extent(*ends))
    return tuple(bounds)


def activation_bounds(sigma: Activation, side: Extent) -> Extent:
    """The image of an interval under ReLU or an activation that is proved to be injective."""
    increasing = True if sigma == RELU else sigma.is_increasing().answer
    if increasing is None:
        return Extent(math.nan, math.nan)

    def value(end: End) -> End:
        if isinstance(end, arb):
            return sigma.jet(end, 0)[0]
        if sigma.range is None or math.isnan(end):
            return math.nan
        is_upper = (end > 0) == increasing
        limit = sigma.range.finite_ends[is_upper]
        return LINE[is_upper] if limit is None else ball(limit)

    return Extent(*map(value, side if increasing else reversed(side)))
