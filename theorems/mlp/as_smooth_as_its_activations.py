"""An MLP is as smooth as its activations.

If every activation is $Cᵏ$, so is the network. Tanh, the sigmoid and softplus are analytic, ELU is
only $C¹$, and ReLU and leaky ReLU are only continuous.
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb

from symmorse import (
    KK,
    MLP,
    Case,
    Evidence,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    conditions,
    decide,
    proved,
    undecided,
)
from symmorse.enclosure import jet_at
from symmorse.exact import ball
from symmorse.lazy import sympy
from theorems.mlp.surgery import centre

theorem = Theorem(
    "KK-3.1",
    "An MLP is as smooth as its activations",
    paper=KK,
    label="Lemma 3.1",
    standing=Standing.HOLDS,
)
theorem.setting(conditions.scalar_output)


@theorem.assume
def smooth_activations(network: MLP, order: int) -> Verdict:
    """Each activation is $Cᵏ$, where $k$ is the order."""
    return conditions.each_activation(network, lambda sigma: sigma.is_smooth(order))


@theorem.conclude
def smooth_at(network: MLP, order: int, x: Vector) -> Verdict:
    """Near $x$, $Φ$ has continuous derivatives up to that order."""
    jet = jet_at(network, [ball(t) + arb(0, 2**-100) for t in x])
    derivatives = [[jet.value], jet.gradient, jet.hessian.entries()][: order + 1]
    if order <= 2 and all(entry.is_finite() for entries in derivatives for entry in entries):
        return proved("they are enclosed around x", Evidence.ENCLOSURE)
    if network.inputs > 1 or len(network.layers) > 2 or not network.layers[-1].is_affine:
        return undecided("a neuron is at a kink, or the order is above 2")
    # A positive step lets SymPy choose each kinked neuron's branch on that side.
    step = sympy.Dummy(positive=True)
    left, right = (network.formula([x[0] + side * step])[0] for side in (-1, 1))
    return decide.all(
        decide.equal(*(f.diff(step, k).subs(step, 0) for f in ((-1) ** k * left, right))).at(
            f"the one-sided derivatives of order {k}"
        )
        for k in range(order + 1)
    )


theorem.step(
    "Each block $h ↦ W̃σ(Wh + b) + b̃$ is $Cᵏ$, and so is $Φ$.",
    "Affine maps are smooth, $σ$ applies a $Cᵏ$ function to each coordinate, and by the chain "
    "rule a composition of $Cᵏ$ maps is $Cᵏ$.",
)


@theorem.example
def at_a_kink() -> Iterator[Step]:
    """The network need be no smoother."""
    for name, order in [("leaky_relu", 0), ("elu", 1)]:
        network = MLP.of([[[1]], [[1]]], activation=name)
        x = centre(network)
        yield Step.given("One neuron:", network)
        verdict = smooth_at(network, order, x) & ~smooth_at(network, order + 1, x)
        yield Step(f"At 0 it is $C^{order}$ and not $C^{order + 1}$.", verdict)


@theorem.unpack
def first_orders(network: MLP, x: Vector | None = None) -> Iterator[Case]:
    return ({"order": order, "x": x or centre(network)} for order in range(3))
