"""Claims about linear regions, the components of classes, and paths."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from symmorse.certificates.checker import reading
from symmorse.certificates.checker.cells import Subdivision
from symmorse.certificates.checker.claim import (
    COMPONENTS,
    CONSTANT,
    Claim,
    Implied,
    Known,
    Subject,
    at_least,
    counted,
    exactly,
    require_equal,
    shown,
)
from symmorse.certificates.checker.network import Network
from symmorse.certificates.checker.outcomes import (
    FalseClaimError,
    UndecidedError,
    UnsupportedError,
    limit,
)
from symmorse.certificates.checker.reading import Fields, Vector, list_of, record
from symmorse.certificates.checker.segments import (
    is_beaten,
    logits,
    outputs_at,
    require_in_class,
    require_segment,
)

MOST_REGIONS = 2_000_000


def _linear_part(network: Network) -> Network:
    return network if network.is_piecewise_linear else logits(network)


def subdivision(network: Network, known: Known, most_regions: int = MOST_REGIONS) -> Subdivision:
    """Computed once: a certificate has one network with classes. More regions are not counted."""
    if known.subdivision is None:
        found = Subdivision.of(_linear_part(network), known.clock, min(most_regions, MOST_REGIONS))
        limit(found.regions, MOST_REGIONS, "linear regions")
        if found.regions > most_regions:
            raise FalseClaimError("there are more")
        known.subdivision = found
    return known.subdivision


def _occupied(labels: Collection[int]) -> Implied:
    implied: Implied = {(COMPONENTS, label): at_least(1) for label in labels}
    return implied | ({CONSTANT: exactly(False)} if len(implied) > 1 else {})


class LinearRegions(Claim):
    kind = "linear_regions"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.chosen if subject.level is None else subject.classifier
        self.count = fields.take("count", reading.count)
        name = subject.name
        if not self.network.is_piecewise_linear:
            name += ", before its last activation,"
        self.statement = f"{name} has {counted(self.count, 'linear region')} {subject.place}"

    def check(self, known: Known) -> None:
        require_equal(self.count, subdivision(self.network, known, self.count).regions, "them")


class ClassPoints(Claim):
    kind = "class_points"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.classifier
        self.points = fields.take("points", reading.some(record(self._point)))
        tally = sorted(Counter(label for label, _ in self.points).items())
        listed = ", ".join(f"{times} in class {label}" for label, times in tally)
        self.statement = f"the listed points lie in their classes {subject.classes}: {listed}"

    def _point(self, fields: Fields) -> tuple[int, Vector]:
        label = fields.take("class", reading.below(self.network.outputs))
        return label, fields.take("x", reading.vector(self.network.inputs))

    def check(self, known: Known) -> None:
        for label, x in self.points:
            require_in_class(self.network, x, label, known.clock)
        known.class_points = self.points

    def implies(self) -> Implied:
        return _occupied([label for label, _ in self.points])


class Components(Claim):
    """By a connectivity theorem and a point of each class if these are known, else by counting."""

    kind = "components"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.classifier
        self.counts = fields.take("counts", list_of(reading.count, self.network.outputs))
        listed = ", ".join(map(str, self.counts))
        self.statement = f"the classes have {listed} components {subject.classes}"

    def check(self, known: Known) -> None:
        labels = [label for label, _ in known.class_points]
        if any(self.counts[label] == 0 for label in labels):
            raise FalseClaimError("a class that is said to be empty has a point")
        if known.has_connected_classes and known.subdivision is None:
            if max(self.counts) > 1:
                raise FalseClaimError("every class is connected")
            if len(set(labels)) == self.network.outputs:
                return
        if not _linear_part(self.network).is_piecewise_linear:
            raise UndecidedError("the checker counts only for piecewise-linear networks")
        found = subdivision(self.network, known)
        require_equal(self.counts, found.counts, "them")
        if len({found.component_of(*point) for point in known.class_points}) < len(labels):
            raise UnsupportedError("two listed points lie in one component")

    def implies(self) -> Implied:
        counts: Implied = {(COMPONENTS, k): exactly(n) for k, n in enumerate(self.counts)}
        is_split: Implied = {CONSTANT: exactly(False)} if sum(self.counts) > 1 else {}
        return {**counts, **is_split, COMPONENTS: exactly(max(self.counts))}


class Path(Claim):
    kind = "path"
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.classifier
        self.label = fields.take("class", reading.below(self.network.outputs))
        self.vertices = fields.take("vertices", reading.some(reading.vector(self.network.inputs)))
        self.statement = (
            f"the listed path from {shown(self.vertices[0])} to {shown(self.vertices[-1])} "
            f"stays in class {self.label} {subject.classes}"
        )

    def check(self, known: Known) -> None:
        require_in_class(self.network, self.vertices[0], self.label, known.clock)
        for start, end in pairwise(self.vertices):
            require_segment(self.network, start, end, self.label, known.clock)

    def implies(self) -> Implied:
        return _occupied([self.label])


class NoPath(Claim):
    kind = "no_path"
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.classifier
        self.ends = fields.take("ends", list_of(reading.vector(self.network.inputs), 2))
        self.label: int | None = None
        """The class of both ends, once they are shown to have the same."""
        start, end = map(shown, self.ends)
        self.statement = f"no path joins {start} to {end} inside one class {subject.classes}"

    def check(self, known: Known) -> None:
        start, end = self.ends
        if not (self.network.holds(start) and self.network.holds(end)):
            return
        first, last = (self._possible_classes(x, known) for x in self.ends)
        if not first & last:
            return
        for x in self.ends:
            require_in_class(self.network, x, min(first & last), known.clock)
        self.label = label = min(first)
        if start == end:
            raise FalseClaimError("they are the same point")
        if not _linear_part(self.network).is_piecewise_linear:
            raise UndecidedError("the checker separates only for piecewise-linear networks")
        found = subdivision(self.network, known)
        if found.component_of(label, start) == found.component_of(label, end):
            raise FalseClaimError("they lie in one component")

    def implies(self) -> Implied:
        if self.label is None:
            return {}
        return dict.fromkeys([COMPONENTS, (COMPONENTS, self.label)], at_least(2))

    def _possible_classes(self, x: Vector, known: Known) -> set[int]:
        outputs = outputs_at(logits(self.network), x, known.clock)
        possible = set()
        for label in range(len(outputs)):
            known.clock.tick()
            if not is_beaten(outputs, label):
                possible.add(label)
        return possible
