"""What is proved about a user's own activation, and the intervals and series that prove it."""

import math
from fractions import Fraction as F

import pytest
import sympy
from flint import arb, ctx, fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

from symmorse import activation
from symmorse.exact import ball
from symmorse.exact.expressions import FUNCTIONS
from symmorse.exact.intervals import Interval, MaybeUndefined
from symmorse.networks import Expression
from symmorse.networks.closed_forms import ClosedForm, NoClosedForm
from symmorse.networks.formula_bounds import as_polynomial, formula_bounds
from symmorse.networks.series import ExactSeries

ALL = Interval()
YES, NO = True, False


@pytest.mark.parametrize(
    ("text", "continuous", "smooth", "increasing", "injective", "regular", "image"),
    [
        ("t**3", YES, YES, YES, YES, NO, ALL),
        ("(t - 7/5)**3", YES, YES, YES, YES, NO, ALL),
        ("t + t**3", YES, YES, YES, YES, YES, ALL),
        ("t**3 - 3*t**2 + 4*t", YES, YES, YES, YES, YES, ALL),
        ("t + sin(t)", YES, YES, YES, YES, NO, ALL),
        ("t + sin(t)/2", YES, YES, YES, YES, YES, ALL),
        ("atan(t)", YES, YES, YES, YES, YES, None),
        ("exp(t)", YES, YES, YES, YES, YES, Interval(0)),
        ("exp(-t)", YES, YES, NO, YES, YES, Interval(0)),
        ("t/sqrt(1 + t**2)", YES, YES, YES, YES, YES, Interval(-1, 1)),
        ("t*sigmoid(t)", YES, YES, NO, NO, NO, None),
        ("t*(1 + erf(t/sqrt(2)))/2", YES, YES, NO, NO, NO, None),
        ("t**2", YES, YES, NO, NO, NO, Interval.closed(0, None)),
        ("1/(t**2 - 2*t + 2)", YES, YES, NO, NO, NO, None),
        ("5", YES, YES, NO, NO, NO, None),
        ("sqrt(t**2)", YES, NO, NO, NO, NO, Interval.closed(0, None)),
        ("log(t)", NO, NO, NO, NO, NO, None),
        ("1/t", NO, NO, NO, NO, NO, None),
        ("t*t/t", NO, NO, NO, NO, NO, None),
        ("t + 0/(t**2 - 2)", NO, NO, NO, NO, NO, None),
    ],
)
def test_properties(text, continuous, smooth, increasing, injective, regular, image):
    sigma = activation({"expr": text})
    assert sigma.is_smooth(0).answer is continuous
    assert sigma.is_smooth().answer is smooth
    assert sigma.is_increasing().answer is increasing
    assert sigma.is_injective().answer is injective
    assert sigma.is_regular().answer is regular
    assert sigma.range == image


@pytest.mark.parametrize(
    "text",
    ["t - exp(-(10**6*(t - 1000/7))**2)", "t + 1/(t**2 - 2)**2/10**30", "t + (1 + 1e-30)*sin(t)"],
)
def test_a_fault_between_the_samples_is_never_proved_away(text):
    sigma = activation({"expr": text})
    assert not sigma.is_increasing().is_proved and not sigma.is_regular().is_proved


@pytest.mark.parametrize(
    ("text", "x", "order", "value"),
    [
        ("t**3", "2/3", 2, 4),
        ("t/sqrt(1 + t**2)", "3/4", 1, F(64, 125)),
        ("t*(1 + erf(t/sqrt(2)))/2", 0, 1, F(1, 2)),
        ("exp(t)*exp(-t)", 5, 0, 1),
        ("exp(t)", 1, 0, None),
        ("sqrt(t**2)", 0, 0, 0),
        ("sqrt(t**2)", 0, 1, None),
        ("0*log(t)", -1, 0, None),
        ("log(t)", -1, 1, None),
    ],
)
def test_exact_values(text, x, order, value):
    assert activation({"expr": text}).exact(F(x), order) == value


def test_a_huge_polynomial_is_not_expanded():
    t = fmpq_poly([0, 1])
    assert as_polynomial(Expression.parse("(1e300*t + 1e-300)**999"), t) is None
    assert as_polynomial(Expression.parse("(t + 1)**999"), t) == (t + 1) ** 999


formulas = st.recursive(
    st.sampled_from(["t", "t", "t", "2", "1/3", "pi", "(t - 1)"]),
    lambda inner: st.one_of(
        st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), inner),
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("({})**({})".format, inner, st.sampled_from([2, 3, -1, -2, "3/2"])),
    ),
    max_leaves=4,
).map(
    lambda text: Expression.parse(f"t + {text}".replace("(2 - 2)", "t").replace("(1/3 - 1/3)", "t"))
)
points = st.fractions(-2, 2, max_denominator=4)


@given(formulas, points, st.sampled_from([0, 1, 5, math.inf]), st.sampled_from([0, 1, math.inf]))
def test_intervals_hold_the_values(expression, x, left, right):
    try:
        bounds = formula_bounds(expression, Interval(x - left, x + right, left < 9, right < 9))
    except MaybeUndefined:
        return
    with ctx.workprec(200):
        assert bounds.holds(activation({"expr": expression}).jet(ball(x), 0)[0]) is not False


@given(formulas, points)
def test_exact_series_agree_with_sympy(expression, x):
    if not all(term.is_finite() for term in activation({"expr": expression}).jet(ball(x), 2)):
        return
    try:
        terms = ExactSeries.line(ClosedForm.of(x), 1, 2).inside(expression).terms
    except NoClosedForm:
        return
    t = sympy.Symbol("t")
    for order, term in enumerate(terms):
        wanted = expression.to_sympy(t=t).diff(t, order).evalf(30, subs={t: sympy.Rational(x)})
        error = term.enclose() * math.factorial(order) - arb(str(sympy.re(wanted)))
        assert not abs(error) > 1e-9 * (1 + abs(term.enclose()))
