"""Images and preimages under continuous maps, tested on tiny piecewise-linear networks."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import LP, MLP, Case, Standing, Step, Theorem, Verdict
from symmorse.exact.polyhedra import Polyhedra
from symmorse.regions.set_images import domain_of, image, is_within_reach, preimage, winning_outputs
from symmorse.statements.strategies.classification import ABSOLUTE

FOLD = MLP.of([[[1]], [[1]]], activation=ABSOLUTE)
Table = tuple[int, ...]
"""A map on 0, 1, …, as the list of its values."""


def piecewise_linear(network: MLP) -> Verdict:
    """The map g is a tiny piecewise-linear network, and so continuous."""
    return is_within_reach(network)


composition = Theorem(
    "LP-2",
    "Preimages compose",
    paper=LP,
    label="Proposition 2",
    standing=Standing.HOLDS,
    statement="For maps f: U → V and g: V → T and any set A, (g∘f)⁻¹(A) = f⁻¹(g⁻¹(A ∩ g(V))). "
    "It is tested on finite sets.",
)


def _pulled_back(f: Table, A: set[int]) -> set[int]:
    return {point for point, value in enumerate(f) if value in A}


@composition.conclude
def preimages_compose(f: Table, g: Table, A: tuple[int, ...]) -> bool:
    """Both sides are the same set."""
    at_once = _pulled_back(tuple(g[value] for value in f), set(A))
    return at_once == _pulled_back(f, _pulled_back(g, set(A) & set(g)))


@composition.example
def a_set_beyond_the_range() -> Iterator[Step]:
    """The point 9 of A is no value of g, and plays no part."""
    yield Step("both sides agree", preimages_compose((0, 1, 1, 2), (5, 7, 5), (5, 9)))


images = Theorem(
    "LP-4",
    "Continuous images of connected sets are connected",
    paper=LP,
    label="Corollary 4",
    standing=Standing.HOLDS,
    statement="If g is continuous and A is path-connected, then so is g(A).",
)
images.setting(piecewise_linear)


@images.assume
def connected(A: Polyhedra) -> bool:
    """A is path-connected."""
    return A.is_connected()


@images.conclude
def image_is_connected(network: MLP, A: Polyhedra) -> bool:
    """g(A) is path-connected."""
    return image(network, A).is_connected()


@images.example
def a_folded_interval() -> Iterator[Step]:
    """The absolute value folds (−1, 2)."""
    folded = image(FOLD, Polyhedra.box([(-1, 2)]))
    yield Step("the image is [0, 2)", folded == Polyhedra.where(1, [[-1, 2]], [[1, 0]]), folded)
    yield Step("it is connected", folded.is_connected())


@images.unpack
def the_domain(network: MLP) -> Iterator[Case]:
    in_reach = is_within_reach(network).is_proved
    yield {"network": network} | ({"A": domain_of(network)} if in_reach else {})


separations = Theorem(
    "LP-15",
    "A disconnected set of values has a disconnected preimage",
    paper=LP,
    label="Lemma 15",
    standing=Standing.HOLDS,
    uses=("LP-4",),
    statement="If g is continuous, and B is a set of its values that is not path-connected, then "
    "g⁻¹(B) is not path-connected either.",
)
separations.setting(piecewise_linear)


@separations.assume
def disconnected(B: Polyhedra) -> bool:
    """B is not path-connected."""
    return not B.is_connected()


@separations.assume
def onto(network: MLP, B: Polyhedra) -> bool:
    """Every point of B is a value of g."""
    return image(network) >= B


@separations.conclude
def preimage_is_disconnected(network: MLP, B: Polyhedra) -> bool:
    """g⁻¹(B) is not path-connected."""
    return not preimage(network, B).is_connected()


@separations.example
def a_separation_pulled_back() -> Iterator[Step]:
    """Under the absolute value, two intervals come from three."""
    pulled_back = preimage(FOLD, Polyhedra.orthant([0]) - Polyhedra.box([(1, 2)], closed=True))
    yield Step("the preimage has three pieces", pulled_back.count_components() == 3, pulled_back)


@separations.unpack
def outputs_of_each_class(network: MLP) -> Iterator[Case]:
    if not is_within_reach(network).is_proved:
        yield {"network": network}
        return
    values = image(network)
    for label in range(network.outputs):
        yield {"network": network, "B": values & winning_outputs(network.outputs, label)}


closures = Theorem(
    "LP-17",
    "A dense subset has a dense image",
    paper=LP,
    label="Lemma 17",
    standing=Standing.HOLDS,
    statement="If g is continuous, B is the closure of A, and g(B) is closed, then g(B) is the "
    "closure of g(A). That g(B) is closed matters for tanh on R, but no case here can lack it "
    "alone: a piecewise-linear image of closed polyhedra is always closed.",
)
closures.setting(piecewise_linear)


@closures.assume
def dense(A: Polyhedra, B: Polyhedra) -> bool:
    """B is the closure of A."""
    return A.closure() == B


@closures.assume
def closed_image(network: MLP, B: Polyhedra) -> bool:
    """g(B) is closed."""
    return image(network, B).is_closed()


@closures.conclude
def image_is_dense(network: MLP, A: Polyhedra, B: Polyhedra) -> bool:
    """g(B) is the closure of g(A)."""
    return image(network, A).closure() == image(network, B)


@closures.example
def a_punctured_line() -> Iterator[Step]:
    """Under the absolute value, R∖{0} misses only the end of [0, ∞)."""
    line = Polyhedra.where(1)
    punctured = line - Polyhedra.where(1, zero=[[1, 0]])
    yield Step("the images differ", image(FOLD, punctured) != image(FOLD, line))
    yield Step("but one is the closure of the other", image_is_dense(FOLD, punctured, line))


@closures.unpack
def the_closed_domain(network: MLP) -> Iterator[Case]:
    for case in the_domain(network):
        yield {**case, "B": case["A"].closure()} if "A" in case else case
