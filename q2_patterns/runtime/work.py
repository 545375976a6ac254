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
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar, cast

import numpy as np
from tqdm import tqdm

from q2_patterns.runtime.interrupts import ctrl_c_at_safe_moments
from q2_patterns.runtime.threads import SharedMap, Team, library_threads, running_map

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])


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


def progress(
    items: Iterable[Item], description: str | None = None, total: int | None = None
) -> Iterator[Item]:
    """The items in turn, until another task of an enclosing `parallel_map` has failed.

    Work that outlasts two seconds gets a bar on standard error, which `qiime --verbose` shows.
    """
    outer = running_map.get()
    for item in _bar(items, description, total) if description and not outer else items:
        if outer and outer.abandoned:
            raise CancelledError
        yield item


def _bar(items: Iterable[Any] | None, description: str, total: int | None) -> Any:
    return tqdm(items, desc=description, total=total, delay=2, leave=False)


def parallel_map(
    task: Callable[[Item], Outcome],
    items: Iterable[Item],
    n_jobs: int | str = 1,
    description: str | None = None,
) -> list[Outcome]:
    """`task` of every item, in order, on `n_jobs` threads, the caller's among them.

    A call from inside another's task ignores its own `n_jobs`, and takes up the threads that the
    outermost call has no more work for. Ctrl-C cannot stop a compiled call, so none
    should last more than a second or so.
    """
    items, n_threads = list(items), thread_count(n_jobs)
    if outer := running_map.get():
        return SharedMap(task, items, outer.team).outcomes()
    if n_threads == 1:
        return [task(item) for item in progress(items, description)]
    with _bar(None, description, len(items)) if description else nullcontext() as bar:
        return SharedMap(task, items, Team(n_threads), bar).outcomes()


class _BlasLimit:
    """BLAS's limit is global, so it holds until the last of any overlapping actions ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limit = library_threads().limit(limits=1, user_api="blas")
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
    """Decorates a QIIME 2 method so that BLAS and OpenMP start no threads, and Ctrl-C is safe."""

    @functools.wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        openmp = library_threads().select(user_api="openmp")
        with _blas_limit.held(), openmp.limit(limits=1), ctrl_c_at_safe_moments():
            return function(*args, **kwargs)

    # QIIME 2 reads signatures without following `__wrapped__`.
    limited.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return cast(Function, limited)
