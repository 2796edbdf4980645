"""Every drawn solution is confirmed by the engines, and a sheet compiles."""

import shutil
import subprocess

import pytest

import symmorse
from symmorse.sheets import TOPICS
from tests.commands import run


@pytest.mark.parametrize("topic", TOPICS)
def test_the_engines_confirm_each_solution(topic):
    problems = symmorse.exercises(1, [topic], 6).problems
    assert all(problem.is_confirmed for problem in problems)
    assert len({problem.network for problem in problems}) == 6


def test_a_solution_that_the_engines_deny_is_never_printed(monkeypatch):
    monkeypatch.setattr("symmorse.sheets.landscapes._indices", lambda _: [7])
    with pytest.raises(AssertionError, match="do not confirm"):
        symmorse.exercises(topics=["critical-points"])


def test_solutions_are_kept_apart():
    command = ("exercises", "--seed=3", "--topic=regions", "--topic=ranks")
    both, problems = run(*command).out, run(*command, "--only=problems").out
    assert both.startswith(problems) and "Answer" in both and "Answer" not in problems
    assert run("exercises", "--count=0").status == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_a_sheet_compiles(tmp_path):
    (tmp_path / "sheet.tex").write_text(source := run("exercises", "--latex").out, "ascii")
    assert "(U+" not in source and source.index("\\newpage") < source.index("Answer")
    subprocess.run(["pdflatex", "-halt-on-error", "sheet.tex"], cwd=tmp_path, check=True, input=b"")
