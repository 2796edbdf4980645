"""A step that only moves, scales and shifts entries, kept without a matrix until it is folded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symmorse.errors import InputError
from symmorse.exact import Floats, Matrix, rational
from symmorse.exact.numbers import nearest_float
from symmorse.networks.operations import Node
from symmorse.networks.readers.sources import require_width

type Indices = NDArray[np.int64]
type Numbers = NDArray[np.object_]
"""Ints and Fractions."""

NOWHERE = -1
"""In place of an index, for an entry that is a constant."""


@dataclass(frozen=True, eq=False, repr=False)
class Entries(Node):
    """scale ⊙ y[order] + shift, where y is the sources one after another."""

    order: Indices
    scale: Numbers
    shift: Numbers
    is_move: bool = False
    """Whether each entry is a copy or a constant."""

    @property
    def is_in_place(self) -> bool:
        return len(self.sources) == 1 and np.array_equal(self.order, range(self.sources[0].size))

    def opened(self, is_opened: Callable[[Entries], bool] = lambda _: True) -> Entries:
        """The same values, read past these sources, and from no source that is not needed."""
        parts = [
            s if isinstance(s, Entries) and is_opened(s) else rescaled(s) for s in self.sources
        ]
        sources = tuple(dict.fromkeys(source for part in parts for source in part.sources))
        places = dict(zip(sources, _places(sources), strict=True))
        orders = (
            np.append(np.hstack([places[source] for source in part.sources]), NOWHERE)[part.order]
            for part in parts
        )
        order = np.concatenate([*orders, [NOWHERE]])[self.order]
        scale = np.concatenate([*(part.scale for part in parts), [0]])[self.order]
        shift = np.concatenate([*(part.shift for part in parts), [0]])[self.order]

        needed = [s for s in sources if np.isin(places[s], order).any()] or sources[:1]
        kept = np.concatenate([places[source] for source in needed])
        order = np.where(order == NOWHERE, NOWHERE, np.searchsorted(kept, order))
        scale, shift = self.scale * scale, self.scale * shift + self.shift
        return replace(self, sources=tuple(needed), order=order, scale=scale, shift=shift)

    def orders(self) -> list[Indices]:
        """Per source, the entry of it that each entry reads, or NOWHERE."""
        return [
            np.where(np.isin(self.order, places), self.order - places[0], NOWHERE)
            for places in _places(self.sources)
        ]


def rescaled(x: Node, scale: Any = 1, shift: Any = 0) -> Entries:
    """scale ⊙ x + shift, with one number for all entries or one for each."""
    return Entries((x,), x.size, np.arange(x.size), each(scale, x.size), each(shift, x.size))


def gathered(sources: Sequence[Node], order: Indices, constants: Any = 0) -> Node:
    """These entries of the sources, and a constant for each NOWHERE."""
    if len(sources) == 1 and np.array_equal(order, np.arange(sources[0].size)):
        return sources[0]
    size = len(order)
    require_width(size)
    move = Entries(tuple(sources), size, order, each(1, size), each(constants, size), is_move=True)
    move = move.opened(lambda source: source.is_move)
    return move.sources[0] if move.is_in_place else move


def each(values: Any, size: int) -> Numbers:
    numbers = exact(values).ravel()
    if len(numbers) not in (1, size):
        raise InputError(f"has {len(numbers)} numbers for {size} values")
    return np.broadcast_to(numbers, size)


def exact(values: Any) -> Numbers:
    """Arrays are read as stored, and Python's numbers as typed."""
    is_stored = isinstance(values, np.ndarray | np.generic)
    if is_stored and values.dtype == object:
        return np.asarray(values)
    array = doubles(values) if is_stored else np.array(values, object)
    numbers = map(Fraction if is_stored else rational, array.ravel().tolist())
    # Whole numbers stay ints, whose arithmetic is many times quicker.
    simplest = [x.numerator if x.denominator == 1 else x for x in numbers]
    return np.array(simplest, object).reshape(array.shape)


def doubles(constant: Any) -> Floats:
    array = np.asarray(constant)
    is_long = array.dtype.kind in "iu" and ((array > 2**53) | (array < -(2**53))).any()
    if array.dtype.kind not in "fiub" or is_long:
        raise InputError(f"a constant of type {array.dtype} cannot be read exactly as a weight")
    converted = array.astype(np.float64, copy=False)
    if not np.isfinite(converted).all():
        raise InputError(f"holds {converted[~np.isfinite(converted)][0]}, not a finite number")
    return converted


def column(numbers: Numbers) -> Matrix:
    """As stored floats where that is exact, since the engines are quickest on those."""
    nearest = [nearest_float(x) for x in numbers]
    is_exact = np.isfinite(nearest).all() and all(
        near.as_integer_ratio() == x.as_integer_ratio()
        for near, x in zip(nearest, numbers, strict=True)
    )
    return Matrix.column(np.array(nearest) if is_exact else numbers.tolist())


def _places(sources: Sequence[Node]) -> list[Indices]:
    ends = np.cumsum([source.size for source in sources])
    return np.split(np.arange(ends[-1]), ends[:-1])
