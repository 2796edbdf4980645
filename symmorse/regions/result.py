"""What is known about the decision regions of a classifier."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from symmorse.budget import DEFAULT_SECONDS, Budget, Timeout
from symmorse.exact import Vector
from symmorse.lazy import nx
from symmorse.networks import Network
from symmorse.verdict import Verdict


@dataclass(frozen=True)
class Component:
    """One connected piece of the open set where output `label` alone is largest."""

    label: int
    point: Vector
    """Proved to lie in the piece, and in the domain."""


class Count(NamedTuple):
    """Proved bounds on a number of components; `most` is None if there is no upper bound."""

    least: int
    most: int | None


@dataclass(frozen=True)
class DecisionRegions:
    network: Network = field(repr=False)
    bounds: tuple[Count, ...]
    """One per class."""
    verdict: Verdict
    """How the counts were proved, or why they are undecided."""
    components: tuple[Component, ...] = ()
    """Pieces proved to be distinct: all of them if `complete`."""
    linear_regions: int | None = None
    find_borders: Callable[[Budget], list[tuple[int, int]]] | None = field(
        default=None, repr=False, compare=False
    )
    """Gives the pairs of positions in `components` whose closures meet inside the domain."""

    @property
    def complete(self) -> bool:
        return all(least == most for least, most in self.bounds)

    @property
    def counts(self) -> list[int] | None:
        """The number of components of each class, or None unless all are proved."""
        return [count.least for count in self.bounds] if self.complete else None

    def graph(self, timeout: Timeout = DEFAULT_SECONDS) -> nx.Graph[int]:
        """The components, with their `label` and `point`, joined where they border.

        Raises `OutOfReach` if time runs out, as a missing edge would be a false claim.
        """
        if self.find_borders is None:
            raise ValueError("borders are known only for a finished piecewise-linear count")
        graph: nx.Graph[int] = nx.Graph()
        for number, component in enumerate(self.components):
            graph.add_node(number, label=component.label, point=component.point)
        graph.add_edges_from(self.find_borders(Budget.of(timeout)))
        return graph


@dataclass(frozen=True)
class DecisionPath:
    """Whether two inputs are joined inside one class."""

    network: Network = field(repr=False)
    verdict: Verdict
    """Proved with a path, refuted if there is none, or undecided."""
    vertices: tuple[Vector, ...] | None = None
    """Every segment between consecutive vertices is proved to stay in the class."""
    label: int | None = None
    ends: tuple[Vector, Vector] | None = None
    """The two inputs."""
