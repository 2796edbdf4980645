"""Recomputing a statement's derivations, examples and counterexamples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from symmorse.statements.checking import refutation
from symmorse.statements.ledger import attach_cases
from symmorse.statements.proofs import Step
from symmorse.statements.theorem import Standing, Theorem
from symmorse.verdict import refuted


class Section(NamedTuple):
    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Reproduction:
    theorem: Theorem
    sections: tuple[Section, ...]

    @property
    def is_checked(self) -> bool:
        return any(section.steps for section in self.sections)

    @property
    def ok(self) -> bool:
        """Whether the results match the recorded standing, so a confirmed erratum is ok."""
        if self.theorem.standing == Standing.FALSE and None not in self.theorem.witnesses:
            return False
        if not self.is_checked:
            return self.theorem.standing == Standing.CITED
        return all(step.verdict.is_proved for section in self.sections for step in section.steps)

    @property
    def outcome(self) -> str:
        if not self.ok:
            return "not reproduced"
        if not self.is_checked:
            return "cited"
        return "refuted, as recorded" if self.theorem.standing == Standing.FALSE else "checked"


def reproduce(theorem: Theorem) -> Reproduction:
    """Recompute the statement's derivations, examples and stored counterexamples."""
    attach_cases()
    parts = [part for part in theorem.derivations + theorem.examples if not part.missing({})]
    sections = [Section(part.text, tuple(part({}))) for part in parts]
    return Reproduction(theorem, (*sections, *_witness_sections(theorem)))


def _witness_sections(theorem: Theorem) -> Iterator[Section]:
    for without, make in theorem.witnesses.items():
        case = make({})
        verdict = refutation(theorem, case, without)
        if verdict is None:
            verdict = refuted("the stored case does not meet the hypotheses")
        hypotheses = (
            f"only {without} fails among the hypotheses" if without else "the hypotheses hold"
        )
        yield Section(make.text, (Step(f"{hypotheses}, and the conclusion fails", verdict, case),))
