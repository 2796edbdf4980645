"""Hunting for a counterexample with Hypothesis."""

from __future__ import annotations

import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from symmorse.budget import Budget, Timeout
from symmorse.errors import InputError
from symmorse.lazy import st
from symmorse.parallel import finished
from symmorse.statements.checking import refutation
from symmorse.statements.strategies import mlps, points
from symmorse.statements.theorem import Case, Part, Theorem

CASES_PER_ROUND = 200


@dataclass(frozen=True)
class SearchResult:
    """Finding nothing proves nothing. The counts leave out the cases tried while shrinking."""

    theorem: Theorem
    without: str | None
    seed: int
    counterexample: Case | None
    tested: int
    """Cases that met the hypotheses and on which the conclusion was decided."""
    skipped: int
    """Cases that did not meet the hypotheses."""
    undecided: int
    reason: str = ""
    """Why the conclusion fails on the counterexample."""
    is_stored: bool = False
    """The search found nothing, and the counterexample is the module's own, checked anew."""
    stopped_early: bool = False


class _Stop(BaseException):
    """Leaves Hypothesis at once: a predicate that changed its answer would count as flaky."""


@dataclass
class _Hunt:
    """One round of a search. It keeps the counts and the smallest witness so far."""

    theorem: Theorem
    without: str | None
    seed: int
    number: int
    cases: int
    deadline: float
    """By the wall clock, which a worker on another machine can read too."""
    counts: Counter[str] = field(default_factory=Counter)
    found: Case | None = None
    reason: str = ""
    stopped: bool = False

    def refutes(self, case: Case) -> bool:
        budget = Budget(self.deadline - time.time())
        if budget.exhausted:
            raise _Stop
        with budget.governing():
            verdict = refutation(self.theorem, case, self.without)
        if self.found is None:
            self.counts["skipped" if verdict is None else verdict.status] += 1
        is_witness = verdict is not None and verdict.is_proved
        if verdict is not None and is_witness:
            self.found, self.reason = case, verdict.reason
        if budget.exhausted:  # an engine may have caught Ctrl-C
            raise _Stop
        return is_witness

    def run(self) -> _Hunt:
        try:
            _run_hypothesis(self)
        except _Stop, KeyboardInterrupt:
            self.stopped = True
        return self


def search(
    theorem: Theorem,
    without: str | None = None,
    seed: int = 0,
    cases: int | None = None,
    timeout: Timeout = None,
    use_stored: bool = True,
    executor: Executor | None = None,
) -> SearchResult:
    """Look for a case where the conclusion fails, and shrink it.

    With `without`, that hypothesis must fail too, and only that one. The cases are drawn in seeded
    rounds, which an executor runs side by side with the same result.
    """
    without = theorem.hypothesis(without).name if without else None
    total = theorem.budget if cases is None else cases
    if total < 1:
        raise InputError(f"a search needs at least one case, got {total}")
    if not theorem.conclusions or (theorem.witnesses and not theorem.drawing):
        total = 0
    budget = Budget.of(timeout)
    deadline = time.time() + budget.seconds_left
    rounds = (
        _Hunt(theorem, without, seed, number, min(CASES_PER_ROUND, total - start), deadline)
        for number, start in enumerate(range(0, total, CASES_PER_ROUND))
    )
    counts: Counter[str] = Counter()
    found, reason, stopped, is_stored = None, "", False, False
    try:
        for hunt in _in_order(rounds, executor):
            counts += hunt.counts
            budget.report(f"{counts.total():,} cases drawn", counts.total() / total)
            found, reason, stopped = hunt.found, hunt.reason, hunt.stopped
            if found is not None or stopped:
                break
    except KeyboardInterrupt:
        stopped = True
    if found is None and use_stored and without in theorem.witnesses:
        with budget.governing():
            stored = theorem.witnesses[without]({})
            verdict = refutation(theorem, stored, without)
        if verdict is not None and verdict.is_proved:
            found, reason, is_stored = stored, verdict.reason, True
    tally = counts["proved"] + counts["refuted"], counts["skipped"], counts["undecided"]
    return SearchResult(theorem, without, seed, found, *tally, reason, is_stored, stopped)


def _in_order(rounds: Iterable[_Hunt], executor: Executor | None) -> Iterator[_Hunt]:
    early: dict[int, _Hunt] = {}
    due = 0
    for _, hunt in finished(_Hunt.run, rounds, executor):
        early[hunt.number] = hunt
        while due in early:
            yield early.pop(due)
            due += 1


def _small_network_and_point(draw: st.DrawFn) -> Case:
    network = draw(mlps())
    return {"network": network, "x": draw(points(network))}


def _run_hypothesis(hunt: _Hunt) -> None:
    drawing = hunt.theorem.drawing or Part(_small_network_and_point)
    with _isolated_hypothesis():
        from hypothesis import Phase, errors, find, settings

        @st.composite
        def drawn(draw: st.DrawFn) -> Any:
            return drawing({"draw": draw, "without": hunt.without})

        # Naming the parent profile keeps the caller's own settings out.
        options = settings(
            settings.get_profile("default"),
            database=None,
            deadline=None,
            derandomize=False,
            max_examples=hunt.cases,
            phases=[Phase.generate, Phase.target, Phase.shrink],
        )
        # A flaky predicate is harmless here: any witness that was kept has been proved.
        with suppress(errors.NoSuchExample, errors.Unsatisfiable, errors.Flaky):
            random = Random(f"{hunt.seed}/{hunt.number}")
            hunt.found = find(drawn(), hunt.refutes, settings=options, random=random)


@contextmanager
def _isolated_hypothesis() -> Iterator[None]:
    """Hypothesis, leaving no file in the working folder and drawing from the seed alone.

    It would otherwise mix in literals from whichever modules the process has imported, and no
    setting turns that off.
    """
    from unittest.mock import patch

    from hypothesis import configuration
    from hypothesis.internal.conjecture.providers import HypothesisProvider

    no_literals = patch.object(
        HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None, create=True
    )
    with no_literals, tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(os.environ.get("HYPOTHESIS_STORAGE_DIRECTORY"))
