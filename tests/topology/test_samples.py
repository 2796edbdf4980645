"""Which samples share a component."""

from itertools import product
from random import Random

import numpy as np
import pytest

from symmorse import MLP, Budget, InputError, Layer
from symmorse.analysis import sample_groups
from symmorse.regions.linear.subdivision import ClassPieces, Subdivision
from tests.regions.degenerate import degenerate_network, with_a_tie
from tests.topology import comparisons

SQUARE = {"expr": "t**2"}


def test_linear_networks_match_the_oracle():
    for random in map(Random, range(12)):
        comparisons.check_sample_groups(with_a_tie(degenerate_network(random, 2), random), random)


def test_a_smooth_ring_with_samples_on_the_walls():
    squares = Layer([[1, 0], [0, 1]], None, SQUARE)
    ring = MLP([squares, Layer([[1, 1]], [-1], SQUARE)], (-2, 2))
    samples = [(1, 0), (-1, 0), (0, 0), (2, 2), (-2, -2), (0.1, 0)]
    result = sample_groups(ring, samples, level=0.25)
    assert result.complete is True
    assert result.labels == (0, 0, 1, 1, 1, 1)
    assert result.groups == ((0, 1), (2, 5), (3, 4))
    assert (result.together(3, 4), result.together(2, 3)) == (True, False)


def test_images_with_black_pixels():
    """The classes depend on the difference of two halves of an image, in three bands."""
    images = np.random.default_rng(0).random((30, 8, 8)) * (np.arange(8) % 2)
    images[:10, :4], images[10:20, 4:] = 0, 0
    contrast = np.repeat([1, -1], 32)
    bands = MLP.of([[contrast, -contrast], [[1, 1]]], activation="relu", domain=(0, 1))
    result = sample_groups(bands, images, level=4.5)
    assert result.complete
    assert sorted(result.groups) == [tuple(range(k, k + 10)) for k in (0, 10, 20)]


def test_corners_of_a_box_that_the_first_layer_flattens():
    """More facets of the image meet at a corner than it has dimensions."""
    columns = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [1, 2, 3], *[[1, 0, 0]] * 3]
    absolute = {"name": "leaky_relu", "alpha": -1}
    norm = MLP.of([np.transpose(columns), [[1, 1, 1]]], activation=absolute, domain=(-1, 1))
    pieces = ClassPieces(Subdivision(norm.then([[0], [1]], [1, 0]), Budget()), 1)
    assert pieces.chart.facets
    corners = [(*signs, *signs[:1] * 3, 1) for signs in product((-1, 1), repeat=5)]
    corners = [corner for corner in corners if norm.exact_value(corner[:-1]) > (1,)]
    assert len({pieces.roots[pieces.locate(corner)] for corner in corners}) == 1


def test_a_time_out_claims_nothing_apart():
    fold = MLP.of([[[1], [-1]], [[1, 1]]], activation="relu")
    result = sample_groups(fold, [2, 3, -2, 0], level=1, timeout=Budget(steps=4))
    assert result.complete is False
    assert (result.together(0, 2), result.together(0, 3)) == (None, False)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([[0], [3]], "sample 1: is outside the closed domain"),
        ([[0, 1]], "sample 0: has 2 coordinates"),
        (np.array([[0.0], [np.nan]]), "sample 1"),
        ([], "none"),
    ],
)
def test_bad_samples_are_named(samples, message):
    with pytest.raises(InputError, match=message):
        sample_groups(MLP.of([[[1], [-1]]], domain=(-2, 2)), samples)
