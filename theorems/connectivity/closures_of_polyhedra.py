"""Three lemmas on polyhedra and their closures, on which Le and Phung's Corollary 20 rests."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, Case, Erratum, Matrix, OnExample, Standing, Step, Theorem, Vector
from symmorse.exact import Polyhedra, vector

dense = Theorem(
    "LP-19",
    "A set whose closure is a polyhedron is connected",
    paper=LP,
    label="Lemma 19",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The proof takes a set and its closure to have the same interior, which $ℝ ∖ {0}$ and $ℝ$ "
        "do not.",
        "The set must hold the relative interior of its closure (LP-19-corrected).",
    ),
    statement="If the closure of $B$ is a convex polyhedron, $B$ is path-connected. This is false.",
)


@dense.assume
def polyhedral_closure(B: Polyhedra) -> bool:
    """The closure of $B$ is a convex polyhedron."""
    return B.closure().is_convex()


@dense.conclude
def is_connected(B: Polyhedra) -> bool:
    """$B$ is path-connected."""
    return B.is_connected()


@dense.witness()
def a_punctured_line() -> Case:
    """$ℝ ∖ {0}$ has two pieces, and its closure is $ℝ$."""
    return {"B": Polyhedra.where(1) - Polyhedra.where(1, zero=[[1, 0]])}


dense.step(
    "$B = ℝ ∖ {0}$ has a convex polyhedron as its closure, and is not path-connected.",
    "The closure is $ℝ$. By the intermediate value theorem, a path from $−1$ to 1 meets 0.",
)


corrected_dense = Theorem(
    "LP-19-corrected",
    "A set between a polyhedron and its relative interior is connected",
    standing=Standing.HOLDS,
    statement="If the closure of $B$ is a convex polyhedron $P$ whose relative interior lies in "
    "$B$, then $B$ is path-connected.",
)
corrected_dense.assume(polyhedral_closure)


@corrected_dense.assume
def holds_the_interior(B: Polyhedra) -> bool:
    """If its closure is a polyhedron, $B$ holds the relative interior of that."""
    interior = Polyhedra(B.dimension, [B.envelope().interior()])
    return B.is_empty or not polyhedral_closure(B) or interior <= B


corrected_dense.conclude(is_connected)
corrected_dense.witness("holds_the_interior")(a_punctured_line)


@corrected_dense.example
def a_square_with_two_corners() -> Iterator[Step]:
    """Such a set need not be convex."""
    yield Step.given("Let $B$ be the open unit square with its corners $(0, 0)$ and $(1, 0)$.")
    B = Polyhedra.box([(0, 1), (0, 1)])
    for corner in (0, 1):
        B |= Polyhedra.box([(corner, corner), (0, 0)], closed=True)
    yield Step("It meets the hypotheses.", polyhedral_closure(B) and holds_the_interior(B))
    yield Step("It is path-connected, though not convex.", B.is_connected() and not B.is_convex())


corrected_dense.step(
    "Unless $B$ is empty, the relative interior of $P$ has a point $w$.",
    "That interior is the part of $P$ where every inequality is strict that is strict anywhere on "
    "$P$. Take one point of $P$ for each such inequality, and average them. If there is no such "
    "inequality, any point of $P$ will do.",
)
corrected_dense.step(
    "The segment from any $u ∈ B$ to $w$ lies in $B$, so two segments join any two points of $B$.",
    "An inequality that holds at $u$, and strictly at $w$, is strict at $(1 − t)u + tw$ for "
    "$0 < t ≤ 1$. So these points lie in the relative interior.",
    OnExample(a_square_with_two_corners),
)


intersections = Theorem(
    "LP-19a",
    "Closure commutes with intersecting polyhedra",
    paper=LP,
    label="the first unnumbered lemma after Lemma 19",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The proof closes a polyhedron by making its inequalities weak, which fails if it is "
        "empty.",
        "The polyhedra must meet (LP-19a-corrected).",
    ),
    statement="If $P$ and $Q$ are polyhedra given by strict inequalities and equations, then "
    "$cl(P ∩ Q) = cl P ∩ cl Q$. This is false.",
)


@intersections.setting
def open_polyhedra(P: Polyhedra, Q: Polyhedra) -> bool:
    """$P$ and $Q$ are polyhedra, each open in its affine hull."""
    return all(Polyhedra(S.dimension, [S.envelope().interior()]) == S for S in (P, Q))


@intersections.conclude
def closure_commutes(P: Polyhedra, Q: Polyhedra) -> bool:
    """$cl(P ∩ Q) = cl P ∩ cl Q$."""
    return (P & Q).closure() == P.closure() & Q.closure()


@intersections.witness()
def two_rays() -> Case:
    """The open rays on either side of 0 do not meet, but their closures do."""
    return {"P": Polyhedra.box([(None, 0)]), "Q": Polyhedra.box([(0, None)])}


intersections.step(
    "For $P = (−∞, 0)$ and $Q = (0, ∞)$, the left side is empty and the right side is ${0}$.",
    "The rays do not meet, and their closures are $(−∞, 0]$ and $[0, ∞)$.",
)


corrected_intersections = Theorem(
    "LP-19a-corrected",
    "Closure commutes with intersecting polyhedra that meet",
    standing=Standing.HOLDS,
    statement="If $P$ and $Q$ are polyhedra given by strict inequalities and equations, and they "
    "meet, then $cl(P ∩ Q) = cl P ∩ cl Q$.",
)
corrected_intersections.setting(open_polyhedra)


@corrected_intersections.assume
def they_meet(P: Polyhedra, Q: Polyhedra) -> bool:
    """$P$ and $Q$ have a common point."""
    return not (P & Q).is_empty


corrected_intersections.conclude(closure_commutes)
corrected_intersections.witness("they_meet")(two_rays)


@corrected_intersections.example
def a_line_through_a_square() -> Iterator[Step]:
    """A line through a square."""
    yield Step.given("Let $P$ be the open unit square, and $Q$ the line $x₁ = x₂$.")
    P, Q = Polyhedra.box([(0, 1), (0, 1)]), Polyhedra.where(2, zero=[[1, -1, 0]])
    yield Step("They meet.", they_meet(P, Q))
    yield Step(
        "Both sides are the closed segment from $(0, 0)$ to $(1, 1)$.",
        closure_commutes(P, Q) and (P & Q).closure() == Polyhedra.polygon([(0, 0), (1, 1)]),
    )


corrected_intersections.step(
    "$cl(P ∩ Q) ⊂ cl P ∩ cl Q$.", "The right side is closed and contains $P ∩ Q$."
)
corrected_intersections.step(
    "Every $z ∈ cl P ∩ cl Q$ is a limit of points of $P ∩ Q$.",
    "It satisfies all the equations, and the inequalities weakly. Take $w ∈ P ∩ Q$. For "
    "$0 < t ≤ 1$, the point $(1 − t)z + tw$ satisfies the equations and the strict inequalities.",
    OnExample(a_line_through_a_square),
)


projections = Theorem(
    "LP-19b",
    "Affine images of closed polyhedra are closed polyhedra",
    paper=LP,
    label="the second unnumbered lemma after Lemma 19",
    standing=Standing.HOLDS,
    statement="If $P$ is a closed polyhedron and $h(x) = Wx + b$, then $h(P)$ is a closed "
    "polyhedron.",
)


@projections.assume
def closed_polyhedron(P: Polyhedra) -> bool:
    """$P$ is a closed polyhedron."""
    return P.is_closed() and P.is_convex()


@projections.conclude
def image_is_a_closed_polyhedron(W: Matrix, b: Vector, P: Polyhedra, y: Vector) -> bool:
    """Elimination gives a closed polyhedron, which holds $y$ exactly if $P$ has a point over it."""
    image = P.image(W, b)
    fibre = P & Polyhedra.polygon([y, y]).preimage(W, b)
    return closed_polyhedron(image) and (y in image) != fibre.is_empty


@projections.example
def the_shadow_of_a_cube() -> Iterator[Step]:
    """Seen along its diagonal, a cube is a hexagon."""
    yield Step.given("Let $P = [0, 1]³$ and $h(x) = (x₁ − x₃, x₂ − x₃)$.")
    cube = Polyhedra.box([(0, 1)] * 3, closed=True)
    shadow = cube.image(Matrix([[1, 0, -1], [0, 1, -1]]), vector([0, 0]))
    band = Polyhedra.where(2, nonnegative=[[1, -1, 1], [-1, 1, 1]])
    yield Step(
        "Elimination gives $h(P) = {y : |y₁| ≤ 1, |y₂| ≤ 1, |y₁ − y₂| ≤ 1}$.",
        shadow == Polyhedra.box([(-1, 1)] * 2, closed=True) & band,
    )


projections.step(
    "Dropping one coordinate $t$ maps a closed polyhedron onto a closed polyhedron.",
    "This is Fourier–Motzkin elimination. Each inequality is free of $t$, or bounds it from below "
    "or above by an affine function of the other coordinates. Some $t$ fits exactly when those of "
    "the first kind hold and every lower bound is at most every upper bound. These are finitely "
    "many weak inequalities.",
)
projections.step(
    "$h(P)$ is a closed polyhedron.",
    "The graph ${(x, y) : x ∈ P, y = Wx + b}$ is one. Drop the coordinates of $x$ one by one.",
    OnExample(the_shadow_of_a_cube),
)
