"""The design of a network: all that hypotheses usually ask about, short of the weights themselves.

Its traits are independent, so any two designs can be crossed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from symmorse.exact import Floats, Matrix
from symmorse.networks import Activation, Box, DomainLike, Layer
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.specimens import Specimen


class Form(Enum):
    DENSE = auto()
    """An activation follows every matrix but the last."""
    ACTIVATED = auto()
    """One follows the last matrix too."""
    BLOCKS = auto()
    """Kuehn and Kuntz's: every second matrix is plain."""
    RESIDUAL = auto()
    """Each hidden width is that of a block h ↦ h + Vσ(Wh + b) + c."""
    FLOW = auto()
    """A lift, the flow of a field, and a read-out."""


class Pattern(Enum):
    """What the entries of a matrix look like."""

    ANY = auto()
    NONNEGATIVE = auto()
    UNITS = auto()
    """−1, 0 or 1."""
    MONOTONE = auto()
    """A positive diagonal in a square block that is otherwise non-positive."""
    MONOMIAL = auto()
    """Non-negative, with a square block that is diagonal."""
    DIAGONAL = auto()
    TRANSPOSED = auto()
    """The transpose of the matrix before, where the shapes allow it."""
    MINUS_TRANSPOSED = auto()


class Scope(Enum):
    """The layers that have the pattern, as the ends of a slice."""

    ALL = (0, None)
    LATER = (1, None)
    HIDDEN = (0, -1)
    INNER = (1, -1)
    LAST = (-1, None)


class Biases(Enum):
    ANY = auto()
    ZERO = auto()
    NONPOSITIVE = auto()
    NONNEGATIVE = auto()


class Field(Enum):
    SHEAR = "shear"
    """The last state grows by a function of the others, which stay still."""
    TRIANGULAR = "triangular"
    """Polynomial in t and the earlier states, so that the flow is a polynomial."""
    LINEAR = "linear"
    WAVES = "waves"
    """Linear plus bounded terms."""
    MLP = "mlp"
    """One hidden layer."""
    QUADRATIC = "quadratic"
    """It may blow up."""


