"""Options as people type them, and files that must not be lost."""

import subprocess
import sys

import pytest

from symmorse import Box, InputError
from tests.commands import ask, run

SQUARE, OBLONG = Box([(-1, 1), (-1, 1)]), Box([(-1, 1), (0, "1/2")])


@pytest.mark.parametrize(
    ("text", "box"),
    [
        *[(text, SQUARE) for text in ("(-1, 1)", "[-1,1]", "(−1, 1)^2", "-1:1,", "[-1:1]")],
        *[(text, OBLONG) for text in (str(OBLONG), "[[-1, 1], [0, 1/2]]", "(-1,1)x(0,.5)")],
        *[(text, None) for text in ("-inf:inf", "(-∞, ∞)", "-inf:+inf,-Inf:Infinity")],
        ((float("-inf"), float("inf")), None),
    ],
)
def test_a_domain_is_read_as_it_is_printed(text, box):
    assert Box.of(text, 2) == box


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0:inf", "bounded box"),
        ("-inf:inf,0:1", "bounded box"),
        ("inf:-inf", "bounded box"),
        ("(-1, 1)^3", "3 ranges for 2"),
        ("(-1, 1) 0:2", "expected ranges"),
    ],
)
def test_a_domain_that_is_no_box_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Box.of(text, 2)


def test_the_whole_space_replaces_the_domain_of_a_file():
    assert ask("analyze", "example:wave")["domain"] is not None
    assert ask("analyze", "example:wave", "--domain=-inf:inf")["domain"] is None


def test_a_point_may_end_in_a_comma():
    assert ask("eval", "example:wave", "--at=(1/2,)") == ask("eval", "example:wave", "--at=0.5")


@pytest.mark.parametrize(
    "command",
    [
        ["path", "--from=@{}", "--to=1,1", "--certificate={}"],
        ["analyze", "--through=0,1", "--through=@{}", "--html={}"],
    ],
)
def test_an_output_never_overwrites_a_point(command, tmp_path):
    (point := tmp_path / "p.txt").write_text("0 0")
    done = run(*(word.format(point) for word in command), "example:rings")
    assert (done.status, point.read_text()) == (2, "0 0")


def test_a_closed_pipe_is_no_refutation():
    command = [sys.executable, "-m", "symmorse", "derive", "example:himmelblau"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert not process.stderr.read()
    assert process.returncode in (0, 141)
