"""Proved component counts for classifiers that are not piecewise-linear."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from symmorse.budget import Budget, OutOfReach
from symmorse.enclosure.rounding import quiet
from symmorse.exact import Vector, nearest_float
from symmorse.networks import MLP, Box, Network, has_flow, layered
from symmorse.networks.windows import window_of
from symmorse.regions.points import class_points
from symmorse.regions.result import Component, Count, DecisionRegions
from symmorse.regions.smooth.charts import MAX_DIMENSION, Chart, chart_of, chart_of_flow
from symmorse.regions.smooth.cover import Cover
from symmorse.regions.smooth.enclosures import FlowClasses
from symmorse.regions.smooth.margins import margins_of, wins_throughout
from symmorse.regions.smooth.tails import tail_start
from symmorse.verdict import Evidence, proved, undecided

_WINDOW_CELLS = 10_000
"""The cells spent on a window that can give no more than a lower bound."""
_WINDOW_ZOOM = 4
"""Such a window reaches well past the place where most first neurons saturate."""
_MOST_IN_WINDOW = 3
"""The dimensions in which a window is tried."""
_UNBOUNDED = "the classes are not decided far from 0; give a box with --domain"
_TOO_MANY_DIMENSIONS = (
    f"smooth networks are counted in at most {MAX_DIMENSION} dimensions; "
    "count on a line or plane with --through"
)


@quiet
def counted_classes(network: Network, budget: Budget) -> list[ClassCount]:
    labels = range(network.outputs)
    flow = None
    if has_flow(network) and network.inputs <= (
        MAX_DIMENSION if network.domain else _MOST_IN_WINDOW
    ):
        flow = FlowClasses(network.on(network.domain or window_of(network, _WINDOW_ZOOM)), budget)
    classes = [ClassCount(network, label, flow) for label in labels]
    # Each class has a short turn first, so that a hard one starves neither the rest nor the hunt.
    turns = budget.share(0.5)
    for label, one in enumerate(classes):
        budget.report("covering classes", label / len(classes))
        one.work(turns.share(1 / (len(classes) - label)))
    if any(not one.points and one.most != 0 for one in classes):
        for label, point in class_points(network, budget.share(0.5)).items():
            classes[label].points = classes[label].points or [point]
    for label, one in enumerate(classes):
        if not one.is_final and not budget.exhausted:
            budget.report("covering classes", label / len(classes))
            one.work(budget.share(0.95))
    return classes


def smooth_regions(network: Network, budget: Budget) -> DecisionRegions:
    """The components of each class, or proved bounds on their number."""
    classes = counted_classes(network, budget)
    reasons = [one.reason for one in classes if len(one.points) != one.most]
    how = "each class is covered by cells on which the outputs and their gradients are enclosed"
    return DecisionRegions(
        network,
        tuple(Count(len(one.points), one.most) for one in classes),
        undecided(reasons[0]) if reasons else proved(how, Evidence.ENCLOSURE),
        tuple(Component(label, x) for label, one in enumerate(classes) for x in one.points),
    )


class ClassCount:
    """Points in different components of a class, and a bound on the number of all."""

    def __init__(self, network: Network, label: int, flow: FlowClasses | None) -> None:
        self._network, self._label, self._flow = network, label, flow
        self.points: list[Vector] = []
        self.most: int | None = None
        self.reason = ""
        """Why the two may differ."""
        self.is_final = False
        """Whether more time would add nothing."""
        self.begun: tuple[Chart, Cover] | None = None
        self._is_window = False
        """Whether the cover leaves out a part of the domain that may hold other components."""

    def work(self, budget: Budget) -> None:
        try:
            with budget.stopping():
                self.begun = self.begun or self._begin(budget)
                if self.begun:
                    self.begun[1].settle(budget.share(steps=self._allowance()))
            self.reason, self.is_final = "", True
        except OutOfReach as error:
            self.reason, self.is_final = str(error), not budget.exhausted
        if self.begun:
            self._read(*self.begun)

    def _allowance(self) -> float:
        return _WINDOW_CELLS if self._is_window else np.inf

    def _begin(self, budget: Budget) -> tuple[Chart, Cover] | None:
        """None if the class is settled at a glance."""
        if has_flow(self._network):
            return self._begin_flow(budget)
        margins = margins_of(layered(self._network), self._label, budget)
        if (everywhere := wins_throughout(margins)) is False:
            self.most = 0
            return None
        if everywhere:
            centre = margins.domain.centre if margins.domain else (Fraction(0),) * margins.inputs
            self.points, self.most = [centre], 1
            return None
        if (chart := chart_of(margins)) is None:
            raise OutOfReach(_TOO_MANY_DIMENSIONS)
        assert isinstance(chart.margins, MLP)
        box = chart.image or _between_tails(chart.margins, budget)
        self._is_window = box is None
        if self._is_window and chart.margins.inputs > _MOST_IN_WINDOW:
            raise OutOfReach(_UNBOUNDED)
        return chart, Cover(chart.margins, box or window_of(chart.margins, _WINDOW_ZOOM), budget)

    def _begin_flow(self, budget: Budget) -> tuple[Chart, Cover]:
        if self._network.inputs > MAX_DIMENSION:
            raise OutOfReach(_TOO_MANY_DIMENSIONS)
        if self._flow is None:
            raise OutOfReach(_UNBOUNDED)
        self._is_window = self._network.domain is None
        chart = chart_of_flow(self._flow.model.network, self._flow.margins(self._label))
        assert chart.image
        return chart, Cover(chart.margins, chart.image, budget)

    def _read(self, chart: Chart, cover: Cover) -> None:
        # On a line, pieces that are apart in an interval stay apart.
        cells = cover.witnesses(walls_separate=not self._is_window or chart.front.outputs == 1)
        self.points = sorted(map(chart.input_inside, cells)) or self.points
        if self._is_window:
            self.reason = _UNBOUNDED
            return
        self.most = cover.most_components()
        if not self.reason and (y := cover.sticking_point()):
            x = [f"{round(nearest_float(t), 6) + 0:g}" for t in chart.input_near(y)]
            self.reason = (
                f"near ({', '.join(x if len(x) <= 5 else [*x[:3], '…'])}) a boundary is singular "
                "or tangent to a wall, or the outputs are undefined or too close for doubles"
            )


def _between_tails(margins: MLP, budget: Budget) -> Box | None:
    """For one input, an interval beyond which no component begins or ends."""
    starts = [tail_start(margins, side, budget) for side in (-1, 1) if margins.inputs == 1]
    return Box([starts]) if starts and None not in starts else None
