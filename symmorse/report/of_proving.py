"""The report on an attempt to prove a statement for a whole shape."""

from typing import Any

from symmorse.report import wording
from symmorse.report.data import as_data
from symmorse.report.of_statements import heading, shown
from symmorse.report.outline import Cell, Marked, Outline, Section, Table, outline_of
from symmorse.statements.proving import ProofAttempt
from symmorse.verdict import Status


@outline_of.register(ProofAttempt)
def of_attempt(result: ProofAttempt) -> Outline:
    verdict = result.verdict
    headline = {
        Status.PROVED: f"Proved for every {result.family}, with any real weights and input.",
        Status.REFUTED: f"Refuted: it fails for a {result.family}.",
        Status.UNDECIDED: f"Undecided for the {result.family}. Try smaller widths, or `search`.",
    }[verdict.status]
    answer: list[Cell] = [Marked(headline, verdict.status)]
    answer += [wording.sentence(wording.grounds(verdict))] * bool(verdict.reason)
    answer += [f"The proof applies {', '.join(result.uses)}."] * bool(result.uses)
    steps: list[list[Cell]] = [
        [f"{number}.", f"{step.claim}\nReason: {step.reason}{_cited(step.uses)}."]
        for number, step in enumerate(result.steps, 1)
    ]
    sections = [Section("Proof" if verdict.is_proved else "Steps so far", [Table(steps)])]
    sections *= bool(steps)
    if result.counterexample is not None:
        values = [[name, shown(value)] for name, value in result.counterexample.items()]
        sections.append(Section("Counterexample", [Table(values)]))
    if result.goal:
        sections.append(Section("The goal that is left", [wording.sentence(result.goal)]))
    dropped = f", without {result.without}" if result.without else ""
    return Outline(heading(result.theorem) + dropped, answer, sections)


def _cited(names: tuple[str, ...]) -> str:
    return f" [{', '.join(names)}]" if names else ""


@as_data.register
def _attempt(result: ProofAttempt) -> Any:
    steps = [{"claim": s.claim, "reason": s.reason, "uses": s.uses} for s in result.steps]
    copied = ("family", "without", "verdict", "counterexample", "uses", "goal")
    return as_data(
        {"id": result.theorem.id} | {key: getattr(result, key) for key in copied} | {"steps": steps}
    )
