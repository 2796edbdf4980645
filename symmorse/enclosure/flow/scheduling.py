"""Running cohorts of Taylor models in slices: here at first, and on every core once it pays."""

from __future__ import annotations

import math
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import partial

from symmorse.budget import Budget
from symmorse.enclosure.flow.splitting import BoxFlow, Cohort, Progress
from symmorse.parallel import finished, local_pool

SLICE_STEPS = 100_000
"""About half a second."""
SLICES_ALONE = 6
"""Starting the workers takes as long as a few slices."""
LEAST_MODELS_PER_WORKER = 64


class Scheduler:
    """A model's steps do not depend on the others, so the workers need not talk to each other."""

    def __init__(self, flow: BoxFlow) -> None:
        self.flow, self._slices = flow, 0
        self._pool: Executor | None = None
        self._exits = ExitStack()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Workers end with this block."""
        try:
            with self._exits:
                yield
        finally:
            self._pool, self._slices = None, 0

    def run(
        self, cohorts: list[Cohort], depth: int, budget: Budget
    ) -> tuple[list[Progress], list[Cohort]]:
        """One slice of work for each core, and the cohorts that were not touched."""
        self._slices += 1
        if (workers := self._workers(cohorts, budget)) == 1:
            return [self.flow.run(cohorts, depth, budget.share(steps=SLICE_STEPS))], []
        self._pool = self._pool or self._exits.enter_context(local_pool())
        while len(cohorts) < workers:
            *cohorts, largest = sorted(cohorts, key=lambda cohort: cohort.size)
            cohorts += largest.parts(2)
        taken = cohorts[-4 * workers :]
        shares = [taken[k::workers] for k in range(workers)]
        work = partial(_slice, self.flow, depth, budget.seconds_left)
        results = [progress for _, progress in finished(work, shares, self._pool)]
        return results, cohorts[: -len(taken)]

    def _workers(self, cohorts: list[Cohort], budget: Budget) -> int:
        """One within a worker, and under a limit of steps, whose answers are to be repeatable."""
        is_alone = multiprocessing.parent_process() is not None or budget.steps_left < math.inf
        if is_alone or self._slices <= SLICES_ALONE:
            return 1
        import loky

        models = sum(cohort.size for cohort in cohorts)
        return max(1, min(int(loky.cpu_count()), models // LEAST_MODELS_PER_WORKER))


def _slice(flow: BoxFlow, depth: int, seconds: float, cohorts: list[Cohort]) -> Progress:
    return flow.run(cohorts, depth, Budget(seconds, SLICE_STEPS))
