"""The topology command."""

import re
from pathlib import Path
from typing import Any

import click
import numpy as np

from symmorse.analysis.shape import shape
from symmorse.cli import options
from symmorse.cli.common import emit, read_network, read_point, working
from symmorse.cli.networks import NETWORK_FILES
from symmorse.cli.outputs import Outputs
from symmorse.errors import InputError


@click.command(epilog=NETWORK_FILES)
@options.network
@options.domain
@options.output
@options.level
@options.through
@click.option(
    "--samples",
    metavar="FILE",
    type=options.FILE,
    help="Say which of these inputs share a component: a .npy file, or text with one per line.",
)
@options.activation
@options.timeout
@options.certificate
@options.plot
@options.html
@options.as_json
def topology(
    file: Path,
    through: tuple[str, ...],
    samples: Path | None,
    activation: str | None,
    timeout: float | None,
    certificate: Path | None,
    plot: Path | None,
    html: Path | None,
    as_json: bool,
    **question: Any,
) -> None:
    """Betti numbers of the classes; extrema and merge tree of one output."""
    outputs = Outputs(file, certificate, plot, html)
    Outputs(samples, certificate, plot, html)  # nor may they overwrite the samples
    network = read_network(file, activation)
    points = [read_point(network, text, "--through") for text in through]
    table = None if samples is None else _read_samples(samples)
    with working(timeout) as budget:
        result = shape(network, through=points, samples=table, timeout=budget, **question)
    emit(result, result, as_json)
    outputs.write(result, timeout and budget.seconds_left)


def _read_samples(file: Path) -> Any:
    """Typed numbers stay exact. A first line without a number is a header."""
    if file.suffix.lower() == ".npy":
        try:
            return np.load(file)
        except (ValueError, EOFError) as error:
            raise InputError(f"{file}: {error}") from None
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = [re.split(r"\s*[,;]\s*|\s+", line.strip()) for line in lines if line.strip()]
    has_header = rows and not any(re.match(r"[-+]?\.?[0-9]", entry) for entry in rows[0])
    return rows[1:] if has_header else rows


COMMANDS: list[click.Command] = [topology]
