"""The topology command."""

import click

COMMANDS: list[click.Command] = []
