"""Recognising GELU, SiLU, Mish, normalisations and clips where they are written out in steps.

What is not recognised is still read, as those steps.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq_poly

from symmorse.exact import fraction, to_fmpq
from symmorse.networks.activations import RELU, SIGMOID, SOFTPLUS, TANH, Activation
from symmorse.networks.catalogue import GELU, GELU_TANH, INVERSE_SQRT, MISH, SILU, SQUARE
from symmorse.networks.layers import activation
from symmorse.networks.operations import Affine, Apply, Node, Product
from symmorse.networks.readers.entries import Entries, rescaled

ERF, CUBE = activation({"expr": "erf(t)"}), activation({"expr": "t**3"})
GELUS = {
    ERF: (GELU, [0, math.sqrt(1 / 2)]),
    TANH: (GELU_TANH, [0, math.sqrt(2 / math.pi), 0, 0.044715 * math.sqrt(2 / math.pi)]),
}
"""t·(1 + σ(p(t)))/2 by its σ, with the coefficients of p."""

SINGLE_ROUNDING = 2.0**-22
MOST_STEPS = 6
"""No pattern looks further back."""


class Multiple(NamedTuple):
    """scale · node + shift, with the same two numbers for every entry."""

    scale: Fraction
    shift: Fraction
    node: Node


def multiples(node: Node) -> Iterator[Multiple]:
    """The node in terms of itself, and then of each earlier node that it only rescales."""
    scale, shift = Fraction(1), Fraction(0)
    for _ in range(MOST_STEPS):
        yield Multiple(scale, shift, node)
        if not (isinstance(node, Entries) and node.is_in_place):
            return
        if (node.scale != node.scale[0]).any() or (node.shift != node.shift[0]).any():
            return
        scale, shift, node = scale * node.scale[0], scale * node.shift[0] + shift, node.sources[0]


def stripped(node: Node) -> Multiple:
    return [*multiples(node)][-1]


def argument(node: Node | None, sigma: Activation) -> Node | None:
    """x, if the node is σ(x)."""
    is_applied = isinstance(node, Apply) and all(f == sigma for f in node.functions)
    return node.sources[0] if node and is_applied else None


def coefficients(node: Node | None, x: Node) -> list[Fraction]:
    """Of p, if the node is p(x) entry by entry; otherwise none."""
    found = _polynomial(node, x, MOST_STEPS) if node else None
    return [] if found is None else list(map(fraction, found.coeffs()))


def product(left: Node, right: Node) -> Node:
    if left is right:
        return left.apply(SQUARE)
    for first, second in ((left, right), (right, left)):
        if known := _gated(first, second) or _normalised(first, second):
            return known
    return left * right


def clip(node: Node, sign: int, bound: Fraction) -> Node | None:
    """max(node, bound) for sign 1, or the min for −1, if the node is bounded on its other side."""
    scale, other, rectified = stripped(node)
    if scale != -sign or sign * (other - bound) <= 0 or not (a := argument(rectified, RELU)):
        return None
    # The node is other − sign·relu(a), which is x = other − sign·a as far as that bound.
    known = [x for s, c, x in multiples(a) if s == -sign and c == sign * other]
    return (known[-1] if known else rescaled(a, -sign, other)).clip(*sorted([bound, other]))


def _polynomial(node: Node, x: Node, steps: int) -> fmpq_poly | None:
    for scale, shift, inner in multiples(node):
        if inner is x:
            return fmpq_poly([to_fmpq(shift), to_fmpq(scale)])
    powers = [k for k, sigma in ((2, SQUARE), (3, CUBE)) if argument(inner, sigma)]
    if not steps or not (powers or isinstance(inner, Product) or _is_sum(inner)):
        return None
    parts = [_polynomial(source, x, steps - 1) for source in inner.sources]
    first, last = parts[0], parts[-1]
    if first is None or last is None:
        return None
    whole = first ** powers[0] if powers else first + last if _is_sum(inner) else first * last
    return whole * to_fmpq(scale) + to_fmpq(shift)


def _is_sum(node: Node) -> bool:
    """Until they are folded, a reader's sums have no weights."""
    return isinstance(node, Affine) and node.is_sum


def _gated(linear: Node, gate: Node) -> Node | None:
    """x·sigmoid(kx), x·tanh(softplus(x)) and x·(1 + σ(p(x))), each times a number."""
    weight, offset, squashed = stripped(gate)
    for scale, shift, x in multiples(linear):
        if shift:
            continue
        match coefficients(argument(squashed, SIGMOID), x):
            case [0, k] if not offset:
                return rescaled(rescaled(x, k).apply(SILU), scale * weight / k)
        if not offset and coefficients(_under_mish(squashed), x) == [0, 1]:
            return rescaled(x.apply(MISH), scale * weight)
        for sigma, (gelu, wanted) in GELUS.items():
            if offset == weight and _is_near(coefficients(argument(squashed, sigma), x), wanted):
                return rescaled(x.apply(gelu), 2 * scale * weight)
    return None


def _under_mish(gate: Node) -> Node | None:
    if not (inner := argument(gate, TANH)):
        return None
    scale, shift, smooth = stripped(inner)
    return argument(smooth, SOFTPLUS) if scale == 1 and not shift else None


def _is_near(found: Sequence[Fraction], wanted: Sequence[float]) -> bool:
    return len(found) == len(wanted) and all(
        abs(a - Fraction(b)) <= SINGLE_ROUNDING * b for a, b in zip(found, wanted, strict=True)
    )


def _normalised(deviation: Node, factor: Node) -> Node | None:
    """d/√(mean of d² + ε), where d may be x − mean of x and may have a gain."""
    if not (radicand := argument(_repeated(factor), INVERSE_SQRT)):
        return None
    scale, epsilon, total = stripped(radicand)
    squared = argument(_summed(total), SQUARE)
    if not squared or epsilon <= 0 or scale * squared.size != 1 or squared.size != factor.size:
        return None
    x = _centred(squared)
    normal = x.layer_norm(epsilon) if x else squared.rms_norm(epsilon)

    def is_squared(node: Node) -> bool:
        return node is squared or (x is not None and _centred(node) is x)

    if is_squared(deviation):
        return normal
    is_gain = isinstance(deviation, Entries) and deviation.is_in_place and not deviation.shift.any()
    return deviation.reading([normal]) if is_gain and is_squared(deviation.sources[0]) else None


def _centred(node: Node) -> Node | None:
    """x, if the node is x − mean of x."""
    if not _is_sum(node) or not (mean := _repeated(node.sources[1])):
        return None
    x, (scale, shift, total) = node.sources[0], stripped(mean)
    return x if _summed(total) is x and scale * x.size == -1 and not shift else None


def _repeated(node: Node) -> Node | None:
    """The one value that is copied to every entry."""
    if isinstance(node, Entries) and node.is_move and not node.order.any():
        return node.sources[0] if node.sources[0].size == 1 else None
    return None


def _summed(node: Node) -> Node | None:
    """x, if the node is the sum of its entries."""
    if not (isinstance(node, Affine) and node.size == len(node.sources) == 1 and node.b.is_zero):
        return None
    (row,) = node.matrices
    return node.sources[0] if row.is_stored_floats and (row.floats == 1).all() else None
