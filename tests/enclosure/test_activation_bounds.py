"""Elementary functions, ranges and expansions of the activations, against Arb."""

import itertools

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from symmorse.enclosure import elementary
from symmorse.enclosure.activations import kernel_of
from symmorse.enclosure.activations.series import taylor_series
from symmorse.enclosure.rounding import TINY, Ball, Ends, quiet
from symmorse.exact.expressions import FUNCTIONS
from symmorse.networks import Activation, activation
from symmorse.networks.catalogue import INVERSE_SQRT, NAMED
from tests.oracles.enclosures import EXTREMES, arguments, check_expansion, check_ranges

seeds = st.integers(0, 2**32)
SATURATING = ["tanh", "sigmoid", "softplus", "elu", {"name": "elu", "alpha": "1/3"}]
OTHERS = [
    "relu",
    "identity",
    {"name": "leaky_relu", "alpha": "-1/3"},
    {"expr": "t*sin(t)"},
    {"expr": "atan(2*t)/t"},
    "gelu",
    "square",
    INVERSE_SQRT,
]
FORMULAS = [
    *(f"{name}(t**2/3 - t + 1/2)" for name in sorted(FUNCTIONS)),
    *("pi*t**7 - t**4", "t**(-3)", "t**(-2/3)", "t**(5/2)", "log(t)**0", "0*log(t)", "exp(1)"),
]


class Bump(Activation):
    """Known only through its jet, as a new kind of activation would be."""

    name, formula, exact, estimate = "bump", None, None, None

    def jet(self, x, order):
        return activation("sigmoid").jet(x, order + 1)[1:]


def ranges(sigma, lower, upper, order, shift=None):
    return quiet(kernel_of(sigma).ranges)(Ends(lower, upper), order, shift)


def each(descriptions):
    return pytest.mark.parametrize("sigma", [activation(d) for d in descriptions], ids=str)


def test_the_split_of_the_logarithm():
    with ctx.workprec(200):
        assert abs(arb(2).log() / 64 - elementary._STEP_HEAD - elementary._STEP_TAIL) < 2.0**-90
    assert (elementary._STEP_HEAD * 2**38).is_integer()


@given(seeds)
def test_exp_and_log1p_keep_their_promise(seed):
    random = np.random.default_rng(seed)
    x = np.concatenate([arguments(random, 100), EXTREMES, np.negative(EXTREMES)])
    y = np.concatenate([random.random(50), random.random(20) ** 100, EXTREMES[:5]])
    cases = [
        (x[x <= 709], elementary.exp, arb.exp, elementary.EXP_ERROR),
        (y, elementary.log1p, arb.log1p, elementary.LOG_ERROR),
    ]
    with ctx.workprec(120):
        for points, ours, truth, error in cases:
            for t, result in zip(points.tolist(), ours(points).tolist(), strict=True):
                assert abs(truth(arb(t)) - result) <= arb(error) * result + TINY


def test_exp_of_what_is_not_a_number():
    low, high, unknown = quiet(elementary.exp)(np.array([-np.inf, 710, np.nan]))
    assert 0 < low < TINY and high == np.inf and np.isnan(unknown)


@each(SATURATING + OTHERS)
@given(seed=seeds)
def test_ranges_hold_every_derivative(sigma, seed):
    check_ranges(sigma, seed)


@each(SATURATING)
def test_slopes_keep_their_relative_accuracy_in_saturation(sigma):
    x = np.array([-30.0, -300.0, -1e6])
    for low, high in ranges(sigma, x, x, 3, kernel_of(sigma).saturation(Ends(x, x)))[1:]:
        assert (low > 0.1).all() and (high - low < 1e-12).all()


@quiet
def test_kinks_and_undefined_values():
    lower, upper = np.array([-1.0]), np.array([1.0])
    _, slope, bend = ranges(activation("leaky_relu"), lower, upper, 2)
    assert np.ravel(slope) == pytest.approx([0.01, 1]) and np.isinf(bend).all()
    assert np.isinf(ranges(activation({"expr": "log(t)"}), lower - 1, lower, 2)).all()


