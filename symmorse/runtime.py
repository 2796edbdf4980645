"""Keeping the engines and the host process out of each other's way.

FLINT's precision and the number of BLAS threads belong to the whole process. So threads take turns
in the engines, which costs little as they would hold the interpreter lock anyway, and whoever has
the turn works under symmorse's own settings.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from flint import ctx
from threadpoolctl import ThreadpoolController

from symmorse.errors import InputError

DEFAULT_PRECISION = 53
_DEFAULT_SERIES_LENGTH = 10

_TURN = threading.Lock()


class _Thread(threading.local):
    turn: ExitStack | None = None
    """While this thread has the turn, what gives the host its settings back."""


_thread = _Thread()


def require_ieee_arithmetic() -> None:
    """Every bound of a rounding error assumes rounding to nearest, and gradual underflow."""
    tiny, half_unit = sys.float_info.min, sys.float_info.epsilon / 2
    if tiny / 2 * 2 != tiny:
        raise InputError(
            "this thread flushes subnormal floats to zero, so small numbers would be misread; "
            "undo that first, as with torch.set_flush_denormal(False)"
        )
    if 1 + half_unit / 2 != 1 or 1 - half_unit / 4 != 1:
        raise InputError("this thread does not round floats to nearest, which the proofs need")


@cache
def _blas() -> ThreadpoolController:
    # glibc maps each array above a threshold afresh, and so faults its pages in again. Freeing one
    # large block, which is never touched, raises the threshold to its size.
    np.empty(31 * 2**20, np.uint8)
    return ThreadpoolController().select(user_api="blas")


def _take_turn(bits: int) -> None:
    require_ieee_arithmetic()
    with ExitStack() as undo:
        undo.enter_context(_TURN)
        undo.enter_context(_blas().limit(limits=1))  # on small matrices, more would only spin
        undo.callback(setattr, ctx, "prec", ctx.prec)
        undo.callback(setattr, ctx, "cap", ctx.cap)
        ctx.prec, ctx.cap = bits, _DEFAULT_SERIES_LENGTH
        _thread.turn = undo.pop_all()


def _end_turn() -> None:
    turn, _thread.turn = _thread.turn, None
    if turn is not None:
        turn.close()


@contextmanager
def isolated() -> Iterator[None]:
    """Run under symmorse's own settings. It nests, and decorates every public entry point."""
    if _thread.turn is not None:
        yield
        return
    try:
        _take_turn(DEFAULT_PRECISION)
        yield
    finally:
        _end_turn()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Arb's precision within the block, safe from other threads."""
    with isolated():
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


@contextmanager
def waiting() -> Iterator[None]:
    """Give up the turn while waiting for workers, which may be threads that need it."""
    if _thread.turn is None:
        yield
        return
    bits = ctx.prec
    _end_turn()
    try:
        yield
    finally:
        _take_turn(bits)
