"""What the root finder asks of a network with one input, or of its derivative."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mat

from symmorse.budget import Budget
from symmorse.exact.intervals import Interval
from symmorse.morse.pointwise import exact_series
from symmorse.morse.structure.findings import bits_of
from symmorse.networks import MLP, Activation, Layer
from symmorse.networks.closed_forms import NoClosedForm
from symmorse.networks.series import BallSeries
from symmorse.networks.walk import Arithmetic, Dual, Tails
from symmorse.runtime import working_precision

FORMULA_COST = 20
"""In weights, for a neuron whose activation is a user's formula."""
SATURATED = 32
"""The size of a pre-activation beyond which an activation is not expected to bend."""
FAR_BITS = 1024
"""The horizon is this many doublings past every scale that the first weights can express."""


class LineFunction:
    """g = f or g = f′, by its `order`, for a scalar network f with one input."""

    def __init__(self, network: MLP, order: int, budget: Budget) -> None:
        self.network, self.order, self.budget = network, order, budget
        self.has_formula = any(sigma.is_formula for sigma in network.activations)
        hidden = (sigma for layer in network.layers for sigma in layer.activations or ())
        self.cost = sum(layer.inputs * layer.outputs for layer in network.layers)
        self.cost += sum(FORMULA_COST for sigma in hidden if sigma.is_formula)
        first = network.layers[0]
        neurons = zip(first.W.entries, first.b.entries, first.sigmas, strict=True)
        self.lines = [(w, b) for w, b, sigma in neurons if w and sigma.negative_slope != 1]
        """The first pre-activations wx + b."""
        self.unit = Fraction(2) ** -bits_of(max((abs(w) for w, _ in self.lines), default=1))
        """About the length of the sharpest bend."""
        self.last_bend = max(((abs(b) + SATURATED) / abs(w) for w, b in self.lines), default=1)

    def coefficients(self, x: arb, order: int) -> list[arb]:
        """Of the Taylor series of g, up to this order; not finite where they may not exist."""
        self.budget.charge(self.cost * (1 + order**2 // 64))
        start = _Expansion(fmpq(1), BallSeries.line(x, 0, max(1, order + self.order)))
        terms = _Expansions().run(self.network, [start])[0].whole.terms
        return [term * n for n, term in enumerate(terms)][1:] if self.order else terms[: order + 1]

    def vanishes(self, x: Fraction, multiplicity: int = 1) -> bool:
        """Whether so many Taylor coefficients of g, which must exist, are shown to be zero."""
        with suppress(NoClosedForm):
            (series,) = exact_series(
                self.network, [x], [1], self.order + multiplicity - 1, self.budget
            )
            return all(term.vanishes() for term in series[self.order :])
        return False

    def has_one_sign(self, piece: Interval) -> bool:
        """On the closure of a half-line or a long interval."""
        self.budget.charge(self.cost)
        return Tails.of(self.network, piece)[0][self.order].sign != 0

    def at_infinity(self, side: int) -> Dual:
        """f and f′ beyond the horizon."""
        self.budget.charge(self.cost)
        height = max(
            (abs(x.numerator) * x.denominator for line in self.lines for x in line), default=1
        )
        horizon = self.unit * height**2 * 2**FAR_BITS
        with working_precision(bits_of(horizon) + FAR_BITS):
            return Tails.of(self.network, Interval(horizon).scaled(Fraction(side)))[0]


class _Expansion(NamedTuple):
    """slope·s + rest(s). The slope is exact, so that linear parts cancel exactly."""

    slope: fmpq
    rest: BallSeries

    @property
    def whole(self) -> BallSeries:
        value, slope, *higher = self.rest.terms
        return BallSeries([value, slope + self.slope, *higher])


class _Expansions(Arithmetic[_Expansion]):
    def affine(self, layer: Layer, h: Sequence[_Expansion]) -> list[_Expansion]:
        slopes = layer.W.flint * fmpq_mat([[x.slope] for x in h])
        rests = arb_mat(layer.W.flint) * arb_mat([x.rest.terms for x in h])
        rows = zip(slopes.entries(), rests.tolist(), layer.b.flint.entries(), strict=True)
        return [_Expansion(m, BallSeries([value + b, *rest])) for m, (value, *rest), b in rows]

    def apply(self, sigma: Activation, a: _Expansion) -> _Expansion:
        if sigma.negative_slope == 1:
            return a
        argument, order = a.whole, len(a.rest.terms) - 1
        if sigma.odd_slope == 1 and argument.terms[0].mid() > 0:  # σ(a) = a + σ(−a)
            mirrored = BallSeries(-term for term in argument.terms)
            rest = mirrored.composed(sigma.jet(mirrored.terms[0], order))
            return _Expansion(a.slope, a.rest + rest)
        return _Expansion(fmpq(0), argument.composed(sigma.jet(argument.terms[0], order)))
