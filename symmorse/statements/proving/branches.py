"""Symbolic execution: running a statement's own code on every way that its questions can go.

When the code asks something about unknown weights, the current `Branch` picks an answer and records
it. Running the code again for each other sequence of answers covers every network.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

from symmorse.budget import Budget
from symmorse.networks import Activation, Network
from symmorse.statements.theorem import Fact


class RankAtLeast(NamedTuple):
    """Of a product of SymPy matrices."""

    factors: tuple[Any, ...]
    rank: int


Question = Any
"""A `RankAtLeast`, a SymPy relation, or the words of a claim about which nothing else is known."""


class Neuron(NamedTuple):
    """Symbols for σ(a), σ′(a) and σ″(a), known only to lie in their ranges."""

    sigma: Activation
    jet: tuple[Any, Any, Any]


class Unreadable(Exception):
    """The code did something that cannot be followed for unknown weights."""


@dataclass
class Branch:
    """What is supposed of the weights, the input and the activation."""

    answers: dict[Question, bool] = field(default_factory=dict)
    wording: dict[Question, tuple[str, str]] = field(default_factory=dict)
    """How each question reads if the answer is no, and if it is yes."""
    neurons: dict[Any, Neuron] = field(default_factory=dict)
    networks: dict[Any, int] = field(default_factory=dict)
    denied: list[tuple[Fact, Network]] = field(default_factory=list)
    """Facts that are supposed to fail, for the ledger to contradict."""
    unreadable: str = ""
    """Kept here too, since the code might catch the exception."""
    _script: list[bool] = field(default_factory=list)
    _choices: list[bool] = field(default_factory=list)

    def ask(self, question: Question, no: str, yes: str) -> bool:
        if question not in self.answers:
            turn = len(self._choices)
            self._choices.append(self._script[turn] if turn < len(self._script) else True)
            self.answers[question], self.wording[question] = self._choices[-1], (no, yes)
        return self.answers[question]

    @property
    def suppositions(self) -> str:
        parts = [self.wording[question][answer] for question, answer in self.answers.items()]
        return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

    def up_to(self, count: int) -> Branch:
        """With only the first answers."""
        return replace(self, answers=dict(list(self.answers.items())[:count]), denied=[])

    def _scripted(self, script: list[bool]) -> Branch:
        copies = {name: getattr(self, name).copy() for name in _INHERITED}
        return replace(self, unreadable="", _script=script, _choices=[], **copies)


_INHERITED = ("answers", "wording", "neurons", "networks", "denied")
_CURRENT: ContextVar[Branch] = ContextVar("branch")


def current() -> Branch:
    return _CURRENT.get()


def unreadable(what: str) -> NoReturn:
    current().unreadable = what
    raise Unreadable(what)


def explored[T](run: Callable[[], T], start: Branch, budget: Budget) -> Iterator[tuple[Branch, T]]:
    """Each way that `run` can go from the start, with its result. It must be deterministic."""
    scripts: list[list[bool]] = [[]]
    while scripts:
        budget.charge(100)
        script = scripts.pop()
        branch = start._scripted(script)
        with _CURRENT.set(branch):
            result = run()
        made = branch._choices
        scripts += ([*made[:turn], False] for turn in range(len(script), len(made)))
        yield branch, result
