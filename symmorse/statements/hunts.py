"""One seeded round of a search. It needs nothing from the others, so any worker can run it."""

from __future__ import annotations

import inspect
import math
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Any

from symmorse.budget import Budget
from symmorse.errors import InputError
from symmorse.lazy import st
from symmorse.networks import MLP, Graph, NeuralODE
from symmorse.statements.steering import explore
from symmorse.statements.strategies.aims import specimen_of
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Design
from symmorse.statements.strategies.proposals import Proposals, Shape
from symmorse.statements.strategies.specimens import Specimen
from symmorse.statements.theorem import Case, Theorem
from symmorse.statements.trials import Coverage, Outcome, Trial, conclusion_for, trial

SCOUTED_SHARE = 0.3
"""Of a round's cases; Hypothesis draws the rest from the designs that these have found."""
MOST_PROPOSALS = 3000
MOST_ERRORS = 150
SCOUTING_STEPS = 1_000_000
ORDINARY_PROPOSALS = 30
"""The first round begins with these, so that a witness is ordinary if it can be."""
BREEDING_FOR_COUNTS, BREEDING_FOR_NETWORKS, BREEDING_FOR_POINTS = 0.6, 0.2, 0.05
"""The share of bred cases, if the statement asks an engine to count; if not; if it is about x."""
PLAINER_DESIGNS = 80
MOST_SIMPLIFICATIONS = 250
SHRINKING_STEPS = 300_000


class _Stop(BaseException):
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
        except _Stop:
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
        def observed(value: T) -> tuple[bool, dict[str, float]]:
            if self.witness is None and self.outcomes.total() >= self.cases:
                raise _Stop
            found = tried(value)
            numbers = {k: v for k, v in found.notes.items() if not isinstance(v, str)}
            finite = {name: value for name, value in numbers.items() if math.isfinite(value)}
            return found.outcome == Outcome.FAILS, finite

        if (left := self.cases - self.outcomes.total()) > 0:
            explore(make, observed, left, Random(self.seed))

    def _try(self, case: Case) -> Trial:
        if self._budget.exhausted or self._has_shrunk_enough:  # an engine may have caught Ctrl-C
            raise _Stop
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
        return is_costly or self._trials - trials > MOST_SIMPLIFICATIONS

    def _counted(self, found: Trial) -> Trial:
        if self.witness is None:
            self.outcomes[found.outcome] += 1
            self.coverage.record(found)
        if found.outcome == Outcome.FAILS:
            self.witness = found
            self._shrinking_since = self._shrinking_since or (self._trials, self._budget.steps_left)
        return found


