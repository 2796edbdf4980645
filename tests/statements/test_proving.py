"""`prove` on true statements, on their false neighbours, and on code that it cannot follow."""

from itertools import combinations_with_replacement

import pytest
import sympy

import symmorse
from symmorse import Graph, Input, InputError, Theorem, conditions, decide, morse, prove
from symmorse.enclosure import jacobian_at
from symmorse.statements import refutation
from tests.commands import run

KK_3_16 = "KK-3.16"


def conjecture(conclusion, *hypotheses, **options):
    theorem = Theorem("mine", "A conjecture", **options)
    for hypothesis in hypotheses:
        theorem.assume(hypothesis)
    theorem.conclude(conclusion)
    return theorem


def regular(network, x):
    return ~morse.is_critical(network, x)


def positive_weights(network):
    return all(w > 0 for layer in network.layers for w in layer.W.entries)


def nearly_positive(network):
    return all(w > -1 for layer in network.layers for w in layer.W.entries)


def invertible(network, x):
    return decide.nonzero(jacobian_at(network, x).det())


def degenerate(network, x):
    return morse.is_degenerate(network, x)


def narrow_start(network):
    return network.layers[0].W.rank() < network.inputs


def class_one(network):
    return conditions.has_class(morse.critical_points(network), "C1")


def never_morse(network):
    return symmorse.critical_points(network).morse_class != "C2"


def connected(network):
    found = symmorse.regions.decision_regions(network, symmorse.Budget(steps=20_000))
    return max(found.counts) <= 1 if found.complete else found.verdict


def positive_determinants(network):
    return all(layer.W.det() > 0 for layer in network.layers)


def keeps_orientation(network, x):
    return decide.positive(jacobian_at(network, x).det())


def status(theorem, *shape, **options):
    attempt = prove(theorem, *shape, timeout=symmorse.Budget(steps=300_000), **options)
    if attempt.verdict.is_refuted and not options:
        assert refutation(theorem, attempt.counterexample).is_proved
    return attempt.verdict.status


@pytest.mark.parametrize("hidden", [1, 2, 3])
def test_a_pyramid_of_any_widths_has_no_critical_point(hidden):
    for widths in combinations_with_replacement([4, 3, 2, 1], hidden + 1):
        attempt = prove(symmorse.ledger()[KK_3_16], [*widths, 1])
        assert attempt.verdict.is_proved and attempt.uses == ("KK-3.15", "KK-C.1")


@pytest.mark.parametrize(
    ("without", "widths", "sigma", "expected"),
    [
        ("non_augmented", "1-2-1", "tanh", "refuted"),
        ("non_augmented", "3-4-4-2-1", "sigmoid", "refuted"),
        ("non_augmented", "2-3-1", "softplus", "refuted"),
        ("non_augmented", "2-1-2-1", "increasing", "refuted"),
        ("non_augmented", "3-2-1", "tanh", "proved"),
        ("full_rank", "4-4-3-2-1", "tanh", "refuted"),
        ("regular_activations", "4-4-3-1", {"expr": "t**3"}, "refuted"),
        ("regular_activations", "3-2-1", "any", "refuted"),
        ("regular_activations", "3-2-1", "any σ with σ′ > 0", "proved"),
        (None, "3-3-2-1", "any", "proved"),
    ],
)
def test_each_hypothesis_is_needed_where_it_can_fail(without, widths, sigma, expected):
    assert status(symmorse.ledger()[KK_3_16], widths, sigma, without=without) == expected


@pytest.mark.parametrize(
    ("conclusion", "hypothesis", "widths", "sigma", "expected"),
    [
        (regular, positive_weights, "2-5-5-1", "tanh", "proved"),
        (regular, nearly_positive, "2-5-5-1", "tanh", "refuted"),
        (regular, positive_weights, "1-2-1", "decreasing", "proved"),
        (regular, positive_weights, "1-2-1", {"expr": "t**2"}, "refuted"),
        (class_one, conditions.full_rank, "3-3-1", "softplus", "proved"),
        (class_one, conditions.full_rank, "1-2-1", "tanh", "refuted"),
        (invertible, conditions.full_rank, "3-3-3", "sigmoid", "proved"),
        (invertible, conditions.full_rank, "2-3-2", "tanh", "refuted"),
        (keeps_orientation, positive_determinants, "2-2-2", "tanh", "proved"),
        (keeps_orientation, conditions.full_rank, "2-2-2", "tanh", "refuted"),
        (degenerate, narrow_start, "3-4-4-1", "tanh", "proved"),
        (never_morse, narrow_start, "2-3-1", "softplus", "proved"),
        (connected, conditions.full_rank, "3-2-2", "leaky_relu", "proved"),
    ],
)
def test_a_users_conjecture(conclusion, hypothesis, widths, sigma, expected):
    assert status(conjecture(conclusion, hypothesis), widths, sigma) == expected


