"""The Betti numbers of the components of a piecewise-linear class.

With its margins moved inward, a component is a compact connected d-manifold in Rᵈ. So b₀ = 1, and
by Alexander duality b_{d−1} is one less than the number of pieces of its boundary. The critical
vertices of the last margin give the Euler characteristic and with it b_{d−2}. Only the numbers in
between, which exist from d = 4 on, need the Morse complex.
"""

from __future__ import annotations

import numpy as np

from symmorse.enclosure.rounding import Indices, Mask
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from symmorse.regions.walks import component_roots
from symmorse.topology.linear.descent import REGULAR, Descent, Height
from symmorse.topology.linear.morse_complex import MorseComplex, by_group
from symmorse.topology.result import Piece, euler_characteristic


def linear_pieces(subdivision: Subdivision, label: int, inputs: int) -> list[Piece]:
    pieces = ClassPieces(subdivision, label)
    points, dimension = pieces.points(), pieces.skeleton.dimension
    if not points:
        return []
    names = pieces.vertices[pieces.roots[pieces.vertices] == pieces.vertices].tolist()
    starts = _from_critical_vertices(pieces) if dimension > 2 else {}
    roots = _clip_last_margin(pieces)
    cavities = _boundary_counts(pieces, roots) - 1
    # The fibres of a chart with fewer dimensions lead to infinity or to the walls.
    reaching = _reaches_the_frame(pieces, roots) | (dimension < inputs)
    found = []
    for name, point in zip(names, points, strict=True):
        betti = [1, int(cavities[name])][:dimension]
        if dimension > 2:
            low, euler = starts[name]
            betti = [*low, 0, betti[1]]
            betti[-2] = (-1) ** dimension * (euler - euler_characteristic(tuple(betti)))
        found.append(Piece(label, point, (*betti, *[0] * (inputs - dimension)), not reaching[name]))
    return found


def _from_critical_vertices(pieces: ClassPieces) -> dict[int, tuple[list[int], int]]:
    """Per component, b₀ to b_{d−3} and the Euler characteristic."""
    descent = Descent(pieces.skeleton, pieces.edges, Height(pieces.last, sign=-1))
    critical = pieces.vertices[descent.indices[pieces.vertices] != REGULAR]
    morse, degrees = MorseComplex(descent, pieces.roots), pieces.skeleton.dimension - 2
    return {
        root: (
            morse.homology(own, degrees) if degrees > 1 else [1],
            int((1 - descent.indices[own] % 2 * 2).sum()),
        )
        for root, own in by_group(critical, pieces.roots).items()
    }


def _clip_last_margin(pieces: ClassPieces) -> Indices:
    """Finish the clipping. Gives per vertex the root of its component, or −1 if it is cut off."""
    skeleton, before = pieces.skeleton, pieces.skeleton.vertex_count
    skeleton.cut(pieces.last)
    roots = np.full(skeleton.vertex_count, -1)
    roots[pieces.vertices] = pieces.roots[pieces.vertices]
    ends = skeleton.edges.ends
    shortened = ends.take(np.flatnonzero((ends[:, 0] < before) != (ends[:, 1] < before)), 0)
    roots[shortened.max(1)] = roots[shortened.min(1)]
    return roots


def _boundary_counts(pieces: ClassPieces, roots: Indices) -> Indices:
    """Per root, the number of pieces of its component's boundary."""
    skeleton = pieces.skeleton
    ends, slots = skeleton.edges
    is_wall = (~skeleton.sides[:, 0]).take(skeleton.vertices.zeros)
    walls = np.bincount(np.flatnonzero(is_wall) // skeleton.dimension, minlength=len(roots))
    near = np.flatnonzero(walls.take(ends[:, 0]))
    # An edge lies in the walls of its end, but for the one that it leaves.
    along = near[walls[ends[near, 0]] > is_wall[ends[near, 0], slots[near, 0]]]
    sheets = component_roots(len(roots), ends.take(along, 0), skeleton.budget)
    firsts = (sheets == np.arange(len(roots))) & (walls > 0) & (roots >= 0)
    return np.bincount(roots[firsts], minlength=len(roots))


def _reaches_the_frame(pieces: ClassPieces, roots: Indices) -> Mask:
    """Per root, whether the closure of its component meets a wall of the box, or infinity."""
    skeleton, vertices = pieces.skeleton, pieces.skeleton.vertices
    is_outer = ~skeleton.sides[:, 0]
    is_outer[skeleton.step.offset :] = False
    reaching = np.zeros(len(roots) + 1, dtype=bool)
    reaching[roots[np.flatnonzero(is_outer.take(vertices.zeros)) // skeleton.dimension]] = True
    reaching[-1] = True
    # Only a tie can leave a vertex on a wall that is not one of its constraints.
    for vertex in np.flatnonzero(vertices.tied & ~reaching[roots]).tolist():
        if not reaching[roots[vertex]]:
            reaching[roots[vertex]] = bool(pieces.chart.walls_at(skeleton.ray(vertex)))
    return reaching[:-1]
