"""A linear equation has one solution, which never blows up.

Let the $m×m$ matrix $A(t)$ be continuous on an open interval $J$. For each $t₀ ∈ J$ and $y₀ ∈ ℝᵐ$,
the equation $y′ = A(t)y$ has exactly one solution with $y(t₀) = y₀$, and it exists on all of $J$.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import KK, NeuralODE, OnExample, Standing, Step, Theorem, decide
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-D.2a",
    "A linear equation has one solution, which never blows up",
    paper=KK,
    label="Lemma D.2(a)",
    standing=Standing.CITED,
    about=NeuralODE,
)


def the_series_for_a_shear() -> Iterator[Step]:
    """The terms of the series add up to the solution."""
    t = shared.symbols("t")
    A, terms = sympy.Matrix([[1, 2 * t], [0, 1]]), [sympy.Matrix([0, 1])]
    yield Step.given("Take $t₀ = 0$ and:", {"A(t)": A, "y₀": terms[0]})
    y = sympy.exp(t) * sympy.Matrix([t**2, 1])
    solves = decide.equal([y.diff(t), y.subs(t, 0)], [A * y, terms[0]])
    yield Step("This solves $y′ = Ay$ with $y(0) = y₀$, for every $t$.", solves, {"y(t)": y})
    for _ in range(3):
        terms.append((A * terms[-1]).applyfunc(lambda entry: sympy.Poly(entry, t).integrate().expr))
    rest = y - sum(terms[1:], terms[0])
    yield Step(
        "The sum $y₀ + u₁ + u₂ + u₃$ has the same derivatives at 0 as $y$, up to the third.",
        decide.equal([rest.diff(t, k).subs(t, 0) for k in range(4)], [sympy.zeros(2, 1)] * 4),
        dict(zip(("u₁", "u₂", "u₃"), terms[1:], strict=True)),
    )


theorem.step(
    "Let $u₀ = y₀$, and let $u_{j+1}(t)$ be the integral of $Au_j$ from $t₀$ to $t$. On a compact "
    "interval about $t₀$ in $J$, $‖u_j(t)‖ ≤ ‖y₀‖ Kʲ|t − t₀|ʲ/j!$ for some $K$.",
    "The continuous $‖A‖$ has a bound $K$ there. Use induction on $j$.",
)
theorem.step(
    "The sum $y = u₀ + u₁ + ⋯$ is a solution on all of $J$.",
    "It converges uniformly on each such interval, as the exponential series does. Integrating "
    "term by term shows that $y(t) − y₀$ is the integral of $Ay$ from $t₀$ to $t$.",
    OnExample(the_series_for_a_shear),
)
theorem.step(
    "There is no other solution.",
    "On each such interval, the field $A(t)y$ is Lipschitz in $y$ with the constant $K$.",
    uses=["KK-4.4"],
)
