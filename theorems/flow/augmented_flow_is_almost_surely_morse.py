"""An augmented neural ODE is a Morse function for almost all weights.

Fix a C² field whose flow reaches T, and more states than inputs. Outside a set of weights of
measure zero, Φ is of class C1 or C2. This certifies no given network. What a case tests is the
condition that the proof hands to Lemma 3.20: the gradient's derivative by W̃ has rank n.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    Budget,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    morse,
    refuted,
)
from symmorse.calculus.flows import derive_flow
from symmorse.enclosure import ball_matrix
from symmorse.lazy import sympy
from symmorse.verdict import as_verdict
from theorems.flow import shared

theorem = Theorem(
    "KK-4.14",
    "Augmented neural ODEs are almost surely Morse",
    paper=KK,
    label="Theorem 4.14",
    standing=Standing.HOLDS,
    uses=("KK-3.20", "KK-4.9", "KK-4.10", "KK-4.13"),
    about=NeuralODE,
)

exponential_field = Theorem(
    "KK-4.15",
    "An exponential field, solved exactly",
    paper=KK,
    label="Example 4.15",
    standing=Standing.HOLDS,
    about=NeuralODE,
    statement="Take one input and the field (0, exp h₁). Unless w₁ = 0 or w̃₂ = 0, which is a set "
    "of measure zero, every critical point is non-degenerate.",
)

FIELD = ("0", "exp(h1)")

theorem.setting(conditions.scalar_output)
theorem.setting(shared.twice_differentiable_field)
theorem.setting(shared.flow_reaches_end)
theorem.unpack(shared.at_a_point)


@theorem.setting
def augmented(network: NeuralODE) -> Verdict:
    """There are more states than inputs."""
    return as_verdict(network.states > network.inputs, shared.shape_of(network))


@theorem.assume
def full_rank(network: NeuralODE) -> bool:
    """W has full rank."""
    return network.lift.W.has_full_rank()


@theorem.conclude
@shared.by_enclosures
def readout_moves_the_gradient(
    network: NeuralODE, x: Vector, budget: Budget | None = None
) -> Verdict:
    """The mixed derivative ∂²Φ/∂W̃∂x = WᵀY(T)ᵀ has rank n at x."""
    if network.lift.W.kernel().shape[1]:
        return refuted("no read-out moves the gradient along the kernel of W")
    mixed = shared.enclosed(network, x, budget).jacobian * ball_matrix(network.lift.W)
    return decide.nonzero((mixed.transpose() * mixed).det())


@theorem.derive
def by_the_mixed_derivative() -> Iterator[Step]:
    """The gradient is linear in the read-out."""
    network = shared.pendulum().replace(W=[["w1"], ["w2"]], W_out=[["v1", "v2"]])
    W, readout = (M.to_sympy() for M in network.weights)
    mixed = derive_flow(network).gradient.jacobian(readout)
    Y = sympy.Matrix(2, 2, sympy.symbols("Y1:3(1:3)", real=True))
    yield Step("∂²Φ/∂W̃∂x = WᵀYᵀ", decide.equal(mixed, W.T * Y.T), mixed)


@theorem.example
def one_exception_on_a_line() -> Iterator[Step]:
    """Along a line of read-outs, Φ = x³ + vx is Morse except at v = 0."""
    family = NeuralODE([[1], [0]], ["0", "h1**3"], [["v", 1]])
    for v, kind in ((-1, "C2"), (0, "C3"), (1, "C1")):
        found = morse.critical_points(family.substitute({"v": v}), shared.limited(None))
        yield Step(f"v = {v} gives {kind}", conditions.has_class(found, kind))


def exponential_network() -> NeuralODE:
    """Example 4.15 with symbolic weights; v stands for w̃."""
    return NeuralODE([["w1"], ["w2"]], FIELD, [["v1", "v2"]], b=["b1", "b2"], b_out=["c"])


def exceptional_set() -> sympy.Basic:
    """The weights of Example 4.15 that give class C3, exactly.

    The Hessian is a coefficient times an exponential, so it is zero everywhere or nowhere. Where it
    is zero the gradient is constant, and must be zero too.
    """
    x, value = _solved()
    coefficient, _ = value.diff(x, 2).as_independent(x)
    wave = next(iter(value.atoms(sympy.exp)))
    return sympy.And(sympy.Eq(coefficient, 0), sympy.Eq(value.diff(x).xreplace({wave: 0}), 0))


def _solved() -> tuple[sympy.Symbol, sympy.Expr]:
    x = sympy.Symbol("x", real=True)
    return x, shared.solved(exponential_network(), x)


@exponential_field.setting
def is_the_example(network: NeuralODE) -> bool:
    """It has one input, one output and the field (0, exp h₁)."""
    return network.widths == (1, 2, 1) and network.field == exponential_network().field


@exponential_field.assume
def generic_weights(network: NeuralODE) -> bool:
    """Neither w₁ nor w̃₂ is zero."""
    return network.lift.W[0, 0] * network.readout.W[0, 1] != 0


@exponential_field.conclude
def is_morse(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The class is C1 or C2."""
    return conditions.has_class(morse.critical_points(network, shared.limited(budget)), "C1", "C2")


@exponential_field.example
def with_symbolic_weights() -> Iterator[Step]:
    """The output and its derivatives at T = 1, and the exceptional weights."""
    x, value = _solved()
    w1, w2, v1, v2, b1, b2, c = sympy.symbols("w1 w2 v1 v2 b1 b2 c", real=True)
    wave = sympy.exp(w1 * x + b1)
    expected = v1 * (w1 * x + b1) + v2 * (w2 * x + b2 + wave) + c
    yield Step("the output", decide.equal(value, expected), value, "the same without the bias b̃")
    slope, curvature = v1 * w1 + v2 * w2 + v2 * w1 * wave, v2 * w1**2 * wave
    yield Step("the gradient", decide.equal(value.diff(x), slope), slope)
    yield Step("the Hessian", decide.equal(value.diff(x, 2), curvature), curvature)
    exact = sympy.And(sympy.Eq(v2 * w1**2, 0), sympy.Eq(v1 * w1 + v2 * w2, 0))
    printed = "C3 only if w̃₂ = 0 or w₁ = 0"
    yield Step("C3 exactly when Φ is constant", exceptional_set() == exact, exact, printed)
