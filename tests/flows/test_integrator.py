import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

import symmorse
from symmorse import MLP, Budget, InputError, NeuralODE
from symmorse.enclosure.flow import FlowAt, Stopped, flow_at, flow_reaches_end
from symmorse.enclosure.flow.cells import rows_of
from symmorse.enclosure.flow.polynomials import basis_of
from symmorse.enclosure.flow.tiles import Tiles, partials
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.networks import Box, Layer
from tests.oracles.tiles import known_tiles, point_and_model
from tests.oracles.trajectories import Trajectories

CASES = Path(__file__).parents[1] / "cases"
IDENTITY = [[1, 0], [0, 1]]
TERMS = [
    *("h1", "h2", "h1*h2/3", "sin(2*h1)", "cos(h2 + t)", "tanh(h1 - h2)", "t*sigmoid(h2)"),
    *("1/(2 + h1**2)", "atan(h2)", "exp(-h1**2)", "sqrt(1 + h2**2)", "log(3 + sin(h1))", "erf(h1)"),
]


@st.composite
def networks(draw):
    weight = st.integers(-10, 10).map(lambda k: Fraction(k, 10))

    def matrix(rows, columns):
        return [[draw(weight) for _ in range(columns)] for _ in range(rows)]

    if draw(st.integers(0, 3)):
        terms = st.lists(st.sampled_from(TERMS), min_size=1, max_size=2)
        field = [" + ".join(f"({draw(weight)})*{term}" for term in draw(terms)) for _ in range(2)]
    else:
        kinds = st.sampled_from(["tanh", "sigmoid", "softplus", "identity", {"expr": "sin(t)"}])
        hidden = [
            Layer(matrix(2, 2), matrix(1, 2)[0], [draw(kinds), draw(kinds)]) for _ in range(2)
        ]
        field = MLP(hidden[: draw(st.integers(1, 2))])
    inputs = draw(st.integers(1, 3))
    return NeuralODE(
        matrix(2, inputs), field, matrix(2, 2), b=matrix(1, 2)[0], b_out=matrix(1, 2)[0]
    )


def one_state(formula, **options):
    return NeuralODE([[1]], [formula], [[1]], **options)


def assert_close(balls, numbers, slack=1e-10, width=1e-9):
    """The oracle has an error of its own, for which `slack` allows."""
    scale = max(1, np.abs(numbers).max())
    for ball, number in zip(balls, np.ravel(numbers), strict=True):
        assert abs(ball - float(number)) < ball.rad() * 2 + slack * scale
        assert ball.rad() < width * scale


def assert_matches_the_oracle(network, x, **limits):
    found, truth = flow_at(network, x), Trajectories(network).derivatives(np.array(x, dtype=float))
    assert_close(found.state, truth.state, **limits)
    assert_close(found.values, truth.values, **limits)
    assert_close(found.jacobian.entries(), truth.jacobian, **limits)
    assert_close(found.gradients.entries(), truth.gradients, **limits)
    assert_close([h for H in found.hessians for h in H.entries()], truth.hessians, **limits)
    assert found.determinant.overlaps(found.trace_integral.exp())


@given(networks(), st.lists(st.integers(-2, 2), min_size=3, max_size=3))
def test_a_point_agrees_with_the_oracle(network, x):
    assert_matches_the_oracle(network, x[: network.inputs])


@pytest.mark.parametrize(
    ("field", "T"),
    [
        (["-60*(h1 - cos(h2))", "h1"], 1),
        (["h2", "-sin(h1)"], 30),
        (["10*(h2 - h1)", "h1*(28 - h3) - h2", "h1*h2 - 8/3*h3"], 1),
    ],
    ids=["stiff", "long", "lorenz"],
)
def test_hard_flows_stay_tight(field, T):
    network = NeuralODE(np.eye(len(field)), field, [[1] * len(field)], T=T)
    assert_matches_the_oracle(network, [1] * len(field), slack=1e-9, width=1e-8)


@pytest.mark.parametrize("field", [["sin(2*h1)/10", "0"], ["tanh(h1)", "t*h1"], ["h1**3", "h1*h2"]])
def test_an_equilibrium_is_enclosed(field):
    assert_matches_the_oracle(NeuralODE(IDENTITY, field, IDENTITY), [0, 0])


CLOSED_FORMS = {
    "h1**2": lambda x, T: x / (1 - x * T),
    "exp(-h1)": lambda x, T: (x.exp() + T).log(),
    "1/h1": lambda x, T: (x * x + 2 * T).sqrt(),
    "sqrt(h1)": lambda x, T: (x.sqrt() + T / 2) ** 2,
    "h1*log(h1)": lambda x, T: (x.log() * T.exp()).exp(),
    "sin(h1)": lambda x, T: 2 * ((x / 2).tan() * T.exp()).atan(),
    "tanh(h1)": lambda x, T: (x.sinh() * T.exp()).asinh(),
    "-40*h1": lambda x, T: x * (-40 * T).exp(),
    "pi*h1*cos(7*t)": lambda x, T: x * (arb.pi() * (7 * T).sin() / 7).exp(),
}


