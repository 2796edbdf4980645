"""A piecewise-linear network in integers, on homogeneous coordinates.

The ray (x, w) with w > 0 stands for the point x/w, and (x, 0) for a direction at infinity. Signs do
not change when a ray or a whole layer is multiplied by a positive number, so denominators go.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

from flint import fmpq_mat, fmpz, fmpz_mat

from symmorse.budget import Budget
from symmorse.errors import InputError
from symmorse.exact import Vector
from symmorse.networks import MLP
from symmorse.regions.limits import require_memory, require_time

Ray = tuple[int, ...]


def primitive(entries: Iterable[int | fmpz]) -> Ray:
    """The shortest integer ray in the same direction."""
    integers = list(map(int, entries))
    divisor = gcd(*integers) or 1
    return tuple([entry // divisor for entry in integers])


def ray_of(x: Sequence[Fraction]) -> Ray:
    scale = lcm(*(t.denominator for t in x))
    return (*(t.numerator * (scale // t.denominator) for t in x), scale)


def point_of(ray: Ray) -> Vector:
    return tuple(Fraction(entry, ray[-1]) for entry in ray[:-1])


def combine(p: int | fmpz, a: Ray, q: int | fmpz, b: Ray) -> Ray:
    """The ray |p|·a + |q|·b, which lies between a and b."""
    left, right = abs(int(p)), abs(int(q))
    return primitive([left * s + right * t for s, t in zip(a, b, strict=True)])


def apply(matrix: fmpz_mat, column: Sequence[int | fmpz]) -> list[fmpz]:
    entries: list[fmpz] = (matrix * fmpz_mat(len(column), 1, list(column))).entries()
    return entries


def identity(size: int) -> list[list[int]]:
    return [[int(i == j) for j in range(size)] for i in range(size)]


def homogeneous(rows: Sequence[Sequence[Any]]) -> fmpz_mat:
    """An integer multiple of the matrix on rays whose affine rows (a₁, …, aₙ, c) are given."""
    last = [0] * (len(rows[0]) - 1) + [1]
    matrix: fmpz_mat = fmpq_mat([*rows, last]).numer_denom()[0]
    return matrix


@dataclass(frozen=True, eq=False)
class IntegerStage:
    """z = matrix·h, and then hᵢ = rise·zᵢ if zᵢ > 0, else falls[i]·zᵢ. The last row carries w."""

    matrix: fmpz_mat
    rise: int
    falls: tuple[int, ...]

    @staticmethod
    def plain(matrix: fmpz_mat) -> IntegerStage:
        return IntegerStage(matrix, 1, (1,) * matrix.nrows())

    @property
    def width(self) -> int:
        return len(self.falls)

    @cached_property
    def rows(self) -> list[list[int]]:
        return [list(map(int, row)) for row in self.matrix.tolist()]

    @cached_property
    def kinked(self) -> list[int]:
        return [i for i, fall in enumerate(self.falls) if fall != self.rise]

    def after(self, matrix: fmpz_mat) -> IntegerStage:
        return IntegerStage(self.matrix * matrix, self.rise, self.falls)

    def activate(self, z: Sequence[fmpz]) -> list[fmpz]:
        rise = self.rise
        return [t * (rise if t > 0 else fall) for t, fall in zip(z, self.falls, strict=True)]


def preactivations(stages: Sequence[IntegerStage], ray: Ray) -> list[fmpz]:
    """The z of the last stage."""
    h: Sequence[int | fmpz] = ray
    for stage in stages[:-1]:
        h = stage.activate(apply(stage.matrix, h))
    return apply(stages[-1].matrix, h)


def require_piecewise_linear(network: MLP) -> None:
    for sigma in network.activations:
        if sigma.negative_slope is None:
            raise InputError(f"this needs ReLU, leaky ReLU or identity activations, got {sigma}")


def stages_of(network: MLP, budget: Budget) -> list[IntegerStage]:
    """Plain layers fold into the next one, so every stage has a kink but the last."""
    stages: list[IntegerStage] = []
    for layer in network.layers:
        require_memory(300 * layer.inputs * layer.outputs)
        require_time(3e-6 * layer.inputs * layer.outputs, budget)
        rows = zip(layer.W.flint.tolist(), layer.b.flint.entries(), strict=True)
        matrix = homogeneous([[*row, bias] for row, bias in rows])
        if stages and not stages[-1].kinked:
            matrix *= stages.pop().matrix
        *falls, rise = ray_of([sigma.negative_slope or Fraction(0) for sigma in layer.sigmas])
        stages.append(IntegerStage(matrix, rise, (*falls, rise)))
    if stages[-1].kinked:
        stages.append(IntegerStage.plain(fmpz_mat(identity(stages[-1].width))))
    return stages
