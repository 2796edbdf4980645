"""Batches of polynomials in time t and inputs ξ, and their norms.

The last axis of every array runs over independent Taylor models. A model's polydisc is the set of
complex (t, ξ) with |t| ≤ dt ≤ 1 and every |ξᵢ| ≤ 1. The norm ‖p‖ adds up the largest value of each
term there, so |p| ≤ ‖p‖ and ‖pq‖ ≤ ‖p‖‖q‖.
"""

from __future__ import annotations

from functools import cache, cached_property
from itertools import combinations_with_replacement, pairwise
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np

from symmorse.enclosure.rounding import Indices, gamma, inflate
from symmorse.exact import Floats

GATHER_SIZE = 16_000
"""How many doubles to gather at once: larger temporaries leave the cache."""
WIDE_BATCH, LARGEST_GRID = 384, 2500
"""So many polynomials are multiplied on a grid of exponents, if it has at most so many places."""


def up(bound: Any) -> Floats:
    """`inflate` for any sum that occurs here: none has a million terms.

    A term is a product of two non-negative numbers, which constants of at most 1 may then scale.
    """
    return inflate(bound, 2**20)


def flat(array: Floats, kept: int) -> Floats:
    """With all but the first axes merged."""
    return array.reshape(*array.shape[:kept], -1)


class _Convolution(NamedTuple):
    """One coefficient of a product, as `factor` × a sum over two blocks of grids."""

    subscripts: str
    left: tuple[slice | int, ...]
    right: tuple[slice | int, ...]
    factor: float


