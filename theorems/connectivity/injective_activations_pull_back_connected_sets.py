"""Injective activations pull back connected sets.

Let $σ̂$ apply a continuous injective $σ: ℝ → ℝ$ to each coordinate. If $V$ is a path-connected set
of values of $σ̂$, then $σ̂⁻¹(V)$ is path-connected.

A search tests it on the activations that are $t$ for $t > 0$ and have another slope for $t < 0$.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symmorse import LP, MLP, InCoq, Layer, Matrix, OnExample, Standing, Step, Theorem, Verdict
from symmorse.exact import Polyhedra
from symmorse.networks import PiecewiseLinear
from symmorse.regions import image, preimage

theorem = Theorem(
    "LP-16",
    "Injective activations pull back connected sets",
    paper=LP,
    label="Lemma 16",
    standing=Standing.HOLDS,
    uses=("LP-4",),
)


def _coordinatewise(slope: Fraction, V: Polyhedra) -> MLP:
    return MLP([Layer(Matrix.identity(V.dimension), None, PiecewiseLinear(slope))])


@theorem.setting
def within_the_range(slope: Fraction, V: Polyhedra) -> bool:
    """$V$ consists of values of $σ̂$."""
    return image(_coordinatewise(slope, V)) >= V


@theorem.assume
def injective_activation(slope: Fraction) -> Verdict:
    """$σ$ is continuous and injective."""
    return PiecewiseLinear(slope).is_injective()


@theorem.assume
def connected_values(V: Polyhedra) -> bool:
    """$V$ is path-connected."""
    return V.is_connected()


@theorem.conclude
def arguments_are_connected(slope: Fraction, V: Polyhedra) -> bool:
    """$σ̂⁻¹(V)$ is path-connected."""
    return preimage(_coordinatewise(slope, V), V).is_connected()


@theorem.example
def a_bent_segment() -> Iterator[Step]:
    """A segment comes from a path with one bend."""
    yield Step.given("Let $σ(t) = max(t/2, t)$, and let $V$ join $(−1, 1)$ straight to $(1, 3)$.")
    V = Polyhedra.polygon([(-1, 1), (1, 3)])
    yield Step(
        "$σ̂⁻¹(V)$ runs from $(−2, 1)$ through $(0, 2)$ to $(1, 3)$.",
        preimage(_coordinatewise(Fraction(1, 2), V), V)
        == Polyhedra.polygon([(-2, 1), (0, 2), (1, 3)]),
    )


theorem.step(
    "$σ$ is monotone.",
    "Otherwise it would take some value twice, by the intermediate value theorem.",
    InCoq("injective_keeps_order", "LP-A"),
)
theorem.step(
    "$σ⁻¹$ is continuous on $σ(ℝ)$.",
    "Being continuous and strictly monotone, $σ$ maps each open interval onto an open interval.",
)
theorem.step(
    "$σ̂⁻¹(V)$ is path-connected.",
    "It is the image of $V$ under the continuous map that applies $σ⁻¹$ to each coordinate.",
    OnExample(a_bent_segment),
    uses=["LP-4"],
)
