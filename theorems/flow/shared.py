"""What the statements about neural ODEs share: standing assumptions, cases and examples."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import wraps
from typing import Any, ParamSpec

from flint import arb

from symmorse import (
    Budget,
    Case,
    Evidence,
    InputError,
    NeuralODE,
    Vector,
    Verdict,
    decide,
    refuted,
    undecided,
)
from symmorse.calculus.flows import field_is_smooth, flow_exists, flow_formula
from symmorse.enclosure.flow import FlowAt, flow_at
from symmorse.lazy import sympy
from symmorse.morse.flows.formulas import OutputFormula

P = ParamSpec("P")

STEPS = 200_000
TOLERANCE = 1e-6


def limited(budget: Budget | None) -> Budget:
    """The caller's budget, or the fixed number of steps that makes a search repeatable."""
    return budget or Budget(steps=STEPS)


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
    """The field is C¹ in the state."""
    return field_is_smooth(network, 1, limited(budget).share(1 / 2))


def twice_differentiable_field(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """The field is C² in the state."""
    return field_is_smooth(network, 2, limited(budget).share(1 / 2))


def flow_reaches_end(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """Every solution from the domain exists up to time T."""
    return flow_exists(network, limited(budget).share(1 / 2))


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
    """The numbers differ by less than the tolerance."""
    return decide.all(
        decide.less(abs(a - b), arb(TOLERANCE)) for a, b in zip(left, right, strict=True)
    )


def gradient_is_nonzero(network: NeuralODE, x: Vector, budget: Budget | None = None) -> Verdict:
    """By an enclosure; a zero can only be shown from a closed form."""
    flow = flow_at(network, x, limited(budget), order=1)
    verdict = decide.nonzero(flow.gradients.entries()) if isinstance(flow, FlowAt) else flow.verdict
    if verdict.is_undecided and (formula := OutputFormula.of(network, limited(budget))):
        return decide.nonzero(formula.gradient.subs(zip(formula.x, x, strict=True)))
    return verdict
