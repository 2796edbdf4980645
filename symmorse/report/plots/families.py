"""Bifurcation and phase diagrams. Cells are proved; each branch joins proved points."""

from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from symmorse.analysis.families import FamilyAnalysis
from symmorse.budget import Budget
from symmorse.enclosure.box_sets import rounded_outward
from symmorse.families.branches import branches
from symmorse.families.result import Cause, Counts, Diagram
from symmorse.report import notation
from symmorse.report.of_families import counts_text, open_percentage, shares_by_counts
from symmorse.report.plots import style
from symmorse.report.plots.panels import Panel, panels

_SECONDS_FOR_BRANCHES = 15
_MOST_NAMED = 10
_LONGEST_LABEL = 14
_HATCHES = ("", "..", "//", "xx")


@panels.register
def _of_family(result: FamilyAnalysis) -> list[Panel]:
    parts = (result.diagram, result.regions, result.critical_points)
    return [panel for part in parts for panel in panels(part)] or panels(result.network)


@panels.register
def _of_diagram(diagram: Diagram) -> list[Panel]:
    return [partial(draw_bifurcations if len(diagram.symbols) == 1 else draw_phases, diagram)]


def _looks(diagram: Diagram, alpha: float) -> dict[Counts, dict[str, Any]]:
    looks = cycle((colour, hatch) for hatch in _HATCHES for colour in style.CLASS_COLOURS[:-1])
    return {
        counts: {"facecolor": (colour, alpha), "hatch": hatch, "linewidth": 0}
        for counts, (colour, hatch) in zip(shares_by_counts(diagram), looks, strict=False)
    }


def _legend(ax: Axes, looks: dict[Counts, dict[str, Any]], more: list[Any]) -> None:
    named = [Patch(label=counts_text(counts), **look) for counts, look in looks.items()]
    ax.legend(
        handles=[*named[:_MOST_NAMED], *more],
        loc="upper center",
        bbox_to_anchor=(0.5, -0.13),
        ncols=2,
        fontsize=11,
    )


def draw_bifurcations(diagram: Diagram, ax: Axes) -> None:
    """The first coordinate of each critical point against the parameter."""
    looks, n = _looks(diagram, 0.22), diagram.network.inputs
    for cell in diagram.cells:
        ax.axvspan(*cell.box[0], **looks[cell.indices])
    kinds = {0: ("minimum", style.BLUE, "-"), n: ("maximum", style.VERMILION, "--")}
    lines = {}
    for index, curve in branches(diagram, Budget(_SECONDS_FOR_BRANCHES)):
        name, colour, dashes = kinds.get(index, ("saddle", "black", ":"))
        (lines[name],) = ax.plot(*curve[:, :2].T, dashes, color=colour, linewidth=2, label=name)
    events = [gap for gap in diagram.gaps if gap.cause is not Cause.UNDECIDED][:_MOST_NAMED]
    for gap in events:
        ax.axvline(gap.range[0], color=style.GREY, linewidth=1)
    exact = ("" if gap.exact is None else notation.inline(gap.exact) for gap in events)
    labels = [
        f"{gap.cause}\n{text}" if 0 < len(text) <= _LONGEST_LABEL else gap.cause.split()[0]
        for gap, text in zip(events, exact, strict=True)
    ]
    top = ax.secondary_xaxis("top")
    top.set_xticks(
        [gap.range[0] for gap in events], labels, fontsize=11, rotation=90 * (len(events) > 3)
    )
    ax.set(xlim=rounded_outward(diagram.ranges)[0], xlabel=diagram.symbols[0])
    ax.set_ylabel("critical point x" if n == 1 else "x₁ of each critical point")
    _legend(ax, looks, list(lines.values()))


def draw_phases(diagram: Diagram, ax: Axes) -> None:
    """With a third symbol, the slice through the middle of its range."""
    looks, region = _looks(diagram, 0.75), rounded_outward(diagram.ranges)
    middle = region[2:].mean(1)
    for counts, look in looks.items():
        boxes = np.array([cell.box for cell in diagram.cells if cell.indices == counts])
        boxes = boxes[((boxes[:, 2:, 0] <= middle) & (middle < boxes[:, 2:, 1])).all(1)]
        corners = np.stack([boxes[:, 0, [0, 1, 1, 0]], boxes[:, 1, [0, 0, 1, 1]]], -1)
        ax.add_collection(PolyCollection(list(corners), antialiased=False, rasterized=True, **look))
    where = "".join(
        f" at {name} = {t:g}" for name, t in zip(diagram.symbols[2:], middle, strict=True)
    )
    ax.set(xlim=region[0], ylim=region[1], xlabel=diagram.symbols[0], ylabel=diagram.symbols[1])
    ax.set_title(f"Critical points{where}")
    label = f"left open: {open_percentage(diagram)}"
    _legend(ax, looks, [Patch(facecolor="white", edgecolor=style.GREY, label=label)])
