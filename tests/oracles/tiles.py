"""The tiles of a flow, and their polynomials at chosen points."""

import numpy as np

from symmorse import Budget
from symmorse.enclosure.flow.atlas import Atlas
from symmorse.enclosure.flow.cells import rows_of
from symmorse.enclosure.flow.splitting import BoxFlow
from symmorse.enclosure.rounding import quiet


@quiet
def known_tiles(network, box, tolerance, steps=20_000):
    """The basis in ξ, and the tiles that were finished in so many steps."""
    atlas = Atlas(BoxFlow(network, box), tolerance, Budget(steps=steps))
    atlas.integrate_waiting()
    return atlas.flow.basis, rows_of(atlas.tiles, np.isfinite(atlas.tiles.error).all(1))


def point_and_model(basis, tile, xi):
    """x, and the polynomial of each output there. ξ may be complex."""
    x = tile.frame @ (tile.centre + tile.radius * xi)
    return x, tile.terms @ (xi**basis.exponents).prod(1)
