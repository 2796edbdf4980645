"""One extra state lets a neural ODE equal any smooth function.

For every Cᵏ function Ψ of n inputs, k ≥ 1, and every m > n, some augmented neural ODE with m states
equals Ψ: the first n states hold x still, and the last grows at the rate Ψ(x)/T.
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
from symmorse.calculus.flows import flow_formula
from symmorse.calculus.flows.from_sympy import as_expression
from symmorse.exact import rational
from symmorse.lazy import sympy
from symmorse.networks import DomainLike, Expression
from symmorse.networks.node import substituted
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


@theorem.example
def with_symbolic_weights() -> Iterator[Step]:
    """Example 3.21's family, and a function of two inputs with spare states."""
    family = "v1*x**2 + v2*x"
    yield Step(f"Φ = {family}", embedding_equals_it(family, 1), embed(family))
    yield Step(
        "Φ = sin(x₁x₂) + e^x₂, with four states and T = 3",
        embedding_equals_it("sin(x1*x2) + exp(x2)", 2, 4, 3),
    )
    found = morse.critical_points(
        embed(family).substitute({"v1": 1, "v2": -1}), shared.limited(None)
    )
    yield Step(
        "so a neural ODE can be of class C2, as x² − x is", conditions.has_class(found, "C2")
    )


@theorem.unpack
def outputs(network: NeuralODE) -> Iterator[Case]:
    """Each output of the network is a function to embed."""
    values = flow_formula(network, x := _inputs(network.inputs))
    for value in [None] if values is None else values:
        target = None if value is None else as_expression(value, [*map(str, x)])
        yield {"inputs": network.inputs} | ({} if target is None else {"target": target})
