"""The three-valued answer to a mathematical question."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NoReturn


class Status(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class Evidence(StrEnum):
    """What a decision rests on, from the least trust needed to the most."""

    EXACT = "exact arithmetic"
    ENCLOSURE = "rigorous enclosure"
    REAL_ARITHMETIC = "real arithmetic, by z3"
    THEOREM = "theorem"


@dataclass(frozen=True)
class Verdict:
    """Proved, refuted or undecided, with the reason. It has no truth value: ask `is_proved`."""

    status: Status
    reason: str = ""
    evidence: Evidence | None = None
    witness: Any = None

    @property
    def is_proved(self) -> bool:
        return self.status is Status.PROVED

    @property
    def is_refuted(self) -> bool:
        return self.status is Status.REFUTED

    @property
    def is_undecided(self) -> bool:
        return self.status is Status.UNDECIDED

    @property
    def answer(self) -> bool | None:
        """True, False, or None when undecided."""
        return None if self.is_undecided else self.is_proved

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a verdict may be undecided, so it has no truth value: "
            "ask .is_proved, .is_refuted or .is_undecided, or combine verdicts with &, | and ~"
        )

    def __invert__(self) -> Verdict:
        if self.is_undecided:
            return self
        return replace(self, status=Status.REFUTED if self.is_proved else Status.PROVED)

    def __and__(self, other: Claim) -> Verdict:
        return all_of([self, other])

    def __or__(self, other: Claim) -> Verdict:
        return any_of([self, other])

    __rand__ = __and__
    __ror__ = __or__

    def at(self, place: str) -> Verdict:
        """The same verdict, with the place that it concerns before the reason."""
        return replace(self, reason=f"{place}: {self.reason}" if self.reason else place)

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else str(self.status)


Claim = Verdict | bool
"""A verdict, or a plain bool that exact arithmetic gave."""


def proved(reason: str = "", evidence: Evidence = Evidence.EXACT, witness: Any = None) -> Verdict:
    """The verdict that a claim is true."""
    return Verdict(Status.PROVED, reason, evidence, witness)


def refuted(reason: str = "", evidence: Evidence = Evidence.EXACT, witness: Any = None) -> Verdict:
    """The verdict that a claim is false."""
    return Verdict(Status.REFUTED, reason, evidence, witness)


def undecided(reason: str) -> Verdict:
    """The verdict that claims nothing."""
    return Verdict(Status.UNDECIDED, reason)


def as_verdict(claim: Claim, otherwise: str = "") -> Verdict:
    """Read a bool as an exact decision; `otherwise` is the reason if it is False."""
    if isinstance(claim, Verdict):
        return claim
    # A NumPy bool usually comes from comparing floats, and None from a SymPy query that gave up.
    if not isinstance(claim, bool):
        raise TypeError(f"expected a Verdict or a plain bool, got {type(claim).__name__}")
    return proved() if claim else refuted(otherwise)


def all_of(claims: Iterable[Claim]) -> Verdict:
    """The first refuted claim, else the first undecided one, else proved."""
    seen = []
    for verdict in map(as_verdict, claims):
        if verdict.is_refuted:
            return verdict
        seen.append(verdict)
    for verdict in seen:
        if verdict.is_undecided:
            return verdict
    reasons = list(dict.fromkeys(verdict.reason for verdict in seen if verdict.reason))
    kinds = [verdict.evidence or Evidence.EXACT for verdict in seen]
    evidence = max(kinds, key=list(Evidence).index, default=Evidence.EXACT)
    return proved("; ".join(reasons) if len(reasons) <= 3 else "", evidence)


def any_of(claims: Iterable[Claim]) -> Verdict:
    """The first proved claim, else the first undecided one, else refuted."""
    return ~all_of(~as_verdict(claim) for claim in claims)
