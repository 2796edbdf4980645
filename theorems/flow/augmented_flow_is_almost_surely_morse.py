"""Augmented neural ODEs are almost surely Morse.

Fix a $C²$ field, and more states than inputs. Among the weights $(W, W̃, b, b̃)$ for which the flow
reaches $T$, all but a set of measure zero give a map $Φ$ of class C1 or C2.

This certifies no given network. A case tests the rank condition in step 2 of the proof.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from symmorse import (
    KK,
    Box,
    Budget,
    Network,
    NeuralODE,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    as_verdict,
    conditions,
    decide,
    families,
    morse,
    refuted,
)
from symmorse.enclosure import ball_matrix
from symmorse.exact import full_rank_condition, rational
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-4.14",
    "Augmented neural ODEs are almost surely Morse",
    paper=KK,
    label="Theorem 4.14",
    standing=Standing.HOLDS,
    uses=("KK-3.20", "KK-4.9", "KK-4.10", "KK-4.13"),
    about=NeuralODE,
)
theorem.setting(conditions.scalar_output)
theorem.setting(shared.twice_differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.setting
def augmented(network: NeuralODE) -> Verdict:
    """There are more states than inputs."""
    return as_verdict(network.states > network.inputs, shared.shape_of(network))


@theorem.assume
def full_rank(network: NeuralODE) -> bool:
    """$W$ has full rank."""
    return network.lift.W.has_full_rank()


@conditions.for_symbols(full_rank)
def where_full_rank(network: Network) -> Any:
    return full_rank_condition(network.weights[0])


@theorem.conclude
@shared.by_enclosures
def readout_moves_the_gradient(
    network: NeuralODE, x: Vector, budget: Budget | None = None
) -> Verdict:
    """The mixed derivative $∂²Φ/∂W̃∂x = WᵀY(T)ᵀ$ has rank $n$ at $x$."""
    if network.lift.W.kernel().shape[1]:
        return refuted("no read-out moves the gradient along the kernel of W")
    mixed = shared.enclosed(network, x, budget).jacobian * ball_matrix(network.lift.W)
    return decide.nonzero((mixed.transpose() * mixed).det())


def the_mixed_derivative() -> Iterator[Step]:
    """For the field of Example 4.15."""
    network, x = shared.with_tildes(shared.stored("KK-4.15")), shared.symbols("x")
    readout = network.readout.W.to_sympy()
    mixed = sympy.Matrix([shared.solved(network, x).diff(x)]).jacobian(readout)
    yield Step.given("The network:", network)
    yield Step(
        "The mixed derivative has rank 1 whenever $W ≠ 0$.",
        decide.nonzero(mixed, assuming=[full_rank_condition(network.lift.W)]),
        {"∂²Φ/∂W̃∂x": mixed},
    )


theorem.step(
    "It is enough to treat the weights in which $W$ has rank $n$.",
    "The others form a null set.",
    uses=["KK-4.8"],
)
theorem.step(
    "Fix such a $W$, and the biases. Where the flow reaches $T$, $Φ$ is $C²$ in $(x, W̃)$, and the "
    "derivative of $∇Φ$ by $W̃$ is $WᵀY(T)ᵀ$, which has rank $n$ everywhere.",
    "$Φ$ is $C²$ in $x$ and affine in $W̃$, on which the flow does not depend. Its gradient is "
    "$WᵀY(T)ᵀW̃ᵀ$, and the Jacobian $Y(T)$ of the flow is invertible.",
    Symbolically("widths 1-2-1 and one field", the_mixed_derivative),
    uses=["KK-4.1", "KK-4.9", "KK-4.10"],
)
theorem.step(
    "So for these $W$ and biases, $Φ$ is a Morse function for almost every $W̃$.",
    "A family whose mixed derivative is onto has almost only Morse members, by Sard's theorem.",
    uses=["KK-3.20"],
)
theorem.step(
    "Among the weights for which the flow reaches $T$, those that give a degenerate critical point "
    "lie in a measurable set whose slices in $W̃$ are null. So they form a null set.",
    "Consider the pairs of an $x$ and weights with $rank W = n$ from which the flow reaches $T$. "
    "They form an open set, in which $∇Φ = 0$ and $det H_Φ = 0$ cut out a countable union of "
    "compact sets. Its projection to the weights is such a union too. Step 3, on the open set of "
    "those $x$, applies to each slice, and Fubini's theorem to the whole.",
    uses=["KK-4.1"],
)


@theorem.example
def one_exception_on_a_line() -> Iterator[Step]:
    """The null set need not be empty."""
    family = NeuralODE([[1], [0]], ["0", "h1**3"], [["v", 1]])
    yield Step.given("This is $Φ(x) = vx + x³$.", family)
    for v, kind in (("−1", "C2"), ("0", "C3"), ("1", "C1")):
        found = morse.critical_points(family.substitute({"v": rational(v)}), shared.limited(None))
        yield Step(f"For $v = {v}$ the class is {kind}.", conditions.has_class(found, kind))


exponential_field = Theorem(
    "KK-4.15",
    "An exponential field, solved exactly",
    paper=KK,
    label="Example 4.15",
    standing=Standing.HOLDS,
    about=NeuralODE,
    statement="Take one input, two states and the field $(0, exp h₁)$, with $W = (w₁, w₂)ᵀ$ and "
    "$W̃ = (w̃₁, w̃₂)$. Unless $w₁ = 0$ or $w̃₂ = 0$, which is a set of measure zero, every critical "
    "point is non-degenerate.",
)


def exceptional_set() -> sympy.Basic:
    """The weights of Example 4.15 that give class C3, exactly; v stands for w̃."""
    return families.exceptional_set(shared.stored("KK-4.15"), shared.limited(None))


@exponential_field.setting
def is_the_example(network: NeuralODE) -> bool:
    """It has one input, one output and the field $(0, exp h₁)$."""
    return network.widths == (1, 2, 1) and network.field == shared.stored("KK-4.15").field


@exponential_field.assume
def generic_weights(network: NeuralODE) -> bool:
    """Neither $w₁$ nor $w̃₂$ is zero."""
    return network.lift.W[0, 0] * network.readout.W[0, 1] != 0


@conditions.for_symbols(generic_weights)
def where_generic(network: Network) -> Any:
    W, readout = (M.to_sympy() for M in network.weights)
    return sympy.Ne(W[0], 0) & sympy.Ne(readout[1], 0)


@exponential_field.conclude
def is_morse(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C1 or C2."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1", "C2")


@exponential_field.example
def with_symbolic_weights() -> Iterator[Step]:
    """The output and its derivatives at $T = 1$."""
    network, x = shared.with_tildes(shared.stored("KK-4.15")), shared.symbols("x")
    w1, w2, v1, v2, b1, b2, c = shared.symbols("w1 w2 w̃1 w̃2 b1 b2 b̃")
    value, growth = shared.solved(network, x), sympy.exp(w1 * x + b1)
    expected = v1 * (w1 * x + b1) + v2 * (w2 * x + b2 + growth) + c
    yield Step.given("The network:", network)
    printed = "the same without the bias $b̃$"
    yield Step("Solving it gives:", decide.equal(value, expected), {"Φ(x)": expected}, printed)
    slope, curvature = v1 * w1 + v2 * w2 + v2 * w1 * growth, v2 * w1**2 * growth
    yield Step(
        "Its derivatives are:",
        decide.equal([value.diff(x), value.diff(x, 2)], [slope, curvature]),
        {"∇Φ(x)": slope, "H_Φ(x)": curvature},
    )


@exponential_field.example
def the_exceptional_weights() -> Iterator[Step]:
    """Real arithmetic settles all weights at once."""
    found, (w1, w2, v1, v2) = exceptional_set(), shared.symbols("w1 w2 v1 v2")
    yield Step(
        "The class is C3 exactly when $w̃₂w₁ = 0$ and $w̃₁w₁ + w̃₂w₂ = 0$. Then $Φ$ is constant.",
        shared.equivalent(found, sympy.Eq(v2 * w1, 0) & sympy.Eq(v1 * w1 + v2 * w2, 0)),
    )
    yield Step(
        "So class C3 needs $w̃₂ = 0$ or $w₁ = 0$, as the paper says.",
        decide.holds(sympy.Eq(v2, 0) | sympy.Eq(w1, 0), assuming=[found]),
    )


@exponential_field.example
def along_a_line_of_readouts() -> Iterator[Step]:
    """Both of the other classes occur."""
    family = shared.stored("KK-4.15").replace(
        W=[[1], [0]], b=None, W_out=[["alpha", 1]], b_out=None, domain=(-1, 1)
    )
    yield Step.given("This is $Φ(x) = αx + exp x$, which we take on $−1 < x < 1$.", family)
    found = families.diagram(family, ["alpha"], Box([(-4, 1)]), shared.limited(None))
    yield Step(
        "As $α$ runs from −4 to 1, the class is C1, then C2, then C1 again. The proved cells leave "
        "out less than a millionth of that range.",
        [cell.morse_class for cell in found.cells] == ["C1", "C2", "C1"]
        and found.open_share < 1e-6,
    )
    yield Step(
        "It changes where the minimum at $log(−α)$ crosses a wall, near $α = −e$ and $α = −1/e$.",
        decide.all(
            decide.less(Fraction(gap.range[0]), end) & decide.less(end, Fraction(gap.range[1]))
            for gap, end in zip(found.gaps, (-sympy.E, -1 / sympy.E), strict=True)
        ),
    )


exponential_field.step(
    "$Φ(x) = w̃₁(w₁x + b₁) + w̃₂(w₂x + b₂ + T exp(w₁x + b₁)) + b̃$.",
    "The state $h₁$ rests at $w₁x + b₁$, so $h₂$ grows at the constant rate $exp(w₁x + b₁)$.",
    Symbolically("T = 1", with_symbolic_weights),
)
exponential_field.step(
    "If $w₁ ≠ 0$ and $w̃₂ ≠ 0$, no critical point is degenerate.",
    "$Φ″(x) = w̃₂w₁²T exp(w₁x + b₁)$ is then nowhere zero.",
    Symbolically("T = 1", the_exceptional_weights),
)
exponential_field.step(
    "The other weights form a null set in $ℝ⁷$.", "They are the union of two hyperplanes."
)
