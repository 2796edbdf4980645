"""The branches on which a statement could fail, and the steps that exclude them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from symmorse.budget import Budget, OutOfReach
from symmorse.errors import InputError
from symmorse.statements.ledger import ledger
from symmorse.statements.proofs import ProofStep
from symmorse.statements.proving import contradictions
from symmorse.statements.proving.branches import Branch, RankAtLeast, current, explored
from symmorse.statements.proving.stand_ins import Impossible
from symmorse.statements.theorem import Case, Condition, Theorem
from symmorse.verdict import Evidence, Verdict, undecided

_MOST_NESTED_THEOREMS = 2
_STEPS_PER_HYPOTHESIS = 5000
_CHAIN_RULE, _MONOTONE_PRODUCTS = "KK-3.15", "KK-C.1"


class Failure(NamedTuple):
    """A branch on which no hypothesis is refuted and the conclusion is not proved."""

    branch: Branch
    reason: str

    @property
    def goal(self) -> str:
        supposed = self.branch.suppositions
        return f"show that it is impossible that {supposed}" if supposed else "the conclusion"


def _decided(condition: Condition, case: Case) -> Verdict:
    """Undecided if the condition does anything that cannot be followed for unknown weights."""
    branch, cause = current(), ""
    branch.unreadable = ""
    try:
        verdict = condition.decide(case)
    except OutOfReach, Impossible:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    if cause := branch.unreadable or cause:
        return undecided(f"{condition.name} cannot be followed for unknown weights ({cause})")
    return verdict


class _Outcome(NamedTuple):
    unmet: str | None
    """The hypothesis that fails in every case, if there is one."""
    doubt: str | None = None
    """Why the conclusion may fail."""
    supposed: int = 0
    """How many of the branch's answers come from hypotheses alone."""


def _outcome(statement: Theorem, make_case: Callable[[], Case]) -> _Outcome | None:
    """None for a branch that is absurd. A hypothesis that cannot be followed is not used."""
    given, unmet, ignored, supposed = make_case(), [], [], []
    try:
        parts = list(statement.unpacking(given)) if statement.unpacking else [{}]
    except Exception as error:
        return _Outcome(None, f"its cases cannot be followed for unknown weights ({error})")
    try:
        for case in ({**given, **part} for part in parts):
            for hypothesis in statement.settings + statement.hypotheses:
                if (verdict := _decided(hypothesis, case)).is_refuted:
                    unmet.append(f"{hypothesis.name} ({verdict.reason or 'it is false'})")
                    break
                ignored += [verdict.reason] * verdict.is_undecided
            else:
                conclusion = statement.conclusion_for(case)
                assert conclusion is not None
                supposed.append(len(current().answers))
                if not (verdict := _decided(conclusion, case)).is_proved:
                    cause = verdict.reason if verdict.is_undecided else "no method settled a goal"
                    return _Outcome(None, "; ".join([cause, *ignored]), supposed[0])
    except Impossible:
        return None
    return (
        _Outcome(None, None, supposed[0]) if supposed else _Outcome([*unmet, "to give a case"][0])
    )


def failures(
    statement: Theorem, make_case: Callable[[], Case], deduction: Deduction
) -> list[Failure]:
    """Raises InputError if the hypotheses exclude every network, which would prove nothing."""
    run = partial(_outcome, statement, make_case)
    ways = [(b, way) for b, way in explored(run, Branch(), deduction.budget) if way is not None]
    met = [branch.up_to(outcome.supposed) for branch, outcome in ways if outcome.unmet is None]
    trial = Deduction(deduction.theorem, deduction.budget)
    if all(trial.is_absurd(branch) for branch in met):
        unmet = {outcome.unmet for _, outcome in ways}
        cause = (
            f"each fails {unmet.pop()}"
            if len(unmet) == 1 and not met
            else "they contradict each other"
        )
        raise InputError(
            f"no network of this shape meets the hypotheses of {statement.id}: {cause}"
        )
    return [Failure(branch, outcome.doubt) for branch, outcome in ways if outcome.doubt]


