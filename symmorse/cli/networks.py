"""The commands about one network: analyze, eval, derive and path."""

from pathlib import Path
from typing import Any

import click

from symmorse import analysis
from symmorse.analysis.questions import required_scalar
from symmorse.calculus.products import gradient_product
from symmorse.cli import options
from symmorse.cli.common import emit, read_network, read_point, working
from symmorse.cli.outputs import Outputs
from symmorse.errors import InputError
from symmorse.report import as_latex

NETWORK_FILES = "NET is a JSON, ONNX, NNet, safetensors or npz file, or example:NAME."


@click.command(epilog=NETWORK_FILES)
@options.network
@options.domain
@options.output
@options.level
@options.through
@click.option(
    "--vary",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    help="Split a symbol's range into proved cells.",
)
@options.assume
@click.option("--radius", metavar="R", help="Test all networks whose weights lie within R.")
@options.activation
@options.timeout
@options.certificate
@options.plot
@options.html
@options.as_json
def analyze(
    file: Path,
    through: tuple[str, ...],
    activation: str | None,
    timeout: float | None,
    certificate: Path | None,
    plot: Path | None,
    html: Path | None,
    as_json: bool,
    **question: Any,
) -> None:
    """Ranks, theorems, critical points and decision regions."""
    outputs = Outputs(file, certificate, plot, html)
    network = read_network(file, activation)
    if certificate and (network.is_symbolic or question["radius"] is not None):
        raise InputError("--certificate: only one network with rational weights has a certificate")
    points = [read_point(network, text, "--through") for text in through]
    with working(timeout) as budget:
        result = analysis.analyze(network, through=points, timeout=budget, **question)
    emit(result, result, as_json)
    outputs.write(result, timeout and budget.seconds_left)


@click.command("eval", epilog=NETWORK_FILES)
@options.network
@click.option("--at", metavar="POINT", required=True, help="The input, as in 1,-1/2 or @FILE.")
@options.activation
@options.timeout
@options.as_json
def evaluate(
    file: Path, at: str, activation: str | None, timeout: float | None, as_json: bool
) -> None:
    """Enclosed values at a point."""
    network = read_network(file, activation)
    with working(timeout) as budget:
        result = analysis.evaluate(network, read_point(network, at, "--at"), timeout=budget)
    emit(result, result, as_json)


@click.command(epilog=NETWORK_FILES)
@options.network
@options.output
@options.activation
@click.option("--product", is_flag=True, help="One product of matrices, with σ′ and σ″ unexpanded.")
@options.latex
@options.as_json
def derive(
    file: Path,
    output: str | None,
    activation: str | None,
    product: bool,
    latex: bool,
    as_json: bool,
) -> None:
    """The gradient and the Hessian, layer by layer. Weights may be symbols."""
    network = read_network(file, activation)
    if product:
        factors = gradient_product(required_scalar(network, output))
        emit(as_latex(factors) if latex else factors, factors, as_json)
        return
    result = analysis.derive(network, output)
    if as_json:
        emit(None, {"text": result.text(), "latex": result.latex()}, as_json)
    else:
        emit(result.latex_document() if latex else result.text(), None, False)


@click.command(epilog=NETWORK_FILES)
@options.network
@click.option(
    "--from", "start", metavar="POINT", required=True, help="One input, as in 1,-1/2 or @FILE."
)
@click.option("--to", "end", metavar="POINT", required=True, help="The other input.")
@options.domain
@options.output
@options.level
@options.activation
@options.timeout
@options.certificate
@options.plot
@options.as_json
def path(
    file: Path,
    start: str,
    end: str,
    activation: str | None,
    timeout: float | None,
    certificate: Path | None,
    plot: Path | None,
    as_json: bool,
    **question: Any,
) -> None:
    """A proved path inside one class, or proof that there is none."""
    outputs = Outputs(file, certificate, plot)
    network = read_network(file, activation)
    ends = read_point(network, start, "--from"), read_point(network, end, "--to")
    with working(timeout) as budget:
        result = analysis.path(network, *ends, timeout=budget, **question)
    emit(result, result, as_json)
    outputs.write(result, timeout and budget.seconds_left)


COMMANDS: list[click.Command] = [analyze, evaluate, derive, path]
