"""The sign of f′ far from where the neurons bend, on long intervals and on half-lines.

There each slope is a constant plus e^(ρx) times a slowly varying factor. The rates ρ are kept
exact, and a sum is divided by its leading exponential before it is bounded.
"""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from flint import arb, fmpq

from symmorse.exact import ball, to_fmpq
from symmorse.exact.intervals import Interval, is_infinite
from symmorse.morse.structure.line.series import FlintForm, LineFunction
from symmorse.networks import SIGMOID, SOFTPLUS, TANH, Activation, Elu
from symmorse.networks.circuit import Circuit, Form
from symmorse.networks.closed_forms import ZERO, ClosedForm, NoClosedForm
from symmorse.networks.exact_series import ExactSeries

_NONE = fmpq(0)
_LOGISTIC = (TANH, SIGMOID, SOFTPLUS)

Term = tuple[fmpq, arb]
"""(ρ, B) stands for e^(ρx) times a number in B."""


class _Growth(NamedTuple):
    """A function in slope·x + offset, whose derivative is in steady + the sum of the terms."""

    slope: fmpq
    offset: arb
    steady: fmpq
    terms: list[Term]


class Stretch:
    """An interval with at least one finite end."""

    def __init__(self, piece: Interval) -> None:
        self.ends = [ball(end) for end in (piece.low, piece.high) if not is_infinite(end)]
        self.outward = 0 if piece.is_bounded else 1 if is_infinite(piece.high) else -1
        self.middle = ball(piece.middle)

    def has_no_root(self, function: LineFunction) -> bool:
        """Whether f′ is shown not to vanish on the closed interval."""
        known = {0: _Growth(fmpq(1), arb(0), fmpq(1), [])}
        for v, sigma, form in function.units:
            growth = self._activated(sigma, self._affine(form, known))
            if growth is None:
                return False
            known[v] = growth
        total = self._affine(function.output, known)
        return self._has_one_sign(total.steady, total.terms)

    def has_no_root_past_cancellation(self, circuit: Circuit, length: int) -> bool:
        """For one hidden layer whose leading exponentials cancel: use `length` terms of each.

        With q = e^(−a), sigmoid(a) = Σ (−q)ᵏ and sigmoid′(a) = −Σ k(−q)ᵏ. For q ≤ 1/2 the terms
        from k = 1 on alternate and shrink, so the first one omitted bounds the error.
        """
        (output,) = circuit.outputs
        steady, errors = output.weights.get(0, Fraction(0)), []
        merged: dict[tuple[Fraction, Fraction], Fraction] = defaultdict(Fraction)
        if circuit.first_units != circuit.units:
            return False
        for v, (sigma, form) in circuit.units.items():
            if sigma not in _LOGISTIC:
                return False
            side = 1 if (form.weights[0] > 0) == (self.outward > 0) else -1
            stretch = side * (2 if sigma == TANH else 1)
            w, b = stretch * form.weights[0], stretch * form.bias
            if not self.ends[0] * ball(w) + ball(b) > 1:
                return False
            size = output.weights[v] * form.weights[0] * stretch**2
            steady += size * (sigma == SOFTPLUS and side > 0)
            for k in range(1, length + 2):
                coefficient = size * (-1) ** k * (side if sigma == SOFTPLUS else -k)
                if k <= length:
                    merged[k * w, k * b] += coefficient
                else:
                    errors.append(_term(k * w, k * b, ball(coefficient) * arb(0, 1)))
        terms = [_term(w, b, ball(c)) for (w, b), c in merged.items() if c]
        return self._has_one_sign(to_fmpq(steady), terms + errors)

    def _has_one_sign(self, steady: fmpq, terms: list[Term]) -> bool:
        total = self._collapsed([*terms, (_NONE, arb(steady))] if steady else terms)
        return any(factor > 0 or factor < 0 for _, factor in total)

    def _collapsed(self, terms: list[Term]) -> list[Term]:
        """The sum as one term, with the rate that leads."""
        if len(terms) < 2:
            return terms
        if self.outward:
            lead = max(rate * self.outward for rate, _ in terms) * self.outward
        else:
            lead = max(terms, key=lambda t: (abs(t[1]).upper() * (self.middle * t[0]).exp()).mid())[
                0
            ]
        total = arb(0)
        for rate, factor in terms:
            if rate != lead:
                first, *other = ((end * (rate - lead)).exp() for end in self.ends)
                factor = factor * first.union(other[0] if other else arb(0))
            total += factor
        return [(lead, total)]

    def _affine(self, form: FlintForm, known: dict[int, _Growth]) -> _Growth:
        slope, offset, steady, terms = _NONE, arb(form.bias), _NONE, []
        for v, weight in form.weights:
            growth = known[v]
            slope += growth.slope * weight
            offset += growth.offset * weight
            steady += growth.steady * weight
            terms += [(rate, factor * weight) for rate, factor in growth.terms]
        return _Growth(slope, offset, steady, terms)

    def _activated(self, sigma: Activation, a: _Growth) -> _Growth | None:
        outer = self._far_out(sigma, a) if a.slope else None
        if outer is None:
            if a.slope and self.outward:
                return None
            x = self.ends[0].union(self.ends[-1])
            value, rate = sigma.jet(x * a.slope + a.offset, 1)
            outer = _Growth(_NONE, value, _NONE, [(_NONE, rate)])
        inner = self._collapsed(a.terms)
        terms = [(r + s, b * c) for r, b in outer.terms for s, c in inner]
        terms += [(r, b * a.steady) for r, b in outer.terms if a.steady]
        terms += inner if outer.steady else []
        return _Growth(outer.slope, outer.offset, outer.steady * a.steady, self._collapsed(terms))

    def _far_out(self, sigma: Activation, a: _Growth) -> _Growth | None:
        """σ(a) and σ′(a), whose steady part is 0 or 1, through q = e^(−|a|); None if unknown."""
        heading = (
            a.slope * self.outward if self.outward else (self.middle * a.slope + a.offset).mid()
        )
        side = 1 if heading > 0 else -1
        k = -2 * side if sigma == TANH else -side
        rate, offset = k * a.slope, k * a.offset
        exponents = [end * rate + offset for end in self.ends]
        most = max(exponent.upper() for exponent in exponents).exp()
        least = arb(0) if self.outward else min(exponent.lower() for exponent in exponents).exp()
        factor = offset.lower().exp().union(offset.upper().exp())
        if not offset.is_finite():
            return None
        if isinstance(sigma, Elu) and most < 1:
            if side > 0:
                return _Growth(a.slope, a.offset, fmpq(1), [])
            alpha = ball(sigma.alpha)
            return _Growth(_NONE, alpha * (least.union(most) - 1), _NONE, [(rate, alpha * factor)])
        if (
            sigma.name == "exp(t)" and self.outward
        ):  # its value is not of this form, but its slope is
            return _Growth(_NONE, arb.nan(), _NONE, [(a.slope, a.offset.exp())])
        if sigma not in _LOGISTIC:
            return None
        low, high = 1 / (1 + most), 1 / (1 + least)
        if sigma == SOFTPLUS:
            excess, terms = (
                least.log1p().union(most.log1p()),
                [(rate, -side * factor * low.union(high))],
            )
            if side > 0:
                return _Growth(a.slope, a.offset + excess, fmpq(1), terms)
            return _Growth(_NONE, excess, _NONE, terms)
        swing = side * (2 * low.union(high) - 1)
        terms = [(rate, k * k * factor * (low * low).union(high * high))]
        return _Growth(_NONE, swing if sigma == TANH else (1 + swing) / 2, _NONE, terms)


