from fractions import Fraction
from functools import reduce
from itertools import product
from operator import or_

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import Matrix, strategies
from symmorse.exact import find_point
from symmorse.exact.polyhedra import Polyhedra
from symmorse.statements.strategies.sets import (
    connected_sets,
    convex_sets,
    polyhedral_sets,
    split_sets,
)

# Boxes with even corners are unions of the open cells of a grid, and each cell (a vertex, an edge
# or a square) has one integer point. So a set of those points describes such a set completely.
GRID = list(product(range(-1, 8), repeat=2))


@st.composite
def grid_boxes(draw):
    rows = {True: [], False: []}
    for axis in range(2):
        low, high = sorted(2 * draw(st.integers(0, 3)) for _ in range(2))
        for sign, end in ((1, low), (-1, high)):
            strict = low < high and draw(st.booleans())
            rows[strict].append([sign * (axis == 0), sign * (axis == 1), -sign * end])
    return Polyhedra.where(2, rows[True], rows[False])


grid_sets = st.lists(grid_boxes(), min_size=1, max_size=4).map(lambda boxes: reduce(or_, boxes))


def cells_of(S):
    return {x for x in GRID if x in S}


def boundary_of(cell):
    return set(product(*([t - 1, t, t + 1] if t % 2 else [t] for t in cell)))


@given(grid_sets, grid_sets)
def test_set_operations_agree_with_the_grid(S, T):
    s, t = cells_of(S), cells_of(T)
    assert (cells_of(S | T), cells_of(S & T), cells_of(S - T)) == (s | t, s & t, s - t)
    assert (S <= T, S >= T, S == T) == (s <= t, s >= t, s == t)
    assert (S - T) | (S & T) == S


@given(grid_sets, grid_sets)
def test_topology_agrees_with_the_grid(S, T):
    for A in (S, S - T):
        cells = cells_of(A)
        closure = set().union(*map(boundary_of, cells))
        graph = nx.Graph((x, y) for x in cells for y in boundary_of(x) & cells)
        assert cells_of(A.closure()) == closure
        assert A.is_closed() == (closure == cells)
        assert A.count_components() == nx.number_connected_components(graph)
        assert A.is_open() == all(not boundary_of(x) & cells for x in set(GRID) - cells)
        assert A.is_open(within=S) == all(not boundary_of(x) & cells for x in cells_of(S) - cells)


@given(polyhedral_sets(2), convex_sets(2))
def test_convexity_agrees_with_the_set_of_midpoints(S, T):
    def midpoints(P, Q):
        first = Polyhedra(2, [P]).preimage(Matrix([[1, 0, 0, 0], [0, 1, 0, 0]]), [0, 0])
        second = Polyhedra(2, [Q]).preimage(Matrix([[0, 0, 1, 0], [0, 0, 0, 1]]), [0, 0])
        return (first & second).image(Matrix([[1, 0, 1, 0], [0, 1, 0, 1]]) * Fraction(1, 2), [0, 0])

    for A in (S, (T & S) | (T - Polyhedra.where(2, [[1, 1, 0]]))):
        assert A.is_convex() == all(midpoints(P, Q) <= A for P, Q in product(A.pieces, repeat=2))


def test_convexity_looks_at_the_faces():
    square = Polyhedra.box([(0, 2), (0, 2)])
    first, neighbour, opposite = (Polyhedra.polygon([x, x]) for x in [(0, 0), (2, 0), (2, 2)])
    assert (square | first | opposite).is_convex()
    assert not (square | first | neighbour).is_convex()
    assert (square | Polyhedra.polygon([(0, 0), (2, 0)])).is_convex()
    assert not (square - Polyhedra.polygon([(Fraction(1, 7), Fraction(1, 9))] * 2)).is_convex()


@given(st.data(), st.integers(1, 3), st.integers(1, 3))
def test_an_image_holds_the_points_whose_fibre_meets_the_set(data, inputs, outputs):
    P, W = data.draw(convex_sets(inputs)), data.draw(strategies.matrices(outputs, inputs))
    b = data.draw(strategies.vectors(outputs))
    image, (piece,) = P.image(W, b), P.pieces
    strict, weak = ([f.row for f in piece.faces if f.strict == kind] for kind in (True, False))
    for _ in range(6):
        x = data.draw(strategies.vectors(inputs))
        y = tuple(s + t for s, t in zip(W @ x, b, strict=True))
        for z in (y, data.draw(strategies.vectors(outputs))):
            fibre = [[*row, c - t] for row, c, t in zip(W.rows, b, z, strict=True)]
            assert (z in image) == (find_point(inputs, strict, weak, fibre) is not None)
        assert (x in image.preimage(W, b)) == (y in image)


@given(connected_sets(2), split_sets(2))
def test_a_path_exists_exactly_within_a_component(whole, split):
    u, v = whole.pieces[0].point, whole.pieces[-1].point
    path = whole.path(u, v)
    assert (path[0], path[-1]) == (u, v)
    assert Polyhedra.polygon(path) <= whole
    assert split.count_components() == 2
    assert split.path(split.pieces[0].point, split.pieces[-1].point) is None


@pytest.mark.parametrize(
    ("points", "text"),
    [
        (Polyhedra.where(2), "the whole space"),
        (Polyhedra.box([(1, 0)]), "∅"),
        (Polyhedra.box([(None, 0)]) | Polyhedra.orthant([2]), "{x₁ < 0} ∪ {x₁ ≥ 2}"),
        (Polyhedra.where(2, [[-10, 1, 3]], [[0, 11, -1]]), "{10x₁ − x₂ < 3, 11x₂ ≥ 1}"),
        (Polyhedra.where(2, zero=[[-1, 1, -2]]), "{x₁ − x₂ = −2}"),
    ],
)
def test_text(points, text):
    assert str(points) == text
