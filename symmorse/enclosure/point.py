"""A network and its first two derivatives in Arb, at one point or on one box of balls."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, arb_mat

from symmorse.exact import Matrix, ball
from symmorse.networks import Activation, Layer, Network, layered
from symmorse.networks.walk import Arithmetic
from symmorse.overriding import overridable
from symmorse.runtime import working_precision

Point = Sequence[Fraction | int | arb]

PRECISIONS = (64, 256, 1024, 4096)
"""Bits to try in turn when a sign is in doubt."""


class Jet(NamedTuple):
    """Enclosures for one output. Derivatives that may not exist are not finite."""

    value: arb
    gradient: list[arb]
    hessian: arb_mat


def ball_matrix(matrix: Matrix) -> arb_mat:
    return arb_mat(matrix.floats.tolist() if matrix.is_stored_floats else matrix.flint)


def _column(entries: Sequence[Any]) -> arb_mat:
    return arb_mat(len(entries), 1, list(entries))


def _scale_rows(factors: Sequence[arb], matrix: arb_mat) -> arb_mat:
    rows = zip(factors, matrix.tolist(), strict=True)
    return arb_mat([[factor * entry for entry in row] for factor, row in rows])


class _Jets(Arithmetic[list[arb]]):
    """A neuron is the list σ(a), σ′(a), … at its pre-activation a."""

    def __init__(self, order: int) -> None:
        self._order = order
        self.weights: list[arb_mat] = []

    def affine(self, layer: Layer, h: Sequence[list[arb]]) -> list[list[arb]]:
        self.weights.append(W := ball_matrix(layer.W))
        a = W * _column([jet[0] for jet in h]) + ball_matrix(layer.b)
        slopes = [arb(1), arb(0)][: self._order]
        return [[t, *slopes] for t in a.entries()]

    def apply(self, sigma: Activation, a: list[arb]) -> list[arb]:
        return sigma.jet(a[0], self._order)


def _forward(network: Network, x: Point, order: int) -> list[tuple[arb_mat, list[Any]]]:
    """Per layer, W and the columns σ(a), σ′(a), … over its neurons."""
    jets = _Jets(order)
    steps = jets.steps(layered(network).layers, [[ball(t)] for t in x])
    columns = [list(zip(*neurons, strict=True)) for _, neurons in steps]
    return list(zip(jets.weights, columns, strict=True))


@overridable
def values_at(network: Network, x: Point, precision: int = 128) -> list[arb]:
    with working_precision(precision):
        return list(_forward(network, x, 0)[-1][1][0])


@overridable
def jacobian_at(network: Network, x: Point, precision: int = 128) -> arb_mat:
    """A row per output, accumulated from the output side."""
    with working_precision(precision):
        columns = ball_matrix(Matrix.identity(network.outputs))
        for W, jets in reversed(_forward(network, x, 1)):
            columns = W.transpose() * _scale_rows(jets[1], columns)
        return columns.transpose()


def jet_at(network: Network, x: Point, precision: int = 128, output: int = 0) -> Jet:
    """The Hessian is Σ Jᵀ diag(z σ″(a)) J over layers, with J = ∂a/∂x and z = ∂Φ/∂σ(a)."""
    with working_precision(precision):
        passes = _forward(network, x, 2)
        slopes = [passes[0][0]]
        for (_, jets), (W, _) in pairwise(passes):
            slopes.append(W * _scale_rows(jets[1], slopes[-1]))
        z = _column([int(k == output) for k in range(network.outputs)])
        hessian = arb_mat(network.inputs, network.inputs)
        for (W, jets), J in zip(reversed(passes), reversed(slopes), strict=True):
            hessian += J.transpose() * _scale_rows(_scale_rows(jets[2], z).entries(), J)
            z = W.transpose() * _scale_rows(jets[1], z)
        return Jet(passes[-1][1][0][output], z.entries(), hessian)
