"""An MLP's layers in doubles. Arrays have a row per neuron and a column per box."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from symmorse.enclosure.activations import Kernel, Quadratics, kernel_of
from symmorse.enclosure.rounding import TINY, Ball, Ends, Mask, above, below, gamma, inflate
from symmorse.exact import Floats, Matrix
from symmorse.networks import IDENTITY, MLP, Layer
from symmorse.networks.catalogue import SQUARE

MAX_TAYLOR_INPUTS = 32
"""A quadratic in more inputs has too many coefficients."""
_SATURATED = 24.0
"""A layer's slopes are scaled up once all of them are below about e⁻²⁴."""


class FloatLayer:
    def __init__(self, layer: Layer) -> None:
        self.exact, self.W, self.b = layer, Ball.of(layer.W), Ball.of(layer.b)
        self.width, self.inputs = layer.W.shape
        self.magnitudes = np.abs(self.W.mid) + TINY
        """|W|, raised so that UNIT times it bounds each weight's rounding, even by underflow."""
        self.largest = float(self.magnitudes.max())
        groups = layer.rows_by_activation or {IDENTITY: list(range(self.width))}
        self.has_squares = SQUARE in groups
        self._kernels = [(kernel_of(sigma), _as_index(rows)) for sigma, rows in groups.items()]

    @cached_property
    def connections(self) -> Mask:
        """Which weights are not exactly zero."""
        exact = self.exact.W
        return np.array(exact.floats if exact.is_stored_floats else exact.rows).astype(bool)

    def ranges(self, a: Ends, order: int, shift: Floats | None = None) -> list[Ends]:
        def ends(kernel: Kernel, *x: Floats) -> list[Floats]:
            return [end for bound in kernel.ranges(Ends(*x), order, shift) for end in bound]

        flat = self._by_activation(ends, *a)
        return [Ends(*pair) for pair in zip(flat[::2], flat[1::2], strict=True)]

    def split_slopes(self, a: Ends) -> tuple[Ends, Ends]:
        """The ranges over a of c and of d in σ′ = c·e⁻ᵈ."""
        ends = self._by_activation(lambda kernel, *x: kernel.split_slope(Ends(*x)), *a)
        return Ends(*ends[:2]), Ends(*ends[2:])

    def quadratics(self, z: Floats, radius: Floats, shift: Floats | None = None) -> Quadratics:
        parts = self._by_activation(lambda kernel, *x: kernel.quadratics(*x, shift), z, radius)
        return Quadratics(*parts)

    def depths(self, a: Ends) -> Floats:
        """Per neuron, about −log σ′ or less."""
        return self._by_activation(lambda kernel, *x: [kernel.saturation(Ends(*x))], *a)[0]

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
        """Call function(kernel, *rows) for each activation, and put its results together."""
        if len(self._kernels) == 1:
            return function(self._kernels[0][0], *arrays)
        parts = [function(kernel, *(x[rows] for x in arrays)) for kernel, rows in self._kernels]
        joined = [np.empty(arrays[0].shape) for _ in parts[0]]
        for (_, rows), pieces in zip(self._kernels, parts, strict=True):
            for whole, piece in zip(joined, pieces, strict=True):
                whole[rows] = piece
        return joined


def _as_index(rows: list[int]) -> slice | list[int]:
    """A slice, which copies nothing, if the rows are adjacent."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


def alternating_layers(network: MLP) -> list[Layer]:
    """The same map as hidden layers that are not affine, then exactly one affine layer."""
    layers: list[Layer] = []
    for layer in network.layers:
        layers.append(layer.after(layers.pop()) if layers and layers[-1].is_affine else layer)
    if not layers[-1].is_affine:
        layers.append(Layer(Matrix.identity(network.outputs)))
    return layers


def is_deep(hidden_widths: Sequence[int]) -> bool:
    """Whether avoiding the wrapping effect is worth some matrix products per box and layer."""
    return len(hidden_widths) >= 4 and max(hidden_widths) <= 512


def fits_zonotope(hidden_widths: Sequence[int]) -> bool:
    """Whether a generator per neuron is cheaper than an ellipsoid."""
    return len(hidden_widths) <= 8 and sum(hidden_widths) <= 512


def batch_size(layers: Sequence[Layer]) -> int:
    """Boxes per call: enough to hide NumPy's overhead, few enough for memory and the clock."""
    inputs, widths = layers[0].inputs, [layer.outputs for layer in layers]
    coefficients = (inputs + 1) * (inputs + 2) // 2 if inputs <= MAX_TAYLOR_INPUTS else 1
    weights = sum(layer.inputs * layer.outputs for layer in layers)
    fits_cache = min(max(2**16 // (coefficients * max(widths)), 256), 1024)
    fits_memory = 2**21 // (coefficients * sum(widths))
    ends_soon = 2**27 // (coefficients * weights)
    if is_deep(widths[:-1]):
        kept = sum(widths) ** 2 // 8 if fits_zonotope(widths[:-1]) else max(widths) ** 2
        fits_memory = min(fits_memory, 2**19 // kept)
        ends_soon = min(ends_soon, 2**29 // (max(widths) * weights))
    return max(1, min(fits_cache, ends_soon, fits_memory))
