"""For one input, the derivative on a half-line x = ±y, y ≥ R, over batches of parameter boxes.

There it is a sum of terms e^(ρ(y − R))·F. Each rate ρ is an exact formula in the parameters, so
equal rates are recognised, and each factor F is enclosed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from symmorse.budget import OutOfReach
from symmorse.enclosure.activations import kernel_of
from symmorse.enclosure.elementary import exp_range
from symmorse.enclosure.layers import alternating_layers
from symmorse.enclosure.rounding import Ball, Mask, inflate
from symmorse.exact import Floats, float_bounds
from symmorse.exact.formulas import enclose
from symmorse.families.symbols import symbol
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY, MLP, SIGMOID, SOFTPLUS, TANH, Activation

Terms = dict[Any, Ball]
"""Factors by rate."""

_SERIES: dict[Activation, Callable[[int, int], int]] = {
    SIGMOID: lambda k, side: -((-1) ** k) * k,
    TANH: lambda k, side: -((-1) ** k) * 4 * k,
    SOFTPLUS: lambda k, side: (-1) ** k * side,
}
"""The coefficient cₖ of qᵏ in σ′, with the q of its asymptote. Each has |cₖ| ≤ 4k."""
_LENGTH = 3
_REMAINDER = 4 * 54
"""For q ≤ 1/2, Σ k²qᵏ over k > 3 is at most 54q⁴."""
_MOST_RATES = 256


class Findings(NamedTuple):
    """Per box of parameters."""

    is_empty: Mask
    """The closed half-line has no critical point."""
    is_regular: Mask
    """Its critical points are non-degenerate, and they leave it only where `leading` is zero."""
    is_quiet: Mask
    """It has no event: it is empty, or regular with a leading coefficient that is not zero."""
    leading: Any
    """A formula per box, where it is regular."""


class Tail:
    def __init__(self, network: MLP, names: Sequence[str], direction: int) -> None:
        self.symbols, self.direction = list(map(symbol, names)), direction
        layers = alternating_layers(network)
        self.layers = [(k.W.to_sympy().tolist(), list(k.b.to_sympy()), k.sigmas) for k in layers]
        sigmas = {sigma for layer in layers for sigma in layer.sigmas} - {IDENTITY}
        if unknown := [str(sigma) for sigma in sigmas if sigma.asymptote(direction) is None]:
            raise OutOfReach(f"too little is known of {min(unknown)} far out")
        self.is_shallow = len(layers) == 2 and sigmas <= _SERIES.keys()

    def __call__(self, boxes: Ball, start: Floats | float) -> Findings:
        """`start` is R, which may differ from box to box."""
        count = boxes.shape[0]
        starts = np.broadcast_to(start, count)
        is_empty, is_regular, is_quiet = np.zeros((3, count), bool)
        found = Findings(is_empty, is_regular, is_quiet, np.full(count, None))
        waiting = np.arange(count)
        while len(waiting):  # once for each pattern of signs
            batch = _Batch(self, boxes[waiting], starts[waiting])
            parts = batch.by_series() if self.is_shallow else batch.by_asymptotes()
            for whole, part in zip(found, parts, strict=True):
                whole[waiting] = part if whole.dtype == object else part & batch.is_valid
            batch.agrees[0] = True
            waiting = waiting[~batch.agrees]
        return found


class _Line(NamedTuple):
    """A neuron's value or argument, as slope·y + offset."""

    slope: Any
    offset: Ball


