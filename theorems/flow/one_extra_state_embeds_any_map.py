"""Augmented neural ODEs embed every smooth map.

Let $Ψ$ be a $Cᵏ$ function on an open set $X ⊂ ℝⁿ$, with $k ≥ 1$. For every $m > n$ and $T > 0$,
some augmented neural ODE with $m$ states and a $Cᵏ$ field equals $Ψ$ on $X$.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from symmorse import (
    KK,
    Architecture,
    Case,
    InputError,
    Matrix,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    architecture,
    conditions,
    decide,
    morse,
    undecided,
)
from symmorse.calculus.flows import as_expression, flow_formula
from symmorse.exact import rational
from symmorse.lazy import sympy
from symmorse.networks import DomainLike, Expression, substituted
from theorems.flow import shared

theorem = Theorem(
    "KK-4.20",
    "Augmented neural ODEs embed every smooth map",
    paper=KK,
    label="Theorem 4.20",
    standing=Standing.HOLDS,
    uses=("KK-4.3",),
    about=NeuralODE,
)


def embed(
    target: Any, inputs: int = 1, states: int | None = None, T: Any = 1, domain: DomainLike = None
) -> NeuralODE:
    """A neural ODE that equals a formula in x1…xn, or in x. Other names are symbolic weights.

    >>> print(embed("x**2 - x").field[1])
    h1**2 - h1
    """
    m = inputs + 1 if states is None else states
    if not 0 < inputs < m:
        raise InputError(f"an embedding needs more states than inputs, got {m} and {inputs}")
    names = {f"x{i + 1}": f"h{i + 1}" for i in range(inputs)} | ({"x": "h1"} if inputs == 1 else {})
    formula = Expression.parse(target)
    if clash := sorted(name for name in formula.symbols if re.fullmatch(r"t|h\d*", name)):
        raise InputError(f"{clash[0]} is a variable of the field; write the inputs as x1…x{inputs}")
    slope = substituted(formula, {x: Expression("symbol", value=h) for x, h in names.items()})
    if rational(T) != 1:
        slope = Expression("/", (slope, Expression("number", value=rational(T))))
    axes = Matrix.identity(m)
    field = [*["0"] * (m - 1), slope]
    return NeuralODE(
        axes.select(columns=range(inputs)), field, axes.select([m - 1]), T=T, domain=domain
    )


def _inputs(count: int) -> tuple[sympy.Symbol, ...]:
    return tuple(sympy.symbols(f"x1:{count + 1}", real=True))


@theorem.conclude
def embedding_equals_it(target: Any, inputs: int, states: int | None = None, T: Any = 1) -> Verdict:
    """The constructed neural ODE is augmented, and solving it gives back the formula."""
    network = embed(target, inputs, states, T)
    value = flow_formula(network, x := _inputs(inputs))
    if value is None:
        return undecided("the flow was not solved")
    is_augmented = architecture(network) == Architecture.AUGMENTED
    return decide.equal(value, Expression.parse(target).to_sympy(x=x[0])) & is_augmented


@theorem.unpack
def outputs(network: NeuralODE) -> Iterator[Case]:
    """Each output of the network is a function to embed."""
    values = flow_formula(network, x := _inputs(network.inputs))
    for value in [None] if values is None else values:
        target = None if value is None else as_expression(value, [*map(str, x)])
        yield {"inputs": network.inputs} | ({} if target is None else {"target": target})


def with_spare_states() -> Iterator[Step]:
    """A function of two inputs."""
    target = "sin(x1*x2) + exp(x2)"
    text = "For $Ψ = sin(x₁x₂) + exp(x₂)$, $m = 4$ and $T = 3$, the construction gives:"
    yield Step.given(text, embed(target, 2, 4, 3))
    yield Step("It is augmented, and solving it gives $Ψ$.", embedding_equals_it(target, 2, 4, 3))


theorem.step(
    "Let $Wx = (x, 0, …, 0)$ and $W̃ = (0, …, 0, 1)$, with zero biases, and let "
    "$f(t, h) = (0, …, 0, Ψ(h₁, …, hₙ)/T)$. This field is $Cᵏ$ on the open set $X × ℝ^{m−n}$.",
    "It is $Ψ$ between two linear maps.",
)
theorem.step(
    "The solution from $Wx$ is $h(t) = (x, 0, …, 0, tΨ(x)/T)$, for all $t$.",
    "Since $m > n$, the first $n$ states rest. So the last one grows at the constant rate "
    "$Ψ(x)/T$.",
)
theorem.step(
    "So $Φ(x) = Ψ(x)$, and the neural ODE is augmented.",
    "$W̃$ reads the last state at the time $T$. Both matrices have full rank, and $m > n$.",
    OnExample(with_spare_states),
)


@theorem.example
def a_morse_function() -> Iterator[Step]:
    """So an augmented neural ODE can be of class C2."""
    network = embed("x**2 - x")
    yield Step.given("The embedding of $Ψ(x) = x² − x$:", network)
    yield Step("Solving it gives $Ψ$.", embedding_equals_it("x**2 - x", 1))
    found = morse.critical_points(network, shared.limited(None))
    yield Step("Its class is C2.", conditions.has_class(found, "C2"))
