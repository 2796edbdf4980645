"""A linear field gives both classes.

Take two inputs, two states and the field $h′ = h$. Then $Φ$ is of class C3 if $W̃W = 0$, and
otherwise of class C1. Both happen with $rank W = 1$, so both classes of Theorem 4.17 occur.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Erratum,
    NeuralODE,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Verdict,
    conditions,
    decide,
    families,
    morse,
)
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-4.19",
    "A linear field gives both classes",
    paper=KK,
    label="Example 4.19",
    standing=Standing.FAULTY,
    about=NeuralODE,
    erratum=Erratum(
        "The domain is printed as $ℝ$, and $rank W = 1$ is taken to make the second row $α$ times "
        "the first. No such $α$ exists for $W = (0, 0; 1, 0)$, and $α = −w̃₁/w̃₂$ needs $w̃₂ ≠ 0$.",
        "The domain is $ℝ²$, and the class is C3 exactly when $W̃W = 0$.",
    ),
)


def exceptional_set() -> sympy.Basic:
    """The weights of Example 4.19 that give class C3, exactly; v stands for w̃."""
    return families.exceptional_set(shared.stored("KK-4.19"), shared.limited(None))


@theorem.setting
def is_the_example(network: NeuralODE) -> bool:
    """It has two inputs, one output and the field $(h₁, h₂)$."""
    return network.widths == (2, 2, 1) and network.field == shared.stored("KK-4.19").field


@theorem.conclude
def class_follows_the_product(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C3 if $W̃W = 0$, and otherwise C1."""
    W, readout = network.weights
    found = morse.critical_points(network, shared.limited(budget))
    return conditions.has_class(found, "C3" if (readout @ W).is_zero else "C1")


@theorem.example
def with_symbolic_weights() -> Iterator[Step]:
    """The gradient at $T = 1$."""
    network, (alpha, *x) = shared.with_tildes(shared.stored("KK-4.19")), shared.symbols("α x1 x2")
    W, readout = (M.to_sympy() for M in network.weights)
    gradient = sympy.Matrix([shared.solved(network, *x)]).jacobian(x)
    yield Step.given("The network:", network)
    expected = sympy.E * (readout * W)
    yield Step("$∇Φᵀ = e · W̃W$ at every $x$.", decide.equal(gradient, expected), {"∇Φ": expected.T})
    proportional = gradient.xreplace({W[1, j]: alpha * W[0, j] for j in (0, 1)})
    printed = sympy.E * (readout[0] + alpha * readout[1]) * W[0, :]
    yield Step(
        "If the second row of $W$ is $α$ times the first, this is the paper's gradient.",
        decide.equal(proportional, printed),
        {"∇Φ": printed.T},
    )


@theorem.example
def the_exceptional_weights() -> Iterator[Step]:
    """Real arithmetic settles all weights at once."""
    network = shared.stored("KK-4.19")
    W, readout = (M.to_sympy() for M in network.weights)
    vanishes = sympy.And(*(sympy.Eq(entry, 0) for entry in readout * W))
    yield Step(
        "The class is C3 exactly when $W̃W = 0$.",
        shared.equivalent(exceptional_set(), vanishes),
        printed="C3 when $α = −w̃₁/w̃₂$ or $W = 0$",
    )
    others = families.common_class(network, [~vanishes], shared.limited(None))
    yield Step("All other weights give C1.", others.verdict & (others.morse_class == "C1"))


theorem.step(
    "$Φ(x) = exp(T) W̃(Wx + b) + b̃$, so $∇Φᵀ = exp(T) W̃W$ at every $x$.",
    "The solution of $h′ = h$ from $a$ is $exp(t) a$.",
    Symbolically("T = 1", with_symbolic_weights),
)
theorem.step(
    "The class is C1 if $W̃W ≠ 0$, and C3 if $W̃W = 0$.",
    "In the second case every point is critical, and the Hessian of an affine map is zero.",
    Symbolically("T = 1", the_exceptional_weights),
)
theorem.step(
    "Each $W$ of rank 1 gives both classes, for suitable $W̃ ≠ 0$.",
    "The rows $W̃$ with $W̃W = 0$ form a line in the plane.",
)


@theorem.example
def a_case_that_is_missed() -> Iterator[Step]:
    """A matrix of rank 1 for which there is no $α$."""
    network = shared.stored("KK-4.19-erratum")
    first, second = (network.lift.W.select([i]).T for i in (0, 1))
    yield Step.given("The first row of $W$ is zero.", network, erratum=True)
    yield Step(
        "$W$ has rank 1, but its second row is no multiple of its first.",
        network.lift.W.rank() == 1 and first.solve(second) is None,
        erratum=True,
    )
    yield Step(
        "The class is C3, though $W ≠ 0$ and $w̃₂ = 0$.",
        conditions.has_class(morse.critical_points(network, shared.limited(None)), "C3"),
        printed="C1 unless $α = −w̃₁/w̃₂$ or $W = 0$",
        erratum=True,
    )
