"""Betti numbers: known shapes, the exact oracle, and one engine against the other."""

from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

import symmorse
from symmorse import MLP, Budget, Input, Layer, NeuralODE, regions, topology
from symmorse.analysis import betti_numbers
from tests.commands import CASES
from tests.regions.degenerate import degenerate_network, embedded, with_a_tie
from tests.topology import comparisons
from tests.topology.comparisons import folds, tied_integer_network, wavy

TRAINED = Path(__file__).parent / "cases"
ABS = {"name": "leaky_relu", "alpha": -1}
SQUARE = {"expr": "t**2"}


def near_spheres(*dimensions, activation=ABS, radius=2):
    """Small near a product of spheres: the sum of |‖xₖ‖ − radius| over groups of inputs."""
    inputs = sum(dimensions) + len(dimensions)
    owners = [k for k, dimension in enumerate(dimensions) for _ in range(dimension + 1)]
    unit = [[int(i == j) for j in range(inputs)] for i in range(inputs)]
    sums = [[int(owner == k) for owner in owners] for k in range(len(dimensions))]
    norms = Layer(sums, [-radius] * len(sums), activation)
    return MLP([Layer(unit, None, activation), norms, Layer([[1] * len(sums)])])


@pytest.mark.parametrize(
    ("dimensions", "near", "far"),
    [
        ((0,), [2], [3]),
        ((1,), [1, 1], [2, 1]),
        ((2,), [1, 0, 1], [2, 0, 1]),
        ((1, 0), [2, 2, 0], [1, 2, 2]),
        ((1, 1), [1, 2, 1, 0], [1, 1, 2, 1]),
        ((2, 1), [1, 1, 1, 1, 0], [1, 1, 1, 1, 1]),
    ],
)
def test_products_of_spheres_and_their_complements(dimensions, near, far):
    for domain in (None, (-4, 4)):
        result = betti_numbers(near_spheres(*dimensions), level=1, domain=domain)
        assert result.complete is True
        assert result.betti == [near, far]
        assert all(piece.bounded for piece in result.components if piece.label == 0)


def test_a_tie_is_a_hole():
    """|x₁| + |x₂| > 0 misses one point, and in space one line."""
    for inputs, betti in ((2, [1, 1]), (3, [1, 1, 0])):
        unit = [[int(i == j) for j in range(inputs)] for i in range(2)]
        result = betti_numbers(MLP.of([unit, [[1, 1]]], activation=ABS), level=0)
        assert result.betti == [[0] * inputs, betti]
        assert result.euler == [0, 0]


def test_a_component_that_only_touches_a_wall_or_runs_along_a_strip_is_not_bounded():
    diamond = MLP.of([[[1, 0], [0, 1]], [[1, 1]]], activation=ABS)
    strip = MLP.of([[[1, 0], [0, 1]], [[1, 0]]], activation=ABS)
    for network, domain, bounded in (
        (diamond, (-2, 2), True),
        (diamond, (-1, 2), False),
        (strip, None, False),
    ):
        assert betti_numbers(network, level=1, domain=domain).components[0].bounded is bounded


@pytest.mark.parametrize(
    ("name", "betti"),
    [
        ("cheese-2-32-32-2", [[10, 1], [1, 9]]),
        ("linked-3-32-32-3", [[1, 2, 2], [1, 1, 0], [1, 1, 0]]),
        ("clifford-4-20-12-2", [[1, 1, 2, 1], [1, 2, 1, 0]]),
        ("torus-3-24-24-2-tanh", [[1, 1, 1], [1, 1, 0]]),
        pytest.param(
            "linked-3-32-32-3-tanh", [[1, 0, 5], [4, 0, 0], [1, 0, 0]], marks=pytest.mark.slow
        ),
    ],
)
def test_trained_networks(name, betti):
    assert betti_numbers(TRAINED / f"{name}.json").betti == betti


def test_pieces_have_the_names_that_counting_gives_them():
    for name in ("rings-2-16-16-2", "smooth-rings-2-16-16-2"):
        network = symmorse.load(CASES / "regions" / f"{name}.json")
        counted = regions.decision_regions(network).components
        pieces = topology.betti_numbers(network).components
        assert [(p.label, p.point) for p in pieces] == [(c.label, c.point) for c in counted]


