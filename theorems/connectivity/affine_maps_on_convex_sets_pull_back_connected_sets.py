"""Le and Phung's Lemma 12 pulls connected sets back to any domain. It needs a convex one."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Case, Erratum, Matrix, OnExample, Standing, Step, Theorem, Vector
from symmorse.exact import Polyhedra, vector
from symmorse.regions import domain_of, image, is_within_reach, winning_outputs

lemma_12 = Theorem(
    "LP-12",
    "Affine preimages of open connected sets are connected",
    paper=LP,
    label="Lemma 12",
    standing=Standing.FALSE,
    uses=("LP-11",),
    erratum=Erratum(
        "The proof lifts the vertices of a polygon to $U$, but the segments between the lifts may "
        "leave $U$.",
        "$U$ must be convex: that is LP-P.",
    ),
    statement="If the affine map $h(x) = Wx + b$ takes $U$ onto $V$, and $B$ is an open "
    "path-connected subset of $V$, then $h⁻¹(B)$ is an open path-connected subset of $U$. This is "
    "false.",
)


@lemma_12.setting
def onto(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """$B$ lies in $V = h(U)$."""
    return U.image(W, b) >= B


@lemma_12.assume
def connected(B: Polyhedra) -> bool:
    """$B$ is path-connected."""
    return B.is_connected()


@lemma_12.assume
def open_set(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """$B$ is open in $V$."""
    return B.is_open(within=U.image(W, b))


@lemma_12.conclude
def preimage_is_connected(W: Matrix, b: Vector, U: Polyhedra, B: Polyhedra) -> bool:
    """$U ∩ h⁻¹(B)$ is path-connected."""
    return (U & B.preimage(W, b)).is_connected()


@lemma_12.unpack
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


@lemma_12.witness()
def two_half_planes() -> Case:
    """The plane without the $x₁$-axis projects onto all of that axis."""
    U = Polyhedra.where(2) - Polyhedra.where(2, zero=[[0, 1, 0]])
    return {"W": Matrix([[1, 0]]), "b": vector([0]), "U": U, "B": Polyhedra.where(1)}


def the_line_comes_from_both() -> Iterator[Step]:
    """One line comes from two half-planes."""
    W, b, U, B = two_half_planes().values()
    yield Step("$h(U) = ℝ$.", U.image(W, b) == B, erratum=True)
    yield Step(
        "$U ∩ h⁻¹(ℝ)$ has two pieces.", (U & B.preimage(W, b)).count_components() == 2, erratum=True
    )


lemma_12.step(
    "The map $h(x) = x₁$ takes $U = {x ∈ ℝ² : x₂ ≠ 0}$ onto $B = ℝ$, which is open and "
    "path-connected.",
    "Each $t$ is $h(t, 1)$.",
    OnExample(the_line_comes_from_both),
)
lemma_12.step(
    "$h⁻¹(B) = U$ is not path-connected.",
    "By the intermediate value theorem, a path from $(0, −1)$ to $(0, 1)$ meets $x₂ = 0$.",
    OnExample(the_line_comes_from_both),
)


lemma_p = Theorem(
    "LP-P",
    "On a convex domain, affine preimages of open connected sets are connected",
    label="Lemma P",
    standing=Standing.HOLDS,
    aliases=("LP-12-corrected",),
    statement="Let $h(x) = Wx + b$, let $U$ be convex, and let $B$ be path-connected and open in "
    "$V = h(U)$. Then $U ∩ h⁻¹(B)$ is path-connected.\n\n"
    "No search can show that openness is needed, since every connected union of polyhedra has "
    "polygonal paths.",
)
lemma_p.setting(onto)


@lemma_p.assume
def convex_domain(U: Polyhedra) -> bool:
    """$U$ is convex."""
    return U.is_convex()


lemma_p.assume(connected)
lemma_p.assume(open_set)
lemma_p.conclude(preimage_is_connected)
lemma_p.unpack(the_output_layer)
lemma_p.witness("convex_domain")(two_half_planes)


@lemma_p.example
def a_projected_cube() -> Iterator[Step]:
    """A ring pulls back to a tube."""
    yield Step.given(
        "Let $U = [0, 3]³$, $h(x) = (x₁, x₂)$, and $B = [0, 3]² ∖ [1, 2]²$, which is not convex."
    )
    W, b = Matrix([[1, 0, 0], [0, 1, 0]]), vector([0, 0])
    U = Polyhedra.box([(0, 3)] * 3, closed=True)
    B = U.image(W, b) - Polyhedra.box([(1, 2)] * 2, closed=True)
    yield Step("$B$ is path-connected and open in $V$.", connected(B) and open_set(W, b, U, B))
    yield Step("$U ∩ h⁻¹(B)$ is path-connected.", preimage_is_connected(W, b, U, B))


lemma_p.step(
    "Write $B = V ∩ O$ with $O$ open, and take $p, q ∈ U ∩ h⁻¹(B)$. There are points "
    "$h(p) = y₀, y₁, …, yₙ = h(q)$ of $B$ such that any two in a row lie in one ball inside $O$.",
    "Join $h(p)$ to $h(q)$ by a path in $B$. Balls inside $O$ cover it, so by Lebesgue's number "
    "lemma $[0, 1]$ splits into intervals on each of which the path stays in one ball.",
)
lemma_p.step(
    "Choose $xⱼ ∈ U$ with $h(xⱼ) = yⱼ$, $x₀ = p$ and $xₙ = q$. The polygon through them lies in "
    "$U ∩ h⁻¹(B)$.",
    "Each segment lies in the convex set $U$, so its image lies in $V$. That image is the segment "
    "from $y_{j−1}$ to $yⱼ$, which lies in a ball inside $O$.",
    OnExample(a_projected_cube),
)
