"""A degenerate neural ODE hides a bottleneck.

If $W$ has rank $r < min(m, n)$, the input passes through only $r$ dimensions on its way to the $m$
states. If $W̃ = 0$, the output is constant. Either way $Φ$ is constant along some direction.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Matrix,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    morse,
    undecided,
)
from theorems.flow import shared

theorem = Theorem(
    "KK-4.6",
    "A degenerate neural ODE hides a bottleneck",
    paper=KK,
    label="Remark 4.6",
    standing=Standing.HOLDS,
    about=NeuralODE,
)
theorem.setting(conditions.scalar_output)
theorem.setting(shared.flow_reaches_end)
theorem.assume(shared.degenerate)


@theorem.conclude
def ignores_a_direction(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """$Φ$ is constant on some line through the middle of the domain."""
    n, box = network.inputs, network.domain
    direction = network.lift.W.kernel().beside(Matrix.identity(n)).T.rows[0]
    if box is None:
        line = network.restricted([0] * n, [direction])
    else:
        length = min(high - low for low, high in box.sides) / (2 * max(map(abs, direction)))
        line = network.restricted(box.centre, [direction], (-length, length))
    constant = morse.is_constant(line, shared.limited(budget))
    return undecided("the line tried is not one") if constant.is_refuted and n > 1 else constant


def through_one_dimension() -> Iterator[Step]:
    """Three inputs reach two states through one number."""
    network = shared.pendulum().replace(W=[[1, 2, 3], [2, 4, 6]])
    P, Q = network.lift.W.factor()
    yield Step.given("A damped pendulum behind a matrix of rank 1.", network)
    is_thin = P @ Q == network.lift.W and Q.shape[0] == 1
    yield Step("$W = PQ$, where $Q$ has one row.", is_thin, {"P": P, "Q": Q})
    direction = network.lift.W.kernel().select(columns=[0])
    yield Step(
        "$Φ$ is constant on the line of $v$.", ignores_a_direction(network), {"v": direction}
    )


theorem.step(
    "If $W$ has rank $r$, then $W = PQ$, where $Q$ has $r$ rows. So $Φ(x)$ depends only on "
    "$Qx ∈ ℝʳ$.",
    "Take a basis of the columns of $W$ as the columns of $P$. The input enters only through $Wx$.",
    OnExample(through_one_dimension),
)
theorem.step(
    "If $r < min(m, n)$, there is a $v ≠ 0$ with $Φ(x + sv) = Φ(x)$ wherever both are defined.",
    "$Q$ has fewer rows than columns, so $Qv = 0$ for some $v ≠ 0$.",
)
theorem.step("If $W̃ = 0$, then $Φ$ is constant in every direction.", "It is the bias $b̃$.")
