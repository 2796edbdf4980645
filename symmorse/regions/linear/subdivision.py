"""The linear regions of a network, and the part of them that each class holds."""

from __future__ import annotations

import numpy as np
from flint import fmpz_mat

from symmorse.budget import Budget
from symmorse.exact import Vector
from symmorse.networks import MLP
from symmorse.regions.linear.cells import count_full_cells, face_vertices
from symmorse.regions.linear.charts import chart_of, check_dimension
from symmorse.regions.linear.frames import Frame
from symmorse.regions.linear.patches import drop_clipped, refine
from symmorse.regions.linear.patterns import pack, unpack
from symmorse.regions.linear.segments import ExactClass
from symmorse.regions.linear.skeleton import Skeleton, take
from symmorse.regions.linear.stages import (
    IntegerStage,
    Ray,
    combine,
    identity,
    preactivations,
    primitive,
    require_piecewise_linear,
    stages_of,
)
from symmorse.regions.linear.steps import CuttingStep
from symmorse.regions.linear.tapering import tapered
from symmorse.regions.walks import component_roots


class Subdivision:
    """The chart of the domain, cut by every kinked neuron.

    The skeleton ends with a table of the distinct outputs less output 0, for the margins.
    """

    def __init__(self, network: MLP, budget: Budget) -> None:
        require_piecewise_linear(network)
        check_dimension(network)
        self.domain, self.stages = network.domain, stages_of(network, budget)
        self.chart = chart = chart_of(self.stages[0], network.domain)
        stages = [self.stages[0].after(chart.section), *self.stages[1:]]
        *outputs, _ = stages[-1].rows
        leads = [tuple(a - b for a, b in zip(row, outputs[0], strict=True)) for row in outputs]
        distinct = list(dict.fromkeys(leads))
        self.columns = [distinct.index(lead) for lead in leads]
        """Per output, its column of the table."""
        stages[-1] = IntegerStage.plain(fmpz_mat([list(row) for row in distinct]))
        if len(stages) > 1 and chart.frame.zeros.shape[1] > 2:  # in the plane it does not pay
            stages[-2:] = tapered(*stages[-2:])
        last: CuttingStep | Frame = chart.frame
        if walls := len(chart.facets):
            axes = identity(chart.section.ncols())
            last = CuttingStep(
                last, IntegerStage.plain(fmpz_mat([*map(list, chart.facets), *axes])), walls
            )
            stages[0] = stages[0].after(fmpz_mat([[0] * walls + row for row in axes]))
        last = CuttingStep(last, stages[0], axes=chart.kinks)
        for stage in stages[1:]:
            budget.charge(0)
            last = CuttingStep(last, stage)
        self.skeleton = Skeleton(chart.frame, budget)
        refine(self.skeleton, last.chain)

    def margins(self, label: int) -> IntegerStage:
        """The next stage, which gives output `label` minus each rival."""
        rivals = list(self.columns)
        own, width = rivals.pop(label), self.skeleton.step.stage.width
        rows = [
            [(j == own) - (j == rival) for j in range(width)] for rival in dict.fromkeys(rivals)
        ]
        # A zero margin leaves nothing, whatever the others are.
        return IntegerStage.plain(fmpz_mat(rows if all(map(any, rows)) else [[0] * width]))

    def count_linear_regions(self) -> int:
        counted = np.ones((1, len(self.skeleton.sides)), dtype=bool)
        # An axis of the frame that is no kink splits regions in the chart only.
        counted[0, : self.skeleton.dimension] = False
        counted[0, list(self.chart.kinks)] = True
        return count_full_cells(self.skeleton, pack(counted)[0])


