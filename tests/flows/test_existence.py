"""Existence of the flow: growth bounds, blow-up, and agreement with plain simulation."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from symmorse import MLP, Budget, Layer, Matrix, NeuralODE, undecided
from symmorse.calculus.flows import field_is_smooth, flow_exists
from symmorse.calculus.flows.blow_up import find_blow_up
from symmorse.calculus.flows.fields import field_formulas
from symmorse.calculus.flows.growth import bounded_growth
from symmorse.calculus.flows.lipschitz import lipschitz_constant
from symmorse.calculus.flows.memory import remembered
from symmorse.statements.strategies import points, rationals
from symmorse.statements.strategies.flows import neural_odes


def flow(field, domain=None, T=1):
    m = field.inputs if isinstance(field, MLP) else len(field)
    return NeuralODE(Matrix.identity(m), field, [[1] * m], domain=domain, T=T)


def escapes(network, x, until=1.0):
    """Whether a simulation is lost before this fraction of T, in steps too small to take."""
    t, *h = sympy.symbols(["t", *network.state_names], real=True)
    slopes = sympy.lambdify([t, h], list(network.field_formula(t, h)), "numpy")
    start = [float(a) for a in network.lift.affine(x)]
    with np.errstate(all="ignore"):
        solution = solve_ivp(slopes, (0, until * float(network.T)), start, "DOP853", rtol=1e-9)
    return not solution.success


@pytest.mark.parametrize(
    ("field", "domain"),
    [
        (["h1**3/(1 + h1**2)"], None),
        (["h1*exp(-h1**2) + sqrt(1 + h1**2)"], None),
        (["h1**2 - h1**3"], None),
        (["-h1**2"], (0, 50)),
        (["h1*(1 - h1)"], (0, 3)),
        (["0", "log(h1)"], (0, 1)),
        (["sin(h2)", "exp(h1**2)*h2"], None),
        (["h2", "(1 - h1**2)*h2 - h1"], None),
        (["h2", "h1 - h1**3"], None),
        (["h1 - h1*h2", "h1*h2 - h2"], (0, 3)),
        (["10*(h2 - h1)", "h1*(28 - h3) - h2", "h1*h2 - 8/3*h3"], None),
        (["1/h1"], (0, 1)),
        (["sqrt(h1)"], (0, 1)),
        (["log(h1)"], (1, 2)),
        (["1/(1 + h2**3) - h1", "h1/(1 + h1) - h2"], (0, 5)),
        (["h2 - h1**2", "h1 - h2**2"], (0, 5)),
        (["alpha*h2", "sin(beta*h1)"], None),
        (MLP.of([[[9, 1], [2, 7]]] * 4, activation="relu"), None),
        (MLP([Layer([[1]], activation={"expr": "t**3"}), Layer([[1]], activation="tanh")]), None),
    ],
)
def test_growth_bounds(field, domain):
    assert bounded_growth(flow(field, domain, 100), Budget()).is_proved


@pytest.mark.parametrize(
    ("field", "domain", "T"),
    [
        (["h1**2"], (0, "1.000001"), 1),
        (["-h1**2"], None, "1/1000"),
        (["1 + h1**2"], (-1, 0), 2),
        (["h1**2/10**20"], None, 1),
        (["exp(h1)"], (-1, 1), 1),
        (["t*h1**2"], (0, 3), 1),
        (["h1*(1 - h1)"], (-1, 3), 5),
        (["h2", "h1**3"], (0, 3), 1),
        (["h1*h2", "h1*h2"], None, 1),
        (["h1**2 + h2", "-h1"], (-2, 2), 1),
        (["h1**2 - h2**2", "2*h1*h2"], None, 1),
        (MLP([Layer([[1]], activation={"expr": "t**3"})]), None, 1),
    ],
)
def test_blow_up_comes_with_a_point_of_the_domain(field, domain, T):
    network = flow(field, domain, T)
    verdict = flow_exists(network)
    assert verdict.is_refuted
    assert "blow-up" in verdict.reason and str(verdict.witness[0]) in verdict.reason
    assert network.domain is None or verdict.witness in network.domain
    assert escapes(network, verdict.witness, 1.001)


@pytest.mark.parametrize(
    ("field", "domain"),
    [(["h1**2"], (0, 1)), (["exp(h1)"], (-1, 0)), (["h2**2", "h1**2"], (0, "1/2"))],
)
def test_a_safe_box_for_a_field_that_can_blow_up(field, domain):
    assert flow_exists(flow(field, domain)).is_proved


@pytest.mark.parametrize(
    ("field", "domain"),
    [
        (["sqrt(h1)"], (-1, 1)),
        (["sqrt(sqrt(h1**2))"], None),
        (["0", "1/h1"], (-1, 1)),
        (["-1", "log(h1)"], (0, 3)),
        (["h1/h1"], None),
        (MLP([Layer([[1]], activation={"expr": "log(t)"}), Layer([[0]])]), (-1, 1)),
        (["-sqrt(h1)"], (0, 1)),
        (["-1/h1"], (0, 1)),
        (["log(h1)"], (0, 2)),
        (["-4 - h1**2"], (0, "1/10")),
        (["h2 - h1**2", "-40"], (0, 1)),
        (["h1**2*h2", "1"], (0, 2)),
        (["h1**3 - h1**2"], (0, 3)),
        (["h2**2 - h1**3/10**9", "h2**2"], None),
        (MLP([Layer([[1]], activation={"expr": "t + t**2"})] * 30), None),
        (["1/(1 - 2*t)"], None),
        (["alpha*h1**2"], (0, 1)),
        (["1/sigmoid(-h1)"], None),
        (["h1*log(2 + h1**2)**2"], None),
        (["sin(h1**2)*h2**2", "h2**2"], None),
    ],
)
def test_no_proof_where_a_solution_fails(field, domain):
    assert not flow_exists(flow(field, domain), Budget(steps=5000)).is_proved


@pytest.mark.parametrize(
    ("field", "domain"),
    [
        (["h1**2"], (0, 1)),
        (["h1**2*(1 - 2*t)"], (0, 3)),
        (["h1**2*h2", "-10*h2"], (1, 3)),
        (["h1**2 - h1**3/1000"], (0, 9)),
    ],
)
def test_no_blow_up_is_claimed_of_a_near_miss(field, domain):
    network = flow(field, domain)
    assert find_blow_up(network, field_formulas(network), Budget(steps=20_000)) is None


def test_an_input_weight_of_any_size_reaches_a_blow_up():
    assert flow_exists(NeuralODE([["1e-300"]], ["h1**2"], [[1]])).is_refuted


def test_an_undecided_answer_is_not_kept_for_a_larger_budget():
    @remembered
    def question(network, budget):
        asked.append(budget.steps_left)
        return undecided("a share of the budget ran out")

    asked = []
    for steps in (10, 5, 10, 20):
        question(flow(["h1"]), Budget(steps=steps))
    assert asked == [10, 20]


@st.composite
def risky_flows(draw):
    m = draw(st.integers(1, 2))
    forms = ["{}", "{}**2", "{}**3", "{}*{}", "{}**2*{}", "t*{}**2", "sin({})*{}", "exp({})", "1"]
    state = st.sampled_from([f"h{i + 1}" for i in range(m)])
    term = st.builds(str.format, st.sampled_from(forms), state, state)
    slope = st.lists(
        st.builds("({})*{}".format, rationals(2, nonzero=True), term), min_size=1, max_size=3
    )
    low = draw(rationals(2))
    return flow([" + ".join(draw(slope)) for _ in range(m)], (low, low + 1), Fraction(1, 2))


def test_verdicts_agree_with_simulation():
    answers = set()

    @given(risky_flows(), st.data())
    def compare(network, data):
        verdict = flow_exists(network, Budget(steps=6000))
        answers.add(verdict.answer)
        if verdict.is_refuted:
            assert verdict.witness in network.domain
            assert escapes(network, verdict.witness, 1.001)
        if verdict.is_proved:
            assert not escapes(network, data.draw(points(network)))

    compare()
    assert answers - {None}


@given(neural_odes(field_kinds=["waves", "mlp"]), st.data())
def test_lipschitz_constant_bounds_a_difference(network, data):
    h, g = (data.draw(st.tuples(*[rationals()] * network.states)) for _ in range(2))
    one, other = (network.field_formula(sympy.S.Half, list(map(sympy.Rational, p))) for p in (h, g))
    distance = max(abs(a - b) for a, b in zip(h, g, strict=True))
    assert max(abs(float(d)) for d in one - other) <= lipschitz_constant(network) * distance + 1e-12


def test_lipschitz_constants_of_formulas():
    assert lipschitz_constant(flow(["sigmoid(3*h1) - h2/(1 + t)", "0"])) == Fraction(7, 4)
    assert lipschitz_constant(flow(["h1**2"])) is None


def test_smoothness_of_the_field():
    elu = flow(MLP([Layer([[1]], activation="elu")]))
    assert field_is_smooth(elu, 1).is_proved and field_is_smooth(elu, 2).is_refuted
    assert field_is_smooth(flow(["0", "log(h1)"], (0, 1))).is_proved
    assert field_is_smooth(flow(["0", "log(h1)"]), budget=Budget(steps=100)).is_undecided


def test_an_answer_cut_short_is_not_kept():
    network = flow(["h2**2", "h1**2 + t/9"], (0, "1/2"))
    assert flow_exists(network, Budget(steps=1)).is_undecided
    assert flow_exists(network).is_proved
    assert flow_exists(network, Budget(steps=1)).is_proved


def test_common_fields_need_no_sympy():
    program = (
        "import sys, symmorse\n"
        "for name in ('nonaug', 'vanderpol'):\n"
        "    assert symmorse.analyze(f'tests/cases/flows/{name}.json').existence.is_proved\n"
        "assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
