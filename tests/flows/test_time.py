"""A field that reads the time, and a field that is a graph."""

import pytest
import sympy

from symmorse import MLP, InputError, Layer, NeuralODE, derive, evaluate
from symmorse.calculus.flows import closed_form

FIELD = MLP([Layer([[2, -1, 0], [1, 1, 1]], activation="tanh"), Layer([[1, 0], [-1, 2]])])
FORMULAS = ["tanh(2*t - h1)", "2*tanh(t + h1 + h2) - tanh(2*t - h1)"]


def test_time_is_the_first_input_and_no_state():
    network = NeuralODE([[1], [2]], FIELD, [[1, 1]], T=2, time=True)
    (value,), (expected,) = (
        evaluate(ode, ["1/3"]).values for ode in (network, network.replace(field=FORMULAS))
    )
    assert value.overlaps(expected) and value.rad() < 1e-9
    assert network.widths == (1, 2, 1) and network.on([(0, 1)]).time
    assert derive(network).hessian.shape == (1, 1)


def test_a_linear_field_in_time_has_its_closed_form():
    flow = closed_form(NeuralODE([[1]], MLP([Layer([[2, 0]])]), [[1]], time=True))
    assert sympy.expand(flow.state[0]) == flow.a[0] + flow.t**2


def test_a_field_with_one_input_too_many_is_told_about_time():
    with pytest.raises(InputError, match="set time to true"):
        NeuralODE([[1], [2]], FIELD, [[1, 1]])
