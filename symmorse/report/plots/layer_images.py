"""The image of the domain layer by layer, on which Le and Phung's argument turns."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.networks import MLP, layered
from symmorse.networks.walk import estimates
from symmorse.report.layer_by_layer import LayerByLayer
from symmorse.report.plots import sampling, style
from symmorse.report.plots.panels import Panel, panels

_DOTS, _LINES = 181, 10
_MOST_LAYERS = 5


@panels.register
def of_layers(subject: LayerByLayer) -> list[Panel]:
    network = layered(subject.network)
    if network.inputs != 2 or len(network.layers) > _MOST_LAYERS + 1:
        raise InputError(f"layers are drawn for two inputs and up to {_MOST_LAYERS} hidden layers")
    return [partial(_draw_image, network, depth) for depth in range(len(network.layers))]


def _draw_image(network: MLP, depth: int, ax: Axes) -> None:
    _, x = sampling.grid(sampling.window(network, np.zeros((0, 2))), _DOTS)
    images = [x, *(h for _, h in estimates(network.layers, x))]
    flat = _in_the_plane(images[depth])
    labels = images[-1].argmax(0) if network.outputs > 1 else images[-1][0] > 0
    ax.scatter(
        flat[0],
        flat[1],
        c=np.take(style.CLASS_COLOURS, labels, mode="wrap"),
        s=7,
        lw=0,
        rasterized=True,
    )
    mesh, gap = flat.T.reshape(_DOTS, _DOTS, 2), (_DOTS - 1) // _LINES
    lines = [*mesh[::gap], *mesh.swapaxes(0, 1)[::gap]]
    ax.add_collection(LineCollection(lines, colors="black", linewidths=0.5, alpha=0.6))
    width = len(images[depth])
    projected = f", projected from R^{width}" if width > 2 else ""
    ax.set_title(f"After layer {depth}{projected}" if depth else "The domain, by class")


def _in_the_plane(points: Floats) -> Floats:
    """A wider image is seen along its two principal directions."""
    points = np.nan_to_num(points).clip(-1e100, 1e100)
    if len(points) <= 2:
        return np.vstack([points, np.zeros_like(points)])[:2]
    directions = np.linalg.eigh(np.cov(points))[1][:, :-3:-1]
    return np.asarray(directions.T @ points)
