"""One random network of a survey, and what is proved about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from symmorse.analysis import betti_numbers, critical_points, decision_regions
from symmorse.budget import Budget
from symmorse.morse.result import MorseClass
from symmorse.networks import MLP, Activation, Box


@dataclass(frozen=True)
class Row:
    """None means undecided, or not asked."""

    sample: int
    morse_class: MorseClass | None = None
    indices: tuple[int | None, ...] | None = None
    """The Morse index of every critical point, if the list is complete."""
    components: tuple[int, ...] | None = None
    linear_regions: int | None = None
    betti: tuple[tuple[int, ...], ...] | None = None
    """Per class, b₀ to bₙ₋₁."""


@dataclass(frozen=True)
class Population:
    """Networks of one shape, with independent normal weights and biases of mean 0."""

    widths: tuple[int, ...]
    activation: Activation
    domain: Box | None
    level: Fraction | None
    seed: int
    scale: float
    steps: int
    has_betti: bool = False

    @property
    def has_classes(self) -> bool:
        return self.widths[-1] > 1 or self.level is not None

    @property
    def has_morse_class(self) -> bool:
        return self.widths[-1] == 1 and not self.activation.is_smooth(1).is_refuted

    def network(self, sample: int) -> MLP:
        """Each sample has its own stream, so it does not depend on which worker draws it."""
        random = np.random.default_rng([self.seed, sample])
        tables = [random.normal(0, self.scale, (m, n + 1)) for n, m in pairwise(self.widths)]
        weights, biases = [table[:, :-1] for table in tables], [table[:, -1] for table in tables]
        return MLP.of(weights, biases, self.activation, self.domain)

    def decide(self, samples: Sequence[int]) -> list[Row]:
        return [self._row(sample) for sample in samples]

    def _row(self, sample: int) -> Row:
        # Steps, unlike seconds, give the same answer on any machine.
        network, budgets = self.network(sample), [Budget(steps=self.steps) for _ in range(3)]
        critical = critical_points(network, timeout=budgets[0]) if self.has_morse_class else None
        regions = None
        if self.has_classes and not budgets[0].interrupted:
            regions = decision_regions(network, level=self.level, timeout=budgets[1])
        betti = None
        if self.has_betti and not any(budget.interrupted for budget in budgets):
            betti = betti_numbers(network, level=self.level, timeout=budgets[2]).betti
        if any(budget.interrupted for budget in budgets):
            raise KeyboardInterrupt  # a row cut short would be miscounted as undecided
        return Row(
            sample,
            critical.morse_class if critical else None,
            tuple(point.index for point in critical.points)
            if critical and critical.complete
            else None,
            tuple(regions.counts) if regions and regions.counts else None,
            regions.linear_regions if regions else None,
            tuple(map(tuple, betti)) if betti else None,
        )
