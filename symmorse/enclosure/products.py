"""A difference of two squares, which is how a layer multiplies, as a product again.

If p = x + y and m = x − y, the errors of p² and m² are of the order of (|x| + |y|)², and they do
not cancel. That is far too much when x and y differ in scale, as they do in a normalisation.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from symmorse.enclosure.activations import Quadratics
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import UNIT
from symmorse.exact import Floats, Matrix
from symmorse.networks import Layer
from symmorse.networks.catalogue import SQUARE

_KNOWN: WeakKeyDictionary[FloatLayer, tuple[FloatLayer, ProductLayer | None]] = WeakKeyDictionary()


class ProductLayer(FloatLayer):
    """For Taylor models only. The next layer reads each pair of squares as p² − m² = xy.

    The pair's pre-activations become x = p + m and y = p − m. About x₀ and y₀, its values become

        h = x₀y₀/2 + y₀(x − x₀) + (x − x₀)(y − y₀)/2   and   −h with x and y exchanged,

    whose difference is xy. The backward pass has y and −x in place of σ′. So each neuron follows
    the usual rules, with s2 = ±1 acting on its partner's pre-activation in place of its own.
    """

    def __init__(self, layer: Layer, plus: list[int], minus: list[int]) -> None:
        mixing = np.eye(layer.outputs)
        mixing[plus, minus] = mixing[minus, plus] = 1
        mixing[minus, minus] = -1
        super().__init__(Layer(Matrix(mixing) @ layer.W, Matrix(mixing) @ layer.b, layer.sigmas))
        self.plus, self.minus = plus, minus
        self.partners = np.arange(self.width)
        """Any other neuron is its own partner."""
        self.partners[plus + minus] = minus + plus

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        s = super().quadratics(z, radius, shift)  # a square has no other errors, and no s3
        x, y = z[self.plus], z[self.minus]
        half = x * y / 2
        for rows, sign, other in (self.plus, 1, y), (self.minus, -1, x):
            s.s0[rows], s.s1[rows], s.s2[rows] = sign * half, sign * other, sign
            s.value_error[rows] = 2 * UNIT * np.abs(half)
        return s


def with_products(layer: FloatLayer, following: FloatLayer) -> FloatLayer:
    """The layer itself, unless the following one gives some of its squares opposite weights."""
    if not layer.has_squares:
        return layer
    if layer not in _KNOWN or _KNOWN[layer][0] is not following:
        _KNOWN[layer] = following, _paired(layer.exact, following.exact.W)
    return _KNOWN[layer][1] or layer


def _paired(layer: Layer, W: Matrix) -> ProductLayer | None:
    plus, minus, unpaired = [], [], dict[tuple[float, ...], list[int]]()
    for row in layer.rows_by_activation[SQUARE]:
        column = W.floats[:, row]
        if partners := unpaired.get(tuple(-column)):
            plus.append(partners.pop(0))
            minus.append(row)
        else:
            unpaired.setdefault(tuple(column), []).append(row)
    are_opposite = plus and (W.select(columns=plus) + W.select(columns=minus)).is_zero
    return ProductLayer(layer, plus, minus) if are_opposite else None
