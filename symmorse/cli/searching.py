"""The search command."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from symmorse import statements
from symmorse.cli import options
from symmorse.cli.common import emit, working
from symmorse.cli.naming import NAMES, file_of, statement, users_code
from symmorse.cli.outputs import Outputs
from symmorse.parallel import dask_cluster, local_pool
from symmorse.statements import theorem_named


@click.command(epilog=NAMES)
@statement
@click.option("--drop", metavar="NAME", help="Find a case where only this hypothesis fails.")
@options.seed
@click.option("--cases", metavar="N", type=int, help="How many cases to draw.")
@click.option("--widths", metavar="2-3-1", help="Try only networks with these layer widths.")
@click.option("--activation", metavar="NAME", multiple=True, help="Try only these; repeatable.")
@options.timeout
@click.option("--workers", metavar="N", default=1, help="How many processes; by default 1.")
@options.scheduler
@options.certificate
@options.plot
@options.as_json
def search(
    name: str,
    drop: str | None,
    seed: int,
    cases: int | None,
    widths: str | None,
    activation: tuple[str, ...],
    timeout: float | None,
    workers: int,
    scheduler: str | None,
    certificate: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Hunt for a small exact counterexample. Exits 1 on one, and 4 if nothing was tested."""
    outputs = Outputs(file_of(name), certificate, plot)
    sizes = [int(w) if w.isdecimal() else w for w in re.split("[-,]", widths)] if widths else None
    shape: dict[str, Any] = {"widths": sizes, "activations": activation}
    theorem = theorem_named(name)
    pool = dask_cluster(scheduler) if scheduler else local_pool(workers)
    with pool as executor, working(timeout) as budget, users_code(name):
        result = statements.search(theorem, drop, seed, cases, budget, executor=executor, **shape)
    emit(result, result, as_json)
    if result.counterexample is not None:
        if plot and "network" not in result.counterexample:
            print("note: no picture, since the counterexample holds no network", file=sys.stderr)
            outputs = replace(outputs, plot=None)
        outputs.write(result, timeout and budget.seconds_left)
        raise SystemExit(1)
    if result.is_empty:
        raise SystemExit(4)


COMMANDS: list[click.Command] = [search]
