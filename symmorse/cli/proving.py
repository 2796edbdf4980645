"""The prove command."""

from pathlib import Path

import click

from symmorse.cli import options
from symmorse.cli.common import emit, read_network, working
from symmorse.cli.naming import NAMES, file_of, statement, users_code
from symmorse.cli.outputs import Outputs
from symmorse.statements import proving, theorem_named
from symmorse.verdict import Status

_EXIT_STATUS = {Status.PROVED: 0, Status.REFUTED: 1, Status.UNDECIDED: 4}


@click.command(epilog=NAMES)
@statement
@click.option("--widths", metavar="N-N-…", help="The input width, then each layer's, as in 3-2-1.")
@click.option(
    "--activation",
    metavar="NAME",
    default="tanh",
    show_default=True,
    help="A name, a formula in t, or one of any, increasing, decreasing and regular.",
)
@click.option(
    "--network", metavar="NET", type=options.FILE, help="A network with symbols, not --widths."
)
@click.option("--drop", metavar="NAME", help="Leave this hypothesis out.")
@options.timeout
@options.html
@options.as_json
def prove(
    name: str,
    widths: str | None,
    activation: str,
    network: Path | None,
    drop: str | None,
    timeout: float | None,
    html: Path | None,
    as_json: bool,
) -> None:
    """Settle a statement for all real weights of one shape."""
    outputs = Outputs(network or file_of(name), html=html)
    theorem, family = theorem_named(name), network and read_network(network, None)
    with working(timeout) as budget, users_code(name):
        result = proving.prove(
            theorem, widths, activation, network=family, without=drop, timeout=budget
        )
    emit(result, result, as_json)
    outputs.write(result)
    raise SystemExit(_EXIT_STATUS[result.verdict.status])


COMMANDS: list[click.Command] = [prove]
