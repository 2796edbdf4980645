"""The gradient and the Hessian of a graph as affine functions on each of a batch of boxes.

A box is centre + radius·t with t in [−1, 1]ᵈ. Keeping the linear part in t makes the error of
second order in the radius, where plain intervals have one of first order.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from symmorse.enclosure.layers import FloatLayer
from symmorse.enclosure.rounding import TINY, Ball, Ends, above, below, gamma, inflate
from symmorse.exact import Floats, Matrix, float_above
from symmorse.networks import Graph, Layer
from symmorse.networks.operations import Affine, Apply, Node


class Form:
    """Within `error` of terms[0] + Σ terms[k]·tₖ. The last two axes are neurons and boxes.

    Each operation computes its terms as sums of products, in at most n roundings each. Together
    these err by at most γₙ times the same sums of absolute values, which `size` bounds.
    """

    def __init__(self, terms: Floats, error: Floats) -> None:
        self.terms, self.error = terms, error

    @cached_property
    def reach(self) -> Floats:
        """Bounds the distance from the constant term."""
        return inflate(np.abs(self.terms[1:]).sum(0) + self.error, len(self.terms) + 1)

    @cached_property
    def size(self) -> Floats:
        return inflate(np.abs(self.terms[0]) + self.reach, 1)

    def __getitem__(self, rows: Any) -> Form:
        return Form(self.terms[:, rows], self.error[rows])

    def expanded(self) -> Form:
        """With a new first axis, so that it combines with a gradient or a Hessian."""
        return Form(self.terms[:, None], self.error[None])

    def __add__(self, other: Form) -> Form:
        short, long = sorted((self.terms, other.terms), key=len)
        terms = long + np.zeros(short.shape[1:])
        terms[: len(short)] += short
        return Form(terms, inflate(self.error + other.error + gamma(1) * (self.size + other.size)))

    def __mul__(self, other: Form) -> Form:
        short, long = sorted((self.terms, other.terms), key=len)
        terms = short[0] * long
        if len(short) > 1:
            terms[1:] += long[0] * short[1:]
        carried = np.abs(self.terms[0]) * other.error + np.abs(other.terms[0]) * self.error
        rest = self.reach * other.reach + self.size * (gamma(2) * other.size + TINY)
        return Form(terms, inflate(carried + rest, 8))

    def mapped(self, W: Ball) -> Form:
        """W times this vector, for every matrix in the ball."""
        sizes = np.abs(W.mid)
        error = sizes @ self.error + (W.rad + gamma(W.shape[1]) * sizes + TINY) @ self.size
        return Form(W.mid @ self.terms, inflate(error, W.shape[1] + 6))

    def composed(self, value: Ball, slope: Ball, whole: Ends, bend: Ends) -> Form:
        """f of this, given f and f′ at the constant term, and f and f″ over the whole range.

        By Taylor's theorem the remainder is f″(ξ)δ²/2 with |δ| ≤ reach. Where the range of f is
        smaller than that, as on a wide box or at a kink, it is used instead.
        """
        half_square = inflate(self.reach * self.reach / 2, 2)
        low, high = np.minimum(bend.lower, 0) * half_square, np.maximum(bend.upper, 0) * half_square
        steepness = np.abs(slope.mid)
        rounding = gamma(4) * (np.abs(value.mid) + steepness * self.reach + (high - low))
        carried = value.rad + slope.rad * self.reach + steepness * self.error
        error = inflate(carried + (high - low) / 2 + rounding, 10)
        plain = whole.ball
        is_linear = error < plain.rad
        terms = self.terms * np.where(is_linear, slope.mid, 0)
        terms[0] = np.where(is_linear, value.mid + (low + high) / 2, plain.mid)
        return Form(terms, np.where(is_linear, error, plain.rad))


class Jet(NamedTuple):
    """A vector with its derivatives by x. The Hessian lists the pairs i ≤ j; None is zero."""

    value: Form
    gradient: Form
    hessian: Form | None


class Derivatives:
    """Of a scalar graph without a flow, by its first `inputs` inputs.

    They hold for every graph whose dense layers are within `radius` of these, entry by entry.
    """

    def __init__(self, graph: Graph, inputs: int, radius: Fraction = Fraction(0)) -> None:
        self._nodes, self._inputs = graph.expanded.nodes, inputs
        self._pairs = np.triu_indices(inputs)
        self._weights: dict[Node, list[Ball]] = {}
        self._layers: dict[Node, FloatLayer] = {}
        for node in self._nodes:
            if isinstance(node, Affine):
                blur = float_above(radius) * node.is_dense
                self._weights[node] = [Ball.of(M).widened(blur) for M in (*node.matrices, node.b)]
            elif isinstance(node, Apply):
                identity = Matrix.identity(node.size)
                self._layers[node] = FloatLayer(Layer(identity, None, node.functions))

    def __call__(self, boxes: Ball, order: int) -> tuple[Floats, Floats]:
        """Terms (box, 1 + d, …) and errors (box, …) of the gradient, or at order 2 the Hessian."""
        count, sides = boxes.shape
        terms = np.concatenate([boxes.mid.T[None], np.eye(sides)[:, :, None] * boxes.rad.T])
        identity = np.eye(self._inputs, sides)[:, :, None]
        start = Jet(Form(terms, np.zeros((sides, count))), Form(identity[None], 0 * identity), None)
        jets = {self._nodes[0]: start}
        for node in self._nodes[1:]:
            sources = [jets[source] for source in node.sources]
            if isinstance(node, Affine):
                jets[node] = self._affine(self._weights[node], sources)
            elif isinstance(node, Apply):
                jets[node] = self._applied(self._layers[node], sources[0], order)
            else:
                jets[node] = self._product(sources[0], sources[1], order)
        last = jets[self._nodes[-1]]
        rows = self._inputs if order == 1 else len(self._pairs[0])
        whole = Form(np.zeros((1 + sides, rows, 1, count)), np.zeros((rows, 1, count)))
        whole = _sum([whole, last.gradient if order == 1 else last.hessian]) or whole
        layout = np.arange(rows) if order == 1 else self._symmetric()
        return np.moveaxis(whole.terms[:, layout, 0], -1, 0), np.moveaxis(
            whole.error[layout, 0], -1, 0
        )

    def _symmetric(self) -> Any:
        layout = np.zeros((self._inputs, self._inputs), np.intp)
        layout[self._pairs] = layout.T[self._pairs] = np.arange(len(self._pairs[0]))
        return layout

    def _affine(self, weights: list[Ball], sources: list[Jet]) -> Jet:
        *matrices, b = weights
        pairs = list(zip(matrices, sources, strict=True))
        return Jet(
            reduce(add, (jet.value.mapped(W) for W, jet in pairs), Form(b.mid[None], b.rad)),
            reduce(add, (jet.gradient.mapped(W) for W, jet in pairs)),
            _sum([jet.hessian and jet.hessian.mapped(W) for W, jet in pairs]),
        )

    def _applied(self, layer: FloatLayer, a: Jet, order: int) -> Jet:
        centre, reach = a.value.terms[0], a.value.reach
        at = [ends.ball for ends in layer.ranges(Ends(centre, centre), order + 1)]
        over = layer.ranges(Ends(below(centre - reach), above(centre + reach)), order + 2)
        value, *slopes = (
            a.value.composed(at[k], at[k + 1], over[k], over[k + 2]) for k in range(order + 1)
        )
        slope, (i, j) = slopes[0].expanded(), self._pairs
        if order == 1:
            return Jet(value, slope * a.gradient, None)
        bent = slopes[1].expanded() * (a.gradient[i] * a.gradient[j])
        return Jet(value, slope * a.gradient, _sum([bent, a.hessian and slope * a.hessian]))

    def _product(self, u: Jet, v: Jet, order: int) -> Jet:
        (i, j), f, g = self._pairs, u.value.expanded(), v.value.expanded()
        value, gradient = u.value * v.value, f * v.gradient + g * u.gradient
        if order == 1:
            return Jet(value, gradient, None)
        mixed = u.gradient[i] * v.gradient[j] + u.gradient[j] * v.gradient[i]
        return Jet(
            value, gradient, _sum([mixed, v.hessian and f * v.hessian, u.hessian and g * u.hessian])
        )


def _sum(forms: list[Form | None]) -> Form | None:
    present = [form for form in forms if form is not None]
    return reduce(add, present) if present else None
