"""Critical and degenerate points, constant networks, and the exact reduction behind them."""

from fractions import Fraction as F

import numpy as np
import pytest
from flint import ctx
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, Budget, InputError, Layer
from symmorse.enclosure import values_at
from symmorse.morse import is_constant, is_critical, is_degenerate
from symmorse.morse.structure.findings import simplest_between
from symmorse.morse.structure.splitting import Cut, summands
from symmorse.networks.circuit import Circuit
from symmorse.networks.closed_forms import ClosedForm
from tests.morse.test_structure import formula, integer_networks, random_network, shallow
from tests.oracles.sampled_critical_points import derivatives

SIGMAS = ["tanh", "sigmoid", "softplus", "identity", "relu", "leaky_relu", "elu"]


@given(integer_networks(), st.lists(st.sampled_from([0, 0, 1, -1]), min_size=2, max_size=2))
def test_pointwise_answers_agree_with_floats(network, x):
    x = x[: network.inputs]
    _, (gradient,), (hessian,) = derivatives(network, [x])
    for verdict, size in [
        (is_critical(network, x), abs(gradient).max()),
        (is_degenerate(network, x), abs(np.linalg.det(hessian))),
    ]:
        assert not verdict.is_undecided
        assert size < 1e-11 if verdict.is_proved else size > 0


def test_symmetry_cancels_through_several_layers():
    # Swapping the two halves of each layer is x ↦ 2/3 − x, so 1/3 is critical.
    even = MLP.of(
        [[[3], [-3]], [[2, 5], [5, 2]], [[1, -3], [-3, 1]], [[1, 1]]],
        [["-1/2", "3/2"], [1, 1], ["1/5", "1/5"], [0]],
        "softplus",
    )
    assert is_critical(even, ["1/3"]).is_proved and is_degenerate(even, ["1/3"]).is_refuted
    assert is_critical(even, [F(1, 3) + F(1, 10**200)]).is_refuted


def test_identities_between_multiples_of_one_argument():
    once, twice = (ClosedForm.of(F(k, 3)).apply("tanh") for k in (1, 2))
    assert (twice * (once * once + 1) - once * 2).vanishes()
    assert not (twice * (once * once + 1) - once * 3).vanishes()


@pytest.mark.parametrize(
    "sigma",
    ["relu", formula("sqrt(t**2)"), formula("log(t - 1)"), formula("1/t"), formula("t**(5/2)")],
)
def test_no_answer_where_there_is_no_derivative(sigma):
    for weights in ([1, 0], [1, -1], [0, 0]):
        network = shallow([1, 1], [0, 0], weights, sigma)
        assert is_critical(network, [0]).is_undecided
        assert is_degenerate(network, [0]).is_undecided


def test_elu_has_a_gradient_but_no_hessian_at_its_kink():
    network = shallow([1, -1], [0, 0], [1, 1], "elu")
    assert is_critical(network, [0]).is_proved and is_degenerate(network, [0]).is_undecided


def test_a_point_needs_the_right_length():
    with pytest.raises(InputError, match="2 coordinates for 1 inputs"):
        is_critical(shallow([1], [0], [1]), [0, 0])


NEEDLE = shallow([1, 1, 1], ["-0.5", "-0.500000001", "-0.500000002"], [1, -2, 1], "relu")


@pytest.mark.parametrize(
    ("network", "constant"),
    [
        (shallow([1, -2], [1, -2], [1, 2], ["tanh", "sigmoid"]), True),
        (shallow([1, -2], [1, -2], [1, 2 + F(1, 10**100)], ["tanh", "sigmoid"]), False),
        (shallow([1, -1, 1], [2, -2, 0], [1, -1, -1], ["softplus", "softplus", "identity"]), True),
        (shallow([1, -1, 2, -2], [0, 0, 1, -1], [2, -2, -1, 1], "relu"), True),
        (shallow([1, 3, 1], [1, 3, 0], [100, -33, -1], ["leaky_relu", "relu", "identity"]), True),
        (
            shallow([[1, 1], [1, -1], [1, 0], [0, 1]], [0] * 4, [1, 1, -2, -2], formula("t**2")),
            True,
        ),
        (shallow([1, 1], [0, 0], [1, -1], [formula("cosh(t)**2"), formula("sinh(t)**2")]), True),
        (shallow([1, 1], [0, 1], [1, -1], "elu", (0, 1)), True),
        (shallow([1, 1], [0, 1], [1, -1], "elu", ("-1e-9", 1)), False),
        (shallow([1, 1], [0, 0], [1, -1], formula("log(t)"), (0, 1)), True),
        (shallow([1, 1], [0, 0], [1, -1], formula("log(t)")), None),
        (shallow([1], ["1e30"], [1], "tanh", (0, 1)), False),
        (NEEDLE, False),
        (NEEDLE.on((-1, "0.5")), True),
        (NEEDLE.on(("0.500000002", 9)), True),
        (MLP.of([[[1], [-1]], [[-1, -1]], [[1], [2]]], [[-1, 2], [1], [0, 0]], "relu"), True),
        (MLP.of([[[1], [1]], [[1, -1], [1, 1]]]), False),
    ],
)
def test_disguised_constants(network, constant):
    assert is_constant(network).answer is constant


