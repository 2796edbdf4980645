"""Families of networks: symbolic weights, ranges of parameters and a radius. No theorem is used."""

from symmorse.families.classes import common_class
from symmorse.families.diagrams import diagram
from symmorse.families.result import Cause, Cell, CommonClass, Diagram, Gap, Member, Stability
from symmorse.families.robustness import largest_stability, stability
from symmorse.families.solved_flows import exceptional_set

__all__ = [
    "Cause",
    "Cell",
    "CommonClass",
    "Diagram",
    "Gap",
    "Member",
    "Stability",
    "common_class",
    "diagram",
    "exceptional_set",
    "largest_stability",
    "stability",
]
