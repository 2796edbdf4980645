"""Graphs with a flow, slanted tiles, hard fields, and searches that are cut short."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from flint import arb

import symmorse
from symmorse import Budget, Graph, InputError, Layer, NeuralODE, derive, evaluate
from symmorse.calculus.flows import closed_form, flow_exists
from symmorse.enclosure.flow import FlowModel, flow_at, scheduling
from symmorse.enclosure.flow.cells import rows_of
from symmorse.enclosure.flow.tiles import partials
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.morse.flows import search
from symmorse.networks.operations import Input
from tests.oracles.tiles import known_tiles, point_and_model
from tests.oracles.trajectories import Trajectories

CASES = Path(__file__).parents[1] / "cases" / "flows"
SQUARING = NeuralODE([[1], [0]], ["0", "(h1 - 1/2)**2"], [[0, 1]])


def wrapped(before="tanh", after="sigmoid"):
    """after((before(x) − 1/2)²)."""
    start = Input(1).through(Layer([[1]], activation=before))
    return Graph(start.through(SQUARING).through(Layer([[1]], activation=after)), domain=(-1, 2))


def test_layers_round_a_flow_are_evaluated_and_differentiated():
    found, t = flow_at(wrapped(), [1]), arb(1).tanh()
    s, slope = 1 / (1 + (-((t - 0.5) ** 2)).exp()), (2 * t - 1) * (1 - t * t)
    bend = 2 * (1 - t * t) ** 2 - 2 * t * slope
    assert evaluate(wrapped(), [1]).values[0].overlaps(s)
    assert found.gradients[0, 0].overlaps(s * (1 - s) * slope)
    assert found.hessians[0][0, 0].overlaps(s * (1 - s) * (bend + (1 - 2 * s) * slope**2))


def test_a_graph_has_its_critical_point():
    found = symmorse.critical_points(wrapped())
    assert flow_exists(wrapped()).is_proved and found.complete and found.constant is False
    assert [(round(p.x[0], 6), p.index) for p in found.points] == [(round(math.atanh(0.5), 6), 0)]


def test_a_kink_before_the_flow_is_enclosed():
    x = np.linspace(-0.9, 1.9, 15)[:, None]
    values, slopes = FlowModel(wrapped("relu", None), Budget()).enclose(Ball(x, 0 * x + 0.002))
    assert (np.abs(values.mid - (np.maximum(x, 0) - 0.5) ** 2) <= values.rad).all()
    assert (np.abs(slopes.mid[:, 0] - (2 * x - 1) * (x > 0)) <= slopes.rad[:, 0]).all()
    assert values.rad.max() < 0.1


def test_only_affine_layers_are_derived_with_a_flow():
    assert derive(wrapped(None, None)).hessian.shape == (1, 1)
    with pytest.raises(InputError, match="one by one"):
        derive(wrapped())


@pytest.mark.slow
def test_slanted_tiles_hold_values_and_derivatives():
    """The flow pulls h1 apart at 0, which is a diagonal of the inputs."""
    field = ["4*tanh(h1)", "sin(h1)/4"]
    network = NeuralODE([[1, 0.7], [0, 1]], field, [[1, 1]], domain=(-3, 3))
    basis, tiles = known_tiles(network, network.domain, 1e-3, steps=100_000)
    slanted, oracle = np.flatnonzero((tiles.frame != np.eye(2)).any((1, 2))), Trajectories(network)
    assert len(slanted) > 3
    for k in slanted[:: len(slanted) // 3]:
        tile = rows_of(tiles, k)
        x, model = point_and_model(basis, tile, np.array([1j, -1]))
        assert abs(model - oracle.values(x)) <= tile.error
        x = point_and_model(basis, tile, np.array([0.3, -0.4]))[0]
        truth = oracle.derivatives(x)
        for order, exact in enumerate([truth.values, truth.gradients, truth.hessians]):
            found = quiet(partials)(basis, rows_of(tile, None), Ball.exact([x]), order)
            assert (np.abs(found.mid - exact) <= found.rad).all()


@pytest.mark.parametrize("sharpness", [100, pytest.param(10**6, marks=pytest.mark.slow)])
def test_a_narrow_pulse_is_neither_missed_nor_feared(sharpness):
    pulse = NeuralODE([[1]], [f"{sharpness}*exp(-({sharpness}*(t - 7))**2)"], [[1]], T=10)
    (value,) = flow_at(pulse, [0], Budget(steps=50_000), order=1).values
    assert value.overlaps(arb.pi().sqrt()) and value.rad() < 1e-12 * sharpness


@pytest.mark.slow
def test_a_stiff_field_takes_steps_longer_than_its_time_scale():
    stiff = NeuralODE([[1]], ["-2000*(h1 - t)"], [[1]])
    (value,) = flow_at(stiff, [1], Budget(steps=100_000), order=1).values
    assert value.overlaps(1 - arb(1) / 2000) and value.rad() < 1e-12


def test_a_search_that_is_cut_short_lists_the_points_that_floats_find(monkeypatch):
    monkeypatch.setattr(search, "QUICK_STEPS", 100)
    monkeypatch.setattr(
        search, "search_box", lambda _, box, __: search.BoxSearch.not_started(box, "x")
    )
    network = symmorse.load(CASES / "mlp-well.json")
    expected = json.loads((CASES / "expected.json").read_text())["mlp-well.json"]["critical_points"]
    found = search.search_flow(network, network.domain, Budget(steps=100_000))
    assert [p.index for p in found.points] == [p["index"] for p in expected]
    assert np.allclose([p.x for p in found.points], [p["x"] for p in expected], 0, 1e-6)


@pytest.mark.slow
def test_workers_find_the_same_points(monkeypatch):
    network = symmorse.load(CASES / "mlp-rings.json")
    alone = search.search_flow(network, network.domain, Budget(steps=1e7))
    for name, value in {
        "SLICES_ALONE": 1,
        "SLICE_STEPS": 2000,
        "LEAST_MODELS_PER_WORKER": 2,
    }.items():
        monkeypatch.setattr(scheduling, name, value)
    shared = search.search_flow(network, network.domain, Budget())
    assert shared.complete and len(shared.points) == len(alone.points) == 12


def test_no_closed_form_divides_by_a_hidden_zero():
    flow = closed_form(NeuralODE([[1]], ["(sin(1)**2 + cos(1)**2 - 1)*h1 + 1"], [[1]]))
    assert flow is None or flow.time_map[0].subs(flow.a[0], 0).simplify() == 1
