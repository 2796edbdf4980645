from fractions import Fraction as F

import numpy as np

from symmorse import MLP, Graph, Input, analyze, example
from symmorse.analysis.families import stable_radius
from tests.oracles.families import counts


def test_a_small_radius_is_stable_and_a_large_one_is_not():
    network = example("himmelblau")
    assert analyze(network, radius="1e-5").stable is True
    result = analyze(network, radius="0.2")
    other = result.stability.verdict.witness
    assert counts(other) != result.indices
    for mine, theirs in zip(network.layers, other.layers, strict=True):
        assert max(map(abs, (mine.W - theirs.W).entries + (mine.b - theirs.b).entries)) <= F(1, 5)


def test_the_largest_radius_stops_where_a_point_reaches_a_wall():
    """(wx + b)² has its minimum at −b/w, which reaches a wall once the radius is 1/2."""
    network = Graph(Input(1).dense([[1]]) ** 2, (-1, 1))
    assert F(1, 10) < stable_radius(network).radius < F(1, 2)
    assert analyze(network, radius="0.51").stable is False


def test_the_largest_radius_stops_at_a_fold():
    """x³ − wx loses its points once the radius is w."""
    x = Input(1)
    network = Graph(x * x * x - x.dense([["0.1"]]), (-1, 1))
    assert F(9, 100) <= stable_radius(network).radius < F(1, 10)


def test_full_rank_is_stable_on_the_whole_space():
    network = MLP.of([np.eye(2), [[1, 1]]])
    assert analyze(network, radius="0.49").stable is True
    assert analyze(network, radius="0.5").stable is not True


def test_both_rows_of_a_difference_may_move():
    network = MLP.of([[[1]], [["0.55"], ["0.45"]]], domain=(-1, 1))
    assert analyze(network, output="0-1", radius="0.005").stable is True
    assert analyze(network, output="0-1", radius="0.06").stable is not True
    assert stable_radius(network, output="0-1").radius < F(1, 20)


def test_a_slice_keeps_the_radius_on_the_weights_that_were_given():
    """Along (0, 0) to (100, 0) the first weight counts a hundredfold, but only 0.01 from 0."""
    network = MLP.of([[["0.01", 0]], [[1]]])
    through = [(0, 0), (100, 0)]
    assert analyze(network, through=through, radius="0.02").stable is not True
    assert analyze(network, through=through, radius="0.0001").stable is True
