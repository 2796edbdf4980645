"""The cells of a skeleton, which are known by their sign patterns."""

from collections import defaultdict

import numpy as np
from flint import fmpz_mat

from symmorse.enclosure.rounding import Indices, Mask
from symmorse.regions.limits import require_memory
from symmorse.regions.linear.patterns import Words, has_bit, number_patterns, set_bits
from symmorse.regions.linear.rounding import blocks
from symmorse.regions.linear.skeleton import Skeleton
from symmorse.regions.linear.stages import Ray


def cells_round(
    skeleton: Skeleton, vertices: Indices, sides: Mask | None = None
) -> tuple[Indices, Words]:
    """A vertex and a pattern for each cell at each of the vertices.

    `sides[i, slot, sign]` says whether to take the cells on that side of a zero of vertex i.
    """
    zeros = skeleton.vertices.zeros.take(vertices, 0)
    if sides is None:
        sides = skeleton.sides.take(zeros, 0)
    patterns = skeleton.vertices.positive.take(vertices, 0)
    owners = np.arange(len(vertices))
    for slot in range(skeleton.dimension):
        skeleton.budget.charge(0)
        require_memory(len(owners) * (16 * patterns.shape[1] + 128))
        choices = sides[:, slot].take(owners, 0).ravel().nonzero()[0]
        owners, patterns = owners[choices >> 1], patterns.take(choices >> 1, 0)
        rising = (choices & 1).nonzero()[0]
        set_bits(patterns, rising, zeros[owners[rising], slot])
    return vertices[owners], patterns


def face_vertices(skeleton: Skeleton, pattern: Words, zeros: Indices | None = None) -> Indices:
    """The vertices of the face that is positive on `pattern`, zero on `zeros` and else negative."""
    skeleton.budget.charge(0)
    positive, pattern = skeleton.vertices.positive & skeleton.made, pattern & skeleton.made
    vertices = np.flatnonzero(~(positive & ~pattern).any(axis=1))
    own_zeros, reach = skeleton.vertices.zeros[vertices], positive[vertices]
    for column in own_zeros.T:
        set_bits(reach, np.arange(len(vertices)), column)
    inside = ~(pattern & ~reach).any(axis=1)
    if zeros is not None:
        inside &= np.isin(own_zeros, zeros).sum(axis=1) == len(zeros)
    found: Indices = vertices[inside]
    return found


def count_full_cells(skeleton: Skeleton, counted: Words) -> int:
    """How many patterns, read on the bits `counted`, belong to cells of full dimension.

    A cell with an untied vertex has full dimension. Any other gets an exact rank test.
    """
    _, sure = cells_round(skeleton, *_lowest_corners(skeleton))
    tied = skeleton.vertices.tied.nonzero()[0]
    if not len(tied):
        return number_patterns(sure & counted)[1]
    owners, doubtful = cells_round(skeleton, tied)
    numbers, count = number_patterns(np.concatenate([sure, doubtful]) & counted)
    full = np.zeros(count, dtype=bool)
    full[numbers[: len(sure)]] = True
    numbers = numbers[len(sure) :]
    untested = ~full[numbers]
    corners: defaultdict[int, set[Ray]] = defaultdict(set)
    for number, vertex in zip(numbers[untested].tolist(), owners[untested].tolist(), strict=True):
        skeleton.budget.charge(0)
        corners[number].add(skeleton.ray(vertex))
    for number, rays in corners.items():
        skeleton.budget.charge(0)
        full[number] = fmpz_mat([list(ray) for ray in rays]).rank() > skeleton.dimension
    return int(full.sum())


def _lowest_corners(skeleton: Skeleton) -> tuple[Indices, Mask]:
    """The untied vertices, with the sides on which they have no older untied neighbour.

    Every cell with an untied vertex is reached from its oldest one, and from few others.
    """
    positive, zeros, _, tied, *_ = skeleton.vertices
    sides = skeleton.sides.take(zeros, 0)
    for block in blocks(0, skeleton.edge_count, 1):
        skeleton.budget.charge(0)
        ends, slots = skeleton.edges.ends[block], skeleton.edges.slots[block]
        earlier = np.arange(0, ends.size, 2) + (ends[:, 1] < ends[:, 0])
        earlier = earlier[~tied.take(ends.take(earlier))]
        places = ends.take(earlier ^ 1) * skeleton.dimension + slots.take(earlier ^ 1)
        sides.put(2 * places + has_bit(positive, ends.take(earlier), zeros.take(places)), False)
    lowest = ~tied
    for slot in range(skeleton.dimension):
        lowest &= sides[:, slot, 0] | sides[:, slot, 1]
    vertices = lowest.nonzero()[0]
    return vertices, sides.take(vertices, 0)
