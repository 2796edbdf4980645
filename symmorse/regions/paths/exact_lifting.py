"""Paths lifted through piecewise-linear layers that are onto, as in the proof of LP-21.

A deep leaky pyramid stretches a path by more than doubles can follow. Here each kink is met
exactly, and each affine preimage is refined to some sixty digits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Matrix, Vector
from symmorse.networks import MLP, Layer
from symmorse.regions.paths.proofs import Segments
from symmorse.regions.walks import cut_corners

_REFINEMENTS = 5


def is_invertible_pyramid(network: MLP) -> bool:
    """Whether each hidden layer maps the whole space onto the whole space."""
    return network.domain is None and all(
        all((sigma.negative_slope or 0) > 0 for sigma in layer.sigmas)
        and layer.W.rank() == layer.outputs
        for layer in network.layers[:-1]
    )


def exactly_lifted(
    network: MLP, a: Vector, b: Vector, label: int, budget: Budget
) -> list[Vector] | None:
    """The corners between a and b, for an invertible pyramid whose last layer is plain."""
    layers, ends = network.layers, [[a, b]]
    for layer in layers[:-1]:
        budget.charge(0)
        slopes = [sigma.negative_slope or Fraction(0) for sigma in layer.sigmas]
        ends.append([_leaky(slopes, layer.affine(x)) for x in ends[-1]])
    # A class is convex after the last hidden layer, so the segment will do there.
    corners: list[Vector] = []
    for k, layer in reversed(list(enumerate(layers[:-1]))):
        slopes = [1 / (sigma.negative_slope or Fraction(1)) for sigma in layer.sigmas]
        polygon = [ends[k + 1][0], *corners, ends[k + 1][1]]
        walk = [_leaky(slopes, y) for y in _with_kinks(polygon, budget)]
        entrance = Layer(Matrix.identity(layer.outputs), None, layer.activations)
        rest = Segments.of(MLP([entrance, *layers[k + 1 :]]), label, budget)
        if (short := cut_corners(walk, rest.visible)) is None:
            return None
        corners = [_preimage(layer, target, ends[k][0], budget) for target in short[1:-1]]
    return corners


def _leaky(slopes: Sequence[Fraction], x: Vector) -> Vector:
    return tuple(t if t > 0 else slope * t for slope, t in zip(slopes, x, strict=True))


def _with_kinks(polygon: Sequence[Vector], budget: Budget) -> Iterator[Vector]:
    """The corners, and between them the points where a coordinate changes sign."""
    yield polygon[0]
    for p, q in pairwise(polygon):
        pairs = list(zip(p, q, strict=True))
        for share in sorted({s / (s - t) for s, t in pairs if s * t < 0}):
            budget.charge(1)
            yield tuple(s + share * (t - s) for s, t in pairs)
        yield q


def _preimage(layer: Layer, target: Vector, guess: Vector, budget: Budget) -> Vector:
    """Least squares in floats, repeated on the exact residual."""
    x = Matrix.column(guess)
    for _ in range(_REFINEMENTS):
        budget.charge(10)
        residual = (Matrix.column(target) - layer.W @ x - layer.b).floats
        if not (np.isfinite(residual).all() and np.isfinite(layer.W.floats).all()):
            break
        x += Matrix(np.nan_to_num(np.linalg.lstsq(layer.W.floats, residual, rcond=0)[0]))
    return x.entries
