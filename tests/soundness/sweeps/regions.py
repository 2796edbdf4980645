"""The exact engine against its oracle and invariances, and the theorems against the engine."""

from fractions import Fraction
from itertools import combinations, pairwise
from unittest.mock import patch

from symmorse import MLP, Layer, Matrix
from symmorse.exact.blocks import monotone_block
from symmorse.exact.polyhedra import Polyhedra
from symmorse.networks import ELU, SIGMOID, SOFTPLUS, TANH, Elu, normal_form
from symmorse.regions import decision_regions
from symmorse.regions.linear import patches
from tests.oracles.polyhedra import count_regions
from tests.regions.degenerate import (
    check_against_oracle,
    degenerate_network,
    embedded,
    integer_network,
    rescaled,
    with_a_tie,
)
from tests.regions.near_theorems import LEAKY, certified_by, hidden_part, patterned_matrix
from tests.soundness.harness import sweep


def counted(network):
    result = decision_regions(network, None)
    return result.linear_regions, result.counts


@sweep(3000)
def counts_against_the_oracle(random):
    network = degenerate_network(random)
    assert counted(network) == count_regions(network)


@sweep(900)
def points_borders_and_routes_against_the_oracle(random):
    disguise = random.choice([embedded, rescaled, with_a_tie])
    with patch.object(patches, "MOST_ENTRIES", random.choice([30, patches.MOST_ENTRIES])):
        check_against_oracle(disguise(degenerate_network(random, 2), random), random)


@sweep(1500)
def shuffled_neurons_and_a_split_domain(random):
    network = integer_network(random)
    orders = [random.sample(range(width), width) for width in network.layer_widths]
    layers = [
        Layer(layer.W.select(rows, columns), layer.b.select(rows), layer.activations)
        for layer, (columns, rows) in zip(network.layers, pairwise(orders), strict=True)
    ]
    sides = network.domain and [network.domain.sides[axis] for axis in orders[0]]
    regions, counts = counted(network)
    with patch.object(patches, "MOST_ENTRIES", 8 * regions):
        assert counted(MLP(layers, sides)) == (regions, [counts[label] for label in orders[-1]])


@sweep(1500)
def affine_change_of_input_and_normal_form(random):
    """An onto map, perhaps from more inputs, with entries that are no dyadic fractions."""
    network = integer_network(random).on(None)
    rows, columns = network.inputs, network.inputs + random.randint(0, 2)
    while not (W := Matrix(patterned_matrix(random, rows, columns))).has_full_rank():
        pass
    change = Layer(W * Fraction(1, 7), [Fraction(random.randint(-9, 9), 3) for _ in range(rows)])
    changed = MLP([change, *network.layers])
    assert counted(changed) == (expected := counted(network))
    if form := normal_form(changed):
        assert counted(MLP([*form.network.layers, form.readout])) == expected


@sweep(900)
def a_box_as_rivals_on_the_whole_space(random):
    """Class 0 on a box is class 0 on all space, once a rival overtakes it at each wall."""
    network = integer_network(random)
    network = network.on(network.domain or (-1, 2))
    size, classes, unit = network.inputs, network.outputs, Matrix.identity(network.inputs)
    layers = [Layer(unit.above(unit))]
    for layer in network.layers:  # each carries the input along
        top = layer.W.beside(Matrix.zeros(layer.outputs, size))
        W = top.above(Matrix.zeros(size, layer.inputs).beside(unit))
        biases, sigmas = [*layer.b.entries, *[0] * size], [*layer.sigmas, *["identity"] * size]
        layers.append(Layer(W, biases, sigmas))
    rows = Matrix.identity(classes + size).rows
    rivals = [
        ([a + sign * x for a, x in zip(rows[0], rows[classes + axis], strict=True)], -sign * end)
        for axis, side in enumerate(network.domain.sides)
        for sign, end in zip((-1, 1), side, strict=True)
    ]
    readout = Layer(*zip(*[(row, 0) for row in rows[:classes]], *rivals, strict=True))
    assert counted(MLP([*layers, readout]))[1][0] == counted(network)[1][0]


@sweep(7500)
def certified_networks_have_connected_classes(random):
    while True:
        hidden = hidden_part(random)
        classes = random.randint(2, 4)
        W = [[random.randint(-3, 3) for _ in range(hidden.outputs)] for _ in range(classes)]
        network = with_a_tie(hidden.with_layers([*hidden.layers, Layer(W)]), random)
        if names := certified_by(network):
            assert max(counted(network)[1]) <= 1, names
            return


@sweep(1500)
def certified_smooth_networks_have_convex_images(random):
    """The second pre-activations, found by elimination, must be a box, or rise under convex σ."""
    sigmas = [TANH, SIGMOID, SOFTPLUS, ELU, Elu(Fraction(3)), LEAKY]
    while True:
        hidden = hidden_part(random, sigmas, depths=[2]).on(None)
        first, second = hidden.layers
        readout = Layer(patterned_matrix(random, 2, hidden.outputs))
        fits = second.outputs > 1 and first.W.has_full_rank() and not hidden.is_piecewise_linear
        if fits and certified_by(MLP([first, second, readout])):
            break
    A = Polyhedra.box([sigma.range.finite_ends for sigma in first.sigmas]).image(
        second.W, second.b.entries
    )
    (piece,) = A.pieces
    normals = [face.row[:-1] for face in piece.faces]
    is_box = all(sum(map(bool, normal)) == 1 for normal in normals)
    rises = all(min(normal) >= 0 for normal in normals)
    assert is_box or (rises and set(second.sigmas) <= {SOFTPLUS, ELU, LEAKY})


@sweep(4500)
def blocks_against_every_subset(random):
    rows = random.randint(2, 4)
    W = Matrix(patterned_matrix(random, rows, rows + random.randint(0, 3)))
    b = tuple(Fraction(random.randint(-3, 1)) for _ in range(rows))
    squares = (W.select(columns=chosen) for chosen in combinations(range(W.shape[1]), rows))
    inverses = [V for B in squares if B.det() and min((V := B.inverse()).entries) >= 0]
    assert monotone_block(W).answer == bool(inverses)
    assert monotone_block(W, b).answer == any(max(V @ b) <= 0 for V in inverses)
