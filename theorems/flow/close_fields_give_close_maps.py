"""Fields that are close give maps that are close.

Let f be K-Lipschitz in the state, and let g differ from it by less than δ. Then the two neural ODEs
differ by less than ‖W̃‖δ(e^(KT) − 1)/K, with all norms the maximum norm. So a parameterised family
that approximates every field approximates, on compact sets, whatever neural ODEs can embed.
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
from symmorse.calculus.flows.lipschitz import lipschitz_constant, maximum_norm
from symmorse.exact import rational, vector
from symmorse.lazy import sympy
from symmorse.networks import Expression
from theorems.flow import shared

theorem = Theorem(
    "KK-4.23b",
    "Approximating the field approximates the map",
    paper=KK,
    label="Theorem 4.23(b)",
    standing=Standing.FAULTY,
    about=NeuralODE,
    erratum=Erratum(
        "The proof bounds the gap by ‖W̃‖δT, having evaluated both fields along one solution. The "
        "solutions differ: for f = h, g = h + δ/2 and T = 2 the gap is δ(e² − 1)/2 > 2δ.",
        "Grönwall's inequality gives ‖W̃‖δ(e^(KT) − 1)/K where f is K-Lipschitz around the "
        "solutions. That proves the claim on compact subsets of the domain; uniformly on an open "
        "domain it is neither proved nor refuted here.",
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
    """The second field, here the first plus a constant, differs from it by less than δ."""
    return max(map(abs, shift)) < delta


@theorem.conclude
@shared.by_enclosures
def within_the_bound(
    network: NeuralODE, shift: Vector, delta: Fraction, x: Vector, budget: Budget | None = None
) -> Verdict:
    """At x the outputs differ by at most ‖W̃‖δ(e^(KT) − 1)/K."""
    if network.readout.W.is_zero:
        return proved("both outputs are the bias")
    one, other = (shared.enclosed(n, x, budget).values for n in (network, _shifted(network, shift)))
    bound = decide.enclose(gronwall_bound(network, delta))
    return decide.all(decide.less(abs(a - b), bound) for a, b in zip(one, other, strict=True))


@theorem.example
def the_printed_estimate_fails() -> Iterator[Step]:
    """f = h and g = h + δ/2, with T = 2 and δ = 1."""
    network, x = NeuralODE([[1]], ["h1"], [[1]], T=2), sympy.Symbol("x", real=True)
    shifted = _shifted(network, vector(["1/2"]))
    gap = sympy.expand(shared.solved(shifted, x) - shared.solved(network, x))
    yield Step("the gap is (e² − 1)/2 at every x", decide.equal(gap, (sympy.exp(2) - 1) / 2), gap)
    yield Step("which exceeds ‖W̃‖δT = 2", decide.less(2, gap), printed="the gap is below ‖W̃‖δT")
    bound = gronwall_bound(network, 1)
    yield Step("and is below Grönwall's bound", decide.less(gap, bound), bound)
    yield Step(
        "which is sharp for a shift of 1/2", decide.equal(gap, gronwall_bound(network, "1/2"))
    )


@theorem.unpack
def with_a_small_shift(network: NeuralODE, x: Vector | None = None) -> Iterator[Case]:
    for case in shared.at_a_point(network, x):
        yield {**case, "shift": (Fraction(1, 200),) * network.states, "delta": Fraction(1, 100)}
