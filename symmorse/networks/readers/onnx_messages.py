"""ONNX's protocol buffer messages as Python and NumPy values."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from symmorse.errors import InputError, at, quoted
from symmorse.networks.readers.sources import MAX_BINARY_BYTES, read_bytes, require_bytes

FLOAT_TYPES = {TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE}
INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
REAL_TYPES = FLOAT_TYPES | {getattr(TensorProto, name) for name in ("BOOL", *INTEGERS)}
PLAIN_ATTRIBUTES = {
    getattr(AttributeProto, name + plural)
    for name in ("FLOAT", "INT", "STRING")
    for plural in ("", "S")
}


def read_model(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load_model_from_string(read_bytes(path, MAX_BINARY_BYTES))
    except DecodeError:
        raise InputError("is damaged, cut short, or not an ONNX model") from None


class Decoder:
    """Decodes the attributes and tensors of a model that lies in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._external_bytes = 0

    def attribute(self, attribute: AttributeProto) -> Any:
        if attribute.type == AttributeProto.TENSOR:
            return self.tensor(attribute.t)
        if attribute.type not in PLAIN_ATTRIBUTES:
            raise InputError(
                f"the attribute {quoted(attribute.name)} is not a number, text or tensor"
            )
        return helper.get_attribute_value(attribute)

    def tensor(self, tensor: TensorProto) -> Any:
        kind, shape = tensor.data_type, tuple(tensor.dims)
        if kind == TensorProto.STRING:
            return np.array(list(tensor.string_data), bytes)
        if kind not in REAL_TYPES:
            raise InputError(f"its type, number {kind}, is quantised or not a real number")
        if min(shape, default=0) < 0:
            raise InputError(f"has the shape {quoted(shape)}")
        if tensor.data_location == TensorProto.EXTERNAL:
            self._confine(tensor, math.prod(shape) * helper.tensor_dtype_to_np_dtype(kind).itemsize)
        try:
            array = numpy_helper.to_array(tensor, str(self._folder))
        except (OSError, TypeError, ValueError, onnx.checker.ValidationError) as error:
            raise InputError(f"cannot be read: {quoted(str(error), 160)}") from None
        return array.astype(np.float32) if kind == TensorProto.BFLOAT16 else array

    def _confine(self, tensor: TensorProto, size: int) -> None:
        """Let onnx read no more than the tensor's size, and only from the model's folder."""
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        with at(f"external data {quoted(location)}"):
            self._external_bytes += size
            require_bytes(self._external_bytes, MAX_BINARY_BYTES)
            try:
                path = (self._folder / location).resolve()
                is_inside, is_file = path.is_relative_to(self._folder), path.is_file()
                length = min(size, int(entries.get("length") or size))
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"cannot be read: {quoted(str(error), 120)}") from None
            if not (is_inside and is_file):
                raise InputError(
                    f"is {'not a file in' if is_inside else 'outside'} the model's folder"
                )
        del tensor.external_data[:]
        tensor.external_data.add(key="location", value=str(path.relative_to(self._folder)))
        tensor.external_data.add(key="offset", value=entries.get("offset") or "0")
        tensor.external_data.add(key="length", value=str(length))
