"""Live PyTorch modules. One real forward pass is recorded, and further ones check the result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Number
from symmorse.networks.graph import Network
from symmorse.networks.readers.sources import MAX_WIDTH, require_weights, require_width
from symmorse.networks.readers.torch_checking import about_the_solver, compare
from symmorse.networks.readers.torch_model import Model, Shape, probe
from symmorse.networks.readers.torch_running import ForwardFails, torch

SMALL_WIDTHS = range(1, 13)


def is_module(source: Any) -> bool:
    is_exported = hasattr(source, "graph_signature") and hasattr(source, "module")
    is_live = hasattr(source, "state_dict") and hasattr(source, "forward")
    return (is_exported or is_live) and not isinstance(source, type)


def from_module(
    module: Any, inputs: int | Sequence[int] | None = None, times: Sequence[Number] | None = None
) -> Network:
    module = module if hasattr(module, "forward") else module.module()
    require_weights(
        sum(p.numel() for p in module.parameters() if not torch.nn.parameter.is_lazy(p))
    )
    with np.errstate(all="ignore"):
        # Finding the shape runs a copy of its own, so the recorded pass is that copy's first.
        shape, notes = _input_shape(Model(module, times), inputs)
        model = Model(module, times)
        output, rounding = model.trace(shape)
        output = output.noting(*sorted(model.sandbox.notes), *notes)
        network = output.network()
        compare(model, shape, network, output, rounding)
        if not model.durations:
            return network
        return output.noting(about_the_solver(model, shape, network, output)).network()


def _input_shape(model: Model, inputs: int | Sequence[int] | None) -> tuple[Shape, list[str]]:
    """A module does not say what it takes, so the likely widths are tried."""
    module = model.sandbox.module
    if inputs is None and (exported := _exported_shape(module)):
        return exported, []
    sizes = [n for t in (*module.parameters(), *module.buffers()) for n in reversed(t.shape)]
    widths = dict.fromkeys([*sizes, *SMALL_WIDTHS, *(n - 1 for n in sizes)])
    samples = [(n,) for n in widths if 0 < n <= MAX_WIDTH] if inputs is None else [_sample(inputs)]
    failures: dict[int, str] = {}  # by how far the forward came
    for batch in ((1,), ()):
        outputs = {}
        for sample in samples:
            start = model.sandbox.steps
            try:
                outputs[*batch, *sample] = model.values(probe((*batch, *sample)))
            except ForwardFails as failure:
                cause = f"on the shape {(*batch, *sample)} it raises {failure}"
                failures.setdefault(model.sandbox.steps - start, cause)
        if outputs := {shape: y for shape, y in sorted(outputs.items()) if y.size}:
            shape = _likeliest(outputs)
            note = f"The input width is read as {shape[-1]}, though the forward takes others too."
            return shape, [note] * (len(outputs) > 1)
    advice = "; give the shape of one sample, as in load(model, inputs=(1, 28, 28))"
    cause = failures[max(failures)] if failures else "it returns nothing"
    raise InputError(f"its forward cannot be run: {cause}{advice * (inputs is None)}")


def _sample(inputs: Any) -> Shape:
    sizes = inputs if isinstance(inputs, Sequence) else [inputs]
    if not sizes or not all(isinstance(n, Integral) and int(n) > 0 for n in sizes):
        raise InputError(f"inputs: expected a width or the shape of a sample, got {quoted(inputs)}")
    with at("inputs"):
        require_width(math.prod(map(int, sizes)))
    return tuple(map(int, sizes))


def _exported_shape(module: Any) -> Shape | None:
    if not isinstance(module, torch.fx.GraphModule):
        return None
    match [node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")]:
        case [torch.Tensor() as example]:
            return tuple(n if isinstance(n, int) else n.node.hint for n in example.shape)
    return None


def _likeliest(outputs: dict[Shape, Any]) -> Shape:
    """Not a width whose last entries are ignored, or that is broadcast or split into samples."""

    def unbroadcast(shapes: list[Shape]) -> list[Shape]:
        return shapes[1:] if len(shapes) == 2 and shapes[0][-1] == 1 else shapes

    distinct: dict[bytes | Shape, Shape] = {}
    for shape in unbroadcast([*outputs]):
        y = outputs[shape]
        distinct.setdefault(y.tobytes() if np.isfinite(y).all() else shape, shape)
    shapes = unbroadcast([*distinct.values()])
    least = min(outputs[shape].size for shape in shapes)
    shapes = [shape for shape in shapes if outputs[shape].size == least]
    if len(shapes) > 1:
        raise InputError(
            f"its forward takes the width {shapes[0][-1]} and also {shapes[1][-1]}; "
            f"say which is meant, as in load(model, inputs={shapes[1][-1]})"
        )
    return shapes[0]
