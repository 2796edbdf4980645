"""Balls against exact rational arithmetic."""

import operator
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import Ball, Ends, above, below, quiet
from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.networks import Layer

seeds = st.integers(0, 2**32)
exact = np.vectorize(Fraction, otypes=[object])


def random_ball(random, shape):
    """Entries of like size, so that sums cancel, anywhere from underflow to near overflow."""
    mid = random.normal(size=shape) * 2.0 ** random.choice([0, 0, -30, -540, -1060, 500])
    return Ball(mid, np.abs(mid) * random.choice([0, 0, 1e-17, 0.3, 2]))


def corners(ball):
    mid, rad = exact(ball.mid), exact(ball.rad)
    return [mid - rad, mid + rad, mid + rad * np.where(ball.mid > 0, 1, -1)]


def holds(ball, values):
    return (abs(values - exact(ball.mid)) <= exact(ball.rad)).all()


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.matmul])
@given(seed=seeds)
def test_arithmetic_holds_the_exact_result(operation, seed):
    random = np.random.default_rng(seed)
    a, b = random_ball(random, (5, 5)), random_ball(random, (5, 5))
    result = quiet(operation)(a, b)
    assert all(holds(result, operation(x, y)) for x, y in product(corners(a), corners(b)))
    assert holds(quiet(operation)(a, b.mid), operation(corners(a)[2], exact(b.mid)))
    assert holds(quiet(operation)(a.mid, b), operation(exact(a.mid), corners(b)[2]))


@given(seeds)
def test_sums_ends_and_reciprocals(seed):
    a = random_ball(np.random.default_rng(seed), (3, 40))
    inverse = quiet(a.reciprocal)()
    for x in corners(a):
        assert holds(a.sum(1), x.sum(1))
        assert holds(a.ends.ball, x) and (abs(x) <= a.magnitude).all()
        known = np.isfinite(inverse.rad)
        assert not known.any() or holds(inverse[known], 1 / x[known])
    assert not np.isfinite(inverse.rad[a.rad >= np.abs(a.mid)]).any()


def test_a_long_sum_that_rounds_the_same_way_each_time():
    row = np.array([[1.0] + [2.0**-53] * 4000])
    total = 1 + Fraction(4000, 2**53)
    assert holds(Ball.exact(row) @ np.ones((4001, 1)), total)
    assert holds(Ball.exact(np.repeat(row.T, 2, 1)).sum(0), total)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_below_and_above_step_past_the_neighbours(x):
    assert quiet(below)(x) < x < quiet(above)(x)


@quiet
def test_overflow_means_unknown():
    huge = Ball.exact([1e308])
    for result in huge + huge, huge * huge, huge * huge - huge * huge, huge * huge * 0.0:
        assert result.lower == -np.inf and result.upper == np.inf


def test_rationals_that_are_not_doubles():
    matrix = Matrix([["1/3", "1e-400", "-0.1"]])
    assert holds(Ball.of(matrix), np.array(matrix.rows))
    assert quiet(lambda: Ball.of(Fraction(10) ** 400).upper)() == np.inf


@given(seeds)
def test_pulling_back_holds_the_exact_product(seed):
    random = np.random.default_rng(seed)
    W = Matrix(random.normal(size=(6, 3)).tolist()) * Fraction(10) ** int(random.choice([0, -330]))
    d = random_ball(random, (6, 2)).mid
    lower, upper = FloatLayer(Layer(W)).pull_back(Ends(d, d))
    product = np.array(W.T.rows) @ exact(d)
    assert (lower <= product).all() and (product <= upper).all()


def test_pulling_back_keeps_the_sign_of_a_wide_range():
    d = Ends(np.full((2, 1), 1e-100), np.ones((2, 1)))
    assert FloatLayer(Layer([[1], [2]])).pull_back(d).lower > 0


def test_engines_use_one_thread_and_restore_the_rest():
    def threads():
        return {info["num_threads"] for info in threadpool_info() if "numpy" in info["filepath"]}

    with threadpool_limits(2, "blas"):
        before = threads()
        assert quiet(lambda: (quiet(threads)(), threads()))() == (before and {1},) * 2
        assert threads() == before


@pytest.mark.parametrize(
    "kind", [np.float16, np.float32, np.longdouble, np.int8, np.uint64, object]
)
def test_other_kinds_of_number_are_bounded_in_doubles(kind):
    lower, upper = np.array([0.1, 1, 3], np.float32), np.array([0.7, 100, 127], np.float32)
    lower, upper = lower.astype(kind), upper.astype(kind)
    low, high = (np.array([Fraction(float(t)) for t in ends]) for ends in (lower, upper))
    cases = [
        (Ball.between(lower, upper).ends, low, high),
        (Ball(lower, upper).ends, low - high, low + high),
        ((Ball.exact(lower) * upper - upper).ends, low * high - high, low * high - high),
        (Ends(lower, upper).times(Ends(lower, upper)), low * low, high * high),
        (Ends(below(lower), above(upper)), low, high),
    ]
    for found, least, most in cases:
        assert (found.lower < least).all() and (most < found.upper).all()


@pytest.mark.parametrize("number", [2**53 + 1, 2**80 + 1, Fraction(1, 3)])
def test_a_number_that_is_no_double_is_refused(number):
    for attempt in Ball.exact, lambda x: Ball.between(x, x), Ball.exact(1.0).__mul__:
        with pytest.raises(InputError, match="not doubles"):
            attempt(np.array([number]))
