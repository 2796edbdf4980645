"""What `analyze` says when it is given no options."""

import numpy as np
import pytest

import symmorse
from symmorse import MLP, Budget, Layer
from symmorse.networks.windows import window_of
from tests.commands import run

CROSS = Layer([[1, 0], [1, 0], [0, 1], [0, 1]], [1, -1, 1, -1], "tanh")
HILL = MLP([CROSS, Layer([[1, -1, 1, -1]], [-2])])


def report(network, capsys, **options):
    symmorse.show(symmorse.analyze(network, **options))
    return " ".join(capsys.readouterr().out.split())


def test_a_window_is_decided_where_the_plane_is_not(capsys):
    classifier = HILL.then([[0], [1]])
    found = symmorse.as_data(symmorse.analyze(classifier))
    assert found["components"] is None and found["window"]["components"] == [1, 1]
    assert all(low <= -3 and high >= 3 for low, high in found["window"]["domain"])
    assert "nothing is claimed outside it" in report(classifier, capsys)
    assert symmorse.analyze(classifier, domain=(-1, 1)).window is None


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (500, 1), (0, 1000), (-3, "1/100")])
def test_the_window_follows_the_data(shift, scale):
    moved = HILL.restricted([-shift, 0], np.eye(2, dtype=int).tolist())
    moved = moved.restricted([0, 0], [[1, 0], [0, scale]])
    box, unit = window_of(moved), 1 / symmorse.exact.rational(scale)
    assert (shift + 1, unit) in box and (shift + 50, 0) not in box and (shift, 50 * unit) not in box


def test_a_final_sigmoid_gives_two_classes(capsys):
    binary = MLP([Layer([[1], [-1]], None, "relu"), Layer([[1, 1]], [-1], "sigmoid")])
    assert symmorse.analyze(binary).components == symmorse.decision_regions(binary).counts == [1, 2]
    assert symmorse.analyze(binary, level="1/10", domain=(-3, 3)).components == [0, 1]
    text = report(binary, capsys)
    assert "Components per class: 1, 2." in text and "No Morse class" not in text
    assert "--level" in report(HILL.on((-2, 2)), capsys)


def test_an_undecided_answer_names_the_next_step(capsys):
    assert "Next, try" in report(HILL.on((-2, 2)), capsys, timeout=Budget(steps=1))


def test_people_see_their_own_widths_first():
    text = " ".join(run("analyze", "example:rings").out.split())
    assert "widths 2-16-16-2 the paper's widths 2-16-16-16-2" in text
