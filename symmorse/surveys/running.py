"""Spreading a survey over workers."""

import math
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import nullcontext, suppress

from symmorse import networks
from symmorse.budget import Progress
from symmorse.errors import InputError, at
from symmorse.exact import Number, rational
from symmorse.networks import ActivationLike, Box, DomainLike
from symmorse.networks.architecture import read_widths
from symmorse.parallel import finished, local_pool
from symmorse.surveys.result import Survey
from symmorse.surveys.sampling import Population, Row

DEFAULT_STEPS = 200_000
MOST_SAMPLES = 10_000_000
MOST_WEIGHTS = 1_000_000
SAMPLES_PER_TASK = 8


def survey(
    widths: str | Sequence[int],
    activation: ActivationLike = "tanh",
    samples: int = 100,
    *,
    domain: DomainLike = None,
    level: Number | None = None,
    betti: bool = False,
    seed: int = 0,
    scale: float = 1.0,
    steps: int = DEFAULT_STEPS,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Survey:
    """Sample networks with normal weights of standard deviation `scale`, and decide each.

    It runs on the executor, or else on `workers` processes, by default one per core, and the result
    is the same. `steps` bounds the work per network. Ctrl-C or a lost pool keeps the rows so far.
    `betti` adds the Betti numbers of each class.
    """
    sizes = read_widths(widths, MOST_WEIGHTS)
    if not 1 <= samples <= MOST_SAMPLES:
        raise InputError(f"samples: expected a number from 1 to {MOST_SAMPLES:,}, got {samples}")
    if seed < 0 or steps < 1 or not 0 < scale < math.inf:
        raise InputError(
            f"expected seed ≥ 0, steps ≥ 1 and scale > 0, got {seed}, {steps}, {scale}"
        )
    if level is not None and sizes[-1] > 1:
        raise InputError(f"level: needs one output, but there are {sizes[-1]}")
    with at("level"):
        height = None if level is None else rational(level)
    sigma, box = networks.activation(activation), Box.of(domain, sizes[0])
    population = Population(sizes, sigma, box, height, seed, scale, steps, betti)
    if betti and not population.has_classes:
        raise InputError("Betti numbers are those of classes; give several outputs or a level")
    if not (population.has_morse_class or population.has_classes):
        raise InputError(f"{sigma} networks have no Morse class; give a level to count components")

    size = max(1, min(SAMPLES_PER_TASK, samples // 64))
    tasks = (range(start, min(start + size, samples)) for start in range(0, samples, size))
    rows: list[Row] = []
    pool = local_pool(workers) if executor is None else nullcontext(executor)
    with suppress(KeyboardInterrupt, BrokenExecutor), pool as running:
        for _, done in finished(population.decide, tasks, running):
            rows += done
            if progress:
                progress(f"{len(rows):,} of {samples:,} networks", len(rows) / samples)
    return Survey(population, samples, tuple(sorted(rows, key=lambda row: row.sample)))
