"""One analysis asks the same question of a flow several times, so answers are kept."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Protocol

from symmorse.budget import DEFAULT_SECONDS, Budget
from symmorse.networks import Network
from symmorse.verdict import Verdict


class _Question[N, R](Protocol):
    def __call__(self, network: N, budget: Budget | None = None) -> R: ...


def remembered[N: Network, R](work: Callable[[N, Budget], R]) -> _Question[N, R]:
    """An answer that is undecided or cut short is worked out again for a larger budget only."""

    @lru_cache(maxsize=128)
    def answers(network: N) -> dict[tuple[float, float], R]:
        return {}

    @wraps(work)
    def ask(network: N, budget: Budget | None = None) -> R:
        budget, kept = budget or Budget(DEFAULT_SECONDS), answers(network)
        allowance = budget.seconds_left, budget.steps_left
        for (seconds, steps), answer in kept.items():
            if allowance[0] <= seconds and allowance[1] <= steps:
                return answer
        answer = work(network, budget)
        is_open = answer.is_undecided if isinstance(answer, Verdict) else budget.exhausted
        if not budget.interrupted:
            kept.clear()
            kept[allowance if is_open else (math.inf, math.inf)] = answer
        return answer

    return ask
