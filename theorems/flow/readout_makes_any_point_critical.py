"""If W does not reach every state, some read-out makes any given point critical.

Let the m×n matrix W have rank below m, as it has when the neural ODE is augmented or W is
deficient. Then for each x there is a read-out W̃ ≠ 0 with ∇Φ(x) = 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from symmorse import (
    KK,
    Budget,
    CriticalPoint,
    Evidence,
    InputError,
    Matrix,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    decide,
    morse,
    proved,
    refuted,
    undecided,
)
from symmorse.calculus.flows import FlowSymbols, closed_form, flow_formula
from symmorse.calculus.flows.closed import solution_ranges
from symmorse.calculus.flows.linear import attempt
from symmorse.enclosure import ball_matrix
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.exact import fraction, vector
from symmorse.lazy import sympy
from symmorse.verdict import as_verdict
from theorems.flow import shared

theorem = Theorem(
    "KK-4.13",
    "A read-out can make any point critical",
    paper=KK,
    label="Theorem 4.13",
    standing=Standing.HOLDS,
    uses=("KK-4.9", "KK-4.10", "KK-C.1"),
    about=NeuralODE,
)

NEARBY = Fraction(1, 1000)


def _unreached(network: NeuralODE) -> Matrix:
    """A row k ≠ 0 with kW = 0. The read-out kY(T)⁻¹ then has the gradient kW."""
    kernel = network.lift.W.T.kernel()
    if not kernel.shape[1]:
        raise InputError(f"W has rank {network.states}, so no read-out but 0 has a critical point")
    return kernel.select(columns=[0]).T


def exact_readout(network: NeuralODE, x: Sequence[Any]) -> NeuralODE | None:
    """The network with a read-out that makes x critical; None if the flow has no closed form.

    The point may be symbolic, and the read-out is in general irrational.
    """
    k = _unreached(network).to_sympy()
    if (flow := closed_form(network)) is None:
        return None
    at_end = FlowSymbols.of(network).at_end(network, x)
    readout = attempt(lambda: (k * flow.jacobian.xreplace(at_end).adjugate()).expand())
    return None if readout is None else network.replace(W_out=readout, b_out=None)


def rational_readout(
    network: NeuralODE, x: Sequence[Any], budget: Budget | None = None
) -> tuple[NeuralODE, CriticalPoint] | None:
    """The network with a rational read-out, and a proved critical point within 1/1000 of x.

    None if none is proved: rounding may destroy a critical point that is degenerate.
    """
    k, budget, point = _unreached(network), shared.limited(budget), vector(x)
    if not isinstance(flow := flow_at(network, point, budget, order=1), FlowAt):
        return None
    row = flow.jacobian.transpose().solve(ball_matrix(k.T), nonstop=True).entries()
    if not all(entry.is_finite() for entry in row):
        return None
    middles = [fraction(entry.mid()) for entry in row]
    scaled = [(entry / max(map(abs, middles))).limit_denominator(10**9) for entry in middles]
    rounded = network.replace(W_out=[scaled], b_out=None)
    sides = [(t - NEARBY, t + NEARBY) for t in point]
    if network.domain:
        walls = zip(sides, network.domain.sides, strict=True)
        sides = [(max(near[0], wall[0]), min(near[1], wall[1])) for near, wall in walls]
    found = morse.critical_points(rounded.on(sides), budget).points
    return (rounded, found[0]) if found else None


theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.assume
def misses_a_direction(network: NeuralODE) -> Verdict:
    """The rank of W is less than the number of states."""
    return as_verdict(network.lift.W.rank() < network.states, "W is onto")


@theorem.conclude
@shared.by_enclosures
def has_critical_readout(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """A read-out ≠ 0 makes x critical; without a closed form, a rational one a point near x."""
    if network.lift.W.rank() == network.states:
        invertible = decide.nonzero(shared.enclosed(network, x, budget).determinant)
        if invertible.is_proved:
            return refuted("Y(T)W is onto", Evidence.ENCLOSURE)
        return undecided(invertible.reason)
    symbols = FlowSymbols.of(network).x
    is_solved = solution_ranges(network, network.state_names, budget)
    built = exact_readout(network, x) if is_solved else None
    if built and (value := flow_formula(built, symbols)) is not None:
        gradient = value.jacobian(symbols).subs(zip(symbols, x, strict=True))
        return decide.nonzero(built.readout.W.to_sympy()) & decide.equal(gradient, [0] * len(x))
    if found := rational_readout(network, x, budget):
        return proved(
            f"W̃ = {found[0].readout.W} has one at {found[1].x}", Evidence.ENCLOSURE, found
        )
    return undecided("no critical point was proved near x for the rounded read-out")


@theorem.example
def at_a_symbolic_point() -> Iterator[Step]:
    """The field of Example 4.15, with a critical point wherever we like."""
    p, x = sympy.symbols("p x", real=True)
    built = exact_readout(NeuralODE([[1], [1]], ["0", "exp(h1)"], [[0, 1]]), [p])
    assert built is not None
    value, readout = shared.solved(built, x), built.readout.W.to_sympy()
    yield Step(
        "the read-out is not zero",
        decide.nonzero(readout[1]),
        readout,
        "W is called n×m; it is m×n",
    )
    yield Step("Φ′(p) = 0", decide.equal(value.diff(x).subs(x, p), 0), value)


@theorem.example
def for_a_pendulum() -> Iterator[Step]:
    """With no closed form, a rational read-out has a proved critical point near x = 1."""
    yield Step("it lies within 1/1000", has_critical_readout(shared.pendulum(), vector([1])))
