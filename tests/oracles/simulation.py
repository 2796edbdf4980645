"""Plain simulation of a field given as text, which tells a lost solution from a large one."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy.integrate import DOP853

NAMES = vars(math) | {
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
    "softplus": lambda x: max(x, 0) + math.log1p(math.exp(-abs(x))),
}
Outcome = Enum("Outcome", "ARRIVED LOST UNCLEAR")


class Run(NamedTuple):
    outcome: Outcome
    states: np.ndarray
    """A column per step."""


def slopes_of(field):
    """Not a number where the field is undefined, so that the solver shortens its step."""
    states = ", ".join(f"h{i + 1}" for i in range(len(field)))
    function = eval(f"lambda t, {states}: [{', '.join(field)}]", dict(NAMES))

    def slopes(t, h):
        try:
            return np.array(function(float(t), *h.tolist()), dtype=float)
        except ArithmeticError, TypeError, ValueError:
            return np.full(len(field), math.nan)

    return slopes


def _with_trace(slopes):
    def extended(t, y):
        h, steps = y[:-1], 1e-5 * np.eye(len(y) - 1)
        trace = sum((slopes(t, h + d) - slopes(t, h - d)) @ d for d in steps) / 2e-10
        return np.append(slopes(t, h), trace)

    return extended


def simulate(field, start, T, with_trace=False):
    """The solution is lost if the steps collapse, or if its time to square itself does.

    With the trace, a last state holds the integral of the divergence.
    """
    slopes, start = slopes_of(field), np.array(start, dtype=float)
    if with_trace:
        slopes, start = _with_trace(slopes), np.append(start, 0)
    if not np.isfinite(slopes(0, start)).all():
        return Run(Outcome.LOST, start[:, None])
    times, states = [0], [start]
    with np.errstate(all="ignore"):
        solver = DOP853(slopes, 0, start, float(T), rtol=1e-9, atol=1e-11)
        while solver.status == "running" and len(times) < 500 and abs(solver.y).max() < 1e12:
            solver.step()
            times.append(solver.t)
            states.append(solver.y)
    states = np.array(states).T
    outcome = {"finished": Outcome.ARRIVED, "failed": Outcome.LOST}.get(solver.status)
    sizes = abs(states).max(0)
    if outcome is None and sizes[0] < 1e3 and sizes[-1] >= 1e12:
        early, middle, late = (times[np.argmax(sizes >= size)] for size in (1e3, 1e6, 1e12))
        outcome = Outcome.LOST if late - middle < (middle - early) / 20 else None
    return Run(outcome or Outcome.UNCLEAR, states)
