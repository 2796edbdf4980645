"""The activations and normalisations of the libraries that people train with, on tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.exact import ball, fraction, rational
from symmorse.networks.activations import SOFTPLUS
from symmorse.networks.layers import activation
from symmorse.networks.operations import Node
from symmorse.networks.readers.algebra import (
    add,
    divide,
    maximum,
    minimum,
    multiply,
    power,
    scaled,
    subtract,
)
from symmorse.networks.readers.entries import Numbers, rescaled
from symmorse.networks.readers.tensors import Tensor, entrywise
from symmorse.runtime import working_precision

MIN_SOFTPLUS_THRESHOLD = 20
ROUNDED_SCALE = "Each irrational scale of a batch normalisation is rounded once, to 53 bits."
COMPUTED = "Constants that are computed from parameters are rounded to their type, as in a run."
MULTILABEL = (
    "is a multilabel classifier, which compares each output with a threshold, whereas the class of "
    "a point here is its largest output; read the network of one label"
)


def leaky(x: Tensor, slopes: Any) -> Tensor:
    def sloped(node: Node, each: Numbers) -> Node:
        sigmas = {alpha: activation({"name": "leaky_relu", "alpha": alpha}) for alpha in set(each)}
        return node.apply([sigmas[alpha] for alpha in each])

    if isinstance(slopes, Tensor):
        raise InputError("has a slope that depends on the input")
    return entrywise(sloped, x, slopes)


def elu(x: Tensor, alpha: Any = 1, scale: Any = 1) -> Tensor:
    return multiply(x.apply({"name": "elu", "alpha": alpha}), scale)


def celu(x: Tensor, alpha: Any = 1) -> Tensor:
    if not alpha > 0:
        raise InputError(f"the alpha of CELU must be positive, got {alpha}")
    return elu(divide(x, alpha), scale=alpha)


def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    return x.apply("gelu" if approximate == "none" else f"gelu_{approximate}")


def softplus(x: Tensor, beta: Any = 1, threshold: Any = 20) -> Tensor:
    """PyTorch's softplus, which returns x itself where βx is above the threshold."""
    if not threshold >= MIN_SOFTPLUS_THRESHOLD:
        raise InputError(
            f"the threshold {quoted(threshold)} makes this differ visibly from softplus; "
            f"it must be at least {MIN_SOFTPLUS_THRESHOLD}"
        )
    gap = f"exp(-{threshold:g})" + ("" if abs(beta) == 1 else f"/{float(abs(beta)):g}")
    return divide(scaled(x, beta).apply(SOFTPLUS), beta).noting(
        f"Softplus is read as log(1 + exp(t)) everywhere. PyTorch returns t above "
        f"{threshold:g}, which changes a neuron by less than {gap}."
    )


def clip(x: Any, lower: Any = None, upper: Any = None) -> Any:
    """min(max(x, lower), upper). A bound may be missing or infinite."""
    for bound, infinite, side in ((lower, -math.inf, maximum), (upper, math.inf, minimum)):
        if bound is not None and not np.all(bound == infinite):
            x = side(x, bound)
    return x


def hard_sigmoid(x: Tensor, slope: Any = Fraction(1, 6), offset: Any = Fraction(1, 2)) -> Any:
    return clip(add(scaled(x, slope), offset), 0, 1)


def without_softmax(x: Tensor, axes: Sequence[int], name: str) -> Tensor:
    """Drop a final softmax, which does not change which output is largest."""
    x.require_whole_sample(axes)
    if x.node.size == 1:
        raise InputError(f"a {name} of one value is constant")
    note = f"The final {name} is dropped, so the outputs are the logits."
    return replace(x.following(x.node).noting(note), dropped=name)


def cast(x: Tensor, to: str) -> Tensor:
    if to in ("float16", "bfloat16"):
        return x.noting(f"A cast to {to} is left out, though it rounds to three digits or fewer.")
    if to not in ("float32", "float64"):
        raise InputError(f"casts the data to {to}, which is not a float of 16 bits or more")
    return x


def normalise(
    x: Tensor, axes: Sequence[int], epsilon: Any, gain: Any, bias: Any, is_centred: bool = True
) -> Tensor:
    """LayerNorm or RMSNorm along the axes."""
    y = x.along(axes, partial(Node.layer_norm if is_centred else Node.rms_norm, epsilon=epsilon))
    return with_gain(y, gain, bias)


def group_norm(x: Tensor, groups: int, epsilon: Any, gain: Any, bias: Any) -> Tensor:
    normal = normalise(x.reshape((x.shape[0], groups, -1)), [2], epsilon, None, None)
    return with_gain(normal.reshape(x.shape), per_channel(x, gain), per_channel(x, bias))


def batch_norm(x: Tensor, gain: Any, bias: Any, mean: Any, variance: Any, epsilon: Any) -> Tensor:
    """gain (x − mean)/√(variance + ε) + bias, with stored statistics."""
    notes = []

    def divided(node: Node, gains: Numbers, variances: Numbers) -> Node:
        squares = variances + rational(epsilon)
        with at("variance"):
            if min(squares) <= 0:
                raise InputError(f"with epsilon it must be positive, got {float(min(squares)):g}")
        scales, are_exact = zip(*map(_over_root, gains, squares, strict=True), strict=True)
        notes.extend([] if all(are_exact) else [ROUNDED_SCALE])
        return rescaled(node, scales)

    if any(isinstance(value, Tensor) for value in (gain, variance)):
        raise InputError("has a gain or a variance that depends on the input")
    gain, bias, mean, variance = (per_channel(x, v) for v in (gain, bias, mean, variance))
    y = entrywise(divided, subtract(x, mean), 1 if gain is None else gain, variance)
    return with_gain(y, None, bias).noting(*notes)


def with_gain(x: Tensor, gain: Any, bias: Any) -> Tensor:
    x = x if gain is None else multiply(x, gain)
    return x if bias is None else add(x, bias)


def per_channel(x: Tensor, values: Any) -> Any:
    """Values that start at axis 1, shaped to be broadcast."""
    if values is None:
        return None
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - values.ndim))


def _over_root(gain: Fraction, square: Fraction) -> tuple[Fraction, bool]:
    """gain/√square, and whether that is exact."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    if root**2 == square or not gain:
        return gain / root, True
    with working_precision(256):
        precise = ball(gain) / ball(square).sqrt()
    with working_precision(53):
        return fraction((+precise).mid()), False


PLAIN: dict[str, Callable[[Tensor], Tensor]] = {
    **{
        name: partial(Tensor.apply, activation=name)
        for name in ("relu", "tanh", "sigmoid", "softplus", "silu", "mish", "sin", "cos")
    },
    **{
        name: partial(Tensor.apply, activation={"expr": f"{name}(t)"})
        for name in ("exp", "log", "sqrt", "erf", "sinh", "cosh", "atan")
    },
    "neg": lambda x: scaled(x, -1),
    "abs": lambda x: leaky(x, -1),
    "reciprocal": lambda x: power(x, -1),
    "softsign": lambda x: divide(x, add(leaky(x, -1), 1)),
    "hardswish": lambda x: multiply(x, hard_sigmoid(x)),
}
"""Functions without parameters, by the name that PyTorch and, in lower case, ONNX give them."""
