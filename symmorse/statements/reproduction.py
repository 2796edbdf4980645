"""Recomputing a statement's examples, its counterexamples, and the checks of its proof."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from symmorse.runtime import isolated
from symmorse.statements.checking import refutation
from symmorse.statements.ledger import attach_cases
from symmorse.statements.proofs import ByProve, OnExample, Step, Symbolically
from symmorse.statements.proving import prove
from symmorse.statements.theorem import Case, Part, Standing, Theorem
from symmorse.verdict import refuted


class Section(NamedTuple):
    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Reproduction:
    """Each step vouches for what it computes, at its own sizes and numbers, and for no more."""

    theorem: Theorem
    sections: tuple[Section, ...]

    @property
    def steps(self) -> list[Step]:
        return [step for section in self.sections for step in section.steps]

    @property
    def is_checked(self) -> bool:
        return any(not step.is_given for step in self.steps)

    @property
    def ok(self) -> bool:
        """Whether the results match the recorded standing, so a confirmed erratum is ok."""
        if self.theorem.standing == Standing.FALSE and None not in self.theorem.witnesses:
            return False
        if not self.is_checked:
            return self.theorem.standing == Standing.CITED
        return all(step.verdict.is_proved for step in self.steps)

    @property
    def outcome(self) -> str:
        if not self.ok:
            return "not reproduced"
        if not self.is_checked:
            return "cited"
        is_false = self.theorem.standing == Standing.FALSE
        return "refuted, as recorded" if is_false else "instances recomputed"


@isolated()
def reproduce(theorem: Theorem) -> Reproduction:
    """Recompute a statement's counterexample, derivations, examples and the checks of its proof."""
    attach_cases()
    parts = [part for part in theorem.derivations + theorem.examples if not part.missing({})]
    sections = [
        *(_witness_section(theorem, name) for name in theorem.witnesses if name is None),
        *(Section(part.text, tuple(part({}))) for part in parts),
        *_proof_sections(theorem),
        *(_witness_section(theorem, name) for name in theorem.witnesses if name is not None),
    ]
    return Reproduction(theorem, tuple(sections))


def _proof_sections(theorem: Theorem) -> Iterator[Section]:
    """Coq's checks are not run here: `export` writes the file, and `coqc` checks it."""
    done = {part.function for part in theorem.derivations + theorem.examples}
    for number, step in enumerate(theorem.proof, 1):
        for check in step.checks:
            title = f"Step {number} of the proof, {check.scope}"
            if isinstance(check, ByProve):
                attempt = prove(theorem, check.widths, check.activation)
                text = f"The statement holds for every {attempt.family}, whatever its weights."
                yield Section(title, (Step(text, attempt.verdict),))
            elif isinstance(check, OnExample | Symbolically) and check.steps not in done:
                done.add(check.steps)
                yield Section(f"{title}. {Part(check.steps).text}", tuple(check.steps()))


def _witness_section(theorem: Theorem, without: str | None) -> Section:
    make = theorem.witnesses[without]
    case: Case = make({})
    verdict = refutation(theorem, case, without)
    if verdict is None:
        verdict = refuted("the stored case does not meet the hypotheses")
    is_erratum = without is None
    met = f"Only {without} fails among the hypotheses" if without else "The hypotheses hold"
    why = f": {verdict.reason}" if verdict.is_proved and verdict.reason else ""
    steps = (
        Step.given(make.text, {n: v for n, v in case.items() if n != "budget"}, is_erratum),
        Step(f"{met}, and the conclusion fails{why}.", verdict, erratum=is_erratum),
    )
    return Section(f"Why {without} is needed" if without else "The counterexample", steps)
