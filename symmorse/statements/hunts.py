"""One seeded round of a search. It needs nothing from the others, so any worker can run it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random

from symmorse.budget import Budget
from symmorse.lazy import st
from symmorse.networks import NeuralODE
from symmorse.statements.steering import explore
from symmorse.statements.strategies.proposals import Shape
from symmorse.statements.theorem import Case, Theorem
from symmorse.statements.trials import Coverage, Outcome, Trial, trial

MOST_SIMPLIFICATIONS = 250
FOR_A_FLOW = 40
"""Fewer, since each integrates or solves an equation."""
SHRINKING_STEPS = 120_000


class Stop(BaseException):
    """Leaves Hypothesis at once: a predicate that changed its answer would count as flaky."""


@dataclass
class Hunt:
    """A round with a statement's own draw. It keeps the counts and the smallest witness so far."""

    theorem: Theorem
    without: str | None
    seed: str
    cases: int
    deadline: float
    """By the wall clock, which a worker on another machine can read too."""
    steps: float
    number: int
    shape: Shape
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    screened: int = 0
    coverage: Coverage = field(default_factory=Coverage)
    witness: Trial | None = None
    is_cut_short: bool = False
    spent: float = 0

    def run(self) -> Hunt:
        # Finite, so that what is spent can be told.
        self._budget = Budget(self.deadline - time.time(), min(self.steps, 2**52))
        self._shrinking_since: tuple[int, float] | None = None
        self._trials, steps = 0, self._budget.steps_left
        try:
            self._search()
        except Stop:
            self.is_cut_short = self._budget.exhausted
        except KeyboardInterrupt:
            self.is_cut_short = True
        self.spent = steps - self._budget.steps_left
        del self._budget
        return self

    def _search(self) -> None:
        drawing = self.theorem.drawing
        assert drawing is not None

        def tried(case: Case) -> Trial:
            if (found := self._try(case)).error:
                raise found.error
            return self._counted(found)

        self._explore(lambda draw: drawing({"draw": draw, "without": self.without}), tried)

    def _explore[T](self, make: Callable[[st.DrawFn], T], tried: Callable[[T], Trial]) -> None:
        scores = {score.name for score in self.theorem.scores}

        def observed(value: T) -> tuple[bool, Mapping[str, float]]:
            if self.witness is None and self.outcomes.total() >= self.cases:
                raise Stop
            found = tried(value)
            # A count has wide plateaus, where steering stalls: every other round goes without.
            heights = {k: n for k, n in found.heights.items() if self.number % 2 or k in scores}
            return found.outcome == Outcome.FAILS, heights

        if (left := self.cases - self.outcomes.total()) > 0:
            explore(make, observed, left, Random(self.seed))

    def _try(self, case: Case) -> Trial:
        if self._budget.exhausted or self._has_shrunk_enough:  # an engine may have caught Ctrl-C
            raise Stop
        self._trials += 1
        found = trial(self.theorem, case, self.without, self._budget)
        self._budget.spend()
        return found

    @property
    def _has_shrunk_enough(self) -> bool:
        if self._shrinking_since is None:
            return False
        trials, steps = self._shrinking_since
        is_costly = steps - self._budget.steps_left > SHRINKING_STEPS
        is_flow = self.witness is not None and isinstance(
            self.witness.case.get("network"), NeuralODE
        )
        return is_costly or self._trials - trials > (
            FOR_A_FLOW if is_flow else MOST_SIMPLIFICATIONS
        )

    def _counted(self, found: Trial) -> Trial:
        if self.witness is None:
            self.outcomes[found.outcome] += 1
            self.coverage.record(found)
        if found.outcome == Outcome.FAILS:
            self.witness = found
            self._shrinking_since = self._shrinking_since or (self._trials, self._budget.steps_left)
        return found
