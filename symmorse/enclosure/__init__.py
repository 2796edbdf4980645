"""Rigorous numerics: Arb at a point, NumPy on batches of boxes, and flows."""

from symmorse.enclosure.point import (
    PRECISIONS,
    Jet,
    Point,
    ball_matrix,
    jacobian_at,
    jet_at,
    values_at,
)
from symmorse.runtime import working_precision

__all__ = [
    "PRECISIONS",
    "Jet",
    "Point",
    "ball_matrix",
    "jacobian_at",
    "jet_at",
    "values_at",
    "working_precision",
]
