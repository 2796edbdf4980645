"""Where an unbounded domain is searched when nothing bounds the critical points."""

from fractions import Fraction

WINDOW = Fraction(5)
