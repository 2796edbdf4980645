"""The lessons, the manual's Python and the examples in docstrings run as they stand."""

import doctest
import re
import runpy
from importlib import import_module
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


LESSONS = sorted(ROOT.glob("docs/lessons/*.ipynb"))


@pytest.mark.slow
@pytest.mark.parametrize("path", LESSONS, ids=lambda p: p.stem)
def test_lesson(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    shown = str([cell.get("outputs") for cell in notebook.cells])
    assert path.stem == "solutions" or ("image/png" in shown and "<math" in shown)
    for cell in notebook.cells:
        if "# change this" in cell.source:  # an exercise starts unsolved
            assert 'class="refuted"' in cell.outputs[-1]["data"]["text/html"]


@pytest.mark.parametrize("path", [*PAGES, *LESSONS], ids=lambda p: str(p.relative_to(ROOT)))
def test_no_link_is_dead(path):
    source = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", source):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_pages_follow_the_code():
    for name, page in runpy.run_path(ROOT / "docs/tools/reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page, "run docs/tools/reference.py"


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
