"""Proving a statement for a whole shape: no network takes a branch on which it could fail."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.lazy import sympy
from symmorse.networks import MLP, Activation, ActivationLike, Graph, has_flow, load
from symmorse.networks.architecture import dense_matrices, read_widths
from symmorse.overriding import standing_in
from symmorse.runtime import isolated
from symmorse.statements.checking import refutation
from symmorse.statements.proofs import ProofStep
from symmorse.statements.proving.deduction import Deduction, Failure, failures
from symmorse.statements.proving.leads import leads
from symmorse.statements.proving.shapes import activation_of, members_of
from symmorse.statements.proving.stand_ins import STAND_INS, unknown, with_matrices
from symmorse.statements.proving.unknowns import Unknown
from symmorse.statements.search import search
from symmorse.statements.strategies import centred
from symmorse.statements.theorem import Case, Theorem
from symmorse.verdict import Verdict, proved, undecided

MOST_WEIGHTS = 2000
_QUICK_STEPS = 20_000
"""For real arithmetic on each branch, before a counterexample is looked for."""
_MOST_LED_BRANCHES, _MOST_SEARCHED_MEMBERS = 6, 2


@dataclass(frozen=True)
class ProofAttempt:
    theorem: Theorem
    family: str
    """The networks that it is about, in words."""
    verdict: Verdict
    steps: tuple[ProofStep, ...] = ()
    counterexample: Case | None = None
    goal: str | None = None
    """If undecided, what is left to show."""
    without: str | None = None

    @property
    def uses(self) -> tuple[str, ...]:
        """The statements of the ledger that the proof applies, in order."""
        return tuple(dict.fromkeys(name for step in self.steps for name in step.uses))


@isolated()
def prove(
    theorem: Theorem,
    widths: str | Sequence[int] | None = None,
    activation: ActivationLike = "tanh",
    *,
    network: Any = None,
    without: str | None = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> ProofAttempt:
    """Settle a statement for all real weights and all inputs x, without using the statement.

    Give the `widths` of an MLP, or a `network` whose symbols may be any real numbers. The
    activation may be abstract: "any", "increasing" (σ′ > 0), "decreasing" or "regular" (σ′ ≠ 0).
    `without` leaves a hypothesis out.
    """
    family = _Family(widths, activation_of(activation), network)
    if not isinstance(family.symbolic, theorem.about):
        raise InputError(f"{theorem.id} is not about a network of this kind ({family})")
    if not theorem.conclusions:
        raise InputError(f"{theorem.id} has no conclusion that could be proved for a shape")
    statement, budget = copy.copy(theorem), Budget.of(timeout)
    if without:
        dropped = theorem.hypothesis(without)
        statement.hypotheses, without = (
            [h for h in theorem.hypotheses if h != dropped],
            dropped.name,
        )

    def result(verdict: Verdict, **found: Any) -> ProofAttempt:
        return ProofAttempt(theorem, str(family), verdict, without=without, **found)

    deduction = Deduction(theorem, budget)
    left: list[Failure] = []
    try:
        with budget.stopping(), budget.governing():
            with standing_in(STAND_INS):
                left = failures(statement, lambda: family.unknown_case(budget), deduction)
                left = [f for f in left if not deduction.excludes(f.branch, _QUICK_STEPS)]
            for case in _candidates(statement, family, left, budget):
                if found := _counterexample(statement, case):
                    return result(~found[1], counterexample=found[0])
            with standing_in(STAND_INS):
                while left and deduction.excludes(left[0].branch):
                    del left[0]
    except OutOfReach as error:
        return result(undecided(str(error)), goal=left[0].goal if left else None)
    if left:
        return result(undecided(left[0].reason), steps=deduction.steps, goal=left[0].goal)
    how = "every way in which the conclusion could fail contradicts the hypotheses"
    return result(proved(how, deduction.evidence), steps=deduction.steps)


class _Family:
    def __init__(self, widths: Any, sigma: Activation, network: Any) -> None:
        if (widths is None) == (network is None):
            raise InputError("give either the widths, as in 3-2-1, or a network with symbols")
        self.widths = [] if widths is None else [*read_widths(widths, MOST_WEIGHTS)]
        self.sigma = sigma
        given = MLP.symbolic(self.widths, sigma) if network is None else load(network)
        if has_flow(given):
            raise InputError("prove takes MLPs and branched networks, not neural ODEs")
        assert isinstance(given, MLP | Graph)
        if given.domain is not None:
            raise InputError("prove is about all inputs, so the network must have no domain")
        self.symbolic = given
        self.x = sympy.symbols(f"x1:{given.inputs + 1}", real=True)
        self.symbols: set[Any] = set()
        with_matrices(self.symbolic, self._noting_symbols)
        if taken := sorted({*map(str, self.x)} & {*map(str, self.symbols)}):
            raise InputError(f"{taken[0]} names an input here, so it cannot be a weight")

    def _noting_symbols(self, matrix: Matrix, _: str) -> Matrix:
        self.symbols |= matrix.to_sympy().free_symbols
        return matrix

    def unknown_case(self, budget: Budget) -> Case:
        network = with_matrices(self.symbolic, unknown)
        return {"network": network, "x": tuple(map(Unknown.of, self.x)), "budget": budget}

    def member(self, sigma: Activation, values: dict[str, Any]) -> Case:
        """A weight that is left free is 1, and an input or a bias 0."""
        network = MLP.symbolic(self.widths, sigma) if self.widths else self.symbolic
        free = {s.name: int(not s.name.startswith("b")) for s in self.symbols}
        x = tuple(values.get(t.name, 0) for t in self.x)
        return {"network": network.substitute(free | values), "x": Matrix.column(x).entries}

    def __str__(self) -> str:
        if self.widths:
            return f"{'-'.join(map(str, self.widths))} MLP with {self.sigma}"
        return str(self.symbolic)


def _candidates(
    statement: Theorem, family: _Family, left: Sequence[Failure], budget: Budget
) -> Iterator[Case]:
    """Networks solved for on the branches that are left, and then those of a search."""
    blocks = [W.to_sympy().free_symbols for W in dense_matrices(family.symbolic)]
    members = members_of(family.sigma) if left else []
    for sigma in members:
        for failure in left[:_MOST_LED_BRANCHES]:
            for values in leads(failure.branch, [b for b in blocks if b], sigma, budget):
                yield (case := family.member(sigma, values))
                if family.widths:
                    with suppress(InputError):
                        yield {**case, "network": centred(case["network"], case["x"])}
    for sigma in members[:_MOST_SEARCHED_MEMBERS] if family.widths else ():
        shape: dict[str, Any] = {"widths": family.widths, "activations": [sigma]}
        found = search(statement, timeout=budget.share(0.4), use_stored=False, **shape)
        network = (found.counterexample or {}).get("network")
        if isinstance(network, MLP) and [*network.layer_widths] == family.widths:
            yield found.counterexample or {}


def _counterexample(statement: Theorem, given: Case) -> tuple[Case, Verdict] | None:
    """The values that refute the statement, decided by the engines."""
    values = {**given, "budget": Budget(steps=10 * _QUICK_STEPS)}
    for part in statement.unpacking(values) if statement.unpacking else [{}]:
        verdict = refutation(statement, {**values, **part})
        if verdict is not None and verdict.is_proved:
            form = statement.conclusion_for({**values, **part})
            parts = [*statement.settings, *statement.hypotheses, *filter(None, [form])]
            used = {"network"}.union(*(condition.parameters for condition in parts))
            case = {name: value for name, value in {**given, **part}.items() if name in used}
            return case, verdict
    return None
