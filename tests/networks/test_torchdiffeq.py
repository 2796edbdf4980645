import re
import sys
from fractions import Fraction

import numpy as np
import pytest

from symmorse import Graph, InputError, NeuralODE, load
from symmorse.enclosure.flow.estimates import estimate_flow

torch = pytest.importorskip("torch")
torchdiffeq = pytest.importorskip("torchdiffeq")

from torch import nn  # noqa: E402
from torchdiffeq import odeint as solve  # noqa: E402

from tests.oracles.modules import Model, forward_pass  # noqa: E402

X = np.float32([0.7, -1.3, 0.4])
UNIT = torch.tensor([0.0, 1.0])


class Field(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.timed, self.plain, self.out = nn.Linear(4, 3), nn.Linear(3, 3), nn.Linear(3, 3)
        self.function, self.evaluations = function, 0

    def forward(self, t, h):
        self.evaluations += 1
        return self.function(self, t, h)


FIELDS = {
    "time first": lambda f, t, h: f.out(f.timed(torch.cat([t.expand(len(h), 1), h], 1)).tanh()),
    "time last": lambda f, t, h: f.timed(torch.cat([h, t * torch.ones_like(h[:, :1])], 1)).tanh(),
    "autonomous": lambda f, t, h: f.out(f.plain(h).tanh()),
    "gated": lambda f, t, h: f.plain(h).tanh() * torch.sigmoid(2 * t) - h,
}


def flow(forward, field="time first"):
    torch.manual_seed(0)
    return Model(forward, field=Field(FIELDS[field]))


def assert_agrees(network, module):
    assert estimate_flow(network, X[:, None]).ravel() == pytest.approx(
        forward_pass(module, X), abs=2e-5
    )


@pytest.mark.parametrize(
    ("field", "times"),
    [
        ("time first", [0.5, 1.0, 1.25]),
        ("time last", [1.0, -0.5]),
        pytest.param("autonomous", [2.0, 1.0], marks=pytest.mark.slow),
        pytest.param("gated", [-1.0, 0.0], marks=pytest.mark.slow),
    ],
)
def test_any_times_between_affine_maps_give_a_neural_ode(field, times):
    module = flow(lambda m, x: m.second(solve(m.field, m.first(x), torch.tensor(times))[-1]), field)
    network = load(module)
    assert isinstance(network, NeuralODE)
    assert (network.T, network.time) == (abs(times[-1] - times[0]), field != "autonomous")
    assert (module.field.evaluations, sys.getprofile()) == (0, None)
    assert_agrees(network, module)


def test_one_time_of_many():
    module = flow(lambda m, x: solve(m.field, x, torch.linspace(0, 2, 33))[8], "autonomous")
    assert load(module).T == 0.5


def test_zero_padding_and_the_adjoint_method():
    def forward(m, x):
        start = torch.cat([x, x.new_zeros(len(x), 1)], 1)
        return torchdiffeq.odeint_adjoint(m.field, start, UNIT, method="euler")[1, :, 0]

    network = load(flow(forward))
    assert network.lift.W.rows == ((1, 0), (0, 1), (0, 0))
    assert network.readout.W.rows == ((1, 0, 0),)


@pytest.mark.slow
def test_nonlinear_layers_around_a_flow_give_a_graph():
    module = flow(lambda m, x: m.second(solve(m.field, m.first(x).tanh(), UNIT)[1].tanh()))
    network = load(module)
    assert isinstance(network, Graph)
    assert len(network.flows) == 1
    assert_agrees(network, module)


@pytest.mark.slow
def test_a_state_in_parts():
    def forward(m, x):
        field = lambda t, y: (y[1], -m.first(y[0]).tanh())  # noqa: E731
        return solve(field, (x, torch.zeros_like(x)), UNIT)[0][-1]

    module = flow(forward)
    assert load(module).widths == (3, 6, 3)
    assert_agrees(load(module), module)


@pytest.mark.slow
def test_the_note_gives_the_distance_to_the_solvers_steps():
    def gap(**options):
        notes = load(flow(lambda m, x: solve(m.field, x, 4 * UNIT, **options)[1])).notes
        return float(re.search(r"exact flow.*up to (\S+) from it", " ".join(notes))[1])

    assert gap() < 1e-4 < 1e-2 < gap(method="euler")


@pytest.mark.slow
def test_a_field_by_itself():
    module = flow(lambda m, x: solve(m.field, x, UNIT + 1)[1])
    assert load(module.field, times=(1, 2)) == load(module)
    assert load(module.field).T == 1
    assert Fraction(1, 10) == load(module.first, times=(0, 0.1)).T


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda m, x: solve(lambda t, h: m.first(h) * x, x, UNIT)[1], "other than through"),
        (lambda m, x: solve(lambda t, h: m.first(h) * (t > 0.5), x, UNIT)[1], "gt: this operator"),
        (lambda m, x: solve(m.field, x, UNIT * x[0, 0].exp())[1], "times that depend"),
        (lambda m, x: solve(m.field, x, 0 * UNIT)[1], "strictly increase"),
        (lambda m, x: solve(m.field, x, UNIT, event_fn=lambda t, h: t - 1)[1][1], "an event"),
        (lambda m, x: solve(lambda t, h: m.first(h - h.mean(0)), x, UNIT)[1], "rest of the batch"),
    ],
)
def test_what_is_no_flow_of_one_sample_is_refused(forward, message):
    with pytest.raises(InputError, match=message):
        load(flow(forward))
