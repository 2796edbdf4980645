"""Writing and rechecking certificates as a user does."""

import json
import subprocess
import sys

import pytest

import symmorse
from symmorse.budget import Budget
from symmorse.certificates import certificate, save_certificate, verify
from symmorse.certificates.checker.verification import KINDS
from symmorse.statements import search, theorem_named
from tests.certificates.saved import COMMANDS, FOLDER, LP_18, PARTLY_RECHECKED, saved
from tests.certificates.truth import assert_true
from tests.commands import CASES, run

WAVE = CASES / "morse/wave-1-8-tanh.json"
QUICK_CASES = [
    *(
        case
        for case in sorted(CASES.glob("small-regions/*.json"))
        if case.stem not in ("expected", "lp-24ii-without-u")
    ),
    *(CASES / f"morse/{name}.json" for name in ("himmelblau-2-16-tanh", "moons-2-16-16-tanh")),
    *(CASES / f"regions/{name}.json" for name in ("blobs-2-16-16-3", "integer-3-8-8-3")),
]


def kinds(findings):
    return [finding.kind for finding in findings]


@pytest.mark.parametrize("name", COMMANDS)
def test_saved_file(name):
    verification = verify(FOLDER / f"{name}.json")
    assert not verification.rejected
    assert verification.complete == (name not in PARTLY_RECHECKED)
    assert_true(saved(name), verification)


def test_every_kind_of_claim_is_saved_and_documented():
    assert {claim["kind"] for name in COMMANDS for claim in saved(name)["claims"]} == set(KINDS)
    page = (CASES.parents[1] / "docs/methods/certificates.md").read_text("utf-8")
    assert not [kind for kind in KINDS if f"`{kind}`" not in page]


@pytest.mark.parametrize("name", COMMANDS)
def test_command_writes_what_verifies(name, tmp_path):
    file = tmp_path / "certificate.json"
    written = run(*COMMANDS[name], "--certificate", file)
    assert written.status == (COMMANDS[name][0] == "search")
    is_partial = name in (*PARTLY_RECHECKED, "level")  # Its saved file has no critical cells.
    assert ("written without evidence" in written.err) == is_partial
    done = run("verify", file, "--json")
    assert (done.status, done.json["complete"]) == ((4, False) if is_partial else (0, True))
    assert saved(name)["claims"][-1]["kind"] == done.json["claims"][-1]["kind"]


@pytest.mark.parametrize("case", QUICK_CASES, ids=lambda case: case.stem)
def test_case_verifies_in_full(case):
    data = certificate(symmorse.analyze(case, timeout=None), timeout=None)
    assert verify(data, timeout=None).complete
    assert {"components", "no_other_critical_point"} & {claim["kind"] for claim in data["claims"]}
    assert symmorse.load(data["network"]) == symmorse.load(case)


def test_the_report_names_what_is_assumed():
    text = " ".join(run("verify", FOLDER / "rank-theorem.json").out.split())
    assert "6 of 6 claims verified" in text
    assert "Assumed KK-3.16: Theorem 3.16 of Kuehn and Kuntz" in text
    assert not verify(saved("critical-points")).assumed


@pytest.mark.parametrize(
    ("case", "left"),
    [
        ("small-flows/kk-4-15", {"unchecked"}),
        ("small-morse/kk-3-24", {"unchecked", "morse_class"}),
        ("regions/smooth-rings-2-16-16-2", {"components"}),
    ],
)
def test_flows_tails_and_smooth_counts_are_named_and_not_counted(case, left, tmp_path):
    run("analyze", CASES / f"{case}.json", "--certificate", tmp_path / "c.json")
    verification, done = verify(tmp_path / "c.json"), run("verify", tmp_path / "c.json")
    assert set(kinds(verification.not_rechecked)) == left
    assert left.isdisjoint(kinds(verification.verified))
    assert done.status == 4
    assert f"{len(verification.not_rechecked)} not rechecked" in done.out


def test_a_statement_that_the_checker_cannot_word_is_not_counted():
    verification = verify(certificate(search(theorem_named("LP-12"))))
    assert not verification.verified
    assert "counterexample to LP-12" in verification.not_rechecked[0].statement


def test_an_altered_claim_exits_1(tmp_path):
    file = tmp_path / "altered.json"
    file.write_text((FOLDER / "critical-points.json").read_text().replace('"C2"', '"C1"'))
    done = run("verify", file)
    assert done.status == 1
    assert "REJECTED" in done.out


def test_the_words_of_a_file_are_only_quoted(tmp_path):
    claim = {"kind": "unchecked", "claim": "x\n\x1b[32mEstablished \ud800", "reason": "[b]y"}
    (tmp_path / "c.json").write_text(json.dumps({**saved("path"), "claims": [claim]}))
    done = run("verify", tmp_path / "c.json")
    assert "0 of 1 claims verified" in done.out
    assert r"x\n\x1b[32mEstablished" in done.out


def test_no_time_verifies_nothing():
    verification = verify(saved("critical-points"), timeout=0)
    assert len(verification.not_rechecked) == len(verification.findings)
    with pytest.raises(TypeError):
        bool(verification)


@pytest.mark.parametrize("steps", [0, 100, 500])
def test_evidence_that_is_not_ready_is_marked(steps):
    verification = verify(certificate(symmorse.analyze(WAVE), Budget(steps=steps)))
    assert not verification.rejected
    assert "the step limit was reached" in verification.not_rechecked[0].reason


def test_an_interrupt_keeps_the_evidence_so_far():
    def interrupt(activity, _):
        if activity == "covering the domain":
            raise KeyboardInterrupt

    verification = verify(certificate(symmorse.analyze(WAVE), Budget(progress=interrupt)))
    assert "critical_points" in kinds(verification.verified)
    assert "interrupted" in verification.not_rechecked[0].reason


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    file = tmp_path / "c.json"
    file.write_text("old")
    monkeypatch.setattr("symmorse.certificates.writing.MAX_FILE_BYTES", 100)
    with pytest.raises(symmorse.InputError, match="would be over"):
        save_certificate(symmorse.analyze(LP_18), file)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_the_checker_runs_with_nothing_else_of_the_package():
    program = f"""
import sys, types
for name, folder in ("symmorse", ""), ("symmorse.certificates", "/certificates"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [{symmorse.__path__[0]!r} + folder]
from symmorse.certificates.checker import verify
assert all(verify(file).verified for file in sys.argv[1:])
print(*(name for name in sys.modules if "checker" not in name))
"""
    command = [sys.executable, "-c", program, *FOLDER.iterdir()]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    ours = {name for name in loaded if name.startswith(("symmorse.", "numpy", "sympy"))}
    assert ours == {"symmorse.certificates", "symmorse.errors"}


def test_the_example_in_the_manual_verifies():
    page = (CASES.parents[1] / "docs/methods/certificates.md").read_text("utf-8")
    assert verify(json.loads(page.split("```json")[1].split("```")[0])).complete
