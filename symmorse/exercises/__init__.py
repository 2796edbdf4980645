"""Problem sheets with weights small enough for pencil and paper. The engines check each solution."""

from symmorse.exercises.problem import Problem
from symmorse.exercises.sheet import TOPICS, Sheet, exercises

__all__ = ["TOPICS", "Problem", "Sheet", "exercises"]
