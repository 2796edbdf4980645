"""The arguments and options that several commands share."""

from pathlib import Path

import click

from symmorse.budget import DEFAULT_SECONDS

FILE = click.Path(path_type=Path, readable=False)

network = click.argument("file", metavar="NET", type=FILE)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a report.")
activation = click.option(
    "--activation", metavar="NAME", help="A name or a formula in t, for a file of bare weights."
)
domain = click.option(
    "--domain",
    metavar="RANGES",
    help="An open box, as in -1:1,0:2, or -inf:inf. One range serves all inputs.",
)
output = click.option(
    "--output", metavar="K|J-K", help="One output or a difference, counted from 0."
)
level = click.option(
    "--level", metavar="C", help="Read one output as class 0 below C and class 1 above."
)
through = click.option(
    "--through",
    metavar="POINT",
    multiple=True,
    help="Give 2 or 3 times to take the line or plane through these points.",
)
assume = click.option(
    "--assume", metavar="CONDITION", multiple=True, help='A condition on symbols, as in "a**2 < 1".'
)
timeout = click.option(
    "--timeout",
    metavar="S",
    type=float,
    help=f"Seconds for the searches; by default {DEFAULT_SECONDS:g}.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
seed = click.option("--seed", metavar="N", default=0, show_default=True, help="The random seed.")
certificate = click.option(
    "--certificate", metavar="FILE", type=FILE, help="Write evidence for `verify` and `export`."
)
plot = click.option("--plot", metavar="FILE", type=FILE, help="Write a picture: PNG, SVG or PDF.")
html = click.option("--html", metavar="FILE", type=FILE, help="Write a self-contained page.")
latex = click.option("--latex", is_flag=True, help="Print a LaTeX document.")
