"""The lessons, the manual's Python and the examples in docstrings run as they stand."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/lessons/*.ipynb")), ids=lambda p: p.stem)
def test_lesson(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("image/png" in data for data in shown)
    assert any("<math" in data.get("text/html", "") for data in shown)
    for cell in notebook.cells:
        if "# change this" in cell.source:  # an exercise starts unsolved
            assert 'class="refuted"' in cell.outputs[-1]["data"]["text/html"]


@pytest.mark.parametrize("path", PAGES, ids=lambda p: p.name)
def test_python_blocks(path, tmp_path, monkeypatch):
    """Blocks marked `python` run in order; those marked `py` are fragments."""
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.M | re.S):
        if "torch" in block:
            pytest.importorskip("torch")
        exec(block, names)


@pytest.mark.parametrize(
    "name",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for package in ("symmorse", "theorems")
        for path in sorted((ROOT / package).rglob("*.py"))
        if ">>> " in path.read_text("utf-8")
    ],
)
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed
