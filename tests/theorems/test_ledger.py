"""Every statement: its examples reproduce, and searches agree with its standing."""

import json
import re
import shutil
import subprocess

import networkx as nx
import pytest

from symmorse import (
    MLP,
    InCoq,
    Layer,
    Standing,
    Step,
    Theorem,
    as_data,
    as_latex,
    ledger,
    reproduce,
    search,
    show,
)
from symmorse.certificates import export_statement
from symmorse.report.outline import Pages, outline_of
from symmorse.statements import refutation


def each(theorems):
    return pytest.mark.parametrize("theorem", list(theorems), ids=lambda theorem: theorem.id)


@each(ledger())
def test_reproduces(theorem):
    result = reproduce(theorem)
    failed = [s.text for part in result.sections for s in part.steps if not s.verdict.is_proved]
    assert result.ok, failed
    assert result.is_checked or result.outcome == "cited"
    assert all(theorem.id in json.dumps(as_data(shown)) for shown in (theorem, result))


@each(ledger())
def test_faults_come_with_an_erratum(theorem):
    is_at_fault = theorem.standing in (
        Standing.FALSE,
        Standing.FAULTY,
        Standing.READING,
        Standing.OPEN,
    )
    assert is_at_fault == (theorem.erratum is not None)


@pytest.mark.slow
@each(t for t in ledger() if t.conclusions and not t.irrefutable and t.standing != Standing.FALSE)
def test_true_statements_survive(theorem, request):
    result = search(theorem, seed=1, cases=10 * request.config.getoption("effort"))
    assert result.counterexample is None
    assert not result.is_empty
    assert not result.coverage.errors


@each(t for t in ledger() if t.irrefutable)
def test_a_statement_that_no_case_can_refute_is_not_called_tested(theorem):
    result = search(theorem)
    assert (result.is_empty, result.tested, result.reason) == (True, 0, theorem.irrefutable)


@pytest.mark.slow
@each(t for t in ledger() if t.standing == Standing.FALSE and t.id not in ("LP-18", "LP-20"))
def test_false_statements_are_refuted_by_search(theorem):
    assert search(theorem, seed=1, use_stored=False).counterexample is not None


@pytest.mark.parametrize("name", ["non_augmented", "full_rank", "regular_activations"])
def test_each_hypothesis_of_the_rank_theorem_is_needed(name):
    assert search(ledger()["KK-3.16"], name, use_stored=False).counterexample is not None


def test_printed_proofs_use_listed_statements_and_are_not_circular():
    assert all(ledger()[name] is not theorem for theorem in ledger() for name in theorem.uses)
    assert nx.is_directed_acyclic_graph(ledger().graph(printed=True))


def test_false_supports_follow_chains():
    assert [t.id for t in ledger().false_supports(ledger()["KK-3.10"])] == ["KK-3.9"]
    assert "LP-12" in [t.id for t in ledger().false_supports(ledger()["LP-30"])]


def test_our_proofs_use_only_true_statements_and_are_not_circular():
    doubtful = (Standing.FALSE, Standing.OPEN, Standing.CONJECTURE)
    for theorem in ledger():
        assert not [name for name in theorem.supports if ledger()[name].standing in doubtful]
    assert nx.is_directed_acyclic_graph(ledger().graph())


@each(t for t in ledger() if t.standing != Standing.CITED)
def test_a_statement_that_is_not_cited_has_a_proof(theorem):
    assert theorem.proof
    assert all(step.claim.endswith(".") and step.reason.endswith(".") for step in theorem.proof)


def test_coq_has_each_lemma_that_a_proof_names(tmp_path):
    checks = ((t, c) for t in ledger() for step in t.proof for c in step.checks)
    for theorem, check in (pair for pair in checks if isinstance(pair[1], InCoq)):
        export_statement(check.statement or theorem.id, tmp_path / "proof.v")
        source = (tmp_path / "proof.v").read_text("utf-8")
        assert re.search(rf"^(Lemma|Theorem|Corollary) {check.lemma}\b", source, re.M), theorem.id


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_every_statement_and_reproduction_compiles_in_latex(tmp_path):
    results = [*ledger(), *ledger().definitions.values(), *map(reproduce, ledger())]
    source = as_latex(Pages([*map(outline_of, results)]))
    assert not re.findall(r".{20}\(U\+\w+\)|.{20}\\\$", source)
    (tmp_path / "all.tex").write_text(source, "ascii")
    subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, check=True, input=b"")


def test_arithmetic_under_a_grand_label_is_not_called_a_proof(capsys):
    theorem = Theorem("mine", "Every network is C1")
    theorem.example(lambda: [Step("so every network is C1", 1 + 1 == 2)])
    show(reproduce(theorem))
    assert not re.search("proved|checked", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "hypothesis"), [("KK-3.22", "augmented"), ("KK-3.25c", "z_never_zero")]
)
def test_a_claim_about_almost_all_weights_can_fail(name, hypothesis):
    hill = [Layer([[1], [2]], None, "softplus"), Layer([[2, -1]])]
    network = MLP([Layer([[1, 0], [0, 1], [1, 1]], None, "tanh"), Layer([[1, 1, 1]]), *hill])
    verdict = refutation(ledger()[name], {"network": network}, hypothesis)
    assert verdict.is_proved
    assert "radius" in verdict.reason
