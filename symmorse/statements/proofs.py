"""A written proof: steps with their reasons, and how far a machine has checked each.

A check vouches only for what it computes. The words of a step are never called proved on the
strength of one, so every report says what was computed, and at which sizes.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from symmorse.verdict import Claim, Verdict, as_verdict


@dataclass(frozen=True)
class Step:
    """One computed claim of a derivation or an example."""

    text: str
    claim: Claim
    formula: Any = None
    """What was computed, for display: a SymPy object, a network or text."""
    printed: str | None = None
    """What the paper has at this point, in our words."""

    @property
    def verdict(self) -> Verdict:
        return as_verdict(self.claim)


class Assurance(StrEnum):
    """From the least that a machine vouches for to the most."""

    WRITTEN = "only written"
    EXAMPLE = "checked on an example"
    SIZES = "checked at stated sizes"
    COQ = "checked by Coq in general"


@dataclass(frozen=True)
class OnExample:
    """Computed on particular numbers."""

    steps: Callable[[], Iterable[Step]]
    assurance: ClassVar = Assurance.EXAMPLE


@dataclass(frozen=True)
class Symbolically:
    """Computed with symbols for the weights, at sizes such as "widths 3-2-1"."""

    sizes: str
    steps: Callable[[], Iterable[Step]]
    assurance: ClassVar = Assurance.SIZES


@dataclass(frozen=True)
class ByProve:
    """`prove` settles the whole statement for all real weights of this shape."""

    widths: str
    activation: str = "tanh"
    assurance: ClassVar = Assurance.SIZES


@dataclass(frozen=True)
class InCoq:
    """A lemma of the file that `export` writes for this statement."""

    lemma: str
    assurance: ClassVar = Assurance.COQ


MachineCheck = OnExample | Symbolically | ByProve | InCoq


@dataclass(frozen=True)
class ProofStep:
    claim: str
    reason: str
    uses: tuple[str, ...] = ()
    """The ids of the statements that it applies."""
    checks: tuple[MachineCheck, ...] = ()

    @property
    def assurance(self) -> Assurance:
        levels = [Assurance.WRITTEN, *(check.assurance for check in self.checks)]
        return max(levels, key=list(Assurance).index)
