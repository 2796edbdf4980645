"""Affine images of convex sets are convex. So are preimages, but only in a convex domain."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    LP,
    MLP,
    Case,
    Erratum,
    InCoq,
    Layer,
    Matrix,
    OnExample,
    Standing,
    Step,
    Theorem,
    Vector,
)
from symmorse.exact import Polyhedra, vector
from symmorse.regions import domain_of, is_within_reach
from theorems.connectivity.affine_maps_on_convex_sets_pull_back_connected_sets import (
    convex_domain,
    onto,
    the_line_comes_from_both,
    the_output_layer,
    two_half_planes,
)

preimages = Theorem(
    "LP-13",
    "Affine preimages of convex sets are convex",
    paper=LP,
    label="Lemma 13",
    standing=Standing.FALSE,
    erratum=Erratum(
        "The segment between two points of the preimage may leave $U$.",
        "$U$ must be convex (LP-13-corrected).",
    ),
    statement="If the affine map $h(x) = Wx + b$ takes $U$ onto $V$, and $B ⊂ V$ is convex, then "
    "so is $h⁻¹(B) ⊂ U$. This is false.",
)
preimages.setting(onto)


@preimages.assume
def convex(B: Polyhedra) -> bool:
    """$B$ is convex."""
    return B.is_convex()


@preimages.conclude
def preimage_is_convex(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """$U ∩ h⁻¹(B)$ is convex."""
    return (U & B.preimage(W, b)).is_convex()


preimages.unpack(the_output_layer)
preimages.witness()(two_half_planes)
preimages.step(
    "The map $h(x) = x₁$ takes $U = {x ∈ ℝ² : x₂ ≠ 0}$ onto the convex set $B = ℝ$.",
    "Each $t$ is $h(t, 1)$.",
    OnExample(the_line_comes_from_both),
)
preimages.step(
    "$h⁻¹(B) = U$ is not convex.",
    "It holds $(0, −1)$ and $(0, 1)$, but not their midpoint.",
    OnExample(the_line_comes_from_both),
)


corrected = Theorem(
    "LP-13-corrected",
    "On a convex domain, affine preimages of convex sets are convex",
    standing=Standing.HOLDS,
    statement="If $h(x) = Wx + b$, and $U$ and $B$ are convex, then $U ∩ h⁻¹(B)$ is convex.",
)
corrected.setting(onto)
corrected.assume(convex_domain)
corrected.assume(convex)
corrected.conclude(preimage_is_convex)
corrected.unpack(the_output_layer)
corrected.witness("convex_domain")(two_half_planes)


@corrected.example
def a_projected_square() -> Iterator[Step]:
    """The sum of the coordinates, on a square."""
    yield Step.given("Let $U = [0, 2]²$ and $h(x) = x₁ + x₂$.")
    W, b, U = Matrix([[1, 1]]), vector([0]), Polyhedra.box([(0, 2)] * 2, closed=True)
    B = Polyhedra.box([(1, 3)])
    yield Step(
        "The preimage of $B = (1, 3)$ in $U$ is convex.",
        preimage_is_convex(W, b, U, B),
        U & B.preimage(W, b),
    )


corrected.step(
    "$h$ maps the segment from $p$ to $q$ onto the segment from $h(p)$ to $h(q)$.",
    "$h((1 − t)p + tq) = (1 − t)h(p) + th(q)$.",
    InCoq("affine_segment", "LP-A"),
)
corrected.step(
    "If $p$ and $q$ lie in $U ∩ h⁻¹(B)$, so does the segment between them.",
    "It lies in the convex set $U$, and its image lies in the convex set $B$.",
    OnExample(a_projected_square),
)


images = Theorem(
    "LP-14",
    "Affine images of convex sets are convex",
    paper=LP,
    label="Lemma 14",
    standing=Standing.HOLDS,
    statement="If $h(x) = Wx + b$ and $U$ is convex, then $h(U)$ is convex.",
)
images.assume(convex_domain)


@images.conclude
def image_is_convex(W: Matrix, b: Vector, U: Polyhedra) -> bool:
    """$h(U)$ is convex."""
    return U.image(W, b).is_convex()


@images.unpack
def the_first_layer(network: MLP) -> Iterator[Case]:
    layer = network.layers[0]
    in_reach = is_within_reach(MLP([Layer(layer.W, layer.b)])).is_proved
    yield {"W": layer.W, "b": layer.b.entries, "U": domain_of(network)} if in_reach else {}


@images.example
def a_sheared_square() -> Iterator[Step]:
    """A square becomes a parallelogram."""
    yield Step.given("Let $U = (0, 1)²$ and $h(x) = (x₁ + x₂, x₂)$.")
    W, b, U = Matrix([[1, 1], [0, 1]]), vector([0, 0]), Polyhedra.box([(0, 1)] * 2)
    yield Step("$h(U)$ is convex.", image_is_convex(W, b, U), U.image(W, b))


images.step(
    "For $p, q ∈ U$, the segment from $h(p)$ to $h(q)$ lies in $h(U)$.",
    "Its point $(1 − t)h(p) + th(q)$ is the image of $(1 − t)p + tq$, which lies in $U$.",
    InCoq("affine_image_convex", "LP-A"),
)
