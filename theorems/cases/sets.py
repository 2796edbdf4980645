"""Cases for Le and Phung's lemmas on polyhedra, and on their images under affine maps."""

from __future__ import annotations

from collections.abc import Callable

from symmorse import Case, strategies
from symmorse.exact import Polyhedra, dot, vector
from symmorse.lazy import st
from symmorse.statements.strategies.sets import (
    connected_sets,
    convex_sets,
    directions,
    polyhedral_sets,
    split_sets,
)
from theorems.cases import draws


@draws("LP-9")
def pairs_of_balls(draw: st.DrawFn) -> Case:
    point, radius = strategies.vectors(2), strategies.rationals(nonzero=True, nonnegative=True)
    return {"u": draw(point), "v": draw(point), "r": draw(radius), "s": draw(radius)}


@draws("LP-10")
def half_planes(draw: st.DrawFn, without: str | None) -> Case:
    """P lies below one level of a linear function, and Q above another."""
    normal = draw(directions(2))
    path = sorted((draw(strategies.vectors(2)) for _ in range(3)), key=lambda x: dot(normal, x))
    low, high = dot(normal, path[0]), dot(normal, path[-1])
    level = high + 1 if without == "one_at_each_end" else (low + high) / 2
    overlap = draw(strategies.rationals(1, nonnegative=True, nonzero=not without))
    below, above = [*(-a for a in normal), level], [*normal, overlap - level]
    P = Polyhedra.where(2, [], [below]) if without == "open_sets" else Polyhedra.where(2, [below])
    return {"path": tuple(path), "P": P, "Q": Polyhedra.where(2, [above])}


@draws("LP-11")
def sets_and_points(draw: st.DrawFn, without: str | None) -> Case:
    if without == "connected":
        A = draw(split_sets(2))
        return {"A": A, "u": A.pieces[0].point, "v": A.pieces[-1].point}
    u, v = draw(strategies.vectors(2)), draw(strategies.vectors(2))
    return {"A": draw(connected_sets(2, [u, v], closed=bool(without))), "u": u, "v": v}


def _map_and_domain(draw: st.DrawFn, is_convex: bool) -> Case:
    """A convex domain comes in two pieces, so that its convexity is there to be found."""
    outputs = draw(st.integers(1, 2))
    W, b = draw(strategies.matrices(outputs, 2, outputs)), draw(strategies.vectors(outputs, 1))
    if not is_convex:
        return {"W": W, "b": b, "U": draw(split_sets(2) | polyhedral_sets(2))}
    U, half = draw(convex_sets(2, [vector([0, 0])])), Polyhedra.where(2, [[1, 0, 0]])
    return {"W": W, "b": b, "U": (U & half) | (U - half)}


def _maps_and_sets(
    sets: Callable[..., st.SearchStrategy[Polyhedra]], assumes_convexity: bool
) -> Callable[..., Case]:
    def maps_and_sets(draw: st.DrawFn, without: str | None) -> Case:
        case = _map_and_domain(draw, assumes_convexity and without != "convex_domain")
        V = case["U"].image(case["W"], case["b"])
        if without in ("connected", "convex"):
            return {**case, "B": V & draw(split_sets(V.dimension))}
        holding = [piece.point for piece in V.pieces[:2]]
        return {**case, "B": V & draw(sets(V.dimension, holding, closed=without == "open_set"))}

    return maps_and_sets


draws("LP-12")(_maps_and_sets(connected_sets, assumes_convexity=False))
draws("LP-P")(_maps_and_sets(connected_sets, assumes_convexity=True))
draws("LP-13")(_maps_and_sets(convex_sets, assumes_convexity=False))
draws("LP-13-corrected")(_maps_and_sets(convex_sets, assumes_convexity=True))


@draws("LP-14")
def maps_and_domains(draw: st.DrawFn, without: str | None) -> Case:
    return _map_and_domain(draw, is_convex=not without)


@draws("LP-19")
def sets_with_cuts(draw: st.DrawFn) -> Case:
    dimension = draw(st.integers(1, 2))
    return {"B": draw(convex_sets(dimension) | split_sets(dimension))}


@draws("LP-19-corrected")
def sets_with_ragged_edges(draw: st.DrawFn, without: str | None) -> Case:
    if without:
        return sets_with_cuts(draw)
    whole = draw(convex_sets(2, [vector([0, 0])], closed=True))
    part = whole & Polyhedra.where(2, [[*draw(directions(2)), 0]])
    return {"B": Polyhedra(2, [whole.envelope().interior()]) | part}


@draws("LP-19a", "LP-19a-corrected")
def polyhedra_at_the_origin(draw: st.DrawFn) -> Case:
    def polyhedron() -> Polyhedra:
        rows = [vector([*draw(directions(2)), draw(st.integers(0, 1))]) for _ in range(2)]
        flat = draw(st.booleans())
        (piece,) = Polyhedra.where(2, [], rows, [[*rows[0][:2], 0]] if flat else []).pieces
        return Polyhedra(2, [piece.interior()])

    return {"P": polyhedron(), "Q": polyhedron()}


@draws("LP-19b")
def polyhedra_and_maps(draw: st.DrawFn, without: str | None) -> Case:
    inputs, outputs = draw(st.integers(1, 3)), draw(st.integers(1, 2))
    b, y = draw(strategies.vectors(outputs, 1)), draw(strategies.vectors(outputs))
    P = draw(convex_sets(inputs, closed=not without))
    return {"W": draw(strategies.matrices(outputs, inputs)), "b": b, "P": P, "y": y}
