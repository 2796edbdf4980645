"""The prove command."""

import click

COMMANDS: list[click.Command] = []
