"""Structural traps with known answers, each also shifted, scaled, shuffled and put on boxes."""

import json
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, Budget, InputError, Layer, Matrix, load
from symmorse.enclosure import values_at
from symmorse.morse import critical_points
from tests.oracles.sampled_critical_points import check_against_samples

CASES = Path(__file__).parents[1] / "cases"


def expected(folder):
    answers = json.loads((CASES / folder / "expected.json").read_text())
    return [pytest.param(CASES / folder / name, a, id=name) for name, a in answers.items()]


def shallow(W, b, c, activation="tanh", domain=None):
    rows = [w if isinstance(w, list) else [w] for w in W]
    return MLP([Layer(rows, b, activation), Layer([c])], domain)


def peaked_at(level, inner):
    """g∘inner, where g has one critical point: a maximum at the level."""
    outer = shallow([1, 1], [1 - F(level), -1 - F(level)], [1, -1])
    return inner.with_layers([*inner.layers, *outer.layers])


def formula(text):
    return {"expr": text}


def solved(network):
    return critical_points(network, Budget(steps=3_000_000))


def indices(result):
    return [point.index for point in result.points]


def random_network(widths, seed, activation="tanh", domain=None):
    normal = np.random.default_rng(seed).normal
    weights = [normal(size=shape) for shape in zip(widths[1:], widths, strict=False)]
    return MLP.of(weights, [normal(size=m) for m in widths[1:]], activation, domain)


@pytest.mark.parametrize(("path", "answer"), expected("small-morse") + expected("morse"))
def test_cases(path, answer):
    result = solved(load(path))
    assert result.morse_class == answer["morse_class"]
    assert result.verdict.is_proved
    assert 0 < len(result.verdict.reason) < 120 and ";" not in result.verdict.reason
    assert result.constant == answer.get("constant", False)
    if "critical_points" not in answer:
        assert not result.complete
        return
    assert result.complete and len(result.points) == len(answer["critical_points"])
    for wanted in answer["critical_points"]:
        x = pytest.approx([float(F(t)) for t in wanted["x"]], abs=1e-9)
        assert [p.index for p in result.points if list(p.x) == x] == [wanted["index"]]


@pytest.mark.parametrize(("path", "answer"), expected("small-morse"))
@pytest.mark.parametrize("seed", range(3))
def test_cases_keep_their_class_in_other_coordinates(path, answer, seed):
    network, random = load(path), np.random.default_rng(seed)
    n = network.inputs
    shift = [F(int(k), 7) * 1000**seed for k in random.integers(-9, 9, n)]
    shear = np.eye(n, dtype=int) + np.triu(random.integers(-2, 3, (n, n)), 1)
    moved = network.restricted(shift, (Matrix(shear.tolist()) * F(-5, 3) ** (4 * seed - 3)).rows)
    first, second, *rest = moved.layers
    order = random.permutation(first.outputs).tolist()
    shuffled = [
        Layer(first.W.select(order), first.b.select(order), [first.sigmas[i] for i in order]),
        Layer(second.W.select(columns=order), second.b, second.activations),
    ]
    result = solved(MLP([*shuffled, *rest]).then([[-3]], [1]))
    assert result.morse_class == answer["morse_class"]
    if "critical_points" in answer:
        flipped = [
            p["index"] if p["index"] is None else n - p["index"] for p in answer["critical_points"]
        ]
        assert result.complete and sorted(indices(result), key=str) == sorted(flipped, key=str)


FLAT_AT_A_THIRD = shallow([3, 6], [-1, -2], [-2, 1])
RIDGE = shallow([[1, 2], [2, 4]], [0, 0], [2, -1], "softplus")
BOWL = shallow([[1, 0], [0, 1], [-1, -1]], [0, 0, 0], [1, 1, 1], "softplus")
# The bowl in (x + z, y + z), whose image of a box is a hexagon.
TROUGH = BOWL.restricted([0, 0], [[1, 0], [0, 1], [1, 1]])
EVEN_IN_X = shallow([[1, 1], [-1, 1], [1, -2], [-1, -2], [0, 1]], [1, 1, 0, 0, 0], [1, 1, 1, 1, -1])


