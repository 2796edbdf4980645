"""Extrema, merge trees and piecewise-linear critical cells."""

import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import symmorse
from symmorse import MLP, Budget, InputError, Layer, topology
from symmorse.analysis import barcode, extrema
from symmorse.report.of_topology import kind_of_cell
from symmorse.topology.result import FacePoint
from symmorse.topology.smooth import connections
from symmorse.topology.smooth.surface import Surface
from tests.commands import CASES
from tests.topology import comparisons
from tests.topology.comparisons import typed_scalar, wavy

SQUARE = {"expr": "t**2"}
ABS = {"name": "leaky_relu", "alpha": -1}


def holds(bounds, value, width=1e-8):
    return bounds[0] <= value <= bounds[1] and bounds[1] - bounds[0] <= width


def double_well(tilt=0):
    """(x² − 1)² + y² + tilt·x."""
    first = Layer([[1, 0], [0, 1], [1, 0]], None, [SQUARE, SQUARE, "identity"])
    second = Layer([[1, 0, 0], [0, 1, tilt]], [-1, 0], [SQUARE, "identity"])
    return MLP([first, second, Layer([[1, 1]])], (-2, 2))


def test_extrema_lie_inside_on_walls_and_at_inexact_corners():
    result = extrema(double_well(), domain=[("1/3", "7/3"), ("1/7", "2/3")])
    assert result.complete is True
    assert holds(result.minimum.value, Fraction(1, 49))
    assert result.minimum.point[1] == Fraction(1, 7)
    assert result.minimum.x[0] == pytest.approx(1, abs=1e-5)
    assert holds(result.maximum.value, Fraction(40, 9) ** 2 + Fraction(4, 9))
    assert result.maximum.point == (Fraction(7, 3), Fraction(2, 3))


def test_extrema_need_no_isolated_critical_point():
    valley = MLP([Layer([[1, 0, 0]], [-0.3], SQUARE), Layer([[1]], None, "tanh")], (-1, 1))
    result = extrema(valley)
    assert holds(result.minimum.value, 0)
    assert result.maximum.value == pytest.approx([math.tanh(1.69)] * 2)
    assert not barcode(valley).complete


def test_constants_and_ridges_have_extrema():
    constant = extrema(MLP.of([[[1, 1], [1, 1]], [[1, -1]]], domain=(-1, 1)))
    assert constant.complete
    assert holds(constant.maximum.value, 0)
    ridge = extrema(MLP.of([[[1, 1, -2]] * 2, [[1, -1]]], [[1, -1], [0]], domain=(-1, 1)))
    assert ridge.complete
    assert ridge.maximum.value == pytest.approx([2 * math.tanh(1)] * 2)
    assert np.dot(ridge.maximum.x, [1, 1, -2]) == pytest.approx(0, abs=1e-5)


def test_many_inputs_get_bounds_and_a_good_point():
    weights = np.random.default_rng(0).normal(size=(2, 100)) / 50
    result = extrema(MLP.of([weights, [[1, 0]]], domain=(0, 1)))
    assert not result.complete
    assert holds(result.maximum.value, math.tanh(weights[0].clip(0).sum()) - 1e-15, 1e-9)


def test_a_time_out_keeps_true_bounds():
    file = CASES / "morse" / "styblinski-3-32-32-tanh.json"
    for steps in (0, 100, 1000):
        result = extrema(file, timeout=Budget(steps=steps))
        assert result.complete is False
        assert holds(result.minimum.value, -3.029822156378, math.inf)
        assert holds(result.maximum.value, 3.066214899041, math.inf)


def test_an_undefined_network_has_no_extrema():
    result = extrema(MLP([Layer([[1]], None, {"expr": "log(t)"})], (-1, 1)))
    assert not result.complete
    assert "undefined" in result.verdict.reason


def test_a_box_and_one_output_are_needed():
    with pytest.raises(InputError, match="closed box"):
        extrema(double_well().on(None))
    with pytest.raises(InputError, match="2 outputs"):
        barcode(double_well().then([[1], [2]]))


def test_equal_wells_are_reported_together():
    first, second = barcode(double_well()).bars
    assert (first.tied, second.tied, second.joins) == (True, True, 0)
    assert holds(second.birth, 0)
    assert holds(second.barrier, 1)
    assert sorted(round(bar.minimum.x[0]) for bar in (first, second)) == [-1, 1]


