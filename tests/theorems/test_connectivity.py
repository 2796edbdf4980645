import json
import subprocess
import sys
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import LP, MLP, Budget, Fact, Layer, Standing, Theorem, example, ledger, load, regions
from symmorse.exact import vector
from symmorse.networks import from_data, to_data
from symmorse.statements import apply, check
from symmorse.statements.proofs import Assurance
from tests.oracles.classifiers import mixed_classifiers
from tests.oracles.polyhedra import count_regions
from tests.regions.near_theorems import certified_by
from theorems.cases.pyramids import a_spare_column_under_tanh
from theorems.connectivity.paths_and_walls import Wall, no_wall_separates, points_are_joined

CASES = Path(__file__).parents[1] / "cases" / "small-regions"
CERTIFYING = ["LP-7", "LP-21", "LP-24i", "LP-24ii", "LP-28", "LP-29", "LP-30", "LP-A"]
STANDINGS = {
    Standing.FALSE: "5 12 13 18 19 19a 20",
    Standing.FAULTY: "21 24i 24ii 28",
    Standing.HOLDS: "2 4 7 9 10 11 14 15 16 17 19b 22 23 25 26 27 29 30 A",
}


def applies(name, network):
    return apply(ledger()[name], {"network": network}).applies


def test_standings_and_what_certifies():
    for standing, numbers in STANDINGS.items():
        for theorem in (ledger()[f"LP-{number}"] for number in numbers.split()):
            assert theorem.standing == standing
            assert (theorem.erratum is None) == (standing == Standing.HOLDS)
    certifying = (t.id for t in ledger() if t.certifies == Fact.CONNECTED_REGIONS)
    assert [name for name in certifying if name.startswith("LP")] == CERTIFYING
    assert ledger()["A"] is ledger()["Theorem-A"] is ledger()["LP-A"]


def test_a_true_statement_is_faulty_exactly_if_its_own_proof_applies_a_false_one():
    for theorem in ledger():
        if theorem.paper == LP and theorem.standing != Standing.FALSE:
            applied = {ledger()[name].standing for name in theorem.uses}
            assert (theorem.standing == Standing.FAULTY) == (Standing.FALSE in applied), theorem.id


def test_coq_checks_every_step_of_the_main_proofs():
    for name in ("LP-A", "LP-18", "LP-20", "LP-21", "LP-30"):
        assert {step.assurance for step in ledger()[name].proof} == {Assurance.COQ}


@pytest.mark.parametrize("name", CERTIFYING[1:])
def test_each_certifying_theorem_applies_to_its_example(name):
    assert applies(name, example(name)).is_proved


@pytest.mark.slow
@pytest.mark.parametrize("name", ["LP-18", "LP-20"])
def test_search_refutes_the_false_theorems(name):
    case = ledger()[name].search(seed=1, use_stored=False).counterexample
    network = case["network"]
    counts = count_regions(network)[1]
    assert (counts[case["label"]] if name == "LP-18" else max(counts)) > 1
    assert network.domain is None
    is_injective = all(sigma.negative_slope > 0 for sigma in network.activations)
    assert is_injective or name == "LP-20"  # as printed, it asks nothing of the activations
    assert not certified_by(network)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["LP-30", "LP-A"])
def test_each_hypothesis_has_a_witness_by_search(name):
    theorem = ledger()[name]
    for hypothesis in theorem.hypotheses:
        case = theorem.search(hypothesis.name, seed=1, use_stored=False).counterexample
        network = case["network"]
        assert max(count.least for count in regions.decision_regions(network).bounds) > 1
        assert not network.is_piecewise_linear or max(count_regions(network)[1]) > 1
        assert not certified_by(network)


def test_a_certified_network_has_connected_regions():
    certified = []

    @given(st.lists(mixed_classifiers(), min_size=4, max_size=4))
    def compare(networks):
        for network in networks:
            if names := certified_by(network):
                certified.append(network)
                assert "LP-A" in names
                assert max(count_regions(network)[1]) <= 1

    compare()
    assert len(certified) >= 3


