"""The `symmorse` command."""

import gc
import io
import os
import sys
import traceback
from typing import Any

import click

from symmorse.cli import (
    certificates,
    exercises,
    networks,
    proving,
    searching,
    statements,
    surveys,
    topology,
)
from symmorse.errors import InputError
from symmorse.report.wording import printable

_GROUPS = (networks, topology, statements, searching, proving, certificates, surveys, exercises)
COMMANDS = [command for group in _GROUPS for command in group.COMMANDS]


class _Commands(click.Group):
    """Keeps exit status 1, which Click and Python give to any failure, for a refuted claim."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack σ or ≥
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit:
            raise
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)  # as if by SIGPIPE
        except (InputError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.filename:
                message = f"{error.filename}: {error.strerror}"
            print(f"error: {printable(message)}", file=sys.stderr)
            sys.exit(2)
        except MemoryError:
            print("error: out of memory", file=sys.stderr)
            sys.exit(3)
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception:
            traceback.print_exc()
            sys.exit(3)


@click.group(
    "symmorse",
    cls=_Commands,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="symmorse")
def main() -> None:
    """Proves what it can about the geometry of an MLP or a neural ODE.

    Exit status: 0 for an answer, even an undecided one; 1 for a refuted claim; 2 for bad input;
    4 if `verify`, `search` or `prove` refuted nothing but could not finish its job.
    """
    gc.freeze()  # the modules live until the end, so no collection need look at them
