"""A box outside which the gradient does not vanish, so that a search of it settles all of Rⁿ.

Far out x = r·d, with d on the surface of a cube and r ≥ R. That surface is cut into ever smaller
patches, with ever larger R, until ∇Φ = Σ uᵢσ′(aᵢ)wᵢ is shown not to vanish on the cone over each.
The sum runs over the first layer, and uᵢ is the derivative of Φ by the value of neuron i.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.elementary import exp_range
from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends, Mask, above, below, inflate, quiet
from symmorse.exact import Floats, Matrix
from symmorse.morse.search.zero_tests import has_no_zero
from symmorse.networks import MLP, Activation, Box

MAX_RADIUS = 2.0**20
MAX_ENTRIES = 2**19
"""Of cones times neurons at one time."""
_SATURATED = 0.02
"""A swing of tanh(a/2) that is not worth cutting."""


@quiet
def box_around_critical_points(network: MLP, core: Box, budget: Budget) -> Box | None:
    """A multiple of `core` that holds every critical point in Rⁿ. Only the last layer is affine."""
    if not all(_is_linear(s) or s.is_ramp or s.as_tanh for s in network.activations):
        return None
    reaches = [(high - low) / 2 for low, high in core.sides]
    tests = _Tests(network.restricted(core.centre, Matrix.diagonal(reaches).rows))
    cones, radius = _Cones.of_faces(network.inputs, sum(tests.widths)), 1.0
    while count := len(cones.start):
        radius = max(radius, cones.start.max())
        if budget.exhausted or radius > MAX_RADIUS or cones.floor.size > MAX_ENTRIES:
            return None
        budget.spend(count)
        cones = tests.remaining(cones)
    sides = zip(core.centre, (Fraction(radius) * reach for reach in reaches), strict=True)
    return Box((middle - reach, middle + reach) for middle, reach in sides)


def _is_linear(sigma: Activation) -> bool:
    return sigma.negative_slope == 1


class _Cones(NamedTuple):
    """Per column, the points r·d with r ≥ start and low ≤ d ≤ high at which the pre-activations
    of all hidden neurons lie between floor and ceiling.
    """

    start: Floats
    low: Floats
    high: Floats
    floor: Floats
    ceiling: Floats

    @staticmethod
    def of_faces(inputs: int, neurons: int) -> _Cones:
        normals = np.hstack([np.eye(inputs), -np.eye(inputs)])
        free, far = 1 - np.abs(normals), np.full((neurons, 2 * inputs), np.inf)
        return _Cones(np.ones(2 * inputs), normals - free, normals + free, -far, far)

    def twice(self, chosen: Mask) -> _Cones:
        return _Cones(*(np.concatenate([part[..., chosen]] * 2, -1) for part in self))


def _halve(low: Floats, high: Floats, sizes: Floats, middles: Floats) -> None:
    """Make two copies of each column into its two halves, in the row of the largest size."""
    rows, first = sizes.argmax(0), np.arange(sizes.shape[1])
    high[rows, first] = low[rows, first + len(first)] = middles[rows, first]


class _Tests:
    def __init__(self, network: MLP) -> None:
        *hidden, last = network.layers
        self.layers, self.output = list(map(FloatLayer, hidden)), Ball.of(last.W.T)
        self.widths = [layer.outputs for layer in hidden]
        self.ramps = [np.array([[sigma.is_ramp] for sigma in layer.sigmas]) for layer in hidden]
        self.linear = [np.array([[_is_linear(s)] for s in layer.sigmas]) for layer in hidden]

    def remaining(self, cones: _Cones) -> _Cones:
        """Halves of the cones on which the gradient may vanish."""
        rates, arguments = self._forward(cones)
        u = self.output.map(lambda column: np.repeat(column, len(cones.start), 1)).ends
        for layer, a in zip(self.layers[:0:-1], arguments[:0:-1], strict=True):
            u = layer.pull_back(u.times(layer.ranges(a, 1)[1]))
        rate, a = (Ends(*map(np.vstack, zip(*x, strict=True))) for x in (rates, arguments))
        is_empty = (a.lower > a.upper).any(0)
        is_open = ~is_empty & ~self._excludes(cones.start, rates[0], arguments[0], u)

        # Where a few neurons stay unsaturated, and only the doubt about u is in the way, no
        # narrower cone will help: cut the range of one of those neurons instead.
        low, high = (np.tanh(end / 2) for end in a)
        swing = (high - low) * (rate.lower < rate.upper)
        by_neuron = is_open & ((swing > _SATURATED).sum(0) < len(cones.low))
        by_neuron &= swing.max(0) > _SATURATED
        sharp = Ends(u.ball.mid, u.ball.mid)
        by_neuron &= len(rates) > 1 and self._excludes(cones.start, rates[0], arguments[0], sharp)
        cut, middles = cones.twice(by_neuron), 2 * np.arctanh((low + high)[:, by_neuron] / 2)
        _halve(cut.floor, cut.ceiling, swing[:, by_neuron], middles)

        by_side = is_open & ~by_neuron
        low, high = cones.low[:, by_side], cones.high[:, by_side]
        narrow = cones.twice(by_side)
        _halve(narrow.low, narrow.high, high - low, (low + high) / 2)
        np.maximum(narrow.start, 1 / (narrow.high - narrow.low).max(0), out=narrow.start)
        return _Cones(*(np.concatenate(pair, -1) for pair in zip(cut, narrow, strict=True)))

    def _forward(self, cones: _Cones) -> tuple[list[Ends], list[Ends]]:
        """Per layer, the rates g and the ranges of the pre-activations a = r·g + offset."""
        rates, arguments, places = [], [], np.cumsum(self.widths)[:-1]
        growth = Ends(cones.low, cones.high)
        rest = Ends(0 * cones.low, 0 * cones.low)
        limits = zip(np.split(cones.floor, places), np.split(cones.ceiling, places), strict=True)
        for layer, ramps, linear, (floor, ceiling) in zip(
            self.layers, self.ramps, self.linear, limits, strict=True
        ):
            is_fed = layer.connections @ ((growth.lower != 0) | (growth.upper != 0))
            g = _where(is_fed, (layer.W @ growth.ball).ends, _ZERO)
            offset = (layer.W @ rest.ball + layer.b).ends
            lower = np.where(g.lower >= 0, below(below(cones.start * g.lower) + offset[0]), -np.inf)
            upper = np.where(g.upper <= 0, above(above(cones.start * g.upper) + offset[1]), np.inf)
            a = Ends(np.maximum(lower, floor), np.minimum(upper, ceiling))
            rates.append(g)
            arguments.append(a)
            # At r·g + offset, a ramp is within the offset and 1 of r·max(g, 0).
            rises = ramps & ~(g.upper <= 0)
            rising = Ends(np.maximum(g.lower, 0), g.upper)
            slack = Ends(below(np.minimum(offset[0], 0) - 1), above(np.maximum(offset[1], 0) + 1))
            growth = _where(linear, g, _where(rises, rising, _ZERO))
            rest = _where(linear, offset, _where(rises, slack, layer.ranges(a, 0)[0]))
        return rates, arguments

    def _excludes(self, start: Floats, rate: Ends, a: Ends, u: Ends) -> Mask:
        first = self.layers[0]
        gradient = first.zonotope(u.times(first.ranges(a, 1)[1]))
        return has_no_zero(gradient) | _is_outlasted(first, start, rate, u)


def _is_outlasted(layer: FloatLayer, start: Floats, rate: Ends, u: Ends) -> Mask:
    """Whether one of the n slopes that decay most slowly outweighs all beyond these n.

    Write the other rows as wⱼ = Σ λⱼᵢwᵢ in those n. At a critical point each of the n has
    uᵢσ′(aᵢ) = −Σ λⱼᵢuⱼσ′(aⱼ). Here σ′(a) = c·e⁻ᵈ, and d is within 2|b| of r times the decay.
    """
    n, cones = layer.inputs, np.arange(len(start))
    if layer.width < n:
        return np.zeros(len(start), dtype=bool)
    line = Ends(*np.multiply.outer([-np.inf, np.inf], np.ones(rate.lower.shape)))
    factor, decay = layer.split_slopes(line)[0], layer.split_slopes(rate)[1]
    lower, upper = u.times(factor)
    slow = np.argsort(decay.lower, 0, kind="stable")[:n]
    # With B the n rows, B⁻¹ = Y(I − E)⁻¹ for E = I − BY. If ‖E‖ ≤ 1/2, then ‖λⱼ‖₁ ≤ 2‖wⱼY‖₁.
    basis = layer.W[slow.T]
    guess = np.linalg.pinv(np.nan_to_num(basis.mid, posinf=0, neginf=0))
    is_basis = inflate((np.eye(n) - basis @ guess).magnitude.sum(2), n).max(1) <= 0.5
    share = 2 * inflate((layer.W @ guess).magnitude.sum(2), n).T
    # From here on the axes are i, j and cone.
    gap, bias = below(decay.lower - decay.upper[slow, cones][:, None]), 2 * layer.b.magnitude
    exponent = above(above(bias + bias[slow].mT) - below(start * gap))
    ratio = np.where(gap >= 0, exp_range(exponent, exponent).upper, np.inf)
    others = inflate(ratio * inflate(share * np.maximum(-lower, upper)))
    others[:, slow, cones] = 0
    own = np.maximum(lower, -upper)[slow, cones]
    return np.asarray(is_basis & (own > inflate(others.sum(1), layer.width)).any(0))


_ZERO = (0.0, 0.0)


def _where(condition: Mask, chosen: Ends, otherwise: Sequence[Floats | float]) -> Ends:
    return Ends(*(np.where(condition, a, b) for a, b in zip(chosen, otherwise, strict=True)))
