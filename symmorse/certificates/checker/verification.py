"""Reading a whole certificate and rechecking its claims in order."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from flint import ctx

from symmorse.certificates.checker import (
    algebra,
    classes,
    consistency,
    critical,
    reading,
    theorems,
    topology,
)
from symmorse.certificates.checker.claim import Claim, Known, Subject
from symmorse.certificates.checker.derivatives import PRECISION
from symmorse.certificates.checker.network import read_network
from symmorse.certificates.checker.outcomes import Clock, NotVerifiedError, Outcome, UndecidedError
from symmorse.certificates.checker.reading import Fields, list_of, record
from symmorse.errors import InputError, at, quoted

FORMAT, VERSION = "symmorse-certificate", 1
DEFAULT_SECONDS = 600.0
MOST_CLAIMS = 10_000
SERIES_LENGTH = 10
LAYERED = (
    "the file says that its network is the layered form of a branched one; the claims are about "
    "the layers in the file, and the checker has not seen the branched network"
)

_TURN = threading.RLock()

Source = str | os.PathLike[str] | dict[str, Any]


class Unchecked(Claim):
    """A claim without evidence. Its wording is the file's own, so it is only ever quoted."""

    kind = "unchecked"
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.statement = f"the file says {quoted(fields.take('claim', reading.text), 200)}"
        self.reason = fields.take("reason", reading.text)

    def check(self, known: Known) -> None:
        raise UndecidedError(f"it gives no evidence, because {quoted(self.reason, 200)}")


KINDS: dict[str, type[Claim]] = {
    claim.kind: claim
    for claim in (
        *(algebra.Ranks, algebra.Architecture, algebra.NormalForm, algebra.Constancy),
        *(theorems.Hypotheses, theorems.Counterexample),
        *(critical.CriticalPoints, critical.NoOtherCriticalPoint),
        *(critical.DegeneratePoint, critical.MorseClass),
        *(classes.LinearRegions, classes.ClassPoints, classes.Components),
        *(classes.Path, classes.NoPath, topology.BettiNumbers, topology.Extremum, Unchecked),
    )
}


class Certificate(NamedTuple):
    subject: Subject
    claims: list[Claim]


def read_certificate(source: Source) -> Certificate:
    """Parse all of it, and check nothing. Raises InputError if it is malformed."""
    if isinstance(source, dict):
        with at("certificate"):
            return record(_certificate)(source)
    with at(f"certificate {os.fspath(source)}"):
        return record(_certificate)(reading.read_json(Path(source)))


def read_subject(fields: Fields) -> Subject:
    network = fields.optional("network", read_network)
    outputs = network.layers[-1].outputs if network else 0
    output = fields.optional("output", list_of(reading.below(outputs)))
    if output is not None and not 1 <= len(output) == len(set(output)) <= 2:
        raise InputError("output: expected one index or two different ones")
    level = fields.optional("level", reading.number)
    return Subject(network, output, level, bool(fields.optional("layered", reading.flag)))


def read_claim(value: Any, subject: Subject) -> Claim:
    return record(
        lambda fields: KINDS[fields.take("kind", reading.one_of(KINDS))](fields, subject)
    )(value)


def _certificate(fields: Fields) -> Certificate:
    fields.take("format", reading.one_of([FORMAT]))
    version = fields.take("version", reading.count)
    if version != VERSION:
        raise InputError(f"version: this release reads version {VERSION}, got {version}")
    subject = read_subject(fields)
    entries = fields.take("claims", list_of(lambda entry: entry))
    if not 1 <= len(entries) <= MOST_CLAIMS:
        raise InputError(f"claims: expected 1 to {MOST_CLAIMS}, got {len(entries)}")
    with at("claims"):
        claims = list_of(lambda entry: read_claim(entry, subject))(entries)
        names = (
            repr(sorted(entry.items())) if claim.may_repeat else claim.kind
            for claim, entry in zip(claims, entries, strict=True)
        )
        for name, times in Counter(names).items():
            if times > 1:
                raise InputError(f"{quoted(name)} occurs {times} times")
    return Certificate(subject, claims)


