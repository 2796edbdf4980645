"""The merge tree, the connections on the landscape, and the Betti numbers of the classes."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from symmorse.analysis.shape import Shape
from symmorse.exact import Floats
from symmorse.networks import Network, has_flow, layered
from symmorse.regions import Component, DecisionRegions
from symmorse.report.of_topology import bar_name, kind_of_cell
from symmorse.report.plots import classes, landscape, sampling, style
from symmorse.report.plots.panels import Panel, draws, panels
from symmorse.topology import Barcode, BettiNumbers, CriticalCells, Extrema

MOST_NAMED = 24
MOST_TITLED = 3
"""Classes whose Betti numbers fit in a title."""
_LABEL = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}


@panels.register
def _of_shape(result: Shape) -> list[Panel]:
    is_joined = result.barcode and result.barcode.complete
    scalar = result.barcode if is_joined else result.extrema or result.critical_cells
    return [*panels(result.betti_numbers), *panels(scalar)]


@panels.register
def _of_barcode(result: Barcode) -> list[Panel]:
    tree = [partial(draw_merge_tree, result)] if result.complete else []
    return [*tree, partial(draw_connections, result)]


def _mark(ax: Axes, places: Floats, kind: str, label: str = "") -> None:
    marker, colour = landscape.MARKS[kind]
    if len(places):
        look: dict[str, Any] = {"color": colour, "mec": "black", "ms": 11, "label": label or kind}
        ax.plot(*places.T, marker, clip_on=False, zorder=5, **look)


def draw_merge_tree(result: Barcode, ax: Axes) -> None:
    """Each bar stands beside the one that it joins, the first to join the nearest: none cross."""
    bars = result.bars
    births = np.array([np.mean(bar.birth) for bar in bars])
    deaths = np.array([np.mean(bar.death or bar.birth) for bar in bars])
    deaths[0] = deaths.max() + (np.ptp([*births, *deaths]) or 1) / 8
    branches: list[list[int]] = [[] for _ in bars]
    for k in sorted(range(1, len(bars)), key=deaths.__getitem__):
        branches[bars[k].joins or 0].append(k)
    rows: dict[int, list[int]] = {}
    for k in reversed(range(len(bars))):
        rows[k] = [k]
        for turn, branch in enumerate(branches[k]):
            rows[k] = rows[k] + rows[branch] if turn % 2 else rows[branch] + rows[k]
    places = np.argsort(rows[0])
    ax.vlines(places, births, deaths, color="black", lw=2)
    ax.hlines(deaths[1:], places[1:], places[[bar.joins or 0 for bar in bars[1:]]], color="black")
    _mark(ax, np.column_stack([places, births]), "minimum")
    _mark(ax, np.column_stack([places, deaths])[1:], "saddle")
    named = range(len(bars) * (len(bars) <= MOST_NAMED))
    ax.set_xticks(places[named], list(map(bar_name, named)), rotation=90 * (len(bars) > 10))
    ax.set(ylabel="Φ", title="Merge tree of the sublevel sets")
    style.legend_below(ax)


class _Backdrop:
    """The graph for one input, the contours for two, and otherwise the first two axes."""

    def __init__(self, network: Network, shown: Floats, title: str, ax: Axes) -> None:
        self._network = network
        sides, inputs = sampling.window(network, shown), network.inputs
        if inputs == 1:
            (ticks,), x = sampling.grid(sides, 1000)
            ax.plot(ticks, sampling.values(network, x)[0], color="black")
        elif inputs == 2:
            landscape.draw_contours(network, sides, ax)
        else:
            ax.set(xlim=sides[0], ylim=sides[1])
        ax.set(xlabel="x", ylabel="Φ(x)") if inputs == 1 else ax.set(xlabel="x₁", ylabel="x₂")
        ax.set_title(title + f", projected from R^{inputs}" * (inputs > 2))

    def places(self, points: object) -> Floats:
        x = np.array(points, dtype=float).reshape(-1, self._network.inputs)
        if self._network.inputs == 1 and len(x):
            return np.column_stack([x, sampling.values(self._network, x.T)[0]])
        return x[:, :2]


def draw_connections(result: Barcode, ax: Axes) -> None:
    network = result.network
    title = "Which saddle joins which minima" + ("" if result.complete else " (undecided)")
    backdrop = _Backdrop(network, np.zeros((0, network.inputs)), title, ax)
    merging = {bar.saddle for bar in result.bars}
    for connection in result.connections if network.inputs > 1 else ():
        merges = connection.saddle in merging or not result.complete
        for way in connection.ways:
            look = "-" if merges else ":"
            ax.plot(*backdrop.places(way).T, look, color=style.VERMILION, lw=2, clip_on=False)
    if any(c.saddle not in merging for c in result.connections) and result.complete:
        ax.plot([], [], ":", color=style.VERMILION, lw=2, label="closes a loop")
    for index, kind in enumerate(("minimum", "saddle")):
        _mark(ax, backdrop.places([p.x for p in result.points if p.index == index]), kind)
    for k, bar in enumerate(result.bars[:MOST_NAMED]):
        (spot,) = backdrop.places(bar.minimum.x)
        inward = np.where(spot < np.mean([ax.get_xlim(), ax.get_ylim()], 1), 1, -1) * (22, 16)
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
        ax.annotate(bar_name(k), spot, inward, fontsize=12, bbox=_LABEL, zorder=6, **place)
    style.legend_below(ax)


@draws(Extrema)
def draw_extrema(result: Extrema, ax: Axes) -> None:
    title = "Extrema on the closed box" + ("" if result.complete else " (best so far)")
    backdrop = _Backdrop(result.network, np.zeros((0, result.network.inputs)), title, ax)
    _mark(ax, backdrop.places(result.minimum.x), "minimum")
    _mark(ax, backdrop.places(result.maximum.x), "maximum")
    style.legend_below(ax)


@draws(CriticalCells)
def draw_critical_cells(result: CriticalCells, ax: Axes) -> None:
    points = sampling.floats([cell.point for cell in result.cells], result.network.inputs)
    title = "Critical vertices and flat cells" + ("" if result.complete else " (undecided)")
    backdrop = _Backdrop(result.network, points, title, ax)
    kinds = np.array(list(map(kind_of_cell, result.cells)))
    for kind in sorted(set(kinds.tolist())):
        mark = kind if kind in landscape.MARKS else "degenerate"
        _mark(ax, backdrop.places(points[kinds == kind]), mark, kind)
    style.legend_below(ax)


@draws(BettiNumbers)
def draw_betti_numbers(result: BettiNumbers, ax: Axes) -> None:
    """The classes for up to three inputs; otherwise a bar per class and degree."""
    network = result.network
    if network.inputs <= 3:
        pieces = tuple(Component(piece.label, piece.point) for piece in result.components)
        drawn = network if has_flow(network) else layered(network)
        classes.draw_regions(DecisionRegions(drawn, (), result.verdict, pieces), ax)
        numbers = ("?" if b is None else f"({', '.join(map(str, b))})" for b in result.classes)
        is_short = network.outputs <= MOST_TITLED
        ax.set_title(f"Betti numbers: {', '.join(numbers)}" if is_short else "Components")
        return
    known = {label: betti for label, betti in enumerate(result.classes) if betti is not None}
    used = (k + 1 for betti in known.values() for k, b in enumerate(betti) if b)
    degrees, width = np.arange(max([3, *used])), 0.8 / max(1, len(known))
    for turn, (label, betti) in enumerate(known.items()):
        colour = style.CLASS_COLOURS[label % len(style.CLASS_COLOURS)]
        places = degrees - 0.4 + width * (turn + 0.5)
        drawn_bars = ax.bar(
            places, betti[: len(degrees)], width, color=colour, label=f"class {label}"
        )
        ax.bar_label(drawn_bars)
    ax.set_xticks(degrees, [f"b{k}" for k in degrees])
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title("Betti numbers" + ("" if result.complete else " (some are undecided)"))
    style.legend_below(ax)
