"""The domain of a network: an open box with rational corners."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Vector, rational, to_fmpq


@dataclass(frozen=True, init=False)
class Box:
    """An open box. A network without one lives on all of Rⁿ."""

    sides: tuple[tuple[Fraction, Fraction], ...]

    def __init__(self, sides: Iterable[Any]) -> None:
        checked = []
        for number, side in enumerate(sides, 1):
            with at(f"domain, side {number}"):
                checked.append(_side(side))
        object.__setattr__(self, "sides", tuple(checked))

    @staticmethod
    def of(domain: DomainLike, inputs: int) -> Box | None:
        """Read "-1:1,0:2", "(-1, 1) × (0, 2)", [(-1, 1), (0, 2)] or (-1, 1).

        One range serves all inputs. None stands for all of Rⁿ, and so does "-inf:inf".
        """
        if domain is None:
            return None
        if isinstance(domain, str):
            domain = _typed_sides(domain)
        if not isinstance(domain, Box):
            if not isinstance(domain, Iterable):
                raise InputError(f"domain: expected ranges, got {quoted(domain)}")
            sides = list(domain)
            sides = sides if any(map(_is_list, sides)) else [sides]
            if len(sides) in (1, inputs) and all(map(_is_whole_line, sides)):
                return None
            domain = Box(sides)
        if domain.dimension not in (1, inputs):
            raise InputError(f"domain: has {domain.dimension} ranges for {inputs} inputs")
        return domain if domain.dimension == inputs else Box(domain.sides * inputs)

    @property
    def dimension(self) -> int:
        return len(self.sides)

    @property
    def lower(self) -> Vector:
        return tuple(low for low, _ in self.sides)

    @property
    def upper(self) -> Vector:
        return tuple(high for _, high in self.sides)

    @property
    def centre(self) -> Vector:
        return tuple((low + high) / 2 for low, high in self.sides)

    def __contains__(self, x: Sequence[Fraction]) -> bool:
        return all(low < t < high for t, (low, high) in zip(x, self.sides, strict=True))

    def __str__(self) -> str:
        sides = [f"({_short(low)}, {_short(high)})" for low, high in self.sides]
        if len(sides) > 1 and len(set(sides)) == 1:
            return f"{sides[0]}^{len(sides)}"
        return " × ".join(sides if len(sides) <= 6 else [*sides[:3], "…", sides[-1]])


DomainLike = Box | str | Iterable[Any] | None


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]](?:\s*(?:\^|\*\*)\s*([0-9]{1,6}))?")


def _typed_sides(text: str) -> list[list[str]]:
    """Ranges as the options take them, or as the reports print them."""
    if not (found := _BRACKETED.findall(text)):
        return [side.split(":") for side in text.strip().removesuffix(",").split(",")]
    if _BRACKETED.sub("", text).strip("×x*,()[] "):
        raise InputError(f"domain: expected ranges such as -1:1,0:2 or (-1, 1), got {quoted(text)}")
    return [re.split("[,:]", ends) for ends, power in found for _ in range(int(power or 1))]


def _infinite_sign(end: Any) -> int:
    """1 for +∞, −1 for −∞, and 0 for anything else."""
    text = str(end).strip().lower() if isinstance(end, str | float) else ""
    is_infinite = text.lstrip("+-−") in ("inf", "infinity", "∞", "oo")
    return is_infinite * (-1 if text.startswith(("-", "−")) else 1)


def _is_whole_line(side: Any) -> bool:
    return isinstance(side, Sequence) and [*map(_infinite_sign, side)] == [-1, 1]


def _side(side: Any) -> tuple[Fraction, Fraction]:
    ends = list(side) if _is_list(side) else [side]
    if len(ends) != 2:
        raise InputError(f"expected a lower and an upper end, got {quoted(side)}")
    if any(map(_infinite_sign, ends)):
        raise InputError("a domain is a bounded box, or all of the space with -inf:inf throughout")
    low, high = map(rational, ends)
    if low >= high:
        raise InputError(f"the range from {_short(low)} to {_short(high)} is empty or reversed")
    return low, high


def _short(value: Fraction) -> str:
    """A decimal where a short one is exact."""
    decimal = repr(float(value)).removesuffix(".0") if abs(value) < 10**308 else "0"
    return decimal if Fraction(decimal) == value else str(to_fmpq(value))
