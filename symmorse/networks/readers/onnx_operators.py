"""The meaning of each ONNX operator that an MLP can be made of."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.networks.readers.chain import Chain
from symmorse.networks.readers.onnx_messages import NUMPY_TYPES
from symmorse.networks.readers.onnx_shapes import MOVES, Attributes, patches
from symmorse.networks.readers.onnx_values import Data, Exceeds, Label, doubles
from symmorse.networks.readers.sources import require_weights

FLOAT_TYPES = {1, 10, 11, 16}  # float, float16, double and bfloat16
ACTIVATIONS = {"Relu", "Tanh", "Sigmoid", "Softplus", "Mish", "Exp", "Sin", "Cos", "Erf"}
LABEL_TAIL = {*MOVES, "Cast", "ai.onnx.ml.ArrayFeatureExtractor", "ai.onnx.ml.LabelEncoder"}
BRANCH = "joins two branches, as a residual connection does; only a chain of layers can be read"


class Node(NamedTuple):
    operator: str
    attributes: Attributes
    opset: int

    def number(self, name: str, default: float) -> np.float32:
        """A float attribute, which ONNX stores in single precision."""
        return np.float32(float(self.attributes.get(name, default)))


def evaluate(node: Node, inputs: list[Any]) -> Any:
    """The first output, from inputs that are arrays, Data, or None where one is left out."""
    variable = [value for value in inputs if isinstance(value, Data | Label | Exceeds)]
    if not variable:
        return _constant(node, inputs)
    if node.operator == "Where":
        return _softplus_with_threshold(*inputs)
    if node.operator == "Concat":
        return _probability(node, inputs)
    if node.operator == "Mul" and all(isinstance(value, Data) for value in inputs):
        return _gated(*inputs)
    if len(variable) > 1:
        raise InputError(BRANCH)
    [data] = variable
    if isinstance(data, Label) and node.operator in LABEL_TAIL:
        return data
    if not isinstance(data, Data):
        raise InputError("computes with a label or a comparison, which an MLP cannot")
    if node.operator not in {*MOVES, *ACTIVATIONS, *OPERATORS}:
        raise InputError("this operator cannot be read as part of an MLP")
    if inputs[0] is not data and node.operator not in ("Add", "Sum", "Sub", "Mul", *PRODUCTS):
        raise InputError("can be read only with the data as its first input")
    if data.chain.dropped and node.operator in ("Gather", "Slice"):
        raise InputError(f"selects from a {data.chain.dropped}, which can only be the last step")
    if node.operator in MOVES:
        return data.moved(
            np.asarray(MOVES[node.operator](node.attributes, data.index, *inputs[1:]))
        )
    if node.operator in ACTIVATIONS:
        return data.following(data.chain.activated(node.operator.lower()))
    return OPERATORS[node.operator](node, *inputs)


def _constant(node: Node, inputs: list[Any]) -> Any:
    """Constants are computed in their own type, as a runtime computes them."""
    arithmetic = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
    match node.operator:
        case "Constant":
            [(name, value)] = node.attributes.items()
            return np.asarray(value, np.float32 if name.startswith("value_float") else None)
        case name if name in MOVES:
            return np.asarray(MOVES[name](node.attributes, *inputs))
        case name if name in arithmetic:
            left, right = inputs[0], _aligned(node, inputs[1], inputs[0].ndim)
            require_weights(math.prod(np.broadcast_shapes(left.shape, right.shape)))
            return np.asarray(arithmetic[name](left, right)).astype(left.dtype)
        case "Sqrt" | "Neg" | "Reciprocal" as name:
            function = {"Sqrt": np.sqrt, "Neg": np.negative, "Reciprocal": np.reciprocal}[name]
            return np.asarray(function(inputs[0]))
        case "Cast":
            return inputs[0].astype(NUMPY_TYPES[node.attributes["to"]])
        case "Concat":
            require_weights(sum(part.size for part in inputs))
            return np.concatenate(inputs, node.attributes.get("axis", 1))
        case "Shape":
            return _shape(node, inputs[0])
    raise InputError("this operator cannot be read on constants; export with constant folding")


def _shape(node: Node, x: Any) -> Any:
    sizes = np.array((x.index if isinstance(x, Data) else x).shape, np.int64)
    return sizes[node.attributes.get("start") : node.attributes.get("end")]


def _aligned(node: Node, right: Any, rank: int) -> Any:
    """Before operator set 7, `axis` says where the right operand starts in the left one."""
    if not (node.attributes.get("broadcast") and "axis" in node.attributes):
        return right
    if isinstance(right, Data):
        raise InputError("a legacy broadcast of the data cannot be read")
    return right.reshape(right.shape + (1,) * (rank - node.attributes["axis"] % rank - right.ndim))


def _each(data: Data, step: Callable[[Chain, Floats], Chain], constant: Any) -> Data:
    data, values = data.per_coordinate(constant)
    return data.following(step(data.chain, values))


def _arithmetic(node: Node, left: Any, right: Any) -> Data:
    right = _aligned(node, right, (left.index if isinstance(left, Data) else left).ndim)
    data, constant = (left, right) if isinstance(left, Data) else (right, left)
    if node.operator == "Div" and constant.dtype.kind in "iu":
        raise InputError("divides integers, which rounds")
    if node.operator == "Sub" and data is left:
        constant = -doubles(constant)
    elif node.operator == "Sub":
        data = data.following(data.chain.scaled(-1))
    step = {"Mul": Chain.scaled, "Div": Chain.divided}.get(node.operator, Chain.shifted)
    return _each(data, step, constant)


def _sum(node: Node, *terms: Any) -> Data:
    data, *constants = sorted(terms, key=lambda term: not isinstance(term, Data))
    total: Data = reduce(partial(_arithmetic, node), constants, data)
    return total


def _matmul(_: Node, left: Any, right: Any) -> Data:
    data, weights = (left, right) if isinstance(left, Data) else (right, left)
    index = data.index
    if math.prod(weights.shape[:-2]) != 1 or (weights.ndim > 2 and index.ndim < weights.ndim):
        raise InputError(f"a stack of matrices, of shape {weights.shape}, cannot be read")
    matrix = weights.reshape(weights.shape[-2:])
    is_column = data is right and index.ndim > 1  # W @ X is (Xᵀ @ Wᵀ)ᵀ
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix if data is left else matrix.T
    product = data.times(matrix, index.swapaxes(-1, -2) if is_column else index)
    if weights.ndim == 1:
        return replace(product, index=product.index[..., 0])
    return replace(product, index=product.index.swapaxes(-1, -2)) if is_column else product


def _gemm(node: Node, A: Any, B: Any, C: Any = None) -> Data:
    if isinstance(C, Data):
        raise InputError("can be read only with the data as one of its factors")
    factors = []
    for factor, flag in ((A, "transA"), (B, "transB")):
        array = factor.index if isinstance(factor, Data) else factor
        if array.ndim > 2 and factor is A and node.opset < 7:  # early exporters relied on this
            array = array.reshape(len(array), -1)
        if array.ndim != 2 and not (flag == "transA" and array.ndim and node.opset >= 29):
            raise InputError(f"needs matrices, got shape {array.shape}")
        if node.attributes.get(flag) and array.ndim > 1:
            array = array.swapaxes(-1, -2)
        factors.append(replace(factor, index=array) if isinstance(factor, Data) else array)
    product = _matmul(node, *factors)
    product = product.following(product.chain.scaled(node.number("alpha", 1)))
    if C is None or not node.number("beta", 1):
        return product
    product, bias = product.per_coordinate(C)
    return product.following(product.chain.shifted(bias, node.number("beta", 1)))


def _conv(node: Node, data: Data, kernels: Any, bias: Any = None) -> Data:
    if (groups := node.attributes.get("group", 1)) != 1:
        raise InputError(f"a convolution in {groups} groups cannot be read")
    seen = patches(node.attributes, data.index, kernels.shape[2:])
    result = data.times(kernels.reshape(len(kernels), -1).T, seen)
    if bias is not None:
        result = _each(result, Chain.shifted, bias)
    return replace(result, index=np.moveaxis(result.index, -1, 1))


def _batch_norm(node: Node, data: Data, gain: Any, bias: Any, mean: Any, variance: Any) -> Data:
    if node.attributes.get("training_mode"):
        raise InputError("is in training mode; export the model for inference")

    def spread(values: Any) -> Floats:
        trailing = (1,) * (data.index.ndim - 1 - values.ndim)  # the channel is axis 1
        return data.per_coordinate(values.reshape(values.shape + trailing))[1]

    epsilon = node.number("epsilon", 1e-5)
    statistics = spread(mean), spread(variance), epsilon
    return data.following(data.chain.normalised(*statistics, spread(gain), spread(bias)))


def _scaler(node: Node, data: Data) -> Data:
    centred = _each(data, Chain.shifted, -doubles(node.attributes.get("offset", 0)))
    return _each(centred, Chain.scaled, node.attributes.get("scale", 1))


def _cast(node: Node, data: Data) -> Data:
    if node.attributes["to"] not in FLOAT_TYPES:
        raise InputError(f"casts the data to type {node.attributes['to']}, which is not a float")
    return data


def _dropout(_: Node, data: Data, ratio: Any = None, training: Any = None) -> Data:
    if training and (ratio is None or ratio):
        raise InputError("is in training mode; export the model for inference")
    return data


def _prelu(node: Node, data: Data, slopes: Any) -> Data:
    if node.opset < 7 and slopes.ndim == 1:  # then a slope per channel
        slopes = slopes.reshape(-1, *(1,) * (data.index.ndim - 2))
    return _each(data, Chain.leaky, slopes)


def _clip(node: Node, data: Data, lower: Any = None, upper: Any = None) -> Data:
    lower = node.attributes.get("min") if lower is None else lower
    upper = node.attributes.get("max") if upper is None else upper
    # The default is the largest float, which some exporters write out.
    if lower != 0 or not (upper is None or upper >= np.finfo(np.float32).max):
        raise InputError(f"clips from {lower} to {upper}; only from 0 upwards is a ReLU")
    return data.following(data.chain.activated("relu"))


def _softmax(node: Node, data: Data) -> Data:
    if node.opset < 13:
        data.require_whole_sample(MOVES["Flatten"](node.attributes, data.index), -1)
    else:
        data.require_whole_sample(data.index, node.attributes.get("axis", -1))
    return data.following(data.chain.without(node.operator))


def _argmax(node: Node, data: Data) -> Label:
    data.require_whole_sample(data.index, node.attributes.get("axis", 0))
    return Label(data)


def _probability(node: Node, parts: list[Any]) -> Data:
    """[1 − p, p], which scikit-learn's binary classifiers output, is read as p."""
    if len(parts) == 1 and isinstance(parts[0], Data):
        return parts[0]
    match parts:
        case [Data() as other, Data() as p] if p.chain.width == 1:
            complement = p.chain.scaled(-1).shifted(1)
            joined = np.concatenate([other.index, p.index], node.attributes.get("axis", 1))
            if other.chain == complement and joined.shape[-1] == 2:
                note = "The outputs [1 − p, p] of a binary classifier are read as the scalar p."
                # Only the label may still be computed from them.
                return p.following(replace(p.chain.noting(note), dropped="pair [1 − p, p]"))
    raise InputError(BRANCH)


