"""A non-augmented MLP of full rank has no critical point.

Let $Φ$ be a scalar MLP whose widths never increase, whose matrices have full rank, and whose
activations are $C¹$ and strictly monotone in the paper's sense: $σ′ > 0$ throughout, or $σ′ < 0$.
Then $∇Φ$ is nowhere zero.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    ByProve,
    Fact,
    InCoq,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    morse,
)
from symmorse.lazy import sympy
from theorems.mlp.surgery import mlp_example, with_outer_symbols

theorem = Theorem(
    "KK-3.16",
    "A non-augmented MLP of full rank has no critical point",
    paper=KK,
    label="Theorem 3.16",
    standing=Standing.HOLDS,
    uses=("KK-3.6", "KK-3.15", "KK-C.1"),
    certifies=Fact.NO_CRITICAL_POINT,
)
theorem.setting(conditions.scalar_output)
theorem.assume(conditions.non_augmented)
theorem.assume(conditions.full_rank)
theorem.assume(conditions.regular_activations)


@theorem.conclude
def gradient_is_not_zero(network: MLP, x: Vector) -> Verdict:
    """The gradient at $x$ is not zero."""
    return ~morse.is_critical(network, x)


@theorem.conclude
def no_critical_point(network: MLP, budget: Budget) -> Verdict:
    """The network is of class C1."""
    return conditions.has_class(morse.critical_points(network, budget), "C1")


def right_inverse() -> Iterator[Step]:
    """The gradient has a right inverse."""
    W = sympy.Matrix(2, 3, sympy.symbols("w₁₁ w₁₂ w₁₃ w₂₁ w₂₂ w₂₃"))
    outer, slopes = sympy.Matrix([sympy.symbols("w̃₁ w̃₂")]), sympy.diag(*sympy.symbols("σ′₁ σ′₂"))
    yield Step.given("The factors:", {"W̃": outer, "Ψ": slopes, "W": W})
    gradient = outer * slopes * W
    right = W.T * (W * W.T).adjugate() * slopes.adjugate() * outer.T
    scale = (W * W.T).det() * slopes.det() * (outer * outer.T).det()
    yield Step(
        "$∇Φᵀ$ times a column is $det(WWᵀ) · det Ψ · |W̃|²$, and the hypotheses keep that from "
        "zero.",
        decide.equal(gradient * right, scale),
        {"∇Φ": gradient.T},
    )


theorem.step(
    "$∇Φ(x)ᵀ = W̃_L Ψ_L W_L ⋯ W̃₁ Ψ₁ W₁$, where $Ψ_l$ is the diagonal matrix of the slopes $σ′$ in "
    "layer $l$.",
    "This is the chain rule.",
    InCoq("backpropagation"),
    uses=["KK-3.15"],
)
theorem.step(
    "Every factor has full rank, and from right to left their dimensions never increase.",
    "Each $Ψ_l$ is square with no zero on its diagonal. The rest is the hypotheses.",
    InCoq("no_output_has_a_critical_point"),
)
theorem.step(
    "So the row $∇Φ(x)ᵀ$ has rank 1, and is not zero.",
    "Such a product has full rank.",
    InCoq("non_augmented_has_no_critical_point"),
    Symbolically("widths 3-2-1", right_inverse),
    ByProve("4-4-3-2-1", "any"),
    uses=["KK-C.1"],
)


three_two_one = Theorem(
    "KK-3.17",
    "A 3-2-1 network of full rank has no critical point",
    paper=KK,
    label="Example 3.17",
    standing=Standing.HOLDS,
    uses=("KK-3.15", "KK-3.16"),
    statement="The gradient of a 3-2-1 network with $σ′ ≠ 0$ is a combination of the two rows of "
    "$W₁$. It vanishes only if those rows are dependent or $W̃₁$ is zero.",
)


def combination_of_rows() -> Iterator[Step]:
    """The gradient."""
    network, x = with_outer_symbols(mlp_example("KK-3.17")), sympy.symbols("x1:4", real=True)
    yield Step.given("The activation is free. We take softplus.", network, figure="Figure 3.6")
    W, outer = (matrix.to_sympy() for matrix in network.weights)
    slopes = sympy.symbols("σ′₁ σ′₂")
    gradient = outer[0] * slopes[0] * W[0, :] + outer[1] * slopes[1] * W[1, :]
    a = W * sympy.Matrix(x) + network.layers[0].b.to_sympy()
    meaning = dict(zip(slopes, map(network.activations[0].derivative, a), strict=True))
    yield Step(
        "With $σ′_i$ for the slope of neuron $i$ and $r_i$ for row $i$ of $W₁$, the gradient is "
        "$w̃₁σ′₁r₁ + w̃₂σ′₂r₂$.",
        decide.equal(network.formula(x).jacobian(x), gradient.xreplace(meaning)),
        {"∇Φ": gradient.T},
    )


three_two_one.step(
    "$∇Φᵀ = w̃₁σ′₁r₁ + w̃₂σ′₂r₂$, where $r₁$ and $r₂$ are the rows of $W₁$, and $W̃₁ = (w̃₁, w̃₂)$.",
    "This is $W̃₁Ψ₁W₁$, written out.",
    Symbolically("softplus", combination_of_rows),
    uses=["KK-3.15"],
)
three_two_one.step(
    "If it vanishes and the rows are independent, then $W̃₁ = 0$.",
    "Both coefficients $w̃_iσ′_i$ are then zero, and the slopes are not.",
)