@dataclass(frozen=True)
class Design:
    inputs: int
    hidden: tuple[int, ...]
    outputs: int
    palette: tuple[Activation, ...]
    """The activated layers take these in turn, or their neurons do if `is_mixed`."""
    is_mixed: bool = False
    form: Form = Form.DENSE
    states: int | None = None
    """The width of a residual stream or a flow, if a first matrix lifts the input to it."""
    pattern: Pattern = Pattern.ANY
    scope: Scope = Scope.ALL
    bound: float | None = None
    """No weight in the scope is larger."""
    biases: Biases = Biases.ANY
    full_rank: bool = True
    """Whether to mend a matrix that happens to lack it."""
    deficient: int | None = None
    """Says which matrix lacks full rank by construction."""
    box: DomainLike = None
    """The sides of the domain; the last serves the inputs that have none."""
    field: Field = Field.SHEAR

    @cached_property
    def widths(self) -> tuple[int, ...]:
        states = self.states or self.inputs
        if self.form == Form.FLOW:
            return self.inputs, states, self.outputs
        if self.form != Form.RESIDUAL:
            return self.inputs, *self.hidden, self.outputs
        blocks = (size for width in self.hidden for size in (width, states))
        return self.inputs, *([states] if self.states else []), *blocks, self.outputs

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        return [(rows, columns) for columns, rows in pairwise(self.widths)]

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    @property
    def restrictions(self) -> int:
        """How many of its traits confine the weights to a special set."""
        kinds = self.pattern != Pattern.ANY, self.biases != Biases.ANY
        return sum(kinds) + (self.bound is not None) + (self.deficient is not None)

    @property
    def is_piecewise_linear(self) -> bool:
        return all(sigma.negative_slope is not None for sigma in self.palette)

    @property
    def difficulty(self) -> tuple[object, ...]:
        """The traits on which it mostly depends whether the engines can decide it."""
        kind = self.field if self.form == Form.FLOW else self.is_piecewise_linear
        return kind, self.outputs > 1, min(self.inputs, 3), self.box is None

    @cached_property
    def skips(self) -> frozenset[int]:
        closing = range(2 if self.states else 1, len(self.shapes) - 1, 2)
        return frozenset(closing if self.form == Form.RESIDUAL else ())

    @cached_property
    def activations(self) -> list[tuple[Activation, ...] | None]:
        """For each layer, one per neuron."""
        count = len(self.shapes)
        activated = {
            Form.DENSE: list(range(count - 1)),
            Form.ACTIVATED: list(range(count)),
            Form.BLOCKS: list(range(0, count - 1, 2)),
            Form.RESIDUAL: [k - 1 for k in sorted(self.skips)],
            Form.FLOW: [],
        }[self.form]
        found: list[tuple[Activation, ...] | None] = [None] * count
        for turn, k in enumerate(activated):
            turns = (turn + i * self.is_mixed for i in range(self.shapes[k][0]))
            found[k] = tuple(self.palette[t % len(self.palette)] for t in turns)
        return found

    @cached_property
    def domain(self) -> Box | None:
        if not isinstance(self.box, tuple) or not isinstance(self.box[0], tuple):
            return Box.of(self.box, self.inputs)
        return Box((*self.box, *self.box[-1:] * self.inputs)[: self.inputs])

    @cached_property
    def deficient_layer(self) -> int | None:
        """One that can lack full rank without being zero, if there is any."""
        if self.deficient is None:
            return None
        layers = range(len(self.shapes))
        options = [k for k in layers if min(self.shapes[k]) > 1] or layers
        return options[self.deficient % len(options)]

    def conformed(self, weights: Sequence[Floats]) -> list[Floats]:
        """Arbitrary matrices, or batches of them, made to fit the design."""
        scope, done = range(len(weights))[slice(*self.scope.value)], list[Floats]()
        for k, W in enumerate(weights):
            if k in scope:
                W = np.clip(W / 2, -1, 1) * self.bound if self.bound else W
                W = _with_pattern(self.pattern, W, done[-1] if done else None)
            done.append(_with_a_dependent_line(W) if k == self.deficient_layer else W)
        return done

    def conformed_bias(self, b: Floats) -> Floats:
        signs = {Biases.ZERO: 0, Biases.NONPOSITIVE: -1, Biases.NONNEGATIVE: 1}
        return signs[self.biases] * np.abs(b) if self.biases in signs else b

    def specimen(
        self, weights: Sequence[Floats], biases: Sequence[Floats], choices: Choices
    ) -> Specimen:
        """The floats are short binary fractions, which are read exactly."""
        layers = [
            Layer([_fractions(row) for row in W], _fractions(b.ravel()), sigmas)
            for W, b, sigmas in zip(weights, biases, self.activations, strict=True)
        ]
        points = tuple(choices.point(self.inputs, self.domain) for _ in range(2))
        return Specimen(self.mended(layers), self.domain, points, self.skips)

    def plain(self, choices: Choices) -> Specimen:
        """Every weight is one choice, so that Hypothesis can climb along it."""

        def numbers(*shape: int) -> Floats:
            reach, unit = choices.pick(
                [(3, 1), (2, 1), (3, 1), (4, 1 / 2), (12, 1 / 2), (6, 1 / 4)]
            )
            entries = [choices.integer(-reach, reach) * unit for _ in range(np.prod(shape))]
            return np.reshape(entries, shape).astype(float)

        weights = self.conformed([numbers(*shape) for shape in self.shapes])
        biases = [self.conformed_bias(numbers(rows)) for rows, _ in self.shapes]
        return self.specimen(weights, biases, choices)

    def mended(self, layers: Sequence[Layer]) -> tuple[Layer, ...]:
        """With the ranks and the zero biases that the design promises."""
        return tuple(
            Layer(
                _of_full_rank(layer.W) if self.full_rank and k != self.deficient_layer else layer.W,
                None if self.biases == Biases.ZERO else layer.b,
                layer.activations,
            )
            for k, layer in enumerate(layers)
        )


def _fractions(numbers: Floats) -> list[Fraction]:
    return [Fraction(number) for number in numbers.tolist()]


def _with_pattern(pattern: Pattern, W: Floats, before: Floats | None) -> Floats:
    rows, columns = np.indices(W.shape[-2:])
    in_block = np.maximum(rows, columns) < min(W.shape[-2:])
    positive = np.abs(W) + (W == 0)
    match pattern:
        case Pattern.NONNEGATIVE:
            return np.abs(W)
        case Pattern.UNITS:
            return np.sign(W)
        case Pattern.MONOTONE:
            return np.where(rows == columns, 2 * positive, np.where(in_block, -np.abs(W), W))
        case Pattern.MONOMIAL:
            return np.where(rows == columns, positive, np.where(in_block, 0, np.abs(W)))
        case Pattern.DIAGONAL:
            return np.where(rows == columns, positive, 0)
        case Pattern.TRANSPOSED | Pattern.MINUS_TRANSPOSED:
            if before is not None and before.mT.shape == W.shape:
                return before.mT if pattern == Pattern.TRANSPOSED else -before.mT
    return W


def _with_a_dependent_line(W: Floats) -> Floats:
    """The last row, or column if they are fewer, gives the factors by which it mixes the others."""
    rows, columns = W.shape[-2:]
    if rows > columns:
        return _with_a_dependent_line(W.mT).mT
    others = W[..., :-1, :]
    return np.concatenate([others, W[..., -1:, : rows - 1] @ others], axis=-2)


def _of_full_rank(W: Matrix) -> Matrix:
    """W + tI lacks full rank for finitely many t only."""
    while not W.has_full_rank():
        rows, columns = W.shape
        W += Matrix.identity(max(rows, columns)).select(range(rows), range(columns))
    return W