@pytest.mark.parametrize("formula", CLOSED_FORMS)
@pytest.mark.parametrize(("x", "T"), [("1/3", "7/3"), ("9/10", "1/1000000")])
def test_closed_forms_are_enclosed_to_the_last_bit(formula, x, T):
    (value,) = flow_at(one_state(formula, T=T), [x]).values
    with ctx.workprec(128):
        assert value.contains(CLOSED_FORMS[formula](arb(x), arb(T)))
    assert value.rel_accuracy_bits() > 36


def test_a_coupled_flow_holds_the_value_from_mpmath():
    network, x = symmorse.load(CASES / "flows/vanderpol.json"), [Fraction(3, 10)]
    truth = Trajectories(network).precise_state(x)
    with ctx.workprec(128):
        assert all(map(arb.contains, flow_at(network, x).state, map(arb, truth), strict=False))


def test_the_error_does_not_wrap_on_a_long_rotation():
    found = flow_at(NeuralODE(IDENTITY, ["h2", "-h1"], [[1, 0]], T=200), [1, 0])
    with ctx.workprec(128):
        assert found.values[0].contains(arb(200).cos()) and found.values[0].rad() < 1e-10


def determinant_cases():
    for folder in ("flows", "stretch"):
        for name, expected in json.loads((CASES / folder / "expected.json").read_text()).items():
            if "jacobian_determinant" in expected:
                yield pytest.param(CASES / folder / name, expected["jacobian_determinant"], id=name)


@pytest.mark.parametrize(("path", "expected"), list(determinant_cases()))
def test_determinants_of_the_cases(path, expected):
    found = flow_at(symmorse.load(path), expected["at"])
    for determinant in (found.determinant, found.trace_integral.exp()):
        assert abs(determinant / expected["value"] - 1) < 1e-9


def test_a_blow_up_stops_with_a_true_state_just_before_it():
    stopped = flow_at(one_state("h1**2", T=3), [2])
    assert isinstance(stopped, Stopped) and 0.499 < stopped.time < Fraction(1, 2)
    truth = 2 / (1 - 2 * stopped.time)
    assert stopped.state[0].contains(arb(truth.numerator) / truth.denominator)
    assert stopped.verdict.is_undecided and "too short" in stopped.verdict.reason


@pytest.mark.parametrize(
    "formula",
    ["log(h1 - 2)", "0*sqrt(-h1)", "(h1 - 1)**-1", "log(-h1)**0", "h1 + sqrt(-1)", "-1/h1"],
)
def test_an_undefined_field_is_not_enclosed(formula):
    assert isinstance(flow_at(one_state(formula), [1]), Stopped)


def kinked(activation):
    """h′ = σ(h) − 2 takes h from 1 through the kink, and from 3 away from it."""
    return NeuralODE([[1]], MLP.of([[[1]], [[1]]], [[0], [-2]], activation), [[1]])


@pytest.mark.parametrize("activation", ["relu", "leaky_relu", "elu"])
def test_second_derivatives_stop_at_a_kink_and_hold_elsewhere(activation):
    network = kinked(activation)
    assert "kink" in flow_at(network, [1]).reason
    assert flow_reaches_end(network, Box([("0.95", 1)]), Budget()).is_proved
    assert_matches_the_oracle(network, [3])
    assert_matches_the_oracle(network, [-1])


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="2 coordinates for 1 inputs"):
        flow_at(one_state("h1"), [1, 2])
    with pytest.raises(InputError, match="symbolic"):
        flow_at(one_state("a*h1"), [1])


def test_a_network_past_the_limits_is_undecided():
    many_states = NeuralODE([[1]] * 65, ["h1"] * 65, [[1] * 65])
    assert "at most 64 states" in flow_at(many_states, [1]).reason
    many_inputs = NeuralODE([[1] * 100], ["h1**2/1000"], [[1]], domain=(0, 1))
    assert "at most 16 inputs" in flow_reaches_end(many_inputs, many_inputs.domain, Budget()).reason
    assert flow_at(many_inputs, [0] * 100).hessians[0][3, 99].overlaps(arb(2) / 1000)


def test_a_contracting_flow_has_a_tight_determinant():
    found = flow_at(NeuralODE(IDENTITY, ["h2 - 30*h1", "h1 - 30*h2 + 29*h1"], [[1, 0]]), [1, 1])
    assert abs(found.tight_determinant / arb(-60).exp() - 1) < 1e-11


def test_a_wide_layer_is_compiled_in_parts():
    """The neurons add up to tanh h."""
    field = MLP.of([[[1]] * 300, [[Fraction(1, 300)] * 300]])
    found = flow_at(NeuralODE([[1]], field, [[1]]), [1])
    assert found.values[0].overlaps(CLOSED_FORMS["tanh(h1)"](arb(1), arb(1)))
    assert found.hessians[0].overlaps(flow_at(one_state("tanh(h1)"), [1]).hessians[0])


