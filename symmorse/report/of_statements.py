"""The reports on statements: the ledger, one theorem, a check, a search and a reproduction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from symmorse.exact import Matrix
from symmorse.networks import Network
from symmorse.report import wording
from symmorse.report.data import as_data
from symmorse.report.outline import Cell, Formula, Marked, Outline, Section, Table, outline_of
from symmorse.statements import (
    Check,
    Checks,
    Ledger,
    Reproduction,
    Standing,
    Step,
    Theorem,
)
from symmorse.verdict import Status, Verdict


def heading(theorem: Theorem) -> str:
    return f"{theorem.id}: {theorem.title}"


def _standing(theorem: Theorem) -> Cell:
    if theorem.standing == Standing.FALSE:
        return Marked(theorem.standing, Status.REFUTED)
    return Marked(theorem.standing, Status.UNDECIDED) if theorem.erratum else theorem.standing


def erratum_sections(theorem: Theorem) -> Iterator[Section]:
    if theorem.erratum:
        rows = [["problem", theorem.erratum.problem], ["correction", theorem.erratum.correction]]
        yield Section("Erratum", [Table(rows)])


def paragraphs(text: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()]


@outline_of.register(Verdict)
def of_verdict(verdict: Verdict) -> Outline:
    witness = [] if verdict.witness is None else [shown(verdict.witness)]
    return Outline("", [wording.status(verdict), wording.grounds(verdict), *witness])


@outline_of.register(Ledger)
def of_ledger(theorems: Iterable[Theorem]) -> Outline:
    rows = [[theorem.id, _standing(theorem), theorem.title] for theorem in theorems]
    table = Table(rows, ["id", "standing", "claim"])
    return Outline(wording.counted(len(rows), "statement"), [], [Section("", [table])])


@outline_of.register(Theorem)
def of_theorem(theorem: Theorem) -> Outline:
    facts: list[list[Cell]] = [
        ["source", theorem.citation],
        ["standing", _standing(theorem)],
        ["also called", ", ".join(theorem.aliases)],
        ["printed proof uses", ", ".join(theorem.uses)],
        ["certifies", theorem.certifies or ""],
    ]
    sections = [Section("", [Table([row for row in facts if row[1]])])]
    for title, parts in [
        ("Setting", theorem.settings),
        ("Hypotheses", theorem.hypotheses),
        ("Conclusion", theorem.conclusions),
    ]:
        if parts:
            sections.append(Section(title, [Table([[part.name, part.text] for part in parts])]))
    return Outline(
        heading(theorem), paragraphs(theorem.statement), [*sections, *erratum_sections(theorem)]
    )


def _check_answer(check: Check) -> Marked:
    if check.is_counterexample:
        return Marked("Refuted: the hypotheses hold and the conclusion fails.", Status.REFUTED)
    outcome = check.conclusion.verdict.status if check.conclusion else None
    result = f"the conclusion is {outcome}"
    if check.is_pointwise and outcome == Status.PROVED:
        result = "the conclusion passes its test at one point"
    if check.applies.is_proved:
        text = "The hypotheses hold" + (f", and {result}." if outcome else ".")
        return Marked(text, outcome or Status.PROVED)
    text = "It does not apply" if check.applies.is_refuted else "Whether it applies is undecided"
    alone = f" On its own, {result}." if outcome else ""
    return Marked(f"{text} ({check.applies.reason}).{alone}", Status.UNDECIDED)


@outline_of.register(Checks)
def of_checks(result: Checks) -> Outline:
    theorem, checks = result.theorem, result.cases
    answer: list[Cell] = []
    sections = []
    for number, check in enumerate(checks, 1):
        prefix = f"Case {number}: " if len(checks) > 1 else ""
        text, status = _check_answer(check)
        answer.append(Marked(prefix + text, status))
        conclusion = [check.conclusion] if check.conclusion else []
        for title, findings in [("Hypotheses", check.conditions), ("Conclusion", conclusion)]:
            rows: list[list[Cell]] = [
                [name, wording.status(verdict), f"{meaning}\n{wording.grounds(verdict)}"]
                for name, meaning, verdict in findings
            ]
            sections += [Section(prefix + title, [Table(rows)])] if rows else []
        if check.derivation:
            sections.append(Section(prefix + "Derivation", [_steps(check.derivation)]))
    nothing = ["This network gives no case of the statement."]
    return Outline(heading(theorem), answer or nothing, [*sections, *erratum_sections(theorem)])


def shown(value: Any) -> Cell:
    is_mathematics = hasattr(value, "free_symbols") or isinstance(value, Network | Matrix)
    return Formula(value) if is_mathematics else wording.written(value)


def _steps(steps: Iterable[Step]) -> Table:
    rows: list[list[Cell]] = []
    for step in steps:
        failure = "" if step.verdict.is_proved else f" ({step.verdict.reason})"
        rows.append([wording.status(step.verdict), step.text + failure])
        if step.printed:
            rows.append(["printed", step.printed])
        if isinstance(step.formula, Mapping):
            rows += [[str(name), shown(value)] for name, value in step.formula.items()]
        elif step.formula is not None:
            rows.append(["computed" if step.printed else "", shown(step.formula)])
    return Table(rows)


def _outcome(result: Reproduction) -> Cell:
    if result.ok and not result.is_checked:
        return result.outcome
    return Marked(result.outcome, Status.PROVED if result.ok else Status.REFUTED)


@outline_of.register(Reproduction)
def of_reproduction(result: Reproduction) -> Outline:
    theorem = result.theorem
    sections = [Section(section.title, [_steps(section.steps)]) for section in result.sections]
    answer = [_outcome(result), theorem.citation, *paragraphs(theorem.statement)[1:]]
    return Outline(heading(theorem), answer, [*sections, *erratum_sections(theorem)])


@outline_of.register(list)
def of_reproductions(results: Sequence[Reproduction]) -> Outline:
    tally = Counter(result.outcome for result in results)
    text = "; ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    status = Status.PROVED if all(result.ok for result in results) else Status.REFUTED
    rows = [[r.theorem.id, _standing(r.theorem), _outcome(r), r.theorem.title] for r in results]
    table = Table(rows, ["id", "standing", "result", "claim"])
    answer: list[Cell] = [
        Marked(f"{text}.", status),
        "`symmorse reproduce ID` shows the steps of one.",
    ]
    return Outline(wording.counted(len(results), "statement"), answer, [Section("", [table])])


@as_data.register
def _theorem(theorem: Theorem) -> Any:
    copied = ("id", "aliases", "standing", "title", "citation", "statement", "uses", "certifies")
    return as_data(
        {key: getattr(theorem, key) for key in copied}
        | {
            "hypotheses": [hypothesis.name for hypothesis in theorem.hypotheses],
            "erratum": theorem.erratum and theorem.erratum._asdict(),
        }
    )


@as_data.register
def _check(check: Check) -> Any:
    return as_data(
        {
            "id": check.theorem.id,
            "applies": check.applies.answer,
            "hypotheses": {found.name: found.verdict for found in check.conditions},
            "conclusion": check.conclusion and check.conclusion.verdict,
            "pointwise": check.is_pointwise,
            "refuted": check.is_counterexample,
            "derivation": check.derivation,
        }
    )


@as_data.register
def _checks(result: Checks) -> Any:
    return as_data({"id": result.theorem.id, "refuted": result.is_refuted, "cases": result.cases})


@as_data.register
def _step(step: Step) -> Any:
    return as_data({key: getattr(step, key) for key in ("text", "verdict", "printed", "formula")})


@as_data.register
def _reproduction(result: Reproduction) -> Any:
    return as_data(
        {
            "id": result.theorem.id,
            "ok": result.ok,
            "standing": result.theorem.standing,
            "outcome": result.outcome,
            "steps": [step for section in result.sections for step in section.steps],
        }
    )
