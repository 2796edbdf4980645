"""Reduce a network, apply the theorems that fit, run the engines and assemble the answer."""

from symmorse.analysis.analyze import Analysis, analyze, critical_points, decision_regions, path
from symmorse.analysis.evaluation import Evaluation, derive, evaluate
from symmorse.analysis.shape import Shape, barcode, betti_numbers, extrema, sample_groups

__all__ = [
    "Analysis",
    "Evaluation",
    "Shape",
    "analyze",
    "barcode",
    "betti_numbers",
    "critical_points",
    "decision_regions",
    "derive",
    "evaluate",
    "extrema",
    "path",
    "sample_groups",
]
