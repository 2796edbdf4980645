"""The exercises command."""

from pathlib import Path

import click

from symmorse.cli import options
from symmorse.cli.common import emit
from symmorse.cli.outputs import Outputs
from symmorse.report import as_latex
from symmorse.report.of_exercises import problems_of, solutions_of
from symmorse.report.outline import Pages
from symmorse.sheets import TOPICS
from symmorse.sheets import exercises as drawn


@click.command()
@options.seed
@click.option(
    "--topic", "topics", type=click.Choice(list(TOPICS)), multiple=True, help="Repeatable."
)
@click.option("--count", metavar="N", type=int, help="How many problems; by default one per topic.")
@click.option(
    "--only",
    type=click.Choice(["problems", "solutions"]),
    help="By default the solutions follow on a page of their own.",
)
@options.latex
@options.html
@options.as_json
def exercises(
    seed: int,
    topics: tuple[str, ...],
    count: int | None,
    only: str | None,
    latex: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    """A problem sheet to work by hand, with proved solutions."""
    outputs, sheet = Outputs(html=html), drawn(seed, topics, count)
    parts = {"problems": problems_of(sheet), "solutions": solutions_of(sheet)}
    pages = Pages([parts[only]] if only else list(parts.values()))
    emit(as_latex(pages) if latex else pages, sheet, as_json)
    outputs.write(pages)


COMMANDS: list[click.Command] = [exercises]
