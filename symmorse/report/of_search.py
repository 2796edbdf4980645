"""The report on a search for a counterexample."""

import dataclasses
from typing import Any

from symmorse.report import wording
from symmorse.report.data import as_data
from symmorse.report.of_statements import erratum_sections, heading, shown
from symmorse.report.outline import Cell, Marked, Outline, Section, Table, outline_of
from symmorse.statements import (
    SearchResult,
)
from symmorse.verdict import Status


@outline_of.register(SearchResult)
def of_search(result: SearchResult) -> Outline:
    title = heading(result.theorem) + (f", without {result.without}" if result.without else "")
    counts = (
        f"{wording.counted(result.tested, 'case')} tested, {result.skipped:,} skipped, "
        f"{result.undecided:,} undecided, from seed {result.seed}"
        f"{'; stopped early' if result.stopped_early else ''}."
    )
    if result.counterexample is None:
        text = "No counterexample was found. That is not a proof."
        if not result.theorem.conclusions:
            return Outline(title, ["This statement has no conclusion that a case could test."])
        return Outline(title, [Marked(text, Status.UNDECIDED), counts])
    stored = "The search found no counterexample, but the stored one is confirmed."
    text = stored if result.is_stored else "A counterexample was found."
    answer: list[Cell] = [Marked(text, Status.REFUTED), counts]
    values = [[name, shown(value)] for name, value in result.counterexample.items()]
    failure = [wording.sentence(f"the conclusion fails: {result.reason}")] if result.reason else []
    erratum = [] if result.without else [*erratum_sections(result.theorem)]
    return Outline(title, answer, [Section("Witness", [Table(values), *failure]), *erratum])


@as_data.register
def _search(result: SearchResult) -> Any:
    rest = (field.name for field in dataclasses.fields(result) if field.name != "theorem")
    return as_data({"id": result.theorem.id} | {key: getattr(result, key) for key in rest})
