"""Which samples of a data set share a component of their class.

Segments between near samples join most of them. The groups that remain are compared on the exact
subdivision if that is in reach, and otherwise by a search for a path.

A sample may lie on a wall. The class is open in the closed box, so a path of it there can be pushed
off the walls: the components in the closed box and in the open one are the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import numpy as np

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure.rounding import Indices, quiet
from symmorse.errors import InputError
from symmorse.exact import Floats, Vector
from symmorse.networks import MLP, Network, has_flow, layered
from symmorse.regions.estimates import floats_of
from symmorse.regions.linear.stages import ray_of
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from symmorse.regions.paths import find_path
from symmorse.regions.paths.proofs import Segments
from symmorse.regions.points import label_at, require_classifier
from symmorse.regions.smooth.margins import with_plain_outputs
from symmorse.topology.result import SampleGroups
from symmorse.verdict import Evidence, proved, undecided

_NEIGHBOURS = 6
_ROWS = 512
"""Of the table of distances, at a time."""
_NUDGES = 40


@quiet
def sample_groups(
    network: Network, samples: Sequence[Vector], timeout: Timeout = DEFAULT_SECONDS
) -> SampleGroups:
    """The samples, grouped by the component of their class in which they are proved to lie."""
    require_classifier(network)
    box = network.domain
    for number, x in enumerate(samples):
        if box and not all(a <= t <= b for t, (a, b) in zip(x, box.sides, strict=True)):
            raise InputError(f"sample {number}: is outside the closed domain {box}")
    plain = network if has_flow(network) else with_plain_outputs(layered(network))
    search = _Grouping(plain, samples, Budget.of(timeout))
    try:
        with search.budget.stopping(), search.budget.governing():
            search.run()
        evidence = Evidence.EXACT if search.is_linear else Evidence.ENCLOSURE
        verdict = proved("paths join each group, and different groups are apart", evidence)
    except OutOfReach as error:
        verdict = undecided(str(error))
    groups = sorted(search.groups(), key=lambda g: (search.labels[g[0]], -len(g), g[0]))
    return SampleGroups(network, tuple(search.labels), tuple(map(tuple, groups)), verdict)


class _Grouping:
    def __init__(self, network: Network, samples: Sequence[Vector], budget: Budget) -> None:
        self.network, self.samples, self.budget = network, samples, budget
        self.is_linear = isinstance(network, MLP) and network.is_piecewise_linear
        self.labels: list[int | None] = [None] * len(samples)
        self._parents = list(range(len(samples)))
        self._floats = np.array(list(map(floats_of, samples)))

    def run(self) -> None:
        """Raises `OutOfReach` unless the groups are the components."""
        for number, x in enumerate(self.samples):
            self.budget.charge(1)
            self.labels[number] = label_at(self.network, x)
        classes = sorted({label for label in self.labels if label is not None})
        segments = {label: Segments.of(self.network, label, self.budget) for label in classes}
        for done, label in enumerate(classes):
            self.budget.report("joining near samples", done / len(classes))
            self._join_neighbours(label, segments[label])
        reasons = [self._compare_groups(label, segments[label]) for label in classes]
        if not self.is_linear and None in self.labels:
            reasons.append(f"sample {self.labels.index(None)} is a tie, or too near one to tell")
        if any(reasons):
            raise OutOfReach(next(filter(None, reasons)))

    def groups(self, label: int | None = None) -> list[list[int]]:
        """Those of one class, or of all."""
        found: dict[int, list[int]] = {}
        for number, own in enumerate(self.labels):
            if own is not None and label in (own, None):
                found.setdefault(self._root(number), []).append(number)
        return list(found.values())

    def _root(self, number: int) -> int:
        while self._parents[number] != number:
            self._parents[number] = self._parents[self._parents[number]]
            number = self._parents[number]
        return number

    def _join(self, first: int, second: int) -> None:
        self._parents[self._root(first)] = self._root(second)

    def _join_neighbours(self, label: int, segments: Segments) -> None:
        members = np.flatnonzero([own == label for own in self.labels])
        for i, j in members[_near_pairs(self._floats[members], self.budget)].tolist():
            self.budget.charge(0)
            if self._root(i) != self._root(j) and segments.holds(self.samples[i], self.samples[j]):
                self._join(i, j)

    def _compare_groups(self, label: int, segments: Segments) -> str:
        """Why two groups may yet share a component; empty if no two do."""
        groups = sorted(self.groups(label), key=len, reverse=True)
        if len(groups) > 1 and self._subdivision:
            with suppress(OutOfReach):
                pieces, firsts = ClassPieces(self._subdivision, label), dict[int, int]()
                for number, *_ in groups:
                    root = int(pieces.roots[pieces.locate(ray_of(self.samples[number]))])
                    self._join(number, firsts.setdefault(root, number))
                return ""
        apart: list[tuple[int, int]] = []
        unknown: list[tuple[int, int, str]] = []
        for tried, (first, second) in enumerate(combinations(groups, 2)):
            i, j = self._closest(first, second)
            roots = {self._root(i), self._root(j)}
            if len(roots) == 1 or any(roots == set(map(self._root, pair)) for pair in apart):
                continue
            self.budget.report("searching for paths between groups")
            ends = [self._off_the_walls(self.samples[k], segments) for k in (i, j)]
            share = self.budget.share(1 / max(2, len(groups) - tried))
            verdict = find_path(self.network, ends[0], ends[1], share).verdict
            if verdict.is_proved:
                self._join(i, j)
            elif verdict.is_refuted:
                apart.append((i, j))
            else:
                unknown.append((i, j, verdict.reason))
        settled = [set(map(self._root, pair)) for pair in apart]
        for i, j, reason in unknown:
            if len(roots := {self._root(i), self._root(j)}) == 2 and roots not in settled:
                return f"samples {i} and {j} may share a component: {reason}"
        return ""

    @cached_property
    def _subdivision(self) -> Subdivision | None:
        if self.is_linear:
            with suppress(OutOfReach):
                return Subdivision(layered(self.network), self.budget.share(0.6))
        return None

    def _closest(self, first: list[int], second: list[int]) -> tuple[int, int]:
        """Two samples, one of each group, that are near each other."""
        self.budget.charge(1)
        i = first[0]
        for _ in range(2):
            j = second[np.square(self._floats[second] - self._floats[i]).sum(1).argmin()]
            i = first[np.square(self._floats[first] - self._floats[j]).sum(1).argmin()]
        return i, j

    def _off_the_walls(self, x: Vector, segments: Segments) -> Vector:
        """A point of the open domain that a segment of the class joins to x."""
        if (box := self.network.domain) is None or x in box:
            return x
        for near in _towards(x, box.centre):
            if segments.holds(x, near):
                return near
        raise OutOfReach("a sample on a wall is too near the border of its class")


def _towards(x: Vector, goal: Vector) -> Iterator[Vector]:
    for halvings in range(4, 4 * _NUDGES, 4):
        share = Fraction(1, 2**halvings)
        yield tuple(t + share * (end - t) for t, end in zip(x, goal, strict=True))


def _near_pairs(points: Floats, budget: Budget) -> Indices:
    """Each point with its nearest others, the shortest pairs first."""
    points = points - points.mean(0)
    squares, count = np.square(points).sum(1), min(_NEIGHBOURS + 1, len(points))
    pairs, lengths = [], []
    for start in range(0, len(points), _ROWS):
        budget.charge(0)
        rows = np.arange(start, min(start + _ROWS, len(points)))
        distances = squares[rows, None] + squares - 2 * points[rows] @ points.T
        nearest = np.argpartition(distances, count - 1)[:, :count]
        pairs.append(np.stack([np.repeat(rows, count), nearest.ravel()], 1))
        lengths.append(np.take_along_axis(distances, nearest, 1).ravel())
    ordered: Indices = np.sort(np.concatenate(pairs)[np.argsort(np.concatenate(lengths))])
    return ordered
