"""Second-order Taylor models of an MLP and its gradient, on batches of boxes.

    t             the point centre + radius·t of a box, with t in [−1, 1]ⁿ
    a, h          the forward pass: a = Wh + b, then h = σ(a)
    u, d          the backward pass: d = uσ′(a), then u = Wᵀd
    s1, s2, s3    σ′, σ″ and σ‴ at the centre
    b             what s2 and s3 act on: a, or in a `ProductLayer` the partner's a
    a₀, u₀        a and u at the centre
    δa, δh, …     the remainder: what a quadratic in t leaves of a, h, …
    e(h), e(d)    the local error: the part of a remainder that arises in this layer

The remainders obey linear recurrences:

    δa = W δh,   δh = s1 δa + e(h),   δd = s1 δu + u₀ s2 δb + e(d),   δu = Wᵀ δd.

Bounds on them enter only terms of higher order. They go through |W|, and in a deep network through
`wrapping` too. The recurrences are also those of the linear coefficients, transposed. Hence the
remainder of ∇ₜΦ is exactly

    Σ over neurons of  (linear coefficients of a) × e(d) + (linear coefficients of u) × e(h),

with the cancellation in the weights kept.

Rounding. A coefficient is a sum of terms that each pass through at most width + 10 roundings, that
of the weight included; `rounding` bounds the effect and joins the next local error. The bounds are
themselves sums of products of non-negative numbers, and `generously` outweighs their rounding. A
box counts as unknown once a factor passes LARGEST, so no underflow is magnified beyond FLOOR.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.activations import Quadratics
from symmorse.enclosure.layers import FloatLayer, fits_zonotope, is_deep
from symmorse.enclosure.products import ProductLayer, with_products
from symmorse.enclosure.rounding import FLOOR, LARGEST, Ball, Indices, gamma, generously
from symmorse.enclosure.wrapping import Ellipsoid, Zonotope
from symmorse.exact import Floats

_FAINT_SLOPE = 2.0**-30
"""A layer may be saturated on a box only if all its slopes at the centre are smaller."""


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


def _weighted(sizes: Floats, weights: Floats) -> Floats:
    """Per input and box, a sum over the neurons."""
    total: Floats = np.einsum("iwb,wb->ib", sizes, weights)
    return total


class _Model(NamedTuple):
    """h or d: a quadratic and a bound of its remainder. Its terms add up to under `size`."""

    constant: Floats
    linear: Floats
    quadratic: Floats | None
    remainder: Floats
    size: Floats


class _AffineImage:
    """a or u: a quadratic, plus at most `remainder`, plus at most `rounding`."""

    def __init__(
        self,
        W: Floats,
        magnitudes: Floats,
        h: _Model,
        bias: Floats | None = None,
        tighter: Floats | None = None,
    ) -> None:
        self.constant, self.linear = W @ h.constant, W @ h.linear
        self.quadratic = None if h.quadratic is None else W @ h.quadratic
        self.wrapped = generously(magnitudes @ h.remainder)
        """The remainder, bounded through |W|."""
        self.remainder = self.wrapped if tighter is None else np.fmin(self.wrapped, tighter)
        size = magnitudes @ h.size + self.wrapped
        if bias is not None:
            self.constant += bias
            size += np.abs(bias)
        self.rounding = size * gamma(W.shape[1] + 10) + FLOOR
        self.linear_sizes = np.abs(self.linear)
        self.linear_size = self.linear_sizes.sum(0)
        self.nonlinear_size = self.remainder + self.rounding
        if self.quadratic is not None:
            sizes, squares = np.abs(self.quadratic), len(self.linear)
            self.nonlinear_size += sizes[:squares].sum(0) / 2 + sizes[squares:].sum(0)
        self.radius = generously(self.linear_size + self.nonlinear_size)
        """Bounds the distance from the constant."""

    def permuted(self, rows: Indices) -> _AffineImage:
        other = copy(self)
        parts = vars(self).items()
        vars(other).update({name: x.take(rows, -2) for name, x in parts if x is not None})
        return other


class _ForwardRecord(NamedTuple):
    """What the backward pass needs of one hidden layer."""

    a: _AffineImage
    b: _AffineImage
    s: Quadratics
    rescaled: Quadratics
    """For the slope, in saturation."""
    square: Floats
    square_error: Floats
    """Bounds the distance of (a − a₀)(b − b₀)/2 from `square`."""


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
    A finite result proves that the network is defined on the box.
    """

    def __init__(self, layers: Sequence[FloatLayer], boxes: Ball, rescale: bool = False) -> None:
        self._hidden = list(map(with_products, layers, layers[1:], strict=False))
        self._last = layers[-1]
        centre, self._radius = boxes.mid.T, boxes.rad.T
        inputs, count = centre.shape
        self._records: list[_ForwardRecord] = []
        self._rescaled = np.zeros(count, dtype=bool)
        """Whether a layer before the last hidden one is rescaled, which breaks the symmetry."""
        weight = max(layer.largest for layer in [*self._hidden, self._last])
        self._largest = np.maximum(self._radius.max(0), weight)
        widths = [layer.width for layer in self._hidden]
        carrier = Zonotope(count) if fits_zonotope(widths) else Ellipsoid()
        self._carrier = carrier if is_deep(widths) else None
        self._value_errors: list[Floats] = []
        """e(h) of the hidden layers but the last, whose values the gradient does not need."""
        linear = np.eye(inputs)[:, :, None] * self._radius
        h = self._input = _Model(centre, linear, None, 0 * centre, np.abs(centre) + self._radius)
        for layer in self._hidden:
            tighter = None
            if self._records:
                h, local_error = self._value(self._records[-1])
                self._value_errors.append(local_error)
                if self._carrier:
                    tighter = self._carrier.push(layer.W.mid, self._records[-1].s.s1, local_error)
            a = _AffineImage(layer.W.mid, layer.magnitudes, h, layer.b.mid, tighter)
            self._records.append(self._record(layer, a, rescale))

    def _record(self, layer: FloatLayer, a: _AffineImage, rescale: bool) -> _ForwardRecord:
        s = rescaled = layer.quadratics(a.constant, a.radius)
        if rescale and np.abs(s.s1).max(0).min() < _FAINT_SLOPE:
            shift = layer.shift(Ball(a.constant, a.radius).ends)
            if shift is not None:
                rescaled = layer.quadratics(a.constant, a.radius, shift)
                self._rescaled |= (shift > 0) & (layer is not self._hidden[-1])
        if isinstance(layer, ProductLayer):
            b = a.permuted(layer.partners)
            square = _product(a.linear, b.linear) / 2
        else:
            b, square = a, _square(a.linear)
        square_error = (a.nonlinear_size * b.radius + a.linear_size * b.nonlinear_size) / 2
        self._note(a.radius + s.value_error)
        return _ForwardRecord(a, b, s, rescaled, square, square_error)

    def _value(self, record: _ForwardRecord) -> tuple[_Model, Floats]:
        """h = σ(a), and e(h)."""
        a, b, s, _, square, square_error = record
        slope, curvature = np.abs(s.s1), np.abs(s.s2)
        local_error = generously(s.value_error + slope * a.rounding + curvature * square_error)
        quadratic = s.s2 * square
        if a.quadratic is not None:
            quadratic += s.s1 * a.quadratic
        size = np.abs(s.s0) + a.radius * (slope + curvature * b.radius)
        remainder = slope * a.remainder + local_error
        self._note(slope + curvature + remainder)
        return _Model(s.s0, s.s1 * a.linear, quadratic, remainder, size), local_error

    def _note(self, factor: Floats) -> None:
        self._largest = np.maximum(self._largest, factor.max(0))

    def _known(self) -> Floats:
        """Per box, 1 or NaN."""
        return np.where(self._largest < LARGEST, 1.0, np.nan)

    def preactivations(self) -> list[Ball]:
        """Of each hidden layer, with a column per box; unknown for the squares in a product."""
        found = [Ball(r.a.constant, r.a.radius * self._known()) for r in self._records]
        for layer, a in zip(self._hidden, found, strict=True):
            if isinstance(layer, ProductLayer):
                a.rad[layer.plus + layer.minus] = np.inf
        return found

    def values(self) -> Ball:
        """Shape (boxes, outputs)."""
        h = self._value(self._records[-1])[0] if self._records else self._input
        y = _AffineImage(self._last.W.mid, self._last.magnitudes, h, self._last.b.mid)
        return Ball(y.constant, y.radius * self._known()).map(np.transpose)

    def gradient(self, output: int = 0) -> GradientModel:
        inputs, count = self._radius.shape
        one = np.ones((1, count))
        d = _Model(one, np.zeros((inputs, 1, count)), None, 0 * one, one)
        seed = slice(output, output + 1)
        u = _AffineImage(self._last.W.mid[seed].T, self._last.magnitudes[seed].T, d)
        errors, (by_side, asymmetry) = [], np.zeros((2, inputs, count))
        carrier = self._carrier and self._carrier.transposed()
        for k in reversed(range(len(self._hidden))):
            layer, record = self._hidden[k], self._records[k]
            a, b, s, slope = record.a, record.b, record.rescaled, np.abs(record.rescaled.s1)
            if isinstance(layer, ProductLayer):  # the symmetry needs them rounded alike
                u.constant[layer.minus] = -u.constant[layer.plus]
            d, coupling, local_error = self._pull_back(u, record)
            errors.append(a.linear * local_error)
            by_side += _weighted(a.linear_sizes, local_error)
            # The rounded linear coefficients miss their recurrences by γ times the sizes of their
            # terms, and the sum over the neurons by that times the next remainder.
            asymmetry += _weighted(a.linear_sizes, slope * u.wrapped + coupling * b.wrapped)
            if k < len(self._value_errors):
                errors.insert(-1, u.linear * self._value_errors[k])
                asymmetry += _weighted(u.linear_sizes, slope * a.wrapped + self._value_errors[k])
            tighter = None
            if carrier and k:
                new_error = generously(coupling * b.remainder + local_error)
                tighter = carrier.push(layer.W.mid.T, s.s1, new_error)
                tighter[:, self._rescaled] = np.inf  # the Jacobians going forward were not
            u = _AffineImage(layer.W.mid.T, layer.magnitudes.T, d, tighter=tighter)
        if self._rescaled.any():
            # There the whole remainder of the first layer's d is taken as its local error.
            errors = [error * ~self._rescaled for error in errors]
            errors[-1] += self._records[0].a.linear * (generously(d.remainder) * self._rescaled)
        return GradientModel(self._assemble(u, errors, asymmetry + by_side), by_side.T)

    def _pull_back(self, u: _AffineImage, record: _ForwardRecord) -> tuple[_Model, Floats, Floats]:
        """d = u₀σ′(a) + (u − u₀)σ′(a), with σ′ to orders 2 and 1; then |u₀ s2| and e(d)."""
        b, s = record.b, record.rescaled
        weight, slope, curvature, third = map(np.abs, (u.constant, s.s1, s.s2, s.s3))
        local_error = generously(
            weight * (s.slope_error + curvature * b.rounding + third * record.square_error)
            + slope * u.rounding
            + curvature * (b.linear_size * u.nonlinear_size + b.nonlinear_size * u.radius)
            + u.radius * s.tangent_error
        )
        signed = u.constant * s.s2
        linear, quadratic = signed * b.linear, (u.constant * s.s3) * record.square
        if b.quadratic is not None:
            quadratic += signed * b.quadratic
        if u.quadratic is not None:  # else u is the last layer's row, which is constant
            linear += s.s1 * u.linear
            quadratic += s.s1 * u.quadratic
            quadratic += _product(s.s2 * b.linear, u.linear)
        coupling = weight * curvature
        remainder = slope * u.remainder + coupling * b.remainder + local_error
        u_size, slope_size = weight + u.radius, slope + b.radius * (curvature + third * b.radius)
        self._note(u_size + slope + curvature + third + remainder)
        d = _Model(u.constant * s.s1, linear, quadratic, remainder, u_size * slope_size)
        return d, coupling, local_error

    def _assemble(self, g: _AffineImage, errors: list[Floats], rounded: Floats) -> Floats:
        """The terms of ∇ₜΦ = radius·g.

        Each of `errors` has the shape (n, neurons, boxes). Rounding adds a share of `rounded`.
        """
        inputs, count = self._radius.shape
        quadratic = np.zeros((inputs, inputs, count)) if g.quadratic is None else g.quadratic
        # tᵢ²/2 is 1/4 + ε/4.
        quarters = quadratic[:inputs] / 4
        constant = g.constant + quarters.sum(0)
        share = gamma(max([inputs, *(layer.width for layer in self._hidden)]) + 10)
        own = g.rounding + gamma(inputs + 4) * (np.abs(g.constant) + g.radius)
        leftover = generously((own * self._radius + share * rounded) * self._known())
        polynomial = np.concatenate([constant[None], g.linear, quarters, quadratic[inputs:]])
        diagonal = np.eye(inputs)[:, :, None] * leftover
        columns = [(polynomial * self._radius).transpose(1, 0, 2), diagonal, *errors]
        terms = np.empty((count, inputs, sum(part.shape[1] for part in columns)))
        np.concatenate(columns, 1, out=terms.transpose(1, 2, 0))
        return terms
