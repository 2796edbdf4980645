import json
import os
import subprocess
import sys
import textwrap

import pytest

import symmorse
from tests.commands import CASES, ask, run

CONJECTURE = '''
"""An MLP of full rank has no critical point."""
from symmorse import Theorem, conditions, morse, strategies

theorem = Theorem("mine", "Full rank is enough")
theorem.assume(conditions.full_rank)

@theorem.conclude
def regular(network, x):
    return ~morse.is_critical(network, x)

@theorem.draw
def cases(draw):
    network, x = draw(strategies.mlps_with_critical_point())
    return {"network": network, "x": x}
'''


def test_the_ledger_gives_ids_aliases_standings_and_hypotheses():
    rows = {row["id"]: row for row in ask("theorems")}
    assert rows["KK-3.16"]["hypotheses"] == ["non_augmented", "full_rank", "regular_activations"]
    assert (rows["KK-3.9"]["standing"], rows["KK-3.9"]["aliases"]) == ("false", ["KK-A.2"])
    assert [row["id"] for row in ask("theorems", "kk-a.2")] == ["KK-3.9"]


def test_check_tells_refuted_from_does_not_apply():
    assert run("check", "LP-18", "example:split").status == 1
    (case,) = ask("check", "KK-3.16", CASES / "small-morse" / "trap-cube.json")["cases"]
    assert (case["applies"], case["refuted"]) == (False, False)
    assert case["conclusion"]["status"] == "refuted"


def test_a_witness_is_a_network_file_and_a_point():
    done = run("search", "KK-3.16", "--drop=non_augmented", "--json")
    witness = done.json["counterexample"]
    network = symmorse.load(witness["network"])
    assert (done.status, network.widths) == (1, (1, 2, 1))
    assert symmorse.morse.is_critical(network, symmorse.exact.vector(witness["x"])).is_proved


def test_a_conjecture_is_refuted_and_leaves_no_files(tmp_path):
    (tmp_path / "mine.py").write_text(CONJECTURE)
    command = [sys.executable, "-m", "symmorse", "search", "mine.py", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 1
    assert symmorse.load(json.loads(done.stdout)["counterexample"]["network"]).widths == (1, 2, 1)
    assert os.listdir(tmp_path) == ["mine.py"]


def test_a_search_that_tests_nothing_exits_4(tmp_path):
    never = CONJECTURE.replace("conditions.full_rank", "lambda network: network.inputs > 99")
    (tmp_path / "mine.py").write_text(never)
    done = run("search", tmp_path / "mine.py", "--cases=5")
    assert (done.status, "Nothing was tested" in done.out) == (4, True)
    done = run("search", "KK-2.2")
    assert (done.status, "No search can refute" in done.out) == (4, True)


def test_a_search_takes_a_shape_and_draws_its_witness(tmp_path):
    shape = "--widths=1-3-1", "--activation=softplus", "--plot", tmp_path / "witness.svg"
    done = run("search", "KK-3.16", "--drop=non_augmented", *shape)
    assert (done.status, "1-3-1 softplus MLP" in done.out) == (1, True)
    assert "<svg" in (tmp_path / "witness.svg").read_text()
    assert run("search", "KK-3.16", "--widths=2-x-1").status == 2


def test_a_conjecture_travels_to_workers(tmp_path):
    (tmp_path / "mine.py").write_text(CONJECTURE)
    alone, shared = (
        run("search", tmp_path / "mine.py", f"--workers={n}", "--json").json for n in (1, 2)
    )
    assert alone == shared


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def regular(", "def regular((", "line 9"),
        ("morse.is_critical", "morse.is_crit", "line 10: AttributeError"),
        ("~morse.is_critical(network, x)", "None", "regular returned None"),
    ],
)
def test_a_slip_in_a_conjecture_is_bad_input(tmp_path, old, new, cause):
    (tmp_path / "mine.py").write_text(CONJECTURE.replace(old, new))
    done = run("search", tmp_path / "mine.py")
    assert done.status == 2
    assert cause in done.err


def test_an_installed_pack_joins_the_ledger(tmp_path):
    pack, site = tmp_path / "pack", tmp_path / "site"
    pack.mkdir()
    (pack / "my_pack.py").write_text(CONJECTURE)
    project = """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "my-pack"
        version = "1"
        entry-points."symmorse.theorems".mine = "my_pack"
    """
    (pack / "pyproject.toml").write_text(textwrap.dedent(project))
    install = ["install", "-q", "--no-build-isolation", "--no-index", "--target", site, pack]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, "-m", "symmorse", "theorems", "--json"],
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        check=True,
    )
    standings = {row["id"]: row["standing"] for row in json.loads(done.stdout)}
    assert (standings["mine"], standings["KK-3.16"]) == ("conjecture", "holds")


def test_a_test_at_one_point_is_not_called_a_proof():
    assert "at one point" in run("check", "KK-3.16", "example:narrow", "--at=0,0,0").out
    assert "the conclusion is proved" in run("check", "KK-3.16", "example:narrow").out


def test_workers_stop_quietly_at_the_first_counterexample():
    arguments = ["search", "KK-3.9", "--cases=100000", "--workers=2"]
    done = subprocess.run([sys.executable, "-m", "symmorse", *arguments], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
