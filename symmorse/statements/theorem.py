"""A mathematical statement as an object: hypotheses, conclusion, derivation and examples.

Its parts are plain functions. A *case* is a dict of named values, such as a network and a point
x, and each function is given the values that its parameters name.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat

from symmorse.errors import InputError, quoted
from symmorse.files import PathLike
from symmorse.networks import MLP, ActivationLike
from symmorse.statements.proofs import MachineCheck, ProofStep, Step
from symmorse.verdict import Claim, Verdict, as_verdict, undecided

if TYPE_CHECKING:
    from symmorse.statements.proving import ProofAttempt
    from symmorse.statements.search import SearchResult

Case = Mapping[str, Any]


class Standing(StrEnum):
    FALSE = "false"
    """False as printed."""
    FAULTY = "faulty"
    """True, but the printed proof or formula is not."""
    READING = "reading"
    """True only under the reading that the erratum gives."""
    OPEN = "open"
    """Neither proved nor refuted as printed. The erratum says what is known."""
    CITED = "cited"
    """Taken from the literature, or a remark."""
    HOLDS = "holds"
    CONJECTURE = "conjecture"


class Fact(StrEnum):
    """What a theorem lets `analyze` conclude about a network that meets its hypotheses."""

    NO_CRITICAL_POINT = "the network has no critical point (C1)"
    NO_REGULAR_CRITICAL_POINT = "every critical point is degenerate (C1 or C3)"
    CONNECTED_REGIONS = "every decision region is connected"


class Paper(NamedTuple):
    authors: str
    title: str


KK = Paper(
    "Kuehn and Kuntz",
    "Analysis of the Geometric Structure of Neural Networks and Neural ODEs via Morse Functions",
)
LP = Paper("Le and Phung", "When Can Neural Networks Learn Connected Decision Regions?")


class Definition(NamedTuple):
    """A numbered definition of a paper, in our words, which `theorems ID` looks up."""

    id: str
    title: str
    paper: Paper
    label: str
    text: str


class Erratum(NamedTuple):
    problem: str
    correction: str


class MiswrittenPart(InputError):
    """A part of a statement is at fault, whatever the case."""


@dataclass(frozen=True)
class Part[R]:
    """A function of some of a case's values. Its docstring says what it means."""

    function: Callable[..., R]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def text(self) -> str:
        return " ".join((inspect.getdoc(self.function) or self.name.replace("_", " ")).split())

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    def missing(self, case: Case) -> list[str]:
        required = (p.name for p in self.parameters.values() if p.default is p.empty)
        return [name for name in required if name not in case]

    def __call__(self, case: Case) -> R:
        return self.function(**{name: case[name] for name in self.parameters if name in case})


class Condition(Part[Claim]):
    def decide(self, case: Case) -> Verdict:
        if missing := self.missing(case):
            return undecided(f"needs {' and '.join(missing)}")
        claim = self(case)
        if not isinstance(claim, Claim):
            raise MiswrittenPart(
                f"{self.name} returned {quoted(claim)} ({type(claim).__module__}); return a "
                "Verdict or a plain bool from exact arithmetic, and compare formulas with `decide`"
            )
        return as_verdict(claim)


