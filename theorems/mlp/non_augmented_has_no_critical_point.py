"""A non-augmented MLP of full rank has no critical point.

Let Φ be a scalar MLP whose widths never increase, whose matrices have full rank, and whose
activations are C¹ with a derivative that never vanishes. Then ∇Φ is nowhere zero.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    Erratum,
    Fact,
    Standing,
    Step,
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
    standing=Standing.READING,
    uses=("KK-3.6", "KK-3.15", "KK-C.1"),
    certifies=Fact.NO_CRITICAL_POINT,
    erratum=Erratum(
        "The activations are called strictly monotone, which is not enough: the 1-1-1 network x³ "
        "is strictly increasing, has full rank, and has a degenerate critical point.",
        "Read strictly monotone as σ′ ≠ 0, as the paper glosses it and as its proof needs.",
    ),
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


@theorem.derive
def by_right_inverses() -> Iterator[Step]:
    """Every factor of the gradient has a right inverse, shown for widths 3-2-1."""
    W, outer = sympy.Matrix(2, 3, sympy.symbols("w1:7")), sympy.Matrix([sympy.symbols("v1:3")])
    slopes = sympy.diag(*sympy.symbols("s1:3"))
    gradient = outer * slopes * W
    right = W.T * (W * W.T).adjugate() * slopes.adjugate() * outer.T
    scale = (W * W.T).det() * slopes.det() * (outer * outer.T).det()
    yield Step(
        "∇Φᵀ times a column is det(WWᵀ) det Ψ |W̃|², which the hypotheses keep from zero",
        decide.equal(gradient * right, scale),
        gradient,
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
