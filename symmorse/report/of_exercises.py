"""A problem sheet, and its solutions apart from it."""

from typing import Any

from symmorse.report import notation
from symmorse.report.data import as_data
from symmorse.report.outline import Formula, Outline, Prose, Section, outline_of
from symmorse.sheets import Sheet


def problems_of(sheet: Sheet) -> Outline:
    numbered = enumerate(zip(sheet.topics, sheet.problems, strict=True), 1)
    sections = [
        Section(f"Problem {k} ({topic})", [Formula(problem.network), Prose(problem.question)])
        for k, (topic, problem) in numbered
    ]
    return Outline(f"Problem sheet {sheet.seed}", [], sections)


def solutions_of(sheet: Sheet) -> Outline:
    sections = [
        Section(
            f"Solution {k}", [*map(Prose, problem.solution), Prose(f"Answer: {problem.answer}")]
        )
        for k, problem in enumerate(sheet.problems, 1)
    ]
    return Outline(f"Solutions to sheet {sheet.seed}", [], sections)


outline_of.register(Sheet, problems_of)


@as_data.register
def _sheet(sheet: Sheet) -> Any:
    problems = [
        {
            "topic": topic,
            "network": problem.network,
            "question": notation.plain(problem.question),
            "solution": [*map(notation.plain, problem.solution)],
            "answer": notation.plain(problem.answer),
        }
        for topic, problem in zip(sheet.topics, sheet.problems, strict=True)
    ]
    return as_data({"seed": sheet.seed, "problems": problems})
