"""Short walks through a graph, and fewer corners along a polygon."""

from collections.abc import Callable, Sequence

import numpy as np

from symmorse.budget import Budget
from symmorse.enclosure.rounding import Indices


def fewest_edges(size: int, edges: Indices, source: int, target: int) -> list[int]:
    """The vertices of a shortest walk between two that are connected."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import breadth_first_order

    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(size, size)).tocsr()
    _, towards_target = breadth_first_order(graph, target, directed=False)
    walk = [source]
    while walk[-1] != target:
        walk.append(int(towards_target[walk[-1]]))
    return walk


def cut_corners[T](walk: Sequence[T], visible: Callable[[T, T], bool]) -> list[T] | None:
    """Leap from each corner as far as a bisection can see; None if it cannot see the next."""
    kept, here = [walk[0]], 0
    while here < len(walk) - 1:
        seen, hidden, trial = here, len(walk), len(walk) - 1
        while trial > seen:
            if visible(walk[here], walk[trial]):
                seen = trial
            else:
                hidden = trial
            trial = (seen + hidden) // 2
        if seen == here:
            return None
        kept.append(walk[here := seen])
    return kept


def component_roots(count: int, edges: Indices, budget: Budget | None = None) -> Indices:
    """The least vertex of each component. SciPy's routine costs more to import than most counts."""
    roots = np.arange(count)
    a, b = edges[:, 0], edges[:, 1]
    while len(a):
        if budget:
            budget.charge(0)
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while np.count_nonzero((above := roots[roots]) != roots):
            roots = above
        a, b = roots[a], roots[b]
        apart = (a != b).nonzero()[0]
        a, b = a[apart], b[apart]
    return roots
