"""What the constructive theorems about MLPs return, judged by SymPy or by a separate search."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, InputError, check, ledger, load, morse, strategies
from tests.commands import CASES
from theorems.approximation.no_critical_point_no_paraboloid import approximation_bound
from theorems.bottleneck.the_first_bottleneck_decides import case_of
from theorems.mlp.nondegenerate_critical_points_persist import persistence, shaken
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


@pytest.mark.parametrize("seed", range(8))
def test_the_point_persists_within_the_radius(seed):
    network = MLP(one_block([1, 2], [0, 0], [2, -1], "softplus"))
    radius, box = persistence(network, [0])
    found = morse.critical_points(shaken(network, radius, seed).on(box))
    assert (found.complete, [point.index for point in found.points]) == (True, [1])


def test_no_radius_is_given_for_a_degenerate_or_regular_point():
    assert persistence(MLP(one_block([1, 2], [0, 0], [-2, 1], "tanh")), [0]) is None
    assert persistence(MLP(one_block([1], [0], [1], "tanh")), [0]) is None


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
    result = check(ledger()["KK-3.22"], MLP(one_block([1, 2], [0, 0], [-2, 1], "tanh")))
    assert not result.is_refuted
    assert "slightly moved" in result.cases[0].conclusion.verdict.reason
