"""What a cover needs to know about the margins of a class, for MLPs and for flows."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.layers import FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball, Mask
from symmorse.exact import Floats, Matrix
from symmorse.networks import MLP, Box, Network
from symmorse.regions.smooth.bounds import (
    CellBounds,
    MarginBounds,
    MeanValueBounds,
    Slopes,
    bends_up,
)
from symmorse.regions.smooth.ties import Ties


class MarginEnclosure(ABC):
    """The class is where all margins are positive."""

    batch: int
    """The most cells in one call."""

    @abstractmethod
    def on(self, cells: Ball) -> CellBounds: ...

    def bends_up(self, cells: Ball, margin: int, free: Mask) -> Mask:
        """True proves the margin strictly convex along a line that moves only the free inputs."""
        return np.zeros(len(free), dtype=bool)

    def ties_rule_out(self, lower: Floats, upper: Floats, slopes: Slopes, doubtful: Mask) -> Mask:
        """True proves, from an exact tie, that a cell holds no point of the class."""
        return np.zeros(len(lower), dtype=bool)


class LayerMargins(MarginEnclosure):
    def __init__(self, margins: MLP, box: Box, budget: Budget) -> None:
        layers = alternating_layers(margins)
        self._layers = list(map(FloatLayer, layers))
        self.batch = max(1, batch_size(layers) // (1 + margins.outputs // 8))
        self._ties = Ties(margins, box, self._layers, budget)

    def on(self, cells: Ball) -> CellBounds:
        return MarginBounds(self._layers, cells)

    def bends_up(self, cells: Ball, margin: int, free: Mask) -> Mask:
        return bends_up(self._layers, cells, margin, free)

    def ties_rule_out(self, lower: Floats, upper: Floats, slopes: Slopes, doubtful: Mask) -> Mask:
        return self._ties.rule_out(lower, upper, slopes, doubtful)


class FlowClasses:
    """A classifier with a flow, on its box. The classes share what is integrated."""

    def __init__(self, network: Network, budget: Budget) -> None:
        from symmorse.enclosure.flow import FlowModel  # the integrator is slow to load

        # Errors that the outputs share cancel in their differences from the first.
        self._differences = np.eye(network.outputs)[:, 1:]
        over_first = np.hstack([-np.ones((network.outputs - 1, 1)), self._differences[1:]])
        self.model = FlowModel(network.then(Matrix(over_first)), budget)

    def margins(self, label: int) -> MarginEnclosure:
        return _FlowMargins(self, self._differences[label] - np.delete(self._differences, label, 0))


class _FlowMargins(MarginEnclosure):
    batch = 4096

    def __init__(self, classes: FlowClasses, leads: Floats) -> None:
        self._model, self._leads = classes.model, leads

    def on(self, cells: Ball) -> CellBounds:
        centres, jacobians = self._model.enclose(cells)
        return MeanValueBounds(cells, centres @ self._leads.T, self._leads @ jacobians)
