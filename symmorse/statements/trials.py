"""Trying a statement on one case, and the tally of what a search has covered."""

from __future__ import annotations

import difflib
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from symmorse.budget import Budget
from symmorse.networks import MLP, Graph, Network, NeuralODE, architecture
from symmorse.statements.theorem import Case, Condition, MiswrittenPart, Part, Theorem
from symmorse.verdict import Verdict

STEPS_PER_PART = 250_000
"""No engine that a part calls gets more, so that one hard case cannot stall a search."""
STEPS_OFFERED = 50_000
"""The `budget` that a part gets if it asks for one."""


class MissingValue(MiswrittenPart):
    """A part has a parameter that the cases do not supply."""


class Outcome(Enum):
    SKIPPED = auto()
    """A hypothesis fails, or the dropped one holds."""
    UNDECIDED = auto()
    UNREFUTED = auto()
    """Enclosures could have refuted the conclusion and did not, but they cannot prove it."""
    HOLDS = auto()
    FAILS = auto()


@dataclass(frozen=True)
class Trial:
    case: Case
    outcome: Outcome
    met: int
    """How many of the conditions were as the search wants them."""
    part: str
    """The name of the hypothesis or conclusion that was asked last."""
    reason: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What the engines counted, and the scores."""
    error: Exception | None = None
    """What that part raised."""

    @property
    def heights(self) -> dict[str, float]:
        """The notes to climb on: every score, and the counts that are more than every case has."""
        if self.outcome == Outcome.SKIPPED:
            return {}
        numbers = {name: n for name, n in self.notes.items() if not isinstance(n, str)}
        return {k: n for k, n in numbers.items() if (n > 1 if type(n) is int else math.isfinite(n))}

    @property
    def progress(self) -> tuple[int, bool]:
        """Larger for a case that came nearer to being tested."""
        return self.met, self.outcome.value >= Outcome.UNREFUTED.value


def _require_values(part: Part[Any], case: Case) -> None:
    if missing := [name for name in part.missing(case) if name != "budget"]:
        close = difflib.get_close_matches(missing[0], [*case, "network"], n=1, cutoff=0.5)
        advice = f"did you mean {close[0]}?" if close else "supply it with @theorem.draw"
        has = ", ".join(case) or "nothing"
        raise MissingValue(f"{part.name} asks for {missing[0]}, but a case has {has}; {advice}")


def _with_budget(part: Part[Any], case: Case) -> Case:
    _require_values(part, case)
    return {**case, "budget": Budget(steps=STEPS_OFFERED)} if part.missing(case) else case


def conclusion_for(theorem: Theorem, case: Case) -> Condition:
    """The form that a search tests. Raises if a part asks for a value that the case lacks."""
    conclusion = theorem.conclusion_for({**case, "budget": None})
    if conclusion is None:
        raise MiswrittenPart(f"{theorem.id} has no conclusion that a case could test")
    for part in (*theorem.settings, *theorem.hypotheses, conclusion, *theorem.scores):
        _require_values(part, case)
    return conclusion


def trial(theorem: Theorem, case: Case, without: str | None, budget: Budget) -> Trial:
    """The hypothesis `without` must be refuted on the case, and all others proved."""
    conclusion, notes = conclusion_for(theorem, case), dict[str, Any]()
    conditions = theorem.settings + theorem.hypotheses
    dropped = theorem.hypothesis(without) if without else None

    def ask(condition: Condition) -> Verdict:
        share = budget.share(steps=STEPS_PER_PART)
        with share.governing():
            verdict = condition.decide(_with_budget(condition, case))
        notes.update(share.notes)
        return verdict

    for met, condition in enumerate([*conditions, conclusion]):
        name = condition.name.replace("<lambda>", f"condition {met + 1}")
        try:
            verdict = ask(condition)
        except MiswrittenPart:
            raise
        except Exception as error:
            return Trial(case, Outcome.UNDECIDED, met, name, error=error)
        if met == len(conditions):
            break
        if verdict.is_undecided:
            return Trial(case, Outcome.UNDECIDED, met, name, verdict.reason, notes)
        if verdict.is_proved == (condition is dropped):
            return Trial(case, Outcome.SKIPPED, met, name, notes=notes)
    with budget.share(steps=STEPS_PER_PART).governing():
        notes |= {score.name: float(score(_with_budget(score, case))) for score in theorem.scores}
    undecided = Outcome.UNREFUTED if verdict.evidence else Outcome.UNDECIDED
    outcome = {True: Outcome.HOLDS, False: Outcome.FAILS, None: undecided}[verdict.answer]
    return Trial(case, outcome, len(conditions), name, verdict.reason, notes)


@dataclass
class Coverage:
    """The first five tallies are of the tested cases."""

    shapes: Counter[str] = field(default_factory=Counter)
    architectures: Counter[str] = field(default_factory=Counter)
    activations: Counter[str] = field(default_factory=Counter)
    domains: Counter[str] = field(default_factory=Counter)
    classes: Counter[str] = field(default_factory=Counter)
    """C1, C2 and C3, where an engine was asked."""
    skipped_by: Counter[str] = field(default_factory=Counter)
    """Per hypothesis, the skipped cases and the designs that it turned away."""
    undecided_because: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    """What the statement's own code raised on networks that the search chose."""
    largest: dict[str, float] = field(default_factory=dict)
    """The largest value of each count and score."""

    def record(self, found: Trial) -> None:
        if found.outcome == Outcome.SKIPPED:
            self.skipped_by[found.part] += 1
        elif found.outcome == Outcome.UNDECIDED:
            self.undecided_because[f"{found.part}: {_without_numbers(found.reason)}"] += 1
        else:
            if isinstance(network := found.case.get("network"), Network):
                self._record_network(network)
            self.classes.update([found.notes["class"]] if "class" in found.notes else [])
            self._record_numbers(found.notes)

    def _record_network(self, network: Network) -> None:
        widths = network.layer_widths if isinstance(network, MLP) else network.widths
        self.shapes["-".join(map(str, widths))] += 1
        self.domains["a box" if network.domain else "the whole space"] += 1
        self.architectures["branched" if isinstance(network, Graph) else architecture(network)] += 1
        activated = network.field if isinstance(network, NeuralODE) else network
        if not isinstance(activated, tuple):
            self.activations.update(map(str, activated.activations))

    def _record_numbers(self, notes: Mapping[str, Any]) -> None:
        for name, value in notes.items():
            if not isinstance(value, str):
                self.largest[name] = max(value, self.largest.get(name, value))

    def include(self, other: Coverage) -> None:
        for tally in fields(self):
            if tally.name != "largest":
                getattr(self, tally.name).update(getattr(other, tally.name))
        self._record_numbers(other.largest)


def _without_numbers(reason: str) -> str:
    """So that the same reason counts as one, wherever it arose."""
    clause = re.sub(r"^at x = \(.*?\): ", "", reason).split("; ")[0]
    return re.sub(r"(?<![\w^])-?\d[\d.,/e-]*\b", "…", clause) or "no reason was given"
