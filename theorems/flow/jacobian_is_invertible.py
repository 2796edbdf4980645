"""The flow's Jacobian is invertible.

Let the field be $C¹$ in the state, and let the solution $h_a$ from $a$ reach the time $T$. Then the
Jacobian $Y(T) = ∂h_a(T)/∂a$ has a positive determinant, and so has full rank.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, Budget, InCoq, NeuralODE, Standing, Step, Theorem, Vector, Verdict, decide
from symmorse.calculus.flows import liouville_determinant
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-4.10",
    "The flow's Jacobian is invertible",
    paper=KK,
    label="Proposition 4.10",
    irrefutable="an enclosure can show that a determinant is not zero, but not that it is",
    standing=Standing.HOLDS,
    uses=("KK-4.1", "KK-D.1", "KK-D.2a", "KK-D.2"),
    about=NeuralODE,
)
theorem.setting(shared.differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def determinant_is_nonzero(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """The determinant of the enclosed $Y(T)$ is not zero."""
    return decide.nonzero(shared.enclosed(network, x, budget).determinant)


theorem.step(
    "On an open interval about $[0, T]$, $Y′ = A(t)Y$ and $Y(0) = I$, with a continuous $A$.",
    "This is the variational equation. Its $A(t)$ is the continuous $∂f/∂h$ at $(t, h_a(t))$.",
    uses=["KK-D.1"],
)
theorem.step(
    "So $det Y(T) = exp ∫₀^T tr A(r) dr$.",
    "This is Liouville's formula, with $det Y(0) = 1$.",
    InCoq("liouville"),
    uses=["KK-D.2"],
)
theorem.step(
    "So $det Y(T) > 0$, and $Y(T)$ has full rank.",
    "The exponential of a real number is positive.",
    InCoq("jacobian_is_invertible"),
)


@theorem.example
def as_an_exponential() -> Iterator[Step]:
    """The determinant is an exponential."""
    network = NeuralODE([[1], [0]], ["0", "sin(h1)*h2 + t*h1"], [[0, 1]])
    yield Step.given("Here $h₁$ keeps the value $x₁$, and $tr ∂f/∂h = sin h₁$.", network)
    expected = sympy.exp(sympy.sin(shared.symbols("x1")))
    yield Step(
        "Liouville's formula gives a positive number.",
        decide.equal(liouville_determinant(network), expected) & decide.positive(expected),
        {"det Y(1)": expected},
    )
    enclosed = shared.enclosed(network, [3]).determinant
    yield Step("Integrating $Y$ itself from $x₁ = 3$ confirms the sign.", decide.positive(enclosed))
