from fractions import Fraction as F

import pytest
import sympy

import symmorse
from symmorse import MLP, InputError, Layer, Matrix, NeuralODE, analyze
from symmorse.exact.conditions import condition_text, parse_condition
from symmorse.exact.rank_conditions import full_rank_condition
from symmorse.statements import check, ledger
from tests.oracles.families import counts

SQUARE = MLP.of([[["a", "b"], ["c", "d"]], [["v", 0]]])
SYMMETRIC = MLP.of([[[2, "a"], ["a", 2]], [[1, -1]]], [["c", 0], [0]], "sigmoid")
SOFTPLUS = MLP.of([[[1], [1]], [[1, "alpha"]]], [[1, -1], [0]], "softplus")
BLOCK = Layer([[1, 0], [0, 1], ["a", "b"], ["c", "d"]], None, ["identity"] * 2 + ["tanh"] * 2)
RESIDUAL = MLP([BLOCK, Layer([[1, 2, 1, 2]])])


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([[1, "a"], [0, 1]], "True"),
        ([["a", 1], [-1, "a"]], "True"),
        ([["sqrt(2)", 2], [1, "sqrt(2)"]], "False"),
        ([[2, "a"], ["a", 2]], "a ≠ -2 and a ≠ 2"),
        ([["a", "b"]], "a ≠ 0 or b ≠ 0"),
        ([[1, 2, 3], [0, 1, 1], [1, 1, "2*e"]], "e ≠ 1"),
    ],
)
def test_conditions_for_full_rank(rows, text):
    assert condition_text(full_rank_condition(Matrix(rows))) == text


def test_a_theorem_applies_under_a_condition():
    def applies(*assumed):
        return check(ledger()["KK-3.16"], SQUARE, assume=assumed).cases[0].applies

    assert applies().reason == "it applies if v ≠ 0 and a*d - b*c ≠ 0"
    assert applies("a*d > b*c").reason == "it applies if v ≠ 0"
    assert applies("a*d > b*c", "v**2 = 2").is_proved
    assert applies("v == 0").is_refuted


def test_the_architecture_of_a_flow_follows_its_ranks():
    network = NeuralODE([["w"], [0]], ["0", "0"], [[1, 1]])
    kinds = [analyze(network, assume=text).architecture for text in ("w > 0", "w == 0", "w >= 0")]
    assert kinds == ["augmented", "degenerate", None]


def test_all_members_have_one_class():
    assert analyze(SYMMETRIC, assume="a**2 < 4").morse_class == "C1"
    assert analyze(SYMMETRIC, assume="a == 2 and c == 0").morse_class == "C3"
    assert analyze(SQUARE, assume="v == 0").morse_class == "C3"
    assert analyze(RESIDUAL, assume=[f"{s}**2 < 1/4" for s in "abcd"]).morse_class == "C1"


@pytest.mark.parametrize(
    ("network", "assumed"), [(SYMMETRIC, "a**2 <= 4"), (RESIDUAL, [f"{s}**2 <= 1" for s in "abcd"])]
)
def test_two_members_differ(network, assumed):
    common = analyze(network, assume=assumed).common
    assert common.morse_class is None
    first, second = common.verdict.witness
    assert counts(first.network) != counts(second.network)


def test_the_class_is_sharp_at_exact_ends():
    assert analyze(SOFTPLUS, assume="-exp(2) < alpha < -1").morse_class == "C2"
    assert analyze(SOFTPLUS, assume="-exp(2) < alpha <= -1").morse_class is None


@pytest.mark.slow
def test_a_disc_of_two_parameters_lies_in_cells():
    network = MLP.of([[[1], [1]], [[1, "a"]]], [["b", -1], [0]], "softplus")
    assert analyze(network, assume="(a + 3)**2 + (b - 1)**2 <= 1/4").morse_class == "C2"
    assert analyze(network, assume="(a + 3)**2 + (b - 1)**2 <= 1").morse_class is None


@pytest.mark.parametrize(
    ("assumed", "message"),
    [
        (["a > 1", "a**2 < 1"], "contradictory"),
        ("1 > 2", "contradictory"),
        ("z > 0", "unknown symbol 'z'"),
        ("a + 1", "'a \\+ 1' compares nothing"),
        ("a > > 1", "'a > > 1'"),
        ("len('a') > 0", "not allowed"),
        (3, "expected a condition"),
    ],
)
def test_bad_assumptions_are_named(assumed, message):
    with pytest.raises(InputError, match=message):
        analyze(SYMMETRIC, assume=assumed)


def test_sympy_conditions_keep_what_their_symbols_declare():
    a, real = sympy.Symbol("a", positive=True), sympy.Symbol("a", real=True)
    assert parse_condition(a < 0.5) == (real < F(1, 2)) & (real >= 0) & sympy.Ne(real, 0)


def test_irrational_weights_are_analysed():
    (point,) = analyze(SOFTPLUS.substitute({"alpha": "-sqrt(2)"})).critical_points.points
    exact = sympy.log((sympy.E - sympy.sqrt(2) / sympy.E) / (sympy.sqrt(2) - 1))
    assert point.box[0][0] <= F(str(exact.evalf(30))) <= point.box[0][1]
    assert analyze(MLP.of([[["pi", 1], [1, "sqrt(2)"]], [[1, 1]]])).morse_class == "C1"
    with pytest.raises(InputError, match="layer 2, W row 1, entry 2 is the symbol 'alpha'"):
        symmorse.critical_points(SOFTPLUS)
