"""Testing a claim about almost all weights on one network.

One degenerate critical point refutes nothing, since its network may lie in the null set. One that
persists under every small change of the weights does: a neighbourhood has positive measure.
"""

from __future__ import annotations

from fractions import Fraction
from random import Random

from symmorse import (
    MLP,
    Budget,
    Evidence,
    Layer,
    Matrix,
    Vector,
    Verdict,
    morse,
    refuted,
    undecided,
)
from symmorse.enclosure import jet_at, values_at
from theorems.bottleneck.factors import halves, passes_a_critical_point, z_is_zero_at
from theorems.mlp.surgery import is_of_class

NUDGE = Fraction(1, 1024)
NEAR = Fraction(1, 8)


def _single_neurons(network: MLP) -> list[int]:
    """The layers through which Φ = g∘u with one value u, although there are several inputs.

    Where g′(u) = 0 the Hessian is g″∇u∇uᵀ, which is singular. If g″ ≠ 0 there, the zero of g′
    persists by the implicit function theorem, and so does a point at which u takes that value if
    u lies on both sides of it.
    """
    inner = range(1, len(network.widths) - 1)
    return [k for k in inner if network.widths[k] == 1 < network.inputs]


def _persists(layer: int) -> Verdict:
    return refuted(
        f"layer {layer} has one neuron, which passes a non-degenerate critical point of the later "
        "layers; so all networks within some radius of these weights are of class C3",
        Evidence.ENCLOSURE,
    )


def _nudged(network: MLP) -> MLP:
    """Each weight and bias moves up or down by `NUDGE`."""
    random = Random(0)

    def moved(matrix: Matrix) -> Matrix:
        return Matrix([[w + random.choice([-NUDGE, NUDGE]) for w in row] for row in matrix.rows])

    return network.with_layers(Layer(moved(k.W), moved(k.b), k.activations) for k in network.layers)


def _is_close_to_morse(network: MLP, budget: Budget | None) -> Verdict:
    for candidate, place in (network, "as it is"), (_nudged(network), "slightly moved"):
        verdict = is_of_class(candidate, "C1", "C2", budget=budget and budget.share(0.5))
        if not verdict.is_refuted:
            return verdict.at(place)
    return undecided("it is of class C3, and so is a neighbour, but that is not shown to persist")


def almost_surely_morse(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is Morse, or becomes so when its weights move by 1/1024.

    It is refuted only by a degenerate critical point that all nearby networks have too.
    """
    for layer in _single_neurons(network):
        if passes_a_critical_point(network, layer, budget, nondegenerate=True):
            return _persists(layer)
    return _is_close_to_morse(network, budget)


def almost_surely_morse_near(network: MLP, x: Vector, budget: Budget | None = None) -> Verdict:
    """Near $x$ the network is Morse, or becomes so when its weights move by 1/1024.

    It is refuted only if $x$ is a degenerate critical point that all nearby networks have too.
    """
    for layer in _single_neurons(network):
        head, tail = halves(network, layer)
        is_regular = jet_at(tail, values_at(head, x)).hessian[0, 0] != 0
        is_passed = z_is_zero_at(network, layer, x) & ~morse.is_critical(head, x)
        if is_regular and is_passed.is_proved:
            return _persists(layer)
    return _is_close_to_morse(network.on((t - NEAR, t + NEAR) for t in x), budget)