@each(SATURATING + OTHERS)
@given(seed=seeds)
def test_expansions_bound_their_remainders(sigma, seed):
    check_expansion(sigma, seed)


@each([*SATURATING[:3], "silu", "cos"])
def test_the_remainder_tables_on_a_dense_grid(sigma):
    z, h = np.meshgrid(np.linspace(-40, 40, 641) + 0.0624, np.linspace(-20, 20, 161) * 0.9999)
    _, s1, s2, s3, _, slope_error, tangent_error = quiet(kernel_of(sigma).quadratics)(z, np.abs(h))
    slope = ranges(sigma, z + h, z + h, 1)[1].ball
    slope, noise = slope.mid, slope.rad + 1e-13 * np.abs(slope.mid)
    assert (np.abs(slope - s1 - s2 * h) <= tangent_error + noise).all()
    assert (np.abs(slope - s1 - s2 * h - s3 * h * h / 2) <= slope_error + noise).all()


@pytest.mark.parametrize("formula", ["t/(1 + exp(-t))", "t*(1 + erf(t/sqrt(2)))/2", "tanh(2*t)"])
def test_a_formula_is_tabulated_to_the_last_bits(formula, monkeypatch):
    sigma, x = activation({"expr": formula}), np.linspace(-60, 60, 97) ** 3 / 3600 + 1 / 32
    with ctx.workprec(200):
        truths = [sigma.jet(arb(t), 4) for t in x]
    monkeypatch.delattr(type(sigma), "jet")
    for k, (low, high) in enumerate(ranges(sigma, x, x, 4)):
        assert all(low[i] <= truth[k] <= high[i] for i, truth in enumerate(truths))
        assert (high - low < 1e-11 * 40**k).all()


@each(NAMED.values())
def test_every_named_activation_is_bounded_tightly(sigma):
    z, radius = np.linspace(-10, 10, 200), np.full(200, 1e-3)
    found = quiet(kernel_of(sigma).quadratics)(z, radius)
    assert (found.value_error < 1e-9).all() and (found.slope_error < 1e-8).all()
    for seed in range(3):
        check_expansion(sigma, seed)


@pytest.mark.parametrize("formula", FORMULAS)
def test_series_hold_the_coefficients_and_know_where_there_are_none(formula):
    sigma, random = activation({"expr": formula}), np.random.default_rng(0)
    x = Ball(random.normal(size=12) * 2, np.array([0, 0, 0.01, 1] * 3))
    lower, upper = quiet(lambda: taylor_series(sigma.expression, x, 8).ends)()
    with ctx.workprec(200):
        for k, t in itertools.product(range(12), [-1, 0, 1]):
            jet = sigma.jet(arb(x.mid[k]) + t * arb(x.rad[k]), 7)
            if not jet[0].is_finite():
                assert np.isinf(lower[:, k]).all() and np.isinf(upper[:, k]).all()
                continue
            for n, truth in enumerate(term / arb.fac_ui(n) for n, term in enumerate(jet)):
                assert not (truth < lower[n, k] or truth > upper[n, k])
                assert x.rad[k] or upper[n, k] - lower[n, k] < 1e-8 * (1 + abs(float(truth)))


@pytest.mark.slow
def test_a_new_kind_of_activation_needs_only_its_jet():
    sigma, x = Bump(), np.array([0.0])
    (lower, upper), *_ = ranges(sigma, x, x, 2)
    assert lower < 1 / 4 < upper < lower + 1e-13
    check_expansion(sigma, 0)


@each(SATURATING + OTHERS)
def test_no_arguments(sigma):
    none = np.empty((3, 0))
    assert [bound.lower.shape for bound in ranges(sigma, none, none, 2)] == [(3, 0)] * 3
    assert quiet(kernel_of(sigma).quadratics)(none, none).slope_error.shape == (3, 0)
