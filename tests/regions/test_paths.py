"""Paths inside one class, and each way of finding them on its own."""

from fractions import Fraction
from itertools import combinations, pairwise
from math import tanh

import numpy as np
import pytest

import symmorse
from symmorse import MLP, Layer
from symmorse.budget import Budget, OutOfReach
from symmorse.errors import InputError
from symmorse.exact import vector
from symmorse.regions.paths import search
from symmorse.regions.paths.proofs import Segments
from tests.oracles import grids
from tests.oracles.polyhedra import holds_segment

EYE = [[1, 0], [0, 1]]
CROSS = Layer([[1, 0], [1, 0], [0, 1], [0, 1]], [1, -1, 1, -1], "tanh")
HILL = MLP([CROSS, Layer([[0, 0, 0, 0], [1, -1, 1, -1]], [2, 0])])
"""Class 1 is a round hill about the origin."""


def path(network, a, b, **options):
    found = symmorse.path(network, a, b, timeout=Budget(steps=10**6), **options)
    assert found.ends == (vector(a), vector(b))
    assert found.verdict.is_proved == (found.vertices is not None)
    if found.vertices:
        assert (found.vertices[0], found.vertices[-1]) == found.ends
        assert grids.stays_in_class(found.network, found.vertices, found.label, 200)
    return found


def blocked_pairs(network, count, reach=3):
    points = np.random.default_rng(0).uniform(-reach, reach, (60, network.inputs)).round(2)
    labels = grids.outputs(network, points).argmax(1)
    pairs = [
        (points[i], points[j])
        for i, j in combinations(range(len(points)), 2)
        if labels[i] == labels[j] != grids.outputs(network, (points[i] + points[j]) / 2).argmax()
    ]
    assert len(pairs) >= count
    return pairs[:: len(pairs) // count][:count]


@pytest.fixture
def only(monkeypatch):
    """Switches off bending, and the ways after lifting that are not under test."""

    def give_up(*_):
        raise OutOfReach("switched off")

    def keep(method):
        monkeypatch.setattr(search, "bent_path", lambda *_: None)
        if method != "subdivision":
            monkeypatch.setattr(search._Search, "_by_subdivision", give_up)
        if method != "roadmap":
            monkeypatch.setattr(search, "sampled_route", lambda *_: None)

    return keep


def test_a_segment_or_a_bend_with_short_numbers():
    assert len(path(HILL, [3, 0], [3, 1]).vertices) == 2
    assert len(path(HILL, [3, 0], [3, 0]).vertices) == 2
    bent = path(HILL, [3, 0], [-3, "1/3"]).vertices
    assert 2 < len(bent) < 6 and all(t.denominator <= 10 for x in bent[1:-1] for t in x)


def test_walls_block_the_way_round():
    assert path(HILL, [2, 0], [-2, 0], domain=[(-3, 3), (-1, 1)]).verdict.is_refuted
    assert path(HILL, [2, 0], [-2, 0], domain=[(-3, 3), (-1, 2)]).verdict.is_proved


@pytest.mark.parametrize(("level", "answer"), [("-1e-6", True), ("1e-6", False), (0, None)])
def test_a_neck_near_a_saddle(only, level, answer):
    only("subdivision")
    saddle = MLP([CROSS, Layer([[1, -1, -1, 1]])], (-3, 2))
    found = symmorse.path(saddle, [1, -2], [-1, "3/2"], level=level, timeout=Budget(steps=10**4))
    assert found.verdict.answer is answer


def test_on_the_whole_plane_only_a_bounded_piece_is_proved_apart():
    first = Layer([[1, 0]] * 4 + [[0, 1]] * 2, [4, 2, -2, -4, 1, -1], "tanh")
    assert path(MLP([first, Layer([[1, -1] * 3])]), [3, 0], [-3, 0], level=2).verdict.is_refuted
    # This wall between the ends fades out only where x₂ is about 1000.
    first = Layer([[1, 0], [1, 0], [0, 1], [0, -1]], [1, -1, -1000, -1000], "tanh")
    long_wall = MLP([first, Layer([[1, -1, -1, -1]])])
    assert not path(long_wall, [3, 0], [-3, 0], level=3).verdict.is_refuted


def test_a_bounded_first_layer_decides_the_whole_space(only):
    only("subdivision")
    rest = [Layer([[1, 0, 3], [0, 1, 3]], ["-3/2", "3/2"], "tanh"), Layer(EYE, ["1/2", 0])]
    network = MLP([Layer(np.eye(3), None, "tanh"), *rest])
    assert path(network, [0, 0, 2], [0, 0, -2]).verdict.is_refuted
    waves = grids.random_network(3, [2, 6, 2], ["tanh"], 4).layers
    network = MLP([Layer(np.random.default_rng(0).normal(size=(2, 30)) / 9, None, "tanh"), *waves])
    assert any(path(network, a, b).vertices for a, b in blocked_pairs(network, 3))


@pytest.mark.parametrize("place", ["-0.99", "-1/3", "0.51", "0.99"])
@pytest.mark.parametrize(("gap", "holds"), [(1e-7, True), (-1e-7, False)])
def test_a_segment_notices_a_spike_between_samples(place, gap, holds):
    shift = -(10**5) * Fraction(place)
    first = Layer([[10**5], [10**5]], [shift + 1, shift - 1], "tanh")
    network = MLP([first, Layer([[0, 0], [1, -1]], [2 * tanh(1) + gap, 0])])
    assert Segments.of(network, 0, Budget()).holds(vector([-1]), vector([1])) is holds
    assert path(network, [-1], [1]).verdict.answer is holds


def test_a_segment_that_touches_a_tie_is_not_proved():
    parabola = MLP([Layer([[1]], ["1/3"], {"expr": "t**2"})])
    assert not symmorse.path(parabola, [-1], [1], level=0, timeout=Budget(steps=3000)).vertices


def test_a_large_relu_network_is_exact_where_enclosures_cannot_tell(monkeypatch):
    monkeypatch.setattr("symmorse.regions.paths.proofs._EXACT_WEIGHTS", 0)
    wide = grids.random_network(0, [2, 8, 1], ["relu"])
    (value,) = wide.exact_value([0, 0])
    segments = Segments.of(wide.then([[0], [1]], [value, 0]), 0, Budget())
    assert not segments.is_exact and segments.holds(vector([0, 0]), vector([0, 0])) is False


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([0, 1], [1, 0], "the start is in class 0 and the end in class 1"),
        ([0, 1], [1, 1], "the end is a tie"),
        ([0, 0], [0, 1], "the start is a tie"),
    ],
)
def test_no_path_says_why(a, b, reason):
    verdict = path(MLP([CROSS, Layer([[0, 0, 1, 1], [1, 1, 0, 0]])]), a, b).verdict
    assert verdict.is_refuted and reason in verdict.reason


