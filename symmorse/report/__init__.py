"""Results for people and programs: terminal, JSON, HTML and pictures. No mathematics.

Rich, Jinja and Matplotlib load only when one of these functions is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from symmorse.analysis import Analysis, Shape
from symmorse.analysis.families import FamilyAnalysis
from symmorse.families.result import Diagram
from symmorse.files import PathLike
from symmorse.report import (  # noqa: F401 (each registers its reports)
    of_analysis,
    of_exercises,
    of_families,
    of_products,
    of_proving,
    of_search,
    of_statements,
    of_survey,
    of_theorems,
    of_topology,
)
from symmorse.report.data import as_data
from symmorse.report.layer_by_layer import LayerByLayer
from symmorse.report.outline import Outline, outline_of, pages_of
from symmorse.runtime import isolated
from symmorse.topology import Barcode

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["LayerByLayer", "as_data", "as_latex", "plot", "save_html", "save_plot", "show"]


_ILLUSTRATED = (Analysis, FamilyAnalysis, Diagram, Shape, Barcode)
"""In a notebook these display with their picture and slider, as they do on a page."""


@isolated()
def show(result: Any) -> None:
    """Print the report that the command line gives."""
    from symmorse.report import terminal

    print("\n\n\n".join(map(terminal.rendered, pages_of(result))))


@isolated()
def as_latex(result: Any) -> str:
    """The report as a LaTeX document."""
    from symmorse.report import latex

    return latex.document(*pages_of(result))


def plot(result: Any, ax: Axes | None = None) -> Axes:
    """Draw a network, a result or the ledger. On given axes, only its main picture."""
    from symmorse.report import plots

    return plots.plot(result, ax)


def save_plot(result: Any, path: PathLike) -> None:
    """Write the picture in the format that the suffix names."""
    from symmorse.report import plots

    plots.save_plot(result, path)


@isolated()
def save_html(result: Any, path: PathLike) -> None:
    """Write one self-contained page."""
    from symmorse.report import html

    html.save_html(result, path)


@isolated()
def _in_notebook(result: Any) -> str:
    from symmorse.report import html

    return html.fragment(result, isinstance(result, _ILLUSTRATED))


# Jupyter asks the object itself, but lower layers may not import this one.
for _kind in outline_of.registry.keys() - {object, list, Outline}:
    setattr(_kind, "_repr_html_", _in_notebook)  # noqa: B010
