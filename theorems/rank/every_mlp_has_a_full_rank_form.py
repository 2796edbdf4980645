"""An MLP is constant or has a full-rank form.

Let $Φ$ be a scalar MLP. If $W₁$, $W̃_L$ and every product $W_{l+1}W̃_l$ are non-zero, then
$Φ(x) = Φ̄(Ax)$, where $A$ has full row rank and the MLP $Φ̄$ has only matrices of full rank. This
normal form is nowhere wider than $Φ$, and is smaller if $Φ$ has a deficient matrix. If one of
those matrices is zero, $Φ$ is constant.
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
    OnExample,
    Standing,
    Step,
    Theorem,
    architecture,
    conditions,
    decide,
    normal_form,
)
from symmorse.lazy import sympy
from theorems.mlp.surgery import mlp_example

theorem = Theorem(
    "KK-3.10",
    "An MLP is constant or has a full-rank form",
    paper=KK,
    label="Theorem 3.10",
    standing=Standing.FAULTY,
    uses=("KK-3.8", "KK-3.9", "KK-C.2"),
    erratum=Erratum(
        "The printed algorithm applies Lemma 3.9, which is false. For $W̃ = diag(1, 1, 0)$ and "
        "$W = (1, 0, 0; 2, 0, 1)$ it ends at $(1, 0; 2, 0)$, of rank 1, and the bias that it asks "
        "for may not exist.",
        "Factor $W₁$ and each product $W_{l+1}W̃_l$ through its rank, and move $b̃_l$ into "
        "$b_{l+1}$.",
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


@theorem.example
def one_pass_is_not_enough() -> Iterator[Step]:
    """The normal form, and where the printed algorithm ends."""
    network = mlp_example("KK-3.10")
    yield Step.given("Only $W̃₁$ is deficient.", network)
    form = normal_form(network)
    assert form is not None
    yield Step(
        "Factoring $W₂W̃₁$ through its rank gives the same map with matrices of full rank.",
        constant_or_full_rank(network),
        form.network,
    )
    _, outer, inner, _ = network.weights
    printed = inner @ outer.T.factor()[1].T
    yield Step(
        "The printed algorithm drops the zero row of $W̃₁$ and stops, with a deficient $W₂$.",
        not printed.has_full_rank(),
        {"W₂": printed},
        printed="a matrix of full rank",
        erratum=True,
    )


theorem.step(
    "$Φ$ depends on its weights only through the affine maps before, between and after its "
    "activations. Their linear parts are $W₁$, the products $W_{l+1}W̃_l$, and $W̃_L$. If one is "
    "zero, $Φ$ is constant.",
    "$Φ$ is the composition of these maps and the activations, and a composition with a constant "
    "map is constant.",
)
theorem.step(
    "A matrix of rank $r > 0$ is a product $PQ$ of matrices of full rank, where $P$ has $r$ "
    "columns.",
    "Let the columns of $P$ be a basis of its image. Then $Q$ has $r$ rows, and its rank is at "
    "least that of the product.",
)
theorem.step(
    "If $W₁ = PQ$ is deficient, let $A = Q$ and replace $W₁$ by $P$; otherwise let $A = I$. "
    "Wherever $W̃_l$ or $W_{l+1}$ is deficient, factor $W_{l+1}W̃_l = PQ$, and replace $W̃_l$, "
    "$b̃_l$, $W_{l+1}$ and $b_{l+1}$ by $Q$, $0$, $P$ and $b_{l+1} + W_{l+1}b̃_l$. The new network "
    "$Φ̄$ has $Φ(x) = Φ̄(Ax)$.",
    "The affine maps of step 1 are the same as before.",
    OnExample(one_pass_is_not_enough),
)
theorem.step(
    "Every matrix of $Φ̄$ has full rank, and each layer that changed became narrower.",
    "Step 2 covers the new matrices, and $W̃_L$ is a non-zero row. A new width is at most the rank "
    "of a deficient matrix, which is below both of its dimensions.",
)


uniqueness = Theorem(
    "KK-3.11",
    "The normal form is smallest, and fixed by the ranks",
    paper=KK,
    label="Remark 3.11",
    standing=Standing.FALSE,
    uses=("KK-3.10",),
    statement="The ranks of the weight matrices determine the widths of the normal form of "
    "Theorem 3.10, and no equivalent network is smaller.",
    erratum=Erratum(
        "After $W̃ = diag(1, 1, 0)$, the rank-2 matrices $(1, 0, 0; 0, 1, 0)$ and "
        "$(1, 0, 0; 2, 0, 1)$ give widths 2 and 1. And $σ(x) + σ(x)$ has the full-rank forms "
        "1-2-1 and 1-1-1.",
        "The ranks of $W₁$ and of the products $W_{l+1}W̃_l$ are the least widths through which "
        "these matrices factor.",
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
    """Two networks with equal ranks, whose products $W₂W̃₁$ have ranks 1 and 2."""
    return {"network": mlp_example("KK-3.10"), "other": mlp_example("KK-3.11")}


@uniqueness.example
def not_smallest() -> Iterator[Step]:
    """A normal form need not be smallest."""
    x, wide, narrow = sympy.Symbol("x"), MLP.of([[[1], [1]], [[1, 1]]]), MLP.of([[[1]], [[2]]])
    yield Step.given("The network $tanh x + tanh x$:", wide, erratum=True)
    yield Step("It has full ranks, so it is its own normal form.", conditions.full_rank(wide))
    yield Step(
        "A smaller network equals it.",
        decide.equal(wide.formula([x]), narrow.formula([x])),
        narrow,
        printed="no equivalent network is smaller",
        erratum=True,
    )


uniqueness.step(
    "Let $W̃₁ = diag(1, 1, 0)$, and let $W₂$ be $(1, 0, 0; 2, 0, 1)$ or $(1, 0, 0; 0, 1, 0)$. The "
    "ranks are the same, but the normal forms have 1 and 2 nodes between these matrices.",
    "The products $W₂W̃₁$ are $2×3$ matrices of ranks 1 and 2. The second does not factor through "
    "one node. The first does not factor through two or three with full ranks, since both factors "
    "would be onto and the product would have rank 2.",
    uses=["KK-3.10"],
)
uniqueness.step(
    "The normal form need not be the smallest equivalent network.",
    "The 1-2-1 network $σ(x) + σ(x)$ has full ranks, so it is its own normal form. It equals the "
    "1-1-1 network $2σ(x)$.",
    OnExample(not_smallest),
)


@uniqueness.unpack
def against_diagonal_matrices(network: MLP) -> Iterator[Case]:
    def diagonal(W: Matrix) -> Matrix:
        rank, (rows, columns) = W.rank(), W.shape
        return Matrix([[int(i == j < rank) for j in range(columns)] for i in range(rows)])

    yield {"other": MLP(Layer(diagonal(k.W), None, k.activations) for k in network.layers)}


reduction = Theorem(
    "KK-3.12",
    "Widths 2-2-3-3-1 reduce to 1-2-1-3-1",
    paper=KK,
    label="Example 3.12",
    standing=Standing.FAULTY,
    uses=("KK-3.8", "KK-3.9", "KK-3.10"),
    statement="The augmented network with $W₁ = (−1, 2; 2, −4)$, $W̃₁ = (1, 0; 2, 3; 0, 1)$, "
    "$W₂ = (1, 0, 2; 0, 2, 2; 1, −1, 1)$, $W̃₂ = (−1, 1, 2)$ and any biases has a normal form with "
    "a bottleneck, in the single coordinate $x₁ − 2x₂$.",
    erratum=Erratum(
        "The matrices are right, but $b̃₁ = (p, q, r)$ can be absorbed by the one remaining node "
        "only if $q = 2p + 3r$.",
        "Add $W₂b̃₁$ to $b₂$ instead.",
    ),
)


@reduction.example
def printed_matrices() -> Iterator[Step]:
    """The paper's matrices."""
    network = mlp_example("KK-3.12")
    text = "The activation and the biases are free. We take softplus and $b̃₁ = (1, 0, 0)$."
    yield Step.given(text, network, figure="Figure 3.4")
    form = normal_form(network)
    assert form is not None
    yield Step(
        "$Φ(x)$ is the following network of full ranks at $x₁ − 2x₂$.",
        constant_or_full_rank(network) and form.coordinates == Matrix([[1, -2]]),
        form.network,
    )
    printed = [[-1], [2]], [[1, 2]], [[1], [4], [-1]], [[-1, 1, 2]]
    yield Step("Its matrices are the paper's.", form.network.weights == tuple(map(Matrix, printed)))
    yield Step("It has a bottleneck.", architecture(form.widths) == Architecture.BOTTLENECK)

    p, q, r = sympy.symbols("p q r")
    shift = network.weights[2].to_sympy() * sympy.Matrix([p, q, r])
    crossed = shift.cross(form.network.weights[2].to_sympy())
    yield Step(
        "For $b̃₁ = (p, q, r)$, the old $W₂b̃₁$ is a multiple of the new $W₂ = (1; 4; −1)$ only if "
        "their cross product vanishes, that is, if $q = 2p + 3r$.",
        decide.equal(crossed, (q - 2 * p - 3 * r) * sympy.Matrix([2, -1, -2])),
        {"W₂b̃₁ × (1; 4; −1)": crossed.expand()},
        printed="any $b̃₁$ can be adapted",
        erratum=True,
    )


reduction.step(
    "$W₁ = (−1; 2)(1, −2)$ and $W₂W̃₁ = (1; 4; −1)(1, 2)$.",
    "Multiply out.",
    OnExample(printed_matrices),
)
reduction.step(
    "So the normal form has $A = (1, −2)$ and the widths 1-2-1-3-1, with a bottleneck at $h₁$.",
    "These are the factorizations through the rank. The old $W₂b̃₁$ moves into $b₂$.",
    uses=["KK-3.10"],
)
