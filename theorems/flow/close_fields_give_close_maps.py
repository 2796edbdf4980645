"""Approximating the field approximates the map.

Suppose that neural ODEs can approximate every $Cʲ$ function uniformly on an open set $X$, and that
a parameterised field can approximate each of their fields uniformly. The paper claims that the
parameterised neural ODEs can then approximate every $Cʲ$ function uniformly on $X$.

We prove this on each compact subset of $X$. It rests on the following bound, which is what `check`
and `search` test. If $f$ is $K$-Lipschitz in the state and $‖f − g‖ < δ$, then the neural ODEs
with these fields differ by at most $‖W̃‖δ(exp(KT) − 1)/K$. All norms are the maximum norm.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from symmorse import (
    KK,
    MLP,
    Budget,
    Case,
    Erratum,
    InputError,
    Matrix,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    decide,
    proved,
    undecided,
)
from symmorse.calculus.flows import lipschitz_constant, maximum_norm
from symmorse.exact import rational, vector
from symmorse.lazy import sympy
from symmorse.networks import Expression
from theorems.flow import shared

theorem = Theorem(
    "KK-4.23b",
    "Approximating the field approximates the map",
    paper=KK,
    label="Theorem 4.23(b)",
    standing=Standing.OPEN,
    about=NeuralODE,
    erratum=Erratum(
        "The proof bounds the gap by $‖W̃‖δT$, having evaluated both fields along one solution. "
        "The solutions differ: for $f = h$, $g = h + δ/2$ and $T = 2$ the gap is "
        "$δ(e² − 1)/2 > 2δ$.",
        "Grönwall's inequality gives $‖W̃‖δ(exp(KT) − 1)/K$, where $f$ is $K$-Lipschitz round the "
        "solutions. That proves the claim on compact subsets of $X$. On all of $X$ there may be no "
        "such $K$, and the printed claim is neither proved nor refuted here.",
    ),
)


def gronwall_bound(network: NeuralODE, delta: Any, lipschitz: Any = None) -> sympy.Expr:
    """How far Φ can move when the field moves by at most δ. K is found if it is not given."""
    K = lipschitz_constant(network) if lipschitz is None else rational(lipschitz)
    if K is None:
        raise InputError("no global Lipschitz constant was found for the field; give one")
    if K < 0 or rational(delta) < 0:
        raise InputError(f"δ and K must not be negative, got {delta} and {K}")
    T = sympy.Rational(network.T)
    spread = (sympy.exp(K * T) - 1) / K if K else T
    return spread * maximum_norm(network.readout.W) * rational(delta)


def _shifted(network: NeuralODE, shift: Vector) -> NeuralODE:
    if isinstance(network.field, MLP):
        return network.replace(field=network.field.then(Matrix.identity(len(shift)), shift))
    pairs = zip(network.field, shift, strict=True)
    return network.replace(
        field=[Expression("+", (f, Expression("number", value=s))) for f, s in pairs]
    )


@theorem.setting
def lipschitz(network: NeuralODE) -> Verdict:
    """The field is globally Lipschitz in the state."""
    K = lipschitz_constant(network)
    return (
        undecided("no constant was found") if K is None else proved(f"K = {float(K):.4g} will do")
    )


@theorem.assume
def close(shift: Vector, delta: Fraction) -> bool:
    """The second field, here the first plus a constant, differs from it by less than $δ$."""
    return max(map(abs, shift)) < delta


@theorem.conclude
@shared.by_enclosures
def within_the_bound(
    network: NeuralODE, shift: Vector, delta: Fraction, x: Vector, budget: Budget | None = None
) -> Verdict:
    """At $x$ the outputs differ by at most $‖W̃‖δ(exp(KT) − 1)/K$."""
    if network.readout.W.is_zero:
        return proved("both outputs are the bias")
    one, other = (shared.enclosed(n, x, budget).values for n in (network, _shifted(network, shift)))
    bound = decide.enclose(gronwall_bound(network, delta))
    return decide.all(decide.less(abs(a - b), bound) for a, b in zip(one, other, strict=True))


@theorem.unpack
def with_a_small_shift(network: NeuralODE, x: Vector | None = None) -> Iterator[Case]:
    for case in shared.at_a_point(network, x):
        yield {**case, "shift": (Fraction(1, 200),) * network.states, "delta": Fraction(1, 100)}


theorem.step(
    "Given a target and $ε > 0$, take a neural ODE $Φ$ within $ε/2$ of it, with the field $f$. For "
    "a compact $C ⊂ X$ there are $r, K > 0$ such that $f(t, ·)$ is $K$-Lipschitz on the closed "
    "ball of radius $r$ about $h(t)$, for each solution $h$ from $C$ and each $t ∈ [0, T]$.",
    "The points $(t, h(t))$ form a compact set, as they depend continuously on $t$ and $x$. For "
    "small $r$ the balls fill a compact subset of the domain of $f$, where $∂f/∂h$ is bounded.",
    uses=["KK-4.4"],
)
theorem.step(
    "Take a parameterised field $g$ with $‖f − g‖ < δ$, and the same weights. Let $u(t)$ be the "
    "distance between the two solutions from $x ∈ C$. While $u ≤ r$, "
    "$u(t) ≤ ∫₀ᵗ (Ku(s) + δ) ds$.",
    "Subtract the integral equations. Moving $f$ to the second solution costs $Ku$, and replacing "
    "it there by $g$ costs $δ$.",
)
theorem.step(
    "If $δ(exp(KT) − 1)/K < r$, then $u(t) ≤ δ(exp(Kt) − 1)/K$ on all of $[0, T]$.",
    "Grönwall's inequality, for $u + δ/K$, gives this while $u ≤ r$. So $u$ never reaches $r$.",
)
theorem.step(
    "For small $δ$, the parameterised neural ODE is within $ε$ of the target on $C$.",
    "It differs from $Φ$ by at most $‖W̃‖u(T) ≤ ‖W̃‖δ(exp(KT) − 1)/K$, which tends to 0 with $δ$.",
)


@theorem.example
def the_printed_estimate_fails() -> Iterator[Step]:
    """The gap between two solutions grows exponentially."""
    network, x = shared.stored("KK-4.23b"), shared.symbols("x")
    yield Step.given("Compare this with the field $g = h₁ + 1/2$. So $K = δ = 1$ will do.", network)
    first, second = (shared.solved(n, x) for n in (network, _shifted(network, vector(["1/2"]))))
    gap, bound = (sympy.exp(2) - 1) / 2, gronwall_bound(network, 1)
    yield Step(
        "The two maps differ by $(e² − 1)/2$ at every $x$.",
        decide.equal(second - first, gap),
        {"Φ(x)": first, "Φ_g(x)": sympy.expand(second)},
    )
    yield Step("That is below Grönwall's bound $e² − 1$.", decide.less(gap, bound))
    is_sharp = decide.equal(gap, gronwall_bound(network, "1/2"))
    yield Step("As $δ$ falls to $1/2$, the bound falls to the gap, so it is sharp.", is_sharp)
    yield Step(
        "The gap, about 3.19, exceeds $‖W̃‖δT = 2$.",
        decide.less(2, gap),
        printed="the gap is below $‖W̃‖δT$",
        erratum=True,
    )
