"""Problem sheets for pencil and paper. The engines confirm each solution."""

from symmorse.exercises.problem import Problem
from symmorse.exercises.sheet import TOPICS, Sheet, exercises

__all__ = ["TOPICS", "Problem", "Sheet", "exercises"]
