"""One problem, and the small numbers that problems are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from symmorse.exact import Matrix
from symmorse.networks import Network


@dataclass(frozen=True)
class Problem:
    """Mathematics in the texts stands between dollar signs."""

    network: Network
    question: str
    solution: tuple[str, ...]
    answer: str
    is_confirmed: bool
    """Whether the engines prove the answer that the solution reaches by hand."""


def unimodular(random: Random) -> Matrix:
    """A 2×2 matrix whose inverse has small whole entries too."""
    p, q = random.choice([-2, -1, 1, 2]), random.choice([-1, 0, 1])
    return Matrix([[1, p], [0, 1]]) @ Matrix([[1, 0], [q, 1]])


def number(value: Fraction | int) -> str:
    return str(value).replace("-", "−")


def combination(coefficients: Sequence[Fraction | int], names: Sequence[str]) -> str:
    """Such as 2x₁ − x₂. An empty name makes a constant term."""
    terms = [
        f"{'−' if c < 0 else '+'} {'' if abs(c) == 1 and name else _factor(max(c, -c), name)}{name}"
        for c, name in zip(coefficients, names, strict=True)
        if c
    ]
    text = " ".join(terms)
    return text.removeprefix("+ ") if text.startswith("+") else text.replace("− ", "−", 1) or "0"


def _factor(size: Fraction | int, name: str) -> str:
    return f"({size})" if name and size.denominator > 1 else str(size)


def coordinates(W: Matrix) -> str:
    u, v = (combination(row, ["x₁", "x₂"]) for row in W.rows)
    return f"$u = {u}$ and $v = {v}$"
