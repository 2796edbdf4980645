"""The critical vertices and flat critical cells of a scalar piecewise-linear function.

Level edges, those of length zero included, join the vertices into groups. A group G is a true
vertex or a connected union of flat cells, at some value c. The Morse complex of its own critical
vertices gives the homology of {Φ ≤ c} relative to {Φ ≤ c} less G, whatever tilt made them critical.
On all of Rⁿ the tilt is by the gauge, so a flat ray rises and no critical vertex escapes to
infinity.
"""

from __future__ import annotations

from collections import defaultdict
from functools import reduce
from itertools import product
from operator import and_

import numpy as np
from flint import fmpz_mat

from symmorse.enclosure.rounding import Indices
from symmorse.exact import Vector
from symmorse.regions.linear.patterns import has_bit
from symmorse.regions.linear.skeleton import take
from symmorse.regions.linear.stages import Ray, point_of, primitive
from symmorse.regions.walks import component_roots
from symmorse.topology.linear.descent import REGULAR
from symmorse.topology.linear.landscape import Landscape
from symmorse.topology.linear.morse_complex import MorseComplex, by_group
from symmorse.topology.result import CriticalCell


def cells_of(landscape: Landscape) -> list[CriticalCell]:
    """The groups that meet the open domain, and change the homology or have interior points."""
    skeleton, descent, finite = landscape.skeleton, landscape.descent, landscape.finite
    inputs, dimension = landscape.network.inputs, skeleton.dimension
    level = take(landscape.edges, np.flatnonzero(descent.level))
    bounded = level.ends[finite.take(level.ends).all(1)]
    groups = component_roots(skeleton.vertex_count, bounded, skeleton.budget)
    flat_ends = np.full((skeleton.vertex_count, dimension, 2), -1)
    for end in (0, 1):
        own, other, slots = level.ends[:, end], level.ends[:, 1 - end], level.slots[:, end]
        signs = has_bit(skeleton.vertices.positive, other, skeleton.vertices.zeros[own, slots])
        flat_ends[own, slots, signs.astype(np.intp)] = other

    critical = by_group(np.flatnonzero(finite & (descent.indices != REGULAR)), groups)
    on_flats = by_group(np.flatnonzero(finite & (flat_ends >= 0).any((1, 2))), groups)
    morse, found = MorseComplex(descent, groups), []
    for group in critical.keys() | on_flats.keys():
        skeleton.budget.charge(1)
        indices = morse.homology(critical.get(group, groups[:0]), dimension + 1)
        if group in on_flats:
            faces = _flat_faces(landscape, on_flats[group], flat_ends)
        else:
            faces = [{skeleton.ray(group)}]
        inner = (face for face in faces if _meets_the_open_domain(landscape, face))
        rank, face = max(((_rank(face), sorted(face)) for face in inner), default=(0, []))
        if face and (any(indices) or rank > dimension):
            found.append(
                CriticalCell(
                    _centre(landscape, face),
                    landscape.value(group),
                    (*indices, *[0] * (inputs - dimension)),
                    flat=rank > 1 or dimension < inputs,
                    plateau=rank > dimension,
                )
            )
    return sorted(found, key=lambda cell: (cell.value, cell.point))


def _flat_faces(landscape: Landscape, vertices: Indices, flat_ends: Indices) -> list[set[Ray]]:
    """Rays that span cells on which Φ is constant. Every largest such cell is among them."""
    skeleton = landscape.skeleton
    faces: defaultdict[tuple[int, frozenset[int]], set[Ray]] = defaultdict(set)
    for vertex in vertices.tolist():
        skeleton.budget.charge(1)
        axes = list(zip(skeleton.vertices.zeros[vertex].tolist(), flat_ends[vertex], strict=True))
        fixed = frozenset(constraint for constraint, ends in axes if ends.max() < 0)
        choices = [
            [(side << constraint, end) for side, end in enumerate(ends.tolist()) if end >= 0]
            for constraint, ends in axes
            if constraint not in fixed
        ]
        for edges in product(*choices):
            pattern = skeleton.pattern(vertex) | sum(bit for bit, _ in edges)
            faces[pattern, fixed] |= set(map(skeleton.ray, [vertex, *(end for _, end in edges)]))
    return list(faces.values())


def _rank(face: set[Ray]) -> int:
    return int(fmpz_mat([list(ray) for ray in face]).rank())


def _meets_the_open_domain(landscape: Landscape, face: set[Ray]) -> bool:
    return not reduce(and_, map(landscape.chart.walls_at, face))


def _centre(landscape: Landscape, face: list[Ray]) -> Vector:
    return point_of(landscape.chart.lift(primitive(map(sum, zip(*face, strict=True)))))
