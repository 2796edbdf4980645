"""A softplus 1-2-1 network is almost surely Morse.

Let $Φ = w̃₁ softplus(a₁) + w̃₂ softplus(a₂)$ with $a_i = w_i x + b_{1i}$, where no weight is zero
and $w₁ ≠ w₂$. A critical point can be degenerate only if $w̃₁w̃₂ < 0$, and only at
$h = (log(−w̃₂/w̃₁) − b₁₁ + b₁₂)/(w₁ − w₂)$. For almost all weights there is no such point.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from symmorse import (
    KK,
    MLP,
    Erratum,
    Network,
    OnExample,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Verdict,
    conditions,
    decide,
    families,
    undecided,
)
from symmorse.lazy import sympy
from symmorse.networks import SOFTPLUS, layered
from theorems.mlp.surgery import (
    classes_along,
    intervals_text,
    is_of_class,
    mlp_example,
    with_outer_symbols,
)

theorem = Theorem(
    "KK-3.24",
    "A softplus 1-2-1 network is almost surely Morse",
    paper=KK,
    label="Example 3.24",
    standing=Standing.HOLDS,
    uses=("KK-3.15", "KK-3.22", "KK-B.3"),
)


@theorem.setting
def softplus_1_2_1(network: MLP) -> bool:
    """The network has widths 1-2-1 and softplus, on the whole line."""
    has_shape = network.widths == network.layer_widths == (1, 2, 1)
    return has_shape and set(network.layers[0].sigmas) == {SOFTPLUS} and not network.domain


@theorem.assume
def generic(network: MLP) -> bool:
    """No weight is zero, and $w₁ ≠ w₂$."""
    w, v = (W.entries for W in network.weights)
    return all(w + v) and w[0] != w[1]


@conditions.for_symbols(generic)
def where_generic(network: Network) -> Any:
    w, _, v = _weights(layered(network))
    return sympy.And(*(sympy.Ne(weight, 0) for weight in (*w, *v)), sympy.Ne(*w))


@theorem.conclude
def one_suspect(network: MLP) -> Verdict:
    """The class is C3 exactly when $w̃₁w̃₂ < 0$ and $h$ is a critical point."""
    (w1, w2), (b1, b2), (v1, v2) = _weights(network)
    is_morse = is_of_class(network, "C1", "C2")
    if v1 * v2 >= 0 or w1 == w2:
        return is_morse
    x, h = sympy.Symbol("x", real=True), (sympy.log(-v2 / v1) - b1 + b2) / (w1 - w2)
    is_regular = decide.nonzero(network.formula([x])[0].diff(x).subs(x, h))
    if is_regular.is_undecided:
        return undecided("the slope at h is not separated from zero")
    return is_morse if is_regular.is_proved else ~is_morse


def _weights(network: MLP) -> tuple[Any, Any, Any]:
    inner, outer = network.layers
    return inner.W.to_sympy(), inner.b.to_sympy(), outer.W.to_sympy()


@theorem.example
def hessian_at_a_critical_point() -> Iterator[Step]:
    """The Hessian at a critical point."""
    network, x = with_outer_symbols(mlp_example("KK-3.24")), sympy.Symbol("x", real=True)
    yield Step.given("Write $e_i = exp(−a_i)$.", network, figure="Figure 3.7")
    (w1, w2), (b1, b2), (v1, v2) = _weights(network)
    value, (e1, e2) = network.formula([x])[0], sympy.symbols("e1 e2", positive=True)
    meaning = {e1: sympy.exp(-w1 * x - b1), e2: sympy.exp(-w2 * x - b2)}
    slope = w1 * v1 / (1 + e1) + w2 * v2 / (1 + e2)
    bend = w1**2 * v1 * e1 / (1 + e1) ** 2 + w2**2 * v2 * e2 / (1 + e2) ** 2
    yield Step(
        "The derivatives are these.",
        decide.equal([value.diff(x), value.diff(x, 2)], [slope.subs(meaning), bend.subs(meaning)]),
        {"Φ′": slope, "Φ″": bend},
    )
    critical = {w2: -w1 * v1 * (1 + e2) / (v2 * (1 + e1))}
    factored = v1 / v2 * w1**2 / (1 + e1) ** 2 * (v2 * e1 + v1 * e2)
    yield Step(
        "Solving $Φ′ = 0$ for $w₂$ makes $Φ″$ a multiple of $g = w̃₂e₁ + w̃₁e₂$.",
        decide.equal([slope.subs(critical), bend.subs(critical)], [0, factored]),
        {"Φ″": factored},
    )
    h = (sympy.log(-v2 / v1) - b1 + b2) / (w1 - w2)
    yield Step(
        "$g = 0$ means $a₁ − a₂ = log(−w̃₂/w̃₁)$, which holds at $x = h$.",
        decide.equal((w1 - w2) * h + b1 - b2, sympy.log(-v2 / v1)),
        {"h": h},
    )


@theorem.example
def exceptions_on_a_line() -> Iterator[Step]:
    """The exceptional set on one line of weights."""
    values = {"w1": 1, "w2": 2, "b11": 0, "b12": 0, "v1": "alpha", "v2": 1}
    family = mlp_example("KK-3.24").substitute(values)
    yield Step.given("Let $w̃₁ = α$ run from −4 to 1.", family)
    found = classes_along(family, "alpha", -4, 1)
    escapes = [gap.exact for gap in found.gaps if gap.cause == families.Cause.INFINITY]
    yield Step(
        "The network is Morse for all but a millionth of this range, at most. At −2 and at 0, a "
        "critical point escapes to infinity.",
        found.verdict & (found.open_share < 1e-6 and escapes == [-2, 0]),
        intervals_text(found),
    )
    folds = [gap.range for gap in found.gaps if gap.cause == families.Cause.FOLD]
    alpha, x = -1 - sympy.sqrt(2), sympy.Symbol("x", real=True)
    slope = family.substitute({"alpha": alpha}).formula([x]).diff(x).subs(x, sympy.log(-alpha))
    is_inside = decide.any(
        decide.less(sympy.Rational(low), alpha) & decide.less(alpha, sympy.Rational(high))
        for low, high in folds
    )
    yield Step(
        "Two critical points merge in the gap about $α = −1 − √2$. For that $α$ the point "
        "$h = log(−α)$ of Example 3.24 is critical, and so degenerate.",
        is_inside & decide.equal(slope, 0),
    )


theorem.step(
    "With $e_i = exp(−a_i)$, the derivatives are $Φ′ = ∑ w_i w̃_i/(1 + e_i)$ and "
    "$Φ″ = ∑ w_i² w̃_i e_i/(1 + e_i)²$. At a critical point, $Φ″ = w̃₁w₁²g/(w̃₂(1 + e₁)²)$ with "
    "$g = w̃₂e₁ + w̃₁e₂$.",
    "The derivative of $softplus(a)$ is $1/(1 + exp(−a))$. Solve $Φ′ = 0$ for $w₂$, and put that "
    "into $Φ″$.",
    Symbolically("all weights", hessian_at_a_critical_point),
)
theorem.step(
    "So a critical point $x$ is degenerate exactly when $w̃₁w̃₂ < 0$ and $x = h$.",
    "$g = 0$ says that $exp(a₁ − a₂) = −w̃₂/w̃₁$. This needs a positive right side, and then has "
    "the one solution $h$, since $w₁ ≠ w₂$.",
)
theorem.step(
    "For almost all weights, $Φ$ is Morse.",
    "The widths 1-2-1 are augmented, and softplus is smooth with a positive derivative.",
    OnExample(exceptions_on_a_line),
    uses=["KK-3.22"],
)


lemma = Theorem(
    "KK-B.3",
    "The exceptional weights of the softplus 1-2-1 network are a null set",
    paper=KK,
    label="Lemma B.3",
    standing=Standing.FAULTY,
    uses=("KK-3.19",),
    statement="Let $Φ = w̃₁ softplus(a₁) + w̃₂ softplus(a₂)$ with $a_i = w_i x + b_{1i}$, as in "
    "Example 3.24. The weights and biases for which $Φ$ has a degenerate critical point form a "
    "null set.",
    erratum=Erratum(
        "The last factor of the derivative of $g$ has wrong signs, which changes the set that is "
        "excluded. The proof also infers measure zero from an empty interior.",
        "The factor is $w₁h − 1 − exp(−a₁)$. The claim follows from Theorem 3.22, or by shifting "
        "both biases, as in the proof given here.",
    ),
)
lemma.example(exceptions_on_a_line)


@lemma.example
def derivative_of_g() -> Iterator[Step]:
    """The derivative in the printed proof."""
    x, w1, v1, v2, epsilon = sympy.symbols("h w₁ w̃₁ w̃₂ epsilon", real=True)
    e1, e2 = sympy.symbols("e1 e2", positive=True)
    moved_e1 = e1 * sympy.exp(-epsilon * x)
    moved = v2 * moved_e1 + v1 * w1 / (w1 + epsilon) * (1 + moved_e1) / (1 + e1) * e2
    yield Step.given(
        "At a degenerate critical point $h$, let $e_i = exp(−a_i)$, so that $g = w̃₂e₁ + w̃₁e₂$ is "
        "zero. The paper moves $w₁$ by $ε$, and $w̃₁$ so that $h$ stays critical.",
        {"g(ε)": moved},
        erratum=True,
    )
    slope = moved.diff(epsilon).subs({epsilon: 0, v2: -v1 * e2 / e1})
    front = v1 * e2 / (w1 * (1 + e1))
    yield Step(
        "The last factor of its derivative is $w₁h − 1 − e₁$.",
        decide.equal(slope, front * (w1 * x - 1 - e1))
        & ~decide.equal(slope, front * (1 + e1 + w1 * x)),
        {"g′(0)": front * (w1 * x - 1 - e1)},
        printed="the factor $1 + e₁ + w₁h$",
        erratum=True,
    )


def slope_at_h() -> Iterator[Step]:
    """The slope where $e₂ = ρe₁$."""
    w1, w2, v1, e1, rho = sympy.symbols("w₁ w₂ w̃₁ e₁ rho", real=True)
    slope = w1 * v1 / (1 + e1) - w2 * rho * v1 / (1 + rho * e1)
    factored = v1 * (rho * (w1 - w2) * e1 - rho * w2 + w1) / ((1 + e1) * (1 + rho * e1))
    yield Step("With $w̃₂ = −ρw̃₁$, it is this.", decide.equal(slope, factored), {"Φ′(h)": factored})


lemma.step(
    "Leave out the hyperplanes on which a weight is zero or $w₁ = w₂$, which are null. Elsewhere, "
    "a degenerate critical point needs $ρ = −w̃₂/w̃₁ > 0$, and lies at the one point $h$ where "
    "$e₂ = ρe₁$, with $e_i = exp(−a_i)$.",
    "This is steps 1 and 2 of the proof of Example 3.24.",
    uses=["KK-3.24"],
)
lemma.step(
    "It exists exactly when $ρ(w₁ − w₂)e₁ = ρw₂ − w₁$ at $h$.",
    "$Φ′ = 0$ says that $w₁(1 + e₂) = ρw₂(1 + e₁)$. Put $e₂ = ρe₁$.",
    Symbolically("all weights", slope_at_h),
)
lemma.step(
    "These weights form a null set.",
    "Adding $t$ to both biases keeps $ρ$ and $h$, and multiplies $e₁$ by $exp(−t)$. So the "
    "equation, which defines a Borel set, holds for at most one $t$ on each such line, and "
    "Fubini's theorem applies.",
    OnExample(exceptions_on_a_line),
)
