"""The meaning of each ONNX operator that can be read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from onnx import helper

from symmorse.errors import InputError
from symmorse.networks.activations import SOFTPLUS
from symmorse.networks.readers import algebra, functions, onnx_constants, patterns
from symmorse.networks.readers.algebra import add, divide, multiply, scaled, subtract
from symmorse.networks.readers.onnx_shapes import MOVES, Step, choose, constant, window
from symmorse.networks.readers.tensors import Tensor

LABEL_TAIL = {*MOVES, "Cast", "ai.onnx.ml.ArrayFeatureExtractor", "ai.onnx.ml.LabelEncoder"}
ANY_OPERAND = {*"Add Sub Mul Div Pow Sum Mean Max Min MatMul Gemm Einsum Where".split()}  # noqa: SIM905
"""The others need the data as their first input."""

TRAINING = "is in training mode; export the model for inference"
LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Label:
    """The predicted class, which is computed from the scores and adds nothing to them."""

    scores: Tensor


@dataclass(frozen=True)
class Exceeds:
    """x > threshold, which PyTorch exports as a part of its softplus."""

    x: Tensor
    threshold: float


def evaluate(step: Step, inputs: list[Any]) -> Any:
    """The output, or a tuple of them. An input that is left out is None."""
    variable = [value for value in inputs if isinstance(value, Tensor | Label | Exceeds)]
    match step.operator, variable:
        case name, [Label() as label] if name in LABEL_TAIL:
            return label
        case "Where", [Exceeds(), Tensor(), Tensor()]:
            return _softplus_with_threshold(*inputs)
    if not all(isinstance(value, Tensor) for value in variable):
        raise InputError("computes with a label or a comparison, which is not continuous")
    if step.operator in EITHER:
        return EITHER[step.operator](step, *inputs)
    if not variable:
        return onnx_constants.compute(step, inputs)
    if step.operator not in OPERATORS:
        raise InputError("this operator cannot be read as part of a network")
    if not isinstance(inputs[0], Tensor) and step.operator not in ANY_OPERAND:
        raise InputError("can be read only with the data as its first input")
    return OPERATORS[step.operator](step, *inputs)


def _binary(function: Callable[[Any, Any], Tensor], step: Step, left: Any, right: Any) -> Tensor:
    return function(left, onnx_constants.aligned(step, right, left.ndim))


def _variadic(function: Callable[[Any, Any], Tensor], _: Step, *terms: Any) -> Any:
    return reduce(function, sorted(terms, key=lambda term: not isinstance(term, Tensor)))


def _reduction(function: Callable[..., Tensor], step: Step, x: Tensor, axes: Any = None) -> Tensor:
    chosen = step.integers("axes", axes)
    if not chosen and step.attributes.get("noop_with_empty_axes"):
        return function(x.reshape((*x.shape, 1)), [-1], False)
    return function(x, chosen, bool(step.attributes.get("keepdims", 1)))


def _gemm(step: Step, A: Any, B: Any, C: Any = None) -> Tensor:
    if not (isinstance(A, Tensor) or isinstance(B, Tensor)):
        raise InputError("can be read only with the data as one of its factors")
    factors = []
    for factor, flag in ((A, "transA"), (B, "transB")):
        if factor.ndim > 2 and flag == "transA" and step.opset < 7:  # as early exporters relied on
            factor = factor.reshape((factor.shape[0], -1))
        if factor.ndim != 2 and not (flag == "transA" and factor.ndim and step.opset >= 29):
            raise InputError(f"needs matrices, got shape {factor.shape}")
        is_transposed = step.attributes.get(flag) and factor.ndim > 1
        factors.append(factor.swapaxes(-1, -2) if is_transposed else factor)
    product, beta = (
        scaled(algebra.matmul(*factors), step.number("alpha", 1)),
        step.number("beta", 1),
    )
    return product if C is None or not beta else add(product, scaled(C, beta))


def _einsum(step: Step, *factors: Any) -> Tensor:
    equation = step.attributes["equation"].decode().replace(" ", "")
    sources, is_explicit, wanted = equation.partition("->")
    spare = "αβγδεζηθ"  # for the axes of an ellipsis, from the last
    terms = []
    for term, factor in zip(sources.split(","), factors, strict=True):
        terms.append(term.replace("...", spare[: factor.ndim - len(term) + 3][::-1]))
    letters = "".join(terms)
    stack = "".join(letter for letter in reversed(spare) if letter in letters)
    once = sorted(
        letter for letter in letters if letters.count(letter) == 1 and letter not in stack
    )
    wanted = wanted.replace("...", stack) if is_explicit else stack + "".join(once)
    return algebra.contract(factors, terms, wanted)


def _conv(step: Step, x: Tensor, kernels: Any, bias: Any = None) -> Tensor:
    steps = window(step, x.shape[2:], kernels.shape[2:])
    return algebra.convolve(x, kernels, bias, step.attributes.get("group", 1), *steps)


def _is_training_by_default(step: Step) -> bool:
    return step.opset < 7 and not step.attributes.get("is_test")


def _batch_norm(step: Step, x: Tensor, *statistics: Any) -> Tensor:
    # Before operator set 14, it is the further outputs that ask for training.
    if step.attributes.get("training_mode") or step.outputs > 1 or _is_training_by_default(step):
        raise InputError(TRAINING)
    gain, bias, mean, variance = statistics
    return functions.batch_norm(x, gain, bias, mean, variance, step.number("epsilon", 1e-5))


def _normalise(step: Step, x: Tensor, gain: Any, bias: Any = None) -> Tensor:
    axes = range(range(x.ndim)[step.attributes.get("axis", -1)], x.ndim)
    is_centred = step.operator == "LayerNormalization"
    return functions.normalise(x, axes, step.number("epsilon", 1e-5), gain, bias, is_centred)


def _group_norm(step: Step, x: Tensor, gain: Any, bias: Any) -> Tensor:
    groups = step.attributes.get("num_groups", x.shape[1])
    # Before operator set 21, there is a gain and a bias per group.
    gain, bias = (constant(v).repeat(x.shape[1] // len(v)) for v in (gain, bias))
    return functions.group_norm(x, groups, step.number("epsilon", 1e-5), gain, bias)


def _scaler(step: Step, x: Tensor) -> Tensor:
    offset, scale = step.attributes.get("offset", 0), step.attributes.get("scale", 1)
    return multiply(subtract(x, np.array(offset)), np.array(scale))


def _cast(step: Step, x: Tensor) -> Tensor:
    return functions.cast(x, helper.tensor_dtype_to_np_dtype(step.attributes["to"]).name)


def _cast_like(_: Step, x: Any, like: Any) -> Any:
    if isinstance(like, Tensor):
        return x
    return functions.cast(x, like.dtype.name) if isinstance(x, Tensor) else x.astype(like.dtype)


def _dropout(step: Step, x: Tensor, ratio: Any = None, training: Any = None) -> Tensor:
    rate = step.number("ratio", 0.5) if ratio is None else ratio
    if rate and (training or _is_training_by_default(step)):
        raise InputError(TRAINING)
    return x


def _prelu(step: Step, x: Tensor, slopes: Any) -> Tensor:
    is_per_channel = step.opset < 7 and slopes.ndim == 1
    return functions.leaky(x, functions.per_channel(x, slopes) if is_per_channel else slopes)


def _clip(step: Step, x: Tensor, lower: Any = None, upper: Any = None) -> Any:
    lower = step.number("min", -LARGEST) if lower is None else lower
    upper = step.number("max", LARGEST) if upper is None else upper
    # The defaults are the largest floats, which some exporters write out.
    lower = lower if isinstance(lower, Tensor) or lower != -LARGEST else None
    upper = upper if isinstance(upper, Tensor) or upper != LARGEST else None
    return functions.clip(x, lower, upper)


def _selu(step: Step, x: Tensor) -> Tensor:
    alpha, gamma = (1.6732, 1.0507) if step.opset < 6 else (1.6732632423543772, 1.05070098735548)
    return functions.elu(x, step.number("alpha", alpha), step.number("gamma", gamma))


def _softmax(step: Step, x: Tensor) -> Tensor:
    axis = range(x.ndim)[step.attributes.get("axis", 1 if step.opset < 13 else -1)]
    axes = range(axis, x.ndim) if step.opset < 13 else [axis]
    return functions.without_softmax(x, axes, step.operator)


def _argmax(step: Step, x: Tensor) -> Label:
    x.require_whole_sample([step.attributes.get("axis", 0)])
    return Label(x)


def _binarizer(_: Step, x: Tensor) -> Label:
    if x.node.size > 1:
        raise InputError(functions.MULTILABEL)
    return Label(x)


def _softplus_with_threshold(test: Exceeds, linear: Tensor, smooth: Tensor) -> Tensor:
    """Where(βx > threshold, x, softplus(βx)/β), as PyTorch exports its softplus."""
    scale, shift, applied = patterns.stripped(smooth.node)
    tested = patterns.coefficients(test.x.node, linear.node)
    is_aligned = all(np.array_equal(test.x.index, side.index) for side in (linear, smooth))
    if (
        is_aligned
        and scale
        and not shift
        and tested == [0, 1 / scale]
        and tested == patterns.coefficients(patterns.argument(applied, SOFTPLUS), linear.node)
    ):
        return functions.softplus(replace(linear, notes=smooth.notes), 1 / scale, test.threshold)
    raise InputError("chooses by a comparison, which can be read only as part of a softplus")


def _plain(name: str) -> Callable[[Step, Tensor], Tensor]:
    return lambda _, x: functions.PLAIN[name](x)


BINARY = {"Add": add, "Sub": subtract, "Mul": multiply, "Div": divide, "Pow": algebra.power}
VARIADIC = {"Sum": add, "Max": algebra.maximum, "Min": algebra.minimum}
REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "ReduceSum": algebra.total,
    "ReduceMean": algebra.mean,
    "ReduceSumSquare": lambda x, *axes: algebra.total(algebra.power(x, 2), *axes),
    "ReduceL1": lambda x, *axes: algebra.norm(x, 1, *axes),
    "ReduceL2": lambda x, *axes: algebra.norm(x, 2, *axes),
    "ReduceMax": partial(algebra.reduced, algebra.maximum),
    "ReduceMin": partial(algebra.reduced, algebra.minimum),
    "ReduceProd": partial(algebra.reduced, multiply),
}
EITHER: dict[str, Callable[..., Any]] = {
    **MOVES,
    "Shape": onnx_constants.shape,
    "CastLike": _cast_like,
}
"""The same for constants and for data."""

OPERATORS: dict[str, Callable[..., Any]] = {
    **{name.capitalize(): _plain(name) for name in functions.PLAIN},
    **{name: partial(_binary, function) for name, function in BINARY.items()},
    **{name: partial(_variadic, function) for name, function in VARIADIC.items()},
    **{name: partial(_reduction, function) for name, function in REDUCTIONS.items()},
    "Mean": lambda step, *terms: divide(_variadic(add, step, *terms), len(terms)),
    "MatMul": lambda _, left, right: algebra.matmul(left, right),
    "Gemm": _gemm,
    "Einsum": _einsum,
    "Conv": _conv,
    "GlobalAveragePool": lambda _, x: algebra.mean(x, range(2, x.ndim), keep=True),
    "BatchNormalization": _batch_norm,
    "LayerNormalization": _normalise,
    "RMSNormalization": _normalise,
    "InstanceNormalization": _group_norm,
    "GroupNormalization": _group_norm,
    "LeakyRelu": lambda step, x: functions.leaky(x, step.number("alpha", 0.01)),
    "PRelu": _prelu,
    "Elu": lambda step, x: functions.elu(x, step.number("alpha", 1)),
    "Celu": lambda step, x: functions.celu(x, step.number("alpha", 1)),
    "Selu": _selu,
    "Gelu": lambda step, x: functions.gelu(x, step.attributes.get("approximate", b"none").decode()),
    "Swish": lambda step, x: multiply(x, scaled(x, step.number("alpha", 1)).apply("sigmoid")),
    "HardSwish": _plain("hardswish"),
    "HardSigmoid": lambda step, x: functions.hard_sigmoid(
        x, step.number("alpha", 0.2), step.number("beta", 0.5)
    ),
    "Clip": _clip,
    "Cast": _cast,
    "Dropout": _dropout,
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "Greater": lambda _, x, threshold: Exceeds(x, float(constant(threshold).item())),
    "Where": lambda _, *inputs: choose(*inputs),
    "ArgMax": _argmax,
    "ai.onnx.ml.Binarizer": _binarizer,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.ZipMap": lambda _, x: x,
}
