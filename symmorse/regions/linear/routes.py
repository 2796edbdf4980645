"""Polygonal paths inside one class of a piecewise-linear network."""

from symmorse.budget import Budget
from symmorse.enclosure.rounding import quiet
from symmorse.exact import Vector
from symmorse.networks import MLP
from symmorse.regions.linear.stages import Ray, point_of, ray_of
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from symmorse.regions.walks import cut_corners, fewest_edges


@quiet
def linear_route(
    network: MLP, a: Vector, b: Vector, label: int, budget: Budget
) -> tuple[Vector, ...] | None:
    """The corners of a path between two points of a class; None if they are in different pieces."""
    pieces, first, last = ClassPieces(Subdivision(network, budget), label), ray_of(a), ray_of(b)
    source, target = pieces.locate(first), pieces.locate(last)
    if pieces.roots[source] != pieces.roots[target]:
        return None
    region = pieces.region

    def straightened(walk: list[Ray]) -> list[Ray]:
        corners = cut_corners(walk, lambda p, q: region.escape(p, q) is None)
        if corners is None:
            raise AssertionError("a step of the walk leaves the class")
        return corners

    # Neighbours in this walk share a convex piece of the class.
    vertices = fewest_edges(len(pieces.roots), pieces.edges.ends, source, target)
    corners = straightened([first, *map(pieces.inner_ray, vertices), last])
    for i in range(1, len(corners) - 1):
        neighbours = corners[i - 1], corners[i + 1]
        corners[i] = ray_of(region.short_point(corners[i], neighbours, network.domain))
    return tuple(map(point_of, straightened(corners)))
