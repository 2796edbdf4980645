"""A continuous bijection need not pull back connected sets, but a homeomorphism does."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from symmorse import LP, MLP, Case, Erratum, Layer, Matrix, Standing, Step, Theorem, Verdict
from symmorse.exact import find_point
from symmorse.exact.polyhedra import Polyhedra
from symmorse.networks import RELU, PiecewiseLinear
from symmorse.regions.set_images import Cell, cells, image, is_within_reach, preimage

bijections = Theorem(
    "LP-5",
    "Continuous bijections pull back connected sets",
    paper=LP,
    label="Corollary 5",
    standing=Standing.FALSE,
    erratum=Erratum(
        "Shifting its second piece maps [0, 1) ∪ [2, 3] continuously and bijectively onto [0, 2].",
        "The inverse must be continuous too (LP-5-corrected). It then follows from Corollary 4.",
    ),
    statement="If g is a continuous bijection of U onto V, and B ⊂ V is path-connected, then so "
    "is g⁻¹(B). This is false.",
)
homeomorphisms = Theorem(
    "LP-5-corrected",
    "Homeomorphisms pull back connected sets",
    standing=Standing.HOLDS,
    uses=("LP-4",),
    statement="If g is a homeomorphism of U onto V, and B ⊂ V is path-connected, then so is "
    "g⁻¹(B). Injectivity cannot fail alone, since without it there is no inverse.",
)


def piecewise_linear(network: MLP) -> Verdict:
    """The map g is a tiny piecewise-linear network, and so continuous."""
    return is_within_reach(network)


def onto(network: MLP, U: Polyhedra, B: Polyhedra) -> bool:
    """B lies in V = g(U)."""
    return image(network, U) >= B


def connected(B: Polyhedra) -> bool:
    """B is path-connected."""
    return B.is_connected()


def injective(network: MLP, U: Polyhedra) -> bool:
    """g is injective on U."""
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


def continuous_inverse(network: MLP, U: Polyhedra) -> bool:
    """g⁻¹ is continuous: if g(x) is a limit of a cell's values, x is a limit of that cell."""
    pieces = (Polyhedra(U.dimension, [cell.piece]) for cell in cells(network, U))
    return all(preimage(network, image(network, P).closure(), U) <= P.closure() for P in pieces)


def preimage_is_connected(network: MLP, U: Polyhedra, B: Polyhedra) -> bool:
    """g⁻¹(B) is path-connected."""
    return preimage(network, B, U).is_connected()


def _stair(start: Fraction | int, end: Fraction | int, slope: Fraction | int = 0) -> MLP:
    """The map of the line that has this slope between the two points, and slope 1 elsewhere."""
    hidden = Layer([[1], [1], [1]], [0, -start, -end], ["identity", RELU, RELU])
    return MLP([hidden, Layer([[1, slope - 1, 1 - slope]])])


for _theorem in (bijections, homeomorphisms):
    _theorem.setting(piecewise_linear)
    _theorem.setting(onto)
    _theorem.assume(connected)
    _theorem.assume(injective)
    _theorem.conclude(preimage_is_connected)
homeomorphisms.assume(continuous_inverse)


@bijections.witness()
@homeomorphisms.witness("continuous_inverse")
def a_closed_gap() -> Case:
    """The map closes the gap in [0, 1) ∪ [2, 3]."""
    U = Polyhedra.where(1, [[-1, 1]], [[1, 0]]) | Polyhedra.box([(2, 3)], closed=True)
    return {"network": _stair(1, 2), "U": U, "B": Polyhedra.box([(0, 2)], closed=True)}


@homeomorphisms.example
def a_stretched_line() -> Iterator[Step]:
    """The map doubles lengths between 1 and 2."""
    network, line = _stair(1, 2, slope=2), Polyhedra.where(1)
    yield Step(
        "it is a homeomorphism", injective(network, line) & continuous_inverse(network, line)
    )
    pulled_back = preimage(network, Polyhedra.box([(0, 4)]))
    yield Step("(0, 4) comes from (0, 3)", pulled_back == Polyhedra.box([(0, 3)]), pulled_back)


activations = Theorem(
    "LP-16",
    "Injective activations pull back connected sets",
    paper=LP,
    label="Lemma 16",
    standing=Standing.HOLDS,
    uses=("LP-4",),
    statement="Apply a continuous injective σ to each coordinate. If V is a path-connected set of "
    "values, its preimage is path-connected: on the line, σ⁻¹ is continuous by itself. It is "
    "tested on the activations that are t for t > 0 and have another slope for t < 0.",
)


def _coordinatewise(slope: Fraction, V: Polyhedra) -> MLP:
    return MLP([Layer(Matrix.identity(V.dimension), None, PiecewiseLinear(slope))])


@activations.setting
def within_the_range(slope: Fraction, V: Polyhedra) -> bool:
    """V consists of values of σ."""
    return image(_coordinatewise(slope, V)) >= V


@activations.assume
def injective_activation(slope: Fraction) -> Verdict:
    """σ is continuous and injective."""
    return PiecewiseLinear(slope).is_injective()


@activations.assume
def connected_values(V: Polyhedra) -> bool:
    """V is path-connected."""
    return V.is_connected()


@activations.conclude
def arguments_are_connected(slope: Fraction, V: Polyhedra) -> bool:
    """σ⁻¹(V) is path-connected."""
    return preimage(_coordinatewise(slope, V), V).is_connected()


@activations.example
def a_bent_segment() -> Iterator[Step]:
    """The inverse of a leaky ReLU is the leaky ReLU with the inverse slope."""
    V = Polyhedra.polygon([(-1, 1), (1, 3)])
    pulled_back, bent = preimage(_coordinatewise(Fraction(1, 2), V), V), [(-2, 1), (0, 2), (1, 3)]
    yield Step(
        "it maps V onto its preimage", image(_coordinatewise(Fraction(2), V), V) == pulled_back
    )
    yield Step("which is a path with one bend", pulled_back == Polyhedra.polygon(bent), pulled_back)
