"""What the commands share: reading arguments, printing and progress."""

import json
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from symmorse.analysis.questions import point_for
from symmorse.budget import DEFAULT_SECONDS, Budget
from symmorse.errors import InputError, at
from symmorse.exact import Vector
from symmorse.examples import example
from symmorse.networks import Network, load
from symmorse.report import as_data, show


def read_network(file: Path, activation: str | None) -> Network:
    prefix, _, name = str(file).partition(":")
    return example(name) if prefix == "example" and not file.exists() else load(file, activation)


def read_point(network: Network, text: str, place: str) -> Vector:
    """Numbers between commas or spaces, or @FILE for a text or .npy file that holds them."""
    with at(place):
        if text.startswith("@") and text.endswith(".npy"):
            try:
                return point_for(network, np.load(text[1:], mmap_mode="r").ravel())
            except (ValueError, EOFError) as error:
                raise InputError(f"{text[1:]}: {error}") from None
        if text.startswith("@"):
            text = Path(text[1:]).read_text(encoding="utf-8-sig", errors="replace")
        return point_for(
            network, re.split(r"\s*,\s*|\s+", text.strip("[]() \t\r\n").removesuffix(",").strip())
        )


def emit(report: Any, data: Any, as_json: bool) -> None:
    """Print text, an outline or the report of a result; or else the data as JSON."""
    try:
        if as_json:
            print(json.dumps(as_data(data)))
        else:
            print(report) if isinstance(report, str) else show(report)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`: the files must still be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def working(timeout: float | None, default: float = DEFAULT_SECONDS) -> Iterator[Budget]:
    """A budget that shows its progress on a terminal."""
    seconds = default if timeout is None else timeout
    if seconds < 0 or math.isnan(seconds):
        raise InputError(f"--timeout: expected a number of seconds, got {seconds}")
    if not sys.stderr.isatty():
        yield Budget(seconds)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, visible=False)

        def update(activity: str, fraction: float | None) -> None:
            total = None if fraction is None else 1
            bar.update(task, description=activity, total=total, completed=fraction, visible=True)

        yield Budget(seconds, progress=update)