def test_a_proof_lists_the_ledger_and_never_the_statement_itself():
    attempt = prove(conjecture(connected, conditions.full_rank), "3-2-2", "leaky_relu")
    assert set(attempt.uses) & {"LP-7", "LP-21"}
    lemma = prove(symmorse.ledger()["KK-C.1"], "4-3-2-1")
    assert lemma.verdict.is_proved and not lemma.uses


def test_a_residual_block_with_small_weights():
    x = Input(1)
    block = Graph(x + x.dense([["w"]], ["b"], "tanh").dense([["v"]]))

    def below(bound):
        return lambda network: abs(network.weights[0][0, 0] * network.weights[1][0, 0]) < bound

    assert status(conjecture(regular, below(1), about=Graph), network=block) == "proved"
    assert status(conjecture(regular, below(2), about=Graph), network=block) == "refuted"


def swallowing(network):
    try:
        return bool(network.layers[0].W.floats.any())
    except Exception:
        return True


@pytest.mark.parametrize(
    "conclusion",
    [
        lambda network: network.layers[0].W.to_sympy().det() != 0,
        lambda network: len({*network.layers[0].W.entries}) == 4,
        lambda network: network.layers[0].W != network.layers[0].W.T,
        lambda network: symmorse.normal_form(network) is not None,
        lambda network: network.layers[0].W[0, 0] ** 2 > 0,
        swallowing,
    ],
)
def test_a_generic_answer_is_never_taken_for_all_weights(conclusion):
    assert status(conjecture(conclusion), "2-2-1") != "proved"


def test_hypotheses_that_nothing_meets_are_an_error():
    with pytest.raises(InputError, match="widens from 1 to 2"):
        prove(symmorse.ledger()[KK_3_16], "1-2-1")
    with pytest.raises(InputError, match="contradict"):
        prove(conjecture(regular, conditions.full_rank, narrow_start), "2-2-1")


def test_the_command_exits_by_the_verdict():
    command = ("prove", KK_3_16, "--widths")
    done = run(*command, "1-2-1", "--drop=non_augmented", "--json")
    assert done.status == 1
    found = done.json["counterexample"]
    assert morse.is_critical(symmorse.load(found["network"]), found["x"]).is_proved
    assert [
        run(*command, *rest).status for rest in (["3-2-1"], ["3"], ["2-2-1", "--timeout=0"])
    ] == [0, 2, 4]


def test_polynomial_inequalities():
    x, y = sympy.symbols("x y")
    assert decide.positive(x**2 + 1).is_proved and decide.positive(x**2).is_refuted
    assert decide.less(x * y, 1, assuming=[x**2 + y**2 < 2]).is_proved
    assert decide.less(x * y, 1, assuming=[x**2 + y**2 <= 2]).is_refuted
    assert decide.nonzero([x, x - 1]).is_proved and decide.nonzero([x, y]).is_refuted
    with pytest.raises(InputError, match="contradict"):
        decide.positive(x, assuming=[x**2 < 0])


def test_matrices_of_different_shapes_differ():
    entries = list(range(6))
    assert decide.equal(sympy.Matrix(2, 3, entries), sympy.Matrix(3, 2, entries)).is_refuted
    assert decide.equal(sympy.Matrix(2, 3, entries), [[0, 1, 2], [3, 4, 5]]).is_proved


def test_a_goal_that_is_left_is_named():
    """True, since σ′ keeps one sign; but the relaxation lets each slope choose its own."""
    theorem = conjecture(regular, positive_weights, budget=5)
    attempt = prove(theorem, "1-2-1", "regular")
    assert attempt.verdict.is_undecided and "∇Φ(x) = 0" in attempt.goal
