"""Pictures of results. Curves and colours are sampled in floats; marked points are proved."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symmorse.analysis import Analysis
from symmorse.errors import InputError
from symmorse.files import PathLike, replacing
from symmorse.networks import MLP, NormalForm
from symmorse.report.layer_by_layer import LayerByLayer
from symmorse.report.plots import (  # noqa: F401 (some only register their pictures)
    architectures,
    classes,
    diagrams,
    families,
    flows,
    landscape,
    layer_images,
    reproductions,
    style,
    topology,
    witnesses,
)
from symmorse.report.plots.panels import Panel, panels
from symmorse.statements import Checks, Ledger, ledger
from symmorse.surveys import Survey

_PLANAR_PYRAMIDS = [(2,) * depth for depth in (2, 3, 4)]
_PANELS_PER_ROW = 3

panels.register(Checks, lambda checks: panels(checks.network))
panels.register(NormalForm, lambda form: panels(form.source))


@panels.register
def _of_analysis(result: Analysis) -> list[Panel]:
    shown, network = result.window or result, result.network
    critical = shown.critical_points
    terrain: Any = critical if critical and (critical.points or not shown.regions) else None
    if shown.critical_cells and not shown.regions and network.inputs <= 2:
        terrain = shown.critical_cells
    is_planar = isinstance(network, MLP) and network.layer_widths[:-1] in _PLANAR_PYRAMIDS
    layers = (
        panels(LayerByLayer(shown.classifier or network))[1:] if is_planar and shown.regions else []
    )
    return [*panels(shown.regions), *layers, *panels(terrain), *panels(network)]


@panels.register
def _of_survey(result: Survey) -> list[Panel]:
    tallies = {
        "class": result.classes,
        "critical points": result.critical_points,
        "components": result.components,
        "holes": result.holes,
    }
    return [partial(diagrams.draw_tally, result, k, v) for k, v in tallies.items() if v]


@contextmanager
def _drawing(result: Any) -> Iterator[list[Panel]]:
    if not (found := panels(result)):
        raise InputError(f"there is no picture of this {type(result).__name__}")
    with matplotlib.rc_context(style.SETTINGS), np.errstate(all="ignore"):
        yield found


def _laid_out(result: Any, found: list[Panel], make_figure: Callable[..., Figure]) -> Figure:
    rows = math.ceil(len(found) / _PANELS_PER_ROW)
    columns = math.ceil(len(found) / rows)
    size = 1 + 6.5 * columns, 6.0 * rows
    if isinstance(result, Ledger) or (isinstance(result, list) and len(result) == len(ledger())):
        rows, columns, size = len(found), 1, (16, 9 * len(found))
    figure = make_figure(figsize=size, layout="constrained")
    for number, panel in enumerate(found, 1):
        panel(figure.add_subplot(rows, columns, number))
    return figure


def plot(result: Any, ax: Axes | None = None) -> Axes:
    """Draw a network, a result or the ledger. On given axes, only its main picture."""
    with _drawing(result) as found:
        if ax is not None:
            found[0](ax)
            return ax
        from matplotlib import pyplot

        return _laid_out(result, found, pyplot.figure).axes[0]


def write_picture(
    result: Any, file: Any, format: str | None = None, dpi: int | None = None
) -> None:
    with _drawing(result) as found:
        _laid_out(result, found, Figure).savefig(file, format=format, dpi=dpi)


def save_plot(result: Any, path: PathLike) -> None:
    with replacing(path) as scratch:
        write_picture(result, scratch)
