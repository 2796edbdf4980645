"""Fewer coordinates, or bounded ones, in which a class has the same components.

A chart is a map y = σ(Qx + c) of the domain onto an open box or all of Rʳ, through which the
margins factor. It is open and its fibres are convex, so a class and its image have the same
components.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from flint import arb

from symmorse.enclosure import values_at
from symmorse.exact import Matrix, Vector, ball, dot
from symmorse.networks import IDENTITY, MLP, Activation, Box, Layer, Network
from symmorse.regions.linear.segments import decimal_near
from symmorse.regions.linear.stages import ray_of
from symmorse.regions.smooth.enclosures import MarginEnclosure
from symmorse.runtime import working_precision

MAX_DIMENSION = 5
_PRECISION = 256


class Chart(NamedTuple):
    margins: MLP | MarginEnclosure
    """As a function of y."""
    image: Box | None
    """Of the domain."""
    front: Layer
    """x ↦ y."""
    back: Layer
    """A right inverse of x ↦ Qx + c, with values in the domain."""
    domain: Box | None

    def coordinates(self, x: Vector) -> list[arb]:
        return values_at(MLP([self.front]), x, _PRECISION)

    def input_near(self, y: Vector) -> Vector:
        """An input whose coordinates are y, to more than double precision."""
        sides = [(t - Fraction(1, 2**60), t + Fraction(1, 2**60)) for t in y]
        return self.back.affine(self._arguments(sides))

    def input_inside(self, cell: Box) -> Vector:
        """An input with few digits that is proved to have its coordinates in the cell."""
        halves = [((a, (a + b) / 2), ((a + b) / 2, b)) for a, b in cell.sides]
        target = Box(zip(*map(self._arguments, zip(*halves, strict=True)), strict=True))
        centre = ray_of(self.back.affine(target.centre))
        roundings = (decimal_near(centre, digits, self.domain) for digits in count())
        inputs = (x for x in roundings if self.domain is None or x in self.domain)
        return next(x for x in inputs if self.front.affine(x) in target)

    def _arguments(self, sides: Sequence[tuple[Fraction, Fraction]]) -> Vector:
        return tuple(map(_argument_between, self.front.sigmas, sides, strict=False))


def _argument_between(sigma: Activation, side: tuple[Fraction, Fraction]) -> Fraction:
    """By bisection, a t such that the increasing σ(t) is proved to lie in the open interval."""
    middle = (side[0] + side[1]) / 2
    if sigma == IDENTITY:
        return middle
    t, below, above = Fraction(0), None, None
    with working_precision(_PRECISION):
        while not ball(side[0]) < (value := sigma.jet(ball(t), 0)[0]) < ball(side[1]):
            below, above = (below, t) if value > ball(middle) else (t, above)
            t = 2 * t + 1 if above is None else 2 * t - 1 if below is None else (below + above) / 2
    return t


def chart_of(margins: MLP) -> Chart | None:
    """None if more than MAX_DIMENSION coordinates would be needed."""
    first, *rest = margins.layers
    if (rank := first.W.rank()) > MAX_DIMENSION:
        return None
    if margins.domain:
        return _merging_parallel_inputs(margins, margins.domain)
    if rank == first.outputs and all(map(_maps_onto_an_interval, first.sigmas)):
        image = Box(sigma.range.finite_ends for sigma in first.sigmas if sigma.range)
        back = _right_inverse(first.W)
        return Chart(MLP(rest, image), image, first, Layer(back, -(back @ first.b)), None)
    if 0 < rank < first.inputs:
        Q = first.W.select(first.W.T.pivots())
    else:
        Q = Matrix.identity(first.inputs).select(range(rank or 1))
    return _linear_chart(margins, Q, Layer(_right_inverse(Q)), None)


def chart_of_flow(network: Network, margins: MarginEnclosure) -> Chart:
    """The inputs themselves."""
    identity = Layer(Matrix.identity(network.inputs))
    return Chart(margins, network.domain, identity, identity, network.domain)


def _maps_onto_an_interval(sigma: Activation) -> bool:
    """Whether it is a homeomorphism of the line onto a known bounded interval."""
    return sigma.is_increasing().is_proved and sigma.range is not None and sigma.range.is_bounded


def _right_inverse(Q: Matrix) -> Matrix:
    return Q.T @ (Q @ Q.T).inverse()


def _merging_parallel_inputs(margins: MLP, box: Box) -> Chart | None:
    """Inputs whose weights are parallel act through one sum, which ranges over an interval."""
    sums: dict[Vector, dict[int, Fraction]] = {}
    for j, column in enumerate(margins.layers[0].W.T.rows):
        if size := next(filter(None, column), None):
            sums.setdefault(tuple(w / size for w in column), {})[j] = size
        if len(sums) > MAX_DIMENSION:
            return None
    rows, directions, sides = [], [], []
    for sizes in sums.values() or [{0: Fraction(1)}]:
        largest = max(sizes.values(), key=abs)
        q = [sizes.get(j, 0) / largest for j in range(box.dimension)]
        # From the centre to the corner where the sum is greatest.
        diagonal = [
            ((w > 0) - (w < 0)) * (b - a) / 2 for w, (a, b) in zip(q, box.sides, strict=True)
        ]
        middle, reach = dot(q, box.centre), dot(q, diagonal)
        rows.append(q)
        directions.append([d / reach for d in diagonal])
        sides.append((middle - reach, middle + reach))
    Q, back, centre = Matrix(rows), Matrix(directions).T, Matrix.column(box.centre)
    return _linear_chart(margins, Q, Layer(back, centre - back @ (Q @ centre)), Box(sides))


def _linear_chart(margins: MLP, Q: Matrix, back: Layer, image: Box | None) -> Chart:
    first, *rest = margins.layers
    return Chart(MLP([first.after(back), *rest], image), image, Layer(Q), back, margins.domain)
