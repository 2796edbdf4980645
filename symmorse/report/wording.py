"""Numbers, points and verdicts in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from string import ascii_lowercase
from typing import Any

from symmorse.networks import Network
from symmorse.report.outline import Cell, Marked, Table
from symmorse.verdict import Verdict

MOST_COORDINATES = 12
MOST_ROWS = 100


def number(value: Fraction | float) -> str:
    """Exact where that is short; otherwise rounded and marked so."""
    if isinstance(value, float):
        return f"{value + 0.0:.9g}"
    if max(abs(value.numerator), value.denominator) < 10**15:
        is_decimal = 10**6 % value.denominator == 0
        return f"{Decimal(value.numerator) / value.denominator:f}" if is_decimal else str(value)
    return f"≈{Decimal(value.numerator) / value.denominator:.9g}"


def point(x: Sequence[Fraction] | Sequence[float]) -> str:
    more = [f"… {len(x)} in all"] if len(x) > MOST_COORDINATES else []
    return f"({', '.join([*map(number, x[:MOST_COORDINATES]), *more])})"


def piece_names(labels: Iterable[int]) -> Iterator[str]:
    """0a, 0b, 1a…: the class, then letters that count its pieces."""
    seen: Counter[int] = Counter()
    for label in labels:
        rounds, letter = divmod(seen[label], len(ascii_lowercase))
        seen[label] += 1
        yield f"{label}{ascii_lowercase[letter]}{rounds or ''}"


def widths(sizes: Iterable[int]) -> str:
    return "-".join(map(str, sizes))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(text: str) -> str:
    text = text[:1].upper() + text[1:] if text[:1].isascii() else text
    return text if text.endswith(".") else f"{text}."


def printable(text: str) -> str:
    """With control characters escaped, so that no file can drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def status(verdict: Verdict) -> Marked:
    return Marked(verdict.status, verdict.status)


def grounds(verdict: Verdict) -> str:
    """The reason, with the kind of evidence."""
    evidence = f"[{verdict.evidence}]" if verdict.evidence else ""
    return f"{verdict.reason} {evidence}".strip()


def written(value: Any) -> str:
    """Any value of a case that is not mathematics to be typeset."""
    if isinstance(value, Mapping):
        return "\n".join(f"{name} = {written(entry)}" for name, entry in value.items())
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return f"({', '.join(map(written, value))})"
    return number(value) if isinstance(value, Fraction) else str(value)


def title_of(network: Network) -> str:
    place = network.domain or f"R^{network.inputs}"
    return f"{network.name}: {network} on {place}" if network.name else f"{network} on {place}"


def listing(rows: list[list[str]], header: list[str]) -> Iterator[Cell | Table]:
    if rows:
        yield Table(rows[:MOST_ROWS], header)
    if len(rows) > MOST_ROWS:
        yield f"{len(rows) - MOST_ROWS:,} more are listed by --json."
