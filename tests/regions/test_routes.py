from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from symmorse.budget import Budget, OutOfReach
from symmorse.exact import vector
from symmorse.networks import MLP, load
from symmorse.regions import class_points, label_at
from symmorse.regions.linear.routes import linear_route
from symmorse.regions.linear.segments import ExactClass
from symmorse.regions.linear.stages import point_of, ray_of, stages_of
from tests.oracles.polyhedra import holds_segment
from tests.regions.degenerate import gaussian_network

CASES = Path(__file__).parents[1] / "cases"
FOLD = MLP.of([[[1], [-1]], [[1, 1], [0, 0]]], [[0, 0], [0, 2]], "relu")


def escape(network, a, b):
    """A point of the segment outside class 0."""
    region = ExactClass(stages_of(network, Budget()), 0, Budget())
    ray = region.escape(ray_of(vector(a)), ray_of(vector(b)))
    return ray and point_of(ray)


def test_a_route_winds_round_a_spiral_with_short_numbers():
    network = load(CASES / "regions" / "spirals-2-32-32-2.json")
    start, end = vector(["0", "-0.54"]), vector(["1.44", "-1.14"])
    label = label_at(network, start)
    corners = linear_route(network, start, end, label, Budget())
    assert 2 < len(corners) < 12
    assert all(t.denominator <= 1000 for corner in corners for t in corner)
    for a, b in pairwise(corners):
        along = (np.array(a) + np.subtract(b, a) * Fraction(k, 20) for k in range(21))
        assert all(label_at(network, x) == label for x in along)


def test_no_route_is_claimed_only_within_the_budget():
    assert linear_route(FOLD, vector([3]), vector([-3]), 0, Budget()) is None
    with pytest.raises(OutOfReach):
        linear_route(FOLD, vector([3]), vector([-3]), 0, Budget(steps=0))


def test_a_segment_notices_a_sliver_and_a_tie():
    network = load(CASES / "small-regions" / "trap-sliver.json")
    assert label_at(network, escape(network, [0, 0], [7, 3])) == 1
    assert escape(FOLD, [3], [4]) is None
    assert escape(FOLD, [2], [4]) == (2,)


def test_a_segment_with_many_inputs_matches_the_oracle():
    network = gaussian_network([784, 8, 3], seed=2, domain=(0, 1))
    points = class_points(network, Budget())
    ends = (*points.values(), network.domain.centre)
    answers = [escape(network, points[0], end) is None for end in ends]
    assert answers == [holds_segment(network, 0, points[0], end) for end in ends]
    assert set(answers) == {True, False}
