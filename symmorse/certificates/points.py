"""Evidence for one critical point: a precise centre, and a box in which it is the only one."""

from collections.abc import Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

from flint import arb, arb_mat

from symmorse.certificates.checker.critical import Isolated, isolate
from symmorse.certificates.checker.derivatives import PRECISION, enclose
from symmorse.certificates.checker.network import Network
from symmorse.certificates.checker.outcomes import Clock, UndecidedError, UnsupportedError
from symmorse.certificates.checker.reading import number
from symmorse.morse.result import CriticalPoint
from symmorse.runtime import working_precision

CENTRE_DIGITS = 50
LISTED_DIGITS = 16


def point_evidence(
    network: Network, point: CriticalPoint, clock: Clock
) -> tuple[dict[str, Any], Isolated]:
    """The box, index and value are the engine's, so that the checker would expose a wrong one."""
    with working_precision(PRECISION):
        # Radii follow the first layer, so that inputs may be in very different units.
        columns = network.layers[0].W.transpose().tolist()
        units = [1 / arb(max(map(abs, weights)) or 1) for weights in columns]
        centre = [_decimal(t, CENTRE_DIGITS) for t in _polished(network, point.x, units, clock)]
        for shrinking in range(1, 60):
            radii = [_decimal(unit / 4**shrinking, 2) for unit in units]
            with suppress(UnsupportedError):
                isolated = isolate(network, [*map(number, centre)], [*map(number, radii)], clock)
                break
        else:
            raise UndecidedError("no box around it passes the uniqueness test")
        if not network.holds(isolated.balls):
            raise UndecidedError("it is too close to the boundary of the domain")
        value = enclose(network, isolated.balls, 0, clock).values[0]
        claim = {
            "box": [_outward(*pair) for pair in zip(point.box, isolated.balls, strict=True)],
            "index": point.index,
            "value": _outward(point.value, value),
        }
    return {**claim, "centre": centre, "radii": radii}, isolated


def _polished(
    network: Network, start: Sequence[float], units: list[arb], clock: Clock
) -> list[arb]:
    x = [arb(t) for t in start]
    for _ in range(12):
        _, gradient, hessian = enclose(network, x, 2, clock)
        step = arb_mat(hessian).solve(arb_mat([[g] for g in gradient]), nonstop=True).entries()
        if not all(change.is_finite() for change in step):
            raise UndecidedError("Newton's method fails at it")
        x = [(t - change).mid() for t, change in zip(x, step, strict=True)]
        if all(abs(change) < unit * 2.0**-120 for change, unit in zip(step, units, strict=True)):
            break
    return [t if abs(t) > unit * 2.0**-200 else arb(0) for t, unit in zip(x, units, strict=True)]


def _outward(bounds: tuple[float, float], enclosure: arb) -> list[str]:
    """Short decimals around the engine's bounds, with room for the checker's own enclosure."""
    # Past the range of doubles, the engine's bound is infinite and says nothing.
    low, high = (arb(end) if isfinite(end) else enclosure for end in bounds)
    room = 0 if enclosure.is_exact() else 4 * enclosure.rad() + 1e-300
    return [
        _decimal(end + side * (room + abs(end) / 10 ** (LISTED_DIGITS - 1)), LISTED_DIGITS)
        for side, end in ((-1, low), (1, high))
    ]


def _decimal(value: arb, digits: int) -> str:
    """Raises InputError if a certificate cannot hold it."""
    text = value.mid().str(digits, radius=False)
    number(text)
    return text
