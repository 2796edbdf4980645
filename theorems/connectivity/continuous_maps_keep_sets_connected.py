"""Images and preimages under continuous maps, tested on tiny piecewise-linear networks."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Case, OnExample, Standing, Step, Theorem, Verdict
from symmorse.exact import Polyhedra
from symmorse.regions import domain_of, image, is_within_reach, preimage, winning_outputs

Table = tuple[int, ...]
"""A map on 0, 1, …, as the list of its values."""


def piecewise_linear(network: MLP) -> Verdict:
    """The map $g$ is a tiny piecewise-linear network, and so continuous."""
    return is_within_reach(network)


def _absolute_value() -> MLP:
    return MLP.of([[[1], [-1]], [[1, 1]]], activation="relu")


composition = Theorem(
    "LP-2",
    "Preimages compose",
    paper=LP,
    label="Proposition 2",
    standing=Standing.HOLDS,
    statement="For maps $f: U → V$ and $g: V → T$ and any set $A$, "
    "$(g∘f)⁻¹(A) = f⁻¹(g⁻¹(A ∩ g(V)))$.",
)


def _pulled_back(f: Table, A: set[int]) -> set[int]:
    return {point for point, value in enumerate(f) if value in A}


@composition.conclude
def preimages_compose(f: Table, g: Table, A: tuple[int, ...]) -> bool:
    """Both sides are the same finite set."""
    at_once = _pulled_back(tuple(g[value] for value in f), set(A))
    return at_once == _pulled_back(f, _pulled_back(g, set(A) & set(g)))


@composition.example
def a_set_beyond_the_range() -> Iterator[Step]:
    """A point of $A$ that is no value of $g$ plays no part."""
    yield Step.given(
        "Let $f$ send 0, 1, 2, 3 to 0, 1, 1, 2, let $g$ send 0, 1, 2 to 5, 7, 5, and let "
        "$A = {5, 9}$."
    )
    yield Step("Both sides are the same set.", preimages_compose((0, 1, 1, 2), (5, 7, 5), (5, 9)))


composition.step(
    "A point $u ∈ U$ lies in either side exactly when $g(f(u)) ∈ A$.",
    "The right side also asks that $g(f(u)) ∈ g(V)$, which always holds.",
    OnExample(a_set_beyond_the_range),
)


images = Theorem(
    "LP-4",
    "Continuous images of connected sets are connected",
    paper=LP,
    label="Corollary 4",
    standing=Standing.HOLDS,
    statement="If $g$ is continuous and $A$ is path-connected, then so is $g(A)$.",
)
images.setting(piecewise_linear)


@images.assume
def connected(A: Polyhedra) -> bool:
    """$A$ is path-connected."""
    return A.is_connected()


@images.conclude
def image_is_connected(network: MLP, A: Polyhedra) -> bool:
    """$g(A)$ is path-connected."""
    return image(network, A).is_connected()


@images.unpack
def the_domain(network: MLP) -> Iterator[Case]:
    in_reach = is_within_reach(network).is_proved
    yield {"network": network} | ({"A": domain_of(network)} if in_reach else {})


@images.example
def a_folded_interval() -> Iterator[Step]:
    """A folded interval stays in one piece."""
    yield Step.given("Let $g(t) = |t|$ and $A = (−1, 2)$.")
    folded = image(_absolute_value(), Polyhedra.box([(-1, 2)]))
    yield Step("$g(A) = [0, 2)$.", folded == Polyhedra.where(1, [[-1, 2]], [[1, 0]]))
    yield Step("It is path-connected.", folded.is_connected())


images.step(
    "Any two points $g(u)$ and $g(v)$, with $u, v ∈ A$, are joined by a path in $g(A)$.",
    "Take a path $γ$ from $u$ to $v$ in $A$. Then $g∘γ$ is continuous and stays in $g(A)$.",
    OnExample(a_folded_interval),
)


separations = Theorem(
    "LP-15",
    "A disconnected set of values has a disconnected preimage",
    paper=LP,
    label="Lemma 15",
    standing=Standing.HOLDS,
    uses=("LP-4",),
    statement="If $g$ is continuous, and $B$ is a set of its values that is not path-connected, "
    "then $g⁻¹(B)$ is not path-connected either.",
)
separations.setting(piecewise_linear)


@separations.assume
def disconnected(B: Polyhedra) -> bool:
    """$B$ is not path-connected."""
    return not B.is_connected()


@separations.assume
def onto(network: MLP, B: Polyhedra) -> bool:
    """Every point of $B$ is a value of $g$."""
    return image(network) >= B


@separations.conclude
def preimage_is_disconnected(network: MLP, B: Polyhedra) -> bool:
    """$g⁻¹(B)$ is not path-connected."""
    return not preimage(network, B).is_connected()


@separations.unpack
def outputs_of_each_class(network: MLP) -> Iterator[Case]:
    if not is_within_reach(network).is_proved:
        yield {"network": network}
        return
    values = image(network)
    for label in range(network.outputs):
        yield {"network": network, "B": values & winning_outputs(network.outputs, label)}


@separations.example
def a_separation_pulled_back() -> Iterator[Step]:
    """Two intervals come from three."""
    yield Step.given("Let $g(t) = |t|$ and $B = [0, 1) ∪ (2, ∞)$.")
    B = Polyhedra.orthant([0]) - Polyhedra.box([(1, 2)], closed=True)
    yield Step("$g⁻¹(B)$ has three pieces.", preimage(_absolute_value(), B).count_components() == 3)


separations.step(
    "If $g⁻¹(B)$ were path-connected, $B$ would be too.",
    "Every point of $B$ is a value of $g$, so $B$ is the image of $g⁻¹(B)$ under a continuous map.",
    OnExample(a_separation_pulled_back),
    uses=["LP-4"],
)


closures = Theorem(
    "LP-17",
    "A dense subset has a dense image",
    paper=LP,
    label="Lemma 17",
    standing=Standing.HOLDS,
    statement="If $g$ is continuous, $B$ is the closure of $A$, and $g(B)$ is closed, then $g(B)$ "
    "is the closure of $g(A)$.\n\n"
    "That $g(B)$ is closed matters for tanh on $ℝ$. No search can show that, since a "
    "piecewise-linear image of closed polyhedra is always closed.",
)
closures.setting(piecewise_linear)


@closures.assume
def dense(A: Polyhedra, B: Polyhedra) -> bool:
    """$B$ is the closure of $A$."""
    return A.closure() == B


@closures.assume
def closed_image(network: MLP, B: Polyhedra) -> bool:
    """$g(B)$ is closed."""
    return image(network, B).is_closed()


@closures.conclude
def image_is_dense(network: MLP, A: Polyhedra, B: Polyhedra) -> bool:
    """$g(B)$ is the closure of $g(A)$."""
    return image(network, A).closure() == image(network, B)


@closures.unpack
def the_closed_domain(network: MLP) -> Iterator[Case]:
    for case in the_domain(network):
        yield {**case, "B": case["A"].closure()} if "A" in case else case


@closures.example
def a_punctured_line() -> Iterator[Step]:
    """The image of a punctured line misses only the end of a ray."""
    yield Step.given("Let $g(t) = |t|$, $A = ℝ ∖ {0}$ and $B = ℝ$.")
    g, B = _absolute_value(), Polyhedra.where(1)
    A = B - Polyhedra.where(1, zero=[[1, 0]])
    yield Step("$g(A) = (0, ∞)$.", image(g, A) == Polyhedra.box([(0, None)]))
    yield Step("Its closure is $g(B)$.", image_is_dense(g, A, B))


closures.step("$cl g(A) ⊂ g(B)$.", "The set $g(B)$ is closed and contains $g(A)$.")
closures.step(
    "$g(B) ⊂ cl g(A)$.",
    "A point $u ∈ B$ is a limit of points $uₙ ∈ A$, and $g(uₙ) → g(u)$ by continuity.",
    OnExample(a_punctured_line),
)
