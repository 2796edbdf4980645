"""Calls of torchdiffeq's solvers, which stand for the exact flow of their field.

They are noticed by this thread's profile hook. So nothing is patched, and it does not matter how
the solver was imported.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Sequence
from fractions import Fraction
from itertools import pairwise
from types import FrameType
from typing import Any

import numpy as np

from symmorse.errors import InputError, at
from symmorse.exact import Matrix
from symmorse.networks.graph import in_order
from symmorse.networks.node import NeuralODE
from symmorse.networks.operations import Input, Node
from symmorse.networks.readers.comparing import two_steps
from symmorse.networks.readers.entries import gathered, rescaled
from symmorse.networks.readers.folding import network_of
from symmorse.networks.readers.tensors import Tensor, moved, numbered
from symmorse.networks.readers.torch_running import Sandbox, tensors_in, torch
from symmorse.networks.readers.torch_tracing import Tracer

IDLE = {"method": "euler", "options": None, "adjoint_method": None, "adjoint_options": None}

type Hook = Callable[[FrameType, str, Any], None]


def solve(func: Any, y0: Any, t: Any) -> Any:
    """The solver of a field that is given by itself. A hook always fills in the result."""
    return y0.new_zeros((len(t), *y0.shape))


def watched(hook: Hook, forward: Callable[..., Any], *arguments: Any) -> Any:
    """Run the forward, and send the hook each call of a solver and its return."""

    def profile(frame: FrameType, event: str, value: Any) -> None:
        if frame.f_code is solve.__code__ or (
            frame.f_code.co_name in ("odeint", "odeint_adjoint")
            and frame.f_globals.get("__name__", "").startswith("torchdiffeq.")
        ):
            hook(frame, event, value)

    before = sys.getprofile()
    sys.setprofile(profile)
    try:
        return forward(*arguments)
    finally:
        sys.setprofile(before)


class StandIn:
    """A hook that puts `two_steps` in place of the solver."""

    def __init__(self, sandbox: Sandbox, durations: Container[float] = ()) -> None:
        """Of a long list of times, only the last and those after these durations are computed."""
        self._sandbox, self._durations = sandbox, durations
        self._solving: FrameType | None = None
        self._states: list[Any] = []

    def __call__(self, frame: FrameType, event: str, solution: Any) -> None:
        if event == "call" and not self._solving:
            call = dict(frame.f_locals)
            try:
                with at("odeint"):
                    if call.get("event_fn") is not None:
                        raise InputError("stops at an event, which cannot be read")
                    self._solving, self._states = frame, self._solution(call)
            except InputError as error:
                raise self._sandbox.refuse(self._sandbox.placed(error)) from None
            # The solver must still run, to return tensors. This leaves it nothing to do.
            idle = IDLE | {"t": call["t"][:1]}
            frame.f_locals.update({key: idle[key] for key in idle.keys() & call.keys()})
        elif event == "return" and frame is self._solving:
            self._solving = None
            self._fill(list(zip(tensors_in(solution), self._states, strict=False)))

    def _solution(self, call: dict[str, Any]) -> list[Any]:
        """Per part of the state, its values at all times."""
        parts, times = [*tensors_in(call["y0"])], call["t"].tolist()
        sign, durations = _direction(times), [abs(t - times[0]) for t in times]

        def slope(s: float, h: Any) -> Any:
            t = h.new_tensor(times[0] + sign * s)
            slopes = _slopes(call, t, [h[k] for k in _layout(parts)])
            return sign * torch.cat([part.flatten() for part in slopes])

        h = torch.cat([part.flatten() for part in parts])
        needed = {T for T in durations if T in self._durations or durations[-1] == T}
        states = torch.stack([two_steps(slope, h, T) if T in needed else h for T in durations])
        return [states[:, k] for k in _layout(parts)]

    def _fill(self, solution: list[tuple[Any, Any]]) -> None:
        for tensor, values in solution:
            tensor.data = values.detach()


class FlowReader(StandIn):
    """A hook that records a flow in place of the solver's steps."""

    def __init__(self, tracer: Tracer, times: Sequence[Fraction] | None = None) -> None:
        """The times, if they are given, are the exact ones behind those that the solver gets."""
        super().__init__(tracer.sandbox)
        self._tracer, self._times = tracer, times

    def _fill(self, solution: list[tuple[Any, Any]]) -> None:
        for tensor, values in solution:
            tensor.data = tensor.new_zeros(values.shape)
            self._tracer.write(tensor, values)
        self._tracer.is_paused = False

    def _solution(self, call: dict[str, Any]) -> list[Any]:
        if self._tracer.is_data(call["t"]):
            raise InputError("has times that depend on the input")
        parts = [*tensors_in(call["y0"])]
        if not isinstance(start := _joined(self._tracer.result(parts)), Tensor):
            raise InputError("starts from a state that does not depend on the input")
        first, *later = self._times or map(Fraction, call["t"].tolist())
        time, state, slope = self._field(call, start.node.size)
        field, reads_time = _with_time(
            time, state, slope.flat(), first, _direction([first, *later])
        )
        identity, h = Matrix.identity(state.size), start.flat()
        odes = (
            NeuralODE(identity, field, identity, T=abs(t - first), time=reads_time) for t in later
        )
        nodes = [h, *map(h.through, odes)]
        index = numbered([len(nodes), state.size])
        states = Tensor(gathered(nodes, index.ravel()), index, start.notes).noting(*slope.notes)
        self._tracer.is_paused = True
        return [moved(lambda y, k=k: y[:, k], states) for k in _layout(parts)]

    def _field(self, call: dict[str, Any], size: int) -> tuple[Node, Node, Tensor]:
        """Two inputs, and the slope that is computed from them."""
        tracer, parts = self._tracer, [*tensors_in(call["y0"])]
        time, state = Tensor.input([]), Tensor.input([size])
        tracer.is_paused = True
        t, copies = parts[0].new_zeros(()), [part.detach().clone() for part in parts]
        tracer.write(t, time)
        for copy, k in zip(copies, _layout(parts), strict=True):
            tracer.write(copy, moved(lambda h, k=k: h[k], state))
        tracer.is_paused = False
        slope = _joined(tracer.result(_slopes(call, t, copies)))
        if not isinstance(slope, Tensor):
            slope = state.following(rescaled(state.node, 0, slope))
        return time.node, state.node, slope.following(slope.node)


