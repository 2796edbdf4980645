"""Numbers, matrices of a given rank, widths of a given kind, and points."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache, wraps
from typing import Concatenate

from symmorse.exact import Matrix, Vector
from symmorse.lazy import st
from symmorse.networks import Architecture, Network
from symmorse.statements.strategies.choices import Choices

SMOOTH = ("tanh", "softplus", "sigmoid")


@cache
def _drawn_by[T]() -> Callable[[Callable[[st.DrawFn], T]], st.SearchStrategy[T]]:
    @st.composite
    def drawn(draw: st.DrawFn, build: Callable[[st.DrawFn], T]) -> T:
        return build(draw)

    return drawn


def composite[**P, T](
    build: Callable[Concatenate[st.DrawFn, P], T],
) -> Callable[P, st.SearchStrategy[T]]:
    """Hypothesis's `composite`, but Hypothesis loads only when the strategy is asked for."""

    @wraps(build)
    def strategy(*args: P.args, **kwargs: P.kwargs) -> st.SearchStrategy[T]:
        return _drawn_by()(lambda draw: build(draw, *args, **kwargs))

    return strategy


@cache
def rationals(
    bound: int = 3, nonzero: bool = False, nonnegative: bool = False
) -> st.SearchStrategy[Fraction]:
    """Integers and halves up to the bound, simplest first."""
    sizes = [*map(Fraction, range(1, bound + 1)), *(Fraction(k, 2) for k in range(1, 2 * bound, 2))]
    values = [sign * size for size in sizes for sign in ([1] if nonnegative else [1, -1])]
    return st.sampled_from(values if nonzero else [Fraction(0), *values])


@composite
def vectors(draw: st.DrawFn, size: int, bound: int = 3) -> Vector:
    """Small rationals, of size at most `bound`."""
    entry = rationals(bound)
    return tuple(draw(entry) for _ in range(size))


@composite
def matrices(draw: st.DrawFn, rows: int, columns: int, rank: int | None = None) -> Matrix:
    """A matrix of any rank, or of exactly this one, built from shuffled LU factors."""
    if rank is None:
        return Matrix([draw(vectors(columns)) for _ in range(rows)])
    if rank == 0:
        return Matrix.zeros(rows, columns)
    entry, pivot = rationals(2), rationals(nonzero=True)
    lower = [[draw(entry) if i > k else int(i == k) for k in range(rank)] for i in range(rows)]
    upper = [
        [draw(entry if j > k else pivot) if j >= k else 0 for j in range(columns)]
        for k in range(rank)
    ]
    order = draw(st.permutations(range(rows))), draw(st.permutations(range(columns)))
    return (Matrix(lower) @ Matrix(upper)).select(*order)


@composite
def width_lists(
    draw: st.DrawFn,
    kind: Architecture | str | None = None,
    blocks: int = 2,
    widest: int = 5,
    outputs: int = 1,
) -> tuple[int, ...]:
    """Widths d₀…d₂L of this kind, with L at most `blocks`. A bottleneck has L ≥ 2."""
    fewest = 2 if kind == Architecture.BOTTLENECK else 1
    count = 2 * draw(st.integers(fewest, max(fewest, blocks)))
    widest = max(widest, outputs + 1)
    sizes = [draw(st.integers(1 if kind is None else outputs, widest)) for _ in range(count)]
    if kind == Architecture.NON_AUGMENTED:
        sizes.sort(reverse=True)
    elif kind == Architecture.AUGMENTED:
        peak = draw(st.integers(1, count - 1))
        rising = sorted(min(size, widest - 1) for size in sizes[:peak])
        top = max(rising[-1] + 1, *sizes[peak:])
        sizes = [*rising, top, *sorted(sizes[peak + 1 :], reverse=True)]
    elif kind == Architecture.BOTTLENECK:
        j = draw(st.integers(1, count - 2))
        sizes[j] = min(sizes[j], widest - 1)
        for side in (j - 1, j + 1):
            sizes[side] = max(sizes[side], sizes[j] + 1)
    return (*sizes, outputs)


@composite
def points(draw: st.DrawFn, network: Network) -> Vector:
    """A point of the network's domain, and often its centre."""
    return Choices.drawn_by(draw).point(network.inputs, network.domain)