@dataclass(eq=False)
class Theorem:
    """A statement, filled in by its decorators. Without a paper it is a conjecture."""

    id: str
    title: str
    _: KW_ONLY
    paper: Paper | None = None
    label: str = ""
    """Its name in the paper, such as "Theorem 3.16"."""
    standing: Standing = Standing.CONJECTURE
    aliases: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    """The statements on which its printed proof rests."""
    erratum: Erratum | None = None
    about: type | tuple[type, ...] = MLP
    """The kinds of network that `check` accepts and that a search draws."""
    certifies: Fact | None = None
    budget: int = 1000
    """How many cases a search draws."""
    irrefutable: str = ""
    """Why no case can refute the conclusion, if none can. A search then says so."""
    statement: str = ""
    """The claim in words; by default the docstring of the module that makes the theorem."""

    settings: list[Condition] = field(default_factory=list, init=False, repr=False)
    hypotheses: list[Condition] = field(default_factory=list, init=False, repr=False)
    conclusions: list[Condition] = field(default_factory=list, init=False, repr=False)
    proof: list[ProofStep] = field(default_factory=list, init=False, repr=False)
    derivations: list[Part[Iterable[Step]]] = field(default_factory=list, init=False, repr=False)
    examples: list[Part[Iterable[Step]]] = field(default_factory=list, init=False, repr=False)
    witnesses: dict[str | None, Part[Case]] = field(default_factory=dict, init=False, repr=False)
    drawing: Part[Case] | None = field(default=None, init=False, repr=False)
    scores: list[Part[SupportsFloat]] = field(default_factory=list, init=False, repr=False)
    unpacking: Part[Iterable[Case]] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.standing = Standing(self.standing)
        if self.certifies and self.standing in (Standing.FALSE, Standing.OPEN, Standing.CONJECTURE):
            raise InputError(f"{self.id}: only a true statement may certify")

    def setting[Test: Callable[..., Claim]](self, test: Test) -> Test:
        """A condition without which the statement means nothing, so it cannot be dropped."""
        self.settings.append(Condition(test))
        return test

    def assume[Test: Callable[..., Claim]](self, test: Test) -> Test:
        """A named hypothesis. Put cheap ones first: applying stops at the first that fails."""
        self.hypotheses.append(Condition(test))
        return test

    def conclude[Test: Callable[..., Claim]](self, test: Test) -> Test:
        """The conclusion, decided without this theorem.

        Several forms may be given, such as one at a point x and one for the whole network. The
        first whose parameters the case supplies is used.
        """
        self.conclusions.append(Condition(test))
        return test

    def step(
        self, claim: str, because: str, *checks: MachineCheck, uses: Iterable[str] = ()
    ) -> None:
        """The next step of the written proof: a claim, its reason, and any machine checks of it.

        Mathematics in any text of a statement stands between dollar signs, in Unicode.
        """
        self.proof.append(ProofStep(claim, because, tuple(uses), checks))

    def derive[Steps: Callable[..., Iterable[Step]]](self, steps: Steps) -> Steps:
        """A derivation. With a `network` parameter, `check` derives it for the user's network."""
        self.derivations.append(Part(steps))
        return steps

    def example[Steps: Callable[..., Iterable[Step]]](self, steps: Steps) -> Steps:
        """A worked example, or the confirmation of an erratum. Every step should be proved."""
        self.examples.append(Part(steps))
        return steps

    def draw[MakesCase: Callable[..., Case]](self, make: MakesCase) -> MakesCase:
        """Builds a case from Hypothesis's `draw`; `without` names a hypothesis to break."""
        self.drawing = Part(make)
        return make

    def score[Score: Callable[..., SupportsFloat]](self, measure: Score) -> Score:
        """A number that grows as a case comes near to failing. It steers, so floats will do."""
        self.scores.append(Part(measure))
        return measure

    def witness[MakesCase: Callable[..., Case]](
        self, without: str | None = None
    ) -> Callable[[MakesCase], MakesCase]:
        """A stored counterexample to the statement, or to it without one hypothesis."""

        def store(make: MakesCase) -> MakesCase:
            self.witnesses[without] = Part(make)
            return make

        return store

    def unpack[MakesCases: Callable[..., Iterable[Case]]](self, cases: MakesCases) -> MakesCases:
        """Turns a `network` into the cases that `check` tests, such as its pairs of matrices."""
        self.unpacking = Part(cases)
        return cases

    @property
    def supports(self) -> tuple[str, ...]:
        """The statements that the steps of our own proof apply."""
        return tuple(dict.fromkeys(name for step in self.proof for name in step.uses))

    @property
    def citation(self) -> str:
        if self.paper is None:
            return self.label
        return ", ".join(filter(None, [*self.paper, self.label]))

    def hypothesis(self, name: str) -> Condition:
        for hypothesis in self.hypotheses:
            if hypothesis.name == name.replace("-", "_"):
                return hypothesis
        names = ", ".join(hypothesis.name for hypothesis in self.hypotheses) or "none"
        raise InputError(f"{self.id} has no hypothesis {quoted(name)}; it has {names}")

    def conclusion_for(self, case: Case) -> Condition | None:
        usable = (form for form in self.conclusions if not form.missing(case))
        return next(usable, self.conclusions[0] if self.conclusions else None)

    def search(self, without: str | None = None, seed: int = 0, **options: Any) -> SearchResult:
        """Hunt for a counterexample; see `symmorse.search`."""
        from symmorse.statements.search import search

        return search(self, without=without, seed=seed, **options)

    def prove(
        self,
        widths: str | Sequence[int] | None = None,
        activation: ActivationLike = "tanh",
        **options: Any,
    ) -> ProofAttempt:
        """Settle it for all real weights of one shape; see `symmorse.prove`."""
        from symmorse.statements.proving import prove

        return prove(self, widths, activation, **options)

    def as_test(
        self, seed: int = 0, cases: int | None = None, plot: PathLike | None = None
    ) -> Callable[[], None]:
        """A pytest test, as in `test_mine = theorem.as_test()`.

        It fails on a counterexample, of which it can save a picture, or if no case was tested. A
        statement recorded as false must be refuted instead.
        """

        def test() -> None:
            __tracebackhide__ = True
            from symmorse.statements.testing import assert_standing

            assert_standing(self, seed, cases, plot)

        return test
