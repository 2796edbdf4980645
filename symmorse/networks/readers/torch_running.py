"""Running a PyTorch module so that neither it nor its process is changed."""

from __future__ import annotations

import copy
import math
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from types import BuiltinMethodType, MethodType
from typing import Any

import numpy as np

from symmorse.errors import InputError, quoted
from symmorse.lazy import LazyModule

torch: Any = LazyModule("torch")

EVALUATION = "Dropout and batch normalisation are read as in evaluation mode."
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
METHODS = (MethodType, BuiltinMethodType)
TOOLS = 6
"""The number of tools that `sys.monitoring` has room for."""

type Handler = Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]
"""Is called in place of an operator or function, with it and its arguments."""


class ForwardFails(InputError):
    """The module's own code raised an error."""


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


class Sandbox:
    """A private copy of a module, in evaluation mode."""

    def __init__(self, original: Any) -> None:
        self.module = _copied(original)
        with suppress(NotImplementedError):  # an exported module keeps the mode of its export
            self.module.eval()
        self.notes: set[str] = set()
        tensors = [*original.parameters(), *original.buffers()]
        floats = (tensor for tensor in tensors if tensor.is_floating_point())
        example = next(floats, torch.zeros(0))
        self.dtype, self.device = example.dtype, example.device
        self._protected = set(map(storage, tensors)) - {None}
        self._refusal: InputError | None = None
        self.steps, self.most_steps = 0, math.inf
        """The operators that have run so far, and the count at which a forward is stopped."""

    def tensor(self, values: Any) -> Any:
        with torch.inference_mode(False):
            return torch.tensor(values, dtype=self.dtype, device=self.device)

    def run(
        self, forward: Callable[[], Any], on_operator: Handler = call, on_function: Handler = call
    ) -> Any:
        self._refusal = None
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(False))  # also turns gradients on
            stack.enter_context(torch.autocast(self.device.type, enabled=False))
            if "torch._dynamo" in sys.modules:  # otherwise nothing is compiled; it loads slowly
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            stack.enter_context(_operators(lambda *step: self._operator(on_operator, *step)))
            stack.enter_context(_functions(lambda *step: self._function(on_function, *step)))
            try:
                with _on_chance(self._refuse_chance):
                    result = forward()
            except Exception as error:  # a user's forward can raise anything
                message = f"{type(error).__name__}: {quoted(str(error), 160)}"
                raise self._refusal or ForwardFails(message) from None
        if self._refusal:  # the forward caught it
            raise self._refusal
        return result

    def placed(self, cause: object) -> InputError:
        """An error that names the innermost submodule that is running."""
        paths = {id(part): path for path, part in self.module.named_modules()}
        frame: Any = sys._getframe()
        while frame and id(frame.f_locals.get("self")) not in paths:
            frame = frame.f_back
        path = paths[id(frame.f_locals["self"])] if frame else ""
        return InputError(f"module {quoted(path)}: {cause}" if path else f"its forward: {cause}")

    def refuse(self, error: InputError) -> InputError:
        self._refusal = self._refusal or error
        return error

    def _refuse_chance(self) -> None:
        raise self.refuse(self.placed("draws random numbers, so it is not a fixed map"))

    def _operator(self, inner: Handler, operator: Any, args: Any, kwargs: Any) -> Any:
        self.steps += 1
        if self.steps > self.most_steps:
            raise TimeoutError
        if torch.Tag.nondeterministic_seeded in operator.tags and _draws(operator, args, kwargs):
            self._refuse_chance()
        if "batch_norm" in operator.__name__:
            if named(operator, args, kwargs).get("training", "with_update" in operator.__name__):
                raise self.refuse(self.placed("normalises by the batch, not by running statistics"))
            self.notes.add(EVALUATION)
        # A function that the module holds is not copied, and may still refer to the original.
        if not self._protected.isdisjoint(map(storage, written(operator, args, kwargs))):
            raise self.refuse(self.placed("would change the module's own parameters or buffers"))
        return inner(operator, args, kwargs)

    def _function(self, inner: Handler, function: Any, args: Any, kwargs: Any) -> Any:
        is_functional = getattr(function, "__module__", None) == "torch.nn.functional"
        if is_functional and "dropout" in function.__name__:
            self.notes.add(EVALUATION)
            kwargs = kwargs | {"training": False}
        return inner(function, args, kwargs)