def test_a_wall_makes_minima_and_saddles():
    result = barcode(double_well(Fraction(1, 10)), domain=[(-2, "1/2"), ("1/2", 1)])
    deep, shallow = result.bars
    assert (deep.minimum.walls, shallow.minimum.walls) == ((0, -1), (1, -1))
    assert shallow.saddle.walls == (0, -1)
    assert holds(shallow.birth, Fraction(9, 16) + Fraction(1, 4) + Fraction(1, 20))
    assert not shallow.tied


def test_the_six_humped_camel():
    result = barcode(CASES / "morse" / "camel-2-32-32-tanh.json")
    births = [-1.80527, -1.79198, -1.05461, -1.01228, 0.67319, 0.69102]
    deaths = [-1.00625, -0.55631, -0.5554, 0.8005, 0.77241]
    assert [bar.birth[0] for bar in result.bars] == pytest.approx(births, abs=1e-5)
    assert [bar.death[0] for bar in result.bars[1:]] == pytest.approx(deaths, abs=1e-5)
    assert len(result.connections) == 7


def test_a_polygon_that_crosses_a_ridge_is_not_accepted():
    network = double_well()
    surface = Surface(network, network.domain, Budget())
    top = FacePoint((0.5, 0.0), ((0.5, 0.5), (0, 0)), (0.99, 0.99), 1, (0, 0))
    end = FacePoint((1.0, 0.0), ((1, 1), (0, 0)), (0, 0), 0, (0, 0))
    ways = [np.array([[0.5, 0], [1, 0]]), np.array([[-0.5, 0], [1, 0]])]
    with np.errstate(all="ignore"):
        assert connections._stay_below(surface, ways, [top] * 2, [end] * 2).tolist() == [
            True,
            False,
        ]


def test_smooth_landscapes_agree_with_a_grid_and_with_betti_numbers():
    for seed, (inputs, activation) in enumerate([(1, "sin"), (2, "tanh"), (2, "sin")]):
        random = Random(seed)
        assert comparisons.check_smooth_landscape(wavy(random, inputs, 1, activation), random)


@pytest.mark.slow
def test_the_pendulum():
    flow = symmorse.example("pendulum")
    (peak,) = (p for p in symmorse.critical_points(flow).points if p.index == 1)
    assert extrema(flow).maximum.value == pytest.approx(peak.value)
    assert barcode(flow).bars[1].death == pytest.approx(peak.value)


def test_linear_landscapes_match_the_oracle():
    for random in map(Random, range(12)):
        network = typed_scalar(random)
        comparisons.check_linear_landscape(network.on(network.domain or (-2, 3)))
        comparisons.check_critical_cells(network)


def test_a_final_sigmoid_keeps_a_relu_landscape_exact():
    wells = [Layer([[1]], None, ABS), Layer([[1]], [-1], ABS)]
    bars = barcode(MLP([*wells, Layer([[1]], None, "sigmoid")], (-3, 2))).bars
    assert [bar.birth for bar in bars] == [(0.5, 0.5)] * 2
    assert bars[1].death == pytest.approx([1 / (1 + math.exp(-1))] * 2)


@pytest.mark.parametrize(
    ("rows", "activation", "weights", "kinds", "indices"),
    [
        ([[1, 0], [0, 1]], ABS, [1, 1], ["minimum"], (1, 0, 0)),
        ([[1, 0], [0, 1]], ABS, [-1, -2], ["maximum"], (0, 0, 1)),
        ([[1, 0], [0, 1]], ABS, [1, -1], ["saddle"], (0, 1, 0)),
        ([[1, 0]], ABS, [1], ["flat minimum"], (1, 0, 0)),
        ([[1, 0], [0, 1]], "relu", [1, 1], ["flat minimum"], (1, 0, 0)),
        ([[1, 0], [0, 1]], "relu", [1, -1], ["terrace"], (0, 0, 0)),
        ([[1, 0], [-1, 0]], "relu", [1, -1], [], None),
        ([[3, 0], [0, 3], [2, 2], [2, -2]], ABS, [1, 1, -1, -1], ["multiple saddle"], (0, 3, 0)),
    ],
)
def test_kinds_of_critical_cells(rows, activation, weights, kinds, indices):
    for domain in (None, (-1, 2)):
        result = topology.critical_cells(MLP.of([rows, [weights]], None, activation, domain))
        assert result.complete is True
        assert list(map(kind_of_cell, result.cells)) == kinds
        assert all(cell.indices == indices for cell in result.cells)
