"""Naming a statement on the command line."""

from contextlib import AbstractContextManager
from pathlib import Path

import click

from symmorse.statements.ledger import blamed_on

NAMES = "ID is a statement such as KK-3.16, or a Python file of your own."
statement = click.argument("name", metavar="ID")
statement_or_all = click.argument("name", metavar="[ID]", required=False)


def file_of(name: str | None) -> Path:
    """The user's file in "mine.py" or "mine.py:ID". An id names no file."""
    return Path(name.rpartition(":")[0] if name and ".py:" in name else name or "")


def users_code(name: str | None) -> AbstractContextManager[None]:
    return blamed_on(file_of(name))
