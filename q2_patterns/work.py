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
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])

_worker = threading.local()


def seeded(random_state: int, *task: int | str) -> np.random.Generator:
    """The generator of one task, such as `seeded(0, "fold", 3)`, whatever ran before it."""
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in task]
    return np.random.default_rng(np.random.SeedSequence(random_state, spawn_key=key))


def task_seed(random_state: int, *task: int | str) -> int:
    """`seeded`, for libraries and kernels that take an integer."""
    return int(seeded(random_state, *task).integers(2**31 - 1))


def thread_count(n_jobs: int | str) -> int:
    """`n_jobs` as a count: 0 and 'auto' mean every core that this process may use."""
    if n_jobs not in (0, "auto"):
        return int(n_jobs)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def progress(items: Iterable[Item], description: str | None, total: int | None = None) -> Any:
    """A bar on standard error for work that outlasts two seconds; `qiime --verbose` shows it."""
    hidden = description is None or hasattr(_worker, "cancelled")
    return tqdm(items, desc=description, total=total, delay=2, leave=False, disable=hidden)


def parallel_map(
    task: Callable[[Item], Outcome],
    items: Iterable[Item],
    n_jobs: int | str = 1,
    description: str | None = None,
) -> list[Outcome]:
    """`task` of every item, in order, on `n_jobs` threads.

    A call from inside another's threads runs serially. Ctrl-C takes effect between tasks, at
    any depth, so the innermost ones should last a second or so.
    """
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))

    def run(item: Item) -> Outcome:
        if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
            raise CancelledError
        return task(item)

    if threads <= 1 or hasattr(_worker, "cancelled"):
        return [run(item) for item in progress(items, description)]

    cancelled = threading.Event()

    def start_worker() -> None:
        _worker.cancelled = cancelled
        _thread_pools().limit(limits=1, user_api="openmp")  # OpenMP's limit is per thread.

    with ThreadPoolExecutor(threads, initializer=start_worker) as pool:
        try:
            return list(progress(pool.map(run, items), description, len(items)))
        finally:
            cancelled.set()


@functools.cache
def _thread_pools() -> ThreadpoolController:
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
                self._limit = _thread_pools().limit(limits=1, user_api="blas")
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
    """Decorates a QIIME 2 method so that BLAS and OpenMP start no threads of their own."""

    @functools.wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        with _blas_limit.held(), _thread_pools().select(user_api="openmp").limit(limits=1):
            return function(*args, **kwargs)

    # QIIME 2 reads signatures without following `__wrapped__`.
    limited.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return cast(Function, limited)