@pytest.mark.parametrize(
    ("network", "domain", "morse_class"),
    [
        (FLAT_AT_A_THIRD, (0, 1), "C3"),
        (FLAT_AT_A_THIRD, ("1/3", 1), "C1"),
        (FLAT_AT_A_THIRD, (-1, "1/3"), "C1"),
        (FLAT_AT_A_THIRD, (-1, "0.33333333333333333333333333334"), "C3"),
        (RIDGE, (-1, 1), "C3"),
        (RIDGE, (0, 1), "C1"),
        (RIDGE, [(-2, 0), (1, 2)], "C1"),
        (RIDGE, [("-2.000000000000000000001", 0), (1, 2)], "C3"),
        (BOWL, (-1, 1), "C2"),
        (BOWL, [(0, 1), (-1, 1)], "C1"),
        (TROUGH, [(1, 2), (-2, -1), (-3, 3)], "C1"),
        (TROUGH, [(0, 2), (-2, 0), (-3, 3)], "C1"),
        (TROUGH, [(0, 2), (-2, "1e-30"), (-3, 3)], "C3"),
        (peaked_at(1, shallow([1], [0], [1])), None, "C1"),
        (peaked_at("0.999999", shallow([1], [0], [1])), None, "C2"),
        (peaked_at(0, shallow([1, 1], [1, -1], [1, -1])), None, "C2"),
        (peaked_at(2, BOWL), None, "C2"),
        (peaked_at(3, BOWL), None, "C3"),
        (peaked_at(3, BOWL), ("-0.1", "0.1"), "C2"),
        (peaked_at(3, shallow([[1, 0], [0, 1], [1, 1]], [0, 0, 0], [1, 1, 1])), None, "C1"),
    ],
)
def test_a_point_counts_only_if_the_open_domain_reaches_it(network, domain, morse_class):
    result = solved(network.on(domain))
    assert result.morse_class == morse_class
    check_against_samples(result)


def test_points_on_a_wall_of_symmetry_are_not_listed():
    whole = solved(EVEN_IN_X.on((-2, 2)))
    on_wall = [p for p in whole.points if p.box[0][0] <= 0 <= p.box[0][1]]
    half = solved(EVEN_IN_X.on([(0, 2), (-2, 2)]))
    assert whole.complete and any(p.exact is None for p in on_wall)
    assert 2 * len(half.points) + len(on_wall) == len(whole.points)


@pytest.mark.parametrize(
    ("network", "wanted"),
    [
        (shallow([1, -1], ["-1e100", "1e100"], [1, 1], "softplus"), [(1e100, 0)]),
        (shallow([1, -1], ["1e9", "1e9"], [1, 1], "softplus"), [(0, 0)]),
        (shallow([1, 1], ["1e9", "-1e9"], [1, -2]), [(-np.log(2) / 4, 1)]),
        (shallow([1, "1.000001"], [0, 0], [1, -2]), [(-346574.09, 1), (346574.09, 0)]),
        (shallow([1, 2], [0, 0], [F(6, 10**60) - 2, 1]), [(-1e-30, 0), (1e-30, 1)]),
        (shallow([1, 2], [0, 0], [-F(6, 10**60) - 2, 1]), []),
        (shallow([1, -1], [0, 0], [1, 1], ["sigmoid", "softplus"]), []),
        (shallow([1, 1, 400], [1, -1, -2000], [1, -1, 1], domain=(-3, 3)), [(0, 1)]),
        (shallow([1, 1], [-5, -5], [1, -1], ["identity", "tanh"]), [(5, None)]),
        (shallow([7, 14, 21], [-1, -2, -3], [5, -4, 1]), [(1 / 7, None)]),
        (shallow([1, 2], [0, 0], [3, -1], formula("exp(t)")), [(np.log(1.5), 1)]),
        (shallow([1], [0], [1], formula("t*sigmoid(t)")), [(-1.2784645, 0)]),
        (
            shallow([1], [0], [1], formula("(t**2 - 2)**3")),
            [(-(2**0.5), None), (0, 0), (2**0.5, None)],
        ),
        (shallow([1, -1], [0, 1], [1, 1], formula("log(t)"), (0, 1)), [(0.5, 1)]),
        (shallow([1, -1], [-1, -1], [1, 1], "elu"), [(0, 0)]),
        (peaked_at(2, shallow([1], [0], [1], formula("t**3"))), [(0, None), (2 ** (1 / 3), 1)]),
        (peaked_at("1/2", FLAT_AT_A_THIRD), [(None, 1), (1 / 3, None)]),
    ],
)
def test_the_whole_line(network, wanted):
    result = solved(network)
    assert result.complete and indices(result) == [index for _, index in wanted]
    for point, (x, _) in zip(result.points, wanted, strict=True):
        assert x is None or point.x[0] == pytest.approx(x, rel=1e-6, abs=1e-40 if x else 1e-20)