def test_an_undefined_end_or_no_budget_is_undecided():
    logarithm = MLP([Layer([[1]], None, {"expr": "log(t)"})])
    assert "undefined" in path(logarithm, [-1], [2], level=0).verdict.reason
    assert symmorse.path(HILL, [3, 0], [-3, 0], timeout=Budget(steps=0)).verdict.is_undecided


def test_an_end_on_a_wall_is_refused():
    with pytest.raises(InputError, match="the end is outside the open domain"):
        symmorse.path(HILL, [2, 0], [3, 0], domain=(-3, 3))


@pytest.mark.parametrize("sigma", ["leaky_relu", "relu", "elu", "softplus", "tanh", "sigmoid"])
def test_a_pyramid_joins_two_of_784_inputs(sigma):
    network = grids.connected_pyramid(1, [784, 12, 8, 5, 4], sigma)
    for a, b in blocked_pairs(network, 2):
        assert len(path(network, a, b).vertices) > 2


def test_lifting_follows_a_stretch_that_doubles_cannot(only):
    only("lifting")
    network = grids.random_network(0, [4, *[3] * 9, 3], ["leaky_relu"])
    for a, b in blocked_pairs(network, 1):
        found = symmorse.path(network, a, b, timeout=None)
        assert all(holds_segment(network, found.label, *ends) for ends in pairwise(found.vertices))


@pytest.mark.parametrize(("sigma", "domain"), [("tanh", None), ("relu", (-4, 4))])
def test_bending_joins_inputs_of_a_network_that_meets_no_theorem(sigma, domain):
    network = grids.random_network(1, [50, 8, 12, 3], [sigma], 2, domain)
    for a, b in blocked_pairs(network, 2):
        assert len(path(network, a, b).vertices) > 2


@pytest.mark.parametrize("domain", [None, (-4, 4)])
def test_random_points_link_inputs_of_a_network_that_meets_no_theorem(only, domain):
    only("roadmap")
    network = grids.random_network(1, [6, 8, 12, 3], ["tanh"], 2, domain)
    for a, b in blocked_pairs(network, 1):
        assert len(path(network, a, b).vertices) > 2


def test_bending_measures_each_input_by_its_side_of_the_box(only, monkeypatch):
    bend = search.bent_path
    only("bending")
    monkeypatch.setattr(search, "bent_path", bend)
    stretched = HILL.restricted([0, 0], [[1, 0], [0, "1e-6"]], [(-4, 4), (-3e6, 3e6)])
    assert len(path(stretched, [3, 1e5], [-3, 1e5]).vertices) > 2
