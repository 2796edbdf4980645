"""The root finders for one variable: Descartes' rule, Taylor models, and factors."""

import math
from fractions import Fraction as F

import pytest
from flint import fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, Budget, Layer
from symmorse.exact import ball, to_fmpq
from symmorse.exact.intervals import Interval
from symmorse.morse import critical_points
from symmorse.morse.structure.real_roots import real_roots
from symmorse.runtime import working_precision
from tests.morse.test_structure import formula, indices, shallow, solved


@given(
    st.sets(st.fractions(-3, 3, max_denominator=4), max_size=4),
    st.lists(st.integers(-9, 9), max_size=5),
    st.sampled_from([Interval(), Interval(F(0)), Interval(F(-1), F(1, 2))]),
)
def test_real_roots_agree_with_flint(rational_roots, coefficients, side):
    linear = (fmpq_poly([to_fmpq(-x), 1]) for x in rational_roots)
    p = math.prod(linear, start=fmpq_poly([*coefficients, 1]))
    p //= p.gcd(p.derivative())
    found = sorted(real_roots(p, side, 100, Budget()))
    with working_precision(200):
        every = (z.real for z, _ in p.complex_roots() if z.imag == 0)
        for (low, high), x in zip(found, sorted(filter(side.holds, every)), strict=True):
            assert ball(low).union(ball(high)).overlaps(x) and high - low < 1e-25
    assert {x for x in rational_roots if x in side} <= {a for a, b in found if a == b}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("(exp(t) - 2)**3", [(math.log(2), None)]),
        ("tanh(2*t) - tanh(t)", [(-0.5306375, 0), (0.5306375, 1)]),
        ("t*exp(-t**2)", [(-(0.5**0.5), 0), (0.5**0.5, 1)]),
        ("exp(1e70*t) - 2e70*t", [(math.log(2) * 1e-70, 0)]),
    ],
)
def test_a_formula_is_decided_by_its_tails_and_factors(text, wanted):
    result = solved(shallow([1], [0], [1], formula(text)))
    assert result.complete and indices(result) == [index for _, index in wanted]
    assert [p.x[0] for p in result.points] == pytest.approx([x for x, _ in wanted], rel=1e-6, abs=0)


def test_a_root_in_the_very_middle_of_its_bracket_is_refined():
    (point,) = solved(shallow([-1, -1], [-1, 0], [-1, 1], "sigmoid", (-1, 0))).points
    assert point.exact == (F(-1, 2),)


@pytest.mark.parametrize("name", ["silu", "mish", "gelu", "gelu_tanh"])
def test_smoothed_relus_are_decided_on_the_whole_line(name):
    result = solved(shallow([1, -2, 3], [1, 0, -2], [2, -1, -1], name))
    boxed = solved(result.network.on((-50, 50)))
    assert result.complete and boxed.complete and indices(result) == indices(boxed)


def powers(first, exponent, depth, last):
    layers = [Layer(first, ["1/3"] * len(first), formula(f"t**{exponent}"))]
    return MLP([*layers * depth, Layer(last)])


@pytest.mark.parametrize(
    "network",
    [
        powers([[1]], 1000, 3, [[1]]),
        powers([["1/2", "1/3"], ["1/5", "-1/2"]], 2, 30, [[1, 1]]).on((-1, 1)),
        MLP.of(
            [[[1]], [["1e1000"], [-1], [-1]], [[1, 1, 1]]],
            [[1], [-1, -1, -2], [0]],
            formula("t**4"),
        ),
    ],
    ids=["powers", "squares", "cluster"],
)
def test_huge_polynomials_stay_within_the_budget(network):
    result = critical_points(network, Budget(steps=300))
    assert result.morse_class or "time" not in result.verdict.reason
