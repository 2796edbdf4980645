"""The dependency graph of the statements, and survey bars."""

from functools import partial
from itertools import groupby
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from symmorse.report.plots import style
from symmorse.report.plots.panels import Panel, panels
from symmorse.statements import Ledger, Standing
from symmorse.surveys import Survey


@panels.register
def _of_ledger(ledger: Ledger) -> list[Panel]:
    return [partial(draw_dependencies, ledger, printed) for printed in (False, True)]


def draw_dependencies(ledger: Ledger, printed: bool, ax: Axes) -> None:
    """Statements that use or are used by another, from left to right, paper by paper."""
    graph = ledger.graph(printed)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    false = {name for name in graph if ledger[name].standing == Standing.FALSE}
    leaning = {name for source in false for name in nx.descendants(graph, source)} - false
    places: dict[str, tuple[float, float]] = {}
    left = 0.0
    for _, names in groupby((t.id for t in ledger if t.id in graph), lambda name: name[:2]):
        layout = _layered(graph.subgraph(names))
        places |= {name: (left + x, y) for name, (x, y) in layout.items()}
        left = max(x for x, _ in places.values()) + 1.3

    kinds: list[tuple[str, set[str], dict[str, Any]]] = [
        ("false as printed", false, {"fc": style.VERMILION, "ec": "black", "lw": 2}),
        (
            "its proof leans on one",
            leaning,
            {"fc": style.YELLOW, "ec": "black", "ls": "--"},
        ),
        ("others", set(graph) - false - leaning, {"fc": "white", "ec": "0.5"}),
    ]
    for source, target in graph.edges:
        is_tainted = source in false | leaning
        (x0, y0), (x1, y1) = places[source], places[target]
        arrow = {"arrowstyle": "-|>", "color": style.VERMILION if is_tainted else "0.7"}
        arrow["connectionstyle"] = f"arc3,rad={0.12 * (x1 - x0 > 1.5)}"  # round the nodes between
        ax.annotate("", (x1 - 0.3, y1), (x0 + 0.3, y0), arrowprops=arrow, zorder=1 + is_tainted)
    for _, members, look in kinds:
        for name in members:
            colour = "white" if name in false else "black"
            box = {"boxstyle": "round,pad=0.2", **look}
            ax.text(*places[name], name, ha="center", va="center", size=10, c=colour, bbox=box)
    ax.set(xlim=(-0.5, left - 0.8), ylim=(1.02, -0.02))
    ax.set_axis_off()
    ax.set_title(f"What each {'printed proof' if printed else 'proof here'} uses")
    style.legend_below(ax, [Patch(label=label, **look) for label, _, look in kinds], drop=0)


def _layered(graph: nx.DiGraph[str]) -> dict[str, tuple[float, float]]:
    """Columns by depth, each sorted towards its neighbours so that few arrows cross."""
    columns = [sorted(names) for names in nx.topological_generations(graph)]
    height: dict[str, float] = {}

    def pull(name: str) -> float:
        near = [height[other] for other in nx.all_neighbors(graph, name) if other in height]
        return sum(near) / len(near) if near else 0.5

    for column in columns * 8:
        column.sort(key=pull)
        height |= {name: (k + 0.5) / len(column) for k, name in enumerate(column)}
    return {name: (x, height[name]) for x, column in enumerate(columns) for name in column}


def draw_tally(result: Survey, name: str, tally: dict[str, int], ax: Axes) -> None:
    """Shares with their confidence intervals."""
    shares = np.array(list(tally.values())) / max(1, len(result.rows))
    errors = abs(np.array([result.interval(count) for count in tally.values()]).T - shares)
    colours = ["0.75" if key == "undecided" else style.SKY for key in tally]
    labels = [key if key != "undecided" or len(tally) <= 5 else "?" for key in tally]
    ax.bar(labels, shares, yerr=errors, color=colours, capsize=4)
    ax.set(xlabel=name + " (? is undecided)" * ("?" in labels), ylabel="share, with 95% interval")
    shape = "-".join(map(str, result.population.widths))
    ax.set_title(f"{len(result.rows):,} random {shape} {result.population.activation} networks")
