"""Cases for Le and Phung's lemmas on the images of sets under piecewise-linear maps."""

from __future__ import annotations

from symmorse import MLP, Case, Layer, Matrix, strategies
from symmorse.exact import Polyhedra, vector
from symmorse.lazy import st
from symmorse.networks import RELU
from symmorse.regions import image
from symmorse.statements.strategies.classification import ABSOLUTE, LEAKY, dense_matrices
from symmorse.statements.strategies.sets import (
    connected_sets,
    convex_sets,
    polyhedral_sets,
    split_sets,
)
from theorems.cases import draws


@draws("LP-2")
def finite_maps(draw: st.DrawFn) -> Case:
    def table(size: int) -> tuple[int, ...]:
        return tuple(draw(st.lists(st.integers(0, 3), min_size=size, max_size=size)))

    return {"f": table(5), "g": table(4), "A": table(2)}


def _a_map(draw: st.DrawFn) -> MLP:
    inputs, outputs = draw(st.integers(1, 2)), draw(st.integers(1, 2))
    weights = [draw(dense_matrices(2, inputs)), draw(dense_matrices(outputs, 2))]
    biases = [draw(strategies.vectors(size, 1)) for size in (2, outputs)]
    return MLP.of(weights, biases, draw(st.sampled_from([LEAKY[0], RELU, ABSOLUTE])))


@draws("LP-4")
def maps_and_sets(draw: st.DrawFn, without: str | None) -> Case:
    network = _a_map(draw)
    return {
        "network": network,
        "A": draw((split_sets if without else connected_sets)(network.inputs)),
    }


@draws("LP-5", "LP-5-corrected")
def maps_of_the_line(draw: st.DrawFn, without: str | None) -> Case:
    """The map has two kinks, and U leaves out some of them and of the intervals that they bound."""
    start = draw(strategies.rationals(1))
    end = start + draw(strategies.rationals(1, nonzero=True, nonnegative=True))
    left, middle, right = (draw(st.sampled_from([1, 0, 2, -1])) for _ in range(3))
    hidden = Layer([[1], [1], [1]], [0, -start, -end], ["identity", RELU, RELU])
    network = MLP([hidden, Layer([[left, middle - left, right - middle]])])
    parts = [Polyhedra.box([side]) for side in [(None, start), (start, end), (end, None)]]
    parts += [Polyhedra.box([(kink, kink)], closed=True) for kink in (start, end)]
    U = Polyhedra.where(1)
    for part in parts:
        U -= part if draw(st.integers(0, 3)) == 3 else Polyhedra(1)
    B = draw(split_sets(1) if without == "connected" else convex_sets(1))
    return {"network": network, "U": U, "B": B & image(network, U)}


@draws("LP-15")
def maps_and_values(draw: st.DrawFn, without: str | None) -> Case:
    network = _a_map(draw)
    B = draw((convex_sets if without == "disconnected" else split_sets)(network.outputs))
    return {"network": network, "B": B if without == "onto" else B & image(network)}


@draws("LP-16")
def slopes_and_sets(draw: st.DrawFn, without: str | None) -> Case:
    slope = draw(strategies.rationals(2, nonzero=True, nonnegative=True))
    V = draw(
        (split_sets if without == "connected_values" else connected_sets)(draw(st.integers(1, 2)))
    )
    if without == "injective_activation":
        return {"slope": -slope, "V": V & Polyhedra.box([(0, None)] * V.dimension)}
    return {"slope": slope, "V": V}


@draws("LP-17")
def dense_subsets(draw: st.DrawFn, without: str | None) -> Case:
    network = _a_map(draw)
    A = draw(polyhedral_sets(network.inputs))
    B = Polyhedra.where(network.inputs) if without == "dense" else A.closure()
    return {"network": network, "A": A, "B": B}


@draws("LP-26")
def points_and_sets(draw: st.DrawFn, without: str | None) -> Case:
    u = draw(strategies.vectors(draw(st.integers(1, 3))))
    return {
        "u": u,
        "U": draw(convex_sets(len(u), [] if without else [vector(max(t, 0) for t in u)])),
    }


@draws("LP-27")
def sets_and_supersets(draw: st.DrawFn, without: str | None) -> Case:
    orthant, size = Polyhedra.orthant([0, 0]), strategies.rationals(nonzero=True, nonnegative=True)
    ends = [vector([draw(size), 0]), vector([0, draw(size)])]
    match without:
        case "in_the_orthant":
            U = Polyhedra.polygon([ends[0], draw(strategies.vectors(2)), ends[1]])
            return {"U": U, "C": Polyhedra.where(2)}
        case "connected":
            return {"U": draw(split_sets(2)) & orthant, "C": Polyhedra.where(2)}
        case "convex":
            U = Polyhedra.polygon(ends)
            return {"U": U, "C": U | draw(convex_sets(2, [vector([ends[0][0], -draw(size)])]))}
        case "superset":
            C = Polyhedra.where(2, [[-draw(size), -draw(size), draw(strategies.rationals())]])
            return {"U": Polyhedra.polygon(ends), "C": C}
    U = image(MLP([Layer(Matrix.identity(2), None, RELU)]), draw(connected_sets(2)))
    return {"U": U, "C": Polyhedra(2, [U.envelope()]) if draw(st.booleans()) else _shifted(draw)}


def _shifted(draw: st.DrawFn) -> Polyhedra:
    return Polyhedra.orthant([-abs(t) for t in draw(strategies.vectors(2))])
