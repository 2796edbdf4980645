"""An augmented MLP is a Morse function for almost all weights.

Let the widths be augmented and the activations C² with a derivative that never vanishes. Then,
outside a null set of weights and biases, the network is of class C1 or C2. This certifies no given
network. Only a degenerate critical point that all nearby networks share could refute it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from symmorse import (
    KK,
    MLP,
    Architecture,
    Erratum,
    Standing,
    Step,
    Theorem,
    Verdict,
    architecture,
    conditions,
    decide,
    undecided,
)
from symmorse.lazy import sympy
from theorems.mlp.almost_all_weights import almost_surely_morse
from theorems.mlp.onto_mixed_derivatives_give_morse_functions import (
    rank_condition,
)
from theorems.mlp.surgery import centre, is_of_class, one_block

theorem = Theorem(
    "KK-3.22",
    "Augmented MLPs are almost surely Morse",
    paper=KK,
    label="Theorems 3.22 and B.1",
    standing=Standing.HOLDS,
    aliases=("KK-B.1",),
    uses=("KK-3.6", "KK-3.15", "KK-3.20", "KK-C.1"),
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)


@theorem.assume
def augmented(network: MLP) -> bool:
    """The widths rise above the input width and then never increase."""
    return architecture(network) == Architecture.AUGMENTED


theorem.assume(conditions.full_rank)
theorem.assume(conditions.regular_activations)
theorem.conclude(almost_surely_morse)


@theorem.derive
def rank_at_the_centre(network: MLP) -> Iterator[Step]:
    """The rank condition for this network."""
    yield Step("it holds at the centre of the domain", rank_condition(network, centre(network)))


@theorem.example
def an_exception() -> Iterator[Step]:
    """tanh 2x − 2 tanh x, and a neighbour."""
    network = MLP(one_block([1, 2], [0, 0], [-2, 1], "tanh"))
    yield Step("it meets the rank condition at 0", rank_condition(network, centre(network)))
    yield Step("yet it is of class C3: one of the exceptions", is_of_class(network, "C3"))
    nearby = MLP(one_block([1, 2], [0, 0], [-199, 100], "tanh"))
    yield Step("with 1.99 for 2 it is of class C2", is_of_class(nearby, "C2"))


example = Theorem(
    "KK-3.24",
    "A softplus 1-2-1 network is almost surely Morse",
    paper=KK,
    label="Example 3.24",
    standing=Standing.HOLDS,
    uses=("KK-3.15", "KK-3.22", "KK-B.3"),
    statement="Let Φ = v₁ softplus(w₁x + b₁) + v₂ softplus(w₂x + b₂), with non-zero weights and "
    "w₁ ≠ w₂. A critical point can be degenerate only if v₁v₂ < 0, and only at "
    "h = (log(−v₂/v₁) − b₁ + b₂)/(w₁ − w₂).",
)


@example.setting
def softplus_1_2_1(network: MLP) -> bool:
    """The network has widths 1-2-1 and softplus, on the whole line."""
    is_softplus = [sigma.name for sigma in network.activations] == ["softplus"]
    return (
        network.widths == network.layer_widths == (1, 2, 1) and is_softplus and not network.domain
    )


@example.assume
def generic(network: MLP) -> bool:
    """No weight is zero, and w₁ ≠ w₂."""
    w, v = (W.entries for W in network.weights)
    return all(w + v) and w[0] != w[1]


@example.conclude
def one_suspect(network: MLP) -> Verdict:
    """The class is C3 exactly when v₁v₂ < 0 and h is a critical point."""
    inner, outer = network.layers
    (w1, w2), (b1, b2), (v1, v2) = inner.W.to_sympy(), inner.b.to_sympy(), outer.W.to_sympy()
    is_morse = is_of_class(network, "C1", "C2")
    if v1 * v2 >= 0 or w1 == w2:
        return is_morse
    x, h = sympy.Symbol("x", real=True), (sympy.log(-v2 / v1) - b1 + b2) / (w1 - w2)
    is_regular = decide.nonzero(network.formula([x])[0].diff(x).subs(x, h))
    if is_regular.is_undecided:
        return undecided("the slope at h is not separated from zero")
    return is_morse if is_regular.is_proved else ~is_morse


def _symbols() -> Any:
    return sympy.symbols("x w1 w2 v1 v2 b1 b2", real=True)


@example.example
def hessian_at_a_critical_point() -> Iterator[Step]:
    """Symbolic weights, with eᵢ = exp(−wᵢx − bᵢ)."""
    x, w1, w2, v1, v2, b1, b2 = _symbols()
    value = MLP.of([[[w1], [w2]], [[v1, v2]]], [[b1, b2], [0]], "softplus").formula([x])[0]
    e1, e2 = sympy.symbols("e1 e2", positive=True)
    meaning = {e1: sympy.exp(-w1 * x - b1), e2: sympy.exp(-w2 * x - b2)}
    slope = w1 * v1 / (1 + e1) + w2 * v2 / (1 + e2)
    bend = w1**2 * v1 * e1 / (1 + e1) ** 2 + w2**2 * v2 * e2 / (1 + e2) ** 2
    yield Step("the gradient", decide.equal(value.diff(x), slope.subs(meaning)), slope)
    yield Step("the Hessian", decide.equal(value.diff(x, 2), bend.subs(meaning)), bend)
    critical, g = {w2: -w1 * v1 * (1 + e2) / (v2 * (1 + e1))}, v2 * e1 + v1 * e2
    factored = v1 / v2 * w1**2 / (1 + e1) ** 2 * g
    verdict = decide.equal([slope.subs(critical), bend.subs(critical)], [0, factored])
    yield Step("where the gradient vanishes it is a multiple of g = v₂e₁ + v₁e₂", verdict, factored)
    h = (sympy.log(-v2 / v1) - b1 + b2) / (w1 - w2)
    ratio = sympy.exp(sympy.cancel((w1 - w2) * h + b1 - b2))
    yield Step("and g = 0 just where e₂/e₁ = −v₂/v₁, at h", decide.equal(ratio, -v2 / v1), h)


lemma = Theorem(
    "KK-B.3",
    "The exceptional weights of the softplus 1-2-1 network are a null set",
    paper=KK,
    label="Lemma B.3",
    standing=Standing.FAULTY,
    uses=("KK-3.19",),
    statement="In Example 3.24, the weights with a degenerate critical point are a null set.",
    erratum=Erratum(
        "The last factor of the derivative of g has a wrong sign, which changes the set that is "
        "excluded. The proof also infers measure zero from an empty interior.",
        "The factor is w₁h − 1 − exp(−a₁). The claim follows from Theorem 3.22.",
    ),
)


@lemma.example
def derivative_of_g() -> Iterator[Step]:
    """Move w₁ by ε, and v₁ so that x stays critical; differentiate g where g = 0."""
    x, w1, _, v1, v2, _, _ = _symbols()
    epsilon, (e1, e2) = sympy.Symbol("epsilon"), sympy.symbols("e1 e2", positive=True)
    moved_e1 = e1 * sympy.exp(-epsilon * x)
    moved_v1 = v1 * w1 / (w1 + epsilon) * (1 + moved_e1) / (1 + e1)
    slope = (v2 * moved_e1 + moved_v1 * e2).diff(epsilon).subs({epsilon: 0, v2: -v1 * e2 / e1})
    front = v1 * e2 / (w1 * (1 + e1))
    yield Step(
        "the last factor is w₁x − 1 − e₁",
        decide.equal(slope, front * (w1 * x - 1 - e1)),
        front * (w1 * x - 1 - e1),
        printed="the factor 1 + e₁ + w₁x",
    )
    yield Step("the printed factor differs", ~decide.equal(slope, front * (1 + e1 + w1 * x)))
