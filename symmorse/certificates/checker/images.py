"""Images of small piecewise-linear networks: finite unions of closed polyhedra."""

from itertools import islice

from symmorse.certificates.checker.cells import cells, margins
from symmorse.certificates.checker.cones import Cone, Row, dot, inequalities, is_covered
from symmorse.certificates.checker.network import Network
from symmorse.certificates.checker.outcomes import Clock, limit

MOST_CELLS = 500
MOST_WIDTH = 8


class Image:
    """The image of the closed domain."""

    def __init__(self, network: Network, clock: Clock) -> None:
        limit(max(network.inputs, network.outputs), MOST_WIDTH, "dimensions of an image")
        found = list(islice(cells(network, clock), MOST_CELLS + 1))
        limit(len(found), MOST_CELLS, "linear regions in an image")
        self._clock = clock
        self._space = Cone.everything(network.outputs + 1)
        self._generators = [
            [[dot(row, ray) for row in rows] for ray in cell.generators] for cell, rows in found
        ]
        self.pieces = [inequalities(generators) for generators in self._generators]

    def _covers(self, rows: list[Row]) -> bool:
        return is_covered(self._space.where(rows), self.pieces, self._clock)

    def holds(self, other: Image) -> bool:
        return all(map(self._covers, other.pieces))

    def is_convex(self) -> bool:
        return self._covers(inequalities([ray for piece in self._generators for ray in piece]))

    def _winning(self, label: int) -> list[Row]:
        """Rows that are positive exactly on the finite outputs whose entry `label` is largest."""
        return [self._space.lines[0], *margins(self._space.lines, label)]

    def _meets(self, rows: list[Row], label: int) -> bool:
        return self._space.where(rows).where_positive(self._winning(label)) is not None

    def class_is_open(self, label: int) -> bool:
        """It is closed in the connected set of winning outputs, so it must be all or nothing."""
        is_empty = not any(self._meets(piece, label) for piece in self.pieces)
        return is_empty or self._covers(self._winning(label))

    def class_is_connected(self, label: int) -> bool:
        """Its pieces are convex and relatively closed, so this asks whether they link up."""
        apart = [piece for piece in self.pieces if self._meets(piece, label)]
        reached = [apart.pop()] if apart else []
        while reached:
            self._clock.tick()
            piece = reached.pop()
            touching = [other for other in apart if self._meets([*piece, *other], label)]
            apart = [other for other in apart if other not in touching]
            reached += touching
        return not apart
