"""The margins of one class over its rivals, as a network that is as simple as can be made."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.box_sets import as_balls, rounded_outward
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import FloatLayer, alternating_layers
from symmorse.enclosure.rounding import Ball
from symmorse.exact import Vector, find_point
from symmorse.exact.intervals import LINE, Interval
from symmorse.networks import MLP, Layer
from symmorse.networks.circuit import Circuit
from symmorse.regions.images import folded_layers

REDUCTION_LIMIT = 3000
"""The most weights for which equal neurons are looked for."""
_PROGRAMME_LIMIT = 200
"""The most weights in a last layer for which a linear programme is solved."""


def with_plain_outputs(network: MLP) -> MLP:
    """The same classes, without the increasing activations at the end that do not change them."""
    *hidden, last = folded_layers(network).values()
    while hidden and last.outputs == 2 and _has_sign_of_arguments(_leads(last, 1), hidden[-1]):
        last = Layer(last.W).after(hidden.pop())
    return network.with_layers([*hidden, last])


def _has_sign_of_arguments(lead: Layer, before: Layer) -> bool:
    """Whether the lead is a multiple of σ(a) − σ(0) or of σ(a) − σ(a′), for an increasing σ."""
    used = [(w, sigma) for w, sigma in zip(lead.W.entries, before.sigmas, strict=True) if w]
    if not 1 <= len(used) <= 2 or not is_continuous(MLP([before])):
        return False
    (w, sigma), *other = used
    if other:
        is_difference = other == [(-w, sigma)] and lead.b[0, 0] == 0
    else:
        is_difference = sigma.exact(Fraction(0)) == -lead.b[0, 0] / w
    return is_difference and sigma.is_increasing().is_proved


def margins_of(network: MLP, label: int, budget: Budget) -> MLP:
    """A network whose outputs are all positive exactly on the class."""
    budget.charge(0)
    *hidden, last = folded_layers(network).values()
    margins = network.with_layers([*hidden, _leads(last, label)])
    weights = margins.weight_count
    # A reduction drops unused neurons, and with them the places where they are undefined.
    if weights <= REDUCTION_LIMIT and is_continuous(network):
        reduced = Circuit.of(margins, partial(budget.charge, 0)).network
        if reduced.layers[0].W.rank() <= margins.layers[0].W.rank():
            margins = reduced.on(network.domain)
    return margins.with_layers([*margins.layers[:-1], _normalised(margins.layers[-1])])


def _leads(last: Layer, label: int) -> Layer:
    rivals = [k for k in range(last.outputs) if k != label]
    own = [label] * len(rivals)
    return Layer(*(part.select(own) - part.select(rivals) for part in (last.W, last.b)))


def _normalised(leads: Layer) -> Layer:
    """Each row times the power of two that brings its largest entry near 1."""
    sizes = (max(map(abs, row)) or Fraction(1) for row in leads.W.beside(leads.b).rows)
    factors = [
        Fraction(2) ** (s.denominator.bit_length() - s.numerator.bit_length()) for s in sizes
    ]
    return Layer(leads.W.scale_rows(factors), leads.b.scale_rows(factors))


def is_continuous(network: MLP) -> bool:
    return all(sigma.is_smooth(0).is_proved for sigma in network.activations)


def wins_throughout(margins: MLP) -> bool | None:
    """True if a glance shows that the class is the whole domain, and False if that it is empty."""
    *hidden, last = margins.layers
    rows = last.W.beside(last.b).rows
    ranges = [sigma.range for sigma in hidden[-1].sigmas] if hidden else [None] * last.inputs
    signs = [_sign_on(ranges, row) for row in rows]
    values = _enclosed(margins)
    if False in signs or (values.upper <= 0).any() or _are_inconsistent(last):
        return False
    positive = (sign or low > 0 for sign, low in zip(signs, values.lower[0], strict=True))
    return (all(positive) and is_continuous(margins)) or None


def _sign_on(ranges: Sequence[Interval | None], row: Vector) -> bool | None:
    """Whether an affine form is positive on all or none of a product of ranges, if either."""
    used = [(w, side or LINE) for w, side in zip(row, ranges, strict=False) if w]

    def extreme(sign: int) -> Fraction | None:
        ends = [(w, side.finite_ends[sign * w > 0]) for w, side in used]
        finite = [w * end for w, end in ends if end is not None]
        return sum(finite, row[-1]) if len(finite) == len(ends) else None

    least, most = extreme(-1), extreme(1)
    if most is not None and most <= 0:
        return False
    is_reached = all(w > 0 and side.has_low for w, side in used)
    return (least is not None and (least > 0 or (least == 0 and not is_reached))) or None


def _enclosed(margins: MLP) -> Ball:
    sides = (
        rounded_outward(margins.domain) if margins.domain else [(-np.inf, np.inf)] * margins.inputs
    )
    layers = list(map(FloatLayer, alternating_layers(margins)))
    return IntervalPass(layers, as_balls(np.array([sides])), 0).values()


def _are_inconsistent(leads: Layer) -> bool:
    """Whether no input of the last layer makes all margins positive, as for a mean of outputs."""
    if leads.inputs * leads.outputs > _PROGRAMME_LIMIT or leads.W.rank() == leads.outputs:
        return False
    return find_point(leads.inputs, leads.W.beside(leads.b).rows) is None
