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
from theorems.mlp.gradient_is_a_matrix_product import jacobian_product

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
    """The gradient at x is not zero."""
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


example = Theorem(
    "KK-3.17",
    "A 3-2-1 network of full rank has no critical point",
    paper=KK,
    label="Example 3.17",
    standing=Standing.HOLDS,
    uses=("KK-3.15", "KK-3.16"),
    statement="The gradient of a 3-2-1 network is a combination of the two rows of W₁. It vanishes "
    "only if those rows are dependent or W̃₁ is zero.",
)


@example.example
def three_two_one() -> Iterator[Step]:
    """Symbolic weights, with softplus."""
    network, x = MLP.symbolic([3, 2, 1], "softplus"), sympy.symbols("x1:4", real=True)
    inner, outer = network.layers
    W, a = inner.W.to_sympy(), inner.W.to_sympy() * sympy.Matrix(x) + inner.b.to_sympy()
    c = [outer.W.to_sympy()[i] * inner.sigmas[i].derivative(a[i]) for i in range(2)]
    gradient = jacobian_product(network, x)
    yield Step(
        "∇Φ = c₁w₁ + c₂w₂ for the rows wᵢ of W₁, with cᵢ = w̃ᵢσ′(aᵢ)",
        decide.equal(network.formula(x).jacobian(x), c[0] * W[0, :] + c[1] * W[1, :]),
        gradient.T,
    )
    normal = W[0, :].cross(W[1, :])
    yield Step(
        "∇Φ × w₂ = c₁ w₁ × w₂ and w₁ × ∇Φ = c₂ w₁ × w₂, so ∇Φ = 0 forces c = 0 or dependent rows",
        decide.equal([gradient.cross(W[1, :]), W[0, :].cross(gradient)], [k * normal for k in c]),
    )
