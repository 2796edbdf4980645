"""A rehearsal of the library's `bisection`, which tells how deep it must go and what it costs.

It proves nothing. It keeps out of the file what Coq would not finish.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from flint import arb

from symmorse.certificates.checker.derivatives import enclose
from symmorse.certificates.checker.network import Box, Network
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.coq.activations import derivatives_in_coq
from symmorse.runtime import working_precision

MOST_WORK = 30_000_000
"""For one theorem. A unit is one weight in one evaluation in doubles, about a microsecond."""
NEURON_WORK = 70
ARITHMETICS = (50, 1e-300, 1), (190, 0.0, 30)
"""Of the library's two kinds of number: bits, less a margin; where they underflow; their cost."""
MOST_DEPTH = 150
SPARE_DEPTH = 12
"""Per input, as Coq's bounds are not quite ours."""


def smoothness(network: Network) -> int:
    """How many derivatives, up to 2, the library proves the network to have."""
    return min(map(derivatives_in_coq, network.activations), default=2)


class Rehearsal:
    """The bisections of one theorem, which share its allowance of work."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._left = clock, MOST_WORK

    def cuts(self, scalars: Sequence[Network], order: int, box: Box) -> list[int]:
        """The axis along which to halve the boxes of each depth, to show a sign on all of them.

        At order 0, one of these scalar networks must be positive. At order 1 or 2, one derivative
        of that order must not be zero.
        """
        n, layers = len(box), scalars[0].layers
        evaluations = len(scalars) * (n if order == 1 else 1) * (2 + n)
        work = evaluations * sum(k.outputs * (NEURON_WORK + k.inputs) for k in layers)
        cuts = list(islice(_axes(scalars[0], box), MOST_DEPTH + SPARE_DEPTH * n))
        for precision, tiny, factor in ARITHMETICS:
            waiting, deepest = [(box, 0)], 0
            while waiting:
                self._left -= factor * work
                if self._left < 0:
                    raise UndecidedError("interval arithmetic in Coq would need too many boxes")
                part, depth = waiting.pop()
                deepest = max(deepest, depth)
                with working_precision(precision):
                    is_settled = _settles(scalars, order, part, tiny, self._clock)
                if is_settled is None or depth == MOST_DEPTH:
                    break
                if not is_settled:
                    waiting += [(half, depth + 1) for half in _halves(part, cuts[depth])]
            else:
                return cuts[: deepest + SPARE_DEPTH * n]
        raise UndecidedError("interval arithmetic in Coq would not show the sign")


def _axes(network: Network, box: Box) -> Iterator[int]:
    """Each time the axis along which the first layer varies most."""
    columns = network.layers[0].W.transpose().tolist()
    spans = [sum(map(abs, w)) * (high - low) for w, (low, high) in zip(columns, box, strict=True)]
    while True:
        axis = spans.index(max(spans))
        spans[axis] /= 2
        yield axis


def _halves(box: Box, axis: int) -> list[Box]:
    low, high = box[axis]
    halves = [low, (low + high) / 2], [(low + high) / 2, high]
    return [[*box[:axis], half, *box[axis + 1 :]] for half in halves]


def _settles(
    scalars: Sequence[Network], order: int, box: Box, tiny: float, clock: Clock
) -> bool | None:
    """None if not even the centre has the sign."""

    def has_sign(value: arb) -> bool:
        return bool(value > tiny or (order and value < -tiny))

    centre = [(low + high) / 2 for low, high in box]
    offsets = [arb(0, 1) * (high - low) / 2 for low, high in box]
    balls = [c + offset for c, offset in zip(centre, offsets, strict=True)]
    verdict = None
    for network in scalars:
        jet = enclose(network, centre, order, clock)
        middles = (jet.values, jet.gradient, *jet.hessian)[order]
        if any(map(has_sign, middles)):
            verdict, has_rates = False, smoothness(network) > order
            jet = enclose(network, balls, order + has_rates, clock)
            bounds = [*(jet.values, jet.gradient, *jet.hessian)[order]]
            if has_rates:
                for middle, rates in zip(middles, jet.hessian or [jet.gradient], strict=True):
                    bounds.append(middle + sum(map(arb.__mul__, offsets, rates, strict=False)))
            if any(map(has_sign, bounds)):
                return True
    return verdict