@given(
    st.lists(st.integers(1, 9), min_size=1, max_size=3),
    st.integers(0, 10**6),
    st.sampled_from(["tanh", "sigmoid", "softplus"]),
)
def test_random_networks_with_one_input_are_decided_on_the_whole_line(hidden, seed, activation):
    result = solved(random_network([1, *hidden, 1], seed, activation))
    assert result.complete
    check_against_samples(result)


@st.composite
def integer_networks(draw):
    """Small integers make repeated neurons, deficient ranks and exact zeros common."""
    widths = [
        draw(st.integers(1, 2)),
        *draw(st.lists(st.integers(1, 3), min_size=1, max_size=2)),
        1,
    ]
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    layers = [
        Layer(
            random.choice([-2, -1, -1, 0, 1, 1, 2], (m, n)).tolist(),
            random.choice([-1, 0, 0, 0, 1], m).tolist(),
            random.choice(["tanh", "tanh", "sigmoid", "softplus", "identity"], m).tolist(),
        )
        for m, n in zip(widths[1:], widths, strict=False)
    ]
    return MLP(layers, draw(st.sampled_from([None, (-2, 2), (0, 3)])))


@given(integer_networks())
def test_integer_networks_agree_with_sampling(network):
    check_against_samples(critical_points(network, Budget(steps=50_000)))


def test_a_degenerate_rational_point_in_two_variables():
    monkey_saddle = shallow([[1, 0], [0, 1], [1, 1]], ["-1/3", "-1/7", "-10/21"], [1, 1, -1])
    result = solved(monkey_saddle.on((-1, 1)))
    assert result.morse_class == "C3" and not result.complete
    assert [p.exact for p in result.points] == [(F(1, 3), F(1, 7))]
    assert solved(monkey_saddle.on([("1/2", 1), (-1, 1)])).morse_class == "C1"


def test_a_bottleneck_of_two_in_three_inputs_has_a_critical_curve():
    front = random_network([3, 5, 2], 1)
    near_a_value = [round(float(y), 1) for y in values_at(front, [1, 0, -1])]
    front = front.then([[1, 0], [0, 1]], [-y for y in near_a_value])
    result = solved(MLP([*front.layers, *BOWL.layers]))
    assert result.morse_class == "C3" and not result.complete and "curve" in result.notes[0]
    check_against_samples(result)


def test_an_invertible_first_layer_brings_the_whole_plane_into_a_box():
    result = solved(MLP([Layer([[1, 2], [0, 1]], [1, -3], "tanh"), *BOWL.layers]))
    assert result.complete and indices(result) == [0]
    assert result.points[0].x == pytest.approx((-7, 3))


def test_a_separable_sum_has_the_product_of_its_parts_points():
    def waves(n):
        rows = [[k * (i == j) for j in range(n)] for i in range(n) for k in (1, 2)]
        return solved(shallow(rows, [0] * 2 * n, [-1, 1] * n))

    assert waves(3).complete and sorted(indices(waves(3))) == [0, 1, 1, 1, 2, 2, 2, 3]
    many = waves(11)
    assert many.morse_class == "C2" and not many.complete and "2048" in many.notes[0]


