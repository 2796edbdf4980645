"""A graph against a plain NumPy evaluation of its nodes, and against its layered form."""

import pickle
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import symmorse
from symmorse import MLP, Graph, Input, InputError, NeuralODE, concatenate
from symmorse.networks import around_flow, layered
from symmorse.networks.catalogue import NAMED
from tests.oracles.graphs import random_graph


@pytest.mark.parametrize("seed", range(60))
def test_the_layered_form_has_the_same_values(seed):
    random = Random(seed)
    graph, function = random_graph(random)
    x = [Fraction(random.randint(-8, 8), 4) for _ in range(graph.inputs)]
    expected = function(np.array(x, float))
    assert symmorse.evaluate(graph, x).floats == pytest.approx(expected, rel=1e-9, abs=1e-9)


def residual(blocks):
    h = Input(2).dense([[1, 0], [0, 1], [1, 1]])
    for _ in range(blocks):
        h = h + h.dense(np.ones((4, 3)), activation="tanh").dense(np.ones((3, 4)))
    return Graph(h.sum())


def test_a_skip_costs_no_more_than_its_width():
    assert layered(residual(3)).layer_widths == (2, 6, 7, 7, 1)


def test_a_deep_graph_is_compared_and_pickled():
    graph = residual(400)
    assert pickle.loads(pickle.dumps(graph)) == graph != residual(399)


def test_a_zero_weight_keeps_a_singularity():
    x = Input(1)
    with pytest.raises(InputError, match="undefined"):
        symmorse.evaluate(Graph(x + 0 * x.apply({"expr": "log(t)"})), [-1])


def test_symbols_are_substituted():
    x = Input(2)
    graph = Graph(("a" * x + concatenate([x[1], x[0]]) * x).sum())
    assert graph.is_symbolic
    assert symmorse.evaluate(graph.substitute({"a": 3}), [1, 2]).exact == (13,)


def test_the_papers_do_not_classify_a_branched_network():
    x = Input(1)
    analysis = symmorse.analyze(Graph(x - 2 * x.apply("tanh")))
    assert analysis.architecture is None
    assert [point.index for point in analysis.critical_points.points] == [1, 0]
    assert "KK-3.16" not in [check.theorem.id for check in analysis.theorems]


def test_every_path_must_cross_a_flow():
    x, ode = Input(1), NeuralODE([[1]], ["-h1"], [[1]])
    before, found, after = around_flow(Graph(x.apply("tanh").through(ode) * 2))
    assert (found, before.inputs, after.exact_value([3])) == (ode, 1, (6,))
    with pytest.raises(InputError, match="round the flow"):
        around_flow(Graph(x + x.through(ode)))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Graph(Input(2) + Input(2)), "one Input"),
        (lambda: Input(2) + Input(3), "2 and 3"),
        (lambda: Input(2) * [1, 2, 3], "2 and 3"),
        (lambda: Input(2).through(MLP.of([[[1]]])), "cannot take 2"),
        (lambda: Input(2).clip(1, 0), "reversed"),
        (lambda: Input(2).layer_norm(0), "positive"),
    ],
)
def test_a_slip_is_named(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


@pytest.mark.parametrize("name", NAMED)
def test_declared_bounds_hold(name):
    sigma, t = NAMED[name], np.linspace(-30, 30, 60_001)
    values = sigma.estimate(t)
    for order, found in enumerate([values, np.diff(values) / np.diff(t)]):
        bounds = sigma.bounds(order)
        assert bounds.low - 1e-9 <= found.min() <= found.max() <= bounds.high + 1e-9
