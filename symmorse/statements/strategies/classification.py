"""Small classifiers, and matrices with the sign patterns that Le and Phung ask for."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from symmorse.exact import Matrix, Vector
from symmorse.lazy import st
from symmorse.networks import MLP, ActivationLike, DomainLike, Layer, PiecewiseLinear
from symmorse.statements.strategies.basic import composite, matrices, points, rationals, vectors

LEAKY = tuple(PiecewiseLinear(Fraction(1, k)) for k in (2, 4, 10))
ABSOLUTE = PiecewiseLinear(Fraction(-1))


def _positive() -> st.SearchStrategy[Fraction]:
    return rationals(nonzero=True, nonnegative=True)


@composite
def pyramid_widths(draw: st.DrawFn, depth: int | None = None, widest: int = 3) -> tuple[int, ...]:
    """The input width, then `depth` hidden widths (or one or two) that never increase."""
    count = 1 + (depth or draw(st.integers(1, 2)))
    sizes = st.sampled_from([2, *range(1, widest + 1)])
    return tuple(sorted((draw(sizes) for _ in range(count)), reverse=True))


@composite
def pyramids(draw: st.DrawFn, depth: int | None = None) -> list[Matrix]:
    """Hidden weight matrices of full rank, whose widths never increase."""
    return [draw(matrices(m, n, m)) for n, m in pairwise(draw(pyramid_widths(depth)))]


@composite
def dense_matrices(draw: st.DrawFn, rows: int, columns: int) -> Matrix:
    """A matrix with no zero entry."""
    entry = rationals(nonzero=True)
    return Matrix([[draw(entry) for _ in range(columns)] for _ in range(rows)])


@composite
def monotone_matrices(draw: st.DrawFn, size: int) -> Matrix:
    """A matrix with a non-negative inverse: a shuffled, diagonally dominant M-matrix."""
    pull = rationals(2, nonnegative=True)
    rows = [[-draw(pull) if i != j else Fraction(0) for j in range(size)] for i in range(size)]
    for i, row in enumerate(rows):
        row[i] = draw(_positive()) - sum(row)
    return Matrix(rows).select(draw(st.permutations(range(size))))


@composite
def padded(draw: st.DrawFn, block: Matrix, columns: int, nonnegative: bool = False) -> Matrix:
    """The block among further columns, in any order."""
    entry, rows = rationals(nonnegative=nonnegative), block.shape[0]
    table = [[*row, *(draw(entry) for _ in range(columns - rows))] for row in block.rows]
    return Matrix(table).select(columns=draw(st.permutations(range(columns))))


@composite
def classifiers(
    draw: st.DrawFn,
    weights: Sequence[Matrix],
    activations: Sequence[ActivationLike] = LEAKY,
    biases: Sequence[Vector] | None = None,
    domain: DomainLike = None,
    classes: int | None = None,
) -> MLP:
    """A classifier with these hidden weights, and one of the activations in each layer.

    If it is piecewise linear, all its outputs tie at some point, so that the classes compete.
    """
    shifts = biases or [draw(vectors(W.shape[0], 1)) for W in weights]
    pairs = zip(weights, shifts, strict=True)
    hidden = [Layer(W, b, draw(st.sampled_from(activations))) for W, b in pairs]
    outputs, width = classes or draw(st.sampled_from([2, 2, 3])), hidden[-1].outputs
    # The last output is drawn freely, and the others differ from it in every weight.
    base, margins = draw(vectors(width, 1)), draw(dense_matrices(outputs - 1, width))
    readout = Matrix([base] * outputs) + margins.above(Matrix.zeros(1, width))
    unbiased = MLP([*hidden, Layer(readout)], domain)
    tie = unbiased.exact_value(draw(points(unbiased))) or draw(vectors(outputs))
    return MLP([*hidden, Layer(readout, [-value for value in tie])], domain)
