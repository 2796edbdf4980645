"""A network as its author wrote it: columns of neurons, or the steps of a graph."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from symmorse.exact import Floats
from symmorse.networks import MLP, Graph, Node, architecture, as_written, bottlenecks, normal_form
from symmorse.networks.operations import Affine, Apply, Input
from symmorse.report import wording
from symmorse.report.plots import style
from symmorse.report.plots.panels import draws

MOST_NEURONS = 10
MOST_STEPS = 15


@draws(MLP)
def draw_architecture(network: MLP, ax: Axes) -> None:
    """The given widths, beside those of the normal form where that differs."""
    if isinstance(source := as_written(network), Graph):
        return draw_graph(source, ax)
    form = None if network.is_symbolic else normal_form(network)
    widths, changed = network.layer_widths, form.widths if form and not form.is_unchanged else ()
    tallest = max(*widths, *changed)
    caption = f"{architecture(network)}{', its own normal form' if form and not changed else ''}"
    if network.widths != widths and len(network.widths) <= 11:
        caption += f"\nin the paper's count, {wording.widths(network.widths)}"
    _columns(widths, 0, tallest, caption, ax)
    if changed:
        _columns(changed, len(widths) + 0.5, tallest, f"normal form:\n{architecture(changed)}", ax)
    if bottlenecks(widths) or bottlenecks(changed):
        ax.plot([], [], "s", color=style.VERMILION, ms=10, label="bottleneck")
    ax.margins(0.08, 0.16)
    ax.set_axis_off()
    ax.set_title("Architecture")
    style.legend_below(ax, drop=0)
    return None


def _columns(widths: Sequence[int], left: float, tallest: int, caption: str, ax: Axes) -> None:
    def heights(width: int) -> Floats:
        # Wide layers keep their order on a logarithmic scale.
        scaled = 1 + (MOST_NEURONS - 1) * np.log(width) / np.log(max(tallest, 2))
        count = width if tallest <= MOST_NEURONS else min(width, round(scaled))
        return np.arange(count) - (count - 1) / 2

    columns = [[(left + k, y) for y in heights(width)] for k, width in enumerate(widths)]
    edges = [edge for before, after in pairwise(columns) for edge in product(before, after)]
    ax.add_collection(LineCollection(edges, colors="0.75", linewidths=0.6))
    edge = min(tallest, MOST_NEURONS) / 2
    for k, column in enumerate(columns):
        marker, colour = ("s", style.VERMILION) if k in bottlenecks(widths) else ("o", style.BLUE)
        ax.plot(*np.transpose(column), marker, color=colour, mec="white", ms=13)
        ax.text(left + k, -edge, str(widths[k]), ha="center", va="top", fontsize=12)
    ax.text(left + (len(widths) - 1) / 2, edge, caption, ha="center", va="bottom")
    ax.update_datalim([(left, -edge), (left, edge)])


@draws(Graph)
def draw_graph(graph: Graph, ax: Axes) -> None:
    """From top to bottom. A step that only moves or scales entries is part of an arrow."""
    shown: dict[Node, Node] = {}
    for node in graph.nodes:
        shown[node] = node if _label(node) else shown[node.sources[0]]
    steps = list(dict.fromkeys(shown.values()))
    skipped = steps[MOST_STEPS - 4 : -3] if len(steps) > MOST_STEPS else []
    kept = [node for node in steps if node not in skipped[1:]]
    rows = {node: kept.index(node if node in kept else skipped[0]) for node in steps}
    links = {(rows[shown[source]], rows[node]) for node in steps for source in node.sources}
    boxes = []
    for row, node in enumerate(kept):
        text = f"{len(skipped)} more steps" if node in skipped else _label(node)
        look = {"boxstyle": "round,pad=0.2", "fc": "#e3f1fa", "ec": "0.4"}
        font: dict[str, Any] = {"size": 10, "family": "monospace", "ha": "center", "va": "center"}
        boxes.append(ax.text(0, row, f"{text:^18}", bbox=look, **font))
    for start, end in sorted(link for link in links if link[0] != link[1]):
        arrow = {"arrowstyle": "-|>", "color": "0.3"}
        tail, head = (0.5, 0.0), (0.5, 1.0)
        if end > start + 1:
            arrow |= {"color": style.VERMILION, "connectionstyle": "arc3,rad=-0.6"}
            tail, head = (1.02, 0.3), (1.02, 0.7)
        ax.annotate("", head, tail, boxes[end], boxes[start], arrowprops=arrow)
    ax.set(xlim=(-0.8, 1), ylim=(len(kept) - 0.5, -0.5))
    ax.set_axis_off()
    ax.set_title("Architecture")


def _label(node: Node) -> str:
    match node:
        case Input():
            return f"input, {node.size}"
        case Apply():
            return ", ".join(dict.fromkeys(map(str, node.functions)))[:18]
        case Affine(is_dense=True):
            return f"dense, {node.size}"
    return {"skip connection": "+", None: ""}.get(node.kind, str(node.kind))
