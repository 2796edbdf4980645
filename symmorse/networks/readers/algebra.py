"""Arithmetic, reductions and matrix products of tensors, as NumPy defines them.

Of two operands, at least one is a `Tensor`, and the other may be a constant.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from symmorse.errors import InputError
from symmorse.networks.activations import RELU
from symmorse.networks.catalogue import GELU, GELU_TANH, INVERSE_SQRT, SQUARE
from symmorse.networks.layers import activation
from symmorse.networks.operations import Node
from symmorse.networks.readers import patterns
from symmorse.networks.readers.entries import NOWHERE, Indices, Numbers, exact, rescaled
from symmorse.networks.readers.sources import require_weights
from symmorse.networks.readers.tensors import Tensor, entrywise, moved

ROOT = activation({"expr": "sqrt(t)"})
WRITTEN_OUT_GELU = "A GELU that is written out with rounded constants is read with the exact ones."

type Axes = Sequence[int] | None
"""None or no axis at all stands for every axis."""


def add(left: Any, right: Any) -> Tensor:
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        return entrywise(Node.__add__, left, right)
    return entrywise(lambda x, shift: rescaled(x, shift=shift), *_tensor_first(left, right))


def subtract(left: Any, right: Any) -> Tensor:
    return add(left, scaled(right, -1))


def multiply(left: Any, right: Any) -> Tensor:
    if not (isinstance(left, Tensor) and isinstance(right, Tensor)):
        return entrywise(rescaled, *_tensor_first(left, right))
    result = entrywise(patterns.product, left, right)
    applied = patterns.stripped(result.node).node
    is_gelu = any(patterns.argument(applied, gelu) for gelu in (GELU, GELU_TANH))
    return result.noting(WRITTEN_OUT_GELU) if is_gelu else result


def scaled(operand: Any, factor: Any) -> Any:
    """A tensor or a constant, times one number."""
    if (number := exact(factor).item()) == 1:
        return operand
    if isinstance(operand, Tensor):
        return multiply(operand, number)
    return np.asarray(exact(operand) * number, object)


def divide(left: Any, right: Any) -> Tensor:
    if isinstance(right, Tensor):
        return multiply(left, power(right, -1))
    divisors = exact(right)
    if (zeros := np.flatnonzero(divisors == 0)).size:
        raise InputError(f"divides value {zeros[0] + 1} by zero")
    return multiply(left, np.asarray(Fraction(1) / divisors, object))


def power(base: Any, exponent: Any) -> Tensor:
    if isinstance(exponent, Tensor):
        raise InputError("has an exponent that depends on the input")
    return entrywise(_power, base, exponent)


def _power(x: Node, exponents: Numbers) -> Node:
    distinct = set(exponents)
    if distinct == {1}:
        return x
    if distinct == {-1} and (radicand := patterns.argument(x, ROOT)):
        return radicand.apply(INVERSE_SQRT)
    named = {2: SQUARE, Fraction(1, 2): ROOT}
    powers = {k: named.get(k) or activation({"expr": f"t**({k})"}) for k in distinct}
    return x.apply([powers[k] for k in exponents])


def maximum(left: Any, right: Any, sign: int = 1) -> Tensor:
    """The larger of the two, or with sign −1 the smaller."""
    x, other = _tensor_first(left, right)
    if isinstance(other, Tensor):
        return add(other, scaled(scaled(subtract(x, other), sign).apply(RELU), sign))

    def bounded(node: Node, bounds: Numbers) -> Node:
        clip = patterns.clip(node, sign, bounds[0]) if len(set(bounds)) == 1 else None
        return clip or rescaled(rescaled(node, sign, -sign * bounds).apply(RELU), sign, bounds)

    return entrywise(bounded, x, other)


def minimum(left: Any, right: Any) -> Tensor:
    return maximum(left, right, -1)


def total(x: Tensor, axes: Axes = None, keep: bool = False) -> Tensor:
    rows = x.rows(_axes(x, axes))
    sums = x.times(np.ones((rows.shape[-1], 1)), rows, is_dense=False)
    return sums.reshape(_reduced_shape(x, axes, keep))


def mean(x: Tensor, axes: Axes = None, keep: bool = False, correction: Any = 0) -> Tensor:
    """The sum, divided by the count less the correction."""
    return divide(total(x, axes, keep), x.rows(_axes(x, axes)).shape[-1] - correction)


def norm(x: Tensor, order: Any, axes: Axes = None, keep: bool = False) -> Tensor:
    if order not in (1, 2):
        raise InputError(f"a norm of order {order} cannot be read")
    if order == 1:
        return total(x.apply({"name": "leaky_relu", "alpha": -1}), axes, keep)
    return total(x.apply(SQUARE), axes, keep).apply(ROOT)


def reduced(pair: Callable[..., Tensor], x: Tensor, axes: Axes, keep: bool = False) -> Tensor:
    """The maximum, minimum or product along axes, by halves, so that the network stays shallow."""
    rest, odd = replace(x, index=x.rows(_axes(x, axes))), []

    def part(start: int, stop: int) -> Any:
        return moved(lambda numbers: numbers[..., start:stop], rest)

    while (count := rest.shape[-1]) > 1:
        half = count // 2
        odd += [part(count - 1, count)] if count % 2 else []
        rest = pair(part(0, half), part(half, 2 * half))
    return reduce(pair, odd, rest).reshape(_reduced_shape(x, axes, keep))


def matmul(left: Any, right: Any) -> Tensor:
    rows = left.reshape((1, -1)) if left.ndim == 1 else left
    columns = right.reshape((-1, 1)) if right.ndim == 1 else right
    if rows.shape[-1] != columns.shape[-2]:
        given, taken = (rows.shape[-1], columns.shape[-2])[:: 1 if isinstance(left, Tensor) else -1]
        raise InputError(f"takes {taken} values, but {given} come in")
    product: Tensor
    if _is_one_matrix(columns):
        product = rows.times(columns.reshape(columns.shape[-2:]), rows.index)
    elif _is_one_matrix(rows):  # WX is (XᵀWᵀ)ᵀ
        product = columns.times(rows.reshape(rows.shape[-2:]).T, columns.index.swapaxes(-1, -2))
        product = product.swapaxes(-1, -2)
    else:
        spread = columns.reshape((*columns.shape[:-2], 1, *columns.shape[-2:]))
        product = total(multiply(rows.reshape((*rows.shape, 1)), spread), [-2])
    stack = np.broadcast_shapes(rows.shape[:-2], columns.shape[:-2])
    return product.reshape((*stack, *left.shape[-2:-1], *(right.shape[-1:] * (right.ndim > 1))))


def contract(factors: Sequence[Any], terms: Sequence[str], wanted: str) -> Tensor:
    """Einstein's sum, with a letter per axis. Each letter is summed once no later factor has it."""
    if any(len(set(term)) < len(term) for term in terms):
        raise InputError("a letter that occurs twice in one factor cannot be read")
    letters = [*dict.fromkeys(wanted + "".join(terms))]

    def spread(term: str, x: Any) -> Any:
        x = x.transpose(np.argsort([letters.index(letter) for letter in term]))
        return np.expand_dims(x, [k for k, letter in enumerate(letters) if letter not in term])

    pairs = sorted(zip(factors, terms, strict=True), key=lambda p: not isinstance(p[0], Tensor))
    product: Any = None
    for number, (factor, term) in enumerate(pairs, 1):
        factor = moved(partial(spread, term), factor)
        product = factor if product is None else multiply(product, factor)
        needed = wanted + "".join(term for _, term in pairs[number:])
        if axes := [k for k, c in enumerate(letters) if c in term and c not in needed]:
            product = total(product, axes, keep=True)
    return product.reshape(product.shape[: len(wanted)])  # type: ignore[no-any-return]


