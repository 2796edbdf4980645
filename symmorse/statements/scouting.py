"""The default search, which learns from a statement's hypotheses which networks to draw."""

from __future__ import annotations

import inspect
import traceback
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from symmorse.errors import InputError
from symmorse.lazy import st
from symmorse.networks import MLP, Graph, NeuralODE
from symmorse.statements.hunts import Hunt, Stop
from symmorse.statements.strategies.aims import specimen_of
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Design, Form
from symmorse.statements.strategies.proposals import Proposals
from symmorse.statements.strategies.specimens import Specimen
from symmorse.statements.theorem import Case, Theorem
from symmorse.statements.trials import Outcome, Trial, conclusion_for, trial

SCOUTED, CLIMBED = 0.65, 0.75
"""The shares of a round after which scouting and climbing end. Hypothesis draws the rest."""
SCOUTED_FOR_A_SCORE = 0.25
MOST_PROPOSALS = 3000
MOST_ERRORS = 150
SCOUTING_STEPS = 2_000_000
ORDINARY = 0.1
"""The first round begins with this share of ordinary designs, which make better witnesses."""
BREEDING, BREEDING_FOR_COUNTS = 0.05, 0.6
"""The share of bred cases, until and after the statement has asked an engine to count."""
SECOND_CHANCES = 3
PLAINER_DESIGNS = 60


class _Leader(NamedTuple):
    height: float
    design: Design
    specimen: Specimen


class _Errors:
    """Tells a part that is broken from one that is only not about some networks."""

    def __init__(self) -> None:
        self._raised: dict[int, list[Exception]] = defaultdict(list)
        self._answered = 0

    def record(self, found: Trial) -> None:
        self._answered = max(self._answered, found.met + (found.error is None))
        if found.error:
            self._raised[found.met].append(found.error)

    def raise_if_broken(self, after: int) -> None:
        """If some part has raised that often, and has never given an answer."""
        if len(errors := self._raised[self._answered]) >= after:
            # Its own slip lies less deep than an engine's refusal of a network.
            raise min(errors, key=lambda error: len(traceback.extract_tb(error.__traceback__)))


