"""Symbolic derivatives and flows."""

from symmorse.calculus.contractions import Stage, is_near_identity, stages_of
from symmorse.calculus.derivation import Derivation, Equation, Section
from symmorse.calculus.derivatives import derive
from symmorse.calculus.names import Names
from symmorse.calculus.products import GradientProduct, gradient_product

__all__ = [
    "Derivation",
    "Equation",
    "GradientProduct",
    "Names",
    "Section",
    "Stage",
    "derive",
    "gradient_product",
    "is_near_identity",
    "stages_of",
]
