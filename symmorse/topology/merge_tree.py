"""From minima and the saddles that link them to the bars of degree 0, by the elder rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from symmorse.exact import float_above, float_below
from symmorse.topology.result import Bar, FacePoint

Range = tuple[Fraction, Fraction]


def bars_of(
    minima: Sequence[int],
    links: Mapping[int, tuple[int, int]],
    values: Mapping[int, Sequence[Fraction]],
    place: Callable[[int], FacePoint],
) -> tuple[list[Bar], list[int]]:
    """The bars by birth, and the saddles that end them. `links` gives each saddle's two minima.

    Values whose enclosures overlap are taken as one, their hull. The number of bars between two
    such levels depends only on the components in the gaps, so no order within a level matters.
    Where a value is exact, a bar that ends on it at once is left out.
    """
    levels = _levels(values)
    elder = {minimum: minimum for minimum in minima}

    def root(minimum: int) -> int:
        while elder[minimum] != minimum:
            elder[minimum] = elder[elder[minimum]]
            minimum = elder[minimum]
        return minimum

    deaths: dict[int, int] = {}
    joined: dict[int, int] = {}
    for saddle in sorted(links, key=levels.__getitem__):
        old, young = sorted(map(root, links[saddle]), key=lambda m: (levels[m], m))
        if old != young:
            elder[young], deaths[young], joined[young] = old, saddle, old

    def lasts(minimum: int) -> bool:
        return minimum not in deaths or levels[minimum][0] < levels[deaths[minimum]][1]

    kept = sorted(filter(lasts, minima), key=lambda m: (levels[m], m))
    positions = {minimum: position for position, minimum in enumerate(kept)}
    saddles = [deaths[minimum] for minimum in kept[1:]]
    births, ends = (Counter(levels[v] for v in points) for points in (kept, saddles))
    bars = []
    for minimum in kept:
        birth, tied = _rounded(levels[minimum]), births[levels[minimum]] > 1
        if minimum not in deaths:
            bars.append(Bar(birth, None, place(minimum), None, None, tied))
            continue
        saddle = deaths[minimum]
        death, tied = _rounded(levels[saddle]), tied or ends[levels[saddle]] > 1
        joins = positions[joined[minimum]]
        bars.append(Bar(birth, death, place(minimum), place(saddle), joins, tied))
    return bars, saddles


def _levels(values: Mapping[int, Sequence[Fraction]]) -> dict[int, Range]:
    """For each point, the hull of the chain of overlapping enclosures that holds its value."""
    chains: list[tuple[Fraction, Fraction, list[int]]] = []
    for point in sorted(values, key=lambda point: values[point][0]):
        low, high = values[point]
        if chains and low <= chains[-1][1]:
            chains[-1][2].append(point)
            chains[-1] = chains[-1][0], max(high, chains[-1][1]), chains[-1][2]
        else:
            chains.append((low, high, [point]))
    return {point: (low, high) for low, high, points in chains for point in points}


def _rounded(level: Range) -> tuple[float, float]:
    return float_below(level[0]), float_above(level[1])