class _Batch:
    """The first box chooses the side to which each neuron saturates."""

    def __init__(self, tail: Tail, boxes: Ball, start: Floats) -> None:
        self.tail, self.start, self.count = tail, start, boxes.shape[0]
        self.agrees, self.is_valid = np.ones((2, self.count), bool)
        self._values = {s: boxes[:, k] for k, s in enumerate(tail.symbols)}

    def value(self, formula: Any) -> Ball:
        if formula not in self._values:
            self._values[formula] = self._enclosed(formula)
        return self._values[formula]

    def _enclosed(self, formula: Any) -> Ball:
        if not formula.free_symbols:
            return _constant(formula).map(lambda end: np.full(self.count, end))
        if formula.is_Add or formula.is_Mul:
            return reduce(add if formula.is_Add else mul, map(self.value, formula.args))
        columns = {s: self._values[s] for s in formula.free_symbols}
        points = (
            {s: arb(p.mid[k], p.rad[k]) for s, p in columns.items()} for k in range(self.count)
        )
        return Ball.of_arbs([enclose(formula, point) for point in points])

    def _saturated(self, sigma: Activation, a: _Line) -> tuple[int, Any, Ball]:
        """The side, and ρ and Q in q = e^(ρ(y − R))·Q, which is then at most 1/2."""
        slope = self.value(a.slope)
        side = 1 if slope.mid[0] > 0 else -1
        self.agrees &= (slope.mid > 0) == (side > 0)
        scale = -side * _asymptote(sigma, side).rate
        Q = _exp((slope * self.start + a.offset) * float(scale))
        self.is_valid &= ((slope * float(side)).lower > 0) & (Q.upper <= 1 / 2)
        return side, sympy.expand(scale * a.slope), Q

    def by_series(self) -> Findings:
        """With one hidden layer every coefficient is exact, and cancellations are seen."""
        exact, remainders = self._series()
        formulas: dict[Any, Any] = defaultdict(int)
        terms: list[tuple[Any, Ball]] = []
        for (rate, offset), coefficient in exact.items():
            if (coefficient := sympy.expand(coefficient)) != 0:
                formulas[rate] += coefficient * sympy.exp(offset)
                size = _exp(self.value(rate) * self.start + self.value(offset))
                terms.append((rate, self.value(coefficient) * size))
        factors = _collected(terms)
        is_empty = self._keeps_sign(_collected([*terms, *remainders]))
        is_regular, has_lead = np.zeros((2, self.count), bool)
        leading, rates = np.full(self.count, None), list(factors)
        leads = np.argmax([self.value(rate).mid for rate in rates], 0) if rates else []
        for k in np.unique(leads):
            lead, here = rates[k], leads == k
            is_regular |= here & self._nears_limit_monotonically(lead, factors, remainders)
            has_lead |= here & (np.abs(factors[lead].mid) > factors[lead].rad)
            leading[here] = formulas[lead]
        return Findings(is_empty, is_regular, is_empty | (is_regular & has_lead), leading)

    def _series(self) -> tuple[dict[Any, Any], list[tuple[Any, Ball]]]:
        """The coefficient of each e^(ρy + β) by (ρ, β), and the remainders."""
        (W, biases, sigmas), ((readout,), _, _) = self.tail.layers
        exact: dict[Any, Any] = defaultdict(int)
        remainders, zero = [], sympy.S.Zero
        for (w,), b, sigma, v in zip(W, biases, sigmas, readout, strict=True):
            slope = w * self.tail.direction
            if sigma == IDENTITY or v * slope == 0:
                exact[zero, zero] += v * slope
                continue
            side, rate, Q = self._saturated(sigma, _Line(slope, self.value(b)))
            line = _asymptote(sigma, side)
            exact[zero, zero] += v * slope * line.slope
            for k in range(1, _LENGTH + 1):
                offset = sympy.expand(-k * side * line.rate * b)
                exact[k * rate, offset] += v * slope * _SERIES[sigma](k, side)
            size = (self.value(v * slope) * (Q * Q) * (Q * Q) * float(_REMAINDER)).magnitude
            remainders.append(((_LENGTH + 1) * rate, Ball(0 * size, size)))
        return exact, remainders

    def _nears_limit_monotonically(
        self, lead: Any, factors: Terms, remainders: list[tuple[Any, Ball]]
    ) -> Mask:
        """Whether e^(−λy)Φ′ has a limit, and a slope of one sign: that of Φ″ − λΦ′.

        That multiplies a term by ρ − λ. In a remainder ρ is k times the neuron's rate r, with
        k ≥ 4 and |ρ − λ| ≤ k|r|. The k is in `_REMAINDER`, and its own rate 4r exceeds |r|.
        """
        others = [(r, F * self.value(r - lead)) for r, F in factors.items() if r != lead]
        others += [(r, F * self.value(r)) for r, F in remainders]
        is_behind = np.all([self.value(r - lead).upper < 0 for r, _ in others], 0)
        return np.asarray(is_behind & self._keeps_sign(_collected(others)))

    def by_asymptotes(self) -> Findings:
        """For any depth: the chain rule from the output back, with σ′ = c + q·v."""
        h, slopes = [_Line(sympy.S(self.tail.direction), self.value(sympy.S.Zero))], []
        for W, biases, sigmas in self.tail.layers:
            arguments = (self._affine(row, b, h) for row, b in zip(W, biases, strict=True))
            neurons = list(map(self._activated, sigmas, arguments, strict=True))
            h = [value for value, _ in neurons]
            slopes.append([slope for _, slope in neurons])
        u: list[Terms] = [{sympy.S.Zero: self.value(sympy.S.One)}]
        for (W, _, _), layer in zip(self.tail.layers[::-1], slopes[::-1], strict=True):
            d = list(map(_product, u, layer, strict=True))
            u = [
                _collected(
                    [
                        (r, F * self.value(w))
                        for w, terms in zip(column, d, strict=True)
                        if w != 0
                        for r, F in terms.items()
                    ]
                )
                for column in zip(*W, strict=True)
            ]
        is_empty = self._keeps_sign(u[0])
        return Findings(is_empty, np.zeros(self.count, bool), is_empty, None)

    def _affine(self, row: list[Any], bias: Any, h: list[_Line]) -> _Line:
        pairs = [(w, line) for w, line in zip(row, h, strict=True) if w != 0]
        slope = sympy.expand(sympy.Add(*(w * line.slope for w, line in pairs if line.slope != 0)))
        return _Line(
            slope, reduce(add, (self.value(w) * x.offset for w, x in pairs), self.value(bias))
        )

    def _activated(self, sigma: Activation, a: _Line) -> tuple[_Line, Terms]:
        zero = sympy.S.Zero
        if sigma == IDENTITY:
            return a, {zero: self.value(sympy.S.One)}
        if a.slope == 0:
            value, slope = kernel_of(sigma).ranges(a.offset.ends, 1)
            return _Line(zero, value.ball), {zero: slope.ball}
        side, rate, Q = self._saturated(sigma, a)
        line = _asymptote(sigma, side)
        halvings = -np.frexp(np.nan_to_num(Q.upper).clip(2.0**-60, 1 / 2))[1]
        table = np.array([_factors(sigma, side, k) for k in halvings.tolist()])
        u, v = (Ball.between(*table[:, k].T) for k in range(2))
        steady, limit = sympy.S(line.slope), self.value(sympy.S(line.offset))
        offset = a.offset * self.value(steady) + limit + Ball.between(0 * Q.mid, Q.upper) * u
        terms = {rate: Q * v} if table[:, 1].any() else {}
        return _Line(steady * a.slope, offset), terms | (
            {zero: self.value(steady)} if steady else {}
        )

    def _keeps_sign(self, terms: Terms) -> Mask:
        """Whether the leading term outweighs all that may oppose it, none of which grows faster."""
        result = np.zeros(self.count, bool)
        rates = list(terms)
        for k in np.unique(np.argmax([self.value(rate).mid for rate in rates], 0) if rates else []):
            sign = np.sign(terms[rates[k]].mid)
            against, is_behind = np.zeros(self.count), np.ones(self.count, bool)
            for rate in rates[:k] + rates[k + 1 :]:
                opposing = np.maximum(-(terms[rate] * sign).lower, 0)
                is_behind &= (opposing == 0) | (self.value(rate - rates[k]).upper <= 0)
                against += opposing
            result |= is_behind & ((terms[rates[k]] * sign).lower > inflate(against, len(rates)))
        return result


def _asymptote(sigma: Activation, side: int) -> Any:
    return sigma.asymptote(side)


@cache
def _factors(sigma: Activation, side: int, halvings: int) -> list[tuple[float, float]]:
    """The ranges of the asymptote's monotone u and v for 0 ≤ q ≤ 2^−halvings."""
    ends = (_asymptote(sigma, side).factors(q) for q in (arb(0), arb(2) ** -halvings))
    return [float_bounds(near.union(far)) for near, far in zip(*ends, strict=True)]


def _constant(formula: Any) -> Ball:
    return (
        Ball.of(Fraction(formula.p, formula.q))
        if formula.is_Rational
        else Ball.of_arbs([enclose(formula)])[0]
    )


def _exp(x: Ball) -> Ball:
    return exp_range(*x.ends).ball


def _collected(terms: Sequence[tuple[Any, Ball]]) -> Terms:
    collected: Terms = {}
    for rate, factor in terms:
        collected[rate] = collected[rate] + factor if rate in collected else factor
    if len(collected) > _MOST_RATES:
        raise OutOfReach("the derivative has too many rates of decay")
    return collected


def _product(left: Terms, right: Terms) -> Terms:
    return _collected([(r + s, F * G) for r, F in left.items() for s, G in right.items()])
