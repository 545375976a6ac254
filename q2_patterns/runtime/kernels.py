"""How our numba kernels are compiled. Importing this module imports numba.

Kernels release the GIL and are driven by `work.parallel_map`: numba's own threading aborts in
forked or threaded callers. Its cache misses edits to a callee in another file, so a kernel and
the kernels that it calls live in one module.
"""

import functools
import gc
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from q2_patterns.runtime.kernel_cache import ForgivingCache

# A wrapper for calls from C would only take time to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# For a kernel's parts: they compile with their caller, in far less time than a kernel each.
inner = register_jitable(**_OPTIONS)
# Quicker still, for a part that makes and returns no array, and so need count no references.
light = register_jitable(**_OPTIONS, _nrt=False)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compiles a function, as `@kernel` or `@kernel(fastmath=True)`.

    Parameters
    ----------
    function : function, optional
    **options
        Further options of `numba.njit`.

    Returns
    -------
    function
        It compiles at its first call, and is cached on disk where that can be done.
    """
    if function is None:
        return functools.partial(kernel, **options)
    options = {"nogil": True, **_OPTIONS, **options}
    # An upgrade leaves the old cache behind, and numba unpickles its types, which may be gone,
    # before it sees that it is stale. So each version of a file gets a cache of its own.
    function.__qualname__ += f"_{zlib.crc32(Path(function.__code__.co_filename).read_bytes()):x}"
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Neither the install nor the user's folder can be written to.
        compiled._cache = ForgivingCache(function)
    compiled.compile = _garbage_left_alone()(compiled.compile)
    return compiled


@contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """With all of QIIME 2 loaded, the collector's rounds take a sixth of the compiler's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
