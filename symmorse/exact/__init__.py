"""Exact numbers, matrices and linear programmes."""

from symmorse.exact.blocks import monomial_block, monotone_block, signs
from symmorse.exact.linear_programs import Optimum, find_point, maximize
from symmorse.exact.matrix import Matrix, MatrixLike
from symmorse.exact.numbers import (
    Floats,
    Number,
    Vector,
    ball,
    dot,
    float_above,
    float_below,
    float_bounds,
    fraction,
    nearest_float,
    rational,
    to_fmpq,
    vector,
)
from symmorse.exact.polyhedra import Polyhedra
from symmorse.exact.rank_conditions import full_rank_condition

__all__ = [
    "Floats",
    "Matrix",
    "MatrixLike",
    "Number",
    "Optimum",
    "Polyhedra",
    "Vector",
    "ball",
    "dot",
    "find_point",
    "float_above",
    "float_below",
    "float_bounds",
    "fraction",
    "full_rank_condition",
    "maximize",
    "monomial_block",
    "monotone_block",
    "nearest_float",
    "rational",
    "signs",
    "to_fmpq",
    "vector",
]