class Basis:
    """The monomials up to a total degree, by degree. A lower order gives a prefix of the list."""

    def __init__(self, variables: int, order: int) -> None:
        self.variables, self.order = variables, order
        monomials = [
            tuple(map(factors.count, range(variables)))
            for degree in range(order + 1)
            for factors in combinations_with_replacement(range(variables), degree)
        ]
        self.index = {monomial: i for i, monomial in enumerate(monomials)}
        self.exponents = np.array(monomials, dtype=np.intp)
        self.size = len(monomials)
        ends = np.searchsorted(self.exponents.sum(1), range(order + 2)).tolist()
        self.degrees = [slice(*pair) for pair in pairwise(ends)]
        self._gatherings: dict[tuple[int, int], list[tuple[Indices, Indices, Indices]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return basis_of, (self.variables, self.order)

    def positions(self, exponents: Indices) -> Indices:
        return np.array([self.index[tuple(row)] for row in exponents.tolist()], dtype=np.intp)

    @cached_property
    def groups(self) -> Groups:
        return Groups(self)

    @cached_property
    def _factors(self) -> list[tuple[Indices, Indices]]:
        """Per monomial, the pairs of monomials whose product it is."""
        pairs = []
        for monomial in self.exponents:
            left = np.flatnonzero((self.exponents <= monomial).all(1))
            pairs.append((left, self.positions(monomial - self.exponents[left])))
        return pairs

    @cached_property
    def rounding(self) -> float:
        """The relative error of a sum over pairs, with a few more operations on it."""
        return gamma(int((self.exponents + 1).prod(1).max()) + 3)

    def gathered_product(self, left: Floats, right: Floats, degree: int, out: Floats) -> None:
        """Write one degree of left × right into `out`. `left` may be of higher order."""
        for targets, i, j in self._gathering(degree, right[0].size.bit_length()):
            out[targets] = np.einsum("gk...,gk...->g...", left.take(i, 0), right.take(j, 0))

    def _gathering(self, degree: int, width_bits: int) -> list[tuple[Indices, Indices, Indices]]:
        """Groups of monomials with their pairs, padded with the zero that ends `right`."""
        if (degree, width_bits) not in self._gatherings:
            monomials = range(self.size)[self.degrees[degree]]
            waiting = sorted(monomials, key=lambda k: -len(self._factors[k][0]))
            plan = []
            while waiting:
                longest = len(self._factors[waiting[0]][0])
                count = max(1, (2 * GATHER_SIZE >> width_bits) // longest)
                group, waiting = waiting[:count], waiting[count:]
                i, j = (np.full((len(group), longest), pad, dtype=np.intp) for pad in (0, -1))
                for row, (left, right) in enumerate(self._factors[k] for k in group):
                    i[row, : len(left)], j[row, : len(left)] = left, right
                plan.append((np.array(group), i, j))
            self._gatherings[degree, width_bits] = plan
        return self._gatherings[degree, width_bits]


@cache
def basis_of(variables: int, order: int) -> Basis:
    return Basis(variables, order)


@cache
def _convolutions(basis: Basis, is_square: bool) -> list[_Convolution]:
    """In a square, an odd exponent splits the pairs into two halves that mirror each other."""
    plans = []
    for monomial in basis.exponents.tolist():
        counts = [power + 1 for power in monomial]
        odd = [axis for axis, power in enumerate(monomial) if power % 2 and is_square]
        if odd:
            counts[odd[0]] //= 2
        left = tuple(slice(count) if count > 1 else 0 for count in counts)
        right = tuple(
            slice(power, power - count if count <= power else None, -1) if count > 1 else power
            for power, count in zip(monomial, counts, strict=True)
        )
        axes = ascii_lowercase[: sum(count > 1 for count in counts)]
        plans.append(_Convolution(f"{axes}z,{axes}z->z", left, right, 2.0 if odd else 1.0))
    return plans


class Groups:
    """The monomials by degree and power of t. Those of one group have one size on a polydisc."""

    def __init__(self, basis: Basis) -> None:
        keys = np.stack([basis.exponents.sum(1), basis.exponents[:, 0]], 1)
        distinct, group = np.unique(keys, axis=0, return_inverse=True)
        self.degrees, self.powers = distinct.T
        self.by_degree = np.equal.outer(range(basis.order + 1), self.degrees).astype(np.float64)
        self.by_power = np.equal.outer(range(basis.order + 1), self.powers).astype(np.float64)
        self.sums = []
        """Per degree: its groups, its monomials, and the matrix that adds these up."""
        for part in basis.degrees:
            first, last = group[part].min(), group[part].max()
            members = np.equal.outer(range(first, last + 1), group[part]).astype(np.float64)
            self.sums.append((slice(first, last + 1), part, members))


class Polynomials:
    """`terms` has a monomial on its first axis, and one more entry there that stays zero."""

    def __init__(self, basis: Basis, shape: tuple[int, ...]) -> None:
        self.basis, self.shape = basis, shape
        self.terms = np.zeros((basis.size + 1, *shape))
        self._on_grid = 0

    def multiply(self, left: Polynomials, right: Polynomials, degree: int) -> None:
        """Set one degree to that of left × right, whose lower degrees must be final."""
        basis = self.basis
        is_small = basis.variables > 1 and (basis.order + 1) ** basis.variables <= LARGEST_GRID
        if not (is_small and self.terms[0].size >= WIDE_BATCH):
            basis.gathered_product(left.terms, right.terms, degree, self.terms)
            return
        # On a grid the factors of a monomial form a block, so that nothing need be gathered.
        part, first = basis.degrees[degree], left._gridded(degree)
        second = first if right is left else right._gridded(degree)
        plans = _convolutions(basis, right is left)[part]
        for plan, out in zip(plans, flat(self.terms[part], 1), strict=True):
            np.einsum(plan.subscripts, first[plan.left], second[plan.right], out=out)
            if plan.factor != 1:
                out *= plan.factor

    @cached_property
    def _grid(self) -> Floats:
        return np.empty((*[self.basis.order + 1] * self.basis.variables, self.terms[0].size))

    def _gridded(self, degree: int) -> Floats:
        """The terms up to this degree, each at its exponents. The rest is never read."""
        fresh = slice(self._on_grid, self.basis.degrees[degree].stop)
        self._grid[tuple(self.basis.exponents[fresh].T)] = flat(self.terms[fresh], 1)
        self._on_grid = self.basis.degrees[degree].start
        return self._grid

    @cached_property
    def sizes(self) -> Floats:
        """Per group, the sum of the absolute coefficients. Ask only once the terms are final."""
        groups = self.basis.groups
        if self.basis.variables == 1:
            return np.abs(self.terms[:-1])
        sizes = np.empty((len(groups.degrees), *self.shape))
        for rows, part, members in groups.sums:
            np.matmul(members, np.abs(flat(self.terms[part], 1)), out=flat(sizes[rows], 1))
        return sizes


class Norms(NamedTuple):
    """Upper bounds on a polydisc."""

    by_degree: Floats
    """Of each homogeneous part."""
    variation: Floats
    """‖p − p(0)‖."""
    total: Floats

    def with_axis(self) -> Norms:
        """To be broadcast along a new axis before the last."""
        return Norms(*(array[..., None, :] for array in self))


class Polydisc:
    """Where norms are taken, for one choice of steps."""

    def __init__(self, dt: Floats, order: int) -> None:
        self.dt = dt
        self.powers: Floats = np.ones((order + 1, len(dt)))
        """Of dt, within `order` roundings."""
        self.powers[1:] = dt
        np.cumprod(self.powers, 0, out=self.powers)
        self._norms: dict[Polynomials, Norms] = {}

    def by_group(self, p: Polynomials) -> Floats:
        """The norm of each group of terms, but for rounding."""
        weights = self.powers[p.basis.groups.powers]
        return p.sizes * weights.reshape(len(weights), *[1] * (len(p.shape) - 1), -1)

    def norms(self, p: Polynomials) -> Norms:
        if p not in self._norms:
            sums = up(p.basis.groups.by_degree @ flat(self.by_group(p), 1)).reshape(-1, *p.shape)
            variation = up(sums[1:].sum(0))
            self._norms[p] = Norms(sums, variation, up(sums[0] + variation))
        return self._norms[p]


def truncated(left: Floats, right: Floats, order: int) -> Floats:
    """The norm of the part of a product beyond the order, from norms by degree."""
    tails = _beyond(len(left), len(right), order) @ flat(left, 1)
    return up(np.einsum("k...,k...->...", tails.reshape(-1, *left.shape[1:]), right))


@cache
def _beyond(left: int, right: int, order: int) -> Floats:
    return (np.add.outer(range(right), range(left)) > order).astype(np.float64)
