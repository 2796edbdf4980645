"""Second-order Taylor models of an MLP and its gradient, on batches of boxes.

A box is x = centre + radius·t with t in [−1, 1]ⁿ. The forward pass is a = Wh + b, h = σ(a), and
the backward pass d = uσ′(a), u ← Wᵀd. Each of these is a quadratic in t plus a deviation δ, and

    δa = W δh,   δh = s1 δa + (local error),   δd = s1 δu + u₀ s2 δa + (local error),   δu = Wᵀ δd,

where s1 and s2 are σ′ and σ″ at the centre. Bounding these recurrences through |W| gives the
`drift`, which grows exponentially with depth. It only enters terms of higher order, and in a deep
network `Paths` gives a far smaller bound. The recurrences are also those of the linear
coefficients, transposed. Hence the deviation of ∇ₜΦ is exactly

    Σ over neurons of  (linear coefficients of a) × (local error of d)
                     + (linear coefficients of u) × (local error of h),

with the cancellation in the weights kept.

Rounding. A coefficient is a sum of terms that each pass through at most width + 8 roundings, that
of the weight included; `rounding` bounds the effect and joins the next local error. The bounds are
themselves sums of products of non-negative numbers, and `_bound` outweighs their rounding. A box
counts as unknown once a factor passes _LARGEST, so no underflow is magnified beyond _FLOOR.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.expansions import Expansion
from symmorse.enclosure.layers import FloatLayer, keeps_signs
from symmorse.enclosure.paths import Paths
from symmorse.enclosure.rounding import Ball, Ends, Indices, above, below, gamma
from symmorse.exact import Floats

_LARGEST = 2.0**80
_FLOOR = 2.0**-560
"""Exceeds 2⁶⁰ errors of TINY, each multiplied by four factors of _LARGEST."""
_SLACK = 1 + 2.0**-20
"""Outweighs 2³⁰ roundings, far more than there are weights in a row or coefficients."""


def _bound(computed: Floats) -> Floats:
    return computed * _SLACK + _FLOOR


@cache
def _pairs(inputs: int) -> tuple[Indices, Indices]:
    """The i < j of the monomials tᵢtⱼ, which follow the n monomials tᵢ²/2."""
    first, second = np.triu_indices(inputs, 1)
    return first, second


def _square(linear: Floats) -> Floats:
    """The coefficients of l²/2."""
    i, j = _pairs(len(linear))
    return np.concatenate([linear * linear, linear[i] * linear[j]])


def _product(left: Floats, right: Floats) -> Floats:
    i, j = _pairs(len(left))
    return np.concatenate([2 * left * right, left[i] * right[j] + left[j] * right[i]])


class _Activated(NamedTuple):
    """h or d: a quadratic plus a deviation of at most `drift`. Its terms add up to under `size`."""

    constant: Floats
    linear: Floats
    quadratic: Floats | None
    drift: Floats
    size: Floats


class _Mixed:
    """a or u: a quadratic, plus at most `deviation` ≤ `drift`, plus at most `rounding`."""

    def __init__(
        self, W: Floats, magnitudes: Floats, h: _Activated, bias: Floats | None = None
    ) -> None:
        self.constant, self.linear = W @ h.constant, W @ h.linear
        self.quadratic = None if h.quadratic is None else W @ h.quadratic
        self.drift = _bound(magnitudes @ h.drift)
        size = magnitudes @ h.size
        if bias is not None:
            self.constant += bias
            size += np.abs(bias)
        self.rounding = size * gamma(W.shape[1] + 10) + _FLOOR
        self.linear_sizes = np.abs(self.linear)
        self.linear_size = self.linear_sizes.sum(0)
        self._fixed = self.rounding
        if self.quadratic is not None:
            sizes, squares = np.abs(self.quadratic), len(self.linear)
            self._fixed = self.rounding + sizes[:squares].sum(0) / 2 + sizes[squares:].sum(0)
        self.narrow(self.drift)

    def narrow(self, deviation: Floats) -> None:
        self.deviation = np.minimum(self.drift, deviation)
        self.rest = self.deviation + self._fixed
        """With `linear_size`, bounds the distance from the constant by `reach`."""
        self.reach = _bound(self.linear_size + self.rest)


class _Stage(NamedTuple):
    """What the backward pass needs of one hidden layer."""

    a: _Mixed
    s: Expansion
    """Of the slope, rescaled in saturation."""
    slope: Floats
    """Not rescaled."""
    square: Floats
    square_error: Floats
    """Bounds the distance of (a − a₀)²/2 from `square`."""
    local_error: Floats


class GradientModel(NamedTuple):
    """On each box, a positive multiple of each ∂Φ/∂xᵢ at centre + radius·t, for t in [−1, 1]ⁿ.

    It equals `terms` @ (1, t, ε) for some ε with entries in [−1, 1]. `terms` has the shape
    (boxes, n, 1 + n + errors), and is not finite where nothing is known.
    """

    terms: Floats
    error_by_side: Floats
    """A guess at how much of the error is due to each side of the box; shape (boxes, n)."""


class TaylorPass:
    """The forward pass, from which the gradient of any output is pulled back.

    `layers` comes from `alternating_layers`. With `rescale`, a box's gradient has an unreported
    positive factor that keeps it from underflowing; without it, the factor of row i is radiusᵢ.
    """

    def __init__(self, layers: Sequence[FloatLayer], boxes: Ball, rescale: bool = False) -> None:
        *self._hidden, self._last = layers
        centre, self._radius = boxes.mid.T, boxes.rad.T
        inputs, count = centre.shape
        linear = np.eye(inputs)[:, :, None] * self._radius
        self._top = _Activated(centre, linear, None, 0 * centre, np.abs(centre) + self._radius)
        self._stages: list[_Stage] = []
        self._rescaled = np.zeros(count, dtype=bool)
        """Whether a layer before the last hidden one is rescaled, which breaks the symmetry."""
        weights = max(layer.magnitudes.max() for layer in layers)
        self._largest = np.maximum(self._radius.max(0), weights)
        widths = [layer.width for layer in self._hidden]
        self._share = gamma(2 * sum(widths) + 16 * len(widths) + inputs + 8)
        """The relative rounding of a path through the network."""
        self._paths = Paths(count) if keeps_signs(widths) else None
        for layer in self._hidden:
            self._advance(layer, rescale)

    def _advance(self, layer: FloatLayer, rescale: bool) -> None:
        a = _Mixed(layer.W.mid, layer.magnitudes, self._top, layer.b.mid)
        if self._paths and self._stages:
            before = self._stages[-1]
            signed = self._paths.forward(layer.W.mid, before.slope, before.local_error)
            a.narrow(_bound(signed + self._share * a.drift))
        s = scaled = layer.expand(a.constant, a.reach)
        if rescale and np.abs(s.s1).max(0).min() < 2.0**-30:
            shift = layer.shift(Ends(below(a.constant - a.reach), above(a.constant + a.reach)))
            if shift is not None:
                scaled = layer.expand(a.constant, a.reach, shift)
                self._rescaled |= (shift > 0) & (layer is not self._hidden[-1])
        square, square_error = _square(a.linear), a.rest * (a.linear_size + a.rest / 2)
        slope, bend = np.abs(s.s1), np.abs(s.s2)
        local_error = _bound(s.value_error + slope * a.rounding + bend * square_error)
        self._stages.append(_Stage(a, scaled, s.s1, square, square_error, local_error))
        quadratic = s.s2 * square
        if a.quadratic is not None:
            quadratic += s.s1 * a.quadratic
        size = np.abs(s.s0) + a.reach * (slope + bend * a.reach)
        self._top = _Activated(
            s.s0, s.s1 * a.linear, quadratic, slope * a.drift + local_error, size
        )
        self._note(a.reach + slope + bend + self._top.drift)

    def _note(self, factor: Floats) -> None:
        self._largest = np.maximum(self._largest, factor.max(0))

    def _known(self) -> Floats:
        """Per box, 1 or NaN."""
        return np.where(self._largest < _LARGEST, 1.0, np.nan)

    def values(self) -> Ball:
        """Shape (boxes, outputs)."""
        last = self._last
        y = _Mixed(last.W.mid, last.magnitudes, self._top, last.b.mid)
        if self._paths:
            top = self._stages[-1]
            deviation = np.abs(top.slope) * top.a.deviation + top.local_error
            y.narrow(_bound(last.magnitudes @ deviation))
        return Ball(y.constant, y.reach * self._known()).map(np.transpose)

    def gradient(self, output: int = 0) -> GradientModel:
        inputs, count = self._radius.shape
        one = np.ones((1, count))
        d = _Activated(one, np.zeros((inputs, 1, count)), None, 0 * one, one)
        seed = slice(output, output + 1)
        u = _Mixed(self._last.W.mid[seed].T, self._last.magnitudes[seed].T, d)
        errors, error_by_side = [], np.zeros((inputs, count))
        for k in reversed(range(len(self._hidden))):
            layer, stage = self._hidden[k], self._stages[k]
            d, local_error = self._pull_back(u, stage)
            if stage is not self._stages[-1]:
                errors.append(u.linear * stage.local_error)
            errors.append(stage.a.linear * local_error)
            error_by_side += np.einsum("iwb,wb->ib", stage.a.linear_sizes, local_error)
            before, u = u, _Mixed(layer.W.mid.T, layer.magnitudes.T, d)
            if self._paths and k:
                coupled = np.abs(before.constant * stage.s.s2) * stage.a.deviation
                signed = self._paths.backward(k, coupled + local_error, layer.inputs)
                u.narrow(np.where(self._rescaled, np.inf, _bound(signed + self._share * u.drift)))
        if self._rescaled.any():
            # There the whole deviation of the first layer's d is taken as its local error.
            errors = [error * ~self._rescaled for error in errors]
            errors[-1] += self._stages[0].a.linear * (_bound(d.drift) * self._rescaled)
        return GradientModel(self._assemble(u, errors), error_by_side.T)

    def _pull_back(self, u: _Mixed, stage: _Stage) -> tuple[_Activated, Floats]:
        """d = u₀σ′(a) + (u − u₀)σ′(a), with σ′ to orders 2 and 1, and its local error."""
        a, s = stage.a, stage.s
        weight, slope, bend, twist = np.abs(u.constant), np.abs(s.s1), np.abs(s.s2), np.abs(s.s3)
        local_error = _bound(
            weight * (s.slope_error + bend * a.rounding + twist * stage.square_error)
            + slope * u.rounding
            + bend * (a.linear_size * u.rest + a.rest * u.reach)
            + u.reach * s.tangent_error
        )
        coupling = u.constant * s.s2
        linear, quadratic = coupling * a.linear, (u.constant * s.s3) * stage.square
        if a.quadratic is not None:
            quadratic += coupling * a.quadratic
        if u.quadratic is not None:  # else u is the last layer's row, which is constant
            linear += s.s1 * u.linear
            quadratic += s.s1 * u.quadratic
            quadratic += _product(s.s2 * a.linear, u.linear)
        drift = slope * u.drift + weight * bend * a.drift + local_error
        u_size, slope_size = weight + u.reach, slope + a.reach * (bend + twist * a.reach)
        self._note(u_size + slope + bend + twist + drift)
        size = u_size * slope_size
        return _Activated(u.constant * s.s1, linear, quadratic, drift, size), local_error

    def _assemble(self, g: _Mixed, errors: list[Floats]) -> Floats:
        """The terms of ∇ₜΦ = radius·g. Each of `errors` has the shape (n, neurons, boxes)."""
        inputs, count = self._radius.shape
        quadratic = np.zeros((inputs, inputs, count)) if g.quadratic is None else g.quadratic
        # tᵢ²/2 is 1/4 + ε/4.
        quarters = quadratic[:inputs] / 4
        constant = g.constant + quarters.sum(0)
        # The linear coefficients that carry the local errors were rounded along each path, which
        # costs that share of the drift. The steps here round too.
        leftover = g.rounding + self._share * g.drift
        leftover += gamma(inputs + 2) * (np.abs(g.constant) + g.reach)
        diagonal = np.eye(inputs)[:, :, None] * _bound(leftover * self._radius * self._known())
        polynomial = np.concatenate([constant[None], g.linear, quarters, quadratic[inputs:]])
        columns = [(polynomial * self._radius).transpose(1, 0, 2), diagonal, *errors]
        return np.ascontiguousarray(np.concatenate(columns, 1).transpose(2, 0, 1))
