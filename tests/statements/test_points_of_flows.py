"""`is_critical` and `is_degenerate` on neural ODEs, against a simulation."""

from random import Random

import numpy as np
import pytest

from symmorse import NeuralODE, activation, morse
from symmorse.statements.strategies.aims import specimen_of
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Design, Field, Form
from tests.oracles.trajectories import Trajectories


@pytest.mark.parametrize(
    ("field", "readout", "x", "critical", "degenerate"),
    [
        (["0", "h1**2"], [0, 1], 0, True, False),
        (["0", "(h1 - 1)**3"], [0, 1], 1, True, True),
        (["0", "h1**2"], [0, 1], 1, False, False),
        (["h2**3", "sin(h1)"], [-1, 1], 0, True, True),  # no closed form, but an equilibrium
        (["h2**3", "sin(h1)"], [1, 1], 0, False, True),
    ],
)
def test_known_points(field, readout, x, critical, degenerate):
    network = NeuralODE([[1], [0]], field, [readout])
    assert morse.is_critical(network, [x]).answer is critical
    assert morse.is_degenerate(network, [x]).answer is degenerate


def test_a_tiny_slope_at_an_equilibrium_is_not_zero():
    network = NeuralODE([[1], [0]], ["h2/10**30", "sin(h1)"], [[-1, 1]])
    assert not morse.is_critical(network, [0]).is_proved


def test_a_blow_up_is_undecided():
    assert morse.is_critical(NeuralODE([[1]], ["h1**2"], [[1]]), [2]).is_undecided


@pytest.mark.slow
@pytest.mark.parametrize("field", [Field.SHEAR, Field.WAVES, Field.MLP])
def test_drawn_points_agree_with_a_simulation(field):
    design = Design(1, (), 1, (activation("tanh"),), form=Form.FLOW, states=2, field=field)
    choices, answers = Choices(Random(1).randint), set()
    for specimen in (specimen_of(design, choices, breeding=0) for _ in range(16)):
        network, x = specimen.network, specimen.points[0]
        slope = np.abs(Trajectories(network).derivatives(np.array(x, float)).gradients).max()
        answers.add(answer := morse.is_critical(network, x).answer)
        assert answer in (None, slope < 1e-8)
    assert answers >= {True, False}
