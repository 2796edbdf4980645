"""Decision regions: their components, their borders and paths inside them."""

from symmorse.regions.counting import count_linear_regions, decision_regions
from symmorse.regions.images import hidden_layers, layer_images
from symmorse.regions.points import class_points, label_at
from symmorse.regions.result import Component, Count, DecisionPath, DecisionRegions

__all__ = [
    "Component",
    "Count",
    "DecisionPath",
    "DecisionRegions",
    "class_points",
    "count_linear_regions",
    "decision_regions",
    "hidden_layers",
    "label_at",
    "layer_images",
]
