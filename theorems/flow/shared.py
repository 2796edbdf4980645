"""What the statements about neural ODEs share: standing assumptions, tests and examples."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import wraps
from typing import Any

from flint import arb

from symmorse import (
    Budget,
    Case,
    Evidence,
    InputError,
    Network,
    NeuralODE,
    Vector,
    Verdict,
    as_verdict,
    conditions,
    decide,
    example,
    refuted,
    undecided,
)
from symmorse.calculus.flows import field_is_smooth, flow_exists, flow_formula
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.exact import full_rank_condition
from symmorse.lazy import sympy

STEPS = 200_000
TOLERANCE = 1e-6


def limited(budget: Budget | None) -> Budget:
    """The caller's budget, or the fixed number of steps that makes a search repeatable."""
    return budget or Budget(steps=STEPS)


def stored(name: str) -> NeuralODE:
    """A neural ODE of symmorse/examples."""
    network = example(name)
    assert isinstance(network, NeuralODE)
    return network


def symbols(names: str) -> Any:
    return sympy.symbols(names, real=True)


def with_tildes(value: Any) -> Any:
    """A network or formula in the paper's letters. The files have v and c, which can be typed."""
    letters = dict(zip(symbols("v1 v2 c"), symbols("w̃1 w̃2 b̃"), strict=True))
    if isinstance(value, NeuralODE):
        return value.replace(
            W_out=value.readout.W.to_sympy().xreplace(letters),
            b_out=value.readout.b.to_sympy().xreplace(letters),
        )
    return value.xreplace(letters)


def parabola() -> NeuralODE:
    """Φ(x) = x², through two states."""
    return NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1]])


def pendulum() -> NeuralODE:
    """A damped pendulum, whose flow has no closed form."""
    return NeuralODE([[1], [0]], ["h2", "-sin(h1) - h2/10"], [[1, 1]])


def solved(network: NeuralODE, *x: Any) -> sympy.Expr:
    """Φ(x), for an example that is known to have a closed form."""
    if (value := flow_formula(network, x)) is None:
        raise InputError(f"no closed form was found for the {network}")
    return value[0]


def differentiable_field(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The field is $C¹$ in the state."""
    return field_is_smooth(network, 1, limited(budget).share(1 / 2))


def twice_differentiable_field(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The field is $C²$ in the state."""
    return field_is_smooth(network, 2, limited(budget).share(1 / 2))


def flow_reaches_end(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """Every solution from the domain exists up to time $T$."""
    return flow_exists(network, limited(budget).share(1 / 2))


def degenerate(network: Network) -> Verdict:
    """The first or the last weight matrix lacks full rank."""
    ends = network.weights[0], network.weights[-1]
    return as_verdict(not all(W.has_full_rank() for W in ends), "both have full rank")


@conditions.for_symbols(degenerate)
def where_degenerate(network: Network) -> Any:
    ends = network.weights[0], network.weights[-1]
    return sympy.to_nnf(~sympy.And(*map(full_rank_condition, ends)), simplify=False)


def shape_of(network: NeuralODE) -> str:
    return f"its widths are {'-'.join(map(str, network.widths))}"


def at_a_point(network: NeuralODE, x: Vector | None = None) -> Iterator[Case]:
    """The point given, or else the middle of the domain."""
    centre = network.domain.centre if network.domain else (Fraction(0),) * network.inputs
    yield {"x": x or centre}


class NotEnclosed(Exception):
    """The flow could not be followed to T, for the reason given."""


def enclosed(
    network: NeuralODE | None, x: Iterable[Any], budget: Budget | None = None, order: int = 1
) -> FlowAt:
    """The flow from x, with Hessians at order 2, for a function marked `by_enclosures`."""
    if network is None:
        raise NotEnclosed("the field cannot be written out as formulas")
    flow = flow_at(network, x, limited(budget), order)
    if not isinstance(flow, FlowAt):
        raise NotEnclosed(flow.verdict.reason)
    return flow


def by_enclosures[**P](test: Callable[P, Verdict]) -> Callable[P, Verdict]:
    """A test at one point x, which it names. It is undecided if a flow is not enclosed."""

    @wraps(test)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Verdict:
        try:
            verdict = test(*args, **kwargs)
        except NotEnclosed as error:
            verdict = undecided(str(error))
        x: Any = kwargs.get("x")
        return verdict.at(f"at x = ({', '.join(map(str, x))})") if x else verdict

    return guarded


def agree(left: Iterable[arb], right: Iterable[arb]) -> Verdict:
    """Enclosures can refute an equation, but never prove it.

    Where they are narrow and overlap, the undecided verdict names them as its evidence, and a
    search counts the case as unrefuted.
    """
    pairs = list(zip(left, right, strict=True))
    for a, b in pairs:
        if not a.overlaps(b):
            return refuted(f"{a.str(8)} is not {b.str(8)}", Evidence.ENCLOSURE)
    if all(abs(a - b) < TOLERANCE * (1 + abs(a)) for a, b in pairs):
        reason = "the two enclosures are narrow and overlap, which proves no equation"
        return replace(undecided(reason), evidence=Evidence.ENCLOSURE)
    return undecided("the enclosures are too wide to compare")


def nearly_equal(left: Iterable[arb], right: Iterable[arb]) -> Verdict:
    """The numbers differ by less than the tolerance, which is all that a step may then claim."""
    return decide.all(
        decide.less(abs(a - b), arb(TOLERANCE)) for a, b in zip(left, right, strict=True)
    )


def equivalent(left: Any, right: Any) -> Verdict:
    """Two conditions on symbols hold for the same real values."""
    return decide.holds(sympy.Implies(left, right) & sympy.Implies(right, left))
