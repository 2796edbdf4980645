"""If some layer widens, any point can be made critical.

For augmented widths, or widths with a bottleneck, and any x, there are weight matrices of full
rank, and biases, for which ∇Φ(x) = 0.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from symmorse import (
    KK,
    MLP,
    Architecture,
    Case,
    Erratum,
    Evidence,
    InputError,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    activation,
    architecture,
    conditions,
    decide,
    morse,
    refuted,
    undecided,
)
from symmorse.exact import vector
from symmorse.lazy import sympy
from symmorse.networks import ActivationLike
from theorems.mlp.gradient_is_a_matrix_product import jacobian_product
from theorems.mlp.surgery import centre

theorem = Theorem(
    "KK-3.18",
    "If a layer widens, any point can be made critical",
    paper=KK,
    label="Theorem 3.18",
    standing=Standing.FAULTY,
    uses=("KK-3.15", "KK-C.1", "KK-C.3"),
    erratum=Erratum(
        "The proof solves for one matrix while holding the later slopes fixed, though they depend "
        "on it. For x = 0, W₁ = (1; 1), the sigmoid, W₂ = I, softplus and W̃₂ = (1, 1) it gives "
        "W̃₁ = diag(k, −k) with k = 1 + e^(−1/2), and then Φ′(0) = (k/4) tanh(k/4) ≠ 0. Also, a "
        "bottleneck needs at least two blocks.",
        "Shift that layer's bias as well, so that its value at x, and with it every later slope, "
        "stays the same.",
    ),
)


def with_critical_point(
    widths: Sequence[int], x: Iterable[Any], sigma: ActivationLike = "tanh"
) -> MLP:
    """Rational weights of full rank, for the widths d₀…d₂L, with a critical point at x.

    The Jacobian of the last layer that is wider than an earlier one has a left kernel. One neuron
    of the next layer reads a vector of that kernel, and the output reads only that neuron.
    """
    wide = [k for k in range(1, len(widths) - 1) if widths[k] > min(widths[:k])]
    if not wide or widths[-1] != 1 or len(widths) % 2 == 0:
        raise InputError(f"expected widths d₀…d₂L that rise somewhere and end in 1, got {widths}")
    h, layers = sympy.Matrix(vector(x)), []
    jacobian = Matrix.identity(widths[0])
    for k, (n, m) in enumerate(pairwise(widths)):
        W = _starting_with(_flat_direction(jacobian), m) if k == wide[-1] else _repeating(m, n)
        layer = Layer(W, None, None if k % 2 else sigma)
        if k < wide[-1]:
            layer, h, slopes = _with_rational_slopes(layer, h)
            jacobian = Matrix.diagonal(slopes) @ W @ jacobian
        layers.append(layer)
    return MLP(layers)


def _repeating(rows: int, columns: int) -> Matrix:
    """I, or its first rows; a tall matrix goes on with 2I, 3I and so forth."""
    return Matrix(
        [[(i // columns + 1) * (i % columns == j) for j in range(columns)] for i in range(rows)]
    )


def _with_rational_slopes(layer: Layer, h: sympy.Matrix) -> tuple[Layer, sympy.Matrix, list[Any]]:
    """The bias cancels what is rational in Wh, which leaves 0 or the logarithm of a rational."""
    parts = [a.as_coeff_Add() for a in layer.W.to_sympy() * h]
    pairs = list(zip(layer.sigmas, (rest for _, rest in parts), strict=True))
    values, slopes = (
        [sympy.simplify(sigma.derivative(a, order).rewrite(sympy.exp)) for sigma, a in pairs]
        for order in (0, 1)
    )
    if not all(slope.is_Rational for slope in slopes):
        raise InputError(f"no rational slope of {layer.sigmas[0]} is known to build on")
    return Layer(layer.W, [-c for c, _ in parts], layer.activations), sympy.Matrix(values), slopes


def _flat_direction(jacobian: Matrix) -> Matrix:
    kernel = jacobian.T.kernel()
    row = Matrix([kernel @ ([1] * kernel.shape[1])])
    return row * math.lcm(*(entry.denominator for entry in row.entries))


def _starting_with(row: Matrix, rows: int) -> Matrix:
    size, (pivot,) = row.shape[1], row.pivots()
    basis = row.above(Matrix.identity(size).select(k for k in range(size) if k != pivot))
    return _repeating(rows, size) @ basis


@theorem.setting
def scalar_output(widths: Sequence[int]) -> bool:
    """The last width is 1."""
    return widths[-1] == 1


@theorem.assume
def widens(widths: Sequence[int]) -> bool:
    """The widths are augmented or have a bottleneck."""
    return architecture(widths) != Architecture.NON_AUGMENTED


@theorem.conclude
def can_be_critical(widths: Sequence[int], x: Vector, sigma: ActivationLike) -> Verdict:
    """The constructed network has these widths, full ranks and ∇Φ(x) = 0."""
    if not widens(widths):
        if activation(sigma).is_regular().is_proved:
            return refuted("KK-3.16 excludes every such network", Evidence.THEOREM)
        return undecided("the construction needs a layer that widens")
    try:
        network = with_critical_point(widths, x, sigma)
    except InputError as error:
        return undecided(str(error))
    fits = conditions.full_rank(network) & (network.widths == tuple(widths))
    is_flat = morse.is_critical(network, x)
    if is_flat.is_undecided:  # after softplus, the slopes are rational only once simplified
        is_flat = decide.equal(jacobian_product(network, x), [0] * len(x))
    return fits & is_flat


@theorem.derive
def construction(
    widths: Sequence[int] = (2, 3, 1), x: Sequence[Any] = (1, 2), sigma: ActivationLike = "softplus"
) -> Iterator[Step]:
    """Weights with a critical point at x."""
    verdict = can_be_critical(widths, vector(x), sigma)
    network = with_critical_point(widths, x, sigma) if verdict.is_proved else None
    yield Step("they have full rank, and the gradient vanishes", verdict, network)


@theorem.example
def printed_recipe() -> Iterator[Step]:
    """The 1-2-2-2-1 network of the erratum."""
    x, k = sympy.Symbol("x", real=True), 1 + sympy.exp(-sympy.S.Half)

    def slope(bias: list[Any]) -> Any:
        first, last = Layer([[1], [1]], None, "sigmoid"), Layer(sympy.eye(2), None, "softplus")
        network = MLP([first, Layer(sympy.diag(k, -k), bias), last, Layer([[1, 1]])])
        return network.formula([x])[0].diff(x).subs(x, 0)

    computed = k / 4 * sympy.tanh(k / 4)
    verdict = decide.equal(slope([0, 0]), computed) & decide.nonzero(computed)
    yield Step("the printed recipe leaves a slope", verdict, computed, printed="Φ′(0) = 0")
    yield Step("the shifted bias removes it", decide.equal(slope([(1 - k) / 2, (1 + k) / 2]), 0))


@theorem.unpack
def its_shape(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    sigma = network.blocks[0].inner.sigmas[0]
    yield {"widths": network.widths, "x": x or centre(network), "sigma": sigma}
