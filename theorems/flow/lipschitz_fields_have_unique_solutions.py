"""Weaker conditions give unique solutions.

The field need not be differentiable, nor continuous in time. Suppose that on each compact set
$‖f(t, h) − f(t, g)‖ ≤ K(t)‖h − g‖$, with an integrable $K$. Then there is at most one solution from
each initial state, and it depends continuously on that state.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, MLP, Erratum, Layer, NeuralODE, Standing, Step, Theorem, decide
from symmorse.calculus.flows import flow_exists
from symmorse.lazy import sympy

theorem = Theorem(
    "KK-4.4",
    "Weaker conditions give unique solutions",
    paper=KK,
    label="Remark 4.4",
    standing=Standing.READING,
    about=NeuralODE,
    erratum=Erratum(
        "Carathéodory's conditions are named as enough for uniqueness, but alone they give only "
        "existence: $h′ = √|h|$ has two solutions from $h(0) = 0$.",
        "Include a Lipschitz bound in the state, integrable in time, among those conditions.",
    ),
)

theorem.step(
    "Let $h$ and $g$ be solutions, and $u = ‖h − g‖$. While both stay in a compact set, "
    "$u(t) ≤ u(0) + ∫₀ᵗ K(s)u(s) ds$.",
    "Subtract their integral equations, and use the Lipschitz bound of that set.",
)
theorem.step("So $u(t) ≤ u(0) exp ∫₀ᵗ K(s) ds$.", "This is Grönwall's inequality.")
theorem.step(
    "Solutions from one state are equal.",
    "On a closed interval of time both stay in a compact set, and $u(0) = 0$. For earlier times, "
    "replace $t$ by $−t$.",
)
theorem.step(
    "As $g(0)$ tends to $h(0)$, $g$ tends to $h$ uniformly on $[0, T]$.",
    "Take a closed tube round $h$ as the compact set. For small $u(0)$, step 2 keeps $g$ from its "
    "boundary, and so holds throughout.",
)


@theorem.example
def a_kink_does_no_harm() -> Iterator[Step]:
    """A field that is Lipschitz, but not differentiable."""
    network = NeuralODE([[1]], MLP([Layer([[1]], activation="relu")]), [[1]])
    yield Step.given("Here $K = 1$.", network)
    yield Step("Each state has exactly one solution on $[0, 1]$.", flow_exists(network))


@theorem.example
def continuity_is_not_enough() -> Iterator[Step]:
    """Without the Lipschitz bound."""
    t = sympy.Symbol("t", nonnegative=True)
    text = "The field $√|h|$ is continuous, so it meets Carathéodory's conditions."
    yield Step.given(text, erratum=True)
    for text, h in (("This solves", sympy.S.Zero), ("This too solves", t**2 / 4)):
        solves = decide.equal([h.diff(t), h.subs(t, 0)], [sympy.sqrt(abs(h)), 0])
        yield Step(f"{text} $h′ = √|h|$ from 0, for $t ≥ 0$.", solves, {"h(t)": h}, erratum=True)
