"""The commands about statements: theorems, check and reproduce."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from symmorse import statements
from symmorse.analysis.questions import subject_of
from symmorse.cli import options
from symmorse.cli.common import emit, read_network, read_point, working
from symmorse.cli.naming import NAMES, file_of, statement, statement_or_all, users_code
from symmorse.cli.outputs import Outputs
from symmorse.report import as_latex
from symmorse.report.outline import Pages, outline_of
from symmorse.statements import ledger, theorem_named
from symmorse.statements.ledger import theorems_named


@click.command(epilog=NAMES)
@statement_or_all
@options.latex
@options.plot
@options.html
@options.as_json
def theorems(
    name: str | None, latex: bool, plot: Path | None, html: Path | None, as_json: bool
) -> None:
    """The ledger, or one statement with its proof, or a definition."""
    outputs, picture = Outputs(file_of(name), html=html), Outputs(file_of(name), plot=plot)
    chosen: Sequence[Any] = list(ledger())
    if name:
        definition = ledger().definitions.get(name.upper())
        chosen = [definition] if definition else theorems_named(name)
    report = Pages([*map(outline_of, chosen)]) if name else ledger()
    emit(as_latex(report) if latex else report, chosen, as_json)
    outputs.write(report)
    picture.write(ledger())


@click.command(epilog=NAMES)
@statement
@options.network
@click.option("--at", metavar="POINT", help="The point x, if the statement needs one.")
@options.domain
@options.output
@options.level
@options.activation
@options.timeout
@options.assume
@options.html
@options.as_json
def check(
    name: str,
    file: Path,
    at: str | None,
    assume: tuple[str, ...],
    activation: str | None,
    timeout: float | None,
    html: Path | None,
    as_json: bool,
    **question: Any,
) -> None:
    """A statement's hypotheses and conclusion on your network."""
    outputs = Outputs(file, html=html)
    theorem = theorem_named(name)
    network = subject_of(read_network(file, activation), **question)
    point = {} if at is None else {"x": read_point(network, at, "--at")}
    with working(timeout) as budget, users_code(name):
        result = statements.check(theorem, network, budget, assume, **point)
    emit(result, result, as_json)
    outputs.write(result)
    raise SystemExit(int(result.is_refuted))


@click.command(epilog=NAMES)
@statement_or_all
@options.latex
@options.plot
@options.html
@options.as_json
def reproduce(
    name: str | None, latex: bool, plot: Path | None, html: Path | None, as_json: bool
) -> None:
    """Recompute the papers' derivations, examples, figures and errata."""
    outputs = Outputs(file_of(name), plot=plot, html=html)
    chosen = theorems_named(name) if name else list(ledger())
    results = []
    with working(math.inf) as budget, users_code(name):
        for done, theorem in enumerate(chosen):
            budget.report(theorem.id, done / len(chosen))
            results.append(statements.reproduce(theorem))
    report = Pages([*map(outline_of, results)]) if name else results
    emit(as_latex(report) if latex else report, results, as_json)
    outputs.write(results[0] if len(results) == 1 else results)
    raise SystemExit(0 if all(result.ok for result in results) else 1)


COMMANDS: list[click.Command] = [theorems, check, reproduce]
