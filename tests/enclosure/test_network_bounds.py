"""Enclosures of whole networks over boxes, against Arb at points of the boxes."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import arb_mat, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from symmorse.enclosure import jacobian_at, jet_at, values_at
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.enclosure.wrapping import Ellipsoid, Zonotope
from symmorse.networks import MLP, Graph, Input, Layer
from tests.oracles.box_search import SMOOTH, random_network, residual_network
from tests.oracles.enclosures import (
    BITS,
    check_gradient_models,
    check_hessians,
    check_outputs_and_jacobians,
    float_layers,
    holds,
    points_in,
    random_boxes,
)
from tests.oracles.graphs import SMOOTH_STEPS, random_graph

seeds = st.integers(0, 2**32)
ANY = [*SMOOTH, "elu", "relu", "leaky_relu", "identity", {"expr": "sin(t)"}]
shapes = st.tuples(st.integers(1, 3), st.lists(st.integers(1, 4), min_size=1, max_size=3))


@pytest.mark.parametrize(
    ("activations", "scale"), [(["tanh"], 1), (SMOOTH, 2), (ANY, 1), (["tanh", "sigmoid"], 60)]
)
@given(seed=seeds, shape=shapes)
def test_gradient_models_hold_the_gradient(activations, scale, seed, shape):
    random, (inputs, hidden) = np.random.default_rng(seed), shape
    network = random_network(seed, [inputs, *hidden, 1], activations, scale, typed=seed % 2)
    boxes = random_boxes(random, inputs)
    check_gradient_models(network, Ball(boxes.mid, boxes.rad / scale), random)


def test_a_forward_remainder_reaches_the_gradient():
    # (t + t³)² has the derivative 2t + 8t³ + …, and a quarter of 8t³ comes from the inner value.
    network = MLP([Layer([[1]], None, {"expr": text}) for text in ("t + t**3", "t**2")])
    check_gradient_models(
        network, Ball(np.zeros((1, 1)), np.full((1, 1), 0.01)), np.random.default_rng(0)
    )


@given(seeds, shapes, st.sampled_from([1e-3, 1, 3, 1e30]))
def test_outputs_and_jacobians_of_any_network(seed, shape, scale):
    random, (inputs, hidden) = np.random.default_rng(seed), shape
    network = random_network(seed, [inputs, *hidden, 3], ANY, scale, typed=seed % 2)
    boxes = random_boxes(random, inputs)
    boxes.rad[random.random(boxes.shape) < 0.2] = 0
    check_outputs_and_jacobians(network, boxes, random)


@given(seeds, shapes)
def test_interval_gradients_and_hessians(seed, shape):
    random, (inputs, hidden) = np.random.default_rng(seed), shape
    network = random_network(seed, [inputs, *hidden, 1], [*SMOOTH, "elu"], typed=seed % 2)
    boxes = random_boxes(random, inputs)
    plain = quiet(IntervalPass)(float_layers(network), boxes, 2)
    gradients, hessians = quiet(plain.gradient_and_hessian)()
    zonotopes = quiet(lambda: plain.gradient_zonotope(plain.sensitivities()[1]))()
    with ctx.workprec(BITS):
        for k in range(boxes.shape[0]):
            for _, x in points_in(random, boxes[k]):
                _, gradient, hessian = jet_at(network, x, BITS)
                assert holds(gradients[k], gradient) and holds(hessians[k], hessian.entries())
                v = arb_mat([random.normal(size=inputs).tolist()])
                centre, *moves = (v * arb_mat(zonotopes[k].tolist())).entries()
                along = (v * arb_mat([gradient]).transpose())[0, 0]
                assert not abs(along - centre) > sum(map(abs, moves))


def test_enclosures_are_close_to_the_true_range():
    network = random_network(1, [2, 32, 32, 32, 2], ["tanh"], scale=0.3)
    centre, radius = [Fraction(1, 4), Fraction(1, 2)], 1e-4
    box = Ball(np.array([centre], dtype=float), np.full((1, 2), radius))
    values = BoxEnclosure(network).values(box)
    terms = TaylorPass(float_layers(network), box).gradient().terms
    slopes = np.abs(np.array(jacobian_at(network, centre).tolist(), dtype=float))
    assert values.rad[0] == pytest.approx(slopes.sum(1) * radius, rel=0.01)
    hessian = np.array(jet_at(network, centre).hessian.tolist(), dtype=float)
    spread = np.abs(terms[0, :, 1:]).sum(1) / radius
    assert spread == pytest.approx(np.abs(hessian).sum(1) * radius, rel=0.05)


def test_many_inputs_no_hidden_layer_and_no_boxes():
    wide = random_network(0, [200, 3, 2])
    values = BoxEnclosure(wide).values(Ball.exact(np.zeros((1, 200))))
    assert holds(values, values_at(wide, [0] * 200)) and values.rad.max() < 1e-11
    affine = BoxEnclosure(MLP([Layer([[2, -3]], [1])]))
    values = affine.values(Ball(np.zeros((1, 2)), np.ones((1, 2))))
    assert np.ravel(values.ends) == pytest.approx([-4, 6])
    assert affine.values(Ball.exact(np.empty((0, 2)))).shape == (0, 1)


@pytest.mark.parametrize(("carrier", "loss"), [(Ellipsoid, 100), (lambda: Zonotope(1), 1.001)])
@given(seed=seeds)
def test_the_worst_errors_are_carried_both_ways(carrier, loss, seed):
    random, forward = np.random.default_rng(seed), carrier()
    widths = random.integers(1, 7, 9)
    matrices = [random.normal(size=shape) for shape in zip(widths[1:], widths, strict=False)]
    slopes = [random.normal(size=(width, 1)) for width in widths]
    for is_forward in True, False:
        carrier = forward if is_forward else forward.transposed()
        generators = np.zeros((len(slopes[0]), 0))
        for W, slope in zip(matrices, slopes, strict=False):
            error = random.random(slope.shape)
            generators = W @ np.hstack([slope * generators, np.diagflat(error)])
            worst, found = np.abs(generators).sum(1), carrier.push(W, slope, error)[:, 0]
            assert (worst <= found).all() and found.max() < loss * worst.max()
        matrices, slopes = [W.T for W in matrices[::-1]], slopes[::-1]


@settings(max_examples=8)
@given(seeds)
def test_graphs(seed):
    graph, _ = random_graph(Random(seed), SMOOTH_STEPS, steps=7, outputs=1)
    boxes = random_boxes(random := np.random.default_rng(seed), graph.inputs, 2)
    check_gradient_models(graph, boxes, random)
    check_outputs_and_jacobians(graph, boxes, random)


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_product_is_modelled_tightly_whatever_the_scales(scale):
    x = Input(2)
    # s·(t + t²), in which only the term s·t² is a remainder.
    graph = Graph((x[0] * scale) * ((x[1] + x[1] ** 2) / scale))
    box, random = Ball(np.zeros((1, 2)), np.full((1, 2), 0.5)), np.random.default_rng(0)
    assert 3 / 8 <= quiet(lambda: TaylorPass(float_layers(graph), box).values())().rad < 0.4
    check_gradient_models(graph, box, random)


@pytest.mark.parametrize("weight", [0, 1])
@pytest.mark.parametrize("formula", ["log(t)", "1/t", "t**(-1/2)", "0*sqrt(t)"])
def test_a_model_is_unknown_where_a_hidden_neuron_is_undefined(formula, weight):
    singular = Layer([[1]], None, {"expr": formula})
    boxes = Ball(np.array([[0.01], [0.0], [3.0]]), np.array([[0.02], [0.0], [1.0]]) + 1e-30)
    for later in [], [Layer([[weight]], None, "tanh")]:
        model = quiet(TaylorPass)(float_layers(MLP([singular, *later, Layer([[weight]])])), boxes)
        assert quiet(model.values)().is_finite.ravel().tolist() == [False, False, True]
        assert np.isfinite(quiet(model.gradient)().terms).all((1, 2)).tolist() == [0, 0, 1]


@settings(max_examples=10)
@given(seeds, st.integers(1, 2))
def test_deep_networks(seed, inputs):
    random = np.random.default_rng(seed)
    network = random_network(
        seed,
        [inputs, *[2, 1, 3, 2, 2] * (1 + seed % 3 // 2), 1],
        [*SMOOTH, "square"],
        typed=seed % 2,
    )
    boxes = random_boxes(random, inputs, 3)
    check_gradient_models(network, boxes, random)
    check_hessians(network, boxes, random)


def test_sixty_residual_blocks_do_not_wrap():
    network = residual_network(0, width=6, blocks=60)
    layers, box = float_layers(network), Ball(np.full((1, 2), 0.5), np.full((1, 2), 1e-13))
    terms = quiet(lambda: TaylorPass(layers, box).gradient().terms)()
    hessian = quiet(lambda: IntervalPass(layers, box, 2, is_narrow=True).gradient_and_hessian())()[
        1
    ]
    assert np.abs(terms[0, :, 1:]).sum() < 1e-8 * np.abs(terms[0, :, 0]).sum()
    assert hessian.rad.max() < 1e-6 * np.abs(hessian.mid).max()


@pytest.mark.parametrize(("depth", "place"), [(5, 0), (5, 2), (5, 4), (10, 0), (10, 7)])
def test_a_remainder_passes_through_a_deep_network(depth, place):
    """All layers but one are linear, so the output is t³ and its bound has nothing to spare."""
    formulas = ["t**3" if k == place else "t" for k in range(depth)]
    network = MLP([Layer([[1]], None, {"expr": text}) for text in formulas])
    box, random = Ball(np.zeros((1, 1)), np.full((1, 1), 0.5)), np.random.default_rng(0)
    assert 1 / 8 <= quiet(lambda: TaylorPass(float_layers(network), box).values())().rad < 0.3
    check_gradient_models(network, box, random)
