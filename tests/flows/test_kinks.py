"""Fields with ReLU, leaky ReLU and ELU, against closed forms and a plain solver."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from symmorse import MLP, Budget, NeuralODE, evaluate
from symmorse.enclosure.flow import FlowModel, flow_at
from symmorse.enclosure.rounding import Ball
from symmorse.morse.flows.search import search_flow
from tests.oracles.tiles import known_tiles

# h′ = relu(h) − 2 takes 0 < x < 2 to the kink at time log(2/(2 − x)), and then down at speed 2.
FALLING = NeuralODE([[1]], MLP.of([[[1]], [[1]]], [[0], [-2]], "relu"), [[1]], T=2)


def test_a_solution_is_followed_through_a_kink():
    found = flow_at(FALLING, [1], order=1)
    assert found.met_kink and found.values[0].overlaps(2 * arb(2).log() - 4)
    assert found.gradients[0, 0].contains(2) and found.gradients[0, 0].rad() < 1e-9
    assert found.values[0].rad() < 1e-12


def test_a_solution_that_rests_on_a_kink_has_both_slopes():
    found = flow_at(
        NeuralODE([[1]], MLP.of([[[1]], [[1]]], activation="relu"), [[1]]), [0], order=1
    )
    assert abs(found.values[0]) < 1e-100
    assert found.gradients[0, 0].contains(1) and found.gradients[0, 0].contains(arb(1).exp())


def test_boxes_hold_the_values_and_slopes_past_a_kink():
    x = np.linspace(0.1, 1.5, 29)[:, None]
    values, slopes = FlowModel(FALLING.on((0, "1.6")), Budget()).enclose(Ball(x, 0 * x + 0.002))
    assert (np.abs(values.mid - (2 * np.log(2 / (2 - x)) - 4)) <= values.rad).all()
    assert (np.abs(slopes.mid[:, 0] - 2 / (2 - x - 0.002)) <= slopes.rad[:, 0]).all()
    assert values.rad.max() < 0.05 and (slopes.lower > 0).all()


@pytest.mark.parametrize("activation", ["leaky_relu", pytest.param("elu", marks=pytest.mark.slow)])
def test_other_kinks_are_evaluated(activation):
    field = MLP.of([[[1, -2], [1, 1]], [[-1, 1], [-2, 0]]], [[0, 1], [-1, 1]], activation)
    network, x = NeuralODE([[1], [0]], field, [[1, 1]], domain=(0, 2)), np.array([[1.1]])
    (value,), model = evaluate(network, ["1.1"]).values, FlowModel(network, Budget(steps=100_000))
    assert abs(value - model.estimate(x).item()) < 1e-3 and value.rad() < 1e-11
    tile = model.enclose(Ball(x, x / 2000))[0]
    assert abs(value - tile.mid.item()) < tile.rad.item() < 0.1


def test_no_search_is_complete_across_a_kink():
    """Φ(x) = |x − 1/3| has no derivative there."""
    field = MLP.of([[[1, 0], [-1, 0]], [[0, 0], [1, 1]]], activation="relu")
    network = NeuralODE([[1], [0]], field, [[0, 1]], b=[Fraction(-1, 3), 0], domain=(0, 1))
    found = search_flow(network, network.domain, Budget(steps=20_000))
    assert any(low <= 1 / 3 <= high for ((low, high),) in found.open_boxes)


def test_no_holomorphic_tile_comes_through_a_kink():
    """Solutions meet the kink by time 2 exactly if they start below 2 − 2e⁻² ≈ 1.729."""
    crossing, clear = (FALLING.on(side).domain for side in [(1, "1.1"), ("1.8", "1.9")])
    assert not len(known_tiles(FALLING, crossing, 1e-3)[1].centre)
    assert len(known_tiles(FALLING, clear, 1e-3)[1].centre)