class Deduction:
    """Collects the steps of a proof of `theorem`, which uses nothing that rests on that theorem."""

    def __init__(self, theorem: Theorem, budget: Budget) -> None:
        self.theorem, self.budget = theorem, budget
        self.evidence = Evidence.EXACT
        self._steps: dict[ProofStep, None] = {}

    @property
    def steps(self) -> tuple[ProofStep, ...]:
        return tuple(self._steps)

    @cached_property
    def _usable(self) -> dict[str, Theorem]:
        usable, barred = {theorem.id: theorem for theorem in ledger()}, {self.theorem.id}
        while barred & usable.keys():
            usable = {name: theorem for name, theorem in usable.items() if name not in barred}
            barred |= {name for name, t in usable.items() if barred & {*t.uses, *t.supports}}
        return usable

    def is_absurd(self, branch: Branch) -> bool:
        """A quick look, which needs no theorem."""
        return self.excludes(branch, _STEPS_PER_HYPOTHESIS, depth=_MOST_NESTED_THEOREMS)

    def excludes(self, branch: Branch, steps: float = math.inf, depth: int = 0) -> bool:
        """Whether no network takes the branch. If so, the reason becomes a step."""
        if contradictions.by_ranks(branch):
            why = "the rank of a product is bounded by those of its factors (Sylvester)"
            return self._record(branch, why, self._lemmas(branch))
        if contradictions.by_signs(branch):
            return self._record(branch, "the signs of the weights and of the slopes forbid it", [])
        if depth < _MOST_NESTED_THEOREMS and self._by_a_theorem(branch, depth):
            return True
        part = self.budget.share(steps=steps)
        try:
            is_excluded = contradictions.by_real_arithmetic(branch, part).is_proved
        except OutOfReach:
            is_excluded = False
        self.budget.charge(0)
        if is_excluded:
            self._rely_on(Evidence.REAL_ARITHMETIC)
        why = "z3 finds no real solution, even with each neuron anywhere in its range"
        return is_excluded and self._record(branch, why, [])

    def _by_a_theorem(self, branch: Branch, depth: int) -> bool:
        for fact, network in branch.denied:
            for theorem in self._usable.values():
                fits = theorem.certifies == fact and isinstance(network, theorem.about)
                if fits and self._applies(theorem, {"network": network}, branch, depth):
                    self._rely_on(Evidence.THEOREM)
                    why = f"the hypotheses of {theorem.id} hold, so {fact}"
                    return self._record(branch, why, [theorem.id])
        return False

    def _applies(self, theorem: Theorem, case: Case, start: Branch, depth: int) -> bool:
        """Whether every way in which a hypothesis could fail is excluded in its turn."""
        given = {**case, "budget": self.budget}

        def holds() -> bool:
            try:
                hypotheses = theorem.settings + theorem.hypotheses
                return all(_decided(hypothesis, given).is_proved for hypothesis in hypotheses)
            except Impossible:
                return True

        trial = Deduction(self.theorem, self.budget)
        for branch, is_met in explored(holds, start, self.budget):
            del branch.denied[: len(start.denied)]
            is_new = len(branch.answers) > len(start.answers)
            if not (
                is_met or (is_new and trial.excludes(branch, _STEPS_PER_HYPOTHESIS, depth + 1))
            ):
                return False
        self._steps |= trial._steps
        self._rely_on(trial.evidence)
        return True

    def _lemmas(self, branch: Branch) -> list[str]:
        """Sylvester's bound for full ranks is the ledger's lemma on monotone products."""
        ranks = [(q, answer) for q, answer in branch.answers.items() if isinstance(q, RankAtLeast)]
        is_lemma = any(not answer and _is_monotone(q) for q, answer in ranks)
        return [_MONOTONE_PRODUCTS] * (is_lemma and _MONOTONE_PRODUCTS in self._usable)

    def _rely_on(self, evidence: Evidence) -> None:
        self.evidence = max(self.evidence, evidence, key=list(Evidence).index)

    def _record(self, branch: Branch, reason: str, uses: Sequence[str]) -> bool:
        if branch.neurons:
            claim = (
                "The Jacobian is the product of the weight matrices and, between them, the "
                "diagonal matrices of the slopes σ′."
            )
            rule = (_CHAIN_RULE,) * (_CHAIN_RULE in self._usable)
            self._steps[ProofStep(claim, "the chain rule", rule)] = None
        claim = f"It is impossible that {branch.suppositions}."
        self._steps[ProofStep(claim, reason, tuple(uses))] = None
        return True


def _is_monotone(question: RankAtLeast) -> bool:
    sizes = [question.factors[0].rows, *(factor.cols for factor in question.factors)]
    is_full = len(sizes) > 2 and question.rank == min(sizes)
    return is_full and sizes in (sorted(sizes), sorted(sizes, reverse=True))