def _gated(left: Data, right: Data) -> Data:
    """x·sigmoid(x) and x·tanh(softplus(x)), as SiLU and Mish are exported."""
    for x, gate in ((left, right), (right, left)):
        if np.array_equal(x.index, gate.index):
            if gate.chain == x.chain.activated("sigmoid"):
                return x.following(x.chain.activated("silu"))
            if gate.chain == x.chain.activated("softplus").activated("tanh"):
                return x.following(x.chain.activated("mish"))
    raise InputError(BRANCH)


def _softplus_with_threshold(test: Any, linear: Any, smooth: Any) -> Data:
    """Where(βx > threshold, x, softplus(βx)/β), as PyTorch exports its softplus."""
    if isinstance(test, Exceeds) and isinstance(linear, Data) and isinstance(smooth, Data):
        argument, inverse = test.data.chain, smooth.chain.scale
        if all(np.array_equal(test.data.index, side.index) for side in (linear, smooth)) and (
            argument.activated("softplus").scaled(inverse) == smooth.chain
            and argument.scaled(inverse) == linear.chain
        ):
            return smooth.following(argument.softplus(test.threshold).scaled(inverse))
    raise InputError(BRANCH)


def _on_chain(step: Callable[[Node, Chain], Chain]) -> Callable[[Node, Data], Data]:
    return lambda node, data: data.following(step(node, data.chain))


