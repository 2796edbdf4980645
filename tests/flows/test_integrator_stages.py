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
from symmorse.enclosure.flow.propagation import transition
from symmorse.enclosure.flow.step import Step
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact.expressions import FUNCTIONS
from tests.oracles.trajectories import Trajectories

FORMULAS = [
    *(f"{name}(h1)" for name in sorted(FUNCTIONS)),
    *("h1**5", "h1**-2", "h1**(2/3)", "sin(3*h1)/(1 + h1**2)", "tanh(2*tanh(h1) - h1)"),
]
MODELS = 12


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
    initial = random.uniform(-1, 1, (order + 1, 2, MODELS)) * sizes
    initial[0] += 2
    expansion = Expansion(compiled(network), basis, initial, np.zeros(MODELS))
    step = Step(expansion, np.full(MODELS, radius))
    tube = np.full((2, MODELS), radius / 8)
    return expansion, step.defect(None), *step.jacobian(step.tube(tube)), tube


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("order", "radius"), [(2, 1 / 8), (4, 1 / 16), (10, 2.0**-8)])
def test_the_defect_and_jacobian_bounds_hold(formula, order, radius):
    network = NeuralODE([[1], [0]], ["1", formula], [[0, 1]])
    random, rate = np.random.default_rng(order), exact_rate(network)
    expansion, defect, centre, distance, tube = expand(network, order, radius, random)
    assert np.isfinite(defect).all() and np.isfinite(distance).all()
    worst = 0
    with mpmath.workdps(30):
        for k in range(MODELS):
            turn = mpmath.expjpi(random.integers(8) / mpmath.mpf(4))
            monomials = powers(expansion.basis, [radius * (k % 3) / 2, turn])
            h = combine(expansion.variables.terms[:-1, 0, k], monomials)
            miss = abs(combine(expansion.rates.terms[:-1, 1, k], monomials) - rate(0, [h, 0])[1])
            worst = max(worst, miss / defect[1, k])
            slope = mpmath.diff(lambda z: rate(0, [z, 0])[1], h + turn * tube[0, k])
            assert abs(slope - centre[k, 1, 0]) <= distance[k, 1, 0]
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
    radii, rate = np.linspace(0.5, 6, MODELS), exact_rate(network)
    initial = np.zeros((order + 1, 2, MODELS))
    initial[1, 0] = radii
    expansion = Expansion(compiled(network), basis_of(2, order), initial, np.zeros(MODELS))
    defect = quiet(lambda: Step(expansion, np.ones(MODELS)).defect(None))()[1]
    assert np.isfinite(defect[:3]).all()
    for k, turn in product(range(MODELS), [1, 1j]):
        model = combine(expansion.rates.terms[:-1, 1, k], powers(expansion.basis, [0, turn]))
        assert not abs(model - rate(0, [radii[k] * turn, 0])[1]) > defect[k]


@pytest.mark.parametrize(("T", "third"), [(1, 1e-9), (Fraction(1, 10**6), 1)])
def test_one_step_from_doubles_bounds_its_rounding(T, third):
    program = compiled(NeuralODE([[1]] * 3, ["0", "0", "h1/3 - h2/7"], [[1] * 3], T=T))
    start = np.random.default_rng(0).uniform(1, 2, MODELS) * [[3], [7 + 1e-6], [third]]
    models = quiet(integrate_points)(program, Ball.exact(start.T), Budget(), False)
    for k, (a, b, c) in enumerate(map(Fraction, column) for column in start.T):
        miss = c + (a / 3 - b / 7) * T - Fraction(models.terms[k, 0, 2])
        assert abs(miss) <= models.error[k, 2] < 1e-14


def test_no_step_is_confirmed_across_a_blow_up():
    """h′ = h² from r ends at t = 1/r, though the centre of the start stands still."""
    program, radii = compiled(NeuralODE([[1]], ["h1**2"], [[1]])), np.array([[1.1], [2]])
    models = quiet(integrate_points)(program, Ball(0 * radii, radii), Budget(steps=5000), False)
    assert (models.time * radii.T < 1).all()


@pytest.mark.parametrize("formula", ["exp(-8*h1)", "sigmoid(5*h1)", "softplus(-5*h1)"])
def test_a_tail_is_bounded_on_the_whole_disc(formula):
    network = NeuralODE([[1], [0]], ["0", formula], [[0, 1]])
    radii, rate, initial = np.linspace(1, 6, MODELS), exact_rate(network), np.zeros((4, 2, MODELS))
    initial[0, 0], initial[1, 0] = 5, radii
    expansion = quiet(Expansion)(compiled(network), basis_of(2, 3), initial, np.zeros(MODELS))
    defect = quiet(lambda: Step(expansion, np.ones(MODELS)).defect(None))()[1]
    assert (defect[radii < 3] < 1e-2).all()
    for k in range(MODELS):
        model = combine(expansion.rates.terms[:-1, 1, k], powers(expansion.basis, [0, -1]))
        assert not abs(model - rate(0, [5 - radii[k], 0])[1]) > defect[k]


@pytest.mark.parametrize("formula", ["t**4", "h1"])
def test_one_long_step_bounds_the_mean_defect_and_the_top_degree(formula):
    """The first error is all defect, and the second all due to the degree that is left out."""
    program, initial = compiled(NeuralODE([[1]], [formula], [[1]])), np.eye(4, 1)[..., None]
    step = quiet(lambda: Step(Expansion(program, basis_of(2, 3), initial, [0]), np.ones(1)))()
    miss = (np.e if formula == "h1" else 1.2) - step.final()[0][0].item()
    found = quiet(transition)(step, np.zeros((1, 1)))
    assert found.valid.all() and miss <= found.local.item() < 20 * miss
