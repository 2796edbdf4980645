"""The picture of a counterexample: what an analysis of its network shows, with its point."""

from functools import partial

from matplotlib.axes import Axes

from symmorse.analysis.analyze import analyze
from symmorse.budget import Budget
from symmorse.exact import Vector
from symmorse.report.plots.panels import Panel, panels
from symmorse.statements import SearchResult

STEPS = 200_000


def _with_the_point(panel: Panel, x: Vector, ax: Axes) -> None:
    panel(ax)
    if len(x) == 1:
        ax.axvline(float(x[0]), color="black", linestyle="--", linewidth=1)
    else:
        ax.plot(*map(float, x), marker="+", markersize=22, color="black")


@panels.register
def _of_search(result: SearchResult) -> list[Panel]:
    case = result.counterexample or {}
    if (network := case.get("network")) is None:
        return []
    found = panels(analyze(network, timeout=Budget(steps=STEPS)))
    # With more inputs, or nothing but a diagram, no panel shows the input space.
    if "x" in case and network.inputs <= 2 and len(found) > 1:
        found[0] = partial(_with_the_point, found[0], case["x"])
    return found
