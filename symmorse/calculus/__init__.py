"""Symbolic derivatives and flows."""

from symmorse.calculus.contractions import Stage, is_near_identity, stages_of
from symmorse.calculus.derivation import Derivation, Equation, Section
from symmorse.calculus.derivatives import derive
from symmorse.calculus.names import Names

__all__ = [
    "Derivation",
    "Equation",
    "Names",
    "Section",
    "Stage",
    "derive",
    "is_near_identity",
    "stages_of",
]
