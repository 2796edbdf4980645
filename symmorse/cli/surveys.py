"""The survey command."""

import math
import signal
from pathlib import Path
from typing import Any

import click

from symmorse import surveys
from symmorse.cli import options
from symmorse.cli.common import emit, working
from symmorse.cli.outputs import Outputs
from symmorse.parallel import dask_cluster


@click.command(context_settings={"show_default": True})
@click.option("--widths", metavar="WIDTHS", required=True, help="Layer widths, as in 2-5-1.")
@click.option("--activation", metavar="NAME", default="tanh", help="Of the hidden layers.")
@click.option("--samples", metavar="N", default=100, help="How many networks.")
@options.domain
@options.level
@click.option("--betti", is_flag=True, help="Add the Betti numbers of each class.")
@options.seed
@click.option("--scale", metavar="S", default=1.0, help="The standard deviation of the weights.")
@click.option("--steps", metavar="N", default=surveys.DEFAULT_STEPS, help="Work per network.")
@click.option("--workers", metavar="N", type=int, help="By default, one process per core.")
@options.scheduler
@click.option("--csv", metavar="FILE", type=options.FILE, help="Write a line per network.")
@options.plot
@options.as_json
def survey(
    scheduler: str | None, csv: Path | None, plot: Path | None, as_json: bool, **design: Any
) -> None:
    """Statistics over seeded random networks of one shape."""
    outputs = Outputs(plot=plot, csv=csv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a job queue's stop keeps rows too
    with dask_cluster(scheduler) as executor, working(math.inf) as budget:
        result = surveys.survey(executor=executor, progress=budget.report, **design)
    emit(result, result, as_json)
    outputs.write(result)


COMMANDS: list[click.Command] = [survey]
