"""The reports on the ledger, on a statement with its proof, and on its reproduction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from symmorse.report import notation, wording
from symmorse.report.data import as_data
from symmorse.report.of_statements import (
    erratum_sections,
    heading,
    paragraphs,
    standing_of,
    steps_table,
)
from symmorse.report.outline import Cell, Marked, Outline, Prose, Section, Table, outline_of
from symmorse.statements import Ledger, Reproduction, Standing, Theorem
from symmorse.statements.proofs import Assurance, InCoq, ProofStep
from symmorse.statements.theorem import Definition
from symmorse.verdict import Status


def assurance_of(theorem: Theorem) -> str:
    """How far a machine has checked the proof, from the firmest steps to the least."""
    tally = Counter(step.assurance for step in theorem.proof)
    if len(tally) == 1:
        return str(*tally)
    counts = (f"{tally[level]} {level}" for level in reversed(Assurance) if tally[level])
    return f"of {len(theorem.proof)} steps, {', '.join(counts)}" if tally else "no proof is given"


@outline_of.register(Ledger)
def of_ledger(ledger: Ledger) -> Outline:
    rows = [[theorem.id, standing_of(theorem), theorem.title] for theorem in ledger]
    definitions = [[entry.id, entry.title] for entry in ledger.definitions.values()]
    sections = [Section("", [Table(rows, ["id", "standing", "claim"])])]
    sections += [Section("Definitions", [Table(definitions)])] * bool(definitions)
    hint = "`symmorse theorems ID` shows one, with its proof."
    return Outline(wording.counted(len(rows), "statement"), [hint], sections)


@outline_of.register(Definition)
def of_definition(entry: Definition) -> Outline:
    source = ", ".join([*entry.paper, entry.label])
    return Outline(f"{entry.id}: {entry.title}", [*paragraphs(entry.text), source])


@outline_of.register(Theorem)
def of_theorem(theorem: Theorem) -> Outline:
    facts: list[list[Cell]] = [
        ["source", theorem.citation],
        ["standing", standing_of(theorem)],
        ["also called", ", ".join(theorem.aliases)],
        ["this proof uses", ", ".join(theorem.supports)],
        ["printed proof uses", ", ".join(theorem.uses)],
        ["certifies", theorem.certifies or ""],
    ]
    sections = [Section("", [Table([row for row in facts if row[1]])])]
    sections += [*erratum_sections(theorem), *_proof(theorem)]
    for title, parts in [
        ("Setting", theorem.settings),
        ("Hypotheses", theorem.hypotheses),
        ("Conclusion", theorem.conclusions),
    ]:
        if parts:
            rows: list[list[Cell]] = [[part.name, Prose(part.text)] for part in parts]
            sections.append(Section(f"{title}, for `check` and `search`", [Table(rows)]))
    return Outline(heading(theorem), _statement(theorem), sections)


def _statement(theorem: Theorem) -> list[Prose]:
    """A module's docstring begins with the title."""
    first, *rest = paragraphs(theorem.statement or theorem.title)
    return rest if rest and first.text.rstrip(".") == theorem.title else [first, *rest]


def _proof(theorem: Theorem) -> Iterator[Section]:
    if not theorem.proof:
        return
    rows: list[list[Cell]] = []
    for number, step in enumerate(theorem.proof, 1):
        rows.append([f"{number}.", Prose(step.claim)])
        uses = f" [{', '.join(step.uses)}]" if step.uses else ""
        rows += [["", Prose(f"Reason: {step.reason}{uses}")], ["", _checked(step)]]
    titles = {Standing.FALSE: "Why it is false", Standing.OPEN: "What can be proved"}
    items: list[Cell | Table] = [Table(rows)]
    coq = (c for step in theorem.proof for c in step.checks if isinstance(c, InCoq))
    for name in dict.fromkeys(check.statement or theorem.id for check in coq):
        items.append(f"`symmorse export {name} --coq FILE.v` writes the Coq proof.")
    yield Section(titles.get(theorem.standing, "Proof"), items)


def _checked(step: ProofStep) -> Cell:
    scopes = "; ".join(check.scope for check in step.checks)
    return f"(Checked {scopes}.)" if scopes else "(Only written.)"


def _outcome(result: Reproduction) -> Cell:
    if result.ok and not result.is_checked:
        return result.outcome
    return Marked(result.outcome, Status.PROVED if result.ok else Status.REFUTED)


@outline_of.register(Reproduction)
def of_reproduction(result: Reproduction) -> Outline:
    theorem = result.theorem
    sections = [
        Section(notation.plain(section.title), [steps_table(section.steps)])
        for section in result.sections
    ]
    facts: list[list[Cell]] = [["source", theorem.citation], ["standing", standing_of(theorem)]]
    facts.append(["below", _outcome(result)])
    if theorem.proof:
        where = f"`symmorse theorems {theorem.id}` prints it"
        facts.append(["the proof", f"{assurance_of(theorem)}; {where}"])
    lead = Section("", [Table([row for row in facts if row[1]])])
    return Outline(
        heading(theorem), _statement(theorem), [lead, *erratum_sections(theorem), *sections]
    )


@outline_of.register(list)
def of_reproductions(results: Sequence[Reproduction]) -> Outline:
    tally = Counter(result.outcome for result in results)
    text = "; ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    status = Status.PROVED if all(result.ok for result in results) else Status.REFUTED
    rows = [[r.theorem.id, standing_of(r.theorem), _outcome(r), r.theorem.title] for r in results]
    table = Table(rows, ["id", "standing", "result", "claim"])
    answer: list[Cell] = [
        Marked(f"{text}.", status),
        "`symmorse reproduce ID` shows the steps of one, and `symmorse theorems ID` its proof.",
    ]
    return Outline(wording.counted(len(results), "statement"), answer, [Section("", [table])])


@as_data.register
def _theorem(theorem: Theorem) -> Any:
    copied = ("id", "aliases", "standing", "title", "citation", "uses", "certifies")
    erratum = theorem.erratum._asdict() if theorem.erratum else {}
    return as_data(
        {key: getattr(theorem, key) for key in copied}
        | {
            "statement": notation.plain(theorem.statement),
            "hypotheses": [hypothesis.name for hypothesis in theorem.hypotheses],
            "erratum": {key: notation.plain(text) for key, text in erratum.items()} or None,
            "proof": theorem.proof,
            "checked": assurance_of(theorem),
        }
    )


@as_data.register
def _proof_step(step: ProofStep) -> Any:
    return {
        "claim": notation.plain(step.claim),
        "reason": notation.plain(step.reason),
        "uses": [*step.uses],
        "checked": str(step.assurance),
        "checks": [check.scope for check in step.checks],
    }


@as_data.register
def _definition(entry: Definition) -> Any:
    citation = ", ".join([*entry.paper, entry.label])
    text = notation.plain(entry.text)
    return {"id": entry.id, "title": entry.title, "citation": citation, "statement": text}


@as_data.register
def _reproduction(result: Reproduction) -> Any:
    copied = {key: getattr(result, key) for key in ("ok", "outcome", "steps")}
    return as_data({"id": result.theorem.id, "standing": result.theorem.standing} | copied)
