"""What an affine map h(x) = Wx + b on a domain U does to connected and to convex sets.

Le and Phung's Lemmas 12 and 13 pull such sets back to any domain. Both need U to be convex.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    LP,
    MLP,
    Case,
    Erratum,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    Vector,
)
from symmorse.exact import vector
from symmorse.exact.polyhedra import Polyhedra
from symmorse.regions.set_images import domain_of, image, is_within_reach, winning_outputs

connectedness = Theorem(
    "LP-12",
    "Affine preimages of open connected sets are connected",
    paper=LP,
    label="Lemma 12",
    standing=Standing.FALSE,
    uses=("LP-11",),
    erratum=Erratum(
        "The segment between two lifted vertices may leave U. Projecting {x₂ ≠ 0} on the x₁-axis "
        "pulls the whole line back to two half-planes.",
        "U must be convex: that is LP-P.",
    ),
    statement="If the affine map h takes U onto V, and B is an open path-connected subset of V, "
    "then so is h⁻¹(B) of U. This is false.",
)
lemma_p = Theorem(
    "LP-P",
    "On a convex domain, affine preimages of open connected sets are connected",
    label="Lemma P",
    standing=Standing.HOLDS,
    aliases=("LP-12-corrected",),
    uses=("LP-11", "LP-14"),
    statement="Let h be affine, U convex, and B connected and open in h(U). Then U ∩ h⁻¹(B) is "
    "path-connected. Indeed h(U) is convex, so B has polygonal paths. Lift their vertices to U: "
    "the segments between the lifts stay in U and map into B. No case here can show that openness "
    "is necessary, since every connected union of polyhedra has polygonal paths.",
)
convexity = Theorem(
    "LP-13",
    "Affine preimages of convex sets are convex",
    paper=LP,
    label="Lemma 13",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The segment between two points of the preimage may leave U. Projecting {x₂ ≠ 0} on the "
        "x₁-axis pulls the whole line back to two half-planes.",
        "U must be convex (LP-13-corrected).",
    ),
    statement="If the affine map h takes U onto V, and B ⊂ V is convex, then so is h⁻¹(B). This "
    "is false.",
)
corrected_convexity = Theorem(
    "LP-13-corrected",
    "On a convex domain, affine preimages of convex sets are convex",
    standing=Standing.HOLDS,
    statement="If h is affine and U and B are convex, then U ∩ h⁻¹(B) is convex, as the "
    "intersection of two convex sets.",
)
images = Theorem(
    "LP-14",
    "Affine images of convex sets are convex",
    paper=LP,
    label="Lemma 14",
    standing=Standing.HOLDS,
    statement="If h is affine and U is convex, then h(U) is convex.",
)


def onto(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """B lies in V = h(U)."""
    return U.image(W, b) >= B


@lemma_p.assume
@corrected_convexity.assume
@images.assume
def convex_domain(U: Polyhedra) -> bool:
    """U is convex."""
    return U.is_convex()


@connectedness.assume
@lemma_p.assume
def connected(B: Polyhedra) -> bool:
    """B is path-connected."""
    return B.is_connected()


@connectedness.assume
@lemma_p.assume
def open_set(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """B is open in V."""
    return B.is_open(within=U.image(W, b))


@convexity.assume
@corrected_convexity.assume
def convex(B: Polyhedra) -> bool:
    """B is convex."""
    return B.is_convex()


@connectedness.conclude
@lemma_p.conclude
def preimage_is_connected(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """U ∩ h⁻¹(B) is path-connected."""
    return (U & B.preimage(W, b)).is_connected()


@convexity.conclude
@corrected_convexity.conclude
def preimage_is_convex(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """U ∩ h⁻¹(B) is convex."""
    return (U & B.preimage(W, b)).is_convex()


@images.conclude
def image_is_convex(W: Matrix, b: Vector, U: Polyhedra) -> bool:
    """h(U) is convex."""
    return U.image(W, b).is_convex()


@connectedness.witness()
@convexity.witness()
@lemma_p.witness("convex_domain")
@corrected_convexity.witness("convex_domain")
def two_half_planes() -> Case:
    """The plane without the x₁-axis projects onto all of that axis."""
    U = Polyhedra.where(2) - Polyhedra.where(2, zero=[[0, 1, 0]])
    return {"W": Matrix([[1, 0]]), "b": vector([0]), "U": U, "B": Polyhedra.where(1)}


@lemma_p.example
@corrected_convexity.example
@images.example
def a_projected_square() -> Iterator[Step]:
    """The sum of the coordinates, on a square that is given as two halves."""
    U = Polyhedra.box([(0, 1), (0, 2)], closed=True) | Polyhedra.box([(1, 2), (0, 2)], closed=True)
    W, b, B = Matrix([[1, 1]]), vector([0]), Polyhedra.box([(1, 3)])
    yield Step("the square is convex", convex_domain(U))
    yield Step("its image is [0, 4]", U.image(W, b) == Polyhedra.box([(0, 4)], closed=True))
    yield Step("the preimage of (1, 3) is convex", preimage_is_convex(W, b, U, B))
    yield Step("and connected", preimage_is_connected(W, b, U, B))


def the_output_layer(network: MLP) -> Iterator[Case]:
    """The first step of the proof of Theorem 18: the last layer, on the image of those before."""
    *front, last = network.layers
    if not is_within_reach(network).is_proved:
        yield {}
        return
    U = image(network.with_layers(front)) if front else domain_of(network)
    V = U.image(last.W, last.b.entries)
    for label in range(network.outputs):
        B = V & winning_outputs(network.outputs, label)
        yield {"W": last.W, "b": last.b.entries, "U": U, "B": B}


for _theorem in (connectedness, lemma_p, convexity, corrected_convexity):
    _theorem.setting(onto)
    _theorem.unpack(the_output_layer)


@images.unpack
def the_first_layer(network: MLP) -> Iterator[Case]:
    layer = network.layers[0]
    in_reach = is_within_reach(MLP([Layer(layer.W, layer.b)])).is_proved
    yield {"W": layer.W, "b": layer.b.entries, "U": domain_of(network)} if in_reach else {}
