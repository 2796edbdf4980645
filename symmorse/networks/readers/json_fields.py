"""Checking the objects of a network file, with messages that help whoever typed them."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

from symmorse.errors import InputError, quoted

SYNONYMS = {"weights": "W", "bias": "b", "type": "kind", "add": "sum", "nodes": "steps"}


def require_keys(data: Any, required: Sequence[str], optional: Sequence[str]) -> None:
    if not isinstance(data, Mapping):
        raise InputError(
            f'expected an object with "{[*required, *optional][0]}", got {quoted(data)}'
        )
    known = [*required, *optional]
    for key in data:
        if key not in known:
            raise InputError(f"unknown key {quoted(key)}; {_suggestion(str(key), known)}")
    for key in required:
        if key not in data:
            raise InputError(f"the key {key!r} is missing")


def as_list(data: Any) -> Sequence[Any]:
    if not isinstance(data, list | tuple):
        raise InputError(f"expected a list, got {quoted(data)}")
    return data


def _suggestion(key: str, known: Sequence[str]) -> str:
    spellings = {name.lower(): name for name in known}
    spellings |= {word: name for word, name in SYNONYMS.items() if name in known}
    close = difflib.get_close_matches(key[:50].lower(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else f"the keys are {', '.join(known)}"
