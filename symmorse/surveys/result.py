"""The rows of a survey, and their statistics."""

import csv
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist

from symmorse.files import PathLike, replacing
from symmorse.morse.result import MorseClass
from symmorse.surveys.sampling import Population, Row

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Survey:
    """Each row is proved; the shares are estimates for the whole population."""

    population: Population
    samples: int
    """How many were asked for. An interrupted survey has fewer rows."""
    rows: tuple[Row, ...] = field(repr=False)

    @property
    def classes(self) -> dict[str, int] | None:
        """Counts of C1, C2, C3 and undecided; None if the networks have no Morse class."""
        if not self.population.has_morse_class:
            return None
        tally = Counter(row.morse_class or "undecided" for row in self.rows)
        return {str(name): tally[name] for name in (*MorseClass, "undecided")}

    @property
    def critical_points(self) -> dict[str, int] | None:
        """How many networks have each number of critical points."""
        counts = (None if row.indices is None else len(row.indices) for row in self.rows)
        return _distribution(counts) if self.population.has_morse_class else None

    @property
    def components(self) -> dict[str, int] | None:
        """How many networks have each number of components, over all classes."""
        counts = (None if row.components is None else sum(row.components) for row in self.rows)
        return _distribution(counts) if self.population.has_classes else None

    @property
    def holes(self) -> dict[str, int] | None:
        """How many networks have each sum of the Betti numbers above b₀, over all classes."""
        counts = (sum(sum(b[1:]) for b in row.betti) if row.betti else None for row in self.rows)
        return _distribution(counts) if self.population.has_betti else None

    def interval(self, count: int) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the share behind a count."""
        n, z = len(self.rows), NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
        if n == 0:
            return 0.0, 1.0
        centre, spread = count + z * z / 2, z * math.sqrt(count * (n - count) / n + z * z / 4)
        low, high = (centre - spread) / (n + z * z), (centre + spread) / (n + z * z)
        return (low if count > 0 else 0.0), (high if count < n else 1.0)

    def save_csv(self, path: PathLike) -> None:
        """A line per network. An empty cell is undecided or not applicable."""
        with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            has_betti = self.population.has_betti
            header = [
                "sample",
                "class",
                "critical_points",
                "indices",
                "components",
                "linear_regions",
            ]
            writer.writerow(header + ["betti"] * has_betti)
            for row in self.rows:
                count = None if row.indices is None else len(row.indices)
                lists = _spaced(row.indices), _spaced(row.components)
                betti = ["; ".join(map(_spaced, row.betti or ()))] * has_betti
                writer.writerow(
                    [row.sample, row.morse_class, count, *lists, row.linear_regions, *betti]
                )


def _spaced(values: Iterable[int | None] | None) -> str:
    return " ".join("degenerate" if value is None else str(value) for value in values or ())


def _distribution(counts: Iterable[int | None]) -> dict[str, int]:
    tally = Counter(counts)
    decided = {str(count): tally[count] for count in sorted(c for c in tally if c is not None)}
    return decided | {"undecided": tally[None]}
