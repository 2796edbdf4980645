"""The report on a search for a counterexample."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Any

from symmorse.files import PathLike
from symmorse.networks import Graph, Network
from symmorse.report import wording
from symmorse.report.data import as_data
from symmorse.report.formulas import formulas
from symmorse.report.of_statements import erratum_sections, heading, shown
from symmorse.report.outline import Cell, Marked, Outline, Section, Table, outline_of
from symmorse.statements import SearchResult
from symmorse.statements.trials import conclusion_for
from symmorse.verdict import Status

MOST_LISTED = 8
MOST_REASONS = 3


def _counts(result: SearchResult) -> str:
    unrefuted = f"{result.unrefuted:,} not refuted by enclosures, " if result.unrefuted else ""
    return (
        f"{wording.counted(result.tested, 'case')} tested, {unrefuted}{result.skipped:,} skipped, "
        f"{result.undecided:,} undecided, from seed {result.seed}"
        f"{'; stopped early' if result.stopped_early else ''}."
    )


def _tally(counts: Counter[str], most: int = MOST_LISTED, between: str = ", ") -> str:
    listed = [f"{name} ({count:,})" for name, count in counts.most_common(most)]
    more = [f"and {len(counts) - most} more"] if len(counts) > most else []
    return between.join(listed + more)


def _coverage(result: SearchResult) -> Iterator[Section]:
    covered = result.coverage
    rows = [
        ["shapes", _tally(covered.shapes)],
        ["architectures", _tally(covered.architectures)],
        ["activations", _tally(covered.activations)],
        ["domains", _tally(covered.domains)],
        ["classes", _tally(covered.classes)],
        ["largest", ", ".join(f"{name} {value:.4g}" for name, value in covered.largest.items())],
        ["turned away by", _tally(covered.skipped_by, MOST_REASONS)],
        ["undecided", _tally(covered.undecided_because, MOST_REASONS, "\n")],
    ]
    if rows := [row for row in rows if row[1]]:
        yield Section("Covered", [Table(rows)])


def _value(value: Any) -> Cell:
    is_written_out = isinstance(value, Network) and not value.is_symbolic
    if not is_written_out or (isinstance(value, Graph) and value.flows):
        return shown(value)
    return "\n".join([str(value), *formulas(value)])


def _witness(result: SearchResult) -> Section:
    case = result.counterexample or {}
    conclusion = conclusion_for(result.theorem, case)
    is_worded = conclusion.function.__doc__ is not None
    rows: list[list[Cell]] = [[name, _value(value)] for name, value in case.items()]
    rows += [
        ["what fails", conclusion.text if is_worded else f"the conclusion `{conclusion.name}`"],
        ["why", result.reason],
        ["found", ", ".join(f"{name}: {value}" for name, value in result.measured.items())],
    ]
    return Section("Witness", [Table([row for row in rows if row[1]])])


@outline_of.register(SearchResult)
def of_search(result: SearchResult) -> Outline:
    theorem = result.theorem
    title = heading(theorem) + (f", without {result.without}" if result.without else "")
    if result.counterexample is not None:
        stored = "The search found no counterexample, but the stored one is confirmed."
        text = stored if result.is_stored else "A counterexample was found."
        erratum = [] if result.without else [*erratum_sections(theorem)]
        answer: list[Cell] = [Marked(text, Status.REFUTED), _counts(result)]
        return Outline(title, answer, [_witness(result), *erratum])
    if result.reason:
        text = f"No search can refute this statement, so nothing was tested: {result.reason}."
        return Outline(title, [Marked(text, Status.UNDECIDED)])
    text = "No counterexample was found. That is not a proof."
    text = (
        "Nothing was tested: no case met the hypotheses and was decided."
        if result.is_empty
        else text
    )
    warnings = [Marked(f"Warning: {warning}.", Status.UNDECIDED) for warning in result.warnings]
    lines: list[Cell] = [Marked(text, Status.UNDECIDED), _counts(result), *warnings]
    return Outline(title, lines, [*_coverage(result)])


def failure_message(result: SearchResult, plot: PathLike | None) -> str:
    """The report for a test that fails, with the witness as data and, if asked for, its picture."""
    from symmorse.report import save_plot, terminal

    lines = [terminal.rendered(of_search(result))]
    if result.counterexample is not None:
        lines.append(f"\nAs data: {as_data(result.counterexample)}")
        if plot and "network" in result.counterexample:
            save_plot(result, plot)
            lines.append(f"Picture: {plot}")
    return "\n".join(lines)


@as_data.register
def _search(result: SearchResult) -> Any:
    rest = [field.name for field in dataclasses.fields(result) if field.name != "theorem"]
    values = {key: getattr(result, key) for key in [*rest, "warnings"]}
    return as_data({"id": result.theorem.id} | values)
