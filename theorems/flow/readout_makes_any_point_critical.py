"""A read-out can make any point critical.

Take a $C¹$ field whose flow reaches $T$. Let the $m×n$ matrix $W$ have rank below $m$, as it has in
the paper's two cases: (a) $n < m$ and $rank W = n$; (b) $rank W < min(m, n)$. Then for each $x$
there is a read-out $W̃ ≠ 0$ with $∇Φ(x) = 0$. The neural ODE is then augmented in case (a), and
degenerate in case (b).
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
    Network,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    as_verdict,
    conditions,
    decide,
    morse,
    proved,
    refuted,
    undecided,
)
from symmorse.calculus.flows import FlowSymbols, attempt, closed_form
from symmorse.enclosure import ball_matrix
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.exact import fraction, full_rank_condition, vector
from symmorse.lazy import sympy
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
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.assume
def misses_a_direction(network: NeuralODE) -> Verdict:
    """The rank of $W$ is less than the number of states."""
    return as_verdict(network.lift.W.rank() < network.states, "W is onto")


@conditions.for_symbols(misses_a_direction)
def where_a_direction_is_missed(network: Network) -> Any:
    states, inputs = (W := network.weights[0]).shape
    return sympy.true if inputs < states else sympy.to_nnf(~full_rank_condition(W), simplify=False)


@theorem.conclude
@shared.by_enclosures
def has_critical_readout(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """Some row $W̃ ≠ 0$ has $W̃Y(T)W = 0$ at $x$."""
    invertible = decide.nonzero(shared.enclosed(network, x, budget).determinant)
    if not invertible.is_proved:
        return undecided(invertible.reason)
    if network.lift.W.rank() == network.states:
        return refuted("Y(T)W is onto", Evidence.ENCLOSURE)
    reason = f"det Y(T) ≠ 0, so W̃ = kY(T)⁻¹ will do, where k = {_unreached(network)} has kW = 0"
    return proved(reason, Evidence.ENCLOSURE)


theorem.step(
    "There is a row $k ≠ 0$ with $kW = 0$.",
    "The $m$ rows of $W$ are dependent, since its rank is below $m$.",
)
theorem.step(
    "Let $Y(T)$ be the Jacobian of the flow at $Wx + b$. The row $W̃ = kY(T)⁻¹$ exists, and is not "
    "zero.",
    "$Y(T)$ is invertible, and does not depend on the read-out.",
    uses=["KK-4.10"],
)
theorem.step("With this read-out, $∇Φ(x) = 0$.", "$∇Φ(x)ᵀ = W̃Y(T)W = kW$.", uses=["KK-4.9"])


NEARBY = Fraction(1, 1000)


def _unreached(network: NeuralODE) -> Matrix:
    """A row k ≠ 0 with kW = 0. The read-out kY(T)⁻¹ then has the gradient kW."""
    kernel = network.lift.W.T.kernel()
    if not kernel.shape[1]:
        raise InputError(f"W has rank {network.states}, so no read-out but 0 has a critical point")
    return kernel.select(columns=[0]).T


def _lasts(network: NeuralODE, x: Vector) -> bool:
    return isinstance(flow_at(network, x, shared.limited(None), order=1), FlowAt)


def exact_readout(network: NeuralODE, x: Sequence[Any]) -> NeuralODE | None:
    """The network with a read-out that makes x critical; None if the flow has no closed form.

    The read-out is in general irrational. From a rational point the flow must be shown to reach T,
    since a closed form runs on past a blow-up. A symbolic point stands for those where it does.
    """
    k, point = _unreached(network).to_sympy(), Matrix.column(x)
    if (flow := closed_form(network)) is None:
        return None
    if not (point.is_symbolic or network.is_symbolic or _lasts(network, point.entries)):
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


@theorem.example
def at_a_symbolic_point() -> Iterator[Step]:
    """The field of Example 4.15, with a critical point wherever we like."""
    p, x = shared.symbols("p x")
    built = exact_readout(NeuralODE([[1], [1]], ["0", "exp(h1)"], [[0, 1]]), [p])
    assert built is not None
    yield Step.given("For the point $p$, the row $k = (−1, 1)$ gives this read-out.", built)
    yield Step(
        "$W$ is $2×1$, and the read-out is not zero.",
        decide.nonzero(built.readout.W),
        printed="$n×m$ as the size of $W$, a misprint for $m×n$",
    )
    slope = sympy.expand(shared.solved(built, x).diff(x))
    yield Step(
        "The derivative is zero at $x = p$.", decide.equal(slope.subs(x, p), 0), {"Φ′(x)": slope}
    )


@theorem.example
def for_a_pendulum() -> Iterator[Step]:
    """Without a closed form, the read-out is computed and rounded."""
    found = rational_readout(shared.pendulum(), [1])
    assert found is not None
    network, point = found
    yield Step.given("A damped pendulum, with the read-out for $x = 1$.", network)
    is_near = abs(Fraction(point.x[0]) - 1) < NEARBY
    yield Step("The search proves a critical point within $1/1000$ of 1.", is_near)
