"""The merge tree and the piecewise-linear critical cells of a scalar network."""

from __future__ import annotations

from fractions import Fraction

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure.rounding import quiet
from symmorse.errors import InputError
from symmorse.morse.pointwise import require_scalar
from symmorse.networks import Box, Network, has_flow, layered
from symmorse.regions.linear.stages import require_piecewise_linear
from symmorse.topology.linear.critical import cells_of
from symmorse.topology.linear.landscape import Landscape, linear_core
from symmorse.topology.merge_tree import bars_of
from symmorse.topology.result import (
    Bar,
    Barcode,
    Connection,
    CriticalCells,
    FacePoint,
)
from symmorse.topology.smooth.connections import connections, unjoined
from symmorse.topology.smooth.faces import face_points
from symmorse.topology.smooth.surface import Surface
from symmorse.verdict import Evidence, proved, undecided

_BY_VERTICES = "by Morse theory on the vertices of the linear regions"


def is_piecewise_linear(network: Network) -> bool:
    return not has_flow(network) and layered(network).is_piecewise_linear


def box_of(network: Network, wanted: str) -> Box:
    require_scalar(network)
    if network.domain is None:
        raise InputError(
            f"{wanted} on a closed box, but there is no domain; give one with --domain"
        )
    return network.domain


@quiet
def barcode(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> Barcode:
    """Each minimum on the closed box, and the saddle at which its basin joins a deeper one."""
    box, budget = box_of(network, "a barcode is taken"), Budget.of(timeout)
    points: list[FacePoint] = []
    links: list[Connection] = []
    bars: list[Bar] = []
    try:
        with budget.stopping():
            if linear_core(network):
                bars, links = Landscape(network, budget).merge_tree()
                points = [p for bar in bars for p in (bar.minimum, bar.saddle) if p]
                verdict = proved(_BY_VERTICES)
            else:
                bars = _smooth_bars(Surface(network, box, budget), points, links)
                how = "every face was searched, and each way down stays below its saddle"
                verdict = proved(how, Evidence.ENCLOSURE)
        budget.note("bars", len(bars))
    except OutOfReach as error:
        verdict = undecided(str(error))
    points.sort(key=lambda point: point.value)
    return Barcode(network, verdict, tuple(bars), tuple(links), tuple(points))


def _smooth_bars(surface: Surface, points: list[FacePoint], links: list[Connection]) -> list[Bar]:
    """The two lists are filled as their entries are proved."""
    points.extend(face_points(surface))
    minima, saddles = ([p for p in points if p.index == index] for index in (0, 1))
    surface.budget.report("following the ways down from each saddle")
    joined = connections(surface, saddles, minima)
    links.extend(joined[k] for k in sorted(joined))
    if missing := [saddle for k, saddle in enumerate(saddles) if k not in joined]:
        raise unjoined(missing[0])
    number = {point: k for k, point in enumerate(points)}
    pairs = {number[c.saddle]: (number[c.minima[0]], number[c.minima[1]]) for c in links}
    values = {number[p]: tuple(map(Fraction, p.value)) for p in (*minima, *saddles)}
    return bars_of([number[p] for p in minima], pairs, values, points.__getitem__)[0]


@quiet
def critical_cells(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> CriticalCells:
    """The critical vertices and flat critical cells of a scalar piecewise-linear network.

    >>> from symmorse.networks import MLP
    >>> saddle = MLP.of([[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, -1, -1]]], activation="relu")
    >>> [cell.index for cell in critical_cells(saddle).cells]
    [1]
    """
    require_scalar(network)
    require_piecewise_linear(layered(network))
    budget = Budget.of(timeout)
    try:
        with budget.stopping():
            cells = cells_of(Landscape(network, budget))
    except OutOfReach as error:
        return CriticalCells(network, undecided(str(error)))
    return CriticalCells(network, proved(_BY_VERTICES), tuple(cells))
