"""Reading untrusted JSON: every value has a stated type, and numbers are exact."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from flint import fmpq, fmpq_mat, fmpz

from symmorse.errors import InputError, at, quoted

type Reader[T] = Callable[[Any], T]
Vector = list[fmpq]

MAX_FILE_BYTES = 1 << 27
MAX_NUMBER_LENGTH = 4000
MAX_EXPONENT = 1000
MAX_BITS = 1 << 32
"""The size of a vector or matrix once its entries are put over one denominator."""

_FRACTION = re.compile(r"(-?[0-9]+)/(0*[1-9][0-9]*)")
_DECIMAL = re.compile(r"(-?[0-9]+)(?:\.([0-9]+))?(?:[eE]([-+]?[0-9]{1,9}))?")


def read_json(path: Path) -> Any:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"is over {MAX_FILE_BYTES >> 20} MiB")
    try:
        # A decimal stays text, so that it is never rounded.
        return json.loads(content, parse_float=str, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError("is nested too deeply") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"is not JSON ({error})") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise InputError(f"the key {quoted(key)} occurs {times} times in one object")
    return dict(pairs)


def expected(what: str, value: Any) -> InputError:
    containers: dict[type, str] = {list: "a list", dict: "an object"}
    return InputError(f"expected {what}, got {containers.get(type(value)) or quoted(value)}")


class Fields:
    """A JSON object. Its keys are taken one by one, and `finish` refuses any that are left."""

    def __init__(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise expected("an object", value)
        self._left = dict(value)

    def take[T](self, key: str, read: Reader[T]) -> T:
        if key not in self._left:
            raise InputError(f"the key {key!r} is missing")
        with at(key):
            return read(self._left.pop(key))

    def optional[T](self, key: str, read: Reader[T]) -> T | None:
        """None if the key is absent or null."""
        self._left.setdefault(key, None)
        return self.take(key, lambda value: None if value is None else read(value))

    def finish(self) -> None:
        for key in self._left:
            raise InputError(f"unknown key {quoted(key)}")


def record[T](read: Callable[[Fields], T]) -> Reader[T]:
    def read_all(value: Any) -> T:
        fields = Fields(value)
        result = read(fields)
        fields.finish()
        return result

    return read_all


def list_of[T](read: Reader[T], length: int | None = None) -> Reader[list[T]]:
    def read_each(value: Any) -> list[T]:
        if not isinstance(value, list):
            raise expected("a list", value)
        if length is not None and len(value) != length:
            raise InputError(f"expected {length} entries, got {len(value)}")
        items: list[T] = []
        try:
            for item in value:
                items.append(read(item))
        except InputError as error:
            raise InputError(f"entry {len(items) + 1}: {error}") from None
        return items

    return read_each


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise expected("text", value)
    return value


def some[T](read: Reader[T]) -> Reader[list[T]]:
    def read_some(value: Any) -> list[T]:
        if value == []:
            raise InputError("expected at least one entry")
        return list_of(read)(value)

    return read_some


def one_of(choices: Collection[str]) -> Reader[str]:
    def read(value: Any) -> str:
        if text(value) not in choices:
            raise expected(f"one of {', '.join(choices)}", value)
        return text(value)

    return read


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise expected("true or false", value)
    return value


def below(limit: int, least: int = 0) -> Reader[int]:
    def read(value: Any) -> int:
        if type(value) is not int or not least <= value < limit:
            raise expected(f"an integer from {least} to {limit - 1}", value)
        return value

    return read


count = below(10**18)


def number(value: Any) -> fmpq:
    """An integer, a decimal or "p/q"."""
    if type(value) is int:
        return fmpq(value)
    digits = repr(value) if type(value) is float else value
    if not isinstance(digits, str) or len(digits) > MAX_NUMBER_LENGTH:
        raise expected(f"a number of at most {MAX_NUMBER_LENGTH} characters", value)
    if match := _DECIMAL.fullmatch(digits):
        whole, decimals, exponent = match[1], match[2] or "", int(match[3] or 0)
        if abs(exponent) > MAX_EXPONENT:
            raise expected(f"an exponent within ±{MAX_EXPONENT}", value)
        return int(whole + decimals) * fmpq(10) ** (exponent - len(decimals))
    if match := _FRACTION.fullmatch(digits):
        return fmpq(int(match[1]), int(match[2]))
    raise expected("a number", value)


def with_small_denominator(numbers: Vector) -> Vector:
    common = fmpz(1)
    for denominator in {int(entry.q) for entry in numbers}:
        common = common.lcm(denominator)
        if common.bit_length() > min(1 << 20, MAX_BITS // len(numbers)):
            raise InputError("the common denominator of the numbers is too large")
    return numbers


def vector(length: int) -> Reader[Vector]:
    return lambda value: with_small_denominator(list_of(number, length)(value))


def matrix(value: Any) -> fmpq_mat:
    rows = list_of(list_of(number))(value)
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise InputError("expected non-empty rows of one length")
    entries = with_small_denominator([entry for row in rows for entry in row])
    return fmpq_mat(len(rows), len(rows[0]), entries)
