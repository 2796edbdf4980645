"""Three width patterns partition the MLPs.

An MLP with widths $d₀, …, d_{2L}$ is non-augmented if they never increase. It is augmented if they
rise to a width above $d₀$ without falling, and never increase after that. It has a bottleneck if
some layer is narrower than one before it and one after it. Every MLP is of exactly one of these
kinds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from symmorse import KK, MLP, Architecture, Case, OnExample, Standing, Step, Theorem, architecture

theorem = Theorem(
    "KK-3.3",
    "Three width patterns partition the MLPs",
    paper=KK,
    label="Proposition 3.3",
    standing=Standing.HOLDS,
)


def kinds(widths: Sequence[int]) -> list[Architecture]:
    """Every kind whose definition the widths meet, each tested on its own."""
    d = list(widths)
    peak = d.index(max(d))
    rise, fall = d[: peak + 1], d[peak:]
    meets = {
        Architecture.NON_AUGMENTED: d == sorted(d, reverse=True),
        Architecture.AUGMENTED: peak > 0 and rise + fall == sorted(rise) + sorted(fall)[::-1],
        Architecture.BOTTLENECK: any(a > b < c for a, b, c in combinations(d, 3)),
    }
    return [kind for kind, is_met in meets.items() if is_met]


@theorem.conclude
def exactly_one(widths: Sequence[int]) -> bool:
    """The widths meet exactly one definition, the one that `architecture` names."""
    return kinds(widths) == [architecture(widths)]


@theorem.example
def all_small_patterns() -> Iterator[Step]:
    """All scalar networks with three blocks and widths up to 4."""
    patterns = [(*widths, 1) for widths in product(range(1, 5), repeat=6)]
    tally = ", ".join(f"{n} {kind}" for kind, n in Counter(map(architecture, patterns)).items())
    yield Step("Each meets exactly one definition.", all(map(exactly_one, patterns)), tally)


theorem.step(
    "If the widths fall somewhere and rise later, there is a bottleneck.",
    "Take a fall and a later rise with no change between them. The layer after the fall is "
    "narrower than the one before it and the one after the rise.",
)
theorem.step(
    "Otherwise the MLP is non-augmented or augmented, and not both.",
    "Without a rise it is non-augmented. With one, every rise precedes every fall, so it is "
    "augmented.",
)
theorem.step(
    "Neither of these two kinds has a bottleneck.",
    "In both, each layer is at least as wide as all earlier ones, or as all later ones.",
    OnExample(all_small_patterns),
)


@theorem.unpack
def its_widths(network: MLP) -> Iterator[Case]:
    yield {"widths": network.widths}