class ClassPieces:
    """The components of one class.

    The subdivision is clipped to where each margin over another output is positive. A convex cell
    meets the class exactly if some of it survives, and the edges of what survives are connected, so
    the components of the class are those of the graph. The last margin needs no clipping: it is
    linear on each cell, so the vertices where it is positive are connected already.
    """

    def __init__(self, subdivision: Subdivision, label: int) -> None:
        self.chart, self._domain = subdivision.chart, subdivision.domain
        self.region = ExactClass(subdivision.stages, label, subdivision.skeleton.budget)
        self.skeleton = skeleton = subdivision.skeleton.twin()
        stage = subdivision.margins(label)
        skeleton.enter(CuttingStep(skeleton.step, stage, walls=stage.width))
        self.last = stage.width - 1
        for rival in range(self.last):
            skeleton.cut(rival)
        if self.last:
            drop_clipped(skeleton)
        inside = skeleton.is_positive(skeleton.step.offset + self.last)
        at_ends = inside.take(skeleton.edges.ends)
        self.edges = take(skeleton.edges, (at_ends[:, 0] & at_ends[:, 1]).nonzero()[0])
        self.vertices = inside.nonzero()[0]
        self.roots = component_roots(skeleton.vertex_count, self.edges.ends, skeleton.budget)
        """Per vertex of the class, the first vertex of its component."""

    def points(self) -> list[Vector]:
        """Per component, in the order of their roots, a point of it with few digits."""
        rays = [self.inner_ray(vertex) for vertex in self.representatives()]
        # Any point of a connected class will do. Many components need more digits to differ.
        digits, is_split = len(str(len(rays))) - 1, len(rays) > 1
        return [self.region.short_point(r, [r] * is_split, self._domain, digits) for r in rays]

    def representatives(self) -> list[int]:
        """Per component, in the order of their roots, the vertex that seems deepest inside."""
        values = self.skeleton.vertices.values.take(self.vertices, 0)
        depths, roots = np.minimum.reduce(values.T.copy()), self.roots[self.vertices]
        deepest = np.full(len(self.roots), -np.inf)
        np.maximum.at(deepest, roots, depths)
        best = (depths == deepest[roots]).nonzero()[0]
        chosen = dict(zip(roots[best].tolist(), self.vertices[best].tolist(), strict=True))
        return [chosen[root] for root in sorted(chosen)]

    def inner_ray(self, vertex: int) -> Ray:
        """A ray of the closed domain, strictly in the class, in every cell that holds the vertex.

        A vertex that clipping made lies on the border. It is moved into the face that was clipped.
        """
        skeleton = self.skeleton
        ray, zeros = skeleton.ray(vertex), skeleton.vertices.zeros[vertex]
        clips = zeros >= skeleton.step.offset
        if clips.any():
            signs = unpack(skeleton.vertices.positive[[vertex]])
            signs[0, zeros[clips]] = True
            face = face_vertices(skeleton, pack(signs)[0], zeros[~clips])
            centre = primitive(map(sum, zip(*map(skeleton.ray, face.tolist()), strict=True)))
            here, there = (preactivations(skeleton.step.stages, r)[-1] for r in (ray, centre))
            # Every clipped margin is positive at the centre. This mix keeps the last one so too.
            ray = centre if there > 0 else combine(1 - there, ray, here, centre)
        return self.chart.lift(ray)

    def locate(self, x: Ray) -> int:
        """A vertex of the class in a cell that holds x, a ray of the class, walls allowed."""
        skeleton, ray = self.skeleton, self.chart.project(x)
        signs = np.zeros((1, len(skeleton.sides)), dtype=bool)
        for constraint, row in enumerate(self.chart.frame.rows):
            signs[0, constraint] = sum(u * t for u, t in zip(row, ray, strict=True)) > 0
        for step in skeleton.step.chain:
            # The facets of a zonotope were moved inward, and a point on them moves along.
            z = preactivations(step.stages, ray)
            signs[0, [step.offset + i for i in step.cuts]] = [
                z[i] > 0 or step.is_wall for i in step.cuts
            ]
        return int(np.intersect1d(face_vertices(skeleton, pack(signs)[0]), self.vertices)[0])
