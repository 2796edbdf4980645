"""The gradient is a matrix product.

If the activations of a scalar MLP are $C¹$, then $∇Φ(x)ᵀ = W̃_L Ψ_L W_L ⋯ W̃₁ Ψ₁ W₁$, where $Ψ_l$ is
the diagonal matrix of the slopes $σ′$ at the pre-activations $a_l$ of block $l$.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from symmorse import (
    KK,
    MLP,
    Activation,
    InCoq,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Verdict,
    calculus,
    conditions,
    decide,
    refuted,
    undecided,
)
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY

theorem = Theorem(
    "KK-3.15",
    "The gradient is a matrix product",
    paper=KK,
    label="Lemma 3.15",
    standing=Standing.HOLDS,
    uses=("KK-3.1",),
)
theorem.setting(conditions.scalar_output)
theorem.assume(conditions.differentiable)

MOST_PATHS = 300


def jacobian_product(network: MLP, x: Sequence[Any]) -> sympy.Matrix:
    """The row W̃_L Ψ_L W_L ⋯ W̃₁ Ψ₁ W₁ at x."""
    return _value_and_product(network, x, Activation.derivative)[1]


def _value_and_product(
    network: MLP, x: Sequence[Any], derivative: Callable[[Activation, Any, int], Any]
) -> tuple[sympy.Matrix, sympy.Matrix]:
    h, product = sympy.Matrix(x), sympy.eye(network.inputs)
    for layer in network.layers:
        W = layer.W.to_sympy()
        neurons = list(zip(layer.sigmas, W * h + layer.b.to_sympy(), strict=True))
        h = sympy.Matrix([derivative(sigma, a, 0) for sigma, a in neurons])
        product = sympy.diag(*(derivative(sigma, a, 1) for sigma, a in neurons)) * W * product
    return h, product


def unspecified(sigma: Activation, a: Any, order: int) -> Any:
    """σ(a) or σ′(a), of which SymPy knows only that the one has the other as its derivative."""
    if sigma == IDENTITY:
        return sigma.derivative(a, order)
    return _function(str(sigma) + "′" * order)(a)


@cache
def _function(name: str) -> Any:
    return type(name, (sympy.Function,), {"fdiff": lambda f, _=1: _function(f"{name}′")(*f.args)})


@theorem.conclude
def equals_the_derivative(network: MLP) -> Verdict:
    """$Φ$ is differentiable, and differentiating its formula gives that product."""
    if len(network.layers) == 2 and network.layer_widths[:2] == (1, 1):
        # One neuron passes its kink on, unless a weight hides it.
        is_visible = not any(layer.W.is_zero for layer in network.layers)
        is_bare = network.domain is None and network.layers[1].is_affine
        if is_visible and is_bare and conditions.differentiable(network).is_refuted:
            return refuted("Φ has a kink, where it has no gradient")
    if not conditions.differentiable(network).is_proved:
        return undecided("Φ may have a kink")
    if sympy.prod(network.layer_widths) > MOST_PATHS:
        return undecided("the formula is too long to write out; `derive` keeps it in layers")
    x = sympy.symbols(f"x1:{network.inputs + 1}", real=True)
    value, product = _value_and_product(network, x, unspecified)
    return decide.equal(value.jacobian(x), product)


def two_blocks() -> Iterator[Step]:
    """Two blocks, the first with $W̃₁ = I$."""
    network = MLP.symbolic([2, 2, 2, 1])
    yield Step.given("The network:", network)
    yield Step(
        "For any activation $σ$ in place of $tanh$, the derivative of the formula is the product "
        "of these matrices. Here $a_{li}$ is entry $i$ of $a_l$.",
        equals_the_derivative(network),
        dict(calculus.gradient_product(network).factors),
    )


theorem.step(
    "Block $l$ has the Jacobian $W̃_l Ψ_l W_l$.",
    "It is an affine map with matrix $W_l$, then $σ$ in each coordinate, then an affine map with "
    "matrix $W̃_l$.",
    InCoq("backpropagation", "KK-3.16"),
)
theorem.step(
    "$∇Φ(x)ᵀ$ is the product of these Jacobians, with the last block on the left.",
    "$Φ$ is the composition of its blocks, which are $C¹$, so the chain rule applies.",
    Symbolically("widths 2-2-2-1", two_blocks),
    uses=["KK-3.1"],
)