def test_polynomial_activations_are_solved_on_the_whole_plane():
    quadric = shallow([[1, 0], [1, 1], [0, 1]], [0, 1, 2], [1, 1, -3], formula("t**2"))
    result = solved(quadric)
    assert result.complete and [(p.exact, p.index) for p in result.points] == [
        ((F(3, 5), F(-11, 5)), 1)
    ]


def test_a_wide_layer_with_a_rising_direction_is_c1():
    W = np.random.default_rng(0).normal(size=(300, 40))
    signs = np.sign(W @ np.arange(40))
    assert solved(MLP.of([W, signs[None]])).morse_class == "C1"
    twin = MLP.of([np.vstack([W, -signs @ W]), np.append(signs, 1)[None]])
    assert solved(twin).morse_class != "C1"


def test_bounded_slopes_cannot_cancel_a_steeper_linear_term():
    rows, sigmas = [[1, 0], [1, 1], [1, -1]], ["identity", "tanh", "tanh"]
    assert solved(shallow(rows, [0, 0, 0], ["2.001", -1, -1], sigmas)).morse_class == "C1"
    assert solved(shallow(rows, [0, 0, 0], [2, -1, -1], sigmas)).morse_class == "C3"
    assert solved(shallow(rows, [0, 0, 0], ["1.999", -1, -1], sigmas)).morse_class == "C2"


def test_on_the_plane_it_says_what_was_searched():
    result = solved(random_network([2, 4, 1], 0, formula("sin(t)")))
    assert result.morse_class is None and not result.complete and result.points
    assert str(result.searched) in result.verdict.reason and "--domain" in result.notes[-1]


@pytest.mark.parametrize(
    ("widths", "activation", "seed"),
    [
        ([2, 6, 1], "tanh", 1),
        ([2, 3, 3, 1], "tanh", 0),
        ([3, 12, 1], "softplus", 0),
        ([2, 9, 1], "elu", 0),
    ],
)
def test_a_generic_network_is_settled_on_all_of_space(widths, activation, seed):
    result = solved(random_network(widths, seed, activation))
    assert result.complete and "can vanish only in" in result.verdict.reason
    check_against_samples(result)


@pytest.mark.parametrize("activation", ["tanh", "softplus"])
@pytest.mark.parametrize(
    ("rows", "biases", "weights"),
    [
        # Far out along the first axis the three neurons are equally saturated, …
        ([["-1", 1], ["-1.1", -1], ["-1.2", 0]], [-6, -2, 2], [1, 1, "-1.7"]),
        # … or only their weights make up for the difference.
        ([["-1", 1], ["-1.5", -1], ["-2.5", 0]], [0, 0, 0], [1, 1, "-1e30"]),
        ([["-1", "0.1"], ["-1.1", "-0.5"], ["-2", "1.9"]], [0, 0, 0], [1, -1, "-1e12"]),
    ],
)
def test_a_point_far_from_every_bend_is_found(activation, rows, biases, weights):
    network = shallow(rows, biases, weights, activation)
    result, boxed = solved(network), solved(network.on([(8, 200), (-50, 50)]))
    assert result.complete and boxed.points
    assert boxed.points[0].x in [pytest.approx(point.x) for point in result.points]


def test_softplus_terms_of_both_signs_are_not_convex():
    rows = [[1, 0], [0, 1], [-1, -1], [4, 1], [-4, -1]]
    result = solved(shallow(rows, [0, 0, 0, 1, 1], [3, 3, 3, "-0.4", "-0.4"], "softplus", (-9, 9)))
    assert result.complete and sorted(indices(result)) == [0, 0, 1]


def test_a_limit_is_not_taken_through_a_singularity():
    # The first two layers are log sigmoid(x), whose limit is −∞ and not log 0 − log 0.
    inner = MLP([Layer([[1]], None, "sigmoid"), Layer([[1]], None, formula("log(t**2) - log(t)"))])
    result = critical_points(peaked_at(-3, inner), Budget(steps=12_000))
    assert [point.x[0] for point in result.points] == [pytest.approx(-np.log(np.exp(3) - 1))]


