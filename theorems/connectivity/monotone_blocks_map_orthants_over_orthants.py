"""What an affine map does to orthants and boxes, if a block of W has a non-negative inverse."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from symmorse import (
    LP,
    MLP,
    Case,
    Layer,
    Matrix,
    OnExample,
    Standing,
    Step,
    Symbolically,
    Theorem,
    Vector,
    Verdict,
    as_verdict,
    decide,
)
from symmorse.exact import Polyhedra, monomial_block, monotone_block, signs, vector
from symmorse.lazy import sympy
from symmorse.regions import is_within_reach

_NOTATION = (
    "Let $h(x) = Wx + b$, with $W = [W¹ | W²]$ up to the order of its columns, where the square "
    "block $W¹$ has an inverse $V$. "
)


def full_row_rank(W: Matrix) -> Verdict:
    """$W$ has an invertible square block of columns."""
    return as_verdict(W.rank() == W.shape[0], f"W is {W.size_text} of rank {W.rank()}")


def nonnegative_weights(W: Matrix) -> Verdict:
    """$W ≥ 0$."""
    return as_verdict(bool(signs(W).min() >= 0), "W has a negative entry")


def nonnegative_inverse(W: Matrix) -> Verdict:
    """Some square block of columns of $W$ has an inverse $V ≥ 0$."""
    return monotone_block(W)


def each_layer(network: MLP) -> Iterator[Case]:
    """Each layer, on the non-negative orthant or the unit cube."""
    for layer in network.layers:
        u, v = (Fraction(0),) * layer.inputs, (Fraction(1),) * layer.inputs
        yield {"W": layer.W, "b": layer.b.entries, "u": u, "v": v}


def _exactly(W: Matrix, test: Callable[[], bool]) -> Verdict:
    reach = is_within_reach(MLP([Layer(W)]))
    return as_verdict(test()) if reach.is_proved else reach


def the_block_solves_it() -> Iterator[Step]:
    """The columns of the block reach any value."""
    W = sympy.Matrix(2, 3, sympy.symbols("w₁₁ w₁₂ w₁₃ w₂₁ w₂₂ w₂₃"))
    z = sympy.Matrix(sympy.symbols("z₁ z₂"))
    yield Step.given("The block is the first two columns.", {"W": W})
    move = (W[:, :2].inv() * z).col_join(sympy.zeros(1, 1))
    yield Step("$W(Vz, 0) = z$ for every $z$.", decide.equal(W * move, z))


orthants = Theorem(
    "LP-22",
    "Non-negative W and V map orthants onto orthants",
    paper=LP,
    label="Corollary 22",
    standing=Standing.HOLDS,
    statement=_NOTATION + "If $W ≥ 0$ and $V ≥ 0$, then $h$ maps ${x ≥ u}$ onto ${y ≥ h(u)}$.\n\n"
    "The statement is missing from the text consulted, and is reconstructed from its proof.",
)
orthants.setting(full_row_rank)
orthants.assume(nonnegative_weights)
orthants.assume(nonnegative_inverse)
orthants.unpack(each_layer)


@orthants.conclude
def orthant_maps_onto_orthant(W: Matrix, b: Vector, u: Vector) -> Verdict:
    """$h$ maps ${x ≥ u}$ onto ${y ≥ h(u)}$."""
    h = Layer(W, b).affine
    return _exactly(W, lambda: Polyhedra.orthant(u).image(W, b) == Polyhedra.orthant(h(u)))


@orthants.example
def a_spare_column() -> Iterator[Step]:
    """A third column does no harm to an orthant."""
    W = Matrix([[1, 0, 3], [0, 1, 3]])
    yield Step.given("Let $b = 0$ and $u = 0$. The first two columns give $V = I$.", {"W": W})
    yield Step(
        "The orthant maps onto the orthant.",
        orthant_maps_onto_orthant(W, vector([0, 0]), vector([0, 0, 0])),
    )


orthants.step("If $x ≥ u$, then $h(x) ≥ h(u)$.", "$h(x) − h(u) = W(x − u)$, and $W ≥ 0$.")
orthants.step(
    "Any $y$ is $h(x)$ for $x = u + (V(y − h(u)), 0)$.",
    "$W(Vz, 0) = W¹Vz = z$.",
    Symbolically("a 2×3 matrix", the_block_solves_it),
)
orthants.step(
    "If $y ≥ h(u)$, then this $x$ satisfies $x ≥ u$.", "$V ≥ 0$.", OnExample(a_spare_column)
)


boxes = Theorem(
    "LP-23",
    "With UΔu ≤ 0 as well, boxes map onto boxes",
    paper=LP,
    label="Corollary 23",
    standing=Standing.HOLDS,
    statement=_NOTATION + "Let $W ≥ 0$, $V ≥ 0$ and $U = VW²$. For a closed box with corners "
    "$u ≤ v$, let $Δu$ list the entries of $v − u$ along the columns of $W²$. If $UΔu ≤ 0$, then "
    "$h$ maps that box onto the one with corners $h(u)$ and $h(v)$.\n\n"
    "As $U ≥ 0$, for a box with interior the condition says that $W² = 0$.",
)
boxes.setting(full_row_rank)


@boxes.setting
def ordered_corners(u: Vector, v: Vector) -> bool:
    """$u ≤ v$."""
    return all(low <= high for low, high in zip(u, v, strict=True))


boxes.assume(nonnegative_weights)
boxes.assume(nonnegative_inverse)
boxes.unpack(each_layer)


@boxes.assume
def no_spare_columns(W: Matrix, u: Vector, v: Vector) -> Verdict:
    """$UΔu ≤ 0$ for some block with $W¹, V ≥ 0$, if any: no other column moves along the box."""
    moving = [j for j, column in enumerate(signs(W).T) if column.any() and u[j] < v[j]]
    # With the moving columns first, the block takes as many of them as any block can.
    order = [*moving, *sorted(set(range(W.shape[1])) - set(moving))]
    block = monomial_block(W.select(columns=order))
    is_held = block is None or set(range(len(moving))) <= set(block)
    return as_verdict(is_held, "the box extends along a non-zero column outside the block")


@boxes.conclude
def box_maps_onto_box(W: Matrix, b: Vector, u: Vector, v: Vector) -> Verdict:
    """$h$ maps the box from $u$ to $v$ onto the box from $h(u)$ to $h(v)$."""

    def box(low: Vector, high: Vector) -> Polyhedra:
        return Polyhedra.box(list(zip(low, high, strict=True)), closed=True)

    h = Layer(W, b).affine
    return _exactly(W, lambda: box(u, v).image(W, b) == box(h(u), h(v)))


@boxes.example
def a_sheared_cube() -> Iterator[Step]:
    """A third column shears a box, unless the box is flat along it."""
    W, b, u = Matrix([[1, 0, 3], [0, 1, 3]]), vector([0, 0]), vector([0, 0, 0])
    yield Step.given("Let $b = 0$ and $u = 0$. Here $V = I$ and $U = (3, 3)ᵀ$.", {"W": W})
    yield Step(
        "For $v = (1, 1, 0)$, $UΔu = 0$, and the image is $[0, 1]²$.",
        box_maps_onto_box(W, b, u, vector([1, 1, 0])),
    )
    yield Step(
        "For $v = (1, 1, 1)$, $UΔu > 0$, and the image is not all of $[0, 4]²$.",
        ~box_maps_onto_box(W, b, u, vector([1, 1, 1])),
    )


boxes.step("If $u ≤ x ≤ v$, then $h(u) ≤ h(x) ≤ h(v)$.", "$W ≥ 0$.")
boxes.step(
    "Any $y$ is $h(x)$ for $x = u + (V(y − h(u)), 0)$.",
    "$W(Vz, 0) = W¹Vz = z$.",
    Symbolically("a 2×3 matrix", the_block_solves_it),
)
boxes.step(
    "If $h(u) ≤ y ≤ h(v)$, then this $x$ satisfies $u ≤ x ≤ v$.",
    "Write $v − u = (δ, Δu)$. As $V ≥ 0$, $0 ≤ V(y − h(u)) ≤ VW(v − u) = δ + UΔu ≤ δ$.",
    OnExample(a_sheared_cube),
)


covering = Theorem(
    "LP-25",
    "With V ≥ 0 and Vb ≤ 0, the image of the orthant covers the orthant",
    paper=LP,
    label="Corollary 25",
    standing=Standing.HOLDS,
    statement=_NOTATION + "If $V ≥ 0$ and $Vb ≤ 0$, then every $y ≥ 0$ is $h(x)$ for some $x ≥ 0$.",
)
covering.setting(full_row_rank)
covering.assume(nonnegative_inverse)
covering.unpack(each_layer)


@covering.assume
def nonpositive_shift(W: Matrix, b: Vector) -> Verdict:
    """If some block has $V ≥ 0$, one has $Vb ≤ 0$ as well."""
    return decide.implies(monotone_block(W), monotone_block(W, b))


@covering.conclude
def image_covers_orthant(W: Matrix, b: Vector) -> Verdict:
    """The image of ${x ≥ 0}$ holds ${y ≥ 0}$."""
    rows, columns = W.shape
    return _exactly(
        W, lambda: Polyhedra.orthant([0] * rows) <= Polyhedra.orthant([0] * columns).image(W, b)
    )


@covering.example
def an_m_matrix_among_other_columns() -> Iterator[Step]:
    """The block need not be the first columns, nor consecutive."""
    W, b = Matrix([[1, 2, -1, -1], [1, -1, -3, 2]]), vector([-1, -1])
    yield Step.given("Let $b = (−1, −1)$.", {"W": W})
    found = monotone_block(W, b)
    block = W.select(columns=found.witness)
    yield Step("This block has $V ≥ 0$ and $Vb ≤ 0$.", found, {"W¹": block, "V": block.inverse()})
    yield Step("The image of the orthant covers the orthant.", image_covers_orthant(W, b))


covering.step(
    "Any $y$ is $h(x)$ for $x = (V(y − b), 0)$.",
    "$W(Vz, 0) = W¹Vz = z$.",
    Symbolically("a 2×3 matrix", the_block_solves_it),
)
covering.step(
    "If $y ≥ 0$, then this $x$ satisfies $x ≥ 0$.",
    "$Vy ≥ 0$ and $Vb ≤ 0$.",
    OnExample(an_m_matrix_among_other_columns),
)
