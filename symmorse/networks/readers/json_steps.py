"""Reading the steps of a graph from a network file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, rational
from symmorse.networks.graph import Network, in_order
from symmorse.networks.layers import Layer
from symmorse.networks.operations import Affine, Input, Node, concatenate
from symmorse.networks.readers.json_fields import as_list, require_keys
from symmorse.networks.readers.sources import require_weights, require_width

INPUT = "x"
ROLES = ("layer", "sum", "wiring")
"""What a matrix is to its author. Reports count only layers among the widths and weights."""

JOINS = ("sum", "product", "concatenate")
EXTRAS = {
    "W": ("of", "b", "role"),
    **dict.fromkeys(JOINS, ()),
    **dict.fromkeys(("take", "scale", "shift", "clip", "layer_norm", "rms_norm", "flow"), ("of",)),
    "activation": ("of",),
}
"""Per operation, the keys that it takes besides a name and an activation."""

KEYS = (*EXTRAS, "name", "of", "b", "role")


def read_steps(inputs: Any, steps: Any, read_flow: Callable[[Any], Network]) -> Node:
    """The last step. Every other one must lead to it."""
    with at("inputs"):
        latest: Node = Input(_whole(inputs))
        require_width(latest.size)
    with at("steps"):
        steps = as_list(steps)
    named, nodes, weights = {INPUT: latest}, [], 0
    for number, step in enumerate(steps, 1):
        with at(f"step {number}"):
            operation, sources = _parts(step, named, latest)
            weights += _untyped_weights(step, operation, sources)
            require_weights(weights)
            if operation == "flow":
                with at("flow"):
                    latest = sources[0].through(read_flow(step["flow"]))
            else:
                latest = _matrix(step, sources) if operation == "W" else _wired(step, sources)
            with at("activation"):
                latest = latest.apply(step["activation"]) if "activation" in step else latest
            if not isinstance(name := step.get("name"), str | None) or name in named:
                raise InputError(f"name: expected text that is not yet a name, got {quoted(name)}")
            named |= {name: latest} if name else {}
            nodes.append(latest)
    used = set(in_order(latest))
    for number, node in enumerate(nodes, 1):
        if node not in used:
            raise InputError(f"step {number}: does not lead to the last step, which is the output")
    return latest


def _untyped_weights(step: Mapping[str, Any], operation: str, sources: Sequence[Node]) -> int:
    """A bound on the matrix that a short step stands for, known before it is built."""
    if operation in ("W", "flow"):
        return 0
    listed = len(step[operation]) if isinstance(step[operation], list | tuple) else 0
    return max(listed, sum(source.size for source in sources)) ** 2


def _whole(value: Any) -> int:
    if (number := rational(value)).denominator != 1:
        raise InputError(f"expected a whole number, got {quoted(value)}")
    return number.numerator


def _parts(step: Any, named: Mapping[str, Node], latest: Node) -> tuple[str, list[Node]]:
    """The step's operation, and what it reads."""
    require_keys(step, [], KEYS)
    if not (operation := next((key for key in EXTRAS if key in step), None)):
        raise InputError(f"needs one of the keys {', '.join(EXTRAS)}")
    for key in step.keys() - {operation, *EXTRAS[operation], "name", "activation"}:
        raise InputError(f"{key!r} does not go with {operation!r}; give it a step of its own")
    key = operation if operation in JOINS else "of"
    if key not in step:
        return operation, [latest]
    with at(key):
        names = [step[key]] if isinstance(step[key], str) else as_list(step[key])
        for name in names:
            if not isinstance(name, str) or name not in named:
                raise InputError(
                    f"{quoted(name)} is neither the input {INPUT!r} nor an earlier name"
                )
        count = {"sum": 2, "product": 2, "W": len(names), "concatenate": len(names)}.get(
            operation, 1
        )
        if len(names) != count or not names:
            raise InputError(f"expected {count or 1} of the names, got {len(names)}")
    return operation, [named[name] for name in names]


def _matrix(step: Mapping[str, Any], sources: Sequence[Node]) -> Node:
    layer, role = Layer(step["W"], step.get("b")), step.get("role", "layer")
    if role not in ROLES:
        raise InputError(f"role: expected one of {', '.join(ROLES)}, got {quoted(role)}")
    ends = [0, *accumulate(source.size for source in sources)]
    if layer.inputs != ends[-1]:
        hint = "; it may be transposed, as it needs a row per neuron" * (layer.outputs == ends[-1])
        raise InputError(f"W has {layer.inputs} columns for {ends[-1]} values{hint}")
    blocks: Sequence[Matrix] = [layer.W]
    if len(sources) > 1:
        blocks = [layer.W.select(columns=range(*part)) for part in pairwise(ends)]
    node = Affine(tuple(sources), layer.outputs, tuple(blocks), layer.b)
    return replace(node, is_dense=role == "layer", is_sum=role == "sum")


def _wired(step: Mapping[str, Any], sources: Sequence[Node]) -> Node:
    x = sources[0]
    match step:
        case {"sum": _}:
            return x + sources[1]
        case {"product": _}:
            return x * sources[1]
        case {"concatenate": _}:
            return concatenate(sources)
        case {"take": entries}:
            with at("take"):
                return x[[*map(_whole, as_list(entries))]]
        case {"scale": factors}:
            with at("scale"):
                x *= factors
        case {"shift": offsets}:
            with at("shift"):
                x += offsets
        case {"clip": [lower, upper]}:
            return x.clip(lower, upper)
        case {"clip": other}:
            raise InputError(f"clip: expected [lower, upper], got {quoted(other)}")
        case {"layer_norm": epsilon}:
            return x.layer_norm(epsilon)
        case {"rms_norm": epsilon}:
            return x.rms_norm(epsilon)
    return x