def storage(tensor: Any) -> Any:
    """The memory that a tensor shares with its views."""
    return tensor.untyped_storage() if tensor.layout == torch.strided else None


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        yield from chain.from_iterable(map(tensors_in, items))


def named(operator: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    """The arguments that were given, by their names."""
    names = (argument.name for argument in operator._schema.arguments)
    return dict(zip(names, args, strict=False), **kwargs)


def written(operator: Any, args: Any, kwargs: Any) -> list[Any]:
    """The tensors that an operator changes in place."""
    if not operator._schema.is_mutable or torch.Tag.inplace_view in operator.tags:
        return []
    given = named(operator, args, kwargs)
    return [*tensors_in([given.get(a.name) for a in operator._schema.arguments if a.is_write])]


def _draws(operator: Any, args: Any, kwargs: Any) -> bool:
    """Attention and RReLU are marked as random, but have a switch."""
    values = {a.name: a.default_value for a in operator._schema.arguments}
    values |= named(operator, args, kwargs)
    return all(values.get(name) != 0 for name in ("training", "train", "dropout_p"))


def _copied(module: Any) -> Any:
    def detaching(function: Any, args: Any, kwargs: Any) -> Any:
        # Pruning and weight_norm leave computed tensors, which PyTorch refuses to copy.
        is_computed = function is torch.Tensor.__deepcopy__ and not args[0].is_leaf
        return args[0].detach().clone() if is_computed else function(*args, **kwargs)

    if any(map(torch.nn.parameter.is_lazy, module.parameters())):
        raise InputError("has a lazy layer without weights; run it once first")
    if any(tensor.is_meta for tensor in module.parameters()):
        raise InputError("is on the meta device, so it holds no real numbers")
    with torch.inference_mode(False), _functions(detaching):
        with suppress(Exception):
            return copy.deepcopy(module)
        shared: dict[int, Any] = {}
        for part in reversed([*module.modules()]):
            for value in vars(part).values():
                try:
                    copy.deepcopy(value, dict(shared))
                except Exception:  # such as a lock or an open file, which is then shared
                    is_own = any(value is own for own in (part._modules, part._parameters))
                    shared |= {} if is_own else {id(value): value}
        try:
            return copy.deepcopy(module, shared)
        except Exception as error:  # a user's __deepcopy__ can raise anything
            raise InputError(f"cannot be copied ({quoted(str(error), 120)})") from None


@contextmanager
def _on_chance(refuse: Callable[[], None]) -> Iterator[None]:
    """Call `refuse` before this thread uses any generator of random numbers, so that none moves.

    To compare the generators' states instead would blame the module for other threads' draws.
    """
    thread, generators = threading.get_ident(), (*GENERATORS, torch.Generator)

    def on_call(_: Any, __: int, function: Any, first: Any) -> None:
        owner = function.__self__ if type(function) in METHODS else None
        is_chance = issubclass(type(owner), generators) or issubclass(type(first), generators)
        if (is_chance or function is np.random.seed) and threading.get_ident() == thread:
            files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
            is_import = "<frozen importlib._bootstrap>" in files  # which may set up a generator
            if not is_import and getattr(function, "__name__", "") not in ("get_state", "getstate"):
                refuse()

    monitoring, calls = sys.monitoring, sys.monitoring.events.CALL
    tool = next(tool for tool in reversed(range(TOOLS)) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, "symmorse")
    try:
        monitoring.register_callback(tool, calls, on_call)
        monitoring.set_events(tool, calls)
        yield
    finally:
        monitoring.free_tool_id(tool)


def _operators(handler: Handler) -> Any:
    """A context in which each ATen operator of this thread goes to the handler."""
    members = {
        "__torch_dispatch__": lambda _, f, __, args=(), kwargs=None: handler(f, args, kwargs or {}),
        "_should_skip_dynamo": classmethod(lambda _: False),  # or it is imported, in seconds
    }
    return type("Operators", (torch.utils._python_dispatch.TorchDispatchMode,), members)()


def _functions(handler: Handler) -> Any:
    """Likewise for PyTorch's Python functions and methods."""
    members = {
        "__torch_function__": lambda _, f, __, args=(), kwargs=None: handler(f, args, kwargs or {})
    }
    return type("Functions", (torch.overrides.TorchFunctionMode,), members)()
