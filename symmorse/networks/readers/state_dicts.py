"""Bare weights: state dicts, in memory or as safetensors or npz files."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from itertools import chain, pairwise, permutations
from pathlib import Path
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.networks.layers import ActivationLike, Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.readers.sources import (
    MAX_BINARY_BYTES,
    STORED,
    TYPED,
    from_bfloat16,
    read_bytes,
    require_bytes,
    require_weights,
    require_width,
)

ROLE = re.compile(r"(?<![a-z])(?:(weights?|w)|(kernel)|(bias(?:es)?|b))(?=[\d_.:/]*$)", re.I)
STATISTICS = re.compile("(running|moving)_(mean|var)")
FIRST = re.compile(r"(?<![a-z])(in|input|first)(?![a-z])", re.I)
LAST = re.compile(r"(?<![a-z])(out|output|last|final|head|classifier|readout)(?![a-z])", re.I)
MAX_GROUPS = 6
SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4"}


def read_safetensors(path: Path, activation: ActivationLike) -> MLP:
    import safetensors

    content = read_bytes(path, MAX_BINARY_BYTES)
    try:
        # The library's NumPy interface has no bfloat16.
        tensors = safetensors.deserialize(content)
    except safetensors.SafetensorError as error:
        raise InputError(f"is damaged or cut short ({quoted(str(error), 120)})") from None
    arrays = {}
    for key, tensor in tensors:
        kind, data = tensor["dtype"], tensor["data"]
        if kind == "BF16":
            flat = from_bfloat16(data)
        elif kind in SAFETENSORS_TYPES:
            flat = np.frombuffer(data, SAFETENSORS_TYPES[kind])
        else:
            raise InputError(f"{quoted(key)}: the type {kind} is quantised or not a real number")
        arrays[key] = flat.reshape(tensor["shape"])
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return from_state_dict(arrays | _repeated(header.get("__metadata__") or {}, arrays), activation)


def _repeated(metadata: Mapping[str, str], arrays: Mapping[str, Any]) -> dict[str, Any]:
    """`save_model` keeps one of the tensors that share memory, and lists the others as metadata."""
    shared = {key: kept for key, kept in metadata.items() if kept in arrays and key not in arrays}
    owners = Counter((ROLE.sub("", key), ROLE.sub("", kept)) for key, kept in shared.items())
    for key, kept in shared.items():
        if owners[ROLE.sub("", key), ROLE.sub("", kept)] != 2:  # a whole layer: weight and bias
            raise InputError(
                f"{quoted(key)} is tied to {quoted(kept)}, and the file does not say whether it is "
                "transposed; export the model to ONNX, or pass the live module to symmorse.load"
            )
    return {key: arrays[kept] for key, kept in shared.items()}


def read_npz(path: Path, activation: ActivationLike) -> MLP:
    content = io.BytesIO(read_bytes(path, MAX_BINARY_BYTES))
    arrays, place = {}, "the archive"
    try:
        with zipfile.ZipFile(content) as archive:
            # A member is never unpacked beyond the size that it declares.
            require_bytes(sum(member.file_size for member in archive.filelist), MAX_BINARY_BYTES)
            for member in archive.filelist:
                key = member.filename.removesuffix(".npy")
                place = quoted(key)
                # NumPy writes no other method, and zipfile cannot bound what they expand to.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{place} is not compressed as NumPy compresses")
                with archive.open(member) as file:
                    arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy raise a dozen kinds for a damaged file
        raise InputError(f"{place} cannot be read ({quoted(str(error), 120)})") from None
    return from_state_dict(arrays, activation)


def is_state_dict(data: Mapping[Any, Any]) -> bool:
    if any(key in data for key in ("kind", "layers", "field", "steps")):
        return False
    return any(hasattr(value, "shape") or ROLE.search(str(key)) for key, value in data.items())


def from_state_dict(tensors: Mapping[str, Any], activation: ActivationLike) -> MLP:
    """The activation follows every layer but the last."""
    arrays = {str(key): as_array(value) for key, value in tensors.items()}
    require_weights(sum(getattr(array, "size", 0) for array in arrays.values()))
    layers = _layers(arrays)
    names = _in_order(layers)
    if activation is None and len(names) > 1:
        raise InputError(
            "bare weights do not name their activation; give one, such as --activation tanh "
            '(in Python, activation="tanh")'
        )
    for before, name in pairwise(names):
        if layers[name].inputs != layers[before].outputs:
            raise InputError(
                f"{quoted(name)} has {layers[name].inputs} columns, but {quoted(before)} has "
                f"{layers[before].outputs} outputs; a weight matrix needs a row per output"
            )
    hidden = [Layer(layers[name].W, layers[name].b, activation) for name in names[:-1]]
    reading = STORED if any(isinstance(a, np.ndarray) for a in arrays.values()) else TYPED
    order = f"The layers are taken in the order {', '.join(map(quoted, names))}"
    notes = [reading, f"{order}, with the activation after each but the last."]
    return MLP([*hidden, layers[names[-1]]], notes=notes)


def as_array(value: Any) -> Any:
    """A tensor of any library as a NumPy array with the same values; anything else unchanged."""
    if hasattr(value, "detach"):
        if value.is_meta or value.is_complex() or value.is_quantized:
            raise InputError(f"a tensor of {value.dtype} on {value.device} holds no real numbers")
        value = value.detach().cpu().to_dense().resolve_neg()
        # NumPy widens it, since PyTorch's own threads may be flushing subnormal numbers to zero.
        value = value.float() if value.is_floating_point() and value.itemsize < 4 else value
        return value.numpy().astype(np.float64) if value.is_floating_point() else value.numpy()
    if not hasattr(value, "__array__"):
        return value
    array = np.asarray(value)
    return array.astype(np.float64) if "float" in array.dtype.name[1:] else array  # bfloat16


def _layers(arrays: Mapping[str, Any]) -> dict[str, Layer]:
    """Each weight matrix with its bias, under the key of the matrix."""
    weights: dict[str, tuple[str, Any]] = {}
    biases: dict[str, tuple[str, Any]] = {}
    for key in filter(STATISTICS.search, arrays):
        raise InputError(
            f"{quoted(key)} belongs to a batch normalisation, whose place and epsilon bare weights "
            "do not record; export the model to ONNX, or pass the live module to symmorse.load"
        )
    for key, array in arrays.items():
        role = ROLE.search(key)
        if role is None:
            raise InputError(
                f"{quoted(key)} is not the weight or bias of a dense layer (such as 'fc1.weight' "
                "or 'W1'); export any other model to ONNX, which records how its parts connect"
            )
        if isinstance(array, np.ndarray) and array.dtype.kind not in "fiuO":
            raise InputError(f"{quoted(key)} holds values of type {array.dtype}, not numbers")
        owner, kept = ROLE.sub("", key), biases if role[3] else weights
        if owner in kept:
            raise InputError(f"{quoted(key)} and {quoted(kept[owner][0])} have the same role")
        # Keras and Flax store a kernel with a column per output.
        kept[owner] = key, np.transpose(array) if role[2] and hasattr(array, "shape") else array
    for owner in biases.keys() - weights.keys():
        raise InputError(f"{quoted(biases[owner][0])} has no weight matrix")
    if not weights:
        raise InputError("holds no weights")
    layers = {}
    for owner, (key, W) in weights.items():
        with at(quoted(key)):
            require_width(max(getattr(W, "shape", ()), default=0))
            layers[key] = Layer(W, biases[owner][1] if owner in biases else None)
    return layers


def _in_order(layers: Mapping[str, Layer]) -> list[str]:
    """By number within one name (fc2 before fc10); between names, the one order that can be."""
    groups: dict[str, list[str]] = {}
    # Where each place of a container holds one layer, as in 0.l and 1, the places give the order.
    places = {key: found for key in layers if (found := re.match(r"((?:\D*\.)?)\d+\.", key))}
    counts = Counter(place[0] for place in places.values())
    crowded = {place[1] for place in places.values() if counts[place[0]] > 1}
    for key in sorted(layers, key=_numbers):
        is_placed = key in places and places[key][1] not in crowded
        name = f"{places[key][1]}0" if is_placed else re.sub(r"[\d_./]", "", key)
        groups.setdefault(name, []).append(key)
    for group in groups.values():
        for before, key in pairwise(group):
            if _numbers(before) == _numbers(key):
                raise InputError(f"{quoted(before)} and {quoted(key)} have the same number")
    # Groups under one numbered parent, as in block.0.in and block.0.out, may alternate.
    parents = [found[1] for key, *_ in groups.values() if (found := re.match(r"(\D*)\d", key))]
    is_simple = len(groups) <= MAX_GROUPS and len(set(parents)) == len(parents)
    arrangements = permutations(groups.values()) if is_simple else ()
    orders = [list(chain(*arrangement)) for arrangement in arrangements]
    if len(orders) > 1:
        orders = [
            order
            for order in orders
            if all(layers[a].outputs == layers[b].inputs for a, b in pairwise(order))
        ]
    if len(orders) > 1:
        orders = [order for order in orders if _stages(order) == sorted(_stages(order))]
    if len(orders) != 1:
        raise InputError(
            f"neither names nor shapes fix the order of {quoted(sorted(layers), 200)}; number the "
            "layers, as in fc1.weight and fc2.weight, or export the model to ONNX"
        )
    return orders[0]


def _numbers(key: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,100}", key)]


def _stages(order: list[str]) -> list[int]:
    return [bool(LAST.search(key)) - bool(FIRST.search(key)) for key in order]
