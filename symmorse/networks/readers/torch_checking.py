"""Holding the network that was read against the module's real forward pass."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from symmorse.errors import InputError, quoted
from symmorse.exact import Floats
from symmorse.networks.graph import Network
from symmorse.networks.readers.comparing import (
    Solver,
    estimate,
    integrate,
    rounding_error,
    two_steps,
)
from symmorse.networks.readers.tensors import Tensor
from symmorse.networks.readers.torch_model import Model, Shape
from symmorse.networks.readers.torch_running import ForwardFails

TEST_SCALES = (0.25, 0.5, 1, 1, 2, 3)
SOLVED_POINTS = 3
SOLVER_STEPS = 150_000
"""Operators that the module's own solver may run in all: a solution that blows up takes more."""

SLACK = 32
"""A mismatch is this many times the typical rounding error."""


def compare(model: Model, shape: Shape, network: Network, output: Tensor, unit: float) -> None:
    """Refuse unless the module returns the network's values: alone, again, and in a batch."""
    x = _test_points(shape)
    ours = _estimates(network, x, output, two_steps)
    alone, again = (_outputs(model, x, ours.shape[1]) for _ in range(2))
    if not np.array_equal(alone, again, equal_nan=True):
        raise InputError("its forward gives two outputs for one input, so it is not a fixed map")
    if not np.isfinite(alone - ours).any():
        raise InputError("has no finite value at the test points, so its reading cannot be checked")
    findings = {
        "its forward does something that was not recorded": alone,
        "its output for one sample depends on the rest of the batch": _in_a_batch(model, x, output),
    }
    allowed = SLACK * unit * (abs(ours).max(axis=1) + bool(output.dropped))
    if any((allowed < abs(theirs - ours).T).any() for theirs in findings.values()):
        errors = rounding_error(output.flat(), x.reshape(-1, network.inputs).T, unit)
        allowed += SLACK * errors.reshape(len(x), -1).max(axis=1)
    for cause, theirs in findings.items():
        for j, i in np.argwhere(allowed < abs(theirs - ours).T):
            raise InputError(
                f"{cause}: at {quoted(x[i].ravel().tolist())}, output {j + 1} is "
                f"{theirs[i, j]:.8g}, but was read as {ours[i, j]:.8g}"
            )


def about_the_solver(model: Model, shape: Shape, network: Network, output: Tensor) -> str:
    if model.is_field:
        span = "from t = {} to {}".format(*model.times)
        return f"The module is read as a field, and the answer is about its exact flow {span}."
    sandbox, gaps = model.sandbox, []
    sandbox.most_steps = sandbox.steps + SOLVER_STEPS
    for x in _test_points(shape)[1 : 1 + SOLVED_POINTS, None]:
        ours = _estimates(network, x, output, integrate)
        if np.isfinite(ours).all() and sandbox.most_steps - sandbox.steps > SOLVER_STEPS * 3 / 4:
            gap = abs(_outputs(model, x, ours.size, has_own_solver=True) - ours).max()
            gaps += [] if np.isnan(gap) else [gap]
    points = f"{len(gaps)} test point{'s' * (len(gaps) > 1)}"
    return "The answer is about the exact flow of the field, not about the solver's steps. " + (
        f"At {points}, the module's own output lies up to {max(gaps):.1e} from it."
        if gaps
        else "The two could not be compared, as no solution was found at the test points."
    )


def _test_points(shape: Shape) -> Floats:
    """Every other one is positive, for logarithms and roots. All are exact in any float type."""
    chance = np.random.default_rng(1)
    x = np.array([scale * chance.uniform(-1, 1, shape) for scale in TEST_SCALES])
    x[::2] = abs(x[::2])
    return (np.floor(x * 32) + 0.5) / 32


def _outputs(model: Model, x: Floats, size: int, has_own_solver: bool = False) -> Floats:
    """A row per input; NaN where the forward fails, as a solver does when its solution blows up."""
    rows = np.full((len(x), size), np.nan)
    for row, point in zip(rows, x, strict=True):
        with suppress(ForwardFails):
            if (y := model.values(point, has_own_solver)).size != size:
                raise InputError("its output changes its size, so it is not a fixed map")
            row[:] = y.ravel()
    return np.where(np.isfinite(rows), rows, np.nan)  # an overflow is the runtime's own affair


def _in_a_batch(model: Model, x: Floats, single: Tensor) -> Any:
    """A row per input; NaN if the module takes no batch."""
    with suppress(ForwardFails):
        y = model.values(x[:, 0]) if x.ndim > 2 and x.shape[1] == 1 else np.zeros(0)
        if y.size == len(x) * math.prod(single.shape):
            grown = np.not_equal(y.shape, single.shape).argmax() if y.ndim == single.ndim else 0
            rows = np.moveaxis(y, int(grown), 0).reshape(len(x), -1)
            return np.where(np.isfinite(rows), rows, np.nan)
    return np.nan


def _estimates(network: Network, x: Floats, output: Tensor, solver: Solver) -> Floats:
    """What the module should return, with a row per input."""
    y = estimate(network, x.reshape(-1, network.inputs).T, solver)
    if output.dropped:
        y = y - np.logaddexp.reduce(y, axis=0)
    return (np.exp(y) if output.dropped == "softmax" else y).T.reshape(len(x), -1)
