"""The statements that Coq checks for all widths and depths."""

import re
import shutil
import subprocess

import pytest

from symmorse.certificates import GENERAL_PROOFS, export_statement
from symmorse.statements import Standing, ledger
from tests.commands import ask, run

STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "classic",
    "constructive_indefinite_description",
    "functional_extensionality_dep",
}
CHEATS = r"\b(Admitted|admit|Axioms?|Parameters?|Conjecture|Hypothes[ie]s|Variables?|Checking)\b"


@pytest.mark.parametrize("name", GENERAL_PROOFS)
def test_the_command_writes_the_theorem_with_a_reading_and_an_instance(name, tmp_path):
    exported = ask("export", name.lower(), "--coq", tmp_path / "proof.v")["exported"]
    theorem, example = (entry["theorem"] for entry in exported)
    text = (tmp_path / "proof.v").read_text("utf-8")
    assert re.search(rf"\(\*\* In words:((?!\*\)).)*\*\)\nTheorem {theorem}\b", text, re.S)
    assert f"\nExample {example} :" in text
    assert not re.search(CHEATS, text)
    assert theorem.endswith("_is_false") == (ledger()[name].standing == Standing.FALSE)


@pytest.mark.parametrize(
    ("name", "message"),
    [("KK-3.15", "these have one: KK-C.1"), ("KK-3.166", "did you mean"), ("no.json", "no.json")],
)
def test_a_name_without_a_proof_is_refused(name, message, tmp_path):
    done = run("export", name, "--coq", tmp_path / "proof.v")
    assert done.status == 2 and message in done.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("coqc"), reason="needs coqc, with Coquelicot and MathComp")
@pytest.mark.parametrize("name", GENERAL_PROOFS)
def test_coq_accepts_it_with_only_the_standard_axioms(name, tmp_path):
    export_statement(name, tmp_path / "proof.v")
    command = ["coqc", "proof.v"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    title, *axioms = re.findall(r"^[\w.']+", done.stdout, re.M)
    assert title == "Axioms" and set(axioms) <= STANDARD_AXIOMS
