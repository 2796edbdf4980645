"""Stand-ins for the engines, with which `prove` runs a statement on unknown weights."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

_STAND_INS: ContextVar[Mapping[str, Callable[..., Any]] | None] = ContextVar(
    "stand-ins", default=None
)


def overridable[**P, T](engine: Callable[P, T]) -> Callable[P, T]:
    """Within `standing_in`, a call goes to the function of the same name, if there is one."""

    @wraps(engine)
    def chosen(*arguments: P.args, **keywords: P.kwargs) -> T:
        function: Callable[P, T] = (_STAND_INS.get() or {}).get(engine.__name__, engine)
        return function(*arguments, **keywords)

    return chosen


@contextmanager
def standing_in(functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
    with _STAND_INS.set(functions):
        yield
