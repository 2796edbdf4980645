"""Pictures of results. Curves and colours are sampled in floats; marked points are proved."""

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
from symmorse.morse import CriticalPoints
from symmorse.networks import MLP, NeuralODE, NormalForm
from symmorse.regions.result import DecisionPath, DecisionRegions
from symmorse.report.plots import classes, diagrams, families, landscape, style, topology  # noqa: F401 (some only register their pictures)
from symmorse.report.plots.panels import Panel, draws, panels
from symmorse.statements import Checks, Ledger
from symmorse.surveys import Survey

draws(MLP)(diagrams.draw_architecture)
draws(CriticalPoints)(landscape.draw_critical_points)
draws(DecisionRegions)(classes.draw_regions)
draws(DecisionPath)(classes.draw_path)
draws(Ledger)(diagrams.draw_dependencies)
panels.register(Checks, lambda checks: panels(checks.network))
panels.register(NormalForm, lambda form: panels(form.source))


@panels.register
def _of_flow(network: NeuralODE) -> list[Panel]:
    return [] if network.is_symbolic else [partial(landscape.draw_trajectories, network)]


@panels.register
def _of_analysis(result: Analysis) -> list[Panel]:
    is_small = result.network.inputs <= 2
    critical = result.critical_points
    has_points = critical and (critical.points or (is_small and not result.linear_regions))
    parts = [is_small and result.regions, has_points and critical, result.network]
    return [panel for part in parts for panel in panels(part)]


@panels.register
def _of_survey(result: Survey) -> list[Panel]:
    tallies = {
        "class": result.classes,
        "critical points": result.critical_points,
        "components": result.components,
    }
    return [partial(diagrams.draw_tally, result, k, v) for k, v in tallies.items() if v]


@contextmanager
def _drawing(result: Any) -> Iterator[list[Panel]]:
    if not (found := panels(result)):
        raise InputError(f"there is no picture of this {type(result).__name__}")
    with matplotlib.rc_context(style.SETTINGS), np.errstate(all="ignore"):
        yield found


def _laid_out(result: Any, found: list[Panel], make_figure: Callable[..., Figure]) -> Figure:
    size = (14, 8) if isinstance(result, Ledger) else (1 + 6.5 * len(found), 6)
    figure = make_figure(figsize=size, layout="constrained")
    for panel, ax in zip(found, figure.subplots(1, len(found), squeeze=False)[0], strict=True):
        panel(ax)
    return figure


def plot(result: Any, ax: Axes | None = None) -> Axes:
    """Draw a network, a result or the ledger. On given axes, only its main picture."""
    with _drawing(result) as found:
        if ax is not None:
            found[0](ax)
            return ax
        from matplotlib import pyplot

        return _laid_out(result, found, pyplot.figure).axes[0]


def write_picture(result: Any, file: Any, format: str | None = None) -> None:
    with _drawing(result) as found:
        _laid_out(result, found, Figure).savefig(file, format=format)


def save_plot(result: Any, path: PathLike) -> None:
    with replacing(path) as scratch:
        write_picture(result, scratch)
