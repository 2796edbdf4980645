"""Running Hypothesis from a seed alone, without touching the host's settings, files or tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from random import Random
from typing import Any

from symmorse.lazy import st

_IS_SEARCHING = ContextVar("is searching", default=False)


@cache
def _keep_literals_out() -> None:
    """Hypothesis mixes in literals from whichever modules the process has imported.

    That would make a seed mean nothing, and it caches them in the working folder. No setting turns
    it off, so its private method is wrapped, for searches only. A rename raises AttributeError.
    """
    from hypothesis.internal.conjecture.providers import HypothesisProvider

    original = HypothesisProvider._maybe_draw_constant

    def outside_searches(*arguments: Any, **keywords: Any) -> Any:
        return None if _IS_SEARCHING.get() else original(*arguments, **keywords)

    HypothesisProvider._maybe_draw_constant = outside_searches  # type: ignore[method-assign]


def explore[T](
    make: Callable[[st.DrawFn], T],
    observe: Callable[[T], tuple[bool, Mapping[str, float]]],
    cases: int,
    random: Random,
) -> None:
    """Draw values, steer towards larger numbers, and shrink the first that is a witness.

    `observe` says whether a value is one, and gives its numbers by name.
    """
    from hypothesis import Phase, errors, find, settings, target

    @st.composite
    def drawn(draw: st.DrawFn) -> T:
        return make(draw)

    def is_witness(value: T) -> bool:
        answer, numbers = observe(value)
        for name, number in numbers.items():
            target(number, label=name)
        return answer

    # Naming the parent profile keeps the caller's own settings out.
    options = settings(
        settings.get_profile("default"),
        database=None,
        deadline=None,
        derandomize=False,
        max_examples=cases,
        phases=[Phase.generate, Phase.target, Phase.shrink],
    )
    _keep_literals_out()
    token = _IS_SEARCHING.set(True)
    try:
        # A flaky predicate is harmless here: any witness that was kept has been proved.
        with suppress(errors.NoSuchExample, errors.Unsatisfiable, errors.Flaky):
            find(drawn(), is_witness, settings=options, random=random)
    finally:
        _IS_SEARCHING.reset(token)
