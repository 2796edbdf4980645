"""Statements as objects: checking them, searching for counterexamples, and the ledger."""

from symmorse.statements import conditions, decide, strategies
from symmorse.statements.checking import (
    Check,
    Checks,
    Finding,
    apply,
    check,
    check_case,
    refutation,
)
from symmorse.statements.ledger import Ledger, ledger, theorem_named, theorems_in
from symmorse.statements.proofs import Step
from symmorse.statements.proving import ProofAttempt, prove
from symmorse.statements.reproduction import Reproduction, Section, reproduce
from symmorse.statements.search import SearchResult, search
from symmorse.statements.theorem import (
    KK,
    LP,
    Case,
    Erratum,
    Fact,
    Paper,
    Standing,
    Theorem,
)

__all__ = [
    "KK",
    "LP",
    "Case",
    "Check",
    "Checks",
    "Erratum",
    "Fact",
    "Finding",
    "Ledger",
    "Paper",
    "ProofAttempt",
    "Reproduction",
    "SearchResult",
    "Section",
    "Standing",
    "Step",
    "Theorem",
    "apply",
    "check",
    "check_case",
    "conditions",
    "decide",
    "ledger",
    "prove",
    "refutation",
    "reproduce",
    "search",
    "strategies",
    "theorem_named",
    "theorems_in",
]
