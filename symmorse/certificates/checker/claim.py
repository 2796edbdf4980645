"""What every claim is: parsed data, a statement worded from that data, and a check."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from flint import arb, fmpq, fmpq_mat

from symmorse.certificates.checker.cells import Subdivision
from symmorse.certificates.checker.network import Flow, Network, column
from symmorse.certificates.checker.outcomes import Clock, FalseClaimError
from symmorse.certificates.checker.reading import Fields, Vector
from symmorse.errors import InputError


@dataclass(frozen=True)
class Subject:
    """The network of a certificate, with the output and the level that its claims concern."""

    given: Network | Flow | None
    output: list[int] | None = None
    """One output, or two whose difference is meant."""
    level: fmpq | None = None
    is_layered: bool = False
    """Whether the network is said to be the layered form of a branched one."""

    @property
    def layered(self) -> Network | Flow:
        if self.given is None:
            raise InputError("this claim needs a network")
        return self.given

    @cached_property
    def chosen(self) -> Network:
        """The network, or the chosen output."""
        if not isinstance(self.given, Network):
            raise InputError("this claim needs an MLP")
        if self.output is None or self.given.outputs == 1:
            return self.given
        signs = dict(zip(self.output, (1, -1), strict=False))
        return self.given.then(fmpq_mat([[signs.get(k, 0) for k in range(self.given.outputs)]]))

    @property
    def scalar(self) -> Network:
        if self.chosen.outputs != 1:
            raise InputError("this claim needs one output")
        return self.chosen

    @cached_property
    def classifier(self) -> Network:
        """At a level, class 0 is below it and class 1 above."""
        if self.level is not None:
            return self.scalar.then(column([0, 1]), column([self.level, 0]))
        if self.chosen.outputs == 1:
            raise InputError("this claim needs several outputs or a level")
        return self.chosen

    @property
    def name(self) -> str:
        if self.output is None:
            return "the layered network" if self.is_layered else "the network"
        return " − ".join(f"output {k}" for k in self.output)

    @property
    def place(self) -> str:
        domain = self.chosen.domain
        if domain is None:
            return f"on all of R^{self.chosen.inputs}"
        sides = [shown(side) for side in domain]
        if len(sides) > 1 and len(set(sides)) == 1:
            return f"on {sides[0]}^{len(sides)}"
        return f"on {' × '.join(sides)}" if len(sides) <= 6 else "on its box"

    @property
    def classes(self) -> str:
        if self.level is None:
            return self.place
        return f"{self.place}, with {self.name} below or above {shown([self.level])[1:-1]}"


def shown(point: Vector) -> str:
    """For display only: a long number is rounded and marked, and a long point is cut short."""

    def short(t: fmpq) -> str:
        return str(t) if t.height_bits() <= 24 else f"≈{arb(t).str(7, radius=False)}"

    return f"({', '.join(map(short, point[:6]))}{', …' if len(point) > 6 else ''})"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


@dataclass
class Known:
    """What the claims so far have established, for later claims to build on."""

    clock: Clock
    assumed: list[str] = field(default_factory=list)
    points: list[Any] = field(default_factory=list)
    """The verified non-degenerate critical points."""
    has_no_others: bool = False
    has_degenerate_point: bool = False
    has_connected_classes: bool = False
    class_points: list[tuple[int, Vector]] = field(default_factory=list)
    subdivision: Subdivision | None = None


Implied = dict[Hashable, range]
"""The values that a claim leaves to quantities of the network; a truth value is 0 or 1."""

CLASS, CONSTANT, COMPONENTS = "Morse class", "constant", "components"
"""With a label, `COMPONENTS` counts those of one class; alone, the most that any class has."""


def exactly(value: int) -> range:
    return range(value, value + 1)


def at_least(value: int) -> range:
    return range(value, 1 << 64)


class Claim(ABC):
    kind: ClassVar[str]
    may_repeat: ClassVar[bool] = False
    statement: str

    @abstractmethod
    def __init__(self, fields: Fields, subject: Subject) -> None:
        """Read the claim and word its statement. Raises InputError if it is malformed."""

    @abstractmethod
    def check(self, known: Known) -> None:
        """Return only if the statement is proved; raise a NotVerifiedError otherwise."""

    def implies(self) -> Implied:
        """What follows from the statement, proved or not. It is asked after `check`."""
        return {}


def require_equal(claimed: object, actual: object, what: str) -> None:
    if claimed != actual:
        raise FalseClaimError(f"recomputing {what} gives {actual}")