def _elu(chain: Chain, alpha: Any) -> Chain:
    return chain.activated({"name": "elu", "alpha": alpha})


def _selu(node: Node, chain: Chain) -> Chain:
    alpha, gamma = node.number("alpha", 1.6732632423543772), node.number("gamma", 1.05070098735548)
    return _elu(chain, alpha).scaled(gamma)


def _gelu(node: Node, chain: Chain) -> Chain:
    is_approximate = node.attributes.get("approximate") == b"tanh"
    return chain.activated("gelu_tanh" if is_approximate else "gelu")


PRODUCTS: dict[str, Callable[..., Any]] = {"MatMul": _matmul, "Gemm": _gemm}
OPERATORS: dict[str, Callable[..., Any]] = {
    **PRODUCTS,
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    "Sum": _sum,
    "Conv": _conv,
    "BatchNormalization": _batch_norm,
    "Neg": _on_chain(lambda _, chain: chain.scaled(-1)),
    "Abs": _on_chain(lambda _, chain: chain.leaky(-1)),
    "LeakyRelu": _on_chain(lambda node, chain: chain.leaky(node.number("alpha", 0.01))),
    "Elu": _on_chain(lambda node, chain: _elu(chain, node.number("alpha", 1))),
    "Selu": _on_chain(_selu),
    "Gelu": _on_chain(_gelu),
    "PRelu": _prelu,
    "Clip": _clip,
    "Cast": _cast,
    "Dropout": _dropout,
    "Shape": _shape,
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "Greater": lambda _, data, threshold: Exceeds(data, float(threshold.item())),
    "ArgMax": _argmax,
    "ai.onnx.ml.Binarizer": lambda _, data: Label(data),
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.ZipMap": lambda _, data: data,
}
