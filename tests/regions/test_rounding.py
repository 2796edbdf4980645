"""Each move of a float table, from the worst errors that its radii allow."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import fmpz_mat

from symmorse import Budget, Graph, Input
from symmorse.exact import dot
from symmorse.networks import layered
from symmorse.regions.linear.anchoring import anchored
from symmorse.regions.linear.rounding import (
    TINY,
    Preactivations,
    RoundedStage,
    crossing_weights,
    interpolate,
)
from symmorse.regions.linear.stages import IntegerStage, identity, preactivations
from symmorse.regions.linear.subdivision import Subdivision
from tests.regions.degenerate import gaussian_network

WIDTH = 6


def row_and_truth(random, radius):
    values = [random.uniform(-0.5, 0.5) for _ in range(WIDTH)]
    errors = [Fraction(radius) * Fraction(random.choice([-99, 99]), 100) for _ in values]
    table = Preactivations(np.array([values]), np.full((1, WIDTH), radius))
    return table, [Fraction(value) + error for value, error in zip(values, errors, strict=True)]


def assert_encloses(table, truth):
    for value, radius, exact in zip(table.values[0], table.radii[0], truth, strict=True):
        assert abs(Fraction(value) - exact) < radius or value == radius == exact == 0


def empty_row():
    return Preactivations(np.empty((1, WIDTH)), np.empty((1, WIDTH)))


@pytest.mark.parametrize("radius", [TINY, 1e-17, 0.3])
def test_a_stage(radius):
    for random in map(Random, range(40)):
        falls = (*(random.choice([0, 0, 1, -3, 7]) for _ in range(WIDTH - 1)), 3)
        rows = [
            [random.choice([0, random.randint(-99, 99)]) for _ in range(WIDTH)]
            for _ in range(WIDTH)
        ]
        stage = RoundedStage(
            IntegerStage(fmpz_mat(identity(WIDTH)), 3, falls), IntegerStage.plain(fmpz_mat(rows))
        )
        (source, z), target = row_and_truth(random, radius), empty_row()
        stage.apply(source, target)
        h = [t * (3 if t > 0 else fall) for t, fall in zip(z, falls, strict=True)]
        assert_encloses(target, [dot(row, h) / stage.divisor for row in rows])


@pytest.mark.parametrize("radius", [TINY, 1e-17, 1e-3])
def test_a_crossing(radius):
    for random in map(Random, range(100)):
        (a, p), (b, q) = (row_and_truth(random, radius) for _ in range(2))
        above, below, target = a.values[:, 0], b.values[:, 0], empty_row()
        if above > radius and below < -radius:
            t, t_radius = crossing_weights(above, a.radii[:, 0], -below, b.radii[:, 0])
            interpolate(a, b, t[:, None], t_radius[:, None], target)
            exact = p[0] / (p[0] - q[0])
            assert_encloses(target, [s + exact * (e - s) for s, e in zip(p, q, strict=True)])


@pytest.mark.parametrize("domain", [None, (-2, 2)])
def test_anchored_vertices_hold_their_exact_values(domain):
    skeleton = Subdivision(
        gaussian_network([2, *[5] * 8, 3], 3, "leaky_relu", domain), Budget()
    ).skeleton
    step, (positive, zeros, *_, values, _) = skeleton.step, skeleton.vertices
    fresh = anchored(step, positive, zeros, Preactivations(values, np.full(values.shape, np.inf)))
    assert np.median(fresh.radii) < 1e-8 * np.abs(values).max()
    for vertex in range(0, skeleton.vertex_count, 3):
        ray = skeleton.ray(vertex)
        scale = step.divisor * step.frame.gauge(ray)
        truth = [Fraction(int(z), scale) for z in preactivations(step.stages, ray)]
        assert_encloses(fresh.rows(slice(vertex, vertex + 1)), truth)


def test_a_deep_residual_network_hardly_needs_integers():
    random, h = np.random.default_rng(0), Input(2).dense(np.eye(4, 2))
    for _ in range(40):
        hidden = h.dense(random.normal(size=(3, 4)), random.normal(size=3)).apply("relu")
        h = h + hidden.dense(random.normal(size=(4, 3)) / 16)
    network = layered(Graph(h.dense(np.eye(2, 4)), (-2, 2)))
    skeleton = Subdivision(network, Budget()).skeleton
    assert len(skeleton._sites.rays) < skeleton.vertex_count / 1000
