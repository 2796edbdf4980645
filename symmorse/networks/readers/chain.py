"""An MLP under construction, into which per-coordinate scales and shifts fold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, Vector, ball, fraction, rational, vector
from symmorse.networks.activations import SOFTPLUS
from symmorse.networks.domain import DomainLike
from symmorse.networks.layers import ActivationLike, Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.readers.sources import require_weights, require_width
from symmorse.runtime import working_precision

FORMULAS = {
    "exp": "exp(t)",
    "sin": "sin(t)",
    "cos": "cos(t)",
    "erf": "erf(t)",
    "silu": "t*sigmoid(t)",
    "mish": "t*tanh(softplus(t))",
    "gelu": "t*(1 + erf(t/sqrt(2)))/2",
    "gelu_tanh": "t*(1 + tanh(sqrt(2/pi)*(t + 0.044715*t**3)))/2",
}
"""Activations of other libraries that have no name here."""

MIN_SOFTPLUS_THRESHOLD = 20


@dataclass(frozen=True)
class Chain:
    """The layers so far, then y ↦ scale ⊙ y + shift, which waits for the next dense layer."""

    layers: tuple[Layer, ...]
    scale: Vector
    shift: Matrix
    notes: tuple[str, ...] = ()
    dropped: str | None = None
    """A softmax that was left out, so that nothing more may be computed."""

    @staticmethod
    def start(inputs: int, *notes: str) -> Chain:
        require_width(inputs)
        return Chain((), (Fraction(1),) * inputs, Matrix.zeros(inputs, 1), notes)

    @property
    def width(self) -> int:
        return len(self.scale)

    def noting(self, note: str) -> Chain:
        return self if note in self.notes else replace(self, notes=(*self.notes, note))

    def dense(self, W: Any, b: Any = None) -> Chain:
        layer = Layer(W, b)
        if layer.inputs != self.width:
            raise InputError(f"takes {layer.inputs} values, but {self.width} come in")
        require_weights(sum(k.inputs * k.outputs for k in (*self.layers, layer)))
        is_scaled = any(factor != 1 for factor in self.scale)
        weights = layer.W.T.scale_rows(self.scale).T if is_scaled else layer.W
        return self._ending(self.layers, Layer(weights, layer.W @ self.shift + layer.b))

    def scaled(self, factors: Any) -> Chain:
        """Multiply by one number, or by one per coordinate."""
        each = self._each(factors).entries
        if self._is_open:
            *front, last = self.layers
            return self._ending(front, Layer(last.W.scale_rows(each), last.b.scale_rows(each)))
        scale = tuple(a * b for a, b in zip(self.scale, each, strict=True))
        return replace(self, scale=scale, shift=self.shift.scale_rows(each))

    def divided(self, divisors: Any) -> Chain:
        each = self._each(divisors).entries
        if 0 in each:
            raise InputError(f"divides value {each.index(0) + 1} by zero")
        return self.scaled([1 / divisor for divisor in each])

    def shifted(self, offsets: Any, factor: Any = 1) -> Chain:
        """Add factor × offsets."""
        each = self._each(offsets).scale_rows([rational(factor)] * self.width)
        if self._is_open:
            *front, last = self.layers
            return self._ending(front, Layer(last.W, last.b + each))
        return replace(self, shift=self.shift + each)

    def activated(self, activation: ActivationLike) -> Chain:
        if isinstance(activation, str) and activation in FORMULAS:
            activation = {"expr": FORMULAS[activation]}
        *front, last = (self if self._is_open else self._written_out()).layers
        return self._ending(front, Layer(last.W, last.b, activation))

    def leaky(self, slopes: Any) -> Chain:
        each = self._each(slopes).entries
        return self.activated([{"name": "leaky_relu", "alpha": slope} for slope in each])

    def softplus(self, threshold: Any) -> Chain:
        """PyTorch's softplus, which returns t itself above the threshold."""
        if not threshold >= MIN_SOFTPLUS_THRESHOLD:
            raise InputError(
                f"the threshold {quoted(threshold)} makes this differ visibly from softplus; "
                f"it must be at least {MIN_SOFTPLUS_THRESHOLD}"
            )
        return self.activated(SOFTPLUS).noting(
            f"Softplus is read as log(1 + exp(t)) everywhere. PyTorch returns t above "
            f"{threshold:g}, which differs by less than exp(-{threshold:g})."
        )

    def normalised(self, mean: Any, variance: Any, epsilon: Any, gain: Any, bias: Any) -> Chain:
        """Batch normalisation: gain (y − mean)/√(variance + ε) + bias."""
        with at("variance"):
            squares = [v + rational(epsilon) for v in self._each(variance).entries]
            if min(squares) <= 0:
                raise InputError(f"with epsilon it must be positive, got {float(min(squares)):g}")
        scales, exact = zip(
            *map(_over_root, self._each(gain).entries, squares, strict=False), strict=True
        )
        chain = self.shifted(mean, -1).scaled(scales).shifted(bias)
        note = "Each irrational scale of a batch normalisation is rounded once, to 53 bits."
        return chain if all(exact) else chain.noting(note)

    def selected(self, order: Sequence[int]) -> Chain:
        """Keep these coordinates, in this order."""
        if list(order) == list(range(self.width)):
            return self
        *front, last = self.layers or self._written_out().layers
        sigmas = last.activations and [last.activations[i] for i in order]
        chosen = Layer(last.W.select(order), last.b.select(order), sigmas)
        if not self.layers:
            return self._ending(front, chosen)
        scale, shift = tuple(self.scale[i] for i in order), self.shift.select(order)
        return replace(self, layers=(*front, chosen), scale=scale, shift=shift)

    def without(self, softmax: str) -> Chain:
        """Drop a final softmax, which does not change which output is largest."""
        self._require_unfinished()
        if self.width == 1:
            raise InputError(f"a {softmax} of one value is constant")
        note = f"The final {softmax} is dropped, so the outputs are the logits."
        return replace(self.noting(note), dropped=softmax)

    def network(self, domain: DomainLike = None) -> MLP:
        is_plain = self.shift.is_zero and all(factor == 1 for factor in self.scale)
        layers = self.layers if self.layers and is_plain else self._written_out().layers
        return MLP(layers, domain, notes=self.notes)

    @property
    def _is_open(self) -> bool:
        return bool(self.layers) and self.layers[-1].activations is None

    def _written_out(self) -> Chain:
        """With the waiting scale and shift as a layer of their own."""
        require_weights(self.width**2)
        return self.dense(np.eye(self.width))

    def _ending(self, front: Sequence[Layer], last: Layer) -> Chain:
        self._require_unfinished()
        return replace(Chain.start(last.outputs, *self.notes), layers=(*front, last))

    def _each(self, values: Any) -> Matrix:
        """A number per coordinate; arrays stay stored floats."""
        self._require_unfinished()
        if isinstance(values, np.ndarray):
            column = Matrix.column(values.ravel())
        else:
            column = Matrix.column(vector(values if isinstance(values, Sequence) else [values]))
        if column.shape[0] not in (1, self.width):
            raise InputError(f"has {column.shape[0]} numbers for {self.width} values")
        return column if column.shape[0] == self.width else column.select([0] * self.width)

    def _require_unfinished(self) -> None:
        if self.dropped:
            raise InputError(f"follows a {self.dropped}, which can be read only as the last step")


def _over_root(gain: Fraction, square: Fraction) -> tuple[Fraction, bool]:
    """gain/√square, and whether that is exact."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    if root**2 == square or not gain:
        return gain / root, True
    with working_precision(256):
        precise = ball(gain) / ball(square).sqrt()
    with working_precision(53):
        return fraction((+precise).mid()), False
