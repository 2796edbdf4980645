"""Choosing which claims of a certificate become Coq theorems."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from symmorse.certificates.checker import algebra, classes, critical, theorems
from symmorse.certificates.checker.claim import Claim, Subject, counted
from symmorse.certificates.checker.outcomes import Clock, NotVerifiedError, Outcome, UndecidedError
from symmorse.certificates.checker.reading import Vector
from symmorse.certificates.checker.segments import require_in_class
from symmorse.certificates.checker.verification import (
    DEFAULT_SECONDS,
    Finding,
    Source,
    read_certificate,
    verify,
)
from symmorse.certificates.coq import gradients, ranks, regions
from symmorse.certificates.coq.document import Document
from symmorse.files import PathLike, write_text
from symmorse.runtime import isolated

LAYERED_NOTE = "[network] is the layered form of a branched network, which this file does not hold."


class Exported(NamedTuple):
    statement: str
    theorem: str
    """Its name in the Coq file."""


class NotExported(NamedTuple):
    statement: str
    reason: str | None = None
    """None if no claim of its kind is exported."""


@dataclass(frozen=True)
class CoqExport:
    """A file is written only if some claim is exported and none is rejected."""

    exported: tuple[Exported, ...] = ()
    not_exported: tuple[NotExported, ...] = ()
    rejected: tuple[Finding, ...] = ()


@isolated()
def export_coq(
    source: Source, file: PathLike, timeout: float | None = DEFAULT_SECONDS
) -> CoqExport:
    """Recheck a certificate, and write Coq proofs of those of its claims that can have one."""
    clock, certificate = Clock(timeout), read_certificate(source)
    verification = verify(certificate, timeout)
    if verification.rejected:
        return CoqExport(rejected=tuple(verification.rejected))
    findings = zip(certificate.claims, verification.findings, strict=True)
    verified = [claim for claim, finding in findings if finding.outcome == Outcome.VERIFIED]
    exporter = _Exporter(certificate.subject, verified, clock)
    if exporter.exported:
        write_text(file, exporter.text())
    unchecked = [NotExported(f.statement, "not rechecked") for f in verification.not_rechecked]
    return CoqExport(tuple(exporter.exported), (*exporter.not_exported, *unchecked))


class _Exporter:
    def __init__(self, subject: Subject, claims: list[Claim], clock: Clock) -> None:
        self.subject, self.claims, self.clock = subject, claims, clock
        self.document = Document(subject)
        self.exported: list[Exported] = []
        self.not_exported: list[NotExported] = []
        for claim in claims:
            self._export(claim)

    def text(self) -> str:
        # A claim that is not exported may be the file's own words, so only our own are repeated.
        return self.document.text(
            [
                "Written by symmorse. It needs Coq with the libraries Coquelicot and Interval.",
                *[LAYERED_NOTE] * self.subject.is_layered,
                "Definitions and general lemmas come first, then the network and these theorems:",
                *(f"- [{theorem}]: {statement}." for statement, theorem in self.exported),
            ]
        )

    def _attempt(self, statement: str, write: Callable[[], str], asked: str = "") -> bool:
        """`asked` words the failure, where the statement is not itself a claim."""
        if statement not in dict(self.exported):
            try:
                self.exported.append(Exported(statement, write()))
            except UndecidedError as error:
                self.not_exported.append(NotExported(asked or statement, str(error)))
                return False
        return True

    def _export(self, claim: Claim) -> None:
        match claim:
            case algebra.Ranks():
                for k, rank in enumerate(claim.ranks, 1):
                    write = partial(ranks.full_rank, self.document, k)
                    self._attempt(f"layer {k} has rank {rank}", write)
            case theorems.Hypotheses(id="KK-3.16" | "KK-3.10+3.16", fails=None):
                self._no_critical_point(claim)
            case critical.NoOtherCriticalPoint(count=0):
                self._on_box()
            case critical.CriticalPoints():
                self._critical_points(claim.points)
            case critical.NoOtherCriticalPoint():
                pass  # It went with the points.
            case classes.ClassPoints():
                for label in range(claim.network.outputs):
                    self._disconnected(label, [x for own, x in claim.points if own == label])
                self.not_exported.append(NotExported(claim.statement))
            case classes.NoPath():
                for label in range(claim.network.outputs):
                    with suppress(NotVerifiedError):
                        for x in claim.ends:
                            require_in_class(claim.network, x, label, self.clock)
                        self._disconnected(label, claim.ends)
                self.not_exported.append(NotExported(claim.statement))
            case _:
                self.not_exported.append(NotExported(claim.statement))

    def _no_critical_point(self, claim: theorems.Hypotheses) -> None:
        statement = f"the gradient of {self.subject.name} is nowhere zero"
        if claim.id != "KK-3.16":
            self.not_exported.append(NotExported(statement, "it rests on the normal form"))
        elif self._attempt(statement, partial(ranks.gradient_by_rank, self.document)):
            return
        if self.subject.scalar.domain:
            self._on_box()

    def _on_box(self) -> None:
        statement = f"{self.subject.name} has no critical point {self.subject.place}"
        self._attempt(statement, partial(gradients.gradient_on_box, self.document, self.clock))

    def _critical_points(self, points: list[critical.Point]) -> None:
        """With the claim that there are no others, if that is made and can be exported."""
        is_complete = any(isinstance(c, critical.NoOtherCriticalPoint) for c in self.claims)
        name, place = self.subject.name, self.subject.place
        found = counted(len(points), "non-degenerate critical point")
        for is_all in [True, False] if is_complete else [False]:
            statement = f"{name} has {found} {place}{', and no other' if is_all else ''}"
            write = partial(gradients.critical_points, self.document, points, is_all, self.clock)
            if self._attempt(statement, write):
                return

    def _disconnected(self, label: int, points: list[Vector]) -> None:
        if len(points) > 1:
            self._attempt(
                f"class {label} is not path-connected {self.subject.classes}",
                partial(regions.disconnected, self.document, label, points, self.clock),
                f"whether class {label} is path-connected",
            )
