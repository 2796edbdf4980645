"""What h(x) = Wx + b does to orthants and boxes, if a block of W has a non-negative inverse.

Throughout, W = [B S] up to the order of its columns, with B square, V = B⁻¹ and U = VS. Le and
Phung write W¹ for the block B, and W² for the spare columns S.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from symmorse import (
    LP,
    MLP,
    Case,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    decide,
)
from symmorse.exact import vector
from symmorse.exact.blocks import monomial_block, monotone_block, signs
from symmorse.exact.polyhedra import Polyhedra
from symmorse.regions.set_images import is_within_reach
from symmorse.verdict import as_verdict

orthants = Theorem(
    "LP-22",
    "Non-negative W and V map orthants onto orthants",
    paper=LP,
    label="Corollary 22",
    standing=Standing.HOLDS,
    statement="Let W ≥ 0 have a square block of columns whose inverse V is non-negative. Then "
    "h(x) = Wx + b maps {x ≥ u} onto {y ≥ h(u)}. The statement is missing from the text "
    "consulted, and is reconstructed from its proof.",
)
boxes = Theorem(
    "LP-23",
    "With UΔu ≤ 0 as well, boxes map onto boxes",
    paper=LP,
    label="Corollary 23",
    standing=Standing.HOLDS,
    statement="Let W = [B S] ≥ 0 with B square and V = B⁻¹ ≥ 0, and let U = VS. Let Δu list the "
    "sides of the box from u to v along the columns of S. If UΔu ≤ 0, then h(x) = Wx + b maps that "
    "box onto the one from h(u) to h(v). As U ≥ 0, for a box with interior this says S = 0.",
)
covering = Theorem(
    "LP-25",
    "With V ≥ 0 and Vb ≤ 0, the image of the orthant covers the orthant",
    paper=LP,
    label="Corollary 25",
    standing=Standing.HOLDS,
    statement="Let W have a square block of columns whose inverse V satisfies V ≥ 0 and Vb ≤ 0. "
    "Then every y ≥ 0 is Wx + b for some x ≥ 0.",
)


@orthants.setting
@boxes.setting
@covering.setting
def full_row_rank(W: Matrix) -> Verdict:
    """W has an invertible square block of columns."""
    return as_verdict(W.rank() == W.shape[0], f"W is {W.size_text} of rank {W.rank()}")


@boxes.setting
def ordered_corners(u: Vector, v: Vector) -> bool:
    """u ≤ v."""
    return all(low <= high for low, high in zip(u, v, strict=True))


@orthants.assume
@boxes.assume
def nonnegative_weights(W: Matrix) -> Verdict:
    """W ≥ 0."""
    return as_verdict(bool(signs(W).min() >= 0), "W has a negative entry")


@orthants.assume
@boxes.assume
@covering.assume
def nonnegative_inverse(W: Matrix) -> Verdict:
    """Some square block of columns of W has an inverse V ≥ 0."""
    return monotone_block(W)


@boxes.assume
def no_spare_columns(W: Matrix, u: Vector, v: Vector) -> Verdict:
    """UΔu ≤ 0 for some monomial block, if there is one: no other column moves along the box."""
    moving = [j for j, column in enumerate(signs(W).T) if column.any() and u[j] < v[j]]
    # With the moving columns first, the block takes as many of them as any block can.
    order = [*moving, *sorted(set(range(W.shape[1])) - set(moving))]
    block = monomial_block(W.select(columns=order))
    is_held = block is None or set(range(len(moving))) <= set(block)
    return as_verdict(is_held, "the box extends along a non-zero column outside the block")


@covering.assume
def nonpositive_shift(W: Matrix, b: Vector) -> Verdict:
    """If some block has V ≥ 0, one has Vb ≤ 0 as well."""
    return decide.implies(monotone_block(W), monotone_block(W, b))


def _exactly(W: Matrix, test: Callable[[], bool]) -> Verdict:
    reach = is_within_reach(MLP([Layer(W)]))
    return as_verdict(test()) if reach.is_proved else reach


@orthants.conclude
def orthant_maps_onto_orthant(W: Matrix, b: Vector, u: Vector) -> Verdict:
    """h maps {x ≥ u} onto {y ≥ h(u)}."""
    h = Layer(W, b).affine
    return _exactly(W, lambda: Polyhedra.orthant(u).image(W, b) == Polyhedra.orthant(h(u)))


@boxes.conclude
def box_maps_onto_box(W: Matrix, b: Vector, u: Vector, v: Vector) -> Verdict:
    """h maps the box from u to v onto the box from h(u) to h(v)."""

    def box(low: Vector, high: Vector) -> Polyhedra:
        return Polyhedra.box(list(zip(low, high, strict=True)), closed=True)

    h = Layer(W, b).affine
    return _exactly(W, lambda: box(u, v).image(W, b) == box(h(u), h(v)))


@covering.conclude
def image_covers_orthant(W: Matrix, b: Vector) -> Verdict:
    """The image of {x ≥ 0} holds {y ≥ 0}."""
    rows, columns = W.shape
    return _exactly(
        W, lambda: Polyhedra.orthant([0] * rows) <= Polyhedra.orthant([0] * columns).image(W, b)
    )


@orthants.example
@boxes.example
def a_spare_column() -> Iterator[Step]:
    """A third column does no harm to an orthant, but shears a box."""
    W, b, u = Matrix([[1, 0, 3], [0, 1, 3]]), vector([0, 0]), vector([0, 0, 0])
    yield Step("the first two columns are the block", monotone_block(W).witness == (0, 1), W)
    yield Step("the orthant maps onto the orthant", orthant_maps_onto_orthant(W, b, u))
    yield Step("the unit cube maps onto no box", ~box_maps_onto_box(W, b, u, vector([1, 1, 1])))
    yield Step("its face x₃ = 0 does", box_maps_onto_box(W, b, u, vector([1, 1, 0])))


@covering.example
def an_m_matrix_among_other_columns() -> Iterator[Step]:
    """The block need not be the first columns, nor consecutive."""
    W, b = Matrix([[1, 2, -1, -1], [1, -1, -3, 2]]), vector([-1, -1])
    block = monotone_block(W, b)
    yield Step("some block has V ≥ 0 and Vb ≤ 0", block, W.select(columns=block.witness).inverse())
    yield Step("the image covers the orthant", image_covers_orthant(W, b))


@orthants.unpack
@boxes.unpack
@covering.unpack
def each_layer(network: MLP) -> Iterator[Case]:
    """Each layer, on the non-negative orthant or the unit cube."""
    for layer in network.layers:
        u, v = (Fraction(0),) * layer.inputs, (Fraction(1),) * layer.inputs
        yield {"W": layer.W, "b": layer.b.entries, "u": u, "v": v}
