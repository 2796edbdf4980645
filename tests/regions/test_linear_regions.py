import json
import pickle
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise
from math import comb
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse.budget import Budget, OutOfReach
from symmorse.errors import InputError
from symmorse.networks import MLP, Layer, load
from symmorse.regions import count_linear_regions, decision_regions, label_at, limits
from symmorse.regions.linear import patches, patterns, tapering
from symmorse.regions.linear.skeleton import Skeleton
from symmorse.regions.linear.stages import preactivations
from tests.regions.degenerate import (
    check_against_oracle,
    degenerate_network,
    embedded,
    gaussian_network,
    rescaled,
)

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = {
    CASES / folder / name: expected
    for folder in ("small-regions", "regions")
    for name, expected in json.loads((CASES / folder / "expected.json").read_text()).items()
    if load(CASES / folder / name).is_piecewise_linear
}
randoms = st.integers(0, 2**32).map(Random)


def case(name):
    return load(next(path for path in EXPECTED if path.stem == name))


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: path.stem)
def test_known_counts(path):
    network, expected = load(path), EXPECTED[path]
    result = decision_regions(network)
    assert result.verdict.is_proved
    assert result.counts == expected["components"]
    assert result.linear_regions == expected.get("linear_regions", result.linear_regions)
    assert len(result.components) == sum(result.counts)
    for component in result.components:
        assert label_at(network, component.point) == component.label
        assert network.domain is None or component.point in network.domain


@given(randoms)
def test_degenerate_networks_match_the_oracle(random):
    for _ in range(3):
        check_against_oracle(degenerate_network(random), random)


@given(randoms)
def test_low_rank_on_a_box_matches_the_oracle(random):
    check_against_oracle(embedded(degenerate_network(random), random), random)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_class_ends_at_a_slanted_wall(sign):
    """The box maps onto a hexagon, on which |y₁ − y₂| < 6."""
    sums = Layer([[1] * 6 + [0] * 3, [0] * 3 + [1] * 6], [6, 6], "relu")
    for level, counts in ((5, [1, 1]), (6, [0, 1])):
        network = MLP([sums, Layer([[sign, -sign], [0, 0]], [0, level])], (-1, 1))
        assert decision_regions(network, Budget(steps=1000)).counts == counts


@given(randoms)
def test_weights_beyond_doubles_match_the_oracle(random):
    check_against_oracle(rescaled(degenerate_network(random, 2), random), random)


@given(randoms)
def test_patches_match_the_oracle(random):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patches, "MOST_ENTRIES", 30)
        check_against_oracle(degenerate_network(random), random)


@pytest.mark.parametrize("name", ["checker-2-24-24-2", "integer-3-8-8-3", "shells-3-32-32-2"])
def test_patches_change_no_count(name, monkeypatch):
    whole = decision_regions(case(name))
    monkeypatch.setattr(patches, "MOST_ENTRIES", whole.linear_regions * 4)
    glued = decision_regions(case(name))
    assert (glued.counts, glued.linear_regions) == (whole.counts, whole.linear_regions)


@given(randoms)
def test_float_tables_enclose_the_exact_values(random):
    cut = Skeleton.cut

    def checked_cut(skeleton, neuron):
        cut(skeleton, neuron)
        step, vertices = skeleton.step, skeleton.vertices
        for vertex in range(skeleton.vertex_count)[-12:]:
            ray = skeleton.ray(vertex)
            scale = step.divisor * step.frame.gauge(ray)
            row = vertices.values[vertex], vertices.radii[vertex], preactivations(step.stages, ray)
            for value, radius, exact in zip(*row, strict=True):
                error = abs(Fraction(value) - Fraction(int(exact), scale))
                assert error < radius or error == radius == value == 0

    domain = random.choice([None, (-2, 3)])
    smooth = gaussian_network([2, 5, 5, 5, 3], random.getrandbits(32), "leaky_relu", domain)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Skeleton, "cut", checked_cut)
        for network in (smooth, rescaled(degenerate_network(random), random)):
            assert decision_regions(network, None).complete


