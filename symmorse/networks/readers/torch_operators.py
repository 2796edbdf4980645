"""The meaning of each ATen operator that can be read. Arguments keep the order of its schema."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symmorse.errors import InputError, at
from symmorse.exact import rational
from symmorse.networks.readers import algebra, functions
from symmorse.networks.readers.algebra import add, divide, matmul, multiply, power, scaled, subtract
from symmorse.networks.readers.functions import PLAIN, clip
from symmorse.networks.readers.tensors import Tensor, moved
from symmorse.networks.readers.torch_running import tensors_in, torch

COPIES = {"clone", "_to_copy", "copy", "fill", "lift_fresh_copy", "alias_copy"}
SHAPE_ONLY = {
    *(f"{kind}_like" for kind in ("zeros", "ones", "full", "empty")),
    *(f"new_{kind}" for kind in ("zeros", "ones", "full", "empty", "empty_strided")),
}
MOVES = {
    *("cat", "stack", "repeat", "flip", "roll", "tril", "triu", "diag_embed", "where"),
    *("index", "index_select", "gather", "index_put", "index_copy", "index_fill", "masked_fill"),
    *("constant_pad_nd", "reflection_pad1d", "reflection_pad2d", "replication_pad1d"),
    *("select_scatter", "slice_scatter", "select_backward", "slice_backward"),
}
SELECTORS = {"index", "indices", "mask", "condition"}


def move(operator: Any, arguments: dict[str, Any], read: Callable[[Any], Any]) -> Any:
    """An operator that only copies entries is run on their numbers. Number 0 is a zero."""
    if arguments.get("accumulate"):
        raise InputError("can be read only without accumulate")
    selectors = read([arguments[key] for key in SELECTORS & arguments.keys()])
    if any(
        isinstance(s, Tensor)
        for item in selectors
        for s in (item if type(item) is list else [item])
    ):
        raise InputError("selects by the data")
    keys = [
        k for k, v in arguments.items() if k not in SELECTORS and (k == "value" or [*tensors_in(v)])
    ]
    groups = [read(arguments[key]) for key in keys]
    operands = [item for group in groups for item in (group if type(group) is list else [group])]
    device = next(tensors_in(arguments)).device

    def run(_: Any, *numbers: Any) -> Any:
        rest = (torch.tensor(n, dtype=torch.float64, device=device) for n in numbers)
        given = dict(arguments)
        for key, group in zip(keys, groups, strict=True):
            given[key] = [next(rest) for _ in group] if type(group) is list else next(rest)
            given[key] = given[key] if [*tensors_in(arguments[key])] else given[key].item()
        return operator(**given).cpu().numpy().astype(int)

    return moved(
        run, np.zeros(()), *(x if isinstance(x, Tensor) else np.asarray(x) for x in operands)
    )


def _divide(left: Any, right: Any, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode:
        raise InputError("rounds its quotient, which is not continuous")
    return divide(left, right)


def _add_product(bias: Any, left: Any, right: Any, beta: Any = 1, alpha: Any = 1) -> Tensor:
    is_constant = not (isinstance(left, Tensor) or isinstance(right, Tensor))
    product = scaled(left @ right if is_constant else matmul(left, right), alpha)
    return add(product, scaled(bias, beta)) if beta else product


def _convolution(
    x: Tensor,
    kernels: Any,
    bias: Any,
    strides: list[int],
    pads: list[int],
    dilations: list[int],
    is_transposed: bool,
    _: list[int],
    groups: int,
) -> Tensor:
    if is_transposed:
        raise InputError("a transposed convolution cannot be read")
    rank = kernels.ndim - 2
    strides, pads, dilations = (v * (rank // len(v)) for v in (strides, pads, dilations))
    return algebra.convolve(x, kernels, bias, groups, strides, dilations, [(p, p) for p in pads])


def _layer_norm(
    x: Tensor, shape: Sequence[int], gain: Any, bias: Any, epsilon: Any, is_centred: bool = True
) -> Tensor:
    return functions.normalise(x, range(-len(shape), 0), epsilon, gain, bias, is_centred)


def _variance(x: Tensor, dim: Any = None, correction: Any = None, keepdim: bool = False) -> Tensor:
    squares = power(subtract(x, algebra.mean(x, dim, keep=True)), 2)
    return algebra.mean(squares, dim, keepdim, 1 if correction is None else rational(correction))


def _extreme(pair: Callable[..., Tensor], x: Any, other: Any = None, keep: bool = False) -> Tensor:
    if isinstance(other, Tensor | np.ndarray):
        return pair(x, other)
    return algebra.reduced(pair, x, [other] if isinstance(other, int) else other, keep)


def _cumulative_sum(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    rows = x.swapaxes(dim, -1)
    triangle = np.triu(np.ones((rows.shape[-1],) * 2))
    return rows.times(triangle, rows.index, is_dense=False).swapaxes(dim, -1)


def _glu(x: Tensor, dim: int = -1) -> Tensor:
    value, gate = (moved(lambda y, k=k: np.split(y, 2, dim)[k], x) for k in (0, 1))
    return multiply(value, gate.apply("sigmoid"))


def _bilinear(left: Any, weights: Any, right: Any, *layout: Any) -> Tensor:
    *axes, summed = layout[:4]
    factors = [
        moved(partial(np.expand_dims, axis=tuple(new)), factor)
        for factor, new in zip((left, weights, right), axes, strict=True)
    ]
    return algebra.total(multiply(multiply(factors[0], factors[2]), factors[1]), summed)


def _elu(x: Tensor, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1) -> Tensor:
    if input_scale != 1:
        raise InputError("can be read only without an input scale")
    return functions.elu(x, alpha, scale)


def _softmax(name: str, x: Tensor, dim: int, _: bool = False) -> Tensor:
    with at(f"axis {dim}"):
        return functions.without_softmax(x, [dim], name)


OPERATORS: dict[str, Callable[..., Tensor]] = {
    **PLAIN,
    "add": lambda x, y, alpha=1: add(x, scaled(y, alpha)),
    "sub": lambda x, y, alpha=1: subtract(x, scaled(y, alpha)),
    "rsub": lambda x, y, alpha=1: subtract(y, scaled(x, alpha)),
    "mul": multiply,
    "div": _divide,
    "pow": power,
    "rsqrt": lambda x: power(PLAIN["sqrt"](x), -1),
    "log1p": lambda x: PLAIN["log"](add(x, 1)),
    "expm1": lambda x: add(PLAIN["exp"](x), -1),
    "addcmul": lambda x, y, z, value=1: add(x, scaled(multiply(y, z), value)),
    "lerp": lambda x, y, weight: add(x, multiply(subtract(y, x), weight)),
    **dict.fromkeys(("mm", "bmm", "mv", "dot"), matmul),
    **dict.fromkeys(("addmm", "addmv", "baddbmm"), _add_product),
    "_trilinear": _bilinear,
    "convolution": _convolution,
    "sum": lambda x, dim=None, keepdim=False, dtype=None: algebra.total(x, dim, keepdim),
    "mean": lambda x, dim=None, keepdim=False, dtype=None: algebra.mean(x, dim, keepdim),
    "prod": lambda x, dim=None, keepdim=False, dtype=None: _extreme(multiply, x, dim, keepdim),
    "cumsum": _cumulative_sum,
    "var": _variance,
    "std": lambda *args, **kwargs: PLAIN["sqrt"](_variance(*args, **kwargs)),
    "linalg_vector_norm": lambda x, order=2, *axes, dtype=None: algebra.norm(x, order, *axes),
    **dict.fromkeys(("max", "amax", "maximum"), partial(_extreme, algebra.maximum)),
    **dict.fromkeys(("min", "amin", "minimum"), partial(_extreme, algebra.minimum)),
    "clamp": clip,
    "clamp_min": clip,
    "clamp_max": lambda x, upper: clip(x, None, upper),
    "hardtanh": lambda x, lower=-1, upper=1: clip(x, lower, upper),
    "hardsigmoid": functions.hard_sigmoid,
    "softshrink": lambda x, gap=0.5: subtract(x, clip(x, -gap, gap)),
    "leaky_relu": lambda x, slope=0.01: functions.leaky(x, slope),
    "_prelu_kernel": functions.leaky,
    "elu": _elu,
    "celu": functions.celu,
    "gelu": functions.gelu,
    "softplus": functions.softplus,
    "log_sigmoid_forward": lambda x: scaled(PLAIN["softplus"](scaled(x, -1)), -1),
    "glu": _glu,
    "native_layer_norm": _layer_norm,
    "_fused_rms_norm": lambda x, shape, gain, eps: _layer_norm(x, shape, gain, None, eps, False),
    "native_group_norm": lambda x, gain, bias, _, __, ___, groups, eps: functions.group_norm(
        x, groups, eps, gain, bias
    ),
    **dict.fromkeys(
        ("native_batch_norm", "cudnn_batch_norm", "_native_batch_norm_legit_no_training"),
        lambda x, gain, bias, mean, var, *rest: functions.batch_norm(
            x, gain, bias, mean, var, rest[-1]
        ),
    ),
    "_softmax": partial(_softmax, "softmax"),
    "_log_softmax": partial(_softmax, "log_softmax"),
    # A forward may take the gradient of an energy.
    "tanh_backward": lambda slope, y: multiply(slope, subtract(1, power(y, 2))),
    "sigmoid_backward": lambda slope, y: multiply(slope, subtract(y, power(y, 2))),
    "softplus_backward": lambda slope, x, beta, threshold: multiply(
        slope, scaled(x, beta).apply("sigmoid")
    ).noting(*functions.softplus(x, beta, threshold).notes),
}
