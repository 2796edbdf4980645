"""A PyTorch module as a map of one tensor, which can be run and recorded."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Floats, Number, vector
from symmorse.exact.numbers import nearest_float
from symmorse.networks.graph import in_order
from symmorse.networks.operations import Flow
from symmorse.networks.readers.sources import STORED
from symmorse.networks.readers.state_dicts import as_array
from symmorse.networks.readers.tensors import Tensor
from symmorse.networks.readers.torch_flows import (
    FlowReader,
    StandIn,
    solve,
    watched,
)
from symmorse.networks.readers.torch_running import Sandbox, tensors_in, torch
from symmorse.networks.readers.torch_tracing import Tracer

type Shape = tuple[int, ...]

TIME_NAMES = ("t", "time", "s", "_", "_t")


class Model:
    """A module as a map of one tensor. A field by itself is the flow over the times."""

    def __init__(self, module: Any, times: Sequence[Number] | None) -> None:
        self.sandbox = Sandbox(module)
        names = _required_arguments(module)
        self.takes_time = len(names) == 2 and (times is not None or names[0] in TIME_NAMES)
        if len(names) > 1 and not self.takes_time:
            raise InputError(
                f"its forward needs the arguments {', '.join(names)}; it must take one tensor, "
                "or a time t and a state"
            )
        with at("times"):
            self.times = vector([0, 1] if times is None else times)
            if len(self.times) != 2 or self.times[0] == self.times[1]:
                raise InputError(f"expected a start and another end, got {quoted(times)}")
        self.durations: set[float] = set()
        """Of the flows that the output was found to need."""
        self.is_field = self.takes_time or times is not None

    def forward(self, x: Any) -> Any:
        module = self.sandbox.module
        if not self.is_field:
            return module(x)
        span = torch.tensor([*map(nearest_float, self.times)], dtype=torch.float64)
        return solve(module if self.takes_time else lambda _, h: module(h), x, span)[1]

    def values(self, x: Floats, has_own_solver: bool = False) -> Any:
        forward = partial(self.forward, self.sandbox.tensor(x))
        forward = (
            forward
            if has_own_solver
            else partial(watched, StandIn(self.sandbox, self.durations), forward)
        )
        return as_array(_only_tensor(self.sandbox.run(forward)))

    def trace(self, shape: Shape) -> tuple[Tensor, float]:
        """The output, and the unit of rounding."""
        tracer, x = Tracer(self.sandbox), self.sandbox.tensor(probe(shape))
        tracer.write(x, Tensor.input(shape, shape[0] if len(shape) > 1 else 1, [STORED]))
        reader = FlowReader(tracer, self.times if self.is_field else None)
        forward = partial(watched, reader, self.forward, x)
        result = self.sandbox.run(forward, tracer.on_operator, tracer.on_function)
        if not isinstance(output := tracer.result(_only_tensor(result)), Tensor):
            raise InputError("its output is not computed from its input by PyTorch")
        flows = (node for node in in_order(output.node) if isinstance(node, Flow))
        self.durations = {float(flow.ode.T) for flow in flows}
        return output, tracer.rounding


def _required_arguments(module: Any) -> list[str]:
    parameters = inspect.signature(getattr(module, "_orig_mod", module).forward).parameters
    plain = (p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [p.name for p in plain if p.default is p.empty]


def _only_tensor(result: Any) -> Any:
    if len(tensors := [*tensors_in(result)]) != 1:
        raise InputError(
            f"its forward must return one tensor, but returns {len(tensors)} in a "
            f"{type(result).__name__}; wrap it in a module that picks the one to analyse"
        )
    return tensors[0]


def probe(shape: Shape) -> Floats:
    """A tame input. A wider one starts with the same numbers."""
    return np.random.default_rng(0).uniform(0.1, 0.5, shape)
