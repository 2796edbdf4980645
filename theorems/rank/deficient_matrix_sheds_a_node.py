"""A deficient matrix between two activations lets the layer between them lose a node.

Between the activations of blocks l and l + 1 stands the affine map h ↦ W(W̃h + b̃) + b. If W is
neither zero nor of full rank, the middle layer can lose one node and leave this map unchanged.
The new W has the rank of the old one, and the rank of W̃ does not rise.
"""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Case,
    Erratum,
    Layer,
    Matrix,
    Standing,
    Step,
    Theorem,
    Verdict,
    normal_form,
    refuted,
    undecided,
)

inner_lemma = Theorem(
    "KK-3.8",
    "A deficient inner matrix sheds a node",
    paper=KK,
    label="Lemmas 3.8 and A.1",
    standing=Standing.HOLDS,
    aliases=("KK-A.1",),
)

outer_lemma = Theorem(
    "KK-3.9",
    "A deficient outer matrix sheds a node and keeps full rank",
    paper=KK,
    label="Lemmas 3.9 and A.2",
    standing=Standing.FALSE,
    aliases=("KK-A.2",),
    statement="If W̃ is neither zero nor of full rank, the layer after it can lose one node, with "
    "the product WW̃ and the rank of W̃ unchanged, only b̃ among the biases changed, and W still of "
    "full rank if it was.",
    erratum=Erratum(
        "Full rank cannot always be kept: for W̃ = diag(1, 0) and W = (0, 1) the product is zero, "
        "so with one node left the new W is zero. Nor can b̃ always be absorbed: for "
        "W̃ = diag(1, 0), W = I and b̃ = (0, 1) the new bias c would solve (c, 0) = (0, 1).",
        "Factor WW̃ = PQ through its rank, take Q and P as the new matrices, set b̃ = 0 and add "
        "Wb̃ to the next bias. Both factors have full rank and no pre-activation changes.",
    ),
)


def junction(network: MLP, block: int) -> tuple[Layer, Layer]:
    """The layers (W̃, b̃) of a block, counted from 1, and (W, b) of the next."""
    return network.blocks[block - 1].outer, network.blocks[block].inner


def without_a_column(A: Matrix) -> tuple[Matrix, Matrix] | None:
    """A = ĀE, where Ā is A less its last dependent column; None if there is no such Ā."""
    dependent = set(range(A.shape[1])) - set(A.pivots())
    if not dependent or A.shape[1] == 1:
        return None
    rest = A.select(columns=(j for j in range(A.shape[1]) if j != max(dependent)))
    combination = rest.solve(A)
    return None if combination is None else (rest, combination)


def _is_deficient(A: Matrix) -> bool:
    return 0 < A.rank() < min(A.shape)


@inner_lemma.assume
def deficient_inner(network: MLP, block: int = 1) -> bool:
    """W is neither zero nor of full rank."""
    return _is_deficient(junction(network, block)[1].W)


@inner_lemma.conclude
def inner_sheds(network: MLP, block: int = 1) -> Verdict | bool:
    """With one node fewer, the affine map and the rank of W are the same."""
    outer, inner = junction(network, block)
    parts = without_a_column(inner.W)
    if parts is None:
        return refuted("with a column fewer, W would be empty or lose rank")
    new_inner, new_outer = Layer(parts[0], inner.b, inner.activations), Layer(parts[1]).after(outer)
    ranks_fit = new_inner.W.rank() == inner.W.rank() and new_outer.W.rank() <= outer.W.rank()
    return ranks_fit and new_inner.after(new_outer) == inner.after(outer)


@outer_lemma.assume
def deficient_outer(network: MLP, block: int = 1) -> bool:
    """W̃ is neither zero nor of full rank."""
    return _is_deficient(junction(network, block)[0].W)


@outer_lemma.conclude
def outer_sheds(network: MLP, block: int = 1) -> Verdict | bool:
    """With one node fewer, WW̃ and the rank of W̃ are the same, and W keeps full rank."""
    outer, inner = junction(network, block)
    parts = without_a_column(outer.W.T)
    if parts is None:
        return refuted("with a row fewer, W̃ would be empty or lose rank")
    new_W, nodes = inner.W @ parts[1].T, outer.outputs - 1
    # Sylvester's inequality excludes every choice of new matrices, not just the printed one.
    least, actual = min(inner.outputs, nodes) + outer.W.rank() - nodes, (inner.W @ outer.W).rank()
    if inner.W.has_full_rank() and actual < least:
        return refuted(f"such factors would give WW̃ rank {least} or more, but it has rank {actual}")
    if inner.W.has_full_rank() and not new_W.has_full_rank():
        return undecided("the printed step loses rank, though other factors might not")
    if new_W.solve(inner.W @ outer.b) is None:
        return undecided("the printed step cannot absorb b̃, though other factors might")
    return new_W @ parts[0].T == inner.W @ outer.W


def _around(outer: Layer, W: list[list[int]] | Matrix) -> MLP:
    """A scalar network with this junction."""
    first = Layer(Matrix.identity(outer.inputs), activation="tanh")
    inner = Layer(W, activation="tanh")
    return MLP([first, outer, inner, Layer([[1] * inner.outputs])])


@inner_lemma.example
def third_node_goes() -> Iterator[Step]:
    """The first step of Example 3.12."""
    network = _around(
        Layer([[1, 0], [2, 3], [0, 1]], [1, 0, 0]), [[1, 0, 2], [0, 2, 2], [1, -1, 1]]
    )
    yield Step("W is deficient", deficient_inner(network))
    yield Step("two nodes give the same affine map", inner_sheds(network))


@outer_lemma.witness()
def product_vanishes() -> Case:
    """W̃ = diag(1, 0) and W = (0, 1)."""
    return {"network": _around(Layer([[1, 0], [0, 0]]), [[0, 1]])}


@outer_lemma.example
def bias_and_correction() -> Iterator[Step]:
    """W̃ = diag(1, 0), W = I and b̃ = (0, 1)."""
    network = _around(Layer([[1, 0], [0, 0]], [0, 1]), Matrix.identity(2))
    outer, inner = junction(network, 1)
    yield Step(
        "Wb̃ is outside the column space of WW̃, so no new b̃ gives the same pre-activations",
        (inner.W @ outer.W).solve(inner.W @ outer.b) is None,
        printed="a new b̃ exists",
        formula=(inner.W @ outer.b).to_sympy(),
    )
    form = normal_form(network)
    new_outer, new_inner = junction(form.network if form else network, 1)
    same = new_inner.after(new_outer) == inner.after(outer)
    yield Step("the corrected step keeps the map with one node", same and new_outer.outputs == 1)


@inner_lemma.unpack
@outer_lemma.unpack
def each_junction(network: MLP) -> Iterator[Case]:
    return ({"block": block} for block in range(1, len(network.blocks)))
