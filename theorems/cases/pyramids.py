"""A witness for each hypothesis of Le and Phung's Theorem 24."""

from __future__ import annotations

from fractions import Fraction

from symmorse import MLP, Case, Matrix
from symmorse.exact import MatrixLike, vector
from symmorse.statements.strategies.classification import ABSOLUTE
from theorems.cases import witness
from theorems.connectivity.paths_and_walls import Wall

_IDENTITY, _SPARE = Matrix.identity(2), [[1, 0, 3], [0, 1, 3]]
_THIN = (Fraction(-1, 10), Fraction(1, 10))


def _parted(network: MLP, u: list[Fraction | int], v: list[Fraction | int], wall: Wall) -> Case:
    return {"network": network, "u": vector(u), "v": vector(v), "wall": wall}


@witness("LP-24i", "half_bounded_activations")
@witness("LP-24ii", "no_spare_columns")
def a_spare_column_under_tanh() -> Case:
    """Always a₂ − a₁ > 1 in layer 2, so class 0 avoids a₁ + a₂ = 0, yet it lies on both sides."""
    biases = [[0, 0, 0], ["-3/2", "3/2"], ["1/2", 0]]
    network = MLP.of([Matrix.identity(3), _SPARE, _IDENTITY], biases, "tanh")
    return _parted(network, [0, 0, -2], [0, 0, 2], Wall(2, (1, 1)))


def _valley(W: list[list[int]]) -> Case:
    """Class 0 is where softplus a₁ + softplus a₂ exceeds softplus a₃ + 1."""
    network = MLP.of([W, [[1, 1, 0], [0, 0, 1]]], [[0, 0, 0], [0, 1]], "softplus")
    rest = [0] * (network.inputs - 1)
    return _parted(network, [-3, *rest], [3, *rest], Wall(1, (1, -1, 0)))


@witness("LP-24i", "pyramid")
def a_wider_layer() -> Case:
    """softplus x + softplus(−x) is large at both ends of the line."""
    return _valley([[1], [-1], [0]])


@witness("LP-24i", "full_rank")
def a_layer_of_rank_one() -> Case:
    """softplus x₁ + softplus(−x₁) is large on both sides of a plane."""
    return _valley([[1, 0, 0], [-1, 0, 0], [0, 0, 0]])


@witness("LP-24i", "whole_space")
def a_thin_box() -> Case:
    """The way round the valley leaves the box."""
    case = _valley([[1, 1, 0], [-1, 1, 0], [0, 0, 1]])
    return {**case, "network": case["network"].on([(-4, 4), _THIN, _THIN])}


@witness("LP-24i", "nonnegative_inverse")
def a_narrow_cone() -> Case:
    """Softplus bends the cone of pre-activations, and a line cuts off its tip and its far side."""
    biases = [[0, 0], [-20, 0], [5, 0]]
    network = MLP.of([_IDENTITY, [[2, 1], [1, 2]], _IDENTITY], biases, "softplus")
    return _parted(network, [-5, -5], [30, -5], Wall(2, (0, 1), Fraction(10)))


@witness("LP-24i", "nonnegative_weights")
def a_wide_cone() -> Case:
    """ELU with α = 4 is not convex, so a line cuts both edges of a cone and misses its tip."""
    weights = [_IDENTITY, [[2, -1], [-1, 2]], [[-1, -1], [0, 0]]]
    network = MLP.of(weights, [[0, 0], [4, 4], [0, "1/4"]], {"name": "elu", "alpha": 4})
    return _parted(network, [-2, -9], [-9, -2], Wall(2, (1, -1)))


def _crossing(*hidden: MatrixLike) -> Case:
    """Class 0 is where 2 tanh a₁ exceeds tanh a₂, and a₂ is about 4a₁: they cross three times."""
    network = MLP.of([*hidden, [[2, 0], [0, 1]]], activation="tanh")
    rest, wall = [0] * (network.inputs - 1), Wall(len(hidden), (1, 0), Fraction(1, 4))
    return _parted(network, [Fraction(-1, 4), *rest], [2, *rest], wall)


@witness("LP-24ii", "pyramid")
def two_curves() -> Case:
    """2 tanh x and tanh 4x cross three times."""
    return _crossing([[1], [4]])


@witness("LP-24ii", "full_rank")
def two_surfaces() -> Case:
    """2 tanh x₁ and tanh 4x₁ cross along three lines."""
    return _crossing([[1, 0], [4, 0]])


@witness("LP-24ii", "whole_space")
def a_thin_strip() -> Case:
    """On a thin box, 2 tanh x₁ and tanh(4x₁ + x₂) cross three times."""
    case = _crossing([[1, 0], [4, 1]])
    return {**case, "network": case["network"].on([(-4, 4), _THIN])}


@witness("LP-24ii", "nonnegative_inverse")
def a_thin_parallelogram() -> Case:
    """The second layer squeezes the square against the line a₂ = 4a₁."""
    return _crossing(_IDENTITY, [[1, 0], [4, "1/10"]])


@witness("LP-24ii", "nonnegative_weights")
def a_thin_m_matrix() -> Case:
    """As a₂ is about −4a₁ and a₃ about 0, class 0 is nearly where 2 tanh a₁ exceeds tanh 4a₁."""
    thin = [[1, -1, 0], [-4, "41/10", 0], [0, 0, "1/100"]]
    weights = [Matrix.identity(3), thin, [[2, 0, 0], [0, -1, 1], [0, 1, 0]]]
    network = MLP.of(weights, [[0, 0, 0], [0, 0, 0], [0, 0, -9]], "tanh")
    return _parted(network, [Fraction(-1, 4), 0, 0], [2, 0, 0], Wall(2, (1, 0, 0), Fraction(1, 4)))


@witness("LP-24ii", "bounded_activations")
def absolute_values() -> Case:
    """|x₁| > |x₂| is two cones. Any increasing activation would do in place of a bounded one."""
    return {"network": MLP.of([_IDENTITY, _IDENTITY], activation=ABSOLUTE)}
