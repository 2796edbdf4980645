"""Level surfaces in three inputs, by Gibson's surface nets."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from symmorse.exact import Floats

TICKS = 44


def space_in(ax: Axes, sides: Floats) -> Any:
    """Three-dimensional axes that fill the given ones."""
    ax.set_axis_off()
    space: Any = ax.inset_axes((0, 0, 1, 1), projection="3d")
    space.set(xlim=sides[0], ylim=sides[1], zlim=sides[2], xlabel="x₁", ylabel="x₂", zlabel="x₃")
    space.set_box_aspect((1, 1, 1), zoom=0.88)
    space.tick_params(labelsize=9)
    return space


def lattice(sides: Floats) -> Floats:
    """Points as columns, in the order in which `quadrilaterals` takes heights."""
    ticks = [np.linspace(low, high, TICKS) for low, high in sides]
    return np.array(np.meshgrid(*ticks, indexing="ij")).reshape(3, -1)


def quadrilaterals(heights: Floats, sides: Floats) -> Floats:
    """The surface height = 0: a vertex in each cube that it meets, a face for each edge it cuts."""
    h = np.nan_to_num(heights).reshape((TICKS,) * 3)
    sums, counts = np.zeros((*[TICKS + 1] * 3, 3)), np.zeros((TICKS + 1,) * 3)
    faces = []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        starts = np.argwhere(np.diff(h > 0, axis=axis))
        here, there = h[*starts.T], h[*(starts + step).T]
        crossings = starts + (here / (here - there))[:, None] * step
        u, v = np.delete(np.eye(3, dtype=int), axis, 0)
        around = [starts + step + i * u + j * v for i, j in product((0, 1), repeat=2)]
        for cubes in around:
            np.add.at(sums, tuple(cubes.T), crossings)
            np.add.at(counts, tuple(cubes.T), 1)
        ring = np.stack([around[k] for k in (0, 1, 3, 2)], axis=1)
        is_reversed = (here > 0) ^ (axis == 1)  # so that all faces turn the same way
        faces.append(np.where(is_reversed[:, None, None], ring[:, ::-1], ring))
    corners = tuple(np.concatenate(faces).transpose(2, 0, 1))
    places = sums[corners] / counts[corners][..., None] / (TICKS - 1)
    return np.asarray(sides[:, 0] + places * np.ptp(sides, axis=1))


def draw(faces: Floats, colours: Any, space: Any, alpha: float = 1.0) -> None:
    if len(faces):
        mesh = Poly3DCollection(faces, facecolors=colours, shade=True, alpha=alpha, linewidths=0)
        mesh.set_antialiased(False)
        space.add_collection3d(mesh)
