"""Every critical point in a box, by branch and prune; see docs/methods/enclosures.md."""

from symmorse.morse.search.driver import BoxSearch, search_box
from symmorse.morse.search.mlp import search_mlp
from symmorse.morse.search.problem import Problem

__all__ = ["BoxSearch", "Problem", "search_box", "search_mlp"]
