"""Claims that a statement applies to the network, does not apply, or is refuted by it."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from flint import fmpq_mat

from symmorse.certificates.checker import reading
from symmorse.certificates.checker.claim import (
    CLASS,
    COMPONENTS,
    Claim,
    Implied,
    Known,
    Subject,
    at_least,
    exactly,
)
from symmorse.certificates.checker.network import Network, read_network
from symmorse.certificates.checker.outcomes import FalseClaimError, UndecidedError
from symmorse.certificates.checker.reading import Fields, list_of, record
from symmorse.certificates.checker.statements import STATEMENTS, Case
from symmorse.errors import InputError


class _AboutStatement(Claim):
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.id = fields.take("theorem", reading.one_of(STATEMENTS))
        self.theorem = STATEMENTS[self.id]
        self.values: dict[str, Any] = {
            "blocks": fields.optional("blocks", list_of(list_of(reading.count))) or []
        }
        if "scalar" in self.theorem.needs:
            self.values["network"] = subject.scalar
        elif "classifier" in self.theorem.needs:
            self.values["network"] = subject.classifier
        elif "network" in self.theorem.needs:
            self.values["network"] = subject.chosen

    def _require(self, case: Case, expected: dict[str, bool]) -> None:
        """Any false hypothesis is reported before one that is undecided."""
        undecided = []
        for name, is_claimed in expected.items():
            try:
                if self.theorem.hypotheses[name](case) != is_claimed:
                    raise FalseClaimError(f"{name} {'fails' if is_claimed else 'holds'}")
            except UndecidedError as error:
                undecided.append(f"{name}: {error}")
        if undecided:
            raise UndecidedError("; ".join(undecided))


class Hypotheses(_AboutStatement):
    """All hypotheses of a true theorem hold, or the one that is named fails."""

    kind = "hypotheses"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        super().__init__(fields, subject)
        if self.theorem.source is None:
            raise InputError(f"theorem: {self.id} proves nothing about a network")
        self.fails = fields.optional("fails", reading.one_of(self.theorem.hypotheses))
        names = ", ".join(self.theorem.hypotheses)
        place = subject.place if "scalar" in self.theorem.needs else subject.classes
        self.statement = (
            f"{self.id} does not apply: its hypothesis {self.fails} fails"
            if self.fails
            else f"the hypotheses of {self.id} hold ({names}), so {self.theorem.conclusion} {place}"
        )
        if subject.output:
            self.statement = f"for {subject.name}, {self.statement}"

    def check(self, known: Known) -> None:
        case = Case(self.values, known)
        if self.fails:
            self._require(case, {self.fails: False})
            return
        self._require(case, dict.fromkeys(self.theorem.hypotheses, True))
        known.assumed.append(f"{self.id}: {self.theorem.source}")
        if "scalar" in self.theorem.needs:
            known.has_no_others = True
        else:
            known.has_connected_classes = True

    def implies(self) -> Implied:
        if self.fails:
            return {(self.id, self.fails): exactly(False)}
        holding: Implied = {(self.id, name): exactly(True) for name in self.theorem.hypotheses}
        is_scalar = "scalar" in self.theorem.needs
        return holding | ({CLASS: exactly(1)} if is_scalar else {COMPONENTS: range(2)})


class Counterexample(_AboutStatement):
    kind = "counterexample"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        super().__init__(fields, subject)
        self.without = fields.optional("without", reading.one_of(self.theorem.hypotheses))
        fields.take("case", record(self._read_case))
        self.expected = {name: name != self.without for name in self.theorem.hypotheses}
        kept = [name for name in self.expected if name != self.without]
        self.statement = (
            f"this is a counterexample to {self.id}"
            + (f" without {self.without}, which fails" if self.without else "")
            + (f": it meets {', '.join(kept)}, yet" if kept else ":")
            + f" it is false that {self.theorem.conclusion}"
        )

    def _read_case(self, fields: Fields) -> None:
        network = self.values.get("network")
        readers: dict[str, reading.Reader[Any]] = {"factors": _factors, "other": _mlp}
        if network:
            readers["x"] = reading.vector(network.inputs)
            readers["label"] = reading.below(network.outputs)
            readers["block"] = reading.below(len(network.blocks), least=1)
        for key in self.theorem.needs:
            if key in readers:
                self.values[key] = fields.take(key, readers[key])

    def check(self, known: Known) -> None:
        case = Case(self.values, known)
        self._require(case, self.expected)
        try:
            is_met = self.theorem.holds(case)
        except UndecidedError as error:
            raise UndecidedError(
                f"the hypotheses are as stated, but not the conclusion: {error}"
            ) from None
        if is_met:
            raise FalseClaimError("the conclusion holds in this case")

    def implies(self) -> Implied:
        implied: Implied = {}
        if self.theorem.source:  # Its hypotheses concern the network alone.
            implied = {(self.id, name): exactly(holds) for name, holds in self.expected.items()}
        if "scalar" in self.theorem.needs:
            implied[CLASS] = range(2, 4)
        elif "classifier" in self.theorem.needs:
            implied[COMPONENTS] = at_least(2)
        if "label" in self.values:
            implied[COMPONENTS, self.values["label"]] = at_least(2)
        return implied


def _factors(value: Any) -> list[fmpq_mat]:
    factors = reading.some(reading.matrix)(value)
    if any(A.ncols() != B.nrows() for A, B in pairwise(factors)):
        raise InputError("expected matrices that can be multiplied")
    return factors


def _mlp(value: Any) -> Network:
    network = read_network(value)
    if not isinstance(network, Network):
        raise InputError("expected an MLP")
    return network
