"""Classes of neural ODEs, against flows whose maps are known in closed form."""

import numpy as np
import pytest

import symmorse
from symmorse import NeuralODE
from symmorse.regions import label_at

# h₃(1) = 1 − x₁² − x₂², and then x₁² − x₂² − 1/4.
LIFT = [[1, 0], [0, 1], [0, 0]]
DISC = NeuralODE(LIFT, ["0", "0", "1 - h1**2 - h2**2"], [[0, 0, 1]], domain=(-2, 2))
SADDLE = DISC.replace(field=["0", "0", "h1**2 - h2**2 - 1/4"])
ROTATION = NeuralODE(np.eye(2), ["-h2", "h1"], [[1, 0], [0, 1], [-1, -1]], domain=(-1, 1))


@pytest.mark.parametrize(
    ("network", "level", "counts"),
    [(DISC, 0, [1, 1]), (DISC, -4, [4, 1]), (DISC, 2, [1, 0]), (SADDLE, 0, [1, 2])],
)
def test_components_at_a_level(network, level, counts):
    found = symmorse.decision_regions(network, level=level)
    assert found.counts == counts
    for piece in found.components:
        assert (symmorse.evaluate(network, piece.point).floats[0] > level) == piece.label


def test_three_classes_turn_with_the_flow():
    assert symmorse.analyze(ROTATION).components == [1, 1, 1]
    assert [label_at(ROTATION, x) for x in ([1, -1], [1, 1], [-1, 0])] == [0, 1, 2]


def test_a_path_goes_round_the_disc_but_not_across_the_saddle():
    corners = np.array(symmorse.path(DISC, ["-3/2", 0], ["3/2", 0], level=0).vertices, float)
    along = np.linspace(corners[:-1], corners[1:], 200)
    assert len(corners) > 2 and (np.square(along).sum(2) > 1).all()
    assert symmorse.path(SADDLE, [-1, 0], [1, 0], level=0).verdict.is_refuted


def test_no_count_is_claimed_on_the_whole_plane():
    assert symmorse.regions.decision_regions(SADDLE.on(None).then([[0], [1]])).counts is None
