"""Le and Phung's Theorem 11 on polygonal paths, and the two lemmas that lead to it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symmorse import LP, InCoq, OnExample, Standing, Step, Symbolically, Theorem, Vector, decide
from symmorse.exact import Polyhedra, vector
from symmorse.lazy import sympy

balls = Theorem(
    "LP-9",
    "Two overlapping balls cover the segment between their centres",
    paper=LP,
    label="Lemma 9",
    standing=Standing.HOLDS,
    statement="If the open balls of radii $r$ and $s$ about $u$ and $v$ meet, they cover the "
    "segment from $u$ to $v$.",
)


def _is_nearer(x: Vector, centre: Vector, radius: Fraction) -> bool:
    return sum((s - t) ** 2 for s, t in zip(x, centre, strict=True)) < radius**2


@balls.assume
def overlapping(u: Vector, v: Vector, r: Fraction, s: Fraction) -> bool:
    """The balls meet: their centres are less than $r + s$ apart."""
    return _is_nearer(u, v, r + s)


@balls.conclude
def segment_is_covered(u: Vector, v: Vector, r: Fraction, s: Fraction) -> bool:
    """The segment is covered, since the point that divides it as $r : s$ lies in both balls."""
    x = tuple((s * p + r * q) / (r + s) for p, q in zip(u, v, strict=True))
    return _is_nearer(x, u, r) and _is_nearer(x, v, s)


def distances_add_up() -> Iterator[Step]:
    """The distances from a point of the segment to its ends."""
    u, v = sympy.Matrix(sympy.symbols("u₁ u₂")), sympy.Matrix(sympy.symbols("v₁ v₂"))
    t = sympy.Symbol("t")
    x, squared = (1 - t) * u + t * v, (v - u).dot(v - u)
    yield Step.given("A point of the segment:", {"x": x})
    yield Step("$|x − u|² = t²|v − u|²$.", decide.equal((x - u).dot(x - u), t**2 * squared))
    yield Step(
        "$|x − v|² = (1 − t)²|v − u|²$.", decide.equal((x - v).dot(x - v), (1 - t) ** 2 * squared)
    )


balls.step("$|v − u| < r + s$.", "Apply the triangle inequality at a common point of the balls.")
balls.step(
    "A point $x = (1 − t)u + tv$ of the segment has $|x − u| + |x − v| = |v − u|$.",
    "The two terms are $t|v − u|$ and $(1 − t)|v − u|$.",
    Symbolically("the Euclidean plane", distances_add_up),
)
balls.step("So $|x − u| < r$ or $|x − v| < s$.", "Otherwise their sum would be at least $r + s$.")


covers = Theorem(
    "LP-10",
    "Two open sets that cover a path, one at each end, meet",
    paper=LP,
    label="Lemma 10",
    standing=Standing.HOLDS,
    statement="If the open sets $P$ and $Q$ cover a path $γ$ that starts in $P$ and ends in $Q$, "
    "they meet.",
)


@covers.assume
def one_at_each_end(path: tuple[Vector, ...], P: Polyhedra, Q: Polyhedra) -> bool:
    """The path starts in $P$ and ends in $Q$."""
    return path[0] in P and path[-1] in Q


@covers.assume
def open_sets(P: Polyhedra, Q: Polyhedra) -> bool:
    """$P$ and $Q$ are open."""
    return P.is_open() and Q.is_open()


@covers.assume
def covering(path: tuple[Vector, ...], P: Polyhedra, Q: Polyhedra) -> bool:
    """The path lies in $P ∪ Q$."""
    return Polyhedra.polygon(path) <= P | Q


@covers.conclude
def they_meet(P: Polyhedra, Q: Polyhedra) -> bool:
    """$P$ and $Q$ have a common point."""
    return not (P & Q).is_empty


@covers.example
def two_strips() -> Iterator[Step]:
    """Two strips cover a path that turns a corner."""
    path = (vector([0, 0]), vector([3, 0]), vector([3, 3]))
    P, Q = Polyhedra.box([(None, None), (-1, 1)]), Polyhedra.box([(2, 4), (None, None)])
    yield Step.given("The path joins $(0, 0)$, $(3, 0)$ and $(3, 3)$.", {"P": P, "Q": Q})
    yield Step(
        "They cover it, one at each end.", covering(path, P, Q) and one_at_each_end(path, P, Q)
    )
    yield Step("They meet.", they_meet(P, Q), {"P ∩ Q": P & Q})


covers.step(
    "$γ⁻¹(P)$ and $γ⁻¹(Q)$ are open in $[0, 1]$ and cover it, and neither is empty.",
    "The path is continuous. The first set holds 0, and the second holds 1.",
)
covers.step(
    "They share a point $t$, and $γ(t) ∈ P ∩ Q$.",
    "An interval is connected: no two disjoint non-empty open sets cover it.",
    OnExample(two_strips),
)


polygons = Theorem(
    "LP-11",
    "Connected open sets are polygonally connected",
    paper=LP,
    label="Theorem 11",
    standing=Standing.HOLDS,
    uses=("LP-9", "LP-10"),
    statement="An open set $A ⊂ ℝᵐ$ is path-connected exactly when any two of its points are "
    "joined in $A$ by a polygon, a chain of finitely many segments.\n\n"
    "Openness matters for an arc of a circle. No search can show that, since every connected union "
    "of polyhedra has polygonal paths.",
)


@polygons.setting
def points_of_the_set(A: Polyhedra, u: Vector, v: Vector) -> bool:
    """$u$ and $v$ lie in $A$."""
    return u in A and v in A


@polygons.assume
def connected(A: Polyhedra) -> bool:
    """$A$ is path-connected."""
    return A.is_connected()


@polygons.assume
def open_set(A: Polyhedra) -> bool:
    """$A$ is open."""
    return A.is_open()


@polygons.conclude
def polygon_joins_them(A: Polyhedra, u: Vector, v: Vector) -> bool:
    """Some polygon from $u$ to $v$ lies in $A$."""
    vertices = A.path(u, v)
    return vertices is not None and Polyhedra.polygon(vertices) <= A


@polygons.example
def around_a_slit() -> Iterator[Step]:
    """Two points on either side of a slit."""
    yield Step.given(
        "Let $A$ be the plane without the ray ${x₁ = 0, x₂ ≤ 1}$, $u = (−1, 0)$ and $v = (1, 0)$."
    )
    A = Polyhedra.where(2) - Polyhedra.where(2, nonnegative=[[0, -1, 1]], zero=[[1, 0, 0]])
    u, v = vector([-1, 0]), vector([1, 0])
    yield Step("The segment from $u$ to $v$ leaves $A$.", not Polyhedra.polygon([u, v]) <= A)
    yield Step("The polygon through $(0, 2)$ does not.", Polyhedra.polygon([u, (0, 2), v]) <= A)


polygons.step(
    "If polygons join the points of $A$, it is path-connected.",
    "A segment is a path, and so is one path followed by another.",
    InCoq("joined_by_segment", "LP-A"),
    InCoq("joined_trans", "LP-A"),
)
polygons.step(
    "Conversely, fix $u ∈ A$. Let $P$ be the set of points that a polygon in $A$ joins to $u$, and "
    "$Q = A ∖ P$. Both are open.",
    "Each point of $A$ has a ball about it inside $A$. A segment in the ball joins any two of its "
    "points, so the ball lies wholly in $P$ or wholly in $Q$.",
)
polygons.step(
    "If $A$ is path-connected, $Q$ is empty.",
    "The disjoint open sets $P$ and $Q$ would cover a path from $u ∈ P$ to a point of $Q$.",
    OnExample(around_a_slit),
    uses=["LP-10"],
)
