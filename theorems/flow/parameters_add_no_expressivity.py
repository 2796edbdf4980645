"""Parameterising adds no expressivity.

If the neural ODEs with $Cᵏ$ fields cannot approximate, or cannot embed, every $Cʲ$ function on $X$,
then neither can those with a parameterised field $f_θ(t, h, θ(t))$ of the same smoothness. The same
holds within each shape and each kind of neural ODE.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, NeuralODE, Standing, Step, Theorem, decide
from theorems.flow import shared

theorem = Theorem(
    "KK-4.23a",
    "Parameterising adds no expressivity",
    paper=KK,
    label="Theorem 4.23(a)",
    standing=Standing.HOLDS,
    about=NeuralODE,
)

theorem.step(
    "Every parameterised neural ODE is a neural ODE with the same weights and a $Cᵏ$ field.",
    "Definition 4.21 asks just this of the field $f(t, h) = f_θ(t, h, θ(t))$.",
)
theorem.step(
    "So a function that no neural ODE equals, or comes within $ε$ of, is missed in the same way by "
    "the parameterised ones.",
    "They are a subset of the others.",
)


@theorem.example
def an_obstruction_is_inherited() -> Iterator[Step]:
    """With one state there is no critical point, by Theorem 4.11, whatever the parameters do."""
    family, x = NeuralODE([[1]], ["theta1*h1 + theta2"], [[1]]), shared.symbols("x")
    yield Step.given("A parameterised field:", family)
    network = family.substitute({"theta1": "alpha*cos(t)", "theta2": "0"})
    slope = shared.solved(network, x).diff(x)
    text = "With $θ(t) = (α cos t, 0)$ the slope is positive for every $α$, so $Φ$ is never $x²$."
    yield Step(text, decide.positive(slope), {"Φ′(x)": slope})
    network = family.substitute({"theta1": "1", "theta2": "beta*t"})
    slope = shared.solved(network, x).diff(x)
    yield Step("Likewise with $θ(t) = (1, βt)$.", decide.positive(slope), {"Φ′(x)": slope})


regularity = Theorem(
    "KK-4.22",
    "Parameters may jump in time",
    paper=KK,
    label="Remark 4.22",
    standing=Standing.CITED,
    about=NeuralODE,
    statement="The smoothness of a parameterised neural ODE is that of its map. By Carathéodory's "
    "theory the parameters need only be piecewise continuous in time.",
)
