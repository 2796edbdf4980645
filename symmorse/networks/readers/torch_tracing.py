"""Recording what a real forward pass does to its input.

Each block of memory that depends on the input has a shadow: a flat `Tensor` with an entry per
number. A view reads the shadow through its strides, and a change in place writes to it, so neither
needs a rule of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symmorse.errors import InputError, at
from symmorse.networks.readers.entries import Indices
from symmorse.networks.readers.functions import COMPUTED, cast
from symmorse.networks.readers.state_dicts import as_array
from symmorse.networks.readers.tensors import Tensor, moved
from symmorse.networks.readers.torch_operators import COPIES, MOVES, OPERATORS, SHAPE_ONLY, move
from symmorse.networks.readers.torch_running import (
    Sandbox,
    named,
    storage,
    tensors_in,
    torch,
    written,
)

ESCAPES = {"numpy", "tolist", "__array__", "__dlpack__", "data_ptr"}
FROM_LISTS = {"tensor", "as_tensor", "asarray", "new_tensor"}
LEAVES = "turns the data into a Python or NumPy value, as a branch on it does, which cannot be read"
MALFORMED = (ValueError, TypeError, LookupError, AttributeError)
"""What a rule raises for arguments that it does not provide for."""


@dataclass
class _Shadow:
    values: Tensor | InputError
    """An error waits until the value is needed: a statistic that is only logged does no harm."""
    dtype: Any
    views: dict[Any, Any] = field(default_factory=dict)
    """What was read before, so that the same view is the same node."""


class Tracer:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.is_paused = False
        self.rounding = float(np.finfo(np.float32).eps)
        """Of the coarsest type that the data has had, or of single precision."""
        self._shadows: dict[Any, _Shadow] = {}

    def is_data(self, tensor: Any) -> bool:
        return storage(tensor) in self._shadows and tensor.numel() > 0

    def read(self, value: Any) -> Any:
        """A Tensor for data, and an array for a constant; lists are read item by item."""
        if isinstance(value, list | tuple):
            return [self.read(item) for item in value]
        if not isinstance(value, torch.Tensor):
            return value
        if not self.is_data(value):
            return as_array(value)
        shadow = self._shadows[storage(value)]
        if isinstance(shadow.values, InputError):
            raise _Passed(shadow.values)
        if value.dtype != shadow.dtype or value.is_neg():
            raise InputError(f"reads the bits of the data as {value.dtype}")
        if (view := (value.shape, value.stride(), value.storage_offset())) not in shadow.views:
            shadow.views[view] = moved(lambda flat: flat[_places(value)], shadow.values)
        return shadow.views[view]

    def result(self, value: Any) -> Any:
        """As `read`, for a value that is needed."""
        try:
            return self.read(value)
        except _Passed as passed:
            raise self.sandbox.refuse(passed.error) from None

    def write(self, tensor: Any, values: Any) -> None:
        """Record what the tensor now holds."""
        memory, places = storage(tensor), _places(tensor)
        size = memory.nbytes() // tensor.itemsize
        if isinstance(values, Tensor):
            if tensor.dtype != self.sandbox.dtype:
                values = cast(values, str(tensor.dtype).removeprefix("torch."))
            self.rounding = max(self.rounding, torch.finfo(tensor.dtype).eps)

        def scattered(new: Indices, old: Any = None) -> Any:
            flat = np.zeros(size, int) if old is None else old.copy()
            flat[places] = new if new.size != places.size else new.reshape(places.shape)
            return flat

        if len(np.unique(places)) == size:
            flat = moved(scattered, values)
        else:
            flat = moved(scattered, values, self.read(tensor.detach().as_strided([size], [1], 0)))
        self._shadows.pop(memory, None)
        if isinstance(flat, Tensor):
            self._shadows[memory] = _Shadow(flat, tensor.dtype)

    def on_function(self, function: Any, args: Any, kwargs: Any) -> Any:
        """The ways out of PyTorch that pass no operator."""
        name = getattr(function, "__name__", "")
        if self.is_paused or name not in ESCAPES | FROM_LISTS:
            return function(*args, **kwargs)
        listed = [arg for arg in args if name in ESCAPES or isinstance(arg, list | tuple)]
        if any(map(self.is_data, tensors_in(listed))):
            raise self.sandbox.refuse(self.sandbox.placed(f"{name} {LEAVES}"))
        return function(*args, **kwargs)

    def on_operator(self, operator: Any, args: Any, kwargs: Any) -> Any:
        if self.is_paused:
            return operator(*args, **kwargs)
        name = operator.name().removeprefix("aten::").partition(".")[0].removesuffix("_")
        given = [*tensors_in([args, kwargs])]
        changed = written(operator, args, kwargs)
        # A constant is read from its memory, so it is copied before data is added into it.
        at_risk = {storage(tensor) for tensor in changed if not self.is_data(tensor)}
        before = [x.clone() if torch.is_tensor(x) and storage(x) in at_risk else x for x in args]
        result = operator(*args, **kwargs)
        known = set(map(storage, given))
        outputs = [t for t in tensors_in(result) if storage(t) not in known] + changed
        if name.startswith(
            ("empty", "new_empty")
        ):  # what the memory held is never meant to be read
            result.zero_()
        if not any(map(self.is_data, given)) or (name in SHAPE_ONLY and not changed):
            is_moved = name in MOVES | COPIES | SHAPE_ONLY
            if outputs and not is_moved and any(t.is_floating_point() for t in given):
                self.sandbox.notes.add(COMPUTED)
            return result
        if not any(True for _ in tensors_in(result)) and not changed:
            raise self.sandbox.refuse(self.sandbox.placed(LEAVES))
        if outputs:  # and otherwise it is a view
            self._record(name, operator, before, kwargs, outputs)
        return result

    def _record(self, name: str, operator: Any, args: Any, kwargs: Any, outputs: list[Any]) -> None:
        """Only the first output is followed: the others are kept for gradients, or are indices."""
        first, *unread = outputs
        may_shrink = torch.Tag.dynamic_output_shape in operator.tags
        error = InputError(f"only the first result of {name} can be read")
        try:
            if first.numel() or may_shrink:
                with at(name):
                    self.write(first, self._values(name, operator, args, kwargs, first))
        except _Passed as passed:
            error, unread = passed.error, outputs
        except InputError as cause:
            error, unread = self.sandbox.placed(cause), outputs
        except MALFORMED:
            error, unread = self.sandbox.placed(f"{name} cannot be read in this form"), outputs
        if unread is outputs and may_shrink:
            raise self.sandbox.refuse(error)  # its very shape depends on the input
        self._shadows |= {storage(tensor): _Shadow(error, tensor.dtype) for tensor in unread}

    def _values(self, name: str, operator: Any, args: Any, kwargs: Any, output: Any) -> Any:
        kwargs = {key: value for key, value in kwargs.items() if key != "out"}
        if name in ("copy", "fill"):  # what the target held does not matter
            args = args[1:2]
        if name == "zero" or not any(map(self.is_data, tensors_in([args, kwargs]))):
            return as_array(output)
        if name in COPIES:
            return self.read(args[0])
        if name in MOVES:
            return move(operator, named(operator, args, kwargs), self.read)
        operands, options = self.read(args), {key: self.read(v) for key, v in kwargs.items()}
        if name not in OPERATORS:
            raise InputError("this operator cannot be read as part of a network")
        if not any(isinstance(operand, Tensor) for operand in (*operands, *options.values())):
            return as_array(output)  # it read only constant parts of memory that also holds data
        return OPERATORS[name](*operands, **options).reshape(output.shape)


class _Passed(Exception):
    """An operand could not be read, and its error already names the place."""

    def __init__(self, error: InputError) -> None:
        self.error = error


def _places(tensor: Any) -> Indices:
    """Where in its memory each entry lies."""
    steps = zip(np.indices(tensor.shape, sparse=True), tensor.stride(), strict=True)
    return np.asarray(sum((k * stride for k, stride in steps), tensor.storage_offset()))
