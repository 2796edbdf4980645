"""Plain floating-point values of what was read, to hold against the source's own."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from symmorse.exact import Floats
from symmorse.networks.graph import Graph, Network, in_order
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.operations import Affine, Apply, Clip, Flow, Node, Normalize, Product
from symmorse.networks.readers.entries import Entries
from symmorse.networks.walk import estimates

MOST_SLOPES = 10_000
TRIALS = 4
FIELD_ROUNDINGS = 16
"""An allowance for the steps within a field, which are not followed one by one."""

type Solver = Callable[[Callable[[float, Any], Any], Any, float], Any]
"""From a field, a state and a duration to another state."""


def two_steps(slope: Callable[[float, Any], Any], h: Any, T: float) -> Any:
    """Stands in for the solver on both sides of a comparison, so that only rounding differs.

    It is no estimate of the flow, but depends on all that the flow does.
    """
    for share in (0.3, 0.9):
        h = h + slope(share * T, h) * (T / (1 + T) / 2)
    return h


def integrate(slope: Callable[[float, Floats], Floats], h: Floats, T: float) -> Floats:
    """The state at time T; NaN if it is not reached with moderate work."""
    from scipy.integrate import solve_ivp

    calls = count()

    def limited(t: float, state: Floats) -> Floats:
        if next(calls) > MOST_SLOPES:
            raise OverflowError
        return slope(t, state)

    with suppress(OverflowError):
        if np.isfinite(h).all():
            found = solve_ivp(limited, (0, T), h, rtol=1e-10, atol=1e-12)
            h, T = found.y[:, -1], T - found.t[-1]
    return np.full_like(h, np.nan) if T else h


def estimate(network: Network, x: Floats, solver: Solver = two_steps) -> Floats:
    """The outputs, with a column per point."""
    return _run(Graph.of(network).output, x, solver, lambda node, y, operands: y)


def rounding_error(output: Node, x: Floats, unit: float) -> Floats:
    """Per point, how far the outputs typically move when each step rounds to this relative unit."""
    chance = np.random.default_rng(0)

    def rounded(node: Node, y: Floats, operands: list[Floats]) -> Floats:
        error = unit * abs(y)
        match node:
            case Affine():
                terms = zip(node.matrices, operands, strict=True)
                error += unit * np.sqrt(sum(W.floats**2 @ h**2 for W, h in terms))
            case Entries():
                error += unit * abs(node.shift.astype(float))[:, None]
            case Apply():
                error += unit * np.minimum(abs(operands[0]), 1)
            case Flow():
                error += unit * FIELD_ROUNDINGS * (1 + abs(y).max(axis=0))
        return y + error * chance.standard_normal(y.shape)

    runs = np.array([_run(output, x, two_steps, rounded) for _ in range(TRIALS)])
    return np.asarray(np.ptp(runs, axis=0).max(axis=0))


def _run(
    output: Node, x: Floats, solver: Solver, rounded: Callable[[Node, Floats, list[Floats]], Floats]
) -> Floats:
    values: dict[Node, Floats] = {}
    for node in in_order(output):
        operands = [values[source] for source in node.sources]
        values[node] = rounded(node, _value(node, solver, *operands), operands) if operands else x
    return values[output]


def _value(node: Node, solver: Solver, x: Floats, *others: Floats) -> Floats:
    match node:
        case Entries():
            pool = np.vstack([x, *others, np.zeros(x.shape[1])])[node.order]
            return np.asarray(pool.T * node.scale.astype(float) + node.shift.astype(float)).T
        case Affine():
            terms = zip(node.matrices, (x, *others), strict=True)
            return sum((W.floats @ h for W, h in terms), node.b.floats)
        case Apply():
            y = np.empty_like(x)
            for sigma in set(node.functions):
                rows = [f is sigma or f == sigma for f in node.functions]
                y[rows] = sigma.estimate(x[rows])
            return y
        case Product():
            return x * others[0]
        case Clip():
            return x.clip(float(node.lower), float(node.upper))
        case Normalize():
            deviation = x - x.mean(axis=0) * node.is_centred
            return np.asarray(deviation / np.sqrt((deviation**2).mean(0) + float(node.epsilon)))
    assert isinstance(node, Flow)
    return _flow(node.ode, solver, x)


def _flow(ode: NeuralODE, solver: Solver, x: Floats) -> Floats:
    field = ode.field
    assert isinstance(field, MLP)

    def slope(t: float, h: Floats) -> Floats:
        return _through(np.r_[[t] * ode.time, h][:, None], *field.layers).ravel()

    ends = [solver(slope, h, float(ode.T)) for h in _through(x, ode.lift).T]
    return _through(np.transpose(ends), ode.readout)


def _through(x: Floats, *layers: Layer) -> Floats:
    *_, (_, y) = estimates(layers, x)
    return np.asarray(y)
