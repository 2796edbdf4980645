"""An MLP is constant or, after a linear change of inputs, equals one with full-rank matrices.

If W₁, W̃_L and every product Wₗ₊₁W̃ₗ are non-zero, then Φ(x) = Φ̄(Ax), where A has full row rank
and Φ̄ is no wider than Φ and has only matrices of full rank. Otherwise Φ is constant.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Architecture,
    Case,
    Erratum,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    architecture,
    conditions,
    decide,
    normal_form,
)
from symmorse.lazy import sympy
from theorems.rank.deficient_matrix_sheds_a_node import without_a_column

theorem = Theorem(
    "KK-3.10",
    "An MLP is constant or has a full-rank form",
    paper=KK,
    label="Theorem 3.10",
    standing=Standing.FAULTY,
    uses=("KK-3.8", "KK-3.9", "KK-C.2"),
    erratum=Erratum(
        "The printed algorithm rests on Lemma 3.9. For W̃ = diag(1, 1, 0) and "
        "W = (1, 0, 0; 2, 0, 1) it ends at (1, 0; 2, 0), of rank 1, and the bias that it asks "
        "for may not exist.",
        "Factor W₁ and each product Wₗ₊₁W̃ₗ through its rank, and move b̃ₗ into bₗ₊₁.",
    ),
)
theorem.setting(conditions.scalar_output)


def affine_links(network: MLP) -> list[Layer]:
    """The affine maps between activations. Networks with equal links are the same map."""
    inners = [block.inner for block in network.blocks]
    outers = [block.outer for block in network.blocks]
    middle = [inner.after(outer) for inner, outer in zip(inners[1:], outers, strict=False)]
    return [inners[0], *middle, outers[-1]]


@theorem.conclude
def constant_or_full_rank(network: MLP) -> bool:
    """A link is zero, or the normal form has full rank, is no wider and has the same links."""
    form = normal_form(network)
    if form is None:
        return any(link.W.is_zero for link in affine_links(network))
    first, *rest = affine_links(form.network)
    return (
        all(W.has_full_rank() for W in (form.coordinates, *form.network.weights))
        and all(new <= old for new, old in zip(form.network.widths, network.widths, strict=True))
        and [first.after(Layer(form.coordinates)), *rest] == affine_links(network)
    )


def _after_two_of_three(W: list[list[int]]) -> MLP:
    first = Layer(Matrix.identity(3), activation="tanh")
    return MLP([first, Layer(Matrix.diagonal([1, 1, 0])), Layer(W, None, "tanh"), Layer([[2, -1]])])


@theorem.example
def one_pass_is_not_enough() -> Iterator[Step]:
    """W̃ = diag(1, 1, 0) and W = (1, 0, 0; 2, 0, 1)."""
    network = _after_two_of_three([[1, 0, 0], [2, 0, 1]])
    _, outer, inner, _ = network.weights
    _, combination = without_a_column(outer.T) or (outer, outer)
    printed = inner @ combination.T
    yield Step(
        "the printed step leaves a deficient W",
        not printed.has_full_rank(),
        printed.to_sympy(),
        printed="a matrix of full rank",
    )
    yield Step("the corrected step gives a full-rank form", constant_or_full_rank(network))


uniqueness = Theorem(
    "KK-3.11",
    "The normal form is smallest, and fixed by the ranks",
    paper=KK,
    label="Remark 3.11",
    standing=Standing.FALSE,
    uses=("KK-3.10",),
    statement="The ranks of the weight matrices determine the widths of the normal form, and no "
    "equivalent network is smaller.",
    erratum=Erratum(
        "After W̃ = diag(1, 1, 0), the rank-2 matrices (1, 0, 0; 0, 1, 0) and (1, 0, 0; 2, 0, 1) "
        "give widths 2 and 1. And σ(x) + σ(x) has the full-rank forms 1-2-1 and 1-1-1.",
        "The ranks of W₁ and of the products Wₗ₊₁W̃ₗ are the least widths through which these "
        "matrices factor.",
    ),
)


@uniqueness.assume
def same_ranks(network: MLP, other: MLP) -> bool:
    """The two networks have the same widths and ranks, and both have a normal form."""
    ranks = [[(W.shape, W.rank()) for W in each.weights] for each in (network, other)]
    return ranks[0] == ranks[1] and None not in (normal_form(network), normal_form(other))


@uniqueness.conclude
def same_normal_widths(network: MLP, other: MLP) -> bool:
    """Their normal forms have the same widths."""
    return len({form and form.widths for form in map(normal_form, (network, other))}) == 1


@uniqueness.witness()
def products_differ() -> Case:
    """Equal ranks, but the products have ranks 1 and 2."""
    matrices = [[1, 0, 0], [2, 0, 1]], [[1, 0, 0], [0, 1, 0]]
    return dict(zip(("network", "other"), map(_after_two_of_three, matrices), strict=True))


@uniqueness.example
def not_smallest() -> Iterator[Step]:
    """σ(x) + σ(x)."""
    x, wide, narrow = sympy.Symbol("x"), MLP.of([[[1], [1]], [[1, 1]]]), MLP.of([[[1]], [[2]]])
    yield Step("the 1-2-1 network is its own normal form", conditions.full_rank(wide))
    yield Step("a 1-1-1 network equals it", decide.equal(wide.formula([x]), narrow.formula([x])))


@uniqueness.unpack
def against_diagonal_matrices(network: MLP) -> Iterator[Case]:
    def diagonal(W: Matrix) -> Matrix:
        rank, (rows, columns) = W.rank(), W.shape
        return Matrix([[int(i == j < rank) for j in range(columns)] for i in range(rows)])

    yield {"other": MLP(Layer(diagonal(k.W), None, k.activations) for k in network.layers)}


example = Theorem(
    "KK-3.12",
    "Widths 2-2-3-3-1 reduce to 1-2-1-3-1",
    paper=KK,
    label="Example 3.12",
    standing=Standing.FAULTY,
    uses=("KK-3.8", "KK-3.9", "KK-3.10"),
    statement="An augmented network with two deficient matrices has a normal form with a "
    "bottleneck, in the single coordinate x₁ − 2x₂.",
    erratum=Erratum(
        "The matrices are right, but b̃₁ = (p, q, r) can be absorbed by the one remaining node "
        "only if q = 2p + 3r.",
        "Add W₂b̃₁ to b₂ instead.",
    ),
)


@example.example
def reduction() -> Iterator[Step]:
    """The printed matrices, with b̃₁ = (1, 0, 0)."""
    network = MLP(
        [
            Layer([[-1, 2], [2, -4]], activation="softplus"),
            Layer([[1, 0], [2, 3], [0, 1]], [1, 0, 0]),
            Layer([[1, 0, 2], [0, 2, 2], [1, -1, 1]], activation="softplus"),
            Layer([[-1, 1, 2]]),
        ]
    )
    form = normal_form(network)
    assert form is not None
    yield Step("the normal form is the same map, with full ranks", constant_or_full_rank(network))
    yield Step("it has a bottleneck", architecture(form.widths) == Architecture.BOTTLENECK)
    computed = form.coordinates, *form.network.weights[:3]
    printed = [[1, -2]], [[-1], [2]], [[1, 2]], [[1], [4], [-1]]
    for name, ours, theirs in zip(("A", "W₁", "W̃₁", "W₂"), computed, printed, strict=True):
        yield Step(f"{name} is as printed", ours == Matrix(theirs), ours.to_sympy(), str(theirs))

    p, q, r = sympy.symbols("p q r")
    shift, column = network.weights[2].to_sympy() * sympy.Matrix([p, q, r]), computed[3].to_sympy()
    yield Step(
        "W₂b̃₁ is a multiple of the remaining column only if q = 2p + 3r",
        decide.equal(shift.cross(column), (q - 2 * p - 3 * r) * sympy.Matrix([2, -1, -2])),
        shift.cross(column).expand(),
        printed="any b̃₁ can be adapted",
    )
