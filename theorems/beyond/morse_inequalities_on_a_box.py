"""The critical points on the faces of a box bound the Betti numbers of a sublevel set.

Let $Φ$ be $C²$ on a closed box. Call a point of a face, the inside included, a face point if it is
critical for $Φ$ on that face and $Φ$ rises from the face into the box. Let all of them be
non-degenerate, with $Φ$ rising strictly, and let $m_k$ count those of index $k$ below a level $c$
that is none of their values. Then the Betti numbers of ${Φ < c}$ satisfy
$b_k − b_{k−1} + ⋯ ± b₀ ≤ m_k − m_{k−1} + ⋯ ± m₀$ for every $k$, with equality for $k = n$. In
particular $b_k ≤ m_k$.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from symmorse import (
    MLP,
    Barcode,
    Budget,
    Evidence,
    Network,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    as_verdict,
    conditions,
    decide,
    example,
    proved,
    refuted,
    topology,
)

STEPS = 100_000
MOST_LEVELS = 4

theorem = Theorem(
    "SM-3",
    "The critical points on the faces of a box bound the Betti numbers of a sublevel set",
    aliases=("morse-inequalities",),
    standing=Standing.HOLDS,
    budget=100,
)
theorem.setting(conditions.scalar_output)
theorem.setting(conditions.twice_differentiable)


@theorem.setting
def on_a_box(network: MLP) -> Verdict:
    """The domain is a box."""
    return as_verdict(network.domain is not None, "it is the whole space")


@theorem.setting
def morse_on_every_face(network: MLP, budget: Budget | None = None) -> Verdict:
    """Every face point is non-degenerate, and $Φ$ rises strictly from its face."""
    return _face_points(network, budget).verdict


def _face_points(network: Network, budget: Budget | None) -> Barcode:
    return topology.barcode(network, budget or Budget(steps=STEPS))


@theorem.conclude
def inequalities_hold(network: MLP, budget: Budget | None = None) -> Verdict:
    """They hold at some levels between the values of the face points, spread from low to high."""
    found = _face_points(network, budget)
    levels = _regular_levels(found)
    chosen = levels[:: len(levels) // MOST_LEVELS + 1]
    return found.verdict & decide.all(_at_level(network, found, c, budget) for c in chosen)


def _regular_levels(found: Barcode) -> list[Fraction]:
    values = [point.value for point in found.points]
    middles = (Fraction(a[1] / 2 + b[0] / 2) for a, b in pairwise(sorted(values)))
    return [c for c in middles if not any(low <= c <= high for low, high in values)]


def _at_level(network: Network, found: Barcode, c: Fraction, budget: Budget | None) -> Verdict:
    shape = topology.betti_numbers(network.then([[0], [1]], [c, 0]), budget or Budget(steps=STEPS))
    if (b := shape.classes[0]) is None:
        return shape.verdict
    below = [point.index for point in found.points if point.value[1] < c]
    m, excess = [below.count(k) for k in range(network.inputs + 1)], 0
    counts = f"at {float(c):.4g}, b = {list(b)} and m = {m}"
    for m_k, b_k in zip(m, [*b, 0], strict=True):
        if (excess := m_k - b_k - excess) < 0:
            return refuted(counts, Evidence.ENCLOSURE)
    return (refuted if excess else proved)(counts, Evidence.ENCLOSURE)


def four_wells() -> Iterator[Step]:
    """A network that was fitted to Himmelblau's function."""
    network = example("himmelblau")
    yield Step.given(f"The {network} on ${network.domain}$.")
    found = _face_points(network, None)
    for c in _regular_levels(found)[1:8:2]:
        verdict = _at_level(network, found, c, None)
        yield Step(f"They hold {verdict.reason}.", verdict)


theorem.step(
    "While the level passes no value of a face point, the sublevel set keeps its homotopy type. "
    "At a face point of index $k$ it gains one $k$-cell.",
    "These are the two theorems of Morse theory on a manifold with corners, as in Goresky and "
    "MacPherson's Stratified Morse Theory. At any other critical point of a face, $Φ$ falls in "
    "some direction into the box, and the sublevel set can be pushed that way.",
)
theorem.step(
    "So ${Φ < c}$ has the homology of a chain complex with $m_k$ generators in degree $k$.",
    "It is built from that many cells. Leaving out the walls changes nothing, since the set is "
    "open "
    "in the box and can be pushed off them.",
)
theorem.step(
    "With $r_k$ the rank of the boundary map out of degree $k$, $m_k − b_k = r_k + r_{k+1}$.",
    "The cycles have dimension $m_k − r_k$, and the boundaries among them $r_{k+1}$.",
)
theorem.step(
    "The alternating sum of $m_j − b_j$ from $j = k$ down to 0 is $r_{k+1} ≥ 0$, and $r_{n+1} = "
    "0$.",
    "The sum telescopes, and $r₀ = 0$.",
    OnExample(four_wells),
)
