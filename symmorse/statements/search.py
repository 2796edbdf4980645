"""Hunting for a counterexample, in seeded rounds."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any

from symmorse.budget import Budget, Timeout
from symmorse.errors import InputError
from symmorse.networks import ActivationLike
from symmorse.parallel import finished
from symmorse.runtime import isolated
from symmorse.statements.hunts import Hunt
from symmorse.statements.ledger import attach_cases
from symmorse.statements.scouting import DefaultHunt
from symmorse.statements.strategies.networks import as_activations, checked_widths
from symmorse.statements.strategies.proposals import Shape
from symmorse.statements.theorem import Case, Theorem
from symmorse.statements.trials import Coverage, MissingValue, Outcome, Trial, trial

CASES_PER_ROUND = 200
FEW = 20


@dataclass(frozen=True)
class SearchResult:
    """Finding nothing proves nothing. The counts leave out the cases tried while shrinking."""

    theorem: Theorem
    without: str | None
    seed: int
    counterexample: Case | None = None
    tested: int = 0
    """Cases that met the hypotheses and on which the conclusion was decided."""
    skipped: int = 0
    """Cases that did not meet the hypotheses."""
    undecided: int = 0
    reason: str = ""
    """Why the conclusion fails on the counterexample, or why no search could refute it."""
    is_stored: bool = False
    """The search found nothing, and the counterexample is the module's own, checked anew."""
    stopped_early: bool = False
    unrefuted: int = 0
    """Cases on which enclosures could have refuted an equation, and did not."""
    screened: int = 0
    """Networks that were turned away while the default search learnt what the hypotheses admit."""
    coverage: Coverage = field(default_factory=Coverage)
    measured: Mapping[str, Any] = field(default_factory=dict)
    """What the engines counted on the counterexample, and its scores."""

    @property
    def is_empty(self) -> bool:
        """Whether no case could have refuted the statement, so that the job was not done."""
        return self.counterexample is None and not self.tested + self.unrefuted

    @property
    def warnings(self) -> list[str]:
        """Why finding nothing means even less than usual."""
        if self.counterexample is not None:
            return []
        found, tested = [], self.tested + self.unrefuted
        if 0 < tested < FEW:
            found.append(f"few cases were tested: only {tested}")
        elif 0 < tested < self.undecided:
            found.append("few cases were tested, and most were undecided")
        errors = self.coverage.errors.most_common(1)
        return found + [f"{n} of the drawn networks raised an error in {e}" for e, n in errors]


@isolated()
def search(
    theorem: Theorem,
    without: str | None = None,
    seed: int = 0,
    cases: int | None = None,
    timeout: Timeout = None,
    use_stored: bool = True,
    executor: Executor | None = None,
    *,
    widths: Sequence[int] | None = None,
    activations: Sequence[ActivationLike] | None = None,
) -> SearchResult:
    """Look for a case where the conclusion fails, and shrink it.

    With `without`, that hypothesis must fail too, and only that one. The cases are drawn in seeded
    rounds, which an executor runs side by side with the same result. With layer `widths` or
    `activations`, the default search tries only such networks, on all of Rⁿ, in place of any draw.
    """
    attach_cases()
    without = theorem.hypothesis(without).name if without else None
    total = theorem.budget if cases is None else cases
    if total < 1:
        raise InputError(f"a search needs at least one case, got {total}")
    shape = Shape(checked_widths(widths, 2) if widths else (), as_activations(activations or ()))
    result, budget = SearchResult(theorem, without, seed), Budget.of(timeout)
    if not theorem.conclusions or theorem.irrefutable:
        return replace(result, reason=theorem.irrefutable or "it has no conclusion to test")
    # Checked first, since the search may use up the time.
    stored = _stored(theorem, without, budget) if use_stored and not shape else None
    try:
        result = _searched(result, shape, total, budget, executor)
    except MissingValue:
        if shape or theorem.drawing or without not in theorem.witnesses:
            raise
    if result.counterexample is None and stored:
        return replace(result, counterexample=stored.case, reason=stored.reason, is_stored=True)
    return result


def _stored(theorem: Theorem, without: str | None, budget: Budget) -> Trial | None:
    if without not in theorem.witnesses:
        return None
    found = trial(theorem, theorem.witnesses[without]({}), without, budget)
    if found.error:
        raise found.error
    return found if found.outcome == Outcome.FAILS else None


def _searched(
    start: SearchResult, shape: Shape, total: int, budget: Budget, executor: Executor | None
) -> SearchResult:
    kind = Hunt if start.theorem.drawing and not shape else DefaultHunt
    deadline = time.time() + budget.seconds_left
    rounds = (
        kind(
            start.theorem,
            start.without,
            seed=f"{start.seed}/{done}",
            cases=min(CASES_PER_ROUND, total - done),
            deadline=deadline,
            steps=budget.steps_left,
            number=done // CASES_PER_ROUND,
            shape=shape,
        )
        for done in range(0, total, CASES_PER_ROUND)
    )
    outcomes, coverage = Counter[Outcome](), Coverage()
    witness, screened, stopped = None, 0, False
    try:
        for hunt in _in_order(rounds, executor):
            outcomes += hunt.outcomes
            screened += hunt.screened
            coverage.include(hunt.coverage)
            budget.spend(hunt.spent)
            budget.report(f"{outcomes.total():,} cases drawn", outcomes.total() / total)
            is_last = (hunt.number + 1) * CASES_PER_ROUND >= total
            witness, stopped = hunt.witness, hunt.is_cut_short or (budget.exhausted and not is_last)
            # A round ends short of its cases when the draw has no others to give.
            if witness or stopped or hunt.outcomes.total() < hunt.cases:
                break
    except KeyboardInterrupt:
        stopped = True
    return replace(
        start,
        counterexample=witness.case if witness else None,
        reason=witness.reason if witness else "",
        measured=witness.notes if witness else {},
        tested=outcomes[Outcome.HOLDS] + outcomes[Outcome.FAILS],
        skipped=outcomes[Outcome.SKIPPED],
        undecided=outcomes[Outcome.UNDECIDED],
        unrefuted=outcomes[Outcome.UNREFUTED],
        screened=screened,
        coverage=coverage,
        stopped_early=stopped,
    )


def _in_order(rounds: Iterable[Hunt], executor: Executor | None) -> Iterator[Hunt]:
    early: dict[int, Hunt] = {}
    due = 0
    for _, hunt in finished(Hunt.run, rounds, executor):
        early[hunt.number] = hunt
        while due in early:
            yield early.pop(due)
            due += 1
