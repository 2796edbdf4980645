"""An MLP's layers in doubles. Arrays have a row per neuron and a column per box."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from symmorse.enclosure.activations import ranges, saturation, split_slope
from symmorse.enclosure.expansions import Expansion, expand
from symmorse.enclosure.rounding import TINY, Ball, Ends, Mask, above, below, gamma, inflate
from symmorse.exact import Floats, Matrix
from symmorse.networks import MLP, Activation, Custom, Layer

MAX_TAYLOR_INPUTS = 32
"""A quadratic in more inputs has too many coefficients."""
_SATURATED = 24.0
"""A layer's slopes are scaled up once all of them are below about e⁻²⁴."""


class FloatLayer:
    def __init__(self, layer: Layer) -> None:
        self.W, self.b = Ball.of(layer.W), Ball.of(layer.b)
        self.width, self.inputs = layer.W.shape
        neurons: dict[Activation, list[int]] = {}
        for neuron, sigma in enumerate(layer.sigmas):
            neurons.setdefault(sigma, []).append(neuron)
        self._neurons, self._weights = neurons, layer.W

    @cached_property
    def magnitudes(self) -> Floats:
        """|W|, raised so that UNIT times it bounds each weight's rounding, even by underflow."""
        return np.abs(self.W.mid) + TINY

    @cached_property
    def connections(self) -> Mask:
        """Which weights are not exactly zero."""
        exact = self._weights
        return np.array(exact.floats if exact.is_stored_floats else exact.rows).astype(bool)

    def ranges(self, a: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        def ends(sigma: Activation, lower: Floats, upper: Floats) -> list[Floats]:
            return [end for bound in ranges(sigma, lower, upper, order, shift) for end in bound]

        flat = self._by_activation(ends, *a)
        return [Ends(*pair) for pair in zip(flat[::2], flat[1::2], strict=True)]

    def split_slopes(self, a: Ends) -> tuple[Ends, Ends]:
        """The ranges over a of c and of d in σ′ = c·e⁻ᵈ."""
        ends = self._by_activation(split_slope, *a)
        return Ends(*ends[:2]), Ends(*ends[2:])

    def expand(self, z: Floats, reach: Floats, shift: Floats | None = None) -> Expansion:
        return Expansion(*self._by_activation(partial(expand, shift=shift), z, reach))

    def depths(self, a: Ends) -> Floats:
        """Per neuron, about −log σ′ or less."""
        return self._by_activation(lambda *args: [saturation(*args)], *a)[0]

    def shift(self, a: Ends) -> Floats | None:
        """Per box, the logarithm of a factor that keeps the slopes from underflowing."""
        depth = self.depths(a).min(0)
        saturated = depth > _SATURATED
        return np.floor(np.minimum(depth, 2.0**49)) * saturated if saturated.any() else None

    def pull_back(self, d: Ends) -> Ends:
        """Wᵀd, end by end, so that a sum of terms of one sign keeps it."""
        # Each term is moved outward by more than its own rounding, and that of its weight, can
        # move it back. A weight that underflowed is off by under TINY.
        slack = gamma(self.width + 8)
        low, high = d.lower - slack * np.abs(d.lower), d.upper + slack * np.abs(d.upper)
        underflow = TINY * (2 + np.maximum(-low, high).sum(0))
        positive, negative = np.maximum(self.W.mid.T, 0), np.minimum(self.W.mid.T, 0)
        return Ends(
            below(positive @ low + negative @ high - underflow),
            above(positive @ high + negative @ low + underflow),
        )

    def zonotope(self, d: Ends) -> Floats:
        """Wᵀd is this @ (1, ε) with ε in [−1, 1]ᵐ; shape (boxes, inputs, 1 + m).

        Each neuron moves the sum only along its own row, which a box around the sum forgets.
        """
        ball = d.ball.map(np.transpose)
        centre, moves = ball.mid @ self.W, self.W * ball.rad[:, :, None]
        leftover = inflate(centre.rad + moves.rad.sum(1), self.width + 1)[:, None]
        columns = [centre.mid[:, None], moves.mid, leftover * np.eye(self.inputs)]
        return np.concatenate(columns, 1).mT

    def _by_activation(
        self, function: Callable[..., Sequence[Floats]], *arrays: Floats
    ) -> Sequence[Floats]:
        """Call function(σ, *rows) on the rows of each activation, and put its results together."""
        if len(self._neurons) == 1:
            return function(*self._neurons, *arrays)
        groups = self._neurons.items()
        parts = [function(sigma, *(array[rows] for array in arrays)) for sigma, rows in groups]
        order = np.argsort(np.concatenate(list(self._neurons.values())))
        return [np.concatenate(pieces)[order] for pieces in zip(*parts, strict=True)]


def alternating_layers(network: MLP) -> list[Layer]:
    """The same map as hidden layers that are not affine, then exactly one affine layer."""
    layers: list[Layer] = []
    for layer in network.layers:
        layers.append(layer.after(layers.pop()) if layers and layers[-1].is_affine else layer)
    if not layers[-1].is_affine:
        layers.append(Layer(Matrix.identity(network.outputs)))
    return layers


def keeps_signs(hidden_widths: Sequence[int]) -> bool:
    """Whether `Paths` is worth its cost, which is about a matrix product per pair of layers."""
    return len(hidden_widths) >= 4 and sum(hidden_widths) <= 2048


def batch_size(layers: Sequence[Layer]) -> int:
    """Boxes per call: enough to hide NumPy's overhead, few enough for memory and the clock."""
    inputs, widths = layers[0].inputs, [layer.outputs for layer in layers]
    coefficients = (inputs + 1) * (inputs + 2) // 2 if inputs <= MAX_TAYLOR_INPUTS else 1
    in_arb = sum(isinstance(sigma, Custom) for layer in layers for sigma in layer.sigmas)
    products = coefficients * sum(layer.inputs * layer.outputs for layer in layers)
    fits_cache = min(max(2**15 // (coefficients * max(widths)), 128), 1024)
    ends_soon = min(2**27 // products, 512 // in_arb if in_arb else fits_cache)
    fits_memory = 2**21 // (coefficients * sum(widths))
    if keeps_signs(widths[:-1]):
        fits_memory = min(fits_memory, 2**22 // sum(widths) ** 2)
    return max(1, min(fits_cache, ends_soon, fits_memory))
