"""A simpler family with the same critical points and indices."""

from __future__ import annotations

from symmorse.budget import Budget
from symmorse.enclosure import jacobian_at
from symmorse.exact import Matrix
from symmorse.lazy import sympy
from symmorse.morse import MorseClass, critical_points
from symmorse.networks import MLP, Layer, Network

_STEPS = 5000


def without_monotone_end(network: Network, budget: Budget) -> Network:
    """±u, if Φ = g(u) for a scalar u and a C² function g without symbols or critical points.

    Then ∇Φ = g′∇u, and at a critical point the Hessian of Φ is g′ times that of u.
    """
    if not isinstance(network, MLP):
        return network
    for k, layer in enumerate(network.layers):
        if not k or (factors := _through_one_number(layer)) is None:
            continue
        outer = MLP([factors[1], *network.layers[k + 1 :]])
        if outer.is_symbolic or all(part.is_affine for part in outer.layers):
            continue
        if all(sigma.is_smooth(2).is_proved for sigma in outer.activations):
            slope = jacobian_at(outer, [0])[0, 0]
            found = critical_points(outer, budget.share(1 / 8, _STEPS))
            if found.morse_class == MorseClass.C1 and abs(slope) > 0:
                inner = network.with_layers([*network.layers[:k], factors[0]])
                return inner if slope > 0 else inner.then([[-1]])
    return network


def _through_one_number(layer: Layer) -> tuple[Layer, Layer] | None:
    """The layer as a row and then a column, if its rows are rational multiples of the first."""
    if layer.outputs == 1:
        return Layer(layer.W, layer.b), Layer([[1]], None, layer.activations)
    first, second = (layer.W.select([i]).to_sympy() for i in range(2))
    pivot = next((j for j, entry in enumerate(first) if entry != 0), None)
    if pivot is None or second * first[pivot] != first * second[pivot]:
        return None
    column = layer.W.to_sympy()[:, pivot] / first[pivot]
    if not all(isinstance(c, sympy.Rational) for c in column) or Matrix(column * first) != layer.W:
        return None
    return Layer(first), Layer(column, layer.b, layer.activations)
