"""The search command."""

from pathlib import Path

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
@options.timeout
@click.option("--workers", metavar="N", default=1, help="How many processes; by default 1.")
@options.scheduler
@options.certificate
@options.as_json
def search(
    name: str,
    drop: str | None,
    seed: int,
    cases: int | None,
    timeout: float | None,
    workers: int,
    scheduler: str | None,
    certificate: Path | None,
    as_json: bool,
) -> None:
    """Hunt for a small exact counterexample."""
    outputs = Outputs(file_of(name), certificate)
    theorem = theorem_named(name)
    pool = dask_cluster(scheduler) if scheduler else local_pool(workers)
    with pool as executor, working(timeout) as budget, users_code(name):
        result = statements.search(theorem, drop, seed, cases, budget, executor=executor)
    emit(result, result, as_json)
    if result.counterexample is not None:
        outputs.write(result, timeout and budget.seconds_left)
        raise SystemExit(1)


COMMANDS: list[click.Command] = [search]