def test_degenerate_networks_match_the_oracle():
    for random in map(Random, range(20)):
        comparisons.check_linear_betti(with_a_tie(degenerate_network(random), random))
    for random in map(Random, range(3)):
        comparisons.check_linear_betti(embedded(degenerate_network(random, 1), random))
        comparisons.check_linear_betti(folds(random, 3))


@pytest.mark.slow
def test_four_inputs_match_the_oracle():
    for random in map(Random, range(4)):
        comparisons.check_linear_betti(folds(random, 4, 3))


def test_the_order_of_neurons_does_not_matter():
    for random in map(Random, range(4)):
        comparisons.check_shuffled(tied_integer_network(random, 4), random)


@pytest.mark.slow
def test_smooth_shells_give_each_cavity_to_the_piece_around_it():
    """((‖x‖² − 2)² − 1)² is small on two nested shells."""
    shell = near_spheres(2, activation=SQUARE)
    nested = MLP([*shell.layers[:-1], Layer([[1]], [-1], SQUARE)], (-2, 2))
    result = betti_numbers(nested, level=Fraction(4, 5))
    assert [piece.betti for piece in result.components if piece.label == 0] == [(1, 0, 1)] * 2
    far = {(piece.betti, piece.bounded) for piece in result.components if piece.label == 1}
    assert far == {((1, 0, 0), True), ((1, 0, 1), True), ((1, 0, 1), False)}


def test_a_smooth_solid_torus_and_a_ball_differ():
    unit = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    squares = Layer([[1, 1, 0], [0, 0, 1]], [-1, 0], [SQUARE, "identity"])
    torus = MLP([Layer(unit, None, SQUARE), squares, Layer([[1, 1]])], (-2, 2))
    assert betti_numbers(torus, level=0.5).betti == [[1, 1, 0], [1, 1, 1]]
    assert betti_numbers(torus, level=1.5).betti == [[1, 0, 0], [1, 0, 1]]
    singular = betti_numbers(torus, level=1, timeout=Budget(steps=4000))
    assert singular.complete is False
    assert singular.betti is None


def test_a_cavity_may_hold_no_class():
    """Inside the unit ball, two equal outputs tie for first place."""
    squares = Layer(symmorse.Matrix.identity(3), None, SQUARE)
    network = MLP([squares, Layer([[1, 1, 1], [0, 0, 0], [0, 0, 0]], [0, 1, 1])], (-2, 2))
    assert betti_numbers(network).betti == [[1, 0, 1], [0, 0, 0], [0, 0, 0]]


def test_enclosures_agree_with_the_exact_engine():
    for seed, inputs in enumerate([2, 2, 3]):
        network = wavy(Random(seed), inputs, 3, "leaky_relu")
        assert comparisons.check_enclosures_on_a_linear_network(network)


def test_smooth_classes_agree_with_a_grid():
    for random in map(Random, range(3)):
        network = wavy(random, 2, 2, "sin")
        assert topology.betti_numbers(network).betti == comparisons.betti_on_grid(network, 400)


def test_a_graph_with_a_product():
    x = Input(2)
    ring = (x * x).sum() - 1
    result = betti_numbers(symmorse.Graph(ring * ring, (-2, 2)), level=0.25)
    assert result.betti == [[1, 1], [2, 1]]


@pytest.mark.slow
def test_a_flow():
    """The third state gathers the squared distance from the unit circle."""
    field = ["0", "0", "(h1**2 + h2**2 - 1)**2"]
    flow = NeuralODE([[1, 0], [0, 1], [0, 0]], field, [[0, 0, 1]], domain=(-1.5, 1.5))
    assert betti_numbers(flow, level=0.25).betti == [[1, 1], [2, 1]]
    in_a_window = symmorse.decision_regions(flow.on(None), level=0.25)
    assert in_a_window.bounds == ((1, None), (2, None))


def test_what_is_out_of_reach_is_undecided_with_what_was_proved():
    stopped = betti_numbers(TRAINED / "linked-3-32-32-3.json", timeout=Budget(steps=2000))
    assert stopped.complete is False
    assert stopped.classes == (None,) * 3
    assert "limit" in stopped.verdict.reason or "share" in stopped.verdict.reason
    ball = MLP.of([symmorse.Matrix.identity(4), [[1] * 4]], activation=SQUARE, domain=(-2, 2))
    smooth = betti_numbers(ball, level=1)
    assert "at most 3 dimensions" in smooth.verdict.reason
    assert [(piece.label, piece.betti) for piece in smooth.components] == [(0, None), (1, None)]
