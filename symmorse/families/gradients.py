"""The gradient of a family, with an unknown in the range of σ′ for each neuron's slope.

That makes "∇Φ = 0" polynomial. If it has no solution, no member has a critical point. A solution
is only a lead, since the slopes of a real network are not free.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from operator import mul
from typing import Any

from symmorse.budget import Budget, OutOfReach, bounded
from symmorse.exact.intervals import Interval
from symmorse.exact.rank_conditions import full_rank_condition
from symmorse.exact.reals import Witness, implies, satisfiable
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY, MLP, Layer
from symmorse.verdict import Evidence, Verdict, proved, undecided

MOST_WEIGHTS = 300
_STEPS_PER_QUESTION = 100_000


def never_critical(network: MLP, assumptions: Sequence[Any], budget: Budget) -> Verdict:
    """Proved if no member has a critical point, and otherwise undecided."""
    layers = list(network.layers)
    if not _is_differentiable(network):
        return undecided("an activation is not known to be differentiable")
    # A first layer whose Jacobian is onto sends no covector but 0 to 0.
    while layers and _is_onto(layers[0], assumptions, budget):
        layers.pop(0)
    if not layers:
        return proved("every factor of the gradient is onto", Evidence.REAL_ARITHMETIC)
    if network.weight_count > MOST_WEIGHTS:
        return undecided("the network is too large for real arithmetic")
    chain, gradient = _chain_rule(layers, [_slopes(layer) for layer in layers])
    zero = [_is_zero(entry) for entry in gradient]
    for equations in [*([equation] for equation in zero if len(zero) > 1), zero]:
        share = budget.share(1 / 2, _STEPS_PER_QUESTION * (10 if equations is zero else 1))
        if satisfiable([*assumptions, *chain, *equations], share).is_refuted:
            reason = "no slopes in the activations' ranges make the gradient zero"
            return proved(reason, Evidence.REAL_ARITHMETIC)
    return undecided("the ranges of the slopes do not exclude a critical point")


def always_constant(network: MLP, assumptions: Sequence[Any], budget: Budget) -> bool:
    """Whether the gradient is shown to be zero everywhere, for every member."""
    if network.weight_count > MOST_WEIGHTS or not _is_differentiable(network):
        return False
    chain, gradient = _chain_rule(network.layers, [_slopes(layer) for layer in network.layers])
    zero = sympy.And(*(_is_zero(entry) for entry in gradient))
    return implies([*assumptions, *chain], zero, budget.share(1 / 2, _STEPS_PER_QUESTION)).is_proved


def leads(network: MLP, assumptions: Sequence[Any], budget: Budget) -> Iterator[Witness]:
    """Values of the symbols for which a critical point is likely."""
    if network.weight_count > MOST_WEIGHTS or not _is_differentiable(network):
        return
    for slopes, facts in filter(None, [bounded(lambda: _at_zero(network), budget), (None, [])]):
        chain, gradient = _chain_rule(network.layers, slopes or list(map(_slopes, network.layers)))
        equations = [*assumptions, *facts, *chain, *(_is_zero(entry) for entry in gradient)]
        if (found := satisfiable(equations, budget.share(1 / 4, _STEPS_PER_QUESTION))).is_proved:
            yield found.witness


_Slopes = list[tuple[Any, list[Any]]]
"""Per neuron, its slope and what is known of it."""


def _is_zero(formula: Any) -> Any:
    return sympy.Eq(formula, 0, evaluate=False)  # SymPy's own attempt to decide it is slow


def _is_differentiable(network: MLP) -> bool:
    return all(sigma.is_smooth(1).is_proved for sigma in network.activations)


def _is_onto(layer: Layer, assumptions: Sequence[Any], budget: Budget) -> bool:
    if layer.outputs <= layer.inputs and all(s.is_regular().is_proved for s in set(layer.sigmas)):
        with suppress(OutOfReach):
            share = budget.share(1 / 4, _STEPS_PER_QUESTION)
            return implies(assumptions, full_rank_condition(layer.W), share).is_proved
    return False


def _slopes(layer: Layer) -> _Slopes:
    unknowns = ((sympy.Dummy(real=True), sigma) for sigma in layer.sigmas)
    return [
        (1, []) if sigma == IDENTITY else (s, _within(s, sigma.bounds(1))) for s, sigma in unknowns
    ]


def _within(x: Any, bounds: Interval) -> list[Any]:
    low, high = bounds.finite_ends
    above = [] if low is None else [x >= low if bounds.has_low else x > low]
    return above + ([] if high is None else [x <= high if bounds.has_high else x < high])


def _chain_rule(layers: Sequence[Layer], slopes: Sequence[_Slopes]) -> tuple[list[Any], list[Any]]:
    """What is known of the slopes, and the gradient, in which common parts are shared."""
    u = [sympy.S.One]
    for layer, neurons in zip(layers[::-1], slopes[::-1], strict=True):
        d = [weight * slope for weight, (slope, _) in zip(u, neurons, strict=True)]
        u = [
            sympy.Add(*map(mul, column, d, strict=True)) for column in layer.W.T.to_sympy().tolist()
        ]
    return [fact for neurons in slopes for _, facts in neurons for fact in facts], u


def _at_zero(network: MLP) -> tuple[list[_Slopes], list[Any]] | None:
    """The slopes are exact at a point where every neuron that bends has the argument 0."""
    h = [sympy.Dummy(real=True) for _ in range(network.inputs)]
    sides = network.domain.sides if network.domain else ()
    facts = [f for x, side in zip(h, sides, strict=False) for f in _within(x, Interval(*side))]
    slopes: list[_Slopes] = []
    for layer in network.layers:
        neurons = list(
            zip(
                layer.sigmas, layer.W.to_sympy() * sympy.Matrix(h) + layer.b.to_sympy(), strict=True
            )
        )
        facts += [_is_zero(a) for sigma, a in neurons if sigma != IDENTITY]
        h = [a if sigma == IDENTITY else sigma.formula(sympy.S.Zero) for sigma, a in neurons]
        slopes.append([(sigma.exact(Fraction(0), 1), []) for sigma in layer.sigmas])
    return None if any(s is None for layer in slopes for s, _ in layer) else (slopes, facts)
