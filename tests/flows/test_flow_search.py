import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symmorse
from symmorse import MLP, Budget, InputError, NeuralODE
from symmorse.morse.flows.search import search_flow
from tests.oracles.trajectories import Trajectories

CASES = Path(__file__).parents[1] / "cases" / "flows"
EXPECTED = json.loads((CASES / "expected.json").read_text())


def search(network, budget=None):
    return search_flow(network, network.domain, budget or Budget(steps=3e6))


def embedded(formula, inputs, domain):
    """The neural ODE whose output is the formula."""
    states = np.eye(inputs + 1)
    return NeuralODE(states[:, :-1], [*"0" * inputs, formula], states[-1:], domain=domain)


def assert_points(found, expected, slack=0.0):
    """`expected` has a pair (x, index) for each point, in order."""
    assert found.complete and len(found.points) == len(expected)
    for point, (x, index) in zip(found.points, expected, strict=True):
        assert point.index == index
        for t, (low, high) in zip(x, point.box, strict=True):
            assert low - slack <= t <= high + slack and high - low <= 1e-6 * max(1, abs(t))


def assert_critical(network, found):
    oracle = Trajectories(network)
    for point in found.points:
        truth = oracle.derivatives(np.array(point.x))
        assert np.abs(np.linalg.solve(truth.hessians[0], truth.gradients[0])).max() < 1e-6
        assert point.index == (np.linalg.eigvalsh(truth.hessians[0]) < 0).sum()
        assert point.value[0] - 1e-10 <= truth.values[0] <= point.value[1] + 1e-10


@pytest.mark.parametrize("name", [name for name in EXPECTED if EXPECTED[name]["critical_points"]])
def test_the_cases(name):
    expected = [(point["x"], point["index"]) for point in EXPECTED[name]["critical_points"]]
    assert_points(search(symmorse.load(CASES / name)), sorted(expected), slack=1e-9)


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=2), st.integers(2, 9))
def test_a_forced_decay_has_the_points_of_its_closed_form(weights, frequency):
    """Here Φ(x) = c·cos(frequency·x + phase), with c > 0."""
    decay, phase = weights[0] / 3, weights[1] / 7 + 0.01
    field = ["0", f"({decay})*h2 + (1 + t)*cos({frequency}*h1 + ({phase}))"]
    found = search(NeuralODE([[1], [0]], field, [[0, 1]], domain=(-2, 2)))
    points = [([(k * math.pi - phase) / frequency], 1 - k % 2) for k in range(-9, 10)]
    assert_points(found, [point for point in points if abs(point[0][0]) < 2], slack=1e-14)


@pytest.mark.parametrize(
    "network",
    [
        NeuralODE([[1], [0]], ["-h1/10", "-50*(h2 - cos(3*h1))"], [[0, 1]], domain=(-2, 2.1)),
        NeuralODE([[1], [0]], ["h2", "-sin(h1)"], [[1, 0]], T=15, domain=(-2, 2.1)),
        NeuralODE(
            [[1], [1]],
            MLP.of(
                [[[2, 0], [1, -1]], [[2, 1], [-1, 2]], [[0, 1], [-3, 1]]],
                activation=["tanh", {"expr": "t*sigmoid(t)"}],
            ),
            [[0, 1]],
            domain=(-1, 1.1),
        ),
    ],
    ids=["stiff", "long", "deep"],
)
def test_each_turn_of_the_sampled_output_is_a_point(network):
    found, oracle = search(network), Trajectories(network, 1e-7)
    grid = np.linspace(*map(float, network.domain.sides[0]), 60)
    rises = np.diff([oracle.values([x])[0] for x in grid]) > 0
    assert found.complete and len(found.points) == np.diff(rises).sum() > 0
    assert_critical(network, found)


def test_three_inputs():
    field = ["h2/2", "-sin(h1)/2", "h1/5 - h3/3", "cos(2*h1) + h2**2 + h3**3 - h3"]
    network = NeuralODE(np.eye(4)[:, :3], field, [[0, 0, 0, 1]], domain=(-1.5, 1.5))
    found = search(network)
    assert found.complete and sorted(point.index for point in found.points) == [1, 2]
    assert_critical(network, found)


@pytest.mark.parametrize(
    ("formula", "domain", "expected"),
    [
        ("cos(h1)", (-100, 100), [([k * math.pi], 1 - k % 2) for k in range(-31, 32)]),
        ("(h1 - 3)**2", (-(10**9), 10**9), [([3], 0)]),
        ("h1**2", ("-1e-12", "2e-12"), [([0], 0)]),
        ("h1**3 - 3e-14*h1", (-1, 1), [([-1e-7], 1), ([1e-7], 0)]),
        ("1e-30*h1*log(h1)", ("0.01", 1), [([1 / math.e], 0)]),
        ("exp(h1)", (-1, 1), []),
    ],
)
def test_extreme_scales(formula, domain, expected):
    assert_points(search(embedded(formula, 1, domain)), expected, slack=1e-13)


@pytest.mark.parametrize(
    ("formula", "inputs", "x"), [("h1**4", 1, [0]), ("(h1**2 + h2**2 - 1)**2", 2, [0.6, 0.8])]
)
def test_degenerate_points_stay_in_open_boxes(formula, inputs, x):
    found = search(embedded(formula, inputs, (-2, 1.5)))
    assert any(
        all(low <= t <= high for t, (low, high) in zip(x, box, strict=True))
        for box in found.open_boxes
    )


def test_a_blow_up_leaves_the_search_open_and_is_named():
    found = search(NeuralODE([[1], [0]], ["h1**2", "h1**2"], [[0, 1]], domain=(-1, 2)))
    assert [point.index for point in found.points] == [0] and "too short" in found.reason
    assert min(box[0][0] for box in found.open_boxes) <= 1


def test_a_step_limit_gives_the_same_partial_result_twice():
    network = symmorse.load(CASES / "timedep.json")
    first, second = (search(network, Budget(steps=4000)) for _ in range(2))
    assert first == second and not first.complete and "step limit" in first.reason


def test_several_outputs_are_refused():
    with pytest.raises(InputError, match="one output"):
        search(NeuralODE([[1]], ["h1"], [[1], [2]], domain=(0, 1)))
