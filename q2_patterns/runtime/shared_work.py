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
    """Within this block, `once` remembers what it has computed."""
    token = _done.set({})
    try:
        yield
    finally:
        _done.reset(token)


def once(key: Callable[[], str], work: Callable[[], Outcome]) -> Outcome:
    """Does some work, unless an earlier step of the same pipeline has.

    Parameters
    ----------
    key : function
        Names the work, by all that its outcome depends on. Only called inside `shared_work`.
    work : function

    Returns
    -------
    object
        The outcome of `work`. Others may hold it too, so do not change it.
    """
    if (done := _done.get()) is None:
        return work()
    if (name := key()) not in done:
        done[name] = work()
    return done[name]