def test_large_networks():
    network = random_network([200, 100, 100, 3], 0, domain=(0, 1))
    first, second, last = network.layers
    assert is_constant(network).is_refuted
    saturated = Layer(first.W, first.b.floats + 1e6, "tanh")
    assert is_constant(network.with_layers([saturated, second, last])).is_refuted
    dead = Layer(first.W, first.b.floats - 1e6, "relu")
    assert is_constant(network.with_layers([dead, second, last])).is_proved
    twins = Layer(np.vstack([first.W.floats, -first.W.floats]), None, "tanh")
    cancelling = MLP([twins, Layer(np.hstack([last.W.floats] * 2))])
    assert is_constant(cancelling).is_proved
    assert is_constant(cancelling, Budget(steps=5)).is_undecided


@st.composite
def repetitive_networks(draw):
    """Every row is a small multiple of one of two rows."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    layers, n = [], 2
    for m in [*draw(st.lists(st.integers(2, 6), min_size=1, max_size=3)), 1]:
        rows = random.integers(-1, 2, (2, n + 1))[random.integers(0, 2, m)]
        rows *= random.choice([-2, -1, 1, 2], (m, 1))
        layers.append(
            Layer(rows[:, :-1].tolist(), rows[:, -1].tolist(), random.choice(SIGMAS, m).tolist())
        )
        n = m
    return MLP(layers)


@given(repetitive_networks(), st.lists(st.fractions(-3, 3), min_size=2, max_size=2))
def test_reduction_and_splitting_keep_the_map(network, x):
    def value(circuit, point):
        return values_at(circuit.network, point)

    (wanted,), circuit = values_at(network, x), Circuit.of(network)
    assert value(circuit, x)[0].overlaps(wanted)
    for level in range(circuit.depth):
        cut = Cut(circuit, level)
        assert value(cut.outer, value(cut.inner, x))[0].overlaps(wanted)
    with ctx.workprec(128):
        parts = (value(part, [x[j] for j in axes])[0] for axes, part in summands(circuit))
        assert sum(parts).overlaps(wanted)


@given(repetitive_networks())
def test_constancy_agrees_with_sampling(network):
    verdict = is_constant(network.on((-2, 2)))
    grid = [F(k, 3) for k in range(-5, 6, 2)]
    first, *others = (values_at(network, [x, y])[0] for x in grid for y in grid)
    assert verdict.is_refuted or all(first.overlaps(other) for other in others)


@given(st.fractions(-5, 5, max_denominator=50), st.fractions(0, 1, max_denominator=500))
def test_simplest_fraction(low, width):
    x = simplest_between(low, low + width)
    assert low <= x <= low + width
    assert all(F(-(-low * q // 1), q) > low + width for q in range(1, x.denominator))


@pytest.mark.parametrize(
    ("W", "v", "sigma", "x", "answer"),
    [
        ([1, -1], [1, 2], "softplus", "log(2)", True),
        ([1, -1], [1, 2], "softplus", "log(4)/2", True),
        ([1, -1], [1, 2], "softplus", "log(2) + 1e-40", False),
        ([1, 1], [3, -4], ["identity", "tanh"], "-log(3)/2", True),
        ([1, 1], [3, -4], ["identity", "tanh"], "log(3)", False),
        ([1, 1], [-6, 1], ["identity", {"expr": "t**3"}], "pi", False),
        ([1, 1], [-6, 1], ["identity", {"expr": "t**3"}], "sqrt(2)", True),
    ],
)
def test_a_point_may_be_a_closed_form(W, v, sigma, x, answer):
    network = MLP.of([[[w] for w in W], [v]], activation=sigma)
    assert is_critical(network, [x]).answer is answer
