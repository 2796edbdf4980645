"""Decision regions with their components, linear regions and paths."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy import ndimage

from symmorse.enclosure.rounding import Mask
from symmorse.exact import Floats
from symmorse.networks import Network, has_flow, layered
from symmorse.networks.walk import estimates
from symmorse.regions.result import Component, DecisionPath, DecisionRegions
from symmorse.report import wording
from symmorse.report.plots import sampling, style, surfaces
from symmorse.report.plots.panels import draws

PIXELS = 500
KINK_TICKS = 160
MOST_KINKS = 400
MOST_NAMED = 40
ROOM_FOR_A_NAME = 0.025
"""As a share of the side of the picture."""
TINTS = (0.1, 0.62, -0.3, 0.38, 0.8, -0.14)
"""Towards white, or if negative towards black."""
TIE_COLOUR = "#9b0032"


def _colour(label: int, tint: float = TINTS[0]) -> Floats:
    base = np.array(to_rgb(style.CLASS_COLOURS[label % len(style.CLASS_COLOURS)]))
    return np.asarray(base + tint * (1 - base if tint > 0 else base))


@draws(DecisionRegions)
def draw_regions(result: DecisionRegions, ax: Axes) -> None:
    network, where = result.network, ""
    places = sampling.floats([piece.point for piece in result.components], network.inputs)
    sides, legend = sampling.window(network, places), _class_patches(network)
    if network.inputs == 3:
        legend = _surfaces(network, sides, ax)
    elif network.inputs > 3:
        plane, where = sampling.on_central_plane(network)
        legend += _paint(plane, sampling.window(plane, places[:, :2]), (), ax)
    else:
        legend += _paint(network, sides, result.components, ax)
    counts = ", ".join(f"{'' if least == most else '≥'}{least}" for least, most in result.bounds)
    cells = result.linear_regions
    detail = "" if cells is None else f" ({wording.counted(cells, 'linear region')})"
    ax.set_title(f"Components per class: {counts}{detail}" + (f"\nshown {where}" if where else ""))
    style.legend_below(ax, legend, drop=0 if network.inputs == 3 else 0.13)


def _class_patches(network: Network) -> list[Artist]:
    return [Patch(color=tuple(_colour(k)), label=f"class {k}") for k in range(network.outputs)]


def _lead(outputs: Floats, label: int) -> Floats:
    return np.asarray(outputs[label] - np.delete(outputs, label, axis=0).max(0))


def _surfaces(network: Network, sides: Floats, ax: Axes) -> list[Artist]:
    """The boundary of each class but the largest, which fills the rest of the box."""
    outputs = sampling.values(network, surfaces.lattice(sides))
    largest = int(np.bincount(outputs.argmax(0)).argmax())
    others = [label for label in range(network.outputs) if label != largest]
    faces = [surfaces.quadrilaterals(_lead(outputs, label), sides) for label in others]
    colours = np.repeat([_colour(label) for label in others], list(map(len, faces)), axis=0)
    surfaces.draw(np.concatenate(faces), colours, surfaces.space_in(ax, sides))
    legend: list[Artist] = [
        Patch(color=tuple(_colour(k)), label=f"boundary of class {k}") for k in others
    ]
    return [*legend, Patch(fc="white", ec="0.5", label=f"class {largest}: the rest")]


def _paint(network: Network, sides: Floats, pieces: Sequence[Component], ax: Axes) -> list[Artist]:
    """Each component gets a tint and a name. Returns what the legend must say of ties."""
    pixels = sampling.resolution(network, PIXELS)
    ticks, x = sampling.grid(sides, pixels)
    outputs = sampling.values(network, x).reshape(network.outputs, -1, pixels)
    second, best = np.sort(outputs, axis=0)[-2:]
    winner = np.where(best > second, outputs.argmax(0), -1)
    if network.inputs == 1:
        ax.plot(ticks[0], outputs[:, 0].T, color="black", lw=1.5)
        ax.set(xlabel="x", ylabel="outputs")
    else:
        draw_kinks(network, sides, ax)
        ax.set(xlabel="x₁", ylabel="x₂")
    frame = np.array([sides[0], ax.get_ylim() if network.inputs == 1 else sides[1]])
    image, has_cut = np.ones((*winner.shape, 3)), False
    names = [*wording.piece_names(piece.label for piece in pieces)]
    for label in range(network.outputs):
        own = {name: p.point for name, p in zip(names, pieces, strict=True) if p.label == label}
        inside, lead = winner == label, _lead(outputs, label)
        # A tie with the class on both sides is thinner than a pixel, and changes no sign.
        cut = sampling.may_vanish(lead[None]) & inside & (len(own) > 1)
        image[inside] = _colour(label)
        points = sampling.floats(list(own.values()), network.inputs)
        patches = _patches(inside & ~cut, (points - sides[:, 0]) / np.ptp(sides, axis=1))
        for number, (name, patch, point) in enumerate(zip(own, patches, points, strict=True)):
            image[patch] = _colour(label, TINTS[number % len(TINTS)])
            if names.index(name) < MOST_NAMED:
                _name(name, patch, point, frame, ax)
        borders = ndimage.binary_dilation((winner != label) & (winner >= 0), iterations=2)
        thin = (cut | ((winner < 0) & ndimage.binary_closing(inside))) & ~borders
        thin &= ~ndimage.binary_dilation(ndimage.binary_erosion(winner < 0), iterations=3)
        if thin.sum() > len(thin) // 10:  # a few pixels come from corners
            has_cut, image[ndimage.binary_dilation(thin)] = True, to_rgb(TIE_COLOUR)
        if network.inputs == 2 and inside.any() and not inside.all():
            ax.contour(*ticks, lead, [0], colors="black", linewidths=1.2)
    extent = frame[0, 0], frame[0, 1], frame[1, 0], frame[1, 1]
    ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="antialiased")
    ties: list[Artist] = [
        Line2D([], [], color=TIE_COLOUR, lw=3, label="a tie between pieces")
    ] * has_cut
    is_wide = ndimage.binary_erosion(winner < 0, border_value=1).any()
    return ties + [Patch(fc="white", ec="0.5", label="tied")] * bool(is_wide)


def _patches(inside: Mask, shares: Floats) -> list[Mask]:
    """Per point, given in shares of the window, the patch of pixels that holds or adjoins it."""
    if not inside.any():
        return [inside] * len(shares)
    numbered, _ = ndimage.label(inside)
    distance, nearest = ndimage.distance_transform_edt(~inside, return_indices=True)
    found: list[int] = []
    for column, *row in (shares.clip(0, 1) * (inside.shape[1] - 1)).round().astype(int):
        pixel = int(*row), column
        number = numbered[*nearest[:, *pixel]] if distance[pixel] <= 3 else -1
        found.append(-1 if number in found else number)
    return [numbered == number for number in found]


def _name(name: str, patch: Mask, point: Floats, frame: Floats, ax: Axes) -> None:
    """At the deepest place in the patch, or beside a piece that is too small to hold its name."""
    look: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 12}
    look["bbox"] = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}
    patch = np.broadcast_to(patch, (patch.shape[1],) * 2)
    depth = ndimage.distance_transform_edt(np.pad(patch, 1))[1:-1, 1:-1] / len(patch)
    deepest = np.argwhere(depth == depth.max())
    spot = frame[:, 0] + np.ptp(frame, axis=1) * deepest[len(deepest) // 2][::-1] / (len(patch) - 1)
    if depth.max() >= ROOM_FOR_A_NAME:
        ax.text(spot[0], spot[1], name, **look)
        return
    spot = spot if patch.any() else np.append(point, frame[1].mean())[:2]
    inward = np.where(spot < frame.mean(1), 28, -28)
    arrow = {"arrowstyle": "->", "shrinkB": 0}
    ax.annotate(
        name, tuple(spot), tuple(inward), textcoords="offset points", arrowprops=arrow, **look
    )


def draw_kinks(network: Network, sides: Floats, ax: Axes) -> None:
    if has_flow(network):
        return
    chain = layered(network)
    if not chain.is_piecewise_linear or sum(chain.layer_widths) > MOST_KINKS:
        return
    ticks, x = sampling.grid(sides, KINK_TICKS)
    for layer, (before, _) in zip(chain.layers, estimates(chain.layers, x), strict=True):
        for sigma, a in zip(layer.sigmas, before, strict=True):
            if sigma.negative_slope != 1 and a.min() < 0 < a.max():
                shaped = a.reshape(KINK_TICKS, KINK_TICKS)
                ax.contour(*ticks, shaped, [0], colors="black", linewidths=0.4, alpha=0.3)


@draws(DecisionPath)
def draw_path(result: DecisionPath, ax: Axes) -> None:
    """On the regions for two inputs; otherwise the lead of the class along the path."""
    network = result.network
    vertices = sampling.floats(result.vertices or (), network.inputs)
    if network.inputs == 2 or (network.inputs == 1 and not len(vertices)):
        _paint(network, sampling.window(network, vertices), (), ax)
        if len(vertices):
            ax.plot(*vertices.T, "o-", color="black", mfc="white", lw=2.5, ms=7)
        style.legend_below(ax, _class_patches(network))
    elif result.label is not None and len(vertices):
        x = np.concatenate([vertices[:1], *(np.linspace(a, b, 100) for a, b in pairwise(vertices))])
        outputs = sampling.values(network, x.T)
        lead = _lead(outputs, result.label)
        ax.plot(np.linspace(0, len(vertices) - 1, len(lead)), lead, color=style.BLUE, lw=2.5)
        ax.axhline(0, color="black", lw=1)
        ax.set(xlabel="vertex", ylabel="lead over the next class")
    else:
        ax.set_axis_off()
    absent = "No path exists" if result.verdict.is_refuted else "No path was found"
    ax.set_title(f"A proved path in class {result.label}" if len(vertices) else absent)