def test_hash_collisions_are_noticed(monkeypatch):
    sound = patterns._hash

    def feeble_at_first(words, seed):
        return patterns.Hash._make(part << (0 if seed else 58) for part in sound(words, seed))

    monkeypatch.setattr(patterns, "_hash", feeble_at_first)
    result = decision_regions(case("blobs-2-16-16-3"))
    assert (result.linear_regions, result.counts) == (540, [1, 1, 2])


@pytest.mark.parametrize(("inputs", "neurons"), [(1, 70), (2, 70), (3, 33), (7, 12), (40, 5)])
def test_generic_hyperplanes_follow_the_binomial_sum(inputs, neurons):
    network = gaussian_network([inputs, neurons, 1], seed=1)
    assert count_linear_regions(network) == sum(comb(neurons, k) for k in range(inputs + 1))


def test_a_sawtooth_has_a_component_for_each_half_tooth():
    biases = [0, Fraction(-1, 2)]
    layers = [Layer([[1], [1]], biases, "relu"), *[Layer([[2, -4], [2, -4]], biases, "relu")] * 7]
    result = decision_regions(MLP([*layers, Layer([[2, -4], [0, 0]], [0, "2/3"])], (0, 1)))
    assert (result.linear_regions, result.counts) == (256, [128, 129])
    along = sorted(result.components, key=lambda component: component.point)
    assert all(a.label != b.label for a, b in pairwise(along))


def test_a_wide_box_behind_two_neurons_needs_no_corners():
    sums = Layer([[1] * 300, [1, -1, 0] * 100], activation="identity")
    fold = Layer([[1, 0], [-1, 0], [0, 1]], activation="relu")
    for level, counts in ((299, [2, 1]), (300, [0, 1])):
        network = MLP([sums, fold, Layer([[1, 1, 0], [0, 0, 0]], [0, level])], (-1, 1))
        result = decision_regions(network)
        assert (result.linear_regions, result.counts) == (4, counts)
        assert all(c.point in network.domain for c in result.components)
        assert all(label_at(network, c.point) == c.label for c in result.components)


def test_pieces_that_touch_at_a_point_border_unless_it_is_on_a_wall():
    network = case("trap-touch-at-point")
    assert decision_regions(network).graph().number_of_edges() == 6
    graph = decision_regions(network.on([(0, 1), (-1, 1)])).graph()
    assert len(graph) == 3
    assert [graph.nodes[i]["label"] != graph.nodes[j]["label"] for i, j in graph.edges] == [
        True
    ] * 2


def test_results_can_be_pickled_with_their_borders():
    result = decision_regions(case("trap-three-lines"))
    assert pickle.loads(pickle.dumps(result)).find_borders(Budget()) == result.find_borders(
        Budget()
    )


def assert_honest(result, reason):
    assert result.verdict.is_undecided and reason in result.verdict.reason
    assert not result.complete and result.linear_regions is None and result.find_borders is None
    assert all(label_at(result.network, c.point) == c.label for c in result.components)


def test_the_step_limit_leaves_bounds_and_points():
    result = decision_regions(case("checker3-2-64-64-64-3"), Budget(steps=5000))
    assert_honest(result, "step limit")
    assert result.bounds == ((1, None),) * 3
    assert count_linear_regions(result.network, Budget(steps=5000)) is None


def test_many_inputs_are_out_of_reach_at_once():
    budget = Budget(steps=10**6)
    result = decision_regions(gaussian_network([784, 40, 4], 0, domain=(0, 1)), budget)
    assert_honest(result, "40 dimensions")
    assert [component.label for component in result.components] == [0, 1, 2, 3]
    assert budget.steps_left > 0.99 * 10**6


