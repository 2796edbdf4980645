"""Inside a convex set, ReLU pulls back the connected sets of the orthant that it holds."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Layer, Matrix, OnExample, Standing, Step, Theorem, Vector
from symmorse.exact import Polyhedra, vector
from symmorse.regions import image, preimage


def _relu(dimension: int) -> MLP:
    return MLP([Layer(Matrix.identity(dimension), None, "relu")])


def _clipped(x: Vector) -> Vector:
    return vector(max(t, 0) for t in x)


segments = Theorem(
    "LP-26",
    "ReLU is constant between a point and its value",
    paper=LP,
    label="Lemma 26",
    standing=Standing.HOLDS,
    statement="If $ReLU(u)$ lies in $U$, the segment from $u$ to $ReLU(u)$ lies in $ReLU⁻¹(U)$."
    "\n\nThe paper also asks that $U$ be a connected subset of the orthant and that $u$ have a "
    "negative coordinate. Neither is needed.",
)


@segments.assume
def in_the_preimage(u: Vector, U: Polyhedra) -> bool:
    """$ReLU(u)$ lies in $U$."""
    return _clipped(u) in U


@segments.conclude
def segment_is_in_the_preimage(u: Vector, U: Polyhedra) -> bool:
    """ReLU maps the segment from $u$ to $ReLU(u)$ into $U$."""
    return image(_relu(len(u)), Polyhedra.polygon([u, _clipped(u)])) <= U


@segments.example
def one_value_on_the_segment() -> Iterator[Step]:
    """One value on the whole segment."""
    yield Step.given("Let $u = (−1, 2, −3)$, so that $ReLU(u) = (0, 2, 0)$.")
    values = image(_relu(3), Polyhedra.polygon([(-1, 2, -3), (0, 2, 0)]))
    yield Step(
        "ReLU maps the segment between them to $(0, 2, 0)$.",
        values == Polyhedra.polygon([(0, 2, 0)] * 2),
    )


segments.step(
    "ReLU has the value $ReLU(u)$ all along the segment.",
    "A coordinate with $uᵢ ≥ 0$ stays $uᵢ$ on the segment. One with $uᵢ < 0$ stays between $uᵢ$ "
    "and 0, where ReLU is 0.",
    OnExample(one_value_on_the_segment),
)


preimages = Theorem(
    "LP-27",
    "ReLU pulls back connected sets inside a convex superset",
    paper=LP,
    label="Lemma 27",
    standing=Standing.HOLDS,
    uses=("LP-26",),
    statement="Let $U$ be a path-connected subset of the non-negative orthant, and $C$ a convex "
    "set that contains it. Then $C ∩ ReLU⁻¹(U)$ is path-connected.",
)


@preimages.assume
def in_the_orthant(U: Polyhedra) -> bool:
    """$U$ lies in the non-negative orthant."""
    return Polyhedra.orthant([0] * U.dimension) >= U


@preimages.assume
def connected(U: Polyhedra) -> bool:
    """$U$ is path-connected."""
    return U.is_connected()


@preimages.assume
def convex(C: Polyhedra) -> bool:
    """$C$ is convex."""
    return C.is_convex()


@preimages.assume
def superset(U: Polyhedra, C: Polyhedra) -> bool:
    """$C$ contains $U$."""
    return U <= C


@preimages.conclude
def preimage_is_connected(U: Polyhedra, C: Polyhedra) -> bool:
    """$C ∩ ReLU⁻¹(U)$ is path-connected."""
    return preimage(_relu(U.dimension), U, C).is_connected()


@preimages.example
def a_segment_between_the_axes() -> Iterator[Step]:
    """The preimage of a segment between the axes has a ray at each end."""
    yield Step.given("Let $U$ be the segment from $(1, 0)$ to $(0, 1)$.")
    U, box = Polyhedra.polygon([(1, 0), (0, 1)]), Polyhedra.box([(-2, 2)] * 2, closed=True)
    yield Step(
        "In $C = [−2, 2]²$ its preimage is one path, through $(1, −2)$, $(1, 0)$, $(0, 1)$ and "
        "$(−2, 1)$.",
        preimage(_relu(2), U, box) == Polyhedra.polygon([(1, -2), (1, 0), (0, 1), (-2, 1)]),
    )
    yield Step(
        "The half-plane $x₁ + x₂ < 0$ misses $U$, and there the preimage falls apart.",
        not preimage_is_connected(U, Polyhedra.where(2, [[-1, -1, 0]])),
    )


preimages.step(
    "The set $S = C ∩ ReLU⁻¹(U)$ contains $U$.",
    "ReLU fixes the orthant, and $C$ contains $U$.",
)
preimages.step(
    "A segment in $S$ joins each $x ∈ S$ to the point $ReLU(x)$ of $U$.",
    "Both ends lie in the convex set $C$, and ReLU is constant between them.",
    uses=["LP-26"],
)
preimages.step(
    "$S$ is path-connected.",
    "Go from $x$ to $ReLU(x)$, then inside $U$ to $ReLU(y)$, and then to $y$.",
    OnExample(a_segment_between_the_axes),
)
