"""Running tasks on any `concurrent.futures` executor."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any

from symmorse.errors import InputError
from symmorse.runtime import isolated, waiting

MOST_IN_FLIGHT = 512


def _run(pickled: bytes) -> bytes:
    import cloudpickle

    function, item = cloudpickle.loads(pickled)
    with isolated():
        return bytes(cloudpickle.dumps(function(item)))


def finished[T, R](
    function: Callable[[T], R], items: Iterable[T], executor: Executor | None
) -> Iterator[tuple[T, R]]:
    """Each item with its result, as it finishes; in this process if there is no executor.

    Closing the iterator cancels the tasks that have not started.
    """
    if executor is None:
        yield from ((item, function(item)) for item in items)
        return
    import cloudpickle  # unlike pickle, it can send a conjecture from a notebook or a loose file

    unsent = iter(items)
    running: dict[Future[bytes], T] = {}
    try:
        while True:
            for item in islice(unsent, MOST_IN_FLIGHT - len(running)):
                running[executor.submit(_run, cloudpickle.dumps((function, item)))] = item
            if not running:
                return
            with waiting():
                done = wait(running, return_when=FIRST_COMPLETED).done
            for future in done:
                yield running.pop(future), cloudpickle.loads(future.result())
    finally:
        for future in running:
            future.cancel()


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Disposable(Executor):
    """A pool that is killed after one job. Loky fails to kill one that holds a cancelled task."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool

    def submit[R](
        self, function: Callable[..., R], /, *arguments: Any, **keywords: Any
    ) -> Future[R]:
        future = self._pool.submit(function, *arguments, **keywords)
        future.cancel = lambda: False  # type: ignore[method-assign]
        return future


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor | None]:
    """One single-threaded process per worker, by default per core; none for one worker."""
    import loky

    count = loky.cpu_count() if workers is None else workers
    if not 1 <= count <= 1024:
        raise InputError(f"workers: expected a number from 1 to 1024, got {count}")
    if count == 1:
        yield None
        return
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool = loky.ProcessPoolExecutor(count, initializer=_ignore_interrupts, env=threads)
    try:
        yield _Disposable(pool)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def dask_cluster(address: str | None) -> Iterator[Executor | None]:
    """The workers of a running Dask scheduler, which reruns the tasks of any that is lost."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install symmorse with the extra [dask]") from None
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
