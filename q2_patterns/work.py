"""Threads, seeds and progress.

BLAS always runs on one thread, and work is cut into tasks that do not depend on `n_jobs`. So
`n_jobs` is the only source of threads, and it cannot change a result, not even its rounding.
"""

import functools
import inspect
import os
import sys
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])

_running: ContextVar["_Map | None"] = ContextVar("running", default=None)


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
    """The items in turn, with a chance for Ctrl-C before each, in whichever thread.

    Work that outlasts two seconds gets a bar on standard error, which `qiime --verbose` shows.
    """
    outer = _running.get()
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
    outermost call has no more work for. Ctrl-C takes effect between tasks, at any depth, so the
    innermost ones should last a second or so.
    """
    items, outer = list(items), _running.get()
    if outer:
        return _Map(task, items, outer.spare_threads, outer).outcomes()
    if thread_count(n_jobs) == 1:
        return [task(item) for item in progress(items, description)]
    spare_threads = threading.Semaphore(thread_count(n_jobs) - 1)
    with _bar(None, description, len(items)) if description else nullcontext() as bar:
        return _Map(task, items, spare_threads, bar=bar).outcomes()


class _Map:
    """One call of `parallel_map`. Each of its threads takes the next item until none is left."""

    def __init__(
        self,
        task: Callable[[Any], Any],
        items: list[Any],
        spare_threads: threading.Semaphore,
        outer: "_Map | None" = None,
        bar: Any = None,
    ) -> None:
        self.spare_threads = spare_threads
        self._task, self._outer, self._bar = task, outer, bar
        self._waiting = deque(enumerate(items))
        self._outcomes: list[Any] = [None] * len(items)
        self._helpers: list[Future[None]] = []
        self._failure: BaseException | None = None

    @property
    def abandoned(self) -> bool:
        return self._failure is not None or (self._outer is not None and self._outer.abandoned)

    def outcomes(self) -> list[Any]:
        try:
            self._work(recruiting=True)
            # An inner caller keeps its thread's place, since it has its own task to go on with.
            if self._outer is None:
                self.spare_threads.release()
            wait(self._helpers)
        except BaseException as interruption:
            self._failure = interruption
            wait(self._helpers)
        if self._failure is not None:
            raise self._failure
        if self.abandoned:
            raise CancelledError
        return self._outcomes

    def _work(self, recruiting: bool) -> None:
        entered = _running.set(self)
        try:
            while not self.abandoned and (job := self._next()):
                while recruiting and self._has_work_to_share():
                    self._helpers.append(_pool().submit(self._help))
                self._outcomes[job[0]] = self._task(job[1])
                if self._bar is not None:
                    self._bar.update()
        except BaseException as failure:
            self._failure = self._failure or failure
        finally:
            _running.reset(entered)

    def _next(self) -> tuple[int, Any] | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _has_work_to_share(self) -> bool:
        return len(self._waiting) > len(self._helpers) and self.spare_threads.acquire(False)

    def _help(self) -> None:
        self._work(recruiting=False)
        self.spare_threads.release()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """Starts threads as maps ask for them, and keeps them: a map may last only a millisecond."""
    # OpenMP's limit is per thread.
    one_thread = functools.partial(_thread_pools().limit, limits=1, user_api="openmp")
    return ThreadPoolExecutor(sys.maxsize, initializer=one_thread)


os.register_at_fork(after_in_child=_pool.cache_clear)  # A forked process has none of the threads.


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
