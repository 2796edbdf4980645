"""The shape of classes and of landscapes. docs/methods/topology.md gives the methods."""

from symmorse.topology.betti import betti_numbers
from symmorse.topology.extreme_values import extrema
from symmorse.topology.landscapes import barcode, critical_cells
from symmorse.topology.result import (
    Bar,
    Barcode,
    BettiNumbers,
    Connection,
    CriticalCell,
    CriticalCells,
    Extrema,
    Extremum,
    FacePoint,
    Piece,
    SampleGroups,
)
from symmorse.topology.samples import sample_groups

__all__ = [
    "Bar",
    "Barcode",
    "BettiNumbers",
    "Connection",
    "CriticalCell",
    "CriticalCells",
    "Extrema",
    "Extremum",
    "FacePoint",
    "Piece",
    "SampleGroups",
    "barcode",
    "betti_numbers",
    "critical_cells",
    "extrema",
    "sample_groups",
]
