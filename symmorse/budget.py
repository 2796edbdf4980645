"""Limits on work, in seconds for people and in steps for repeatable searches."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any

DEFAULT_SECONDS = 60.0
_LAST_PART = 0.1
"""A share that ends within this part of the time was stopped by the time limit itself."""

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
        self._parent, self._start = _GOVERNING.get(), time.monotonic()
        self._deadline: float = min(
            math.inf if seconds is None else time.monotonic() + seconds,
            self._parent._deadline if self._parent else math.inf,
        )
        self._steps: float = min(
            math.inf if steps is None else steps,
            self._parent.steps_left if self._parent else math.inf,
        )
        self._progress = progress
        self._interrupted = False
        self.notes: dict[str, int | str] = {}
        """What the engines counted, by which a search for counterexamples can steer."""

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
        if self._parent and self._parent._is_nearly_spent:
            return self._parent.reason
        if self._parent and (self._steps > 0 or self._parent._steps == math.inf):
            return "each method that was tried used up its share of the work"
        return "the step limit was reached" if self._steps <= 0 else "the time limit was reached"

    @property
    def _is_nearly_spent(self) -> bool:
        seconds = self._deadline - self._start
        return self.exhausted or (seconds < math.inf and self.seconds_left < _LAST_PART * seconds)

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

    def note(self, quantity: str, value: int | str) -> None:
        self.notes[quantity] = value
        if self._parent:
            self._parent.note(quantity, value)

    def report(self, activity: str, fraction: float | None = None) -> None:
        if self._progress:
            self._progress(activity, fraction)


Timeout = Budget | float | None
"""Seconds, a Budget, or None for no limit."""


class _GaveUp(BaseException):
    """Not an Exception, which SymPy would catch."""


class _Allowance:
    """The calls that one piece of work may still make."""

    def __init__(self, calls: int, budget: Budget, top: FrameType) -> None:
        self.calls, self.budget, self.top = calls, budget, top

    def count(self, code: CodeType) -> None:
        self.calls -= 1
        if self.calls % _CALLS_PER_LOOK == 0 and not self.budget.seconds_left:
            self.calls = -1
        if self.calls < 0 or code.co_name in SILENT_LOOPS:
            frame: FrameType | None = sys._getframe(2)
            if frame and (self.calls < 0 or _is_huge(frame.f_locals)):
                self.calls = -1
                while frame and frame is not self.top:
                    if frame.f_code.co_name in _UNSTOPPABLE:
                        return
                    frame = frame.f_back
                raise _GaveUp


def _on_call(code: CodeType, _: int) -> None:
    if (allowance := _ALLOWANCES.get(threading.get_ident())) is not None:
        allowance.count(code)


def _watch(allowance: _Allowance | None) -> None:
    """Count this thread's calls against the allowance. Monitoring is on while any thread does."""
    with _WATCHING:
        if not _ALLOWANCES:
            sys.monitoring.use_tool_id(_TOOL, "symmorse")
            for event in _CALL_EVENTS:
                sys.monitoring.register_callback(_TOOL, event, _on_call)
            sys.monitoring.set_events(_TOOL, sum(_CALL_EVENTS))
        _ALLOWANCES[threading.get_ident()] = allowance
        if allowance is None:
            del _ALLOWANCES[threading.get_ident()]
        if not _ALLOWANCES:
            sys.monitoring.free_tool_id(_TOOL)


def bounded[T](
    work: Callable[[], T], budget: Budget | None = None, calls: int = 1_500_000
) -> T | None:
    """Run SymPy work that might never end; None if it makes too many calls or time runs out.

    Counting calls works in any thread and gives the same outcome on a busy machine.
    """
    thread = threading.get_ident()
    outer = _ALLOWANCES.get(thread)
    try:
        _watch(_Allowance(calls, budget or Budget(), sys._getframe()))
        return work()
    except _GaveUp, RecursionError:
        return None
    finally:
        if thread in _ALLOWANCES:
            _ALLOWANCES[thread] = None  # or the next call would be given up too
        _watch(outer)


_TOOL = 4
"""Debuggers, coverage, profilers and optimisers have the ids 0, 1, 2 and 5."""
_CALL_EVENTS = sys.monitoring.events.PY_START, sys.monitoring.events.PY_RESUME
_CALLS_PER_LOOK = 1024
_UNSTOPPABLE = {"__del__", "__enter__", "__exit__", "_find_and_load"}
"""A finaliser would swallow the exception, and a clean-up or an import would be left half done."""
_ALLOWANCES: dict[int, _Allowance | None] = {}
_WATCHING = threading.Lock()

SILENT_LOOPS = {"_eval_power", "multinomial_coefficients", "dup_from_dict", "dmp_from_dict"}
"""SymPy's functions that can run for hours, or fill the memory, without making a call."""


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
