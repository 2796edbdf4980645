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
    """For display: a SymPy object, a matrix, a network, text, or a dict of them by name."""
    printed: str | None = None
    """What the paper has at this point, in our words."""
    erratum: bool = False
    """Whether it shows an error of the paper, rather than the statement itself."""
    figure: str | None = None
    """The paper's figure that a picture of `formula`, a network or a result, redraws."""
    is_given: bool = False

    @staticmethod
    def given(
        text: str, formula: Any = None, erratum: bool = False, figure: str | None = None
    ) -> Step:
        """Introduces a network, its weights or a notation. It claims nothing."""
        return Step(text, True, formula, erratum=erratum, figure=figure, is_given=True)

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
    scope: ClassVar = "on an example"


@dataclass(frozen=True)
class Symbolically:
    """Computed with symbols for the weights, at sizes such as "widths 3-2-1"."""

    sizes: str
    steps: Callable[[], Iterable[Step]]
    assurance: ClassVar = Assurance.SIZES

    @property
    def scope(self) -> str:
        return f"symbolically for {self.sizes}"


@dataclass(frozen=True)
class ByProve:
    """`prove` settles the whole statement for all real weights of this shape."""

    widths: str
    activation: str = "tanh"
    assurance: ClassVar = Assurance.SIZES

    @property
    def scope(self) -> str:
        return f"by `prove` for widths {self.widths} and the activation {self.activation}"


@dataclass(frozen=True)
class InCoq:
    """A lemma of the file that `export` writes for this statement, or for the one named."""

    lemma: str
    statement: str = ""
    assurance: ClassVar = Assurance.COQ

    @property
    def scope(self) -> str:
        place = f" of {self.statement}" if self.statement else ""
        return f"by Coq in general (`{self.lemma}`{place})"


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
