"""What a report says, in a form that the terminal and HTML both render."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, NamedTuple

from symmorse.errors import InputError
from symmorse.verdict import Status


class Marked(NamedTuple):
    """Text in bold, coloured by its status if it has one."""

    text: str
    status: Status | None


class Formula(NamedTuple):
    """A SymPy object, a matrix or a network, to be printed or typeset."""

    value: Any
    name: str = ""
    """What it equals, such as W̃₁."""


class Prose(NamedTuple):
    """Words with mathematics between dollar signs, written in Unicode: "so $∇Φ ≠ 0$"."""

    text: str


Cell = str | Marked | Formula | Prose


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Cell | Table]


@dataclass(frozen=True)
class Outline:
    """The answer comes first, then its grounds."""

    title: str
    answer: Sequence[Cell]
    sections: Sequence[Section] = ()


@dataclass(frozen=True)
class Pages:
    """Several reports. Each starts a page, and in HTML those after the first are folded away."""

    outlines: Sequence[Outline]


@singledispatch
def outline_of(result: Any) -> Outline:
    """The report on a result. The module that words a kind of result registers it here."""
    raise InputError(f"there is no report on this {type(result).__name__}")


outline_of.register(Outline, lambda outline: outline)
outline_of.register(Pages, lambda pages: pages.outlines[0])


def pages_of(result: Any) -> Sequence[Outline]:
    return result.outlines if isinstance(result, Pages) else [outline_of(result)]
