"""Problem sheets for pencil and paper. The engines confirm each solution."""

from symmorse.sheets.problem import Problem
from symmorse.sheets.sheet import TOPICS, Sheet, exercises

__all__ = ["TOPICS", "Problem", "Sheet", "exercises"]
