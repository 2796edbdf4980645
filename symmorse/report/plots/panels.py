"""Which pictures belong to a result."""

from collections.abc import Callable
from functools import partial, singledispatch
from typing import Any

from matplotlib.axes import Axes

Panel = Callable[[Axes], None]


@singledispatch
def panels(result: Any) -> list[Panel]:
    """The pictures of a result, the most telling first. It may have none."""
    return []


def draws[Draw: Callable[[Any, Axes], None]](kind: type) -> Callable[[Draw], Draw]:
    """Register the one picture of a kind of result."""

    def register(draw: Draw) -> Draw:
        panels.register(kind, lambda result: [partial(draw, result)])
        return draw

    return register
