"""How the margins of a network with one input behave towards the ends of the line."""

from __future__ import annotations

from flint import arb, arb_mat, fmpq, fmpq_mat

from symmorse.budget import Budget
from symmorse.enclosure.point import ball_matrix
from symmorse.exact import ball, to_fmpq
from symmorse.networks import MLP, SOFTPLUS, Activation, Elu, PiecewiseLinear
from symmorse.runtime import working_precision


def tail_start(margins: MLP, side: int, budget: Budget) -> int | None:
    """A point of the line beyond which, on this side, the class holds everything or nothing."""
    for power in range(0, 200, 2):
        budget.charge(1)
        with working_precision(128):
            tails = _tails(margins, side << power, side)
            if all(slope >= 0 and offset > 0 for slope, offset in tails) or any(
                slope <= 0 and offset <= 0 for slope, offset in tails
            ):
                return side << power
    return None


_Tail = tuple[fmpq, arb]
"""(r, B): for all t ≥ 0, the value at start + side·t lies in r·t + B."""
_UNKNOWN = fmpq(0), arb.nan()


def _tails(network: MLP, start: int, side: int) -> list[_Tail]:
    tails = [(fmpq(side), arb(start))]
    for layer in network.layers:
        slopes = layer.W.flint * fmpq_mat([[slope] for slope, _ in tails])
        offsets = ball_matrix(layer.W) * arb_mat([[b] for _, b in tails]) + ball_matrix(layer.b)
        tails = list(
            map(_activated, layer.sigmas, slopes.entries(), offsets.entries(), strict=False)
        )
    return tails


def _activated(sigma: Activation, slope: fmpq, offset: arb) -> _Tail:
    if not offset.is_finite():
        return _UNKNOWN
    if slope == 0 or sigma.negative_slope == 1:
        return slope, sigma.jet(offset, 0)[0]
    if isinstance(sigma, PiecewiseLinear | Elu) and slope > 0:
        return (slope, offset) if offset > 0 else _UNKNOWN
    if isinstance(sigma, PiecewiseLinear):
        return (
            (slope * to_fmpq(sigma.alpha), offset * ball(sigma.alpha)) if offset < 0 else _UNKNOWN
        )
    if sigma == SOFTPLUS and slope > 0:  # softplus(a) = a + softplus(−a)
        return slope, offset + sigma.jet(-offset, 0)[0].union(arb(0))
    if sigma.range is None:
        return _UNKNOWN
    lower, upper = (arb.nan() if end is None else ball(end) for end in sigma.range.finite_ends)
    if not sigma.is_increasing().is_proved:
        return fmpq(0), lower.union(upper)
    return fmpq(0), sigma.jet(offset, 0)[0].union(upper if slope > 0 else lower)
