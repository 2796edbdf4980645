"""With one parameter: what happens between two cells, and exactly where."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from symmorse.budget import Budget, bounded
from symmorse.enclosure.box_sets import as_balls, centres, joined
from symmorse.enclosure.rounding import Indices
from symmorse.exact import Floats
from symmorse.exact.formulas import enclose, sign_of
from symmorse.families.events import Marks, Space
from symmorse.families.result import Cause, Cell, Gap
from symmorse.families.symbols import symbol
from symmorse.lazy import sympy
from symmorse.morse.result import Bounds
from symmorse.morse.search.zero_tests import morse_indices
from symmorse.networks import Network, has_flow, layered
from symmorse.runtime import working_precision

EventFormulas = Callable[[Floats], list[Any] | None]
"""For a box of parameters, formulas whose zeros are its only events of one cause."""

_LONGEST_END = 80
_MOST_FORMULA_WEIGHTS = 24
_CALLS_TO_SOLVE = 400_000


class Gaps(NamedTuple):
    """What the search left behind, from which each gap is explained."""

    space: Space
    marks: Sequence[Marks]
    boundary: Cause
    """How a point can leave the domain."""
    formulas: EventFormulas
    name: str

    def between(self, cells: Sequence[Cell], budget: Budget) -> tuple[Gap, ...]:
        """The cells are in order."""
        ((low, high),) = self.space.grid.region.tolist()
        gaps = []
        for before, after in zip([None, *cells], [*cells, None], strict=True):
            ends = before.box[0][1] if before else low, after.box[0][0] if after else high
            if ends[0] < ends[1]:
                change = np.subtract(after.indices, before.indices) if before and after else [0]
                gaps.append(self._explained(ends, np.array(change), budget))
        return tuple(gaps)

    def _explained(self, ends: Bounds, change: Indices, budget: Budget) -> Gap:
        """Counts that change prove an event, and if all marks have one cause it is of that cause.

        Only a point that leaves the domain can change the alternating sum, which is a degree.
        """
        ((start, stop),) = self.space.grid.runs(np.array([[ends]]))
        here = [m for m in self.marks if ((m.runs[:, 0] < stop) & (start < m.runs[:, 1])).any()]
        causes, exact = {m.cause for m in here}, None
        if causes == {self.boundary}:
            exact = _only_zero(self.formulas(np.array([ends])), symbol(self.name), ends, budget)
        changes_degree = change[::2].sum() != change[1::2].sum() and Cause.UNDECIDED not in causes
        if changes_degree and self.boundary in causes:
            causes = {self.boundary}
        if len(causes) != 1 or not change.any():
            return Gap(ends, Cause.UNDECIDED, exact)
        (cause,) = causes
        spots = joined((m.spots for m in here if m.cause is cause), len(self.space.domain) + 1)
        spots = spots[(spots[:, -1, 0] <= ends[1]) & (ends[0] <= spots[:, -1, 1])]
        if cause is Cause.DEGENERATE and _is_smooth_curve(spots, self.space, budget):
            cause = Cause.FOLD
        return Gap(
            ends, cause, exact, tuple(centres(spots[0, :-1]).tolist()) if len(spots) else None
        )


def _is_smooth_curve(spots: Floats, space: Space, budget: Budget) -> bool:
    """Whether ∇ₓΦ has a Jacobian in (x, p) of full rank wherever a point may be degenerate.

    Its zeros then form a smooth curve, so the counts can change only where that turns back.
    """
    region = np.column_stack([spots[..., 0].min(0), spots[..., 1].max(0)])
    equations = space.equations(region, budget)
    if len(spots) > equations.batch:
        return False
    jacobian = equations.jacobian(as_balls(spots))
    return bool((morse_indices(jacobian @ jacobian.map(np.matrix_transpose)) == 0).all())


def slopes_at_walls(network: Network) -> list[Any] | None:
    """For a small network with one input, Φ′ at the two ends of its domain."""
    if network.inputs > 1 or has_flow(network) or network.domain is None:
        return None
    if layered(network).weight_count > _MOST_FORMULA_WEIGHTS:
        return None
    x, (ends,) = sympy.Dummy(real=True), network.domain.sides
    slope = bounded(lambda: layered(network).formula([x])[0].diff(x), calls=_CALLS_TO_SOLVE)
    return None if slope is None else [slope.xreplace({x: sympy.Rational(end)}) for end in ends]


def _only_zero(formulas: list[Any] | None, p: Any, ends: Bounds, budget: Budget) -> Any:
    """The one number in the range at which any of the formulas vanishes, if that is proved.

    SymPy proposes a zero. It must expand to zero, and a slope of one sign makes it the only one.
    """
    zeros = set()
    with working_precision(128):
        whole = {p: arb(ends[0]).union(arb(ends[1]))}
        for formula in formulas or ():
            if abs(enclose(formula, whole)) > 0:
                continue
            if not abs(enclose(formula.diff(p), whole)) > 0:
                return None
            proposed = bounded(lambda f=formula: _proposed_zeros(f, p), budget, _CALLS_TO_SOLVE)  # type: ignore[misc]
            inside = [z for z in proposed or () if arb(ends[0]) <= enclose(z) <= arb(ends[1])]
            if len(inside) != 1 or sign_of(formula.xreplace({p: inside[0]})) != 0:
                return None
            zeros.add(inside[0])
    return zeros.pop() if len(zeros) == 1 and len(str(*zeros)) <= _LONGEST_END else None


def _proposed_zeros(formula: Any, p: Any) -> list[Any]:
    if p not in (slope := formula.diff(p)).free_symbols:
        return [sympy.factor_terms(-formula.xreplace({p: 0}) / slope)]
    try:
        return list(sympy.solve(formula, p))
    except NotImplementedError:
        return []
