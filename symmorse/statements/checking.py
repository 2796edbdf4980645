"""Deciding a statement on one case."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.errors import InputError
from symmorse.exact.conditions import ConditionLike, condition_text, decided, read_assumptions
from symmorse.exact.matrix import NeedsNumbers
from symmorse.families.symbols import symbols_of
from symmorse.lazy import sympy
from symmorse.networks import Network
from symmorse.statements.conditions import RELATIONS
from symmorse.statements.proofs import Step
from symmorse.statements.theorem import Case, Condition, Theorem
from symmorse.verdict import Evidence, Verdict, all_of, proved, undecided

_STEPS_PER_CONDITION = 1_000_000


class Finding(NamedTuple):
    name: str
    text: str
    verdict: Verdict
    proviso: Any = None
    """Where symbolic weights leave it open, the SymPy condition under which it holds."""


@dataclass(frozen=True)
class Check:
    """A statement's conditions on one case and, if it was asked for, its conclusion."""

    theorem: Theorem
    case: Case
    conditions: tuple[Finding, ...]
    conclusion: Finding | None = None
    derivation: tuple[Step, ...] = ()

    @property
    def applies(self) -> Verdict:
        """Whether every condition holds. That it does not is no fault of the statement."""
        if self.proviso is not None:
            return undecided(f"it applies if {condition_text(self.proviso)}")
        return all_of(
            found.verdict if found.verdict.is_proved else found.verdict.at(found.name)
            for found in self.conditions
        )

    @property
    def proviso(self) -> Any:
        """The condition on symbolic weights under which it applies, if only that is open."""
        provisos = [found.proviso for found in self.conditions if not found.verdict.is_proved]
        return sympy.And(*provisos) if provisos and None not in provisos else None

    @property
    def is_pointwise(self) -> bool:
        """Whether the conclusion was tested at the point x alone."""
        form = self.theorem.conclusion_for(self.case)
        return form is not None and "x" in form.parameters and "x" in self.case

    @property
    def is_counterexample(self) -> bool:
        conclusion = self.conclusion
        return self.applies.is_proved and conclusion is not None and conclusion.verdict.is_refuted


@dataclass(frozen=True)
class Checks:
    """A statement on one network."""

    theorem: Theorem
    network: Network
    cases: tuple[Check, ...]

    @property
    def is_refuted(self) -> bool:
        return any(case.is_counterexample for case in self.cases)


def _is_symbolic(case: Case) -> bool:
    return getattr(case.get("network"), "is_symbolic", False)


def _find(condition: Condition, case: Case) -> Finding:
    if not _is_symbolic(case):
        return Finding(condition.name, condition.text, condition.decide(case))
    try:
        return Finding(condition.name, condition.text, *_on_symbols(condition, case))
    except (NeedsNumbers, OutOfReach) as obstacle:
        return Finding(condition.name, condition.text, undecided(str(obstacle)))


def _on_symbols(condition: Condition, case: Case) -> tuple[Verdict, Any]:
    """The verdict for all weights that meet the assumptions, and the proviso if there is one."""
    if condition.function not in RELATIONS:
        return condition.decide(case), None
    relation = RELATIONS[condition.function](case["network"])
    budget = Budget.of(case.get("budget")).share(1 / 4, _STEPS_PER_CONDITION)
    parts = sympy.And.make_args(relation)
    verdicts = [decided(part, case.get("assumptions", ()), budget) for part in parts]
    if not (verdict := all_of(verdicts)).is_undecided:
        return verdict, None
    proviso = sympy.And(*(p for p, v in zip(parts, verdicts, strict=True) if v.is_undecided))
    return undecided(f"holds if {condition_text(proviso)}"), proviso


def _until_unproved(conditions: list[Condition], case: Case) -> Iterator[Finding]:
    for condition in conditions:
        yield (found := _find(condition, case))
        if not found.verdict.is_proved and found.proviso is None:
            return


def apply(theorem: Theorem, case: Case) -> Check:
    """The conditions in order, up to the first that is neither proved nor given a proviso."""
    return Check(theorem, case, tuple(_until_unproved(theorem.settings + theorem.hypotheses, case)))


def refutation(theorem: Theorem, case: Case, without: str | None = None) -> Verdict | None:
    """Whether the case is a counterexample; None if it does not meet the hypotheses.

    The hypothesis `without` must be refuted on it, and all others proved.
    """
    dropped = theorem.hypothesis(without) if without else None
    for condition in theorem.settings + theorem.hypotheses:
        verdict = condition.decide(case)
        if verdict.is_undecided:
            return verdict.at(condition.name)
        if verdict.is_proved == (condition is dropped):
            return None
    conclusion = theorem.conclusion_for(case)
    if conclusion is None:
        raise InputError(f"{theorem.id} has no conclusion that a case could test")
    return ~conclusion.decide(case)


def check_case(theorem: Theorem, case: Case) -> Check:
    """Every hypothesis, then the conclusion."""
    result = Check(theorem, case, tuple(_until_unproved(theorem.settings, case)))
    if not result.applies.is_proved:
        return result
    hypotheses = tuple(_find(hypothesis, case) for hypothesis in theorem.hypotheses)
    result = replace(result, conditions=result.conditions + hypotheses)
    conclusion = theorem.conclusion_for(case)
    if conclusion is None:
        return result
    try:
        found = _find(conclusion, case)
    except InputError as error:
        if result.applies.is_proved and not _is_symbolic(case):
            raise
        found = Finding(conclusion.name, conclusion.text, undecided(str(error)))
    if not result.applies.is_proved:
        return replace(result, conclusion=found)
    if found.verdict.is_undecided and theorem.certifies:
        found = found._replace(verdict=proved(f"by {theorem.id}", Evidence.THEOREM))
    derivations = [d for d in theorem.derivations if d.parameters and not d.missing(case)]
    steps: list[Step] = []
    with suppress(NeedsNumbers):
        steps += [step for d in derivations if case.keys() & d.parameters for step in d(case)]
    return replace(result, conclusion=found, derivation=tuple(steps))


def check(
    theorem: Theorem,
    network: Network,
    timeout: Timeout = DEFAULT_SECONDS,
    assume: ConditionLike | Iterable[ConditionLike] = (),
    **values: Any,
) -> Checks:
    """The statement on each case that a network gives, usually one. `values` may add a point x.

    With symbolic weights, a verdict is about all their real values that meet `assume`.
    """
    if not isinstance(network, theorem.about):
        raise InputError(f"{theorem.id} is not about a network of this kind ({network})")
    budget = Budget.of(timeout)
    given = {"network": network, "budget": budget, **values}
    if assumptions := read_assumptions(assume, symbols_of(network), budget):
        given["assumptions"] = assumptions
    with budget.governing():
        cases = theorem.unpacking(given) if theorem.unpacking else [{}]
        checks = tuple(check_case(theorem, {**given, **case}) for case in cases)
    return Checks(theorem, network, checks)
