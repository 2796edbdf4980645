"""Residual blocks whose branches are contractions add no critical point and split no class.

A *stage* of a network is an affine map, an activation on each entry, or a block with branches. Both
statements are about narrow stacks: each affine stage is onto, and each block is x + g(x) for a
contraction g. Such blocks are the invertible residual blocks of Behrmann and others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from symmorse import (
    Activation,
    Budget,
    Fact,
    Graph,
    Input,
    OnExample,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    as_verdict,
    conditions,
    decide,
    morse,
    refuted,
    regions,
)
from symmorse.calculus import Stage, is_near_identity, stages_of
from symmorse.networks import Node
from theorems.connectivity.classifier_conditions import (
    SEARCH_STEPS,
    classifier,
    has_range,
    regions_are_connected,
)

no_critical_point = Theorem(
    "SM-1a",
    "A narrow stack of contractive residual blocks has no critical point",
    aliases=("residual-critical",),
    standing=Standing.HOLDS,
    about=Graph,
    certifies=Fact.NO_CRITICAL_POINT,
    statement="Let a scalar $C¹$ network $Φ$ be a composition of affine maps that are onto, of "
    "activations with $σ′ ≠ 0$, and of residual blocks $x + g(x)$, where each $g$ is a "
    "contraction. Then $∇Φ$ is nowhere zero.",
)
connected = Theorem(
    "SM-1b",
    "A narrow stack of contractive residual blocks has connected regions",
    aliases=("residual-regions",),
    standing=Standing.HOLDS,
    about=Graph,
    certifies=Fact.CONNECTED_REGIONS,
    statement="Let a classifier on $ℝⁿ$ be a composition of affine maps that are onto, of "
    "activations that are bijections of $ℝ$, and of residual blocks $x + g(x)$, where each $g$ is "
    "a contraction. It may end with any continuous injective activations and then any affine map. "
    "Then every decision region is connected.",
)


def _each(stages: Sequence[Stage], test: Callable[[Stage], Verdict | bool]) -> Verdict:
    verdicts = (as_verdict(test(stage)) for stage in stages)
    return decide.all(v if v.is_proved else v.at(f"stage {k}") for k, v in enumerate(verdicts, 1))


def _inner_stages(network: Graph) -> list[Stage]:
    """A classifier's last affine map only says which class wins, so it may be any."""
    stages = stages_of(network)
    return stages[:-1] if network.outputs > 1 and stages and stages[-1].affine else stages


def without_flow(network: Graph) -> Verdict:
    """The network has no flow, and its weights are numbers."""
    return as_verdict(not (network.flows or network.is_symbolic), "it has a flow or symbols")


def differentiable(network: Graph) -> Verdict:
    """Each activation is C¹, and nothing is clipped."""
    if any(node.kind == "clip" for node in network.nodes):
        return refuted("a clip has kinks")
    return decide.all(sigma.is_smooth(1) for sigma in network.activations)


def narrow(network: Graph) -> Verdict:
    """Each affine stage is onto: it does not widen, and has full rank."""

    def is_onto(stage: Stage) -> Verdict | bool:
        if stage.affine is None:
            return True
        W = stage.affine.W
        return as_verdict(W.rank() == W.shape[0], f"it is {W.size_text} of rank {W.rank()}")

    return _each(_inner_stages(network), is_onto)


def regular_activations(network: Graph) -> Verdict:
    """Outside the blocks, no activation has a slope of zero."""
    return _each(
        stages_of(network), lambda stage: decide.all(s.is_regular() for s in stage.activations)
    )


def bijective_activations(network: Graph) -> Verdict:
    """Outside the blocks, each activation is a bijection of ℝ; the last need only be injective."""
    stages = _inner_stages(network)

    def fits(sigma: Activation, stage: Stage) -> Verdict:
        return sigma.is_injective() & (stage is stages[-1] or has_range(sigma, False, False))

    return _each(stages, lambda stage: decide.all(fits(s, stage) for s in set(stage.activations)))


