"""A network that is no wider than its input has no bounded component.

Let an MLP with $n$ inputs have at most $n$ neurons in each hidden layer, continuous and monotone
activations, and at most $n + 1$ classes. Then no component of a class is bounded on $ℝⁿ$, and on a
box every component reaches the walls. The ranks and the depth may be any.

This is a version of the theorem of Beise, Dias Da Cruz and Schröder, in On decision regions of
narrow deep neural networks. The bound on the classes is needed: three affine outputs can each beat
a fourth everywhere but in a triangle.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    MLP,
    Activation,
    Budget,
    Evidence,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    refuted,
    topology,
    undecided,
)
from symmorse.regions import hidden_layers
from theorems.connectivity.classifier_conditions import (
    SEARCH_STEPS,
    classifier,
    each_hidden_activation,
    each_layer,
)

theorem = Theorem(
    "SM-4",
    "A network that is no wider than its input has no bounded component",
    aliases=("unbounded-components",),
    standing=Standing.HOLDS,
    budget=300,
)
theorem.setting(classifier)


@theorem.assume
def narrow(network: MLP) -> Verdict:
    """No hidden layer is wider than the input."""
    n = network.inputs
    return each_layer(
        hidden_layers(network),
        lambda layer: as_verdict(layer.outputs <= n, f"it has {layer.outputs} neurons"),
    )


@theorem.assume
def few_classes(network: MLP) -> Verdict:
    """There is at most one class more than there are inputs."""
    return as_verdict(network.outputs <= network.inputs + 1, f"it has {network.outputs} classes")


@theorem.assume
def monotone_activations(network: MLP) -> Verdict:
    """Each hidden activation is continuous, and never falls or never rises."""

    def is_monotone(sigma: Activation) -> Verdict | bool:
        if (alpha := sigma.negative_slope) is not None:
            return as_verdict(alpha >= 0, f"{sigma} falls and then rises")
        return sigma.is_injective()

    return each_hidden_activation(network, is_monotone)


@theorem.conclude
def no_bounded_component(network: MLP, budget: Budget | None = None) -> Verdict:
    """Every component runs to infinity, or to a wall of the box."""
    found = topology.betti_numbers(network, budget or Budget(steps=SEARCH_STEPS))
    for piece in found.components:
        if piece.bounded:
            return refuted(
                f"class {piece.label} has a bounded component",
                found.verdict.evidence or Evidence.EXACT,
            )
    is_known = found.complete and all(piece.bounded is False for piece in found.components)
    return found.verdict if is_known else undecided(found.verdict.reason)


def two_neurons_and_three() -> Iterator[Step]:
    """Two ReLU neurons leave a class open to one side. A third closes it."""
    rows = [[1, 0], [0, 1], [-1, -1]]
    narrow, wide = (
        MLP.of([rows[:k], [[0] * k, [1] * k]], [[0] * k, [1, 0]], "relu") for k in (2, 3)
    )
    yield Step.given("With two neurons:", narrow)
    yield Step("No component is bounded.", no_bounded_component(narrow))
    yield Step.given("With three:", wide)
    yield Step("Class 0 is a bounded hexagon.", ~no_bounded_component(wide))


theorem.step(
    "Suppose that a component $C$ of a class is bounded, and off the walls. Let $F : ℝⁿ → ℝⁿ$ list "
    "the leads of the class over its rivals, and let $φ = min_j F_j$. On the compact closure of "
    "$C$, "
    "$φ$ is zero on the boundary and positive inside.",
    "There are at most $n$ rivals; repeat one if there are fewer. A boundary point of a component "
    "is a tie.",
)
theorem.step(
    "$F$ is a limit, uniformly on that closure, of open maps $G$.",
    "Pad each layer to $n$ neurons with zero weights. Move each square matrix a little so that it "
    "is invertible, and add $±εt$ to each activation so that it is strictly monotone. Every layer "
    "is then an open map.",
)
theorem.step(
    "For $G$ near enough to $F$, the function $min_j G_j$ has its maximum over the closure at an "
    "inner point $x$.",
    "By step 1 it is larger at some point of $C$ than anywhere on the boundary.",
)
theorem.step(
    "That is impossible.",
    "$G$ is open, so near $x$ it takes the value $G(x) + (δ, …, δ)$ for some $δ > 0$.",
    OnExample(two_neurons_and_three),
)