@pytest.mark.parametrize("name", ["LP-21", "LP-24i", "LP-24ii", "LP-29", "LP-30"])
def test_theorem_a_covers_the_printed_theorems(name):
    covered = Theorem("covered", f"Theorem A applies wherever {name} does")
    covered.assume(lambda network: applies(name, network))
    covered.conclude(lambda network: applies("LP-A", network).is_proved)
    result = covered.search(cases=15)
    assert (result.counterexample, result.tested > 5) == (None, True)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("lp-21-pyramid", ["LP-7", "LP-21", "LP-A"]),
        ("lp-24i", ["LP-24i", "LP-A"]),
        ("lp-29", ["LP-28", "LP-29", "LP-A"]),
        ("lp-30-tie-cell", ["LP-28", "LP-29", "LP-30", "LP-A"]),
    ],
)
def test_the_stored_cases_are_certified(case, expected):
    assert certified_by(load(CASES / f"{case}.json")) == expected


def test_no_stored_case_with_a_split_class_is_certified():
    expected = json.loads((CASES / "expected.json").read_text())
    split = [name for name, answer in expected.items() if max(answer["components"]) > 1]
    assert len(split) > 10
    assert not any(certified_by(load(CASES / name)) for name in split)


def test_check_confirms_the_stored_counterexamples():
    for number in (18, 20):
        network = load(CASES / f"lp-{number}-counterexample.json")
        assert check(ledger()[f"LP-{number}"], network).is_refuted


def test_a_failure_names_its_layer_as_given():
    layers = [
        Layer(np.eye(2)),
        Layer(np.eye(2), None, "relu"),
        Layer([[1, -1], [-2, 1]], None, "relu"),
    ]
    verdict = applies("LP-29", MLP([*layers, Layer(np.eye(2))]))
    assert verdict.is_refuted
    assert verdict.reason.startswith("nonnegative_inverse: layer 3: ")


def test_an_activation_on_the_outputs():
    def certified(last):
        hidden = Layer([[1]], None, "leaky_relu")
        return certified_by(MLP([hidden, Layer([[1], [0]], [0, 1], last)]))

    assert certified("sigmoid") == certified(None) == ["LP-7", "LP-21", "LP-A"]
    assert not certified({"name": "leaky_relu", "alpha": -1})
    assert not certified([{"expr": "t**2"}, "identity"])


@pytest.mark.parametrize("formula", ["t**3 - 3*t", "sin(t)", "t**2", "t + 2*sin(t)"])
def test_an_activation_that_folds_certifies_nothing(formula):
    assert not certified_by(MLP.of([[[1]], [[1], [0]]], activation={"expr": formula}))


def test_one_output_or_free_symbols_certify_nothing():
    assert not certified_by(MLP.of([[[1]], [[1]]], activation="leaky_relu"))
    assert not certified_by(MLP.symbolic([2, 2, 2], "leaky_relu"))


@pytest.mark.parametrize(
    ("name", "activation"),
    [
        ("LP-7", "leaky_relu"),
        ("LP-21", "leaky_relu"),
        ("LP-24i", "softplus"),
        ("LP-24ii", "tanh"),
        ("LP-30", "relu"),
    ],
)
def test_symbolic_weights_give_the_condition_on_the_rank(name, activation):
    def outcome(W, *assume):
        network = MLP.of([W, np.eye(2)], activation=activation)
        return check(ledger()[name], network, assume=assume).cases[0]

    W = [["a", 2], [3, 6]]
    assert outcome(W).applies.reason == "it applies if a ≠ 1"
    assert outcome(W, "a > 1").conclusion.verdict.is_proved
    assert outcome([[1, "a"], [0, 1]]).applies.is_proved
    assert outcome([["a", "2*a"], [3, 6]]).applies.is_refuted