def _term(w: Fraction, b: Fraction, coefficient: arb) -> Term:
    """coefficient · e^(−wx − b)."""
    return to_fmpq(-w), coefficient * ball(-b).exp()


def limit_at(circuit: Circuit, side: int) -> ClosedForm | float:
    """The limit of a circuit with one input as side·x → ∞. Raises NoClosedForm if unknown."""
    asymptotes = {0: (Fraction(side), ZERO)}

    def asymptote(form: Form) -> tuple[Fraction, ClosedForm]:
        slope = sum((w * asymptotes[v][0] for v, w in form.weights.items()), Fraction(0))
        offsets = ((w, asymptotes[v][1]) for v, w in form.weights.items())
        return slope, ClosedForm.combination(offsets) + form.bias

    for v, (sigma, form) in circuit.units.items():
        slope, offset = asymptote(form)
        if slope == 0:
            # Limits pass only through points of continuity: log 0 − log 0 is not 0.
            if not sigma.jet(offset.enclose(), 0)[0].is_finite():
                raise NoClosedForm
            asymptotes[v] = slope, ExactSeries([offset]).activated(sigma).terms[0]
        elif not (sigma in _LOGISTIC or isinstance(sigma, Elu)) or sigma.range is None:
            raise NoClosedForm
        elif (end := sigma.range.finite_ends[slope > 0]) is None:
            asymptotes[v] = slope, offset
        else:
            asymptotes[v] = Fraction(0), ClosedForm.of(end)
    slope, offset = asymptote(circuit.outputs[0])
    return offset if slope == 0 else math.inf if slope > 0 else -math.inf
