"""The commands on certificates."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from symmorse.cli import options
from symmorse.cli.common import emit
from symmorse.errors import InputError
from symmorse.report.outline import Marked, Outline, Section
from symmorse.verdict import Status

_timeout = click.option(
    "--timeout",
    metavar="S",
    type=click.FloatRange(min=0),
    default=600,
    help="Seconds for rechecking; by default 600.",
)
TRUSTED = "the checker, FLINT's rationals and balls, and Python"
EXIT_STATUS = {Status.PROVED: 0, Status.REFUTED: 1, Status.UNDECIDED: 4}


def _sections(*titled: tuple[str, Iterable[str]]) -> Sequence[Section]:
    sections = (Section(title, list(lines)) for title, lines in titled)
    return [section for section in sections if section.items]


@click.command()
@click.argument("file", metavar="CERT", type=options.FILE)
@_timeout
@options.as_json
def verify(file: Path, timeout: float, as_json: bool) -> None:
    """Recheck a certificate without the engines.

    Exit status 0 if every claim is verified, 1 if one is rejected, 4 if one is not rechecked.
    """
    from symmorse import certificates

    result = certificates.verify(file, timeout)
    answer = f"{len(result.verified)} of {len(result.findings)} claims verified"
    status = Status.PROVED
    if result.not_rechecked:
        answer, status = f"{answer}, {len(result.not_rechecked)} not rechecked", Status.UNDECIDED
    if result.rejected:
        answer, status = f"REJECTED: {answer}, {len(result.rejected)} rejected", Status.REFUTED
    sections = _sections(
        ("Rejected", (f"{f.outcome}: {f.statement} ({f.reason})" for f in result.rejected)),
        ("Established", (f.statement for f in result.verified)),
        ("Not rechecked", (f"{f.statement} ({f.reason})" for f in result.not_rechecked)),
        ("Assumed", [*result.assumed, TRUSTED]),
    )
    data = {
        "complete": result.complete,
        "claims": [finding._asdict() for finding in result.findings],
        "assumed": result.assumed,
    }
    emit(Outline(str(file), [Marked(answer, status)], sections), data, as_json)
    raise SystemExit(EXIT_STATUS[status])


@click.command()
@click.argument("file", metavar="CERT|ID", type=options.FILE)
@click.option(
    "--coq", metavar="FILE.v", type=options.FILE, required=True, help="The file to write."
)
@_timeout
@options.as_json
def export(file: Path, coq: Path, timeout: float, as_json: bool) -> None:
    """Recheck a certificate and write Coq proofs of its claims.

    Given the id of a statement instead, such as KK-3.16, write its proof for all widths and depths.
    """
    from symmorse import certificates
    from symmorse.certificates.coq.export import Exported

    if coq.resolve() == file.resolve():
        raise InputError(f"--coq {coq}: would overwrite the certificate")
    if file.exists() or file.suffix.lower() == ".json" or len(file.parts) > 1:
        result = certificates.export_coq(file, coq, timeout)
    else:
        proof = certificates.export_statement(str(file), coq)
        instance = Exported("an instance that meets the hypotheses", proof.example)
        result = certificates.CoqExport((Exported(proof.says, proof.theorem), instance))
    advice = "check it with coqc"
    if coq.suffix != ".v" or not coq.stem.isidentifier():
        advice = "coqc needs it renamed, to letters, digits and _ with the suffix .v"
    answer, status = f"wrote {coq}; {advice}", Status.PROVED
    if result.rejected:
        answer, status = "nothing was written: the certificate is rejected", Status.REFUTED
    elif not result.exported:
        answer, status = "nothing was written: no claim can be exported", Status.UNDECIDED
    sections = _sections(
        ("Rejected", (f"{f.outcome}: {f.statement} ({f.reason})" for f in result.rejected)),
        ("Exported", (f"{theorem}: {statement}" for statement, theorem in result.exported)),
        ("Not exported", (f"{what} ({why})" if why else what for what, why in result.not_exported)),
    )
    data = {key: [entry._asdict() for entry in value] for key, value in vars(result).items()}
    emit(Outline(str(file), [Marked(answer, status)], sections), data, as_json)
    raise SystemExit(EXIT_STATUS[status])


COMMANDS: list[click.Command] = [verify, export]
