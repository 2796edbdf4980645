"""Faults of a certificate as a whole, which show even where no single claim can be rechecked."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from flint import arb

from symmorse.certificates.checker import classes
from symmorse.certificates.checker.claim import Claim, Known
from symmorse.certificates.checker.network import Flow, Network, column, samples
from symmorse.certificates.checker.outcomes import Clock
from symmorse.certificates.checker.reading import Vector
from symmorse.certificates.checker.segments import outputs_at


def contradictions(claims: Sequence[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Each claim that leaves some quantity no value that another allows, with the first such."""
    said: dict[Hashable, dict[range, Claim]] = defaultdict(dict)
    for claim in claims:
        for quantity, values in claim.implies().items():
            said[quantity].setdefault(values, claim)
    for claim in claims:
        for quantity, mine in claim.implies().items():
            for theirs, other in said[quantity].items():
                if mine.stop <= theirs.start or theirs.stop <= mine.start:
                    yield claim, other


def denied_paths(claims: Sequence[Claim], clock: Clock) -> Iterator[tuple[Claim, Claim]]:
    """A denial of a path between two points that the listed paths join, alone or in a chain."""
    paths = [claim for claim in claims if isinstance(claim, classes.Path)]

    def through(x: Vector) -> set[Claim]:
        clock.tick()
        return {path for path in paths if any(_lies_on(x, *side) for side in _segments(path))}

    for denial in (claim for claim in claims if isinstance(claim, classes.NoPath)):
        reached, last = map(through, denial.ends)
        waiting = [path for path in paths if path in reached]
        while waiting:
            for x in waiting.pop().vertices:
                new = through(x) - reached
                reached |= new
                waiting += [path for path in paths if path in new]
        if reached & last:
            # The last listed is the least certain, as verified claims come first.
            yield denial, [path for path in paths if path in reached][-1]


def _segments(path: classes.Path) -> Iterator[tuple[Vector, Vector]]:
    return pairwise([path.vertices[0], *path.vertices])


def _lies_on(x: Vector, start: Vector, end: Vector) -> bool:
    sides = list(zip(x, start, end, strict=True))
    share = next(((t - a) / (b - a) for t, a, b in sides if a != b), 0)
    return 0 <= share <= 1 and all(t == a + share * (b - a) for t, a, b in sides)


def has_a_value(network: Network | Flow, known: Known) -> bool:
    """Whether the map, or the field of a flow at its start, is defined at some point we try."""
    if known.points or known.class_points or known.has_degenerate_point:
        return True
    if isinstance(network, Network):
        return any(_is_defined(network, x, known.clock) for x in samples(network))
    for x in samples(network.lift):
        known.clock.tick()
        h = (network.layers[0].W * column(x) + network.layers[0].b).entries()
        if isinstance(network.field, Network):
            time = [0 * h[0]] * (network.field.inputs - len(h))
            if _is_defined(network.field, [*time, *h], known.clock):
                return True
        elif all(f.is_total or f.value([arb(0), *map(arb, h)]).is_finite() for f in network.field):
            return True
    return False


def _is_defined(network: Network, x: Vector, clock: Clock) -> bool:
    return network.is_total or all(map(arb.is_finite, outputs_at(network, x, clock)))
