"""Which components have closures that meet inside the open domain."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from symmorse.regions.linear.cells import cells_round
from symmorse.regions.linear.patches import drop_clipped
from symmorse.regions.linear.patterns import number_patterns
from symmorse.regions.linear.stages import Ray
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from symmorse.regions.walks import component_roots

Touching = defaultdict[Ray, defaultdict[int, list[int]]]
"""For each true vertex on a border, the components there, each with its cells."""


def borders(subdivision: Subdivision, classes: int) -> list[tuple[int, int]]:
    """Components are numbered by class, and then by their least vertex.

    The closed cells of all classes are faces of one polyhedral complex, so two of them meet in the
    hull of the vertices that they share. That meets the open domain unless one wall holds them all.
    """
    touching: Touching = defaultdict(lambda: defaultdict(list))
    count = 0
    for label in range(classes):
        count += _add_class(ClassPieces(subdivision, label), count, touching)
    budget, walls = subdivision.skeleton.budget, {}
    for ray in touching:
        budget.charge(0)
        walls[ray] = subdivision.chart.walls_at(ray)
    found: set[tuple[int, int]] = set()
    common_walls: dict[Sequence[int], int] = {}
    for ray in sorted(touching, key=walls.__getitem__):
        budget.charge(0)
        cells = touching[ray]
        for i, j in set(combinations(sorted(cells), 2)) - found:
            for pair in product([i], [j], cells[i], cells[j]):
                common_walls[pair] = common_walls.get(pair, -1) & walls[ray]
                if not common_walls[pair]:
                    found.add((i, j))
                    break
    return sorted(found)


def _add_class(pieces: ClassPieces, first_number: int, touching: Touching) -> int:
    """Enter the border vertices of a class, and return how many components it has."""
    skeleton = pieces.skeleton
    skeleton.cut(pieces.last)
    drop_clipped(skeleton)
    roots = component_roots(skeleton.vertex_count, skeleton.edges.ends, skeleton.budget)
    distinct = np.unique(roots)
    on_border = np.flatnonzero((skeleton.vertices.zeros >= skeleton.step.offset).any(axis=1))
    owners, patterns = cells_round(skeleton, on_border)
    numbers = first_number + np.searchsorted(distinct, roots[owners])
    cells, _ = number_patterns(patterns)
    for vertex, number, cell in np.stack([owners, numbers, cells], axis=1).tolist():
        touching[skeleton.ray(vertex)][number].append(cell)
    return len(distinct)
