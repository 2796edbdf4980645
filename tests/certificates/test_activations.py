"""The checker's activations, against mpmath and SymPy."""

import pytest
import sympy
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from symmorse.certificates.checker.activations import (
    LOGISTIC_BOUNDS,
    logistic_factor,
    read_activation,
)
from symmorse.networks.catalogue import NAMED
from tests.certificates.truth import mp

ORDER = len(LOGISTIC_BOUNDS)
FUNCTIONS = [
    ("tanh", mp.tanh),
    ("sigmoid", lambda t: 1 / (1 + mp.exp(-t))),
    ("softplus", lambda t: mp.log1p(mp.exp(t))),
    ("elu", lambda t: t if t > 0 else mp.expm1(t)),
    ({"name": "elu", "alpha": 3}, lambda t: t if t > 0 else 3 * mp.expm1(t)),
    ("Leaky ReLU", lambda t: t if t > 0 else t / 100),
    (
        {"expr": "t*sigmoid(t) - softplus(-t)"},
        lambda t: t / (1 + mp.exp(-t)) - mp.log1p(mp.exp(-t)),
    ),
    ({"expr": "sinh(t)/cosh(t)^2 + tanh(t)"}, lambda t: mp.sinh(t) / mp.cosh(t) ** 2 + mp.tanh(t)),
    ({"expr": "erf(t)*atan(t) + sin(pi*t)"}, lambda t: mp.erf(t) * mp.atan(t) + mp.sinpi(t)),
    ("gelu", lambda t: t * mp.ncdf(t)),
    (
        "gelu_tanh",
        lambda t: t * (1 + mp.tanh(mp.sqrt(2 / mp.pi) * (t + 44715 * t**3 / 10**6))) / 2,
    ),
    ("silu", lambda t: t / (1 + mp.exp(-t))),
    ("mish", lambda t: t * mp.tanh(mp.log1p(mp.exp(t)))),
    ("sin", mp.sin),
    ("cos", mp.cos),
    ("square", lambda t: t * t),
    ({"expr": "sqrt(2 + cos(t))**(-3)"}, lambda t: (2 + mp.cos(t)) ** -1.5),
]


@pytest.mark.parametrize("name", NAMED)
def test_every_named_activation_is_the_same_function_for_the_checker(name):
    for t in -1.75, 0.5:
        (value,) = read_activation(name).derivatives(arb(t), 0)
        assert float(value) == pytest.approx(NAMED[name].estimate(t), rel=1e-12)


@pytest.mark.parametrize("k", range(1, ORDER + 1))
def test_logistic_bounds(k):
    """|Qₖ| is within its bound at 1/3, and crosses it nowhere inside (0, 1)."""
    s, bound = sympy.Symbol("s"), LOGISTIC_BOUNDS[k - 1]
    factor = sympy.Poly([int(c) for c in reversed(logistic_factor(k).coeffs())], s)
    assert k == 1 or abs(factor(sympy.Rational(1, 3))) < bound
    for gap in bound - factor, bound + factor:
        crossings = [part for part, times in gap.sqf_list()[1] if times % 2]
        assert all(p.count_roots(0, 1) == (p(0) == 0) + (p(1) == 0) for p in crossings)


@pytest.mark.parametrize(("name", "function"), FUNCTIONS)
@given(st.integers(-40, 40), st.sampled_from([0, 2**-20, 0.25, 4]), st.sampled_from([-1, 0.3, 1]))
def test_derivatives_and_bounds_hold(name, function, eighths, radius, place):
    centre = eighths / 8 + 2**-7
    sigma, t = read_activation(name), mp.mpf(centre) + mp.mpf(radius) * place
    with ctx.workprec(64):
        balls = sigma.derivatives(arb(centre, radius), ORDER)
        bounds = sigma.bounds(arb(centre, radius), ORDER)
    assert radius or all(ball.is_finite() for ball in balls + bounds)
    with ctx.workprec(200), mp.workdps(30):
        values = [arb(mp.nstr(value, 30), 1e-22) for value in mp.diffs(function, t, ORDER)]
        assert all(map(arb.overlaps, balls, values, strict=False))
        assert not any(abs(value) > bound for value, bound in zip(values[1:], bounds, strict=True))


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=4), st.integers(1, 2))
def test_a_polynomial_is_regular_if_its_slope_has_no_real_root(coefficients, power):
    t = sympy.Symbol("t")
    slope = sympy.Poly(coefficients, t) ** power
    sigma = read_activation({"expr": str(slope.integrate().as_expr())})
    assert sigma.is_regular() == (not slope.is_zero and not slope.real_roots())
