"""Architectures, the dependency graph of the statements, and survey bars."""

from collections.abc import Sequence
from itertools import groupby, pairwise, product
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from symmorse.exact import Floats
from symmorse.networks import MLP, architecture, bottlenecks, normal_form
from symmorse.report.plots import style
from symmorse.statements import Ledger, Standing
from symmorse.surveys import Survey

MOST_NEURONS = 10


def draw_architecture(network: MLP, ax: Axes) -> None:
    """Kuehn and Kuntz's widths, beside those of the normal form where that differs."""
    form = None if network.is_symbolic else normal_form(network)
    changed = form.widths if form and not form.is_unchanged else ()
    tallest = max(*network.widths, *changed)
    own = ", its own normal form" if form and not changed else ""
    # A block with no W̃ of its own passes its neurons straight on.
    blocks = enumerate(network.blocks)
    straight = {
        2 * k + 1 for k, block in blocks if all(block.outer is not x for x in network.layers)
    }
    _columns(network.widths, straight, 0, tallest, f"{architecture(network)}{own}", ax)
    if changed:
        caption = f"normal form:\n{architecture(changed)}"
        _columns(changed, set(), len(network.widths) + 0.5, tallest, caption, ax)
    if bottlenecks(network.widths) or bottlenecks(changed):
        ax.plot([], [], "s", color=style.VERMILION, ms=10, label="bottleneck")
    ax.margins(0.08, 0.16)
    ax.set_axis_off()
    ax.set_title("Architecture")
    style.legend_below(ax, drop=0)


def _columns(
    widths: Sequence[int], straight: set[int], left: float, tallest: int, caption: str, ax: Axes
) -> None:
    def heights(width: int) -> Floats:
        # Wide layers keep their order on a logarithmic scale.
        scaled = 1 + (MOST_NEURONS - 1) * np.log(width) / np.log(max(tallest, 2))
        count = width if tallest <= MOST_NEURONS else min(width, round(scaled))
        return np.arange(count) - (count - 1) / 2

    columns = [[(left + k, y) for y in heights(width)] for k, width in enumerate(widths)]
    edges: list[Any] = []
    for k, (before, after) in enumerate(pairwise(columns)):
        edges += zip(before, after, strict=True) if k in straight else product(before, after)
    ax.add_collection(LineCollection(edges, colors="0.75", linewidths=0.6))
    edge = min(tallest, MOST_NEURONS) / 2
    for k, column in enumerate(columns):
        marker, colour = ("s", style.VERMILION) if k in bottlenecks(widths) else ("o", style.BLUE)
        ax.plot(*np.transpose(column), marker, color=colour, mec="white", ms=13)
        ax.text(left + k, -edge, str(widths[k]), ha="center", va="top", fontsize=12)
    ax.text(left + (len(widths) - 1) / 2, edge, caption, ha="center", va="bottom")
    ax.update_datalim([(left, -edge), (left, edge)])


def draw_dependencies(ledger: Ledger, ax: Axes) -> None:
    """Statements that use or are used by another, from left to right, paper by paper."""
    graph = ledger.graph()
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
            "its printed proof leans on one",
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
    ax.set_title("What each printed proof uses")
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