def convolve(x: Tensor, kernels: Any, bias: Any, groups: int, *window: Any) -> Tensor:
    """A convolution as a dense layer. The window is as for `patches`."""
    if isinstance(kernels, Tensor) or isinstance(bias, Tensor):
        raise InputError("can be read only with constant kernels")
    require_weights(kernels.size * groups)
    blocks = np.split(kernels.reshape(len(kernels), -1).T, groups, axis=1)
    weights = np.block([[b if b is block else 0 * b for b in blocks] for block in blocks])
    result = x.times(weights, patches(x.index, kernels.shape[2:], *window))
    result = result if bias is None else add(result, bias)
    return replace(result, index=np.moveaxis(result.index, -1, 1))


def patches(
    index: Indices,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[tuple[int, int]],
) -> Indices:
    """What a convolution sees at each position, with shape (N, positions…, C × kernel)."""
    rank = len(kernel)
    if index.ndim != rank + 2:
        raise InputError(f"a kernel of shape {kernel} does not fit data of shape {index.shape}")
    if min(*strides, *dilations) < 1:
        raise InputError(f"strides {strides} and dilations {dilations} must be positive")
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilations, strict=True)]
    pads = [(0, 0), (0, 0), *pads]
    require_weights(math.prod(n + sum(pad) for n, pad in zip(index.shape, pads, strict=True)))
    padded = np.pad(index, pads, constant_values=NOWHERE)
    windows: Any = sliding_window_view(padded, spans, axis=tuple(range(2, rank + 2)))
    windows = windows[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]
    require_weights(windows.size)
    by_position: Indices = np.moveaxis(windows, 1, rank + 1)
    return by_position.reshape(*by_position.shape[: rank + 1], -1)


def _tensor_first(left: Any, right: Any) -> tuple[Tensor, Any]:
    return (left, right) if isinstance(left, Tensor) else (right, left)


def _is_one_matrix(operand: Any) -> bool:
    return not isinstance(operand, Tensor) and math.prod(operand.shape[:-2]) == 1


def _axes(x: Tensor, axes: Axes) -> tuple[int, ...]:
    return normalize_axis_tuple(axes, x.ndim) if axes and x.ndim else tuple(range(x.ndim))


def _reduced_shape(x: Tensor, axes: Axes, keep: bool) -> list[int]:
    gone = _axes(x, axes)
    return [1 if k in gone else n for k, n in enumerate(x.shape) if keep or k not in gone]
