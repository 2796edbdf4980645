"""The constructions and hypotheses of the statements about neural ODEs."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb

from symmorse import (
    MLP,
    Graph,
    Input,
    InputError,
    NeuralODE,
    architecture,
    check,
    critical_points,
    example,
    ledger,
    search,
)
from tests.oracles.trajectories import Trajectories
from theorems.flow import augmented_flow_is_almost_surely_morse as exponential
from theorems.flow import linear_field_gives_both_classes as linear
from theorems.flow import shared
from theorems.flow.close_fields_give_close_maps import _shifted, gronwall_bound
from theorems.flow.one_extra_state_embeds_any_map import embed
from theorems.flow.readout_makes_any_point_critical import exact_readout, rational_readout

FLOWS = [theorem for theorem in ledger() if theorem.id.startswith(("KK-4.", "KK-D."))]


@pytest.mark.parametrize(
    ("name", "hypothesis"), [(t.id, h.name) for t in FLOWS for h in t.hypotheses]
)
def test_each_hypothesis_is_needed(name, hypothesis):
    assert search(ledger()[name], hypothesis, use_stored=False).counterexample is not None


@pytest.mark.parametrize("theorem", FLOWS, ids=lambda theorem: theorem.id)
def test_check_finds_no_counterexample_in_a_users_network(theorem):
    for network in (embed("x**2 - x"), shared.pendulum().on((1, 2))):
        assert not check(theorem, network).is_refuted


def test_a_blow_up_keeps_the_rank_theorem_from_applying():
    network = NeuralODE([[1]], ["h1**2"], [[1]], domain=(0, 2))
    assert "blow-up" in check(ledger()["KK-4.11"], network).cases[0].applies.reason
    assert check(ledger()["KK-4.11"], network.on((0, 1))).cases[0].applies.is_proved


def test_an_output_that_cannot_be_embedded_is_left_undecided():
    network = NeuralODE([[1], [0], [0]], ["h2", "h3", "h1 + h2"], [[1, 0, 0]])
    assert check(ledger()["KK-4.20"], network).cases[0].conclusion.verdict.is_undecided


def test_agreement_can_fail():
    assert shared.agree([arb(1)], [arb("1.0000001")]).is_refuted
    assert shared.agree([arb(1, 0.1)], [arb(1)]).is_undecided


def test_agreement_proves_nothing():
    for a, b in [(arb(1, 1e-9), arb(1)), (arb(1e-9, 1e-8), arb(3e-9))]:
        assert shared.agree([a], [b]).is_undecided
    result = search(ledger()["KK-D.2"], cases=5)
    assert (result.tested, result.unrefuted > 0, result.is_empty) == (0, True, False)


def test_exact_readout():
    network = NeuralODE([[1], [2]], ["h1", "h1**2"], [[1, 1]])
    readout = np.array(exact_readout(network, [3]).readout.W.to_sympy(), dtype=float)
    assert readout.any()
    jacobian = Trajectories(network).derivatives([3.0]).jacobian
    assert readout @ jacobian @ [1, 2] == pytest.approx(0, abs=1e-8)
    assert exact_readout(shared.pendulum(), [1]) is None
    blows_up = NeuralODE([[1], [1]], ["h1**2", "0"], [[1, 1]])
    assert exact_readout(blows_up, [2]) is None and exact_readout(blows_up, ["1/4"]) is not None
    with pytest.raises(InputError, match="no read-out"):
        exact_readout(NeuralODE([[1]], ["h1"], [[1]]), [0])


def test_rational_readout():
    network, point = rational_readout(shared.pendulum(), [1])
    assert point.x[0] == pytest.approx(1, abs=1e-6) and not network.readout.W.is_zero
    assert Trajectories(network).derivatives(point.x).gradients == pytest.approx(0, abs=1e-8)


def test_embedding():
    network = embed("sin(x1)*x2", 2, states=4, T=3)
    assert architecture(network) == "augmented"
    assert Trajectories(network).values([1.0, 2.0]) == pytest.approx(2 * np.sin(1))
    for bad in ({"target": "x + t"}, {"target": "x", "states": 1}, {"target": "x2"}):
        with pytest.raises(InputError):
            embed(**bad)


def test_gronwall_bound():
    network = NeuralODE([[1], [0]], ["h2", "-2*sin(h1)"], [[1, -2]], T="1/2")
    assert gronwall_bound(network, "1/10") == 3 * (sympy.E - 1) / 20
    assert gronwall_bound(NeuralODE([[1]], ["t"], [[1]], T=2), 1) == 2
    with pytest.raises(InputError, match="Lipschitz"):
        gronwall_bound(shared.parabola(), 1)


@pytest.mark.parametrize(
    ("module", "family", "weights"),
    [
        (exponential, "KK-4.15", {"w1": 0, "w2": 0, "v1": 1, "v2": 1}),
        (exponential, "KK-4.15", {"w1": 0, "w2": 1, "v1": 1, "v2": 1}),
        (exponential, "KK-4.15", {"w1": 1, "w2": 1, "v1": -2, "v2": 1}),
        (linear, "KK-4.19", {"w11": 0, "w12": 0, "w21": 1, "w22": 0, "v1": 1, "v2": 0}),
        (linear, "KK-4.19", {"w11": 1, "w12": 2, "w21": 2, "w22": 4, "v1": 1, "v2": 1}),
    ],
)
def test_exceptional_sets_are_exactly_class_c3(module, family, weights):
    network = example(family).substitute(weights | {"b1": Fraction(1, 3), "b2": 0, "c": 0})
    values = {sympy.Symbol(name, real=True): value for name, value in weights.items()}
    assert bool(module.exceptional_set().subs(values)) == (
        critical_points(network).morse_class == "C3"
    )


@pytest.mark.parametrize(
    ("name", "W", "field", "meets", "breaks"),
    [
        ("KK-4.6", [[1, "a"], [2, 4]], ["h2", "-h1"], "a == 2", "a > 2"),
        ("KK-4.13", [[1, "a"], [2, 4]], ["h2", "-h1"], "a == 2", "a > 2"),
        ("KK-4.14", [["a"], [0]], ["h2", "-h1"], "a > 0", "a == 0"),
        ("KK-4.15", [["a"], [1]], ["0", "exp(h1)"], "a > 0", "a == 0"),
        ("KK-4.17", [[1, "a"], [2, 4]], ["h2", "-h1"], "a == 2", "a > 2"),
        ("KK-4.18", [[1, "a"], [2, 4]], ["h2", "-h1"], "a == 2", "a > 2"),
    ],
)
def test_symbolic_weights_give_the_condition_under_which_it_applies(name, W, field, meets, breaks):
    def applies(assume):
        return check(ledger()[name], NeuralODE(W, field, [[1, 1]]), assume=assume).cases[0].applies

    assert applies([]).reason.startswith("it applies if a")
    assert applies([meets]).is_proved and applies([breaks]).is_refuted


def timed_field(activation="tanh"):
    return MLP.of([[[3, 0, 1], [-1, "1/2", 0]], [[1, 0], ["1/2", -1]]], activation=activation)


def branched_field():
    h = Input(2)
    return Graph(h + h.dense([[0, 1], [-1, 0]], activation="tanh"))


NETWORK_FIELDS = {
    "time": lambda W: NeuralODE(W, timed_field(), [[1, 2]], time=True, T="1/2"),
    "branched": lambda W: NeuralODE(W, branched_field(), [[1, 2]], T="1/2"),
}


@pytest.mark.parametrize("kind", NETWORK_FIELDS)
@pytest.mark.parametrize("name", ["KK-4.9", "KK-4.16", "KK-D.1", "KK-D.2"])
def test_equations_agree_for_a_field_that_reads_time_or_branches(kind, name):
    (case,) = check(ledger()[name], NETWORK_FIELDS[kind]([[1], [2]]), x=(Fraction(1, 3),)).cases
    assert case.applies.is_proved and "narrow and overlap" in case.conclusion.verdict.reason


@pytest.mark.parametrize("kind", NETWORK_FIELDS)
def test_time_and_branches_are_not_states(kind):
    square, thin = (NETWORK_FIELDS[kind](W) for W in ([[1, 0], [1, 1]], [[1], [2]]))
    applies = [
        check(ledger()[name], network, x=(Fraction(0),) * network.inputs).cases[0].applies.answer
        for name in ("KK-4.11", "KK-4.13")
        for network in (square, thin)
    ]
    assert applies == [True, False, False, True]
    network, point = rational_readout(thin, [1])
    assert Trajectories(network).derivatives(point.x).gradients == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("kind", NETWORK_FIELDS)
def test_the_second_field_is_the_first_plus_the_shift(kind):
    network, (t, *h) = NETWORK_FIELDS[kind]([[1], [2]]), sympy.symbols("t h1 h2")
    shifted = _shifted(network, (Fraction(1, 2), Fraction(-1)))
    difference = shifted.field_formula(t, h) - network.field_formula(t, h)
    assert list(difference.expand()) == [sympy.Rational(1, 2), -1]
    assert check(ledger()["KK-4.23b"], network).cases[0].conclusion.verdict.is_proved


def test_a_blow_up_in_a_branched_field_keeps_the_rank_theorems_from_applying():
    h = Input(1)
    for name, readout in (("KK-4.11", 1), ("KK-4.17", 0)):
        network = NeuralODE([[1]], Graph(h * h), [[readout]], domain=(0, 2))
        assert not check(ledger()[name], network).cases[0].applies.is_proved
        assert check(ledger()[name], network.on((0, "1/2"))).cases[0].applies.is_proved


def test_a_kink_in_the_field_keeps_the_rank_theorem_from_applying():
    network = NeuralODE([[1, 0], [0, 1]], timed_field("relu"), [[1, 2]], time=True)
    assert not check(ledger()["KK-4.11"], network).cases[0].applies.is_proved