def test_a_budget_stops_the_integration():
    network = one_state("-1000*sin(h1)")
    assert "step limit" in flow_at(network, [1], Budget(steps=500)).reason
    assert "step limit" in flow_reaches_end(network, Box([(0, 1)]), Budget(steps=500)).reason
    assert isinstance(flow_at(one_state("-sin(h1)"), [1], Budget(steps=5000)), FlowAt)


@given(networks(), st.sampled_from([1e-1, 1e-3]), st.sampled_from(["0.6", "0.1"]))
def test_tiles_hold_at_complex_points(network, tolerance, radius):
    """Coarse steps and wide tiles, so that the bounds and not the oracle's accuracy are tested."""
    oracle, n, radius = Trajectories(network), network.inputs, Fraction(radius)
    box = Box.of((Fraction(1, 2) - radius, Fraction(1, 2) + radius), n)
    basis, tiles = known_tiles(network, box, tolerance, steps=5000)
    assert len(tiles.error) or radius > 0.2 or tolerance > 1e-3
    for k, angle in zip(range(len(tiles.error)), [0, 1.3, 3.1], strict=False):
        tile = rows_of(tiles, -k)
        x, model = point_and_model(basis, tile, np.exp(1j * angle * np.arange(1, n + 1)))
        assert (abs(model - oracle.values(x)) <= tile.error + 1e-11).all()


@pytest.mark.parametrize("tolerance", [1e-2, 1e-7])
def test_a_tile_encloses_the_derivatives_on_boxes_inside_it(tolerance):
    network = NeuralODE([[1, 2], [-1, 1]], ["h2", "-sin(h1) + h1*h2/4"], [[1, 3]], b_out=[5])
    basis, tiles = known_tiles(network, Box([(0, "0.4"), ("-0.2", 0)]), tolerance)
    tile, oracle = rows_of(tiles, [0]), Trajectories(network)
    for offset, spread in [([0.7, -0.5], 0.0), ([-0.3, 0], 0.3)]:
        box = Ball(tile.centre + tile.radius * offset, tile.radius * spread)
        truth = oracle.derivatives((box.mid + box.rad)[0])
        for order, exact in enumerate([truth.values, truth.gradients, truth.hessians]):
            found = quiet(partials)(basis, tile, box, order)
            assert np.isfinite(found.rad).all() and (np.abs(found.mid - exact) <= found.rad).all()
    outside = Ball(tile.centre + tile.radius * [0.8, 0], tile.radius / 4)
    assert not any(
        np.isfinite(quiet(partials)(basis, tile, outside, k).rad).any() for k in range(3)
    )


@pytest.mark.parametrize(
    ("formula", "side"),
    [("h1**2", (-50, "0.99")), ("-h1**3", (-20, 20)), ("h1*log(h1)", (0.01, 3))],
)
def test_existence_is_proved(formula, side):
    assert flow_reaches_end(one_state(formula), Box([side]), Budget()).is_proved


@pytest.mark.parametrize("side", [(0, 2), (-100, "1.01")])
def test_a_blow_up_leaves_existence_undecided_with_a_point(side):
    verdict = flow_reaches_end(one_state("h1**2"), Box([side]), Budget())
    assert verdict.is_undecided and 1 <= verdict.witness[0] <= Fraction(side[1])


def test_one_singular_point_leaves_existence_undecided():
    network = NeuralODE(IDENTITY, ["0", "1/(h1 - 1/3)"], [[0, 1]])
    verdict = flow_reaches_end(network, Box([(0, 1), (0, 1)]), Budget())
    assert verdict.is_undecided and abs(verdict.witness[0] - Fraction(1, 3)) < 1e-4


def test_a_tile_allows_for_the_steepest_bounded_error():
    """b(ξ) = (ξ − a)/(1 − aξ) is at most 1 on the disc, and so are b(ξ₁), b(ξ₁)b(ξ₂) and b(ξ₁)²."""
    basis, a, frame = basis_of(2, 2), 0.9, np.eye(2)[None]
    tile = Tiles(frame, np.zeros((1, 2)), np.ones((1, 2)), np.zeros((1, 1, 6)), np.ones((1, 1)))
    point, slope = Ball.exact([[a, a]]), 1 / (1 - a * a)
    assert (partials(basis, tile, point, 1).rad >= slope).all()
    assert (partials(basis, tile, point, 2).rad >= slope**2 * (1 + np.eye(2))).all()


def test_order_one_gives_the_same_but_no_hessians():
    network = symmorse.load(CASES / "flows/timedep.json")
    first, second = (flow_at(network, [1, "1/3"], order=order) for order in (1, 2))
    assert not first.hessians and first.gradients.overlaps(second.gradients)
    assert first.trace_integral.overlaps(second.trace_integral) and first.determinant.rad() < 1e-10
