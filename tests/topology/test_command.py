"""`symmorse topology`, its reports and its pictures."""

from pathlib import Path

import numpy as np
import pytest

import symmorse
from symmorse.report.of_topology import in_words
from tests.commands import CASES, ask, run

TORUS = Path(__file__).parent / "cases" / "torus-3-24-24-2.json"


@pytest.mark.parametrize(
    ("betti", "words"),
    [
        ((0, 0), "empty"),
        ((3,), "three intervals"),
        ((10, 1), "ten pieces with one hole"),
        ((1, 2, 0), "one piece with two tunnels and no cavity"),
        ((1, 0, 12, 2), "one piece with no tunnel, 12 2-dimensional holes and two cavities"),
    ],
)
def test_shapes_in_words(betti, words):
    assert in_words(betti) == words


def test_classes():
    report = ask("topology", TORUS)
    assert (report["betti"], report["euler"]) == ([[1, 1, 1], [1, 1, 0]], [1, 0])
    assert [piece["bounded"] for piece in report["pieces"]] == [False, True]
    assert report["minimum"] is report["barcode"] is None
    assert "Class 1 is one piece with one tunnel and no cavity" in run("topology", TORUS).out


def test_a_landscape_and_a_sublevel_set():
    report = ask("topology", "example:himmelblau", "--level=-1.15")
    assert report["complete"]
    assert report["betti"][0] == [4, 0]
    assert report["maximum"]["x"] == [5, 5]
    assert report["minimum"]["value"] == pytest.approx([-1.24113229] * 2)
    assert [bar["death"] is None for bar in report["barcode"]] == [True, False, False, False]


def test_a_time_out_gives_null():
    report = ask("topology", "example:himmelblau", "--level=0", "--timeout=0")
    assert report["complete"] is False
    assert report["betti"] is report["minimum"] is report["barcode"] is None
    assert "undecided" in run("topology", "example:himmelblau", "--timeout=0").out


def test_samples_from_text_and_arrays(tmp_path):
    (tmp_path / "x.csv").write_text("\ufeffx,y,z\r\n2,2,2\r\n\r\n-2, -2, 1/3\r\n")
    np.save(tmp_path / "x.npy", [[2, 2, 2], [-2, -2, 0.5]])
    for name in ("x.csv", "x.npy"):
        assert ask("topology", TORUS, "--samples", tmp_path / name)["samples"]["groups"] == [[0, 1]]


def test_one_smooth_output_needs_a_box_or_a_level(tmp_path):
    symmorse.save(symmorse.example("himmelblau").on(None), tmp_path / "plane.json")
    done = run("topology", tmp_path / "plane.json")
    assert done.status == 2
    assert "--domain or --level" in done.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["example:himmelblau"],
        ["example:wave", "--level=0"],
        [CASES / "regions" / "rings-2-16-16-2.json", "--output=0-1"],
        [CASES / "regions" / "blobs-2-16-16-3.json", "--output=0"],
        [CASES / "regions" / "iris-4-16-16-3.json"],
        ["example:himmelblau", "--timeout=0"],
    ],
)
def test_pages_with_pictures(arguments, tmp_path):
    assert run("topology", *arguments, "--html", tmp_path / "page.html").status == 0
    assert "data:image/png" in (tmp_path / "page.html").read_text()
