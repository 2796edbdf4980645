"""What the constructive theorems about MLPs return, judged by SymPy or by a separate search."""

from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symmorse import (
    MLP,
    InputError,
    Layer,
    check,
    example,
    ledger,
    load,
    morse,
    reproduce,
    strategies,
)
from tests.commands import CASES
from theorems.approximation.no_critical_point_no_paraboloid import approximation_bound
from theorems.bottleneck.four_cases import case_of, z_and_y
from theorems.mlp.nondegenerate_critical_points_persist import persistence, persists
from theorems.mlp.surgery import one_block
from theorems.mlp.widening_allows_a_critical_point_anywhere import with_critical_point


@given(st.data(), st.sampled_from(["augmented", "bottleneck"]), st.sampled_from(strategies.SMOOTH))
def test_the_point_asked_for_is_critical(data, kind, sigma):
    widths = data.draw(strategies.width_lists(kind, blocks=2))
    x = data.draw(strategies.vectors(widths[0]))
    network, symbols = with_critical_point(widths, x, sigma), sympy.symbols(f"x:{len(x)}")
    gradient = network.formula(symbols).jacobian(symbols).subs(dict(zip(symbols, x, strict=True)))
    assert network.widths == tuple(widths)
    assert all(W.to_sympy().rank() == min(W.shape) for W in network.weights)
    assert all(abs(entry.evalf(60)) < 1e-40 for entry in gradient)


def test_narrowing_widths_have_no_such_weights():
    with pytest.raises(InputError, match="rise"):
        with_critical_point([3, 2, 1], [0, 0, 0])


def test_the_point_persists_at_every_corner_of_the_radius():
    radius = persistence(MLP(one_block([1, 2], [0, 0], [2, -1], "softplus"), (-1, 1)))
    assert radius > 0
    for moves in product([-radius, radius], repeat=6):
        w1, w2, b1, b2, v1, v2 = map(sum, zip([1, 2, 0, 0, 2, -1], moves, strict=True))
        corner = MLP(one_block([w1, w2], [b1, b2], [v1, v2], "softplus"), (-1, 1))
        found = morse.critical_points(corner)
        assert (found.complete, [point.index for point in found.points]) == (True, [1])


def test_no_radius_is_given_for_a_degenerate_or_regular_point():
    assert persistence(example("KK-3.22").on((-1, 1))) == 0
    assert persistence(MLP(one_block([1], [0], [1], "tanh"), (-1, 1))) == 0


@pytest.mark.parametrize("domain", [None, ("-1/1000", 1)])
def test_a_point_persists_on_the_line_and_beside_a_wall(domain):
    assert persists(MLP(one_block([1, 2], [0, 0], [2, -1], "softplus"), domain)).is_proved


def test_density_needs_one_derivative_more_than_there_are_inputs():
    hypothesis = ledger()["KK-2.2"].hypothesis("smooth_enough")
    assert hypothesis.decide({"network": MLP.of([[[1, 1]], [[1]]])}).is_proved
    assert hypothesis.decide({"network": MLP.of([[[1]], [[1]]], activation="elu")}).is_refuted


def test_the_approximation_bound_needs_its_hypotheses():
    narrow, bowl = MLP.of([[[1]], [[1]]]), MLP(one_block([1, -1], [0, 0], [1, 1], "softplus"))
    assert approximation_bound(narrow, (0,), Fraction(3)) == Fraction(9, 2)
    for network in (bowl, narrow.on((-3, 3))):
        with pytest.raises(InputError):
            approximation_bound(network, (0,), Fraction(3))


@pytest.mark.parametrize(
    ("name", "letter"), [("a", "a"), ("b", "b"), ("c-c1", "c"), ("c-c2", "c"), ("d-c3", "d")]
)
def test_the_bottleneck_case_is_named(name, letter):
    assert case_of(load(CASES / "small-morse" / f"kk-3-26{name}.json")) == letter


def test_a_degenerate_network_is_exceptional_and_no_counterexample():
    result = check(ledger()["KK-3.22"], example("KK-3.22"))
    assert not result.is_refuted
    assert "slightly moved" in result.cases[0].conclusion.verdict.reason


@given(st.data())
def test_the_two_factors_give_the_gradient(data):
    network = data.draw(strategies.mlps(data.draw(strategies.width_lists("bottleneck", blocks=2))))
    assert all(step.verdict.is_proved for step in z_and_y(network))


def test_layers_without_an_activation_have_no_slopes():
    layers = [Layer([[1, 2]]), Layer([[3]]), Layer([[1], [2]], None, ["tanh", "identity"])]
    _, step = z_and_y(MLP([*layers, Layer([[1, -1]])]))
    assert step.verdict.is_proved
    assert step.formula["Y_{1}"] == sympy.Matrix([[1, 2]])


def test_case_a_shows_a_network_of_class_c1_before_its_erratum():
    own, erratum = reproduce(ledger()["KK-3.25a"]).sections[:2]
    assert morse.critical_points(own.steps[0].formula).morse_class == "C1"
    assert not any(step.erratum for step in own.steps)
    assert all(step.erratum for step in erratum.steps)
