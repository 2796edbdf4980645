"""Networks with a bottleneck can be of every class: one example for each case of Theorem 3.25."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Erratum,
    Layer,
    OnExample,
    Standing,
    Step,
    Theorem,
    conditions,
    decide,
    morse,
)
from symmorse.exact import vector
from symmorse.lazy import sympy
from theorems.bottleneck.factors import halves, symbolic_factors
from theorems.bottleneck.four_cases import case_of, z_and_y
from theorems.mlp.surgery import classes_along, intervals_text, is_of_class, mlp_example

FREE = "The paper leaves the biases and the increasing activations free."

part_a = Theorem(
    "KK-3.26a",
    "A bottleneck of class C1",
    paper=KK,
    label="Example 3.26(a)",
    standing=Standing.HOLDS,
    uses=("KK-3.25a",),
    statement="On $ℝ²$, let $W₁ = W₂ = (1, 1)$, $W̃₁ = (1; 1)$ and $W̃₂ = 1$, with any biases and "
    "$σ′ > 0$. This network is in case (a) of Theorem 3.25, and has no critical point.",
)


@part_a.example
def increasing() -> Iterator[Step]:
    """The network of Example 3.26(a), of class C1."""
    network = mlp_example("KK-3.26a")
    yield Step.given(f"{FREE} We take zero and softplus.", network, figure="Figure 3.8(a)")
    yield from z_and_y(network)
    yield Step(
        "The ranks are full and $Z₁$ is never zero, so this is case (a).",
        conditions.full_rank(network) & (case_of(network) == "a"),
    )
    yield Step("Decided without the theorem, the class is C1.", is_of_class(network, "C1"))


part_a.step(
    "The widths 2-1-2-1-1 fall to the first bottleneck, layer 1, and there "
    "$Z₁ = W̃₂Ψ₂W₂W̃₁ = 2σ′(a₂)$.",
    "$W₂W̃₁ = 2$.",
    OnExample(increasing),
)
part_a.step(
    "So there is no critical point.",
    "$Z₁$ is never zero, and every matrix has full rank.",
    uses=["KK-3.25a"],
)


part_b = Theorem(
    "KK-3.26b",
    "A constant bottleneck",
    paper=KK,
    label="Example 3.26(b)",
    standing=Standing.FAULTY,
    uses=("KK-3.25b",),
    statement="On $ℝ²$, let $W₁ = (1, 1)$, $W̃₁ = (1; 0)$, $W₂ = (0, 1)$ and $W̃₂ = 1$, with any "
    "biases and $σ′ > 0$. All ranks are full, but the network is constant. It is in case (b) of "
    "Theorem 3.25, and of class C3.",
    erratum=Erratum(
        "A slip: the middle expression for the gradient is that of part (a), which is not zero.",
        "Leave it out. The gradient is zero, as the paper concludes, because $W₂W̃₁ = 0$.",
    ),
)


@part_b.example
def constant() -> Iterator[Step]:
    """The network of Example 3.26(b), of class C3."""
    network = mlp_example("KK-3.26b")
    yield Step.given(f"{FREE} We take zero and softplus.", network, figure="Figure 3.8(b)")
    yield from z_and_y(network)
    yield Step("$Z₁$ vanishes, so this is case (b).", case_of(network) == "b")
    yield Step("Decided without the theorem, the class is C3.", is_of_class(network, "C3"))


@part_b.example
def middle_expression() -> Iterator[Step]:
    """The slip."""
    Z, Y = symbolic_factors(mlp_example("KK-3.26b"), 1)
    yield Step(
        "The product $Z₁Y₁$ is zero.",
        decide.equal(Z * Y, [0, 0]),
        printed="$2σ′(a₂)σ′(a₁) (1, 1)$, before it concludes $(0, 0)$",
        erratum=True,
    )


part_b.step(
    "The widths 2-1-2-1-1 fall to the first bottleneck, layer 1, and there $Z₁ = W̃₂Ψ₂W₂W̃₁$ is "
    "zero everywhere.",
    "$W₂W̃₁ = 0$.",
    OnExample(constant),
)
part_b.step(
    "So $Φ$ is constant, and every point is a degenerate critical point.",
    "$∇Φᵀ = Z₁Y₁$ is zero everywhere, and so is the Hessian.",
    uses=["KK-3.15"],
)


part_c = Theorem(
    "KK-3.26c",
    "A bottleneck of class C1 or C2, depending on α",
    paper=KK,
    label="Example 3.26(c)",
    standing=Standing.READING,
    uses=("KK-3.25c",),
    statement="On $ℝ$, let $W₁ = W₂ = (1; 1)$, $W̃₁ = (1, α)$ and $W̃₂ = (1, 1)$, with any biases "
    "and $C²$ activations with $σ′ > 0$. Write $σ′(a_{lk})$ for the slope of neuron $k$ of block "
    "$l$, and let $S$ be the set of values of $r(x) = −σ′(a₁₁)/σ′(a₁₂)$. This network is in case "
    "(c) of Theorem 3.25. It is of class C1 if $α ∉ S$. The set $S$ has positive measure, and for "
    "almost all $α ∈ S$ the class is C2.",
    erratum=Erratum(
        "Non-linear activations do not give $S$ positive measure: equal activations and biases "
        "give $S = {−1}$, and there $Φ$ is constant. Also, Theorem 3.25(c) says nothing about one "
        "line of weights, which is itself a null set.",
        "Assume that $r$ is not constant. Then $S$ is an interval, and Sard's theorem for $r$ "
        "gives C2 for almost all $α$ in it.",
    ),
)


@part_c.example
def depending_on_alpha() -> Iterator[Step]:
    """The network of Example 3.26(c), of class C1 or C2."""
    family = mlp_example("KK-3.26c")
    text = f"{FREE} We take $b₁ = b₂ = (1; −1)$ and softplus."
    yield Step.given(text, family, figure="Figure 3.8(c)")
    yield from z_and_y(family)
    yield Step(
        "The first entry of $Z₁$ is positive, so this is case (c), for example for $α = −2$.",
        case_of(family.substitute({"alpha": -2})) == "c",
    )
    x, e, slope = sympy.Symbol("x", real=True), sympy.E, family.activations[0].derivative
    yield Step(
        "$Φ′ = 0$ means $α = r(x) = −σ′(x + 1)/σ′(x − 1)$. This equals "
        "$−e² + (e² − 1) sigmoid(x + 1)$, so its values are $S = (−e², −1)$.",
        decide.equal(-slope(x + 1) / slope(x - 1), -(e**2) + (e**2 - 1) / (1 + sympy.exp(-x - 1))),
    )
    found = classes_along(family, "alpha", -10, 2)
    ends = [end for cell in found.cells if cell.morse_class == "C2" for end in found.interval(cell)]
    is_exact = not any(isinstance(end, float) for end in ends)
    classes = [cell.morse_class for cell in found.cells]
    yield Step(
        "The bifurcation diagram of $−10 ≤ α ≤ 2$, found without this formula, agrees: the class "
        "is C2 on $(−e², −1)$, with these exact ends, and C1 on either side.",
        classes == ["C1", "C2", "C1"] and is_exact and decide.equal(ends, [-(e**2), -1]),
        intervals_text(found),
    )


@part_c.example
def equal_biases() -> Iterator[Step]:
    """The set $S$ can be a point."""
    first, *rest = mlp_example("KK-3.26c").substitute({"alpha": -1}).layers
    network = MLP([Layer(first.W, None, first.activations), *rest])
    yield Step.given("With $b₁ = 0$ we have $S = {−1}$. Take $α = −1$.", network, erratum=True)
    yield Step(
        "$Φ$ is constant, so it is of class C3.",
        morse.is_constant(network),
        printed="$S$ has positive measure, and almost all $α ∈ S$ give C2",
        erratum=True,
    )


part_c.step(
    "$Z₁ = P · (1, α)$ and $Φ′ = P σ′(a₁₂)(α − r(x))$, where $P = σ′(a₂₁) + σ′(a₂₂) > 0$. So this "
    "is case (c), and $x$ is critical exactly when $r(x) = α$.",
    "Multiply out the product for the gradient. The widths 1-2-1-2-1 rise to layer 1 before the "
    "bottleneck, layer 2.",
    OnExample(depending_on_alpha),
    uses=["KK-3.15"],
)
part_c.step(
    "At a critical point, $Φ″ = −P σ′(a₁₂) r′(x)$. So the class is C1 for $α ∉ S$, C3 if $α$ is a "
    "critical value of $r$, and otherwise C2.",
    "In the product rule, the other terms keep the factor $α − r(x) = 0$.",
)
part_c.step(
    "If $r$ is not constant, $S$ is an interval of positive length, and almost all $α ∈ S$ give "
    "C2.",
    "$r$ is $C¹$ on $ℝ$, so its image is an interval, and by Sard's theorem its critical values "
    "form a null set.",
)


part_d = Theorem(
    "KK-3.26d",
    "A bottleneck where Z has a zero can be C2 or C3",
    paper=KK,
    label="Example 3.26(d)",
    standing=Standing.HOLDS,
    uses=("KK-3.25d", "KK-3.26c"),
    statement="On $ℝ$, let $W₁ = W₂ = (1; 1)$, $W̃₁ = (1, α)$ and $W̃₂ = (1, β)$, with $C²$ "
    "activations with $σ′ > 0$. Write $Φ = g(u(x))$ for its two blocks, and let $S$ be the set of "
    "$α$ for which $u$ has a critical point. For suitable $β$ the factor $Z₁ = g′(u) · (1, α)$ "
    "has a zero, which is case (d) of Theorem 3.25. Then the class can be C2, with $α ∉ S$, or "
    "C3, with $α ∈ S$.",
)


@part_d.example
def nondegenerate_zero() -> Iterator[Step]:
    """The network of Example 3.26(d), of class C2."""
    family = mlp_example("KK-3.26d")
    text = f"{FREE} We take $b₁ = b₂ = (1; −1)$ and softplus."
    yield Step.given(text, family, figure="Figure 3.8(d)")
    yield from z_and_y(family)
    network = family.substitute({"alpha": 1, "beta": -2})
    yield Step("For $α = 1$ and $β = −2$, $Z₁$ has a zero: case (d).", case_of(network) == "d")
    yield Step("Decided without the theorem, the class is C2.", is_of_class(network, "C2"))


@part_d.example
def degenerate_zero() -> Iterator[Step]:
    """The same matrices with other activations, of class C3."""
    network = mlp_example("KK-3.26d-degenerate")
    yield Step.given("Here $α = −4$ and $β = −1$. Write $Φ = g(u(x))$ for the two blocks.", network)
    u, g = halves(network, 2)
    yield Step("$u′(0) = 0$.", morse.is_critical(u, [0]))
    yield Step(
        "$u(0) = 0$ and $g′(0) = 0$, so $Z₁$ vanishes at the same point: case (d).",
        morse.is_critical(g, [0]) & (u.exact_value([0]) == vector([0]) and case_of(network) == "d"),
    )
    yield Step("Decided without the theorem, the class is C3.", is_of_class(network, "C3"))


@part_d.example
def zeros_apart() -> Iterator[Step]:
    """For class C3, $β$ must suit $α$."""
    network = mlp_example("KK-3.26d").substitute({"alpha": -2, "beta": -2})
    yield Step.given("The softplus network with $α = −2 ∈ S$ and $β = −2$:", network)
    yield Step(
        "It is in case (d), and $u$ has a critical point. But $u′$ and $Z₁$ vanish at different "
        "points, and the class is C2.",
        is_of_class(halves(network, 2)[0], "C2")
        & is_of_class(network, "C2")
        & (case_of(network) == "d"),
    )


part_d.step(
    "$Φ′ = g′(u)u′$, and at a zero of $Z₁$ the Hessian is $Φ″ = g″(u)u′²$.",
    "This is the chain rule, and a zero of $Z₁$ is one of $g′(u)$.",
)
part_d.step(
    "Class C2 occurs. Take $α ∉ S$, such as any $α > 0$, and for $g$ softplus with two different "
    "biases. Let $s₁$ and $s₂$ be its two slopes, and choose $β$ as the value of $−s₁/s₂$ at some "
    "$x$.",
    "$u′$ never vanishes, so the critical points are the zeros of $g′(u) = s₁ + βs₂$, and there "
    "is one. At each, $g″ = s₁(1 − s₁) + βs₂(1 − s₂) = s₁(s₂ − s₁)$, which is not zero since the "
    "slope of softplus is injective.",
    OnExample(nondegenerate_zero),
)
part_d.step(
    "Class C3 occurs. Take $α ∈ S$ and a point $x$ with $u′(x) = 0$, and choose $β$ as the value "
    "of $−s₁/s₂$ at that same point.",
    "There $g′(u) = 0$ and $u′ = 0$, so $Z₁ = 0$ and $Φ′ = Φ″ = 0$.",
    OnExample(degenerate_zero),
)
