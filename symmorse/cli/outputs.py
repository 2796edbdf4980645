"""The files that a command writes beside its report."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from symmorse.cli.common import working
from symmorse.errors import InputError
from symmorse.report import save_html, save_plot
from symmorse.report.wording import printable

CERTIFICATE_SECONDS = 300
PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps")


def _point_files() -> list[Path]:
    """The files that the running command names as @FILE, in any of its options."""
    given = click.get_current_context().params.values()
    texts = [text for value in given for text in (value if isinstance(value, tuple) else [value])]
    return [Path(text[1:]) for text in texts if isinstance(text, str) and text.startswith("@")]


@dataclass(frozen=True)
class Outputs:
    """Checked when it is made, so that a slip in a path costs neither a search nor the input."""

    source: Path | None = None
    certificate: Path | None = None
    plot: Path | None = None
    html: Path | None = None
    csv: Path | None = None

    def __post_init__(self) -> None:
        taken = {path.resolve() for path in filter(None, [self.source, *_point_files()])}
        for path in filter(None, (self.certificate, self.plot, self.html, self.csv)):
            if path.resolve() in taken:
                raise InputError(f"{path}: would overwrite the input or another output")
            if path.is_dir() or not path.resolve().parent.is_dir():
                raise InputError(f"{path}: expected a file in a folder that exists")
            taken.add(path.resolve())
        if self.plot and self.plot.suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"--plot {self.plot}: expected one of {', '.join(PICTURE_SUFFIXES)}")

    def write(self, result: Any, seconds: float | None = None) -> None:
        """`seconds` is what is left of a time limit that the user set."""
        if self.csv:
            result.save_csv(self.csv)
        if self.certificate:
            from symmorse.certificates import save_certificate

            with working(seconds, CERTIFICATE_SECONDS) as budget:
                unsupported = save_certificate(result, self.certificate, timeout=budget)
            for claim in unsupported:
                print(f"note: written without evidence: {printable(claim)}", file=sys.stderr)
        if self.plot:
            save_plot(result, self.plot)
        if self.html:
            save_html(result, self.html)
