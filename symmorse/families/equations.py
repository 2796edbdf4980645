"""The equations of an event, at which the counts of critical points may change.

On a wall they are ∇ₓΦ = 0. Inside, one more says that the Hessian in x is singular. On a box
centre + radius·t of (x, parameters) each is enclosed as terms @ (1, t, ε), with t and ε in [−1, 1].
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.flow import FlowModel
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.rounding import Ball, Indices, Mask, below, inflate
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.exact import Floats
from symmorse.families.forms import Derivatives
from symmorse.morse.search.zero_tests import has_no_zero
from symmorse.networks import Box, Graph, Network, layered
from symmorse.networks.operations import Product


class System(NamedTuple):
    """The boxes that may hold an event, by their positions, with their equations."""

    alive: Indices
    terms: Floats
    error_by_side: Floats
    """A guess at which side of each box causes the error of the gradient."""


class Equations(ABC):
    """Enclosures over a batch of boxes. What is not finite is unknown."""

    inputs: int
    batch: int

    @abstractmethod
    def gradient(self, boxes: Ball) -> tuple[Floats, Floats]:
        """Terms for a positive multiple of each ∂Φ/∂xᵢ, and a guess at their error by side."""

    @abstractmethod
    def hessian(self, boxes: Ball) -> tuple[Floats, Floats]:
        """In x: terms (box, 1 + d, n, n) and errors (box, n, n), finite only if Φ is C² there."""

    def jacobian(self, boxes: Ball) -> Ball:
        """Of ∇ₓΦ by x and the parameters."""
        return Ball.exact(np.full((boxes.shape[0], self.inputs, boxes.shape[1]), np.nan))

    def suits_hessian(self, gradient: Floats, sides: int) -> Mask:
        """Where it has a chance, since it costs more than the gradient."""
        return is_informative(gradient, sides)

    def keeps_sign(self, boxes: Ball) -> Mask:
        """A second test that ∇ₓΦ has no zero, for boxes too wide for the first."""
        return np.zeros(boxes.shape[0], bool)

    def system(self, boxes: Ball, on_wall: bool) -> System:
        terms, error_by_side = self.gradient(boxes)
        alive = np.flatnonzero(~has_no_zero(terms))
        if len(wide := alive[~is_informative(terms[alive], boxes.shape[1])]):
            alive = np.setdiff1d(alive, wide[self.keeps_sign(boxes[wide])])
        terms = terms[alive]
        if not on_wall and len(alive):
            terms = _with_row(terms, self._singularity(boxes[alive], terms))
            left = ~has_no_zero(terms)
            alive, terms = alive[left], terms[left]
        return System(alive, terms, error_by_side[alive])

    def _singularity(self, boxes: Ball, gradient: Floats) -> Floats:
        count, sides = boxes.shape
        row = np.full((count, sides + 2), np.nan)
        if (tried := self.suits_hessian(gradient, sides)).any():
            row[tried] = singularity(*self.hessian(boxes[tried]))
        return row


def is_informative(terms: Floats, sides: int) -> Mask:
    """Whether some equation is more linear than it is uncertain."""
    sizes = np.abs(terms)
    return np.asarray((sizes[:, :, sides + 1 :].sum(2) < sizes[:, :, 1 : sides + 1].sum(2)).any(1))


def singularity(terms: Floats, error: Floats) -> Floats:
    """An equation (1, t, ε) that holds wherever the symmetric matrix is singular.

    With V near its eigenvectors, VᵀHV = [[a, bᵀ], [b, D]] is singular too. If each row of D is
    diagonally dominant by a margin μ > 0, then ‖D⁻¹‖ ≤ 1/μ (Varah), and so |a| = |bᵀD⁻¹b| ≤ |b|²/μ.
    """
    centre, n = terms[:, 0], terms.shape[-1]
    scaled = np.nan_to_num(centre / np.abs(centre).max((1, 2), keepdims=True), posinf=0, neginf=0)
    values, vectors = np.linalg.eigh(scaled)
    V = np.take_along_axis(vectors, np.abs(values).argsort(1)[:, None], 2)[:, None]
    radii = np.zeros(terms.shape)
    radii[:, 0] = error
    C = V.mT @ Ball(terms, radii) @ V
    doubt = inflate(C.rad.sum(1), terms.shape[1])
    reach = inflate(np.abs(C.mid[:, 1:]).sum(1) + doubt, terms.shape[1] + 1)
    sizes = inflate(np.abs(C.mid[:, 0]) + reach, 1)
    others = inflate(np.where(np.eye(n, dtype=bool), 0, sizes)[:, 1:, 1:].sum(2), n)
    least = below(np.diagonal(np.abs(C.mid[:, 0]) - reach, 0, 1, 2)[:, 1:])
    margin = below(least - others).min(1, initial=np.inf)
    coupling = inflate(np.square(sizes[:, 0, 1:]).sum(1), n + 1) / np.where(
        margin > 0, margin, np.nan
    )
    return np.column_stack([C.mid[:, :, 0, 0], inflate(doubt[:, 0, 0] + coupling, 2)])


def _with_row(terms: Floats, row: Floats) -> Floats:
    """An equation that is unknown becomes ε = 0, which says nothing."""
    count, rows, columns = terms.shape
    row = np.where(np.isfinite(row).all(1, keepdims=True), row, np.eye(row.shape[1])[-1])
    joined = np.zeros((count, rows + 1, columns + 1))
    joined[:, :rows, :columns] = terms
    joined[:, rows, : row.shape[1] - 1], joined[:, rows, -1] = row[:, :-1], row[:, -1]
    return joined


def with_errors(terms: Floats, error: Floats) -> Floats:
    """Terms (box, 1 + d, n) and errors (box, n) of a gradient, as n equations."""
    return np.concatenate([terms.mT, error[:, :, None] * np.eye(error.shape[1])], 2)


class GraphEquations(Equations):
    """For a lifted network without a flow."""

    def __init__(self, graph: Graph, inputs: int) -> None:
        layers = alternating_layers(layered(graph))
        self.inputs, self.batch = inputs, 2 * batch_size(layers)
        self._layers = [FloatLayer(layer) for layer in layers]
        self._derivatives = Derivatives(graph, inputs)
        self._has_product = any(isinstance(node, Product) for node in graph.nodes)

    def gradient(self, boxes: Ball) -> tuple[Floats, Floats]:
        terms, error_by_side = TaylorPass(self._layers, boxes, rescale=True).gradient()
        terms, sides = terms[:, : self.inputs], boxes.shape[1]
        if self._has_product and len(poor := np.flatnonzero(~is_informative(terms, sides))):
            # As a difference of squares, a product keeps its error when one factor is small.
            forms = with_errors(*self._derivatives(boxes[poor], 1))
            better = is_informative(forms, sides)
            poor, forms = poor[better], forms[better]
            terms[poor] = 0
            terms[poor, :, : forms.shape[2]] = forms
            error_by_side[poor] = np.abs(forms[:, :, 1 : sides + 1]).sum(1)
        return terms, error_by_side

    def hessian(self, boxes: Ball) -> tuple[Floats, Floats]:
        return self._derivatives(boxes, 2)

    def jacobian(self, boxes: Ball) -> Ball:
        return IntervalPass(self._layers, boxes, 2).gradient_and_hessian()[1][:, : self.inputs]

    def keeps_sign(self, boxes: Ball) -> Mask:
        lower, upper = IntervalPass(self._layers, boxes, 1, rescale=True).gradient()
        return np.asarray(((lower > 0) | (upper < 0))[:, : self.inputs].any(1))


class FlowEquations(Equations):
    """For a lifted network with a flow, by mean value forms of its Taylor models."""

    batch = 256

    def __init__(self, network: Network, inputs: int, region: Floats, budget: Budget) -> None:
        self.inputs, self._model = inputs, FlowModel(network.on(Box(region)), budget)

    def gradient(self, boxes: Ball) -> tuple[Floats, Floats]:
        gradient, hessian = (
            part[:, : self.inputs] for part in self._model.derivatives(boxes, self.inputs)
        )
        by_side = hessian.rad.sum(1) * boxes.rad
        return with_errors(*_mean_value_form(gradient, hessian, boxes)), by_side

    def hessian(self, boxes: Ball) -> tuple[Floats, Floats]:
        block = np.s_[:, 0, : self.inputs, : self.inputs]
        centre = self._model.partials(Ball.exact(boxes.mid), 2)[block]
        return _mean_value_form(centre, self._model.partials(boxes, 3)[block], boxes)

    def jacobian(self, boxes: Ball) -> Ball:
        return self._model.derivatives(boxes, self.inputs)[1][:, : self.inputs]


def _mean_value_form(centre: Ball, slopes: Ball, boxes: Ball) -> tuple[Floats, Floats]:
    """Terms and errors, from values at the centres and, on a last axis, slopes over the boxes."""
    linear = slopes * np.expand_dims(boxes.rad, tuple(range(1, len(centre.shape))))
    terms = np.concatenate([centre.mid[:, None], np.moveaxis(linear.mid, -1, 1)], 1)
    return terms, inflate(centre.rad + linear.rad.sum(-1), boxes.shape[1] + 1)


class NearbyEquations(Equations):
    """For all networks within a radius of one. There are no parameters to split."""

    def __init__(self, graph: Graph, radius: Fraction) -> None:
        self.inputs, self.batch = graph.inputs, batch_size(layered(graph).layers)
        self._derivatives = Derivatives(graph, graph.inputs, radius)

    def gradient(self, boxes: Ball) -> tuple[Floats, Floats]:
        return with_errors(*self._derivatives(boxes, 1)), boxes.rad

    def suits_hessian(self, gradient: Floats, sides: int) -> Mask:
        """The weights' share of the error does not shrink with the box."""
        return np.ones(len(gradient), bool)

    def hessian(self, boxes: Ball) -> tuple[Floats, Floats]:
        return self._derivatives(boxes, 2)