def test_the_memory_limit_holds(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    assert_honest(decision_regions(case("iris-4-16-16-3")), "memory")


def test_an_interrupt_keeps_the_finished_classes():
    def progress(activity, fraction):
        if activity == "joining components" and fraction:
            raise KeyboardInterrupt

    budget = Budget(progress=progress)
    result = decision_regions(case("rings-2-16-16-2"), budget)
    assert_honest(result, "interrupted")
    assert budget.interrupted and result.bounds == ((4, 4), (0, None))


def test_a_box_with_too_many_facets_is_out_of_reach():
    assert_honest(decision_regions(gaussian_network([50, 4, 2], 0, domain=(0, 1))), "39,200 facets")


def test_a_cut_that_would_overrun_the_time_limit_is_not_started():
    with pytest.raises(limits.OutOfReach, match="time limit"):
        limits.require_time(1000, Budget(500))


def test_bad_networks_are_refused():
    with pytest.raises(InputError, match="at least 2 outputs"):
        decision_regions(MLP([Layer([[1]])]))
    with pytest.raises(InputError, match="got tanh"):
        count_linear_regions(MLP.of([np.eye(2), np.eye(2)]))
    with pytest.raises(InputError, match="symbol"):
        decision_regions(MLP.symbolic([1, 2, 2], "relu"))


def test_a_count_imports_nothing_heavy():
    program = (
        "import sys; from symmorse.networks import MLP; from symmorse.regions import *;"
        "assert decision_regions(MLP.of([[[1]], [[1], [2]]], activation='relu')).counts == [0, 1];"
        "print(sorted({'scipy', 'sympy', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@given(randoms)
def test_the_order_of_neurons_changes_no_count(random):
    """On integer networks too large for the oracle, whose patterns take several words."""
    widths = random.choice([[2, 40, 6, 3], [3, 9, 9, 3], [4, 6, 6, 2]])
    numbers, domain = np.random.default_rng(random.getrandbits(32)), random.choice([None, (-1, 2)])
    weights = [numbers.integers(-2, 3, (m, n)) for n, m in pairwise(widths)]
    biases = [numbers.integers(-1, 2, m) for m in widths[1:]]
    orders = [numbers.permutation(m) for m in widths]
    plain = decision_regions(MLP.of(weights, biases, "relu", domain))
    weights = [W[np.ix_(i, j)] for W, (j, i) in zip(weights, pairwise(orders), strict=True)]
    biases = [b[order] for b, order in zip(biases, orders[1:], strict=True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patches, "MOST_ENTRIES", 4000)
        shuffled = decision_regions(MLP.of(weights, biases, "relu", domain))
    assert shuffled.linear_regions == plain.linear_regions
    assert shuffled.counts == [plain.counts[label] for label in orders[-1]]


def test_a_tapered_layer_has_the_same_regions(monkeypatch):
    """With a repeated and a reversed neuron, and one that has no kink."""
    for random in map(Random, range(6)):
        rows = [[random.randint(-2, 2) for _ in range(4)] for _ in range(7)]
        rows += [rows[0], [-2 * w for w in rows[1]]]
        sigmas = [random.choice(["relu", "leaky_relu"]) for _ in rows[1:]]
        wide = Layer([row[:-1] for row in rows], [row[-1] for row in rows], [*sigmas, "identity"])
        scores = Layer([[random.randint(-3, 3) for _ in rows] for _ in range(2)], [0, 1])
        network = MLP([wide, scores], random.choice([None, (-2, 2)]))
        results = []
        for narrow in (1, 100):
            monkeypatch.setattr(tapering, "NARROW", narrow)
            results.append(decision_regions(network))
        assert len({(found.bounds, found.linear_regions) for found in results}) == 1


def test_borders_obey_a_time_limit():
    result = decision_regions(load(CASES / "regions" / "rings-2-16-16-2.json"))
    with pytest.raises(OutOfReach):
        result.graph(Budget(steps=10))
