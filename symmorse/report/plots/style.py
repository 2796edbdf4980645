"""Colours and type for slides. The palette is Okabe and Ito's; shape always backs up colour."""

from typing import Any

from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, VERMILION, YELLOW, GREY = "#56B4E9", "#D55E00", "#F0E442", "#777777"
CLASS_COLOURS = (SKY, ORANGE, GREEN, PINK, YELLOW, BLUE, VERMILION, GREY)

_LEGEND_CHARACTERS = 64

SETTINGS: Any = {
    "font.size": 14,
    "axes.titlesize": 16,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 12,
    "legend.frameon": False,
    "savefig.dpi": 130,
    "text.parse_math": False,  # a network's name is text, even with dollar signs
    "text.usetex": False,
}


def legend_below(ax: Axes, handles: Any = None, drop: float = 0.13) -> None:
    """Under the axes, where it hides nothing."""
    handles = handles or ax.get_legend_handles_labels()[0]
    if handles:
        longest = max(len(handle.get_label()) for handle in handles)
        columns = min(4, max(1, _LEGEND_CHARACTERS // (longest + 4)))
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -drop)}
        ax.legend(handles=handles, ncols=columns, columnspacing=1.2, handletextpad=0.4, **place)
