"""What the default search reaches, and what it says when it reaches nothing."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import configuration
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import HypothesisProvider

from symmorse import (
    MLP,
    Budget,
    Graph,
    Input,
    InputError,
    NeuralODE,
    Theorem,
    as_data,
    conditions,
    morse,
    regions,
    search,
    undecided,
)
from symmorse.report.formulas import formulas
from symmorse.statements import steering
from tests.oracles.polyhedra import count_regions


def conjecture(conclusion, *hypotheses, about=MLP):
    theorem = Theorem("mine", "A conjecture", about=about)
    for hypothesis in hypotheses:
        theorem.assume(hypothesis)
    theorem.conclude(conclusion)
    return theorem


def regular(network, x):
    return ~morse.is_critical(network, x)


def anything(network):
    return True


def integers(conclusion, *hypotheses):
    theorem = conjecture(conclusion, *hypotheses)
    theorem.draw(lambda draw: {"n": draw(st.integers(0, 10**6))})
    return theorem


@pytest.mark.parametrize("about", [MLP, Graph, NeuralODE])
def test_it_draws_what_the_statement_is_about_and_reaches_a_critical_point(about):
    case = search(conjecture(regular, conditions.full_rank, about=about)).counterexample
    assert isinstance(case["network"], about)
    assert morse.is_critical(case["network"], case["x"]).is_proved


def test_a_witness_is_small_ordinary_and_not_constant():
    network = search(conjecture(regular, conditions.full_rank)).counterexample["network"]
    assert (network.layer_widths, network.domain) == ((1, 2, 1), None)
    assert conditions.regular_activations(network).is_proved
    assert morse.is_constant(network).is_refuted


def test_it_learns_a_narrow_hypothesis():
    def narrow(network):
        is_silu = [sigma.name for sigma in network.activations] == ["silu"]
        return network.layer_widths == (3, 7, 2, 2) and is_silu and network.domain is not None

    assert search(conjecture(anything, narrow), cases=10).tested >= 5


def test_it_finds_a_split_class_without_being_told_to_draw_classifiers():
    def connected(network, label):
        return regions.decision_regions(network, Budget(steps=5000)).bounds[label].least <= 1

    theorem = conjecture(connected, lambda network: network.is_piecewise_linear)
    case = search(theorem).counterexample
    assert count_regions(case["network"])[1][case["label"]] > 1


def test_widths_and_activations_bind_the_witness():
    result = search(conjecture(regular), widths=[2, 4, 1], activations=["sigmoid"])
    network = result.counterexample["network"]
    assert (str(network), network.domain) == ("2-4-1 sigmoid MLP", None)


def test_a_score_steers():
    def is_caught(steered):
        theorem = integers(lambda n: abs(n - 654_321) > 20)
        if steered:
            theorem.score(lambda n: -abs(n - 654_321))
        return search(theorem, cases=400).counterexample is not None

    assert (is_caught(steered=True), is_caught(steered=False)) == (True, False)


def test_it_reports_what_it_covered():
    def is_small(network):
        return network.inputs == 1 and len(network.layers) == 2

    def has_a_class(network):
        found = morse.critical_points(network, Budget(steps=500))
        return undecided("too hard") if network.domain else found.morse_class != "C4"

    result = search(conjecture(has_a_class, conditions.twice_differentiable, is_small), cases=50)
    covered = result.coverage
    assert result.tested + result.skipped + result.undecided == 50
    assert covered.shapes.total() == covered.domains["the whole space"] == result.tested
    assert all(shape.startswith("1-") for shape in covered.shapes)
    assert covered.undecided_because == {"has_a_class: too hard": result.undecided}
    assert covered.skipped_by["is_small"] and covered.classes and len(covered.activations) > 1
    assert as_data(result)["coverage"]["shapes"] == covered.shapes


def test_nothing_tested_is_no_success():
    theorem = integers(lambda n: True, lambda n: False)
    assert search(theorem, cases=20).is_empty
    with pytest.raises(AssertionError, match="Nothing was tested"):
        theorem.as_test(cases=20)()


def test_few_cases_give_a_warning():
    with pytest.warns(UserWarning, match="only 3"):
        integers(lambda n: True).as_test(cases=3)()


@pytest.mark.parametrize(
    "theorem",
    [
        conjecture(lambda net: True),
        conjecture(anything, lambda net: True),
        conjecture(lambda net: True, lambda network: False),
        integers(lambda net: True),
    ],
)
def test_a_misspelt_parameter_is_an_error(theorem):
    with pytest.raises(InputError, match=r"asks for net, .* did you mean n"):
        search(theorem)


def test_an_error_on_some_networks_is_reported_and_on_all_is_raised():
    result = search(conjecture(lambda network, x: x[1] == x[1]), cases=80)
    assert result.tested > 60
    assert "IndexError" in result.warnings[0]
    with pytest.raises(AttributeError, match="depht"):
        search(conjecture(lambda network: network.depht > 0))


def test_a_forgotten_return_is_an_error():
    with pytest.raises(InputError, match="returned None"):
        search(conjecture(lambda network: network.inputs == 1 or None))


def test_it_obeys_the_steps_of_a_budget():
    def costly(n):
        Budget().spend(100)
        return True

    budget = Budget(steps=1000)
    result = search(integers(costly), timeout=budget)
    assert (result.stopped_early, result.tested, budget.exhausted) == (True, 10, True)


def test_a_stored_witness_is_confirmed_even_if_the_search_uses_up_the_budget():
    def small(n):
        Budget().charge(100)
        return n < 10**7

    theorem = integers(small)
    theorem.witness()(lambda: {"n": 10**7})
    assert search(theorem, timeout=Budget(steps=1000)).is_stored


def test_threads_do_not_disturb_one_another_or_the_host(tmp_path):
    theorem = conjecture(regular, conditions.non_augmented, conditions.regular_activations)
    theorem.assume(conditions.full_rank)

    def searched(seed):
        return replace(search(theorem, seed=seed, cases=70), theorem=None)

    before = configuration.storage_directory().path
    configuration.set_hypothesis_home_dir(tmp_path)
    try:
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(searched, range(2))) == list(map(searched, range(2)))
        assert configuration.storage_directory().path == tmp_path
    finally:
        configuration.set_hypothesis_home_dir(before)
    assert os.listdir(tmp_path) == []


def test_a_renamed_method_of_hypothesis_is_noticed(monkeypatch):
    monkeypatch.delattr(HypothesisProvider, "_maybe_draw_constant")
    with pytest.raises(AttributeError, match="_maybe_draw_constant"):
        steering._keep_literals_out.__wrapped__()


def test_a_failing_test_shows_the_formula_and_the_reason(tmp_path):
    picture = tmp_path / "witness.png"
    with pytest.raises(AssertionError, match=r"(?s)Φ = .*gradient is exactly zero"):
        conjecture(regular, conditions.full_rank).as_test(plot=picture)()
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_formulas():
    shallow = MLP.of([[[1], [-2]], [[2, -1]]], [[0, "1/2"], [3]], "softplus", (0, 1))
    assert formulas(shallow) == ["Φ = 2 softplus(x) − softplus(−2 x + 1/2) + 3", "on (0, 1)"]
    twice = MLP.of([[[1, 0], [1, 0]], [[1, -1]]])
    assert formulas(twice) == ["u1 = tanh(x1)", "u2 = tanh(x1)", "Φ = u1 − u2"]


def test_a_condition_on_activations_takes_a_graph():
    x = Input(1)
    assert conditions.regular_activations(Graph(x + x.apply("tanh"))).is_proved
    assert conditions.regular_activations(Graph(x + x.apply("relu"))).is_refuted
    for other in (x.clip(0, 6), x * x):
        assert conditions.regular_activations(Graph(other)).is_undecided
