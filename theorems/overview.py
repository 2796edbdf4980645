"""The classes that each architecture allows.

Let MLPs have matrices of full rank and $C²$ activations with $σ′ ≠ 0$, and let neural ODEs have
$C²$ fields. Non-augmented networks of either kind are of class C1. Augmented ones are of class C1
or C2 for almost all weights. An MLP with a bottleneck can be of any class, and a degenerate neural
ODE is of class C1 or C3.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symmorse import (
    KK,
    MLP,
    Budget,
    Network,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    architecture,
    conditions,
    example,
    morse,
)
from theorems.mlp.surgery import STEPS_PER_CASE, one_block


class Cell(NamedTuple):
    kind: str
    by: tuple[str, ...]
    examples: dict[str, tuple[str, Callable[[], Network]]]
    """By class: a formula, and how to build it."""


def _sum(outer: list[int], activation: str) -> MLP:
    return MLP(one_block([1, 2], [0, 0], outer, activation))


def _embedded(formula: str, W: list[int] | None = None) -> NeuralODE:
    lift = [[1], [0]] if W is None else [W, [0] * len(W)]
    return NeuralODE(lift, ["0", formula], [[0, 1]])


TABLE = [
    (
        Cell(
            "non-augmented",
            ("KK-3.16",),
            {"C1": ("tanh(x₁ + 2x₂)", lambda: MLP.of([[[1, 2]], [[1]]]))},
        ),
        Cell(
            "non-augmented",
            ("KK-4.11",),
            {"C1": ("h′ = h, so Φ = e·x", lambda: NeuralODE([[1]], ["h1"], [[1]]))},
        ),
    ),
    (
        Cell(
            "augmented",
            ("KK-3.18", "KK-3.22"),
            {
                "C1": ("tanh x + tanh 2x", lambda: _sum([1, 1], "tanh")),
                "C2": ("2 softplus(x) − softplus(2x)", lambda: _sum([2, -1], "softplus")),
                "C3": ("tanh 2x − 2 tanh x, an exception", lambda: example("KK-3.22")),
            },
        ),
        Cell(
            "augmented",
            ("KK-4.13", "KK-4.14"),
            {
                "C1": ("h′ = (0, exp h₁)", lambda: _embedded("exp(h1)")),
                "C2": ("h′ = (0, h₁²)", lambda: _embedded("h1**2")),
                "C3": ("h′ = (0, h₁³), an exception", lambda: _embedded("h1**3")),
            },
        ),
    ),
    (
        Cell(
            "bottleneck",
            ("KK-3.25a", "KK-3.25b", "KK-3.25c", "KK-3.25d"),
            {
                "C1": ("Example 3.26(a)", lambda: example("KK-3.26a")),
                "C2": (
                    "Example 3.26(c), α = −2",
                    lambda: example("KK-3.26c").substitute({"alpha": -2}),
                ),
                "C3": ("Example 3.26(b)", lambda: example("KK-3.26b")),
            },
        ),
        Cell(
            "degenerate",
            ("KK-4.17",),
            {
                "C1": ("Φ = exp(x₁ + x₂)", lambda: _embedded("exp(h1)", [1, 1])),
                "C3": ("Φ = (x₁ + x₂)²", lambda: _embedded("h1**2", [1, 1])),
            },
        ),
    ),
]

theorem = Theorem(
    "KK-Table-1",
    "The classes that each architecture allows",
    paper=KK,
    label="Table 1",
    standing=Standing.HOLDS,
)


@theorem.example
def every_cell() -> Iterator[Step]:
    """An example of each class in each cell, decided without the theorems."""
    for cell in (cell for row in TABLE for cell in row):
        for name, (text, build) in cell.examples.items():
            network = build()
            found = morse.critical_points(network, Budget(steps=10 * STEPS_PER_CASE))
            verdict = conditions.has_class(found, name) & (architecture(network) == cell.kind)
            if isinstance(network, MLP):
                verdict &= conditions.full_rank(network)
            family = "MLP" if isinstance(network, MLP) else "neural ODE"
            yield Step.given(f"{cell.kind.capitalize()} {family}: {text}.", network)
            yield Step(f"It is of this kind, and of class {name}.", verdict)


theorem.step(
    "Non-augmented MLPs and neural ODEs are of class C1.",
    "Their gradient is a monotone product of matrices of full rank.",
    uses=["KK-3.16", "KK-4.11"],
)
theorem.step(
    "Augmented ones are of class C1 or C2 for almost all weights.",
    "The derivative of their gradient by the weights is onto, so Sard's theorem applies.",
    uses=["KK-3.22", "KK-4.14"],
)
theorem.step(
    "A degenerate neural ODE is of class C1 or C3.",
    "Its Hessian is singular at every critical point.",
    uses=["KK-4.17"],
)
theorem.step(
    "Every class that the table allows occurs. In particular, MLPs with a bottleneck are of all "
    "three.",
    "`symmorse reproduce KK-Table-1` decides one example of each.",
    OnExample(every_cell),
    uses=["KK-3.26a", "KK-3.26b", "KK-3.26c"],
)
