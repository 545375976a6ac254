"""Holds Ctrl-C back while the main thread is in the bindings of numba's compiler.

An exception there is dropped by a callback from C, or leaves a lock held for good.
"""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

RETRY_SECONDS = 0.02


def _is_in_llvm(frame: FrameType | None) -> bool:
    callers = traceback.walk_stack(frame) if frame else ()
    return any(caller.f_globals.get("__package__") == "llvmlite.binding" for caller, _ in callers)


@contextmanager
def ctrl_c_at_safe_moments() -> Iterator[None]:
    handler, caller = signal.getsignal(signal.SIGINT), threading.current_thread()
    if caller is not threading.main_thread() or not callable(handler):
        yield
        return

    def now_or_soon(number: int, frame: FrameType | None) -> None:
        if _is_in_llvm(frame):
            threading.Timer(RETRY_SECONDS, signal.pthread_kill, (caller.ident, number)).start()
        else:
            handler(number, frame)

    signal.signal(signal.SIGINT, now_or_soon)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
