"""The flow is as smooth as its field.

Let f be continuous, and Cᵏ in the state for some k ≥ 1, and let the solutions exist up to T. Then
they are unique, and h(T) is a Cᵏ function of h(0).
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb

from symmorse import (
    KK,
    MLP,
    Budget,
    Erratum,
    Evidence,
    Layer,
    Matrix,
    NeuralODE,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    decide,
    proved,
    undecided,
)
from symmorse.calculus.flows import flow_exists
from symmorse.enclosure.flow import FlowAt
from symmorse.lazy import sympy
from theorems.flow import shared

ONLY_PROVES = "an enclosure can show that a derivative exists, but not that it is missing"

theorem = Theorem(
    "KK-4.1",
    "The flow is as smooth as its field",
    paper=KK,
    label="Lemma 4.1",
    standing=Standing.HOLDS,
    irrefutable=ONLY_PROVES,
    about=NeuralODE,
)

network_is_smooth = Theorem(
    "KK-4.3",
    "A neural ODE is as smooth as its field",
    paper=KK,
    label="Lemma 4.3",
    standing=Standing.HOLDS,
    irrefutable=ONLY_PROVES,
    uses=("KK-4.1",),
    about=NeuralODE,
    statement="If the field is Cᵏ in the state and the flow reaches T, then Φ is Cᵏ.",
)

weaker_conditions = Theorem(
    "KK-4.4",
    "Weaker conditions give unique solutions",
    paper=KK,
    label="Remark 4.4",
    standing=Standing.READING,
    about=NeuralODE,
    erratum=Erratum(
        "Carathéodory's conditions are named as enough for uniqueness, but alone they give only "
        "existence: h′ = √|h| has two solutions from h(0) = 0.",
        "Include a Lipschitz bound in the state, integrable in time, among those conditions.",
    ),
    statement="A field that is locally Lipschitz in the state has unique solutions, even if it is "
    "not differentiable.",
)

for statement in (theorem, network_is_smooth):
    statement.setting(shared.twice_differentiable_field)
    statement.setting(shared.flow_reaches_end)
    statement.unpack(shared.at_a_point)


@theorem.conclude
@shared.by_enclosures
def state_has_derivatives(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """Every coordinate of h(T) has an enclosed first and second derivative at h(0) = Wx + b."""
    identity = Matrix.identity(network.states)
    flow_itself = network.replace(W=identity, b=None, W_out=identity, b_out=None, domain=None)
    return _has_derivatives(shared.enclosed(flow_itself, network.lift.affine(x), budget, order=2))


@network_is_smooth.conclude
@shared.by_enclosures
def output_has_derivatives(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """Φ has an enclosed gradient and Hessian at x."""
    return _has_derivatives(shared.enclosed(network, x, budget, order=2))


def _has_derivatives(flow: FlowAt) -> Verdict:
    entries = [entry for matrix in (flow.gradients, *flow.hessians) for entry in matrix.entries()]
    if all(entry.is_finite() for entry in entries):
        return proved("the variational equations reach T", Evidence.ENCLOSURE)
    return undecided("a derivative is not enclosed")


def _ramp() -> NeuralODE:
    return NeuralODE([[1]], MLP([Layer([[1]], activation="relu")]), [[1]])


@theorem.example
def no_smoother_than_the_field() -> Iterator[Step]:
    """With h′ = ReLU(h), the time-1 map has a kink like the field's."""
    for x, slope, text in ((1, arb(1).exp(), "e on the right"), (-1, arb(1), "1 on the left")):
        found = shared.nearly_equal(shared.enclosed(_ramp(), [x]).jacobian.entries(), [slope])
        yield Step(f"to six decimals, its slope is {text}", found)


@theorem.example
def solutions_must_last() -> Iterator[Step]:
    """A smooth field is not enough: the flow of h′ = h² ends at time 1/h(0)."""
    network = NeuralODE([[1]], ["h1**2"], [[1]])
    value = shared.solved(network, x := sympy.Symbol("x", real=True))
    yield Step("h(1) = x/(1 − x)", decide.equal(value, x / (1 - x)), value)
    yield Step("it reaches T = 1 from (0, 1)", flow_exists(network.on((0, 1))))
    yield Step("but not from all of (0, 2)", ~flow_exists(network.on((0, 2))))


@network_is_smooth.derive
def by_composition() -> Iterator[Step]:
    """Φ is the flow between two affine maps, so it loses no derivative."""
    network = NeuralODE([["w"]], ["h1**2"], [["v"]], b=["b"])
    x, w, v, b = sympy.symbols("x w v b", real=True)
    value = shared.solved(network, x)
    for k in (1, 2, 3):
        expected = v * w**k * sympy.factorial(k) / (1 - w * x - b) ** (k + 1)
        yield Step(
            f"for h′ = h², derivative {k} of Φ", decide.equal(value.diff(x, k), expected), expected
        )


@weaker_conditions.example
def continuity_is_not_enough() -> Iterator[Step]:
    """The continuous field √|h| meets Carathéodory's conditions, and solutions are not unique."""
    t = sympy.Symbol("t", nonnegative=True)
    for h in (sympy.S.Zero, t**2 / 4):
        solves = decide.equal([h.diff(t), h.subs(t, 0)], [sympy.sqrt(abs(h)), 0])
        yield Step(f"h = {h} solves h′ = √|h| from 0", solves, h)
    yield Step("with a Lipschitz bound, as for ReLU, there is one solution", flow_exists(_ramp()))
