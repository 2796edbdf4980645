"""If the mixed second derivatives have full rank, almost every member of a family is Morse.

Let Λ(x, v) be smooth on open sets of inputs x ∈ Rⁿ and parameters v. If ∂²Λ/∂v∂x has rank n
everywhere, then Λ(·, v) is a Morse function for almost all v. This follows from Sard's theorem,
and says nothing about any one v. A case is about the neighbourhood of one point.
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
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import PRECISIONS, jacobian_at, jet_at, values_at
from symmorse.lazy import sympy
from symmorse.runtime import working_precision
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
    """At x, the derivative of ∇Φ by the weights and biases has rank n."""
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


@theorem.derive
def one_layer_can_suffice() -> Iterator[Step]:
    """A 2-2-1 network, and the weights and bias of its first neuron."""
    network, x = MLP.symbolic([2, 2, 1]), sympy.symbols("x1:3", real=True)
    value, first = network.formula(x), network.layers[0]
    gradient, W, b = value.jacobian(x).T, first.W.to_sympy(), first.b.to_sympy()
    columns = [gradient.diff(W[0, j]) - x[j] * gradient.diff(b[0]) for j in range(2)]
    yield Step(
        "∂∇Φ/∂wⱼ − xⱼ ∂∇Φ/∂b = (∂Φ/∂b) eⱼ, so the rank is n wherever ∂Φ/∂b ≠ 0",
        decide.equal(sympy.Matrix.hstack(*columns), value.diff(b[0])[0] * sympy.eye(2)),
        value.diff(b[0])[0],
    )


@theorem.unpack
def at_a_point(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    yield {"x": x or centre(network)}


example = Theorem(
    "KK-3.21",
    "v₁x² + v₂x is Morse unless v = 0",
    paper=KK,
    label="Example 3.21",
    standing=Standing.HOLDS,
    uses=("KK-3.20",),
    statement="The family v₁x² + v₂x meets the rank condition, and its only member that is not "
    "Morse is zero.",
)


@example.assume
def nonzero(v: Vector) -> bool:
    """v is not zero."""
    return any(v)


@example.conclude
def is_morse(v: Vector) -> Verdict:
    """v₁x² + v₂x is of class C1 or C2."""
    network = MLP([Layer([[1], [1]], None, [{"expr": "t**2"}, "identity"]), Layer([v])])
    return is_of_class(network, "C1", "C2")


@example.example
def mixed_derivative() -> Iterator[Step]:
    """The rank condition, and the three kinds of member."""
    x, *v = sympy.symbols("x v1 v2")
    mixed = sympy.Matrix([v[0] * x**2 + v[1] * x]).diff(x).jacobian(v)
    yield Step("∂²Λ/∂v∂x has rank 1", decide.equal(mixed, [2 * x, 1]), mixed, printed="(2x, 1)")
    zero, one = Fraction(0), Fraction(1)
    yield Step("x² and x are Morse", is_morse((one, zero)) & is_morse((zero, one)))
    yield Step("zero is not", ~is_morse((zero, zero)))
