"""A deficient matrix between two activations lets the layer between them lose a node.

There is one lemma for each of the two matrices that stand there. The second is false as printed.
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
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    normal_form,
    refuted,
    undecided,
)
from theorems.mlp.surgery import mlp_example

JUNCTION = (
    "Between the activations of two successive blocks stands the affine map $s ↦ W(W̃s + b̃) + b$, "
    "where $W̃$ and $b̃$ belong to the first block, and $W$ and $b$ to the second. "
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


def each_junction(network: MLP) -> Iterator[Case]:
    return ({"block": block} for block in range(1, len(network.blocks)))


inner_lemma = Theorem(
    "KK-3.8",
    "A deficient inner matrix sheds a node",
    paper=KK,
    label="Lemmas 3.8 and A.1",
    standing=Standing.HOLDS,
    aliases=("KK-A.1",),
    statement=JUNCTION
    + "If $W$ is neither zero nor of full rank, the layer between $W̃$ and $W$ can lose one node "
    "and leave this map, and so the network, unchanged. The new $W$ has the rank of the old one, "
    "and the rank of $W̃$ does not rise.",
)
inner_lemma.unpack(each_junction)


@inner_lemma.assume
def deficient_inner(network: MLP, block: int = 1) -> bool:
    """$W$ is neither zero nor of full rank."""
    return _is_deficient(junction(network, block)[1].W)


@inner_lemma.conclude
def inner_sheds(network: MLP, block: int = 1) -> Verdict | bool:
    """With one node fewer, the affine map and the rank of $W$ are the same."""
    outer, inner = junction(network, block)
    parts = without_a_column(inner.W)
    if parts is None:
        return refuted("with a column fewer, W would be empty or lose rank")
    new_inner, new_outer = Layer(parts[0], inner.b, inner.activations), Layer(parts[1]).after(outer)
    ranks_fit = new_inner.W.rank() == inner.W.rank() and new_outer.W.rank() <= outer.W.rank()
    return ranks_fit and new_inner.after(new_outer) == inner.after(outer)


@inner_lemma.example
def third_node_goes() -> Iterator[Step]:
    """The first reduction of Example 3.12."""
    network = mlp_example("KK-3.12")
    outer, inner = junction(network, 1)
    yield Step.given("The two matrices:", {"W̃": outer.W, "W": inner.W})
    P, E = inner.W.factor()
    yield Step(
        "$W$ is deficient: its third column is twice the first plus the second, so $W = PE$.",
        deficient_inner(network) and inner.W == P @ E,
        {"P": P, "E": E},
    )
    yield Step(
        "With $P$ for $W$, $EW̃$ for $W̃$ and $Eb̃$ for $b̃$, two nodes give the same affine map.",
        inner_sheds(network),
        {"EW̃": E @ outer.W},
    )


inner_lemma.step(
    "$W = PE$, where $P$ is $W$ without one column and has the same rank.",
    "The rank of $W$ is positive and below its number of columns. So it has at least two columns, "
    "and one is a combination of the others. $E$ writes each column of $W$ in those of $P$.",
)
inner_lemma.step(
    "Replacing $W$, $W̃$ and $b̃$ by $P$, $EW̃$ and $Eb̃$ removes one node and keeps the map, and "
    "$rank EW̃ ≤ rank W̃$.",
    "$P(EW̃s + Eb̃) = W(W̃s + b̃)$, and a product has no larger rank than its factors.",
    OnExample(third_node_goes),
)


outer_lemma = Theorem(
    "KK-3.9",
    "A deficient outer matrix sheds a node and keeps full rank",
    paper=KK,
    label="Lemmas 3.9 and A.2",
    standing=Standing.FALSE,
    aliases=("KK-A.2",),
    statement=JUNCTION
    + "If $W̃$ is neither zero nor of full rank, the layer between $W̃$ and $W$ can lose one node, "
    "with the network, the product $WW̃$ and the rank of $W̃$ unchanged, only $b̃$ among the biases "
    "changed, and $W$ still of full rank if it was.",
    erratum=Erratum(
        "Full rank cannot always be kept: for $W̃ = diag(1, 0)$ and $W = (0, 1)$ the product is "
        "zero, so with one node left the new $W$ is zero. Nor can $b̃$ always be absorbed: for "
        "$W̃ = diag(1, 0)$, $W = I$ and $b̃ = (0, 1)$ the new bias $c$ would solve "
        "$(c, 0) = (0, 1)$.",
        "Unless it is zero, factor $WW̃ = PQ$ through its rank, take $Q$ and $P$ as the new "
        "matrices, set $b̃ = 0$ and add $Wb̃$ to $b$. Both factors have full rank and no "
        "pre-activation changes.",
    ),
)
outer_lemma.unpack(each_junction)


@outer_lemma.assume
def deficient_outer(network: MLP, block: int = 1) -> bool:
    """$W̃$ is neither zero nor of full rank."""
    return _is_deficient(junction(network, block)[0].W)


@outer_lemma.conclude
def outer_sheds(network: MLP, block: int = 1) -> Verdict | bool:
    """With one node fewer, $WW̃$ and the rank of $W̃$ are the same, and $W$ keeps full rank."""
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


@outer_lemma.witness()
def product_vanishes() -> Case:
    """Here $W̃ = W̃₁$ has rank 1 and $W = W₂$ has full rank, but $WW̃ = 0$."""
    return {"network": mlp_example("KK-3.9")}


@outer_lemma.example
def bias_and_correction() -> Iterator[Step]:
    """A bias that cannot be absorbed, and the corrected step."""
    network = mlp_example("KK-3.9-bias")
    yield Step.given("Here $W̃ = W̃₁$, $b̃ = b̃₁$ and $W = W₂$.", network, erratum=True)
    outer, inner = junction(network, 1)
    product, shift = inner.W @ outer.W, inner.W @ outer.b
    yield Step(
        "With one node, the new $W$ is a column that spans the image of $WW̃$. But $Wb̃$ lies "
        "outside that image, so no new $b̃$ gives the same pre-activations.",
        product.rank() == 1 and product.solve(shift) is None,
        {"WW̃": product, "Wb̃": shift},
        printed="a new $b̃$ exists",
        erratum=True,
    )
    form = normal_form(network)
    assert form is not None
    new_outer, new_inner = junction(form.network, 1)
    yield Step(
        "The corrected step moves $Wb̃$ into $b₂$, and keeps the map with one node.",
        new_inner.after(new_outer) == inner.after(outer) and new_outer.outputs == 1,
        form.network,
    )


outer_lemma.step(
    "$W̃ = diag(1, 0)$ and $W = (0, 1)$ meet the hypotheses, and $WW̃ = 0$.",
    "$W̃$ has rank 1 of 2, and the row $W$ has full rank.",
)
outer_lemma.step(
    "No new matrices with one node between them have the stated properties.",
    "The new $W̃$ would be a row of rank 1, and the new $W$ a non-zero number. Their product would "
    "not be zero.",
)