class DefaultHunt(Hunt):
    """A round in three parts.

    It scouts: it proposes designs, keeps those that meet the most conditions, and crosses them with
    fresh ones. It climbs from the case with the largest count or score. Then Hypothesis draws and
    steers weights for the designs that were kept. Only the hypotheses bind a case here, so it may
    be changed freely, and a witness simplified for as long as it stays one.
    """

    def _search(self) -> None:
        theorem = self.theorem
        kinds = [kind for kind in (MLP, NeuralODE, Graph) if issubclass(kind, theorem.about)]
        if not kinds:
            raise InputError(f"{theorem.id} is not about networks, so it needs a draw")
        self._random = Random(self.seed)
        self._choices = Choices(self._random.randint)
        self._proposals = Proposals(kinds, self.shape, _mentioned_in(theorem), self._random)
        self._breeding = BREEDING
        self._second_chances = 0
        self._about_weights: set[str] = set()
        self._leaders: dict[str, _Leader] = {}
        self._decided: defaultdict[object, list[bool]] = defaultdict(list)
        self._kept: dict[Design, None] = {}
        self._scout()
        self._climb()
        designs = sorted(self._kept, key=lambda design: (design.restrictions, design.size))

        def make(draw: st.DrawFn) -> tuple[Design, Specimen]:
            choices = Choices.drawn_by(draw)
            return (design := choices.pick(designs)), specimen_of(design, choices, self._breeding)

        self._explore(make, lambda drawn: self._settled(self._try_specimen(drawn[1]), *drawn))

    def _has_drawn(self, share: float) -> bool:
        return self.outcomes.total() >= share * self.cases

    def _scout(self) -> None:
        """Keeps the designs that came nearest to being tested."""
        conditions = len(self.theorem.settings + self.theorem.hypotheses)
        share = SCOUTED_FOR_A_SCORE if self.theorem.scores else SCOUTED
        farthest, errors, steps = (-1, False), _Errors(), self._budget.steps_left
        for number in range(MOST_PROPOSALS):
            boldness = (
                min(1, max(0, number / (ORDINARY * self.cases) - 1)) if self.number == 0 else 1
            )
            admitted = len(self._kept) / (1 + number) if farthest[0] == conditions else 0
            design = self._proposal(boldness, admitted)
            specimen = specimen_of(design, self._choices, breeding=0)
            found = self._try_specimen(specimen)
            if found.outcome == Outcome.SKIPPED and found.notes:  # a hypothesis about a count
                found = self._try_specimen(specimen := specimen_of(design, self._choices, 1))
            elif found.outcome == Outcome.SKIPPED and found.part in self._about_weights:
                self._breed_against_the_conclusion(design)
            errors.record(found)
            if found.outcome != Outcome.SKIPPED and not found.error:
                self._decided[design.difficulty].append(found.outcome != Outcome.UNDECIDED)
            errors.raise_if_broken(after=MOST_ERRORS)
            if found.progress >= farthest:
                self._kept = self._kept if found.progress == farthest else {}
                self._kept[design], farthest = None, found.progress
            if found.met < conditions:
                self._screen(found)
            elif self._settled(found, design, specimen).progress == (conditions, True):
                self._breed(design)
            is_costly = steps - self._budget.steps_left > SCOUTING_STEPS
            if is_costly or self._has_drawn(share if boldness == 1 else 1):
                break
        errors.raise_if_broken(after=1)

    def _breed_against_the_conclusion(self, design: Design) -> None:
        """For a design that a hypothesis turned away, but may admit with other weights.

        Such hypotheses are often costly, so they are asked only where the conclusion fails.
        """
        bare = copy(self.theorem)
        bare.hypotheses = []
        for _ in range(SECOND_CHANCES if self._breeding == BREEDING_FOR_COUNTS else 0):
            if self._second_chances >= SECOND_CHANCES * self.outcomes.total():
                return  # these are no cases, and must not crowd them out
            self._second_chances += 1
            specimen = specimen_of(design, self._choices, breeding=1)
            self._budget.spend()
            cases = _cases_of(self.theorem, specimen)
            trials = (trial(bare, case, None, self._budget) for case in cases)
            if not (failing := [found for found in trials if found.outcome == Outcome.FAILS]):
                return
            for case in (found.case for found in failing):
                if (found := self._try(case)).outcome == Outcome.FAILS:
                    self._settled(found, design, specimen)

    def _proposal(self, boldness: float, admitted: float) -> Design:
        """A design comes up less if its like is kept already, or is often left undecided.

        Crossing narrows the variety, so it is kept for hypotheses that admit few fresh designs.
        Small ordinary designs keep coming, since most false statements fail on one.
        """
        crossing = boldness * max(0.15, 0.7 - 8 * admitted) if self._kept else 0
        while True:
            if self._random.random() >= crossing:
                design = self._proposals.fresh(boldness * self._random.choice([0.2, 1, 1]))
            else:
                leading = [leader.design for leader in self._leaders.values()]
                parents = leading if leading and self._choices.chance(0.3) else [*self._kept]
                design = self._proposals.near(self._random.choice(parents), boldness)
            decided = self._decided[design.difficulty]
            ease = (1 + sum(decided)) / (1 + len(decided))
            look = design.widths, design.palette
            novelty = 1 / (1 + sum((other.widths, other.palette) == look for other in self._kept))
            if self._random.random() < max(0.1, ease) ** 1.5 * max(0.2, novelty):
                return design

    def _breed(self, design: Design) -> None:
        """Less often with restrictions or classes that others do without; again if it pays."""
        surplus = design.restrictions - min(other.restrictions for other in self._kept)
        surplus += design.outputs > max(2, min(other.outputs for other in self._kept))
        chance = 1.5 * self._breeding / (1 + surplus) if design.form != Form.FLOW else 0
        while self._random.random() < chance and not self._has_drawn(1):
            specimen = specimen_of(design, self._choices, breeding=1)
            found = self._settled(self._try_specimen(specimen), design, specimen)
            if found.outcome == Outcome.SKIPPED and design.full_rank:
                self._about_weights.add(found.part)
                self._breed_against_the_conclusion(design)
                return
            chance *= 0.7 if found.heights else 0.2

    def _climb(self) -> None:
        for _ in range(self.cases):
            if not self._leaders or self._has_drawn(CLIMBED):
                return
            leader = self._random.choice([*self._leaders.values()])
            specimen = leader.specimen.nudged(self._choices)
            self._settled(self._try_specimen(specimen), leader.design, specimen)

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
            raise Stop
        scores = [score.name for score in self.theorem.scores]
        if found.notes.keys() - scores:
            self._breeding = BREEDING_FOR_COUNTS
        for name, height in found.heights.items():
            is_record = name not in self._leaders or height >= self._leaders[name].height
            if is_record and (name in scores or not scores):
                self._leaders[name] = _Leader(height, design, specimen)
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

        for _ in range(PLAINER_DESIGNS // (4 if design.form == Form.FLOW else 1)):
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


def _mentioned_in(theorem: Theorem) -> list[Any]:
    """The constants of the conditions' code, and the values that it names."""
    mentioned: list[Any] = []
    for condition in theorem.settings + theorem.hypotheses:
        if inspect.isfunction(function := condition.function):
            outer = inspect.getclosurevars(function)
            mentioned += [function.__code__, *outer.nonlocals.values(), *outer.globals.values()]
    for value in mentioned:  # it grows by the code of comprehensions, and their constants
        mentioned += value.co_consts if inspect.iscode(value) else ()
    return mentioned
