"""In a connected open set, any two points are joined by finitely many segments.

Cover a path between them by finitely many balls inside the set. By Lemma 10 the balls form a
chain, and by Lemma 9 the segments between their centres stay inside. The converse is immediate.

Openness matters for an arc of a circle, but no case here can show that: every connected union of
polyhedra has polygonal paths.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symmorse import LP, Standing, Step, Theorem, Vector, decide
from symmorse.exact import vector
from symmorse.exact.polyhedra import Polyhedra
from symmorse.lazy import sympy

theorem = Theorem(
    "LP-11",
    "Connected open sets are polygonally connected",
    paper=LP,
    label="Theorem 11",
    standing=Standing.HOLDS,
    uses=("LP-9", "LP-10"),
)


@theorem.setting
def points_of_the_set(A: Polyhedra, u: Vector, v: Vector) -> bool:
    """u and v lie in A."""
    return u in A and v in A


@theorem.assume
def connected(A: Polyhedra) -> bool:
    """A is path-connected."""
    return A.is_connected()


@theorem.assume
def open_set(A: Polyhedra) -> bool:
    """A is open."""
    return A.is_open()


@theorem.conclude
def polygon_joins_them(A: Polyhedra, u: Vector, v: Vector) -> bool:
    """Some polygon from u to v lies in A."""
    vertices = A.path(u, v)
    return vertices is not None and Polyhedra.polygon(vertices) <= A


@theorem.example
def around_a_slit() -> Iterator[Step]:
    """Two points on either side of a slit in the plane."""
    A = Polyhedra.where(2) - Polyhedra.where(2, nonnegative=[[0, -1, 1]], zero=[[1, 0, 0]])
    u, v = vector([-1, 0]), vector([1, 0])
    yield Step("the segment between them leaves the set", not Polyhedra.polygon([u, v]) <= A, A)
    yield Step("a polygon does not", polygon_joins_them(A, u, v))


balls = Theorem(
    "LP-9",
    "Two overlapping balls cover the segment between their centres",
    paper=LP,
    label="Lemma 9",
    standing=Standing.HOLDS,
    statement="If the open balls of radii r and s about u and v meet, they cover the segment "
    "from u to v.",
)


def _is_nearer(x: Vector, centre: Vector, radius: Fraction) -> bool:
    return sum((s - t) ** 2 for s, t in zip(x, centre, strict=True)) < radius**2


@balls.assume
def overlapping(u: Vector, v: Vector, r: Fraction, s: Fraction) -> bool:
    """The balls meet: their centres are less than r + s apart."""
    return _is_nearer(u, v, r + s)


@balls.conclude
def segment_is_covered(u: Vector, v: Vector, r: Fraction, s: Fraction) -> bool:
    """The segment is covered, since the point that divides it as r to s lies in both balls."""
    x = tuple((s * p + r * q) / (r + s) for p, q in zip(u, v, strict=True))
    return _is_nearer(x, u, r) and _is_nearer(x, v, s)


@balls.derive
def by_adding_distances() -> Iterator[Step]:
    """The distances from a point of the segment to its ends add up to its length."""
    u, v = (sympy.Matrix(sympy.symbols(f"{name}1:3", real=True)) for name in "uv")
    t = sympy.Symbol("t", real=True)
    x, length = (1 - t) * u + t * v, (v - u).dot(v - u)
    yield Step("|x − u|² = t²|v − u|²", decide.equal((x - u).dot(x - u), t**2 * length), x)
    yield Step(
        "|x − v|² = (1 − t)²|v − u|²", decide.equal((x - v).dot(x - v), (1 - t) ** 2 * length)
    )


covers = Theorem(
    "LP-10",
    "Two open sets that cover a path, one at each end, meet",
    paper=LP,
    label="Lemma 10",
    standing=Standing.HOLDS,
    statement="If the open sets P and Q cover a path that starts in P and ends in Q, they meet.",
)


@covers.assume
def one_at_each_end(path: tuple[Vector, ...], P: Polyhedra, Q: Polyhedra) -> bool:
    """The path starts in P and ends in Q."""
    return path[0] in P and path[-1] in Q


@covers.assume
def open_sets(P: Polyhedra, Q: Polyhedra) -> bool:
    """P and Q are open."""
    return P.is_open() and Q.is_open()


@covers.assume
def covering(path: tuple[Vector, ...], P: Polyhedra, Q: Polyhedra) -> bool:
    """The path lies in P ∪ Q."""
    return Polyhedra.polygon(path) <= P | Q


@covers.conclude
def they_meet(P: Polyhedra, Q: Polyhedra) -> bool:
    """P and Q have a common point."""
    return not (P & Q).is_empty


@covers.example
def two_strips() -> Iterator[Step]:
    """Two strips cover a path that turns a corner."""
    path = (vector([0, 0]), vector([3, 0]), vector([3, 3]))
    P, Q = Polyhedra.box([(None, None), (-1, 1)]), Polyhedra.box([(2, 4), (None, None)])
    yield Step("they cover it", covering(path, P, Q) & one_at_each_end(path, P, Q))
    yield Step("and meet", they_meet(P, Q), P & Q)