class Finding(NamedTuple):
    kind: str
    statement: str
    """Worded by the checker from the data that it checked."""
    outcome: Outcome
    reason: str = ""


Findings = dict[Claim, Finding]


@dataclass(frozen=True)
class Verification:
    findings: tuple[Finding, ...]
    assumed: tuple[str, ...]
    """The theorems on which verified claims rest, and what is taken on trust of the network."""

    def having(self, *outcomes: Outcome) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome in outcomes]

    @property
    def verified(self) -> list[Finding]:
        return self.having(Outcome.VERIFIED)

    @property
    def rejected(self) -> list[Finding]:
        """The claims that are false, or that their evidence does not prove."""
        return self.having(Outcome.FALSE, Outcome.UNSUPPORTED)

    @property
    def not_rechecked(self) -> list[Finding]:
        return self.having(Outcome.NOT_RECHECKED)

    @property
    def complete(self) -> bool:
        """Whether every claim is verified."""
        return len(self.verified) == len(self.findings)

    def __bool__(self) -> bool:
        raise TypeError("a claim may be neither verified nor rejected: ask .complete or .rejected")


def recheck(claim: Claim, known: Known) -> Finding:
    try:
        known.clock.tick()
        claim.check(known)
    except NotVerifiedError as error:
        return Finding(claim.kind, claim.statement, error.outcome, str(error))
    return Finding(claim.kind, claim.statement, Outcome.VERIFIED)


@contextmanager
def _own_settings() -> Iterator[None]:
    """FLINT's settings belong to the process, so threads take turns and put them back."""
    with _TURN:
        before = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = PRECISION, SERIES_LENGTH
        try:
            yield
        finally:
            ctx.prec, ctx.cap = before


def _without_a_map(findings: Findings, subject: Subject, known: Known) -> Findings:
    """Nothing stands of a map that is defined nowhere, though it may be vacuously true."""
    try:
        if subject.given is None or consistency.has_a_value(subject.given, known):
            return {}
        outcome, reason = Outcome.UNSUPPORTED, "no point is found at which the map is defined"
    except UndecidedError as error:
        outcome, reason = Outcome.NOT_RECHECKED, str(error)
    return {
        claim: finding._replace(outcome=outcome, reason=reason)
        for claim, finding in findings.items()
        if finding.outcome in (Outcome.VERIFIED, Outcome.NOT_RECHECKED)
    }


def _contradicted(findings: Findings, clock: Clock) -> Findings:
    """A claim is false if a verified one denies it, and unsupported if any other does."""
    numbers = {claim: number for number, claim in enumerate(findings, 1)}
    proved = {claim: None for claim in findings if findings[claim].outcome == Outcome.VERIFIED}
    standing = [*proved, *(c for c in findings if findings[c].outcome == Outcome.NOT_RECHECKED)]
    changed: Findings = {}
    with suppress(UndecidedError):  # If time runs out, what was found so far stands.
        pairs = consistency.contradictions(standing), consistency.denied_paths(standing, clock)
        for claim, other in chain(*pairs):
            if other in proved or claim not in proved:
                outcome = Outcome.FALSE if other in proved else Outcome.UNSUPPORTED
                reason = f"it contradicts claim {numbers[other]}"
                changed.setdefault(claim, findings[claim]._replace(outcome=outcome, reason=reason))
    return changed


def verify(source: Source | Certificate, timeout: float | None = DEFAULT_SECONDS) -> Verification:
    """Recheck a certificate, given as a file or as its JSON data.

    Claims that are not reached within `timeout` seconds are reported as not rechecked.
    """
    with _own_settings():
        subject, claims = source if isinstance(source, Certificate) else read_certificate(source)
        known = Known(Clock(timeout), [LAYERED] * subject.is_layered)
        findings = {claim: recheck(claim, known) for claim in claims}
        findings |= _without_a_map(findings, subject, known)
        findings |= _contradicted(findings, known.clock)
    return Verification(tuple(findings.values()), tuple(dict.fromkeys(known.assumed)))
