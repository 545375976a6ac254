"""Lets the steps of one pipeline share work that each of them would otherwise repeat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

# Steps that run on other threads or machines find nothing here, and do the work themselves.
_done: ContextVar[dict[str, Any] | None] = ContextVar("done", default=None)


@contextmanager
def shared_work() -> Iterator[None]:
    token = _done.set({})
    try:
        yield
    finally:
        _done.reset(token)


def once(key: Callable[[], str], work: Callable[[], Outcome]) -> Outcome:
    """The outcome of `work`, which depends on nothing that `key` leaves out. Do not change it."""
    if (done := _done.get()) is None:
        return work()
    if (name := key()) not in done:
        done[name] = work()
    return done[name]
