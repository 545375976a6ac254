"""How `work.parallel_map` shares one allowance of threads among maps and the maps inside them."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from threadpoolctl import ThreadpoolController

from q2_patterns.runtime.interrupts import RETRY_SECONDS, try_to_interrupt, withdraw_interruption

# After Ctrl-C, helpers get so many seconds to stop between tasks before they are interrupted.
GRACE = 1.0

running_map: ContextVar["SharedMap | None"] = ContextVar("running_map", default=None)


class Team:
    """The threads that help an outermost map's caller."""

    def __init__(self, n_threads: int) -> None:
        self.vacancies = threading.Semaphore(n_threads - 1)
        self._lock = threading.Lock()
        self._members: set[int] = set()

    @contextmanager
    def joined(self) -> Iterator[None]:
        member = threading.get_ident()
        try:
            with self._lock:
                self._members.add(member)
            yield
        finally:
            with self._lock:
                self._members.discard(member)
                withdraw_interruption(member)
            self.vacancies.release()

    def interrupt(self) -> None:
        """Reaches each member once at most. One may be in a library's fit that lasts minutes."""
        with self._lock:
            self._members = {member for member in self._members if not try_to_interrupt(member)}


class SharedMap:
    """Its caller, and any helpers that the team has room for, each take the next item in turn."""

    def __init__(
        self, task: Callable[[Any], Any], items: list[Any], team: Team, bar: Any = None
    ) -> None:
        self.team, self._task, self._bar, self._outer = team, task, bar, running_map.get()
        self._waiting = deque(enumerate(items))
        self._outcomes: list[Any] = [None] * len(items)
        self._helpers: list[Future[None]] = []
        self._failure: BaseException | None = None

    @property
    def abandoned(self) -> bool:
        return self._failure is not None or (self._outer is not None and self._outer.abandoned)

    def outcomes(self) -> list[Any]:
        try:
            try:
                self._work(recruiting=True)
            except Exception as error:
                self._failure = self._failure or error
            # An inner caller keeps its place in the team, since it has a task to go on with.
            if self._outer is None:
                self.team.vacancies.release()
            wait(self._helpers)
        except BaseException as interruption:
            self._failure = interruption
            wait(self._helpers, GRACE)
            while wait(self._helpers, RETRY_SECONDS).not_done:
                self.team.interrupt()
        if self.abandoned:
            raise self._failure or CancelledError
        return self._outcomes

    def _work(self, recruiting: bool) -> None:
        entered = running_map.set(self)
        try:
            while not self.abandoned and (job := self._next()):
                while recruiting and self._can_use_help() and self.team.vacancies.acquire(False):
                    self._helpers.append(_pool().submit(self._help))
                self._outcomes[job[0]] = self._task(job[1])
                if self._bar is not None:
                    self._bar.update()
        finally:
            running_map.reset(entered)

    def _next(self) -> tuple[int, Any] | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _can_use_help(self) -> bool:
        return len(self._waiting) > len(self._helpers)

    def _help(self) -> None:
        try:
            with self.team.joined():
                self._work(recruiting=False)
        except BaseException as failure:
            self._failure = self._failure or failure


@functools.cache
def library_threads() -> ThreadpoolController:
    # Only libraries that are already loaded can be limited.
    import scipy.linalg  # noqa: F401
    import sklearn  # noqa: F401

    return ThreadpoolController()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """Starts threads as maps ask for them, and keeps them: a map may last only a millisecond."""
    # OpenMP's limit is per thread.
    one_thread = functools.partial(library_threads().limit, limits=1, user_api="openmp")
    return ThreadPoolExecutor(sys.maxsize, initializer=one_thread)


os.register_at_fork(after_in_child=_pool.cache_clear)  # A forked process has none of the threads.
