"""Three lemmas on polyhedra and their closures, on which Le and Phung's Corollary 20 rests."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, Case, Erratum, Matrix, Standing, Step, Theorem, Vector
from symmorse.exact import vector
from symmorse.exact.polyhedra import Polyhedra

dense = Theorem(
    "LP-19",
    "A set whose closure is a polyhedron is connected",
    paper=LP,
    label="Lemma 19",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The proof takes a set and its closure to have the same interior. R∖{0} is dense in R.",
        "The set must hold the relative interior of its closure (LP-19-corrected).",
    ),
    statement="If the closure of B is a convex polyhedron, B is path-connected. This is false.",
)
corrected_dense = Theorem(
    "LP-19-corrected",
    "A set between a polyhedron and its relative interior is connected",
    standing=Standing.HOLDS,
    statement="If the closure of B is a convex polyhedron whose relative interior lies in B, then "
    "B is path-connected: segments join each of its points to any one of that interior.",
)


@dense.assume
@corrected_dense.assume
def polyhedral_closure(B: Polyhedra) -> bool:
    """The closure of B is a convex polyhedron."""
    return B.closure().is_convex()


@corrected_dense.assume
def holds_the_interior(B: Polyhedra) -> bool:
    """If its closure is a polyhedron, B holds the relative interior of that."""
    interior = Polyhedra(B.dimension, [B.envelope().interior()])
    return B.is_empty or not polyhedral_closure(B) or interior <= B


@dense.conclude
@corrected_dense.conclude
def is_connected(B: Polyhedra) -> bool:
    """B is path-connected."""
    return B.is_connected()


@dense.witness()
@corrected_dense.witness("holds_the_interior")
def a_punctured_line() -> Case:
    """R∖{0} has two pieces, and its closure is R."""
    return {"B": Polyhedra.where(1) - Polyhedra.where(1, zero=[[1, 0]])}


@corrected_dense.example
def a_square_with_two_corners() -> Iterator[Step]:
    """An open square with two neighbouring corners added."""
    B = Polyhedra.box([(0, 1), (0, 1)])
    for corner in (0, 1):
        B |= Polyhedra.box([(corner, corner), (0, 0)], closed=True)
    yield Step("it meets the hypotheses", polyhedral_closure(B) & holds_the_interior(B), B)
    yield Step("it is connected, though not convex", B.is_connected() and not B.is_convex())


intersections = Theorem(
    "LP-19a",
    "Closure commutes with intersecting polyhedra",
    paper=LP,
    label="the first unnumbered lemma after Lemma 19",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The intervals (−∞, 0) and (0, ∞) do not meet, but their closures do.",
        "The polyhedra must meet (LP-19a-corrected).",
    ),
    statement="If P and Q are polyhedra given by strict inequalities and equations, then "
    "cl(P ∩ Q) = cl P ∩ cl Q. This is false.",
)
corrected_intersections = Theorem(
    "LP-19a-corrected",
    "Closure commutes with intersecting polyhedra that meet",
    standing=Standing.HOLDS,
    statement="If the relatively open polyhedra P and Q meet, then cl(P ∩ Q) = cl P ∩ cl Q: "
    "approach a point of both closures along the segment from a common point.",
)


@intersections.setting
@corrected_intersections.setting
def open_polyhedra(P: Polyhedra, Q: Polyhedra) -> bool:
    """P and Q are polyhedra, each open in its affine hull."""
    return all(Polyhedra(S.dimension, [S.envelope().interior()]) == S for S in (P, Q))


@corrected_intersections.assume
def they_meet(P: Polyhedra, Q: Polyhedra) -> bool:
    """P and Q have a common point."""
    return not (P & Q).is_empty


@intersections.conclude
@corrected_intersections.conclude
def closure_commutes(P: Polyhedra, Q: Polyhedra) -> bool:
    """cl(P ∩ Q) = cl P ∩ cl Q."""
    return (P & Q).closure() == P.closure() & Q.closure()


@intersections.witness()
@corrected_intersections.witness("they_meet")
def two_rays() -> Case:
    """The open rays on either side of 0."""
    return {"P": Polyhedra.box([(None, 0)]), "Q": Polyhedra.box([(0, None)])}


@corrected_intersections.example
def a_line_through_a_square() -> Iterator[Step]:
    """The diagonal meets the open square."""
    P, Q = Polyhedra.box([(0, 1), (0, 1)]), Polyhedra.where(2, zero=[[1, -1, 0]])
    yield Step("they meet", they_meet(P, Q), P & Q)
    yield Step("and closure commutes", closure_commutes(P, Q), (P & Q).closure())


projections = Theorem(
    "LP-19b",
    "Affine images of closed polyhedra are closed polyhedra",
    paper=LP,
    label="the second unnumbered lemma after Lemma 19",
    standing=Standing.HOLDS,
    statement="If P is a closed polyhedron and h(x) = Wx + b, then h(P) is a closed polyhedron. "
    "Fourier–Motzkin elimination finds its inequalities.",
)


@projections.assume
def closed_polyhedron(P: Polyhedra) -> bool:
    """P is a closed polyhedron."""
    return P.is_closed() and P.is_convex()


@projections.conclude
def image_is_a_closed_polyhedron(W: Matrix, b: Vector, P: Polyhedra, y: Vector) -> bool:
    """Elimination gives a closed polyhedron, which holds y exactly if P has a point over y."""
    image = P.image(W, b)
    fibre = P & Polyhedra.polygon([y, y]).preimage(W, b)
    return closed_polyhedron(image) and (y in image) != fibre.is_empty


@projections.example
def the_shadow_of_a_cube() -> Iterator[Step]:
    """Seen along its diagonal, a cube is a hexagon."""
    cube = Polyhedra.box([(0, 1)] * 3, closed=True)
    shadow = cube.image(Matrix([[1, 0, -1], [0, 1, -1]]), vector([0, 0]))
    band = Polyhedra.where(2, nonnegative=[[1, -1, 1], [-1, 1, 1]])
    hexagon = Polyhedra.box([(-1, 1)] * 2, closed=True) & band
    yield Step("elimination gives its six sides", shadow == hexagon, shadow)
