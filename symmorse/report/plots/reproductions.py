"""The papers' figures, redrawn from the networks of their examples."""

from functools import partial

from matplotlib.axes import Axes

from symmorse.report.plots.panels import Panel, panels
from symmorse.statements import Reproduction, ledger


@panels.register
def _of_reproduction(result: Reproduction) -> list[Panel]:
    figures = ((step.figure, panels(step.formula)) for step in result.steps if step.figure)
    return [partial(_captioned, caption, found[0]) for caption, found in figures if found]


@panels.register(list)
def _of_several(results: list[Reproduction]) -> list[Panel]:
    if len(results) == len(ledger()):
        return panels(ledger())
    return [panel for result in results for panel in panels(result)]


def _captioned(caption: str, panel: Panel, ax: Axes) -> None:
    panel(ax)
    ax.set_title(f"{caption}\n{ax.get_title()}")
