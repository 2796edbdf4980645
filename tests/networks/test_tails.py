"""Behaviour at infinity, and the declared facts of each activation, against plain evaluation."""

import math
import subprocess
import sys
from fractions import Fraction as F

import pytest
from flint import arb, arb_poly, ctx
from hypothesis import given
from hypothesis import strategies as st

from symmorse import activation
from symmorse.exact import ball
from symmorse.exact.intervals import Interval
from symmorse.networks import Expression
from symmorse.networks.catalogue import INVERSE_SQRT, NAMED
from symmorse.networks.series import jet_of
from symmorse.networks.tails import Tail
from symmorse.runtime import working_precision
from tests.networks.test_activations_custom import formulas

ZERO = "sin(log(6) - log(2) - log(3))**2"


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [
        ("exp(t)/(1 + exp(t))", 0, 1),
        ("t/sqrt(1 + t**2)", -1, 1),
        ("erf(t/sqrt(2))", -1, 1),
        ("sinh(t)/cosh(t)", -1, 1),
        ("t*tanh(softplus(t))", 0, math.inf),
        ("t**3*exp(-t**2)", 0, 0),
        ("exp(sqrt(2)*t) - pi*exp(t)", 0, math.inf),
        ("log(1 + exp(t)) - t", math.inf, 0),
        ("t + sin(t)", -math.inf, math.inf),
        ("sin(t)", None, None),
        ("atan(t)", None, None),
        (f"tanh(t) + t*{ZERO}", None, None),
    ],
)
def test_limits(text, left, right):
    ends = (Interval(high=F(-64)), Interval(F(64)))
    assert [Tail.variable(end).inside(Expression.parse(text)).limit for end in ends] == [
        left,
        right,
    ]


def test_a_hidden_zero_does_not_widen_the_range():
    assert activation({"expr": f"tanh(t) + t*{ZERO}"}).range in (None, Interval(-1, 1))


def test_a_term_is_bounded_only_past_its_peak():
    def values(start):
        return Tail.variable(Interval(F(start))).inside(Expression.parse("t**9*exp(-t)")).values

    assert 47_000 in values(1) and values(30).high < 2


def holds(tail, x, value):
    """Whether every claim about the tail is consistent with its value at x."""
    s = ball(x * tail.on.side)
    terms = (c * (s * rate).exp() * s**power for (rate, power), c in tail.terms)
    total = sum(terms, arb(0))
    is_inside = total.overlaps(value) or not total.is_finite()
    return is_inside and tail.values.holds(value) is not False and not value * tail.sign < 0


pieces = st.builds(
    lambda start, length, side: Interval(start, start + length).scaled(F(side)),
    st.fractions(-3, 9, max_denominator=2),
    st.sampled_from([F(7), math.inf, math.inf]),
    st.sampled_from([1, -1]),
)


def samples(piece):
    return [x for k in range(-40, 41, 3) if (x := F(k, 3) + F(1, 7)) in piece]


@given(formulas, pieces)
def test_a_tail_holds_the_formula_and_its_derivative(formula, piece):
    if not activation({"expr": formula}).is_defined(piece.opened(), analytic=True):
        return
    with working_precision(128):
        tails = [Tail.variable(piece).inside(f) for f in (formula, formula.derivative)]
        for x in samples(piece):
            for tail, value in zip(tails, jet_of(formula, ball(x), 1), strict=True):
                assert not value.is_finite() or holds(tail, x, value)


@pytest.mark.parametrize("sigma", [*NAMED.values(), INVERSE_SQRT], ids=str)
def test_declared_facts(sigma):
    halves = [Interval(F(1, 9)), Interval(high=F(-1, 9)), Interval(F(1), F(9)), Interval()]
    with working_precision(128):
        for piece in filter(sigma.is_defined, halves):
            bounds = [sigma.bounds(order, piece) for order in range(3)]
            tails = () if piece == Interval() else Tail.variable(piece).activated(sigma)
            for x in samples(piece):
                t, jet = ball(x), sigma.jet(ball(x), 2)
                assert False not in map(Interval.holds, bounds, jet, strict=True)
                assert all(holds(tail, x, value) for tail, value in zip(tails, jet, strict=False))
                assert sigma.curvature.holds(jet[2]) is not False
                assert (sigma.range or Interval()).holds(jet[0]) is not False
                if sigma.odd_slope is not None:
                    assert (jet[0] - sigma.jet(-t, 0)[0]).overlaps(t * sigma.odd_slope)
                assert not sigma.is_ramp or abs(jet[0] - max(t, arb(0))) < 1
                if sigma.as_tanh:
                    k, c = map(ball, sigma.as_tanh)
                    assert jet[0].overlaps(k * (k * t).tanh() + c)
                if sigma.polynomial is not None:
                    assert jet[0].overlaps(arb_poly(sigma.polynomial.coeffs())(t))
                if sigma.has_kink:
                    assert jet[0].overlaps(t if x > 0 else jet_of(sigma.left_piece, t, 0)[0])


def test_a_series_ignores_the_length_that_flint_is_set_to(monkeypatch):
    monkeypatch.setattr(ctx, "cap", 2)
    jet = jet_of(Expression.parse("t - t**3 + exp(t)"), arb(0), 4)
    assert list(map(float, jet)) == pytest.approx([1, 2, 1, -5, 1])


@pytest.mark.slow
def test_named_activations_are_analysed_without_sympy():
    program = """
import sys
from symmorse import MLP, critical_points
for name in ["gelu", "gelu_tanh", "silu", "mish", "sin", "square"]:
    for W in ([[1], [-2], [3]], [[1, 2], [-2, 1], [3, 1]])[: 1 if name == "square" else 2]:
        network = MLP.of([W, [[1, 2, -1]]], [[0, 1, -1], [0]], name, (-2, 2))
        assert critical_points(network).complete and "sympy.core" not in sys.modules, name
"""
    subprocess.run([sys.executable, "-c", program], check=True)
