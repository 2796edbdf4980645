"""ONNX operators that only copy entries. They serve constants and tensors alike.

Older operator sets give as attributes what newer ones give as inputs.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from symmorse.errors import InputError, quoted
from symmorse.networks.readers.sources import require_weights
from symmorse.networks.readers.tensors import Tensor, moved


class Step(NamedTuple):
    """A node of an ONNX graph, without its edges."""

    operator: str
    attributes: Mapping[str, Any]
    opset: int
    outputs: int

    def number(self, name: str, default: float) -> np.float32:
        """A float attribute, which ONNX stores in single precision."""
        return np.float32(float(self.attributes.get(name, default)))

    def integers(self, name: str, given: Any = None) -> list[int]:
        """From the input if it is given, and otherwise from the attribute."""
        values = self.attributes.get(name, []) if given is None else given
        return [int(value) for value in np.ravel(constant(values))]


def constant(value: Any) -> Any:
    if isinstance(value, Tensor):
        raise InputError("needs a constant where it has a value that depends on the input")
    return value


def _reshape(step: Step, x: Any, shape: Any = None) -> Any:
    copies_zero = not step.attributes.get("allowzero")
    sizes = enumerate(step.integers("shape", shape))
    return x.reshape([x.shape[k] if n == 0 and copies_zero else n for k, n in sizes])


def _flatten(step: Step, x: Any) -> Any:
    return x.reshape(math.prod(x.shape[: step.attributes.get("axis", 1)]), -1)


def _squeeze(step: Step, x: Any, axes: Any = None) -> Any:
    return np.squeeze(x, tuple(step.integers("axes", axes)) or None)


def _gather(step: Step, x: Any, indices: Any) -> Any:
    axis = step.attributes.get("axis", 0)
    require_weights(x.size // max(x.shape[axis], 1) * indices.size)
    return np.take(x, indices, axis)


def _slice(step: Step, x: Any, *given: Any) -> Any:
    names = ("starts", "ends", "axes", "steps")
    starts, ends, axes, strides = map(step.integers, names, (*given, *[None] * 4), strict=False)
    window = [slice(None)] * x.ndim
    bounds = zip(starts, ends, strides or [1] * len(starts), strict=True)
    for axis, (first, end, stride) in zip(axes or range(len(starts)), bounds, strict=True):
        # Going backwards, ONNX clamps the start to the first entry, where Python gives nothing.
        window[axis] = slice(max(first, -x.shape[axis]), end, stride)
    return x[tuple(window)]


def _expand(step: Step, x: Any, shape: Any) -> Any:
    sizes = np.broadcast_shapes(x.shape, tuple(step.integers("shape", shape)))
    require_weights(math.prod(sizes))
    return np.broadcast_to(x, sizes)


def _tile(step: Step, x: Any, repeats: Any) -> Any:
    require_weights(x.size * math.prod(counts := step.integers("repeats", repeats)))
    return np.tile(x, counts)


def _gather_nd(step: Step, x: Any, indices: Any) -> Any:
    if step.attributes.get("batch_dims"):
        raise InputError("can be read only without batch_dims")
    require_weights(math.prod(indices.shape[:-1] + x.shape[indices.shape[-1] :]))
    return x[*np.moveaxis(indices, -1, 0)]


def _split(step: Step, x: Any, sizes: Any = None) -> tuple[Any, ...]:
    axis = step.attributes.get("axis", 0)
    length = x.shape[axis]
    parts = step.integers("split", sizes) or [-(-length // step.outputs)] * step.outputs
    pieces = np.split(np.arange(length), np.cumsum(parts)[:-1])
    return tuple(moved(lambda y, piece=piece: y.take(piece, axis), x) for piece in pieces)


def _concat(step: Step, *parts: Any) -> Any:
    require_weights(sum(math.prod(part.shape) for part in parts))
    return moved(lambda *arrays: np.concatenate(arrays, step.attributes.get("axis", 1)), *parts)


def _pad(step: Step, x: Any, pads: Any = None, value: Any = None, axes: Any = None) -> Any:
    amounts = step.integers("pads" if step.opset > 1 else "paddings", pads)
    widths = np.zeros((x.ndim, 2), int)
    widths[step.integers("axes", axes) or ...] = np.reshape(amounts, (2, -1)).T
    kept = [slice(max(-a, 0), n + min(b, 0)) for n, (a, b) in zip(x.shape, widths, strict=True)]
    widths = widths.clip(0)
    require_weights(math.prod(n + sum(w) for n, w in zip(x.shape, widths.tolist(), strict=True)))
    mode = step.attributes.get("mode", b"constant").decode()
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise InputError(f"unknown mode {quoted(mode)}")

    def padded(y: Any, filling: Any) -> Any:
        options = {"constant_values": filling.item()} if mode == "constant" else {}
        return np.pad(y[*kept], widths, mode, **options)

    return moved(padded, x, step.number("value", 0) if value is None else value)


def _elements(step: Step, indices: Any) -> tuple[Any, ...]:
    """The places that GatherElements and ScatterElements mean."""
    places = [*np.indices(indices.shape, sparse=True)]
    places[step.attributes.get("axis", 0)] = indices
    return tuple(places)


def _scatter(step: Step, x: Any, indices: Any, updates: Any) -> Any:
    if step.attributes.get("reduction", b"none") != b"none":
        raise InputError("can be read only without a reduction")

    constant(indices)

    def scattered(old: Any, new: Any) -> Any:
        result = old.copy()
        is_nd = step.operator == "ScatterND"
        result[(*np.moveaxis(indices, -1, 0),) if is_nd else _elements(step, indices)] = new
        return result

    return moved(scattered, x, updates)


def choose(condition: Any, yes: Any, no: Any) -> Any:
    require_weights(math.prod(np.broadcast_shapes(*map(np.shape, (condition, yes, no)))))
    return moved(lambda *sides: np.where(constant(condition), *sides), yes, no)


def window(step: Step, sizes: Sequence[int], kernel: Sequence[int]) -> tuple[Any, ...]:
    """The strides, dilations and pads of a convolution."""
    rank = len(kernel)
    if tuple(step.attributes.get("kernel_shape", kernel)) != tuple(kernel):
        raise InputError(f"its kernel_shape is not {kernel}, the shape of its kernels")
    strides, dilations = (step.integers(name) or [1] * rank for name in ("strides", "dilations"))
    mode = step.attributes.get("auto_pad", b"NOTSET")
    if mode in (b"NOTSET", b""):
        pads = step.integers("pads") or [0] * 2 * rank
        return strides, dilations, list(zip(pads[:rank], pads[rank:], strict=True))
    if mode not in (b"VALID", b"SAME_UPPER", b"SAME_LOWER"):
        raise InputError(f"unknown auto_pad {quoted(mode)}")
    totals = [
        0 if mode == b"VALID" else max((n - 1) // stride * stride + (k - 1) * gap + 1 - n, 0)
        for n, k, stride, gap in zip(sizes, kernel, strides, dilations, strict=True)
    ]
    before = [(total + (mode == b"SAME_LOWER")) // 2 for total in totals]
    return strides, dilations, [(k, total - k) for k, total in zip(before, totals, strict=True)]


def _of_first(move: Callable[..., Any]) -> Callable[..., Any]:
    return lambda step, x, *rest: moved(lambda y: move(step, y, *map(constant, rest)), x)


MOVES: dict[str, Callable[..., Any]] = {
    "Identity": lambda _, x: x,
    "Reshape": _of_first(_reshape),
    "Flatten": _of_first(_flatten),
    "Transpose": _of_first(lambda step, x: np.transpose(x, step.attributes.get("perm"))),
    "Squeeze": _of_first(_squeeze),
    "Unsqueeze": _of_first(lambda s, x, axes=None: np.expand_dims(x, s.integers("axes", axes))),
    "Gather": _of_first(_gather),
    "GatherND": _of_first(_gather_nd),
    "Slice": _of_first(_slice),
    "Expand": _of_first(_expand),
    "Tile": _of_first(_tile),
    "Split": _split,
    "Concat": _concat,
    "Pad": _pad,
    "ScatterND": _scatter,
    "ScatterElements": _scatter,
    "GatherElements": _of_first(lambda step, x, indices: x[_elements(step, indices)]),
}
