"""A non-augmented neural ODE has connected decision regions.

Let $Φ(x) = W̃h(T) + b̃$ be a classifier on $ℝⁿ$, where $h′ = f(t, h)$ and $h(0) = Wx + b$. Let it
have no more states than inputs, let $W$ have full rank, and let every state have exactly one
solution across $[0, T]$, both forward from time 0 and backward from time $T$. Then every decision
region is connected. This joins Kuehn and Kuntz's architectures to Le and Phung's question, and is
why concentric rings need an extra state.

The flow must exist backward too. Without that it is still one-to-one, but its image may be a bent
strip, which a half-space cuts into several pieces.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from symmorse import (
    MLP,
    Budget,
    Evidence,
    Fact,
    Matrix,
    NeuralODE,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    conditions,
    regions,
)
from symmorse.exact import full_rank_condition
from symmorse.networks import Expression
from theorems.connectivity.classifier_conditions import classifier, regions_are_connected
from theorems.flow.shared import flow_reaches_end, shape_of

theorem = Theorem(
    "SM-2",
    "A non-augmented neural ODE has connected decision regions",
    aliases=("flow-regions",),
    standing=Standing.HOLDS,
    about=NeuralODE,
    certifies=Fact.CONNECTED_REGIONS,
    budget=100,
)
theorem.setting(classifier)
theorem.assume(conditions.whole_space)


@theorem.assume
def non_augmented(network: NeuralODE) -> Verdict:
    """There are no more states than inputs."""
    return as_verdict(network.states <= network.inputs, shape_of(network))


@theorem.assume
def full_rank(network: NeuralODE) -> Verdict:
    """$W$ has full rank. The read-out may be any."""
    return as_verdict(network.lift.W.has_full_rank(), f"W has rank {network.lift.W.rank()}")


@conditions.for_symbols(full_rank)
def where_full_rank(network: NeuralODE) -> Any:
    return full_rank_condition(network.lift.W)


@theorem.assume
def complete_flow(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """Every state has exactly one solution across $[0, T]$, forward and backward."""
    forward = network.replace(W=Matrix.identity(network.states), b=None, domain=None)
    if not (exists := flow_reaches_end(forward, budget)).is_proved:
        return exists
    return flow_reaches_end(_in_reverse(forward), budget).at("backward")


def _in_reverse(ode: NeuralODE) -> NeuralODE:
    """The field −f(T − t, h)."""
    if not isinstance(field := ode.field, MLP):
        earlier = Expression.parse(f"{ode.T} - t")
        return ode.replace(field=[f"-({formula.substituted(t=earlier)})" for formula in field])
    if ode.time:
        mirror = Matrix.diagonal([-1, *[1] * ode.states])
        field = field.restricted([ode.T, *[0] * ode.states], mirror.rows)
    return ode.replace(field=field.then(-Matrix.identity(ode.states)))


@theorem.conclude
def connected(network: NeuralODE, budget: Budget | None = None) -> Verdict:
    """Every class is connected. On $ℝⁿ$, a window can refute this but not prove it."""
    verdict = regions_are_connected(network, budget)
    is_searched = verdict.is_undecided and "far from 0" in verdict.reason
    return replace(verdict, evidence=Evidence.ENCLOSURE) if is_searched else verdict


def a_shear_and_a_lift() -> Iterator[Step]:
    """Two states bend a half-plane. A third state closes it into a disc and a ring."""
    shear = NeuralODE([[1, 0], [0, 1]], ["0", "sin(2*h1)"], [[0, 1], [0, 0]])
    yield Step.given("With two states:", shear)
    yield Step("The flow exists in both directions.", complete_flow(shear))
    counts = regions.decision_regions(shear.on((-3, 3))).counts
    yield Step("On $(−3, 3)²$ each class is one piece.", counts == [1, 1])
    rate = "(h1**2 + h2**2 - 1)*(h1**2 + h2**2 - 4)"
    rings = NeuralODE([[1, 0], [0, 1], [0, 0]], ["0", "0", rate], [[0, 0, 1], [0, 0, 0]])
    yield Step.given("With three:", rings)
    counts = regions.decision_regions(rings.on((-3, 3))).counts
    yield Step("A ring of class 1 cuts class 0 in two.", counts == [2, 1])


theorem.step(
    "The map $φ : h(0) ↦ h(T)$ is a homeomorphism of $ℝᵐ$.",
    "Solutions are unique and cross $[0, T]$ in both directions, so the backward flow is the "
    "inverse of $φ$. Unique solutions of a continuous field depend continuously on their start.",
)
theorem.step(
    "The states $h(0)$ that end in a given class form a connected set $U$.",
    "The class is cut out of the states $h(T)$ by strict affine inequalities, so it is convex "
    "there, and $U$ is its image under $φ⁻¹$.",
)
theorem.step(
    "The class is connected in the input space.",
    "$W$ has full rank and $m ≤ n$, so $x ↦ Wx + b$ is onto. In suitable coordinates it is a "
    "projection, and the class is $U × ℝ^{n−m}$.",
    OnExample(a_shear_and_a_lift),
)
