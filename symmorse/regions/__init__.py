"""Decision regions: their components, their borders and paths inside them."""

from symmorse.regions.counting import count_linear_regions, decision_regions
from symmorse.regions.images import (
    Extent,
    activation_bounds,
    affine_bounds,
    domain_extents,
    folded_layers,
    hidden_layers,
    layer_images,
)
from symmorse.regions.points import class_points, label_at
from symmorse.regions.result import Component, Count, DecisionPath, DecisionRegions
from symmorse.regions.set_images import (
    Cell,
    cells,
    domain_of,
    image,
    is_within_reach,
    preimage,
    winning_outputs,
)

__all__ = [
    "Cell",
    "Component",
    "Count",
    "DecisionPath",
    "DecisionRegions",
    "Extent",
    "activation_bounds",
    "affine_bounds",
    "cells",
    "class_points",
    "count_linear_regions",
    "decision_regions",
    "domain_extents",
    "domain_of",
    "folded_layers",
    "hidden_layers",
    "image",
    "is_within_reach",
    "label_at",
    "layer_images",
    "preimage",
    "winning_outputs",
]
