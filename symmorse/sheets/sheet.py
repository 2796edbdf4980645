"""Drawing a sheet from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from symmorse.errors import InputError, quoted
from symmorse.runtime import isolated
from symmorse.sheets import classes, landscapes, matrices
from symmorse.sheets.problem import Problem

TOPICS: dict[str, Callable[[Random], Problem]] = {
    "ranks": matrices.ranks,
    "gradients": matrices.gradients,
    "critical-points": landscapes.critical_points,
    "families": landscapes.families,
    "residual": landscapes.residual,
    "flows": landscapes.flows,
    "regions": classes.regions,
    "shape": classes.shape,
}
MOST_PROBLEMS = 100
_DRAWS_FOR_A_NEW_ONE = 20


@dataclass(frozen=True)
class Sheet:
    seed: int
    topics: tuple[str, ...]
    """That of each problem."""
    problems: tuple[Problem, ...]


@isolated()
def exercises(seed: int = 0, topics: Sequence[str] = (), count: int | None = None) -> Sheet:
    """Problems on the topics in turn; by default one on each of them."""
    chosen = [topics] if isinstance(topics, str) else list(topics) or list(TOPICS)
    for topic in chosen:
        if topic not in TOPICS:
            raise InputError(f"no topic is called {quoted(topic)}; there are {', '.join(TOPICS)}")
    count = len(chosen) if count is None else count
    if not 1 <= count <= MOST_PROBLEMS:
        raise InputError(f"a sheet has from 1 to {MOST_PROBLEMS} problems, not {count}")
    order, problems = tuple(islice(cycle(chosen), count)), list[Problem]()
    for number, topic in enumerate(order):
        random = Random(f"{seed}/{number}/{topic}")
        for _ in range(_DRAWS_FOR_A_NEW_ONE):
            if (problem := TOPICS[topic](random)) not in problems:
                break
        if not problem.is_confirmed:
            raise AssertionError(f"the engines do not confirm a solution on {topic}")
        problems.append(problem)
    return Sheet(seed, order, tuple(problems))
