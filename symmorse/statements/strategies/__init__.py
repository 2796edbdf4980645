"""Hypothesis strategies that build their structure instead of filtering for it."""

from symmorse.statements.strategies.basic import (
    SMOOTH,
    composite,
    matrices,
    points,
    rationals,
    vectors,
    width_lists,
)
from symmorse.statements.strategies.classification import classifiers, monotone_matrices, pyramids
from symmorse.statements.strategies.critical import (
    RATIONAL_AT_ZERO,
    centred,
    mlps_with_critical_point,
)
from symmorse.statements.strategies.flows import fields, neural_odes
from symmorse.statements.strategies.networks import mlps, residual_networks
from symmorse.statements.strategies.sets import connected_sets, convex_sets

__all__ = [
    "RATIONAL_AT_ZERO",
    "SMOOTH",
    "centred",
    "classifiers",
    "composite",
    "connected_sets",
    "convex_sets",
    "fields",
    "matrices",
    "mlps",
    "mlps_with_critical_point",
    "monotone_matrices",
    "neural_odes",
    "points",
    "pyramids",
    "rationals",
    "residual_networks",
    "vectors",
    "width_lists",
]