def test_a_long_chain_of_single_neurons():
    link = [Layer([[1], [2]], [0, 0], "tanh"), Layer([[-1, 1]], None, "softplus")]
    assert solved(MLP(link * 6, (2, 3))).complete


@pytest.mark.parametrize("side", [("-1e400", "1e400"), (0, "1e-400")])
def test_a_box_beyond_the_range_of_doubles(side):
    assert solved(random_network([2, 4, 1], 0, domain=side)).morse_class in (None, "C1")


def test_a_search_that_cannot_finish_uses_its_budget():
    budget = Budget(steps=3000)
    result = critical_points(random_network([12, 60, 1], 0, domain=(-2, 2)), budget)
    assert result.morse_class is None and budget.steps_left < 300


def test_no_search_starts_in_many_dimensions():
    budget = Budget(steps=10**6)
    result = critical_points(random_network([100, 50, 300, 1], 0, domain=(0, 1)), budget)
    assert result.morse_class is None and result.constant is False and result.searched is None
    assert "--through" in result.notes[0] and budget.steps_left > 0.99 * 10**6


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (shallow([1, -1], [0, 0], [1, 1], "relu"), "no Morse class"),
        (shallow([1, -1], [0, 0], [1, 1], "elu"), "only C¹"),
        (shallow([[1, 1], [-1, -1]], [0, 0], [1, 1], "elu"), "only C¹"),
        (shallow([1], [0], [1], formula("sqrt(t**2)")), "not C^1"),
        (shallow([1], [0], [1], formula("1/t")), "undefined"),
        (shallow([1, 1], [0, 0], [1, -1], formula("log(t)")), "undefined"),
        (shallow([1], [0], [0], formula("log(t)"), (-1, 1)), "undefined"),
    ],
)
def test_a_network_that_is_not_smooth_gets_no_class(network, words):
    result = solved(network)
    assert result.morse_class is None and not result.complete and not result.points
    assert words in " ".join([result.verdict.reason, *result.notes])


def test_a_flat_point_at_a_multiple_of_pi_is_not_proved_away():
    wave = shallow([2], [1], [1], formula("t + sin(t)"))
    unclear = solved(wave.on((0, 2)))
    assert unclear.morse_class in (None, "C3") and not unclear.complete
    assert solved(wave.on((0, 1))).morse_class == "C1"


@pytest.mark.parametrize("steps", [0, 3, 30, 100, 300, 1000])
@pytest.mark.parametrize("name", ["kk-3-26d-c3", "trap-close-critical-points", "trap-far-saddle"])
def test_a_short_budget_gives_a_part_of_the_answer(name, steps):
    network = load(CASES / f"small-morse/{name}.json")
    part, whole = critical_points(network, Budget(steps=steps)), solved(network)
    assert part.morse_class in (None, whole.morse_class)
    assert set(part.points) <= set(whole.points)
    assert not part.complete or part.points == whole.points
    assert steps or part.verdict.is_undecided


def test_ctrl_c_returns_the_points_proved_so_far():
    network, whole = shallow([1], [0], [1], formula("sin(t)"), (-40, 40)), Budget(steps=10**6)
    assert len(critical_points(network, whole).points) == 26

    class Interrupted(Budget):
        def spend(self, steps=1):
            super().spend(steps)
            if self.steps_left < whole.steps_left + 100 and not self.interrupted:
                raise KeyboardInterrupt

    budget = Interrupted(steps=10**6)
    result = critical_points(network, budget)
    assert budget.interrupted and "interrupted" in result.verdict.reason
    assert 0 < len(result.points) < 26 and not result.complete


def test_bad_input():
    with pytest.raises(InputError, match="2 outputs"):
        critical_points(random_network([2, 3, 2], 0))
    with pytest.raises(InputError, match="symbols"):
        critical_points(MLP.symbolic([1, 2, 1]))
