"""Whether a point or a segment lies in one class."""

from itertools import pairwise
from operator import sub
from typing import Any

from flint import ctx, fmpq, fmpq_mat

from symmorse.certificates.checker import taylor
from symmorse.certificates.checker.activations import IDENTITY
from symmorse.certificates.checker.claim import shown
from symmorse.certificates.checker.derivatives import PRECISION, enclose
from symmorse.certificates.checker.network import Layer, Network, column, identity
from symmorse.certificates.checker.outcomes import Clock, FalseClaimError, UndecidedError, limit
from symmorse.certificates.checker.reading import Vector

MOST_HALVINGS = 200
MOST_PIECES = 20_000
MOST_VALUES = 2_000_000


def logits(network: Network) -> Network:
    """The same classes, without an increasing activation that all outputs share."""
    *front, last = network.layers
    if len(set(last.sigmas)) > 1 or last.sigmas[0].formula or last.sigmas[0].alpha <= 0:
        return network
    return Network((*front, Layer(last.W, last.b)), network.domain)


def outputs_at(network: Network, x: Vector, clock: Clock) -> list[Any]:
    """Exact numbers for a piecewise-linear network, and balls for any other."""
    if network.is_piecewise_linear:
        return network.outputs_exactly(x, clock)[0]
    with ctx.workprec(4 * PRECISION):
        return enclose(network, x, 0, clock).values


def is_beaten(outputs: list[Any], label: int) -> bool:
    """Whether another output is proved to be as large."""
    return any(value >= outputs[label] for j, value in enumerate(outputs) if j != label)


def _require_winner(outputs: list[Any], label: int, place: str) -> None:
    if is_beaten(outputs, label):
        raise FalseClaimError(f"{place} is not in class {label}")
    if not all(value < outputs[label] for j, value in enumerate(outputs) if j != label):
        raise UndecidedError(f"{place} is too close to a tie")


def require_in_class(network: Network, x: Vector, label: int, clock: Clock) -> None:
    if not network.holds(x):
        raise FalseClaimError(f"{shown(x)} is not in the open domain")
    _require_winner(outputs_at(logits(network), x, clock), label, shown(x))


def require_segment(network: Network, start: Vector, end: Vector, label: int, clock: Clock) -> None:
    """The domain is convex, so it is enough that it holds both ends."""
    for x in (start, end):
        require_in_class(network, x, label, clock)
    line = logits(network).along(start, [b - a for a, b in zip(start, end, strict=True)])
    place = f"a point between {shown(start)} and {shown(end)}"
    if line.is_piecewise_linear:
        for outputs in _corners(line, clock):
            _require_winner(outputs, label, place)
    else:
        _bisect(line, label, place, clock)


def _corners(line: Network, clock: Clock) -> list[Vector]:
    """The vertices of the polygonal line that the outputs trace for 0 ≤ t ≤ 1."""
    points = [[fmpq(0)], [fmpq(1)]]
    for layer in line.layers:
        before = points
        points = [layer.activated((layer.W * column(before[0]) + layer.b).entries())]
        for p, q in pairwise(layer.W * column(h) + layer.b for h in before):
            neurons = zip(layer.sigmas, p.entries(), q.entries(), strict=True)
            kinks = {a / (a - b) for sigma, a, b in neurons if sigma != IDENTITY and a * b < 0}
            limit((len(points) + len(kinks)) * layer.outputs, MOST_VALUES, "values on a segment")
            for t in [*sorted(kinks), fmpq(1)]:
                clock.tick()
                points.append(layer.activated((p + (q - p) * t).entries()))
    return points


def _bisect(line: Network, label: int, place: str, clock: Clock) -> None:
    units = identity(line.outputs).tolist()
    own = units.pop(label)
    rows = [list(map(sub, own, rival, strict=False)) for rival in units]
    with ctx.workprec(PRECISION):
        expansion = taylor.Expansion(line.then(fmpq_mat(rows)), 3, clock)
        waiting = [(fmpq(0), fmpq(1), 0)]
        for _ in range(MOST_PIECES):
            low, high, depth = waiting.pop()
            models, _ = expansion.forward([[low, high]], len(expansion.network.layers))
            margins = list(zip(*(models[k] for k in sorted(models)), strict=True))
            if not all(expansion.basis.least(margin) > 0 for margin in margins):
                # The constant of a model holds the value at the centre.
                if any(margin[0] <= 0 for margin in margins):
                    raise FalseClaimError(f"{place} is not in class {label}")
                if depth == MOST_HALVINGS:
                    break
                middle = (low + high) / 2
                waiting += [(middle, high, depth + 1), (low, middle, depth + 1)]
            if not waiting:
                return
    raise UndecidedError(f"{place} is too close to a tie")
