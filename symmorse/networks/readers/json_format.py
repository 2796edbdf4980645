"""Reading symmorse's own network files."""

import difflib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import InvalidOperation
from pathlib import Path
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact.numbers import Typed
from symmorse.networks.graph import Network
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.readers.sources import TYPED, read_text

VERSION = 1
MAX_NESTING = 8
COMMON_KEYS = ("kind", "version", "name", "domain")
SHORT = 100
"""Longer numbers stay text until `rational` checks them, since converting them can be slow."""


def read(path: Path) -> Network:
    return from_data(parse(read_text(path)))


def parse(content: bytes | str) -> Any:
    """JSON with its numbers as typed. NaN stays text, to be refused where its place is known."""
    try:
        return json.loads(
            content,
            parse_float=_decimal,
            parse_int=lambda text: int(text) if len(text) < SHORT else text,
            parse_constant=str,
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :].strip()
        found = f"at {quoted(rest[:20])}" if rest else "but the file ends"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}, {found}"
        ) from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start + 1}: is not {error.encoding.upper()} text") from None
    except RecursionError:
        raise InputError(f"is nested more than {MAX_NESTING} deep") from None


def _decimal(text: str) -> Typed | str:
    try:
        return Typed(text) if len(text) < SHORT else text
    except InvalidOperation:
        return text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {quoted(key)} is given more than once in one object")
    return data


def from_data(data: Any) -> Network:
    """The network that a dictionary in the file format describes."""
    _require_shallow(data)
    if not isinstance(data, Mapping):
        raise InputError(f'expected an object with "kind": "mlp" or "node", got {quoted(data)}')
    version = data.get("version", VERSION)
    if isinstance(version, bool) or version != VERSION:
        raise InputError(f"version: only version {VERSION} can be read, got {quoted(version)}")
    if not isinstance(name := data.get("name"), str | None):
        raise InputError(f"name: expected text, got {quoted(name)}")
    if not isinstance(domain := data.get("domain"), list | tuple | str | None):
        raise InputError(f"domain: expected a list of ranges, got {quoted(domain)}")

    kind = data.get("kind", "node" if "field" in data else "mlp")
    kind = kind.strip().lower() if isinstance(kind, str) else kind
    if kind == "mlp":
        _require_keys(data, ["layers"], COMMON_KEYS)
        return MLP(_layers(data["layers"]), domain, name, [TYPED])
    if kind != "node":
        raise InputError(f'kind: expected "mlp" or "node", got {quoted(kind)}')
    _require_keys(data, ["W", "field", "W_out"], ["b", "b_out", "T", *COMMON_KEYS])
    given = {key: value for key, value in data.items() if key not in ("kind", "version")}
    with at("field"):
        given["field"] = _field(data["field"])
    return NeuralODE(**given, notes=[TYPED])


def _field(data: Any) -> MLP | Sequence[Any]:
    if isinstance(data, Mapping):
        _require_keys(data, ["layers"], [])
        return MLP(_layers(data["layers"]))
    if not isinstance(data, list | tuple):
        raise InputError(f'expected a list of formulas or {{"layers": […]}}, got {quoted(data)}')
    for number, formula in enumerate(data, 1):
        if formula is None or isinstance(formula, bool | list | Mapping):
            raise InputError(f"formula {number}: expected text, got {quoted(formula)}")
    return data


def _layers(data: Any) -> list[Layer]:
    if not isinstance(data, list | tuple):
        raise InputError(f"layers: expected a list, got {quoted(data)}")
    layers = []
    for number, layer in enumerate(data, 1):
        with at(f"layer {number}"):
            _require_keys(layer, ["W"], ["b", "activation"])
            layers.append(Layer(**layer))
    return layers


def _require_keys(data: Any, required: Sequence[str], optional: Sequence[str]) -> None:
    if not isinstance(data, Mapping):
        raise InputError(f'expected an object with "{required[0]}", got {quoted(data)}')
    known = [*required, *optional]
    for key in data:
        if key not in known:
            raise InputError(f"unknown key {quoted(key)}; {_suggestion(str(key), known)}")
    for key in required:
        if key not in data:
            raise InputError(f"the key {key!r} is missing")


def _suggestion(key: str, known: Sequence[str]) -> str:
    spellings = {name.lower(): name for name in known}
    synonyms = {"weights": "W", "bias": "b", "type": "kind"}
    spellings |= {word: name for word, name in synonyms.items() if name in known}
    close = difflib.get_close_matches(key[:50].lower(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else f"the keys are {', '.join(known)}"


def _require_shallow(data: Any, depth: int = 0) -> None:
    """So that no later step, such as quoting a value in a message, can recurse too deeply."""
    if depth > MAX_NESTING:
        raise InputError(f"is nested more than {MAX_NESTING} deep")
    contents = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    if not {list, dict}.isdisjoint(map(type, contents)):  # rows of numbers are passed quickly
        for inner in contents:
            _require_shallow(inner, depth + 1)
