"""Reading symmorse's own network files."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import InvalidOperation
from pathlib import Path
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact.numbers import Typed
from symmorse.networks.graph import Graph, Network
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.readers.json_fields import as_list, require_keys
from symmorse.networks.readers.json_steps import read_steps
from symmorse.networks.readers.sources import TYPED, read_text
from symmorse.runtime import isolated

VERSIONS = (1, 2)
KINDS = '"mlp", "node" or "graph"'
MAX_NESTING = 10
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


@isolated()
def from_data(data: Any) -> Network:
    """The network that a dictionary in the file format describes."""
    _require_shallow(data)
    if not isinstance(data, Mapping):
        raise InputError(f'expected an object with "kind": {KINDS}, got {quoted(data)}')
    version = data.get("version", 1)
    if isinstance(version, bool) or version not in VERSIONS:
        raise InputError(f"version: only versions 1 and 2 can be read, got {quoted(version)}")
    if not isinstance(name := data.get("name"), str | None):
        raise InputError(f"name: expected text, got {quoted(name)}")
    if not isinstance(domain := data.get("domain"), list | tuple | str | None):
        raise InputError(f"domain: expected a list of ranges, got {quoted(domain)}")

    kind = data.get("kind", "node" if "field" in data else "graph" if "steps" in data else "mlp")
    match kind.strip().lower() if isinstance(kind, str) else kind:
        case "mlp":
            require_keys(data, ["layers"], COMMON_KEYS)
            return MLP(_layers(data["layers"]), domain, name, [TYPED])
        case "graph":
            require_keys(data, ["steps", "inputs"], COMMON_KEYS)
            return Graph(read_steps(data["inputs"], data["steps"], _flow), domain, name, [TYPED])
        case "node":
            return _flow(data, COMMON_KEYS).replace(domain=domain, name=name, notes=[TYPED])
    raise InputError(f"kind: expected {KINDS}, got {quoted(kind)}")


def _flow(data: Any, other_keys: Sequence[str] = ()) -> NeuralODE:
    if isinstance(data, Mapping) and "time" in data:
        raise InputError('"time" belongs inside the field: {"layers": […], "time": true}')
    require_keys(data, ["W", "field", "W_out"], ["b", "b_out", "T", *other_keys])
    with at("field"):
        field = _field(data["field"])
    time = data["field"].get("time", False) if isinstance(data["field"], Mapping) else False
    given = {key: data[key] for key in ("b", "b_out", "T") if key in data}
    return NeuralODE(data["W"], field, data["W_out"], time=time, **given)


def _field(data: Any) -> MLP | Graph | Sequence[Any]:
    if isinstance(data, Mapping) and "steps" in data:
        require_keys(data, ["steps", "inputs"], ["time"])
        return Graph(read_steps(data["inputs"], data["steps"], _flow))
    if isinstance(data, Mapping):
        require_keys(data, ["layers"], ["time"])
        return MLP(_layers(data["layers"]))
    if not isinstance(data, list | tuple):
        raise InputError(f'expected a list of formulas or {{"layers": […]}}, got {quoted(data)}')
    for number, formula in enumerate(data, 1):
        if formula is None or isinstance(formula, bool | list | Mapping):
            raise InputError(f"formula {number}: expected text, got {quoted(formula)}")
    return data


def _layers(data: Any) -> list[Layer]:
    with at("layers"):
        data = as_list(data)
    layers = []
    for number, layer in enumerate(data, 1):
        with at(f"layer {number}"):
            require_keys(layer, ["W"], ["b", "activation"])
            layers.append(Layer(**layer))
    return layers


def _require_shallow(data: Any, depth: int = 0) -> None:
    """So that no later step, such as quoting a value in a message, can recurse too deeply."""
    if depth > MAX_NESTING:
        raise InputError(f"is nested more than {MAX_NESTING} deep")
    contents = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    if not {list, dict}.isdisjoint(map(type, contents)):  # rows of numbers are passed quickly
        for inner in contents:
            _require_shallow(inner, depth + 1)
