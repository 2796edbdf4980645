"""The graph or the contours of Φ, with its critical points."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from symmorse.exact import Floats
from symmorse.morse import CriticalPoints, MorseClass
from symmorse.networks import Network, has_flow, layered
from symmorse.report import wording
from symmorse.report.of_analysis import kind_of
from symmorse.report.plots import sampling, style, surfaces
from symmorse.report.plots.classes import draw_kinks
from symmorse.report.plots.panels import draws

MARKS = {
    "minimum": ("v", style.BLUE),
    "saddle": ("X", style.YELLOW),
    "maximum": ("^", style.VERMILION),
    "degenerate": ("D", style.PINK),
}


@draws(CriticalPoints)
def draw_critical_points(result: CriticalPoints, ax: Axes) -> None:
    network, canvas, where = result.network, ax, ""
    places = np.array([point.x for point in result.points]).reshape(-1, network.inputs)
    sides = sampling.window(network, places)
    if network.inputs == 1:
        (ticks,), x = sampling.grid(sides, 1000)
        ax.plot(ticks, sampling.values(network, x)[0], color="black")
        places = np.column_stack([places, [np.mean(point.value) for point in result.points]])
    elif network.inputs == 2:
        heights = draw_contours(network, sides, ax)
        if result.morse_class == MorseClass.C3 and not (result.complete or result.constant):
            _critical_curves(heights, sides, ax)
    elif network.inputs == 3:
        canvas = _level_surface(result, sides, ax)
    elif result.points:
        ax.set(xlim=sides[0], ylim=sides[1])
        where, places = f"projected from R^{network.inputs}", places[:, :2]
    else:
        plane, where = sampling.on_central_plane(network)
        draw_contours(plane, sampling.window(plane, places[:, :2]), ax)
    for index in sorted({point.index for point in result.points}, key=str):
        chosen = [point.index == index for point in result.points]
        kind = kind_of(result.points[chosen.index(True)])
        marker, colour = MARKS[kind]
        if kind == "saddle":
            marker = "XPsph"[((index or 1) - 1) % 5]
        label = kind if index is None else f"{kind} (index {index})"
        canvas.plot(
            *places[chosen].T,
            marker,
            color=colour,
            mec="black",
            ms=12 if canvas is ax else 8,
            label=label,
            zorder=9,
        )
    if canvas is ax:
        _open_boxes(result, ax)
    count = wording.counted(len(result.points), "critical point")
    if not result.complete:
        count = f"at least {count}" if result.points else "no critical point found so far"
    known = f"Class {result.morse_class}" if result.morse_class else "Class undecided"
    is_linear = not has_flow(network) and layered(network).is_piecewise_linear
    title = (
        "The piecewise-linear landscape"
        if is_linear and not result.morse_class
        else f"{known}: {count}"
    )
    ax.set_title(f"{title}\n{where}".strip())
    ax.set(xlabel="x", ylabel="Φ(x)") if network.inputs == 1 else ax.set(xlabel="x₁", ylabel="x₂")
    style.legend_below(ax, canvas.get_legend_handles_labels()[0], drop=0.13 * (canvas is ax))


def _level_surface(result: CriticalPoints, sides: Floats, ax: Axes) -> Any:
    """Just below the lowest saddle, where the wells are apart; else round a fifth of the box."""
    heights = sampling.values(result.network, surfaces.lattice(sides))[0]
    saddles = [point.value[0] for point in result.points if point.index == 1]
    level = (
        0.9 * min(saddles) + 0.1 * np.nanmin(heights) if saddles else np.nanquantile(heights, 0.2)
    )
    space = surfaces.space_in(ax, sides)
    surfaces.draw(surfaces.quadrilaterals(level - heights, sides), style.SKY, space, 0.6)
    space.plot([], [], [], "s", color=style.SKY, ms=10, label=f"Φ = {level:.3g}")
    return space


def _critical_curves(heights: Floats, sides: Floats, ax: Axes) -> None:
    """One point of such a curve is proved; the floats draw the rest."""
    flat = sampling.may_vanish(np.array(np.gradient(heights)))
    flat[[0, -1]] = flat[:, [0, -1]] = False
    _, x = sampling.grid(sides, len(heights))
    ax.plot(
        *x[:, flat.ravel()], "o", color=style.PINK, ms=3, mew=0, label="∇Φ ≈ 0", rasterized=True
    )


def draw_contours(network: Network, sides: Floats, ax: Axes) -> Floats:
    count = sampling.resolution(network, 300)
    ticks, x = sampling.grid(sides, count)
    height = sampling.values(network, x).reshape(count, count)
    # Levels of equal area show shallow wells that equal steps would miss.
    finite = height[np.isfinite(height)]
    levels = np.unique(np.quantile(finite, np.linspace(0, 1, 22))) if finite.size else finite
    if len(levels) > 2:
        shades = colormaps["Blues_r"](np.linspace(0.35, 1, len(levels) - 1))
        filled = ax.contourf(*ticks, height, levels, colors=shades)
        ax.contour(*ticks, height, levels, colors="0.35", linewidths=0.4, linestyles="solid")
        ax.figure.colorbar(filled, ax=ax, format="%.3g", pad=0.02).ax.set_title("Φ")
    draw_kinks(network, sides, ax)
    ax.set(xlim=sides[0], ylim=sides[1])
    return height


def _open_boxes(result: CriticalPoints, ax: Axes) -> None:
    if not result.open_boxes:
        return
    boxes = np.array(result.open_boxes).clip(-sampling.LARGEST, sampling.LARGEST)
    is_line = result.network.inputs == 1
    heights = np.tile(ax.get_ylim(), (len(boxes), 1)) if is_line else boxes[:, 1]
    shapes = [
        Rectangle((left, bottom), right - left, top - bottom)
        for (left, right), (bottom, top) in zip(boxes[:, 0], heights, strict=True)
    ]
    look: dict[str, Any] = {"facecolor": "none", "edgecolor": style.ORANGE, "hatch": "///"}
    ax.add_collection(PatchCollection(shapes, **look), autolim=False)
    ax.fill([], [], label="undecided", **look)
