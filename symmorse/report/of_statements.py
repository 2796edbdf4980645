"""The reports on statements: a check, and the parts that all of them share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from symmorse.exact import Matrix
from symmorse.exact.conditions import condition_text
from symmorse.lazy import sympy
from symmorse.networks import Network
from symmorse.report import notation, wording
from symmorse.report.data import as_data
from symmorse.report.outline import (
    Cell,
    Formula,
    Marked,
    Outline,
    Prose,
    Section,
    Table,
    outline_of,
)
from symmorse.statements import (
    Check,
    Checks,
    Standing,
    Step,
    Theorem,
)
from symmorse.verdict import Status, Verdict


def heading(theorem: Theorem) -> str:
    return f"{theorem.id}: {theorem.title}"


def standing_of(theorem: Theorem) -> Cell:
    if theorem.standing == Standing.FALSE:
        return Marked(theorem.standing, Status.REFUTED)
    return Marked(theorem.standing, Status.UNDECIDED) if theorem.erratum else theorem.standing


def erratum_sections(theorem: Theorem) -> Iterator[Section]:
    if theorem.erratum:
        problem, correction = map(Prose, theorem.erratum)
        rows: list[list[Cell]] = [["problem", problem], ["correction", correction]]
        yield Section("Erratum", [Table(rows)])


def paragraphs(text: str) -> list[Prose]:
    return [Prose(" ".join(part.split())) for part in text.split("\n\n") if part.strip()]


@outline_of.register(Verdict)
def of_verdict(verdict: Verdict) -> Outline:
    witness = [] if verdict.witness is None else [shown(verdict.witness)]
    return Outline("", [wording.status(verdict), wording.grounds(verdict), *witness])


def _check_answer(check: Check) -> Marked:
    if check.is_counterexample:
        return Marked("Refuted: the hypotheses hold and the conclusion fails.", Status.REFUTED)
    outcome = check.conclusion.verdict.status if check.conclusion else None
    result = f"the conclusion is {outcome}"
    if check.is_pointwise and outcome == Status.PROVED:
        result = "the conclusion passes its test at one point"
    if not check.conditions and not check.conclusion:
        return Marked("This statement has nothing that a network could test.", Status.UNDECIDED)
    if check.applies.is_proved:
        text = "The hypotheses hold" + (f", and {result}." if outcome else ".")
        return Marked(text, outcome or Status.PROVED)
    if check.proviso is not None:
        return Marked(f"It applies if {condition_text(check.proviso)}.", Status.UNDECIDED)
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
                [
                    name,
                    wording.status(verdict),
                    f"{notation.plain(meaning)}\n{wording.grounds(verdict)}",
                ]
                for name, meaning, verdict, _ in findings
            ]
            sections += [Section(prefix + title, [Table(rows)])] if rows else []
        if check.derivation:
            sections.append(Section(prefix + "Derivation", [steps_table(check.derivation)]))
    nothing = ["This network gives no case of the statement."]
    return Outline(heading(theorem), answer or nothing, [*sections, *erratum_sections(theorem)])


def shown(value: Any, name: str = "") -> Cell:
    if hasattr(value, "free_symbols") or isinstance(value, Network | Matrix):
        return Formula(value, "" if isinstance(value, Network) else name)
    if isinstance(value, list) and value and all(isinstance(part, Matrix) for part in value):
        return Formula(sympy.Tuple(*(part.to_sympy() for part in value)), name)
    text = wording.written(value)
    return Prose(f"${name}$ = {text}" if name else text) if isinstance(value, str) or name else text


def steps_table(steps: Iterable[Step]) -> Table:
    """A step is called computed, never proved: its words may say more than was computed."""
    rows: list[list[Cell]] = []
    for step in steps:
        verdict, mark = step.verdict, "erratum, " * step.erratum
        word = Marked(mark + ("computed" if verdict.is_proved else verdict.status), verdict.status)
        failure = "" if verdict.is_proved else f" ({verdict.reason})"
        rows.append([mark + "given" if step.is_given else word, Prose(step.text + failure)])
        named = step.formula if isinstance(step.formula, Mapping) else {"": step.formula}
        rows += [["", shown(v, str(name))] for name, v in named.items() if _is_printed(v)]
        if step.printed:
            rows.append(["the paper has", Prose(step.printed)])
    return Table(rows)


def _is_printed(value: Any) -> bool:
    """A result is there for its picture."""
    return value is not None and not hasattr(value, "verdict")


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
    return as_data(
        {key: getattr(step, key) for key in ("verdict", "printed", "erratum")}
        | {"text": notation.plain(step.text), "given": step.is_given, "formula": step.formula}
    )