@pytest.mark.parametrize(
    ("name", "activation"), [("LP-24i", "softplus"), ("LP-24ii", "tanh"), ("LP-29", "relu")]
)
@pytest.mark.parametrize(
    ("W", "b"),
    [
        ([[2, "a"], [-1, 2]], [-1, "c"]),
        ([["a", 0], ["c", 1]], [0, 0]),
        ([[0, 1], [2, 0]], ["a", 0]),
    ],
)
def test_the_condition_on_symbols_is_the_verdict_on_numbers(name, activation, W, b):
    family = MLP.of([np.eye(2), W, np.eye(2)], [[0, 0], b, [0, 0]], activation)
    (found,) = check(ledger()[name], family).cases
    for a, c in product([-4, -1, 0, 1], [-1, 0, 1]):
        values = {"a": a, "c": c}
        layers = [
            Layer(k.W.substitute(values), k.b.substitute(values), k.sigmas) for k in family.layers
        ]
        expected = found.applies.answer
        if expected is None:
            expected = bool(
                found.proviso.subs({s: values[s.name] for s in found.proviso.free_symbols})
            )
        assert applies(name, MLP(layers)).answer == expected


def test_a_symbol_is_certified_only_if_each_of_its_values_is():
    """Each weight and bias of each example in turn becomes a symbol."""
    certified = 0
    for name in CERTIFYING[1:]:
        data = to_data(example(name))
        for layer in data["layers"]:
            for row in (layer["b"], *layer["W"]):
                kept, row[0] = row[0], "a"
                names = certified_by(from_data(data))
                certified += len(names)
                for row[0] in (-3, 0, 1):
                    assert all(applies(known, from_data(data)).is_proved for known in names)
                row[0] = kept
    assert certified > 20


def test_large_networks():
    random = np.random.default_rng(0)
    weights = [random.normal(size=shape) for shape in [(512, 784), (512, 512), (10, 512)]]
    assert certified_by(MLP.of(weights, activation="leaky_relu")) == ["LP-7", "LP-21", "LP-A"]
    assert applies("LP-A", MLP.of(weights, activation="relu")).is_undecided
    assert certified_by(MLP.of(weights[::2], activation="relu")) == ["LP-28", "LP-30", "LP-A"]
    weights[1] = np.hstack([np.eye(256), random.random((256, 256))])
    weights[2] = weights[2][:, :256]
    assert certified_by(MLP.of(weights, activation="softplus")) == ["LP-A"]


def test_without_time_only_the_searches_are_left_out():
    def without_time(second):
        network = MLP.of([np.eye(2), second, np.eye(2)], activation="relu")
        case = {"network": network, "budget": Budget(0)}
        return {apply(ledger()[name], case).applies.answer for name in ("LP-28", "LP-29", "LP-A")}

    assert without_time([[0, 2], [3, 0]]) == {True}
    assert without_time([[2, -1], [-1, 2]]) == {None}


def test_certifying_loads_no_heavy_library():
    script = f"""
import sys, symmorse
from symmorse.statements import apply
for name in ["lp-24i", "lp-29-without-v", "lp-21-pyramid-on-box"]:
    network = symmorse.load({str(CASES)!r} + f"/{{name}}.json")
    for theorem in {CERTIFYING}:
        apply(symmorse.ledger()[theorem], {{"network": network}})
print(sorted({{"sympy", "networkx", "hypothesis", "scipy"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_wall_refutes_only_if_it_parts_the_points_and_the_class_avoids_it():
    case = a_spare_column_under_tanh()
    assert no_wall_separates(**case).is_refuted
    assert no_wall_separates(**{**case, "v": vector([0, 0, -3])}).is_undecided
    assert no_wall_separates(**{**case, "wall": Wall(2, (1, 1), Fraction(5))}).is_undecided
    assert not points_are_joined(case["network"], case["u"], case["v"]).is_proved
    assert points_are_joined(case["network"], case["u"], vector([0, 0, -3])).is_proved
