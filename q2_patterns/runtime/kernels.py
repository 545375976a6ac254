"""How our numba kernels are compiled. Importing this module imports numba.

Kernels release the GIL and are driven by `work.parallel_map`: numba's own threading aborts in
forked or threaded callers. Its cache misses edits to a callee in another file, so a kernel and
the kernels that it calls live in one module.
"""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

# For a kernel's parts: they compile with their caller, in far less time than a kernel each.
inner = register_jitable(error_model="numpy")


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`@kernel`, or `@kernel(fastmath=True)` with further options of `numba.njit`."""
    if function is None:
        return functools.partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    # An upgrade leaves the old cache behind, and numba unpickles its types, which may be gone,
    # before it sees that it is stale. So each version of a file gets a cache of its own.
    function.__qualname__ += f"_{zlib.crc32(Path(function.__code__.co_filename).read_bytes()):x}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written to.
        return numba.njit(**options)(function)
