"""The trajectories of a neural ODE, and the way in which it folds a line of inputs."""

from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from symmorse.enclosure.flow import trajectories
from symmorse.networks import NeuralODE
from symmorse.report.plots import sampling, style
from symmorse.report.plots.panels import Panel, panels

_MOMENTS = 5


@panels.register
def _of_flow(network: NeuralODE) -> list[Panel]:
    if network.is_symbolic:
        return []
    is_folded = network.inputs == 1 < network.states and network.outputs == 1
    return [partial(draw, network) for draw in [draw_trajectories, *[draw_folding] * is_folded]]


def draw_trajectories(network: NeuralODE, ax: Axes) -> None:
    """From points of the domain, or of its first two directions, coloured by the output."""
    sides = sampling.window(network, np.zeros((0, network.inputs)))
    _, plane = sampling.grid(sides[:2], 25 if network.inputs == 1 else 8)
    x = np.repeat(sides.mean(1, keepdims=True), plane.shape[1], axis=1)
    x[:2] = plane
    states = np.array(list(trajectories(network, x)))
    if network.states == 1:
        times = np.linspace(0, float(network.T), len(states))[:, None, None]
        states = np.concatenate([np.broadcast_to(times, states.shape), states], axis=1)
    curves = states[:, :2].transpose(2, 0, 1)
    lines = LineCollection(list(curves), array=sampling.values(network, x)[0], cmap="cividis")
    ax.add_collection(lines)
    ax.plot(*curves[:, 0].T, "o", mfc="white", mec="black", ms=5, label="t = 0")
    ax.plot(*curves[:, -1].T, "o", color="black", ms=5, label=f"t = {network.T}")
    ax.figure.colorbar(lines, ax=ax, pad=0.02).ax.set_title("Φ")
    ax.set(xlabel="t", ylabel="h") if network.states == 1 else ax.set(xlabel="h₁", ylabel="h₂")
    ax.set_title("Trajectories" + (f", projected from R^{network.states}" * (network.states > 2)))
    style.legend_below(ax)


def draw_folding(network: NeuralODE, ax: Axes) -> None:
    """The line at several times, with the output upwards: a turn at T is a critical point."""
    _, x = sampling.grid(sampling.window(network, np.zeros((0, 1))), 400)
    states = np.nan_to_num(list(trajectories(network, x)))
    readout = network.readout.W.floats[0]
    flat = np.linalg.svd(readout[None])[2][1:]
    across = np.linalg.svd(flat @ (states[-1] - states[-1, :, :1]))[0][:, 0] @ flat
    for share in np.linspace(0, 1, _MOMENTS):
        h = states[round(share * (len(states) - 1))]
        height = readout @ h + network.readout.b.floats[0, 0]
        colour, label = (
            colormaps["cividis_r"](0.1 + 0.9 * share),
            f"t = {share * float(network.T):.3g}",
        )
        ax.plot(across @ h, height, color=colour, lw=3 if share in (0, 1) else 1.2, label=label)
    turns = np.flatnonzero(np.diff(np.diff(height) > 0)) + 1
    if len(turns):
        ax.plot((across @ h)[turns], height[turns], "o", color=style.VERMILION, ms=9, label="fold")
    ax.set(xlabel="a direction that the read-out ignores", ylabel="W̃h + b̃")
    ax.set_title("The input line, carried by the flow")
    style.legend_below(ax)
