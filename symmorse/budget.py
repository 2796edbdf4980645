"""Limits on work, in seconds for people and in steps for repeatable searches."""

from __future__ import annotations

import inspect
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

DEFAULT_SECONDS = 60.0

Progress = Callable[[str, float | None], None]
"""Told what is being done and, when known, the finished fraction."""

_GOVERNING: ContextVar[Budget | None] = ContextVar("governing budget", default=None)


class OutOfReach(Exception):
    """The work cannot finish. The message is the reason for an undecided verdict."""


class Budget:
    """Engines `charge` for work as they go, and catch `OutOfReach` where they have an answer.

    A step is one box, vertex or similar unit, costing some microseconds.
    """

    def __init__(
        self,
        seconds: float | None = None,
        steps: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._parent = _GOVERNING.get()
        self._deadline: float = min(
            math.inf if seconds is None else time.monotonic() + seconds,
            self._parent._deadline if self._parent else math.inf,
        )
        self._steps = math.inf if steps is None else steps
        self._progress = progress
        self._interrupted = False

    @staticmethod
    def of(timeout: Timeout) -> Budget:
        return timeout if isinstance(timeout, Budget) else Budget(timeout)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @property
    def steps_left(self) -> float:
        return max(0.0, self._steps)

    @property
    def interrupted(self) -> bool:
        return self._parent.interrupted if self._parent else self._interrupted

    @property
    def exhausted(self) -> bool:
        return self.interrupted or self._steps <= 0 or time.monotonic() >= self._deadline

    @property
    def reason(self) -> str:
        """Why work stopped, for an undecided verdict."""
        if self.interrupted:
            return "interrupted"
        if self._parent and self._parent.exhausted:
            return self._parent.reason
        if self._parent and (self._steps > 0 or self._parent._steps == math.inf):
            return "each method that was tried used up its share of the work"
        return "the step limit was reached" if self._steps <= 0 else "the time limit was reached"

    def charge(self, steps: float = 1) -> None:
        """Pay for work that is about to be done; raises `OutOfReach` if nothing is left."""
        if self.exhausted:
            raise OutOfReach(self.reason)
        self.spend(steps)

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """Within this block, Ctrl-C and a lack of memory raise `OutOfReach` too."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupt()
            raise OutOfReach(self.reason) from None
        except MemoryError:
            raise OutOfReach("the work needs more memory than is free") from None

    def spend(self, steps: float = 1) -> None:
        self._steps -= steps
        if self._parent:
            self._parent.spend(steps)

    def interrupt(self) -> None:
        """Record Ctrl-C: an engine catches it, calls this and returns what it has proved."""
        if self._parent:
            self._parent.interrupt()
        self._interrupted = True

    def share(self, fraction: float = 1.0, steps: float = math.inf) -> Budget:
        """A fraction of what is left, and at most `steps`. What it spends is spent here too."""
        part = Budget(
            self.seconds_left * fraction, min(steps, self.steps_left * fraction), self._progress
        )
        part._parent = self
        return part

    @contextmanager
    def governing(self) -> Iterator[None]:
        """Within this block, every new budget ends when this one does, and shares its Ctrl-C.

        That bounds code which takes no budget, such as the conditions of a user's conjecture.
        """
        token = _GOVERNING.set(self)
        try:
            yield
        finally:
            _GOVERNING.reset(token)

    def report(self, activity: str, fraction: float | None = None) -> None:
        if self._progress:
            self._progress(activity, fraction)


Timeout = Budget | float | None
"""Seconds, a Budget, or None for no limit."""


class _GaveUp(BaseException):
    """Not an Exception, which SymPy would catch."""


def bounded[T](
    work: Callable[[], T], budget: Budget | None = None, calls: int = 1_500_000
) -> T | None:
    """Run SymPy work that might never end; None if it makes too many calls or time runs out.

    Counting calls works in any thread and gives the same outcome on a busy machine.
    """
    deadline = time.monotonic() + (budget or Budget()).seconds_left
    left, own_frame = calls, sys._getframe()

    def count(frame: FrameType, *_: object) -> None:
        nonlocal left
        left -= 1
        if left % 1024 == 0 and time.monotonic() > deadline:
            left = min(left, 0)
        if frame.f_code.co_name in _SILENT_LOOPS and _is_huge(frame.f_locals):
            left = min(left, -1)
        # Python swallows an exception in a generator that is being closed, and stops tracing,
        # so wait a little for a plain call.
        if left < 0 and (left < -100 or not frame.f_code.co_flags & inspect.CO_GENERATOR):
            _give_up(frame, own_frame)

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        return work()
    except _GaveUp, RecursionError:
        return None
    finally:
        sys.settrace(previous)


def _give_up(frame: FrameType | None, top: FrameType) -> None:
    """Not yet inside a finaliser, which would swallow it, or an import, left half done."""
    while frame is not None and frame is not top:
        if frame.f_code.co_name in ("__del__", "_find_and_load"):
            return
        frame = frame.f_back
    raise _GaveUp


# SymPy's functions that can run for hours, or fill the memory, without making a call.
_SILENT_LOOPS = {"_eval_power", "multinomial_coefficients", "dup_from_dict", "dmp_from_dict"}


def _is_huge(arguments: Mapping[str, Any]) -> bool:
    match arguments:
        case {"self": base, "expt": power} if base.is_Rational and power.is_Rational:
            bits = max(abs(base.p), base.q).bit_length() - 1
            return bool(bits * abs(power.p) > 100_000 * power.q)
        case {"m": terms, "n": power}:
            return bool(power > 1000 or math.comb(power + terms - 1, power) > 20_000)
        case {"f": dict(monomials)}:
            degrees = (max(m, default=0) if isinstance(m, tuple) else m for m in monomials)
            return bool(max(degrees, default=0) > 10_000)
    return False
