import json

import pytest

from tests.commands import ask, run


def family(folder, beta=-1):
    layers = [{"W": [[1], [1]], "b": [1, beta], "activation": "softplus"}, {"W": [[1, "alpha"]]}]
    (path := folder / "family.json").write_text(json.dumps({"layers": layers}))
    return path


def test_a_diagram_as_data_and_text(tmp_path):
    arguments = "analyze", family(tmp_path), "--vary=alpha=-10:2"
    data = ask(*arguments)
    assert [cell["morse_class"] for cell in data["cells"]] == ["C1", "C2", "C1"]
    assert [cell["indices"] for cell in data["cells"]] == [[0, 0], [0, 1], [0, 0]]
    assert [gap["exact"] for gap in data["gaps"]] == ["-exp(2)", "-1"]
    assert data["morse_class"] is None
    assert "a point comes from infinity" in run(*arguments).out


def test_assumptions_and_a_radius(tmp_path):
    assert ask("analyze", family(tmp_path), "--assume=alpha > 0")["morse_class"] == "C1"
    assert ask("analyze", "example:himmelblau", "--radius=1e-6")["stable"] is True
    assert "Not stable" in run("analyze", "example:himmelblau", "--radius=1").out


@pytest.mark.parametrize("option", ["--vary=gamma=0:1", "--assume=alpha <", "--certificate=c.json"])
def test_bad_options_exit_with_2(tmp_path, option):
    assert run("analyze", family(tmp_path), option).status == 2


@pytest.mark.slow
@pytest.mark.parametrize("beta", [-1, "beta"])
def test_pictures_and_pages(tmp_path, beta):
    ranges = ["--vary=alpha=-10:2", *["--vary=beta=-1:0"] * (beta == "beta")]
    done = run("analyze", family(tmp_path, beta), *ranges, "--html", tmp_path / "page.html")
    assert done.status == 0
    assert "data:image" in (tmp_path / "page.html").read_text("utf-8")