def _direction(times: Sequence[Any]) -> int:
    signs = {(a < b) - (a > b) for a, b in pairwise(times)}
    if signs not in ({1}, {-1}):
        raise InputError("needs two or more times, which strictly increase or strictly decrease")
    return int(signs.pop())


def _slopes(call: dict[str, Any], t: Any, parts: list[Any]) -> list[Any]:
    state = tuple(parts) if isinstance(call["y0"], tuple) else parts[0]
    slopes = tensors_in(call["func"](t, state))
    return [slope.reshape(part.shape) for slope, part in zip(slopes, parts, strict=True)]


def _with_time(
    time: Node, state: Node, slope: Node, start: Fraction, sign: int
) -> tuple[Any, bool]:
    """The field in the time s = |t − start|, which runs forward from 0, and whether it reads s."""
    nodes = in_order(slope)
    if any(isinstance(node, Input) and node not in (time, state) for node in nodes):
        raise InputError("its field reads the input other than through the state")
    reads_time = time in nodes
    x = Input(state.size + reads_time)
    new = {
        time: rescaled(gathered([x], np.arange(1)), sign, start),
        state: gathered([x], np.arange(reads_time, x.size)),
    }
    for node in nodes:
        if node.sources:
            new[node] = node.reading(new[source] for source in node.sources)
    return network_of(rescaled(new[slope], sign)), reads_time


def _joined(parts: list[Any]) -> Any:
    return moved(lambda *arrays: np.concatenate(arrays, axis=None), *parts)


def _layout(parts: list[Any]) -> list[Any]:
    """Per part, where its entries lie in the whole state."""
    ends = np.cumsum([part.numel() for part in parts])
    pieces = np.split(np.arange(ends[-1]), ends[:-1])
    return [piece.reshape(part.shape) for piece, part in zip(pieces, parts, strict=True)]
