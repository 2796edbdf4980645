"""A degenerate neural ODE with the field h′ = h can be of either class.

With two inputs and two states, Φ = eᵀW̃(Wx + b) + b̃. It is of class C3 if W̃W = 0, and otherwise of
class C1.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    Erratum,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    decide,
    morse,
)
from symmorse.calculus.flows import FlowSymbols
from symmorse.lazy import sympy
from theorems.flow import shared

theorem = Theorem(
    "KK-4.19",
    "A linear field gives both classes",
    paper=KK,
    label="Example 4.19",
    standing=Standing.FAULTY,
    about=NeuralODE,
    erratum=Erratum(
        "The domain is printed as R, and rank W = 1 is taken to make the second row α times the "
        "first. No such α exists for W = (0, 0; 1, 0), and α = −w̃₁/w̃₂ needs w̃₂ ≠ 0.",
        "The domain is R², and the class is C3 exactly when W̃W = 0.",
    ),
)


def linear_network() -> NeuralODE:
    """Example 4.19 with symbolic weights; v stands for w̃."""
    W = [["w11", "w12"], ["w21", "w22"]]
    return NeuralODE(W, ["h1", "h2"], [["v1", "v2"]], b=["b1", "b2"], b_out=["c"])


def exceptional_set() -> sympy.Basic:
    """The weights that give class C3: those for which the constant gradient is zero."""
    return sympy.And(*(sympy.Eq(sympy.expand(slope / sympy.E), 0) for slope in _gradient()))


def _gradient() -> sympy.Matrix:
    network = linear_network()
    x = FlowSymbols.of(network).x
    return sympy.Matrix([shared.solved(network, *x)]).jacobian(x)


@theorem.setting
def is_the_example(network: NeuralODE) -> bool:
    """It has two inputs, one output and the field (h₁, h₂)."""
    return network.widths == (2, 2, 1) and network.field == linear_network().field


@theorem.conclude
def class_follows_the_product(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C3 if W̃W = 0, and otherwise C1."""
    W, readout = network.weights
    found = morse.critical_points(network, shared.limited(budget))
    return conditions.has_class(found, "C3" if (readout @ W).is_zero else "C1")


@theorem.example
def with_symbolic_weights() -> Iterator[Step]:
    """The gradient at T = 1, and the exceptional weights."""
    W, readout = (M.to_sympy() for M in linear_network().weights)
    yield Step("∇Φᵀ = eW̃W", decide.equal(_gradient(), sympy.E * readout * W), _gradient())
    exact = sympy.And(*(sympy.Eq(entry, 0) for entry in readout * W))
    yield Step(
        "C3 exactly when W̃W = 0", exceptional_set() == exact, exact, "when α = −w̃₁/w̃₂ or W = 0"
    )
    alpha = sympy.Symbol("alpha", real=True)
    proportional = _gradient().xreplace({W[1, j]: alpha * W[0, j] for j in (0, 1)})
    printed = sympy.E * (readout[0] + alpha * readout[1]) * W[0, :]
    yield Step(
        "where α exists, the printed gradient is right",
        decide.equal(proportional, printed),
        printed,
    )


@theorem.example
def a_case_that_is_missed() -> Iterator[Step]:
    """W = (0, 0; 1, 0) and W̃ = (1, 0)."""
    network = NeuralODE([[0, 0], [1, 0]], ["h1", "h2"], [[1, 0]])
    first, second = (network.lift.W.select([i]).T for i in (0, 1))
    yield Step("W has rank 1", network.lift.W.rank() == 1, network)
    yield Step("but its second row is no multiple of its first", first.solve(second) is None)
    found = morse.critical_points(network, shared.limited(None))
    yield Step(
        "the class is C3, though W ≠ 0 and w̃₂ = 0", conditions.has_class(found, "C3"), printed="C1"
    )
