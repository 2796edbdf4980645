"""Inside a convex set, ReLU pulls back the connected sets of the orthant that it holds.

Let U be a path-connected subset of the non-negative orthant, and C a convex set that contains it.
Then C ∩ ReLU⁻¹(U) is path-connected: each of its points x is joined to ReLU(x) by a segment.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Layer, Matrix, Standing, Step, Theorem, Vector
from symmorse.exact import vector
from symmorse.exact.polyhedra import Polyhedra
from symmorse.networks import RELU
from symmorse.regions.set_images import image, preimage


def _relu(dimension: int) -> MLP:
    return MLP([Layer(Matrix.identity(dimension), None, RELU)])


def _clipped(x: Vector) -> Vector:
    return vector(max(t, 0) for t in x)


theorem = Theorem(
    "LP-27",
    "ReLU pulls back connected sets inside a convex superset",
    paper=LP,
    label="Lemma 27",
    standing=Standing.HOLDS,
    uses=("LP-26",),
)


@theorem.assume
def in_the_orthant(U: Polyhedra) -> bool:
    """U lies in the non-negative orthant."""
    return Polyhedra.orthant([0] * U.dimension) >= U


@theorem.assume
def connected(U: Polyhedra) -> bool:
    """U is path-connected."""
    return U.is_connected()


@theorem.assume
def convex(C: Polyhedra) -> bool:
    """C is convex."""
    return C.is_convex()


@theorem.assume
def superset(U: Polyhedra, C: Polyhedra) -> bool:
    """C contains U."""
    return U <= C


@theorem.conclude
def preimage_is_connected(U: Polyhedra, C: Polyhedra) -> bool:
    """C ∩ ReLU⁻¹(U) is path-connected."""
    return preimage(_relu(U.dimension), U, C).is_connected()


@theorem.example
def a_segment_between_the_axes() -> Iterator[Step]:
    """The preimage of the segment from (1, 0) to (0, 1) has a ray at each end."""
    U = Polyhedra.polygon([(1, 0), (0, 1)])
    box = Polyhedra.box([(-2, 2), (-2, 2)], closed=True)
    path = Polyhedra.polygon([(1, -2), (1, 0), (0, 1), (-2, 1)])
    yield Step("inside a box it is one path", preimage(_relu(2), U, box) == path, path)
    below = Polyhedra.where(2, [[-1, -1, 0]])
    yield Step(
        "a half-plane that misses U keeps only the rays", not preimage_is_connected(U, below)
    )


segments = Theorem(
    "LP-26",
    "ReLU is constant between a point and its value",
    paper=LP,
    label="Lemma 26",
    standing=Standing.HOLDS,
    statement="If ReLU(u) lies in U, the segment from u to ReLU(u) lies in ReLU⁻¹(U). The paper "
    "also asks that U be a connected subset of the orthant and that u have a negative coordinate; "
    "neither is needed.",
)


@segments.assume
def in_the_preimage(u: Vector, U: Polyhedra) -> bool:
    """ReLU(u) lies in U."""
    return _clipped(u) in U


@segments.conclude
def segment_is_in_the_preimage(u: Vector, U: Polyhedra) -> bool:
    """ReLU maps the segment from u to ReLU(u) into U."""
    return image(_relu(len(u)), Polyhedra.polygon([u, _clipped(u)])) <= U


@segments.example
def one_value_on_the_segment() -> Iterator[Step]:
    """The segment from (−1, 2, −3) to (0, 2, 0)."""
    values = image(_relu(3), Polyhedra.polygon([(-1, 2, -3), (0, 2, 0)]))
    yield Step("ReLU maps it to one point", values == Polyhedra.polygon([(0, 2, 0)] * 2), values)
