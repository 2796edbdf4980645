"""Every statement: its examples reproduce, and searches agree with its standing."""

import networkx as nx
import pytest

from symmorse import Standing, ledger, reproduce, search


def each(theorems):
    return pytest.mark.parametrize("theorem", list(theorems), ids=lambda theorem: theorem.id)


@each(ledger())
def test_reproduces(theorem):
    result = reproduce(theorem)
    failed = [s.text for part in result.sections for s in part.steps if not s.verdict.is_proved]
    assert result.ok, failed
    assert result.is_checked or result.outcome == "cited"


@each(ledger())
def test_faults_come_with_an_erratum(theorem):
    is_at_fault = theorem.standing in (
        Standing.FALSE,
        Standing.FAULTY,
        Standing.READING,
        Standing.OPEN,
    )
    assert is_at_fault == (theorem.erratum is not None)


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


@each(t for t in ledger() if t.standing == Standing.FALSE)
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