def contractions(network: Graph, budget: Budget | None = None) -> Verdict:
    """Each block is $x + g(x)$, where $‖g(x) − g(y)‖ ≤ L‖x − y‖$ for some $L < 1$."""
    limit = budget or Budget(steps=10 * SEARCH_STEPS)
    return _each(stages_of(network), lambda s: s.block is None or is_near_identity(s.block, limit))


no_critical_point.setting(conditions.scalar_output)
no_critical_point.setting(without_flow)
no_critical_point.setting(differentiable)
no_critical_point.assume(narrow)
no_critical_point.assume(regular_activations)
no_critical_point.assume(contractions)


@no_critical_point.conclude
def gradient_is_not_zero(network: Graph, x: Vector) -> Verdict:
    """The gradient at $x$ is not zero."""
    return ~morse.is_critical(network, x)


@no_critical_point.conclude
def class_one(network: Graph, budget: Budget) -> Verdict:
    """The network is of class C1."""
    return conditions.has_class(morse.critical_points(network, budget), "C1")


connected.setting(classifier)
connected.setting(without_flow)
connected.assume(conditions.whole_space)
connected.assume(narrow)
connected.assume(bijective_activations)
connected.assume(contractions)
connected.conclude(regions_are_connected)


def _two_blocks(activation: str, outputs: list[list[int]]) -> Graph:
    h: Node = Input(2)
    for W in ([[1, -1], [1, 1]], [[0, 1], [1, 1]]):
        h = h - h.dense(W, [1, 0], activation) / 2
    return Graph(h.dense(outputs))


def two_tanh_blocks() -> Iterator[Step]:
    """Two blocks of width 2."""
    network = _two_blocks("tanh", [[1, 2]])
    yield Step.given("The network:", network)
    yield Step("Both branches are contractions.", contractions(network))
    found = morse.critical_points(network.on((-4, 4)))
    yield Step("A search of $(−4, 4)²$ finds no critical point.", conditions.has_class(found, "C1"))


def two_relu_blocks() -> Iterator[Step]:
    """Two blocks of width 2, and three classes."""
    network = _two_blocks("relu", [[1, 0], [0, 1], [-1, -1]])
    yield Step.given("The network:", network)
    yield Step("Both branches are contractions.", contractions(network))
    yield Step("Each class is one piece.", regions.decision_regions(network).counts == [1, 1, 1])


no_critical_point.step(
    "The Jacobian $I + Dg$ of a block is invertible.",
    "A contraction has $‖Dg‖ ≤ L < 1$, so $‖v + Dg v‖ ≥ (1 − L)‖v‖$ for every $v$.",
)
no_critical_point.step(
    "The Jacobian of every stage is onto.",
    "That of an affine stage is onto by hypothesis, and that of an activation is a diagonal matrix "
    "with no zero on its diagonal.",
)
no_critical_point.step(
    "So $∇Φ(x)ᵀ$ maps onto $ℝ$, and is not zero.",
    "By the chain rule it is the product of these Jacobians, and a product of onto maps is onto.",
    OnExample(two_tanh_blocks),
)

connected.step(
    "A block $F(x) = x + g(x)$ is a homeomorphism.",
    "$F(x) = y$ says that $x$ is a fixed point of the contraction $y − g$, and Banach's theorem "
    "gives exactly one. The inverse is continuous, since $‖F(x) − F(x′)‖ ≥ (1 − L)‖x − x′‖$.",
)
connected.step(
    "Every stage before the last activations pulls connected sets back to connected sets.",
    "Blocks and bijective activations are homeomorphisms. An affine map that is onto is, in "
    "suitable coordinates, a projection $ℝᵐ × ℝᵏ → ℝᵐ$, and pulls $U$ back to $U × ℝᵏ$.",
)
connected.step(
    "Before the last activations, a class is connected.",
    "They map the space homeomorphically onto a product of open intervals. There the class is "
    "given by strict affine inequalities, so it is convex.",
)
connected.step(
    "So the class is connected in the input space.",
    "Pull it back through the stages, one by one.",
    OnExample(two_relu_blocks),
)
