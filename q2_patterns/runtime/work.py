"""Threads, seeds and progress.

BLAS always runs on one thread, and work is cut into tasks that do not depend on `n_jobs`. So
`n_jobs` is the only source of threads, and it cannot change a result, not even its rounding.
"""

import functools
import inspect
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from q2_patterns.runtime.interrupts import ctrl_c_at_safe_moments

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])

# Only the threads of a map have one.
_stop_signal: ContextVar[threading.Event | None] = ContextVar("stop_signal", default=None)


def seeded(random_state: int, *task: int | str) -> np.random.Generator:
    """Gives a task random numbers of its own, whatever ran before it.

    Parameters
    ----------
    random_state : int
        The run's seed.
    *task : int or str
        Names the task, as in `seeded(0, "fold", 3)`.

    Returns
    -------
    numpy.random.Generator
    """
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in task]
    return np.random.default_rng(np.random.SeedSequence(random_state, spawn_key=key))


def task_seed(random_state: int, *task: int | str) -> int:
    """Gives a task a seed, for libraries and kernels that take no generator.

    Parameters
    ----------
    random_state, *task
        As for `seeded`.

    Returns
    -------
    int
    """
    return int(seeded(random_state, *task).integers(2**31 - 1))


def thread_count(n_jobs: int | str) -> int:
    """Reads an action's `n_jobs`.

    Parameters
    ----------
    n_jobs : int or str
        0 and 'auto' mean every core that this process may use.

    Returns
    -------
    int
    """
    if n_jobs not in (0, "auto"):
        return int(n_jobs)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(length: int, size: int) -> list[slice]:
    """Cuts a range into pieces.

    Parameters
    ----------
    length : int
    size : int
        The most in one piece. Less than 1 counts as 1.

    Returns
    -------
    list of slice
        Consecutive slices that cover `length`.
    """
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def progress(
    items: Iterable[Item], description: str | None = None, total: int | None = None
) -> Iterator[Item]:
    """The items in turn, until an enclosing `parallel_map` has failed or met Ctrl-C.

    Work that outlasts two seconds gets a bar on standard error, which `qiime --verbose` shows.

    Parameters
    ----------
    items : iterable
    description : str, optional
        The bar's label. Without one there is no bar.
    total : int, optional
        The number of items, if they have no length.

    Yields
    ------
    object
        Each item.
    """
    stop = _stop_signal.get()
    if description and not stop:
        items = tqdm(items, desc=description, total=total, delay=2, leave=False)
    for item in items:
        if stop and stop.is_set():
            raise CancelledError
        yield item


def parallel_map(
    task: Callable[[Item], Outcome],
    items: Iterable[Item],
    n_jobs: int | str = 1,
    description: str | None = None,
) -> list[Outcome]:
    """`task` of every item, in order, on up to `n_jobs` threads.

    Inside a map that has several threads, another map runs on its caller's alone. Ctrl-C waits
    for the running tasks, so a task that lasts more than a second or so loops through `progress`.

    Parameters
    ----------
    task : function
    items : iterable
    n_jobs : int or str
        As for `thread_count`.
    description : str, optional
        The label of a progress bar.

    Returns
    -------
    list
        The outcome for each item.
    """
    items = list(items)
    n_threads = min(thread_count(n_jobs), len(items))
    if n_threads <= 1 or _stop_signal.get():
        return [task(item) for item in progress(items, description)]
    stop = threading.Event()
    pool = ThreadPoolExecutor(n_threads, initializer=_prepare_thread, initargs=(stop,))
    try:
        return list(progress(pool.map(task, items), description, len(items)))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _prepare_thread(stop: threading.Event) -> None:
    _stop_signal.set(stop)
    _library_threads().limit(limits=1, user_api="openmp")  # OpenMP's limit is per thread.


@functools.cache
def _library_threads() -> ThreadpoolController:
    # Only libraries that are already loaded can be limited.
    import scipy.linalg  # noqa: F401
    import sklearn  # noqa: F401

    return ThreadpoolController()


class _BlasLimit:
    """BLAS's limit is global, so it holds until the last of any overlapping actions ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limit = _library_threads().limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.restore_original_limits()


_blas_limit = _BlasLimit()


def single_blas_thread(function: Function) -> Function:
    """Decorates a QIIME 2 method so that BLAS and OpenMP start no threads, and Ctrl-C is safe.

    Parameters
    ----------
    function : function

    Returns
    -------
    function
        With the same signature.
    """

    @functools.wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        openmp = _library_threads().select(user_api="openmp")
        with _blas_limit.held(), openmp.limit(limits=1), ctrl_c_at_safe_moments():
            return function(*args, **kwargs)

    # QIIME 2 reads signatures without following `__wrapped__`.
    limited.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return cast(Function, limited)
