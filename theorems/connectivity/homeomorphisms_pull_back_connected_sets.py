"""A continuous bijection need not pull back connected sets, but a homeomorphism does."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from symmorse import LP, MLP, Case, Erratum, Matrix, OnExample, Standing, Step, Theorem, example
from symmorse.exact import Polyhedra, find_point
from symmorse.regions import Cell, cells, image, preimage
from theorems.connectivity.continuous_maps_keep_sets_connected import piecewise_linear

bijections = Theorem(
    "LP-5",
    "Continuous bijections pull back connected sets",
    paper=LP,
    label="Corollary 5",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The inverse of a continuous bijection need not be continuous. Shifting its second piece "
        "maps $[0, 1) ∪ [2, 3]$ continuously and bijectively onto $[0, 2]$.",
        "The inverse must be continuous too (LP-5-corrected). It then follows from Corollary 4.",
    ),
    statement="If $g$ is a continuous bijection of $U$ onto $V$, and $B ⊂ V$ is path-connected, "
    "then so is $g⁻¹(B)$. This is false.",
)
bijections.setting(piecewise_linear)


@bijections.setting
def onto(network: MLP, U: Polyhedra, B: Polyhedra) -> bool:
    """$B$ lies in $V = g(U)$."""
    return image(network, U) >= B


@bijections.assume
def connected(B: Polyhedra) -> bool:
    """$B$ is path-connected."""
    return B.is_connected()


@bijections.assume
def injective(network: MLP, U: Polyhedra) -> bool:
    """$g$ is injective on $U$."""
    return not any(_collide(P, Q) for P, Q in product(cells(network, U), repeat=2))


def _collide(first: Cell, second: Cell) -> bool:
    """Whether g(x) = g(y) for some x in one cell and y in the other, with some xᵢ > yᵢ."""
    n = first.piece.dimension
    rows: dict[bool, list[list[int]]] = {True: [], False: []}
    for shift, cell in ((0, first), (n, second)):
        for face in cell.piece.faces:
            rows[face.strict].append(
                [*[0] * shift, *face.row[:-1], *[0] * (n - shift), face.row[-1]]
            )
    gap = first.W.beside(-second.W).beside(Matrix.column(first.b) - Matrix.column(second.b))
    orders = ([(k == i) - (k == n + i) for k in range(2 * n + 1)] for i in range(n))
    return any(find_point(2 * n, [*rows[True], o], rows[False], gap.rows) for o in orders)


@bijections.conclude
def preimage_is_connected(network: MLP, U: Polyhedra, B: Polyhedra) -> bool:
    """$g⁻¹(B)$ is path-connected."""
    return preimage(network, B, U).is_connected()


@bijections.witness()
def a_closed_gap() -> Case:
    """The map $g = Φ$ is $t$ up to 1, and $t − 1$ from 2 on. It closes the gap in $U$."""
    U = Polyhedra.where(1, [[-1, 1]], [[1, 0]]) | Polyhedra.box([(2, 3)], closed=True)
    return {"network": example("LP-5"), "U": U, "B": Polyhedra.box([(0, 2)], closed=True)}


def two_pieces_become_one() -> Iterator[Step]:
    """Two pieces become one."""
    g, U, B = a_closed_gap().values()
    yield Step(
        "$g$ is injective on $U$, and $g(U) = [0, 2]$.",
        injective(g, U) and image(g, U) == B,
        erratum=True,
    )
    yield Step("$U$ has two pieces.", U.count_components() == 2, erratum=True)


bijections.step(
    "Let $U = [0, 1) ∪ [2, 3]$, with $g(t) = t$ on the first piece and $g(t) = t − 1$ on the "
    "second. Then $g$ is a continuous bijection onto $V = [0, 2]$.",
    "The pieces are a distance apart, and are moved onto $[0, 1)$ and $[1, 2]$.",
    OnExample(two_pieces_become_one),
)
bijections.step(
    "$B = V$ is path-connected, and $g⁻¹(B) = U$ is not.",
    "By the intermediate value theorem, a path from 0 to 2 passes through $3/2$.",
    OnExample(two_pieces_become_one),
)


homeomorphisms = Theorem(
    "LP-5-corrected",
    "Homeomorphisms pull back connected sets",
    standing=Standing.HOLDS,
    statement="If $g$ is a homeomorphism of $U$ onto $V$, and $B ⊂ V$ is path-connected, then so "
    "is $g⁻¹(B)$.\n\n"
    "No search can drop injectivity alone, since without it there is no inverse.",
)
homeomorphisms.setting(piecewise_linear)
homeomorphisms.setting(onto)
homeomorphisms.assume(connected)
homeomorphisms.assume(injective)


@homeomorphisms.assume
def continuous_inverse(network: MLP, U: Polyhedra) -> bool:
    """$g⁻¹$ is continuous: if $g(x)$ is a limit of a cell's values, $x$ is a limit of that cell."""
    pieces = (Polyhedra(U.dimension, [cell.piece]) for cell in cells(network, U))
    return all(preimage(network, image(network, P).closure(), U) <= P.closure() for P in pieces)


homeomorphisms.conclude(preimage_is_connected)
homeomorphisms.witness("continuous_inverse")(a_closed_gap)


@homeomorphisms.example
def a_stretched_line() -> Iterator[Step]:
    """A stretched line."""
    g, line = MLP.of([[[1], [-1]], [[2, -1]]], activation="relu"), Polyhedra.where(1)
    yield Step.given("Let $g(t) = t$ for $t ≤ 0$, and $g(t) = 2t$ for $t ≥ 0$.")
    yield Step("It is a homeomorphism of $ℝ$.", injective(g, line) and continuous_inverse(g, line))
    yield Step(
        "The preimage of $(−1, 4)$ is $(−1, 2)$.",
        preimage(g, Polyhedra.box([(-1, 4)])) == Polyhedra.box([(-1, 2)]),
    )


homeomorphisms.step(
    "$g⁻¹(B)$ is path-connected.",
    "It is the image of $B$ under the continuous map $g⁻¹$.",
    OnExample(a_stretched_line),
    uses=["LP-4"],
)
