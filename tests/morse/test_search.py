"""The box search on MLPs: known answers, a slow oracle, and the places where doubles fail."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import assume, given
from hypothesis import strategies as st

from symmorse.budget import Budget
from symmorse.enclosure import jet_at, values_at
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.errors import InputError
from symmorse.exact import fraction
from symmorse.morse.search.mlp import MlpProblem, search_mlp
from symmorse.morse.search.zero_tests import has_no_zero
from symmorse.networks import MLP, Box, Graph, Input, Layer, load
from tests.oracles.box_search import (
    SMOOTH,
    critical_points_slowly,
    proved_point,
    random_network,
    residual_network,
)

pytestmark = pytest.mark.filterwarnings("error")

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "morse" / "expected.json").read_text())
seeds = st.integers(0, 2**32)


def search(network, domain=(-3, 3), steps=200_000):
    return search_mlp(network, Box.of(domain, network.inputs), Budget(steps=steps))


def bumps(*heights, steepness=1):
    """Σ heightᵢ (tanh(k xᵢ + k) − tanh(k xᵢ − k)), whose only critical point is the origin."""
    W = np.repeat(np.eye(len(heights)) * steepness, 2, 0)
    output = [sign * Fraction(height) for height in heights for sign in (1, -1)]
    return MLP.of([W, [output]], [[steepness, -steepness] * len(heights), [0]])


def holds(box, x):
    return all(low <= t <= high for (low, high), t in zip(box, x, strict=True))


def confirmed(network, point, radius=1e-11):
    """Arb proves the point, its index and its value."""
    x, index = proved_point(network, [arb(t, radius) for t in point.x])
    assert holds(point.box, x) and index == point.index
    assert holds([point.value], values_at(network, x))
    assert all(high - low <= 1e-6 * max(1, abs(low)) for low, high in point.box)
    return x


@pytest.mark.parametrize("name", EXPECTED)
def test_trained_networks(name):
    network = load(CASES / "morse" / name)
    found, expected = search(network, network.domain), EXPECTED[name]["critical_points"]
    assert found.complete and found.reason is None and len(found.points) == len(expected)
    for known in expected:
        (point,) = (point for point in found.points if math.dist(point.x, known["x"]) < 1e-7)
        assert point.index == known["index"]


@given(seeds, st.sampled_from([[1, 5, 1], [1, 3, 3, 1], [2, 4, 1], [2, 3, 3, 1]]))
def test_against_the_slow_search(seed, widths):
    network = random_network(seed, widths, [*SMOOTH, "tanh"], 1.5, typed=seed % 2)
    box = Box.of(("-4/3", 1.7), widths[0])
    expected = critical_points_slowly(network, box, 600)
    assume(expected is not None)
    found = search(network, box)
    assert found.complete and len(found.points) == len(expected)
    for x, index in expected:
        assert [point.index for point in found.points if holds(point.box, x)] == [index]


@given(
    seeds, st.sampled_from([1, 3, 30, 1000]), st.sampled_from([[2, 6, 1], [3, 7, 1], [2, 4, 4, 1]])
)
def test_no_box_around_a_critical_point_is_excluded(seed, scale, widths):
    network, random = random_network(seed, widths, SMOOTH[:2], scale), np.random.default_rng(seed)
    problem = MlpProblem(network)
    for point in search(network, steps=1500).points:
        radii = 10 ** random.uniform(-7, 1, (100, 1)) * random.uniform(0.1, 1, (100, widths[0]))
        boxes = Ball(point.x + radii * random.choice([-0.99, 0.3, 0.99], radii.shape), radii)
        assert not quiet(problem.excludes)(boxes).any()
        assert not quiet(has_no_zero)(quiet(problem.linearize)(boxes).terms).any()


@pytest.mark.parametrize(
    "network",
    [
        random_network(0, [2, 8, 1], ["tanh"], 1000),
        random_network(0, [1, 8, 1], ["sigmoid"], 1e5),
        random_network(1, [2, 8, 8, 1], ["elu"]),
        random_network(2, [2, 6, 6, 1], [*SMOOTH, "elu", "identity"]),
        random_network(0, [2, 4, 1], [{"expr": "sin(t)"}]),
        random_network(3, [2, 6, 6, 6, 6, 6, 1], ["tanh"]),
    ],
    ids=["saturated", "steps", "elu", "mixed", "custom", "deep"],
)
def test_arb_confirms_each_point(network):
    found = search(network)
    assert found.complete and found.points
    for point in found.points:
        confirmed(network, point, 1e3 * max(high - low for low, high in point.box))


def test_a_deep_network_needs_few_boxes():
    found = search(random_network(1, [2, *[8] * 16, 1], ["tanh"], 0.45), (-2, 2), steps=3000)
    assert found.complete


def test_a_ridge_in_a_later_layer_is_followed():
    assert search(random_network(6, [2, 3, 3, 3, 1], ["tanh"], 5), steps=100_000).complete


def test_a_long_search_proves_the_easy_points_first(monkeypatch):
    monkeypatch.setattr("symmorse.morse.search.driver._LONG_SEARCH", 1)
    network = load(CASES / "morse" / "camel-2-32-32-tanh.json")
    whole, partial = (search(network, network.domain, steps) for steps in (10_000, 129))
    assert whole.complete and len(whole.points) == 15 and len(partial.points) > 10
    assert_nothing_lost(partial, whole)


def test_many_inputs_are_excluded_along_a_direction():
    assert search(random_network(0, [8, 10, 1], ["tanh"]), (-1, 1), steps=2000).complete


def test_small_random_networks_are_decided():
    assert all(search(random_network(seed, [2, 5, 1], ["tanh"])).complete for seed in range(100))


@pytest.mark.parametrize(
    ("network", "index"),
    [
        (bumps(1, -1, 1), 2),
        (bumps("1e500", "1e500"), 2),
        (bumps("-1e-500", "1e-540"), 1),
        (bumps(-1, steepness=5000), 0),
        (MLP([*bumps(1, 1).layers, Layer([[-900]], [0], "sigmoid")]), 0),
        (MLP([*bumps(1, 1).layers, Layer([[1]], [1], {"expr": "t**2"})]), 2),
        (MLP([Layer([[1, 1], [0, 2]], None, "identity"), *bumps(1, -1).layers]), 1),
    ],
    ids=["plain", "huge", "tiny", "underflow", "final", "final custom", "affine"],
)
def test_a_point_on_every_splitting_plane_is_found_once(network, index):
    found = search(network, (-2, 2))
    (point,) = found.points
    assert found.complete and point.index == index and holds(point.box, [0] * network.inputs)


def test_weights_beyond_the_range_of_doubles():
    shrink, grow = Layer([["1e-400"]], None, "tanh"), Layer([["1e400"]])
    found = search(MLP([shrink, grow, *bumps(1).layers]), (-1, 2))
    assert found.complete and [point.index for point in found.points] == [1]


@pytest.mark.parametrize("digits", [6, 9, 14])
def test_close_points_are_separated(digits):
    network = MLP.of([[[1], [2]], [[Fraction(3, 2 * 100**digits) - 2, 1]]])
    found = search(network)
    assert found.complete and [point.index for point in found.points] == [0, 1]
    assert [point.x[0] * 10**digits for point in found.points] == pytest.approx([-0.5, 0.5], 1e-3)


def test_a_point_within_rounding_of_a_wall():
    network = MLP.of([[[1], [2]], [[-1, 1]]])
    (point,) = search(network, (0, 3)).points
    with ctx.workprec(128):
        root = fraction(confirmed(network, point)[0].mid())
    for offset, count in (Fraction(1, 10**22), 1), (-Fraction(1, 10**22), 0):
        for domain in (0, root + offset), (root - offset, 3):
            found = search(network, domain)
            assert found.complete and len(found.points) == count


def test_a_point_on_a_wall_is_never_listed():
    network = MLP([Layer([[1]], ["-1/3"]), *bumps(1).layers])
    found = search(network, ("1/3", 1))
    assert not found.points and "boundary" in found.reason
    assert holds(found.open_boxes[0], [Fraction(1, 3)])


def test_a_degenerate_point_leaves_one_small_box_and_the_rest_is_finished():
    # The gradient is (x²(x − 1), y).
    quartic = Layer(np.eye(2), None, [{"expr": "t**4/4 - t**3/3"}, {"expr": "t**2/2"}])
    budget = Budget(steps=10**6)
    found = search_mlp(MLP([quartic, Layer([[1, 1]])]), Box.of((-2, 2.1), 2), budget)
    (point,), (box,) = found.points, found.open_boxes
    assert holds(point.box, [1, 0]) and holds(box, [0, 0]) and np.ptp(box, axis=1).max() < 1e-6
    assert "degenerate" in found.reason and budget.steps_left > 10**6 - 3000


def test_a_critical_line_is_given_up_early_and_stays_covered():
    budget = Budget(steps=10**6)
    found = search_mlp(bumps(1).restricted([0], [[1], [2]]), Box.of((-3, 3), 2), budget)
    assert not found.points and budget.steps_left > 10**6 - 20_000
    assert sum(np.ptp(box, axis=1).prod() for box in found.open_boxes) < 2
    for y in np.linspace(-1.5, 1.5, 101):
        assert any(holds(box, [-2 * y, y]) for box in found.open_boxes)


@pytest.mark.parametrize(
    "network",
    [
        MLP.of([[[1], [-1]], [[1, 1]]], activation="elu"),
        MLP.of([[[1], [-1]], [[1, 1]]], activation="relu"),
        MLP.of([[[1], [1]], [[1, -1]]]),
        MLP.of([[[1], [1]], [[1, 1]]], [[-4, 4], [0]], activation={"expr": "log(t)"}),
    ],
    ids=["elu kink", "relu kink", "constant", "undefined"],
)
def test_what_is_not_a_morse_point_stays_open(network):
    found = search(network)
    assert not found.points and any(holds(box, [0]) for box in found.open_boxes)


def assert_nothing_lost(partial, whole):
    assert not partial.complete
    for point in whole.points:
        boxes = [*partial.open_boxes, *(other.box for other in partial.points)]
        assert any(holds(np.add(box, [-1e-9, 1e-9]), point.x) for box in boxes)


def test_a_step_limit_is_repeatable_and_loses_nothing():
    network = load(CASES / "morse" / "camel-2-32-32-tanh.json")
    whole = search(network, network.domain)
    for steps in 0, 10, 150, 270:
        partial = search(network, network.domain, steps)
        assert partial == search(network, network.domain, steps) and "step limit" in partial.reason
        assert_nothing_lost(partial, whole)
    assert partial.points


@pytest.mark.parametrize("call", [1, 3, 6])
def test_ctrl_c_returns_what_is_proved(call, monkeypatch):
    network = load(CASES / "morse" / "camel-2-32-32-tanh.json")
    whole, linearize, calls = search(network, network.domain), MlpProblem.linearize, []

    def interrupted(self, boxes):
        calls.append(boxes)
        if len(calls) == call:
            raise KeyboardInterrupt
        return linearize(self, boxes)

    monkeypatch.setattr(MlpProblem, "linearize", interrupted)
    partial = search(network, network.domain)
    assert partial.reason == "interrupted"
    assert_nothing_lost(partial, whole)


def test_progress_rises_to_one():
    shares = []
    budget = Budget(progress=lambda _, share: shares.append(share))
    search_mlp(random_network(0, [2, 8, 8, 1], ["tanh"]), Box.of((-3, 3), 2), budget)
    assert len(shares) > 1 and shares[-1] == pytest.approx(1)


def test_limits():
    assert "32 inputs" in search(random_network(0, [100, 2, 1])).reason
    assert "range of double" in search(bumps(1), (0, "1e400")).reason
    with pytest.raises(InputError, match="one output"):
        search(random_network(0, [2, 2, 2]))


@pytest.mark.parametrize(
    "network",
    [
        residual_network(3, 4, 14),
        residual_network(0, 4, 3, "gelu", lambda h: h.layer_norm()),
        residual_network(1, 4, 2, "mish", lambda h: (h * 100).rms_norm()),
    ],
    ids=["deep", "layer norm", "rms norm"],
)
def test_a_residual_network_added_to_its_mirror_image(network):
    x = Input(2)
    even = Graph(x.through(network) + (-x).through(network))
    found = search_mlp(even, Box.of(("-1/4", "1/3"), 2), Budget(steps=5000))
    assert found.complete
    (origin,) = (point for point in found.points if np.abs(point.x).max() < 1e-9)
    hessian = np.array(jet_at(even, [0, 0]).hessian.tolist(), dtype=float)
    assert origin.index == (np.linalg.eigvalsh(hessian) < 0).sum()