class DefaultHunt(Hunt):
    """A round that learns from the hypotheses which networks to draw.

    It proposes designs, keeps those that meet the most conditions, and crosses them with fresh
    ones. Hypothesis then draws and steers the weights. The hypotheses are all that binds a case
    here, so a witness may be simplified freely as long as it stays one.
    """

    def _search(self) -> None:
        about = self.theorem.about
        kinds = [kind for kind in (MLP, NeuralODE, Graph) if issubclass(kind, about)]
        if not kinds:
            raise InputError(f"{self.theorem.id} is not about networks, so it needs a draw")
        self._random = Random(self.seed)
        self._choices = Choices(self._random.randint)
        self._proposals = Proposals(kinds, self.shape, _widths_in(self.theorem), self._random)
        is_pointwise = "x" in self.theorem.conclusions[0].parameters
        self._breeding = BREEDING_FOR_POINTS if is_pointwise else BREEDING_FOR_NETWORKS
        admitted = sorted(self._scout(), key=lambda design: design.size)
        fewest = min(design.restrictions for design in admitted)
        designs = [d for d in admitted for _ in range(3 if d.restrictions == fewest else 1)]

        def make(draw: st.DrawFn) -> tuple[Design, Specimen]:
            choices = Choices.drawn_by(draw)
            return (design := choices.pick(designs)), specimen_of(design, choices, self._breeding)

        self._explore(make, lambda drawn: self._settled(self._try_specimen(drawn[1]), *drawn))

    def _scout(self) -> list[Design]:
        """The designs that came nearest to being tested."""
        best, farthest = dict[Design, None](), (-1, False)
        raised: dict[int, list[Exception]] = {}
        answered, steps = -1, self._budget.steps_left
        for number in range(MOST_PROPOSALS):
            boldness = min(1, max(0, number / ORDINARY_PROPOSALS - 1)) if self.number == 0 else 1
            if best and self._random.random() < 0.6 * boldness:
                design = self._proposals.near(self._random.choice([*best]), boldness)
            else:
                design = self._proposals.fresh(boldness)
            specimen = specimen_of(design, self._choices, breeding=0)
            found = self._try_specimen(specimen)
            answered = max(answered, found.met - bool(found.error))
            if found.error:
                raised.setdefault(found.met, []).append(found.error)
            if found.progress >= farthest:
                best = best if found.progress == farthest else {}
                best[design], farthest = None, found.progress
            if (
                found.met == len(self.theorem.settings + self.theorem.hypotheses)
                and not found.error
            ):
                self._settled(found, design, specimen)
            else:
                self._screen(found)
            has_enough = boldness == 1 and self.outcomes.total() >= SCOUTED_SHARE * self.cases
            is_costly = steps - self._budget.steps_left > SCOUTING_STEPS
            is_broken = len(raised.get(answered + 1, ())) > MOST_ERRORS
            if has_enough or is_costly or is_broken or self.outcomes.total() >= self.cases:
                break
        if errors := raised.get(answered + 1):
            # That part never gave an answer. Its own slip lies less deep than an engine's refusal.
            raise min(errors, key=lambda error: len(traceback.extract_tb(error.__traceback__)))
        return [*best]

    def _screen(self, found: Trial) -> None:
        self.screened += 1
        if found.error is None:
            self.coverage.record(found)
        elif not isinstance(found.error, InputError):  # an engine refuses what it is not about
            self.coverage.errors[f"{found.part}: {type(found.error).__name__}: {found.error}"] += 1

    def _settled(self, found: Trial, design: Design, specimen: Specimen) -> Trial:
        if found.error:
            self._screen(found)
        elif self._counted(found).outcome == Outcome.FAILS:
            self._simplify(self._on_a_plainer_design(design, specimen))
            raise _Stop
        if found.notes.keys() - {score.name for score in self.theorem.scores}:
            self._breeding = BREEDING_FOR_COUNTS
        return found

    def _try_specimen(self, specimen: Specimen) -> Trial:
        """The most telling trial of the cases that it gives."""
        trials = [Trial({}, Outcome.SKIPPED, 0, "unpack")]
        for case in _cases_of(self.theorem, specimen):
            trials.insert(0, self._try(case))
            if trials[0].outcome == Outcome.FAILS:
                return trials[0]
        return max(trials, key=lambda found: found.progress)

    def _refutes(self, specimen: Specimen) -> bool:
        return self._counted(self._try_specimen(specimen)).outcome == Outcome.FAILS

    def _on_a_plainer_design(self, design: Design, specimen: Specimen) -> Specimen:
        """A constructed point survives no change of one weight, but can be constructed again."""

        def oddity(design: Design, specimen: Specimen) -> tuple[Any, ...]:
            return specimen.looks_trivial, self._proposals.oddity(design)

        for _ in range(PLAINER_DESIGNS):
            other = self._proposals.plainer(design) if self._choices.chance(0.8) else design
            candidate = specimen_of(other, self._choices, breeding=0)
            if oddity(other, candidate) < oddity(design, specimen) and self._refutes(candidate):
                design, specimen = other, candidate
        return specimen

    def _may_replace(self, specimen: Specimen, simpler: Specimen) -> bool:
        return (
            self.shape.keeps(specimen, simpler) and simpler.looks_trivial <= specimen.looks_trivial
        )

    def _simplify(self, specimen: Specimen) -> None:
        """After a step that keeps the witness, go on from there, and at the end start over."""
        start = 0
        while True:
            steps = enumerate(islice(specimen.simpler(), start, None), start)
            fitting = ((k, s) for k, s in steps if self._may_replace(specimen, s))
            kept = next(((k, simpler) for k, simpler in fitting if self._refutes(simpler)), None)
            if kept is None and start == 0:
                return
            start, specimen = kept or (0, specimen)


def _cases_of(theorem: Theorem, specimen: Specimen) -> Iterator[Case]:
    """Each holds what the parts ask for."""
    network = specimen.network
    given = {"network": network, **dict(zip("xy", specimen.points, strict=True))}
    parts = (*theorem.settings, *theorem.hypotheses, *theorem.conclusions, *theorem.scores)
    if theorem.unpacking:
        extras = theorem.unpacking(given)
    elif any("label" in part.parameters for part in parts):
        extras = [{"label": label} for label in range(network.outputs)]
    else:
        extras = [{}]
    for extra in extras:
        case = {**given, **extra}
        asking = (*theorem.settings, *theorem.hypotheses, conclusion_for(theorem, case))
        names = set[str]().union(*(part.parameters for part in (*asking, *theorem.scores)))
        yield {name: value for name, value in case.items() if name in names}


def _widths_in(theorem: Theorem) -> list[tuple[int, ...]]:
    """Lists of small whole numbers that the conditions mention. They may well be widths."""
    mentioned: list[Any] = []
    for condition in theorem.settings + theorem.hypotheses:
        if inspect.isfunction(function := condition.function):
            outer = inspect.getclosurevars(function)
            mentioned += [*function.__code__.co_consts, *outer.nonlocals.values()]
            mentioned += outer.globals.values()
    lists = (tuple(value) for value in mentioned if isinstance(value, tuple | list))
    return [w for w in lists if len(w) > 2 and all(type(k) is int and 0 < k <= 64 for k in w)]
