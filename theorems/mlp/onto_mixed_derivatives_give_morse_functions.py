"""Onto mixed derivatives make almost every member Morse.

Let $Λ(x, v)$ be $C²$ on open sets of inputs $x ∈ ℝⁿ$ and parameters $v ∈ ℝᵖ$. If $∂²Λ/∂v∂x$ has
rank $n$ everywhere, then $Λ(·, v)$ is a Morse function for almost all $v$. This says nothing about
any one $v$.

In a case, $Λ$ is a network as a function of its weights and biases, near one point.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from flint import arb_mat

from symmorse import (
    KK,
    MLP,
    Case,
    Evidence,
    Layer,
    Matrix,
    OnExample,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import PRECISIONS, jacobian_at, jet_at, values_at, working_precision
from symmorse.lazy import sympy
from theorems.bottleneck.factors import z_is_zero_at
from theorems.mlp.almost_all_weights import almost_surely_morse_near
from theorems.mlp.surgery import centre, chain, is_of_class

theorem = Theorem(
    "KK-3.20",
    "Onto mixed derivatives make almost every member Morse",
    paper=KK,
    label="Lemma 3.20",
    standing=Standing.CITED,
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)


def _mixed_derivative(network: MLP, x: Vector, precision: int) -> arb_mat:
    """Rows with the span of the vectors ∂∇Φ/∂v, over all weights and biases v.

    Let δ = ∂Φ/∂a for the pre-activations a = Wh + b of a layer. Then ∂∇Φ/∂bᵢ = ∇δᵢ, and
    ∂∇Φ/∂Wᵢⱼ − hⱼ∇δᵢ = δᵢ∇hⱼ. So the span is that of the rows of ∇δ and of |δ|²∇h.
    """
    layers, rows = [Layer(Matrix.identity(network.inputs)), *chain(network)], []
    for k, layer in enumerate(layers[1:], 1):
        front = MLP([*layers[:k], Layer(layer.W, layer.b)])
        rest = MLP([Layer(Matrix.identity(layer.outputs), None, layer.sigmas), *layers[k + 1 :]])
        delta = jet_at(rest, values_at(front, x, precision), precision)
        rows += (delta.hessian * jacobian_at(front, x, precision)).tolist()
        size = sum(entry * entry for entry in delta.gradient)
        rows += (jacobian_at(MLP(layers[:k]), x, precision) * size).tolist()
    return arb_mat(rows)


@theorem.assume
def rank_condition(network: MLP, x: Vector) -> Verdict:
    """At $x$, the derivative of $∇Φ$ by the weights and biases has rank $n$."""
    for precision in PRECISIONS[:2]:
        with working_precision(precision):
            mixed = _mixed_derivative(network, x, precision)
            if (mixed.transpose() * mixed).det() > 0:
                return proved("its Gram determinant is positive", Evidence.ENCLOSURE)
    for layer, width in enumerate(network.widths[1:-1], 1):
        # With ∇Φᵀ = ZY and Z = 0, every ∂∇Φᵀ/∂v = (∂Z/∂v)Y is a mixture of the rows of Y.
        if width < network.inputs and z_is_zero_at(network, layer, x).is_proved:
            return refuted(f"Z{layer} is zero at x, so the rank is at most {width}")
    if sum(W.is_zero for W in network.weights) >= 2:
        return refuted("two matrices are zero, so no single weight moves the gradient")
    return undecided("its Gram determinant is not separated from zero")


theorem.conclude(almost_surely_morse_near)


theorem.step(
    "The pairs $(x, v)$ with $∇_xΛ = 0$ form a $C¹$ manifold $M$ of dimension $p$.",
    "The derivative of $∇_xΛ$ is $(H, D)$, with the Hessian $H$ and $D = ∂²Λ/∂v∂x$. It is onto "
    "because $D$ is, so the implicit function theorem applies.",
)
theorem.step(
    "If $x$ is a degenerate critical point for $v$, then $v$ is a critical value of the "
    "projection from $M$ to $ℝᵖ$.",
    "A non-zero $ξ$ with $Hξ = 0$ gives a tangent vector $(ξ, 0)$ of $M$, which the projection "
    "sends to zero.",
)
theorem.step(
    "Such $v$ form a null set.",
    "Sard's theorem holds for $C¹$ maps between manifolds of the same dimension.",
)


@theorem.unpack
def at_a_point(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    yield {"x": x or centre(network)}


parabolas = Theorem(
    "KK-3.21",
    "v₁x² + v₂x is Morse unless v = 0",
    paper=KK,
    label="Example 3.21",
    standing=Standing.HOLDS,
    uses=("KK-3.20",),
    statement="The family $Λ(x, v) = v₁x² + v₂x$ meets the rank condition of Lemma 3.20, and its "
    "only member that is not Morse is zero.",
)


@parabolas.assume
def nonzero(v: Vector) -> bool:
    """$v$ is not zero."""
    return any(v)


@parabolas.conclude
def is_morse(v: Vector) -> Verdict:
    """$v₁x² + v₂x$ is of class C1 or C2."""
    network = MLP([Layer([[1], [1]], None, [{"expr": "t**2"}, "identity"]), Layer([v])])
    return is_of_class(network, "C1", "C2")


def mixed_derivative() -> Iterator[Step]:
    """The rank condition."""
    x, *v = sympy.symbols("x v1 v2")
    value = v[0] * x**2 + v[1] * x
    yield Step.given("The family:", {"Λ": value})
    mixed = sympy.Matrix([value.diff(x)]).jacobian(v)
    yield Step("This row has rank 1.", decide.equal(mixed, [2 * x, 1]), {"∂²Λ/∂v∂x": mixed})


def three_members() -> Iterator[Step]:
    """The three kinds of member."""
    zero, one = Fraction(0), Fraction(1)
    yield Step("$x²$ and $x$ are Morse.", is_morse((one, zero)) & is_morse((zero, one)))
    yield Step("Zero is not.", ~is_morse((zero, zero)))


parabolas.step(
    "$∂²Λ/∂v∂x = (2x, 1)$ has rank 1.",
    "Its second entry is not zero.",
    Symbolically("all x and v", mixed_derivative),
)
parabolas.step(
    "$Λ(·, v)$ is Morse exactly when $v ≠ 0$.",
    "If $v₁ ≠ 0$, the second derivative $2v₁$ is not zero. If $v₁ = 0 ≠ v₂$, there is no critical "
    "point. If $v = 0$, every point is a degenerate one.",
    OnExample(three_members),
)
