"""If a layer widens, any point can be made critical.

Let the widths be augmented or have a bottleneck, and let the activations be $C¹$ with $σ′ ≠ 0$.
For every point $x$ there are weight matrices of full rank, and biases, for which $∇Φ(x) = 0$.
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
    OnExample,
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
from theorems.mlp.surgery import centre, mlp_example
from theorems.rank.row_equation_has_full_rank_solution import completed

theorem = Theorem(
    "KK-3.18",
    "If a layer widens, any point can be made critical",
    paper=KK,
    label="Theorem 3.18",
    standing=Standing.FAULTY,
    uses=("KK-3.15", "KK-C.1", "KK-C.3"),
    erratum=Erratum(
        "The proof solves for one matrix while holding the later slopes fixed, though they depend "
        "on it. For $x = 0$, $W₁ = (1; 1)$, the sigmoid, $W₂ = I$, softplus and $W̃₂ = (1, 1)$, "
        "starting from $W̃₁ = I$, it gives $W̃₁ = diag(k, −k)$ with $k = 1 + e^{−1/2}$, and then "
        "$Φ′(0) = (k/4) tanh(k/4) ≠ 0$. Also, a bottleneck needs at least two blocks.",
        "Shift that layer's bias as well, so that its value at $x$, and with it every later "
        "slope, stays the same.",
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
    return _repeating(rows, row.shape[1]) @ completed(row)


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
    """The constructed network has these widths, full ranks and $∇Φ(x) = 0$."""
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
    """Weights with a critical point at a given place."""
    verdict = can_be_critical(widths, vector(x), sigma)
    yield Step.given(f"The widths are {'-'.join(map(str, widths))}.", {"x": vector(x)})
    network = with_critical_point(widths, x, sigma) if verdict.is_proved else None
    yield Step("These matrices have full rank, and $∇Φ(x) = 0$.", verdict, network)


@theorem.example
def printed_recipe() -> Iterator[Step]:
    """The printed recipe, and its repair."""
    network, x = mlp_example("KK-3.18"), sympy.Symbol("x", real=True)
    yield Step.given(
        "With $W̃₁ = I$, the later layers have the gradient $(1, 1)/k$ at $x = 0$, where "
        "$k = 1 + e^{−1/2}$. The recipe solves $(1, 1)W̃₁/k = (1, −1)$, and gives this network.",
        network,
        erratum=True,
    )
    k = 1 + sympy.exp(-sympy.S.Half)
    slope = k / 4 * sympy.tanh(k / 4)
    yield Step(
        "The later slopes have changed, and $Φ′(0) = (k/4) tanh(k/4) ≠ 0$.",
        decide.equal(network.formula([x]).diff(x).subs(x, 0), slope) & decide.nonzero(slope),
        printed="$Φ′(0) = 0$",
        erratum=True,
    )
    first, solved, *rest = network.layers
    repaired = MLP([first, Layer(solved.W, [(1 - k) / 2, (1 + k) / 2]), *rest])
    yield Step(
        "The bias $b̃₁ = (1 − k; 1 + k)/2$ restores $h₁ = (1/2; 1/2)$, and then $Φ′(0) = 0$.",
        decide.equal(repaired.formula([x]).diff(x).subs(x, 0), 0),
    )


theorem.step(
    "Start from any biases and matrices of full rank. Let $l$ be the last layer that is wider "
    "than the one before it, let $y$ be its value at $x$, and $Y$ the Jacobian of that value. "
    "Some non-zero row $v$ has $vY = 0$.",
    "$Y$ has $d_l$ rows, but it is a product through layer $l − 1$, so its rank is at most "
    "$d_{l−1} < d_l$.",
    uses=["KK-3.15"],
)
theorem.step(
    "The output has width 1, so a next layer follows, which begins with an affine map "
    "$z = Vy + c$. The row $δ = ∂Φ/∂z$ is not zero, and $∇Φ(x)ᵀ = δVY$.",
    "From layer $l$ on the widths never increase, and the slopes are not zero. So $δ$ is a "
    "monotone product of matrices of full rank, or is 1.",
    uses=["KK-3.15", "KK-C.1"],
)
theorem.step(
    "Some matrix $B$ of full rank, and of the size of $V$, has $δB = v$.",
    "Both rows are non-zero, and $δ$ is no longer than $v$.",
    uses=["KK-C.3"],
)
theorem.step(
    "With $B$ for $V$, and $c + (V − B)y$ for $c$, the point $x$ is critical.",
    "At $x$ the value $z$ is as before, and so are $δ$ and $Y$. Hence $∇Φ(x)ᵀ = δBY = vY = 0$.",
    OnExample(construction),
)


@theorem.unpack
def its_shape(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    sigma = network.blocks[0].inner.sigmas[0]
    yield {"widths": network.widths, "x": x or centre(network), "sigma": sigma}
