from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Ne, Or, exp, log, sqrt, tanh

from symmorse.budget import Budget
from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.exact.formulas import formula_text
from symmorse.exact.reals import implies, satisfiable

a, b, c = sympy.symbols("a b c", real=True)
x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("assumptions", "claim", "answer"),
    [
        ([], x**2 + 1 > 0, True),
        ([a**2 < 4], Ne(4 - a**2, 0), True),
        ([a**2 <= 4], Ne(4 - a**2, 0), False),
        ([], 1 / x**2 > 0, False),  # undefined at 0
        ([], Or(Eq(x, 0), 1 / x**2 > 0), True),
        ([a > 1], sqrt(a) < a, True),
        ([], sqrt(x) >= 0, False),
        ([a > exp(2)], a > Fraction(7389, 1000), True),
        ([a > exp(2)], a > Fraction(739, 100), False),
        ([a < b], exp(a) < exp(b), True),
        ([a > 3], log(a) > 1, True),
        ([], tanh(a) < Fraction(9, 10), False),
        ([], Eq(sympy.sin(a) ** 2 + sympy.cos(a) ** 2, 1), None),
        ([], abs(a + b) <= abs(a) + abs(b), True),
        ([sympy.Symbol("p", positive=True) * a > 0], a > 0, True),
        ([], sympy.Symbol("n", integer=True) ** 2 >= sympy.Symbol("n", integer=True), None),
    ],
)
def test_implications(assumptions, claim, answer):
    assert implies(assumptions, claim).answer is answer


def test_witnesses_are_rational_where_they_can_be():
    witness = satisfiable([Eq(a**2, b), b > 1, b < 3]).witness
    assert witness[a] ** 2 == witness[b]
    assert isinstance(witness[a], Fraction)
    assert satisfiable([Eq(a**2, 2), a < 0]).witness == {a: -sqrt(2)}
    assert satisfiable([Eq(a**2, 2), a > 0]).witness == {a: sqrt(2)}


def test_a_spent_budget_decides_nothing():
    assert satisfiable([a > 0], Budget(steps=0)).is_undecided


@settings(max_examples=15)
@given(st.lists(st.integers(-3, 3), min_size=3, max_size=3).filter(lambda c: c[0]))
def test_a_quadratic_has_a_root_as_its_discriminant_says(coefficients):
    p, q, r = coefficients
    assert satisfiable([Eq(p * a**2 + q * a + r, 0)]).answer is (q * q >= 4 * p * r)


def test_entries_may_be_formulas():
    matrix = Matrix([["2*alpha", "-exp(2)", "1/2 + 0.25", "e", "exp(1)"]])
    alpha, e = sympy.symbols("alpha e", real=True)
    assert list(matrix.to_sympy()) == [2 * alpha, -exp(2), Fraction(3, 4), e, sympy.E]
    assert matrix.symbols == {"alpha", "e"}
    assert Matrix([list(map(formula_text, matrix.to_sympy()))]) == matrix
    with pytest.raises(InputError, match=r"row 1, entry 1 .* '2\*alpha'"):
        matrix.kernel()


@pytest.mark.parametrize(
    "text",
    ["sqrt(-1)", "a + log(0)", "1/(a - a)", "a.b", "open('f')", "a +", "-inf", "2*nan", "N/A", ""],
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        Matrix([[text]])
