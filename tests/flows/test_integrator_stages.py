"""Each Taylor model against mpmath, at complex points and with an operand that is itself off."""

from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from symmorse import Budget, NeuralODE
from symmorse.enclosure.flow import functions
from symmorse.enclosure.flow.expansion import Expansion
from symmorse.enclosure.flow.integrator import integrate_points
from symmorse.enclosure.flow.polynomials import basis_of
from symmorse.enclosure.flow.program import compiled
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact.expressions import FUNCTIONS
from tests.oracles.trajectories import Trajectories

FORMULAS = [
    *(f"{name}(h1)" for name in sorted(FUNCTIONS)),
    *("h1**5", "h1**-2", "h1**(2/3)", "sin(3*h1)/(1 + h1**2)", "tanh(2*tanh(h1) - h1)"),
]
LANES = 12


def exact_rate(network):
    oracle = Trajectories(network)
    return oracle._function(list(oracle.field), "mpmath")


def powers(basis, point):
    return [
        mpmath.fprod(map(mpmath.power, point, row, strict=False))
        for row in basis.exponents.tolist()
    ]


def combine(coefficients, monomials):
    return mpmath.fdot(coefficients.tolist(), monomials)


@quiet
def expand(network, order, radius, random):
    """h1 starts as a random polynomial in ξ and moves at unit speed. h2′ is the formula."""
    basis = basis_of(2, order)
    sizes = radius ** np.arange(order + 1.0)[:, None, None]
    initial = random.uniform(-1, 1, (order + 1, 2, LANES)) * sizes
    initial[0] += 2
    expansion = Expansion(compiled(network), basis, initial)
    expansion.disc.set_step(np.full(LANES, radius))
    tube = np.full((2, LANES), radius / 8)
    return expansion, expansion.defect(), *expansion.jacobian(tube), tube


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("order", "radius"), [(2, 1 / 8), (4, 1 / 16), (10, 2.0**-8)])
def test_the_defect_and_jacobian_bounds_hold(formula, order, radius):
    network = NeuralODE([[1], [0]], ["1", formula], [[0, 1]])
    random, rate = np.random.default_rng(order), exact_rate(network)
    expansion, defect, centre, distance, tube = expand(network, order, radius, random)
    assert np.isfinite(defect).all() and np.isfinite(distance).all()
    worst = 0
    with mpmath.workdps(30):
        for lane in range(LANES):
            turn = mpmath.expjpi(random.integers(8) / mpmath.mpf(4))
            monomials = powers(expansion.basis, [radius * (lane % 3) / 2, turn])
            h = combine(expansion.states.terms[:-1, 0, lane], monomials)
            miss = abs(combine(expansion.rates.terms[:-1, 1, lane], monomials) - rate(0, [h, 0])[1])
            worst = max(worst, miss / defect[1, lane])
            slope = mpmath.diff(lambda z: rate(0, [z, 0])[1], h + turn * tube[0, lane])
            assert abs(slope - centre[lane, 1, 0]) <= distance[lane, 1, 0]
    assert 1e-4 < worst <= 1


@given(st.lists(st.floats(-1e9, 1e9) | st.floats(-7, 7), min_size=1, max_size=30))
def test_sine_and_cosine_hold_the_truth(numbers):
    both = quiet(functions.sine_and_cosine)(np.array(numbers))
    with ctx.workprec(128):
        for k, x in enumerate(numbers):
            for row, truth in enumerate([arb(x).sin(), arb(x).cos()]):
                assert abs(truth - both.mid[row, k]) <= both.rad[row, k] < 1e-14 * (1 + abs(x))


@pytest.mark.parametrize("formula", ["exp(h1)", "sin(h1)", "sigmoid(h1 - 6)", "1/(9 - h1)"])
@pytest.mark.parametrize("order", [2, 5, 9])
def test_the_defect_holds_where_the_series_has_hardly_converged(formula, order):
    network = NeuralODE([[1], [0]], ["0", formula], [[0, 1]])
    radii, rate = np.linspace(0.5, 6, LANES), exact_rate(network)
    initial = np.zeros((order + 1, 2, LANES))
    initial[1, 0] = radii
    expansion = Expansion(compiled(network), basis_of(2, order), initial)
    expansion.disc.set_step(np.ones(LANES))
    defect = quiet(expansion.defect)()[1]
    assert np.isfinite(defect[:3]).all()
    for lane, turn in product(range(LANES), [1, 1j]):
        model = combine(expansion.rates.terms[:-1, 1, lane], powers(expansion.basis, [0, turn]))
        assert not abs(model - rate(0, [radii[lane] * turn, 0])[1]) > defect[lane]


@pytest.mark.parametrize(("T", "third"), [(1, 1e-9), (Fraction(1, 10**6), 1)])
def test_one_step_from_doubles_bounds_its_rounding(T, third):
    program = compiled(NeuralODE([[1]] * 3, ["0", "0", "h1/3 - h2/7"], [[1] * 3], T=T))
    start = np.random.default_rng(0).uniform(1, 2, LANES) * [[3], [7 + 1e-6], [third]]
    models = quiet(integrate_points)(program, Ball.exact(start), Budget())
    for lane, (a, b, c) in enumerate(map(Fraction, column) for column in start.T):
        miss = c + (a / 3 - b / 7) * T - Fraction(models.terms[0, 2, lane])
        assert abs(miss) <= models.error[2, lane] < 1e-14


def test_no_step_is_confirmed_across_a_blow_up():
    """h′ = h² from r ends at t = 1/r, though the centre of the start stands still."""
    program, radii = compiled(NeuralODE([[1]], ["h1**2"], [[1]])), np.array([[1.1, 2]])
    models = quiet(integrate_points)(program, Ball(0 * radii, radii), Budget(steps=5000))
    assert (models.time * radii < 1).all()
